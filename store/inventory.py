"""Counts of what a study holds, from indexes and short reads."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from sciread.records.labels import LabelKind
from sciread.store.connection import SqlRow, Store
from sciread.store.label_codec import PLACE_COLUMNS

_WINDOW_ROWS = 20_000


class OutputCount(NamedTuple):
    """How many outputs and claims one system has for one task."""

    task: str
    system: str
    outputs: int
    claims: int


class SampleProgress(NamedTuple):
    """How many of a review sample's claims have an answer."""

    done: int
    total: int


def output_groups(store: Store) -> list[OutputCount]:
    """The counts for each task and system."""
    sql = "SELECT task, system, count(*), sum(claim_count) FROM outputs GROUP BY task, system"
    return [OutputCount(*row) for row in store.rows(sql)]


def answer_counts(store: Store) -> Counter[tuple[str, LabelKind]]:
    """The number of answers that count, by annotator and kind."""
    counts: Counter[tuple[str, LabelKind]] = Counter()
    sql = "SELECT annotator, kind, count(value) FROM labels WHERE position BETWEEN ? AND ? GROUP BY +annotator, kind"
    for name, kind, number in _query_in_windows(store, "label_log", sql):
        counts[name, kind] += number
    return +counts  # Without the zeros.


def metrics(store: Store) -> list[str]:
    """The names of the metrics that have a value, found by skipping along an index."""
    names = set()
    task = store.value("SELECT min(task) FROM score_rows")
    while task is not None:
        name = ""
        next_metric = (
            "SELECT metric FROM score_rows WHERE task = ? AND metric > ? AND value IS NOT NULL"
            " AND +batch NOT IN hidden ORDER BY metric LIMIT 1"
        )
        while (name := store.value(next_metric, [task, name])) is not None:
            names.add(name)
        task = store.value("SELECT min(task) FROM score_rows WHERE task > ?", [task])
    return sorted(names)


def outputs_with(store: Store, table: Literal["score_rows", "flags"]) -> int:
    """How many outputs have a row in `score_rows` or `flags`."""
    if not store.row(f"SELECT 1 FROM {table} LIMIT 1"):
        return 0
    visible = " AND +batch NOT IN hidden" if table == "score_rows" else ""
    sql = (
        "SELECT count(*) FROM outputs o WHERE position BETWEEN ? AND ?"
        f" AND EXISTS (SELECT 1 FROM {table} WHERE output = o.key{visible})"
    )
    return sum(row[0] for row in _query_in_windows(store, "output_rows", sql))


def flagged_claims(store: Store) -> int:
    """How many claims are flagged, without those of outputs that an import has replaced."""
    return int(
        store.value(
            "SELECT (SELECT count(*) FROM flags WHERE flagged = 1) - (SELECT count(*) FROM output_rows o"
            " CROSS JOIN flags f ON f.output = o.key WHERE replaced_by IS NOT NULL AND replaced_by NOT IN hidden"
            " AND +flagged)"
        )
    )


def open_disagreements(store: Store) -> int:
    """How many places (a unit and a question) have differing answers and no adjudication."""
    sql = (
        "SELECT count(*) FROM (SELECT 1 FROM outputs o CROSS JOIN labels l ON l.output = o.key"
        " WHERE o.position BETWEEN ? AND ? AND value IS NOT NULL"
        f" AND annotator NOT IN (SELECT annotator FROM set_aside)"
        f" GROUP BY o.position, {', '.join(PLACE_COLUMNS)}"
        " HAVING count(DISTINCT iif(kind = 'independent', value, NULL)) > 1 AND NOT max(kind = 'adjudication'))"
    )
    return sum(row[0] for row in _query_in_windows(store, "output_rows", sql, size=500))


def sample_progress(store: Store) -> list[SampleProgress]:
    """The progress of each review sample, oldest first."""
    sql = (
        "SELECT sum(EXISTS (SELECT 1 FROM labels l WHERE l.output = c.output AND l.claim = c.claim"
        " AND kind = 'review' AND value IS NOT NULL AND annotator NOT IN (SELECT annotator FROM set_aside))),"
        " count(*) FROM samples s JOIN sample_claims c ON c.sample = s.id JOIN outputs o ON o.key = c.output"
        " GROUP BY s.id ORDER BY s.time, s.id"
    )
    return [SampleProgress(*row) for row in store.rows(sql)]


def unfinished_imports(store: Store) -> list[str]:
    """The files of the imports that are running or were cut off."""
    return store.column("SELECT file FROM batches WHERE state = 'open'")


def _query_in_windows(store: Store, table: str, sql: str, size: int = _WINDOW_ROWS) -> Iterator[SqlRow]:
    """Run `sql` once for each window of the table's positions, given its first and last as parameters."""
    for start in range(1, (store.value(f"SELECT max(position) FROM {table}") or 0) + 1, size):
        yield from store.rows(sql, [start, start + size - 1])
