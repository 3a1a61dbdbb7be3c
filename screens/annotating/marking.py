"""Choosing the faulty words of a claim, a clause or a word at a time."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from rich.cells import cell_len

from sciread.records.outputs import Span
from sciread.screens.widgets.text_block import TextBlock

# A Chinese or Japanese character is a word by itself. "2.1", "state-of-the-art" and "12%" are one each.
_CJK = "\u3040-\u30ff\u3400-\u9fff"
_PIECE = rf"(?:[^\W{_CJK}]|[\u0300-\u036f\u0900-\u0dff])+"
_WORD = re.compile(rf"[{_CJK}]|{_PIECE}(?:[-.,'’]{_PIECE})*%?|[\U0001f000-\U0001faff]")
_CLAUSE_KEYS = "abcefgin"
"""The letters that marking has no other use for."""
_WHOLE_KEY = "w"
_PHRASE_JOINT = re.compile(
    r"(?P<bracket>[(\[][^()\[\]]*[)\]])|[,;:] (?:and |or )?|[，；]| (?=(?:and|while|that|which|by|with|without) )"
)
_MIN_PHRASE_CHARACTERS = 20


class Clause(NamedTuple):
    """A part of a claim that one key chooses: its words as they are shown, and its stored stretch."""

    text: str
    span: Span


def shown_clauses(blocks: Sequence[TextBlock], number: int, claim: Span) -> dict[str, Clause]:
    """A claim's clauses by their keys, or its phrases if it has only one clause. The last is the whole claim."""
    from sciread.text.clauses import split_clauses

    found = []
    for block in (block for block in blocks if block.key == number):
        left, right = block.to_shown(*claim)
        text = block.text[left:right]
        spans = split_clauses(text)
        for start, end in spans if len(spans) > 1 else _phrases(text):
            if _WORD.search(text, start, end):
                found.append(Clause(text[start:end].strip(), block.to_stored(left + start, left + end)))
    clauses = dict(zip(_CLAUSE_KEYS, found, strict=False)) if len(found) > 1 else {}
    return clauses | {_WHOLE_KEY: Clause("the whole claim", claim)}


def _phrases(text: str) -> list[Span]:
    """The stretches between commas and joining words. Brackets are never cut, and none is very short."""
    found, start = [], 0
    for joint in _PHRASE_JOINT.finditer(text):
        shorter = min(cell_len(text[start : joint.start()]), cell_len(text[joint.end() :]))
        if not joint["bracket"] and shorter >= _MIN_PHRASE_CHARACTERS:
            found.append(Span(start, joint.start()))
            start = joint.end()
    return [*found, Span(start, len(text))]


def shown_words(blocks: Sequence[TextBlock], claims: Mapping[int, Span]) -> list[Span]:
    """The stored stretches of the words that some claims show. A formula is one, and hidden markup is none."""
    found = []
    for block in blocks:
        if isinstance(block.key, int) and (claim := claims.get(block.key)):
            matches = _WORD.finditer(block.text, *block.to_shown(*claim))
            found += [block.to_stored(*match.span()) for match in matches]
    words: list[Span] = []
    for start, end in sorted(word for word in found if word.start < word.end):
        if words and start < words[-1].end:
            words[-1] = Span(words[-1].start, max(end, words[-1].end))
        else:
            words.append(Span(start, end))
    return words or list(claims.values())


class WordSelection:
    """A range of whole words, by their stored offsets."""

    def __init__(
        self, words: Sequence[Span], chosen: Span | None = None, clauses: Mapping[str, Clause] | None = None
    ) -> None:
        """Select the words that `chosen` touches, else the next after it, else the first."""
        self._words, self.clauses = words, clauses or {}
        touched = self._touched(chosen) if chosen else [0]
        self._anchor, self._head = touched[0], touched[-1]
        self.is_stretching = False
        """Whether moving stretches the selection, for terminals that do not pass Shift with an arrow."""
        self.is_chosen = chosen is not None
        """Whether anyone has said which words, or it is still the first for want of a choice."""
        self._was_clicked = False

    def _touched(self, span: Span) -> list[int]:
        words = self._words
        touched = [n for n, word in enumerate(words) if word.start < span.end and word.end > span.start]
        return touched or [min(sum(word.end <= span.start for word in words), len(words) - 1)]

    def is_exactly(self, span: Span) -> bool:
        """Whether it is the words that a stretch touches."""
        touched = self._touched(span)
        return sorted((self._anchor, self._head)) == [touched[0], touched[-1]]

    def has(self, span: Span) -> bool:
        """Whether a stretch lies among the words that it can reach."""
        return self._words[0].start <= span.start <= self._words[-1].end

    def reach(self, span: Span) -> None:
        """Take a click on a word: the first of two starts the selection, and the second ends it."""
        self._head, self.is_chosen = self._touched(span)[0], True
        self._was_clicked = not self._was_clicked
        if self._was_clicked:
            self._anchor = self._head

    def move(self, by: int, stretch: bool = False) -> None:
        """Move by so many words. With `stretch`, the other end stays where it is."""
        self._head = min(max(self._head + by, 0), len(self._words) - 1)
        self.is_chosen = True
        if not (stretch or self.is_stretching):
            self._anchor = self._head

    @property
    def span(self) -> Span:
        first, last = sorted((self._anchor, self._head))
        return Span(self._words[first].start, self._words[last].end)
