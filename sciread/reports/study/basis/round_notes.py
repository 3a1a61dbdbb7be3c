"""Words for rounds, and the sentences on which of annotators' answers agreement rests on."""

from collections import Counter
from collections.abc import Collection, Iterable

import numpy as np

from sciread.records.labels import MAX_ROUND
from sciread.reports.rows import join_sentences, join_words
from sciread.reports.study.basis.answers import Answers, others_seen_note
from sciread.reports.study.basis.attempts import highest
from sciread.reports.study.basis.data import Attempt
from sciread.stats.estimate import renumber
from sciread.text.display import count

ONLY_SECOND_TRIES = (
    "second tries at chosen units, or after seeing others' answers, are no evidence of reliability"
)
_MIXED = 0
"""In place of a round, for a unit whose labels are of several."""


def rounds_in_words(numbers: Collection[int]) -> str:
    """Such as "round 2" or "rounds 1 and 2"."""
    return f"round{'s' * (len(numbers) > 1)} {join_words(list(map(str, sorted(numbers))), MAX_ROUND)}"


def has_only_second_tries(answers: Answers) -> bool:
    """Whether a question has no agreement since its answers here are no fair tries."""
    is_fair = answers.given.is_fair_attempt & ~answers.tries.are_swayed(answers.given)
    return not len(answers.independent) and not is_fair.all()


def rounds_note(questions: Iterable[Answers]) -> str:
    """Sentences on the rounds that agreement is of, in a study that has several."""
    by_round: Counter[int] = Counter()
    swayed: set[int] = set()
    seen_before = second_tries = 0
    for answers in dict.fromkeys(each.whole for each in questions if each.data.has_rounds):
        labels, given = answers.compared, answers.ever_given
        unit_ids = answers.unit_ids(labels)
        unit, one_each = renumber(unit_ids)[0], np.unique(unit_ids, return_index=True)[1]
        last = highest(unit, labels.round)
        by_round.update(np.where(highest(unit, labels.round != last), _MIXED, last)[one_each].tolist())
        seen_before += len(np.unique(unit[labels.attempt == Attempt.ALL]))
        swayed.update(given.round[answers.tries.are_swayed(given)].tolist())
        second_tries += int((~given.is_fair_attempt).sum())
    if not by_round:
        return ""
    names = {
        number: f"round {number}" if number else "each annotator's own round"
        for number in sorted(by_round, key=lambda number: (not number, number))
    }
    shares = [f"{name} for {count(by_round[number], 'unit')}" for number, name in names.items()]
    which = "these units" if seen_before == by_round.total() else count(seen_before, "unit")
    return join_sentences(
        f"Agreement is that of {join_words(shares if len(names) > 1 else list(names.values()), MAX_ROUND)}.",
        f"Annotators had already judged {which} in an earlier round." * bool(seen_before),
        f"It does not count the second answers of {rounds_in_words(swayed)}, since annotators had seen each other's."
        * bool(swayed),
        f"It does not count {count(second_tries, 'second try', 'second tries')} at chosen units."
        * bool(second_tries),
    )


def fair_tries_note(questions: Iterable[Answers]) -> str:
    """All that a table of agreement says of the answers that it rests on."""
    own = list(questions)
    return join_sentences(rounds_note(own), others_seen_note(own))
