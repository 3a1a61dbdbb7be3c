"""From a grid of cells, as in CSV and XLSX, to rows: finding the header below any title."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from sciread.errors import SciReadError
from sciread.readers.formats.rows import MAX_COLUMNS, InputRow, Known, is_blank, too_wide

NumberedCells = tuple[int, Sequence[Any]]
"""A row's number in a spreadsheet, and its cells."""
_LONGEST_NAME = 2_000
_WIDEST = 16_384
"""As wide as a spreadsheet, which may save all its empty columns."""


class Header(NamedTuple):
    number: int
    cells: Sequence[Any]
    known: int
    """How many of its names the import can use."""
    skipped: int
    """Rows above it that are not empty."""

    @property
    def notes(self) -> list[str]:
        return [f"The header is row {self.number}; what is above it was not read."] if self.skipped else []


def _filled(cells: Sequence[Any]) -> int:
    return sum(not is_blank(cell) for cell in cells)


def first_lines(lines: Iterable[NumberedCells]) -> Iterator[NumberedCells]:
    """The rows among which the header is looked for, with all but their beginnings let go."""
    for number, cells in islice((line for line in lines if not all(map(is_blank, line[1]))), 30):
        yield number, [cell[:_LONGEST_NAME] if isinstance(cell, str) else cell for cell in cells[:_WIDEST]]


def find_header(lines: Sequence[NumberedCells], known: Known) -> Header:
    """The row that names most columns that we know, or else the first that is about as wide as the table."""
    if not lines:
        return Header(0, (), 0, 0)
    filled = [_filled(cells[:MAX_COLUMNS]) for _, cells in lines]
    named = [
        len(
            {
                cell
                for cell in cells[:MAX_COLUMNS]
                if isinstance(cell, str) and len(cell) < 500 and known(cell)
            }
        )
        for _, cells in lines
    ]
    index = next((index for index, size in enumerate(filled) if 2 * size > max(filled)), 0)
    best = named.index(max(named))
    if named[best] > named[index] and (named[best] > 1 or best < index or max(filled) == 1):
        index = best
    return Header(*lines[index], named[index], index)


def twin(column: str, number: int = 2) -> str:
    """The name of a column whose heading was used before."""
    return f"{column} ({number})"


def _names(name: str, header: Header) -> list[str]:
    cells = list(header.cells)
    while len(cells) > 1 and is_blank(cells[-1]):
        cells.pop()
    if len(cells) > MAX_COLUMNS:
        raise too_wide(name)
    names: dict[str, None] = {}
    for position, cell in enumerate(cells):
        column = first = f"Unnamed: {position}" if is_blank(cell) else str(cell).strip()
        number = 1
        while column in names:
            number += 1
            column = twin(first, number)
        names[column] = None
    return list(names)


def grid_rows(name: str, lines: Iterable[NumberedCells], header: Header, overflow: str) -> Iterator[InputRow]:
    """`overflow` says how to mend a row that is wider than the header."""
    names = _names(name, header)
    for number, cells in lines:
        empty = all(map(is_blank, cells)) and not (len(names) == 1 and cells == [""])  # That one is quoted.
        # The header comes again where files were joined.
        if number <= header.number or empty or cells == header.cells:
            continue
        if _filled(cells[len(names) :]):
            raise SciReadError(
                f"{name}, row {number}: it has more cells than the header (row {header.number}) "
                f"has names. {overflow}"
            )
        yield InputRow(f"row {number}", dict(zip(names, cells, strict=False)))
