"""Many texts as one array of token numbers, in which words and phrases are counted without a Python loop.

A phrase is found where the lower-cased text has it between word boundaries. Only the distinct
whitespace-separated words go through a regular expression, which is what makes this fast.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from sciread.stats.estimate import Bools, Ints

_TOKEN = re.compile(r"\w+|[^\w\s]")
_WORD = re.compile(r"\w")
_WIDE_SPACES = [chr(code) for code in range(0x80, 0x3001) if chr(code).isspace()]
_ID_BITS = 20


def _cut(word: str) -> list[str]:
    """A word's tokens. NFKC turns the ligatures of PDFs into letters."""
    if word.isascii():
        return [word] if word.isalnum() else _TOKEN.findall(word)
    return _TOKEN.findall(unicodedata.normalize("NFKC", word).lower())


def count_words(text: str) -> int:
    """`len(text.split())`, without making a string of each word of a full text."""
    if len(text) < 1000:
        return len(text.split())
    for space in () if text.isascii() else _WIDE_SPACES:
        text = text.replace(space, " ")
    codes = np.frombuffer(f" {text}".encode(errors="replace"), np.uint8)
    blank = (codes - 9 < 5) | (codes - 28 < 5)  # Bytes 9 to 13 and 28 to 32: lower ones wrap around.
    return int(np.count_nonzero(blank[:-1] > blank[1:]))


def is_phrase(text: str) -> bool:
    return _WORD.search(text) is not None


def _numbering() -> defaultdict[str, int]:
    return defaultdict(count().__next__)


class Trigrams(NamedTuple):
    """Each pair of a trigram and a text that has it, sorted by trigram."""

    trigram: Ints
    """Numbered from 0."""
    text: Ints
    start: Ints
    """For each trigram, the token at which it is first found."""
    end: Ints


class Tokens:
    def __init__(self, texts: Iterable[str]) -> None:
        numbers = _numbering()
        each = [np.array([*map(numbers.__getitem__, text.lower().split())], np.int32) for text in texts]
        self.words: Ints = np.array([len(words) for words in each], np.int64)
        """How many whitespace-separated words each text has."""
        words = np.concatenate([np.zeros(0, np.int32), *each])
        del each

        self._numbers = _numbering()
        cuts = [[self._numbers[token] for token in _cut(word)] for word in numbers]
        self._names = list(self._numbers)
        self._is_word = np.array([is_phrase(name) for name in self._names], bool)
        sizes = np.array([len(cut) for cut in cuts], np.int32)
        flat = np.fromiter(chain.from_iterable(cuts), np.int32)
        firsts = (np.cumsum(sizes) - sizes).astype(np.int32)

        repeats = sizes[words]
        begins = (np.cumsum(repeats) - repeats).astype(np.int32)
        within = np.arange(repeats.sum(), dtype=np.int32) - np.repeat(begins, repeats)
        self._ids = flat[np.repeat(firsts[words], repeats) + within]
        self._glued = within > 0
        """No whitespace comes before the token."""
        self._text = np.repeat(np.repeat(np.arange(len(self.words), dtype=np.int32), self.words), repeats)

    def _among(self, tokens: Iterable[str]) -> Bools:
        table = np.zeros(len(self._names), bool)
        table[[self._numbers[token] for token in tokens if token in self._numbers]] = True
        return np.asarray(table[self._ids])

    def _occurrences(self, phrases: Sequence[str]) -> list[tuple[Ints, int]]:
        """For each phrase, the tokens at which it starts, and how many tokens it has."""
        wanted = [
            [(token, at > 0) for word in phrase.lower().split() for at, token in enumerate(_cut(word))]
            for phrase in phrases
        ]
        candidates = np.flatnonzero(self._among(tokens[0][0] for tokens in wanted))
        heads = self._ids[candidates]
        found = []
        for tokens in wanted:
            starts = candidates[heads == self._numbers.get(tokens[0][0], -1)]
            starts = starts[starts + len(tokens) <= len(self._ids)]
            starts = starts[self._text[starts] == self._text[starts + len(tokens) - 1]]
            for step, (token, glued) in enumerate(tokens[1:], 1):
                at = starts + step
                starts = starts[(self._ids[at] == self._numbers.get(token, -1)) & (self._glued[at] == glued)]
            found.append((starts, len(tokens)))
        return found

    def matches(self, phrases: Sequence[str]) -> Ints:
        """How often each text has any of the phrases. One that lies within another's match is not counted."""
        found = self._occurrences(phrases)
        starts = np.concatenate([np.zeros(0, int), *(starts for starts, _ in found)])
        ends = np.concatenate([np.zeros(0, int), *(starts + size for starts, size in found)])
        order = np.lexsort((-ends, starts))
        starts, ends = starts[order], ends[order]
        reached = np.maximum.accumulate(np.concatenate([[0], ends]))[:-1]
        return np.bincount(self._text[starts[ends > reached]], minlength=len(self.words))

    def holders(self, phrases: Sequence[str]) -> list[Ints]:
        """For each phrase, the texts that have it."""
        return [np.unique(self._text[starts]) for starts, _ in self._occurrences(phrases)]

    def spell(self, start: int, end: int) -> str:
        return "".join(
            ("" if self._glued[at] else " ") + self._names[self._ids[at]] for at in range(start, end + 1)
        ).lstrip()

    def trigrams(self, least: int) -> Trigrams:
        """Runs of three words, joined by spaces or hyphens, that at least `least` texts have.

        Numbers are left out, and so are runs that are mostly cut from a longer compound, as "art results on"
        is from "state-of-the-art results on".
        """
        ids, glued, text = self._ids, self._glued, self._text
        frequency = np.bincount(ids, minlength=len(self._names))
        usable = self._is_word & (frequency >= least) & ~np.array([n.isdigit() for n in self._names], bool)
        kept = np.flatnonzero(usable)
        kept = kept[np.argsort(-frequency[kept], kind="stable")[: 1 << _ID_BITS]]
        dense = np.full(len(self._names), -1, np.int32)
        dense[kept] = np.arange(len(kept))

        at = np.flatnonzero((dense >= 0)[ids]).astype(np.int32)
        gap, joined = np.diff(at), glued[at[1:]]
        hyphen = (gap == 2) & joined & (self._among("-") & glued)[at[1:] - 1]
        linked = hyphen | ((gap == 1) & ~joined & (text[at[1:]] == text[at[:-1]]))
        first = np.flatnonzero(linked[:-1] & linked[1:]).astype(np.int32)
        word = dense[ids[at]]
        keys = word[first].astype(np.int64)
        for step in (1, 2):
            keys <<= _ID_BITS + 1
            keys |= word[first + step] << 1 | hyphen[first + step - 1]

        # Most trigrams are rare. A plain sort finds the others far sooner than a sort that keeps places.
        rising = np.sort(keys)
        common = np.unique(
            rising[least - 1 :][rising[least - 1 :] == rising[: max(len(rising) - least + 1, 0)]]
        )
        del rising
        sieve = np.zeros(1 << 24, bool)
        sieve[_hashed(common)] = True
        likely = np.flatnonzero(sieve[_hashed(keys)])
        likely = likely[np.argsort(keys[likely], kind="stable")]
        keys, start, end = keys[likely], at[first[likely]], at[first[likely] + 2]

        new = np.diff(keys, prepend=-1) != 0
        number = np.cumsum(new) - 1
        once = new | (np.diff(text[start], prepend=-1) != 0)
        whole = np.bincount(number, ~self._continued(start, end)) * 2 >= np.bincount(number)
        good = whole & (np.bincount(number, once) >= least)
        pairs = once & good[number]
        return Trigrams(
            (np.cumsum(good) - 1)[number[pairs]], text[start[pairs]], start[new][good], end[new][good]
        )

    def _continued(self, start: Ints, end: Ints) -> Bools:
        """Whether a compound goes on before or after each run of tokens."""
        glued = np.append(self._glued, [False, False])
        word = np.append(self._is_word[self._ids], [False, False])
        before = glued[start] & glued[start - 1] & word[start - 2]
        after = (
            glued[end + 1]
            & glued[end + 2]
            & (word[end + 2] | np.append(self._among("/"), [False] * 2)[end + 2])
        )
        return np.asarray(before | after)


def _hashed(keys: Ints) -> Ints:
    return (keys.view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(40)
