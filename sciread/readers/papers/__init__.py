"""Papers from documents: PDFs, GROBID TEI, S2ORC JSON and Anthology XML."""
