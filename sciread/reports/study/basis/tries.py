"""Annotators' answers to one question in every round, and which of them are evidence of reliability.

A fair try is a person's first answer at a place, or another where everything was asked again, and in either case
not one that was given after seeing another's answer.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from sciread.records.labels import FIRST_ROUND, MAX_ROUND
from sciread.reports.study.basis.attempts import highest, people_at, place_numbers
from sciread.reports.study.basis.data import Attempt, Labels
from sciread.stats.estimate import Bools, Ints, renumber

MAX_SWAYED_SHARE = 0.02
"""Of the units that a round asked again, the share that may have been looked at, and so bounds the bias."""


class AfterOthers(NamedTuple):
    """How many answers agreement does not take as they now stand, since another's had been seen."""

    changed: int
    """Those that were changed or taken back, for which it has the answer before."""
    left_out: int
    """Those that have no answer before."""


def latest_of_each(labels: Labels) -> Labels:
    """Of some labels, each annotator's of the last round in which they answered the unit."""
    return labels.take(labels.round == highest(place_numbers(labels)[1], labels.round))


def _of_last_shared_round(labels: Labels) -> Labels:
    """For each unit, the labels of the last round in which two people have one, else each person's latest."""
    place, rater = place_numbers(labels)
    in_round = (renumber(each * (MAX_ROUND + 1) + labels.round)[0] for each in (place, rater))
    is_shared = people_at(next(in_round), next(in_round), np.ones(len(labels), bool)) > 1
    last_shared = highest(place, labels.round, is_shared)
    return labels.take(labels.round == np.where(last_shared, last_shared, highest(rater, labels.round)))


class Tries:
    """One question's independent labels: those that count, those of earlier rounds, and those before a look."""

    def __init__(self, given: Labels, earlier: Labels, before: Labels, stride: int, people: int) -> None:
        """The labels are as `StudyData.labels`, `earlier` and `before_others`. `stride` is above their numbers."""
        self._given, self._before, self._stride, self._people = given, before, stride, people
        self.as_given = given.followed_by(earlier).in_order() if len(earlier) else given
        """Each annotator's last answer of each round."""
        self.has_rounds = any(each.round.max(initial=0) > FIRST_ROUND for each in (self.as_given, before))

    def unit_ids(self, labels: Labels) -> Ints:
        return labels.output * self._stride + labels.number

    def rater_ids(self, labels: Labels) -> Ints:
        return self.unit_ids(labels) * self._people + labels.annotator

    def _is_among(self, labels: Labels, others: Labels) -> Bools:
        """Which of some labels have their unit and annotator among those of others."""
        return np.isin(self.rater_ids(labels), self.rater_ids(others))

    @cached_property
    def _unswayed(self) -> Labels:
        """The answers of each round as they stood before their annotators saw another's."""
        if not (self.as_given.with_others_seen("yes").any() or len(self._before)):
            return self.as_given
        labels = self.as_given.followed_by(self._before)
        return labels.take(~labels.with_others_seen("yes")).in_order()

    @cached_property
    def swayed_rounds(self) -> list[int]:
        """The rounds that asked everything again after people had seen each other's answers on more than a few units.

        People look at the units on which they differed. To leave those out would leave the units that agreed, and to
        keep their earlier answers would let agreement only fall. So no second try of such a round is a fair one.
        """
        again, found = self.as_given.take(self.as_given.attempt == Attempt.ALL), []
        for number in np.unique(again.round).tolist():
            labels = again.take(again.round == number)
            is_swayed = ~self._is_among(labels, self._unswayed.take(self._unswayed.round == number))
            units = self.unit_ids(labels)
            if len(np.unique(units[is_swayed])) > MAX_SWAYED_SHARE * len(np.unique(units)):
                found.append(number)
        return found

    def are_swayed(self, labels: Labels) -> Bools:
        """Which of some labels are second tries of the `swayed_rounds`."""
        return np.isin(labels.attempt, Attempt.ALL) & np.isin(labels.round, self.swayed_rounds)

    def fair(self, number: int | None = None) -> Labels:
        """The fair tries that agreement rests on: those of all rounds, or of one."""
        if not self.has_rounds and number in (None, FIRST_ROUND):
            return self._unswayed
        labels = self._unswayed.take(self._unswayed.is_fair_attempt & ~self.are_swayed(self._unswayed))
        return _of_last_shared_round(labels if number is None else labels.take(labels.round == number))

    def latest_unswayed(self, number: int | None = None) -> Labels:
        """Each annotator's latest answer from before they saw another's: at any unit, or at those of one round."""
        if not self.has_rounds and number in (None, FIRST_ROUND):
            return self._unswayed
        labels = latest_of_each(self._unswayed)
        return (
            labels.take((labels.round == number) | self._is_among(labels, self._given)) if number else labels
        )

    def after_second_tries(self, number: int | None = None) -> Labels:
        """`latest_unswayed`, but every answer that was given again is as it stands."""
        again = self._given.take(self._given.attempt != Attempt.FIRST)
        labels = self.latest_unswayed(number)
        return (
            labels.take(~self._is_among(labels, again)).followed_by(again).in_order()
            if len(again)
            else labels
        )

    def after_others(self, compared: Labels, number: int | None = None) -> AfterOthers:
        """How the `fair` tries differ from the answers that count, where another's had been seen."""

        def by_slot(labels: Labels) -> dict[tuple[int, bool], int]:
            slots = zip(self.rater_ids(labels).tolist(), labels.turned.tolist(), strict=True)
            return dict(zip(slots, labels.code.tolist(), strict=True))

        after = self.as_given.take(self.as_given.with_others_seen("yes"))
        if not (len(after) or len(self._before)):
            return AfterOthers(0, 0)
        swayed = after.followed_by(self._before)
        used, now = (by_slot(each.take(self._is_among(each, swayed))) for each in (compared, self._given))
        first = after.take((after.attempt == Attempt.FIRST) & (after.round >= (number or FIRST_ROUND)))
        return AfterOthers(
            sum(now.get(slot) != code for slot, code in used.items()),
            len(by_slot(first).keys() - by_slot(self._before).keys()),
        )
