"""Whether a rate of words differs between two groups of texts, between paired texts, or over the years."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, stdtr, stdtrit

from sciread.stats.estimate import TAIL, Estimate, Floats, Ints, undefined
from sciread.stats.frequencies import MIN_P

PER_WORDS = 1000
"""Rates are matches per this many words."""
MIN_TEXTS = 5
MIN_MATCHES = 5
"""Below these, the normal approximations here say nothing that can be trusted."""


class Shift(NamedTuple):
    """An effect with its two-sided p, if it could be tested, and Mann and Whitney's U, if that was the test."""

    effect: Estimate
    p: float | None = None
    u: float | None = None


def rates(matches: Ints, words: Ints) -> Floats:
    """The matches per thousand words of each text."""
    # One division, so that equal fractions tie exactly.
    return np.asarray(PER_WORDS * matches / words)


def rank_biserial(u: float, first: int, second: int) -> float:
    """The rank-biserial correlation, from the U of the first sample. Positive where the second is the higher."""
    return 1 - 2 * u / (first * second)


def _count_below(values: Floats, others: Floats) -> Floats:
    """How many of the others each value is above. A tie counts a half."""
    rising = np.sort(others)
    return (np.searchsorted(rising, values, "left") + np.searchsorted(rising, values, "right")) / 2


def mann_whitney(first: Floats, second: Floats) -> Shift:
    """The Mann-Whitney test: the first sample's U, the two-sided p, and the rank-biserial r as the effect.

    The p is corrected for ties and continuity. The interval on r uses DeLong's variance, on Fisher's z scale.
    It is undefined for a sample below `MIN_TEXTS`, or if all values are equal.
    """
    m, n = len(first), len(second)
    if min(m, n) < MIN_TEXTS:
        return Shift(undefined(f"the test needs {MIN_TEXTS} papers in each era", m + n))
    ties = np.unique(np.concatenate([first, second]), return_counts=True)[1].astype(float)
    if len(ties) == 1:
        return Shift(undefined("every abstract has the same rate", m + n))
    wins, losses = _count_below(first, second), _count_below(second, first)
    u = float(wins.sum())
    variance = m * n / 12 * (m + n + 1 - (ties**3 - ties).sum() / ((m + n) * (m + n - 1)))
    p = float(np.clip(2 * ndtr(-(abs(u - m * n / 2) - 0.5) / np.sqrt(variance)), MIN_P, 1))
    r = rank_biserial(u, m, n)
    if abs(r) == 1:
        return Shift(Estimate(r, n=m + n, reason="no interval: the eras do not overlap"), p, u)
    error = 2 * np.sqrt(np.var(wins / n, ddof=1) / m + np.var(losses / m, ddof=1) / n)
    low, high = np.tanh(np.arctanh(r) + ndtri([TAIL, 1 - TAIL]) * error / (1 - r * r))
    return Shift(Estimate(r, float(low), float(high), m + n, "DeLong"), p, u)


def _from_influence(value: float, influence: Floats, fitted: int, method: str) -> Shift:
    """A t interval and test from each paper's influence on an estimate with `fitted` parameters."""
    n = len(influence)
    error = float(np.sqrt(n / (n - fitted) * (influence**2).sum()))
    if error < 1e-12:
        return Shift(Estimate(value, n=n, reason="no interval: it is the same for every paper"))
    half_width = float(stdtrit(n - fitted, 1 - TAIL)) * error
    p = max(float(2 * stdtr(n - fitted, -abs(value) / error)), MIN_P)
    return Shift(Estimate(value, value - half_width, value + half_width, n, method), p)


def _too_little_data(papers: int, matches: int) -> str | None:
    """Why a test cannot be made, if so."""
    if papers < 2 * MIN_TEXTS:
        return f"a test needs {2 * MIN_TEXTS} papers"
    return f"a test needs {MIN_MATCHES} matches" if matches < MIN_MATCHES else None


def trend(years: Ints, matches: Ints, words: Ints) -> Shift:
    """The change of the rate in a year: least squares weighted by words, with a robust (HC1) interval.

    It is undefined with fewer than three different years, or too few papers or matches.
    """
    if len(np.unique(years)) < 3:
        return Shift(undefined("a trend needs three years", len(years)))
    if reason := _too_little_data(len(years), int(matches.sum())):
        return Shift(undefined(reason, len(years)))
    x = years - np.average(years, weights=words)
    y = rates(matches, words) - PER_WORDS * matches.sum() / words.sum()
    x_squares = (words * x * x).sum()
    slope = float((words * x * y).sum() / x_squares)
    return _from_influence(slope, words * x * (y - slope * x) / x_squares, 2, "weighted least squares, HC1")


def paired_rate_difference(
    matches: Floats, words: Floats, other_matches: Floats, other_words: Floats
) -> Shift:
    """The first pooled rate less the second, where each paper has a text on both sides.

    With too few papers or matches it has a value, but no interval and no p.
    """
    rate, other = matches.sum() / words.sum(), other_matches.sum() / other_words.sum()
    value = float(PER_WORDS * (rate - other))
    if reason := _too_little_data(len(words), int(matches.sum() + other_matches.sum())):
        return Shift(Estimate(value, n=len(words), reason=f"no interval: {reason}"))
    influence = (matches - rate * words) / words.sum()
    other_influence = (other_matches - other * other_words) / other_words.sum()
    return _from_influence(value, PER_WORDS * (influence - other_influence), 1, "t, paired by paper")
