"""Drawing a sample of papers and assigning it to annotators."""

from __future__ import annotations

import hashlib
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, combinations

_MAX_ATTEMPTS = 40
"""How many greedy allocations to try, where papers are so few that the first one leaves a pair out."""
_MAX_CHOICES = 2_000_000
"""Fewer are tried once they have weighed this many people for a seat, which takes about a second."""


def draw_order(strata: Mapping[str, str], seed: int) -> list[str]:
    """Papers, given as id to stratum, in an order whose every prefix is a proportional stratified sample.

    A paper's rank comes from a hash of its id, so the order of import does not matter, and a larger
    sample contains the smaller one. Strata take turns by Sainte-Laguë's rule.
    """
    hashes = {paper: hashlib.sha256(f"{seed}:{paper}".encode(errors="replace")).digest() for paper in strata}
    groups = defaultdict(list)
    for paper in sorted(strata, key=hashes.__getitem__):
        groups[strata[paper]].append(paper)
    turn = {paper: (rank + 0.5) / len(group) for group in groups.values() for rank, paper in enumerate(group)}
    # Tied strata go by the far end of the hash: the near end is smallest in the largest stratum.
    return sorted(strata, key=lambda paper: (turn[paper], hashes[paper][::-1]))


@dataclass(frozen=True, slots=True)
class PaperToAssign:
    """One paper to share out."""

    paper: str
    size: int
    """How much work it is, in outputs and pairs."""
    seats: int
    """How many people should judge it."""
    fixed: frozenset[str] = frozenset()
    """Who keeps it whatever happens. They fill seats, also if they have left the team."""
    held: frozenset[str] = frozenset()
    """Who has it now, and keeps it unless evenness needs a move."""
    stratum: str = ""


def assign_readers(
    items: Sequence[PaperToAssign], team: Sequence[str], seed: int
) -> dict[str, frozenset[str]]:
    """Give each paper its readers: loads as even as they can be, and if possible a paper for every pair."""
    best: _Allocation | None = None
    choices = sum(item.seats for item in items) * len(team)
    for attempt in range(max(1, min(_MAX_ATTEMPTS, _MAX_CHOICES // max(1, choices)))):
        allocation = _Allocation(items, sorted(team), random.Random(f"{seed}:{attempt}"))
        allocation.fill()
        allocation.cover_pairs()
        allocation.even_out()
        if best is None or allocation.shortfalls() < best.shortfalls():
            best = allocation
        if best.is_optimal() or len(items) > 5 * len(team) ** 2:
            break
    assert best is not None
    return {paper: frozenset(readers) for paper, readers in best.readers.items()}


def pairs_without_overlap(groups: Iterable[Iterable[str]], team: Sequence[str]) -> list[tuple[str, str]]:
    """The pairs of the team who share no paper."""
    met = {pair for group in groups for pair in combinations(sorted(group), 2)}
    return [pair for pair in combinations(sorted(team), 2) if pair not in met]


class _Allocation:
    """An assignment of papers to a team, as it is being built and improved."""

    def __init__(self, items: Sequence[PaperToAssign], team: list[str], rng: random.Random) -> None:
        # Papers with most readers go first, to cover the pairs; then big ones, so that small ones level up.
        self.items = sorted(items, key=lambda item: (-item.seats, -item.size, item.stratum))
        self.team, self.rng = team, rng
        self.readers: dict[str, set[str]] = {item.paper: set() for item in items}
        self.load = dict.fromkeys(team, 0)
        self.shared_papers: dict[str, Counter[str]] = {name: Counter() for name in team}
        """For each person, how many papers they share with each of those whom they have met."""
        for item in self.items:
            for name in item.fixed | (item.held & self.load.keys()):
                self._change_reader(item, name, +1)

    def _change_reader(self, item: PaperToAssign, name: str, change: int) -> None:
        """Give a paper to someone (+1) or take it away (-1)."""
        readers = self.readers[item.paper]
        readers.discard(name)
        if name in self.load:
            self.load[name] += change * item.size
            for other in readers & self.load.keys():
                self.shared_papers[name][other] += change
                self.shared_papers[other][name] += change
                if not self.shared_papers[name][other]:
                    del self.shared_papers[name][other], self.shared_papers[other][name]
        if change > 0:
            readers.add(name)

    def _count_unmet(self, name: str) -> int:
        """With how many of the team someone shares no paper."""
        return len(self.team) - 1 - len(self.shared_papers[name])

    def _readers_met(self, item: PaperToAssign) -> Counter[str]:
        """For each of the team, with how many of a paper's readers they share a paper."""
        return Counter(
            chain.from_iterable(self.shared_papers.get(name, ()) for name in self.readers[item.paper])
        )

    def fill(self) -> None:
        """Bring each paper to its number of readers."""
        for item in self.items:
            readers = self.readers[item.paper]
            while len(readers) > item.seats and (movable := sorted(readers - item.fixed)):
                self._change_reader(item, max(movable, key=self.load.__getitem__), -1)
            while len(readers) < item.seats and (free := [name for name in self.team if name not in readers]):
                self._change_reader(item, self._next_reader(item, free), +1)

    def _next_reader(self, item: PaperToAssign, free: list[str]) -> str:
        """Who of those free gets a paper's next seat: new pairs first, then the lightest load, then chance."""
        readers = self.readers[item.paper]
        shared = [self.shared_papers[other] for other in readers if other in self.load]
        readers_met = self._readers_met(item)
        chance = {name: self.rng.random() for name in free}
        if shared:
            free = _cheapest(free, lambda name: readers_met.get(name, 0))
        if len(readers) + 1 < item.seats:  # Whoever has met the fewest gains most from the readers to come.
            free = _cheapest(free, lambda name: len(self.shared_papers[name]))
        free = _cheapest(free, self.load.__getitem__)
        if readers_met[free[0]]:
            free = _cheapest(free, lambda name: sum(papers[name] for papers in shared))
        return min(free, key=chance.__getitem__)

    def _pairs_gained(self, item: PaperToAssign, giver: str, taker: str) -> int | None:
        """How many more pairs would share a paper after this move. None if the move is not allowed."""
        readers = self.readers[item.paper]
        if giver not in readers or giver in item.fixed or taker in readers:
            return None
        others = (readers & self.load.keys()) - {giver}
        return sum(
            (self.shared_papers[taker][other] == 0) - (self.shared_papers[giver][other] == 1)
            for other in others
        )

    def _move(self, item: PaperToAssign, giver: str, taker: str) -> None:
        self._change_reader(item, giver, -1)
        self._change_reader(item, taker, +1)

    def _likely_takers(self, item: PaperToAssign, gain: int) -> set[str]:
        """Everyone by whose taking a seat of this paper `gain` more pairs might meet, and few besides.

        It is found for the whole team at once, which spares trying every move.
        """
        readers = [name for name in self.readers[item.paper] if name in self.load]
        parted = [
            sum(self.shared_papers[giver].get(other) == 1 for other in readers)
            for giver in readers
            if giver not in item.fixed
        ]
        strangers_needed = gain + min(parted, default=len(readers))
        if strangers_needed >= len(readers):
            return set()
        readers_met = self._readers_met(item)
        return {name for name in self.team if len(readers) - readers_met.get(name, 0) >= strangers_needed}

    def cover_pairs(self) -> None:
        """Move seats to people who share no paper with someone, as a newcomer does."""
        unmet = list(filter(self._count_unmet, self.team))
        for item in self.items:
            if item.seats < 2 or not unmet:  # Papers with one reader come last.
                return
            if not (likely := self._likely_takers(item, 1)):
                continue
            for taker in sorted(unmet, key=self.load.__getitem__):
                if taker not in likely:
                    continue
                movable = self.readers[item.paper] - item.fixed
                for giver in sorted(movable, key=lambda name: (-self.load[name], name)):
                    if (self._pairs_gained(item, giver, taker) or 0) > 0:
                        self._move(item, giver, taker)
                        likely = self._likely_takers(item, 1)
                        unmet = list(filter(self._count_unmet, self.team))

    def even_out(self) -> None:
        """Move seats from the busy to the idle while that narrows a gap and parts no pair."""
        moved, lightest = True, min(self.load.values())
        while moved:
            moved = False
            for item in self.items:
                movable = self.readers[item.paper] - item.fixed
                givers = [name for name in movable if self.load[name] - lightest > item.size]
                moves = [
                    (self.load[taker] - self.load[giver], giver, taker)
                    for taker in (self._likely_takers(item, 0) if givers else ())
                    for giver in givers
                    if self.load[giver] - self.load[taker] > item.size
                ]
                for _, giver, taker in sorted(moves):
                    gained = self._pairs_gained(item, giver, taker)
                    if gained is not None and gained >= 0:
                        self._move(item, giver, taker)
                        moved, lightest = True, min(self.load.values())
                        break

    def shortfalls(self) -> tuple[int, int]:
        """Pairs who share nothing, and how far the gap between loads exceeds one paper."""
        unmet = sum(map(self._count_unmet, self.team)) if any(item.seats > 1 for item in self.items) else 0
        gap = max(self.load.values()) - min(self.load.values())
        return unmet, max(0, gap - max((item.size for item in self.items), default=0))

    def is_optimal(self) -> bool:
        """Whether no attempt can do better: loads are even, and all pairs have met or none has met twice."""
        unmet, gap = self.shortfalls()
        repeats = any(max(papers.values(), default=0) > 1 for papers in self.shared_papers.values())
        return not gap and not (unmet and repeats)


def _cheapest(names: list[str], cost: Callable[[str], int]) -> list[str]:
    """Those of the names whose cost is the least."""
    costs = list(map(cost, names))
    least = min(costs)
    return [name for name, own in zip(names, costs, strict=True) if own == least]
