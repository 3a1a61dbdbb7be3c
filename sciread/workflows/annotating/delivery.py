"""Putting a screen's answers into a study that may have changed since they were given."""

from collections.abc import Container, Iterable

from sciread.records.keys import key_of_text
from sciread.records.labels import Label
from sciread.records.outputs import Output
from sciread.records.protocol import Protocol, Question
from sciread.records.units import Unit
from sciread.store import labels, outputs, points, protocols, strays, worklists
from sciread.store.connection import Store, to_json
from sciread.store.points import PaperTask
from sciread.store.strays import GivenAnswer
from sciread.workflows import late_answers
from sciread.workflows.annotating.items import Item


def given_on(item: Item, asked: Question, label: Label) -> GivenAnswer:
    """A label with what was on the screen when it was given."""
    output, other, shown = item.output, item.other, item.points if label.point else ()
    second = (other.id, _digest(other)) if other else ("", "")
    return GivenAnswer(
        label, asked, output.id, label.unit.text(output, shown), _digest(output), *second, shown
    )


def _digest(output: Output) -> str:
    shown = to_json([output.task, output.text, output.claims])
    return key_of_text(shown)


def deliver(store: Store, answers: Iterable[GivenAnswer], rescued: Container[str] = ()) -> list[str]:
    """Add answers to the log, and keep as strays those whose text is gone. Returns the ids of new strays.

    An answer whose id is among the `rescued` keeps its revision, so that it never overrides one given since.
    """
    with store.write():
        return [
            answer.label.id
            for answer in answers
            if not strays.has_arrived(store, answer.label.id)
            and not _add_to_log(store, answer, answer.label.id in rescued)
            and strays.keep(store, answer)
        ]


def recover_strays(store: Store) -> None:
    """Move into the log each stray whose text is in the study again."""
    for answer in strays.kept(store):
        if _unit_now(store, answer):
            with store.write():
                if _add_to_log(store, answer, keep_revision=True):
                    strays.forget(store, answer.label.id)


def _unit_now(store: Store, answer: GivenAnswer) -> Unit | None:
    """What was judged, also if an output was removed and imported again, or its points were fixed in another order."""
    given = answer.label.unit
    keys = {key: key for key in worklists.positions(store, given.outputs)}
    shown = (answer.output_id, answer.digest), (answer.other_id, answer.other_digest)
    for key, (alias, digest) in zip(given.outputs, shown, strict=False):
        if key not in keys and (namesake := outputs.find(store, alias)) and _digest(namesake) == digest:
            keys[key] = namesake.key
    unit = given.rekeyed(keys)
    if unit and unit.point and (fixed := points.fixed(store, [_paper_task(store, unit)])):
        (texts,) = fixed.values()
        if texts[unit.point - 1 : unit.point] != (answer.words,):
            return unit._replace(point=texts.index(answer.words) + 1) if answer.words in texts else None
    return unit


def _paper_task(store: Store, unit: Unit) -> PaperTask:
    output = outputs.get(store, unit.output)
    assert output is not None
    return PaperTask(output.paper, output.task)


def _add_to_log(store: Store, answer: GivenAnswer, keep_revision: bool) -> bool:
    label, unit = answer.label, _unit_now(store, answer)
    own = (protocols.current(store) or Protocol(())).question(label.question)
    readers = (question for question in (answer.asked, own) if question and question.offers(label.value))
    asked = next((question for question in readers if question.unit is label.unit.kind), None)
    if unit is None or asked is None:
        return False
    if unit.point:
        points.fix(store, {_paper_task(store, unit): answer.points})
    entries = late_answers.admit(store, asked, [label.about(unit)])
    (labels.restore if keep_revision else labels.append)(store, entries)
    return True
