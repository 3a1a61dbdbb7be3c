"""Putting a screen's answers into a study that may have changed since they were given."""

from collections.abc import Container, Iterable
from dataclasses import replace

from sciread.records.keys import key_of_text
from sciread.records.labels import Label
from sciread.records.outputs import Output
from sciread.records.protocol import Protocol, Question
from sciread.store import labels, outputs, protocols, strays, worklists
from sciread.store.connection import Store, to_json
from sciread.store.strays import GivenAnswer
from sciread.workflows import late_answers


def given_on(output: Output, asked: Question, label: Label) -> GivenAnswer:
    """A label with what was on the screen when it was given."""
    return GivenAnswer(label, asked, output.id, label.unit.text(output), _digest(output))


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
        if _output_key(store, answer):
            with store.write():
                if _add_to_log(store, answer, keep_revision=True):
                    strays.forget(store, answer.label.id)


def _output_key(store: Store, answer: GivenAnswer) -> str | None:
    """The key of the output that was judged, also if that was removed and imported again."""
    if worklists.positions(store, [answer.label.output]):
        return answer.label.output
    namesake = outputs.find(store, answer.output_id)
    return namesake.key if namesake and _digest(namesake) == answer.digest else None


def _add_to_log(store: Store, answer: GivenAnswer, keep_revision: bool) -> bool:
    label, key = answer.label, _output_key(store, answer)
    own = (protocols.current(store) or Protocol(())).question(label.question)
    readers = (question for question in (answer.asked, own) if question and question.offers(label.value))
    asked = next((question for question in readers if question.unit is label.unit.kind), None)
    if key is None or asked is None:
        return False
    entries = late_answers.admit(store, asked, [replace(label, output=key)])
    (labels.restore if keep_revision else labels.append)(store, entries)
    return True
