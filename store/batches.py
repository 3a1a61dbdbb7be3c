"""Imports as batches of rows: written in short transactions, made visible by one last commit, and removable."""

import os
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from sciread.errors import NothingChangedError, SciReadError
from sciread.progress import on_wait
from sciread.records.keys import now
from sciread.store import labels, settings
from sciread.store.connection import SqlRow, Store, StoreError

RECEIPTS_SETTING = "imported_files"
"""The setting by which a repeated import is known, and skipped."""
_HEARTBEAT_TIMEOUT_SECONDS = 600.0
"""Seconds without a write after which an import counts as dead, even if its process cannot be seen to be."""
_POLL_SECONDS = 0.05
_TABLES = ("label_log", "score_rows", "output_rows", "field_rows", "paper_rows")
"""The tables that an import writes, in the order in which their rows can be deleted."""
# "batch > 0" lets SQLite use the partial index on scores.
_IN_BATCH = "batch = ? AND batch > 0"

_own_imports: dict[tuple[Path, int], int] = {}
"""The imports that this process has open, by study and id, each with the thread that runs it."""


@dataclass
class Batch:
    """An open import. Give `id` to the store's writers inside `write`."""

    store: Store
    id: int
    summary: str = ""
    """What the import brought, in words, for the list of imports."""
    _next_write: float = 0.0

    @contextmanager
    def write(self) -> Iterator[None]:
        """One short transaction of the import. About 1 MB or 1,000 rows is a good size."""
        time.sleep(max(0.0, self._next_write - time.monotonic()))
        with self.store.write():
            still_open = self.store.execute(
                "UPDATE batches SET heartbeat = ? WHERE id = ? AND state = 'open'", [time.time(), self.id]
            )
            if not still_open:
                raise SciReadError("Another import took over after this one fell silent. Run it again.")
            yield
        self._next_write = time.monotonic() + 0.01  # A gap in which annotators' answers get in.

    @contextmanager
    def finish(self) -> Iterator[None]:
        """The import's last commit. What the block writes, such as a protocol, appears with the rows."""
        with self.write():
            yield
            labelled = self.store.column(
                f"SELECT id FROM output_rows WHERE replaced_by = ? AND {labels.is_labelled('output_rows.key')} LIMIT 5",
                [self.id],
            )
            if labelled:
                raise NothingChangedError(
                    f"The file has new text for outputs that have labels ({', '.join(labelled)}). "
                    "Give the new text another id. Nothing was imported."
                )
            if self._has_rows():
                self.store.execute(
                    "UPDATE batches SET state = 'done', summary = ? WHERE id = ?", [self.summary, self.id]
                )
            else:
                self.store.execute("DELETE FROM batches WHERE id = ?", [self.id])

    def _has_rows(self) -> bool:
        return any(
            self.store.row(f"SELECT 1 FROM {table} WHERE {_IN_BATCH} LIMIT 1", [self.id]) for table in _TABLES
        )


@dataclass(frozen=True)
class Import:
    """A finished import, as the list of imports shows it."""

    id: int
    kind: str
    file: str
    time: str
    summary: str


@contextmanager
def begin(store: Store, kind: str, file: str) -> Iterator[Batch]:
    """Open an import. Unless the block reaches the end of `Batch.finish`, its rows are cleared away.

    One import runs at a time, so what it checked against the study still holds when it finishes. Another
    waits its turn.
    """
    study = store.path.resolve()
    with ExitStack() as stack:
        with _turn(store):
            batch_id = store.value(
                "INSERT INTO batches (kind, file, state, time, host, pid, heartbeat)"
                " VALUES (?, ?, 'open', ?, ?, ?, ?) RETURNING id",
                [kind, file, now(), socket.gethostname(), os.getpid(), time.time()],
            )
            stack.callback(_own_imports.pop, (study, batch_id), None)
            _own_imports[study, batch_id] = threading.get_ident()
        try:
            _delete_dropped(store)
            yield Batch(store, batch_id)
        finally:
            # After Ctrl-C, or on a full disk, the rows stay hidden, and the next import clears them.
            interrupted = isinstance(sys.exception(), KeyboardInterrupt)
            with suppress(StoreError):
                drop = "UPDATE batches SET state = 'dropped' WHERE id = ? AND state = 'open'"
                if store.execute(drop, [batch_id]) and not interrupted:
                    _delete_dropped(store)


def finished_imports(store: Store) -> list[Import]:
    """The finished imports, oldest first."""
    rows = store.rows("SELECT id, kind, file, time, summary FROM batches WHERE state = 'done' ORDER BY id")
    return [Import(*row) for row in rows]


def remove(store: Store, number: int) -> None:
    """Take back a finished import that has no labels, after any that is running. What it replaced comes back."""
    with _turn(store):
        if not store.row("SELECT 1 FROM batches WHERE id = ? AND state = 'done'", [number]):
            raise SciReadError(f"{store.path} has no import {number}.")
        label_count = store.value(
            "SELECT count(*) FROM history WHERE batch = :n"
            " OR output IN (SELECT key FROM output_rows WHERE batch = :n)"
            " OR other IN (SELECT key FROM output_rows WHERE batch = :n)",
            {"n": number},
        )
        if label_count:
            raise SciReadError(
                f"Import {number} has labels ({label_count:,}), and labels are never deleted. Nothing was removed."
            )
        replacing_import = store.value(
            "SELECT replaced_by FROM output_rows WHERE batch = :n AND replaced_by NOT IN hidden"
            " AND replaced_by IS NOT NULL LIMIT 1",
            {"n": number},
        )
        if replacing_import:
            raise SciReadError(
                f"Import {replacing_import} replaced outputs of import {number}. Remove {replacing_import} first."
            )
        dependent_output = store.value(
            "SELECT o.id FROM paper_rows p JOIN output_rows o ON o.paper = p.key"
            " WHERE p.batch = :n AND o.batch != :n AND o.batch NOT IN hidden LIMIT 1",
            {"n": number},
        )
        if dependent_output:
            raise SciReadError(
                f"Other outputs, such as {dependent_output}, belong to papers of import {number}. Remove those first."
            )
        store.execute("UPDATE batches SET state = 'dropped' WHERE id = ?", [number])
        _forget_what_names_outputs(store, number)
        # Any file may have rows that went with this import, even one that came in while we waited.
        settings.put(store, RECEIPTS_SETTING, {})
    _delete_dropped(store)


def _forget_what_names_outputs(store: Store, number: int) -> None:
    """Delete what rests on an import's outputs and no foreign key takes along: a second side, and key points."""
    store.execute(
        "DELETE FROM known_answers WHERE other IN (SELECT key FROM output_rows WHERE batch = ?)", [number]
    )
    store.execute(
        "DELETE FROM fixed_points WHERE NOT EXISTS (SELECT 1 FROM output_rows o"
        " WHERE o.paper = fixed_points.paper AND o.task = fixed_points.task AND o.batch NOT IN hidden)"
    )


def changed_fields(store: Store, number: int) -> Iterator[tuple[str, str]]:
    """The (paper key, field) pairs that an import wrote on papers that were there before it."""
    for row in store.pages(
        "SELECT f.position, f.paper, f.name FROM field_rows f JOIN paper_rows p ON p.key = f.paper"
        " WHERE f.batch = :n AND p.batch != :n AND f.position > :after ORDER BY f.position",
        {"n": number},
    ):
        yield row["paper"], row["name"]


def running_import(store: Store) -> SqlRow | None:
    """The row of the import that is open, unless there is none or its process has died."""
    found = store.rows("SELECT * FROM batches WHERE state = 'open'")
    return next((other for other in found if _is_running(store, other)), None)


@contextmanager
def _turn(store: Store) -> Iterator[None]:
    """A write transaction that begins once no import is running. Dead imports are dropped in it."""
    has_told = False
    while True:
        while other := running_import(store):
            what = f"{'merge' if other['kind'] == 'merge' else 'import'} of {other['file']}"
            if _own_imports.get((store.path.resolve(), other["id"])) == threading.get_ident():
                raise SciReadError(
                    f"The {what} is running in {store.path}, and another cannot start inside it."
                )
            if not has_told:
                on_wait.get()(
                    f"Waiting for the {what} into {store.path} to finish "
                    f"(process {other['pid']} on {other['host']}). Ctrl-C stops only this command."
                )
                has_told = True
            time.sleep(_POLL_SECONDS)
        with store.write():
            if not running_import(store):  # Else another that waited was quicker.
                store.execute("UPDATE batches SET state = 'dropped' WHERE state = 'open'")
                yield
                return


def _delete_dropped(store: Store) -> None:
    """Delete the rows of dropped imports, a few at a time, and bring back the outputs that they replaced."""
    for batch_id in store.column("SELECT id FROM batches WHERE state = 'dropped'"):
        store.execute("UPDATE output_rows SET replaced_by = NULL WHERE replaced_by = ?", [batch_id])
        for table in _TABLES:
            while store.execute(
                f"DELETE FROM {table} WHERE rowid IN (SELECT rowid FROM {table} WHERE {_IN_BATCH} LIMIT 500)",
                [batch_id],
            ):
                time.sleep(0.005)  # A gap in which annotators' answers get in.
        store.execute("DELETE FROM batches WHERE id = ?", [batch_id])


def _is_running(store: Store, batch: SqlRow) -> bool:
    is_here = batch["host"] == socket.gethostname()
    if (
        is_here and batch["pid"] == os.getpid()
    ):  # The number may have been a dead process's, as in a container.
        return (store.path.resolve(), batch["id"]) in _own_imports
    if time.time() - batch["heartbeat"] > _HEARTBEAT_TIMEOUT_SECONDS:
        return False
    return not (is_here and _has_ended(batch["pid"]))


def _has_ended(pid: int) -> bool:
    """Whether a process of this host is known to have ended. On Windows, signal 0 would not merely ask."""
    if os.name != "posix":
        return False
    with suppress(OSError):  # A killed process keeps its number, in state Z, until its parent asks after it.
        if Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2].startswith(b"Z"):
            return True
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return False
