"""What an import has seen so far, in a temporary file, so that its memory does not grow with its input."""

import pickle
import sqlite3
from collections.abc import Iterator
from typing import Any

from sciread.store.connection import StoreError

_IN_MEMORY = 40_000_000
"""Bytes, with each entry counting for `_ENTRY` more."""
_ENTRY = 300


class Ledger:
    """Plain values by topic and name. The latest stay in memory, so a small import never needs the file."""

    def __init__(self) -> None:
        self._recent: dict[tuple[str, str], bytes] = {}
        self._size = 0
        self._file: sqlite3.Connection | None = None

    def close(self) -> None:
        if self._file:
            self._file.close()

    def get(self, topic: str, name: str) -> Any:
        value = self._recent.get((topic, name))
        if value is None and self._file:
            sql = "SELECT value FROM seen WHERE topic = ? AND name = ?"
            row = self._file.execute(sql, (topic, name)).fetchone()
            value = row and row[0]
        return value and pickle.loads(value)

    def put(self, topic: str, name: str, value: Any) -> None:
        packed = self._recent[topic, name] = pickle.dumps(value)
        self._size += _ENTRY + len(name) + len(packed)
        if self._size > _IN_MEMORY:
            self._spill()

    def items(self, topic: str) -> Iterator[tuple[str, Any]]:
        """In the order in which the names first came."""
        if self._file is None:
            found = [(name, value) for (kind, name), value in self._recent.items() if kind == topic]
            yield from ((name, pickle.loads(value)) for name, value in found)
            return
        after = 0
        sql = "SELECT rowid, name, value FROM seen WHERE +topic = ? AND rowid > ? ORDER BY rowid LIMIT 1000"
        self._spill()
        while page := self._file.execute(sql, (topic, after)).fetchall():
            yield from ((name, pickle.loads(value)) for _, name, value in page)
            after = page[-1][0]

    def _spill(self) -> None:
        try:
            if self._file is None:
                self._file = sqlite3.connect("")
                self._file.executescript(
                    "PRAGMA journal_mode = OFF; PRAGMA cache_size = -32000;"
                    " CREATE TABLE seen (topic TEXT, name TEXT, value BLOB, PRIMARY KEY (topic, name))"
                )
            self._file.executemany(
                "INSERT INTO seen VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value",
                ((*key, value) for key, value in self._recent.items()),
            )
        except sqlite3.Error as error:
            raise StoreError(
                f"The temporary folder cannot be written ({error}). Set TMPDIR to another."
            ) from None
        self._recent.clear()
        self._size = 0
