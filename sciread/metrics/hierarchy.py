"""SciZoom's cross-level entailment: from a system's own abstract to its TL;DR and its contributions.

A value is the share of hypotheses that got the label, so a system's mean is the paper's percentage.
A TL;DR is one hypothesis, and so is each contribution.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

from sciread.metrics.base import DefaultModel, Metric, MetricInput, MetricResult, MetricSettings
from sciread.metrics.batch_cache import BatchCache
from sciread.metrics.claims import reading, statements
from sciread.models import loading
from sciread.models.nli import classifier
from sciread.text.statements import read_source

_LABELS = ("entailment", "neutral", "contradiction")


def _classifier(name: str) -> BatchCache[tuple[str, str], Any]:
    return BatchCache(classifier(name).classify)


def _pairs(item: MetricInput) -> dict[int, tuple[str, str]]:
    """The output's (premise, hypothesis) pairs, by the number of the claim."""
    hypotheses = statements(item)
    if item.output.task != "contributions" or not hypotheses:
        is_read = hypotheses and (reading(item) or item.text != item.output.text)
        hypotheses = {1: " ".join(hypotheses.values()) if is_read else item.text}
    premise = read_source(item.system_abstract).text
    return {number: (premise, hypothesis) for number, hypothesis in hypotheses.items()}


def _score(label: int, items: Sequence[MetricInput], settings: MetricSettings) -> list[MetricResult]:
    classify = loading.load_once(_classifier, settings.model)
    numbered = list(map(_pairs, items))
    probabilities = classify([pair for own in numbered for pair in own.values()])
    results = []
    for own in numbered:
        pairs = list(own.values())
        chosen = [number for number, pair in own.items() if probabilities[pair].argmax() == label]
        if len(pairs) == 1:
            note = f"probability {probabilities[pairs[0]][label]:.2f}"
        else:
            note = f"claims {', '.join(map(str, chosen))}" if chosen else ""
        share = min(classifier(settings.model).share_read(*pair) for pair in pairs)
        results.append(MetricResult(len(chosen) / len(pairs), note, share))
    return results


METRICS = tuple(
    Metric(
        f"hierarchy_{name}",
        f"Cross-level {name}",
        "hierarchy",
        partial(_score, label),
        inputs=("system_abstract",),
        direction="higher" if name == "entailment" else "lower",
        variant="likeliest label|each contribution",
        model=DefaultModel("microsoft/deberta-large-mnli", 1620),
        tasks=("tldr", "contributions"),
        reading=lambda item: reading(item, [item.system_abstract]),
    )
    for label, name in enumerate(_LABELS)
)
