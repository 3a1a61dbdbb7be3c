"""Which try at its unit each answer was, as far as the labels of all rounds tell."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from sciread.records.labels import FIRST_ROUND, LABEL_KINDS, MAX_ROUND, Presentation
from sciread.reports.study.basis.data import SCORES_SEEN_STATES, Attempt, Labels
from sciread.stats.estimate import Bools, Ints, renumber

NEARLY_ALL = 0.9
"""The share of the earlier units that a sheet must have asked again, to count as having asked them all."""


def place_numbers(labels: Labels) -> tuple[Ints, Ints]:
    """For labels of any questions, a small number for each one's place, and for its place and annotator."""
    place = labels.question
    for column in (labels.output, labels.number):
        place = place * (int(column.max(initial=0)) + 1) + column
    place, _ = renumber(place)
    return place, renumber(place * (int(labels.annotator.max(initial=0)) + 1) + labels.annotator)[0]


def highest(groups: Ints, values: Ints | Bools, among: Bools | None = None) -> Ints:
    """For each item, the highest of the positive values in its group. 0 if none of those is `among` some."""
    result = np.zeros(int(groups.max(initial=0)) + 1, int)
    np.maximum.at(result, groups, (values if among is None else values * among).astype(int))
    return result[groups]


def _first_round(rater: Ints, rounds: Ints, among: Bools | None = None) -> Ints:
    """For each label, its rater's first round `among` some labels. Beyond every round if there is none."""
    return MAX_ROUND + 1 - highest(rater, MAX_ROUND + 1 - rounds, among)


def people_at(place: Ints, rater: Ints, among: Bools) -> Ints:
    """For each label, how many people have one of some labels at its place. The numbers must be small."""
    first = np.unique(rater[among], return_index=True)[1]
    return np.bincount(place[among][first], minlength=int(place.max(initial=0)) + 1)[place]


def _asks_nearly_all(labels: Labels, place: Ints, before: Ints, now: Ints, is_earlier: Bools) -> bool:
    """Whether a round asked one question again on nearly every earlier unit, and on those of them that agreed.

    `before` and `now` count the people at each label's place. The units are those that agreement rested on, if any.
    """
    code = labels.code - labels.code.min() + 1
    agreed = highest(place, code, is_earlier) == code.max() + 1 - highest(
        place, code.max() + 1 - code, is_earlier
    )
    one_each = np.unique(place, return_index=True)[1]
    units = one_each[before[one_each] >= np.clip(before.max(), 1, 2)]
    is_asked = now >= np.minimum(before, 2)
    return all(is_asked[each].mean() >= NEARLY_ALL for each in (units, units[agreed[units]]) if len(each))


def _attempts(labels: Labels, is_imported: Bools) -> Labels:
    """Annotators' labels of one question, with their `attempt`. A look at others' answers outlasts its round."""
    place, rater = place_numbers(labels)
    is_again = labels.round > _first_round(rater, labels.round)
    is_unexplained = labels.attempt == Attempt.FIRST
    attempt = labels.attempt.copy()
    attempt[is_unexplained & is_again] = Attempt.OWN
    from_sheet = is_unexplained & is_imported & (labels.round > FIRST_ROUND)
    for number in np.unique(labels.round[from_sheet]):
        is_earlier, in_round = labels.round < number, labels.round == number
        before, now = people_at(place, rater, is_earlier), people_at(place, rater, in_round)
        # Beside second tries at the disputed units, a sheet's others are just those that had agreed.
        has_disputed = (labels.attempt[in_round] == Attempt.DISPUTED).any()
        if not has_disputed and _asks_nearly_all(labels, place, before, now, is_earlier):
            attempt[from_sheet & in_round & is_again] = Attempt.ALL
        else:  # New people's answers too, where they would take the place of a chosen unit's earlier ones.
            attempt[from_sheet & in_round & (is_again | ((before > 1) & (now > 1)))] = Attempt.SELECTED
    had_seen = labels.round > _first_round(rater, labels.round, labels.with_others_seen("yes"))
    return replace(
        labels, attempt=attempt, others=np.where(had_seen, SCORES_SEEN_STATES.index("yes"), labels.others)
    )


def with_attempts(groups: Sequence[Labels], presentations: Sequence[Presentation]) -> Sequence[Labels]:
    """Some groups of labels, which together are those of all rounds, with what `Label.redo` leaves open settled."""
    if all(each.round.max(initial=0) <= FIRST_ROUND for each in groups):
        return groups
    labels = reduce(Labels.followed_by, groups)
    is_imported = np.array([not each.wording for each in presentations])[labels.presentation]
    attempt, others = labels.attempt.copy(), labels.others.copy()
    is_annotators = labels.kind == LABEL_KINDS.index("independent")
    for question in np.unique(labels.question[is_annotators]):
        own = is_annotators & (labels.question == question)
        settled = _attempts(labels.take(own), is_imported[own])
        attempt[own], others[own] = settled.attempt, settled.others
    ends = np.cumsum([len(each) for each in groups])[:-1]
    return [
        replace(each, attempt=own_attempts, others=own_others)
        for each, own_attempts, own_others in zip(
            groups, np.split(attempt, ends), np.split(others, ends), strict=True
        )
    ]
