"""Drawing a few pairs of each paper's outputs, so that all systems meet about equally often."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple, TypeVar

import numpy as np

from sciread.stats.estimate import Bools, Ints

Pair = tuple[int, int]
"""Two of a paper's outputs by their indices, the lower first."""
_MAX_ROUNDS = 6
"""How often every pair is drawn again in the light of all the others. Rounds end once none changes."""
_UNDRAWN = -1
_System = TypeVar("_System", str, int)


class PaperToPair(NamedTuple):
    """One paper's outputs for one task."""

    systems: tuple[str, ...]
    """The system of each."""
    priorities: Mapping[Pair, tuple[int, ...]] = {}
    """The pairs to take before any other, the highest first."""


@lru_cache(256)
def possible_pairs(systems: tuple[str, ...], baseline: str = "") -> tuple[Pair, ...]:
    """Every two outputs, or with a baseline each of its outputs with each of another system."""
    return tuple(
        (one, other)
        for one, other in combinations(range(len(systems)), 2)
        if not baseline or (systems[one] == baseline) != (systems[other] == baseline)
    )


def draw_pairs(papers: Sequence[PaperToPair], size: int, baseline: str, seed: int) -> list[list[Pair]]:
    """`size` of the `possible_pairs` of each paper, or all of them for 0.

    Each is the pair that links systems which nothing else links; else whose systems have met least; else whose
    systems have come up least. Two outputs of one system come last. The texts play no part, so no result does.
    """
    if not size:
        return [list(possible_pairs(paper.systems, baseline)) for paper in papers]
    draw = _Draw(papers, baseline, seed)
    taken = [draw.settle(paper, size) for paper in papers]
    for _ in range(_MAX_ROUNDS):
        if not sum(draw.improve(each) for each in taken):
            break
    return [[each.choices.pairs[index] for index in sorted(each.indices)] for each in taken]


def linked_groups(matches: Iterable[tuple[str, str]], systems: Iterable[str]) -> list[list[str]]:
    """The systems in groups that no pair joins, largest first. Only those of one group can be ranked together."""
    rivals = defaultdict(set)
    for one, other in matches:
        rivals[one].add(other)
        rivals[other].add(one)
    groups, left = [], set(systems)
    while left:
        groups.append(sorted(_reachable(rivals, min(left))))
        left.difference_update(groups[-1])
    return sorted(groups, key=len, reverse=True)


def _reachable(rivals: Mapping[_System, Iterable[_System]], start: _System) -> set[_System]:
    found, waiting = {start}, [start]
    while waiting:
        new = set(rivals[waiting.pop()]) - found
        found |= new
        waiting += new
    return found


class _Choices(NamedTuple):
    """The possible pairs of some outputs, with the numbers of their two systems and of that match."""

    pairs: tuple[Pair, ...]
    one: Ints
    other: Ints
    match: Ints


class _Taken(NamedTuple):
    """What has been drawn of one paper, as indices into its `choices`."""

    choices: _Choices
    indices: list[int]
    """The settled ones first."""
    settled: int
    is_free: Bools
    """Whether each could be drawn in place of one that is not settled."""


class _Draw:
    """How often systems have come up and met in the pairs drawn so far."""

    def __init__(self, papers: Sequence[PaperToPair], baseline: str, seed: int) -> None:
        self._random = np.random.default_rng(seed)
        names = sorted({name for paper in papers for name in paper.systems})
        numbers = {name: number for number, name in enumerate(names)}
        sides = {}
        for systems in dict.fromkeys(paper.systems for paper in papers):
            pairs = possible_pairs(systems, baseline)
            numbered = np.array([numbers[name] for name in systems], np.intp)
            sides[systems] = pairs, np.sort(numbered[np.array(pairs, np.intp).reshape(-1, 2)]).T
        codes = [one * len(names) + other for _, (one, other) in sides.values()]
        matches = np.unique(np.concatenate([np.zeros(0, np.intp), *codes]))
        self._choices = {
            systems: _Choices(pairs, one, other, np.searchsorted(matches, own))
            for (systems, (pairs, (one, other))), own in zip(sides.items(), codes, strict=True)
        }
        self._appearances, self._meetings = np.zeros(len(names), int), np.zeros(len(matches), int)
        self._rivals: dict[int, set[int]] = defaultdict(set)
        self._group = np.arange(len(names))
        """For each system, the lowest of those that it is linked with."""

    def settle(self, paper: PaperToPair, size: int) -> _Taken:
        """Take those of a paper's pairs that leave no choice, and mark those from which to draw the rest."""
        choices = self._choices[paper.systems]
        ranks = [paper.priorities.get(pair, ()) for pair in choices.pairs]
        if len(ranks) <= size:
            settled, is_free = list(range(len(ranks))), np.zeros(len(ranks), bool)
        else:
            best_left_out = sorted(ranks, reverse=True)[size]
            settled = [index for index, rank in enumerate(ranks) if rank > best_left_out]
            is_free = np.array([rank == best_left_out for rank in ranks])
        for index in settled:
            self._count(choices, index, 1)
        return _Taken(
            choices, settled + [_UNDRAWN] * (min(size, len(ranks)) - len(settled)), len(settled), is_free
        )

    def improve(self, taken: _Taken) -> bool:
        """Draw each of a paper's unsettled pairs, in the light of all other pairs. Says whether any changed."""
        choices, indices, before = taken.choices, taken.indices, list(taken.indices)
        for place in range(taken.settled, len(indices)):
            if (held := indices[place]) != _UNDRAWN:
                self._count(choices, held, -1)
                taken.is_free[held] = True
            best = self._best(choices, np.flatnonzero(taken.is_free))
            indices[place] = held if held in best else int(best[self._random.integers(len(best))])
            self._count(choices, indices[place], 1)
            taken.is_free[indices[place]] = False
        return indices != before

    def _best(self, choices: _Choices, among: Ints) -> Ints:
        one, other = choices.one[among], choices.other[among]
        # One number that sorts as the three would in turn.
        cost = (self._group[one] == self._group[other]).astype(np.int64) + (one == other)
        cost = (cost << 28) + self._meetings[choices.match[among]]
        cost = (cost << 28) + self._appearances[one] + self._appearances[other]
        best: Ints = among[cost == cost.min()]
        return best

    def _count(self, choices: _Choices, index: int, change: int) -> None:
        """Add a pair (1) or take it away (-1)."""
        one, other, match = int(choices.one[index]), int(choices.other[index]), choices.match[index]
        self._meetings[match] += change
        if one == other:
            return
        self._appearances[one] += change
        self._appearances[other] += change
        if change > 0:
            self._rivals[one].add(other)
            self._rivals[other].add(one)
            low, high = sorted((self._group[one], self._group[other]))
            if low != high:
                self._group[self._group == high] = low
        elif not self._meetings[match]:
            self._rivals[one].remove(other)
            self._rivals[other].remove(one)
            if other not in (linked := _reachable(self._rivals, one)):
                for group in (linked, _reachable(self._rivals, other)):
                    self._group[list(group)] = min(group)
