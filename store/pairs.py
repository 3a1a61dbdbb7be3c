"""Pairs of outputs as work: who is to compare which, on which sides, and how far they have come."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from sciread.records.keys import key_of_text
from sciread.records.labels import LabelKind
from sciread.records.units import Unit
from sciread.store.connection import Store, to_json
from sciread.store.scope import Condition
from sciread.store.team import ASSIGNED_KINDS

PairWork = dict[Unit, LabelKind]
"""One person's pairs, on their sides, each with the kind of label that it gets."""
_OUTPUTS_PER_READ = 1000


class Contestant(NamedTuple):
    """An output as pairing needs it. `paper` is a key."""

    key: str
    paper: str
    task: str
    system: str
    digest: str
    """The same for equal texts."""


class PairAnswer(NamedTuple):
    """An entry that counts, without its value."""

    unit: Unit
    question: str
    kind: LabelKind
    is_answered: bool
    seconds: float


def text_digest(text: str) -> str:
    """What two texts share if they differ in no more than the space around them."""
    return key_of_text(text.strip())


def contestants(store: Store, keys: Iterable[str]) -> dict[str, Contestant]:
    """Some outputs by key, in the order given."""
    wanted, found = list(keys), {}
    sql = (
        "SELECT o.key, paper, task, system, text FROM json_each(?) wanted CROSS JOIN outputs o"
        " ON o.key = wanted.value ORDER BY wanted.key"
    )
    for start in range(0, len(wanted), _OUTPUTS_PER_READ):
        for key, paper, task, system, text in store.rows(sql, [to_json(wanted[start:][:_OUTPUTS_PER_READ])]):
            found[key] = Contestant(key, paper, task, system, text_digest(text))
    return found


def count_possible(store: Store, annotator: str, condition: Condition) -> int:
    """How many pairs the outputs that meet a condition make, without someone's practice and check items."""
    items = "SELECT output FROM assignments WHERE annotator = :annotator AND kind != 'independent'"
    sizes = f"SELECT count(*) AS n FROM outputs o WHERE {condition.sql} AND key NOT IN ({items}) GROUP BY paper, task"
    parameters = {"annotator": annotator, **condition.parameters}
    return int(store.value(f"SELECT total(n * (n - 1) / 2) FROM ({sizes})", parameters))


def any_assigned(store: Store) -> bool:
    return store.row("SELECT 1 FROM pair_assignments LIMIT 1") is not None


def assigned_to(store: Store, annotator: str) -> PairWork:
    rows = store.rows("SELECT output, other, kind FROM pair_assignments WHERE annotator = ?", [annotator])
    return {Unit(output, other=other): kind for output, other, kind in rows}


def add_assignments(store: Store, annotator: str, work: Mapping[Unit, LabelKind]) -> None:
    """Add the pairs that are not someone's yet, on either side. One of a removed output is left out."""
    with store.write():
        store.connection.executemany(
            "INSERT OR IGNORE INTO pair_assignments SELECT ?1, a.key, b.key, ?4 FROM output_rows a, output_rows b"
            " WHERE a.key = ?2 AND b.key = ?3"
            " AND NOT EXISTS (SELECT 1 FROM pair_assignments WHERE annotator = ?1 AND output = ?3 AND other = ?2)",
            [(annotator, unit.output, unit.other, kind) for unit, kind in work.items()],
        )


def answers_of(store: Store, annotator: str) -> Iterator[PairAnswer]:
    """Someone's entries that count on pairs, of the kinds that assigned work gets, oldest first."""
    for _, output, other, question, kind, is_answered, seconds in store.pages(
        "SELECT position, output, other, question, kind, value IS NOT NULL, coalesce(seconds, 0) FROM labels"
        f" WHERE annotator = :annotator AND position > :after AND +other != '' AND kind IN {ASSIGNED_KINDS!r}"
        " ORDER BY position",
        {"annotator": annotator},
    ):
        yield PairAnswer(Unit(output, other=other), question, kind, bool(is_answered), seconds)
