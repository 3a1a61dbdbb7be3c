"""Finding a place for answers that were given under another form of the protocol.

They come from a pack, a copy, a rescue file, or a screen or judge that began before the protocol changed.
None is refused, and no label that the study has changes what it counts as.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from sciread.records.labels import Label
from sciread.records.protocol import Protocol, Question
from sciread.records.renames import with_texts_of
from sciread.store import labels, protocols
from sciread.store.connection import Store
from sciread.workflows.protocol import harm_to_labels


class Placement(NamedTuple):
    """Where some answers go."""

    protocol: Protocol
    """The protocol that has room for them."""
    question: str
    """The name of their question in it."""
    note: str = ""
    """What the study's lead should know of it."""


def place(protocol: Protocol, asked: Question, answers: set[str], used: Mapping[str, set[str]]) -> Placement:
    """Make room for `answers` to a question as it was `asked`. `used` has the answers that the study holds.

    They join today's question if it has their options, or can take those back without harm to its labels.
    Otherwise they keep their own question, as an optional one.
    """
    name, own = asked.name, protocol.question(asked.name)
    if own and (joined := _on_same_scale(own, asked, answers)):
        return Placement(protocol.with_question(joined), name)
    # So that one scale's answers stay together, whatever a copy calls it.
    for relative in protocol.questions:
        if _root(relative.name) == _root(name) and (joined := _on_same_scale(relative, asked, answers)):
            return Placement(protocol.with_question(joined), joined.name)
    scale = ", ".join(asked.options)
    if own and (joined := reading(own, asked, answers)):
        note = f"{name} had the options {scale}. Each answer counts as today's option of the same name"
        return Placement(protocol.with_question(joined), name, note)
    if own and (widened := _with_options_back(own, asked, answers, used)):
        note = f"{name} now has the options {', '.join(widened.options)}, because they have labels"
        return Placement(protocol.with_question(widened), name, note)
    return _as_own_question(protocol, asked)


def reading(own: Question, asked: Question, answers: set[str]) -> Question | None:
    """`own`, able to read `answers` as they were meant when `asked`. None if it has no option for one."""
    joined = with_texts_of(own, asked)
    counterparts = list(filter(None, map(joined.option_for, asked.options)))
    if not own.is_like(asked) or len(set(counterparts)) < len(counterparts):
        return None
    # An option that was not offered was not turned down.
    if own.multiple and len(counterparts) < len(own.options):
        return None
    for answer in {option for each in answers for option in asked.chosen(each)}:
        if option := asked.option_for(answer):
            today = joined.option_for(answer)
            if today is None or today != joined.option_for(option):
                return None
    return joined


def _on_same_scale(own: Question, asked: Question, answers: set[str]) -> Question | None:
    joined = reading(own, asked, answers)
    return joined if joined and tuple(map(joined.option_for, asked.options)) == own.options else None


def _with_options_back(
    own: Question, asked: Question, answers: set[str], used: Mapping[str, set[str]]
) -> Question | None:
    """`own` with the options that it lacks of `asked`, if it only lacks some and its labels keep their worth."""
    held = used.get(own.name, set())
    if own.has_numbers and held:  # They may have been given since, and 3 of 3 is not 3 of 5.
        return None
    joined = with_texts_of(own, asked)
    today = {joined.option_for(option) or option: option for option in asked.options}
    if [option for option in today if option in own.options] != list(own.options):
        return None
    if own.support and not asked.is_support:
        return None
    meanings = dict(zip(today, asked.meanings, strict=False)) if own.support else {}
    widened = replace(
        joined,
        options=tuple(today),
        anchors={new: asked.anchors[old] for new, old in today.items() if old in asked.anchors}
        | dict(own.anchors),
        support={option: meaning.word for option, meaning in meanings.items()},
    )
    is_harmless = own.support.items() <= widened.support.items() and not harm_to_labels(own, widened, held)
    return reading(widened, asked, answers) if is_harmless else None


def _root(name: str) -> str:
    """The name of the question from which this one was kept apart, or else its own."""
    return re.sub(r"_apart(_\d+)?$", "", name)


def _names_apart(name: str) -> Iterator[str]:
    yield f"{name}_apart"
    yield from (f"{name}_apart_{number}" for number in count(2))


def _as_own_question(protocol: Protocol, asked: Question) -> Placement:
    taken = {question.name.casefold() for question in protocol.questions}
    if asked.name.casefold() not in taken:
        return add_as_optional(protocol, asked)
    name = next(name for name in _names_apart(_root(asked.name)) if name.casefold() not in taken)
    how = (
        "as free text, which does" if asked.text else f"with the options {', '.join(asked.options)}, which do"
    )
    note = (
        f"{asked.name} was asked of each {asked.unit} {how} not fit today's. "
        f"Those answers count under a question of their own, {name}"
    )
    return add_as_optional(protocol, replace(asked, name=name))._replace(note=note)


def add_as_optional(protocol: Protocol, question: Question) -> Placement:
    """Add a question that has labels under its own name. It never displaces the support question."""
    kept = replace(question, optional=True)
    if protocol.support and kept.support:
        kept = replace(kept, support={}, ordered=kept.ordered and kept.values[0] <= kept.values[-1])
    note = f"added to the protocol as optional, because it has labels: {kept.name}"
    return Placement(protocol.with_question(kept), kept.name, note)


def entries_under(question: str, label: Label, revises: bool) -> list[Label]:
    """What goes into the log for a label that was placed under a question.

    If that is not its own, and it `revises` an answer there, a second entry takes that answer back.
    """
    if question == label.question:
        return [label]
    # Its id sorts below any other, so that it never overrides the label itself in a copy that has both.
    withdrawal = [replace(label, id=f"0-{label.id}", value=None)] if revises else []
    return [replace(label, question=question), *withdrawal]


def admit(store: Store, asked: Question, given: Iterable[Label]) -> list[Label]:
    """Make room in a study's protocol for labels, and return the entries to add in the same transaction."""
    given, protocol = list(given), protocols.current(store) or Protocol(())
    answers = {label.value for label in given if label.value}
    if (own := protocol.question(asked.name)) == asked and all(map(own.offers, answers)):
        return given
    # Finding the answers in use reads the whole log, so it waits until they can matter.
    used = labels.values_used(store) if own and not reading(own, asked, answers) else {}
    placement = place(protocol, asked, answers, used)
    protocols.put_if_new(store, placement.protocol)
    return [
        entry
        for label in given
        for entry in entries_under(placement.question, label, bool(labels.of_slot(store, label.slot)))
    ]
