"""Claims that stand word for word in several outputs of a paper, so that one key can repeat an answer."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sciread.records.labels import Label, Mark
from sciread.records.outputs import Output
from sciread.records.papers import Paper
from sciread.records.units import Unit
from sciread.workflows.annotating.claim_reading import ClaimReadings


class Twin(NamedTuple):
    """A claim that has the words of another."""

    output: Output
    number: int
    readings: ClaimReadings

    @property
    def unit(self) -> Unit:
        return Unit(self.output.key, self.number)

    @property
    def meaning(self) -> tuple[object, ...]:
        """All that is judged with its words: its stem or header, and the entries that its citations lead to."""
        claim, entries = self.readings.claim(self.number), self.readings.entries(self.number)
        cited = [self.output.text[start:end].split() for start, end in entries]
        return claim.whole.text.split(), claim.is_reference, cited


@dataclass(frozen=True)
class Twins:
    """The claims of one output that have twins."""

    output: Output
    readings: ClaimReadings
    by_claim: dict[int, list[Twin]]

    @classmethod
    def among(
        cls, output: Output, readings: ClaimReadings, paper: Paper, others: Iterable[Output]
    ) -> "Twins":
        """Find them in the output itself and in `others`, which are checked against the same source."""
        numbers: dict[str, list[int]] = {}
        for number, words in enumerate(_words_of_claims(output), 1):
            numbers.setdefault(words, []).append(number)
        found: dict[int, list[Twin]] = {}
        for each in (output, *others):
            its_readings = readings if each is output else ClaimReadings(each, paper)
            for its_number, words in enumerate(_words_of_claims(each), 1):
                for number in numbers.get(words, ()):
                    if each is not output or number != its_number:
                        found.setdefault(number, []).append(Twin(each, its_number, its_readings))
        return cls(output, readings, found)

    @property
    def keys(self) -> set[str]:
        """The keys of the outputs that the twins are in."""
        return {twin.output.key for twins in self.by_claim.values() for twin in twins}

    def say_the_same(self, number: int, twin: Twin) -> bool:
        """Whether a claim and its twin mean the same where they stand. This parses the twin's text."""
        return Twin(self.output, number, self.readings).meaning == twin.meaning

    def marks_for(self, number: int, twin: Twin, label: Label) -> tuple[Mark, ...]:
        """The marks of a twin's label, on the same words of a claim. None fit if their white space differs."""
        if self.output.claim_text(number) != twin.output.claim_text(twin.number):
            return ()
        here, there = self.output.claims[number - 1], twin.output.claims[twin.number - 1]
        shift = here.start - there.start
        inside = (mark for mark in label.spans if there.start <= mark.start and mark.end <= there.end)
        return tuple(Mark(start + shift, end + shift, kind) for start, end, kind in inside)


def _words_of_claims(output: Output) -> Sequence[str]:
    return [" ".join(output.text[start:end].split()) for start, end in output.claims]
