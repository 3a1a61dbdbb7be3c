"""Who judges what: assignments, known answers, and the decisions of whoever leads the study."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from sciread.records.keys import new_key
from sciread.records.labels import SLOT_FIELDS
from sciread.records.units import Place, Unit
from sciread.store import labels, settings
from sciread.store.connection import Store, to_json

OWN_KINDS = ("independent", "practice", "check")
"""The kinds of label that assigned work gets."""
_PREFIX = "decision:"
_TOUCHED = (
    "EXISTS (SELECT 1 FROM history h WHERE h.output = assignments.output"
    " AND h.annotator = assignments.annotator AND h.kind = assignments.kind)"
)


class Decision(NamedTuple):
    """A setting that copies of a study agree on when merged: as with labels, the highest (revision, id) counts."""

    revision: int
    id: str
    value: Any


class KnownAnswer(NamedTuple):
    """The right answer at one place of a practice or check item."""

    output: str
    claim: int
    question: str
    value: str
    explanation: str

    @property
    def place(self) -> Place:
        return Place(Unit(self.output, self.claim), self.question)


Assignments = dict[str, dict[str, str]]
"""For each annotator, the kind of label that each of their outputs gets."""


def decisions(store: Store) -> dict[str, Decision]:
    names = store.column("SELECT name FROM settings WHERE name GLOB ?", [_PREFIX + "*"])
    return {name.removeprefix(_PREFIX): Decision(*settings.get(store, name)) for name in names}


def decided(store: Store, subject: str) -> Any:
    return settings.get(store, _PREFIX + subject, (0, "", None))[2]


def decide(store: Store, subject: str, value: object) -> None:
    with store.write():
        revision = settings.get(store, _PREFIX + subject, (0,))[0]
        adopt(store, subject, Decision(revision + 1, new_key(), value))


def adopt(store: Store, subject: str, decision: Decision) -> None:
    """Store a decision as it is, with the tables and settings that others read it from."""
    topic, _, name = subject.partition(":")
    with store.write():
        settings.put(store, _PREFIX + subject, decision)
        if topic == "aside" and decision.value:
            store.insert("set_aside", [{"annotator": name}], "IGNORE")
        elif topic == "aside":
            store.execute("DELETE FROM set_aside WHERE annotator = ?", [name])
        elif topic == "blind":
            settings.put(store, "blind", decision.value)


def plan(store: Store) -> dict[str, Any]:
    """The fields of the `workflows.dealer.Plan` in force. Empty until the study is assigned."""
    return decided(store, "plan") or {}


def quality_items(store: Store) -> set[str]:
    """The keys of the practice and check items, which stay out of every result."""
    found = plan(store)
    return {*found.get("practice", ()), *found.get("checks", ())}


def people(store: Store) -> list[str]:
    """Everyone with labels, assignments, a place in the team or a pack."""
    owner = filter(None, [settings.get(store, "pack_for")])
    planned = plan(store).get("annotators", ())
    return sorted({*labels.annotators(store), *assignees(store), *planned, *packs_out(store), *owner})


def spelled(store: Store, name: str) -> str:
    """A person's name as the study already has it, so that a capital makes no second annotator."""
    known = people(store)
    return name if name in known else next((k for k in known if k.casefold() == name.casefold()), name)


def packs_out(store: Store) -> set[str]:
    """Who has been given a pack that has not been merged since."""
    made = decisions(store)
    return {
        subject.removeprefix("pack:")
        for subject in made
        if subject.startswith("pack:") and made[subject].value
    }


def assignees(store: Store) -> list[str]:
    return store.column("SELECT DISTINCT annotator FROM assignments ORDER BY annotator")


def assigned_count(store: Store) -> int:
    """How many outputs are assigned to someone."""
    return int(store.value("SELECT count(DISTINCT output) FROM assignments"))


def assigned_to(store: Store, annotator: str) -> dict[str, str]:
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
        now = assignments(store)
        store.connection.executemany(
            f"DELETE FROM assignments WHERE annotator = ? AND output = ? AND NOT {_TOUCHED}",
            [(name, key) for name, own in _lacking(now, wanted).items() for key in own],
        )
        add_assignments(store, _lacking(wanted, now))


def _lacking(these: Assignments, others: Assignments) -> Assignments:
    return {name: dict(sorted(own.items() - others.get(name, {}).items())) for name, own in these.items()}


def touched(store: Store) -> Iterator[tuple[str, str, str]]:
    """Each (annotator, output, kind) with an entry in the log. One may come more than once."""
    sql = "SELECT position, annotator, output, kind FROM history WHERE position > :after ORDER BY position"
    return ((row[1], row[2], row[3]) for row in store.pages(sql, size=10_000))


def known_answers(store: Store, outputs: Iterable[str] | None = None) -> list[KnownAnswer]:
    rows = store.rows(
        "SELECT output, claim, question, value, explanation FROM known_answers"
        " WHERE ?1 IS NULL OR output IN (SELECT value FROM json_each(?1)) ORDER BY output, claim, question",
        [None if outputs is None else to_json(list(outputs))],
    )
    return [KnownAnswer(*row) for row in rows]


def put_known_answers(store: Store, answers: Iterable[KnownAnswer], conflict: str = "REPLACE") -> None:
    store.insert("known_answers", (answer._asdict() for answer in answers), conflict)


def drop_known_answers(store: Store, outputs: Iterable[str]) -> None:
    store.execute(
        "DELETE FROM known_answers WHERE output IN (SELECT value FROM json_each(?))", [to_json(list(outputs))]
    )


def prune_known_answers(store: Store) -> None:
    """Forget the answers of former practice and check items, unless someone is marked against them."""
    store.execute(
        "DELETE FROM known_answers WHERE output NOT IN (SELECT value FROM json_each(?)) AND NOT EXISTS"
        " (SELECT 1 FROM history WHERE output = known_answers.output AND kind IN ('practice', 'check'))",
        [to_json(list(quality_items(store)))],
    )


def marks(store: Store) -> Mapping[tuple[str, str], tuple[int, int]]:
    """For each annotator and kind (practice or check), how many answers match the known ones, and of how many.

    In practice the first answer counts, because the right one is shown after it.
    """
    first = (
        f"NOT EXISTS (SELECT 1 FROM history e WHERE {labels.equal_in(SLOT_FIELDS, 'e', 'l')}"
        " AND e.value IS NOT NULL AND (e.revision, e.id) < (l.revision, l.id))"
    )
    tally = (
        "SELECT l.annotator, l.kind, sum(l.value = k.value), count(*) FROM known_answers k CROSS JOIN {} l"
        f" ON {labels.equal_in(labels.PLACE_COLUMNS, 'l', 'k')}"
        " WHERE l.value IS NOT NULL AND {} GROUP BY l.annotator"
    )
    rows = store.rows(tally.format("history", f"l.kind = 'practice' AND {first}"))
    rows += store.rows(tally.format("labels", "l.kind = 'check'"))
    return {(name, kind): (right, answered) for name, kind, right, answered in rows}
