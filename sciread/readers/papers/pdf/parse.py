"""One PDF to one paper."""

from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import pymupdf

from sciread.errors import SciReadError
from sciread.readers.papers.body import APPENDIX, INTRODUCTION, REFERENCES, BodyBuilder
from sciread.readers.papers.pdf.blocks import BodyStyle, classify_blocks, find_body_style, group_blocks
from sciread.readers.papers.pdf.columns import in_reading_order
from sciread.readers.papers.pdf.front import (
    FrontMatter,
    abstract_label,
    read_front_matter,
    starts_with_front_label,
)
from sciread.readers.papers.pdf.furniture import strip_furniture
from sciread.readers.papers.pdf.headings import Heading, find_headings
from sciread.readers.papers.pdf.lines import Line, page_lines
from sciread.readers.papers.pdf.prose import Prose
from sciread.readers.papers.pdf.references import read_references, unheaded_start
from sciread.readers.papers.pdf.words import Vocabulary
from sciread.records.papers import Paper, Work
from sciread.text.display import count

MAX_PAGES = 1000
MAX_CHARACTERS = 5_000_000
_TEXT_FLAGS = pymupdf.TEXT_PRESERVE_WHITESPACE | pymupdf.TEXT_MEDIABOX_CLIP
_MIN_PAGE_CHARACTERS = 150
"""A page with an image and fewer characters than this is a scan that bears only a stamp."""
_MAX_ABSTRACT_WORDS = 600
_BROKEN = "it is broken or cut short. Download it again."


class _Bibliography(NamedTuple):
    """A stretch of lines that may be the bibliography."""

    start: int
    """The index of its heading, or else of its first entry."""
    has_heading: bool
    works: tuple[Work, ...]


def parse_pdf(path: Path) -> Paper:
    """The paper in a PDF, or a SciReadError with the cause.

    `workers.parse_pdfs` also bounds the time and the memory.
    """
    pages, stated_title, doubts = _extract_lines(path)
    lines = in_reading_order(strip_furniture(pages))
    if not lines:
        raise SciReadError("it has no text but running heads and page numbers.")
    style = find_body_style(lines)
    vocabulary = Vocabulary(line.text for line in lines)
    headings = find_headings(lines, style, vocabulary)
    end, bibliography = _back_matter(lines, headings, style, vocabulary)
    headings = _after_title_page([heading for heading in headings if heading.start < end], lines, style)
    front = read_front_matter(lines, headings[0].start if headings else end, style, vocabulary, stated_title)
    prose = Prose(lines, style, vocabulary, any(work.label.isdecimal() for work in bibliography))
    abstract = prose.text(front.abstract)
    if abstract and not front.labelled and (abstract[0].islower() or not front.keywords):
        doubts.append("the abstract has no heading, so the first paragraph was taken")
    if len(abstract.split()) > _MAX_ABSTRACT_WORDS:
        doubts.append(f"the abstract has {len(abstract.split()):,} words")
    if sum(not work.title for work in bibliography) > 0.3 * len(bibliography):
        doubts.append("many bibliography entries have no title")
    paper = Paper(
        id=path.stem,
        title=front.title,
        authors=front.authors,
        abstract=abstract,
        keywords=front.keywords,
        bibliography=bibliography,
        doubts=tuple(doubts),
    )
    return _build_body(lines[: max(end, 1)], headings, front, style, prose).fill(paper)


def _extract_lines(path: Path) -> tuple[list[list[Line]], str, list[str]]:
    """The lines of each page, the title in the file's properties, and doubts."""
    pymupdf.TOOLS.mupdf_display_errors(False)
    _check_is_pdf(path)
    try:
        with pymupdf.open(path, filetype="pdf") as document:
            if document.needs_pass:
                raise SciReadError("it is encrypted. Save a copy without the password.")
            if document.page_count > MAX_PAGES:
                raise SciReadError(f"it has {document.page_count:,} pages; the limit is {MAX_PAGES:,}.")
            pages, scanned_pages, characters = [], 0, 0
            for number, page in enumerate(document, 1):
                lines = list(page_lines(page.get_text("dict", flags=_TEXT_FLAGS), number))
                if page.rotation and len(lines) < 5:
                    page.remove_rotation()
                    lines = list(page_lines(page.get_text("dict", flags=_TEXT_FLAGS), number))
                length = sum(len(line.text) for line in lines)
                scanned_pages += length < _MIN_PAGE_CHARACTERS and bool(page.get_images())
                characters += length
                if characters > MAX_CHARACTERS:
                    raise SciReadError(f"it has more than {MAX_CHARACTERS:,} characters, which is the limit.")
                pages.append(lines)
            repaired, title = document.is_repaired, (document.metadata or {}).get("title") or ""
    except (RuntimeError, ValueError, pymupdf.mupdf.FzErrorBase) as error:
        if "alloc" in str(error):
            raise MemoryError from error
        raise SciReadError(_BROKEN) from error
    finally:
        pymupdf.TOOLS.reset_mupdf_warnings()
    return pages, title, _check_text(pages, scanned_pages, repaired)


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
        "the file is damaged, so text may be missing": repaired,
        f"{count(scanned_pages, 'page')} with an image and no text": scanned_pages > 0.2 * len(pages),
        f"{unreadable_share:.0%} of the characters are unreadable": unreadable_share > 0.02,
    }
    return [doubt for doubt, holds in found.items() if holds]


def _after_title_page(headings: list[Heading], lines: list[Line], style: BodyStyle) -> list[Heading]:
    """The headings from the abstract on. Before it, a title or an "Author Note" in their font starts no section."""
    opening = next((h.start for h in headings if h.name != h.text or INTRODUCTION.match(h.name)), len(lines))
    label = abstract_label(lines[:opening], style)
    start = next((index for index, line in enumerate(lines) if line is label), 0)
    return [heading for heading in headings if heading.start >= start]


def _back_matter(
    lines: list[Line], headings: list[Heading], style: BodyStyle, vocabulary: Vocabulary
) -> tuple[int, tuple[Work, ...]]:
    """Where the body ends, and the bibliography."""
    tops = [heading for heading in headings if heading.top]
    numbered = bool(tops) and (tops[0].number == "I" or tops[0].number.isdecimal())
    appendix_starts = [h.start for h in tops[1:] if APPENDIX.match(h.name) or (numbered and h.number == "A")]
    starts = [(heading.start, heading.end) for heading in tops if REFERENCES.match(heading.name)]
    if (start := unheaded_start(lines)) is not None:
        starts.append((start, start))
    found = []
    for heading_start, start in starts[:5]:
        stop = next((h.start for h in tops if h.start >= start and not REFERENCES.match(h.name)), len(lines))
        works = read_references(lines[start:stop], style, vocabulary)
        found.append(_Bibliography(heading_start, heading_start < start, works))
    best = max(found, key=_likelihood, default=_Bibliography(len(lines), False, ()))
    return min([best.start, *appendix_starts]), best.works


def _likelihood(candidate: _Bibliography) -> tuple[int, bool, int]:
    """A sort key that is highest for the paper's own bibliography.

    A section may be about references. Of two real lists, the second is the supplement's.
    """
    dated = sum(work.year is not None for work in candidate.works)
    return min(dated, 5), candidate.has_heading, -candidate.start


def _build_body(
    lines: list[Line], headings: list[Heading], front: FrontMatter, style: BodyStyle, prose: Prose
) -> BodyBuilder:
    builder = BodyBuilder()
    opening = front.abstract[0] if front.abstract else lines[headings[0].start if headings else 0]
    # In two columns, the right half of the list of authors is read after the left column.
    ceiling = opening.y - (3.2 if front.labelled else 1.2) * style.leading

    def add(stretch: list[Line]) -> None:
        below_front = [line for line in stretch if line.page != opening.page or line.y > ceiling]
        blocks = classify_blocks(group_blocks(below_front, style), style)
        running = (b for b in blocks if b.kind == "text" and not _is_front_matter(b.lines[0], opening.page))
        for text, separator, page in prose.flow(running):
            builder.add_text(text, separator, page)
        for kind, alike in groupby(blocks, key=lambda block: block.kind):
            if kind == "table":
                rows = [line for block in alike for line in block.lines]
                builder.add_aside(prose.table(rows), rows[0].page)
            elif kind in ("caption", "note"):
                for block in alike:
                    builder.add_aside(prose.aside(block), block.lines[0].page)

    if not headings or not (headings[0].number or INTRODUCTION.match(headings[0].name)):
        add(front.rest)
    for heading, following in zip(headings, [*headings[1:], None], strict=False):
        builder.add_heading(heading.text, heading.top, lines[heading.start].page)
        add(lines[heading.end : following.start if following else len(lines)])
    return builder


def _is_front_matter(line: Line, abstract_page: int) -> bool:
    return (
        line.page <= abstract_page
        and (line.opens_bold or ":" in line.text[:12])
        and starts_with_front_label(line)
    )
