"""Sentences that end in a colon. All that one says is judged: in itself, or with each item that completes it."""

import re
from enum import IntEnum
from typing import NamedTuple

from sciread.text.claims import grammar
from sciread.text.claims.talk import presenting_start

_POINTS_AHEAD = re.compile(
    r"\b(?:follow(?:s|ing)|below|like this|several|multiple|some|two|three|four|five|\w+fold)\b(?:\W+\w+){0,6}\W*\Z"
)
_LAST_CLAUSE = re.compile(r".*(?:,? and (?=we |it |make|offer|provide)|; |, (?=which|with))")
_NOT_ASSERTED = re.compile(r"(?:\bnot|n['’]t|\bnever|\bmyths?|\bmisconceptions?)\b", re.I)
_MIN_CONTENT_WORDS = 5
"""A sentence that ends in a colon says something of its own if it has so many words about its subject."""


class Hold(IntEnum):
    """Which of the claims in the items below a stem are judged with it. Each takes in those before it."""

    FRAGMENTS = 0
    UNLABELLED = 1
    """The first sentence of an item with no label: the stem names a subject."""
    ITEMS = 2
    """The first sentence of every item: the stem says a little of its own."""
    SENTENCES = 3
    """All of them: the stem is half a sentence, or turns their meaning round."""


class StemReading(NamedTuple):
    """What a sentence that ends in a colon is."""

    is_claim: bool
    hold: Hold


def ends_in_colon(sentence: str) -> bool:
    return sentence.rstrip("]0123456789[ ").endswith((":", "："))


def changes_meaning(heading: str) -> bool:
    """Whether the items under a heading would say something else without it, as under "Not shown"."""
    return _NOT_ASSERTED.search(heading) is not None


def is_rhetorical(sentence: str) -> bool:
    """Whether a sentence is a question that only leads to the next. One with a label or a figure says more."""
    words = sentence.removeprefix("Q: ")
    return words.endswith("?") and len(words) < 150 and not re.search(r"[\d:;—]", words)


def read_stem(sentence: str, is_completed: bool) -> StemReading:
    """`is_completed`: items or a sentence follow it, and can be judged with it."""
    said = sentence[: presenting_start(sentence)][-600:]
    content, is_clause = grammar.content_word_count(said), grammar.has_subject_and_verb(said)
    is_open = grammar.is_left_open(sentence) and said == sentence
    if not is_completed:
        least = _MIN_CONTENT_WORDS if _POINTS_AHEAD.search(said[-100:]) else 3
        is_claim = grammar.has_quantity(sentence) or (is_clause and content >= least and not is_open)
    elif is_open or not is_clause:
        is_claim = False
    elif _POINTS_AHEAD.search(said[-100:]):
        earlier = _LAST_CLAUSE.match(said)
        is_claim = grammar.has_quantity(said) or bool(earlier and grammar.content_word_count(earlier[0]) > 2)
    else:
        is_claim = grammar.has_quantity(said) or content >= _MIN_CONTENT_WORDS
    says_something = grammar.has_quantity(sentence) or (content > 0 and (is_open or is_clause or content > 4))
    if is_claim or not says_something:
        return StemReading(is_claim, Hold.FRAGMENTS)
    return StemReading(False, Hold.SENTENCES if is_open or changes_meaning(sentence) else Hold.ITEMS)
