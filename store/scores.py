"""Automatic scores, and what the study knows of each metric."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict

from sciread.records.scores import Measure, Score
from sciread.store.connection import Store, to_json

_COLUMNS = "output, metric, value, signature, note, inputs_hash, share_read"


def declare(store: Store, measures: Iterable[Measure], overwrite: bool = True) -> None:
    """Store what is known of some metrics. Without `overwrite`, an earlier declaration stays."""
    rows = ({**asdict(measure), "reads": to_json(measure.reads)} for measure in measures)
    store.insert("measures", rows, "REPLACE" if overwrite else "IGNORE")


def measures(store: Store) -> dict[tuple[str, str], Measure]:
    """The declared metrics by name and signature. An imported one may be missing."""
    return {
        (row["name"], row["signature"]): Measure(**{**dict(row), "reads": tuple(json.loads(row["reads"]))})
        for row in store.rows("SELECT * FROM measures ORDER BY rowid")
    }


def put(store: Store, scores: Iterable[Score], batch: int = 0) -> None:
    """Store scores, each in place of one with the same output, metric and signature.

    A score for an output that has been removed meanwhile is left out.
    """
    rows = [
        (s.metric, s.signature, batch, s.value, s.share_read, s.inputs_hash, s.note, s.output) for s in scores
    ]
    with store.write():
        store.connection.executemany(
            "INSERT OR REPLACE INTO score_rows"
            " (metric, signature, batch, value, share_read, inputs_hash, note, output, task)"
            " SELECT ?, ?, ?, ?, ?, ?, ?, key, task FROM output_rows WHERE key = ?",
            rows,
        )


def of_outputs(store: Store, keys: Iterable[str]) -> list[Score]:
    """The scores that count on some outputs."""
    sql = f"SELECT {_COLUMNS} FROM scores WHERE output IN (SELECT value FROM json_each(?)) ORDER BY position"
    return [Score(*row) for row in store.rows(sql, [to_json(list(keys))])]


def stream(store: Store) -> Iterator[Score]:
    """Every score that counts. Some may be of outputs that an import has replaced."""
    sql = f"SELECT {_COLUMNS}, position FROM scores WHERE position > :after ORDER BY position"
    return (Score(*row[:-1]) for row in store.pages(sql, size=5000))


def value_range(store: Store, task: str, metric: str, signature: str) -> tuple[float, float] | None:
    """The lowest and highest value within a task, from the two ends of an index."""
    extreme = (
        "SELECT value FROM scores WHERE task = ?1 AND metric = ?2 AND signature = ?3 AND value IS NOT NULL"
        " AND EXISTS (SELECT 1 FROM outputs WHERE key = scores.output) ORDER BY value {} LIMIT 1"
    )
    low, high = store.rows(
        f"SELECT ({extreme.format('ASC')}), ({extreme.format('DESC')})", [task, metric, signature]
    )[0]
    return None if low is None else (low, high)


def move(store: Store, score: Score, signature: str | None) -> None:
    """Put a stored score under another signature, unless the output has one there. With None, forget it."""
    where = "WHERE output = :output AND metric = :metric AND signature = :old AND batch NOT IN hidden"
    parameters = {"output": score.output, "metric": score.metric, "old": score.signature, "new": signature}
    with store.write():
        if signature is not None:
            store.execute(f"UPDATE OR IGNORE score_rows SET signature = :new {where}", parameters)
        store.execute(f"DELETE FROM score_rows {where}", parameters)


def undeclare_unused(store: Store, measures: Iterable[Measure]) -> None:
    """Forget those of some metrics that have no scores."""
    for measure in measures:
        key = [measure.name, measure.signature]
        if not store.row("SELECT 1 FROM score_rows WHERE metric = ? AND signature = ? LIMIT 1", key):
            with store.write():
                store.execute("DELETE FROM measures WHERE name = ? AND signature = ?", key)


def drop_metrics(store: Store, metrics: Iterable[str]) -> None:
    """Forget every computed score of some metrics. Imported ones stay."""
    sql = "DELETE FROM score_rows WHERE metric IN (SELECT value FROM json_each(?)) AND batch = 0"
    store.execute(sql, [to_json(list(metrics))])


def drop(store: Store, output: str, metrics: Iterable[tuple[str, str]]) -> None:
    """Forget an output's computed scores of some (metric, signature) pairs. Imported ones stay."""
    with store.write():
        for metric, signature in metrics:
            store.execute(
                "DELETE FROM score_rows WHERE output = ? AND metric = ? AND signature = ? AND batch = 0",
                [output, metric, signature],
            )
