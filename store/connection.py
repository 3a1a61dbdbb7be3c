"""One connection to a study: short transactions, paged reads, and errors that say what to do."""

from __future__ import annotations

import json
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal, TypeVar

from sciread.errors import SciReadError
from sciread.platform import shell

SqlRow = sqlite3.Row
Parameters = Sequence[Any] | dict[str, Any]
OnConflict = Literal["ABORT", "IGNORE", "REPLACE"]
"""What an insert does with a row whose key is taken, in SQLite's words."""
T = TypeVar("T")

BUSY_TIMEOUT = 600.0
"""Seconds to wait for another process's transaction. Ours last milliseconds, but a backup is one read."""
_RETRY_SECONDS = 0.003
_LONG_TEXT_CHARS = 4_000
_encode_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class StoreError(SciReadError):
    """The file could not be read or written. The same call may work once the cause is mended."""


def to_json(value: object) -> str:
    """A value as the compact JSON that the study stores."""
    if isinstance(value, str) and len(value) > _LONG_TEXT_CHARS:
        import pydantic_core  # Writes the same six times as fast, but takes a while to load.

        return pydantic_core.to_json(value).decode()
    if isinstance(value, tuple | dict) and not value:
        return "[]" if isinstance(value, tuple) else "{}"
    return _encode_json(value)


def file_uri(path: Path) -> str:
    """A file's address as SQLite takes it: the server of a Windows share belongs in the path, not the host."""
    uri = path.absolute().as_uri()
    return uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)


def _is_busy(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")


def _error_message(path: Path, error: sqlite3.Error) -> str:
    from sciread.store.permissions import why_unwritable

    name = getattr(error, "sqlite_errorname", "")
    if name == "SQLITE_FULL":
        return f"The disk that holds {path} is full. Free some space there."
    if name == "SQLITE_NOTADB":
        return f"{path} is not a sciread study."
    if name.startswith("SQLITE_CORRUPT"):
        return f"{path} is damaged. Keep a copy of it, then run: sciread check {shell.quote(path)}"
    if name == "SQLITE_READONLY_DBMOVED":
        return f"{path} was moved or replaced while it was open."
    if _is_busy(error):
        return f"Another program has kept {path} to itself for too long. Close it there."
    if name.startswith(("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_PERM")):
        return why_unwritable(path) or f"{path} is read-only, or its folder is."
    if name.startswith("SQLITE_IOERR"):
        return f"{path} could not be read or written. Check free space, your quota and the network mount."
    return f"{path}: {error}"


class Store:
    """An open study file.

    Use it on the thread that made it. Outside `write` and `read`, each statement commits.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        with self.translating_errors():
            # SQLite's own waiting backs off to 100 ms and would lose every race against a busy
            # import, so `rows` does the waiting.
            self.connection = sqlite3.connect(
                f"{file_uri(path)}?mode=rw", uri=True, timeout=0.02, isolation_level=None
            )
        self.connection.row_factory = SqlRow
        try:
            # With a rollback journal a commit is the journal's deletion, which only EXTRA syncs.
            self.rows("PRAGMA synchronous = EXTRA")
            self.rows("PRAGMA fullfsync = ON")  # On macOS, a plain sync stops at the drive's cache.
            self.rows("PRAGMA foreign_keys = ON")
            # Spilling the cache would lock readers out for the rest of the transaction.
            self.rows("PRAGMA cache_spill = 16384")
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Store:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.connection.close()

    @contextmanager
    def translating_errors(self) -> Iterator[None]:
        """Raise SQLite's errors as `StoreError`, except those that mean a mistake in our own code."""
        try:
            yield
        except (sqlite3.ProgrammingError, sqlite3.InterfaceError):
            raise
        except sqlite3.Error as error:
            raise StoreError(_error_message(self.path, error)) from error

    def rows(self, sql: str, parameters: Parameters = ()) -> list[SqlRow]:
        """Run a statement and return all its rows, waiting while the file is busy. No lock outlives the call."""
        with self.translating_errors():
            deadline = time.monotonic() + BUSY_TIMEOUT
            while True:
                try:
                    return self.connection.execute(sql, parameters).fetchall()
                except sqlite3.OperationalError as error:
                    if not _is_busy(error) or time.monotonic() > deadline:
                        raise
                    time.sleep(_RETRY_SECONDS)

    def row(self, sql: str, parameters: Parameters = ()) -> SqlRow | None:
        """The first row, or None."""
        return next(iter(self.rows(sql, parameters)), None)

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first column of the first row, or None."""
        row = self.row(sql, parameters)
        return None if row is None else row[0]

    def column(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        """The first column of every row."""
        return [row[0] for row in self.rows(sql, parameters)]

    def pages(
        self, sql: str, parameters: Mapping[str, Any] | None = None, size: int = 2000
    ) -> Iterator[SqlRow]:
        """Stream a large result, one short read a page.

        `sql` must select a unique, positive `position`, require `position > :after` and order by it.
        """
        after = 0
        while True:
            page = self.rows(f"{sql} LIMIT {size}", {**(parameters or {}), "after": after})
            yield from page
            if len(page) < size:
                return
            after = page[-1]["position"]

    def execute(self, sql: str, parameters: Parameters = ()) -> int:
        """Write, inside the open `write` or as one of its own. Returns the number of rows changed."""
        with self.write():
            return self.connection.execute(sql, parameters).rowcount

    def insert(self, table: str, rows: Iterable[Mapping[str, Any]], conflict: OnConflict = "ABORT") -> int:
        """Insert rows that share their column names. Returns how many were written."""
        listed = list(rows)
        if not listed:
            return 0
        names = list(listed[0])
        sql = f"INSERT OR {conflict} INTO {table} ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})"
        with self.write():
            return self.connection.executemany(
                sql, ([row[name] for name in names] for row in listed)
            ).rowcount

    @contextmanager
    def write(self) -> Iterator[None]:
        """A write transaction: all or nothing, and durable once the block ends.

        Keep it short. An inner one joins the outer.
        """
        if self.connection.in_transaction:
            with self.translating_errors():
                yield
        else:
            with self._transaction("BEGIN IMMEDIATE"):
                yield

    @contextmanager
    def read(self) -> Iterator[None]:
        """A read transaction, in which several reads see one state. It holds up every writer, so keep it short."""
        if self.connection.in_transaction:
            yield
        else:
            with self._transaction("BEGIN"):
                yield

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        with self.translating_errors():
            try:
                self.rows(begin)
                yield
                self.rows("COMMIT")
            finally:
                self.roll_back()

    def roll_back(self) -> None:
        """Give up the open transaction, if any.

        Ctrl-C at the very edge of a `with` block skips the block's end, which Python then runs late,
        perhaps after `close`.
        """
        with suppress(sqlite3.ProgrammingError):
            self.connection.rollback()

    def consistent(self, load: Callable[[], T]) -> T:
        """Call `load`, a long paged read, until no import or protocol comes or goes meanwhile."""
        state = "SELECT id FROM batches WHERE state = 'done' UNION ALL SELECT id FROM protocols"
        while True:
            before = self.column(state)
            result = load()
            if self.column(state) == before:
                return result
