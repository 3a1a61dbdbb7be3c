"""The alternative annotator test (Calderon, Reichart and Dror, 2025): can a judge replace one annotator?"""

import math
from typing import NamedTuple

import numpy as np

from sciread.stats.distributions import t_cdf
from sciread.stats.estimate import Floats, Ints, totals
from sciread.stats.permutation import yekutieli_rejections

MIN_UNITS = 30
"""A rater who shares fewer units with the judge and another person is left out."""
FALSE_DISCOVERY_RATE = 0.05


class AltTest(NamedTuple):
    """The result of the alternative annotator test for one judge."""

    raters: Ints
    """Those who share enough units with the judge and another person."""
    sizes: Ints
    """How many units each of them shares."""
    p: Floats
    """For each of them, the one-sided p for the judge being no more than epsilon worse."""
    winning_rate: float
    """The share of them whom the judge can replace, after Benjamini and Yekutieli's correction."""
    advantage_probability: float
    """The share of units on which the judge is at least as close as the rater, averaged over the raters."""
    units: int

    @property
    def passed(self) -> bool:
        return self.winning_rate >= 0.5


def alt_test(unit: Ints, rater: Ints, value: Floats, judge: Floats, ordered: bool, epsilon: float) -> AltTest:
    """Test a judge: leave each person out, and see whether they or the judge are closer to the rest.

    Closeness is squared error, or equal labels if not `ordered`. `judge` has a value for each unit, or NaN;
    such units are left out, as are those with one label. With no eligible rater the rates are NaN.
    """
    units = len(judge)
    keep = ~np.isnan(judge[unit]) & (np.bincount(unit, minlength=units)[unit] > 1)
    unit, rater, value = unit[keep], rater[keep], value[keep]
    verdict = judge[unit]
    if ordered:
        others = np.bincount(unit, minlength=units)[unit] - 1
        mean_of_rest = (totals(unit, value, units)[unit] - value) / others
        judge_lead = np.round(np.abs(value - mean_of_rest) - np.abs(verdict - mean_of_rest), 9)
    else:
        _, same, repeats = np.unique(np.stack([unit, value]), axis=1, return_inverse=True, return_counts=True)
        matches = totals(unit, value == verdict, units)[unit] - (value == verdict)
        judge_lead = matches - (repeats[same.ravel()] - 1)
    raters = np.flatnonzero(np.bincount(rater) >= MIN_UNITS)
    if not len(raters):
        return AltTest(raters, raters, np.zeros(0), math.nan, math.nan, len(np.unique(unit)))
    p, advantage = np.zeros((2, len(raters)))
    for place, person in enumerate(raters):
        losses = -np.sign(judge_lead[rater == person])
        gap, error = losses.mean() - epsilon, losses.std(ddof=1) / math.sqrt(len(losses))
        p[place] = t_cdf(gap / error, len(losses) - 1) if error else float(gap >= 0)
        advantage[place] = np.mean(losses <= 0)
    winning_rate = yekutieli_rejections(p, FALSE_DISCOVERY_RATE) / len(raters)
    return AltTest(
        raters, np.bincount(rater)[raters], p, winning_rate, float(advantage.mean()), len(np.unique(unit))
    )
