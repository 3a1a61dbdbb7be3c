"""Opening a file of rows in any of the formats."""

import codecs
import re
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
from sciread.readers.formats.paths import rows_under
from sciread.readers.formats.rows import InputTable, IsKnownColumn, skip_byte_order_mark
from sciread.readers.formats.text_files import LineFile, lines_table, texts_table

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

_TITLE = re.compile(r"[^,;|]*[#*:].*|(?=[A-Z])(?i:summary|abstract|introduction|contributions|tl;?dr)")


@dataclass(frozen=True)
class FileOptions:
    """What the user said about how a file was saved."""

    encoding: str | None = None
    sheet: str | None = None
    rows: str | None = None
    """The path under which the rows lie."""
    lines: tuple[LineFile, ...] | None = None
    """Says that a file has an output on each line, and names the files that are aligned with it."""


@contextmanager
def _open_text(path: Path, newline: str, encoding: str | None) -> Iterator[TextIO]:
    try:
        "".encode(codecs.lookup(encoding or "utf-8").name)
    except LookupError:
        raise SciReadError(f"--encoding {encoding}: no such encoding. Try cp1252 or utf-16.") from None
    try:
        with path.open(encoding=encoding or "utf-8-sig", newline=newline) as file:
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


def open_table(path: Path, known: IsKnownColumn, options: FileOptions, text_field: str = "") -> InputTable:
    """A file's rows as a table. The format is told from the content, so a wrong extension does no harm.

    Plain text, and a folder of it, is read only where `text_field` names the field that it fills.
    """
    open_text = partial(_open_text, encoding=options.encoding)
    if text_field and path.is_dir():
        return texts_table(path, text_field, open_text).survey()
    start = _first_bytes(path)
    if options.lines is not None:
        for aligned in options.lines:
            _first_bytes(aligned.path)
        return lines_table([LineFile(text_field, path), *options.lines], open_text).survey()
    if start.startswith(b"PAR1"):
        table = parquet_table(path)
    elif start.startswith(b"PK\x03\x04"):
        from sciread.readers.formats.xlsx_file import xlsx_table

        table = xlsx_table(path, known, options.sheet)
    else:
        with open_text(path, "") as text:
            head = text.read(4096)
        opening = "".join(head[skip_byte_order_mark(head) :].split())
        suffix = path.suffix.lower()
        if suffix in (".json", ".jsonl", ".ndjson") or opening.startswith(('{"', '[{"')):
            return json_table(str(path), partial(open_text, path, ""), known, options.rows).survey()
        if text_field and suffix in (".txt", ".md") and not _starts_like_a_table(head, known, suffix):
            return texts_table(path, text_field, open_text).survey()
        if text_field == "output" and _starts_like_a_sentence(head, known):
            raise SciReadError(
                f"{path} starts with a sentence, not with a header. If each line is an output, name the file "
                "with their sources: --lines source=FILE, or --lines source= if there is none."
            )
        table = csv_table(str(path), partial(open_text, path, ""), known)
    return (rows_under(table, options.rows) if options.rows else table).survey()


def _first_bytes(path: Path) -> bytes:
    """The start of a file. One that is missing, or is known to hold no rows, is refused."""
    check_file(path)
    with path.open("rb") as file:
        start = file.read(32)
    for magic_bytes, what in _OTHER_FORMATS.items():
        if start.startswith(magic_bytes):
            raise SciReadError(f"{path} is {what}.")
    return start


def _known_cells(head: str, known: IsKnownColumn) -> list[list[str]]:
    """For each line at the start of a text that is not blank, the cells that are known as names of columns."""
    lines = (re.split(r"[\t,;|]", line) for line in head.splitlines() if line.strip())
    return [list(filter(known, cells)) for cells in lines] or [[]]


def _starts_like_a_table(head: str, known: IsKnownColumn, suffix: str) -> bool:
    """Whether a .txt or .md file is a table. A heading such as "Summary" is no header, and Markdown may hold one."""
    first, *later = _known_cells(head, known)
    if suffix == ".md":
        return len(first) > 1
    is_titled = _TITLE.fullmatch(head.strip().partition("\n")[0].strip())
    has_later_header = any(
        len(names) > 1 or any(re.fullmatch("[a-z_]+", name) for name in names) for names in later
    )
    return "\t" in head or "\0" in head or has_later_header or (bool(first) and not is_titled)


def _starts_like_a_sentence(head: str, known: IsKnownColumn) -> bool:
    first_line = head.strip().partition("\n")[0].strip()
    words = max(len(cell.split()) for cell in re.split(r"[\t,;|]", first_line))
    return (words > 5 or (words > 1 and first_line.endswith("."))) and not any(_known_cells(head, known))
