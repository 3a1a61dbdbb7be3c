"""The labels of a choice between two outputs, whichever way round each annotator saw them."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from sciread.records.labels import FIRST, PAIR_OPTIONS, SECOND, TIE
from sciread.records.protocol import Question
from sciread.records.units import UnitKind
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.data import Labels
from sciread.stats.agreement import Ratings
from sciread.stats.estimate import Bools, Floats, Ints

FIRST_CODE, SECOND_CODE, TIE_CODE = map(PAIR_OPTIONS.index, (FIRST, SECOND, TIE))


def is_preference(question: Question) -> bool:
    """Whether a question asks which of two outputs is better."""
    return question.unit is UnitKind.PAIR and not question.text


def turned_codes(code: Ints) -> Ints:
    """The codes that say the same of pairs whose sides are exchanged."""
    return np.where(np.isin(code, (FIRST_CODE, SECOND_CODE)), FIRST_CODE + SECOND_CODE - code, code)


class PairAnswers(Answers):
    """A pair question's labels. A unit's human value is the share of a win that `Labels.output` gets.

    Someone who answered a pair both ways round has two `given` answers, and is one rater in agreement.
    """

    @cached_property
    def scale(self) -> Floats:
        return np.array([{FIRST: 1, SECOND: 0, TIE: 0.5}[option] for option in self.options])

    def _compare(self, tries: Labels) -> None:
        super()._compare(self.one_for_each_rater(tries))
        self._chosen_tries = tries

    def one_for_each_rater(self, labels: Labels) -> Labels:
        """One label for each pair and annotator. Of two, it is no abstention if possible, and not the turned one."""
        raters = self.rater_ids(labels)
        order = np.lexsort((labels.turned, labels.is_abstention, raters))
        return labels.take(order[np.unique(raters[order], return_index=True)[1]])

    def on_other_side(self, labels: Labels, among: Labels) -> Ints:
        """Each label's code with the sides exchanged: its annotator's own answer that way round, if `among` has it."""
        twins = among.take(among.turned & ~among.is_abstention)
        _, own, twin = np.intersect1d(self.rater_ids(labels), self.rater_ids(twins), return_indices=True)
        code = labels.code.copy()
        code[own] = twins.code[twin]
        return turned_codes(code)

    def ratings_of(self, labels: Labels) -> Ratings:
        """Where a tie was neither offered nor given, it is no category of chance agreement."""
        turned = self.on_other_side(labels, self._chosen_tries)
        has_ties = self.question.ties or TIE_CODE in labels.code or TIE_CODE in turned
        scale = self.question.values[: None if has_ties else TIE_CODE]
        return replace(super().ratings_of(labels), scale=scale, turned=turned)

    @cached_property
    def cast(self) -> Labels:
        """The votes before adjudication."""
        return self.given_options.followed_by(self.unasked.take(~self.unasked.is_abstention))

    @cached_property
    def votes(self) -> Labels:
        """What win rates and strengths count: annotators' latest choices, and the ties of equal texts.

        An adjudication takes the place of each vote on its pair, so that disputed pairs keep their weight. Can't
        tell is no vote, and an adjudication on a pair without one counts once.
        """
        alone = self.adjudicated.take(~np.isin(self.unit_ids(self.adjudicated), self.unit_ids(self.cast)))
        votes = self._as_adjudicated(self.cast).followed_by(alone)
        return votes.take(~votes.is_abstention).in_order()

    def is_adjudicated(self, labels: Labels) -> Bools:
        """Which of some labels are on a pair that has an adjudication."""
        return np.isin(self.unit_ids(labels), self.unit_ids(self.adjudicated))

    @property
    def why_no_sides(self) -> str:
        return self.data.provenance.why_no_sides(self.name)

    def has_sides(self, labels: Labels) -> Bools:
        """Which of some people's labels are known to have been shown on the sides that they are stored with."""
        is_imported = np.array([not each.wording for each in self.data.provenance.presentations])
        return np.asarray(~(is_imported[labels.presentation] & bool(self.why_no_sides)))

    def first_position_wins(self, labels: Labels) -> Floats:
        """The share of a win that each of some choices gives the text that was shown as A."""
        return np.asarray(np.abs(labels.turned - self.scale[labels.code]))
