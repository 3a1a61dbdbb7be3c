"""BLEU-4: of one output as sacrebleu's `sentence_bleu`, and the counts that a system's corpus BLEU pools."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache, reduce
from itertools import chain
from operator import or_
from typing import NamedTuple

from sciread.metrics.base import (
    Metric,
    MetricInput,
    MetricResult,
    MetricSettings,
    combine_references,
    per_item,
)
from sciread.metrics.sciig import as_sciig
from sciread.metrics.words import overlap, tokens_13a, usable_references
from sciread.records import bleu_counts

_ORDERS = range(1, 5)


class _NgramCounts(NamedTuple):
    length: int
    ngrams: list[Counter[tuple[str, ...]]]


@lru_cache(maxsize=128)
def _count_ngrams(text: str) -> _NgramCounts:
    tokens = tokens_13a(text)
    return _NgramCounts(
        len(tokens), [Counter(zip(*(tokens[i:] for i in range(n)), strict=False)) for n in _ORDERS]
    )


def _matches(output: _NgramCounts, references: Sequence[_NgramCounts]) -> tuple[list[int], list[int]]:
    """For each order, how many of the output's n-grams the references have, and how many there are."""
    correct = []
    for order, own in enumerate(output.ngrams):
        allowed = reduce(or_, (reference.ngrams[order] for reference in references))
        correct.append(overlap(own, allowed))
    return correct, [max(output.length - n + 1, 0) for n in _ORDERS]


def _bleu(output: _NgramCounts, references: Sequence[_NgramCounts]) -> MetricResult:
    from sacrebleu import BLEU

    correct, total = _matches(output, references)
    lengths = (reference.length for reference in references)
    closest = min(lengths, key=lambda length: (abs(length - output.length), length))
    found = BLEU.compute_bleu(correct, total, output.length, closest, "exp", effective_order=True)
    return MetricResult(found.score)


def _score(item: MetricInput, settings: MetricSettings) -> MetricResult:
    usable = usable_references(item)
    if isinstance(usable, MetricResult):
        return usable
    output, references = _count_ngrams(item.text), [_count_ngrams(text) for text in usable]
    if settings.references == "max":
        # BLEU's own way with several references: each n-gram is clipped by its largest count in any.
        return _bleu(output, references)
    return combine_references([_bleu(output, [reference]) for reference in references], "mean")


def _corpus_counts(item: MetricInput, settings: MetricSettings) -> MetricResult:
    """No value, but a note with the counts. Of several references, `evaluate` takes the shortest one's length."""
    references = [_count_ngrams(text) for text in item.references]
    by_order = zip(*_matches(_count_ngrams(item.text), references), strict=True)
    shortest = min(reference.length for reference in references)
    return MetricResult(None, bleu_counts.note_of([*chain.from_iterable(by_order), shortest]))


_SENTENCE = Metric(
    "bleu",
    "BLEU-4",
    "lexical",
    per_item(_score),
    inputs=("reference",),
    high=100.0,
    variant="sacrebleu|sentence|13a|mixed case|exp smoothing",
)
METRICS = (
    _SENTENCE,
    as_sciig(
        _SENTENCE,
        per_item(_corpus_counts),
        "corpus|13a|mixed case|no smoothing",
        name="bleu_corpus",
        title="Corpus BLEU",
        high=1.0,
        combines=False,
    ),
)
