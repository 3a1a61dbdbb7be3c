"""Rows from a sheet of an Excel workbook."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import openpyxl

from sciread.readers.grids import Line, find_header, first_lines, grid_rows
from sciread.readers.rows import MAX_ROW, Known, Row, Table, plain
from sciread.records import SciReadError

MAX_SHEET_ROWS = 1_048_576
_MB = 1_000_000
_MAX_SHEET, _MAX_STRINGS, _MAX_OTHER, _MAX_RATIO = 2_000 * _MB, 200 * _MB, 8 * _MB, 200
_ESCAPE = re.compile("_x(00[01][0-9A-F]|005F|FFF[EF])_", re.IGNORECASE)
_ROW_END = re.compile(rb"</(?:\w+:)?row>")


def _check_size(path: Path) -> None:
    """Sheets are read a row at a time, but a row, the shared texts and the styles are held whole."""
    with zipfile.ZipFile(path) as archive:
        for part in archive.infolist():
            name, size = part.filename.lower(), part.file_size
            if "/media/" in name or name.endswith("calcchain.xml"):
                continue
            is_sheet, is_strings = "worksheets/" in name and "_rels" not in name, "sharedstrings" in name
            limit = _MAX_SHEET if is_sheet else _MAX_STRINGS if is_strings else _MAX_OTHER
            fault = ""
            if size > limit:
                fault = f"unpacks to {size // _MB:,} MB, and the limit is {limit // _MB:,} MB"
            elif size > max(_MAX_OTHER, _MAX_RATIO * part.compress_size):
                fault = f"unpacks to more than {_MAX_RATIO} times its size, which is the limit"
            elif size > _MAX_OTHER:
                with archive.open(part) as file:
                    chunks = iter(lambda: file.read(_MB), b"")
                    fault = _check_rows(chunks) if is_sheet else _check_strings(chunks)
            if fault:
                raise SciReadError(f"{path}: its part {part.filename} {fault}. Save the sheet as CSV UTF-8.")


def _check_rows(chunks: Iterator[bytes]) -> str:
    size = 0
    for chunk in chunks:
        size = 0 if _ROW_END.search(chunk) else size + len(chunk)
        if size > MAX_ROW // 2:
            return f"has a row of more than {MAX_ROW // 2 // _MB} MB, which is the limit"
    return ""


def _check_strings(chunks: Iterator[bytes]) -> str:
    tags = sum(chunk.count(b"<") for chunk in chunks)
    return "has more than a million different texts, which is the limit" if tags > 4_000_000 else ""


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    try:
        with path.open("rb") as file:
            with warnings.catch_warnings(action="ignore"):  # About styles, which are not used.
                book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            yield book
    except SciReadError:
        raise
    except Exception as error:  # openpyxl lets through whatever the zip and XML libraries raise.
        raise _unreadable(path, error) from error


def _unreadable(path: Path, error: BaseException) -> SciReadError:
    return SciReadError(
        f"{path} cannot be read as an Excel workbook ({error.__cause__ or error}). "
        "Save it again as .xlsx or as CSV UTF-8."
    )


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), value)
    return plain(value)


def _lines(path: Path, sheet: Any) -> Iterator[Line]:
    sheet.reset_dimensions()  # Some programs state a smaller range than they write.
    rows = sheet.iter_rows(values_only=True)
    for number in range(1, MAX_SHEET_ROWS + 2):
        with warnings.catch_warnings(action="ignore"):  # About drop-down lists and other extensions.
            cells = next(rows, None)
        if cells is None:
            return
        if cells.count(None) < len(cells):
            yield number, [_cell(cell) for cell in cells]
    raise SciReadError(f"{path} has more than {MAX_SHEET_ROWS:,} rows, which is the limit of a sheet.")


def xlsx_table(path: Path, known: Known, wanted: str | None) -> Table:
    try:
        _check_size(path)
    except (zipfile.BadZipFile, zipfile.zlib.error, RuntimeError, EOFError) as error:  # type: ignore[attr-defined]
        raise _unreadable(path, error) from error
    with _workbook(path) as book:
        titles = [sheet.title for sheet in book.worksheets]
        sheets = [
            sheet
            for sheet in book.worksheets
            if (sheet.title.casefold() == wanted.casefold() if wanted else sheet.sheet_state == "visible")
        ]
        heights = {sheet.title: sheet.max_row or 0 for sheet in sheets}
        headers = {
            sheet.title: find_header(list(first_lines(_lines(path, sheet))), known) for sheet in sheets
        }
    if wanted and not sheets:
        raise SciReadError(f"{path} has no sheet {wanted}. Its sheets are: {', '.join(titles)}.")
    filled = [title for title, header in headers.items() if header.cells]
    usable = [title for title in filled if headers[title].known > 1] or filled
    if not usable:
        raise SciReadError(f"{path} has no rows.")
    if len(usable) > 1:
        raise SciReadError(f"{path} has several sheets of rows: {', '.join(usable)}. Name one with --sheet.")
    title, header = usable[0], headers[usable[0]]

    def rows() -> Iterator[Row]:
        with _workbook(path) as book:
            blanks = dict.fromkeys(str(cell).strip() for cell in header.cells if cell is not None)
            for place, cells in grid_rows(str(path), _lines(path, book[title]), header, "Name the column."):
                yield Row(place, cells | {name: None for name in blanks if name and name not in cells})

    notes = [f"Read the sheet {title}."] if len(filled) > 1 else []
    total = max(heights[title] - header.number, 0)
    return Table(str(path), rows, total=total, sheet=True, notes=notes + header.notes)
