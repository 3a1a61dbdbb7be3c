"""Tables for the column of an ACL paper. Each needs only `booktabs`, and can be `\\input` by itself."""

import re
from collections.abc import Sequence
from dataclasses import replace

from sciread.reports.document import Cell, Table
from sciread.reports.renderers import latex_records
from sciread.reports.renderers.latex_tabular import COLUMN, NORMAL, SMALL, Font, Setter, Tabular, line_count
from sciread.reports.renderers.latex_text import escape, width
from sciread.reports.renderers.layout import column_groups, note_with_legend, repeats
from sciread.text.display import one_line

_PAGE_LINES = 56
_LATER_LINES = _PAGE_LINES - 3
_TALLEST_ROW = 2
"""Lines. Words that wrap to more are set as records."""


def _caption(table: Table) -> str:
    title = one_line(table.title)
    note = note_with_legend(table, "Bold is best", "underlined second")
    return one_line(f"{title}{'' if title.endswith(('.', '?', '!')) else '.'} {note}")


def _lines_beside_caption(table: Table) -> float:
    return _PAGE_LINES - line_count(width(_caption(table), 10), COLUMN) * 1.1


def _pages(panels: Sequence[Tabular], bands: Sequence[str], left: float) -> list[list[str]]:
    """The lines of each float: as many rows and panels as a column holds. The first has `left` lines."""
    pages: list[list[str]] = [[]]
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
                left = _LATER_LINES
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
        interval = cell.interval
        if not cell.text.endswith("%"):
            interval = re.sub(r"^(\[-?)0(\.\d+, -?)0(?=\.)", r"\1\2", interval)
        return replace(
            cell, interval=interval if re.search(r"\d,\d", interval) else interval.replace(", ", ",")
        )

    return replace(table, rows=[[tighten(cell) for cell in row] for row in table.rows])


def _folded(table: Table, among: Sequence[int]) -> Table:
    """Those of the columns that say the same in every row, such as n, move to the note."""
    over, said, gone = column_groups(table), [], set[int]()
    for index in among if len(table.rows) > 1 else ():
        cell, name = table.rows[0][index], table.columns[index]
        same = all((row[index].text, row[index].interval) == (cell.text, "") for row in table.rows)
        if (
            same
            and name
            and 0 < len(cell.text) < 40
            and not over[index]
            and len(table.columns) > len(gone) + 2
        ):
            said.append(
                f"{name}: {cell.text}." if index < table.keys else f"In every row, {name} is {cell.text}."
            )
            gone.add(index)
    if not gone:
        return table
    kept = [index for index in range(len(table.columns)) if index not in gone]
    keys = sum(index < table.keys for index in kept)
    return replace(
        table,
        columns=[table.columns[index] for index in kept],
        rows=[[row[index] for index in kept] for row in table.rows],
        note=" ".join([*said, table.note]),
        keys=keys,
        groups=[(over[index], 1) for index in kept[keys:]] if table.groups else (),
    )


def _banded(table: Table) -> tuple[Table, list[str]]:
    """A first key that mostly repeats becomes a heading over its rows, which frees a column."""
    firsts = [row[0].text for row in table.rows]
    if not firsts or not all(map(str.strip, firsts)) or 2 * sum(repeats(table)) < len(firsts):
        return table, [""] * len(firsts)
    rest = replace(
        table, columns=table.columns[1:], rows=[row[1:] for row in table.rows], keys=table.keys - 1
    )
    return rest, [one_line(f"{table.columns[0]}: {first}" if table.columns[0] else first) for first in firsts]


def _cost(panels: Sequence[Tabular]) -> tuple[int, int]:
    return len(panels), sum(sum(panel.wrapped.values()) for panel in panels)


def _layout(table: Table, font: Font) -> list[Tabular]:
    """Room is saved only as far as it helps: by stacking intervals, tightening them, and dropping a column."""
    fewer = _folded(table, range(table.keys, len(table.columns)))
    setters = [
        Setter(_tight(shown) if tight else shown, font, stacked)
        for shown in (table, fewer)[: 1 + (fewer is not table)]
        for stacked, tight in ((False, False), (True, False), (True, True))
    ]
    return min((setter.tabulars() for setter in setters), key=_cost)


def _fitted(table: Table) -> list[Tabular]:
    """Small type only where it saves a panel. Nothing where the words are too long for columns."""
    best: list[Tabular] = []
    for font in (NORMAL,) if table.prose else (NORMAL, SMALL):
        panels = _layout(table, font)
        tallest = max((panel.row_lines(row) for panel in panels for row in panel.table.rows), default=1)
        fits = len(panels) == 1 and tallest <= _TALLEST_ROW if table.prose else tallest < _PAGE_LINES / 3
        if fits and not any(panel.cramped for panel in panels):
            best = min(best or panels, panels, key=len)
        if len(best) == 1:
            break
    return best


def floats(table: Table, label: str) -> list[str]:
    """A `table` environment, and more of them under the same number where one would not fit on a page."""
    table = _folded(table, range(min(1, table.keys - 1)))
    rest, bands = _banded(table)
    if panels := _fitted(rest):
        table, setup = panels[0].table, tuple(panels[0].setter.setup(panels))
        bodies = _pages(panels, bands, _lines_beside_caption(table))
    else:
        setup = latex_records.SETUP
        bodies = latex_records.pages(table, _lines_beside_caption(table), _LATER_LINES)
    result = []
    for number, body in enumerate(bodies):
        if number:
            title = escape(one_line(table.title), breakable=True)
            ending = f"\\addtocounter{{table}}{{-1}}\\caption{{{title} (continued).}}"
        else:
            ending = f"\\caption{{{escape(_caption(table), breakable=True)}}}\n\\label{{tab:{label}}}"
        result.append("\n".join([r"\begin{table}[htbp]", *setup, *body, ending, r"\end{table}"]))
    return result
