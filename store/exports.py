"""What an export asks of a study: the kept columns, which a sheet's header must name first, and outputs' ids."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from sciread.records.labels import SLOT_FIELDS
from sciread.store import labels, papers
from sciread.store.connection import Store, to_json
from sciread.store.scope import Condition


def kept_paper_columns(store: Store) -> list[str]:
    """The names of the columns that were kept beside the papers' own fields. `points` may be either."""
    names = store.column("SELECT DISTINCT name FROM field_rows WHERE batch NOT IN hidden")
    return [name for name in names if name not in papers.FIELDS or name == "points"]


def kept_output_columns(store: Store) -> list[str]:
    """The names of the columns that were kept beside the outputs' own fields, in the order first met."""
    return list(dict.fromkeys(name for name, _ in output_values(store)))


def paper_values(store: Store) -> Iterator[tuple[str, Any]]:
    """Each name and value of the papers' kept columns, and of `submitted` and `points`."""
    for paper in papers.stream(store, only=("extra", "submitted")):
        yield from {"submitted": paper.submitted, "points": list(paper.points), **paper.extra}.items()


def output_values(store: Store) -> Iterator[tuple[str, Any]]:
    """Each name and value of the outputs' kept columns."""
    rows = store.pages("SELECT position, extra FROM outputs WHERE position > :after ORDER BY position")
    return (item for row in rows for item in json.loads(row["extra"]).items())


def output_keys(store: Store, ids: Iterable[str]) -> dict[str, str]:
    """By key, the ids of the outputs that have these ids."""
    sql = "SELECT key, id FROM outputs WHERE id IN (SELECT value FROM json_each(?))"
    return {row["key"]: row["id"] for row in store.rows(sql, [to_json(list(ids))])}


def superseded_ids(store: Store, keys: Iterable[str]) -> set[str]:
    """The ids of the entries on some outputs whose slots have given way to a later round."""
    sql = (
        "SELECT id FROM history h WHERE output IN (SELECT value FROM json_each(?))"
        f" AND NOT EXISTS (SELECT 1 FROM labels l WHERE {labels.equal_in(SLOT_FIELDS, 'l', 'h')})"
    )
    return set(store.column(sql, [to_json(list(keys))]))


def output_ids(store: Store, keys: Iterable[str], condition: Condition) -> dict[str, str]:
    """By key, the ids of those of some outputs that meet a condition."""
    rows = store.rows(
        "SELECT o.key, o.id FROM json_each(:keys) given CROSS JOIN outputs o ON o.key = given.value"
        f" WHERE {condition.sql}",
        {"keys": to_json(list(keys)), **condition.parameters},
    )
    return {row["key"]: row["id"] for row in rows}
