"""Rows from plain text: files that are aligned line by line, and files that are one text each."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple, TextIO

from sciread.errors import SciReadError
from sciread.readers.formats.rows import MAX_ROW_CHARS, InputRow, InputTable, row_too_long
from sciread.text.display import count

_TEXT_SUFFIXES = (".txt", ".md")
_FOLDER_NOTES = ("readme", "license", "licence")
OpenText = Callable[[Path, str], AbstractContextManager[TextIO]]
"""Opens a file with a value for `newline`."""


class LineFile(NamedTuple):
    """A file with one value of a field on each line."""

    field: str
    path: Path


def _lines(path: Path, open_text: OpenText) -> Iterator[str]:
    """A file's lines as `wc -l` counts them: data sets hold stray carriage returns within their lines."""
    with open_text(path, "\n") as file:
        number = 0
        while line := file.readline(MAX_ROW_CHARS + 1):
            number += 1
            if len(line) > MAX_ROW_CHARS:
                raise row_too_long(str(path), f"line {number}")
            text = line.rstrip("\r\n")
            if "\0" in text or (number == 1 and "\r" in text and not line.endswith("\n")):
                raise SciReadError(
                    f"{path} is not UTF-8 text with Unix or Windows line ends. Save it as that."
                )
            yield text


def lines_table(files: Sequence[LineFile], open_text: OpenText) -> InputTable:
    """Line-aligned files as a table, named for the first. A field that has several files gets a list.

    Where no file names or holds the papers, a line's number is its paper.
    """
    names_papers = any(file.field in ("paper", "source", "abstract", "title") for file in files)

    def rows() -> Iterator[InputRow]:
        for number, lines in enumerate(zip_longest(*(_lines(file.path, open_text) for file in files)), 1):
            if not any(line and line.strip() for line in lines):
                continue
            if None in lines:
                sizes = (f"{path} has {sum(1 for _ in _lines(path, open_text)):,}" for _, path in files)
                raise SciReadError(f"The files differ in their number of lines: {', '.join(sizes)}.")
            cells: dict[str, list[str]] = {} if names_papers else {"paper": [str(number)]}
            for file, line in zip(files, lines, strict=True):
                cells.setdefault(file.field, []).append(line)
            yield InputRow(f"line {number}", {name: v if len(v) > 1 else v[0] for name, v in cells.items()})

    return InputTable(str(files[0].path), rows)


def visible_files(folder: Path) -> list[Path]:
    """The files in a folder and below it that are not hidden, in order."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if not name.startswith(".")]
    return sorted(file for file in found if file.is_file())


def is_text_file(path: Path) -> bool:
    """Whether a file in a folder is one of its texts."""
    return path.suffix.lower() in _TEXT_SUFFIXES and path.stem.casefold() not in _FOLDER_NOTES


def texts_table(path: Path, field: str, open_text: OpenText) -> InputTable:
    """A text file, or a folder of them, as a table with each text as `field`.

    A file's name is the `paper`. For outputs, the name of its folder is the `system`.
    """
    listed = visible_files(path) if path.is_dir() else [path]
    files = [file for file in listed if file is path or is_text_file(file)]
    if not files:
        raise SciReadError(f"{path} is a folder with no .txt or .md file. Name the tables in it, one by one.")

    def rows() -> Iterator[InputRow]:
        for file in files:
            place = "the text" if file is path else file.relative_to(path).as_posix()
            with open_text(file, "") as opened:
                text = opened.read(MAX_ROW_CHARS + 1)
            if len(text) > MAX_ROW_CHARS:
                raise row_too_long(str(path), place)
            system = {"system": folder_name(file)} if field == "output" else {}
            yield InputRow(place, {"paper": file.stem, **system, field: text.strip()})

    table = InputTable(str(path), rows, total=len(files))
    if others := [file.name for file in listed if file is not path and not is_text_file(file)]:
        table.notes.append(f"Not read: {count(len(others), 'other file')} ({', '.join(others[:3])}).")
    return table


def folder_name(file: Path) -> str:
    """The name of the folder that a file was given in, also where the file is a link."""
    return file.parent.resolve().name
