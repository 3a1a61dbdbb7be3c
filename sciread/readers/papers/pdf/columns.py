"""Reading order: find each page's columns, and join the runs of text that make up one line."""

from bisect import bisect
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import groupby, pairwise
from statistics import median

from sciread.readers.papers.pdf.blocks import CAPTION
from sciread.readers.papers.pdf.lines import FULL_WIDTH, MIN_COLUMN_CHARS, Line

_MAX_OVERHANG_POINTS = 16
"""Points by which a line may stick into the next column and still belong to its own."""
_MIN_COLUMN_POINTS = 110
_MIN_CELL_GAP_EMS = 1.9
_MIN_INSET_POINTS = 80


def in_reading_order(pages: list[list[Line]]) -> list[Line]:
    """Whole lines in reading order, each with its column's margins."""
    found = [_find_gutters(page) for page in pages]
    divided = [gutters for gutters in found if gutters]
    usual_gutters: list[float] = []
    if len(divided) > 0.4 * len(pages):  # Serves the pages with too little text to show their columns.
        usual_gutters = sorted(divided, key=lambda gutters: (len(gutters), gutters))[len(divided) // 2]
    lines = [
        line
        for page, gutters in zip(pages, found, strict=True)
        for line in _order_page(page, gutters, usual_gutters)
    ]
    _set_margins(lines)
    return lines


def _find_gutters(page: list[Line]) -> list[float]:
    """The middles of the gaps with lines ending on their left and aligned lines starting on their right."""
    long = [
        line for line in page if len(line.text) >= MIN_COLUMN_CHARS and line.x1 - line.x0 > _MIN_COLUMN_POINTS
    ]
    gutters: list[float] = []
    for start, times in sorted(Counter(round(line.x0 / 2) * 2 for line in long).items()):
        if times < 3 or (gutters and start < gutters[-1] + _MIN_COLUMN_POINTS):
            continue
        right = [line.y for line in long if abs(line.x0 - start) < 2]
        keys = [line.x0 for line in page if line.text[0] == "[" and start - 90 < line.x0 < start]
        edge = median(keys) if len(keys) > 2 else start  # Entries' keys hang left of their text.
        left = [line for line in long if edge - 70 < line.x1 < edge - 4]
        # An inset abstract and the list further down the page are no columns.
        is_clear = not any(line.x0 < edge - 4 < line.x1 for line in long)
        if len(left) >= (1 if is_clear and times > 3 else 3) and any(
            min(right) - 30 < line.y < max(right) + 30 for line in left
        ):
            gutters.append((median(line.x1 for line in left) + edge) / 2)
    return gutters


def _gutter_beside_caption(page: list[Line]) -> list[float]:
    """The gap between a figure or table and the text that flows round it."""
    for caption in (line for line in page if CAPTION.match(line.text) and len(line.text) > 12):
        near = [line for line in page if abs(line.y - caption.y) < 8 and len(line.text) >= MIN_COLUMN_CHARS]
        if ends := [line.x1 for line in near if line.x1 < caption.x0 - 4]:
            return [max(ends) + 4]
        if starts := [line.x0 for line in near if line.x0 > caption.x1 + 4]:
            return [min(starts) - 4]
    return []


def _with_drop_cap(page: list[Line]) -> list[Line]:
    """The page with any drop cap joined to its word.

    A large initial stands on the second or third line of its paragraph, and belongs to the first.
    """
    for line in page:
        if len(line.text) == 1 and line.text.isupper() and line.size > 18:
            beside = [other for other in page if _is_beside_initial(other, line)]
            if len(beside) > 1 and beside[0].size < 0.6 * line.size:
                first = min(beside, key=lambda other: other.y)
                word, space, rest = first.text.partition(" ")
                words = " ".join(other.text for other in page if other is not first).lower().split()
                is_article = line.text == "A" and word.lower() in words and f"a{word.lower()}" not in words
                first.text = first.cased_text = line.text + " " * is_article + word.lower() + space + rest
                for other in beside:
                    other.x0 = line.x0
                return [other for other in page if other is not line]
    return page


def _is_beside_initial(line: Line, initial: Line) -> bool:
    level = initial.y - initial.size < line.y < initial.y + 3
    return level and -3 < line.x0 - initial.x1 < 8 and len(line.text) > 9


def _full_width_baselines(page: list[Line], gutters: list[float]) -> set[int]:
    """The heights at which text runs across the columns, as the cells of a wide table do."""
    crossing = {
        round(line.y)
        for line in page
        if _crosses_gutter(line, gutters) and not _is_overfull(line, page, gutters)
    }
    rows = defaultdict(list)
    for line in page:
        rows[round(line.y)].append(line)
    cells = [
        y
        for y, row in rows.items()
        if len(row) > 3
        and all(len(line.text) < MIN_COLUMN_CHARS for line in row)
        and sum(line.text[0].islower() for line in row) < 0.6 * len(row)  # Not words that are spread wide.
        and len({run.x0 < gutters[0] for run in row}) > 1
    ]
    for y in (*cells, *reversed(cells)):
        if any(abs(y - other) < 36 for other in crossing):
            crossing.add(y)
    # A wide paragraph keeps its heading, its short last line, and a line that has a space at the gutter.
    ordered = [rows[y] for y in sorted(rows)]
    for above, row, below in zip(ordered, ordered[1:], [*ordered[2:], []], strict=False):
        if round(above[0].y) in crossing and _is_under(row, above[0]):
            is_last = len(row) == 1 and not _is_under(below, row[0])
            if is_last or (below and round(below[0].y) in crossing):
                crossing.add(round(row[0].y))
        elif (
            len(row) == 1
            and below
            and round(below[0].y) in crossing
            and _is_heading(row[0], above[0], below[0])
        ):
            crossing.add(round(row[0].y))
    return {y + step for y in crossing for step in (-1, 0, 1)}


def _is_overfull(line: Line, page: list[Line], gutters: list[float]) -> bool:
    """Whether it is a column's line that sticks out, as one with a long address does."""
    return line.x1 - gutters[0] < 0.6 * (gutters[0] - line.x0) and any(
        _is_under([line], above) and gutters[0] - 20 < above.x1 < gutters[0] and above.font == line.font
        for above in page
    )


def _is_heading(line: Line, above: Line, below: Line) -> bool:
    return line.bold and line.y - above.y > line.size and below.follows(line, 2 * line.size)


def _is_under(row: list[Line], line: Line) -> bool:
    """Whether a row is the next line of the same paragraph."""
    return any(
        run.follows(line, 1.4 * line.size) and run.has_size(line.size) and run.x0 < line.x0 + 3 for run in row
    )


def _crosses_gutter(line: Line, gutters: list[float]) -> bool:
    return any(
        line.x0 < gutter - _MAX_OVERHANG_POINTS and line.x1 > gutter + _MAX_OVERHANG_POINTS
        for gutter in gutters
    )


def _order_page(page: list[Line], gutters: list[float], usual_gutters: list[float]) -> list[Line]:
    """One page's lines in reading order: band by band from the top, and in each band column by column."""
    if usual_gutters and not (len(gutters) >= len(usual_gutters) and abs(gutters[0] - usual_gutters[0]) < 40):
        wide = sum(_crosses_gutter(line, usual_gutters) for line in page)
        # References are often set in more columns than the body.
        has_more = (
            len(gutters) > len(usual_gutters) and sum(_crosses_gutter(line, gutters) for line in page) < wide
        )
        if not has_more and wide < 0.5 * sum(len(line.text) >= MIN_COLUMN_CHARS for line in page):
            gutters = usual_gutters
    page = sorted(_with_drop_cap(page), key=lambda line: line.y)
    gutters = gutters or _gutter_beside_caption(page)
    if not gutters:
        return _join_rows(page)
    full_width = _full_width_baselines(page, gutters)
    band_starts = _band_starts(page)
    bands: list[dict[int, list[Line]]] = []
    for index, line in enumerate(page):
        line.column = FULL_WIDTH if round(line.y) in full_width else bisect(gutters, (line.x0 + line.x1) / 2)
        if not bands or index in band_starts or (line.column == FULL_WIDTH) != (FULL_WIDTH in bands[-1]):
            bands.append(defaultdict(list))
        bands[-1][line.column].append(line)
    bands = _join_bands(bands)
    return [row for band in bands for column in sorted(band) for row in _join_rows(band[column])]


def _join_bands(bands: list[dict[int, list[Line]]]) -> list[dict[int, list[Line]]]:
    """The bands, with those joined whose columns run on past a figure or box across the page.

    The page alone does not show this, but the file does: it draws each column from top to bottom.
    """
    joined: list[dict[int, list[Line]]] = []
    for band in bands:
        upper = next((each for each in reversed(joined) if FULL_WIDTH not in each), {})
        pieces = [
            [line.draw_order for line in each.get(column, ()) if len(line.text) > 8]
            for column in (0, 1)
            for each in (upper, band)
        ]
        if all(pieces) and all(max(a) < min(b) for a, b in pairwise(pieces)):
            for column, lines in band.items():
                upper[column] += lines
        else:
            joined.append(band)
    return joined


def _band_starts(page: list[Line]) -> set[int]:
    """Where all columns end together: a tall gap across the page, with everything above it drawn first."""
    return {
        index
        for index in range(1, len(page))
        if page[index].y - page[index - 1].y > 3.5 * max(page[index].size, 8)
        and max(line.draw_order for line in page[:index]) < min(line.draw_order for line in page[index:])
    }


def _join_rows(runs: list[Line]) -> list[Line]:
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
    return [row[0] if len(row) == 1 else _merge_runs(row) for row in rows]


def _weight(run: Line) -> float:
    """A run's claim to be the main one of its row: long, large and not mathematics."""
    return (len(run.text) - 0.9 * run.math_chars) * run.size**3


def _same_row(upper: Line, lower: Line) -> bool:
    if min(len(upper.text), len(lower.text)) > 12:
        side_by_side = min(upper.x1, lower.x1) - max(upper.x0, lower.x0) < 2 * upper.size
        return lower.y - upper.y < (0.55 if side_by_side else 0.1) * min(upper.size, lower.size)
    return lower.y - upper.y < 0.55 * max(upper, lower, key=_weight).size


def _is_near(run: Line, main: Line) -> bool:
    return run.x0 < main.x1 + main.size and run.x1 > main.x0 - main.size


def _space_for(gap_ems: float) -> str:
    if gap_ems > 0.6:
        return "\t"
    return " " if gap_ems > 0.12 else ""


def _merge_runs(row: list[Line]) -> Line:
    """The runs of one row as one line."""
    main = max(row, key=_weight)
    if len(main.text) >= MIN_COLUMN_CHARS:  # The small print of a figure beside the line is no part of it.
        row = [run for run in row if run.math_chars or run.size > 0.8 * main.size or _is_near(run, main)]
    row.sort(key=lambda run: run.x0)
    first = row[0]
    text, cased, end, gaps, math = first.text, first.cased_text, first.x1, 0, first.math_chars
    for before, run in pairwise(row):
        if run.text == before.text and run.x0 - before.x0 < 1:  # Drawn twice, to look bold.
            continue
        gap_ems = (run.x0 - end) / main.size
        space = _space_for(gap_ems)
        text += space + run.text
        cased += space + run.cased_text
        end = max(end, run.x1)
        gaps += gap_ems > _MIN_CELL_GAP_EMS
        math += run.math_chars
    bold = all(run.bold for run in row if len(run.text) > 3 or run is main)
    return replace(
        main,
        text=text,
        cased_text=cased,
        x0=first.x0,
        x1=end,
        cell_gaps=gaps,
        math_chars=math,
        bold=bold,
        opens_bold=first.opens_bold,
        opening_font=first.opening_font,
    )


def _set_margins(lines: list[Line]) -> None:
    """Give each line its column's margins.

    They come from all odd or all even pages, since one page may hold only indented text. Pages of three
    columns have their own.
    """
    narrow = {line.page for line in lines if line.column > 1}
    groups = defaultdict(list)
    for line in lines:
        groups[(line.page % 2, line.page in narrow), line.column].append(line)
    margins = {}
    for key, members in groups.items():
        long = [
            line for line in members if len(line.text) >= MIN_COLUMN_CHARS and not line.cell_gaps
        ] or members
        starts = Counter(round(line.x0) for line in long)
        ends = Counter(round(line.x1 / 4) * 4 for line in long)
        margins[key] = (
            min(x for x, times in starts.items() if times >= 0.2 * max(starts.values())),
            max(x for x, times in ends.items() if times >= 0.3 * max(ends.values())),
        )
    for (side, column), members in groups.items():
        left, right = margins[side, column]
        whole = (side, FULL_WIDTH)
        if column == 0 and len(groups.get(whole, ())) > 2 * len(members):  # Text that flows round a figure.
            left = margins[whole][0]
        for _, on_page in groupby(members, key=lambda line: line.page):
            page = list(on_page)
            own_left = _inset_margin(page, left, right)
            for line in page:
                line.left, line.right = own_left if line.x0 > own_left - 3 else left, right


def _inset_margin(page: list[Line], left: float, right: float) -> float:
    """The left margin of a page whose text keeps a blank strip that tables and references on others fill."""
    starts = Counter(round(line.x0) for line in page if abs(line.x1 - right) < 4 and not line.cell_gaps)
    own, times = starts.most_common(1)[0] if starts else (left, 0)
    return own if times > max(9, 0.6 * starts.total()) and own > left + _MIN_INSET_POINTS else left
