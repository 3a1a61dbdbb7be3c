"""An LLM judge against people: agreement, the alt-test and prediction-powered means, or why not."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from sciread.reports.document import ReportRow
from sciread.reports.rows import rounded, row
from sciread.reports.study.basis.analysis import Analysis
from sciread.reports.study.basis.answers import Answers, scores_seen_shares
from sciread.reports.study.basis.correlator import Correlator
from sciread.reports.study.basis.data import MetricScores
from sciread.reports.study.basis.judge_scores import answers_question
from sciread.stats.agreement import COHEN, NO_ORDER, Ratings, agreement
from sciread.stats.alt_test import FEWEST_UNITS, AltTest, alt_test
from sciread.stats.differences import by_paper
from sciread.stats.estimate import Estimate, Floats, Ints, ratio, totals, undefined, untangle_ties
from sciread.stats.means import mean
from sciread.stats.ppi import powered_mean, selection_gap

AGREEMENT = ("observed_agreement", *COHEN, "gwet_ac1")
FEWEST_ANNOTATORS, FEWEST_PAPERS, SELECTION_LIMIT = 3, 20, 3


@dataclass(frozen=True)
class Judge:
    """One judge's answers to one question in one task."""

    answers: Answers
    outputs: MetricScores
    """Its value for each output."""
    units: Ints
    values: Floats
    """Its value for each of `units`, which are sorted."""
    unfit: str = ""
    """Why its answers cannot be set beside people's, unit by unit."""

    @property
    def keys(self) -> ReportRow:
        return {"task": self.outputs.task, "question": self.answers.name, "judge": self.outputs.name}

    def on(self, units: Ints) -> Floats:
        place = np.minimum(np.searchsorted(self.units, units), len(self.units) - 1)
        return np.where(self.units[place] == units, self.values[place], np.nan)


def _from_score(answers: Answers, metric: MetricScores) -> Judge:
    outputs = np.flatnonzero(~np.isnan(metric.values))
    values, (low, high), declared = (
        metric.values[outputs],
        answers.bounds,
        (metric.measure.low, metric.measure.high),
    )
    numbered = answers.question.options[0] == f"{answers.scale[0]:g}"
    fits = np.isin(values, answers.scale).all() or (numbered and low <= values.min() and values.max() <= high)
    unfit = ""
    if answers.question.unit.is_numbered:
        unfit = "the judge rated whole outputs, and people claims"
    elif not fits or metric.sign != answers.sign or declared not in ((None, None), (low, high)):
        unfit = "the judge's scores are not on the question's scale"
    return Judge(answers, metric, answers.unit_of(outputs), values, unfit)


def _from_labels(analysis: Analysis, answers: Answers, task: str) -> Iterator[Judge]:
    data, size = analysis.data, len(analysis.data.outputs)
    labels = answers.labels.of_kind("model")
    labels = labels.take((labels.code >= 0) & (data.outputs.task[labels.output] == data.tasks.index(task)))
    for model in np.unique(labels.annotator):
        own = labels.take(labels.annotator == model)
        values = answers.scale[own.code]
        means = ratio(totals(own.output, values, size), totals(own.output, np.ones(len(own)), size))
        outputs = replace(answers.as_metric(task, untangle_ties(means)), name=data.annotators[model])
        yield Judge(answers, outputs, answers.unit(own), values)


def find_judges(analysis: Analysis) -> list[Judge]:
    protocol, named = analysis.data.protocol, analysis.options.judges
    found: list[Judge] = []
    for task in analysis.tasks:
        inside = analysis.data.outputs.task == analysis.data.tasks.index(task)
        for answers in (each for each in analysis.answers if inside[each.units.output].any()):
            found += _from_labels(analysis, answers, task)
            scores = (
                each
                for each in analysis.metrics(task)
                if answers_question(each, answers.name, protocol, named)
            )
            found += [_from_score(answers, metric) for metric in scores]
    return found


def _human(judge: Judge) -> MetricScores:
    data, task = judge.answers.data, judge.outputs.task
    inside = data.outputs.task == data.tasks.index(task)
    return judge.answers.as_metric(task, np.where(inside, judge.answers.values, np.nan))


def agreement_rows(analysis: Analysis, judge: Judge) -> Iterator[ReportRow]:
    """Each person's label is paired with the judge's, so the figures compare with those between two people."""
    answers, ratings = judge.answers, judge.answers.ratings
    verdicts = judge.on(ratings.unit)
    both = np.flatnonzero(~np.isnan(verdicts))
    matches = verdicts[both, None] == answers.scale
    if judge.unfit or not matches.any(1).all() or not len(both):
        reason = (
            "the judge's scores fall between the options" if len(both) else "no unit has both kinds of label"
        )
        found = dict.fromkeys(AGREEMENT, undefined(judge.unfit or reason))
    else:
        codes = np.concatenate([ratings.code[both], matches.argmax(1)])
        paired = Ratings(
            np.tile(both, 2),
            np.repeat([0, 1], len(both)),
            codes,
            np.tile(ratings.paper[both], 2),
            ratings.scale,
            ratings.ordered,
        )
        found = {
            name: each for name, each in agreement(paired, analysis.resampling).items() if name in AGREEMENT
        }
    coefficient = analysis.options.statistic
    correlation = analysis.once(Correlator)(_human(judge), judge.outputs)
    found[coefficient] = (
        correlation.estimate("pooled", coefficient) if ratings.ordered else undefined(NO_ORDER)
    )
    seen = scores_seen_shares(answers.behind(judge.outputs))
    return (row(estimate, **judge.keys, statistic=name) | seen for name, estimate in found.items())


def _alt_test(analysis: Analysis, judge: Judge) -> tuple[AltTest | None, str]:
    """The test, and why it gives no verdict if it does not."""
    if judge.unfit:
        return None, judge.unfit
    answers, ratings = judge.answers, judge.answers.ratings
    verdicts, values = judge.on(np.unique(ratings.unit)), answers.scale[ratings.code]

    def run(given: Floats) -> AltTest:
        return alt_test(ratings.rows, ratings.rater, values, given, ratings.ordered, analysis.options.epsilon)

    result = run(verdicts)
    if len(result.raters) < FEWEST_ANNOTATORS:
        return None, (
            f"it needs {FEWEST_ANNOTATORS} annotators who each share {FEWEST_UNITS} units with the judge and"
            f" another person, and the study has {len(result.raters)}"
        )
    usual = int(ratings.counts[~np.isnan(verdicts)].sum(0).argmax())
    if result.passed and run(np.where(np.isnan(verdicts), np.nan, answers.scale[usual])).passed:
        return (
            result,
            f"it passes, but so would a judge that always answers {answers.question.options[usual]}",
        )
    return result, ""


def alt_test_rows(analysis: Analysis, judge: Judge) -> Iterator[ReportRow]:
    result, refusal = _alt_test(analysis, judge)
    verdict = "no verdict" if result is None or refusal else "passes" if result.passed else "fails"
    about = {"verdict": verdict, "epsilon": analysis.options.epsilon}
    for name in ("winning_rate", "advantage_probability"):
        estimate = (
            undefined(refusal)
            if result is None
            else Estimate(getattr(result, name), n=result.units, reason=refusal)
        )
        yield row(estimate, **judge.keys, annotator=None, statistic=name) | about
    for person, p, n in zip(result.raters, result.p, result.sizes, strict=True) if result else ():
        yield (
            row(Estimate(p, n=n), **judge.keys, annotator=analysis.data.annotators[person], statistic="p")
            | about
        )


def _powered(human: Floats, judged: Floats, judge: Judge) -> tuple[Estimate, float | None]:
    """One system's estimate, from each paper's human and judge value."""
    rated, alone = ~np.isnan(human), np.isnan(human) & ~np.isnan(judged)
    n = int(rated.sum())
    if np.isnan(judged[rated]).any():
        if np.isnan(judged[rated]).mean() > 0.1:
            return undefined("the judge has not rated the papers that people did", n), None
        rated &= ~np.isnan(judged)
    if alone.any() and rated.sum() < FEWEST_PAPERS:
        return undefined(
            f"people rated fewer than {FEWEST_PAPERS} papers, so the interval would be too narrow", n
        ), None
    if alone.any() and np.nanstd(judged) > 0:
        if selection_gap(judged[rated], judged[alone]) > SELECTION_LIMIT:
            return undefined(
                "the rated papers are no random sample: the judge rates them unlike the rest", n
            ), None
        if judge.unfit:  # The weight is capped at 1, which is a fair cap only on the people's scale.
            judged = judge.outputs.sign * judge.answers.sign * judged * np.nanstd(human) / np.nanstd(judged)
    return powered_mean(human[rated], judged[rated], judged[alone])


def powered_rows(analysis: Analysis, judge: Judge) -> Iterator[ReportRow]:
    data, answers = analysis.data, judge.answers
    if not answers.question.ordered:
        return
    human, step = _human(judge).values, 1 / max(len(answers.scale) - 1, 1)
    for system in np.unique(data.outputs.system[~np.isnan(judge.outputs.values)]):
        own = np.flatnonzero(data.outputs.system == system)
        both = np.concatenate([human[own], judge.outputs.values[own]])
        has = ~np.isnan(both)
        table = by_paper(
            both[has], np.tile(data.outputs.paper[own], 2)[has], np.repeat([0, 1], len(own))[has], 2
        )
        estimate, weight = _powered(table[:, 0], table[:, 1], judge)
        people = mean(table[~np.isnan(table[:, 0]), 0], bounds=answers.bounds, step=step)
        yield row(estimate, **judge.keys, system=data.systems[system]) | {
            "lambda": rounded(weight),
            "judge_only": int(np.isnan(table[:, 0]).sum()),
            "human": rounded(people.value),
            "human_low": rounded(people.low),
            "human_high": rounded(people.high),
        }
