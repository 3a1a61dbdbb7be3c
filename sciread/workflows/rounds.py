"""Beginning a new round, and what it asks of each person."""

from dataclasses import dataclass, field
from pathlib import Path

from sciread.errors import NothingChangedError, SciReadError
from sciread.progress import Notify
from sciread.readers.protocol import read_protocol
from sciread.records.keys import now
from sciread.records.labels import FIRST_ROUND, MAX_ROUND, Redo
from sciread.records.protocol import Protocol
from sciread.records.rounds import Round
from sciread.records.units import Place
from sciread.store import inventory, labels, protocols, rounds, settings, team
from sciread.store.connection import Store
from sciread.workflows import progress
from sciread.workflows.protocol import change
from sciread.workflows.protocol_changes import Difference, differences
from sciread.workflows.study import connect, protocol_of


@dataclass
class NewRound:
    """What `begin_round` did, for the command to print."""

    number: int
    redo: Redo
    is_begun_anew: bool
    """Whether the round in force had no labels, and so was not closed."""
    changes: list[Difference] = field(default_factory=list)
    disputed: int = 0
    """How many places were reopened as disputed."""
    work: dict[str, progress.WorkProgress] = field(default_factory=dict)
    """How far the work of each person in the team has now come."""
    noun: str = ""
    packs_out: list[str] = field(default_factory=list)
    had_packs: list[str] = field(default_factory=list)
    """Those with work to do whose last pack has come back."""


def begin_round(study: Path, name_or_file: str | None, redo: Redo, tell: Notify = lambda _: None) -> NewRound:
    """Close the round in force, change the protocol if one is named, and ask for some answers again."""
    with connect(study) as store:
        if (owner := settings.get(store, "pack_for")) is not None:
            raise SciReadError(
                f"{study} is a pack for {owner}. Begin the round in its study, and pack again."
            )
        new = read_protocol(name_or_file) if name_or_file else protocol_of(store)
        disputed = _disputed(store, new) if redo == "disputed" else []  # A long read, so before the lock.
        with store.write():
            closing, packs_out = rounds.current(store), team.packs_out(store)
            began = rounds.time_of_first_label(store, closing)
            number = closing + bool(began or packs_out)
            if number > MAX_ROUND:
                raise NothingChangedError(f"A study can have {MAX_ROUND} rounds. Nothing was changed.")
            known = next((each for each in rounds.begun(store) if each.number == number), None)
            former = known.former if known else _in_force_at(store, began)
            change(store, new, tell)
            outcome = NewRound(number, redo, number == closing, packs_out=sorted(packs_out))
            if number == FIRST_ROUND:
                return outcome
            rounds.put(store, Round(number, now(), redo, former.for_annotators()))
            rounds.close_again(store, number)
            rounds.reopen(store, number, disputed)
        protocol = protocol_of(store)
        outcome.changes, outcome.disputed = differences(former, protocol), len(disputed)
        outcome.noun = progress.work_noun(protocol)
        outcome.work = {name: progress.work_progress(store, protocol, name) for name in _team(store)}
        outcome.had_packs = [
            name
            for name in sorted(team.packs_returned(store))
            if (work := outcome.work.get(name)) and work.done < work.total
        ]
        return outcome


def reopen_late_disputes(store: Store) -> int:
    """If the round in force asks disputed places again, add those that only earlier rounds' answers dispute.

    A pack that was still out when the round began brings such answers. Returns how many places were added.
    """
    last = next(reversed(rounds.begun(store)), None)
    if last is None or last.redo != "disputed":
        return 0
    settled = {place for number, place in rounds.reopened(store) if number == last.number}
    disputed = [place for place in _disputed(store, protocol_of(store)) if place not in settled]
    given = labels.of_outputs(store, {key for place in disputed for key in place.unit.outputs})
    settled = {label.place.either_way for label in given if label.round >= last.number and label.value}
    late = [place for place in disputed if place not in settled]
    rounds.reopen(store, last.number, late)
    return len(late)


def _disputed(store: Store, protocol: Protocol) -> list[Place]:
    """The disputed places that the screen would ask again, which it does for no optional question."""
    required = {question.name for question in progress.required_questions(protocol)}
    return [place for place in inventory.disputed_places(store) if place.question in required]


def _in_force_at(store: Store, time: str | None) -> Protocol:
    """The protocol that held at some time, else the one in force. It may have been revised before the round ends."""
    earlier = [protocol for since, protocol in protocols.history(store) if time and since <= time]
    return earlier[-1] if earlier else protocol_of(store)


def _team(store: Store) -> list[str]:
    """Those who have work: the plan's annotators or, in a study that is not shared out, whoever has begun."""
    names = team.plan(store).get("annotators") or {
        name for name, kind in inventory.answer_counts(store) if kind == "independent"
    }
    return sorted({*names} - labels.annotators_set_aside(store))
