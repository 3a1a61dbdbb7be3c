"""Choosing the faulty words of a claim, a word at a time."""

import re
from collections.abc import Mapping, Sequence

from sciread.records.outputs import Span
from sciread.screens.widgets.text_block import TextBlock

# A Chinese or Japanese character is a word by itself. "2.1", "state-of-the-art" and "12%" are one each.
_CJK = "\u3040-\u30ff\u3400-\u9fff"
_PIECE = rf"(?:[^\W{_CJK}]|[\u0300-\u036f\u0900-\u0dff])+"
_WORD = re.compile(rf"[{_CJK}]|{_PIECE}(?:[-.,'’]{_PIECE})*%?|[\U0001f000-\U0001faff]")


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

    def __init__(self, words: Sequence[Span], chosen: Span | None = None) -> None:
        """Select the words that `chosen` touches, else the next after it, else the first."""
        self._words = words
        touched = [
            n
            for n, word in enumerate(self._words)
            if chosen and word.start < chosen.end and word.end > chosen.start
        ]
        touched = touched or [
            min(sum(word.end <= chosen.start for word in words), len(words) - 1) if chosen else 0
        ]
        self._anchor, self._head = touched[0], touched[-1]
        self.is_stretching = False
        """Whether moving stretches the selection, for terminals that do not pass Shift with an arrow."""

    def move(self, by: int, stretch: bool = False) -> None:
        """Move by so many words. With `stretch`, the other end stays where it is."""
        self._head = min(max(self._head + by, 0), len(self._words) - 1)
        if not (stretch or self.is_stretching):
            self._anchor = self._head

    @property
    def span(self) -> Span:
        first, last = sorted((self._anchor, self._head))
        return Span(self._words[first].start, self._words[last].end)
