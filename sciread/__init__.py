"""Judge machine-written paper introductions and summaries."""
