"""The papers that a cell opens side by side on the results screen."""

from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import overload

from sciread.reports.document import SideBySide
from sciread.reports.study.baseline.matches import Match
from sciread.stats.estimate import Ints


def side_by_side(match: Match, place: int) -> SideBySide:
    """The paper at a place in a match's gaps. Where a system has several outputs, the two take turns."""
    gaps, gain = match.gaps, match.gains[place]
    outcome = "ties" if gain == 0 else "wins" if gain > 0 else "loses"
    values = f"{match.figure(gaps.own[place])} against {match.figure(gaps.baseline[place])}"
    caption = (
        f"{match.system} {outcome} on {match.measure}, {values}{' of the votes' * (match.kind == 'pair')}"
    )
    keys = list(filter(None, chain.from_iterable(zip_longest(*match.outputs(place)))))
    return SideBySide(
        keys,
        match.result["other"],
        match.measure,
        caption + ", with the same text" * bool(match.same_text[place]),
    )


class MatchPages(Sequence[SideBySide]):
    """Some of a match's papers. There may be thousands behind each cell, so one is made only when it is opened."""

    def __init__(self, match: Match, places: Ints) -> None:
        self._match, self._places = match, places

    def __len__(self) -> int:
        return len(self._places)

    @overload
    def __getitem__(self, at: int) -> SideBySide: ...
    @overload
    def __getitem__(self, at: slice) -> "MatchPages": ...
    def __getitem__(self, at: int | slice) -> "SideBySide | MatchPages":
        if isinstance(at, slice):
            return MatchPages(self._match, self._places[at])
        return side_by_side(self._match, int(self._places[at]))
