"""Rows from CSV and TSV, with whichever separator the spreadsheet chose."""

import csv
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from typing import NamedTuple, TextIO

from sciread.errors import SciReadError
from sciread.readers.formats.header import Header, NumberedCells, find_header, first_lines, grid_rows
from sciread.readers.formats.rows import (
    MAX_ROW_CHARS,
    MAX_VALUES,
    TOO_MANY_VALUES,
    InputTable,
    IsKnownColumn,
    row_too_long,
    skip_byte_order_mark,
)
from sciread.text.formulas import unescape_formula

_Opener = Callable[[], AbstractContextManager[TextIO]]
_EXCEL_HINT = re.compile(r'"?sep=.?"?\s*', re.IGNORECASE)


class _Dialect(NamedTuple):
    separator: str
    quoted: bool = True
    spaced: bool = False
    """Typed with a space after each separator."""


class _QuoteError(SciReadError):
    """A quoted cell that is not closed."""


def _read_cells(
    name: str, open_text: _Opener, dialect: _Dialect, strict: bool = True
) -> Iterator[NumberedCells]:
    """Each row's number and cells, within the limits on a row."""
    number = size = separators = 0

    def limited_lines(file: TextIO) -> Iterator[str]:
        nonlocal size, separators
        while line := file.readline(MAX_ROW_CHARS + 1):
            size += len(line)
            if size > MAX_ROW_CHARS:
                raise row_too_long(name, f"row {number + 1}")
            separators += line.count(dialect.separator)
            if separators > MAX_VALUES:
                raise SciReadError(f"{name}, row {number + 1}: {TOO_MANY_VALUES}")
            if not (number == 0 and _EXCEL_HINT.fullmatch(line)):
                starts_row = size == len(line)
                yield line[skip_byte_order_mark(line) :] if starts_row else line

    csv.field_size_limit(MAX_ROW_CHARS)
    with open_text() as file:
        reader = csv.reader(
            limited_lines(file),
            delimiter=dialect.separator,
            quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
            skipinitialspace=dialect.spaced,
            strict=strict,
        )
        try:
            for number, cells in enumerate(reader, 1):
                size = separators = 0
                yield number, [unescape_formula(cell) for cell in cells]
        except csv.Error as error:
            raise _QuoteError(
                f"{name}, row {number + 1}: a cell starts with a quotation mark but does not end with one "
                f'({error}). Is the file cut short? Inside a quoted cell, write " as "".'
            ) from None


def _is_unquoted(name: str, open_text: _Opener) -> bool:
    """Whether a TSV's quotation marks are just text, and each line a row, as Google Sheets saves it."""
    widths, stray_quote = set(), False
    for _, cells in _read_cells(name, open_text, _Dialect("\t", quoted=False)):
        if len(cells) > 1 or "".join(cells).strip():
            widths.add(len(cells))
        if len(widths) > 1:
            return False
        if not stray_quote and any(cell.startswith('"') for cell in cells):
            try:
                list(csv.reader(["\t".join(cells)], delimiter="\t", strict=True))
            except csv.Error:
                stray_quote = True
    return stray_quote and widths != {1}


def _detect_dialect(name: str, open_text: _Opener, known: IsKnownColumn) -> tuple[_Dialect, Header]:
    """The separator under which the header has most known names, and then the rows most evenly fit it."""
    fits: dict[_Dialect, tuple[int, int]] = {}
    separators = "\t,;|" if name.lower().endswith((".tsv", ".tab")) else ",;\t|"  # The first wins a tie.
    for separator in separators:
        lines = list(first_lines(_read_cells(name, open_text, _Dialect(separator), strict=False)))
        header = find_header(lines, known)
        width = len(header.cells)
        even_rows = sum(len(cells) == width for _, cells in lines) if width > 1 else 0
        spaced = width > 1 and all(cell.startswith(" ") for cell in header.cells[1:])
        fits[_Dialect(separator, spaced=spaced)] = (header.known_names, even_rows)
    dialect = max(fits, key=lambda dialect: fits[dialect])
    if dialect.separator == "\t" and _is_unquoted(name, open_text):
        dialect = dialect._replace(quoted=False)
    lines = []
    with suppress(_QuoteError):  # Told when the rows are read.
        lines.extend(first_lines(_read_cells(name, open_text, dialect)))
    return dialect, find_header(lines, known)


def csv_table(name: str, open_text: _Opener, known: IsKnownColumn) -> InputTable:
    """A CSV or TSV file as a table, with its separator and its header found from the content."""
    dialect, header = _detect_dialect(name, open_text, known)
    if any("\0" in cell for cell in header.cells):
        raise SciReadError(f"{name} is not UTF-8 text. If it is UTF-16, add --encoding utf-16-le.")
    overflow_advice = (
        f"Put quotation marks around a cell that holds {dialect.separator!r}, or name the column."
    )
    return InputTable(
        name,
        lambda: grid_rows(name, _read_cells(name, open_text, dialect), header, overflow_advice),
        sheet=True,
        semicolons=dialect.separator == ";",
        notes=header.notes,
    )
