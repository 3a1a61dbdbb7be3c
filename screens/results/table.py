"""A report's table on the results screen, whose cells can be opened."""

from typing import ClassVar

from rich.cells import cell_len
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.coordinate import Coordinate
from textual.widgets import DataTable

from sciread.reports.document import Cell, HeatMap, Table
from sciread.reports.renderers.layout import column_groups, favouring_prose, is_figures, shrink
from sciread.reports.renderers.terminal import cell_text, wrap
from sciread.screens.results.plots import shades
from sciread.text.display import one_line

OPENS = "›"
_PADDING = 2
_LONGEST_HEADING = 40


class TableView(DataTable[Text]):
    """To fit, words wrap and intervals go under their values. What is still too wide scrolls past the keys."""

    DEFAULT_CSS = """
    TableView { background: $background; scrollbar-size: 1 1; }
    TableView:focus { background-tint: transparent; }
    TableView > .datatable--header { background: $panel; text-style: bold; }
    TableView > .datatable--fixed { background: $background; }
    TableView.shaded > .datatable--cursor { background: $warning; color: $background; }
    TableView:nocolor > .datatable--cursor, TableView:nocolor > .datatable--fixed-cursor { text-style: reverse; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "cursor_down"),
        Binding("k", "cursor_up"),
        Binding("h", "cursor_left"),
        Binding("l", "cursor_right"),
    ]

    def __init__(self, table: Table, width: int, cursor: Coordinate | None, shading: HeatMap | None) -> None:
        super().__init__(cursor_background_priority="css", classes="shaded" if shading else "")
        self.table, self._room, self._start, self._shading = table, width, cursor, shading
        self._right = [is_figures(table, at) for at in range(len(table.columns))]

    @property
    def openable(self) -> Cell | None:
        """The cell under the cursor if it has items, or else the one that has those of the whole row."""
        if self.cursor_row >= len(self.table.rows):
            return None
        row = self.table.rows[self.cursor_row]
        if row[self.cursor_column].units:
            return row[self.cursor_column]
        having = [cell for cell in row if cell.units]
        whole_row = self.table.prose or any(cell.units for cell in row[: self.table.keys])
        return having[0] if whole_row and len({tuple(cell.units) for cell in having}) == 1 else None

    def on_mount(self) -> None:
        table, room = self.table, self._room - _PADDING * len(self._right)
        columns, widths = self._laid_out(room, stacked=False)
        if sum(widths) > room:
            columns, widths = self._laid_out(room, stacked=True)
        even = [*widths[: table.keys], *[max(widths[table.keys :], default=0)] * (len(widths) - table.keys)]
        if self._shading and sum(even) <= room:
            widths = even
        headings = [self._heading(at, size) for at, size in enumerate(widths)]
        self.header_height = max(map(len, headings))
        for lines, size, flush in zip(headings, widths, self._right, strict=True):
            label = "\n" * (self.header_height - len(lines)) + "\n".join(lines)
            self.add_column(Text(label, justify="right" if flush else "left"), width=size)
        styles = shades(self._shading) if self._shading else []
        for number, row in enumerate(zip(*columns, strict=True)):
            cells = [wrap(text, size) for text, size in zip(row, widths, strict=True)]
            for at, cell in enumerate(cells):
                for line in cell if self._right[at] else ():
                    # Rich's own alignment would drop the padding on the right.
                    line.pad_left(widths[at] - line.cell_len)
                    if styles:
                        line.stylize(styles[number][at - table.keys])
            self.add_row(
                *(Text("\n", no_wrap=True).join(lines) for lines in cells), height=max(map(len, cells))
            )
        if sum(widths[: table.keys]) < self._room // 2:
            self.fixed_columns = table.keys
        places = (
            Coordinate(r, c) for r, row in enumerate(table.rows) for c, cell in enumerate(row) if cell.units
        )
        self.cursor_coordinate = self._start or next(places, Coordinate(0, 0))

    def _names(self, at: int) -> list[str]:
        names = column_groups(self.table)[at], self.table.columns[at]
        return [one_line(name, _LONGEST_HEADING) for name in names if name]

    def _heading(self, at: int, size: int) -> list[str]:
        return [line.plain for name in self._names(at) for line in wrap(Text(name), size)] or [""]

    def _laid_out(self, room: int, stacked: bool) -> tuple[list[list[Text]], list[int]]:
        """The cells of each column, and its width."""
        columns = [self._column(at, stacked) for at in range(len(self._right))]
        natural: list[float] = []
        floors = []
        for at, texts in enumerate(columns):
            lines = [line for text in texts for line in text.plain.split("\n")]
            words = " ".join(self._names(at) + lines * (not self._right[at])).split()
            body = max([1, *map(cell_len, lines)])
            natural.append(max([body, *map(cell_len, self._names(at))]))
            longest = min(max([1, *map(cell_len, words)]), room // (len(columns) if self.table.prose else 3))
            floors.append(max(longest, body if self._right[at] else min(body, 12)))
        if self.table.prose and sum(natural) > room:
            natural = favouring_prose(self.table, natural, floors, room)
        return columns, [int(size) for size in shrink(natural, floors, room)]

    def _column(self, at: int, stacked: bool) -> list[Text]:
        cells, figures = [row[at] for row in self.table.rows], self._right[at]
        longest = max((cell_len(one_line(cell.interval)) for cell in cells), default=0)
        opens = any(cell.units for cell in cells)
        texts = []
        for cell in cells:
            text = cell_text(cell, interval=not figures)
            if opens:
                text.append(f"\xa0{OPENS}" if cell.units else "  " * figures, "bold")
            if figures and stacked and cell.interval:
                text.append("\n" + one_line(cell.interval), "dim")
            elif figures and not stacked and longest:
                text.append(" " + one_line(cell.interval).ljust(longest), "dim")
            texts.append(text)
        return texts
