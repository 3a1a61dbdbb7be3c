"""The annotation screen's queries: whose work is what, how far it has come, and what to list."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from sciread.records.labels import EQUAL_TEXTS, Label, LabelKind
from sciread.records.protocol import Question
from sciread.records.units import UnitKind
from sciread.store import label_codec, labels, points, rounds
from sciread.store.connection import Store, to_json
from sciread.store.scope import Condition
from sciread.store.team import ASSIGNED_KINDS

MAX_SECONDS_PER_ANSWER = 300
"""An answer counts as at most this many seconds towards a pace: longer is a break."""
_ASSIGNED_KIND = (
    "coalesce((SELECT kind FROM assignments WHERE annotator = :annotator AND output = o.key), 'independent')"
)


class WorkEntry(NamedTuple):
    """An output in someone's work. `paper` and `position` are its paper's and its own position in this file."""

    paper: int
    position: int
    key: str
    kind: LabelKind


class OutputSummary(NamedTuple):
    """An output as the list of outputs shows it. Nothing here names its system."""

    title: str
    paper_id: str
    task: str
    text: str
    flagged: bool
    first_claim: int
    """Where in the text its first claim starts."""


class LastChange(NamedTuple):
    """Someone's latest entry, and the one before it in its slot."""

    label: Label
    previous: Label | None


def has_assignments(store: Store) -> bool:
    return store.row("SELECT 1 FROM assignments LIMIT 1") is not None


def work_state(store: Store, annotator: str) -> tuple[object, ...]:
    """A value that changes when someone's work does: their assignments, or without any, the study's outputs."""
    if has_assignments(store):
        sql = "SELECT count(*), total(o.position) FROM {} a JOIN output_rows o ON o.key = a.output WHERE annotator = ?"
        tables = "assignments", "pair_assignments"
        return tuple(tuple(store.rows(sql.format(table), [annotator])[0]) for table in tables)
    return (store.value("SELECT position FROM outputs ORDER BY position DESC LIMIT 1"),)


def assigned(store: Store, annotator: str, condition: Condition) -> list[WorkEntry]:
    """The outputs that are assigned to someone and meet the condition."""
    rows = store.rows(
        "SELECT p.position, o.position, o.key, a.kind FROM assignments a CROSS JOIN outputs o ON o.key = a.output"
        " JOIN paper_rows p ON p.key = o.paper"
        f" WHERE a.annotator = :annotator AND {condition.sql}",
        {"annotator": annotator, **condition.parameters},
    )
    return [WorkEntry(*row) for row in rows]


def entries_of(
    store: Store, annotator: str, keys: Iterable[str], condition: Condition
) -> dict[str, WorkEntry]:
    """By key, those of some outputs that meet the condition, as they stand in someone's work."""
    rows = store.rows(
        f"SELECT p.position, o.position, o.key, {_ASSIGNED_KIND} FROM json_each(:keys) wanted"
        f" CROSS JOIN outputs o ON o.key = wanted.value JOIN paper_rows p ON p.key = o.paper WHERE {condition.sql}",
        {"keys": to_json(list(keys)), "annotator": annotator, **condition.parameters},
    )
    return {row[2]: WorkEntry(*row) for row in rows}


def last_paper_position(store: Store) -> int:
    """The highest position of a paper, or 0."""
    return int(store.value("SELECT coalesce(max(position), 0) FROM paper_rows"))


def of_papers(store: Store, after: int, last: int, condition: Condition) -> list[WorkEntry]:
    """The outputs that meet the condition, of the papers at the positions `after` + 1 to `last`."""
    rows = store.rows(
        "SELECT p.position, o.position, o.key, 'independent' FROM paper_rows p CROSS JOIN outputs o"
        f" ON o.paper = p.key WHERE p.position > :after AND p.position <= :last AND {condition.sql}",
        {"after": after, "last": last, **condition.parameters},
    )
    return [WorkEntry(*row) for row in rows]


def key_at(store: Store, position: int) -> str:
    """The key of the output at a position. Empty if there is none."""
    return str(store.value("SELECT key FROM output_rows WHERE position = ?", [position]) or "")


def successor_key(store: Store, position: int) -> str:
    """The key of the output that now has the id of the one at a position. Empty if there is none."""
    sql = "SELECT key FROM outputs WHERE id = (SELECT id FROM output_rows WHERE position = ?)"
    return str(store.value(sql, [position]) or "")


def finished_outputs(
    store: Store, annotator: str, required: Sequence[Question], condition: Condition
) -> dict[int, float]:
    """The outputs, by position, on which someone has answered every required unit, with the seconds spent."""
    kinds = {question.unit for question in required}

    @cache
    def answers_needed(*counts: int) -> int:
        return sum(len(question.unit.numbers(*counts)) for question in required)

    parameters = {
        "annotator": annotator,
        "names": to_json([question.name for question in required]),
        **condition.parameters,
    }
    answer_counts: dict[int, int] = {}
    seconds: dict[int, float] = {}
    done = {}
    for _, position, spent, claim_count, point_count in store.pages(
        f"SELECT l.position, o.position AS place, min(coalesce(l.seconds, 0), {MAX_SECONDS_PER_ANSWER}),"
        f" o.claim_count, {points.POINT_COUNT if UnitKind.POINT in kinds else 0}"
        " FROM labels l CROSS JOIN outputs o ON o.key = l.output"
        " WHERE l.annotator = :annotator AND l.position > :after AND l.value IS NOT NULL"
        f" AND l.question IN (SELECT value FROM json_each(:names)) AND l.kind = {_ASSIGNED_KIND}"
        f" AND NOT {rounds.is_outdated(store, 'l')} AND {condition.sql} ORDER BY l.position",
        parameters,
    ):
        answer_counts[position] = answer_counts.get(position, 0) + 1
        seconds[position] = seconds.get(position, 0) + spent
        if answer_counts[position] == answers_needed(claim_count, point_count):
            done[position] = seconds[position]
    return done


def outputs_asking_nothing(store: Store, required: Sequence[Question], condition: Condition) -> set[int]:
    """The positions of the outputs that lack the claims or key points which the required questions are about."""
    kinds = {question.unit for question in required}
    if UnitKind.OUTPUT in kinds:
        return set()
    lacks = {UnitKind.CLAIM: "claim_count = 0", UnitKind.POINT: f"NOT {points.HAS_POINTS}"}
    tests = " AND ".join([*(test for kind, test in lacks.items() if kind in kinds), condition.sql])
    return set(store.column(f"SELECT position FROM outputs o WHERE {tests}", condition.parameters))


def last_change(store: Store, annotator: str) -> LastChange | None:
    """Someone's latest entry made on this file's screen, if it counts in this round, and the entry before it."""
    last = store.row(
        f"SELECT * FROM history WHERE annotator = ? AND +batch = 0 AND kind IN {ASSIGNED_KINDS!r}"
        " AND shown != ? ORDER BY position DESC LIMIT 1",
        [annotator, EQUAL_TEXTS],
    )
    if last is None or last["value"] is None or last["round"] != rounds.current(store):
        return None
    label = label_codec.decode(last)
    *earlier, current = labels.of_slot(store, label.slot)
    if current.id != label.id:
        return None
    return LastChange(current, earlier[-1] if earlier else None)


def output_summaries(store: Store, positions: Iterable[int]) -> dict[int, tuple[str, OutputSummary]]:
    """The key and summary of some outputs, by position."""
    rows = store.rows(
        "SELECT o.position, o.key,"
        " coalesce((SELECT json_extract(value, '$') FROM fields"
        "  WHERE paper = o.paper AND name = 'title'), ''),"
        " (SELECT id FROM paper_rows WHERE key = o.paper), o.task, o.text,"
        " EXISTS (SELECT 1 FROM flags WHERE output = o.key AND +flagged),"
        " coalesce(json_extract(o.claims, '$[0][0]'), 0)"
        " FROM outputs o WHERE o.position IN (SELECT value FROM json_each(?))",
        [to_json(list(positions))],
    )
    return {position: (key, OutputSummary(*summary)) for position, key, *summary in rows}


def positions(store: Store, keys: Iterable[str]) -> dict[str, int]:
    """The position of some outputs, by key."""
    sql = "SELECT key, position FROM outputs WHERE key IN (SELECT value FROM json_each(?))"
    return {row["key"]: row["position"] for row in store.rows(sql, [to_json(list(keys))])}


def data_version(store: Store) -> int:
    """A number that changes whenever another connection commits."""
    return int(store.value("PRAGMA data_version"))
