"""The outputs that a metric ranks furthest from where people put them."""

import numpy as np

from sciread.records.units import Unit
from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.rows import rounded, row
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.data import MetricScores
from sciread.reports.study.basis.wording import heading
from sciread.reports.study.metrics.ranking import Ranking, rankings
from sciread.stats.estimate import Estimate
from sciread.stats.ranks import midranks

OUTLIERS, NAMED, METRICS_SHOWN = 5, 3, 3


def _of_metric(ranking: Ranking, metric: MetricScores) -> tuple[list[ReportRow], list[Cell]]:
    """The value is the output's rank by the metric less its rank by people, both from 0 to 1."""
    outputs, human = ranking.analysis.data.outputs, ranking.human
    has = np.flatnonzero(~np.isnan(metric.values) & ~np.isnan(human.values))
    gap = midranks(ranking.sign(metric) * human.sign * metric.values[has]) - midranks(
        human.sign * human.values[has]
    )
    rows, cells = [], [Cell(heading(metric))]
    for way in (1, -1):
        worst = [
            place for place in np.argsort(-way * gap, kind="stable")[:OUTLIERS] if way * gap[place] > 1e-9
        ]
        rows += [
            row(
                Estimate(gap[place], n=len(has)),
                task=ranking.task,
                question=human.name,
                metric=metric.name,
                output=outputs.id[has[place]],
            )
            | {"human": rounded(human.values[has[place]]), "score": rounded(metric.values[has[place]])}
            for place in worst
        ]
        names = ", ".join(outputs.id[has[worst[:NAMED]]]) + (", …" if len(worst) > NAMED else "")
        units = [Unit(key) for key in outputs.key[has[worst]]]
        cells.append(Cell(names or "none", units=units, question=human.name))
    return rows, cells


def section(analysis: Analysis) -> SectionContent:
    part = SectionContent({"outliers": []})
    for task in analysis.tasks:
        body = []
        for ranking in (each for each in analysis.once(rankings) if each.task == task):
            found = [_of_metric(ranking, metric) for metric in ranking.defined]
            part.lists["outliers"] += [each for rows, _ in found for each in rows]
            shown = found if analysis.options.metrics else found[:METRICS_SHOWN]
            body += [[Cell(ranking.answers.name), *cells] for _, cells in shown]
        if body:
            columns = ["Question", "Metric", "Ranked too high", "Ranked too low"]
            text = "The outputs whose rank by the metric is furthest from their rank by people, worst first."
            title = f"Each metric's worst outliers{analysis.within(task)}"
            part.blocks.append(Table(f"outliers-{task}", title, columns, body, text, 2, prose=True))
    if not analysis.options.metrics and any(len(e.defined) > METRICS_SHOWN for e in analysis.once(rankings)):
        part.say(f"These are the {METRICS_SHOWN} best metrics for each question. For others: --metrics NAME")
    return part
