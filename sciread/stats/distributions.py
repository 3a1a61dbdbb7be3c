"""Student's t and the normal distribution, without the two seconds that scipy.stats takes to import."""

from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from sciread.stats.estimate import TAIL, Floats

Z = NormalDist().inv_cdf(1 - TAIL)


def t_quantile(freedom: ArrayLike, probability: float = 1 - TAIL) -> Floats:
    return np.asarray(stdtrit(freedom, probability))


def t_below(t: float, freedom: float) -> float:
    return float(stdtr(freedom, t))


def two_sided(t: float, freedom: float) -> float:
    return 2 * t_below(-abs(t), freedom)
