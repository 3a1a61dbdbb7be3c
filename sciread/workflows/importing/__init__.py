"""Bringing files of papers, outputs, labels and scores into a study."""
