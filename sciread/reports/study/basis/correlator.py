"""Correlates any two measures of a study, reusing the ranks and resamples that they have in common."""

from collections import OrderedDict
from hashlib import blake2b

import numpy as np

from sciread.reports.study.basis.analysis import Analysis
from sciread.reports.study.basis.data import MetricScores
from sciread.stats.correlation import Correlation, CorrelationSample, Variable
from sciread.stats.estimate import Bools

MAX_CACHED_OUTPUTS = 25_000
"""Outputs, summed over variables, whose resampled ranks stay in memory."""
MIN_COUNTED_OUTPUTS = 500
"""What a smaller variable counts as towards that limit."""


class Correlator:
    """Makes and caches the correlations of one analysis. Get it with `analysis.once(Correlator)`."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis
        self._samples: dict[bytes, CorrelationSample] = {}
        self._variables: dict[tuple[bytes, int], tuple[MetricScores, Variable]] = {}
        self._recent: OrderedDict[Variable, None] = OrderedDict()
        self._correlations: dict[tuple[Variable, Variable], Correlation] = {}

    def __call__(self, first: MetricScores, second: MetricScores, among: Bools | None = None) -> Correlation:
        """The correlation on the outputs that have both measures, or on those of them that `among` chooses."""
        scored = ~np.isnan(first.values) & ~np.isnan(second.values)
        if among is not None:
            scored &= among
        key = blake2b(np.packbits(scored).tobytes()).digest()
        if key not in self._samples:
            outputs = self._analysis.data.outputs
            self._samples[key] = CorrelationSample(
                outputs.paper[scored], outputs.system[scored], self._analysis.resampling
            )
        x, y = (self._variable(measure, scored, key) for measure in (first, second))
        self._release_oldest()
        return self._correlations.setdefault((x, y), Correlation(x, y))

    def _release_oldest(self) -> None:
        """Frees the ranks of the variables used longest ago, but never those of the two in use."""
        while len(self._recent) > 2 and self._cached_outputs() > MAX_CACHED_OUTPUTS:
            oldest, _ = self._recent.popitem(last=False)
            oldest.release()

    def _cached_outputs(self) -> int:
        return sum(max(variable.sample.n, MIN_COUNTED_OUTPUTS) for variable in self._recent)

    def _variable(self, measure: MetricScores, scored: Bools, key: bytes) -> Variable:
        if (key, id(measure)) not in self._variables:
            variable = Variable(self._samples[key], measure.values[scored], measure.name)
            self._variables[key, id(measure)] = measure, variable  # Holding the measure keeps its id its own.
        variable = self._variables[key, id(measure)][1]
        self._recent[variable] = None
        self._recent.move_to_end(variable)
        return variable
