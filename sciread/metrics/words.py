"""Words and stems for the lexical metrics. Each word and each recent text is worked out once."""

import unicodedata
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from types import SimpleNamespace
from typing import Any

from sciread.metrics import porter

WORDS_KEPT = 60_000


def normalised(text: str) -> str:
    """NFKC, so that a PDF's ligature does not break "efficient" in two."""
    return unicodedata.normalize("NFKC", text)


stem = lru_cache(maxsize=WORDS_KEPT)(porter.stem)
STEMMER = SimpleNamespace(stem=stem)
"""In the shape that rouge-score and NLTK take."""


@cache
def _tokenizer_13a() -> Callable[[str], str]:
    from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

    tokenizer: Callable[[str], str] = Tokenizer13a()
    return tokenizer


@lru_cache(maxsize=WORDS_KEPT)
def _split_13a(word: str) -> tuple[str, ...]:
    return tuple(_tokenizer_13a()(word).split())


def tokens_13a(text: str) -> list[str]:
    """sacrebleu's tokens. Its rules never look past a space, so they are applied to each word once.

    That also keeps whole texts out of sacrebleu's own cache, which holds 65,536 of them.
    """
    joined = text.rstrip().replace("<skipped>", "").replace("-\n", "")
    return [token for word in joined.split() for token in _split_13a(word)]


def has_words(text: str) -> bool:
    return any(map(str.isalnum, text))


def overlap(one: Mapping[Any, int], other: Mapping[Any, int]) -> int:
    """The clipped count of what two tallies have in common."""
    common = one.keys() & other.keys()
    return sum(map(min, map(one.__getitem__, common), map(other.__getitem__, common)))
