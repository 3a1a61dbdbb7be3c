"""Counts of what a study holds, from indexes and short reads."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from sciread.store.connection import SqlRow, Store
from sciread.store.labels import PLACE_COLUMNS

_WINDOW = 20_000


class OutputCount(NamedTuple):
    task: str
    system: str
    outputs: int
    claims: int


def output_groups(store: Store) -> list[OutputCount]:
    sql = "SELECT task, system, count(*), sum(claim_count) FROM outputs GROUP BY task, system"
    return [OutputCount(*row) for row in store.rows(sql)]


def answers(store: Store) -> Counter[tuple[str, str]]:
    """The answers that count, by annotator and kind."""
    found: Counter[tuple[str, str]] = Counter()
    sql = "SELECT annotator, kind, count(value) FROM labels WHERE position BETWEEN ? AND ? GROUP BY +annotator, kind"
    for name, kind, number in _windows(store, "label_log", sql):
        found[name, kind] += number
    return +found


def metrics(store: Store) -> list[str]:
    """The metrics with a value, found by hopping along an index."""
    names = set()
    task = store.value("SELECT min(task) FROM score_rows")
    while task is not None:
        name = ""
        hop = (
            "SELECT metric FROM score_rows WHERE task = ? AND metric > ? AND value IS NOT NULL"
            " AND +batch NOT IN hidden ORDER BY metric LIMIT 1"
        )
        while (name := store.value(hop, [task, name])) is not None:
            names.add(name)
        task = store.value("SELECT min(task) FROM score_rows WHERE task > ?", [task])
    return sorted(names)


def outputs_with(store: Store, table: str) -> int:
    """How many outputs have a row in `score_rows` or `flags`."""
    if not store.row(f"SELECT 1 FROM {table} LIMIT 1"):
        return 0
    visible = " AND +batch NOT IN hidden" if table == "score_rows" else ""
    sql = (
        "SELECT count(*) FROM outputs o WHERE position BETWEEN ? AND ?"
        f" AND EXISTS (SELECT 1 FROM {table} WHERE output = o.key{visible})"
    )
    return sum(row[0] for row in _windows(store, "output_rows", sql))


def flagged_claims(store: Store) -> int:
    return int(
        store.value(
            "SELECT (SELECT count(*) FROM flags WHERE flagged = 1) - (SELECT count(*) FROM output_rows o"
            " CROSS JOIN flags f ON f.output = o.key WHERE replaced_by IS NOT NULL AND replaced_by NOT IN hidden"
            " AND +flagged)"
        )
    )


def open_disagreements(store: Store) -> int:
    """Units that annotators answered differently, and that nobody has adjudicated."""
    sql = (
        "SELECT count(*) FROM (SELECT 1 FROM outputs o CROSS JOIN labels l ON l.output = o.key"
        " WHERE o.position BETWEEN ? AND ? AND value IS NOT NULL"
        f" AND annotator NOT IN (SELECT annotator FROM set_aside) GROUP BY {', '.join(PLACE_COLUMNS)}"
        " HAVING count(DISTINCT iif(kind = 'independent', value, NULL)) > 1 AND NOT max(kind = 'adjudication'))"
    )
    return sum(row[0] for row in _windows(store, "output_rows", sql, size=500))


def sample_progress(store: Store) -> list[tuple[int, int]]:
    """For each review sample, oldest first: the claims answered, and all."""
    sql = (
        "SELECT sum(EXISTS (SELECT 1 FROM labels l WHERE l.output = c.output AND l.claim = c.claim"
        " AND kind = 'review' AND value IS NOT NULL AND annotator NOT IN (SELECT annotator FROM set_aside))),"
        " count(*) FROM samples s JOIN sample_claims c ON c.sample = s.id JOIN outputs o ON o.key = c.output"
        " GROUP BY s.id ORDER BY s.time, s.id"
    )
    return [(done, total) for done, total in store.rows(sql)]


def unfinished_imports(store: Store) -> list[str]:
    return store.column("SELECT file FROM batches WHERE state = 'open'")


def _windows(store: Store, table: str, sql: str, size: int = _WINDOW) -> Iterator[SqlRow]:
    for start in range(1, (store.value(f"SELECT max(position) FROM {table}") or 0) + 1, size):
        yield from store.rows(sql, [start, start + size - 1])
