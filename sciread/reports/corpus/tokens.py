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
_HASH_BITS = 24


def _tokenize(word: str) -> list[str]:
    """A word's tokens. NFKC turns the ligatures of PDFs into letters."""
    if word.isascii():
        return [word] if word.isalnum() else _TOKEN.findall(word)
    return _TOKEN.findall(unicodedata.normalize("NFKC", word).lower())


def count_words(text: str) -> int:
    """The number of words, as `len(text.split())` gives it, without making a string of each in a full text."""
    if len(text) < 1000:
        return len(text.split())
    if not text.isascii():
        for space in _WIDE_SPACES:
            text = text.replace(space, " ")
    codes = np.frombuffer(f" {text}".encode(errors="replace"), np.uint8)
    blank = (codes - 9 < 5) | (codes - 28 < 5)  # Bytes 9 to 13 and 28 to 32: lower ones wrap around.
    return int(np.count_nonzero(blank[:-1] > blank[1:]))


def is_phrase(text: str) -> bool:
    """Whether a text has a letter or digit, and so can be searched for."""
    return _WORD.search(text) is not None


def _numbering() -> defaultdict[str, int]:
    """A dictionary that gives each new key the next number from 0."""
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
    """The lower-cased words and punctuation marks of many texts, end to end."""

    def __init__(self, texts: Iterable[str]) -> None:
        word_ids = _numbering()
        words_by_text = [
            np.array([*map(word_ids.__getitem__, text.lower().split())], np.int32) for text in texts
        ]
        self.word_counts: Ints = np.array([len(words) for words in words_by_text], np.int64)
        """How many whitespace-separated words each text has."""
        words = np.concatenate([np.zeros(0, np.int32), *words_by_text])
        del words_by_text

        self._id_of = _numbering()
        tokens_by_word = [[self._id_of[token] for token in _tokenize(word)] for word in word_ids]
        self._vocabulary = list(self._id_of)
        self._is_word = np.array([is_phrase(name) for name in self._vocabulary], bool)
        sizes = np.array([len(tokens) for tokens in tokens_by_word], np.int32)
        flat = np.fromiter(chain.from_iterable(tokens_by_word), np.int32)
        word_offsets = (np.cumsum(sizes) - sizes).astype(np.int32)

        token_counts = sizes[words]
        word_starts = (np.cumsum(token_counts) - token_counts).astype(np.int32)
        position_in_word = np.arange(token_counts.sum(), dtype=np.int32) - np.repeat(
            word_starts, token_counts
        )
        self._ids = flat[np.repeat(word_offsets[words], token_counts) + position_in_word]
        self._glued = position_in_word > 0
        """For each token, whether no whitespace comes before it."""
        self._text_of = np.repeat(
            np.repeat(np.arange(len(self.word_counts), dtype=np.int32), self.word_counts), token_counts
        )

    def _is_one_of(self, tokens: Iterable[str]) -> Bools:
        """For each token of the texts, whether it is one of these."""
        table = np.zeros(len(self._vocabulary), bool)
        table[[self._id_of[token] for token in tokens if token in self._id_of]] = True
        return np.asarray(table[self._ids])

    def _occurrences(self, phrases: Sequence[str]) -> list[tuple[Ints, int]]:
        """For each phrase, the tokens at which it starts, and how many tokens it has."""
        wanted = [
            [(token, at > 0) for word in phrase.lower().split() for at, token in enumerate(_tokenize(word))]
            for phrase in phrases
        ]
        candidates = np.flatnonzero(self._is_one_of(tokens[0][0] for tokens in wanted))
        heads = self._ids[candidates]
        found = []
        for tokens in wanted:
            starts = candidates[heads == self._id_of.get(tokens[0][0], -1)]
            starts = starts[starts + len(tokens) <= len(self._ids)]
            starts = starts[self._text_of[starts] == self._text_of[starts + len(tokens) - 1]]
            for step, (token, glued) in enumerate(tokens[1:], 1):
                at = starts + step
                starts = starts[(self._ids[at] == self._id_of.get(token, -1)) & (self._glued[at] == glued)]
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
        return np.bincount(self._text_of[starts[ends > reached]], minlength=len(self.word_counts))

    def texts_with(self, phrases: Sequence[str]) -> list[Ints]:
        """For each phrase, the texts that have it."""
        return [np.unique(self._text_of[starts]) for starts, _ in self._occurrences(phrases)]

    def phrase_at(self, start: int, end: int) -> str:
        """The text of the tokens from `start` to `end`, both included."""
        return "".join(
            ("" if self._glued[at] else " ") + self._vocabulary[self._ids[at]] for at in range(start, end + 1)
        ).lstrip()

    def trigrams(self, min_texts: int) -> Trigrams:
        """Runs of three words, joined by spaces or hyphens, that at least `min_texts` texts have.

        Numbers are left out, and so are runs that are mostly cut from a longer compound, as "art results on"
        is from "state-of-the-art results on".
        """
        ids, glued, text = self._ids, self._glued, self._text_of
        frequency = np.bincount(ids, minlength=len(self._vocabulary))
        usable = (
            self._is_word
            & (frequency >= min_texts)
            & ~np.array([n.isdigit() for n in self._vocabulary], bool)
        )
        kept = np.flatnonzero(usable)
        kept = kept[np.argsort(-frequency[kept], kind="stable")[: 1 << _ID_BITS]]
        # Number the usable words densely, so that three of them and two hyphen bits fit one 64-bit key.
        dense = np.full(len(self._vocabulary), -1, np.int32)
        dense[kept] = np.arange(len(kept))

        at = np.flatnonzero((dense >= 0)[ids]).astype(np.int32)
        # Two such words are linked if only a space, or only a hyphen, lies between them in one text.
        gap, joined = np.diff(at), glued[at[1:]]
        hyphen = (gap == 2) & joined & (self._is_one_of("-") & glued)[at[1:] - 1]
        linked = hyphen | ((gap == 1) & ~joined & (text[at[1:]] == text[at[:-1]]))
        first = np.flatnonzero(linked[:-1] & linked[1:]).astype(np.int32)
        word = dense[ids[at]]
        keys = word[first].astype(np.int64)
        for step in (1, 2):
            keys <<= _ID_BITS + 1
            keys |= word[first + step] << 1 | hyphen[first + step - 1]

        # Most trigrams are rare. A plain sort finds the others far sooner than a sort that keeps places.
        sorted_keys = np.sort(keys)
        later = sorted_keys[min_texts - 1 :]
        common = np.unique(later[later == sorted_keys[: len(later)]])
        del sorted_keys, later
        sieve = np.zeros(1 << _HASH_BITS, bool)
        sieve[_hashed(common)] = True
        likely = np.flatnonzero(sieve[_hashed(keys)])
        likely = likely[np.argsort(keys[likely], kind="stable")]
        keys, start, end = keys[likely], at[first[likely]], at[first[likely] + 2]

        is_first = np.diff(keys, prepend=-1) != 0
        number = np.cumsum(is_first) - 1
        is_new_text = is_first | (np.diff(text[start], prepend=-1) != 0)
        whole = np.bincount(number, ~self._in_longer_compound(start, end)) * 2 >= np.bincount(number)
        accepted = whole & (np.bincount(number, is_new_text) >= min_texts)
        pairs = is_new_text & accepted[number]
        return Trigrams(
            (np.cumsum(accepted) - 1)[number[pairs]],
            text[start[pairs]],
            start[is_first][accepted],
            end[is_first][accepted],
        )

    def _in_longer_compound(self, start: Ints, end: Ints) -> Bools:
        """Whether a compound goes on before or after each run of tokens."""
        glued = np.append(self._glued, [False, False])
        word = np.append(self._is_word[self._ids], [False, False])
        before = glued[start] & glued[start - 1] & word[start - 2]
        slash = np.append(self._is_one_of("/"), [False, False])
        after = glued[end + 1] & glued[end + 2] & (word[end + 2] | slash[end + 2])
        return np.asarray(before | after)


def _hashed(keys: Ints) -> Ints:
    """The keys' Fibonacci hashes, of `_HASH_BITS` bits."""
    return (keys.view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(64 - _HASH_BITS)
