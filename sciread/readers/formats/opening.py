"""Opening a file of rows in any of the formats."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TextIO

from sciread.errors import SciReadError
from sciread.readers.formats.csv_file import csv_table
from sciread.readers.formats.json_file import json_table
from sciread.readers.formats.parquet_file import parquet_table
from sciread.readers.formats.rows import InputTable, IsKnownColumn, skip_byte_order_mark

_OTHER_FORMATS = {
    b"SQLite format 3\0": "a study. To bring in its labels, use `sciread merge`",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file. Save it as .xlsx or as CSV UTF-8",
    b"\x1f\x8b": "compressed. Unpack it with gunzip",
    b"\x80\x04\x95": "a pickle. Save the table with to_json or to_parquet",
    b"\x80\x05\x95": "a pickle. Save the table with to_json or to_parquet",
    b"ARROW1": "a Feather file. Save the table with to_json or to_parquet",
    b"%PDF-": "a PDF. Read it with `sciread import papers`",
    b"\xff\xff\xff\xff": "an Arrow file. Save the data set with to_parquet or to_json",
    b"version https://git-lfs": "a Git LFS pointer, not the data. Fetch it with `git lfs pull`",
}
"""By their first bytes: files that hold no rows, what each is and what to do with it."""


@dataclass(frozen=True)
class FileOptions:
    """What the user said about how a file was saved."""

    encoding: str | None = None
    sheet: str | None = None


@contextmanager
def _open_text(path: Path, encoding: str | None) -> Iterator[TextIO]:
    try:
        with path.open(encoding=encoding or "utf-8-sig", newline="") as file:
            yield file
    except UnicodeError as error:
        near = ""
        if isinstance(error, UnicodeDecodeError):
            around = error.object[max(error.start - 20, 0) : error.end + 10]
            near = f" (near {repr(around).removeprefix('b')})"
        raise SciReadError(
            f"{path} is not in the encoding {encoding or 'UTF-8'}{near}. Save it as UTF-8 (in Excel, "
            '"CSV UTF-8"), or name its encoding to `sciread import`: --encoding cp1252 for Excel\'s plain '
            'CSV, --encoding utf-16 for "Unicode text" and PowerShell.'
        ) from None


def check_file(path: Path) -> None:
    """Refuse a path that is missing or is no regular file."""
    if not path.exists():
        raise SciReadError(f"There is no file {path}.")
    if not path.is_file():
        what = "a folder. Name the files in it" if path.is_dir() else "a pipe. Save it to a file first"
        raise SciReadError(f"{path} is {what}.")


def open_table(path: Path, known: IsKnownColumn, options: FileOptions) -> InputTable:
    """A file's rows as a table. The format is told from the content, so a wrong extension does no harm."""
    check_file(path)
    with path.open("rb") as file:
        start = file.read(32)
    for magic_bytes, what in _OTHER_FORMATS.items():
        if start.startswith(magic_bytes):
            raise SciReadError(f"{path} is {what}.")
    if start.startswith(b"PAR1"):
        return parquet_table(path).survey()
    if start.startswith(b"PK\x03\x04"):
        from sciread.readers.formats.xlsx_file import xlsx_table

        return xlsx_table(path, known, options.sheet).survey()
    try:
        "".encode(codecs.lookup(options.encoding or "utf-8").name)
    except LookupError:
        raise SciReadError(
            f"--encoding {options.encoding}: no such encoding. Try cp1252 or utf-16."
        ) from None
    open_text = partial(_open_text, path, options.encoding)
    with open_text() as text:
        head = text.read(4096)
    opening = "".join(head[skip_byte_order_mark(head) :].split())
    is_json = path.suffix.lower() in (".json", ".jsonl", ".ndjson") or opening.startswith(('{"', '[{"'))
    read_table = json_table if is_json else csv_table
    return read_table(str(path), open_text, known).survey()
