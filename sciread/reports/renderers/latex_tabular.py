"""One `tabular` that fits the column of an ACL paper, set from estimates of its texts' widths."""

import math
from collections.abc import Iterator, Sequence

from sciread.reports.document import Cell, Table
from sciread.reports.renderers.latex_text import escape, unbroken_parts, width
from sciread.reports.renderers.layout import Column, Panel, is_figures, panels, pieces, spans
from sciread.text.display import one_line

# In points. The ACL style has columns of 7.7 cm by 24.7 cm, and sets \footnotesize at 9 and \scriptsize at 8.
COLUMN = 218.0
_GAP = 6.0
_SIZE, _INTERVAL_SIZE = 9.0, 8.3
_CELL_LIMIT = 400
"""Characters of one cell. A row cannot break across pages, so the rest is left to the other formats."""


def _text(cell: Cell) -> str:
    return one_line(cell.text, _CELL_LIMIT)


def _interval_slot(table: Table, index: int) -> float:
    """The width to which a column's intervals are padded, so that the values before them line up."""
    return max((width(row[index].interval, _INTERVAL_SIZE) for row in table.rows), default=0)


def _width(cell: Cell, stacked: bool, slot: float = 0) -> float:
    value = width(_text(cell), _SIZE, bold=cell.rank == "best" or bool(cell.marks))
    interval = width(cell.interval, _INTERVAL_SIZE)
    return max(value, interval) if stacked or not interval else value + 3.5 + max(interval, slot)


def _longest_part(texts: Sequence[str]) -> float:
    return max((width(part, _SIZE) for text in texts for part in unbroken_parts(text)), default=0)


def _measure(table: Table, index: int, stacked: bool) -> Column:
    cells, figures = [row[index] for row in table.rows], is_figures(table, index)
    heading = one_line(table.columns[index])
    slot = _interval_slot(table, index) * figures
    body = max([8, *(_width(cell, stacked and figures, slot) for cell in cells)])
    if figures:
        floor = min(body, COLUMN * 0.55)
    else:
        floor = max(min(body, COLUMN * (0.4 if table.prose else 0.24)), _longest_part([*map(_text, cells)]))
    floor = max(floor, _longest_part([heading]))
    return Column(math.ceil(body), math.ceil(width(heading, _SIZE)), math.ceil(floor), figures)


def _cell(cell: Cell, wrapped: bool, figures: bool, slot: float) -> str:
    if cell.marks and len(cell.text) <= _CELL_LIMIT:
        parts = [(escape(part, wrapped), marked) for part, marked in pieces(cell)]
        text = "".join(f"\\textbf{{{part}}}" if marked else part for part, marked in parts)
    else:
        text = escape(_text(cell), wrapped)
    if cell.rank:
        # An underline would keep the text on one line.
        command = "textbf" if cell.rank == "best" else "emph" if wrapped else "underline"
        text = f"\\{command}{{{text}}}"
    if cell.interval:
        interval = escape(one_line(cell.interval)).removeprefix("{}")
        if figures and (spare := slot - width(cell.interval, _INTERVAL_SIZE)) > 1:
            interval += f"\\hspace{{{spare - 0.2:.1f}pt}}"
        text = f"\\est{{{text}}}{{{interval}}}" if figures else f"{text} {{\\scriptsize{interval}}}"
    return f"\\ragged{'left' if figures else 'right'}\\hspace{{0pt}}{text}" if wrapped else text


def _heading(text: str, room: float, align: str) -> str:
    text = one_line(text)
    if width(text, _SIZE) <= room:
        return escape(text)
    return f"\\parbox[b]{{{room:.0f}pt}}{{\\{align}\\hspace{{0pt}}{escape(text, breakable=True)}\\strut}}"


def line_count(text_width: float, room: float) -> int:
    return 1 if text_width <= room else math.ceil(1.3 * text_width / room)


class Tabular:
    """One panel of a table."""

    def __init__(self, table: Table, columns: Sequence[Column], panel: Panel, stacked: bool) -> None:
        self.table, self.columns, self.panel, self.stacked = table, columns, panel, stacked
        self.wrapped = {index: columns[index].body > room for index, room in panel.items()}
        self.slots = {index: 0 if stacked else _interval_slot(table, index) for index in panel}
        # \raggedright in the last column takes over \\.
        self.end = r" \tabularnewline" if self.wrapped[max(panel)] else r" \\"
        self.head_lines = (
            2 + 2 * bool(table.groups) + max(line_count(columns[i].heading, panel[i]) for i in panel)
        )

    def row_lines(self, row: Sequence[Cell]) -> int:
        def lines(index: int) -> int:
            stacked = self.stacked and self.columns[index].figures
            return line_count(_width(row[index], stacked), self.panel[index]) + bool(
                stacked and row[index].interval
            )

        return max(map(lines, self.panel))

    def _groups(self) -> Iterator[str]:
        rooms, cells, rules, start = list(self.panel.values()), [], [], 0
        for name, span in spans(self.table, list(self.panel)):
            room = sum(rooms[start : start + span]) + _GAP * (span - 1)
            last = start + span == len(rooms)
            if name:
                shape = "c@{}" if last else "c"
                cells.append(f"\\multicolumn{{{span}}}{{{shape}}}{{{_heading(name, room, 'centering')}}}")
                rules.append(f"\\cmidrule({'l' if last else 'lr'}){{{start + 1}-{start + span}}}")
            else:
                cells += [""] * span
            start += span
        if rules:
            yield " & ".join(cells) + r" \\"
            yield " ".join(rules)

    @property
    def cramped(self) -> bool:
        return any(
            room < self.columns[index].floor and self.wrapped[index] for index, room in self.panel.items()
        )

    def latex(self, rows: Sequence[Sequence[Cell]], bands: Sequence[str], spread: bool) -> Iterator[str]:
        """`bands` has a heading or nothing for each row. With `spread`, a table's panels line up."""
        shape, headings = "", []
        for index, room in self.panel.items():
            figures, wrapped = self.columns[index].figures, self.wrapped[index]
            shape += f"p{{{room:.0f}pt}}" if wrapped else "r" if figures else "l"
            heading = _heading(self.table.columns[index], room, "raggedleft" if figures else "raggedright")
            headings.append(f"\\hfill {heading}" if wrapped and figures else heading)
        if spread:
            yield f"\\begin{{tabular*}}{{{COLUMN:.0f}pt}}{{@{{\\extracolsep{{\\fill}}}}{shape}@{{}}}}"
        else:
            yield f"\\begin{{tabular}}{{@{{}}{shape}@{{}}}}"
        yield r"\toprule"
        yield from self._groups()
        if any(headings):
            yield " & ".join(headings) + r" \\"
            yield r"\midrule"
        airy = any(self.row_lines(row) > 1 for row in rows)
        for number, (row, band) in enumerate(zip(rows, bands, strict=True)):
            if band and (not number or band != bands[number - 1]):
                yield from [r"\addlinespace"] * bool(number)
                heading = _heading(band, COLUMN * 0.9, "raggedright")
                yield f"\\multicolumn{{{len(self.panel)}}}{{@{{}}l@{{}}}}{{\\itshape {heading}}} \\\\"
            elif number and not any(headings) and row[0] == self.table.rows[0][0]:
                yield r"\midrule"
            elif number and airy:
                yield r"\addlinespace[2pt]"
            cells = [
                _cell(row[i], self.wrapped[i], self.columns[i].figures, self.slots[i]) for i in self.panel
            ]
            yield " & ".join(cells) + self.end
        yield r"\bottomrule"
        yield r"\end{tabular*}" if spread else r"\end{tabular}"


def tabulars(table: Table, stacked: bool) -> list[Tabular]:
    """A table's panels, with intervals under their values or beside them."""
    columns = [_measure(table, index, stacked) for index in range(len(table.columns))]
    return [Tabular(table, columns, panel, stacked) for panel in panels(columns, table.keys, COLUMN, _GAP)]
