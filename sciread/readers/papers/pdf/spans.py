"""PyMuPDF's spans of a page, mended where they lack the spaces or the Greek letters that the page shows."""

import re
from itertools import pairwise
from statistics import median
from string import ascii_letters
from typing import Any

import pymupdf

from sciread.readers.papers.pdf.lines import PdfLine

_SHOWN_TEXT = pymupdf.TEXT_PRESERVE_WHITESPACE | pymupdf.TEXT_MEDIABOX_CLIP
_GREEK = {
    ord(latin) + shift: greek
    for latin, greek in zip(
        ascii_letters, "αβχδεφγηιϕκλμνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ", strict=True
    )
    for shift in (0, 0xF000)
}
"""The Symbol font has Greek in the places of Latin letters, and word processors' files often say no more."""
_RUN_TOGETHER = re.compile(r"[a-z]{24}")
_MIN_SPACE_EMS = 0.09
"""By how much a gap between words exceeds those between letters. PyMuPDF wants a gap of 0.15."""


def shown_lines(drawing: Any) -> list[PdfLine]:
    """The lines of a page's display list that lie on the page and inside its clipping paths."""
    text = pymupdf.TextPage(drawing.get_textpage(_SHOWN_TEXT))
    lines = _lines(text.extractDICT())
    spans = [span for line in lines for span in line["spans"]]
    if any(_runs_together(span["text"]) for span in spans if len(span["text"]) > 23):
        lines = _lines(text.extractRAWDICT())
        spans = [span for line in lines for span in line["spans"]]
        for span in spans:
            span["text"] = _with_narrow_spaces(span.pop("chars"), span["size"])
    for span in spans:
        if span["font"].startswith("Symbol"):
            span["text"] = span["text"].translate(_GREEK)
    return lines


def _lines(extracted: dict[str, Any]) -> list[PdfLine]:
    return [line for block in extracted["blocks"] for line in block.get("lines", ())]


def _runs_together(text: str) -> bool:
    return 12 * text.count(" ") < len(text) and "/" not in text and bool(_RUN_TOGETHER.search(text))


def _with_narrow_spaces(characters: list[dict[str, Any]], size: float) -> str:
    """A span's text, with a space at each gap between the words of a tightly set line."""
    gaps = [after["bbox"][0] - before["bbox"][2] for before, after in pairwise(characters)]
    limit = median(gaps) + _MIN_SPACE_EMS * size if len(gaps) > 12 else size
    text = "".join(each["c"] + " " * (gap > limit) for each, gap in zip(characters, [*gaps, 0], strict=False))
    return text.replace("  ", " ")
