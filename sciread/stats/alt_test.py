"""The alternative annotator test (Calderon, Reichart and Dror, 2025): can a judge replace one annotator?"""

import math
from typing import NamedTuple

import numpy as np

from sciread.stats.distributions import t_below
from sciread.stats.estimate import Floats, Ints, totals
from sciread.stats.permutation import yekutieli

FEWEST_UNITS = 30
DISCOVERY_RATE = 0.05


class AltTest(NamedTuple):
    raters: Ints
    """Those who share enough units with the judge and another person."""
    sizes: Ints
    p: Floats
    winning_rate: float
    advantage_probability: float
    units: int

    @property
    def passed(self) -> bool:
        return self.winning_rate >= 0.5


def alt_test(unit: Ints, rater: Ints, value: Floats, judge: Floats, ordered: bool, epsilon: float) -> AltTest:
    """Leave each person out, and see whether they or the judge are closer to the remaining people.

    `judge` has a value for each unit, or NaN. Closeness is squared error, or equal labels if not `ordered`.
    With no eligible rater the rates are NaN.
    """
    size = len(judge)
    keep = ~np.isnan(judge[unit]) & (np.bincount(unit, minlength=size)[unit] > 1)
    unit, rater, value = unit[keep], rater[keep], value[keep]
    verdict = judge[unit]
    if ordered:
        rest = (totals(unit, value, size)[unit] - value) / (np.bincount(unit, minlength=size)[unit] - 1)
        lead = np.round(np.abs(value - rest) - np.abs(verdict - rest), 9)
    else:
        _, same, repeats = np.unique(np.stack([unit, value]), axis=1, return_inverse=True, return_counts=True)
        matches = totals(unit, value == verdict, size)[unit] - (value == verdict)
        lead = matches - (repeats[same.ravel()] - 1)
    raters = np.flatnonzero(np.bincount(rater) >= FEWEST_UNITS)
    if not len(raters):
        return AltTest(raters, raters, np.zeros(0), math.nan, math.nan, len(np.unique(unit)))
    p, advantage = np.zeros((2, len(raters)))
    for place, person in enumerate(raters):
        losses = -np.sign(lead[rater == person])
        gap, error = losses.mean() - epsilon, losses.std(ddof=1) / math.sqrt(len(losses))
        p[place] = t_below(gap / error, len(losses) - 1) if error else float(gap >= 0)
        advantage[place] = np.mean(losses <= 0)
    wins = yekutieli(p, DISCOVERY_RATE) / len(raters)
    return AltTest(raters, np.bincount(rater)[raters], p, wins, float(advantage.mean()), len(np.unique(unit)))
