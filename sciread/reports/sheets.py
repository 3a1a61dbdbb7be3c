"""Writing rows to a file, a row at a time, so that they read back as they were."""

import csv
import io
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import Any, BinaryIO, TextIO

from pydantic_core import to_json

from sciread.errors import MissingExtraError, SciReadError
from sciread.text.formulas import cell_text, escape_formula

Rows = Iterable[Mapping[str, Any]]
ColumnTypes = Mapping[str, type]
"""Each column, with the type of its values. `object` is any JSON value."""

_MAX_CELL_CHARACTERS = 32_767
_MAX_SHEET_ROWS = 1_048_575
_PARQUET_BATCH_ROWS = 500
# These end a line for some programs that read JSONL.
_LINE_END_ESCAPES = {chr(code).encode(): b"\\u%04x" % code for code in (0x85, 0x2028, 0x2029)}


@contextmanager
def _as_text(file: BinaryIO) -> Iterator[TextIO]:
    text = io.TextIOWrapper(file, encoding="utf-8", newline="")
    try:
        yield text
    finally:
        text.detach()


def _json_line(row: Mapping[str, Any]) -> bytes:
    line = to_json(row)  # Twice as fast as the standard encoder on long texts.
    for end, escape in _LINE_END_ESCAPES.items():
        if end[-1] in line:  # One byte is found far faster than three.
            line = line.replace(end, escape)
    return line


def _write_jsonl(file: BinaryIO, columns: ColumnTypes, rows: Rows) -> None:
    file.writelines(_json_line(row) + b"\n" for row in rows)


def _write_json(file: BinaryIO, columns: ColumnTypes, rows: Rows) -> None:
    file.write(b"[")
    file.writelines((b",\n" if number else b"\n") + _json_line(row) for number, row in enumerate(rows))
    file.write(b"\n]\n")


def _write_csv(file: BinaryIO, columns: ColumnTypes, rows: Rows, separator: str) -> None:
    with _as_text(file) as text:
        writer = csv.writer(text, delimiter=separator)
        writer.writerow(map(escape_formula, columns))
        for row in rows:
            values = (row.get(name) for name in columns)
            writer.writerow(
                escape_formula(value) if isinstance(value, str) else cell_text(value) for value in values
            )


def _write_xlsx(file: BinaryIO, columns: ColumnTypes, rows: Rows) -> None:
    from xlsxwriter import Workbook

    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as packed:
        with Workbook(packed, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}) as book:
            sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, len(columns) - 1, 18)
            for column, name in enumerate(columns):
                sheet.write_string(0, column, name, bold)
            for number, row in enumerate(rows, 1):
                if number > _MAX_SHEET_ROWS:
                    raise SciReadError(
                        f"A sheet holds only {_MAX_SHEET_ROWS:,} rows. Use --format csv or jsonl."
                    )
                for column, name in enumerate(columns):
                    if not _write_cell(sheet, number, column, row.get(name)):
                        raise SciReadError(
                            f"The {name} of {next(iter(row.values()))} (row {number + 1}) is longer than the "
                            f"{_MAX_CELL_CHARACTERS:,} characters that a cell holds, and would be cut. "
                            "Use --format jsonl or csv."
                        )
        packed.seek(0)
        file.writelines(iter(partial(packed.read, 1 << 20), b""))


def _write_cell(sheet: Any, row: int, column: int, value: Any) -> bool:
    """Write a value to a sheet. False if it is too long for a cell."""
    # A sheet keeps 16 digits of a number. One with more goes as text: its last bit can decide a rank.
    if type(value) in (int, float) and float(f"{value:.16g}") == value and abs(value) < 1e15:
        sheet.write_number(row, column, value)
    elif len((text := cell_text(value)).encode("utf-16-le")) > 2 * _MAX_CELL_CHARACTERS:
        return False
    elif text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would write this as its own markup.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    elif text:
        sheet.write_string(row, column, text)
    return True


def _write_parquet(file: BinaryIO, columns: ColumnTypes, rows: Rows) -> None:
    try:
        import pyarrow as arrow
        from pyarrow import parquet
    except ImportError:
        raise MissingExtraError("parquet", "Writing Parquet") from None
    types = {int: arrow.int64(), float: arrow.float64(), bool: arrow.bool_()}
    schema = arrow.schema({name: types.get(kind, arrow.string()) for name, kind in columns.items()})
    flat = (
        {name: cell_text(value) if columns[name] is object else value for name, value in row.items()}
        for row in rows
    )
    with parquet.ParquetWriter(file, schema) as writer:
        while batch := list(islice(flat, _PARQUET_BATCH_ROWS)):
            writer.write_table(arrow.Table.from_pylist(batch, schema))


WRITERS: dict[str, Callable[[BinaryIO, ColumnTypes, Rows], None]] = {
    "jsonl": _write_jsonl,
    "csv": partial(_write_csv, separator=","),
    "xlsx": _write_xlsx,
    "json": _write_json,
    "tsv": partial(_write_csv, separator="\t"),
    "parquet": _write_parquet,
}
"""The function that writes each format of an export."""
BINARY_FORMATS = ("xlsx", "parquet")
