"""The queues of a review, and stored samples."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sciread.records.samples import Drawn, Sample
from sciread.records.units import Unit
from sciread.store.connection import Store, to_json
from sciread.store.scope import Condition


class ClaimRisk(NamedTuple):
    """A claim with what its flag says. `position` is its output's place in this file."""

    position: int
    unit: Unit
    risk: float | None
    flagged: bool


def claims(store: Store, condition: Condition, reasons: Sequence[str] = ()) -> Iterator[ClaimRisk]:
    """Every claim in scope, flagged or not. With `reasons`, only those flagged for one of these kinds."""
    has_reason = ""
    if reasons:
        has_reason = (
            "AND f.flagged AND EXISTS (SELECT 1 FROM json_each(f.reasons) r"
            " WHERE json_extract(r.value, '$[0]') IN (SELECT value FROM json_each(:reasons)))"
        )
    for position, key, claim_count, stored_flags in store.pages(
        "SELECT o.position, o.key, o.claim_count, (SELECT json_group_array(json_array(claim, risk, flagged))"
        f" FROM flags f WHERE f.output = o.key {has_reason}) FROM outputs o"
        f" WHERE o.position > :after AND {condition.sql} ORDER BY o.position",
        {"reasons": to_json(list(reasons)), **condition.parameters},
        size=1000,
    ):
        risks = {claim: (risk, bool(flagged)) for claim, risk, flagged in json.loads(stored_flags)}
        numbers = sorted(risks) if reasons else range(1, claim_count + 1)
        for number in numbers:
            risk, flagged = risks.get(number, (None, False))
            yield ClaimRisk(position, Unit(key, number), risk, flagged)


def has_flags(store: Store) -> bool:
    return store.row("SELECT 1 FROM flags LIMIT 1") is not None


def add_sample(store: Store, sample: Sample) -> None:
    with store.write():
        store.execute(
            "INSERT INTO samples VALUES (?, ?, ?, ?, ?, ?)",
            [sample.id, sample.time, sample.size, sample.seed, sample.scope, to_json(sample.strata)],
        )
        store.insert(
            "sample_claims",
            (
                {"sample": sample.id, "turn": turn, **drawn._asdict()}
                for turn, drawn in enumerate(sample.claims)
            ),
        )


def restore_sample(store: Store, sample: Sample) -> None:
    """Add an exported sample, in place of what a removed import left of it. One that has claims stays."""
    with store.write():
        if not store.row("SELECT 1 FROM sample_claims WHERE sample = ?", [sample.id]):
            store.execute("DELETE FROM samples WHERE id = ?", [sample.id])
            add_sample(store, sample)


def samples(store: Store) -> list[Sample]:
    """The stored samples, oldest first. A claim of an output that has been replaced or removed is left out."""
    found = []
    for row in store.rows("SELECT * FROM samples ORDER BY time, id"):
        drawn = store.rows(
            "SELECT output, claim, stratum FROM sample_claims WHERE sample = ?"
            " AND EXISTS (SELECT 1 FROM outputs WHERE key = output) ORDER BY turn",
            [row["id"]],
        )
        fields = {**dict(row), "strata": json.loads(row["strata"])}
        found.append(Sample(**fields, claims=tuple(Drawn(*claim) for claim in drawn)))
    return found
