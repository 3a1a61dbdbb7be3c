"""Text for the paper: the overview, the methods paragraph and the datasheet."""
