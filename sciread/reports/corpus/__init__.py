"""What `sciread corpus` reports: SciZoom's analyses, for any study."""
