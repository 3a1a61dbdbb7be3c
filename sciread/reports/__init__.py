"""Rows of results, and the documents made from them."""
