"""Which round an imported answer belongs to, and whether it was asked for again."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from sciread.readers.mapping.labels import ImportedAnswer
from sciread.records.labels import FIRST_ROUND, REOPENED_KINDS, Label, Redo, Slot
from sciread.records.rounds import Reopening
from sciread.store import batches, rounds
from sciread.store.ledger import LedgerTopic
from sciread.text.display import count
from sciread.workflows.importing.run import ImportRun

SlotsOfOutput = Callable[[str], Mapping[Slot, Sequence[Label]]]
"""Gives the stored entries on an output by slot, the one that counts last."""

_MAX_SHARE_CORRECTED = 0.1
"""A file of a known name is still the old sheet if no more of its answers have changed."""


class RoundFinder:
    """Gives each answer of an import its round.

    A sheet that names none is of the round in force, unless it was imported in an earlier one. Only the whole
    file tells that, since people who judge again often answer as before. So such answers wait for its end.
    """

    def __init__(self, run: ImportRun, slots_of: SlotsOfOutput) -> None:
        self._run, self._slots_of = run, slots_of
        self._current = rounds.current(run.store)
        self._begun = rounds.begun(run.store)
        self._reopening = lru_cache(maxsize=256)(self._read_reopening)
        self._known_files = {
            name
            for entry in batches.finished_imports(run.store)
            if entry.kind == "labels"
            for name in entry.file.split(", ")
        }
        self._file_number = 0
        self._start_file()

    def _start_file(self) -> None:
        self._file_number += 1
        self._waiting = LedgerTopic[tuple[ImportedAnswer, Label, str]](
            f"answers as before {self._file_number}", may_be_long=True
        )
        self._as_before = self._changed = self._unstated = 0
        self._stated: Counter[int] = Counter()

    def with_round(self, label: Label, answer: ImportedAnswer) -> Label:
        """A label in the round that its row states or implies, and else in the one in force."""
        if label.kind == "model":
            return replace(label, round=FIRST_ROUND, redo="")
        if answer.states_round:
            return label
        number = self._current
        if answer.is_log_entry and number > FIRST_ROUND:  # An export from before there were rounds.
            entries = (entry for slot in self._slots_of(label.output).values() for entry in slot)
            number = next((entry.round for entry in entries if entry.id == label.id), FIRST_ROUND)
        return label if number == label.round else replace(label, round=number)

    def holds_back(self, label: Label, answer: ImportedAnswer) -> bool:
        """Whether an answer waits for `end_file`, since an earlier round has it from a sheet."""
        if label.kind == "model" or answer.is_log_entry:
            return False
        if answer.states_round:
            self._stated[label.round] += 1
            return False
        self._unstated += 1
        earlier = [entry for entry in self._imported(label) if entry.round < label.round]
        if not any(label.value in (None, entry.value) for entry in earlier):
            self._changed += bool(earlier)
            return False
        self._as_before += 1
        self._run.ledger.put(self._waiting, str(self._as_before), (answer, label, self._run.place))
        return True

    def _imported(self, label: Label) -> Iterator[Label]:
        """The entries that sheets gave to a label's slot in any round, oldest first, unless taken back."""
        slots = self._slots_of(label.output)
        for number in range(FIRST_ROUND, self._current + 1):
            entries = slots.get(label.slot._replace(round=number), ())
            if entries and (entries[-1].value is not None or any(entries[-1].remarks)):
                yield from (entry for entry in entries if not entry.was_asked_in_sciread)

    def end_file(self, name: str) -> Iterator[tuple[ImportedAnswer, Label]]:
        """The answers that waited, each with its label in its round. Says how the file's rounds were read."""
        may_differ = _MAX_SHARE_CORRECTED * (Path(name).name in self._known_files)
        is_old = bool(self._as_before) and self._changed <= may_differ * (self._as_before + self._changed)
        for _, (answer, label, place) in self._run.ledger.items(self._waiting):
            self._run.place = place
            if is_old:
                same = (entry for entry in self._imported(label) if label.value in (None, entry.value))
                label = replace(label, round=max(entry.round for entry in same))
            yield answer, label
        self._run.notes += self._notes(name, is_old)
        self._start_file()

    def _notes(self, name: str, is_old: bool) -> Iterator[str]:
        now = self._current
        if (last := max(self._stated, default=FIRST_ROUND)) > FIRST_ROUND:
            sizes = ", ".join(f"{size:,} in round {n}" for n, size in sorted(self._stated.items()))
            yield f"Answers of {name}: {sizes}." + (
                f" The study is now in round {last}. If its column means something else, take this import back, "
                "and add --map round="
            ) * (last > now)
        if is_old:
            yield (
                f"{name} seems to be a sheet of an earlier round, which has {count(self._as_before, 'answer')} of "
                f"it. Those were not copied into round {now}. If they were given again, add --map round=:{now}"
            )
        elif self._unstated and now > FIRST_ROUND:
            again = self._as_before + self._changed
            if self._as_before and self._changed <= _MAX_SHARE_CORRECTED * again:
                yield (
                    f"Of the {again:,} answers in {name} that an earlier round has too, {self._as_before:,} are the "
                    f"same. If it is a corrected sheet of that round, they would pass for a second judgement."
                )
            yield (
                f"{name} names no round for {count(self._unstated, 'answer')}, now of round {now}, the one in force. "
                "For another, take this import back, and add --map round=:NUMBER"
            )

    def last_answered(self, label: Label) -> int | None:
        """The last round before a label's own in which its annotator answered there, on either sides of a pair."""
        slots = [label.slot._replace(unit=sides) for sides in {label.unit, label.unit.turned}]
        for number in range(label.round - 1, FIRST_ROUND - 1, -1):
            for slot in slots:
                entries = self._slots_of(slot.unit.output).get(slot._replace(round=number))
                if entries and entries[-1].value is not None:
                    return number
        return None

    def redo(self, label: Label) -> Redo:
        """Why a label's annotator had been asked for it again, as things stood in its round."""
        if label.kind not in REOPENED_KINDS or (earlier := self.last_answered(label)) is None:
            return ""
        return self._reopening(label.output, label.round).redo(label.place, earlier)

    def _read_reopening(self, output: str, number: int) -> Reopening:
        redone = (each.number for each in self._begun if each.redo == "all" and each.number <= number)
        disputed = {
            place: since for since, place in rounds.reopened(self._run.store, [output]) if since <= number
        }
        return Reopening(number, max(redone, default=FIRST_ROUND), disputed)
