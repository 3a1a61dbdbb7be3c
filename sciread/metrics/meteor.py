"""METEOR with NLTK's values: exact, stem and WordNet matches. Each word's synonyms are looked up once."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from sciread.metrics import wordnet
from sciread.metrics.base import (
    Metric,
    MetricInput,
    MetricResult,
    MetricSettings,
    combine_references,
    per_item,
)
from sciread.metrics.sciig import as_sciig
from sciread.metrics.words import WORD_CACHE_SIZE, normalised, stem, tokens_13a, usable_references

_ALPHA, _BETA, _GAMMA = 0.9, 3.0, 0.5
_Unmatched = dict[int, str]
"""The words of a text that are not matched yet, by position."""


@lru_cache(maxsize=WORD_CACHE_SIZE)
def _synonyms(word: str) -> tuple[str, ...]:
    return tuple({word, *(name for name in wordnet.synonyms(word) if "_" not in name)})


def _match(output: _Unmatched, reference: _Unmatched, by_synonym: bool = False) -> set[tuple[int, int]]:
    """Pair up words, remove them from both texts, and return their positions.

    From the end backwards, each word of the output takes the last free one that fits.
    """
    free = defaultdict(list)
    for reference_position, word in reference.items():
        free[word].append(reference_position)
    matches = set()
    for output_position, word in reversed(list(output.items())):
        if by_synonym and (fitting := list(filter(free.get, _synonyms(word)))):
            word = max(fitting, key=lambda name: free[name][-1])
        if places := free.get(word):
            reference_position = places.pop()
            matches.add((output_position, reference_position))
            del output[output_position], reference[reference_position]
    return matches


def _stemmed(words: _Unmatched) -> _Unmatched:
    return {position: stem(word) for position, word in words.items()}


def _meteor(output: Sequence[str], reference: Sequence[str]) -> float:
    output_left = dict(enumerate(map(str.lower, output)))
    reference_left = dict(enumerate(map(str.lower, reference)))
    matches = _match(output_left, reference_left)
    # As in NLTK, the synonyms are those of the stems.
    output_left, reference_left = _stemmed(output_left), _stemmed(reference_left)
    matches |= _match(output_left, reference_left)
    matches |= _match(output_left, reference_left, by_synonym=True)
    if not matches:
        return 0.0
    precision, recall = len(matches) / len(output), len(matches) / len(reference)
    mean = precision * recall / (_ALPHA * precision + (1 - _ALPHA) * recall)
    chunks = sum((i - 1, j - 1) not in matches for i, j in matches)
    return float((1 - _GAMMA * (chunks / len(matches)) ** _BETA) * mean)


def _score(item: MetricInput, settings: MetricSettings) -> MetricResult:
    references = usable_references(item)
    if isinstance(references, MetricResult):
        return references
    output = tokens_13a(normalised(item.text))
    values = (_meteor(output, tokens_13a(normalised(text))) for text in references)
    return combine_references([MetricResult(value) for value in values], settings.references)


def _score_on_nltks_tokens(item: MetricInput, settings: MetricSettings) -> MetricResult:
    from nltk import word_tokenize

    output = word_tokenize(item.text)
    values = (_meteor(output, word_tokenize(text)) for text in item.references)
    return combine_references([MetricResult(value) for value in values], settings.references)


def _punkt_or_wordnet_hint() -> str:
    """How to install the sentence model of NLTK's `word_tokenize` and WordNet, or "" if both are there."""
    names = ("tokenizers/punkt_tab/english", "tokenizers/punkt_tab.zip")
    if any((folder / name).exists() for folder in wordnet.nltk_data_folders() for name in names):
        return wordnet.install_hint()
    needed = "punkt_tab wordnet" if wordnet.install_hint() else "punkt_tab"
    return f"SciIG's METEOR needs data of NLTK's. Run: python -m nltk.downloader {needed}"


_STANDARD = Metric(
    "meteor",
    "METEOR",
    "lexical",
    per_item(_score),
    inputs=("reference",),
    variant="nltk|13a|NFKC",
    detail=lambda settings, task: f"WordNet {wordnet.version()}",
    missing=wordnet.install_hint,
)
METRICS = (
    _STANDARD,
    as_sciig(
        _STANDARD, per_item(_score_on_nltks_tokens), "nltk|word_tokenize", missing=_punkt_or_wordnet_hint
    ),
)
