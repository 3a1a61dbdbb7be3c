"""Tables for the column of an ACL paper. Each needs only `booktabs`, and can be `\\input` by itself."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sciread.reports.document import Cell, Table
from sciread.reports.renderers.latex_text import escape, unbroken_parts, width
from sciread.reports.renderers.layout import Column, Panel, is_figures, panels, pieces, ranks_used, spans
from sciread.text.display import one_line

# In points. The ACL style has columns of 7.7 cm by 24.7 cm, and sets \footnotesize at 9 and \scriptsize at 8.
COLUMN = 218.0
_GAP = 6.0
_SIZE, _INTERVAL_SIZE = 9.0, 8.3
_PAGE_LINES = 58
_CELL_LIMIT = 400
"""Characters of one cell. A row cannot break across pages, so the rest is left to the other formats."""
_BESIDE = r"\def\est#1#2{#1~{\scriptsize#2}}"
_UNDER = r"\def\est#1#2{\begin{tabular}[t]{@{}r@{}}#1\\[-1pt]{\scriptsize#2}\end{tabular}}"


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


def _lines(text_width: float, room: float) -> int:
    return 1 if text_width <= room else math.ceil(1.3 * text_width / room)


class _Tabular:
    """One panel of a table."""

    def __init__(self, table: Table, columns: Sequence[Column], panel: Panel, stacked: bool) -> None:
        self.table, self.columns, self.panel, self.stacked = table, columns, panel, stacked
        self.wrapped = {index: columns[index].body > room for index, room in panel.items()}
        self.slots = {index: 0 if stacked else _interval_slot(table, index) for index in panel}
        # \raggedright in the last column takes over \\.
        self.end = r" \tabularnewline" if self.wrapped[max(panel)] else r" \\"
        self.head_lines = (
            2 + 2 * bool(table.groups) + max(_lines(columns[i].heading, panel[i]) for i in panel)
        )

    def row_lines(self, row: Sequence[Cell]) -> int:
        def lines(index: int) -> int:
            stacked = self.stacked and self.columns[index].figures
            return _lines(_width(row[index], stacked), self.panel[index]) + bool(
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

    def latex(self, rows: Sequence[Sequence[Cell]], spread: bool) -> Iterator[str]:
        """With `spread` it fills the column, so that a table's panels line up."""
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
        for number, row in enumerate(rows):
            if number and not any(headings) and row[0] == self.table.rows[0][0]:
                yield r"\midrule"
            elif number and airy:
                yield r"\addlinespace[2pt]"
            cells = [
                _cell(row[i], self.wrapped[i], self.columns[i].figures, self.slots[i]) for i in self.panel
            ]
            yield " & ".join(cells) + self.end
        yield r"\bottomrule"
        yield r"\end{tabular*}" if spread else r"\end{tabular}"


def _caption(table: Table) -> str:
    title = one_line(table.title)
    legend = "Bold is best, underlined second." if ranks_used(table) else ""
    return one_line(f"{title}{'' if title.endswith(('.', '?', '!')) else '.'} {table.note} {legend}")


def _pages(tabulars: Sequence[_Tabular], table: Table) -> list[list[str]]:
    """The lines of each float: as many rows and panels as a column holds."""
    pages: list[list[str]] = [[]]
    left = _PAGE_LINES - _lines(width(_caption(table), 10), COLUMN) * 1.1
    for tabular in tabulars:
        heights = [tabular.row_lines(row) + 0.2 for row in table.rows]
        start = 0
        while True:
            # A panel that would fit a float of its own is not begun at the foot of another.
            if pages[-1] and tabular.head_lines + sum(heights[start:]) > left:
                pages.append([])
                left = _PAGE_LINES - 3
            left -= tabular.head_lines
            stop = start
            while stop < len(heights) and (stop == start or heights[stop] <= left):
                left -= heights[stop]
                stop += 1
            pages[-1] += [r"\par\medskip"] * bool(pages[-1]) + list(
                tabular.latex(table.rows[start:stop], len(tabulars) > 1)
            )
            start = stop
            if start == len(heights):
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
    """A line for each cell, beside its column's name, for prose that would be too narrow in columns."""
    rows = [[Cell(name), cell] for row in table.rows for name, cell in zip(table.columns, row, strict=True)]
    return replace(table, columns=["", ""], rows=rows, keys=1, groups=())


def _laid_out(table: Table, stacked: bool) -> list[_Tabular]:
    columns = [_measure(table, index, stacked) for index in range(len(table.columns))]
    return [_Tabular(table, columns, panel, stacked) for panel in panels(columns, table.keys, COLUMN, _GAP)]


def floats(table: Table, label: str) -> list[str]:
    """A `table` environment, and more of them where one would not fit on a page."""
    layouts = [_laid_out(table, False), _laid_out(table, True), _laid_out(_tight(table), True)]
    best = min(layouts, key=lambda found: (len(found), sum(sum(t.wrapped.values()) for t in found)))
    if table.prose and len(best) > 1:
        best = _laid_out(_records(table), False)
    table = best[0].table
    setup = [r"\begin{table}[htbp]", r"\centering\footnotesize\setlength{\tabcolsep}{3pt}"]
    if any(cell.interval for row in table.rows for cell in row):
        setup.append((_UNDER if best[0].stacked else _BESIDE) + " % To drop the intervals, make this {#1}.")
    result = []
    for number, body in enumerate(_pages(best, table), 1):
        caption = _caption(table) if number == 1 else f"{one_line(table.title)} (continued)."
        ending = [f"\\caption{{{escape(caption, breakable=True)}}}"]
        ending.append(f"\\label{{tab:{label}{'' if number == 1 else f':{number}'}}}")
        result.append("\n".join([*setup, *body, *ending, r"\end{table}"]))
    return result
