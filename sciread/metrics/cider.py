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

from sciread.metrics.base import Metric, MetricInput, MetricResult, Settings, each
from sciread.metrics.words import WORDS_KEPT, fault, has_words, normalised, tokens_13a, usable_references

Hashes = NDArray[np.uint64]
_ORDERS = 4
_SIGMA = 6.0
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_SHELF_STARTS = np.arange(1, 16, dtype=np.uint64) << np.uint64(60)
_HELD = 2_000_000


class ReferenceStatistics(NamedTuple):
    size: int
    """How many sets of references it has."""
    digest: str
    ngrams: Hashes
    """Sorted. Only those in two or more sets: one set weighs the same as none."""
    frequencies: NDArray[np.uint32]


class _Counted(NamedTuple):
    length: int
    ngrams: Hashes
    counts: NDArray[np.intp]


@lru_cache(maxsize=WORDS_KEPT)
def _hash(token: str) -> bytes:
    return (
        hashlib.blake2b(token.encode(errors="replace"), digest_size=8).digest() if has_words(token) else b""
    )


@lru_cache(maxsize=256)
def _count(text: str) -> _Counted:
    """The lowest two bits of each hash give the n-gram's order."""
    words = np.frombuffer(b"".join(map(_hash, tokens_13a(normalised(text).lower()))), "<u8")
    orders = [words]
    for n in range(1, _ORDERS):
        shorter = orders[-1][:-1]
        orders.append((shorter ^ (shorter >> np.uint64(29))) * _MIXER + words[n:])
    tagged = [hashes & ~np.uint64(3) | np.uint64(n) for n, hashes in enumerate(orders)]
    return _Counted(len(words), *np.unique(np.concatenate(tagged), return_counts=True))


class _Tally:
    """Counts on disk, in sixteen ranges of hashes, so that memory holds one range at a time."""

    def __init__(self, files: ExitStack) -> None:
        self._shelves: list[IO[bytes]] = [
            files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            for _ in range(len(_SHELF_STARTS) + 1)
        ]
        self._held: list[Hashes] = []
        self._held_size = self._size = self._digest = 0

    def add(self, references: Sequence[str]) -> None:
        ngrams = np.unique(np.concatenate([_count(text).ngrams for text in references]))
        self._size += 1
        # A sum, so that the order of the papers does not matter.
        self._digest += int.from_bytes(hashlib.blake2b(ngrams.tobytes(), digest_size=8).digest())
        self._held.append(ngrams)
        self._held_size += len(ngrams)
        if self._held_size > _HELD:
            self._shelve()

    def _shelve(self) -> None:
        if self._held:
            ngrams = np.sort(np.concatenate(self._held))
            for shelf, part in zip(
                self._shelves, np.split(ngrams, ngrams.searchsorted(_SHELF_STARTS)), strict=True
            ):
                shelf.write(part.tobytes())
        self._held, self._held_size = [], 0

    def corpus(self) -> ReferenceStatistics:
        self._shelve()
        ngrams, frequencies = [], []
        for shelf in self._shelves:
            shelf.seek(0)
            distinct, counts = np.unique(np.frombuffer(shelf.read(), np.uint64), return_counts=True)
            ngrams.append(distinct[counts > 1])
            frequencies.append(counts[counts > 1].astype(np.uint32))
        return ReferenceStatistics(
            self._size, f"{self._digest % 2**40:010x}", np.concatenate(ngrams), np.concatenate(frequencies)
        )


def survey(items: Iterable[MetricInput]) -> dict[str, ReferenceStatistics]:
    """Each task's corpus. A paper's references count once, however many systems wrote for it."""
    tallies: dict[str, _Tally] = {}
    paper, seen = "", set[tuple[str, ...]]()
    with ExitStack() as files:
        for item in items:
            if item.paper.key != paper:
                paper, seen = item.paper.key, set()
            task = item.output.task
            if (key := (task, *item.references)) not in seen:
                seen.add(key)
                if references := [text for text in item.references if not fault(text)]:
                    if task not in tallies:
                        tallies[task] = _Tally(files)
                    tallies[task].add(references)
        return {task: tally.corpus() for task, tally in tallies.items()}


def _weights(counted: _Counted, corpus: ReferenceStatistics) -> NDArray[np.float64]:
    frequencies: NDArray[Any] = np.ones(len(counted.ngrams))
    if len(corpus.ngrams):
        places = corpus.ngrams.searchsorted(counted.ngrams).clip(max=len(corpus.ngrams) - 1)
        frequencies = np.where(corpus.ngrams[places] == counted.ngrams, corpus.frequencies[places], 1.0)
    weights: NDArray[np.float64] = counted.counts * np.log(corpus.size / frequencies)
    return weights


def _by_order(ngrams: Hashes, values: NDArray[np.float64]) -> NDArray[Any]:
    return np.bincount((ngrams & np.uint64(3)).astype(np.intp), values, _ORDERS)


def _score(item: MetricInput, settings: Settings) -> MetricResult:
    references = usable_references(item)
    if isinstance(references, MetricResult):
        return references
    corpus: ReferenceStatistics | None = settings.survey.get(item.output.task)
    if corpus is None or corpus.size < 2:
        return MetricResult(
            None, "CIDEr weighs words across papers, and only one has a reference for this task"
        )
    output = _count(item.text)
    own = _weights(output, corpus)
    total = 0.0
    for reference in map(_count, references):
        theirs = _weights(reference, corpus)
        common, here, there = np.intersect1d(output.ngrams, reference.ngrams, True, return_indices=True)
        products = _by_order(common, np.minimum(own[here], theirs[there]) * theirs[there])
        norms = np.sqrt(_by_order(output.ngrams, own**2) * _by_order(reference.ngrams, theirs**2))
        penalty = math.exp(-((output.length - reference.length) ** 2) / (2 * _SIGMA**2))
        total += float((products / np.where(norms > 0, norms, 1.0)).mean()) * penalty
    return MetricResult(10 * total / len(references))


def _detail(settings: Settings, task: str) -> str:
    corpus = settings.survey.get(task)
    return f"corpus of {corpus.size} #{corpus.digest}" if corpus else "no corpus"


METRICS = (
    Metric(
        "cider",
        "CIDEr",
        "lexical",
        each(_score),
        inputs=("reference",),
        high=10.0,
        variant="CIDEr-D|13a|NFKC|caseless|no punctuation",
        detail=_detail,
        combines=False,
        survey=survey,
    ),
)
