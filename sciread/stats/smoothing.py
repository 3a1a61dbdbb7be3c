"""The smoothed bootstrap behind every interval on agreement.

A plain bootstrap cannot draw what was not seen. With 97% of claims supported there is often no claim that both
annotators rejected, and then no resample has one either. So each resample also gets about one imaginary
unit, shared out at random among the pairs of labels, much as Jeffreys' prior adds half a count to a share.
"""

import math
from typing import NamedTuple

import numpy as np

from sciread.stats.distributions import Z
from sciread.stats.estimate import ONE_PAPER, TAIL, Estimate, Floats, Ints, undefined
from sciread.stats.resampling import Resampling, interval_multiplier

METHOD = "smoothed bootstrap over papers"
MAX_BLOCKS = 500
MAX_ANCHORS = 5
"""The most labels that imaginary units are made of. On a longer scale they are spread evenly."""


class Smoothing(NamedTuple):
    """The imaginary units of a smoothed bootstrap, and the weights of all its resamples."""

    pairs: Ints
    """The two labels of each imaginary unit."""
    weights: Floats
    """Columns for the blocks, then the imaginary units. Row 0 is the study as it is; resamples follow."""


def draw_smoothing(used: Ints, options: int, blocks: int, resampling: Resampling) -> Smoothing:
    """Draw the weights of a smoothed bootstrap, given the codes that were `used` among so many `options`."""
    if len(used) == 1:
        used = np.union1d(used, used[0] - 1 if used[0] else min(1, options - 1))
    anchors = used[np.linspace(0, len(used) - 1, min(len(used), MAX_ANCHORS)).round().astype(int)]
    pairs = np.stack(np.meshgrid(anchors, anchors), -1).reshape(-1, 2)
    agreed = pairs[:, 0] == pairs[:, 1]
    expected = np.where(agreed, min(0.4, 1.2 / len(anchors)), 0.5 / max(int((~agreed).sum()), 1))
    weights = np.zeros((resampling.resamples + 1, blocks + len(pairs)))
    weights[:, :blocks] = resampling.weights(blocks)
    weights[1:, blocks:] = resampling.generator(2).gamma(expected, size=(resampling.resamples, len(pairs)))
    return Smoothing(pairs, weights)


def smoothed_estimate(results: Floats, n: int, papers: int, reason: str) -> Estimate:
    """The estimate in `results[0]`, with a percentile interval from the rest, stretched as t stretches z.

    Resamples in which the statistic is undefined are left out. `reason` says why it is undefined on the
    study, if it is.
    """
    value, replicates = float(results[0]), results[1:][np.isfinite(results[1:])]
    if not math.isfinite(value):
        return undefined(reason, n)
    if papers < 2 or len(replicates) < 2:
        return Estimate(value, n=n, reason=ONE_PAPER, papers=papers)
    low, high = value + (np.quantile(replicates, [TAIL, 1 - TAIL]) - value) * interval_multiplier(papers) / Z
    return Estimate(value, min(max(low, -1.0), value), max(min(high, 1.0), value), n, METHOD, papers=papers)
