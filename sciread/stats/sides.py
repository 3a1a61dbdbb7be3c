"""Putting the two outputs of each pair on their sides, so that no system gains by its position."""

import random
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence

Match = tuple[str, str]
"""The systems of a pair, the one on the left first."""


class Sides:
    """One person's balance of sides, over all the pairs that it has been told of or has placed.

    Each system is on the left as often as on the right, give or take one, wherever the earlier pairs allow that.
    So, nearly always, is each against each other one. A system's sides also even out every few pairs, for the
    sake of whoever stops early.
    """

    def __init__(self, seed: str, earlier: Iterable[Match] = ()) -> None:
        self._random = random.Random(seed)
        self._lead: Counter[str] = Counter()
        """How much more often each system is on the left than on the right."""
        self._lead_over: Counter[Match] = Counter()
        """The same against one other system."""
        for match in earlier:
            self._count(match, 1)

    def place(self, matches: Sequence[Match]) -> list[bool]:
        """For each of some more pairs, whether to turn it round."""
        turned = []
        placed: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        """The indices of the new pairs, by their left and their right system."""
        for index, (one, other) in enumerate(matches):
            lead = self._lead_over[one, other] or self._lead[one] - self._lead[other]
            turned.append(lead > 0 if lead else self._random.random() < 0.5)
            left, right = (other, one) if turned[-1] else (one, other)
            self._count((left, right), 1)
            placed[left][right].append(index)
        while chain := self._chain(placed, keeps_matches=True) or self._chain(placed, keeps_matches=False):
            for left, right in chain:
                index = placed[left][right].pop()
                turned[index] = not turned[index]
                placed[right][left].append(index)
                self._count((left, right), -2)
        return turned

    def _count(self, match: Match, times: int) -> None:
        left, right = match
        self._lead[left] += times
        self._lead[right] -= times
        self._lead_over[left, right] += times
        self._lead_over[right, left] -= times

    def _chain(self, placed: dict[str, dict[str, list[int]]], keeps_matches: bool) -> list[Match]:
        """Pairs that lead from a system with too many lefts to one with too few. Turning all moves only those two.

        With `keeps_matches`, turning them leaves no two systems less even against each other.
        """
        paths: dict[str, list[Match]] = {}
        for start, lead in self._lead.most_common():
            queue = deque([start] if start not in paths else [])
            paths.setdefault(start, [])
            while queue:
                left = queue.popleft()
                if lead - self._lead[left] > 2:
                    return paths[left]
                for right, indices in placed[left].items():
                    if (
                        indices
                        and right not in paths
                        and (not keeps_matches or self._lead_over[left, right] > 0)
                    ):
                        paths[right] = [*paths[left], (left, right)]
                        queue.append(right)
        return []
