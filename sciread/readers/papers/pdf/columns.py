"""Reading order: find each page's columns, and join the runs of text that make up one line."""

from bisect import bisect
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import pairwise
from statistics import median

from sciread.readers.papers.pdf.blocks import CAPTION
from sciread.readers.papers.pdf.lines import FULL_WIDTH, Line

_LONG = 28
"""Characters from which a run of text is taken as evidence of a column."""
_OVERHANG = 16
"""Points by which a line may stick into the next column and still belong to its own."""


def arrange(pages: list[list[Line]]) -> list[Line]:
    """Whole lines in reading order, each with its column's margins."""
    found = [_gutters(page) for page in pages]
    divided = [gutters for gutters in found if gutters]
    usual: list[float] = []
    if len(divided) > 0.4 * len(pages):  # Serves the pages with too little text to show their columns.
        usual = sorted(divided, key=lambda gutters: (len(gutters), gutters))[len(divided) // 2]
    lines = [line for page, gutters in zip(pages, found, strict=True) for line in _read(page, gutters, usual)]
    _set_margins(lines)
    return lines


def _gutters(page: list[Line]) -> list[float]:
    """The middles of the gaps with lines ending on their left and aligned lines starting on their right."""
    long = [line for line in page if len(line.text) >= _LONG and line.x1 - line.x0 > 110]
    gutters: list[float] = []
    for start, times in sorted(Counter(round(line.x0 / 2) * 2 for line in long).items()):
        if times < 3 or (gutters and start < gutters[-1] + 110):
            continue
        right = [line.y for line in long if abs(line.x0 - start) < 2]
        left = [line for line in long if start - 70 < line.x1 < start - 4]
        # An inset abstract and the list further down the page are no columns.
        if len(left) >= 3 and any(min(right) - 30 < line.y < max(right) + 30 for line in left):
            gutters.append((median(line.x1 for line in left) + start) / 2)
    return gutters


def _beside_caption(page: list[Line]) -> list[float]:
    """The gap between a figure or table and the text that flows round it."""
    for caption in (line for line in page if CAPTION.match(line.text) and len(line.text) > 12):
        near = [line for line in page if abs(line.y - caption.y) < 8 and len(line.text) >= _LONG]
        if ends := [line.x1 for line in near if line.x1 < caption.x0 - 4]:
            return [max(ends) + 4]
        if starts := [line.x0 for line in near if line.x0 > caption.x1 + 4]:
            return [min(starts) - 4]
    return []


def _with_drop_cap(page: list[Line]) -> list[Line]:
    """A large initial stands on the second or third line of its paragraph, and belongs to the first."""
    for line in page:
        if len(line.text) == 1 and line.text.isupper() and line.size > 18:
            beside = [
                other
                for other in page
                if line.y - line.size < other.y < line.y + 3
                and -3 < other.x0 - line.x1 < 8
                and len(other.text) > 9
            ]
            if len(beside) > 1 and beside[0].size < 0.6 * line.size:
                first = min(beside, key=lambda other: other.y)
                word, space, rest = first.text.partition(" ")
                first.text = first.cased = line.text + word.lower() + space + rest
                for other in beside:
                    other.x0 = line.x0
                return [other for other in page if other is not line]
    return page


def _wide_levels(page: list[Line], gutters: list[float]) -> set[int]:
    """The heights at which text runs across the columns, as the cells of a wide table do."""
    crossing = {round(line.y) for line in page if _crosses(line, gutters)}
    rows = defaultdict(list)
    for line in page:
        rows[round(line.y)].append(line)
    cells = [
        y
        for y, row in rows.items()
        if len(row) > 3
        and all(len(line.text) < _LONG for line in row)
        and len({run.x0 < gutters[0] for run in row}) > 1
    ]
    for y in (*cells, *reversed(cells)):
        if any(abs(y - other) < 36 for other in crossing):
            crossing.add(y)
    return {y + step for y in crossing for step in (-1, 0, 1)}


def _crosses(line: Line, gutters: list[float]) -> bool:
    return any(line.x0 < gutter - _OVERHANG and line.x1 > gutter + _OVERHANG for gutter in gutters)


def _read(page: list[Line], gutters: list[float], usual: list[float]) -> list[Line]:
    if usual and not (gutters and abs(gutters[0] - usual[0]) < 40):
        wide = sum(_crosses(line, usual) for line in page)
        gutters = usual if wide < 0.5 * sum(len(line.text) >= _LONG for line in page) else gutters
    page = sorted(_with_drop_cap(page), key=lambda line: line.y)
    gutters = gutters or _beside_caption(page)
    if not gutters:
        return _rows(page)
    levels = _wide_levels(page, gutters)
    breaks = _breaks(page)
    bands: list[dict[int, list[Line]]] = []
    for index, line in enumerate(page):
        line.column = FULL_WIDTH if round(line.y) in levels else bisect(gutters, (line.x0 + line.x1) / 2)
        if not bands or index in breaks or (line.column == FULL_WIDTH) != (FULL_WIDTH in bands[-1]):
            bands.append(defaultdict(list))
        bands[-1][line.column].append(line)
    return [row for band in bands for column in sorted(band) for row in _rows(band[column])]


def _breaks(page: list[Line]) -> set[int]:
    """Where all columns end together: a tall gap across the page, with everything above it drawn first."""
    return {
        index
        for index in range(1, len(page))
        if page[index].y - page[index - 1].y > 3.5 * max(page[index].size, 8)
        and max(line.order for line in page[:index]) < min(line.order for line in page[index:])
    }


def _rows(runs: list[Line]) -> list[Line]:
    """Join runs, sorted from the top, that share a baseline. Indices and fractions join the nearest."""
    rows: list[list[Line]] = []
    main: Line | None = None
    for run in runs:
        if main and _same_row(main, run):
            rows[-1].append(run)
            main = max(main, run, key=_weight)
        else:
            rows.append([run])
            main = run
    return [row[0] if len(row) == 1 else _merge(row) for row in rows]


def _weight(run: Line) -> float:
    return (len(run.text) - 0.9 * run.math) * run.size**3


def _same_row(upper: Line, lower: Line) -> bool:
    if min(len(upper.text), len(lower.text)) > 12:
        side_by_side = min(upper.x1, lower.x1) - max(upper.x0, lower.x0) < 2 * upper.size
        return lower.y - upper.y < (0.55 if side_by_side else 0.1) * min(upper.size, lower.size)
    return lower.y - upper.y < 0.55 * max(upper, lower, key=_weight).size


def _is_near(run: Line, main: Line) -> bool:
    return run.x0 < main.x1 + main.size and run.x1 > main.x0 - main.size


def _merge(row: list[Line]) -> Line:
    main = max(row, key=_weight)
    if len(main.text) >= _LONG:  # The small print of a figure beside the line is no part of it.
        row = [run for run in row if run.math or run.size > 0.8 * main.size or _is_near(run, main)]
    row.sort(key=lambda run: run.x0)
    first = row[0]
    text, cased, end, gaps, math = first.text, first.cased, first.x1, 0, first.math
    for before, run in pairwise(row):
        if run.text == before.text and run.x0 - before.x0 < 1:  # Drawn twice, to look bold.
            continue
        gap = (run.x0 - end) / main.size
        space = "\t" if gap > 0.6 else " " if gap > 0.12 else ""
        text, cased, end = text + space + run.text, cased + space + run.cased, max(end, run.x1)
        gaps, math = gaps + (gap > 1.9), math + run.math
    bold = all(run.bold for run in row if len(run.text) > 3 or run is main)
    return replace(
        main,
        text=text,
        cased=cased,
        x0=first.x0,
        x1=end,
        gaps=gaps,
        math=math,
        bold=bold,
        opens_bold=first.opens_bold,
        opening=first.opening,
    )


def _set_margins(lines: list[Line]) -> None:
    """Margins come from all odd or all even pages, since one page may hold only indented text."""
    groups = defaultdict(list)
    for line in lines:
        groups[line.page % 2, line.column].append(line)
    margins = {}
    for key, group in groups.items():
        long = [line for line in group if len(line.text) >= _LONG and not line.gaps] or group
        starts = Counter(round(line.x0) for line in long)
        ends = Counter(round(line.x1 / 4) * 4 for line in long)
        margins[key] = (
            min(x for x, times in starts.items() if times >= 0.2 * max(starts.values())),
            max(x for x, times in ends.items() if times >= 0.3 * max(ends.values())),
        )
    for (side, column), group in groups.items():
        left, right = margins[side, column]
        whole = (side, FULL_WIDTH)
        if column == 0 and len(groups.get(whole, ())) > 2 * len(group):  # Text that flows round a figure.
            left = margins[whole][0]
        for line in group:
            line.left, line.right = left, right
