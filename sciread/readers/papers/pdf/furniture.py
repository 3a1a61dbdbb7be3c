"""Removing what a page carries beside the paper: line numbers, page numbers, running heads and feet."""

import re
from collections import Counter, defaultdict
from itertools import pairwise
from typing import Literal, NamedTuple

from sciread.readers.papers.body import REFERENCES
from sciread.readers.papers.pdf.lines import Line

_PAGE_NUMBER = re.compile(r"(?:page )?[-–] ?\d{1,5} ?[-–]|(?:page )?\d{1,6}(?:(?: of |/|:|-)\d{1,4})?", re.I)
_CAPTION = re.compile(r"(?:fig|tab)\w*\.? ?\d|\(\w+\)$", re.IGNORECASE)
_MIN_WATERMARK_SIZE = 20
_EDGE_ROWS = 4
"""How many rows at the top, and at the bottom, may be a running head or foot."""


class _Place(NamedTuple):
    """How a number is set, and where one of its sides is."""

    font: str
    half_points: int
    side: Literal["left", "right"]
    x: int
    """In steps of three points."""


class _EdgeRow(NamedTuple):
    runs: list[Line]
    gap: float
    """Its distance from the next row inwards."""


def strip_furniture(pages: list[list[Line]]) -> list[list[Line]]:
    """The pages without line numbers, watermarks, page numbers, and running heads and feet."""
    pages = _without_watermarks(_without_line_numbers(pages))
    edges = [_edges(page) for page in pages]
    repeats: Counter[tuple[str, int]] = Counter()
    for top, bottom in edges:
        # A title may stand again at the top of a later page, and is no running head for that.
        repeats.update({_repeat_key(row) for row, _ in top + bottom if row[0].page > 1 or not row[0].bold})
    kept = []
    for page, (top, bottom) in zip(pages, edges, strict=True):
        dropped: set[int] = set()
        for edge in (top, bottom):
            for depth, (row, gap) in enumerate(edge):
                if _is_furniture(row, gap, depth, repeats[_repeat_key(row)], len(pages)):
                    dropped.update(line.draw_order for outer in edge[: depth + 1] for line in outer.runs)
                elif row[0].page > 1 or edge is top:  # A first page has notices under its number.
                    break
        kept.append([line for line in page if line.draw_order not in dropped])
    return kept


def _without_line_numbers(pages: list[list[Line]]) -> list[list[Line]]:
    numbered_places = {place for page in pages for place in _line_number_places(page)}
    if not numbered_places:
        return pages
    # In a font and size that no words have, a number is a line's wherever it has strayed to.
    word_fonts = {
        (line.font, round(line.size * 2)) for page in pages for line in page if line.text[:3].isalpha()
    }
    number_fonts = {(place.font, place.half_points) for place in numbered_places} - word_fonts

    def is_line_number(line: Line) -> bool:
        return _is_short_number(line) and any(
            place in numbered_places or (place.font, place.half_points) in number_fonts
            for place in _places(line)
        )

    return [[line for line in page if not is_line_number(line)] for page in pages]


def _without_watermarks(pages: list[list[Line]]) -> list[list[Line]]:
    def place(line: Line) -> tuple[str, int]:
        return line.text, round(line.y)

    large = Counter(place(line) for page in pages for line in page if line.size > _MIN_WATERMARK_SIZE)
    marks = {each for each, times in large.items() if times > max(1, len(pages) / 2)}
    return [[line for line in page if place(line) not in marks] for page in pages] if marks else pages


def _is_short_number(line: Line) -> bool:
    return len(line.text) <= 5 and line.text.isdecimal()


def _places(line: Line) -> set[_Place]:
    """Both places of a number, since those in a margin line up on their left or their right."""
    size = round(line.size * 2)
    return {
        _Place(line.font, size, "left", round(line.x0 / 3)),
        _Place(line.font, size, "right", round(line.x1 / 3)),
    }


def _line_number_places(page: list[Line]) -> list[_Place]:
    """The places where numbers count down the page in even steps."""
    numbers = defaultdict(list)
    for line in sorted(filter(_is_short_number, page), key=lambda line: line.y):
        for place in _places(line):
            numbers[place].append(line)
    numbered_places = []
    for place, lines in numbers.items():
        steps = Counter(int(below.text) - int(above.text) for above, below in pairwise(lines))
        for step, min_times in ((1, 9 if lines[0].bold else 5), (2, 5), (5, 2), (10, 2)):
            if steps[step] >= max(min_times, 0.7 * steps.total()):
                numbered_places.append(place)
    return numbered_places


def _edges(page: list[Line]) -> tuple[list[_EdgeRow], list[_EdgeRow]]:
    """The outermost rows at the top and at the bottom, from the outside inwards."""
    rows: list[list[Line]] = []
    for line in sorted(page, key=lambda line: line.y):
        if rows and line.y - rows[-1][0].y < 2.5:
            rows[-1].append(line)
        else:
            rows.append([line])
    return _outermost(rows), _outermost(rows[::-1])


def _outermost(rows: list[list[Line]]) -> list[_EdgeRow]:
    gaps = [abs(outer[0].y - inner[0].y) for outer, inner in pairwise(rows[: _EDGE_ROWS + 1])]
    return list(map(_EdgeRow, rows[:_EDGE_ROWS], [*gaps, 1000.0]))


def _repeat_key(row: list[Line]) -> tuple[str, int]:
    """What a running head keeps from page to page: its height, and its text but for the digits."""
    text = "".join(line.text for line in sorted(row, key=lambda line: line.x0))
    return re.sub(r"[\d\s]+", "", text), round(row[0].y / 4)


def _is_furniture(row: list[Line], gap: float, depth: int, repeats: int, page_count: int) -> bool:
    """Whether a row, `depth` rows in from the edge and found on `repeats` pages, is a head, foot or page number."""
    row = sorted(row, key=lambda line: line.x0)
    first, last = row[0], row[-1]
    if len(row) == 1 and _PAGE_NUMBER.fullmatch(first.text):
        return gap > 1.3 * first.size or repeats > 1
    if _CAPTION.match(first.text) or REFERENCES.match(first.text):
        return False
    if repeats >= 3 or (repeats == 2 and (page_count <= 6 or gap > 2 * first.size)):
        return True
    if depth or len(row) < 2 or len(row) > 4 or gap < 1.7 * first.size:
        return False
    # A head that is not repeated still has the page number at one end, further off than a section's number.
    numbered_left = _PAGE_NUMBER.fullmatch(first.text) and row[1].x0 - first.x1 > 2.2 * first.size
    numbered_right = _PAGE_NUMBER.fullmatch(last.text) and last.x0 - row[-2].x1 > 2 * last.size
    return bool(numbered_left or numbered_right)
