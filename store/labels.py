"""The append-only log of labels."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import replace

from sciread.records.labels import Label, Mark
from sciread.store.connection import SqlRow, Store, to_json

_COLUMNS = (
    "output, claim, annotator, question, value, kind, note, spans, revision, id, time, seconds, wording,"
    " shown, scores_seen"
)


def append(store: Store, labels: Iterable[Label], batch: int = 0) -> list[Label]:
    """Add new answers, each one revision above the highest in its slot. Returns them as stored.

    An entry whose id is already in the log is left out, so a call can be repeated after a failure.
    """
    stored = []
    with store.write():
        for label in labels:
            highest = store.value(
                "SELECT max(revision) FROM label_log"
                " WHERE output = ? AND annotator = ? AND question = ? AND claim = ? AND kind = ?",
                [label.output, label.annotator, label.question, label.claim, label.kind],
            )
            if highest is not None and highest >= label.revision:
                label = replace(label, revision=highest + 1)
            if restore(store, [label], batch):
                stored.append(label)
    return stored


def restore(store: Store, labels: Iterable[Label], batch: int = 0) -> int:
    """Add entries exactly as they are: the union of two logs. Returns how many were new."""
    names = _COLUMNS.split(", ")
    rows = (
        {**{name: getattr(label, name) for name in names}, "spans": to_json(label.spans), "batch": batch}
        for label in labels
    )
    return store.insert("label_log", rows, "IGNORE")


def current(store: Store, annotator: str | None = None) -> Iterator[Label]:
    """The entry that counts in each slot, of every kind. One that was taken back has the value None."""
    return _stream(store, "labels", annotator)


def history(store: Store, annotator: str | None = None) -> Iterator[Label]:
    """Every entry, in the order in which this file got them."""
    return _stream(store, "history", annotator)


def of_outputs(store: Store, keys: Iterable[str], annotator: str | None = None) -> list[Label]:
    """The entries that count on some outputs, of every kind."""
    rows = store.rows(
        f"SELECT {_COLUMNS} FROM labels WHERE output IN (SELECT value FROM json_each(:keys))"
        " AND (:annotator IS NULL OR annotator = :annotator) ORDER BY position",
        {"keys": to_json(list(keys)), "annotator": annotator},
    )
    return [from_row(row) for row in rows]


def of_slot(store: Store, output: str, claim: int, annotator: str, question: str, kind: str) -> list[Label]:
    """Every entry of one slot. The last one counts."""
    rows = store.rows(
        f"SELECT {_COLUMNS} FROM history WHERE output = ? AND claim = ? AND annotator = ? AND question = ?"
        " AND kind = ? ORDER BY revision, id",
        [output, claim, annotator, question, kind],
    )
    return [from_row(row) for row in rows]


def any_on(store: Store, output: str) -> bool:
    return store.row("SELECT 1 FROM history WHERE output = ? LIMIT 1", [output]) is not None


def annotators(store: Store) -> list[str]:
    """Everyone, and every model, with an entry in the log."""
    names: list[str] = []
    while (
        name := store.value(
            "SELECT annotator FROM history WHERE annotator > ? ORDER BY 1 LIMIT 1",
            [names[-1] if names else ""],
        )
    ) is not None:
        names.append(name)
    return names


def set_aside(store: Store) -> set[str]:
    """The annotators whose labels stay out of the results."""
    return set(store.column("SELECT annotator FROM set_aside"))


def values_used(store: Store) -> dict[str, set[str]]:
    """For each question in the log, every answer that it was ever given."""
    used: dict[str, set[str]] = {}
    for question, value in store.rows("SELECT DISTINCT question, value FROM history"):
        used.setdefault(question, set()).update(() if value is None else (value,))
    return used


def note_sightings(store: Store, annotator: str, outputs: Iterable[str]) -> None:
    """Record that someone had these outputs' scores or flags in view."""
    store.execute(
        "INSERT OR IGNORE INTO sightings SELECT key, ? FROM output_rows"
        " WHERE key IN (SELECT value FROM json_each(?))",
        [annotator, to_json(list(outputs))],
    )


def has_seen_scores(store: Store, annotator: str, output: str) -> bool:
    return bool(
        store.row(
            "SELECT 1 FROM sightings WHERE output = :output AND annotator = :annotator UNION ALL"
            " SELECT 1 FROM history WHERE output = :output AND annotator = :annotator AND scores_seen = 'yes'",
            {"output": output, "annotator": annotator},
        )
    )


def _stream(store: Store, view: str, annotator: str | None) -> Iterator[Label]:
    whose = "" if annotator is None else "AND annotator = :annotator"
    sql = f"SELECT {_COLUMNS}, position FROM {view} WHERE position > :after {whose} ORDER BY position"
    return map(from_row, store.pages(sql, {"annotator": annotator}, size=5000))


def from_row(row: SqlRow) -> Label:
    values = list(row[:15])
    values[7] = () if values[7] == "[]" else tuple(Mark(*mark) for mark in json.loads(values[7]))
    return Label(*values)
