"""One PDF to one paper."""

from dataclasses import replace
from itertools import groupby
from pathlib import Path

from sciread.errors import SciReadError
from sciread.readers.papers.body import INTRODUCTION, BodyBuilder
from sciread.readers.papers.pdf.abstract import abstract_label, is_sentences, starts_with_front_label
from sciread.readers.papers.pdf.blocks import (
    SENTENCE_END,
    BodyStyle,
    PdfBlock,
    classify_blocks,
    find_body_style,
    group_blocks,
)
from sciread.readers.papers.pdf.checks import Reading, check_parse
from sciread.readers.papers.pdf.columns import in_reading_order
from sciread.readers.papers.pdf.extraction import extract
from sciread.readers.papers.pdf.front import read_front_matter
from sciread.readers.papers.pdf.furniture import strip_furniture
from sciread.readers.papers.pdf.headings import ABSTRACT_PART, USUAL_NAME, Heading, find_headings
from sciread.readers.papers.pdf.lines import Line
from sciread.readers.papers.pdf.prose import Prose
from sciread.readers.papers.pdf.references import BackMatter, find_back_matter
from sciread.readers.papers.pdf.run_in import with_run_in_headings
from sciread.readers.papers.pdf.side_matter import split_side_matter
from sciread.readers.papers.pdf.words import Vocabulary
from sciread.records.papers import Paper


def parse_pdf(path: Path) -> Paper:
    """The paper in a PDF, or a SciReadError with the cause.

    `workers.parse_pdfs` also bounds the time and the memory.
    """
    content = extract(path)
    pages, side_matter = split_side_matter(strip_furniture(content.pages))
    lines = in_reading_order(pages)
    if not lines:
        raise SciReadError("it has no text but running heads and page numbers.")
    style = find_body_style(lines)
    vocabulary = Vocabulary(line.text for line in lines)
    headings = with_run_in_headings(find_headings(lines, style, vocabulary, content.outline), lines, style)
    back = find_back_matter(lines, headings, style, vocabulary)
    prose = Prose(lines, style, vocabulary, any(work.label.isdecimal() for work in back.works))
    lines, headings = _without_back_matter(lines, headings, back)
    headings = [
        each for each in _after_abstract(headings, lines, style) if not _heads_a_box(each, lines, style)
    ]
    front = read_front_matter(lines, headings[0] if headings else None, style, vocabulary, content)
    reading = Reading(lines, style, front, headings, [], [], side_matter, back.unread)
    paper = Paper(
        id=path.stem,
        title=front.title,
        authors=front.authors,
        abstract=prose.text(front.abstract),
        keywords=front.keywords,
        bibliography=back.works,
    )
    paper = _build_body(reading, prose).fill(paper)
    return replace(
        paper, doubts=(*paper.doubts, *check_parse(paper, reading, content.outline), *content.doubts)
    )


def _without_back_matter(
    lines: list[Line], headings: list[Heading], back: BackMatter
) -> tuple[list[Line], list[Heading]]:
    """The lines and headings before the back matter, and those of any methods within it."""
    end = max(back.start, 1)
    gap = back.methods.start - end
    moved = [replace(h, start=h.start - gap, end=h.end - gap) for h in headings if h.start in back.methods]
    kept = [heading for heading in headings if heading.start < back.start]
    return lines[:end] + lines[back.methods.start : back.methods.stop], kept + moved


def _after_abstract(headings: list[Heading], lines: list[Line], style: BodyStyle) -> list[Heading]:
    """The headings of the body. A title, an "Author Note" or an abstract's "Methods" in their font is none."""
    sure = (h for h in headings if h.number or INTRODUCTION.match(h.name) or USUAL_NAME.match(h.name))
    opening = next((heading.start for heading in sure), len(lines))
    label = abstract_label(lines[:opening], style)
    start = next((index for index, line in enumerate(lines) if line is label), -1)
    headings = [heading for heading in headings if heading.start > start]
    for index, heading in enumerate(headings):
        if index > 1 and label and (INTRODUCTION.match(heading.name) or heading.name == headings[0].name):
            return headings[index:]
        if not ABSTRACT_PART.match(heading.text) or heading.start - start > 70:
            break
    return headings


def _heads_a_box(heading: Heading, lines: list[Line], style: BodyStyle) -> bool:
    """Whether it stands over text in another type, and the two interrupt a sentence of the body."""

    def is_body(line: Line) -> bool:
        return line.font == style.font and line.has_size(style.size)

    below = lines[heading.end : heading.end + 60]
    if heading.number or INTRODUCTION.match(heading.name) or any(map(is_body, below[:3])):
        return False
    before = next(filter(is_body, reversed(lines[max(0, heading.start - 40) : heading.start])), None)
    return bool(before and not before.is_short and not SENTENCE_END.search(before.text))


def _build_body(reading: Reading, prose: Prose) -> BodyBuilder:
    """The body. The lines that go into it, and those that do not, are noted in `reading`."""
    lines, style, front, headings = reading.lines, reading.style, reading.front, reading.headings
    builder = BodyBuilder()
    opening = front.abstract[0] if front.abstract else lines[headings[0].start if headings else 0]
    # In two columns, the right half of the list of authors is read after the left column.
    ceiling = opening.y - (3.2 if front.labelled else 1.2) * style.leading

    def is_body(block: PdfBlock) -> bool:
        first, last = block.lines[0], block.lines[-1]
        is_prose = first.has_size(style.size) and first.font in style.fonts and is_sentences(block.lines, 15)
        return last.page != opening.page or last.y > ceiling or is_prose

    def add(stretch: list[Line]) -> None:
        blocks = []
        for block in group_blocks(stretch, style):
            if is_body(block):
                blocks.append(block)
            else:
                reading.lost.extend(block.lines)
        classify_blocks(blocks, style)
        running = (b for b in blocks if b.kind == "text" and not _is_front_matter(b.lines[0], opening.page))
        for text, separator, line in prose.flow(running):
            builder.add_text(text, separator, line.page)
            reading.running.append((len(builder), line))
        for kind, alike in groupby(blocks, key=lambda block: block.kind):
            if kind == "table":
                rows = [line for block in alike for line in block.lines]
                builder.add_aside(prose.table(rows), rows[0].page)
            elif kind in ("caption", "note", "box"):
                for block in alike:
                    builder.add_aside(prose.aside(block), block.lines[0].page)
            elif kind == "other":
                reading.lost.extend(line for block in alike for line in block.lines)

    if not any(INTRODUCTION.match(heading.name) for heading in headings[:1]):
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
