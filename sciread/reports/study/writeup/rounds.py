"""Sentences on a study's rounds and repeated answers."""

import numpy as np

from sciread.records.labels import MAX_ROUND
from sciread.reports.rows import join_sentences, join_words
from sciread.reports.study.basis.data import Attempt, Labels
from sciread.reports.study.basis.round_notes import rounds_in_words, rounds_note
from sciread.reports.study.writeup.record import Record
from sciread.text.display import count

_ATTEMPT_WORDS = {
    Attempt.FIRST: ("first answer", "first answers"),
    Attempt.ALL: ("answer after all units were reopened", "answers after all units were reopened"),
    Attempt.DISPUTED: ("second try at a disputed unit", "second tries at disputed units"),
    Attempt.SELECTED: ("second try at a selected unit", "second tries at selected units"),
    Attempt.OWN: (
        "second try that the round had not called for",
        "second tries that the round had not called for",
    ),
}


def by_attempt(labels: Labels) -> str:
    """Some labels in words, such as "40 first answers and 6 second tries at disputed units"."""
    sizes = np.bincount(labels.attempt, minlength=len(Attempt))
    return join_words([count(int(sizes[each]), *_ATTEMPT_WORDS[each]) for each in Attempt if sizes[each]])


def _by_round(labels: Labels) -> str:
    numbers, sizes = np.unique(labels.round, return_counts=True)
    if len(numbers) == 1:
        return f"all of round {numbers[0]}"
    return join_words(
        [f"{size:,} of round {number}" for number, size in zip(numbers, sizes, strict=True)], MAX_ROUND
    )


def latest_are_used(record: Record) -> str:
    """The sentence on the rounds of the labels that stand."""
    return f"Means, rates, rankings and correlations use each annotator's latest answers: {_by_round(record.standing)}."


def rounds(record: Record) -> str:
    """How many rounds there were, what each asked, and which labels the figures use."""
    data, labels, numbers = record.data, record.labels, record.provenance.rounds
    if not (len(labels) and (data.has_rounds or len(numbers) > 1)):
        return ""
    start = f"People gave labels in {count(len(numbers), 'round') if len(numbers) > 1 else rounds_in_words(numbers)}."
    if data.round:
        return f"{start} The labels here are those of round {data.round}: {by_attempt(labels)}."
    gave_way = len(record.of_chosen_questions(data.replaced).of_kind("adjudication"))
    return join_sentences(
        start,
        *(
            f"Round {number} had {by_attempt(labels.take(labels.round == number))}."
            for number in np.unique(labels.round)
        ),
        latest_are_used(record),
        f"{count(gave_way, 'adjudication')} gave way to later answers." * bool(gave_way),
    )


def agreement_rounds(record: Record) -> str:
    """Which rounds agreement is of."""
    return rounds_note(record.analysis.answers) if record.reports("agreement") else ""


def repeats(record: Record) -> str:
    """How many labels one key took from the same person's answer to the same sentence."""
    size = int(record.labels.repeated.sum())
    return (
        f"For {size:,} of {count(len(record.labels), 'label')}, the annotator was shown their own answer to the same"
        " sentence in another output of the paper, and repeated it."
    ) * bool(size)
