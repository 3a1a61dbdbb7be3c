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
from sciread.readers.formats.memory_limit import within_memory_limit
from sciread.readers.formats.rows import MAX_ROW_CHARS, InputRow, InputTable, IsKnownColumn, to_json_value

MAX_SHEET_ROWS = 1_048_576
_MB = 1_000_000
_MAX_SHEET_BYTES = 2_000 * _MB
_MAX_STRINGS_BYTES = 150 * _MB
_MAX_OTHER_BYTES = 8 * _MB
_MAX_COMPRESSION_RATIO = 200
_MAX_FORMATTED_ROWS = 300_000
_MAX_CELL_CHARS = 32_767
_CUT_CELLS_NOTE = (
    f"Some cells have {_MAX_CELL_CHARS:,} characters, all that a sheet holds. "
    "Were they cut when it was saved?"
)
_WORKBOOK_PART = "xl/workbook.xml"
_ESCAPE = re.compile("_x(00[01][0-9A-F]|005F|FFF[EF])_", re.IGNORECASE)
_ROW_END = re.compile(rb"</(?:\w+:)?row>")


def _check_size(path: Path) -> None:
    """Refuse a workbook that would take too much memory.

    Sheets are read a row at a time, but a row, the shared texts and all formats are held whole.
    """
    with zipfile.ZipFile(path) as archive:
        if _WORKBOOK_PART not in archive.namelist():
            raise SciReadError(
                f"{path} is a zip archive, but no .xlsx. Unpack it, or save it as .xlsx or CSV."
            )
        for part in archive.infolist():
            if fault := _part_fault(archive, part):
                raise SciReadError(f"{path}: its part {part.filename} {fault}. Save the sheet as CSV UTF-8.")


def _part_fault(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> str | None:
    """Which limit one file in the workbook's archive is past, if any."""
    name, size = part.filename.lower(), part.file_size
    if "/media/" in name or name.endswith("calcchain.xml"):
        return None
    is_sheet = "worksheets/" in name and "_rels" not in name
    is_strings = "sharedstrings" in name
    limit = _MAX_OTHER_BYTES
    if is_sheet:
        limit = _MAX_SHEET_BYTES
    elif is_strings:
        limit = _MAX_STRINGS_BYTES
    if size > limit:
        return f"unpacks to {size // _MB:,} MB, and the limit is {limit // _MB:,} MB"
    if size > max(_MAX_OTHER_BYTES, _MAX_COMPRESSION_RATIO * part.compress_size):
        return f"unpacks to more than {_MAX_COMPRESSION_RATIO} times its size, which is the limit"
    if size <= _MAX_OTHER_BYTES and "styles" not in name:
        return None
    with archive.open(part) as file:
        chunks = iter(lambda: file.read(_MB), b"")
        return _rows_fault(chunks) if is_sheet else _tags_fault(chunks, is_strings)


def _rows_fault(chunks: Iterator[bytes]) -> str | None:
    size = formatted = 0
    for chunk in chunks:
        formatted += chunk.count(b' ht="')
        if formatted > _MAX_FORMATTED_ROWS:
            return f"has more than {_MAX_FORMATTED_ROWS:,} rows with a set height, which is the limit"
        size = 0 if _ROW_END.search(chunk) else size + len(chunk)
        if size > MAX_ROW_CHARS // 2:
            return f"has a row of more than {MAX_ROW_CHARS // 2 // _MB} MB, which is the limit"
    return None


def _tags_fault(chunks: Iterator[bytes], is_strings: bool) -> str | None:
    max_tags, what = (4_000_000, "a million different texts") if is_strings else (300_000, "65,000 formats")
    tags = sum(chunk.count(b"<") for chunk in chunks)
    return f"has more than {what}, which is the limit" if tags > max_tags else None


def _is_computed(path: Path) -> bool:
    """Whether the workbook's formulas were saved with their results.

    pandas saves a text that starts with = as a formula with no result, which would read as empty or 0.
    """
    with zipfile.ZipFile(path) as archive:
        return b'fullCalcOnLoad="1"' not in archive.read(_WORKBOOK_PART)


@contextmanager
def _open_workbook(path: Path) -> Iterator[Any]:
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


def _cell_value(value: Any) -> Any:
    """A cell as a JSON value, with Excel's escapes, such as _x000D_, undone."""
    if isinstance(value, str):
        return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), value)
    return to_json_value(value)


def _read_cells(path: Path, sheet: Any) -> Iterator[NumberedCells]:
    sheet.reset_dimensions()  # Some programs state a smaller range than they write.
    rows = sheet.iter_rows(values_only=True)
    for number in range(1, MAX_SHEET_ROWS + 2):
        with warnings.catch_warnings(action="ignore"):  # About drop-down lists and other extensions.
            cells = next(rows, None)
        if cells is None:
            return
        if cells.count(None) < len(cells):
            yield number, [_cell_value(cell) for cell in cells]
    raise SciReadError(f"{path} has more than {MAX_SHEET_ROWS:,} rows, which is the limit of a sheet.")


def _sheets(path: Path, known: IsKnownColumn, sheet_name: str | None) -> Iterator[tuple[str, Header, int]]:
    """The title, header and height of the wanted sheet, or else of each that is not hidden."""
    with _open_workbook(path) as book:
        if sheet_name and sheet_name.casefold() not in map(str.casefold, book.sheetnames):
            raise SciReadError(
                f"{path} has no sheet {sheet_name}. Its sheets are: {', '.join(book.sheetnames)}."
            )
        for sheet in book.worksheets:
            chosen = (
                sheet.title.casefold() == sheet_name.casefold()
                if sheet_name
                else sheet.sheet_state == "visible"
            )
            if chosen:
                height = sheet.max_row or 0
                yield sheet.title, find_header(list(first_lines(_read_cells(path, sheet))), known), height


def xlsx_table(path: Path, known: IsKnownColumn, sheet_name: str | None) -> InputTable:
    """A sheet as a table: the one named `sheet_name`, or else the only one that has usable rows."""
    headers, heights = {}, {}
    for title, header, height in within_memory_limit(str(path), _sheets(path, known, sheet_name)):
        headers[title], heights[title] = header, height
    filled = [title for title, header in headers.items() if header.cells]
    usable = [title for title in filled if headers[title].known_names > 1] or filled
    if not usable:
        raise SciReadError(f"{path} has no rows.")
    if len(usable) > 1:
        raise SciReadError(f"{path} has several sheets of rows: {', '.join(usable)}. Name one with --sheet.")
    title, header = usable[0], headers[usable[0]]

    def rows() -> Iterator[InputRow]:
        with _open_workbook(path) as book:
            headings = dict.fromkeys(str(cell).strip() for cell in header.cells if cell is not None)
            for place, cells in grid_rows(
                str(path), _read_cells(path, book[title]), header, "Name the column."
            ):
                if _CUT_CELLS_NOTE not in notes and any(
                    len(str(cell)) == _MAX_CELL_CHARS for cell in cells.values()
                ):
                    notes.append(_CUT_CELLS_NOTE)
                yield InputRow(place, cells | {name: None for name in headings if name and name not in cells})

    notes = [f"Read the sheet {title}."] if len(filled) > 1 else []
    notes += header.notes
    total = max(heights[title] - header.number, 0)
    return InputTable(
        str(path), lambda: within_memory_limit(str(path), rows()), total=total, sheet=True, notes=notes
    )
