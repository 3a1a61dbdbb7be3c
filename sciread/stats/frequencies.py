"""How many documents of two corpora hold a phrase: ratios, exact tests and false discoveries."""

import numpy as np
from scipy.special import betaincinv, gammaln

from sciread.stats.estimate import TAIL, Floats, Ints

MIN_P = 1e-300
"""Smaller p-values are given as this one, never as 0."""


def frequency_ratio(before: Ints, after: Ints, sizes: tuple[int, int]) -> tuple[Floats, Floats, Floats]:
    """The ratio of the shares, after to before, and the ends of its 95% interval.

    The interval is the exact one for two Poisson counts, a little wide for common phrases. Nothing is added
    to a zero: the ratio and its upper end are then infinite, and the lower end is what the data support.
    """
    a, b = np.asarray(before, float), np.asarray(after, float)
    with np.errstate(divide="ignore", invalid="ignore"):
        low = np.where(b > 0, betaincinv(np.maximum(b, 1), a + 1, TAIL), 0.0)
        high = np.where(a > 0, betaincinv(b + 1, np.maximum(a, 1), 1 - TAIL), 1.0)
        scale = sizes[0] / sizes[1]
        return scale * b / a, scale * low / (1 - low), scale * high / (1 - high)


def fisher_tests(before: Ints, after: Ints, sizes: tuple[int, int]) -> Floats:
    """Fisher's exact two-sided p for each pair of counts. Pairs with one total share one distribution."""
    first, second = sizes
    log_factorial = gammaln(np.arange(first + second + 1) + 1.0)
    totals = before + after
    order = np.argsort(totals, kind="stable")
    distinct, starts = np.unique(totals[order], return_index=True)
    p = np.ones(len(totals))
    for total, members in zip(distinct, np.split(order, starts[1:]), strict=False):
        a = np.arange(max(0, total - second), min(total, first) + 1)
        b = total - a
        logs = -(log_factorial[a] + log_factorial[first - a] + log_factorial[b] + log_factorial[second - b])
        chances = np.exp(logs - logs.max())
        rising = np.sort(chances)
        as_rare = np.searchsorted(rising, chances[before[members] - a[0]] * (1 + 1e-7), side="right")
        sums = np.cumsum(rising)
        p[members] = sums[as_rare - 1] / sums[-1]
    return np.maximum(p, MIN_P)


def false_discovery_rates(p: Floats) -> Floats:
    """Benjamini and Hochberg's adjusted p-values."""
    order = np.argsort(p, kind="stable")
    scaled = p[order] * len(p) / np.arange(1, len(p) + 1)
    q = np.empty(len(p))
    q[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return q
