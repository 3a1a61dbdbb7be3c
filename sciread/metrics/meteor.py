"""METEOR with NLTK's values: exact, stem and WordNet matches. Each word's synonyms are looked up once."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

from sciread.metrics import wordnet
from sciread.metrics.base import Metric, MetricInput, MetricResult, Settings, combine, each
from sciread.metrics.words import WORDS_KEPT, normalised, stem, tokens_13a, usable_references

_ALPHA, _BETA, _GAMMA = 0.9, 3.0, 0.5
Words = dict[int, str]
"""Those that are not matched yet, by position."""


@lru_cache(maxsize=WORDS_KEPT)
def _synonyms(word: str) -> tuple[str, ...]:
    return tuple({word, *(name for name in wordnet.synonyms(word) if "_" not in name)})


def _match(output: Words, reference: Words, by_meaning: bool = False) -> set[tuple[int, int]]:
    """From the end backwards, each word takes the last free one that fits. Both leave their texts."""
    free = defaultdict(list)
    for there, word in reference.items():
        free[word].append(there)
    matches = set()
    for here, word in reversed(list(output.items())):
        if by_meaning and (fitting := list(filter(free.get, _synonyms(word)))):
            word = max(fitting, key=lambda name: free[name][-1])
        if places := free.get(word):
            there = places.pop()
            matches.add((here, there))
            del output[here], reference[there]
    return matches


def _meteor(output: Sequence[str], reference: Sequence[str]) -> float:
    left = [dict(enumerate(map(str.lower, words))) for words in (output, reference)]
    matches = _match(left[0], left[1])
    # As in NLTK, the synonyms are those of the stems.
    left = [{place: stem(word) for place, word in words.items()} for words in left]
    matches |= _match(left[0], left[1]) | _match(left[0], left[1], by_meaning=True)
    if not matches:
        return 0.0
    precision, recall = len(matches) / len(output), len(matches) / len(reference)
    mean = precision * recall / (_ALPHA * precision + (1 - _ALPHA) * recall)
    chunks = sum((here - 1, there - 1) not in matches for here, there in matches)
    return float((1 - _GAMMA * (chunks / len(matches)) ** _BETA) * mean)


def _score(item: MetricInput, settings: Settings) -> MetricResult:
    references = usable_references(item)
    if isinstance(references, MetricResult):
        return references
    output = tokens_13a(normalised(item.text))
    values = (_meteor(output, tokens_13a(normalised(text))) for text in references)
    return combine([MetricResult(value) for value in values], settings.references)


METRICS = (
    Metric(
        "meteor",
        "METEOR",
        "lexical",
        each(_score),
        inputs=("reference",),
        variant="nltk|13a|NFKC",
        detail=lambda settings, task: f"WordNet {wordnet.version()}",
        missing=wordnet.missing,
    ),
)
