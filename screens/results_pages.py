"""A report as pages, each with one table or plot, and the table whose cells can be opened."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from rich.cells import cell_len
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.coordinate import Coordinate
from textual.widgets import DataTable

from sciread.reports.document import Cell, Paragraph, Plot, Report, Table
from sciread.reports.renderers.layout import column_groups, is_figures, shrink
from sciread.reports.renderers.terminal import cell_text
from sciread.text.display import one_line

OPENS = "›"
_SHORT_TEXT = 240
"""Paragraphs up to this many characters share the page of the table after them."""


class Page(NamedTuple):
    section: str
    paragraphs: Sequence[Paragraph]
    figure: Table | Plot | None = None

    @property
    def title(self) -> str:
        return one_line(self.section if self.figure is None else self.figure.title)


def pages_of(report: Report) -> list[Page]:
    pages = []
    waiting = [Paragraph(notice, "warning") for notice in report.notices]
    for section in report.sections:
        for block in section.blocks:
            if isinstance(block, Paragraph):
                waiting.append(block)
                continue
            if sum(len(paragraph.text) + 40 for paragraph in waiting) > _SHORT_TEXT:
                pages.append(Page(section.title, waiting))
                waiting = []
            pages.append(Page(section.title, waiting, block))
            waiting = []
        if waiting:
            pages.append(Page(section.title, waiting))
            waiting = []
    return pages or [Page(report.title, waiting or [Paragraph("There is nothing to report yet.")])]


class TableView(DataTable[Text]):
    """Figures scroll sideways past the keys. Words wrap."""

    DEFAULT_CSS = """
    TableView { background: $background; scrollbar-size: 1 1; }
    TableView:focus { background-tint: transparent; }
    TableView > .datatable--header { background: $panel; text-style: bold; }
    TableView > .datatable--fixed { background: $background; }
    TableView:nocolor > .datatable--cursor, TableView:nocolor > .datatable--fixed-cursor { text-style: reverse; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "cursor_down"),
        Binding("k", "cursor_up"),
        Binding("h", "cursor_left"),
        Binding("l", "cursor_right"),
    ]

    def __init__(self, table: Table, width: int, cursor: Coordinate | None = None) -> None:
        super().__init__(header_height=2 if table.groups else 1)
        self.table, self._room, self._start = table, width, cursor

    def units_at(self, place: Coordinate) -> Sequence[tuple[str, int]]:
        """The items behind a cell, or behind its row where the row has one set of them."""
        if place.row >= len(self.table.rows):
            return ()
        row = self.table.rows[place.row]
        sets = {tuple(cell.units) for cell in row if cell.units}
        whole_row = len(sets) == 1 and (
            self.table.prose or any(cell.units for cell in row[: self.table.keys])
        )
        return row[place.column].units or (sets.pop() if whole_row else ())

    def on_mount(self) -> None:
        table = self.table
        columns = [self._column([row[at] for row in table.rows], at) for at in range(len(table.columns))]
        right = [is_figures(table, at) for at in range(len(columns))]
        headings = [
            [one_line(group, 30)] * bool(table.groups) + [one_line(name, 30)]
            for group, name in zip(column_groups(table), table.columns, strict=True)
        ]
        natural = [
            max([1, *map(cell_len, heading), *(text.cell_len for text in texts)])
            for heading, texts in zip(headings, columns, strict=True)
        ]
        least = 12 if table.prose else self._room // 4
        floors = [size if flush else min(size, least) for size, flush in zip(natural, right, strict=True)]
        widths = [int(size) for size in shrink(natural, floors, self._room - 2 * len(columns))]
        for heading, size, flush in zip(headings, widths, right, strict=True):
            self.add_column(Text("\n".join(heading), justify="right" if flush else "left"), width=size)
        for row in zip(*columns, strict=True):
            wraps = any(text.cell_len > size for text, size in zip(row, widths, strict=True))
            self.add_row(*row, height=None if wraps else 1)
        if sum(widths[: table.keys]) < self._room // 2:
            self.fixed_columns = table.keys
        places = (
            Coordinate(r, c) for r, row in enumerate(table.rows) for c, cell in enumerate(row) if cell.units
        )
        self.cursor_coordinate = self._start or next(places, Coordinate(0, 0))

    def _column(self, cells: list[Cell], at: int) -> list[Text]:
        figures = is_figures(self.table, at)
        longest = max((cell_len(one_line(cell.interval)) for cell in cells), default=0)
        opens = any(cell.units for cell in cells)
        texts = []
        for cell in cells:
            text = cell_text(cell, interval=not figures)
            if figures and longest:
                text.append(" " + one_line(cell.interval).ljust(longest, "\xa0"), "dim")
            if opens:
                text.append(f"\xa0{OPENS}" if cell.units else "\xa0\xa0" * figures, "bold")
            text.justify = "right" if figures else "left"
            texts.append(text)
        return texts
