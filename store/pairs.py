"""Pairs of outputs as work: who is to compare which, on which sides, and how far they have come."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from sciread.records.keys import text_digest
from sciread.records.labels import LabelKind
from sciread.records.units import Unit
from sciread.store import rounds, settings
from sciread.store.connection import Store, to_json
from sciread.store.scope import Condition
from sciread.store.team import ASSIGNED_KINDS

PairWork = dict[Unit, LabelKind]
"""One person's pairs, on their sides, each with the kind of label that it gets."""
_OUTPUTS_PER_READ = 1000
_PACKED_PREFIX = "packed_pairs:"
_NONE_ASSIGNED = "no_pairs_assigned"
"""The setting of a pack whose owner was assigned no pair, which an empty table cannot say."""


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


def contestants(store: Store, keys: Iterable[str]) -> dict[str, Contestant]:
    """Some outputs by key, in the order given."""
    wanted, found = list(keys), {}
    sql = (
        "SELECT o.key, paper, task, system, text FROM json_each(?) wanted CROSS JOIN outputs o"
        " ON o.key = wanted.value ORDER BY wanted.key"
    )
    for start in range(0, len(wanted), _OUTPUTS_PER_READ):
        for key, paper, task, system, text in store.rows(
            sql, [to_json(wanted[start : start + _OUTPUTS_PER_READ])]
        ):
            found[key] = Contestant(key, paper, task, system, text_digest(text))
    return found


def count_possible(store: Store, annotator: str, condition: Condition) -> int:
    """How many pairs the outputs that meet a condition make, without someone's practice and check items."""
    items = "SELECT output FROM assignments WHERE annotator = :annotator AND kind != 'independent'"
    sizes = f"SELECT count(*) AS n FROM outputs o WHERE {condition.sql} AND key NOT IN ({items}) GROUP BY paper, task"
    parameters = {"annotator": annotator, **condition.parameters}
    return int(store.value(f"SELECT total(n * (n - 1) / 2) FROM ({sizes})", parameters))


def any_assigned(store: Store) -> bool:
    """Whether people compare just the pairs that are assigned to them, and not all that their outputs make."""
    sql = "SELECT 1 FROM pair_assignments UNION ALL SELECT 1 FROM settings WHERE name = ? LIMIT 1"
    return store.row(sql, [_NONE_ASSIGNED]) is not None


def assign_none(pack: Store) -> None:
    settings.put(pack, _NONE_ASSIGNED, True)


def assignees(store: Store) -> list[str]:
    return store.column("SELECT DISTINCT annotator FROM pair_assignments")


def assigned_count(store: Store) -> int:
    """How many pairs are assigned to someone, on whichever sides."""
    distinct = "SELECT DISTINCT min(output, other), max(output, other) FROM pair_assignments"
    return int(store.value(f"SELECT count(*) FROM ({distinct})"))


def assigned_to(store: Store, annotator: str) -> PairWork:
    rows = store.rows("SELECT output, other, kind FROM pair_assignments WHERE annotator = ?", [annotator])
    return {Unit(output, other=other): kind for output, other, kind in rows}


def add_assignments(store: Store, annotator: str, work: Mapping[Unit, LabelKind]) -> None:
    """Add the pairs that are not someone's yet, on either side. One of a removed output is left out.

    They are written in the order of their keys, since the file's bytes keep the order.
    """
    with store.write():
        store.connection.executemany(
            "INSERT OR IGNORE INTO pair_assignments SELECT ?1, a.key, b.key, ?4 FROM output_rows a, output_rows b"
            " WHERE a.key = ?2 AND b.key = ?3"
            " AND NOT EXISTS (SELECT 1 FROM pair_assignments WHERE annotator = ?1 AND output = ?3 AND other = ?2)",
            [(annotator, unit.output, unit.other, kind) for unit, kind in sorted(work.items())],
        )


def replace_assignments(store: Store, wanted: Mapping[str, PairWork]) -> None:
    """Put these pairs in force. One with an entry stays, on the sides of that, even if given a moment ago."""
    with store.write():
        for name in {*wanted, *assignees(store)}:
            current, own = assigned_to(store, name), wanted.get(name, {})
            final = {unit.either_way: (unit, kind) for unit, kind in own.items()}
            for unit, kind in begun(store, name).items():
                if kind in (work.get(sides) for work in (current, own) for sides in (unit, unit.turned)):
                    final[unit.either_way] = unit, kind
            store.connection.executemany(
                "DELETE FROM pair_assignments WHERE annotator = ? AND output = ? AND other = ?",
                [(name, *unit.outputs) for unit, _ in current.items() - set(final.values())],
            )
            add_assignments(store, name, dict(final.values() - current.items()))


def record_packed(store: Store, annotator: str, work: PairWork) -> None:
    """Record the pairs of someone's pack, where no assignments do. With none, forget them."""
    if work:
        settings.put(store, _PACKED_PREFIX + annotator, [unit.outputs for unit in work])
    else:
        settings.drop(store, _PACKED_PREFIX + annotator)


def packed(store: Store, annotator: str) -> PairWork:
    """What `record_packed` was last given."""
    return {Unit(a, other=b): "independent" for a, b in settings.get(store, _PACKED_PREFIX + annotator, ())}


def begun(store: Store, annotator: str) -> PairWork:
    """The pairs on which someone has an entry, each on the sides of the latest."""
    return dict(
        {each.unit.either_way: (each.unit, each.kind) for each in answers_of(store, annotator)}.values()
    )


def answers_of(store: Store, annotator: str) -> Iterator[PairAnswer]:
    """Someone's entries that count on pairs, of the kinds that assigned work gets, oldest first.

    One that was taken back is left out if the answer stands on the other sides, so that the pair keeps those.
    """
    stands_turned = (
        "EXISTS (SELECT 1 FROM labels t WHERE t.output = l.other AND t.other = l.output AND t.annotator = l.annotator"
        " AND t.question = l.question AND t.claim = 0 AND t.point = 0 AND t.kind = l.kind AND t.value IS NOT NULL)"
    )
    for _, output, other, question, kind, is_answered, seconds in store.pages(
        f"SELECT position, output, other, question, kind, value IS NOT NULL AND NOT {rounds.is_outdated(store, 'l')},"
        " coalesce(seconds, 0) FROM labels l"
        f" WHERE annotator = :annotator AND position > :after AND +other != '' AND kind IN {ASSIGNED_KINDS!r}"
        f" AND (value IS NOT NULL OR NOT {stands_turned}) ORDER BY position",
        {"annotator": annotator},
    ):
        yield PairAnswer(Unit(output, other=other), question, kind, bool(is_answered), seconds)
