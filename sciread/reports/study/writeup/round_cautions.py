"""The cautions on means and rates that mix rounds, or that are of units which were chosen for their answers."""

import numpy as np

from sciread.reports.rows import join_sentences
from sciread.reports.study.basis.attempts import highest, place_numbers
from sciread.reports.study.basis.data import Attempt, Labels
from sciread.reports.study.writeup.record import Record
from sciread.reports.study.writeup.rounds import by_attempt, latest_are_used
from sciread.text.display import count


def _not_yet_answered_again(labels: Labels) -> int:
    """How many of the answers of all rounds stand although later ones show that they were reopened."""
    place, rater = place_numbers(labels)
    stands = labels.round == highest(rater, labels.round)
    is_reopened = labels.round < highest(place, labels.round, labels.attempt == Attempt.DISPUTED)
    for number in np.unique(labels.round[labels.attempt == Attempt.ALL]):
        is_again = (labels.round == number) & (labels.attempt == Attempt.ALL)
        is_reopened |= labels.round <= highest(rater, labels.round, labels.round < number)[is_again].max()
    return int((stands & is_reopened).sum())


def round_cautions(record: Record) -> list[str]:
    """The warning that means and rates mix rounds, or that a round's are of units that were chosen."""
    labels, number = record.standing, record.data.round
    chosen = labels.take(~labels.is_fair_attempt)
    if number and len(chosen):
        effect = (
            "are of those units only"
            if len(chosen) == len(labels)
            else "give the chosen units too much weight"
        )
        return [f"Round {number} had {by_attempt(labels)}, so its means and rates {effect}."]
    if len(np.unique(labels.round)) < 2:
        return []
    waiting = _not_yet_answered_again(record.labels)
    versions = len(record.tally(labels, lambda shown: shown.guidelines_hash).keys() - {""})
    return [
        join_sentences(
            f"The figures mix rounds{f', and {versions} versions of the guidelines' * (versions > 1)}.",
            latest_are_used(record),
            f"Among them {'is' if len(chosen) == 1 else 'are'} {by_attempt(chosen)}." * bool(len(chosen)),
            f"At least {count(waiting, 'reopened answer has', 'reopened answers have')} not been given again."
            * bool(waiting),
            "For one round: --round N.",
        )
    ]
