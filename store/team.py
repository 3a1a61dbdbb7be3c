"""Who judges what: assignments, known answers, and the decisions of whoever leads the study."""

from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from sciread.records.keys import new_key
from sciread.records.labels import EQUAL_TEXTS, SLOT_FIELDS, LabelKind, on_turned_sides
from sciread.records.protocol import Protocol
from sciread.records.units import Place, Unit
from sciread.store import labels, protocols, settings
from sciread.store.connection import OnConflict, Store, to_json
from sciread.store.label_codec import PLACE_COLUMNS, place_in

ASSIGNED_KINDS: tuple[LabelKind, ...] = ("independent", "practice", "check")
"""The kinds of label that assigned work gets."""
_DECISION_PREFIX = "decision:"
_AS_ASSIGNED = "h.annotator = assignments.annotator AND h.kind = assignments.kind"
_IS_BEGUN = (
    f"(EXISTS (SELECT 1 FROM history h WHERE h.output = assignments.output AND {_AS_ASSIGNED})"
    " OR EXISTS (SELECT 1 FROM label_log h INDEXED BY label_log_other WHERE h.other = assignments.output"
    f"  AND h.other != '' AND h.batch NOT IN hidden AND {_AS_ASSIGNED}))"
)


class DecisionTopic(StrEnum):
    """What a decision is about. The values are stored, in the decision's subject.

    The subject is the topic alone, or `topic:name` for a decision about one person.
    """

    PLAN = "plan"
    """The fields of the plan by which the study is assigned."""
    BLIND = "blind"
    """Whether scores and flags are hidden from every annotator."""
    ASIDE = "aside"
    """Whether a person's labels stay out of the results."""
    PACK = "pack"
    """The ticket of a person's latest pack, or False once that has been merged."""

    def about(self, name: str) -> str:
        """The subject of this decision about one person."""
        return f"{self}:{name}"


class Decision(NamedTuple):
    """A setting that copies of a study agree on when merged: as with labels, the highest `version` counts."""

    revision: int
    id: str
    value: Any

    @property
    def version(self) -> tuple[int, str]:
        return self.revision, self.id


UNDECIDED = Decision(0, "", None)
"""What stands for a subject before its first decision."""


class Accuracy(NamedTuple):
    """How many of someone's answers match the known ones."""

    right: int
    answered: int


class BegunWork(NamedTuple):
    """An output on which someone has an entry of some kind in the log, by itself or on either side of a pair."""

    annotator: str
    output: str
    kind: LabelKind


class KnownAnswer(NamedTuple):
    """The right answer at one place of a practice or check item."""

    unit: Unit
    question: str
    value: str
    explanation: str

    @property
    def place(self) -> Place:
        return Place(self.unit, self.question)

    @property
    def turned(self) -> "KnownAnswer":
        """The same answer for a pair whose sides are exchanged."""
        return self._replace(unit=self.unit.turned, value=on_turned_sides(self.value))


Assignments = dict[str, dict[str, LabelKind]]
"""For each annotator, the kind of label that each of their outputs gets."""


def split_subject(subject: str) -> tuple[str, str]:
    """A subject's `DecisionTopic` as text, and the person whom it is about, if any."""
    topic, _, name = subject.partition(":")
    return topic, name


def decisions(store: Store) -> dict[str, Decision]:
    """Every decision in force, by its subject."""
    names = store.column("SELECT name FROM settings WHERE name GLOB ?", [_DECISION_PREFIX + "*"])
    return {name.removeprefix(_DECISION_PREFIX): Decision(*settings.get(store, name)) for name in names}


def _decision(store: Store, subject: str) -> Decision:
    return Decision(*settings.get(store, _DECISION_PREFIX + subject, UNDECIDED))


def decided_value(store: Store, subject: str) -> Any:
    """What was last decided on a subject, or None."""
    return _decision(store, subject).value


def decide(store: Store, subject: str, value: object) -> None:
    """Make a new decision on a subject (see `DecisionTopic`), one revision above the last."""
    with store.write():
        revision = _decision(store, subject).revision
        adopt(store, subject, Decision(revision + 1, new_key(), value))


def adopt(store: Store, subject: str, decision: Decision) -> None:
    """Store a decision as it is, with the tables and settings that others read it from."""
    topic, name = split_subject(subject)
    with store.write():
        settings.put(store, _DECISION_PREFIX + subject, decision)
        if topic == DecisionTopic.ASIDE and decision.value:
            store.insert("set_aside", [{"annotator": name}], "IGNORE")
        elif topic == DecisionTopic.ASIDE:
            store.execute("DELETE FROM set_aside WHERE annotator = ?", [name])
        elif topic == DecisionTopic.BLIND:
            settings.put(store, "blind", decision.value)


def plan(store: Store) -> dict[str, Any]:
    """The fields of the `AssignmentPlan` in force. Empty until the study is assigned."""
    return decided_value(store, DecisionTopic.PLAN) or {}


def practice_and_check_keys(store: Store) -> set[str]:
    """The keys of the practice and check items, which stay out of every result."""
    fields = plan(store)
    return {*fields.get("practice", ()), *fields.get("checks", ())}


def people(store: Store) -> list[str]:
    """Everyone with labels, assignments, a place in the team or a pack."""
    owner = filter(None, [settings.get(store, "pack_for")])
    planned = plan(store).get("annotators", ())
    return sorted({*labels.annotators(store), *assignees(store), *planned, *packs_out(store), *owner})


def canonical_name(store: Store, name: str) -> str:
    """A person's name as the study already has it, so that a capital makes no second annotator."""
    return canonical_names(store, [name])[0]


def canonical_names(store: Store, names: Iterable[str]) -> list[str]:
    """`canonical_name` of each, with one reading of the study."""
    known = set(people(store))
    by_folded = {name.casefold(): name for name in sorted(known, reverse=True)}
    return [name if name in known else by_folded.get(name.casefold(), name) for name in names]


def packs_out(store: Store) -> set[str]:
    """Who has been given a pack that has not been merged since."""
    return {name for name, is_out in _packs(store).items() if is_out}


def packs_returned(store: Store) -> set[str]:
    """Whose latest pack has been merged."""
    return {name for name, is_out in _packs(store).items() if not is_out}


def _packs(store: Store) -> dict[str, bool]:
    found = ((*split_subject(subject), decision.value) for subject, decision in decisions(store).items())
    return {name: bool(ticket) for topic, name, ticket in found if topic == DecisionTopic.PACK}


def assignees(store: Store) -> list[str]:
    """Everyone who has assignments, sorted."""
    return store.column("SELECT DISTINCT annotator FROM assignments ORDER BY annotator")


def assigned_count(store: Store) -> int:
    """How many outputs are assigned to someone."""
    return int(store.value("SELECT count(DISTINCT output) FROM assignments"))


def assigned_to(store: Store, annotator: str) -> dict[str, LabelKind]:
    """One person's outputs by key, each with the kind of label that it gets."""
    rows = store.rows("SELECT output, kind FROM assignments WHERE annotator = ?", [annotator])
    return {row["output"]: row["kind"] for row in rows}


def assignments(store: Store) -> Assignments:
    return {name: assigned_to(store, name) for name in assignees(store)}


def add_assignments(store: Store, wanted: Assignments) -> None:
    """Add the assignments that are not there yet. One of an output that has been removed is left out."""
    rows = [(name, kind, key) for name, own in wanted.items() for key, kind in own.items()]
    with store.write():
        store.connection.executemany(
            "INSERT OR IGNORE INTO assignments SELECT ?, key, ? FROM output_rows WHERE key = ?", rows
        )


def replace_assignments(store: Store, wanted: Assignments) -> None:
    """Put these assignments in force. One that has an answer stays as it is, even if given a moment ago."""
    with store.write():
        current = assignments(store)
        store.connection.executemany(
            f"DELETE FROM assignments WHERE annotator = ? AND output = ? AND NOT {_IS_BEGUN}",
            [(name, key) for name, own in _difference(current, wanted).items() for key in own],
        )
        add_assignments(store, _difference(wanted, current))


def _difference(these: Assignments, others: Assignments) -> Assignments:
    """The assignments in `these` that are not in `others`."""
    return {name: dict(sorted(own.items() - others.get(name, {}).items())) for name, own in these.items()}


def begun_work(store: Store) -> Iterator[BegunWork]:
    """The annotator, output and kind of each entry in the log. One may come more than once."""
    sql = "SELECT position, annotator, output, other, kind FROM history WHERE position > :after ORDER BY position"
    for _, annotator, output, other, kind in store.pages(sql, size=10_000):
        yield BegunWork(annotator, output, kind)
        if other:
            yield BegunWork(annotator, other, kind)


def independent_answer_count(store: Store, outputs: Iterable[str]) -> int:
    """How many independent answers count on some outputs, by themselves or on either side of a pair."""
    keys = "(SELECT value FROM json_each(?1))"
    sql = (
        f"SELECT count(value) FROM labels WHERE (output IN {keys} OR other IN {keys} AND other != '')"
        " AND kind = 'independent' AND shown != ?2"
    )
    return int(store.value(sql, [to_json(list(outputs)), EQUAL_TEXTS]))


def known_answers(store: Store, outputs: Iterable[str] | None = None) -> list[KnownAnswer]:
    """The known answers on some outputs, or on all, each in its option's text of today."""
    protocol = protocols.current(store) or Protocol(())
    rows = store.rows(
        "SELECT * FROM known_answers WHERE ?1 IS NULL OR output IN (SELECT value FROM json_each(?1))"
        f" ORDER BY {', '.join(PLACE_COLUMNS)}",
        [None if outputs is None else to_json(list(outputs))],
    )
    return [
        KnownAnswer(*place_in(row), protocol.todays_text(row["question"], row["value"]), row["explanation"])
        for row in rows
    ]


def put_known_answers(store: Store, answers: Iterable[KnownAnswer], conflict: OnConflict = "REPLACE") -> None:
    columns = (*Unit._fields, *KnownAnswer._fields[1:])
    store.insert(
        "known_answers",
        (dict(zip(columns, (*unit, *rest), strict=True)) for unit, *rest in answers),
        conflict,
    )


def replace_known_answers(store: Store, answers: Sequence[KnownAnswer]) -> None:
    """Put known answers in place of all on their outputs, once the plan has its items.

    Those of former practice and check items are forgotten, unless someone has answered them as such.
    """
    keys = "(SELECT value FROM json_each(?1))"
    with store.write():
        store.execute(
            f"DELETE FROM known_answers WHERE output IN {keys}",
            [to_json([key for answer in answers for key in answer.unit.outputs])],
        )
        put_known_answers(store, answers)
        store.execute(
            f"DELETE FROM known_answers WHERE (output NOT IN {keys} OR other != '' AND other NOT IN {keys})"
            " AND NOT EXISTS (SELECT 1 FROM history"
            "  WHERE output IN (known_answers.output, known_answers.other) AND kind IN ('practice', 'check'))",
            [to_json(list(practice_and_check_keys(store)))],
        )


def accuracies(store: Store) -> dict[tuple[str, LabelKind], Accuracy]:
    """The accuracy of each annotator on each kind of item, practice or check.

    In practice the first answer counts, because the right one is shown after it. A pair counts on either sides.
    """
    is_first_answer = (
        f"NOT EXISTS (SELECT 1 FROM history e WHERE {labels.equal_in(SLOT_FIELDS, 'e', 'l')}"
        " AND e.value IS NOT NULL AND (e.revision, e.id) < (l.revision, l.id))"
    )
    on_both_sides = (
        "SELECT output, other, claim, point, question, value, 0 AS is_turned FROM known_answers UNION ALL"
        " SELECT other, output, claim, point, question, value, 1 FROM known_answers WHERE other != ''"
    )
    tally = (
        f"SELECT l.annotator, l.kind, l.question, l.value, k.value, is_turned, count(*) FROM ({on_both_sides}) k"
        f" CROSS JOIN {{}} l ON {labels.equal_in(PLACE_COLUMNS, 'l', 'k')}"
        " WHERE l.value IS NOT NULL AND {} GROUP BY 1, 3, 4, 5, 6"
    )
    rows = store.rows(tally.format("history", f"l.kind = 'practice' AND {is_first_answer}"))
    rows += store.rows(tally.format("labels", "l.kind = 'check'"))
    todays_text = (protocols.current(store) or Protocol(())).todays_text
    found: dict[tuple[str, LabelKind], Accuracy] = {}
    for name, kind, question, given, known, is_turned, number in rows:
        known = on_turned_sides(known) if is_turned else known
        right, answered = found.get((name, kind), (0, 0))
        is_right = todays_text(question, given) == todays_text(question, known)
        found[name, kind] = Accuracy(right + number * is_right, answered + number)
    return found
