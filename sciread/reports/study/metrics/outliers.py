"""The outputs that a metric ranks furthest from where people put them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sciread.records.outputs import Output
from sciread.records.protocol import Support
from sciread.records.units import Unit
from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.quoting import excerpt, read_unit
from sciread.reports.rows import decimals, format_number, rounded, row
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.data import MetricScores
from sciread.reports.study.basis.display import Display
from sciread.reports.study.basis.wording import metric_heading, rough_share, system_name
from sciread.reports.study.metrics.ranking import Ranking, rankings
from sciread.stats.estimate import Estimate
from sciread.stats.ranks import midranks
from sciread.text.display import count, one_line

MAX_OUTLIERS, MAX_SHOWN = 5, 2
"""In each direction: those that get rows, and those that the table shows."""
MAX_SHOWN_METRICS = 3
MIN_RANK_GAP = 1e-9
"""A smaller gap is rounding."""
TEXT_CHARS = 600
"""A longer output is cut in the table, and whole where it is unfolded."""
_COLUMNS = ("Question", "Metric", "Output", "System", "Ranked", "People", "Score", "Text")


class _Outliers(NamedTuple):
    """The outputs that one metric ranks too high, or too low, on one question. The worst comes first."""

    ranking: Ranking
    metric: MetricScores
    outputs: Sequence[int]
    rows: Sequence[ReportRow]


def _outliers(ranking: Ranking, metric: MetricScores) -> Iterator[_Outliers]:
    """One metric's outliers in each direction.

    A row's value is the output's rank by the metric less its rank by people, both from 0 to 1.
    """
    data, human = ranking.analysis.data, ranking.human
    scored = np.flatnonzero(~np.isnan(metric.values) & ~np.isnan(human.values))
    metric_rank = midranks(ranking.sign(metric) * human.sign * metric.values[scored])
    gap = metric_rank - midranks(human.sign * human.values[scored])
    for sign in (1, -1):
        widest = np.argsort(-sign * gap, kind="stable")[:MAX_OUTLIERS]
        worst = [index for index in widest if sign * gap[index] > MIN_RANK_GAP]
        rows = [
            row(
                Estimate(gap[index], n=len(scored)),
                task=ranking.task,
                question=human.name,
                metric=metric.name,
                output=data.outputs.id[output],
            )
            | {"human": rounded(human.values[output]), "score": rounded(metric.values[output])}
            | {"system": data.systems[data.outputs.system[output]]}
            for index, output in zip(worst, scored[worst], strict=True)
        ]
        yield _Outliers(ranking, metric, scored[worst].tolist(), rows)


def _human_text(answers: Answers, output: int, value: float) -> str:
    """What people gave an output: its value, or for support and coverage the shares of its claims or points."""
    if not answers.question.is_support:
        if (display := Display(answers.question)).is_share:
            return f"{display.gap(value)} covered"
        return format_number(value, places=decimals(answers.bounds))
    shares = answers.unit_shares.shares[answers.unit_shares.output == output]
    meanings = np.array(answers.question.meanings)
    by_degree = {
        degree: round(shares[:, meanings == degree].sum(1).mean(), 9) for degree in reversed(Support)
    }
    parts = [f"{rough_share(share)} {degree.word}" for degree, share in by_degree.items() if share]
    return f"{', '.join(parts)} of {count(len(shares), 'claim')}"


def _text_cell(output: Output | None) -> Cell:
    if output is None:
        return Cell("")
    shown = read_unit(Unit(output.key), output)
    return replace(
        excerpt(shown, TEXT_CHARS), folded=shown.text if len(one_line(shown.text)) > TEXT_CHARS else ""
    )


def _table(analysis: Analysis, task: str, shown: Sequence[_Outliers]) -> Table:
    keys = analysis.data.outputs.key
    outputs = analysis.data.read_outputs(
        [keys[index] for each in shown for index in each.outputs[:MAX_SHOWN]]
    )
    body = []
    for ranking, metric, indices, rows in shown:
        for place, (index, result) in enumerate(zip(indices, rows[:MAX_SHOWN], strict=False)):
            from_here = [Unit(keys[each]) for each in indices[place:]]
            body.append(
                [
                    Cell(ranking.answers.name),
                    Cell(metric_heading(metric)),
                    Cell(result["output"], units=from_here, question=ranking.human.name),
                    Cell(system_name(result["system"])),
                    Cell("too high" if result["value"] > 0 else "too low"),
                    Cell(_human_text(ranking.answers, index, result["human"])),
                    Cell(format_number(result["score"])),
                    _text_cell(outputs.get(keys[index])),
                ]
            )
    text = (
        "The outputs whose rank by the metric's score is furthest from their rank by people:"
        f" up to {MAX_SHOWN} in each direction, worst first. JSON and CSV have up to {MAX_OUTLIERS}."
    )
    title = f"Each metric's worst outliers{analysis.task_suffix(task)}"
    return Table(f"outliers-{task}", title, _COLUMNS, body, text, 2, prose=True)


def section(analysis: Analysis) -> SectionContent:
    content = SectionContent({"outliers": []})
    for task in analysis.tasks:
        shown: list[_Outliers] = []
        for ranking in (each for each in analysis.once(rankings) if each.task == task):
            for place, metric in enumerate(ranking.defined):
                found = [each for each in _outliers(ranking, metric) if each.rows]
                content.lists["outliers"] += [result for each in found for result in each.rows]
                if analysis.options.metrics or place < MAX_SHOWN_METRICS:
                    shown += found
        if shown:
            content.blocks.append(_table(analysis, task, shown))
    if (
        content.blocks
        and not analysis.options.metrics
        and any(len(ranking.defined) > MAX_SHOWN_METRICS for ranking in analysis.once(rankings))
    ):
        content.add_paragraph(
            f"These are the {MAX_SHOWN_METRICS} best metrics for each question. For others: --metrics NAME"
        )
    return content
