"""SciIG's keyphrase metrics: how many of two texts' top five KeyBERT phrases have the same stems.

Coverage is the share of the other text's phrases that the output has. Faithfulness and consistency
are the share of the output's phrases that the other text has.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from sciread.metrics.base import (
    DefaultModel,
    Metric,
    MetricInput,
    MetricResult,
    MetricSettings,
    combine_references,
    windowed,
)
from sciread.metrics.batch_cache import BatchCache
from sciread.metrics.sciig import as_sciig
from sciread.metrics.words import stem
from sciread.models import loading
from sciread.models.embedder import MINILM, Embedder, embedder

# KeyBERT holds a vector for every candidate phrase of the texts that it is given together.
_MAX_BATCH_CHARS = 150_000


class Keyphrases(NamedTuple):
    """The top phrases of one text."""

    phrases: dict[str, str]
    """The phrases as written, by their stems. Two with the same stems count once."""
    share_read: float


def _batches(texts: Sequence[str]) -> Iterator[list[str]]:
    group: list[str] = []
    size = 0
    for text in texts:
        if group and size + len(text) > _MAX_BATCH_CHARS:
            yield group
            group, size = [], 0
        group.append(text)
        size += len(text)
    yield group


def _extract(model: Embedder, whole: bool, texts: Sequence[str]) -> Iterator[Keyphrases]:
    from keybert import KeyBERT
    from keybert.backend import BaseEmbedder

    class Backend(BaseEmbedder):  # type: ignore[misc]
        def embed(self, documents: Any, verbose: bool = False) -> Any:
            return model.embed(list(documents))

    for group in _batches(texts):
        found = KeyBERT(Backend()).extract_keywords(
            group,
            keyphrase_ngram_range=(1, 3),
            stop_words="english",
            top_n=5,
            doc_embeddings=model.embed_whole(group) if whole else model.embed(group),
        )
        # KeyBERT unwraps the list of a single text, and gives one empty list if no text has a candidate.
        lists = [found] * len(group) if len(group) == 1 or not found else found
        for text, ranked in zip(group, lists, strict=True):
            phrases: dict[str, str] = {}
            for phrase, _ in ranked:
                phrases.setdefault(" ".join(map(stem, phrase.split())), phrase)
            yield Keyphrases(phrases, 1.0 if whole else model.share_read(text))


def _extractor(name: str, trust_code: bool, whole: bool) -> BatchCache[str, Keyphrases]:
    return BatchCache(partial(_extract, embedder(name, trust_code), whole), size=512)


def _united(parts: Sequence[Keyphrases]) -> Keyphrases:
    phrases = {stems: phrase for part in parts for stems, phrase in part.phrases.items()}
    return Keyphrases(phrases, min(part.share_read for part in parts))


def _overlap(
    output: Keyphrases, other: Keyphrases, against: str, coverage: bool, sciig: bool
) -> MetricResult:
    for name, text in (("output", output), (against, other)):
        if not text.phrases:
            return MetricResult(0.0 if sciig else None, f"the {name} has no keyphrases")
    counted, within = (other, output) if coverage else (output, other)
    matched = [phrase for stems, phrase in counted.phrases.items() if stems in within.phrases]
    unmatched = [phrase for stems, phrase in counted.phrases.items() if stems not in within.phrases]
    note = f"{len(matched)}/{len(counted.phrases)} matched"
    if matched:
        note += ": " + "; ".join(matched)
    if unmatched:
        note += f". Only in the {against if coverage else 'output'}: " + "; ".join(unmatched)
    return MetricResult(len(matched) / len(counted.phrases), note, min(output.share_read, other.share_read))


def _compared_with(item: MetricInput, against: str, sciig: bool) -> list[tuple[str, ...]]:
    """Each thing that the output is compared with, as the texts whose phrases are united for it."""
    if against == "reference":
        return [(text,) for text in item.references]
    return [item.title_and_abstract if sciig else (item.overview,)]


def _score(
    against: str,
    coverage: bool,
    items: Sequence[MetricInput],
    settings: MetricSettings,
    whole: bool = False,
    sciig: bool = False,
) -> list[MetricResult]:
    others = [_compared_with(item, against, sciig) for item in items]
    extract = loading.load_once(_extractor, settings.model, settings.trust_code, whole)
    found = extract(
        [text for item, own in zip(items, others, strict=True) for text in (item.text, *chain(*own))]
    )
    return [
        combine_references(
            [
                _overlap(found[item.text], _united([found[text] for text in texts]), against, coverage, sciig)
                for texts in own
            ],
            settings.references,
        )
        for item, own in zip(items, others, strict=True)
    ]


def _with_variants(name: str, title: str, family: str, against: str) -> tuple[Metric, ...]:
    score = partial(_score, against, family == "coverage")
    variant = "keybert|top 5|1-3 words|english stop words|Porter|exact"
    metric = Metric(name, title, family, score, (against,), variant=variant, model=DefaultModel(MINILM, 90))
    theirs = variant + "|title's and abstract's united" * (against == "source") + "|none scores 0"
    return (
        metric,
        windowed(metric, partial(score, whole=True)),
        as_sciig(metric, partial(score, sciig=True), theirs),
    )


METRICS = (
    *_with_variants("coverage_reference", "Reference coverage", "coverage", "reference"),
    *_with_variants("coverage_source", "Source coverage", "coverage", "source"),
    *_with_variants("keyphrase_faithfulness", "Keyphrase faithfulness", "faithfulness", "source"),
    *_with_variants("keyphrase_consistency", "Keyphrase consistency", "faithfulness", "reference"),
)
