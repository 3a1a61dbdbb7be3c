"""SummaC-ZS by sentences: each claim's best entailment minus its worst contradiction, averaged."""

from collections.abc import Sequence
from functools import cache, lru_cache, partial

from sciread.metrics.base import Metric, MetricInput, MetricResult, Model, Settings, windowed
from sciread.models.nli import CONTRADICTION, ENTAILMENT, classifier
from sciread.text.sentences import split_sentences

# The summac package's limits.
_TOO_SHORT = 10
_SOURCE_SENTENCES = 100
_PAIR_TOKENS = 500


@lru_cache(maxsize=64)
def _sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in split_sentences(text) if end - start > _TOO_SHORT]


def _claims(item: MetricInput) -> dict[int, str]:
    numbered = enumerate(item.output.claims, 1)
    return {number: item.text[start:end] for number, (start, end) in numbered if end - start > _TOO_SHORT}


def _score(
    items: Sequence[MetricInput], settings: Settings, most: int | None = _SOURCE_SENTENCES
) -> list[MetricResult]:
    model = classifier(settings.model)
    size = cache(model.size)
    sources = [[sentence for part in item.parts for sentence in _sentences(part.text)] for item in items]
    claims = [_claims(item) for item in items]
    pairs = [
        (premise, claim)
        for source, own in zip(sources, claims, strict=True)
        for claim in own.values()
        for premise in source[:most]
    ]
    probabilities = model.classify(pairs, _PAIR_TOKENS)
    results, start = [], 0
    for source, own in zip(sources, claims, strict=True):
        if not own or not source:
            name = "source" if own else "output"
            results.append(
                MetricResult(None, f"the {name} has no sentence of more than {_TOO_SHORT} characters")
            )
            continue
        end = start + len(own) * len(source[:most])
        best = probabilities[start:end].reshape(len(own), -1, 3).max(axis=1)
        start = end
        values = best[:, ENTAILMENT].astype(float) - best[:, CONTRADICTION]
        note = f"lowest: claim {list(own)[values.argmin()]} ({values.min():.2f})" if len(own) > 1 else ""
        room, longest = model.room(_PAIR_TOKENS), max(map(size, own.values()))
        read = sum(min(size(premise), max(room - longest, 0)) for premise in source[:most])
        results.append(MetricResult(float(values.mean()), note, read / max(1, sum(map(size, source)))))
    return results


_SUMMAC = Metric(
    "summac",
    "SummaC-ZS",
    "faithfulness",
    _score,
    inputs=("source",),
    low=-1.0,
    variant="zero-shot|sentences|entailment minus contradiction",
    model=Model("FacebookAI/roberta-large-mnli", 1430),
)
METRICS = (_SUMMAC, windowed(_SUMMAC, partial(_score, most=None)))
