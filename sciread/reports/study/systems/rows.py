"""The rows of `systems` and `differences`: each system's means, and paired tests between systems."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from sciread.reports.document import ReportRow
from sciread.reports.rows import decimals, rounded, row
from sciread.reports.study.basis.analysis import Analysis
from sciread.reports.study.basis.data import MetricScores, StudyData
from sciread.stats.differences import Difference, by_paper, paired
from sciread.stats.estimate import Estimate, Ints
from sciread.stats.means import means
from sciread.stats.permutation import holm

MOST_COMPARED = 30
"""With more systems than this, only the best are compared."""
SIGNIFICANCE = 0.05
UNDECIDED = "cannot be told apart"


@dataclass(frozen=True)
class MeasureColumn:
    """One measure of one task, for each system that has it."""

    measure: MetricScores
    human: bool
    estimates: dict[int, Estimate]

    @property
    def ranking(self) -> list[int]:
        """Best first."""
        return sorted(
            self.estimates, key=lambda system: -self.measure.sign * (self.estimates[system].value or 0)
        )

    @property
    def places(self) -> int:
        return decimals(estimate.value for estimate in self.estimates.values())


def means_by(
    data: StudyData, measure: MetricScores, groups: Ints, size: int, step: float | None
) -> dict[int, Estimate]:
    """`step` is the gap between a question's options as a share of its scale, and None for a metric."""
    has, low, high = ~np.isnan(measure.values), measure.measure.low, measure.measure.high
    bounds = (low, high) if step and low is not None and high is not None and low < high else None
    found = means(measure.values[has], data.outputs.paper[has], groups[has], size, bounds, step or 1)
    estimates = {group: found.at(group) for group in np.flatnonzero(found.n).tolist()}
    for group, each in estimates.items():
        if each.value is not None and each.low is not None and each.high is not None:
            estimates[group] = each._replace(
                low=each.low if low is None else max(each.low, min(low, each.value)),
                high=each.high if high is None else min(each.high, max(high, each.value)),
            )
    return estimates


def columns(analysis: Analysis) -> list[MeasureColumn]:
    data, found = analysis.data, []
    for task in analysis.tasks:
        steps = [
            (measure, 1 / max(len(each.scale) - 1, 1)) for each, measure in analysis.human_measures(task)
        ]
        for measure, step in [*steps, *((metric, None) for metric in analysis.metrics(task))]:
            if estimates := means_by(data, measure, data.outputs.system, len(data.systems), step):
                found.append(MeasureColumn(measure, step is not None, estimates))
    return found


def describe(column: MeasureColumn) -> ReportRow:
    measure = column.measure
    kind = "question" if column.human else "metric"
    return {"kind": kind, "direction": measure.direction, "signature": measure.measure.signature}


def system_rows(analysis: Analysis) -> list[ReportRow]:
    return [
        row(
            estimate,
            task=column.measure.task,
            system=analysis.data.systems[system],
            measure=column.measure.name,
        )
        | describe(column)
        for column in analysis.once(columns)
        for system, estimate in column.estimates.items()
    ]


def verdicts(differences: list[Difference], sign: int | None) -> list[ReportRow]:
    """`p`, `p_holm` and `verdict` for one family of tests. Without a `sign`, neither way is better."""
    fields = []
    for each, adjusted in zip(differences, holm(np.array([each.p for each in differences])), strict=True):
        value = each.estimate.value
        if value is None:
            verdict = "not compared"
        elif not adjusted < SIGNIFICANCE:
            verdict = UNDECIDED
        elif sign is None:
            verdict = "higher" if value > 0 else "lower"
        else:
            verdict = "better" if value * sign > 0 else "worse"
        fields.append({"p": rounded(each.p), "p_holm": rounded(adjusted), "verdict": verdict})
    return fields


def compare(
    analysis: Analysis, measure: MetricScores, groups: Ints, order: list[int]
) -> list[tuple[int, int, Difference, int]]:
    """Each pair of groups, its paired difference, and how many papers only one of the two has."""
    place = np.full(int(groups.max()) + 1, -1)
    place[order] = np.arange(len(order))
    has = ~np.isnan(measure.values) & (place[groups] >= 0)
    table = by_paper(measure.values[has], analysis.data.outputs.paper[has], place[groups[has]], len(order))
    first, second = np.array(list(combinations(range(len(order)), 2))).T
    present = ~np.isnan(table)
    papers, shared = present.sum(0), table[present.sum(1) > 1]
    results = paired(shared[:, first] - shared[:, second], analysis.resampling)
    return [
        (order[one], order[other], result, int(papers[one] + papers[other] - 2 * result.estimate.n))
        for one, other, result in zip(first, second, results, strict=True)
    ]


def difference_rows(analysis: Analysis, column: MeasureColumn) -> list[ReportRow]:
    """Each pair of systems, the one with the better mean first. Holm's correction is over these pairs."""
    data, measure, order = analysis.data, column.measure, column.ranking[:MOST_COMPARED]
    if len(order) < 2:
        return []
    results = compare(analysis, measure, data.outputs.system, order)
    tests = verdicts([each[2] for each in results], None if measure.direction == "neither" else measure.sign)
    return [
        row(
            result.estimate,
            task=measure.task,
            measure=measure.name,
            system=data.systems[one],
            other=data.systems[other],
        )
        | test
        | {"unpaired_papers": alone}
        | describe(column)
        for (one, other, result, alone), test in zip(results, tests, strict=True)
    ]
