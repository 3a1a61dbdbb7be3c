"""Building a corpus of papers and generating outputs from it."""
