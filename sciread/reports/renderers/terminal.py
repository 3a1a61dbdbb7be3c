"""The terminal. A table that is too wide is rearranged, then cut into panels; no figure is ever cut."""

import io
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from sciread.reports.document import Cell, Paragraph, Report, Table
from sciread.reports.renderers import RenderOptions
from sciread.reports.renderers.layout import (
    ColumnWidths,
    favouring_prose,
    is_figures,
    is_tied,
    note_with_legend,
    panels,
    pieces,
    repeats,
    spans,
)
from sciread.text.display import one_line

GAP = 2
_RANKS = {"best": ("*", "bold"), "second": ("†", "underline")}
_PROSE_WIDTH = 100
_WRAPPER = Console(file=io.StringIO())


def cell_text(cell: Cell, interval: bool = True) -> Text:
    """A cell on one line. A rank has a sign as well as a style, for terminals without styles."""
    sign, style = _RANKS[cell.rank] if cell.rank else ("", "")
    text = Text(sign)
    for part, marked in pieces(cell):
        text.append(part, "bold underline" if marked else style)
    if interval and cell.interval:
        text.append(" " + one_line(cell.interval), "dim")
    return text


def table_note(table: Table) -> str:
    return note_with_legend(table, "* best", "† second")


def wrap(text: Text, width: int) -> list[Text]:
    if "\n" in text.plain:
        return [line for part in text.split() for line in wrap(part, width)]
    if text.cell_len <= width:
        return [text]
    lines = list(text.wrap(_WRAPPER, max(width, 2), overflow="fold"))
    for line in lines:
        line.rstrip()
    return lines


def _hanging(lead: Text, body: Text, width: int) -> Iterator[Text]:
    for number, line in enumerate(wrap(body, width - lead.cell_len)):
        yield Text.assemble(" " * lead.cell_len if number else lead, line)


def _longest_word(text: str) -> int:
    return max(map(cell_len, text.split()), default=1)


def _join(cells: Sequence[list[Text]], widths: Sequence[int], right: Sequence[bool]) -> Iterator[Text]:
    for parts in zip_longest(*cells, fillvalue=Text()):
        line = Text()
        for part, width, flush in zip(parts, widths, right, strict=True):
            space = " " * (width - part.cell_len)
            line.append(Text.assemble(space, part) if flush else Text.assemble(part, space))
            line.append(" " * GAP)
        line.rstrip()
        yield line


class _Grid:
    """A table's columns, measured with intervals beside their values or stacked under them."""

    def __init__(self, table: Table, width: int, stacked: bool) -> None:
        self.table = table
        self.headings = [one_line(name) for name in table.columns]
        self.right = [is_figures(table, column) for column in range(len(table.columns))]
        self._after_values = [0] * len(table.columns)
        self.cells = [self._column(column, stacked) for column in range(len(table.columns))]
        measured = [self._measure(column, width) for column in range(len(table.columns))]
        if table.prose and sum(column.body + GAP for column in measured) > width:
            bodies = favouring_prose(table, [c.body for c in measured], [c.floor for c in measured], width)
            measured = [column._replace(body=body) for column, body in zip(measured, bodies, strict=True)]
        self.panels = [
            (list(panel), [max(2, int(size)) for size in panel.values()])
            for panel in panels(measured, table.keys, width, GAP)
        ]

    def _column(self, column: int, stacked: bool) -> list[list[Text]]:
        cells = [row[column] for row in self.table.rows]
        if not self.right[column]:
            same = repeats(self.table) if column == 0 else [False] * len(cells)
            return [[Text() if skip else cell_text(cell)] for cell, skip in zip(cells, same, strict=True)]
        intervals = [one_line(cell.interval) for cell in cells]
        longest = max(map(cell_len, intervals))
        self._after_values[column] = 0 if stacked or not longest else longest + 1
        laid = []
        for cell, interval in zip(cells, intervals, strict=True):
            value = cell_text(cell, interval=False)
            if stacked or not longest:
                laid.append([value, Text.assemble((interval, "dim"))] if interval else [value])
            elif interval or value.cell_len <= 8:
                laid.append([Text.assemble(value, " ", (interval.ljust(longest), "dim"))])
            else:
                laid.append([value])
        return laid

    def _measure(self, column: int, width: int) -> ColumnWidths:
        body = max([2, *(part.cell_len for cell in self.cells[column] for part in cell)])
        heading, figures = self.headings[column], self.right[column]
        words = [heading, *(() if figures else (cell[0].plain for cell in self.cells[column]))]
        floor = max(
            min(max(map(_longest_word, words)), width // 3), min(body, width // 3 if figures else width // 6)
        )
        return ColumnWidths(body, cell_len(heading), floor, figures, is_tied(self.table, column))

    def lines(self) -> Iterator[Text]:
        for number, (columns, widths) in enumerate(self.panels):
            right = [self.right[column] for column in columns]
            if number:
                yield Text()
            yield from self._groups(columns, widths)
            heads = [self._heading(c, size) for c, size in zip(columns, widths, strict=True)]
            depth = max(map(len, heads))
            yield from _join([[Text()] * (depth - len(head)) + head for head in heads], widths, right)
            yield Text.assemble(("─" * (sum(widths) + GAP * (len(widths) - 1)), "dim"))
            for row in range(len(self.table.rows)):
                cells = [
                    [line for part in self.cells[column][row] for line in wrap(part, size)]
                    for column, size in zip(columns, widths, strict=True)
                ]
                yield from _join(cells, widths, right)

    def _heading(self, column: int, size: int) -> list[Text]:
        """It stands over the values, not over the far end of their intervals."""
        lines = wrap(Text(self.headings[column]), size)
        for line in lines:
            line.pad_right(min(self._after_values[column], size - line.cell_len))
        return lines

    def _groups(self, columns: list[int], widths: list[int]) -> Iterator[Text]:
        if not self.table.groups:
            return
        sizes, cells, start = [], [], 0
        for name, span in spans(self.table, columns):
            size = sum(widths[start : start + span]) + GAP * (span - 1)
            rule = [Text.assemble(("─" * size, "dim"))] if name else []
            cells.append(wrap(Text(one_line(name)), size) + rule)
            sizes.append(size)
            start += span
        depth = max(map(len, cells))
        yield from _join([[Text()] * (depth - len(c)) + c for c in cells], sizes, [False] * len(sizes))


def _records(table: Table, width: int) -> Iterator[Text]:
    """Each row as a few labelled lines, for prose that would be too narrow in columns."""
    names = [one_line(name, width // 3) for name in table.columns]
    indent = max(map(cell_len, names)) + GAP
    for number, row in enumerate(table.rows):
        if number:
            yield Text()
        for name, cell in zip(names, row, strict=True):
            if cell.text:
                lead = Text.assemble((name + " " * (indent - cell_len(name)), "dim"))
                yield from _hanging(lead, cell_text(cell), width)


def _table(table: Table, width: int) -> Iterator[Text]:
    yield from wrap(Text.assemble((one_line(table.title), "bold")), width)
    grid = _Grid(table, width, stacked=False)
    if table.prose and len(table.columns) > 2 and (len(grid.panels) > 1 or _is_cramped(grid)):
        yield from _records(table, min(width, _PROSE_WIDTH))
    else:
        if len(grid.panels) > 1 or _is_cramped(grid):
            grid = min(grid, _Grid(table, width, stacked=True), key=lambda laid: len(laid.panels))
        yield from grid.lines()
    if note := table_note(table):
        yield from wrap(Text.assemble((note, "dim")), min(width, _PROSE_WIDTH))


def _is_cramped(grid: _Grid) -> bool:
    columns, widths = grid.panels[0]
    return any(
        size < 40 and any(cell[0].cell_len > 3 * size for cell in grid.cells[column])
        for column, size in zip(columns, widths, strict=True)
    )


def _paragraph(paragraph: Paragraph, width: int) -> Iterator[Text]:
    lead = {"plain": ("", ""), "finding": ("• ", "cyan"), "warning": ("! ", "bold yellow")}[paragraph.tone]
    return _hanging(Text.assemble(lead), Text(one_line(paragraph.text)), min(width, _PROSE_WIDTH))


def _lines(report: Report, width: int) -> Iterator[Text]:
    yield from wrap(Text.assemble((one_line(report.title), "bold")), width)
    for notice in report.notices:
        yield from _paragraph(Paragraph(notice, "warning"), width)
    for section in report.sections:
        yield Text()
        title = wrap(Text.assemble((one_line(section.title), "bold cyan")), width)
        yield from title
        yield Text.assemble(("═" * max(line.cell_len for line in title), "cyan"))
        listing, first = False, True
        for block in section.blocks:
            if not isinstance(block, Paragraph | Table):
                continue
            item = isinstance(block, Paragraph) and block.tone != "plain"
            if not first and not (item and listing):
                yield Text()
            listing, first = item, False
            yield from _table(block, width) if isinstance(block, Table) else _paragraph(block, width)


def render(report: Report, setting: RenderOptions) -> str:
    lines = _lines(report, max(setting.width, 40))
    if not setting.colour:
        return "".join(line.plain + "\n" for line in lines)
    out = io.StringIO()
    Console(file=out, force_terminal=True, color_system="standard").print(
        Text("\n").join(lines), soft_wrap=True
    )
    return out.getvalue()
