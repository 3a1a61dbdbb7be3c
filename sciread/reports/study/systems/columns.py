"""Each system's mean on each measure, their order, and the rows of `systems`."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sciread.reports.document import ReportRow
from sciread.reports.rows import decimals, rounded, row
from sciread.reports.study.basis.analysis import Analysis
from sciread.reports.study.basis.data import MetricScores
from sciread.reports.study.basis.design import UNFINISHED, Design
from sciread.reports.study.basis.display import Display
from sciread.stats.corpus_bleu import corpus_bleu
from sciread.stats.differences import means_by_paper
from sciread.stats.estimate import Bools, Estimate, renumber, undefined
from sciread.stats.means import means, paper_adjusted_means

MAX_ADJUSTED_CELLS = 20_000_000
"""With more papers times systems, systems are ranked by their plain means."""


@dataclass(frozen=True, eq=False)
class MeasureColumn:
    """One measure of one task, for each system that has it."""

    analysis: Analysis
    measure: MetricScores
    scope: Bools
    """The outputs that it is about, whether or not they have a value."""
    design: Design | None = None
    """That of the question, where the measure is people's answers and not a metric."""

    @property
    def is_human(self) -> bool:
        return self.design is not None

    @property
    def sign(self) -> int | None:
        """1 if higher is better, -1 if lower is, and None if neither."""
        return None if self.measure.direction == "neither" else self.measure.sign

    def means(self, among: int = 1) -> dict[int, Estimate]:
        """Each system's mean by its index, with an interval that stays within the measure's range."""
        outputs, systems = self.analysis.data.outputs, len(self.analysis.data.systems)
        values, low, high = self.measure.values, self.measure.measure.low, self.measure.measure.high
        scored = ~np.isnan(values)
        if self.design:
            found = self.design.means(outputs.system, systems, scored.astype(float), among)
        else:
            found = means(values[scored], outputs.paper[scored], outputs.system[scored], systems, among=among)
        estimates = {system: found.at(system) for system in np.flatnonzero(found.n).tolist()}
        for system, each in estimates.items():
            if each.value is not None and each.low is not None and each.high is not None:
                estimates[system] = each._replace(
                    low=each.low if low is None else max(each.low, min(low, each.value)),
                    high=each.high if high is None else min(each.high, max(high, each.value)),
                )
        return estimates

    @cached_property
    def estimates(self) -> dict[int, Estimate]:
        """`means`, and an undefined one for each system whose labelled outputs are all unfinished."""
        data = self.analysis.data
        if not self.design:
            return self.means()
        left_out = self.design.half_labelled & ~self.design.counted & self.scope
        unfinished = dict.fromkeys(np.unique(data.outputs.system[left_out]).tolist(), undefined(UNFINISHED))
        return dict(sorted((unfinished | self.means()).items()))

    @cached_property
    def on_shared_papers(self) -> dict[int, float]:
        """Each system's mean as it would be if all had the same papers, for those that have a mean."""
        outputs, scored = self.analysis.data.outputs, ~np.isnan(self.measure.values)
        plain = {system: each.value for system, each in self.estimates.items() if each.value is not None}
        (paper, papers), (system, systems) = renumber(outputs.paper[scored]), renumber(outputs.system[scored])
        if papers * systems > MAX_ADJUSTED_CELLS:
            return plain
        table = means_by_paper(self.measure.values[scored], paper, system, systems)
        if not np.isnan(table).any():
            return plain
        return dict(zip(plain, paper_adjusted_means(table).tolist(), strict=True))

    @cached_property
    def ranking(self) -> list[int]:
        """The indices of the systems, best first on shared papers. Those without a mean come last."""
        merit = {system: self.measure.sign * (rounded(x) or 0) for system, x in self.on_shared_papers.items()}
        return sorted(self.estimates, key=lambda system: -merit.get(system, -np.inf))

    @property
    def follows_plain_means(self) -> bool:
        """Whether `ranking` is also the order of the means as they are shown."""
        ordered = [self.estimates[system].value for system in self.ranking]
        merits = [self.measure.sign * (rounded(value) or 0) for value in ordered if value is not None]
        return merits == sorted(merits, reverse=True)

    @cached_property
    def best(self) -> Estimate:
        """The mean of the first system, with an interval that allows for its having been picked as the best."""
        return self.means(len(self.on_shared_papers))[self.ranking[0]]

    @property
    def display(self) -> Display:
        question = self.design.answers.question if self.design else None
        return Display(question, decimals(estimate.value for estimate in self.estimates.values()))

    def of_system(self, system: int) -> "MeasureColumn":
        """The column with one system's outputs only."""
        scope = self.scope & (self.analysis.data.outputs.system == system)
        measure = replace(self.measure, values=np.where(scope, self.measure.values, np.nan))
        return replace(self, measure=measure, scope=scope)

    @property
    def fields(self) -> ReportRow:
        """The fields of a row that say what kind of measure it is about."""
        measure, kind = self.measure, "question" if self.design else "metric"
        return {"kind": kind, "direction": measure.direction, "signature": measure.measure.signature}


class CorpusBleuColumn(MeasureColumn):
    """Corpus BLEU, which pools a system's counts where any other measure has a mean."""

    def means(self, among: int = 1) -> dict[int, Estimate]:
        outputs, counts, scored = self.analysis.data.outputs, self.measure.counts, self.measure.scored
        assert counts is not None
        estimates = {}
        for system in np.unique(outputs.system[scored]).tolist():
            own = scored & (outputs.system == system)
            estimates[system] = corpus_bleu(counts[own], outputs.paper[own], self.analysis.resampling, among)
        return estimates

    @cached_property
    def on_shared_papers(self) -> dict[int, float]:
        """The systems' figures if all had the same papers. Otherwise there are none, and so no best."""
        papers = len(np.unique(self.analysis.data.outputs.paper[self.measure.scored]))
        if any(each.papers != papers for each in self.estimates.values()):
            return {}
        return {system: each.value or 0.0 for system, each in self.estimates.items()}

    @cached_property
    def ranking(self) -> list[int]:
        return sorted(self.estimates, key=lambda system: -(rounded(self.estimates[system].value) or 0))


def measure_columns(analysis: Analysis) -> list[MeasureColumn]:
    """The systems' means on every measure: for each task, its questions and then its metrics."""
    columns = []
    for task in analysis.tasks:
        scope = analysis.in_task(task)
        columns += [
            MeasureColumn(analysis, measure, scope, analysis.design(answers))
            for answers, measure in analysis.human_measures(task)
        ]
        columns += [MeasureColumn(analysis, metric, scope) for metric in analysis.metrics(task)]
    return [column for column in columns if column.estimates]


def task_columns(analysis: Analysis, task: str) -> list[MeasureColumn]:
    return [column for column in analysis.once(measure_columns) if column.measure.task == task]


def _with_corpus_columns(analysis: Analysis) -> list[MeasureColumn]:
    metrics = analysis.data.metrics
    columns = analysis.once(measure_columns) + [
        CorpusBleuColumn(analysis, metric, analysis.in_task(metric.task))
        for metric in metrics
        if metric.counts is not None
    ]
    place = {(metric.task, metric.name): number for number, metric in enumerate(metrics)}
    return sorted(
        columns,
        key=lambda each: (
            analysis.tasks.index(each.measure.task),
            -1 if each.is_human else place[each.measure.task, each.measure.name],
        ),
    )


def shown_columns(analysis: Analysis, task: str) -> list[MeasureColumn]:
    """`task_columns`, and corpus BLEU in its place among the metrics. It is shown, but is in no test of a pair."""
    return [column for column in analysis.once(_with_corpus_columns) if column.measure.task == task]


def system_rows(analysis: Analysis) -> list[ReportRow]:
    """The `systems` list: each system's mean on each measure, and what ranks it."""
    rows = []
    for column in analysis.once(_with_corpus_columns):
        keys = {"task": column.measure.task}
        for system, estimate in column.estimates.items():
            result = row(estimate, **keys, system=analysis.data.systems[system], measure=column.measure.name)
            result |= column.fields | {"on_shared_papers": rounded(column.on_shared_papers.get(system))}
            if system == column.ranking[0] and len(column.on_shared_papers) > 1:
                result |= {"low_as_best": rounded(column.best.low), "high_as_best": rounded(column.best.high)}
            rows.append(result)
    return rows
