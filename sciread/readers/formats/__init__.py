"""From a file's bytes to rows: CSV, JSON, XLSX and Parquet."""
