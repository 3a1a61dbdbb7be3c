"""An LLM judge against people: agreement, the alt-test and prediction-powered means, or why not."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from sciread.reports.document import ReportRow
from sciread.reports.rows import rounded, row
from sciread.reports.study.basis.analysis import Analysis
from sciread.reports.study.basis.answers import Answers, scores_seen_shares
from sciread.reports.study.basis.correlator import Correlator
from sciread.reports.study.basis.data import Labels, MetricScores
from sciread.reports.study.basis.judge_scores import answers_question
from sciread.reports.study.basis.pair_answers import TIE_CODE, PairAnswers, turned_codes
from sciread.stats.agreement import COHEN, NO_ORDER, Ratings, agreement
from sciread.stats.alt_test import MIN_UNITS, AltTest, alt_test
from sciread.stats.differences import means_by_paper
from sciread.stats.estimate import Estimate, Floats, Ints, merge_near_ties, ratio, totals, undefined
from sciread.stats.means import mean
from sciread.stats.ppi import prediction_powered_mean, selection_gap, within_scale

AGREEMENT_STATISTICS = ("observed_agreement", *COHEN, "gwet_ac1")
MIN_ANNOTATORS = 3
"""How many annotators the alt-test needs."""
MIN_PAPERS = 20
"""How many papers people must have rated for a prediction-powered mean."""
MAX_UNJUDGED_SHARE = 0.1
"""The share of those papers that may lack the judge's rating."""
MAX_SELECTION_GAP = 3
"""Beyond this `selection_gap`, the papers that people rated are taken to be no random sample."""


@dataclass(frozen=True)
class JudgeAnswers:
    """One judge's answers to one question in one task."""

    answers: Answers
    scores: MetricScores
    """Its value for each output."""
    unit_ids: Ints
    values: Floats
    """Its value for each of `unit_ids`, which are sorted."""
    mismatch: str | None = None
    """Why its answers cannot be set beside people's, unit by unit, if they cannot."""
    codes: Ints | None = None
    """The option behind each of `values`, where it chose one. Two options may count the same."""
    turned: Ints | None = None
    """For pairs, as in `Ratings`. Where its two answers say different things, the pair's value is a tie."""

    @property
    def keys(self) -> ReportRow:
        """The fields that name it in a row."""
        return {"task": self.scores.task, **self.answers.keys, "judge": self.scores.name}

    def values_on(self, unit_ids: Ints) -> Floats:
        """The judge's value for each of these units, or NaN."""
        position = self.positions(unit_ids)
        return np.where(self.unit_ids[position] == unit_ids, self.values[position], np.nan)

    def positions(self, unit_ids: Ints) -> Ints:
        """Where each of these units stands among its own, if it answered it."""
        return np.minimum(np.searchsorted(self.unit_ids, unit_ids), len(self.unit_ids) - 1)


def _from_score(answers: Answers, metric: MetricScores) -> JudgeAnswers:
    outputs = np.flatnonzero(~np.isnan(metric.values))
    values = metric.values[outputs]
    low, high = answers.bounds
    declared = metric.measure.low, metric.measure.high
    in_range = ((low <= values) & (values <= high)).all()
    fits = np.isin(values, answers.scale).all() or (answers.has_numeric_options and in_range)
    mismatch = None
    if answers.question.unit.is_numbered:
        mismatch = f"the judge rated whole outputs, and people {answers.question.unit}s"
    elif not fits or metric.sign != answers.sign or declared not in ((None, None), (low, high)):
        mismatch = "the judge's scores are not on the question's scale"
    return JudgeAnswers(answers, metric, answers.output_unit_ids(outputs), values, mismatch)


def _models_choices(analysis: Analysis, answers: Answers, task: str) -> Labels:
    """Models' labels in a task, without abstentions."""
    labels = answers.labels.of_kind("model")
    return labels.take(~labels.is_abstention & analysis.in_task(task)[labels.output])


def _from_labels(analysis: Analysis, answers: Answers, task: str) -> Iterator[JudgeAnswers]:
    data, size, labels = analysis.data, len(analysis.data.outputs), _models_choices(analysis, answers, task)
    for model in np.unique(labels.annotator):
        own = labels.take(labels.annotator == model)
        turned, values = None, answers.scale[own.code]
        if isinstance(answers, PairAnswers):
            both_orders, own = own, answers.one_for_each_rater(own)
            turned = answers.on_other_side(own, both_orders)
            values = answers.scale[np.where(turned_codes(turned) == own.code, own.code, TIE_CODE)]
        means = ratio(totals(own.output, values, size), totals(own.output, np.ones(len(own)), size))
        scores = replace(answers.as_metric(task, merge_near_ties(means)), name=data.annotators[model])
        yield JudgeAnswers(answers, scores, answers.unit_ids(own), values, codes=own.code, turned=turned)


def find_judges(analysis: Analysis) -> list[JudgeAnswers]:
    """Every model's labels and every judge's score that answers a question which people answered.

    On pairs a model's labels always count, since it can contradict itself without anyone's help.
    """
    protocol, named = analysis.data.protocol, analysis.options.judges
    judges: list[JudgeAnswers] = []
    for task in analysis.tasks:
        in_task = analysis.in_task(task)
        for answers in dict.fromkeys([*analysis.parts, *analysis.pairs]):
            if answers not in analysis.pairs and not in_task[answers.unit_shares.output].any():
                continue
            judges += _from_labels(analysis, answers, task)
            judges += [
                _from_score(answers, metric)
                for metric in analysis.metrics(task)
                if answers_question(metric, answers.name, protocol, named)
            ]
    return judges


def _order_effects(analysis: Analysis, answers: PairAnswers, judge: JudgeAnswers) -> dict[str, Estimate]:
    """How often a judge says something else when a pair's sides are exchanged, and how often it chooses A."""
    labels = _models_choices(analysis, answers, judge.scores.task)
    labels = labels.take(labels.annotator == analysis.data.annotators.index(judge.scores.name))
    papers = analysis.data.outputs.paper[labels.output]
    first = np.flatnonzero(np.diff(answers.unit_ids(labels)) == 0)  # A pair's two orders are neighbours.
    contradictions = mean(labels.code[first] != labels.code[first + 1], papers[first], (0, 1))
    # A judge that has answered a pair in both orders was shown those, even if it always chose one side.
    no_sides = "" if len(first) else analysis.data.provenance.why_no_sides(answers.name, judge.scores.name)
    is_imported = not any(
        analysis.data.provenance.presentations[n].wording for n in np.unique(labels.presentation)
    )
    return {
        "contradiction": contradictions if len(first) else undefined("it answered no pair in both orders"),
        "first_position": undefined(no_sides)
        if no_sides and is_imported
        else mean(answers.first_position_wins(labels), papers, (0, 1)),
    }


def judge_agreement_rows(analysis: Analysis, judge: JudgeAnswers) -> Iterator[ReportRow]:
    """The judge's agreement and correlation with people.

    Each person's label is paired with the judge's, so the figures compare with those between two people.
    """
    answers, ratings = judge.answers, judge.answers.ratings
    judged = judge.values_on(ratings.unit)
    both = np.flatnonzero(~np.isnan(judged))
    matches = judged[both, None] == answers.scale
    if judge.mismatch or not matches.any(1).all() or not len(both):
        reason = (
            "the judge's scores fall between the options" if len(both) else "no unit has both kinds of label"
        )
        estimates = dict.fromkeys(AGREEMENT_STATISTICS, undefined(judge.mismatch or reason))
    else:
        own, scale, turned = judge.positions(ratings.unit[both]), ratings.scale, None
        codes = np.concatenate(
            [ratings.code[both], matches.argmax(1) if judge.codes is None else judge.codes[own]]
        )
        if ratings.turned is not None and judge.turned is not None:
            turned = np.concatenate([ratings.turned[both], judge.turned[own]])
            scale = answers.question.values if TIE_CODE in np.append(codes, turned) else scale
        paired = Ratings(
            np.tile(both, 2),
            np.repeat([0, 1], len(both)),
            codes,
            np.tile(ratings.paper[both], 2),
            scale,
            ratings.ordered,
            turned,
        )
        estimates = {
            name: each
            for name, each in agreement(paired, analysis.resampling).items()
            if name in AGREEMENT_STATISTICS
        }
    coefficient = analysis.options.statistic
    estimates[coefficient] = undefined(NO_ORDER)
    if ratings.ordered:
        human = analysis.human_scores(answers, judge.scores.task)
        estimates[coefficient] = analysis.once(Correlator)(human, judge.scores).estimate(
            "pooled", coefficient
        )
    if isinstance(answers, PairAnswers):
        estimates |= _order_effects(analysis, answers, judge)
    seen = scores_seen_shares(answers.labels_behind(judge.scores))
    units = {"unit": answers.question.unit, "units": len(np.unique(ratings.unit[both]))}
    for name, estimate in estimates.items():
        is_by_label = name in AGREEMENT_STATISTICS and estimate.n
        yield row(estimate, **judge.keys, statistic=name) | seen | (units if is_by_label else {})


def _alt_test(analysis: Analysis, judge: JudgeAnswers) -> tuple[AltTest | None, str]:
    """The test, and why it gives no verdict if it does not."""
    if judge.mismatch:
        return None, judge.mismatch
    answers, ratings = judge.answers, judge.answers.ratings
    judged, values = judge.values_on(np.unique(ratings.unit)), answers.scale[ratings.code]

    def run(given: Floats) -> AltTest:
        return alt_test(ratings.rows, ratings.rater, values, given, ratings.ordered, analysis.options.epsilon)

    result = run(judged)
    if len(result.raters) < MIN_ANNOTATORS:
        return None, (
            f"it needs {MIN_ANNOTATORS} annotators who each share {MIN_UNITS} units with the judge and"
            f" another person, and the study has {len(result.raters)}"
        )
    # To choose one side of every pair is no constant answer, since the sides are arbitrary.
    usual = TIE_CODE if answers in analysis.pairs else int(ratings.counts[~np.isnan(judged)].sum(0).argmax())
    if result.passed and run(np.where(np.isnan(judged), np.nan, answers.scale[usual])).passed:
        return (
            result,
            f"it passes, but so would a judge that always answers {answers.options[usual]}",
        )
    return result, ""


def alt_test_rows(analysis: Analysis, judge: JudgeAnswers) -> Iterator[ReportRow]:
    """The alt-test's winning rate and advantage, then its p-value against each annotator."""
    result, no_verdict = _alt_test(analysis, judge)
    verdict = "no verdict"
    if result is not None and not no_verdict:
        verdict = "passes" if result.passed else "fails"
    about = {"verdict": verdict, "epsilon": analysis.options.epsilon}
    for name in ("winning_rate", "advantage_probability"):
        estimate = (
            undefined(no_verdict)
            if result is None
            else Estimate(getattr(result, name), n=result.units, reason=no_verdict)
        )
        yield row(estimate, **judge.keys, annotator=None, statistic=name) | about
    if result is None:
        return
    for person, p, n in zip(result.raters, result.p, result.sizes, strict=True):
        annotator = analysis.data.annotators[person]
        yield row(Estimate(p, n=n), **judge.keys, annotator=annotator, statistic="p") | about


def _powered_mean(human: Floats, judged: Floats, judge: JudgeAnswers) -> tuple[Estimate, float | None]:
    """One system's estimate and the judge's weight in it, from each paper's human and judge value."""
    rated, judge_only = ~np.isnan(human), np.isnan(human) & ~np.isnan(judged)
    n = int(rated.sum())
    if np.isnan(judged[rated]).any():
        if np.isnan(judged[rated]).mean() > MAX_UNJUDGED_SHARE:
            return undefined("the judge has not rated the papers that people did", n), None
        rated &= ~np.isnan(judged)
    if judge_only.any() and rated.sum() < MIN_PAPERS:
        reason = f"people rated fewer than {MIN_PAPERS} papers, so the interval would be too narrow"
        return undefined(reason, n), None
    if judge_only.any() and np.nanstd(judged) > 0:
        if selection_gap(judged[rated], judged[judge_only]) > MAX_SELECTION_GAP:
            reason = "the rated papers are no random sample: the judge rates them unlike the rest"
            return undefined(reason, n), None
        if judge.mismatch:  # The weight is capped at 1, which is a fair cap only on the people's scale.
            judged = judge.scores.sign * judge.answers.sign * judged * np.nanstd(human) / np.nanstd(judged)
    return prediction_powered_mean(human[rated], judged[rated], judged[judge_only])


def powered_mean_rows(analysis: Analysis, judge: JudgeAnswers) -> Iterator[ReportRow]:
    """Each system's prediction-powered mean, beside the mean from people alone."""
    data, answers = analysis.data, judge.answers
    if not answers.question.ordered:
        return
    human = analysis.human_scores(answers, judge.scores.task).values
    for system in np.unique(data.outputs.system[~np.isnan(judge.scores.values)]):
        own = np.flatnonzero(data.outputs.system == system)
        both = np.concatenate([human[own], judge.scores.values[own]])
        scored = ~np.isnan(both)
        papers, is_judge = np.tile(data.outputs.paper[own], 2), np.repeat([0, 1], len(own))
        by_people, by_judge = means_by_paper(both[scored], papers[scored], is_judge[scored], 2).T
        estimate, weight = _powered_mean(by_people, by_judge, judge)
        rated = (data.outputs.system == system) & ~np.isnan(human)
        weights = rated / np.maximum(np.bincount(data.outputs.paper, rated), 1)[data.outputs.paper]
        people = analysis.design(answers).means(np.zeros(len(rated), int), 1, weights).at(0)
        estimate = within_scale(estimate, by_people[~np.isnan(by_people)], people, answers.bounds)
        yield row(estimate, **judge.keys, system=data.systems[system]) | {
            "lambda": rounded(weight),
            "judge_only": int(np.isnan(by_people).sum()),
            "human": rounded(people.value),
            "human_low": rounded(people.low),
            "human_high": rounded(people.high),
        }
