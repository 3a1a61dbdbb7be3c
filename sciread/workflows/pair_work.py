"""Which pairs one person compares, and on which sides."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

from sciread.records.labels import LabelKind
from sciread.records.units import Unit
from sciread.stats.sides import Sides
from sciread.store import pairs
from sciread.store.connection import Store
from sciread.store.pairs import Contestant, PairWork


def all_pairs(outputs: Iterable[Contestant]) -> list[Unit]:
    """Every two outputs of one paper and task, a paper after the other, on sides that mean nothing yet."""
    groups: dict[tuple[str, str], list[str]] = {}
    for output in outputs:
        groups.setdefault((output.paper, output.task), []).append(output.key)
    return [Unit(a, other=b) for keys in groups.values() for a, b in combinations(keys, 2)]


class PairDealer:
    """Gives one person's pairs their sides. A pair on which they have an entry keeps the sides that it had."""

    def __init__(self, store: Store, annotator: str, settled: Iterable[Unit] = ()) -> None:
        """`settled` are further pairs whose sides must stay, such as those in a pack that is out."""
        begun = pairs.begun(store, annotator)
        self._settled = {unit.either_way: unit for unit in (*settled, *begun)}
        self._items = {unit.either_way for unit, kind in begun.items() if kind != "independent"}
        """Practice and check pairs, which count in no result and so in no balance."""
        self._assigned = pairs.assigned_to(store, annotator) if pairs.any_assigned(store) else None
        self._annotator = annotator
        self._sides: Sides | None = None

    def among(self, store: Store, outputs: Mapping[str, LabelKind]) -> PairWork:
        """Their pairs among some outputs of their work, given by key with the kind of label that each gets.

        Those are the assigned ones, or all in a study that has none assigned.
        """
        if self._assigned is not None:
            return {
                self._settled.get(unit.either_way, unit): kind
                for unit, kind in self._assigned.items()
                if unit.output in outputs and unit.other in outputs
            }
        found = pairs.contestants(store, (key for key, kind in outputs.items() if kind == "independent"))
        return dict.fromkeys(self.on_sides(store, all_pairs(found.values()), found), "independent")

    def on_sides(self, store: Store, units: Sequence[Unit], outputs: Mapping[str, Contestant]) -> list[Unit]:
        """Some more pairs, in their order, on sides that are balanced together with all before them."""
        if self._sides is None:
            counted = [unit for pair, unit in self._settled.items() if pair not in self._items]
            known = pairs.contestants(store, {key for unit in counted for key in unit.outputs})
            shown = ([known.get(key) for key in unit.outputs] for unit in counted)
            earlier = ((a.system, b.system) for a, b in shown if a and b and a.digest != b.digest)
            self._sides = Sides(self._annotator, earlier)
        # Equal texts are never shown, so they must not stand in for a system's turn on one side.
        free = [
            unit
            for unit in units
            if unit.either_way not in self._settled
            and outputs[unit.output].digest != outputs[unit.other].digest
        ]
        turned = self._sides.place(
            [(outputs[unit.output].system, outputs[unit.other].system) for unit in free]
        )
        placed = {unit: unit.turned for unit, is_turned in zip(free, turned, strict=True) if is_turned}
        return [placed.get(unit) or self._settled.get(unit.either_way, unit) for unit in units]
