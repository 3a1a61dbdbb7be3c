"""One PDF to one paper."""

from itertools import groupby
from pathlib import Path

import pymupdf

from sciread.errors import SciReadError
from sciread.readers.papers.body import APPENDIX, INTRODUCTION, REFERENCES, Body, split_number
from sciread.readers.papers.pdf.blocks import Type, body_type, classify, group
from sciread.readers.papers.pdf.columns import arrange
from sciread.readers.papers.pdf.front import Front, abstract_label, is_label, read_front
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
_FLAGS = pymupdf.TEXT_PRESERVE_WHITESPACE | pymupdf.TEXT_MEDIABOX_CLIP
_MIN_PAGE_CHARACTERS = 150
"""With fewer, a page with an image is a scan that bears only a stamp."""
_MAX_ABSTRACT_WORDS = 600


def parse_pdf(path: Path) -> Paper:
    """Raises SciReadError with the cause. `workers.parse_pdfs` also bounds the time and the memory."""
    pages, stated_title, doubts = _extract(path)
    lines = arrange(strip_furniture(pages))
    if not lines:
        raise SciReadError("it has no text but running heads and page numbers.")
    body = body_type(lines)
    words = Vocabulary(line.text for line in lines)
    headings = find_headings(lines, body, words)
    end, bibliography = _back_matter(lines, headings, body, words)
    headings = _after_title_page([heading for heading in headings if heading.start < end], lines, body)
    front = read_front(lines, headings[0].start if headings else end, body, words, stated_title)
    prose = Prose(lines, body, words, any(work.label.isdecimal() for work in bibliography))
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
    return _body(lines[: max(end, 1)], headings, front, body, prose).fill(paper)


def _extract(path: Path) -> tuple[list[list[Line]], str, list[str]]:
    """The lines of each page, the title in the file's properties, and doubts."""
    pymupdf.TOOLS.mupdf_display_errors(False)
    with path.open("rb") as file:
        start = file.read(1024)
    if b"%PDF-" not in start:
        what = "empty" if not start else "a web page, not a PDF" if b"<html" in start.lower() else "not a PDF"
        raise SciReadError(f"it is {what}. Download it again.")
    try:
        with pymupdf.open(path, filetype="pdf") as document:
            if document.needs_pass:
                raise SciReadError("it is encrypted. Save a copy without the password.")
            if document.page_count > MAX_PAGES:
                raise SciReadError(f"it has {document.page_count:,} pages; the limit is {MAX_PAGES:,}.")
            pages, scans, characters = [], 0, 0
            for number, page in enumerate(document, 1):
                lines = list(page_lines(page.get_text("dict", flags=_FLAGS), number))
                if page.rotation and len(lines) < 5:
                    page.remove_rotation()
                    lines = list(page_lines(page.get_text("dict", flags=_FLAGS), number))
                length = sum(len(line.text) for line in lines)
                scans += length < _MIN_PAGE_CHARACTERS and bool(page.get_images())
                if (characters := characters + length) > MAX_CHARACTERS:
                    raise SciReadError(f"it has more than {MAX_CHARACTERS:,} characters, which is the limit.")
                pages.append(lines)
            repaired, title = document.is_repaired, (document.metadata or {}).get("title") or ""
    except (RuntimeError, ValueError, pymupdf.mupdf.FzErrorBase) as error:
        if "alloc" in str(error):
            raise MemoryError from error
        raise SciReadError("it is broken or cut short. Download it again.") from error
    finally:
        pymupdf.TOOLS.reset_mupdf_warnings()
    return pages, title, _check_text(pages, scans, repaired)


def _check_text(pages: list[list[Line]], scans: int, repaired: bool) -> list[str]:
    text = "".join(line.text for page in pages for line in page)
    if scans > 0.8 * len(pages):
        raise SciReadError("it is scanned: its pages are images. Add a text layer first, as with ocrmypdf.")
    if not text:
        broken = repaired or not pages
        raise SciReadError("it is broken or cut short. Download it again." if broken else "it has no text.")
    unknown = text.count("\ufffd") / len(text)
    if unknown > 0.3 or sum(map(str.isalpha, text[:20_000])) < 0.3 * len(text[:20_000]):
        raise SciReadError("its fonts do not say which letters they show. Run OCR on it, as with ocrmypdf.")
    found = {
        "the file is damaged, so text may be missing": repaired,
        f"{count(scans, 'page')} with an image and no text": scans > 0.2 * len(pages),
        f"{unknown:.0%} of the characters are unreadable": unknown > 0.02,
    }
    return [doubt for doubt, holds in found.items() if holds]


def _after_title_page(headings: list[Heading], lines: list[Line], body: Type) -> list[Heading]:
    """Before the abstract, a title or an "Author Note" in the headings' type starts no section."""
    opening = next((h.start for h in headings if h.name != h.text or INTRODUCTION.match(h.name)), len(lines))
    label = abstract_label(lines[:opening], body)
    start = next((index for index, line in enumerate(lines) if line is label), 0)
    return [heading for heading in headings if heading.start >= start]


def _back_matter(
    lines: list[Line], headings: list[Heading], body: Type, words: Vocabulary
) -> tuple[int, tuple[Work, ...]]:
    """Where the body ends, and the bibliography."""
    tops = [heading for heading in headings if heading.top]
    roman = bool(tops) and split_number(tops[0].text)[0] == "I"
    numbered = bool(tops) and (roman or split_number(tops[0].text)[0].isdecimal())
    ends = [
        heading.start
        for heading in tops[1:]
        if APPENDIX.match(heading.name) or (numbered and split_number(heading.text)[0] == "A")
    ]
    starts = [(heading.start, heading.end) for heading in tops if REFERENCES.match(heading.name)]
    if (start := unheaded_start(lines)) is not None:
        starts.append((start, start))
    found = []
    for heading_start, start in starts[:5]:
        stop = next((h.start for h in tops if h.start >= start and not REFERENCES.match(h.name)), len(lines))
        bibliography = read_references(lines[start:stop], body, words)
        dated = sum(work.year is not None for work in bibliography)
        # A section may be about references. Of two real lists, the second is the supplement's.
        found.append((min(dated, 5), heading_start < start, -heading_start, bibliography))
    if not found:
        return min([len(lines), *ends]), ()
    *_, position, bibliography = max(found, key=lambda each: each[:3])
    return min([-position, *ends]), bibliography


def _body(lines: list[Line], headings: list[Heading], front: Front, body: Type, prose: Prose) -> Body:
    built = Body()

    def add(stretch: list[Line]) -> None:
        blocks = classify(group(stretch, body), body)
        running = (b for b in blocks if b.kind == "text" and not _is_front_matter(b.lines[0], opening.page))
        for text, joint, page in prose.flow(running):
            built.text(text, joint, page)
        for kind, alike in groupby(blocks, key=lambda block: block.kind):
            if kind == "table":
                rows = [line for block in alike for line in block.lines]
                built.aside(prose.table(rows), rows[0].page)
            elif kind in ("caption", "note"):
                for block in alike:
                    built.aside(prose.aside(block), block.lines[0].page)

    # In two columns, the right half of the list of authors is read after the left column.
    opening = front.abstract[0] if front.abstract else lines[headings[0].start] if headings else lines[0]
    ceiling = opening.y - (3.2 if front.labelled else 1.2) * body.leading

    def below_front(stretch: list[Line]) -> list[Line]:
        return [line for line in stretch if line.page != opening.page or line.y > ceiling]

    if not headings or not (split_number(headings[0].text)[0] or INTRODUCTION.match(headings[0].name)):
        add(below_front(front.rest))
    for heading, following in zip(headings, [*headings[1:], None], strict=False):
        built.heading(heading.text, heading.top, lines[heading.start].page)
        add(below_front(lines[heading.end : following.start if following else len(lines)]))
    return built


def _is_front_matter(line: Line, abstract_page: int) -> bool:
    return line.page <= abstract_page and (line.opens_bold or ":" in line.text[:12]) and is_label(line)
