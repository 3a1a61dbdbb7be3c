"""The rows of `systems` and `differences`: each system's means, and paired tests between systems."""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from sciread.reports.document import ReportRow
from sciread.reports.rows import decimals, rounded, row
from sciread.reports.study.basis.analysis import Analysis
from sciread.reports.study.basis.data import MetricScores, StudyData
from sciread.stats.differences import Difference, means_by_paper, paired_differences
from sciread.stats.estimate import Estimate, Ints
from sciread.stats.means import means
from sciread.stats.permutation import holm

MAX_COMPARED_SYSTEMS = 30
"""With more systems than this, only the best are compared."""
SIGNIFICANCE = 0.05
UNDECIDED = "cannot be told apart"


@dataclass(frozen=True)
class MeasureColumn:
    """One measure of one task, for each system that has it."""

    measure: MetricScores
    is_human: bool
    """Whether the measure is people's answers to a question, and not a metric."""
    estimates: dict[int, Estimate]
    """The mean of each system, by its index."""

    @property
    def ranking(self) -> list[int]:
        """The indices of the systems, best first."""
        return sorted(
            self.estimates, key=lambda system: -self.measure.sign * (self.estimates[system].value or 0)
        )

    @property
    def places(self) -> int:
        """How many decimal places its means are shown with."""
        return decimals(estimate.value for estimate in self.estimates.values())


class PairDifference(NamedTuple):
    """The paired difference between two groups of outputs, such as two systems."""

    one: int
    other: int
    difference: Difference
    unpaired_papers: int
    """How many papers only one of the two has."""


def _means_by_group(
    data: StudyData, measure: MetricScores, groups: Ints, size: int, step: float | None
) -> dict[int, Estimate]:
    """Each group's mean, with its interval kept within the measure's range.

    `step` is the gap between a question's options as a share of its scale, and None for a metric.
    """
    scored, low, high = ~np.isnan(measure.values), measure.measure.low, measure.measure.high
    bounds = (low, high) if step and low is not None and high is not None and low < high else None
    group_means = means(
        measure.values[scored], data.outputs.paper[scored], groups[scored], size, bounds, step or 1
    )
    estimates = {group: group_means.at(group) for group in np.flatnonzero(group_means.n).tolist()}
    for group, estimate in estimates.items():
        if estimate.value is not None and estimate.low is not None and estimate.high is not None:
            estimates[group] = estimate._replace(
                low=estimate.low if low is None else max(estimate.low, min(low, estimate.value)),
                high=estimate.high if high is None else min(estimate.high, max(high, estimate.value)),
            )
    return estimates


def measure_columns(analysis: Analysis) -> list[MeasureColumn]:
    """The systems' means on every measure: for each task, its questions and then its metrics."""
    data, found = analysis.data, []
    for task in analysis.tasks:
        questions = [(measure, answers.step) for answers, measure in analysis.human_measures(task)]
        metrics = [(metric, None) for metric in analysis.metrics(task)]
        for measure, step in [*questions, *metrics]:
            if estimates := _means_by_group(data, measure, data.outputs.system, len(data.systems), step):
                found.append(MeasureColumn(measure, step is not None, estimates))
    return found


def task_columns(analysis: Analysis, task: str) -> list[MeasureColumn]:
    return [column for column in analysis.once(measure_columns) if column.measure.task == task]


def column_fields(column: MeasureColumn) -> ReportRow:
    """The fields of a row that say what kind of measure it is about."""
    measure = column.measure
    kind = "question" if column.is_human else "metric"
    return {"kind": kind, "direction": measure.direction, "signature": measure.measure.signature}


def system_rows(analysis: Analysis) -> list[ReportRow]:
    """The `systems` list: each system's mean on each measure."""
    return [
        row(
            estimate,
            task=column.measure.task,
            system=analysis.data.systems[system],
            measure=column.measure.name,
        )
        | column_fields(column)
        for column in analysis.once(measure_columns)
        for system, estimate in column.estimates.items()
    ]


def better_sign(measure: MetricScores) -> int | None:
    """The sign of a difference that is for the better, or None if neither is."""
    return None if measure.direction == "neither" else measure.sign


def holm_verdicts(differences: list[Difference], sign: int | None) -> list[ReportRow]:
    """The fields `p`, `p_holm` and `verdict` for one family of tests. Without a `sign`, neither way is better."""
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


def compare_pairs(
    analysis: Analysis, measure: MetricScores, groups: Ints, order: list[int]
) -> list[PairDifference]:
    """The paired difference of each two of the groups in `order`. `groups` gives each output's group."""
    position = np.full(int(groups.max()) + 1, -1)
    position[order] = np.arange(len(order))
    scored = ~np.isnan(measure.values) & (position[groups] >= 0)
    paper_means = means_by_paper(
        measure.values[scored], analysis.data.outputs.paper[scored], position[groups[scored]], len(order)
    )
    first, second = np.array(list(combinations(range(len(order)), 2))).T
    present = ~np.isnan(paper_means)
    papers, shared = present.sum(0), paper_means[present.sum(1) > 1]
    results = paired_differences(shared[:, first] - shared[:, second], analysis.resampling)
    return [
        PairDifference(
            order[one], order[other], result, int(papers[one] + papers[other] - 2 * result.estimate.n)
        )
        for one, other, result in zip(first, second, results, strict=True)
    ]


def difference_rows(analysis: Analysis, column: MeasureColumn) -> list[ReportRow]:
    """A row for each pair of systems, the one with the better mean first. Holm's correction is over these."""
    data, measure, order = analysis.data, column.measure, column.ranking[:MAX_COMPARED_SYSTEMS]
    if len(order) < 2:
        return []
    results = compare_pairs(analysis, measure, data.outputs.system, order)
    tests = holm_verdicts([each.difference for each in results], better_sign(measure))
    return [
        row(
            result.estimate,
            task=measure.task,
            measure=measure.name,
            system=data.systems[one],
            other=data.systems[other],
        )
        | test
        | {"unpaired_papers": unpaired}
        | column_fields(column)
        for (one, other, result, unpaired), test in zip(results, tests, strict=True)
    ]
