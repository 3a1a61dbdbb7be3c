"""What an import asks of a study before it changes it."""

from collections.abc import Iterable, Mapping
from typing import Any

from sciread.records.labels import Label
from sciread.records.scores import Score
from sciread.store import labels
from sciread.store.connection import Store, to_json


def log_of(store: Store, outputs: Iterable[str]) -> list[Label]:
    """Every entry of the log on some outputs, sorted so that the last one of a slot counts."""
    return sorted(labels.history_of_outputs(store, outputs), key=lambda label: label.version)


def score_of(store: Store, output: str, metric: str, signature: str) -> Score | None:
    """A stored score with only its value and note filled in."""
    sql = "SELECT value, note FROM scores WHERE output = ? AND metric = ? AND signature = ?"
    row = store.row(sql, [output, metric, signature])
    return None if row is None else Score(output, metric, row["value"], signature, row["note"])


def has_log_entry(store: Store, label_id: str) -> bool:
    return store.row("SELECT 1 FROM label_log WHERE id = ?", [label_id]) is not None


def is_assigned(store: Store, output: str) -> bool:
    return store.row("SELECT 1 FROM assignments WHERE output = ? LIMIT 1", [output]) is not None


def assignees(store: Store, batch: int) -> set[str]:
    """The annotators to whom the outputs of an import are assigned."""
    sql = "SELECT DISTINCT annotator FROM assignments JOIN output_rows ON key = output WHERE batch = ?"
    return set(store.column(sql, [batch]))


def has_outputs(store: Store) -> bool:
    return store.row("SELECT 1 FROM outputs LIMIT 1") is not None


def is_ratings_only(store: Store) -> bool:
    """Whether every output, if there is any, was made from a sheet of ratings."""
    sql = "SELECT 1 FROM outputs WHERE batch NOT IN (SELECT id FROM batches WHERE kind = 'labels') LIMIT 1"
    return store.row(sql) is None


def systems(store: Store) -> list[str]:
    """The name of every system that has had an output, replaced ones included."""
    return store.column("SELECT DISTINCT system FROM output_rows WHERE batch NOT IN hidden")


def count_replaced(store: Store) -> int:
    """How many outputs later imports have replaced."""
    return int(store.value("SELECT count(*) FROM output_rows WHERE replaced_by IS NOT NULL"))


def has_source(store: Store, paper: str) -> bool:
    """Whether a paper has a full text, an abstract or a title to check outputs against."""
    sql = "SELECT 1 FROM fields WHERE paper = ? AND name IN ('source', 'abstract', 'title') LIMIT 1"
    return store.row(sql, [paper]) is not None


def update_output(store: Store, key: str, changes: Mapping[str, Any]) -> None:
    """Change what is known about an output, in place. Never its text, claims, paper or task."""
    values = {name: value if isinstance(value, str) else to_json(value) for name, value in changes.items()}
    assignments = ", ".join(f"{name} = :{name}" for name in values)
    store.execute(f"UPDATE output_rows SET {assignments} WHERE key = :key", {**values, "key": key})


def extend_claims(store: Store, key: str, claim_count: int) -> None:
    """Give more claims to an output that has no text and is known from its ratings alone."""
    store.execute(
        "UPDATE output_rows SET claim_count = ?, claims = ? WHERE key = ? AND text = ''",
        [claim_count, to_json([[0, 0]] * claim_count), key],
    )
