"""Rows from a sheet of an Excel workbook."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import openpyxl

from sciread.errors import SciReadError
from sciread.readers.formats.header import Header, NumberedCells, find_header, first_lines, grid_rows
from sciread.readers.formats.memory_limit import bounded
from sciread.readers.formats.rows import MAX_ROW, InputRow, InputTable, Known, plain

MAX_SHEET_ROWS = 1_048_576
_MB = 1_000_000
_MAX_SHEET, _MAX_STRINGS, _MAX_OTHER, _MAX_RATIO = 2_000 * _MB, 150 * _MB, 8 * _MB, 200
_MAX_FORMATTED = 300_000
_FULL_CELL = 32_767
_CUT = f"Some cells have {_FULL_CELL:,} characters, all that a sheet holds. Were they cut when it was saved?"
_BOOK = "xl/workbook.xml"
_ESCAPE = re.compile("_x(00[01][0-9A-F]|005F|FFF[EF])_", re.IGNORECASE)
_ROW_END = re.compile(rb"</(?:\w+:)?row>")


def _check_size(path: Path) -> None:
    """Sheets are read a row at a time, but a row, the shared texts and all formats are held whole."""
    with zipfile.ZipFile(path) as archive:
        if _BOOK not in archive.namelist():
            raise SciReadError(
                f"{path} is a zip archive, but no .xlsx. Unpack it, or save it as .xlsx or CSV."
            )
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
            elif size > _MAX_OTHER or "styles" in name:
                with archive.open(part) as file:
                    chunks = iter(lambda: file.read(_MB), b"")
                    fault = _check_rows(chunks) if is_sheet else _check_tags(chunks, is_strings)
            if fault:
                raise SciReadError(f"{path}: its part {part.filename} {fault}. Save the sheet as CSV UTF-8.")


def _check_rows(chunks: Iterator[bytes]) -> str:
    size = formatted = 0
    for chunk in chunks:
        if (formatted := formatted + chunk.count(b' ht="')) > _MAX_FORMATTED:
            return f"has more than {_MAX_FORMATTED:,} rows with a set height, which is the limit"
        size = 0 if _ROW_END.search(chunk) else size + len(chunk)
        if size > MAX_ROW // 2:
            return f"has a row of more than {MAX_ROW // 2 // _MB} MB, which is the limit"
    return ""


def _check_tags(chunks: Iterator[bytes], is_strings: bool) -> str:
    most, what = (4_000_000, "a million different texts") if is_strings else (300_000, "65,000 formats")
    tags = sum(chunk.count(b"<") for chunk in chunks)
    return f"has more than {what}, which is the limit" if tags > most else ""


def _is_computed(path: Path) -> bool:
    """pandas saves a text that starts with = as a formula with no result, which would read as empty or 0."""
    with zipfile.ZipFile(path) as archive:
        return b'fullCalcOnLoad="1"' not in archive.read(_BOOK)


@contextmanager
def _workbook(path: Path) -> Iterator[Any]:
    try:
        _check_size(path)
        with path.open("rb") as file:
            with warnings.catch_warnings(action="ignore"):  # About styles, which are not used.
                book = openpyxl.load_workbook(
                    file, read_only=True, data_only=_is_computed(path), keep_links=False
                )
            yield book
    except (SciReadError, MemoryError):
        raise
    except Exception as error:  # openpyxl lets through whatever the zip and XML libraries raise.
        raise SciReadError(
            f"{path} cannot be read as an Excel workbook ({error.__cause__ or error}). "
            "Save it again as .xlsx or as CSV UTF-8."
        ) from error


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), value)
    return plain(value)


def _lines(path: Path, sheet: Any) -> Iterator[NumberedCells]:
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


def _sheets(path: Path, known: Known, wanted: str | None) -> Iterator[tuple[str, Header, int]]:
    """The title, header and height of the wanted sheet, or else of each that is not hidden."""
    with _workbook(path) as book:
        if wanted and wanted.casefold() not in map(str.casefold, book.sheetnames):
            raise SciReadError(f"{path} has no sheet {wanted}. Its sheets are: {', '.join(book.sheetnames)}.")
        for sheet in book.worksheets:
            if sheet.title.casefold() == wanted.casefold() if wanted else sheet.sheet_state == "visible":
                height = sheet.max_row or 0
                yield sheet.title, find_header(list(first_lines(_lines(path, sheet))), known), height


def xlsx_table(path: Path, known: Known, wanted: str | None) -> InputTable:
    headers, heights = {}, {}
    for title, header, height in bounded(str(path), _sheets(path, known, wanted)):
        headers[title], heights[title] = header, height
    filled = [title for title, header in headers.items() if header.cells]
    usable = [title for title in filled if headers[title].known > 1] or filled
    if not usable:
        raise SciReadError(f"{path} has no rows.")
    if len(usable) > 1:
        raise SciReadError(f"{path} has several sheets of rows: {', '.join(usable)}. Name one with --sheet.")
    title, header = usable[0], headers[usable[0]]

    def rows() -> Iterator[InputRow]:
        with _workbook(path) as book:
            blanks = dict.fromkeys(str(cell).strip() for cell in header.cells if cell is not None)
            for place, cells in grid_rows(str(path), _lines(path, book[title]), header, "Name the column."):
                if _CUT not in notes and any(len(str(cell)) == _FULL_CELL for cell in cells.values()):
                    notes.append(_CUT)
                yield InputRow(place, cells | {name: None for name in blanks if name and name not in cells})

    notes = [f"Read the sheet {title}."] if len(filled) > 1 else []
    notes += header.notes
    total = max(heights[title] - header.number, 0)
    return InputTable(str(path), lambda: bounded(str(path), rows()), total=total, sheet=True, notes=notes)
