"""The rows of `correlations`, and of the human ceiling that they stand beside."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sciread.reports.document import ReportRow
from sciread.reports.rows import row
from sciread.reports.study.basis.analysis import Analysis
from sciread.reports.study.basis.answers import Answers, scores_seen_shares
from sciread.reports.study.basis.correlator import Correlator
from sciread.reports.study.basis.data import MetricScores
from sciread.stats.correlation import LEVELS, Correlation
from sciread.stats.estimate import Estimate, ratio, totals, undefined, untangle_ties
from sciread.stats.ranks import COEFFICIENTS

FEW_POINTS = {"pooled": (30, "outputs"), "paper": (20, "papers"), "system": (10, "systems")}
CEILING_ANNOTATORS = 8
"""With more, the ceiling is that of one annotator drawn for each output."""


def caution(level: str, estimate: Estimate) -> ReportRow:
    fewest, noun = FEW_POINTS[level]
    few = estimate.value is not None and estimate.n < fewest
    return {"warning": f"n = {estimate.n}: too few {noun} to mean much"} if few else {}


def _estimates(correlation: Correlation) -> dict[tuple[str, str], Estimate]:
    return {(level, name): correlation.estimate(level, name) for level in LEVELS for name in COEFFICIENTS}


def correlation_rows(analysis: Analysis) -> list[ReportRow]:
    correlate, rows = analysis.once(Correlator), []
    for task in analysis.tasks:
        questions = analysis.human_measures(task)
        found = {
            (answers.name, metric.name): _estimates(correlate(human, metric))
            for metric in analysis.metrics(task)
            for answers, human in questions
        }
        for answers, _ in questions:
            for metric in analysis.metrics(task):
                about: ReportRow = {"direction": metric.direction, "signature": metric.measure.signature}
                about |= scores_seen_shares(answers.behind(metric))
                rows += [
                    row(
                        estimate,
                        task=task,
                        question=answers.name,
                        metric=metric.name,
                        level=level,
                        statistic=name,
                    )
                    | about
                    | caution(level, estimate)
                    for (level, name), estimate in found[answers.name, metric.name].items()
                ]
    return rows


def _against_the_rest(
    analysis: Analysis, answers: Answers, human: MetricScores
) -> Iterator[tuple[str | None, Correlation]]:
    size = len(human.values)
    output, annotator, value = answers.opinions
    others = np.bincount(output, minlength=size)[output] - 1.0
    rest = untangle_ties(ratio(totals(output, value, size)[output] - value, others))
    usable = np.flatnonzero((others > 0) & ~np.isnan(human.values[output]))
    people = np.unique(annotator[usable])
    if len(people) > CEILING_ANNOTATORS:
        shuffled = analysis.resampling.generator(4).permutation(usable)
        choices = [(None, shuffled[np.unique(output[shuffled], return_index=True)[1]])]
    else:
        choices = [
            (analysis.data.annotators[person], usable[annotator[usable] == person]) for person in people
        ]
    for name, chosen in choices:
        own, theirs = np.full((2, size), np.nan)
        own[output[chosen]], theirs[output[chosen]] = value[chosen], rest[chosen]
        one = replace(human, name="the annotator's rating", values=own)
        yield name, analysis.once(Correlator)(one, replace(human, name="the others' rating", values=theirs))


def _average(estimates: list[Estimate]) -> Estimate:
    """The mean over annotators. Their errors are correlated, so the mean of their limits errs on the wide side."""
    defined = [each for each in estimates if each.value is not None]
    if not defined:
        return estimates[0] if estimates else undefined("no output was rated by two annotators")
    value, low, high = np.array([each[:3] for each in defined], float).mean(0)
    method = "" if np.isnan(low) else "the mean of the annotators' intervals"
    reason = next((each.reason for each in defined if each.reason), "")
    return Estimate(value, low, high, max(each.n for each in defined), method, reason)


def ceiling_rows(analysis: Analysis) -> list[ReportRow]:
    """Each annotator against the mean of the others, and (annotator null) the mean of those figures."""
    rows = []
    for task in analysis.tasks:
        for answers, human in analysis.human_measures(task):
            found = {name: _estimates(each) for name, each in _against_the_rest(analysis, answers, human)}
            keys = [(level, name) for level in LEVELS for name in COEFFICIENTS]
            everyone = found.pop(None, None) or {
                key: _average([own[key] for own in found.values()]) for key in keys
            }
            seen = scores_seen_shares(answers.behind(human))
            rows += [
                row(
                    estimate,
                    task=task,
                    question=answers.name,
                    annotator=annotator,
                    level=level,
                    statistic=name,
                )
                | seen
                | caution(level, estimate)
                for annotator, estimates in {None: everyone, **found}.items()
                for (level, name), estimate in estimates.items()
            ]
    return rows
