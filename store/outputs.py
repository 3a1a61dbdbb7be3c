"""Outputs and their claims."""

import json
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby, islice
from typing import Any, NamedTuple

from sciread.records.outputs import Output, Span
from sciread.records.papers import Paper
from sciread.records.scope import EVERYTHING, Scope
from sciread.store import papers
from sciread.store import scope as scopes
from sciread.store.connection import SqlRow, Store, to_json


class OutputHeader(NamedTuple):
    """An output without its texts. `paper` is a key."""

    key: str
    id: str
    paper: str
    system: str
    task: str
    claim_count: int
    extra: dict[str, Any]


def add(store: Store, outputs: Iterable[Output], batch: int = 0) -> None:
    """Add outputs. The caller sees to it that their ids are not taken: see `find` and `replace`."""
    store.insert(
        "output_rows",
        (
            {
                "key": output.key,
                "id": output.id,
                "paper": output.paper,
                "system": output.system,
                "task": output.task,
                "batch": batch,
                "claim_count": len(output.claims),
                "listed": output.listed,
                "copy_of": output.copy_of,
                "inputs": to_json(output.inputs),
                "extra": to_json(dict(output.extra)),
                "claims": to_json(output.claims),
                "text": output.text,
                "reference": to_json(output.reference),
                "generation": to_json(dict(output.generation)),
            }
            for output in outputs
        ),
    )


def replace(store: Store, key: str, batch: int) -> None:
    """Hide an output once `batch` finishes. The import adds its successor, with a new key."""
    store.execute("UPDATE output_rows SET replaced_by = ? WHERE key = ?", [batch, key])


def get(store: Store, key: str) -> Output | None:
    return get_many(store, [key]).get(key)


def get_many(store: Store, keys: Iterable[str]) -> dict[str, Output]:
    """Outputs by key. One that is missing, or has been replaced, is left out."""
    sql = "SELECT * FROM outputs WHERE key IN (SELECT value FROM json_each(?))"
    return {row["key"]: from_row(row) for row in store.rows(sql, [to_json(list(keys))])}


def find(store: Store, alias: str, batch: int = 0) -> Output | None:
    """The output with this id, as the study will be once the open import `batch` has finished."""
    row = store.row(
        "SELECT * FROM output_rows WHERE id = :id AND (batch = :batch OR batch NOT IN hidden)"
        " AND (replaced_by IS NULL OR replaced_by IN hidden AND replaced_by != :batch)",
        {"id": alias, "batch": batch},
    )
    return None if row is None else from_row(row)


def of_paper(store: Store, paper: str) -> list[Output]:
    """The outputs of the paper with this key, in the order in which they came."""
    return [
        from_row(row)
        for row in store.rows("SELECT * FROM outputs WHERE paper = ? ORDER BY position", [paper])
    ]


def siblings(store: Store, output: Output, annotator: str, limit: int) -> list[Output]:
    """Other outputs of the same paper. Where there are too many, those that someone has an entry on come first."""
    keys = store.column(
        "SELECT key FROM outputs o WHERE paper = ? AND key != ?"
        " ORDER BY NOT EXISTS (SELECT 1 FROM history WHERE output = o.key AND annotator = ?), position LIMIT ?",
        [output.paper, output.key, annotator, limit],
    )
    return list(get_many(store, keys).values())


def stream(store: Store, scope: Scope = EVERYTHING) -> Iterator[Output]:
    """Outputs in the order in which they came, a short read at a time."""
    return map(from_row, _paged(store, scope, "*", 500))


def headers(store: Store, scope: Scope = EVERYTHING) -> Iterator[OutputHeader]:
    """Outputs without their texts, in the order in which they came."""
    columns = "key, id, paper, system, task, claim_count, extra, position"
    for key, alias, paper, system, task, claim_count, stored_extra, _ in _paged(store, scope, columns, 5000):
        extra = {} if stored_extra == "{}" else json.loads(stored_extra)
        yield OutputHeader(key, alias, paper, system, task, claim_count, extra)


def by_paper(
    store: Store, scope: Scope = EVERYTHING, only: Collection[str] | None = None
) -> Iterator[tuple[Paper, list[Output]]]:
    """Each paper that has outputs in scope, with those. `only` limits the paper's fields."""
    condition = scopes.of_outputs(store, scope)
    remaining = papers.keys(store)
    while page := list(islice(remaining, 50)):
        rows = store.rows(
            "SELECT o.* FROM json_each(:papers) wanted CROSS JOIN outputs o ON o.paper = wanted.value"
            f" WHERE {condition.sql} ORDER BY wanted.key, o.position",
            {"papers": to_json(page), **condition.parameters},
        )
        found = papers.get_many(store, {row["paper"] for row in rows}, only)
        for key, group in groupby(rows, lambda row: row["paper"]):
            yield found[key], [from_row(row) for row in group]


def count(store: Store, scope: Scope = EVERYTHING) -> int:
    if scope.annotator and not scope.where:
        sql = (
            "SELECT count(*) FROM assignments a CROSS JOIN outputs o ON o.key = a.output WHERE annotator = ?"
        )
        return int(store.value(sql, [scope.annotator]))
    if scope != EVERYTHING:
        return sum(1 for _ in _paged(store, scope, "position", 5000))
    return int(store.value("SELECT count(*) FROM outputs"))


def _paged(store: Store, scope: Scope, columns: str, size: int) -> Iterator[SqlRow]:
    condition = scopes.of_outputs(store, scope)
    sql = f"SELECT {columns} FROM outputs o WHERE position > :after AND {condition.sql} ORDER BY position"
    return store.pages(sql, condition.parameters, size)


def from_row(row: SqlRow) -> Output:
    """The output in a whole row of `output_rows`."""
    return Output(
        id=row["id"],
        paper=row["paper"],
        text=row["text"],
        claims=tuple(Span(*claim) for claim in json.loads(row["claims"])),
        system=row["system"],
        task=row["task"],
        key=row["key"],
        listed=bool(row["listed"]),
        reference=tuple(json.loads(row["reference"])),
        copy_of=row["copy_of"],
        inputs=tuple(json.loads(row["inputs"])),
        generation=json.loads(row["generation"]),
        extra=json.loads(row["extra"]),
    )
