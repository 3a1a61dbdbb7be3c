"""What the page carries beside the paper: line numbers, page numbers, running heads and feet."""

import re
from collections import Counter, defaultdict
from itertools import pairwise

from sciread.readers.papers.body import REFERENCES
from sciread.readers.papers.pdf.lines import Line

_PAGE_NUMBER = re.compile(r"(?:page )?[-–] ?\d{1,5} ?[-–]|(?:page )?\d{1,6}(?:(?: of |/|:|-)\d{1,4})?", re.I)
_CAPTION = re.compile(r"(?:fig|tab)\w*\.? ?\d|\(\w+\)$", re.IGNORECASE)
_EDGE_ROWS = 3


def strip_furniture(pages: list[list[Line]]) -> list[list[Line]]:
    pages = _without_line_numbers(pages)
    if pages:
        pages[0] = _without_side_bar(pages[0])
    edges = [_edges(page) for page in pages]
    # A title may stand again at the top of a later page, and is no running head for that.
    rows = ([row for side in edge for row, _ in side if row[0].page > 1 or not row[0].bold] for edge in edges)
    repeats = Counter(key for of_page in rows for key in set(map(_key, of_page)))
    kept = []
    for page, edge in zip(pages, edges, strict=True):
        dropped: set[int] = set()
        for side in edge:
            for depth, (row, gap) in enumerate(side):
                if _is_furniture(row, gap, depth, repeats[_key(row)], len(pages)):
                    dropped.update(line.order for outer, _ in side[: depth + 1] for line in outer)
                elif row[0].page > 1 or side is edge[0]:  # A first page has notices under its number.
                    break
        kept.append([line for line in page if line.order not in dropped])
    return kept


def _without_line_numbers(pages: list[list[Line]]) -> list[list[Line]]:
    rails = {rail for page in pages for rail in _rails(page)}
    if not rails:
        return pages
    # In a type that no words have, a number is a line's wherever it has strayed to.
    worded = {(line.font, round(line.size * 2)) for page in pages for line in page if line.text[:3].isalpha()}
    types = {rail[:2] for rail in rails} - worded

    def is_number(line: Line) -> bool:
        return _is_count(line) and any(place in rails or place[:2] in types for place in _places(line))

    return [[line for line in page if not is_number(line)] for page in pages]


def _without_side_bar(page: list[Line]) -> list[Line]:
    """Some journals print "Article info", with dates and keywords, to the left of the abstract."""
    labels = {line.text.replace(" ", "").lower(): line for line in page if len(line.text) < 30}
    info, abstract = labels.get("articleinfo"), labels.get("abstract")
    if not info or not abstract or abs(info.y - abstract.y) > 3:
        return page
    beside = [line for line in page if line.y > info.y - 3 and line.x1 < abstract.x0]
    small = max((line.size for line in beside if info.y < line.y < info.y + 30), default=0) * 1.05
    end = min((line.y for line in beside if line.y > info.y + 3 and line.size > small), default=1e9)
    dropped = {line.order for line in beside if line.y < end}
    return [line for line in page if line.order not in dropped]


def _is_count(line: Line) -> bool:
    return len(line.text) <= 5 and line.text.isdecimal()


def _places(line: Line) -> set[tuple[str, int, str, int]]:
    """Numbers in a margin line up on their left or their right."""
    size = round(line.size * 2)
    return {(line.font, size, side, round(x / 3)) for side, x in (("left", line.x0), ("right", line.x1))}


def _rails(page: list[Line]) -> list[tuple[str, int, str, int]]:
    """The places where numbers count down the page in even steps."""
    numbers = defaultdict(list)
    for line in sorted(filter(_is_count, page), key=lambda line: line.y):
        for place in _places(line):
            numbers[place].append(line)
    rails = []
    for place, lines in numbers.items():
        steps = Counter(int(below.text) - int(above.text) for above, below in pairwise(lines))
        for step, least in ((1, 9 if lines[0].bold else 5), (2, 5), (5, 2), (10, 2)):
            if steps[step] >= max(least, 0.7 * steps.total()):
                rails.append(place)
    return rails


def _edges(page: list[Line]) -> list[list[tuple[list[Line], float]]]:
    """The outermost rows at the top and at the bottom, each with its distance from the next row inwards."""
    rows: list[list[Line]] = []
    for line in sorted(page, key=lambda line: line.y):
        if rows and line.y - rows[-1][0].y < 2.5:
            rows[-1].append(line)
        else:
            rows.append([line])
    sides = []
    for inwards in (rows[: _EDGE_ROWS + 2], rows[: -_EDGE_ROWS - 3 : -1]):
        gaps = [abs(outer[0].y - inner[0].y) for outer, inner in pairwise(inwards)] + [1000.0]
        sides.append(list(zip(inwards, gaps, strict=False))[: _EDGE_ROWS + 1])
    return sides


def _key(row: list[Line]) -> tuple[str, int]:
    text = "".join(line.text for line in sorted(row, key=lambda line: line.x0))
    return re.sub(r"[\d\s]+", "", text), round(row[0].y / 4)


def _is_furniture(row: list[Line], gap: float, depth: int, repeats: int, pages: int) -> bool:
    row = sorted(row, key=lambda line: line.x0)
    first, last = row[0], row[-1]
    if len(row) == 1 and _PAGE_NUMBER.fullmatch(first.text):
        return gap > 1.3 * first.size or repeats > 1
    if _CAPTION.match(first.text) or REFERENCES.match(first.text):
        return False
    if repeats >= 3 or (repeats == 2 and (pages <= 6 or gap > 2 * first.size)):
        return True
    if depth or len(row) < 2 or len(row) > 4 or gap < 1.7 * first.size:
        return False
    # A head that is not repeated still has the page number at one end, further off than a section's number.
    numbered_left = _PAGE_NUMBER.fullmatch(first.text) and row[1].x0 - first.x1 > 2.2 * first.size
    return bool(numbered_left or (_PAGE_NUMBER.fullmatch(last.text) and last.x0 - row[-2].x1 > 2 * last.size))
