"""The one check of a study's design: who judged what, what is unfinished, and what that lets a comparison say."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sciread.records.labels import CANT_TELL
from sciread.records.option_words import seems_best_first
from sciread.records.units import UnitKind
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.data import ABSTENTION_CODES
from sciread.stats.estimate import Bools, Floats, Ints, ratio, renumber, totals
from sciread.stats.means import Means, means

MAX_ANNOTATOR_EFFECT = 1.5
"""By what factor annotators' strictness may weigh more in a difference than if they had been dealt at random."""
MAX_ABSTENTION_GAP = 1.96
"""By how many standard errors the better side may have more can't tell. With less, chance would cost real wins."""
MAX_LABELLED_GAP = 0.1
"""Where only some claims of each output are labelled, by how much those shares may differ between two sides."""

OWN_ANNOTATORS = "nobody judged both, so a gap may be that between their annotators"
UNEVEN_ANNOTATORS = "the gap is not clear once each annotator's strictness is allowed for"
HIDDEN_FAULTS = "the gap is not clear if can't tell counts as the worst answer"
RETESTED = (UNEVEN_ANNOTATORS, HIDDEN_FAULTS)
"""The reasons that come with a second test. The others allow no test at all."""
UNEVEN_UNITS = "a larger share of the {}s was labelled for one than for the other"
UNFINISHED = "every labelled output is only half labelled"


class Doubt(NamedTuple):
    """A way in which the design alone could make two sets of outputs differ."""

    reason: str
    values: Floats | None = None
    """The outputs' values with that cause taken out, which a verdict must survive. None if it cannot be."""


class Readings(NamedTuple):
    """Each annotator's work on each output."""

    output: Ints
    annotator: Ints
    answers: Ints
    """How many of its units they answered."""
    rating: Floats
    """Their mean rating, or NaN where they only abstained."""

    def take(self, keep: Bools | Ints) -> "Readings":
        return Readings(self.output[keep], self.annotator[keep], self.answers[keep], self.rating[keep])


class Design:
    """The design of a study for one question. Get it with `Analysis.design`."""

    def __init__(self, answers: Answers) -> None:
        self.answers, self.outputs = answers, answers.data.outputs
        answered_outputs, _ = answers.split_unit_ids(np.unique(answers.unit_ids(answers.counting)))
        self.answered_units = np.bincount(answered_outputs, minlength=len(self.outputs))
        question = answers.question
        numbered = self.outputs.points if question.unit is UnitKind.POINT else self.outputs.claims
        self._units = numbered if question.unit.is_numbered and not question.optional else 1
        self.begun: Bools = self.answered_units > 0
        self.half_labelled: Bools = self.begun & (self.answered_units < self._units)
        self.counted: Bools = self.begun & (~self.half_labelled | self._labels_some_claims_only())
        """The outputs that enter means, tests and correlations."""
        self.values: Floats = np.where(self.counted, answers.values, np.nan)

    def _labels_some_claims_only(self) -> Bools:
        """For each output, whether no system of its task has half of its begun outputs finished.

        Then claims were sampled on purpose, and keeping the finished outputs would keep only the short ones.
        """
        outputs, systems, tasks = self.outputs, len(self.answers.data.systems), len(self.answers.data.tasks)
        cell, size = outputs.system * tasks + outputs.task, systems * tasks
        unfinished = ratio(totals(cell, self.half_labelled, size), totals(cell, self.begun, size))
        has_finisher = np.asarray((unfinished.reshape(systems, tasks) <= 0.5).any(0))
        return np.asarray(~has_finisher[outputs.task])

    def means(self, groups: Ints, size: int, weights: Floats, among: int = 1) -> Means:
        """The mean of the outputs' values in each group. An output with a weight of 0 is left out.

        The interval is made from the claims, so a mean of 20 claims is not taken for one answer.
        """
        output = self.answers.unit_shares.output
        per_unit = (weights * self.counted / np.maximum(np.bincount(output, minlength=len(weights)), 1))[
            output
        ]
        kept, (low, high) = per_unit > 0, self.answers.bounds
        output, values = output[kept], self.answers.unit_values[kept]
        bounds, papers = (low, high) if low < high else None, self.outputs.paper[output]
        result = means(values, papers, groups[output], size, bounds, self.answers.step, per_unit[kept], among)
        return replace(result, n=np.bincount(groups[np.unique(output)], minlength=size))

    @cached_property
    def readings(self) -> Readings:
        labels, people = self.answers.given, max(len(self.answers.data.annotators), 1)
        keys, reading = np.unique(labels.output * people + labels.annotator, return_inverse=True)
        rated = ~labels.is_abstention
        sums = totals(reading, self.answers.scale[np.maximum(labels.code, 0)] * rated, len(keys))
        rating = ratio(sums, totals(reading, rated, len(keys)))
        return Readings(keys // people, keys % people, np.bincount(reading, minlength=len(keys)), rating)

    @cached_property
    def whole_readings(self) -> Readings:
        """Those of counted outputs in which the annotator rated, and answered all that anyone did."""
        output, _, answers, rating = self.readings
        return self.readings.take(
            self.counted[output] & ~np.isnan(rating) & (answers >= self.answered_units[output])
        )

    def doubts(self, one: Bools, other: Bools) -> list[Doubt]:
        """What in the design could explain a difference between two sets of outputs, such as two systems."""
        weights = self._contrast(one & self.counted, other & self.counted)
        if not (weights > 0).any() or not (weights < 0).any():
            return []
        if abs(weights @ np.minimum(self.answered_units / np.maximum(self._units, 1), 1)) > MAX_LABELLED_GAP:
            return [Doubt(UNEVEN_UNITS.format(self.answers.question.unit))]
        return [doubt for doubt in (self._annotator_doubt(weights), self._abstention_doubt(weights)) if doubt]

    def _contrast(self, one: Bools, other: Bools) -> Floats:
        """Each output's weight in the difference of two sides' means: on their shared papers, if they have any."""
        paper = self.outputs.paper
        sizes = np.array([totals(paper, side, int(paper.max()) + 1) for side in (one, other)])
        if (shared := sizes.all(0)).any():
            sizes *= shared
        each = np.nan_to_num(ratio(np.ones(sizes.shape), sizes * np.count_nonzero(sizes, axis=1)[:, None]))
        return np.asarray(one * each[0, paper] - other * each[1, paper])

    def _gap(self, one: Bools, other: Bools) -> float:
        """The difference of two sides' means, over the outputs that have a value."""
        rated = ~np.isnan(self.values)
        return float(self._contrast(one & rated, other & rated) @ np.nan_to_num(self.values))

    def _annotator_doubt(self, weights: Floats) -> Doubt | None:
        """Whether the two sides had different annotators, more so than a random deal would give them.

        What an annotator adds to one side less the other cancels over papers if they were dealt at random. The
        test over papers then allows for their strictness, however large the crowd.
        """
        kept = np.flatnonzero(weights[self.readings.output])
        output, annotator, answers, rating = self.readings.take(kept)
        share = answers / totals(output, answers, len(weights))[output]
        person, people = renumber(annotator)
        cell, cells = renumber(self.outputs.paper[output] * people + person)
        pull = weights[output] * share
        overall, by_paper = (
            (totals(*each) ** 2).sum() for each in ((person, pull, people), (cell, pull, cells))
        )
        if overall <= MAX_ANNOTATOR_EFFECT * by_paper + 1e-18:
            return None
        if not len(np.intersect1d(person[pull > 0], person[pull < 0])):
            return Doubt(OWN_ANNOTATORS)
        rated = np.abs(pull) * ~np.isnan(rating)
        centred = np.nan_to_num(rating - np.nansum(rating * rated) / max(rated.sum(), 1e-12))
        leniency = np.nan_to_num(
            ratio(totals(person, centred * rated, people), totals(person, rated, people))
        )
        return Doubt(UNEVEN_ANNOTATORS, self.values - totals(output, share * leniency[person], len(weights)))

    @cached_property
    def _cant_tell_shares(self) -> Floats:
        output, size = self.answers.counting.output, len(self.outputs)
        cant_tell = totals(output, self.answers.counting.code == ABSTENTION_CODES[CANT_TELL], size)
        return np.asarray(cant_tell / np.maximum(np.bincount(output, minlength=size), 1))

    @cached_property
    def _values_at_worst(self) -> Floats:
        """The outputs' values if each can't tell were the worst option."""
        answers, labels = self.answers, self.answers.counting
        labels = replace(
            labels, code=np.where(labels.code == ABSTENTION_CODES[CANT_TELL], answers.worst, labels.code)
        )
        at_worst = Answers(replace(answers.data, labels=labels), answers.question, answers.consensus)
        return np.where(self.counted, at_worst.values, np.nan)

    def _abstention_doubt(self, weights: Floats) -> Doubt | None:
        """Whether the side that is ahead clearly has more can't tell, which may hide its faults."""
        shares, paper = self._cant_tell_shares, self.outputs.paper
        if not shares.any():
            return None
        by_paper = np.bincount(paper, weights * (shares - np.abs(weights) @ shares / 2))
        at_worst_is_lower = self.answers.sign * (-1 if seems_best_first(self.answers.question) else 1)
        ahead = np.sign(at_worst_is_lower * self._gap(weights > 0, weights < 0))
        if ahead * by_paper.sum() <= MAX_ABSTENTION_GAP * np.linalg.norm(by_paper) + 1e-12:
            return None
        return Doubt(HIDDEN_FAULTS, self._values_at_worst)


def half_labelled_outputs(designs: Sequence[Design], counted: bool) -> Bools:
    """The outputs that are half labelled on any of some questions, and there count, or are left out."""
    return np.asarray(np.any([each.half_labelled & (each.counted == counted) for each in designs], axis=0))


def half_labelled_units(designs: Sequence[Design], counted: bool) -> str:
    """What those outputs lack labels on: "claims", "points" or both."""
    lacking = (each for each in designs if half_labelled_outputs([each], counted).any())
    return " or ".join(sorted({f"{each.answers.question.unit}s" for each in lacking}))
