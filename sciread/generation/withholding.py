"""Keeping what a model is to write out of what it is given to read.

An introduction and a full text often come from different parsers, so texts are compared by runs of
words, whatever their case, spacing, ligatures and hyphens.
"""

import re
import unicodedata
from collections.abc import Iterable

from sciread.records.outputs import Span
from sciread.records.papers import Paper
from sciread.text.introduction import introduction_span
from sciread.text.sentences import split_sentences

_RUN_WORDS = 4
_LONG_MATCH_WORDS = 25
_MIN_SHARE_OF_ABSTRACT = 0.7
_MAX_GAP_CHARS = 400
"""Characters between two withheld sentences that go with them: a formula, say, that was parsed otherwise."""


def _words(text: str) -> list[str]:
    joined = re.sub(r"[-\u00ad‐]\s*", "", unicodedata.normalize("NFKC", text).casefold())
    return re.findall(r"[\u3040-\u9fff]|[^\W_]+", joined)


def _runs(words: list[str]) -> list[tuple[str, ...]]:
    return list(zip(*(words[offset:] for offset in range(_RUN_WORDS)), strict=False))


def share_within(passage: str, text: str) -> float:
    """The share of the passage's runs of words that are also in the text."""
    runs = set(_runs(_words(passage)))
    if not runs:
        return float(bool(passage.strip()) and passage.strip() in text)
    return len(runs.intersection(_runs(_words(text)))) / len(runs)


def introduction_of(paper: Paper) -> str:
    """The paper's introduction: its own field, or else that section of the full text, or ""."""
    if paper.introduction.strip():
        return paper.introduction
    span = introduction_span(paper)
    return paper.source[span.start : span.end].strip().partition("\n")[2].strip() if span else ""


def body_without_introduction(paper: Paper) -> str | None:
    """The full text without the introduction or any sentence of it. None if it cannot be found."""
    introduction = introduction_of(paper)
    if not introduction:
        return None
    span = introduction_span(paper)
    body = _drop(paper.source, [span]) if span else paper.source
    return without(body.replace(introduction.strip(), ""), introduction)


def body_without_abstract(paper: Paper) -> str:
    """The full text without the abstract that other tools leave at its head.

    Later echoes of it are the paper's own, and stay.
    """
    head_chars = 2 * len(paper.abstract) + 3000
    head, rest = paper.source[:head_chars], paper.source[head_chars:]
    if share_within(paper.abstract, head) < _MIN_SHARE_OF_ABSTRACT:
        return paper.source
    return without(head, paper.abstract) + rest


def without(text: str, passage: str) -> str:
    """The text without each sentence that is mostly the passage's."""
    runs = set(_runs(_words(passage)))
    spans: list[Span] = []
    for sentence in split_sentences(text):
        words = _words(text[sentence.start : sentence.end])
        starts = [index for index, run in enumerate(_runs(words)) if run in runs]
        covered = len({index + offset for index in starts for offset in range(_RUN_WORDS)})
        # A long match counts on its own, where missing punctuation made one sentence of several.
        if covered > len(words) / 2 or covered >= _LONG_MATCH_WORDS:
            joins = spans and sentence.start - spans[-1].end <= _MAX_GAP_CHARS
            spans.append(Span(spans.pop().start if joins else sentence.start, sentence.end))
    return _drop(text, spans)


def _drop(text: str, spans: Iterable[Span]) -> str:
    pieces, position = [], 0
    for start, end in spans:
        pieces.append(text[position:start])
        position = end
    return "".join([*pieces, text[position:]])
