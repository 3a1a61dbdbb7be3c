"""The union of two logs of labels, and what it changes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sciread.errors import SciReadError
from sciread.records.labels import Label, Slot, latest
from sciread.records.protocol import Protocol
from sciread.store import labels, merging, protocols
from sciread.store.batches import Batch
from sciread.store.connection import Store
from sciread.workflows.late_answers import entries_under
from sciread.workflows.team.merge_texts import TextMerge

_OUTPUTS_PER_PAGE = 50
_VOTES_PER_PAGE = 500
_EntriesBySlot = dict[Slot, dict[str, Label]]
"""Each slot's entries, by id."""


@dataclass
class LabelMerge:
    """What one file's log adds to the study's."""

    entries: Counter[str] = field(default_factory=Counter)
    """New entries of the log, by annotator."""
    new_answers: Counter[str] = field(default_factory=Counter)
    """Answers where the study had none."""
    revised: Counter[str] = field(default_factory=Counter)
    """Answers that the file changes or takes back."""
    conflicts: dict[Slot, tuple[Label, Label]] = field(default_factory=dict)
    """The study's and the file's answer, where they differ and neither was given with the other in the log.

    The file's is in another slot if it is to the same pair on the other sides.
    """
    on_both_sides: int = 0
    """Answers to a pair that the study has from the same person on the other sides. One of each two is taken back."""
    answers: dict[str, set[str]] = field(default_factory=dict)
    """For each question, the answers in the new entries, as they are stored."""
    left_out: int = 0
    """Entries on outputs and points that the study does not have."""


class LabelTarget(NamedTuple):
    """Where a file's labels go."""

    batch: Batch
    protocol: Protocol
    """The protocol that will be in force."""
    kept_apart: Mapping[str, str]
    """The file's questions that get another name."""


def merge_labels(
    store: Store, texts: TextMerge, labelled: list[str], target: LabelTarget | None
) -> LabelMerge:
    """Add the entries that the study lacks. Without a `target`, only find out what that would do."""
    other, keys = texts.other, texts.keys
    result, rewordings = LabelMerge(), [protocols.rewording(store), protocols.rewording(other)]
    their_votes: set[Slot] = set()
    new_votes: list[Label] = []
    for start in range(0, len(labelled), _OUTPUTS_PER_PAGE):
        page = labelled[start : start + _OUTPUTS_PER_PAGE]
        found = merging.entries(other, page)
        theirs = [label.about(unit) for label in found if (unit := texts.own_unit(label.unit))]
        result.left_out += len(found) - len(theirs)
        ours = merging.entries(
            store, [keys[key] for key in page if key in keys], target.batch.id if target else 0
        )
        known = {label.id: label for label in ours}
        if altered := next(
            (label for label in theirs if _differs(known.get(label.id, label), label, rewordings)), None
        ):
            raise SciReadError(
                f"In {other.path}, an answer of {altered.annotator} to {altered.question} has been edited outside "
                "sciread, or is damaged. Nothing was merged."
            )
        new = [label for label in theirs if label.id not in known]
        for label in new:
            result.answers.setdefault(label.question, set()).update(filter(None, [label.value]))
        if target and new:
            own_slots, reworded = {label.slot for label in ours}, target.protocol.reworded
            new = [
                entry
                for label in new
                for entry in entries_under(
                    target.kept_apart.get(label.question, label.question), label, label.slot in own_slots
                )
            ]
            theirs = [known[label.id] for label in theirs if label.id in known] + new
            first = _count_changes(result, _by_slot(map(reworded, ours)), _by_slot(map(reworded, theirs)))
            new_votes += (label for label in first if label.other and label.kind != "model")
            with target.batch.write():
                labels.restore(store, new, target.batch.id)
        their_votes.update(_standing_answers(label for label in theirs if label.other))
    if target:
        # A file that has a pair on both sides meant to, as does a model that is asked in both orders.
        votes = [label for label in new_votes if _turned(label.slot) not in their_votes]
        for start in range(0, len(votes), _VOTES_PER_PAGE):
            _count_each_vote_once(store, votes[start : start + _VOTES_PER_PAGE], target, result)
    return result


def _turned(slot: Slot) -> Slot:
    return slot._replace(unit=slot.unit.turned)


def _standing_answers(entries: Iterable[Label]) -> dict[Slot, Label]:
    """The entry that counts in each slot, where it has an answer."""
    counting = (latest(own.values()) for own in _by_slot(entries).values())
    return {label.slot: label for label in counting if label.value is not None}


def _count_each_vote_once(store: Store, votes: list[Label], target: LabelTarget, result: LabelMerge) -> None:
    """Where the study has one of these new votes on the other sides, take back the one that would lose in one slot."""
    ours = _standing_answers(merging.entries(store, {vote.other for vote in votes}, target.batch.id))
    withdrawals = []
    for there in votes:
        if here := ours.get(_turned(there.slot)):
            # Its id sorts just above that of the answer, so every copy makes the same entry, and any later one wins.
            loser = min(here, there, key=lambda label: label.version)
            withdrawals.append(replace(loser, id=f"{loser.id}-", value=None))
            if here.is_unasked or there.is_unasked:
                continue
            result.on_both_sides += 1
            result.new_answers[there.annotator] -= 1
            if here.value != target.protocol.on_sides(there, here.unit).value:
                result.conflicts[here.slot] = here, there
                result.revised[there.annotator] += loser is here
    if withdrawals:
        with target.batch.write():
            labels.restore(store, withdrawals, target.batch.id)


def _differs(ours: Label, theirs: Label, rewordings: Iterable[Callable[[Label], Label]]) -> bool:
    """Whether two entries with one id differ in more than what a study decides when it takes one in."""
    if ours == theirs:
        return False
    theirs = replace(theirs, question=ours.question, revision=ours.revision, others_seen=ours.others_seen)
    # One that came by way of an export has its option's text of that day.
    return all(reworded(ours) != reworded(theirs) for reworded in rewordings)


def _by_slot(entries: Iterable[Label]) -> _EntriesBySlot:
    slots: _EntriesBySlot = defaultdict(dict)
    for label in entries:
        slots[label.slot][label.id] = label
    return slots


def _count_changes(result: LabelMerge, ours: _EntriesBySlot, theirs: _EntriesBySlot) -> list[Label]:
    """Count what a file's entries change. Returns those that now count in a slot that had no answer."""
    first_answers = []
    for slot, entries in theirs.items():
        own = ours.get(slot, {})
        if entries.keys() <= own.keys():
            continue
        result.entries[slot.annotator] += len(entries.keys() - own.keys())
        there = latest(entries.values())
        here = latest(own.values()) if own else None
        before = here.value if here else None
        after = latest([there, here]).value if here else there.value
        if before is None and after is not None:
            first_answers.append(there)
        if after != before and not there.is_unasked:
            counter = result.new_answers if before is None else result.revised
            counter[slot.annotator] += 1
        if here and here.value != there.value and here.id not in entries and there.id not in own:
            result.conflicts[slot] = here, there
    return first_answers
