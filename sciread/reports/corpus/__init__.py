"""Analyses of the papers themselves: eras, style and coherence across levels."""
