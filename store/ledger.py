"""What an import has seen so far, in a temporary file, so that its memory does not grow with its input."""

import pickle
import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar, cast

from sciread.store.connection import StoreError

T = TypeVar("T")

_MAX_MEMORY_BYTES = 40_000_000
_ENTRY_BYTES = 600
"""About what an entry of a few short values takes in memory."""


@dataclass(frozen=True)
class LedgerTopic(Generic[T]):
    """One table of the ledger, whose values are of type `T`. No two topics may have the same name."""

    name: str
    may_be_long: bool = False
    """Whether its values hold users' texts, so that each must be measured."""


class Ledger:
    """Values by topic and key. The latest stay in memory, so a small import never needs the file."""

    def __init__(self) -> None:
        self._recent: dict[tuple[str, str], object] = {}
        self._size = 0
        self._file: sqlite3.Connection | None = None

    def close(self) -> None:
        if self._file:
            self._file.close()

    def get(self, topic: LedgerTopic[T], key: str) -> T | None:
        """The value, or None if there is none. After changing it, `put` it back."""
        value = self._recent.get((topic.name, key))
        if value is None and self._file:
            sql = "SELECT value FROM seen WHERE topic = ? AND name = ?"
            row = self._file.execute(sql, (topic.name, key)).fetchone()
            value = pickle.loads(row[0]) if row else None
        return cast("T | None", value)

    def put(self, topic: LedgerTopic[T], key: str, value: T) -> None:
        self._recent[topic.name, key] = value
        self._size += _ENTRY_BYTES + len(key) + (len(pickle.dumps(value)) if topic.may_be_long else 0)
        if self._size > _MAX_MEMORY_BYTES:
            self._spill()

    def items(self, topic: LedgerTopic[T]) -> Iterator[tuple[str, T]]:
        """A topic's keys and values, in the order in which the keys first came."""
        if self._file is None:
            found = [(key, value) for (name, key), value in self._recent.items() if name == topic.name]
            yield from cast("list[tuple[str, T]]", found)
            return
        after = 0
        sql = "SELECT rowid, name, value FROM seen WHERE +topic = ? AND rowid > ? ORDER BY rowid LIMIT 1000"
        self._spill()
        while page := self._file.execute(sql, (topic.name, after)).fetchall():
            yield from ((key, pickle.loads(value)) for _, key, value in page)
            after = page[-1][0]

    def _spill(self) -> None:
        """Move what is in memory to the file."""
        try:
            if self._file is None:
                self._file = sqlite3.connect("")
                self._file.executescript(
                    "PRAGMA journal_mode = OFF; PRAGMA cache_size = -32000;"
                    " CREATE TABLE seen (topic TEXT, name TEXT, value BLOB, PRIMARY KEY (topic, name))"
                )
            self._file.executemany(
                "INSERT INTO seen VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value",
                ((*key, pickle.dumps(value)) for key, value in self._recent.items()),
            )
        except sqlite3.Error as error:
            raise StoreError(
                f"The temporary folder cannot be written ({error}). Set TMPDIR to another."
            ) from None
        self._recent.clear()
        self._size = 0
