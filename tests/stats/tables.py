"""From the layouts in which statistics are published to the arrays that ours take."""

import numpy as np

from sciread.stats.agreement import Ratings, agreement
from sciread.stats.correlation import Correlation, CorrelationSample, Variable
from sciread.stats.icc import intraclass
from sciread.stats.resampling import Resampling

FEW = Resampling(resamples=20)


def ratings_of(table, scale, papers=None, ordered=True):
    """`table` is units by raters, holding values of `scale` or NaN. Without `papers`, each unit is one."""
    table = np.array(table, float)
    unit, rater = np.nonzero(~np.isnan(table))
    code = np.array([list(scale).index(value) for value in table[unit, rater]], int)
    paper = unit if papers is None else np.asarray(papers)[unit]
    return Ratings(unit, rater, code, paper, tuple(map(float, scale)), ordered)


def every_statistic(ratings, resampling=FEW):
    return agreement(ratings, resampling) | intraclass(ratings, resampling)


def correlate(x, y, papers, systems, resampling=FEW):
    sample = CorrelationSample(np.asarray(papers), np.asarray(systems), resampling)
    return Correlation(Variable(sample, np.array(x, float), "x"), Variable(sample, np.array(y, float), "y"))
