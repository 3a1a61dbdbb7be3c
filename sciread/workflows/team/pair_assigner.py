"""Working out each person's pairs, and their sides, from a plan and the work done so far."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from sciread.records.units import Unit
from sciread.stats.pair_draw import Pair, PaperToPair, draw_pairs, linked_groups, possible_pairs
from sciread.store import pairs, team, worklists
from sciread.store.connection import Store
from sciread.store.outputs import OutputHeader
from sciread.store.pairs import Contestant, PairWork
from sciread.workflows import progress
from sciread.workflows.pair_work import PairDealer
from sciread.workflows.study import protocol_of


class PairDesign(NamedTuple):
    """What the draw of pairs depends on."""

    size: int
    """How many of each paper and task. 0 is all."""
    baseline: str
    seed: int


class PairAssigner:
    """Works out who compares which outputs. It reads the study and writes nothing."""

    def __init__(
        self,
        store: Store,
        pool: Mapping[str, Sequence[OutputHeader]],
        members: Collection[str],
        design: PairDesign,
        keeps_draw: bool,
    ) -> None:
        """`pool` has the outputs by paper. With `keeps_draw`, a paper that has pairs keeps them."""
        self._store, self._members, self._design = store, members, design
        self._tasks: dict[str, dict[str, list[OutputHeader]]] = {}
        """The outputs by paper and task, in an order that does not depend on that of their import."""
        for paper, headers in pool.items():
            self._tasks[paper] = defaultdict(list)
            for header in sorted(headers, key=lambda header: (header.task, header.system, header.id)):
                self._tasks[paper][header.task].append(header)
        self._headers = {header.key: header for headers in pool.values() for header in headers}
        self._outputs: dict[str, Contestant] = {}
        self.drawn: dict[str, list[Unit]] = {}
        """The pairs of each paper, on sides that mean nothing yet."""
        self._current: dict[str, PairWork] = {}
        self._fixed: dict[str, dict[Unit, Unit]] = {}
        """For each person, the pairs that they have begun or have in a pack, on their sides, by `either_way`."""
        packed = team.packs_out(store)
        for name in {*members, *team.assignees(store)}:
            in_pack = pairs.packed(store, name) if name in packed else {}
            self._current[name] = in_pack | pairs.assigned_to(store, name)
            kept = (
                self._current[name] if name in packed and name in members else {},
                pairs.begun(store, name),
            )
            self._fixed[name] = {
                unit.either_way: unit for work in kept for unit, kind in work.items() if kind == "independent"
            }
        self._priorities = self._rank_earlier_pairs(keeps_draw) if design.size else {}

    def _rank_earlier_pairs(self, keeps_draw: bool) -> dict[str, dict[Unit, list[int]]]:
        """By paper, each pair's claim to be drawn. One that someone keeps anyway gives others a pair to agree on.

        Someone's pairs are those drawn and those that they had begun, so one that is not begun was surely drawn.
        """
        ranks: dict[str, dict[Unit, list[int]]] = defaultdict(lambda: defaultdict(lambda: [0, 0, 0]))
        for name, fixed in self._fixed.items():
            current = {unit.either_way for unit in self._current[name]} if keeps_draw else set()
            for unit in current | fixed.keys():
                if header := self._headers.get(unit.output):
                    rank = ranks[header.paper][unit]
                    rank[0] |= unit not in fixed
                    rank[1] += unit in current
                    rank[2] += unit in fixed
        return ranks

    def count_of(self, paper: str) -> int:
        """How many pairs a paper gets."""
        size, baseline, _ = self._design
        possible = (len(possible_pairs(_systems(own), baseline)) for own in self._tasks[paper].values())
        return sum(min(number, size or number) for number in possible)

    def draw(self, papers: Sequence[str]) -> None:
        """Add some papers to `drawn`. Each task is balanced by itself, since it is ranked by itself."""
        self.drawn |= {paper: [] for paper in papers}
        for task in sorted({task for paper in papers for task in self._tasks[paper]}):
            groups = [self._tasks[paper][task] for paper in papers if task in self._tasks[paper]]
            to_pair = [PaperToPair(_systems(group), self._priorities_in(group)) for group in groups]
            for group, found in zip(groups, draw_pairs(to_pair, *self._design), strict=True):
                self.drawn[group[0].paper] += (Unit(group[a].key, other=group[b].key) for a, b in found)

    def _priorities_in(self, group: Sequence[OutputHeader]) -> dict[Pair, tuple[int, ...]]:
        index = {header.key: number for number, header in enumerate(group)}
        return {
            (min(both), max(both)): tuple(rank)
            for unit, rank in self._priorities.get(group[0].paper, {}).items()
            if len(both := [index[key] for key in unit.outputs if key in index]) == 2
        }

    def finished_papers(self, name: str, papers: Iterable[str]) -> set[str]:
        """Those of some papers of which someone has finished every pair that is drawn."""
        store, drawn = self._store, {paper: self.drawn.get(paper, ()) for paper in papers}
        work = progress.work_scope(store, name)
        done = progress.pair_workload(store, protocol_of(store), name, work).finished
        at = worklists.positions(
            store, {key for own in drawn.values() for unit in own for key in unit.outputs}
        )
        return {
            paper
            for paper, own in drawn.items()
            if all(progress.visit_key(at.get(unit.output, 0), at.get(unit.other, 0)) in done for unit in own)
        }

    def work_of(self, name: str, papers: Collection[str], had: Collection[str]) -> PairWork:
        """Someone's pairs: those drawn of their papers, and those that they keep there or among the outputs `had`."""

        def is_theirs(key: str) -> bool:
            return key in had or (key in self._headers and self._headers[key].paper in papers)

        # In the study's order, which is the screen's, so that sides are even for whoever stops early.
        units = {
            unit.either_way: unit for paper in self._tasks if paper in papers for unit in self.drawn[paper]
        }
        fixed = {pair: unit for pair, unit in self._fixed[name].items() if all(map(is_theirs, unit.outputs))}
        units |= fixed
        current = {
            unit.either_way: unit for unit, kind in self._current[name].items() if kind == "independent"
        }
        if units.keys() == current.keys() and fixed.items() <= current.items():
            return dict.fromkeys(current.values(), "independent")
        keys = {key for unit in units for key in unit.outputs}
        self._outputs |= pairs.contestants(self._store, keys - self._outputs.keys())
        present = [unit for unit in units.values() if self._outputs.keys() >= {*unit.outputs}]
        return with_sides(self._store, name, present, self._outputs, fixed.values())

    def has_changed(self, name: str, work: PairWork) -> bool:
        """Whether someone gains or loses a pair. One who has left loses no practice or check item that matters."""
        before, after = (
            {unit.either_way for unit, kind in own.items() if kind == "independent" or name in self._members}
            for own in (self._current[name], work)
        )
        return before != after

    def unlinked_systems(self, papers: Sequence[str]) -> dict[str, list[str]]:
        """By task, the systems that the pairs of some papers do not link with most others, if there are any."""
        systems: dict[str, set[str]] = defaultdict(set)
        matches = defaultdict(set)
        for paper in papers:
            for task, own in self._tasks[paper].items():
                systems[task].update(_systems(own))
            for unit in self.drawn[paper]:
                one, other = self._headers[unit.output], self._headers[unit.other]
                matches[one.task].add((one.system, other.system))
        return {
            task: sorted(chain(*apart))
            for task in sorted(matches)
            if (apart := linked_groups(matches[task], systems[task])[1:])
        }


def with_sides(
    store: Store, name: str, units: Iterable[Unit], outputs: Mapping[str, Contestant], fixed: Iterable[Unit]
) -> PairWork:
    """Someone's pairs on the sides to store. Those of `fixed`, and of begun pairs, stay."""
    # Equal texts are not turned, so their order would tell a pack's reader which system's name sorts first.
    blinded = [
        unit.either_way if outputs[unit.output].digest == outputs[unit.other].digest else unit
        for unit in units
    ]
    return dict.fromkeys(PairDealer(store, name, fixed).on_sides(store, blinded, outputs), "independent")


def _systems(headers: Iterable[OutputHeader]) -> tuple[str, ...]:
    return tuple(header.system for header in headers)
