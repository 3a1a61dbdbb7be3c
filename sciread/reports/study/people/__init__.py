"""The sections on annotators: their agreement, their labels and their comments."""
