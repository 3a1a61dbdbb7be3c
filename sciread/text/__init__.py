"""Pure functions over text: sentences, claims, citations, numbers, and text that is safe to show."""
