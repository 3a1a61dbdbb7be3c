"""The outputs that a metric ranks furthest from where people put them."""

import numpy as np

from sciread.records.units import Unit
from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.rows import rounded, row
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.data import MetricScores
from sciread.reports.study.basis.wording import metric_heading
from sciread.reports.study.metrics.ranking import Ranking, rankings
from sciread.stats.estimate import Estimate
from sciread.stats.ranks import midranks

MAX_OUTLIERS, MAX_NAMED = 5, 3
"""In each direction: those that get rows, and those that a cell names."""
MAX_SHOWN_METRICS = 3
MIN_RANK_GAP = 1e-9
"""A smaller gap is rounding."""


def _outliers(ranking: Ranking, metric: MetricScores) -> tuple[list[ReportRow], list[Cell]]:
    """One metric's outliers as rows and as a line of the table.

    A row's value is the output's rank by the metric less its rank by people, both from 0 to 1.
    """
    outputs, human = ranking.analysis.data.outputs, ranking.human
    scored = np.flatnonzero(~np.isnan(metric.values) & ~np.isnan(human.values))
    metric_rank = midranks(ranking.sign(metric) * human.sign * metric.values[scored])
    gap = metric_rank - midranks(human.sign * human.values[scored])
    rows, cells = [], [Cell(metric_heading(metric))]
    for sign in (1, -1):
        widest = np.argsort(-sign * gap, kind="stable")[:MAX_OUTLIERS]
        worst = [index for index in widest if sign * gap[index] > MIN_RANK_GAP]
        rows += [
            row(
                Estimate(gap[index], n=len(scored)),
                task=ranking.task,
                question=human.name,
                metric=metric.name,
                output=outputs.id[scored[index]],
            )
            | {"human": rounded(human.values[scored[index]]), "score": rounded(metric.values[scored[index]])}
            for index in worst
        ]
        names = ", ".join(outputs.id[scored[worst[:MAX_NAMED]]]) + (", …" if len(worst) > MAX_NAMED else "")
        units = [Unit(key) for key in outputs.key[scored[worst]]]
        cells.append(Cell(names or "none", units=units, question=human.name))
    return rows, cells


def section(analysis: Analysis) -> SectionContent:
    content = SectionContent({"outliers": []})
    for task in analysis.tasks:
        body = []
        for ranking in (each for each in analysis.once(rankings) if each.task == task):
            by_metric = [_outliers(ranking, metric) for metric in ranking.defined]
            content.lists["outliers"] += [each for rows, _ in by_metric for each in rows]
            shown = by_metric if analysis.options.metrics else by_metric[:MAX_SHOWN_METRICS]
            body += [[Cell(ranking.answers.name), *cells] for _, cells in shown]
        if body:
            columns = ["Question", "Metric", "Ranked too high", "Ranked too low"]
            text = "The outputs whose rank by the metric is furthest from their rank by people, worst first."
            title = f"Each metric's worst outliers{analysis.task_suffix(task)}"
            content.blocks.append(Table(f"outliers-{task}", title, columns, body, text, 2, prose=True))
    if not analysis.options.metrics and any(
        len(ranking.defined) > MAX_SHOWN_METRICS for ranking in analysis.once(rankings)
    ):
        content.add_paragraph(
            f"These are the {MAX_SHOWN_METRICS} best metrics for each question. For others: --metrics NAME"
        )
    return content
