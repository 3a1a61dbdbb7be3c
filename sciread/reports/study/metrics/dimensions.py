"""People, an LLM judge and formula metrics against each other, as in SciIG's Appendix D."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.rows import cell, note, reasons, row
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.answers import Answers, scores_seen_shares
from sciread.reports.study.basis.correlator import Correlator
from sciread.reports.study.basis.data import MetricScores
from sciread.reports.study.basis.judge_scores import answers_question, is_judge
from sciread.reports.study.basis.wording import COEFFICIENT_NAMES, INTERVALS, in_view, number
from sciread.reports.study.metrics.correlation_rows import caution
from sciread.reports.study.writeup.overview import people_labels
from sciread.stats.estimate import Estimate, undefined
from sciread.stats.ranks import COEFFICIENTS

PAIRS = {"human_judge": "People–judge", "human_formula": "People–formula", "judge_formula": "Judge–formula"}
ALL_PAIRS_UP_TO, FORMULAS_SHOWN = 8, 3


class Triangle(NamedTuple):
    dimension: str
    answers: Answers
    human: MetricScores
    judge: MetricScores | None
    formula: MetricScores | None


def _split(analysis: Analysis, task: str) -> tuple[list[MetricScores], list[MetricScores]]:
    """The judge's scores, and the others."""
    metrics = analysis.metrics(task)
    judges = [each for each in metrics if is_judge(each, analysis.data.protocol, analysis.options.judges)]
    return judges, [each for each in metrics if all(each is not judge for judge in judges)]


def _pair_rows(analysis: Analysis, task: str) -> Iterator[ReportRow]:
    """Where no score is known to be a judge's and there are few, any of them might be: all pairs."""
    judges, formulas = _split(analysis, task)
    humans = [human.values for _, human in analysis.human_measures(task)]
    if not humans:
        return
    rated, labels = np.asarray(~np.isnan(humans).all(0)), people_labels(analysis)
    seen = scores_seen_shares(labels.take(rated[labels.output]))
    unknown = (
        not judges and len(formulas) <= ALL_PAIRS_UP_TO and any(not m.measure.signature for m in formulas)
    )
    pairs = combinations(formulas, 2) if unknown else ((j, f) for f, j in product(formulas, judges))
    for one, other in pairs:
        correlation = analysis.once(Correlator)(one, other, rated)
        for name in COEFFICIENTS:
            estimate = correlation.estimate("pooled", name)
            keys = {"task": task, "metric": one.name, "other": other.name, "statistic": name}
            yield row(estimate, **keys) | seen | caution("pooled", estimate)


def _or_none(metrics: Sequence[MetricScores]) -> Sequence[MetricScores | None]:
    return metrics or (None,)


def _triangles(analysis: Analysis, task: str) -> Iterator[Triangle]:
    """The protocol's dimensions; a question that is in none is one of its own if a judge answers it."""
    protocol, named = analysis.data.protocol, analysis.options.judges
    judges, formulas = _split(analysis, task)
    directed = [each for each in formulas if each.direction != "neither"]
    for answers, human in analysis.human_measures(task):
        own = [each for each in judges if answers_question(each, answers.name, protocol, named)]
        listed = {
            name: [each for each in formulas if each.base in dimension.metrics]
            for name, dimension in protocol.dimensions.items()
            if dimension.question == answers.name
        }
        if own and not listed:
            listed = {answers.name: directed if analysis.options.metrics else directed[:FORMULAS_SHOWN]}
        for name, metrics in listed.items():
            for judge, formula in product(_or_none(own), _or_none(metrics)):
                if judge or formula:
                    yield Triangle(name, answers, human, judge, formula)


def _turned(
    analysis: Analysis, triangle: Triangle, one: MetricScores | None, other: MetricScores | None, name: str
) -> Estimate:
    if one is None or other is None:
        return undefined(
            f"the study has no {'judge score' if triangle.judge is None else 'formula metric'} for it"
        )
    estimate = analysis.once(Correlator)(one, other, ~np.isnan(triangle.human.values)).estimate(
        "pooled", name
    )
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
    seen = scores_seen_shares(answers.behind(human))
    for pair, (one, other) in zip(PAIRS, combinations((human, judge, formula), 2), strict=True):
        for name in COEFFICIENTS:
            estimate = _turned(analysis, triangle, one, other, name)
            yield row(estimate, **keys, pair=pair, statistic=name) | seen | caution("pooled", estimate)


def _table(analysis: Analysis, task: str, triangles: Sequence[Triangle], rows: Sequence[ReportRow]) -> Table:
    shown = [each for each in rows if each["statistic"] == analysis.options.statistic]
    body = [
        [
            Cell(triangle.dimension),
            Cell(triangle.judge.name if triangle.judge else "none"),
            Cell(triangle.formula.name if triangle.formula else "none"),
            number(max(each["n"] for each in own)),
            *(cell(each, "coefficient") for each in own),
        ]
        for place, triangle in enumerate(triangles)
        for own in [shown[place * len(PAIRS) : (place + 1) * len(PAIRS)]]
    ]
    text = note(
        f"Pooled {COEFFICIENT_NAMES[analysis.options.statistic]} on the outputs that people rated (at most n),"
        " with every measure turned so that higher is better.",
        INTERVALS,
        "Some rest on too few outputs to mean much." * any("warning" in each for each in shown),
        reasons(shown),
        in_view({each.answers.name: each.answers.behind(each.human) for each in triangles}.values()),
    )
    title = f"People, judge and formula on each dimension{analysis.within(task)}"
    return Table(
        f"dimensions-{task}", title, ["Dimension", "Judge", "Formula", "n", *PAIRS.values()], body, text, 3
    )


def section(analysis: Analysis) -> SectionContent:
    part = SectionContent({"metric_pairs": [], "dimensions": []})
    for task in analysis.tasks:
        part.lists["metric_pairs"] += _pair_rows(analysis, task)
        if triangles := list(_triangles(analysis, task)):
            rows = [each for triangle in triangles for each in _rows(analysis, task, triangle)]
            part.lists["dimensions"] += rows
            part.blocks.append(_table(analysis, task, triangles, rows))
    if not part.blocks and "dimensions" in analysis.options.sections:
        part.say(
            "No rated question has a judge's score or a formula metric of its own. Map them in the protocol's"
            " dimensions, or name a score with --judge QUESTION=SCORE."
        )
    return part
