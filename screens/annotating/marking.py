"""Choosing the faulty words of a claim, a word at a time."""

import re
from collections.abc import Sequence

from sciread.records.outputs import Span

# A Chinese or Japanese character is a word by itself. "2.1", "state-of-the-art" and "12%" are one each.
_CJK = "\u3040-\u30ff\u3400-\u9fff"
_PIECE = rf"(?:[^\W{_CJK}]|[\u0300-\u036f\u0900-\u0dff])+"
_WORD = re.compile(rf"[{_CJK}]|{_PIECE}(?:[-.,'’]{_PIECE})*%?|[\U0001f000-\U0001faff]")


class WordSelection:
    """A range of whole words, among those of a text that lie `within` some spans."""

    def __init__(self, text: str, within: Sequence[Span], chosen: Span | None = None) -> None:
        """Select the words that `chosen` touches, or the first word."""
        self._words = [Span(*match.span()) for span in within for match in _WORD.finditer(text, *span)]
        self._words = self._words or list(within)
        touched = [
            n
            for n, word in enumerate(self._words)
            if chosen and word.start < chosen.end and word.end > chosen.start
        ]
        self._anchor, self._head = (touched[0], touched[-1]) if touched else (0, 0)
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
