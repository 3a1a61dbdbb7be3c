"""Length, compression and the share of new word pairs, which need no reference."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

from sciread.metrics.base import Item, Metric, Result, Settings, each
from sciread.metrics.words import WORDS_KEPT, normalised

# Chinese and Japanese put no spaces between words, so each of their characters counts as one.
_UNSPACED = re.compile("([\u3040-\u30ff\u3400-\u9fff])")


def _spaced(text: str) -> list[str]:
    return (text if text.isascii() else _UNSPACED.sub(r" \1 ", text)).split()


@lru_cache(maxsize=WORDS_KEPT)
def _bare(word: str) -> tuple[str, ...]:
    """The letters, digits and marks of a word. Unlike `\\w`, this keeps Devanagari's vowel signs."""
    kept = (c if unicodedata.category(c)[0] in "LNM" else " " for c in normalised(word).casefold())
    return tuple("".join(kept).split())


def _pairs(text: str) -> frozenset[tuple[str, str]]:
    return frozenset(pairwise(part for word in _spaced(text) for part in _bare(word)))


_source_pairs = lru_cache(maxsize=48)(_pairs)


@lru_cache(maxsize=48)
def _size(text: str) -> int:
    return len(_spaced(text))


def _length(item: Item, settings: Settings) -> Result:
    return Result(float(len(_spaced(item.text))))


def _compression(item: Item, settings: Settings) -> Result:
    return Result(sum(_size(part.text) for part in item.parts) / len(_spaced(item.text)))


def _novel_bigrams(item: Item, settings: Settings) -> Result:
    own = _pairs(item.text)
    if not own:
        return Result(None, "the output has fewer than two words")
    new = own
    for part in item.parts:
        new -= _source_pairs(part.text)
    return Result(len(new) / len(own))


METRICS = (
    Metric(
        "length",
        "Words",
        "surface",
        each(_length),
        direction="neither",
        high=None,
        variant="words",
        scores_empty=True,
    ),
    Metric(
        "compression",
        "Compression",
        "surface",
        each(_compression),
        inputs=("source",),
        direction="neither",
        high=None,
        variant="source words per word",
    ),
    Metric(
        "novel_bigrams",
        "New word pairs",
        "surface",
        each(_novel_bigrams),
        inputs=("source",),
        direction="neither",
        variant="distinct pairs|caseless|no punctuation",
    ),
)
