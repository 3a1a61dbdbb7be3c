"""The protocol that a merge leaves in force, with room for every copy's labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sciread.records.protocol import Protocol, Question
from sciread.store import labels, protocols
from sciread.store.connection import Store
from sciread.workflows import late_answers
from sciread.workflows.protocol import harm_to_labels


class Arrival(NamedTuple):
    """A file that is being merged."""

    store: Store
    is_full_copy: bool
    answers: Mapping[str, set[str]]
    """For each question, the answers in its entries that the study lacks."""


@dataclass
class FilePlan:
    """What becomes of one file's questions."""

    kept_apart: dict[str, str] = field(default_factory=dict)
    """The new name of each question whose answers do not fit the study's question of its name."""
    notes: list[str] = field(default_factory=list)
    clashes: list[str] = field(default_factory=list)
    """The differences, in words, by which a full copy and the study cannot share a question."""


def plan_protocol(store: Store, arrivals: Sequence[Arrival]) -> tuple[Protocol, list[FilePlan]]:
    """The protocol after a merge, and what it means for each file. Of full copies, the later revision holds."""
    protocol, version = protocols.current(store) or Protocol(()), protocols.version(store)
    given = [protocols.current(arrival.store) or Protocol(()) for arrival in arrivals]
    # Finding the answers in use reads the whole log, and they matter only where the questions differ.
    are_alike = all(theirs.questions == protocol.questions for theirs in given)
    used, plans = {} if are_alike else labels.values_used(store), []
    for (other, is_full_copy, answers), theirs in zip(arrivals, given, strict=True):
        plan = FilePlan()
        if is_full_copy and protocols.version(other) > version:
            protocol, version = _adopt(theirs, protocol, used, plan), protocols.version(other)
        for asked in theirs.questions:
            own = protocol.question(asked.name)
            if asked.name not in answers:
                # A copy's known answers, and its packs that are still out, may have its texts.
                if is_full_copy and own and (joined := late_answers.reading(own, asked, set())):
                    protocol = protocol.with_question(joined)
                continue
            if is_full_copy and own and own.name not in used and own != asked:
                protocol = _giving_way(protocol, asked, answers[asked.name], plan)
            protocol, name, note = late_answers.place(protocol, asked, answers[asked.name], used)
            used.setdefault(name, set()).update(answers[asked.name])
            plan.notes += [note] if note else []
            if name != asked.name:
                plan.kept_apart[asked.name] = name
                if is_full_copy and own and note:
                    plan.clashes.append(_difference(own, asked))
        plans.append(plan)
    return protocol, plans


def _adopt(theirs: Protocol, ours: Protocol, used: Mapping[str, set[str]], plan: FilePlan) -> Protocol:
    """A later protocol, in which each question stays as it is here if its labels would otherwise suffer."""
    protocol = theirs
    for own in ours.questions:
        later, answers = theirs.question(own.name), used.get(own.name)
        if later is None:
            if answers is not None:
                protocol, _, note = late_answers.add_as_optional(protocol, own)
                plan.notes.append(note)
            continue
        if answers is not None:
            protocol = _giving_way(protocol, own, answers, plan, is_ours=True)
        elif joined := late_answers.reading(later, own, set()):
            protocol = protocol.with_question(joined)
    return protocol


def _giving_way(
    protocol: Protocol, labelled: Question, answers: set[str], plan: FilePlan, is_ours: bool = False
) -> Protocol:
    """The protocol that holds, with `labelled` in place of its namesake if that would harm its `answers`."""
    later = protocol.question(labelled.name) or labelled
    joined = late_answers.reading(later, labelled, answers)
    if joined and not harm_to_labels(labelled, joined, answers):
        return protocol.with_question(joined)
    plan.clashes.append(_difference(labelled, later) if is_ours else _difference(later, labelled))
    is_marked_twice = labelled.support and any(q.support for q in protocol.questions if q is not later)
    return protocol.with_question(replace(labelled, support={}) if is_marked_twice else labelled)


def _difference(own: Question, other: Question) -> str:
    if own.unit != other.unit:
        return f"{own.name} is asked of each {other.unit} there and of each {own.unit} here"
    if own.form != other.form:
        return f"{own.name} takes {other.form} there and {own.form} here"
    return f"the options of {own.name} are {', '.join(other.options)} there and {', '.join(own.options)} here"
