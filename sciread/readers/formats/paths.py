"""Paths into nested cells, such as `choices.0.message.content`, and the rows that lie under one."""

import re
from collections.abc import Iterator
from typing import Any

from sciread.errors import SciReadError
from sciread.readers.formats.literals import read_printed
from sciread.readers.formats.rows import KEY_COLUMN, InputRow, InputTable, RowError, is_blank

Keys = tuple[str, ...]
"""A path, cut at its dots. Several in a row may make up one key that has dots itself."""
EVERY_ITEM = "*"
ABSENT: Any = object()
"""What a path gives where it leads nowhere. A key that is there and empty gives None."""
_POSITION = re.compile(r"-?\d{1,9}")


def split_path(path: str) -> Keys:
    """The keys of a path, in which `a[0]` may stand for `a.0`."""
    return tuple(re.sub(r"\[(-?\d+|\*)\]", r".\1", path).split("."))


def unprinted(value: Any) -> Any:
    """The list or dictionary that was printed into a text cell, or else the value itself."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        printed = read_printed(value)
        return value if printed is None else printed
    return value


def _steps(value: Any, keys: Keys) -> Iterator[tuple[str, Any, Keys]]:
    """Each way to take one step along a path: the key taken, what it holds, and the keys that remain."""
    if isinstance(value, dict):
        for end in range(1, len(keys) + 1):
            if (name := ".".join(keys[:end])) in value:
                yield name, value[name], keys[end:]
    elif (
        isinstance(value, list) and _POSITION.fullmatch(keys[0]) and -len(value) <= int(keys[0]) < len(value)
    ):
        yield keys[0], value[int(keys[0])], keys[1:]


def follow(value: Any, keys: Keys) -> Any:
    """What a path leads to, or `ABSENT`. `*` gives a list or dictionary with what each item leads to."""
    if not keys:
        return value
    value = unprinted(value)
    for _, inner, rest in _steps(value, keys):
        if (found := follow(inner, rest)) is not ABSENT:
            return found
    if keys[0] != EVERY_ITEM or not isinstance(value, list | dict):
        return ABSENT
    each = {key: follow(item, keys[1:]) for key, item in _entries(value)}
    if all(item is ABSENT for item in each.values()):
        return ABSENT
    each = {key: None if item is ABSENT else item for key, item in each.items()}
    return each if isinstance(value, dict) else list(each.values())


def _entries(value: list[Any] | dict[str, Any]) -> Iterator[tuple[str | int, Any]]:
    """The items of a dictionary by their keys, or of a list by their places from 1."""
    return iter(value.items()) if isinstance(value, dict) else enumerate(value, 1)


def rows_of_item(outer: InputRow, name: str, key: str | int, item: Any, keys: Keys) -> Iterator[InputRow]:
    """The rows in one item of the list or dictionary `name`: the item itself, or those under `keys` in it.

    Each also has the cells of the row around it. One whose name the item has too becomes `parent.NAME`.
    """
    item = unprinted(item)
    own = item if isinstance(item, dict) else {name: item}
    cells = {f"parent.{column}" if column in own else column: cell for column, cell in outer.cells.items()}
    if KEY_COLUMN in cells:
        cells["parent.key"] = cells.pop(KEY_COLUMN)
    row = InputRow(f"{outer.place}, {name} {key}".removeprefix(", "), {**cells, **own, KEY_COLUMN: key})
    if keys:
        yield from _rows_in(row, name, item, keys)
    elif item is not None:
        yield row


def _rows_in(row: InputRow, name: str, value: Any, keys: Keys) -> Iterator[InputRow]:
    """The rows under `keys` in `value`, which is `name` in `row`. A list on the way gives each of its items."""
    value = unprinted(value)
    if keys and (step := next(_steps(value, keys), None)):
        inner_name, inner, rest = step
        if isinstance(value, dict):  # What stands beside the way goes with the rows.
            cells = {column: cell for column, cell in {**row.cells, **value}.items() if column != inner_name}
            row, name = InputRow(row.place, cells), inner_name
        yield from _rows_in(row, name, inner, rest)
    elif isinstance(value, list) or (isinstance(value, dict) and keys[:1] in ((), (EVERY_ITEM,))):
        for key, item in _entries(value):
            yield from rows_of_item(row, name, key, item, without_star(keys))
    elif not keys and not is_blank(value):
        yield from rows_of_item(row, name, 1, value, ())


def without_star(keys: Keys) -> Keys:
    """A path without the `*` that may stand for the items which are being gone through anyway."""
    return keys[1:] if keys[:1] == (EVERY_ITEM,) else keys


def _with_own_items(rows: list[InputRow], names: list[str]) -> Iterator[InputRow]:
    """The rows of one list, each with only its own item of the lists that run beside it."""
    lists = {name: unprinted(rows[0].cells.get(name)) for name in names if rows}
    for name, items in lists.items():
        if not isinstance(items, list) or len(items) != len(rows):
            raise RowError(f"{name} is not a list with one item for each of its {len(rows)} rows.")
    for number, row in enumerate(rows):
        yield InputRow(row.place, row.cells | {name: items[number] for name, items in lists.items()})


def rows_under(table: InputTable, path: str) -> InputTable:
    """A table with a row for each item under a path in the rows of another.

    The path may be followed by the names of lists that run beside it, after commas.
    """
    first, *beside = (name.strip() for name in path.split(","))
    keys = without_star(split_path(first))

    def rows() -> Iterator[InputRow]:
        columns: list[str] = []
        is_found = False
        for outer in table.rows():
            try:
                found = _rows_in(outer, "item", outer.cells, keys) if keys else iter([outer])
                for row in _with_own_items(list(found), beside) if beside else found:
                    is_found = True
                    yield row
            except RowError as error:
                raise SciReadError(f"{table.name}, {outer.place}: {error}") from None
            columns = columns or list(outer.cells)[:30]
        if not is_found:
            raise SciReadError(
                f"{table.name}: --rows {path} leads to no rows. The file has: {', '.join(columns)}."
            )

    return InputTable(table.name, rows, sheet=table.sheet, semicolons=table.semicolons, notes=table.notes)
