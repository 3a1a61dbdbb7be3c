"""The entries of one person that a screen has read or made, in every round."""

from sciread.records.labels import FIRST_ROUND, REOPENED_KINDS, Label, Slot, latest
from sciread.records.rounds import Reopening
from sciread.records.units import Place, UnitKind
from sciread.workflows.annotating.twins import Twin, Twins


class OwnLabels:
    """The latest entry of each slot. A slot that is asked for is one of the round in force."""

    def __init__(self) -> None:
        self.by_slot: dict[Slot, Label] = {}
        self.numbers: dict[tuple[str, UnitKind], set[int]] = {}
        """The claims and the points that have any entry, by the output's key."""

    def remember(self, label: Label) -> None:
        self.by_slot[label.slot] = latest([self.by_slot.get(label.slot, label), label])
        if (unit := label.unit).number:
            self.numbers.setdefault((unit.output, unit.kind), set()).add(unit.number)

    def earlier(self, slot: Slot) -> Label | None:
        """The last answer of a round before the slot's, or else the last entry."""
        rounds = range(slot.round - 1, FIRST_ROUND - 1, -1)
        entries = [label for number in rounds if (label := self.by_slot.get(slot._replace(round=number)))]
        return max(entries, key=lambda label: label.value is not None, default=None)

    def shown(self, slot: Slot, reopening: Reopening) -> Label | None:
        """The slot's entry or, while that has no answer, an earlier round's. One that is asked for again is hidden."""
        own = self.by_slot.get(slot)
        if slot.round == FIRST_ROUND or (own and own.value is not None):
            return own
        earlier = self.earlier(slot)
        stands = earlier and not reopening.outdates(earlier) and (earlier.value is not None or own is None)
        return earlier if stands else own

    def on_twins(self, slot: Slot, twins: Twins, reopening: Reopening) -> list[tuple[Label, Twin]]:
        """The answers to a claim's twins that no round asks for again, there or here. The latest comes first."""
        kinds = (
            REOPENED_KINDS if slot.kind in REOPENED_KINDS else ()
        )  # A check item must look like any other.
        since = reopening.since(Place(slot.unit, slot.question))
        shown = (
            (self.shown(slot._replace(unit=twin.unit, kind=kind), reopening), twin)
            for twin in twins.by_claim.get(slot.unit.claim, ())
            for kind in kinds
        )
        found = [(label, twin) for label, twin in shown if label and label.value and label.round >= since]
        return sorted(found, key=lambda each: each[0].time, reverse=True)
