"""People, an LLM judge and formula metrics against each other, as in SciIG's Appendix D."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.rows import cell, join_sentences, row, undefined_note
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.answers import Answers, scores_seen_shares
from sciread.reports.study.basis.correlator import Correlator
from sciread.reports.study.basis.data import MetricScores
from sciread.reports.study.basis.judge_scores import answers_question, is_judge
from sciread.reports.study.basis.wording import (
    COEFFICIENT_NAMES,
    INTERVALS_NOTE,
    count_cell,
    scores_seen_note,
)
from sciread.reports.study.metrics.correlation_rows import sample_size_warning
from sciread.reports.study.writeup.record import Record
from sciread.stats.estimate import Estimate, undefined
from sciread.stats.ranks import COEFFICIENTS

PAIRS = {"human_judge": "People–judge", "human_formula": "People–formula", "judge_formula": "Judge–formula"}
ALL_PAIRS_UP_TO = 8
MAX_SHOWN_FORMULAS = 3


class Triangle(NamedTuple):
    """One dimension as people, a judge and a formula measure it. One of the last two may be missing."""

    dimension: str
    answers: Answers
    human: MetricScores
    judge: MetricScores | None
    formula: MetricScores | None


def _judges_and_formulas(analysis: Analysis, task: str) -> tuple[list[MetricScores], list[MetricScores]]:
    """The judge's scores, and the others."""
    metrics = analysis.metrics(task)
    judges = [each for each in metrics if is_judge(each, analysis.data.protocol, analysis.options.judges)]
    return judges, [each for each in metrics if all(each is not judge for judge in judges)]


def _pair_rows(analysis: Analysis, task: str) -> Iterator[ReportRow]:
    """The correlation of each judge's score with each formula, on the outputs that people rated.

    Where no score is known to be a judge's and there are few, any of them might be, so all pairs get rows.
    """
    judges, formulas = _judges_and_formulas(analysis, task)
    humans = [human.values for _, human in analysis.human_measures(task)]
    if not humans:
        return
    rated, labels = np.asarray(~np.isnan(humans).all(0)), analysis.once(Record).standing
    seen = scores_seen_shares(labels.take(rated[labels.output]))
    any_may_be_judge = (
        not judges
        and len(formulas) <= ALL_PAIRS_UP_TO
        and any(not metric.measure.signature for metric in formulas)
    )
    pairs = (
        combinations(formulas, 2)
        if any_may_be_judge
        else [(judge, formula) for formula in formulas for judge in judges]
    )
    for one, other in pairs:
        correlation = analysis.once(Correlator)(one, other, rated)
        for name in COEFFICIENTS:
            estimate = correlation.estimate("pooled", name)
            keys = {"task": task, "metric": one.name, "other": other.name, "statistic": name}
            yield row(estimate, **keys) | seen | sample_size_warning("pooled", estimate)


def _or_none(metrics: Sequence[MetricScores]) -> Sequence[MetricScores | None]:
    return metrics or (None,)


def _triangles(analysis: Analysis, task: str) -> Iterator[Triangle]:
    """The triangles of the protocol's dimensions. A question in none is its own dimension if a judge answers it."""
    protocol, named = analysis.data.protocol, analysis.options.judges
    judges, formulas = _judges_and_formulas(analysis, task)
    directed = [each for each in formulas if each.direction != "neither"]
    for answers, human in analysis.human_measures(task):
        own = [each for each in judges if answers_question(each, answers.name, protocol, named)]
        formulas_by_dimension = {
            name: [each for each in formulas if each.base in dimension.metrics]
            for name, dimension in protocol.dimensions.items()
            if dimension.question == answers.name
        }
        if own and not formulas_by_dimension:
            formulas_by_dimension = {
                answers.name: directed if analysis.options.metrics else directed[:MAX_SHOWN_FORMULAS]
            }
        for name, metrics in formulas_by_dimension.items():
            for judge, formula in product(_or_none(own), _or_none(metrics)):
                if judge or formula:
                    yield Triangle(name, answers, human, judge, formula)


def _oriented_correlation(
    analysis: Analysis, triangle: Triangle, one: MetricScores | None, other: MetricScores | None, name: str
) -> Estimate:
    """The pooled correlation of two measures, both turned so that higher is better."""
    if one is None or other is None:
        return undefined(
            f"the study has no {'judge score' if triangle.judge is None else 'formula metric'} for it"
        )
    correlation = analysis.once(Correlator)(one, other, ~np.isnan(triangle.human.values))
    estimate = correlation.estimate("pooled", name)
    if one.sign == other.sign:
        return estimate
    value, high, low = (
        None if each is None else -each for each in (estimate.value, estimate.low, estimate.high)
    )
    return estimate._replace(value=value, low=low, high=high)


def _rows(analysis: Analysis, task: str, triangle: Triangle) -> Iterator[ReportRow]:
    _, answers, human, judge, formula = triangle
    keys: ReportRow = {"task": task, "dimension": triangle.dimension, "question": answers.name}
    keys |= {"judge": judge and judge.name, "metric": formula and formula.name}
    seen = scores_seen_shares(answers.labels_behind(human))
    for pair, (one, other) in zip(PAIRS, combinations((human, judge, formula), 2), strict=True):
        for name in COEFFICIENTS:
            estimate = _oriented_correlation(analysis, triangle, one, other, name)
            yield (
                row(estimate, **keys, pair=pair, statistic=name)
                | seen
                | sample_size_warning("pooled", estimate)
            )


def _table(analysis: Analysis, task: str, triangles: Sequence[Triangle], rows: Sequence[ReportRow]) -> Table:
    shown = [each for each in rows if each["statistic"] == analysis.options.statistic]
    body = []
    for triangle, start in zip(triangles, range(0, len(shown), len(PAIRS)), strict=True):
        own = shown[start : start + len(PAIRS)]
        body.append(
            [
                Cell(triangle.dimension),
                Cell(triangle.judge.name if triangle.judge else "none"),
                Cell(triangle.formula.name if triangle.formula else "none"),
                count_cell(max(each["n"] for each in own)),
                *(cell(each, "coefficient") for each in own),
            ]
        )
    text = join_sentences(
        f"Pooled {COEFFICIENT_NAMES[analysis.options.statistic]} on the outputs that people rated (at most n),"
        " with every measure turned so that higher is better.",
        INTERVALS_NOTE,
        "Some rest on too few outputs to mean much." if any("warning" in each for each in shown) else "",
        undefined_note(shown),
        scores_seen_note(
            {each.answers.name: each.answers.labels_behind(each.human) for each in triangles}.values()
        ),
    )
    title = f"People, judge and formula on each dimension{analysis.task_suffix(task)}"
    return Table(
        f"dimensions-{task}", title, ["Dimension", "Judge", "Formula", "n", *PAIRS.values()], body, text, 3
    )


def section(analysis: Analysis) -> SectionContent:
    content = SectionContent({"metric_pairs": [], "dimensions": []})
    for task in analysis.tasks:
        content.lists["metric_pairs"] += _pair_rows(analysis, task)
        if triangles := list(_triangles(analysis, task)):
            rows = [each for triangle in triangles for each in _rows(analysis, task, triangle)]
            content.lists["dimensions"] += rows
            content.blocks.append(_table(analysis, task, triangles, rows))
    if not content.blocks and "dimensions" in analysis.options.sections:
        content.add_paragraph(
            "No rated question has a judge's score or a formula metric of its own. Map them in the protocol's"
            " dimensions, or name a score with --judge QUESTION=SCORE."
        )
    return content
