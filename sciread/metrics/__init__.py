"""Texts in, scores out: one family per file."""
