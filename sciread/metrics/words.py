"""Words and stems for the lexical metrics. Each word and each recent text is worked out once."""

import unicodedata
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from itertools import chain
from typing import Any

from sciread.metrics import porter
from sciread.metrics.base import MetricInput, MetricResult

WORD_CACHE_SIZE = 60_000
# Where words average more characters than this, the script puts no spaces between them.
_MAX_MEAN_WORD_CHARS = 12


def normalised(text: str) -> str:
    """The text in NFKC, so that a PDF's ligature does not break "efficient" in two."""
    return unicodedata.normalize("NFKC", text)


stem = lru_cache(maxsize=WORD_CACHE_SIZE)(porter.stem)


@cache
def _tokenizer_13a() -> Callable[[str], str]:
    from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

    tokenizer: Callable[[str], str] = Tokenizer13a()
    return tokenizer


@lru_cache(maxsize=WORD_CACHE_SIZE)
def _split_13a(word: str) -> tuple[str, ...]:
    return (word,) if word.isalnum() else tuple(_tokenizer_13a()(word).split())


def tokens_13a(text: str) -> list[str]:
    """sacrebleu's tokens. Its rules never look past a space, so they are applied to each word once.

    That also keeps whole texts out of sacrebleu's own cache, which holds 65,536 of them.
    """
    joined = text.rstrip().replace("<skipped>", "").replace("-\n", "")
    return list(chain.from_iterable(map(_split_13a, joined.split())))


def has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def unreadable_reason(text: str) -> str | None:
    """Why a metric that finds words by their spaces cannot read a text, or None if it can."""
    if not has_words(text):
        return "has no words"
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    if beyond_ascii > _MAX_MEAN_WORD_CHARS and beyond_ascii > _MAX_MEAN_WORD_CHARS * len(text.split()):
        return "has no spaces between its words"
    return None


def usable_references(item: MetricInput) -> list[str] | MetricResult:
    """The references that such a metric can read, or why the output cannot be scored."""
    if reason := unreadable_reason(item.text):
        return MetricResult(None, f"the output {reason}")
    usable = [text for text in item.references if not unreadable_reason(text)]
    return usable or MetricResult(None, f"the reference {unreadable_reason(item.references[0])}")


def overlap(one: Mapping[Any, int], other: Mapping[Any, int]) -> int:
    """The clipped count of what two tallies have in common."""
    common = one.keys() & other.keys()
    return sum(map(min, map(one.__getitem__, common), map(other.__getitem__, common)))
