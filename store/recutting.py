"""What cutting an output again asks of a study: what names its claims, and what goes over to its successor."""

from collections.abc import Collection, Iterable, Mapping
from typing import Literal

from sciread.store import labels
from sciread.store.connection import Store, to_json

ClaimUse = Literal["labels", "known answers", "assignments", "sample"]
_USES: tuple[tuple[ClaimUse, str, str], ...] = (
    ("known answers", "known_answers", "output"),
    ("known answers", "known_answers", "other"),
    ("assignments", "assignments", "output"),
    ("assignments", "pair_assignments", "output"),
    ("assignments", "pair_assignments", "other"),
    ("sample", "sample_claims", "output"),
)
"""Each use, with a table and its column that hold the keys of outputs in that use."""


def claim_uses(store: Store, keys: Iterable[str]) -> dict[str, ClaimUse]:
    """By key, the first thing that relies on an output's key or on the numbers of its claims, where anything does."""
    cases = f"WHEN {labels.is_labelled('given.value')} THEN 'labels' " + " ".join(
        f"WHEN EXISTS (SELECT 1 FROM {table} WHERE {column} = given.value) THEN '{use}'"
        for use, table, column in _USES
    )
    rows = store.rows(f"SELECT given.value, CASE {cases} END FROM json_each(?) given", [to_json(list(keys))])
    return {key: use for key, use in rows if use}


def computed_metrics(store: Store) -> list[str]:
    """The names of the metrics that have a signature, as all have that sciread computed."""
    return store.column("SELECT DISTINCT name FROM measures WHERE signature != ''")


def copy_scores(
    store: Store, successors: Mapping[str, str], batch: int, outdated: Collection[str]
) -> set[str]:
    """Copy outputs' scores to their successors, each in the import that it came with.

    Computed scores of the `outdated` metrics stay behind. Returns the names of those that did.
    """
    rows = (
        "FROM json_each(:successors) pair CROSS JOIN score_rows s ON s.output = pair.key"
        " WHERE (s.batch = :batch OR s.batch NOT IN hidden)"
    )
    is_outdated = "(s.signature != '' AND s.metric IN (SELECT value FROM json_each(:outdated)))"
    columns = "metric, signature, batch, task, value, share_read, inputs_hash, note"
    own_columns = ", ".join(f"s.{name}" for name in columns.split(", "))
    given = {"successors": to_json(dict(successors)), "batch": batch, "outdated": to_json(list(outdated))}
    store.execute(
        f"INSERT INTO score_rows (output, {columns}) SELECT pair.value, {own_columns} {rows}"
        f" AND NOT {is_outdated} ORDER BY s.position",
        given,
    )
    return set(store.column(f"SELECT DISTINCT s.metric {rows} AND {is_outdated}", given))


def count_with_flags(store: Store, keys: Iterable[str]) -> int:
    """How many of some outputs have flags."""
    sql = "SELECT count(*) FROM json_each(?) given WHERE EXISTS (SELECT 1 FROM flags WHERE output = given.value)"
    return int(store.value(sql, [to_json(list(keys))]))


def copy_sightings(store: Store, successors: Mapping[str, str]) -> None:
    """Record that whoever has seen an output's scores has seen its successor's."""
    store.execute(
        "INSERT OR IGNORE INTO sightings SELECT pair.value, annotator FROM json_each(?) pair"
        " CROSS JOIN sightings ON output = pair.key",
        [to_json(dict(successors))],
    )


def withdraw_successor(store: Store, key: str, successor: str) -> None:
    """Keep an output as it is, while the import that would replace it is still open."""
    store.execute("DELETE FROM output_rows WHERE key = ? AND batch IN hidden", [successor])
    store.execute("UPDATE output_rows SET replaced_by = NULL WHERE key = ? AND replaced_by IN hidden", [key])
