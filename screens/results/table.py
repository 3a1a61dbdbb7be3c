"""A report's table on the results screen, whose cells can be opened."""

from typing import ClassVar

from rich.cells import cell_len
from rich.text import Text
from textual.binding import Binding, BindingType
from textual.coordinate import Coordinate
from textual.widgets import DataTable

from sciread.reports.document import Cell, HeatMap, Table
from sciread.reports.renderers.layout import column_groups, is_numeric, shrink, widths_favouring_prose
from sciread.reports.renderers.terminal import cell_text, wrap
from sciread.screens.results.plots import cell_shades
from sciread.screens.results.records import is_set_as_records, record_lines, record_widths
from sciread.text.display import one_line

_OPENABLE_MARK = "›"
_MIN_WORDS_WIDTH = 10
_CELL_PADDING = 2
_MAX_HEADING_CHARACTERS = 40


def _opens(cell: Cell) -> bool:
    return bool(cell.units or cell.pages)


class TableView(DataTable[Text]):
    """A report's table with a cursor.

    To fit, words wrap and intervals go under their values. What is still too wide scrolls past the keys.
    """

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
        self.table, self._available_width, self._initial_cursor, self._shading = table, width, cursor, shading
        self._numeric = [is_numeric(table, at) for at in range(len(table.columns))]

    @property
    def lists_papers(self) -> bool:
        """Whether each row is a paper that opens side by side."""
        return any(cell.pages for row in self.table.rows[:1] for cell in row[: self.table.keys])

    @property
    def openable_cell(self) -> Cell | None:
        """The cell under the cursor if it has items, or else the one that has those of the whole row."""
        if self.cursor_row >= len(self.table.rows):
            return None
        row = self.table.rows[self.cursor_row]
        if _opens(row[self.cursor_column]):
            return row[self.cursor_column]
        if self.lists_papers:
            return next(filter(_opens, row))
        with_units = [cell for cell in row if cell.units]
        whole_row = self.table.prose or any(cell.units for cell in row[: self.table.keys])
        return with_units[0] if whole_row and len({tuple(cell.units) for cell in with_units}) == 1 else None

    def on_mount(self) -> None:
        if is_set_as_records(self.table):
            self._add_records()
        else:
            self._add_grid()

    def _add_records(self) -> None:
        widths = record_widths(self._available_width - 2 * _CELL_PADDING)
        self.add_column(Text(one_line(", ".join(self.table.columns[: self.table.keys]))), width=widths[0])
        self.add_column("", width=widths[1])
        for number, row in enumerate(self.table.rows):
            names, fields = record_lines(self.table, number, [widths[0] - 2, widths[1]])
            if any(cell.units for cell in row):
                names[-1].append(f"\xa0{_OPENABLE_MARK}", "bold")
            cells = (Text("\n", no_wrap=True).join(lines) for lines in (names, fields))
            self.add_row(*cells, height=max(len(names), len(fields)) + 1)
        self.cursor_coordinate = self._initial_cursor or Coordinate(0, 0)

    def _add_grid(self) -> None:
        table, room = self.table, self._available_width - _CELL_PADDING * len(self._numeric)
        columns, widths = self._lay_out(room, stacked=False)
        if sum(widths) > room:
            columns, widths = self._lay_out(room, stacked=True)
        even = [*widths[: table.keys], *[max(widths[table.keys :], default=0)] * (len(widths) - table.keys)]
        if self._shading and sum(even) <= room:
            widths = even
        self._add_headings(widths)
        self._add_wrapped_rows(columns, widths)
        if sum(widths[: table.keys]) < self._available_width // 2:
            self.fixed_columns = table.keys
        self.cursor_coordinate = self._initial_cursor or self._first_openable()

    def _add_headings(self, widths: list[int]) -> None:
        headings = [self._heading_lines(at, size) for at, size in enumerate(widths)]
        self.header_height = max(map(len, headings))
        for lines, size, numeric in zip(headings, widths, self._numeric, strict=True):
            label = "\n" * (self.header_height - len(lines)) + "\n".join(lines)
            self.add_column(Text(label, justify="right" if numeric else "left"), width=size)

    def _add_wrapped_rows(self, columns: list[list[Text]], widths: list[int]) -> None:
        styles = cell_shades(self._shading) if self._shading else []
        numeric_columns = [at for at, numeric in enumerate(self._numeric) if numeric]
        for number, row in enumerate(zip(*columns, strict=True)):
            cells = [wrap(text, size) for text, size in zip(row, widths, strict=True)]
            for at in numeric_columns:
                for line in cells[at]:
                    # Rich's own alignment would drop the padding on the right.
                    line.pad_left(widths[at] - line.cell_len)
                    if styles:
                        line.stylize(styles[number][at - self.table.keys])
            self.add_row(
                *(Text("\n", no_wrap=True).join(lines) for lines in cells), height=max(map(len, cells))
            )

    def _first_openable(self) -> Coordinate:
        for number, row in enumerate(self.table.rows):
            for at, cell in enumerate(row):
                if _opens(cell):
                    return Coordinate(number, at)
        return Coordinate(0, 0)

    def _heading_names(self, at: int) -> list[str]:
        names = column_groups(self.table)[at], self.table.columns[at]
        return [one_line(name, _MAX_HEADING_CHARACTERS) for name in names if name]

    def _heading_lines(self, at: int, size: int) -> list[str]:
        return [line.plain for name in self._heading_names(at) for line in wrap(Text(name), size)] or [""]

    def _lay_out(self, room: int, stacked: bool) -> tuple[list[list[Text]], list[int]]:
        """The cells of each column, and its width."""
        columns = [self._column_texts(at, stacked) for at in range(len(self._numeric))]
        natural: list[float] = []
        minimums = []
        for at, texts in enumerate(columns):
            lines = [line for text in texts for line in text.plain.split("\n")]
            words = " ".join(self._heading_names(at) + ([] if self._numeric[at] else lines)).split()
            body = max([1, *map(cell_len, lines)])
            natural.append(max([body, *map(cell_len, self._heading_names(at))]))
            longest = min(max([1, *map(cell_len, words)]), room // (len(columns) if self.table.prose else 3))
            minimums.append(max(longest, body if self._numeric[at] else min(body, 12)))
        narrowest = [
            size if numeric else min(size, _MIN_WORDS_WIDTH)
            for size, numeric in zip(minimums, self._numeric, strict=True)
        ]
        if stacked and not self.table.prose and sum(narrowest) <= room < sum(minimums):
            natural, minimums = (
                list(minimums),
                narrowest,
            )  # A long name is broken, so that no column is cut off.
        if self.table.prose and sum(natural) > room:
            natural = widths_favouring_prose(self.table, natural, minimums, room)
        return columns, [int(size) for size in shrink(natural, minimums, room)]

    def _column_texts(self, at: int, stacked: bool) -> list[Text]:
        cells, numeric = [row[at] for row in self.table.rows], self._numeric[at]
        longest = max((cell_len(one_line(cell.interval)) for cell in cells), default=0)
        any_openable = any(map(_opens, cells))
        texts = []
        for cell in cells:
            text = cell_text(cell, interval=not numeric)
            if _opens(cell):
                text.append(f"\xa0{_OPENABLE_MARK}", "bold")
            elif any_openable and numeric:
                text.append("  ", "bold")
            if numeric and stacked and cell.interval:
                text.append("\n" + one_line(cell.interval), "dim")
            elif numeric and not stacked and longest:
                text.append(" " + one_line(cell.interval).ljust(longest), "dim")
            texts.append(text)
        return texts
