"""One question's labels, and the human values that follow from them."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from sciread.records.option_words import seems_best_first
from sciread.records.protocol import Question, Support
from sciread.records.scores import Measure
from sciread.records.units import WHOLE_OUTPUT, Unit, UnitKind
from sciread.reports.human_value import deciding_labels
from sciread.reports.options import Consensus
from sciread.reports.rows import join_words
from sciread.reports.study.basis.data import (
    ABSTENTION_CODES,
    SCORES_SEEN_STATES,
    Labels,
    MetricScores,
    StudyData,
)
from sciread.reports.study.basis.tries import AfterOthers, Tries
from sciread.stats.agreement import Ratings
from sciread.stats.estimate import Bools, Floats, Ints, merge_near_ties, ratio, renumber, totals
from sciread.text.display import count


class UnitShares(NamedTuple):
    """Units, and how each one's weight of 1 is shared among the options."""

    output: Ints
    claim: Ints
    """As `Labels.number`."""
    shares: Floats


class OutputRatings(NamedTuple):
    """Each annotator's mean rating of each output that they rated."""

    output: Ints
    annotator: Ints
    value: Floats


class Answers:
    """One question's labels, and the human values of its units and outputs."""

    independent: Labels
    """Annotators' fair tries, NA and NC among them: for agreement."""
    rated: Labels
    """The `independent` answers that are options."""

    def __init__(self, data: StudyData, question: Question, consensus: Consensus = "mean") -> None:
        self.data, self.question, self.consensus = data, question, consensus
        self.name = question.name
        self.labels, self.unasked = self._own(data.labels), self._own(data.unasked)
        earlier, before = self._own(data.earlier), self._own(data.before_others)
        self._stride = 1 + max(
            int(each.number.max(initial=0)) for each in (self.labels, earlier, before, self.unasked)
        )
        self.given = self.labels.of_kind("independent")
        """Annotators' latest answers, NA and NC among them: for means, rates and counts of work."""
        self.given_options = self.given.take(~self.given.is_abstention)
        """The `given` answers that are options."""
        self.tries = Tries(self.given, earlier, before, self._stride, len(data.annotators))
        self._compare(self.tries.fair(data.round))

    def _own(self, labels: Labels) -> Labels:
        """Those of some labels that answer the question."""
        return labels.take(labels.question == self.data.protocol.questions.index(self.question))

    @cached_property
    def options(self) -> Sequence[str]:
        """The answer that each code stands for."""
        return self.question.options

    @cached_property
    def scale(self) -> Floats:
        """What each of `options` counts as."""
        return np.asarray(self.question.values)

    @cached_property
    def chosen(self) -> tuple[Sequence[str], Floats]:
        """The labels that get a share, and which of them each code chooses: codes by labels."""
        return self.options, np.eye(len(self.options))

    @property
    def keys(self) -> dict[str, str]:
        """The fields that name it in a row."""
        return {"question": self.name}

    @property
    def title(self) -> str:
        return question_title(self.keys)

    @property
    def parts(self) -> Sequence["Answers"]:
        """What agreement is measured on: the question, or each of several options."""
        return [self]

    @property
    def whole(self) -> "Answers":
        """The answers that these are one of the `parts` of."""
        return self

    def _compare(self, tries: Labels) -> None:
        """Take some of the annotators' answers as those that agreement rests on."""
        self._chosen_tries = self.independent = tries
        self.rated = tries.take(~tries.is_abstention)

    def comparing(self, tries: Labels) -> Self:
        """The same question with other `tries` as its `independent` answers, such as those of one round."""
        other = copy(self)
        for name in vars(self):
            if isinstance(getattr(type(self), name, None), cached_property):
                delattr(other, name)
        other._compare(tries)
        return other

    @cached_property
    def after_others(self) -> AfterOthers:
        return self.tries.after_others(self._chosen_tries, self.data.round)

    @property
    def ever_given(self) -> Labels:
        """`given`, and the answers whose place those have taken: for how the question was put."""
        return self.given if self.data.round else self.tries.as_given

    @property
    def sign(self) -> int:
        """1 if higher is better, else -1. Options run worst to best, so numbers that fall make lower better."""
        return -1 if self.scale[-1] < self.scale[0] else 1

    @property
    def worst(self) -> int:
        """The code of the worst option of an ordered question."""
        return len(self.scale) - 1 if seems_best_first(self.question) else 0

    @property
    def bounds(self) -> tuple[float, float]:
        return float(self.scale.min()), float(self.scale.max())

    @property
    def step(self) -> float:
        """The gap between two options, as a share of the scale."""
        return 1 / max(len(set(self.scale)) - 1, 1)

    @property
    def has_numeric_options(self) -> bool:
        """Whether the options are written as the numbers that they count as."""
        return self.question.options[0] == f"{self.scale[0]:g}"

    def options_up_to(self, degree: Support) -> Bools:
        """Which options of the support question are no better than a degree of support."""
        return np.array(self.question.meanings) <= degree

    @property
    def has_overlap(self) -> bool:
        """Whether two people rated any one unit."""
        return bool(self.ratings.shared.any())

    def unit_ids(self, labels: Labels) -> Ints:
        """One integer for each label's unit, which `split_unit_ids` turns back."""
        return self.tries.unit_ids(labels)

    def rater_ids(self, labels: Labels) -> Ints:
        """One integer for each label's unit and annotator. Only a pair can have two labels with the same."""
        return self.tries.rater_ids(labels)

    def units(self, unit_ids: Ints) -> list[Unit]:
        return self.data.units(*self.split_unit_ids(unit_ids), self.question.unit)

    def output_unit_ids(self, outputs: Ints) -> Ints:
        """The unit ids of whole outputs."""
        return outputs * self._stride

    def as_metric(self, task: str, values: Floats) -> MetricScores:
        """Values on this question's scale, one for each output, in the shape of a metric."""
        measure = Measure(self.name, "", "", "higher" if self.sign > 0 else "lower", *self.bounds)
        if seems_best_first(self.question):
            measure = replace(measure, direction="neither")
        unread, failed = np.full(len(values), np.nan), np.zeros(len(values), bool)
        return MetricScores(task, self.name, measure, measure.direction, values, unread, failed)

    def split_unit_ids(self, units: Ints) -> tuple[Ints, Ints]:
        """The output indices and the numbers of unit ids."""
        return units // self._stride, units % self._stride

    def ratings_of(self, labels: Labels) -> Ratings:
        """Some of the question's labels in the form that agreement statistics take."""
        paper, scale = self.data.outputs.paper[labels.output], tuple(self.scale.tolist())
        return Ratings(
            self.unit_ids(labels), labels.annotator, labels.code, paper, scale, self.question.ordered
        )

    @cached_property
    def ratings(self) -> Ratings:
        return self.ratings_of(self.rated)

    @cached_property
    def compared(self) -> Labels:
        """The labels that agreement rests on: those of units that two people rated."""
        return self.rated.take(self.ratings.shared[self.ratings.rows])

    def labels_behind(self, measure: MetricScores) -> Labels:
        """The labels that a correlation with a measure rests on."""
        return self.given_options.take(~np.isnan(measure.values[self.given_options.output]))

    @cached_property
    def ratings_with_abstentions(self) -> Ratings:
        """People's ratings, unordered, with each abstention as one more option."""
        ratings, options = self.ratings_of(self.independent), len(self.scale) + len(ABSTENTION_CODES)
        code, turned = ratings.code % options, None if ratings.turned is None else ratings.turned % options
        return replace(ratings, code=code, turned=turned, scale=tuple(range(options)), ordered=False)

    def deciding(self, *, with_reviews: bool) -> Labels:
        """The labels that give their units a human value."""
        labels = self.labels
        return labels.take(
            deciding_labels(self.unit_ids(labels), labels.kind, labels.time, with_reviews=with_reviews)
        )

    @cached_property
    def counting(self) -> Labels:
        """The deciding labels without reviews: those behind means and rates."""
        return self.deciding(with_reviews=False)

    @cached_property
    def adjudicated(self) -> Labels:
        """The adjudication that counts, for each unit that has any."""
        return self.counting.of_kind("adjudication")

    @cached_property
    def _option_counts(self) -> tuple[Ints, Floats]:
        """Every answered unit, and its counts of options: the adjudication alone, where there is one."""
        units, row = np.unique(self.unit_ids(self.counting), return_inverse=True)
        code, options = self.counting.code, len(self.scale)
        counts = totals(row * options + np.maximum(code, 0), code >= 0, len(units) * options)
        return units, counts.reshape(len(units), options)

    @cached_property
    def unit_shares(self) -> UnitShares:
        """The units that have a human value, with the shares of their labels."""
        units, counts = self._option_counts
        keep = counts.any(1)
        return UnitShares(
            *self.split_unit_ids(units[keep]), counts[keep] / counts[keep].sum(1, keepdims=True)
        )

    @cached_property
    def unit_values(self) -> Floats:
        """The human value of each unit of `unit_shares`. A tied majority is the mean of the tied."""
        shares = self.unit_shares.shares
        if self.consensus == "majority":
            same = self.scale[:, None] == self.scale  # Options that count the same vote together.
            votes = np.round(shares @ same, 12)
            shares = (votes == votes.max(1, keepdims=True)) / same.sum(1)
        return merge_near_ties((shares * self.scale).sum(1) / shares.sum(1))

    @cached_property
    def values(self) -> Floats:
        """The human value of each output of the study, or NaN: the mean over its claims or points, if any."""
        size, output = len(self.data.outputs), self.unit_shares.output
        sums = totals(output, self.unit_values, size)
        return merge_near_ties(ratio(sums, totals(output, np.ones(len(output)), size)))

    @cached_property
    def output_ratings(self) -> OutputRatings:
        people = max(len(self.data.annotators), 1)
        pairs, row = np.unique(self.rated.output * people + self.rated.annotator, return_inverse=True)
        value = totals(row, self.scale[self.rated.code], len(pairs)) / np.bincount(row, minlength=len(pairs))
        return OutputRatings(pairs // people, pairs % people, merge_near_ties(value))

    @property
    def has_worst_claim(self) -> bool:
        """Whether outputs can be rated by their worst claim."""
        return self.question.unit is UnitKind.CLAIM and self.question.ordered

    def _worst_per_output(self, labels: Labels) -> Labels:
        """Each annotator's worst label of each output that they finished."""
        pair, _ = renumber(labels.output * len(self.data.annotators) + labels.annotator)
        finished = np.bincount(pair)[pair] >= self.data.outputs.claims[labels.output]
        kept = np.flatnonzero(finished & ~labels.is_abstention)
        kept = kept[np.argsort(labels.code[kept], kind="stable")]
        worst = labels.take(kept[np.unique(pair[kept], return_index=True)[1]])
        return replace(worst, claim=np.full(len(worst), WHOLE_OUTPUT))

    @cached_property
    def worst_labels(self) -> Labels:
        """Each annotator's worst `independent` label of each output that they finished."""
        return self._worst_per_output(self.independent)

    @cached_property
    def worst_given(self) -> Labels:
        """The same from their latest answers."""
        return self.worst_labels if self.given is self.independent else self._worst_per_output(self.given)

    def _as_adjudicated(self, labels: Labels) -> Labels:
        """Some labels, with each answer replaced by its unit's adjudication, if there is one."""
        adjudicated_units, unit = self.unit_ids(self.adjudicated), self.unit_ids(labels)
        code = labels.code.copy()
        overruled = np.isin(unit, adjudicated_units)
        code[overruled] = self.adjudicated.code[np.searchsorted(adjudicated_units, unit[overruled])]
        return replace(labels, code=code)

    @cached_property
    def worst_claim_shares(self) -> UnitShares:
        """Outputs rated by their worst claim, over all annotators and after adjudication.

        Where nobody finished an output but every claim has someone's answer, as with crowds, it is rated by
        drawing one of each claim's labels.
        """
        size, options = len(self.data.outputs), len(self.scale)
        worst = self._worst_per_output(self._as_adjudicated(self.given))
        counts = totals(worst.output * options + worst.code, np.ones(len(worst)), size * options)
        counts = counts.reshape(size, options)

        claims = self.unit_shares
        at_least = np.ones((size, options))  # The chance that every drawn label is an option or a better one.
        np.multiply.at(at_least, claims.output, np.cumsum(claims.shares[:, ::-1], 1)[:, ::-1])
        answered_units, _ = self._option_counts
        output_of_answered, _ = self.split_unit_ids(answered_units)
        all_answered = np.bincount(output_of_answered, minlength=size) >= self.data.outputs.claims
        any_rated = np.bincount(claims.output, minlength=size) > 0
        drawn = all_answered & any_rated & ~counts.any(1)
        counts[drawn] = np.maximum(-np.diff(at_least[drawn], axis=1, append=0), 0)

        outputs = np.flatnonzero(counts.any(1))
        shares = counts[outputs] / counts[outputs].sum(1, keepdims=True)
        return UnitShares(outputs, np.full_like(outputs, WHOLE_OUTPUT), shares)


def question_title(keys: Mapping[str, Any]) -> str:
    """The question of a row, with its option if it has one: "faults: Wordy"."""
    return f"{keys['question']}: {keys['option']}" if "option" in keys else str(keys["question"])


def others_seen_note(questions: Iterable[Answers]) -> str:
    """A sentence on the answers that agreement replaces or leaves out since another's had been seen, if any."""
    wholes = {answers.whole for answers in questions}
    changed, left_out = map(sum, zip((0, 0), *(whole.after_others for whole in wholes), strict=True))
    clauses = [
        f"uses the earlier answer for {count(changed, 'label')} changed afterwards" * bool(changed),
        f"leaves out {count(left_out, 'label')} first given afterwards" * bool(left_out),
    ]
    done = join_words(list(filter(None, clauses)))
    return (
        done
        and f"Where an annotator had seen another's answer, agreement {done}; means and rates use the latest."
    )


def scores_seen_shares(labels: Labels) -> dict[str, float | None]:
    """The fields of a row that say how many of its labels were, or may have been, given with scores in view."""
    shares = np.bincount(labels.seen, minlength=len(SCORES_SEEN_STATES)) / max(len(labels), 1)
    names = {"scores_seen": "yes", "scores_seen_unknown": "unknown"}
    return {
        name: round(float(shares[SCORES_SEEN_STATES.index(seen)]), 6) if len(labels) else None
        for name, seen in names.items()
    }
