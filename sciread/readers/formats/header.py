"""From a grid of cells, as in CSV and XLSX, to rows: finding the header below any title."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile, islice
from typing import Any, NamedTuple

from sciread.errors import SciReadError
from sciread.readers.formats.rows import MAX_COLUMNS, InputRow, IsKnownColumn, is_blank, too_many_columns

NumberedCells = tuple[int, Sequence[Any]]
"""A row's number in a spreadsheet, and its cells."""
_MAX_NAME_CHARS = 2_000
_MAX_CELLS = 16_384
"""As wide as a spreadsheet, which may save all its empty columns."""
_MAX_ROWS_SEARCHED = 30


class Header(NamedTuple):
    """The row that names the columns."""

    number: int
    cells: Sequence[Any]
    known_names: int
    """How many of its names the import can use."""
    skipped_rows: int
    """Rows above it that are not empty."""
    last_number: int
    """The last row that describes the columns: its own, or one below it."""

    @property
    def notes(self) -> list[str]:
        notes = (
            [f"The header is row {self.number}; what is above it was not read."] if self.skipped_rows else []
        )
        if self.last_number > self.number:
            notes.append(f"The header goes on to row {self.last_number}.")
        return notes


def _count_filled(cells: Sequence[Any]) -> int:
    return sum(not is_blank(cell) for cell in cells)


def _count_known(cells: Sequence[Any], known: IsKnownColumn) -> int:
    return len({cell for cell in cells if isinstance(cell, str) and len(cell) < 500 and known(cell)})


def first_lines(lines: Iterable[NumberedCells]) -> Iterator[NumberedCells]:
    """The first rows that are not empty, among which the header is looked for, with long cells cut short."""
    filled = ((number, cells) for number, cells in lines if not all(map(is_blank, cells)))
    for number, cells in islice(filled, _MAX_ROWS_SEARCHED):
        yield (
            number,
            [cell[:_MAX_NAME_CHARS] if isinstance(cell, str) else cell for cell in cells[:_MAX_CELLS]],
        )


def _describes_columns(cells: Sequence[Any], names: Sequence[Any]) -> bool:
    """Whether a row just below the header is a further header, as survey tools write them.

    One spells the names out ("Start Date" below `StartDate`), and Qualtrics adds one of ids for itself.
    """
    texts = [
        (cell, str(name)) for cell, name in zip(cells, names, strict=False) if isinstance(cell, str) and cell
    ]
    spelled_out = sum(
        " " in cell and cell.replace(" ", "").casefold() == name.casefold() for cell, name in texts
    )
    return spelled_out > 1 or (bool(texts) and all(cell.startswith('{"ImportId"') for cell, _ in texts))


def find_header(lines: Sequence[NumberedCells], known: IsKnownColumn) -> Header:
    """The row that names most columns that we know, or else the first that is about as wide as the table."""
    if not lines:
        return Header(0, (), 0, 0, 0)
    filled = [_count_filled(cells[:MAX_COLUMNS]) for _, cells in lines]
    named = [_count_known(cells[:MAX_COLUMNS], known) for _, cells in lines]
    index = next((index for index, size in enumerate(filled) if 2 * size > max(filled)), 0)
    best = named.index(max(named))
    if named[best] > named[index] and (named[best] > 1 or best < index or max(filled) == 1):
        index = best
    number, names = lines[index]
    further = [below for below, cells in lines[index + 1 : index + 3] if _describes_columns(cells, names)]
    return Header(number, names, named[index], index, max([number, *further]))


def repeated_column_name(column: str, number: int = 2) -> str:
    """The name of a column whose heading was used before."""
    return f"{column} ({number})"


def _column_names(file_name: str, header: Header) -> list[str]:
    """A distinct name for each column. One without a heading is named as pandas would name it."""
    cells = list(header.cells)
    while len(cells) > 1 and is_blank(cells[-1]):
        cells.pop()
    if len(cells) > MAX_COLUMNS:
        raise too_many_columns(file_name)
    names: dict[str, None] = {}
    for position, cell in enumerate(cells):
        column = first = f"Unnamed: {position}" if is_blank(cell) else str(cell).strip()
        number = 1
        while column in names:
            number += 1
            column = repeated_column_name(first, number)
        names[column] = None
    return list(names)


def grid_rows(
    file_name: str, lines: Iterable[NumberedCells], header: Header, overflow_advice: str
) -> Iterator[InputRow]:
    """The rows below the header. `overflow_advice` says how to mend one that is wider than the header."""
    names = _column_names(file_name, header)
    for number, cells in dropwhile(lambda line: line[0] <= header.last_number, lines):
        quoted_blank = len(names) == 1 and cells == [""]
        empty = all(map(is_blank, cells)) and not quoted_blank
        # The header comes again where files were joined.
        if empty or cells == header.cells:
            continue
        if _count_filled(cells[len(names) :]):
            raise SciReadError(
                f"{file_name}, row {number}: it has more cells than the header (row {header.number}) "
                f"has names. {overflow_advice}"
            )
        yield InputRow(f"row {number}", dict(zip(names, cells, strict=False)))
