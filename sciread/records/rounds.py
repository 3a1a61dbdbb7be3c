"""Rounds: the passes of a study, and which earlier answers each of them asks for again."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from sciread.records.labels import FIRST_ROUND, REOPENED_KINDS, Label, Redo
from sciread.records.protocol import Protocol
from sciread.records.units import Place


class Round(NamedTuple):
    """A round after the first."""

    number: int
    time: str
    redo: Redo
    former: Protocol
    """The protocol as annotators read it in the round before."""


@dataclass(frozen=True)
class Reopening:
    """The round in force, and what has been reopened of some outputs."""

    round: int = FIRST_ROUND
    all_since: int = FIRST_ROUND
    """The last round that asked everything again."""
    disputed_since: Mapping[Place, int] = field(default_factory=dict)
    """For each place, the last round that asked it again because it was disputed."""

    def since(self, place: Place) -> int:
        """The first round whose answers at a place need not be given again."""
        return max(self.all_since, self.disputed_since.get(place, FIRST_ROUND))

    def outdates(self, label: Label) -> bool:
        """Whether a label's annotator is asked to answer again. It stands until they have."""
        return label.kind in REOPENED_KINDS and label.round < self.since(label.place)

    def redo(self, place: Place, answered_in: int) -> Redo:
        """Why a place that someone last answered in some round is asked again. Empty if it is not."""
        if answered_in < self.all_since:
            return "all"
        return "disputed" if answered_in < self.since(place) else ""
