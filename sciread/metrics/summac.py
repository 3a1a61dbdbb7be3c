"""SummaC-ZS by sentences: each claim's best entailment minus its worst contradiction, averaged."""

from collections.abc import Sequence
from functools import cache, lru_cache, partial

from sciread.metrics.base import DefaultModel, Metric, MetricInput, MetricResult, MetricSettings, windowed
from sciread.metrics.claims import reading, statements
from sciread.models.nli import CONTRADICTION, ENTAILMENT, classifier
from sciread.text.sentences import split_sentences
from sciread.text.statements import read_source

# The summac package's limits.
_MAX_IGNORED_CHARS = 10
_MAX_SOURCE_SENTENCES = 100
_MAX_PAIR_TOKENS = 500


@lru_cache(maxsize=64)
def _sentences(text: str) -> list[str]:
    sentences = (read_source(text, *span).text for span in split_sentences(text))
    return [each for each in sentences if len(each) > _MAX_IGNORED_CHARS]


def _claims(item: MetricInput) -> dict[int, str]:
    return {number: text for number, text in statements(item).items() if len(text) > _MAX_IGNORED_CHARS}


def _score(
    items: Sequence[MetricInput], settings: MetricSettings, max_sentences: int | None = _MAX_SOURCE_SENTENCES
) -> list[MetricResult]:
    model = classifier(settings.model)
    count_tokens = cache(model.size)
    sources = [[sentence for part in item.parts for sentence in _sentences(part.text)] for item in items]
    claims = [_claims(item) for item in items]
    pairs = [
        (premise, claim)
        for source, item_claims in zip(sources, claims, strict=True)
        for claim in item_claims.values()
        for premise in source[:max_sentences]
    ]
    probabilities = model.classify(pairs, _MAX_PAIR_TOKENS)
    results, start = [], 0
    for source, item_claims in zip(sources, claims, strict=True):
        if not item_claims or not source:
            name = "source" if item_claims else "output"
            results.append(
                MetricResult(None, f"the {name} has no sentence of more than {_MAX_IGNORED_CHARS} characters")
            )
            continue
        end = start + len(item_claims) * len(source[:max_sentences])
        best = probabilities[start:end].reshape(len(item_claims), -1, 3).max(axis=1)
        start = end
        values = best[:, ENTAILMENT].astype(float) - best[:, CONTRADICTION]
        note = (
            f"lowest: claim {list(item_claims)[values.argmin()]} ({values.min():.2f})"
            if len(item_claims) > 1
            else ""
        )
        room, longest = model.room(_MAX_PAIR_TOKENS), max(map(count_tokens, item_claims.values()))
        tokens_read = sum(
            min(count_tokens(premise), max(room - longest, 0)) for premise in source[:max_sentences]
        )
        results.append(
            MetricResult(float(values.mean()), note, tokens_read / max(1, sum(map(count_tokens, source))))
        )
    return results


_SUMMAC = Metric(
    "summac",
    "SummaC-ZS",
    "faithfulness",
    _score,
    inputs=("source",),
    low=-1.0,
    variant="zero-shot|sentences|entailment minus contradiction",
    model=DefaultModel("FacebookAI/roberta-large-mnli", 1430),
    reading=lambda item: reading(item, item.texts("source")),
)
METRICS = (_SUMMAC, windowed(_SUMMAC, partial(_score, max_sentences=None)))
