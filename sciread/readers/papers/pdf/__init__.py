"""From a PDF to a paper: glyphs to lines, lines to paragraphs in reading order, paragraphs to parts."""
