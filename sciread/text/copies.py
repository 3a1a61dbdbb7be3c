"""Finding where one text stands within another.

The two often come from different parsers, so only their letters and digits are compared: case, spacing,
ligatures, hyphens and punctuation make no difference. A sentence that merely recurs is no copy of a longer text.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from sciread.records.outputs import Span

# Every length here is in letters and digits.
_MIN_MATCH = 16
"""A shorter text is not looked for, since it would be found by chance."""
_MAX_GAP = 200
"""What may differ between two matches of one stretch: a formula, a citation or a page's header."""
_MIN_FRAGMENT = 50
_LONG_STRETCH = 500
_MIN_SHARE = 0.8
"""How much of a text must be found, in one stretch or in several."""
_MAX_PLACES_TRIED = 8
_COMPARED_AT_ONCE = 64
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff](?:[^\W_\u3040-\u9fff]|[\u0300-\u036f])*")
_SENTENCE_END = re.compile(r"[.!?]\W*?(?=\s|\Z)|[。\n]|\Z")
_CLOSING_SIGNS = re.compile(r"(?:[^\w\s]| (?=[.!?]\s))*")


class _Stretch(NamedTuple):
    """Letters that the two texts share, with their places in each."""

    within: Span
    wanted: Span
    matched: int


def _fold(word: str) -> str:
    return word.lower() if word.isascii() else unicodedata.normalize("NFKC", word).casefold()


class CopyFinder:
    """Looks for other texts within one text, in time linear in their lengths."""

    def __init__(self, text: str) -> None:
        self._text, self._words = text, list(_WORD.finditer(text))
        folded = [_fold(word[0]) for word in self._words]
        self._letters = "".join(folded)
        self._starts = [0, *accumulate(map(len, folded))][:-1]
        """Where each word starts in `_letters`."""

    def find(self, wanted: str, *, in_part: bool = True) -> list[Span]:
        """The stretches of the text that are copies of another, or that make up a copy between them.

        With `in_part`, a long stretch of it counts even if most of it is not there.
        """
        letters = "".join(map(_fold, _WORD.findall(wanted)))
        stretches = list(_joined(self._matches(letters)))
        return [self._in_text(each, len(letters)) for each in _copies(stretches, len(letters), in_part)]

    def _matches(self, wanted: str) -> Iterator[_Stretch]:
        """The longest exact matches that start at a word, in the text's order."""
        places: dict[str, list[int]] = {}
        for place in range(len(wanted) - _MIN_MATCH + 1):
            places.setdefault(wanted[place : place + _MIN_MATCH], []).append(place)
        letters, end = self._letters, 0
        for start in self._starts if places else ():
            if start >= end and (found := places.get(letters[start : start + _MIN_MATCH])):
                size, place = max(
                    (_shared_length(letters, start, wanted, each), each) for each in found[:_MAX_PLACES_TRIED]
                )
                end = start + size
                yield _Stretch(Span(start, end), Span(place, place + size), size)

    def _in_text(self, stretch: _Stretch, total: int) -> Span:
        """A stretch by the text's own offsets.

        Where the copy's first or last words differ, it goes on to the sentence's edge if that is about as near.
        """
        text, (head, tail) = self._text, (stretch.wanted.start, total - stretch.wanted.end)
        start = self._words[bisect_left(self._starts, stretch.within.start)].start()
        last = bisect_right(self._starts, stretch.within.end - 1) - 1
        # A match may run on by chance into the first letters of the next word.
        is_cut = last + 1 < len(self._starts) and self._starts[last + 1] > stretch.within.end
        end = self._words[last - (is_cut and self._words[last].start() > start)].end()
        if head:
            reach = max(start - _reach(head), 0)
            edges = [edge.end() for edge in _SENTENCE_END.finditer(text, reach, start) if edge[0]]
            start = edges[-1] if edges else start if reach else 0
        edge = _SENTENCE_END.search(text, end) if tail else None
        if edge is None or edge.start() - end > _reach(tail):
            edge = _CLOSING_SIGNS.match(text, end)
        return Span(start, edge.end() if edge else end)


def _reach(unmatched: int) -> int:
    """How many characters of the text may stand for some letters that were not matched."""
    return min(2 * unmatched + _MIN_MATCH, _MAX_GAP)


def _shared_length(first: str, first_start: int, second: str, second_start: int) -> int:
    """For how many characters two texts agree from these places on."""
    size, most = 0, min(len(first) - first_start, len(second) - second_start)
    for step in (_COMPARED_AT_ONCE, 1):
        while size + step <= most and first.startswith(
            second[second_start + size : second_start + size + step], first_start + size
        ):
            size += step
    return size


def _joined(matches: Iterable[_Stretch]) -> Iterator[_Stretch]:
    """Join the matches that follow closely on each other in both texts."""
    unfinished: list[_Stretch] = []
    for match in matches:
        while unfinished and match.within.start - unfinished[0].within.end > _MAX_GAP:
            yield unfinished.pop(0)
        fitting = [
            each for each in unfinished if -_MIN_MATCH < match.wanted.start - each.wanted.end <= _MAX_GAP
        ]
        if before := max(fitting, key=lambda each: each.matched, default=None):
            unfinished.remove(before)
            match = _Stretch(
                Span(before.within.start, match.within.end),
                Span(before.wanted.start, match.wanted.end),
                before.matched + match.matched,
            )
        unfinished.append(match)
    yield from unfinished


def _copies(stretches: Iterable[_Stretch], total: int, in_part: bool) -> list[_Stretch]:
    """Every whole copy, and the parts of one. A part that only repeats a longer one is an echo, and is left."""
    chosen, covered, found = [], bytearray(total), 0
    for stretch in sorted(stretches, key=lambda each: -each.matched):
        start, end = stretch.wanted
        new = covered.count(0, start, end)
        is_new_part = stretch.matched >= _MIN_FRAGMENT and 2 * new > end - start
        if is_new_part or stretch.matched >= _MIN_SHARE * total:
            chosen.append(stretch)
            covered[start:end] = b"\1" * (end - start)
            found += new if stretch.matched >= _LONG_STRETCH else min(new, stretch.matched)
    if found >= _MIN_SHARE * total:
        return chosen
    return [stretch for stretch in chosen if in_part and stretch.matched >= _LONG_STRETCH]
