"""Stepping through a JSON file one value at a time, within the limits on a row."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NoReturn, TextIO

import jiter

from sciread.errors import SciReadError
from sciread.readers.formats.rows import (
    MAX_DEPTH,
    MAX_ROW_CHARS,
    MAX_VALUES,
    TOO_MANY_VALUES,
    InputRow,
    InputTable,
    RowError,
    has_too_many_values,
    row_too_long,
    skip_byte_order_mark,
    to_json_value,
)
from sciread.text.surrogates import replace_surrogates_in_json

_SPACE = re.compile(r"\s*")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_MIN_CHUNK_CHARS, _MAX_CHUNK_CHARS = 2**18, 2**22
_EDGE_CHARS = 16
"""A value that ends or fails this close to the end of the buffer may go on in the next chunk."""


def _object_without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A JSON object as a dictionary. A repeated key is refused, since one of its values would be lost."""
    members = dict(pairs)
    if len(members) < len(pairs):
        name = Counter(name for name, _ in pairs).most_common(1)[0][0]
        raise ValueError(f'the key "{name}" stands twice in one object')
    return members


class Cursor:
    """Steps through JSON a row at a time.

    The standard decoder reads each row, because streaming parsers reject the NaN that Python writes
    and set no bound on one value.
    """

    _decode = json.JSONDecoder(object_pairs_hook=_object_without_repeats).raw_decode

    def __init__(self, file: TextIO, table: InputTable) -> None:
        self.file, self.table = file, table
        self.text, self.offset, self.line = "", 0, 1

    def _read_more(self) -> bool:
        chunk = self.file.read(min(max(_MIN_CHUNK_CHARS, len(self.text) - self.offset), _MAX_CHUNK_CHARS))
        if chunk:
            chunk += self.file.readline(_MIN_CHUNK_CHARS)  # So that a row of JSONL is seldom cut in two.
            self.text, self.offset = self.text[self.offset :] + chunk, 0
        return bool(chunk)

    def _move_to(self, end: int) -> None:
        if (first := self.text.find("\n", self.offset, end)) >= 0:  # Far faster than counting none.
            self.line += self.text.count("\n", first, end)
        self.offset = end

    def fail(self, fault: str) -> NoReturn:
        raise SciReadError(f"{self.table.name}, line {self.line}: {fault}")

    def peek(self) -> str:
        """The next character that is not space. Empty at the end."""
        while True:
            space = _SPACE.match(self.text, skip_byte_order_mark(self.text, self.offset))
            if space and space.end() > self.offset:
                self._move_to(space.end())
            elif self.offset < len(self.text) or not self._read_more():
                return self.text[self.offset : self.offset + 1]

    def take(self, *expected: str) -> str:
        """Step over the next character, which must be one of `expected`, and return it."""
        if (found := self.peek()) not in expected:
            instead = f"found {found}" if found else "the file ends. Is it cut short?"
            self.fail(f"not valid JSON: expected {' or '.join(expected)} but {instead}")
        self.offset += 1
        return found

    def value(self) -> Any:
        """Decode the value that starts here, and step over it."""
        self.peek()
        while True:
            try:
                value, end = self._decode(self.text, self.offset)
            except json.JSONDecodeError as error:
                if error.msg.startswith("Unterminated") or error.pos > len(self.text) - _EDGE_CHARS:
                    self._check_size(len(self.text))
                    if self._read_more():
                        continue
                self._fail_decoding(error)
            except RecursionError:
                self.fail(f"it is nested more than {MAX_DEPTH} deep, which is the limit.")
            except ValueError as error:
                self.fail(f"{str(error).partition('; use sys.')[0]}.")
            if end < len(self.text) - _EDGE_CHARS or not self._read_more():
                break
        self._check_size(end)
        first_escape = self.text.find("\\", self.offset, end)
        if first_escape >= 0 and _SURROGATE_ESCAPE.search(self.text, first_escape, end):
            value = self._without_surrogates(value)
        self._move_to(end)
        return value

    def rows_on_lines(self) -> Iterator[InputRow]:
        """The rows from here on for as long as each is a valid line of its own, at five times the speed of `value`."""
        while (end := self.text.find("\n", self.offset, self.offset + MAX_VALUES)) >= 0:
            try:
                cells = jiter.from_json(self.text[self.offset : end].encode(), catch_duplicate_keys=True)
            except ValueError:
                return
            if not isinstance(cells, dict):
                return
            row = self.row(f"line {self.line}", cells)
            self.offset, self.line = end + 1, self.line + 1
            yield row

    def _check_size(self, end: int) -> None:
        if end - self.offset > MAX_ROW_CHARS:
            raise row_too_long(self.table.name, f"line {self.line}")
        if has_too_many_values(self.text, self.offset, end):
            self.fail(TOO_MANY_VALUES)

    def _fail_decoding(self, error: json.JSONDecodeError) -> NoReturn:
        start, near = self.line, self.text[max(self.offset, error.pos - 20) : error.pos + 20].strip()
        self._move_to(error.pos)
        begun = f" in the value that starts on line {start}" if start < self.line else ""
        self.fail(f"not valid JSON{begun}: {error.msg.removesuffix(' at')}, near {near!r}.")

    def _without_surrogates(self, value: Any) -> Any:
        repaired = replace_surrogates_in_json(value)
        note = "Halves of characters (lone surrogates) were replaced by \ufffd."
        if repaired is not value and note not in self.table.notes:
            self.table.notes.append(note)
        return repaired

    def entries(self) -> Iterator[str]:
        """The keys of the object, or the positions of the array, that starts here.

        The caller must read each one's value before it asks for the next.
        """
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

    def skip(self) -> None:
        """Step over the value that starts here, which may be far longer than a row."""
        if self.peek() not in ("[", "{"):
            self.value()
            return
        for _ in self.entries():
            self.value()

    def row(self, place: str, cells: Any) -> InputRow:
        if not isinstance(cells, dict):
            raise SciReadError(
                f'{self.table.name}, {place}: a row must be an object, such as {{"output": "..."}}.'
            )
        try:
            return InputRow(place, to_json_value(cells))
        except RowError as error:
            raise SciReadError(f"{self.table.name}, {place}: {error}") from None
