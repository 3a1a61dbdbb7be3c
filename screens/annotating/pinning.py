"""Keeping what a claim needs in view: its stem or table header above it, and the entries that it cites below."""

from collections.abc import Sequence
from typing import NamedTuple

_MAX_STEM_LINES = 4
_MAX_ENTRY_LINES = 9


class Pins(NamedTuple):
    """The lines of a claim, of its stem or header, and of each entry that it cites."""

    claim: Sequence[int] = ()
    stem: Sequence[int] = ()
    entries: Sequence[Sequence[int]] = ()

    def rows_needed(self, height: int) -> tuple[int, int]:
        """How many rows they may cover at the top and at the bottom of a pane."""
        return len(self._above(height)), len(self._below(self.entries, height))

    def laid_over(self, in_view: range, height: int) -> list[int | str]:
        """A pane's rows, as numbers of lines and labels of dividers. Only what is out of view is pinned."""
        rows: list[int | str] = list(in_view)
        claim = [line - in_view.start for line in self.claim if line in in_view]
        if not claim:
            return rows
        above = self._above(height) if self.stem and self.stem[-_MAX_STEM_LINES:][0] < in_view.start else []
        above = above if len(above) <= claim[0] else []
        below: list[int | str] = []
        for _ in self.entries:  # What is pinned may itself cover an entry.
            free = range(in_view.start + len(above), in_view.start + height - len(below))
            hidden = [lines for lines in self.entries if lines[0] not in free or lines[-1] not in free]
            below = self._below(hidden, height)
        if below and claim[-1] < height - len(below) <= len(rows):
            rows[height - len(below) :] = below
        rows[: len(above)] = above
        return rows

    def _above(self, height: int) -> list[int | str]:
        size = min(_MAX_STEM_LINES, max((height - len(self.claim)) // 2, 1))
        return [*self.stem[-size:], ""] if self.stem and height > 3 else []

    def _below(self, entries: Sequence[Sequence[int]], height: int) -> list[int | str]:
        """A divider and the entries. They take turns at the room, so each has its first line."""
        room = min(_MAX_ENTRY_LINES, height // 3, height - len(self.claim) - len(self._above(height)) - 1)
        if not entries or room < 1:
            return []
        turns = sorted(
            (turn, order, line) for order, each in enumerate(entries) for turn, line in enumerate(each)
        )
        left_out = len(entries) - room
        label = (
            "cited"
            + f", and {left_out} more" * (left_out > 0)
            + " · C for each in full" * (len(turns) > room)
        )
        return [label, *(line for _, _, line in sorted(turns[:room], key=lambda turn: turn[1:]))]
