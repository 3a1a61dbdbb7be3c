"""The append-only log of labels.

An entry holds its option's text as it was shown. Every read here gives the text that the option has today,
and an `others_seen` that allows for looks which the screen could not know of.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from sciread.records.labels import SLOT_FIELDS, Label, Slot
from sciread.store import answer_sightings, protocols
from sciread.store.connection import SqlRow, Store, to_json
from sciread.store.label_codec import COLUMNS, decode_all, encode

_IN_SLOT = " AND ".join(f"{name} = :{name}" for name in SLOT_FIELDS)


def equal_in(columns: Iterable[str], first: str, second: str) -> str:
    """The SQL condition that the rows of two aliases agree in some columns, such as `SLOT_FIELDS`."""
    return " AND ".join(f"{first}.{name} = {second}.{name}" for name in columns)


def append(store: Store, labels: Iterable[Label], batch: int = 0) -> list[Label]:
    """Add new answers, each one revision above the highest in its slot. Returns them as stored.

    An entry whose id is already in the log is left out, so a call can be repeated after a failure.
    """
    stored = []
    with store.write():
        for label in labels:
            highest = store.value(
                f"SELECT max(revision) FROM label_log WHERE {_IN_SLOT}", label.slot.label_fields()
            )
            if highest is not None and highest >= label.revision:
                label = replace(label, revision=highest + 1)
            if restore(store, [label], batch):
                stored.append(label)
    return stored


def restore(store: Store, labels: Iterable[Label], batch: int = 0) -> int:
    """Add entries exactly as they are, as for the union of two logs. Returns how many were new."""
    return store.insert("label_log", ({**encode(label), "batch": batch} for label in labels), "IGNORE")


def current(store: Store, annotator: str | None = None) -> Iterator[Label]:
    """The entry that counts in each slot, of every kind, unless an answer of a later round has taken its place.

    One that was taken back has the value None, and the answer of an earlier round then stands beside it.
    """
    return _stream(store, "labels", annotator)


def of_every_round(store: Store, annotator: str | None = None) -> Iterator[Label]:
    """The entry that counts in each slot, also where a later round has taken its place."""
    return _stream(store, "round_labels", annotator)


def history(store: Store, annotator: str | None = None) -> Iterator[Label]:
    """Every entry, in the order in which this file got them."""
    return _stream(store, "history", annotator)


def of_outputs(store: Store, keys: Iterable[str], annotator: str | None = None) -> list[Label]:
    """The entries that count on some outputs, of every kind. Those of a pair go with the output shown as A."""
    return _on_outputs(store, "labels", keys, annotator)


def of_outputs_in_every_round(store: Store, keys: Iterable[str], annotator: str | None = None) -> list[Label]:
    """The entry that counts in each slot on some outputs."""
    return _on_outputs(store, "round_labels", keys, annotator)


def history_of_outputs(store: Store, keys: Iterable[str], annotator: str | None = None) -> list[Label]:
    """Every entry on some outputs, in the order in which this file got them."""
    return _on_outputs(store, "history", keys, annotator)


def of_slot(store: Store, slot: Slot) -> list[Label]:
    """Every entry of one slot. The last one counts."""
    sql = f"SELECT {COLUMNS} FROM history WHERE {_IN_SLOT} ORDER BY revision, id"
    return list(_read(store, store.rows(sql, slot.label_fields()), [slot.unit.output]))


def is_labelled(key: str) -> str:
    """The SQL condition that the log has an entry on an output, on either side of a pair. `key` is SQL."""
    return (
        f"(EXISTS (SELECT 1 FROM history WHERE output = {key})"
        f" OR EXISTS (SELECT 1 FROM history WHERE other = {key} AND other != ''))"
    )


def has_entries(store: Store, output: str) -> bool:
    """Whether the log has any entry on an output."""
    return bool(store.value(f"SELECT {is_labelled('?1')}", [output]))


def annotators(store: Store) -> list[str]:
    """Everyone, and every model, with an entry in the log."""
    next_name = "SELECT annotator FROM history WHERE annotator > ? ORDER BY 1 LIMIT 1"
    names, name = [], ""
    while (name := store.value(next_name, [name])) is not None:
        names.append(name)
    return names


def annotators_set_aside(store: Store) -> set[str]:
    """The annotators whose labels stay out of the results."""
    return set(store.column("SELECT annotator FROM set_aside"))


def values_used(store: Store) -> dict[str, set[str]]:
    """For each question in the log, every answer that it was ever given, as it was stored."""
    used: dict[str, set[str]] = {}
    for question, value in store.rows("SELECT DISTINCT question, value FROM history"):
        values = used.setdefault(question, set())
        if value is not None:
            values.add(value)
    return used


def error_kinds_used(store: Store) -> set[str]:
    """The kinds of the marks that count."""
    sql = "SELECT DISTINCT json_extract(mark.value, '$[2]') FROM labels, json_each(spans) mark WHERE spans != '[]'"
    return set(store.column(sql))


def record_scores_seen(store: Store, annotator: str, outputs: Iterable[str]) -> None:
    """Record that someone had these outputs' scores or flags in view."""
    store.execute(
        "INSERT OR IGNORE INTO sightings SELECT key, ? FROM output_rows"
        " WHERE key IN (SELECT value FROM json_each(?))",
        [annotator, to_json(list(outputs))],
    )


def has_seen_scores(store: Store, annotator: str, output: str) -> bool:
    """Whether someone has had an output's scores or flags in view, with or without answering."""
    return bool(
        store.row(
            "SELECT 1 FROM sightings WHERE output = :output AND annotator = :annotator UNION ALL"
            " SELECT 1 FROM history WHERE output = :output AND annotator = :annotator AND scores_seen = 'yes'",
            {"output": output, "annotator": annotator},
        )
    )


def _read(store: Store, rows: Iterable[SqlRow], keys: Iterable[str] | None = None) -> Iterator[Label]:
    """The labels in some rows. `keys` are those of their outputs, if they are few."""
    read, mark = map(protocols.rewording(store), decode_all(rows)), answer_sightings.marking(store, keys)
    return map(mark, read) if mark else read


def _stream(store: Store, view: str, annotator: str | None) -> Iterator[Label]:
    whose = "" if annotator is None else "AND annotator = :annotator"
    sql = f"SELECT {COLUMNS}, position FROM {view} WHERE position > :after {whose} ORDER BY position"
    return _read(store, store.pages(sql, {"annotator": annotator}, size=5000))


def _on_outputs(store: Store, view: str, keys: Iterable[str], annotator: str | None) -> list[Label]:
    rows = store.rows(
        f"SELECT {COLUMNS} FROM {view} WHERE output IN (SELECT value FROM json_each(:keys))"
        " AND (:annotator IS NULL OR annotator = :annotator) ORDER BY position",
        {"keys": to_json(list(keys)), "annotator": annotator},
    )
    return list(_read(store, rows, {row["output"] for row in rows}))
