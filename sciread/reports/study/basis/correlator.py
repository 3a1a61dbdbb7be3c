"""Correlates any two measures of a study, reusing the ranks and resamples that they have in common."""

from collections import OrderedDict
from hashlib import blake2b

import numpy as np

from sciread.reports.study.basis.analysis import Analysis
from sciread.reports.study.basis.data import MetricScores
from sciread.stats.correlation import Correlation, CorrelationSample, Variable
from sciread.stats.estimate import Bools

RANKS_KEPT = 25_000
"""Outputs, summed over variables, whose resampled ranks stay in memory."""


class Correlator:
    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._samples: dict[bytes, CorrelationSample] = {}
        self._variables: dict[tuple[bytes, int], tuple[MetricScores, Variable]] = {}
        self._recent: OrderedDict[Variable, None] = OrderedDict()
        self._made: dict[tuple[Variable, Variable], Correlation] = {}

    def __call__(self, first: MetricScores, second: MetricScores, among: Bools | None = None) -> Correlation:
        """On the outputs that have both, or on those of them that `among` chooses."""
        has = ~np.isnan(first.values) & ~np.isnan(second.values)
        if among is not None:
            has &= among
        key = blake2b(np.packbits(has).tobytes()).digest()
        if key not in self._samples:
            outputs = self._analysis.data.outputs
            self._samples[key] = CorrelationSample(
                outputs.paper[has], outputs.system[has], self._analysis.resampling
            )
        x, y = (self._variable(measure, has, key) for measure in (first, second))
        while len(self._recent) > 2 and sum(max(each.sample.n, 500) for each in self._recent) > RANKS_KEPT:
            self._recent.popitem(last=False)[0].release()
        return self._made.setdefault((x, y), Correlation(x, y))

    def _variable(self, measure: MetricScores, has: Bools, key: bytes) -> Variable:
        if (key, id(measure)) not in self._variables:
            variable = Variable(self._samples[key], measure.values[has], measure.name)
            self._variables[key, id(measure)] = measure, variable  # Holding the measure keeps its id its own.
        variable = self._variables[key, id(measure)][1]
        self._recent[variable] = None
        self._recent.move_to_end(variable)
        return variable
