"""Length, compression and the share of new word pairs, which need no reference."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from sciread.metrics.base import Metric, MetricInput, MetricResult, MetricSettings, per_item
from sciread.metrics.words import normalised

# Chinese and Japanese put no spaces between words, so each of their characters counts as one.
_UNSPACED = re.compile("([\u3040-\u30ff\u3400-\u9fff])")
_NOT_ASCII = re.compile("[^\0-\x7f][^\0-\x7f]*")  # Searched for twice as fast as with a +.
_ASCII_WORD_TABLE = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256)).lower()
_Bigram = tuple[bytes, bytes]


@lru_cache(maxsize=48)
def _count_words(text: str) -> int:
    return len((text if text.isascii() else _UNSPACED.sub(r" \1 ", text)).split())


@lru_cache(maxsize=4096)
def _word_characters(run: str) -> str:
    """The run with spaces for all but letters, digits and marks.

    Unlike `\\w`, this keeps Devanagari's vowel signs.
    """
    kept = "".join(c if unicodedata.category(c)[0] in "LNM" else " " for c in normalised(run).casefold())
    # Decomposed, because the letter of an accent may stand before the run.
    return unicodedata.normalize("NFD", _UNSPACED.sub(r" \1 ", kept))


def _bigrams(text: str) -> Iterator[_Bigram]:
    """The text's pairs of neighbouring words, without case or punctuation.

    A full text is most of the work, so only its few characters beyond ASCII are handled in Python.
    """
    if not text.isascii():
        text = _NOT_ASCII.sub(lambda run: _word_characters(run[0]), text)
    return pairwise(text.encode().translate(_ASCII_WORD_TABLE).split())


def _length(item: MetricInput, settings: MetricSettings) -> MetricResult:
    return MetricResult(float(_count_words(item.text)))


def _compression(item: MetricInput, settings: MetricSettings) -> MetricResult:
    return MetricResult(sum(_count_words(part.text) for part in item.parts) / _count_words(item.text))


def _novel_bigrams(items: Sequence[MetricInput], settings: MetricSettings) -> list[MetricResult]:
    """The share of each output's bigrams that its source lacks.

    Each source is read once, for the pairs of all its outputs.
    """
    output_bigrams = [set(_bigrams(item.text)) for item in items]
    sought: dict[str, set[_Bigram]] = defaultdict(set)
    for item, bigrams in zip(items, output_bigrams, strict=True):
        for part in item.parts:
            sought[part.text] |= bigrams
    found = {text: pairs.intersection(_bigrams(text)) for text, pairs in sought.items()}
    return [
        MetricResult(len(bigrams.difference(*(found[part.text] for part in item.parts))) / len(bigrams))
        if bigrams
        else MetricResult(None, "the output has fewer than two words")
        for item, bigrams in zip(items, output_bigrams, strict=True)
    ]


METRICS = (
    Metric(
        "length",
        "Words",
        "surface",
        per_item(_length),
        direction="neither",
        high=None,
        variant="words",
        scores_empty=True,
    ),
    Metric(
        "compression",
        "Compression",
        "surface",
        per_item(_compression),
        inputs=("source",),
        direction="neither",
        high=None,
        variant="source words per word",
    ),
    Metric(
        "novel_bigrams",
        "New word pairs",
        "surface",
        _novel_bigrams,
        inputs=("source",),
        direction="neither",
        variant="distinct pairs|caseless|no punctuation",
    ),
)
