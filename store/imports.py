"""What an import asks of a study before it changes it."""

from collections.abc import Iterable, Mapping
from typing import Any

from sciread.records import Label, Score
from sciread.store import labels
from sciread.store.connection import Store, to_json

_LABEL = (
    "output, claim, annotator, question, value, kind, note, spans, revision, id, time, seconds, wording,"
    " shown, scores_seen"
)


def log_of(store: Store, outputs: Iterable[str]) -> list[Label]:
    """Every entry on some outputs. The last one of a slot counts."""
    sql = (
        f"SELECT {_LABEL} FROM history WHERE output IN (SELECT value FROM json_each(?)) ORDER BY revision, id"
    )
    return [labels.from_row(row) for row in store.rows(sql, [to_json(list(outputs))])]


def score_of(store: Store, output: str, metric: str, signature: str) -> Score | None:
    sql = "SELECT value, note FROM scores WHERE output = ? AND metric = ? AND signature = ?"
    row = store.row(sql, [output, metric, signature])
    return None if row is None else Score(output, metric, row["value"], signature, row["note"])


def has_entry(store: Store, entry: str) -> bool:
    return store.row("SELECT 1 FROM label_log WHERE id = ?", [entry]) is not None


def is_assigned(store: Store, output: str) -> bool:
    return store.row("SELECT 1 FROM assignments WHERE output = ? LIMIT 1", [output]) is not None


def has_outputs(store: Store) -> bool:
    return store.row("SELECT 1 FROM outputs LIMIT 1") is not None


def has_texts(store: Store) -> bool:
    """False for a study that was made from ratings alone."""
    return store.row("SELECT 1 FROM outputs WHERE text != '' AND NOT listed LIMIT 1") is not None or (
        store.row("SELECT 1 FROM fields WHERE name IN ('source', 'abstract', 'title') LIMIT 1") is not None
    )


def has_source(store: Store, paper: str) -> bool:
    sql = "SELECT 1 FROM fields WHERE paper = ? AND name IN ('source', 'abstract', 'title') LIMIT 1"
    return store.row(sql, [paper]) is not None


def describe_output(store: Store, key: str, changes: Mapping[str, Any]) -> None:
    """Change what is known about an output, in place. Never its text, claims, paper or task."""
    values = {name: value if isinstance(value, str) else to_json(value) for name, value in changes.items()}
    assignments = ", ".join(f"{name} = :{name}" for name in values)
    store.execute(f"UPDATE output_rows SET {assignments} WHERE key = :key", {**values, "key": key})


def set_aside(store: Store, annotators: Iterable[str]) -> None:
    store.insert("set_aside", ({"annotator": name} for name in annotators), "IGNORE")
