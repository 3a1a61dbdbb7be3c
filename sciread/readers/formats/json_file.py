"""Rows from JSON and JSONL. The content decides the layout, whatever the file is called."""

import json
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import islice
from typing import Any, NoReturn, TextIO

from sciread.errors import SciReadError
from sciread.readers.formats.rows import (
    INDEX,
    MAX_COLUMNS,
    MAX_DEPTH,
    MAX_ROW,
    MAX_VALUES,
    TOO_MANY,
    InputRow,
    InputTable,
    Known,
    RowError,
    has_too_many,
    plain,
    skip_byte_order_mark,
    too_long,
)
from sciread.text.surrogates import replace_surrogates_in_json

_SPACE = re.compile(r"\s*")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_WRAPPERS = (
    "data",
    "rows",
    "records",
    "items",
    "results",
    "examples",
    "papers",
    "outputs",
    "labels",
    "scores",
)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        name = Counter(name for name, _ in pairs).most_common(1)[0][0]
        raise ValueError(f'the key "{name}" stands twice in one object')
    return members


class _Cursor:
    """Steps through JSON a row at a time.

    The standard decoder reads each row, because streaming parsers reject the NaN that Python writes
    and set no bound on one value.
    """

    _decode = json.JSONDecoder(object_pairs_hook=_object).raw_decode

    def __init__(self, file: TextIO, table: InputTable) -> None:
        self.file, self.table = file, table
        self.text, self.at, self.line = "", 0, 1

    def _more(self) -> bool:
        chunk = self.file.read(min(max(1 << 18, len(self.text) - self.at), 1 << 22))
        if chunk:
            self.text, self.at = self.text[self.at :] + chunk, 0
        return bool(chunk)

    def _move(self, end: int) -> None:
        self.line += self.text.count("\n", self.at, end)
        self.at = end

    def fail(self, fault: str) -> NoReturn:
        raise SciReadError(f"{self.table.name}, line {self.line}: {fault}")

    def peek(self) -> str:
        """The next character that is not space. Empty at the end."""
        while True:
            space = _SPACE.match(self.text, skip_byte_order_mark(self.text, self.at))
            if space and space.end() > self.at:
                self._move(space.end())
            elif self.at < len(self.text) or not self._more():
                return self.text[self.at : self.at + 1]

    def take(self, *expected: str) -> str:
        if (found := self.peek()) not in expected:
            instead = f"found {found}" if found else "the file ends. Is it cut short?"
            self.fail(f"not valid JSON: expected {' or '.join(expected)} but {instead}")
        self.at += 1
        return found

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = self._decode(self.text, self.at)
            except json.JSONDecodeError as error:
                if error.msg.startswith("Unterminated") or error.pos > len(self.text) - 16:
                    self._check_size(len(self.text))
                    if self._more():
                        continue
                self._explain(error)
            except RecursionError:
                self.fail(f"it is nested more than {MAX_DEPTH} deep, which is the limit.")
            except ValueError as error:
                self.fail(f"{str(error).partition('; use sys.')[0]}.")
            # A number at the end of the buffer may go on in the next chunk.
            if end < len(self.text) - 16 or not self._more():
                break
        self._check_size(end)
        if _SURROGATE_ESCAPE.search(self.text, self.at, end):
            value = self._repaired(value)
        self._move(end)
        return value

    def _check_size(self, end: int) -> None:
        if end - self.at > MAX_ROW:
            raise too_long(self.table.name, f"line {self.line}")
        if has_too_many(self.text, self.at, end):
            self.fail(TOO_MANY)

    def _explain(self, error: json.JSONDecodeError) -> NoReturn:
        start, near = self.line, self.text[max(self.at, error.pos - 20) : error.pos + 20].strip()
        self._move(error.pos)
        begun = f" in the value that starts on line {start}" if start < self.line else ""
        self.fail(f"not valid JSON{begun}: {error.msg.removesuffix(' at')}, near {near!r}.")

    def _repaired(self, value: Any) -> Any:
        repaired = replace_surrogates_in_json(value)
        note = "Halves of characters (lone surrogates) were replaced by \ufffd."
        if repaired is not value and note not in self.table.notes:
            self.table.notes.append(note)
        return repaired

    def entries(self) -> Iterator[str]:
        """The keys of the object, or the positions of the array, that starts here. Read each one's value."""
        close = "]" if self.take("[", "{") == "[" else "}"
        if self.peek() == close:
            self.take(close)
            return
        position = 0
        while True:
            key = str(position if close == "]" else self.value())
            if close == "}":
                self.take(":")
            yield key
            position += 1
            if self.take(",", close) == close:
                return

    def row(self, place: str, cells: Any) -> InputRow:
        if not isinstance(cells, dict):
            raise SciReadError(
                f'{self.table.name}, {place}: a row must be an object, such as {{"output": "..."}}.'
            )
        try:
            return InputRow(place, plain(cells))
        except RowError as error:
            raise SciReadError(f"{self.table.name}, {place}: {error}") from None


@dataclass
class _Member:
    """One member of the outermost object, in outline."""

    opening: str
    first: Any = None
    """Its value, or its first item."""
    size: int = 0


_Layout = Callable[[_Cursor], Iterator[InputRow]]


def _sequence(cursor: _Cursor) -> Iterator[InputRow]:
    """JSONL, or an array of rows."""
    while opening := cursor.peek():
        if opening == "[":
            yield from _array(cursor, {})
        else:
            yield cursor.row(f"line {cursor.line}", cursor.value())


def _array(cursor: _Cursor, shared: dict[str, Any], header: list[str] | None = None) -> Iterator[InputRow]:
    for position in cursor.entries():
        cells = cursor.value()
        if header and isinstance(cells, list) and len(cells) == len(header):
            cells = dict(zip(header, cells, strict=True))
        place, cells = cursor.row(f"item {int(position) + 1}", cells)
        yield InputRow(place, shared | cells)


def _wrapped(cursor: _Cursor, name: str, shared: dict[str, Any]) -> Iterator[InputRow]:
    """Rows under one key, as in `{"data": [...]}` and pandas' "split" and "table" layouts."""
    header = None
    for key in cursor.entries():
        if key == name:
            yield from _array(cursor, shared, header)
        elif isinstance(value := cursor.value(), list) and key == "columns":
            header = [str(column) for column in value]


def _by_id(cursor: _Cursor) -> Iterator[InputRow]:
    for key in cursor.entries():
        place, cells = cursor.row(f'item "{key}"', cursor.value())
        yield InputRow(place, {"id": key} | cells)


def _by_column(cursor: _Cursor) -> Iterator[InputRow]:
    """A dictionary of columns, turned into rows through a temporary file."""
    with tempfile.TemporaryFile() as spool:
        offsets, size = {}, 0
        for column in cursor.entries():
            offsets[column], size = spool.tell(), 0
            for key in cursor.entries():
                spool.write(json.dumps([key, cursor.value()], ensure_ascii=False).encode() + b"\n")
                size += 1
        for number in range(1, size + 1):
            cells, keys, length = {}, set(), 0
            for column, offset in offsets.items():
                spool.seek(offset)
                line = spool.readline().decode()
                if (length := length + len(line)) > MAX_ROW:
                    raise too_long(cursor.table.name, f"item {number}")
                key, cells[column] = json.loads(line)
                offsets[column] = spool.tell()
                keys.add(key)
            if len(keys) > 1:
                raise SciReadError(f"{cursor.table.name}, item {number}: the columns differ in their index.")
            yield cursor.row(f"item {number}", {INDEX: keys.pop()} | cells)


def _outline(cursor: _Cursor, known: Known) -> dict[str, _Member]:
    members = {}
    for key in islice(cursor.entries(), MAX_COLUMNS + 1):
        member = members[key] = _Member(cursor.peek())
        if member.opening not in ("[", "{"):
            value = cursor.value()
            member.first = value if known(key) else None
            continue
        for inner in cursor.entries():
            value = cursor.value()
            if member.opening == "{" and len(members) == 1 and member.size < 100:
                member.first = [*(member.first or ()), inner]
            elif not member.size and member.opening == "[":
                member.first = dict.fromkeys(value) if isinstance(value, dict) else None
            member.size += 1
            if member.size > MAX_VALUES and not isinstance(value, list | dict):
                cursor.fail(f'under "{key}", {TOO_MANY} Save a long table as JSONL, a row to a line.')
    return members


def _layout(cursor: _Cursor, known: Known, lines: bool) -> _Layout:
    if cursor.peek() != "{":
        return _sequence
    members = _outline(cursor, known)
    many = len(members) > MAX_COLUMNS
    if not members or (cursor.peek() and not many):
        return _sequence
    openings = {member.opening for member in members.values()}
    even = len({member.size for member in members.values()}) == 1
    if openings == {"{"}:
        inner = next(iter(members.values())).first or ()
        if many or sum(map(known, inner)) > sum(map(known, members)):
            return _by_id
    lists = [name for name, member in members.items() if isinstance(member.first, dict)]
    if {"columns", "data"} <= members.keys() <= {"columns", "index", "data"}:
        lists = ["data"]
    elif even and (openings == {"{"} or (openings == {"["} and not lines and lists != list(members))):
        return _by_column
    # One row may hold a list of objects too, such as its related papers.
    if len(lists) == 1 and (lists[0] in _WRAPPERS or not any(map(known, members))):
        shared = {name: m.first for name, m in members.items() if m.opening not in "[{" and known(name)}
        return lambda cursor: _wrapped(cursor, lists[0], shared)
    if openings in ({"["}, {"{"}) and not lines:
        sizes = ", ".join(f"{name} has {member.size:,}" for name, member in islice(members.items(), 10))
        raise SciReadError(f"{cursor.table.name}: its columns differ in length: {sizes}.")
    return _sequence


def json_table(
    name: str, open_text: Callable[[], AbstractContextManager[TextIO]], known: Known
) -> InputTable:
    def rows() -> Iterator[InputRow]:
        with open_text() as file:
            yield from (row for row in layout(_Cursor(file, table)) if row.cells)

    table = InputTable(name, rows)
    with open_text() as file:
        layout = _layout(_Cursor(file, table), known, lines=not name.lower().endswith(".json"))
    return table
