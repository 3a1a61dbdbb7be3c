"""Whether a rate of words differs between two groups of texts, between paired texts, or over the years."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from sciread.stats.estimate import TAIL, Estimate, Floats, Ints, undefined
from sciread.stats.frequencies import SMALLEST_P

PER = 1000
"""Rates are matches per this many words."""
FEWEST_TEXTS = 5
FEWEST_MATCHES = 5
"""Below these, the normal approximations here say nothing that can be trusted."""


class Shift(NamedTuple):
    effect: Estimate
    p: float | None = None
    u: float | None = None


def rates(matches: Ints, words: Ints) -> Floats:
    # One division, so that equal fractions tie exactly.
    return np.asarray(PER * matches / words)


def rank_biserial(u: float, first: int, second: int) -> float:
    """From the U of the first sample. Positive where the second sample is the higher."""
    return 1 - 2 * u / (first * second)


def _beaten(values: Floats, others: Floats) -> Floats:
    """How many of the others each value is above. A tie counts a half."""
    rising = np.sort(others)
    return (np.searchsorted(rising, values, "left") + np.searchsorted(rising, values, "right")) / 2


def mann_whitney(first: Floats, second: Floats) -> Shift:
    """U of the first sample, its two-sided p with the corrections for ties and continuity, and r.

    The interval on r uses DeLong's variance, on Fisher's z scale.
    """
    m, n = len(first), len(second)
    if min(m, n) < FEWEST_TEXTS:
        return Shift(undefined(f"the test needs {FEWEST_TEXTS} papers in each era", m + n))
    ties = np.unique(np.concatenate([first, second]), return_counts=True)[1].astype(float)
    if len(ties) == 1:
        return Shift(undefined("every abstract has the same rate", m + n))
    wins, losses = _beaten(first, second), _beaten(second, first)
    u = float(wins.sum())
    variance = m * n / 12 * (m + n + 1 - (ties**3 - ties).sum() / ((m + n) * (m + n - 1)))
    p = float(np.clip(2 * ndtr(-(abs(u - m * n / 2) - 0.5) / np.sqrt(variance)), SMALLEST_P, 1))
    r = rank_biserial(u, m, n)
    if abs(r) == 1:
        return Shift(Estimate(r, n=m + n, reason="no interval: the eras do not overlap"), p, u)
    error = 2 * np.sqrt(np.var(wins / n, ddof=1) / m + np.var(losses / m, ddof=1) / n)
    low, high = np.tanh(np.arctanh(r) + ndtri([TAIL, 1 - TAIL]) * error / (1 - r * r))
    return Shift(Estimate(r, float(low), float(high), m + n, "DeLong"), p, u)


def _from_influence(value: float, influence: Floats, fitted: int, method: str) -> Shift:
    """A t interval and test from each paper's pull on an estimate."""
    n = len(influence)
    error = float(np.sqrt(n / (n - fitted) * (influence**2).sum()))
    if error < 1e-12:
        return Shift(Estimate(value, n=n, reason="no interval: it is the same for every paper"))
    reach = float(stdtrit(n - fitted, 1 - TAIL)) * error
    p = max(float(2 * stdtr(n - fitted, -abs(value) / error)), SMALLEST_P)
    return Shift(Estimate(value, value - reach, value + reach, n, method), p)


def _too_few(papers: int, matches: int) -> str:
    if papers < 2 * FEWEST_TEXTS:
        return f"a test needs {2 * FEWEST_TEXTS} papers"
    return f"a test needs {FEWEST_MATCHES} matches" if matches < FEWEST_MATCHES else ""


def trend(years: Ints, matches: Ints, words: Ints) -> Shift:
    """The change of the rate in a year: least squares weighted by words, with a robust (HC1) interval."""
    if len(np.unique(years)) < 3:
        return Shift(undefined("a trend needs three years", len(years)))
    if reason := _too_few(len(years), int(matches.sum())):
        return Shift(undefined(reason, len(years)))
    x = years - np.average(years, weights=words)
    y = rates(matches, words) - PER * matches.sum() / words.sum()
    spread = (words * x * x).sum()
    slope = float((words * x * y).sum() / spread)
    return _from_influence(slope, words * x * (y - slope * x) / spread, 2, "weighted least squares, HC1")


def paired_difference(matches: Floats, words: Floats, other_matches: Floats, other_words: Floats) -> Shift:
    """The first pooled rate less the second, where each paper has a text on both sides."""
    rate, other = matches.sum() / words.sum(), other_matches.sum() / other_words.sum()
    value = float(PER * (rate - other))
    if reason := _too_few(len(words), int(matches.sum() + other_matches.sum())):
        return Shift(Estimate(value, n=len(words), reason=f"no interval: {reason}"))
    pull = (matches - rate * words) / words.sum() - (other_matches - other * other_words) / other_words.sum()
    return _from_influence(value, PER * pull, 1, "t, paired by paper")
