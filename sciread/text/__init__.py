"""Sentences, claims, citations and text that is safe to show."""
