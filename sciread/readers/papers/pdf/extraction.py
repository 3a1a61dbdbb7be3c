"""What a PDF file holds: its pages' lines, its outline and its stated title. A file of no use is refused."""

from pathlib import Path
from typing import NamedTuple

import pymupdf

from sciread.errors import SciReadError
from sciread.readers.papers.pdf.hidden import read_page
from sciread.readers.papers.pdf.lines import Line, page_lines
from sciread.readers.papers.pdf.outline import Outline
from sciread.readers.papers.pdf.words import excerpt, plain_words
from sciread.records.parse_doubts import ParseDoubt
from sciread.text.display import count

MAX_PAGES = 1000
MAX_CHARACTERS = 5_000_000
_MIN_PAGE_CHARACTERS = 150
"""A page with an image and fewer characters than this is a scan that bears only a stamp."""
_MIN_HIDDEN_WORDS = 3
"""Fewer hidden words in a line are a figure's label or a typesetter's filler, and are left out in silence."""
_BROKEN = "it is broken or cut short. Download it again."


class PdfContent(NamedTuple):
    """What was read from a file."""

    pages: list[list[Line]]
    stated_title: str
    """The title in the file's properties, which is often a template's or a file's name."""
    outline: Outline
    doubts: list[str]


def extract(path: Path) -> PdfContent:
    """The content of a file, or a SciReadError with the cause."""
    pymupdf.TOOLS.mupdf_display_errors(False)
    _check_is_pdf(path)
    try:
        with pymupdf.open(path, filetype="pdf") as document:
            if document.needs_pass:
                raise SciReadError("it is encrypted. Save a copy without the password.")
            if document.page_count > MAX_PAGES:
                raise SciReadError(f"it has {document.page_count:,} pages; the limit is {MAX_PAGES:,}.")
            pages, scanned_pages, characters = [], 0, 0
            hidden: list[tuple[int, str]] = []
            for number, page in enumerate(document, 1):
                text = read_page(page)
                lines = page_lines(text.lines, number)
                hidden += ((number, each) for each in text.hidden)
                length = sum(len(line.text) for line in lines)
                scanned_pages += length < _MIN_PAGE_CHARACTERS and bool(page.get_images())
                characters += length + sum(map(len, text.hidden))
                if characters > MAX_CHARACTERS:
                    raise SciReadError(f"it has more than {MAX_CHARACTERS:,} characters, which is the limit.")
                pages.append(lines)
            repaired, title = document.is_repaired, (document.metadata or {}).get("title") or ""
            outline = Outline(document.get_toc())
    except (RuntimeError, ValueError, pymupdf.mupdf.FzErrorBase) as error:
        if "alloc" in str(error):
            raise MemoryError from error
        raise SciReadError(_BROKEN) from error
    finally:
        pymupdf.TOOLS.reset_mupdf_warnings()
    if hidden and not any(pages):
        raise SciReadError("all its text is hidden. Run OCR on it, as with ocrmypdf --force-ocr.")
    return PdfContent(
        pages, title, outline, _check_text(pages, scanned_pages, repaired) + _tell_hidden(hidden)
    )


def _tell_hidden(hidden: list[tuple[int, str]]) -> list[str]:
    """A doubt that quotes the page with the most hidden words."""
    pages: dict[int, str] = {}
    for number, text in hidden:
        if len(plain_words(text)) >= _MIN_HIDDEN_WORDS:
            pages[number] = f"{pages.get(number, '')} {text}"
    if not pages:
        return []
    number = max(pages, key=lambda number: len(pages[number]))
    where = f"{number} and {count(len(pages) - 1, 'other')}" if len(pages) > 1 else number
    return [ParseDoubt.HIDDEN_TEXT.say(where, excerpt(pages[number], 14))]


def _check_is_pdf(path: Path) -> None:
    with path.open("rb") as file:
        start = file.read(1024)
    if not start:
        raise SciReadError("it is empty. Download it again.")
    if b"%PDF-" not in start:
        what = "a web page, not a PDF" if b"<html" in start.lower() else "not a PDF"
        raise SciReadError(f"it is {what}. Download it again.")


def _check_text(pages: list[list[Line]], scanned_pages: int, repaired: bool) -> list[str]:
    """Refuse a file whose text is of no use, and return the doubts about any other."""
    text = "".join(line.text for page in pages for line in page)
    if scanned_pages > 0.8 * len(pages):
        raise SciReadError("it is scanned: its pages are images. Add a text layer first, as with ocrmypdf.")
    if not text:
        broken = repaired or not pages
        raise SciReadError(_BROKEN if broken else "it has no text.")
    unreadable_share = text.count("\ufffd") / len(text)
    if unreadable_share > 0.3 or sum(map(str.isalpha, text[:20_000])) < 0.3 * len(text[:20_000]):
        raise SciReadError("its fonts do not say which letters they show. Run OCR on it, as with ocrmypdf.")
    found = {
        ParseDoubt.DAMAGED.say(): repaired,
        ParseDoubt.SCANNED_PAGES.say(count(scanned_pages, "page")): scanned_pages > 0.2 * len(pages),
        ParseDoubt.UNREADABLE.say(f"{unreadable_share:.0%}"): unreadable_share > 0.02,
    }
    return [doubt for doubt, holds in found.items() if holds]
