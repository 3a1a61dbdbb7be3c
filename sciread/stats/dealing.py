"""Drawing a sample of papers and sharing it out among annotators."""

from __future__ import annotations

import hashlib
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

_ATTEMPTS = 40
"""Greedy covers of the pairs to try, where papers are so few that the first one leaves a pair out."""


def draw_order(strata: Mapping[str, str], seed: int) -> list[str]:
    """Papers, given as id to stratum, in an order whose every prefix is a proportional stratified sample.

    A paper's rank comes from a hash of its id, so the order of import does not matter, and a larger
    sample contains the smaller one. Strata take turns by Sainte-Laguë's rule.
    """
    lots = {paper: hashlib.sha256(f"{seed}:{paper}".encode(errors="replace")).digest() for paper in strata}
    groups = defaultdict(list)
    for paper in sorted(strata, key=lots.__getitem__):
        groups[strata[paper]].append(paper)
    turn = {paper: (rank + 0.5) / len(group) for group in groups.values() for rank, paper in enumerate(group)}
    # Tied strata go by the far end of the hash: the near end is smallest in the largest stratum.
    return sorted(strata, key=lambda paper: (turn[paper], lots[paper][::-1]))


@dataclass(frozen=True, slots=True)
class Lot:
    """One paper to share out."""

    paper: str
    outputs: int
    seats: int
    """How many people should judge it."""
    fixed: frozenset[str] = frozenset()
    """Who keeps it whatever happens. They fill seats, also if they have left the team."""
    held: frozenset[str] = frozenset()
    """Who has it now, and keeps it unless evenness needs a move."""
    stratum: str = ""


def deal(lots: Sequence[Lot], team: Sequence[str], seed: int) -> dict[str, frozenset[str]]:
    """Who judges each paper: loads as even as they can be, and every pair sharing a paper if that is possible."""
    best: _Table | None = None
    for attempt in range(_ATTEMPTS):
        table = _Table(lots, sorted(team), random.Random(f"{seed}:{attempt}"))
        table.fill()
        table.introduce()
        table.even_out()
        if best is None or table.faults() < best.faults():
            best = table
        if best.faults() == (0, 0) or len(lots) > 5 * len(team) ** 2:
            break
    assert best is not None
    return {paper: frozenset(readers) for paper, readers in best.readers.items()}


def strangers(groups: Iterable[Iterable[str]], team: Sequence[str]) -> list[tuple[str, str]]:
    """The pairs of the team who share no paper."""
    met = {pair for group in groups for pair in combinations(sorted(group), 2)}
    return [pair for pair in combinations(sorted(team), 2) if pair not in met]


class _Table:
    """A deal in progress."""

    def __init__(self, lots: Sequence[Lot], team: list[str], rng: random.Random) -> None:
        # Papers with most readers go first, to cover the pairs; then big ones, so that small ones level up.
        self.lots = sorted(lots, key=lambda lot: (-lot.seats, -lot.outputs, lot.stratum))
        self.team, self.rng = team, rng
        self.readers: dict[str, set[str]] = {lot.paper: set() for lot in lots}
        self.load = dict.fromkeys(team, 0)
        self.met: dict[str, Counter[str]] = {name: Counter() for name in team}
        for lot in self.lots:
            for name in lot.fixed | (lot.held & self.load.keys()):
                self._seat(lot, name, +1)

    def _seat(self, lot: Lot, name: str, change: int) -> None:
        """Give a paper to someone (+1) or take it away (-1)."""
        readers = self.readers[lot.paper]
        readers.discard(name)
        if name in self.load:
            self.load[name] += change * lot.outputs
            for other in readers & self.load.keys():
                self.met[name][other] += change
                self.met[other][name] += change
        if change > 0:
            readers.add(name)

    def _unmet(self, name: str) -> int:
        return sum(not self.met[name][other] for other in self.team if other != name)

    def fill(self) -> None:
        """Bring each paper to its number of readers."""
        for lot in self.lots:
            readers = self.readers[lot.paper]
            while len(readers) > lot.seats and (movable := sorted(readers - lot.fixed)):
                self._seat(lot, max(movable, key=self.load.__getitem__), -1)
            while len(readers) < lot.seats and (free := [name for name in self.team if name not in readers]):
                self._seat(lot, min(free, key=lambda name: self._cost(lot, name)), +1)

    def _cost(self, lot: Lot, name: str) -> tuple[float, ...]:
        shared = [self.met[name][other] for other in self.readers[lot.paper] if other in self.load]
        more_to_come = len(self.readers[lot.paper]) + 1 < lot.seats
        unmet = self._unmet(name) if more_to_come else 0
        return (-shared.count(0), -unmet, self.load[name], sum(shared), self.rng.random())

    def _pairs_gained(self, lot: Lot, giver: str, taker: str) -> int | None:
        """How many more pairs would share a paper after this move. None if the move is not allowed."""
        readers = self.readers[lot.paper]
        if giver not in readers or giver in lot.fixed or taker in readers:
            return None
        others = (readers & self.load.keys()) - {giver}
        return sum((self.met[taker][other] == 0) - (self.met[giver][other] == 1) for other in others)

    def _move(self, lot: Lot, giver: str, taker: str) -> None:
        self._seat(lot, giver, -1)
        self._seat(lot, taker, +1)

    def introduce(self) -> None:
        """Move seats to people who share no paper with someone, as a newcomer does."""
        for lot in self.lots:
            lonely = sorted(filter(self._unmet, self.team), key=self.load.__getitem__)
            if lot.seats < 2 or not lonely:  # Papers with one reader come last.
                return
            for taker in lonely:
                for giver in sorted(self.readers[lot.paper] - lot.fixed, key=lambda n: (-self.load[n], n)):
                    if (self._pairs_gained(lot, giver, taker) or 0) > 0:
                        self._move(lot, giver, taker)

    def even_out(self) -> None:
        """Move seats from the busy to the idle while that narrows a gap and parts no pair."""
        moved = True
        while moved:
            moved = False
            for lot in self.lots:
                moves = [
                    (self.load[taker] - self.load[giver], giver, taker)
                    for giver in self.readers[lot.paper] - lot.fixed
                    for taker in self.team
                    if self.load[giver] - self.load[taker] > lot.outputs
                ]
                for _, giver, taker in sorted(moves):
                    gained = self._pairs_gained(lot, giver, taker)
                    if gained is not None and gained >= 0:
                        self._move(lot, giver, taker)
                        moved = True
                        break

    def faults(self) -> tuple[int, int]:
        """Pairs who share nothing, and how far the gap between loads exceeds one paper."""
        unmet = sum(map(self._unmet, self.team)) if any(lot.seats > 1 for lot in self.lots) else 0
        gap = max(self.load.values()) - min(self.load.values())
        return unmet, max(0, gap - max((lot.outputs for lot in self.lots), default=0))
