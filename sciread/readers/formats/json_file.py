"""Rows from JSON and JSONL. The content decides the layout, whatever the file is called."""

import json
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any, TextIO

from sciread.errors import SciReadError
from sciread.platform import shell
from sciread.readers.formats.json_cursor import Cursor
from sciread.readers.formats.paths import Keys, rows_of_item, rows_under, split_path, without_star
from sciread.readers.formats.rows import (
    MAX_COLUMNS,
    MAX_ROW_CHARS,
    MAX_VALUES,
    PANDAS_INDEX,
    TOO_MANY_VALUES,
    InputRow,
    InputTable,
    IsKnownColumn,
    row_too_long,
)

_WRAPPER_KEYS = (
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
"""Keys under which a file's rows usually stand."""


@dataclass
class _Member:
    """One member of the outermost object, in outline."""

    opening: str
    """The first character of its value."""
    scalar: Any = None
    """Its value, where that is no array or object and the import can use its name."""
    inner_keys: list[str] = field(default_factory=list)
    """The first keys of its object. Only the first member's are kept."""
    holds_objects: bool = False
    """Whether it is an array that starts with an object."""
    size: int = 0


_Layout = Callable[[Cursor], Iterator[InputRow]]
"""Reads the rows of a file that is laid out in one way."""


def _rows_in_sequence(cursor: Cursor) -> Iterator[InputRow]:
    """JSONL, or an array of rows."""
    while opening := cursor.peek():
        if opening == "[":
            yield from _rows_of_array(cursor, {})
        else:
            yield cursor.row(f"line {cursor.line}", cursor.value())
            cursor.peek()
            yield from cursor.rows_on_lines()


def _rows_of_array(
    cursor: Cursor, shared: dict[str, Any], header: list[str] | None = None
) -> Iterator[InputRow]:
    """The rows of one array, each with the `shared` cells added. `header` names the cells of a row that is a list."""
    for position in cursor.entries():
        cells = cursor.value()
        if header and isinstance(cells, list) and len(cells) == len(header):
            cells = dict(zip(header, cells, strict=True))
        place, cells = cursor.row(f"item {int(position) + 1}", cells)
        yield InputRow(place, shared | cells)


def _rows_under_key(cursor: Cursor, name: str, shared: dict[str, Any]) -> Iterator[InputRow]:
    """Rows under one key, as in `{"data": [...]}` and pandas' "split" and "table" layouts."""
    header = None
    for key in cursor.entries():
        if key == name:
            yield from _rows_of_array(cursor, shared, header)
        elif isinstance(value := cursor.value(), list) and key == "columns":
            header = [str(column) for column in value]


def _rows_by_id(cursor: Cursor) -> Iterator[InputRow]:
    """A dictionary of rows, whose keys are their ids."""
    for key in cursor.entries():
        place, cells = cursor.row(f'item "{key}"', cursor.value())
        yield InputRow(place, {"id": key} | cells)


def _rows_by_column(cursor: Cursor) -> Iterator[InputRow]:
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
                if (length := length + len(line)) > MAX_ROW_CHARS:
                    raise row_too_long(cursor.table.name, f"item {number}")
                key, cells[column] = json.loads(line)
                offsets[column] = spool.tell()
                keys.add(key)
            if len(keys) > 1:
                raise SciReadError(f"{cursor.table.name}, item {number}: the columns differ in their index.")
            yield cursor.row(f"item {number}", {PANDAS_INDEX: keys.pop()} | cells)


def _items_under(
    cursor: Cursor, name: str, keys: Keys, known: IsKnownColumn, shared: dict[str, Any]
) -> Iterator[InputRow]:
    """The rows under a path in the value that starts here, read an item at a time.

    What stands beside the way is added to `shared`: plain values, and others that the import can use.
    """
    is_array = cursor.peek() == "["
    is_there = is_array or keys != without_star(keys) or not keys
    for key in cursor.entries():
        steps = tuple(key.split("."))
        is_nested = cursor.peek() in ("[", "{")
        if is_there:
            own_key = int(key) + 1 if is_array else key
            item = cursor.row(f"{name} {own_key}", {name: cursor.value()}).cells[name]
            yield from rows_of_item(InputRow("", shared), name, own_key, item, without_star(keys))
        elif is_nested and keys[: len(steps)] == steps:
            yield from _items_under(cursor, key, keys[len(steps) :], known, shared)
        elif (known(key) or not is_nested) and len(shared) < MAX_COLUMNS:
            shared |= cursor.row(key, {key: cursor.value()}).cells
        else:
            cursor.skip()


def _outline(cursor: Cursor, known: IsKnownColumn) -> dict[str, _Member]:
    """The members of the outermost object, found without keeping their values."""
    members = {}
    for key in islice(cursor.entries(), MAX_COLUMNS + 1):
        member = members[key] = _Member(cursor.peek())
        if member.opening not in ("[", "{"):
            value = cursor.value()
            member.scalar = value if known(key) else None
            continue
        for inner in cursor.entries():
            value = cursor.value()
            if member.opening == "{" and len(members) == 1 and member.size < 100:
                member.inner_keys.append(inner)
            elif not member.size and member.opening == "[":
                member.holds_objects = isinstance(value, dict)
            member.size += 1
            if member.size > MAX_VALUES and not isinstance(value, list | dict):
                cursor.fail(f'under "{key}", {TOO_MANY_VALUES} Save a long table as JSONL, a row to a line.')
    return members


def _detect_layout(cursor: Cursor, known: IsKnownColumn, named_jsonl: bool) -> _Layout:
    """Tell how a file lays out its rows. `named_jsonl` says that its name does not end in .json."""
    if cursor.peek() != "{":
        return _rows_in_sequence
    members = _outline(cursor, known)
    too_many_for_columns = len(members) > MAX_COLUMNS
    if not members or (cursor.peek() and not too_many_for_columns):
        return _rows_in_sequence
    openings = {member.opening for member in members.values()}
    same_size = len({member.size for member in members.values()}) == 1
    if openings == {"{"}:
        inner = next(iter(members.values())).inner_keys
        if too_many_for_columns or sum(map(known, inner)) > sum(map(known, members)):
            return _rows_by_id
    object_lists = [name for name, member in members.items() if member.holds_objects]
    if {"columns", "data"} <= members.keys() <= {"columns", "index", "data"}:
        object_lists = ["data"]
    elif same_size and (
        openings == {"{"} or (openings == {"["} and not named_jsonl and object_lists != list(members))
    ):
        return _rows_by_column
    # One row may hold a list of objects too, such as its related papers.
    if len(object_lists) == 1 and (object_lists[0] in _WRAPPER_KEYS or not any(map(known, members))):
        shared = {name: m.scalar for name, m in members.items() if m.opening not in "[{" and known(name)}
        return lambda cursor: _rows_under_key(cursor, object_lists[0], shared)
    if len(object_lists) > 1 and not named_jsonl and not any(map(known, members.keys() - object_lists)):
        longest = sorted(object_lists, key=lambda name: -members[name].size)[:10]
        sizes = ", ".join(f"{name} ({members[name].size:,})" for name in longest)
        raise SciReadError(
            f"{cursor.table.name} has several lists that may hold its rows: {sizes}. "
            f"Name one, as in --rows {shell.quote(longest[0])}"
        )
    if openings in ({"["}, {"{"}) and not named_jsonl:
        sizes = ", ".join(f"{name} has {member.size:,}" for name, member in islice(members.items(), 10))
        raise SciReadError(f"{cursor.table.name}: its columns differ in length: {sizes}.")
    return _rows_in_sequence


def json_table(
    name: str, open_text: Callable[[], AbstractContextManager[TextIO]], known: IsKnownColumn, path: str | None
) -> InputTable:
    """A JSON or JSONL file as a table. `path` says where its rows lie, if the user did."""

    def rows() -> Iterator[InputRow]:
        with open_text() as file:
            yield from (row for row in layout(Cursor(file, table)) if row.cells)

    table = InputTable(name, rows)
    if path:
        keys = split_path(path)
        shared: dict[str, Any] = {}
        with open_text() as file:  # One object may be far longer than a row, so it is read in pieces.
            cursor = Cursor(file, table)
            layout: _Layout = partial(_items_under, name="item", keys=keys, known=known, shared=shared)
            row_count = sum(1 for _ in layout(cursor)) if cursor.peek() == "{" else 0
            if row_count and not cursor.peek():
                return table
    with open_text() as file:
        layout = _detect_layout(Cursor(file, table), known, named_jsonl=not name.lower().endswith(".json"))
    return rows_under(table, path) if path else table
