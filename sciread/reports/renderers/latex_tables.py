"""Tables for the column of an ACL paper. Each needs only `booktabs`, and can be `\\input` by itself."""

import re
from collections.abc import Sequence
from dataclasses import replace

from sciread.reports.document import Cell, Table
from sciread.reports.renderers.latex_tabular import COLUMN, Tabular, line_count, tabulars
from sciread.reports.renderers.latex_text import escape, width
from sciread.reports.renderers.layout import flat_headings, ranks_used, repeats
from sciread.text.display import one_line

_PAGE_LINES = 58
_BESIDE = r"\def\est#1#2{#1~{\scriptsize#2}}"
_UNDER = r"\def\est#1#2{\begin{tabular}[t]{@{}r@{}}#1\\[-1pt]{\scriptsize#2}\end{tabular}}"


def _caption(table: Table) -> str:
    title = one_line(table.title)
    legend = "Bold is best, underlined second." if ranks_used(table) else ""
    return one_line(f"{title}{'' if title.endswith(('.', '?', '!')) else '.'} {table.note} {legend}")


def _pages(panels: Sequence[Tabular], bands: Sequence[str], caption: str) -> list[list[str]]:
    """The lines of each float: as many rows and panels as a column holds."""
    pages: list[list[str]] = [[]]
    left = _PAGE_LINES - line_count(width(caption, 10), COLUMN) * 1.1
    band_lines = [line_count(width(band, 9), COLUMN * 0.9) + 0.4 if band else 0 for band in bands]
    for panel in panels:
        rows = panel.table.rows
        heights = [
            panel.row_lines(row) + 0.2 + band_lines[at] * (at > 0 and bands[at] != bands[at - 1])
            for at, row in enumerate(rows)
        ]
        start = 0
        while True:
            head = panel.head_lines + sum(band_lines[start : start + 1])
            # A panel that would fit a float of its own is not begun at the foot of another.
            if pages[-1] and head + sum(heights[start:]) > left:
                pages.append([])
                left = _PAGE_LINES - 3
            left -= head
            stop = start
            while stop < len(rows) and (stop == start or heights[stop] <= left):
                left -= heights[stop]
                stop += 1
            pages[-1] += [r"\par\medskip"] * bool(pages[-1])
            pages[-1] += panel.latex(rows[start:stop], bands[start:stop], spread=len(panels) > 1)
            start = stop
            if start == len(rows):
                break
    return pages


def _tight(table: Table) -> Table:
    """Intervals as "[.30,.70]"."""

    def tighten(cell: Cell) -> Cell:
        interval = re.sub(r"(?<![\d.,])0(?=\.\d)", "", cell.interval)
        return replace(
            cell, interval=interval if re.search(r"\d,\d", interval) else interval.replace(", ", ",")
        )

    return replace(table, rows=[[tighten(cell) for cell in row] for row in table.rows])


def _records(table: Table) -> Table:
    """A line for each cell, beside its column's name, for words that would be too narrow in columns."""
    names = flat_headings(table)
    rows = [[Cell(name), cell] for row in table.rows for name, cell in zip(names, row, strict=True)]
    return replace(table, columns=["", ""], rows=rows, keys=1, prose=True, groups=())


def _banded(table: Table) -> tuple[Table, list[str]]:
    """A first key that mostly repeats becomes a heading over its rows, which frees a column."""
    firsts = [row[0].text for row in table.rows]
    if not firsts or not all(map(str.strip, firsts)) or 2 * sum(map(bool, repeats(table))) < len(firsts):
        return table, [""] * len(firsts)
    rest = replace(
        table, columns=table.columns[1:], rows=[row[1:] for row in table.rows], keys=table.keys - 1
    )
    return rest, [one_line(f"{table.columns[0]}: {first}" if table.columns[0] else first) for first in firsts]


def _layout(table: Table) -> tuple[list[Tabular], list[str]]:
    rest, bands = _banded(table)
    best = min(
        (tabulars(rest, False), tabulars(rest, True), tabulars(_tight(rest), True)),
        key=lambda panels: (len(panels), sum(sum(panel.wrapped.values()) for panel in panels)),
    )
    if any(panel.cramped for panel in best) or (table.prose and len(best) > 1):
        records = _records(table)
        return tabulars(records, False), [""] * len(records.rows)
    return best, bands


def floats(table: Table, label: str) -> list[str]:
    """A `table` environment, and more of them where one would not fit on a page."""
    panels, bands = _layout(table)
    setup = [r"\begin{table}[htbp]", r"\centering\footnotesize\setlength{\tabcolsep}{3pt}"]
    if any(cell.interval for row in table.rows for cell in row):
        setup.append((_UNDER if panels[0].stacked else _BESIDE) + " % To drop the intervals, make this {#1}.")
    result = []
    for number, body in enumerate(_pages(panels, bands, _caption(table)), 1):
        caption = _caption(table) if number == 1 else f"{one_line(table.title)} (continued)."
        ending = [f"\\caption{{{escape(caption, breakable=True)}}}"]
        ending.append(f"\\label{{tab:{label}{'' if number == 1 else f':{number}'}}}")
        result.append("\n".join([*setup, *body, *ending, r"\end{table}"]))
    return result
