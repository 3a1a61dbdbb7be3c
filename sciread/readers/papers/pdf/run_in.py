"""Headings that are run into their paragraph: "Introduction.—" in physics, "1. Introduction." in mathematics."""

from itertools import pairwise
from typing import NamedTuple

from sciread.readers.papers.body import INTRODUCTION, split_number
from sciread.readers.papers.pdf.blocks import CAPTION, BodyStyle
from sciread.readers.papers.pdf.headings import FRONT_LABEL, RUN_IN, Heading
from sciread.readers.papers.pdf.lines import Line
from sciread.readers.papers.pdf.words import drop_superscripts

_MIN_SECTION_LINES = 8
"""Shorter sections are the parts of a structured abstract."""


class _Opening(NamedTuple):
    """The words that open a paragraph and may be its heading."""

    position: int
    number: str
    name: str
    text: str
    mark: str
    """The full stop, colon or dash after them."""
    rest: str


def with_run_in_headings(displayed: list[Heading], lines: list[Line], style: BodyStyle) -> list[Heading]:
    """All the headings in order. Run-in ones, which are cut from their lines, count if no other is "Introduction"."""
    if any(INTRODUCTION.match(heading.name) for heading in displayed):
        return displayed
    openings = _openings(displayed, lines, style)
    first = next((each for each in openings if INTRODUCTION.fullmatch(each.name)), None)
    if first:
        sections = _set_like(first, openings, lines)
    else:
        dashed = [each for each in openings if each.mark == "—"]
        sections = dashed if len(dashed) > 1 and sum(heading.top for heading in displayed) < 4 else []
    for each in sections:
        lines[each.position].text, lines[each.position].font = each.rest or " ", style.font
    run_in = [Heading(each.text, each.position, each.position, top=True) for each in sections]
    return sorted(displayed + run_in, key=lambda heading: heading.start)


def _openings(displayed: list[Heading], lines: list[Line], style: BodyStyle) -> list[_Opening]:
    taken = {index for heading in displayed for index in range(heading.start, heading.end)}
    openings = []
    for index, (above, line) in enumerate(pairwise(lines), 1):
        is_marked = line.opening_font.font != style.font or line.text[0].isdigit()
        if not is_marked or not line.has_size(style.size) or index in taken:
            continue
        starts_paragraph = line.indent > 3 or not line.follows(above, 1.12 * style.leading)
        match = RUN_IN.match(" ".join(line.text.split()))
        if starts_paragraph and match and not (CAPTION.match(line.text) or FRONT_LABEL.match(line.text)):
            text = drop_superscripts(match[1])
            openings.append(
                _Opening(index, *split_number(text), text, match[2][-1], match.string[match.end() :])
            )
    return openings


def _set_like(first: _Opening, openings: list[_Opening], lines: list[Line]) -> list[_Opening]:
    """The introduction's heading, and those after it with its font and mark, and with the next number if it has one."""
    sections: list[_Opening] = []
    for each in openings[openings.index(first) :]:
        is_alike = (
            each.mark == first.mark
            and lines[each.position].opening_font == lines[first.position].opening_font
        )
        if is_alike and each.number == (str(len(sections) + 1) if first.number else ""):
            sections.append(each)
    return (
        [] if len(sections) > 1 and sections[1].position - first.position < _MIN_SECTION_LINES else sections
    )
