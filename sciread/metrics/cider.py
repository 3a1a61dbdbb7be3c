"""CIDEr-D, as pycocoevalcap computes it, with n-gram weights from the study's references for the task.

N-grams are 64-bit hashes in sorted arrays: as tuples, those of 45,000 abstracts would take gigabytes.
"""

import hashlib
import math
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from functools import lru_cache
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sciread.metrics.base import Metric, MetricInput, MetricResult, MetricSettings, per_item
from sciread.metrics.words import (
    WORD_CACHE_SIZE,
    has_words,
    normalised,
    tokens_13a,
    unreadable_reason,
    usable_references,
)

_Hashes = NDArray[np.uint64]
_ORDERS = 4
_ORDER_BITS = np.uint64(3)
_SIGMA = 6.0
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_BUCKET_STARTS = np.arange(1, 16, dtype=np.uint64) << np.uint64(60)
_MAX_BUFFERED_NGRAMS = 2_000_000


class ReferenceStatistics(NamedTuple):
    """In how many of a task's sets of references each n-gram occurs."""

    size: int
    """How many sets of references it has."""
    digest: str
    ngrams: _Hashes
    """Sorted. Only those in two or more sets: one set weighs the same as none."""
    frequencies: NDArray[np.uint32]


class _NgramCounts(NamedTuple):
    length: int
    ngrams: _Hashes
    counts: NDArray[np.intp]


@lru_cache(maxsize=WORD_CACHE_SIZE)
def _hash(token: str) -> bytes:
    return (
        hashlib.blake2b(token.encode(errors="replace"), digest_size=8).digest() if has_words(token) else b""
    )


@lru_cache(maxsize=256)
def _count_ngrams(text: str) -> _NgramCounts:
    """The text's distinct n-grams, with their counts.

    The lowest two bits of each hash give the n-gram's order.
    """
    words = np.frombuffer(b"".join(map(_hash, tokens_13a(normalised(text).lower()))), "<u8")
    orders = [words]
    for n in range(1, _ORDERS):
        shorter = orders[-1][:-1]
        orders.append((shorter ^ (shorter >> np.uint64(29))) * _MIXER + words[n:])
    tagged = [hashes & ~_ORDER_BITS | np.uint64(n) for n, hashes in enumerate(orders)]
    return _NgramCounts(len(words), *np.unique(np.concatenate(tagged), return_counts=True))


class _FrequencyCounter:
    """Gathers `ReferenceStatistics`.

    It counts on disk, in sixteen ranges of hashes, so that memory holds one range at a time.
    """

    def __init__(self, files: ExitStack) -> None:
        self._buckets: list[IO[bytes]] = [
            files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            for _ in range(len(_BUCKET_STARTS) + 1)
        ]
        self._buffer: list[_Hashes] = []
        self._buffered_ngrams = self._size = self._digest = 0

    def add(self, references: Sequence[str]) -> None:
        ngrams = np.unique(np.concatenate([_count_ngrams(text).ngrams for text in references]))
        self._size += 1
        # A sum, so that the order of the papers does not matter.
        self._digest += int.from_bytes(hashlib.blake2b(ngrams.tobytes(), digest_size=8).digest())
        self._buffer.append(ngrams)
        self._buffered_ngrams += len(ngrams)
        if self._buffered_ngrams > _MAX_BUFFERED_NGRAMS:
            self._flush()

    def _flush(self) -> None:
        if self._buffer:
            ngrams = np.sort(np.concatenate(self._buffer))
            for bucket, part in zip(
                self._buckets, np.split(ngrams, ngrams.searchsorted(_BUCKET_STARTS)), strict=True
            ):
                bucket.write(part.tobytes())
        self._buffer, self._buffered_ngrams = [], 0

    def corpus(self) -> ReferenceStatistics:
        self._flush()
        ngrams, frequencies = [], []
        for bucket in self._buckets:
            bucket.seek(0)
            distinct, counts = np.unique(np.frombuffer(bucket.read(), np.uint64), return_counts=True)
            ngrams.append(distinct[counts > 1])
            frequencies.append(counts[counts > 1].astype(np.uint32))
        return ReferenceStatistics(
            self._size, f"{self._digest % 2**40:010x}", np.concatenate(ngrams), np.concatenate(frequencies)
        )


def survey(items: Iterable[MetricInput]) -> dict[str, ReferenceStatistics]:
    """Each task's corpus. A paper's references count once, however many systems wrote for it."""
    counters: dict[str, _FrequencyCounter] = {}
    paper, seen = "", set[tuple[str, ...]]()
    with ExitStack() as files:
        for item in items:
            if item.paper.key != paper:
                paper, seen = item.paper.key, set()
            task = item.output.task
            key = (task, *item.references)
            if key in seen:
                continue
            seen.add(key)
            if references := [text for text in item.references if not unreadable_reason(text)]:
                if task not in counters:
                    counters[task] = _FrequencyCounter(files)
                counters[task].add(references)
        return {task: counter.corpus() for task, counter in counters.items()}


def _tf_idf(counted: _NgramCounts, corpus: ReferenceStatistics) -> NDArray[np.float64]:
    frequencies: NDArray[Any] = np.ones(len(counted.ngrams))
    if len(corpus.ngrams):
        places = corpus.ngrams.searchsorted(counted.ngrams).clip(max=len(corpus.ngrams) - 1)
        frequencies = np.where(corpus.ngrams[places] == counted.ngrams, corpus.frequencies[places], 1.0)
    weights: NDArray[np.float64] = counted.counts * np.log(corpus.size / frequencies)
    return weights


def _sum_by_order(ngrams: _Hashes, values: NDArray[np.float64]) -> NDArray[Any]:
    return np.bincount((ngrams & _ORDER_BITS).astype(np.intp), values, _ORDERS)


def _score(item: MetricInput, settings: MetricSettings) -> MetricResult:
    references = usable_references(item)
    if isinstance(references, MetricResult):
        return references
    corpus: ReferenceStatistics | None = settings.survey.get(item.output.task)
    if corpus is None or corpus.size < 2:
        return MetricResult(
            None, "CIDEr weighs words across papers, and only one has a reference for this task"
        )
    output = _count_ngrams(item.text)
    output_weights = _tf_idf(output, corpus)
    total = 0.0
    for reference in map(_count_ngrams, references):
        reference_weights = _tf_idf(reference, corpus)
        common, in_output, in_reference = np.intersect1d(
            output.ngrams, reference.ngrams, True, return_indices=True
        )
        shared = reference_weights[in_reference]
        products = _sum_by_order(common, np.minimum(output_weights[in_output], shared) * shared)
        norms = np.sqrt(
            _sum_by_order(output.ngrams, output_weights**2)
            * _sum_by_order(reference.ngrams, reference_weights**2)
        )
        penalty = math.exp(-((output.length - reference.length) ** 2) / (2 * _SIGMA**2))
        total += float((products / np.where(norms > 0, norms, 1.0)).mean()) * penalty
    return MetricResult(10 * total / len(references))


def _detail(settings: MetricSettings, task: str) -> str:
    corpus = settings.survey.get(task)
    return f"corpus of {corpus.size} #{corpus.digest}" if corpus else "no corpus"


METRICS = (
    Metric(
        "cider",
        "CIDEr",
        "lexical",
        per_item(_score),
        inputs=("reference",),
        high=10.0,
        variant="CIDEr-D|13a|NFKC|caseless|no punctuation",
        detail=_detail,
        combines=False,
        survey=survey,
    ),
)
