"""One `tabular` that fits the column of an ACL paper, set from estimates of its texts' widths."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sciread.reports.document import Cell, Table
from sciread.reports.renderers.latex_text import escape, unbroken_parts, width
from sciread.reports.renderers.layout import ColumnWidths, Panel, is_figures, is_tied, panels, pieces, spans
from sciread.text.display import one_line

COLUMN = 218.0
"""In points. The ACL style has columns of 7.7 cm by 24.7 cm."""


class Font(NamedTuple):
    """A size of type. Small letters are wide for their height, so widths are reckoned at a larger size."""

    command: str
    size: float
    interval_command: str
    interval_size: float
    gap: float
    """The least between columns, in points."""


NORMAL = Font("footnotesize", 9.0, "scriptsize", 8.3, 6.0)
SMALL = Font("scriptsize", 8.3, "tiny", 7.3, 4.0)
_WIDEST_GAP = 12


def marked(cell: Cell, breakable: bool) -> str:
    """A cell's text, with its highlights in bold."""
    if not cell.marks:
        return escape(one_line(cell.text), breakable)
    parts = [(escape(part, breakable), bold) for part, bold in pieces(cell)]
    return "".join(f"\\textbf{{{part}}}" if bold else part for part, bold in parts)


def line_count(text_width: float, room: float) -> int:
    return 1 if text_width <= room else math.ceil(1.3 * text_width / room)


class Setter:
    """Measures and sets a table's cells in one type, with intervals under their values or beside them."""

    def __init__(self, table: Table, font: Font, stacked: bool) -> None:
        self.table, self.font, self.stacked = table, font, stacked
        indices = range(len(table.columns))
        self._figures = [is_figures(table, index) for index in indices]
        self._slots = [
            max((self._interval(row[index]) for row in table.rows), default=0) * self._figures[index]
            for index in indices
        ]
        """The width to which each column's intervals are padded, so that the values before them line up."""
        self.columns = [self._measure(index) for index in indices]

    def _interval(self, cell: Cell) -> float:
        return width(cell.interval, self.font.interval_size)

    def _has_slot(self, cell: Cell, index: int) -> bool:
        """A figure without an interval still lines up with those that have one."""
        return bool(cell.interval or (self._slots[index] and not self.stacked and 0 < len(cell.text) < 9))

    def _width(self, cell: Cell, index: int) -> float:
        value = width(one_line(cell.text), self.font.size, bold=cell.rank == "best" or bool(cell.marks))
        if self.stacked and self._figures[index]:
            return max(value, self._interval(cell))
        return (
            value + 3.5 + max(self._interval(cell), self._slots[index])
            if self._has_slot(cell, index)
            else value
        )

    def _longest_part(self, texts: Iterable[str]) -> float:
        parts = (part for text in texts for part in unbroken_parts(one_line(text)))
        return max((width(part, self.font.size) for part in parts), default=0)

    def _measure(self, index: int) -> ColumnWidths:
        cells, heading = [row[index] for row in self.table.rows], one_line(self.table.columns[index])
        body = max([8, *(self._width(cell, index) for cell in cells)])
        if self._figures[index]:
            floor = min(body, COLUMN * 0.55)
        else:
            floor = max(min(body, COLUMN * 0.2), self._longest_part(cell.text for cell in cells))
        sizes = body, width(heading, self.font.size), max(floor, self._longest_part([heading]))
        body, head, floor = map(math.ceil, sizes)
        return ColumnWidths(body, head, floor, self._figures[index], is_tied(self.table, index))

    def lines(self, cell: Cell, index: int, room: float) -> int:
        under = self.stacked and self._figures[index] and bool(cell.interval)
        return line_count(self._width(cell, index), room) + under

    def cell(self, cell: Cell, index: int, wrapped: bool) -> str:
        text, figures = marked(cell, wrapped), self._figures[index]
        if cell.rank:
            # An underline would keep the text on one line.
            command = "textbf" if cell.rank == "best" else "emph" if wrapped else "underline"
            text = f"\\{command}{{{text}}}"
        if self._has_slot(cell, index):
            interval = escape(one_line(cell.interval)).removeprefix("{}")
            if not self.stacked and (spare := self._slots[index] - self._interval(cell)) > 1:
                interval += f"\\hspace{{{spare - 0.2:.1f}pt}}"
            text = f"\\est{{{text}}}{{{interval}}}" if figures else f"{text} {interval}"
        return f"\\ragged{'left' if figures else 'right'}\\hspace{{0pt}}{text}" if wrapped else text

    def heading(self, text: str, room: float, align: str) -> str:
        text = one_line(text)
        if width(text, self.font.size) <= room:
            return escape(text)
        words = escape(text, breakable=True)
        return f"\\parbox[b]{{{room:.0f}pt}}{{\\{align}\\hspace{{0pt}}{words}\\strut}}"

    def setup(self, laid: Sequence["Tabular"]) -> Iterator[str]:
        """The lines before the panels. Room that all of them leave goes between the columns."""
        gap = min(_WIDEST_GAP, *((COLUMN - sum(t.panel.values())) // max(len(t.panel) - 1, 1) for t in laid))
        yield f"\\centering\\{self.font.command}\\setlength{{\\tabcolsep}}{{{gap / 2:g}pt}}"
        if any(self._slots):
            interval = f"{{\\{self.font.interval_command}#2}}"
            under = rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}#1\\[-1pt]{interval}\end{{tabular}}"
            body = under if self.stacked else f"#1~{interval}"
            yield f"\\def\\est#1#2{{{body}}} % To drop the intervals, make this \\def\\est#1#2{{#1}}"

    def tabulars(self) -> list["Tabular"]:
        return [
            Tabular(self, panel) for panel in panels(self.columns, self.table.keys, COLUMN, self.font.gap)
        ]


class Tabular:
    """One panel of a table."""

    def __init__(self, setter: Setter, panel: Panel) -> None:
        self.setter, self.table, self.columns, self.panel = setter, setter.table, setter.columns, panel
        self.wrapped = {index: self.columns[index].body > room for index, room in panel.items()}
        depth = max(line_count(self.columns[index].heading, room) for index, room in panel.items())
        self.head_lines = 2 + 2 * bool(self.table.groups) + depth

    def row_lines(self, row: Sequence[Cell]) -> int:
        return max(self.setter.lines(row[index], index, room) for index, room in self.panel.items())

    def _groups(self) -> Iterator[str]:
        rooms, cells, rules, start = list(self.panel.values()), [], [], 0
        for name, span in spans(self.table, list(self.panel)):
            room = sum(rooms[start : start + span]) + self.setter.font.gap * (span - 1)
            last = start + span == len(rooms)
            if name:
                shape, heading = "c@{}" if last else "c", self.setter.heading(name, room, "centering")
                cells.append(f"\\multicolumn{{{span}}}{{{shape}}}{{{heading}}}")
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
            align = "raggedleft" if figures else "raggedright"
            heading = self.setter.heading(self.table.columns[index], room, align)
            if figures and not self.setter.stacked and any(row[index].interval for row in rows):
                heading = f"\\hfill {heading}\\hfill\\null"
            headings.append(f"\\hfill {heading}" if wrapped and figures else heading)
        if spread:
            yield f"\\begin{{tabular*}}{{{COLUMN:.0f}pt}}{{@{{\\extracolsep{{\\fill}}}}{shape}@{{}}}}"
        else:
            yield f"\\begin{{tabular}}{{@{{}}{shape}@{{}}}}"
        yield r"\toprule"
        yield from self._groups()
        yield " & ".join(headings) + r" \\"
        yield r"\midrule"
        airy = any(self.row_lines(row) > 1 for row in rows)
        # \raggedright in the last column takes over \\.
        end = r" \tabularnewline" if self.wrapped[max(self.panel)] else r" \\"
        for number, (row, band) in enumerate(zip(rows, bands, strict=True)):
            if band and (not number or band != bands[number - 1]):
                yield from [r"\addlinespace"] * bool(number)
                heading = self.setter.heading(band, COLUMN * 0.9, "raggedright")
                yield f"\\multicolumn{{{len(self.panel)}}}{{@{{}}l@{{}}}}{{\\itshape {heading}}} \\\\"
            elif number and airy:
                yield r"\addlinespace[2pt]"
            yield " & ".join(self.setter.cell(row[i], i, self.wrapped[i]) for i in self.panel) + end
        yield r"\bottomrule"
        yield r"\end{tabular*}" if spread else r"\end{tabular}"
