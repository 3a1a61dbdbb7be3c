"""The sections that compare systems."""
