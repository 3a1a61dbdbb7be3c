"""Length, compression and the share of new word pairs, which need no reference."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

from sciread.metrics.base import Metric, MetricInput, MetricResult, Settings, each
from sciread.metrics.words import normalised

# Chinese and Japanese put no spaces between words, so each of their characters counts as one.
_UNSPACED = re.compile("([\u3040-\u30ff\u3400-\u9fff])")
_NOT_ASCII = re.compile("[^\0-\x7f][^\0-\x7f]*")  # Searched for twice as fast as with a +.
_BARE_ASCII = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256)).lower()
Pair = tuple[bytes, bytes]


@lru_cache(maxsize=48)
def _size(text: str) -> int:
    return len((text if text.isascii() else _UNSPACED.sub(r" \1 ", text)).split())


@lru_cache(maxsize=4096)
def _bare(run: str) -> str:
    """Letters, digits and marks. Unlike `\\w`, this keeps Devanagari's vowel signs."""
    kept = "".join(c if unicodedata.category(c)[0] in "LNM" else " " for c in normalised(run).casefold())
    # Decomposed, because the letter of an accent may stand before the run.
    return unicodedata.normalize("NFD", _UNSPACED.sub(r" \1 ", kept))


def _pairs(text: str) -> Iterator[Pair]:
    """A full text is most of the work, so only its few characters beyond ASCII are handled in Python."""
    if not text.isascii():
        text = _NOT_ASCII.sub(lambda run: _bare(run[0]), text)
    return pairwise(text.encode().translate(_BARE_ASCII).split())


def _length(item: MetricInput, settings: Settings) -> MetricResult:
    return MetricResult(float(_size(item.text)))


def _compression(item: MetricInput, settings: Settings) -> MetricResult:
    return MetricResult(sum(_size(part.text) for part in item.parts) / _size(item.text))


def _novel_bigrams(items: Sequence[MetricInput], settings: Settings) -> list[MetricResult]:
    """Each source is read once, for the pairs of all its outputs."""
    owns = [set(_pairs(item.text)) for item in items]
    sought: dict[str, set[Pair]] = defaultdict(set)
    for item, own in zip(items, owns, strict=True):
        for part in item.parts:
            sought[part.text] |= own
    found = {text: pairs.intersection(_pairs(text)) for text, pairs in sought.items()}
    return [
        MetricResult(len(own.difference(*(found[part.text] for part in item.parts))) / len(own))
        if own
        else MetricResult(None, "the output has fewer than two words")
        for item, own in zip(items, owns, strict=True)
    ]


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
        _novel_bigrams,
        inputs=("source",),
        direction="neither",
        variant="distinct pairs|caseless|no punctuation",
    ),
)
