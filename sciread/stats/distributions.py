"""Student's t and the normal distribution, without the two seconds that scipy.stats takes to import."""

from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from sciread.stats.estimate import TAIL, Floats

Z = NormalDist().inv_cdf(1 - TAIL)
"""The normal quantile of a 95% interval: 1.96."""


def t_quantile(freedom: ArrayLike, probability: float = 1 - TAIL) -> Floats:
    """A quantile of Student's t, by default that of a 95% interval."""
    return np.asarray(stdtrit(freedom, probability))


def t_cdf(t: float, freedom: float) -> float:
    return float(stdtr(freedom, t))


def two_sided_p(t: float, freedom: float) -> float:
    return 2 * t_cdf(-abs(t), freedom)
