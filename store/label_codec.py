"""The codec between a `Label` and a row of named values, for the log and for rescue files.

It follows the fields of `Label` and their types, so a new field needs a column and nothing here.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import MISSING, fields
from operator import itemgetter
from typing import Any, get_args, get_origin, get_type_hints

from sciread.records.labels import Label
from sciread.records.units import Place, Unit
from sciread.store.connection import SqlRow, to_json

_TYPES = get_type_hints(Label)
COLUMNS = ", ".join(_TYPES)
"""What a query must select for `decode`, in any order."""
PLACE_COLUMNS = (*Unit._fields, "question")
"""The columns that make up a `Place`, in the log and in every table that names one."""


def place_in(row: SqlRow) -> Place:
    """The place in a row that has `PLACE_COLUMNS`."""
    return Place(Unit._make(row[name] for name in Unit._fields), row["question"])


def _decoder(kind: Any) -> Callable[[Any], Any] | None:
    """How a stored value becomes one of this type. None where SQLite and JSON give it back as it was."""
    if kind is bool or bool in get_args(kind):
        return lambda value: None if value is None else bool(value)
    if get_origin(kind) is not tuple:
        return None
    make_item = getattr(get_args(kind)[0], "_make", lambda item: item)

    def decode_tuple(value: str | list[Any]) -> tuple[Any, ...]:
        if value == "[]":  # Nearly always, and a report decodes millions.
            return ()
        # Rescue files of format 2 hold the list itself.
        return tuple(map(make_item, json.loads(value) if isinstance(value, str) else value))

    return decode_tuple


_DECODERS = [(index, decoder) for index, kind in enumerate(_TYPES.values()) if (decoder := _decoder(kind))]
_DEFAULTS = {field.name: field.default for field in fields(Label) if field.default is not MISSING}
_pick_by_name = itemgetter(*_TYPES)


def encode(label: Label) -> dict[str, Any]:
    """Every field under its name, with tuples as JSON."""
    values = {name: getattr(label, name) for name in _TYPES}
    return {name: to_json(value) if isinstance(value, tuple) else value for name, value in values.items()}


def decode(row: SqlRow) -> Label:
    """The label in a row of the log. Other columns are ignored, and a missing one is an error."""
    return next(decode_all([row]))


def decode_all(rows: Iterable[SqlRow]) -> Iterator[Label]:
    """The labels in the rows of one query. Their columns are found once, since a row is slow to index by name."""
    pick = None
    for row in rows:
        pick = pick or itemgetter(*map(row.keys().index, _TYPES))
        yield _make_label(list(pick(row)))


def decode_fields(stored: Mapping[str, Any]) -> Label:
    """The label with these encoded fields. One that an older sciread did not write gets its default."""
    return _make_label(list(_pick_by_name({**_DEFAULTS, **stored})))


def _make_label(values: list[Any]) -> Label:
    for index, decoder in _DECODERS:
        values[index] = decoder(values[index])
    return Label(*values)
