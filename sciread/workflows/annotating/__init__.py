"""What the annotation screen, reviews and comparisons read and save."""
