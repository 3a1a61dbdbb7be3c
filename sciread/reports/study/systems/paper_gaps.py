"""One system against another, paper by paper: the gaps, and the wins, ties and losses that they make."""

from typing import NamedTuple

import numpy as np

from sciread.records.scores import Measure
from sciread.reports.document import ReportRow
from sciread.stats.estimate import Floats, Ints

TIE_TOLERANCE = 1e-9
"""Two values tie if their gap is within this share of their size."""
ROUNDING_TOLERANCE = 1e-12
"""The same for values near 0, as a share of the measure's scale: a sum of -1, 1/3 and 2/3 need not be 0."""


class PaperGaps(NamedTuple):
    """A system's values and the baseline's, on the papers where both have one."""

    paper: Ints
    own: Floats
    baseline: Floats
    gap: Floats
    """The first less the second, and exactly 0 where they tie."""

    @classmethod
    def none(cls) -> "PaperGaps":
        return cls(np.zeros(0, int), *np.zeros((3, 0)))

    def tally(self, sign: int | None) -> ReportRow:
        """The fields `wins`, `ties` and `losses`. Without a `sign` nobody wins, and it has `higher` and `lower`."""
        higher, lower = int((self.gap > 0).sum()), int((self.gap < 0).sum())
        ties = len(self.gap) - higher - lower
        if sign is None:
            return {"wins": None, "ties": ties, "losses": None, "higher": higher, "lower": lower}
        wins, losses = (higher, lower)[::sign]
        return {"wins": wins, "ties": ties, "losses": losses}


def gaps_to_last(paper_means: Floats, measure: Measure) -> Floats:
    """Each column of papers by systems less the last one, with 0 for a gap that is only rounding."""
    own, last = paper_means[:, :-1], paper_means[:, -1:]
    scale = max(abs(measure.low or 0), abs(measure.high or 0))
    limit = np.maximum(TIE_TOLERANCE * np.maximum(np.abs(own), np.abs(last)), ROUNDING_TOLERANCE * scale)
    return np.where(np.abs(own - last) <= limit, 0, own - last)
