"""Tables whose columns each hold one type of value, as a release has them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

ColumnType: TypeAlias = "type | list[ColumnType] | dict[str, ColumnType]"
"""`str`, `int`, `float`, `bool` or `date`; `object` for JSON written as text; `[type]` for a list; or a record."""


@dataclass(frozen=True)
class TypedTable:
    """A table's name, columns and keys."""

    name: str
    columns: Mapping[str, ColumnType]
    key: tuple[str, ...]
    refers_to: Mapping[str, str] = field(default_factory=dict)
    """For each column that holds the `id` of a row of another table, that table's name."""
    searched: tuple[str, ...] = ()
    """The columns of full-text search."""

    @property
    def file(self) -> str:
        return f"{self.name}.jsonl"
