"""Cosine similarity of whole texts: to the reference (SciZoom), and to the inputs (SciIG)."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from sciread.metrics.base import (
    DefaultModel,
    Metric,
    MetricInput,
    MetricResult,
    MetricSettings,
    against_references,
    windowed,
)
from sciread.models import batching, loading
from sciread.models.embedder import embedder


def _to_reference(
    items: Sequence[MetricInput], settings: MetricSettings, whole: bool = False
) -> list[MetricResult]:
    model = embedder(settings.model, settings.trust_code)
    texts = list(dict.fromkeys(text for item in items for text in (item.text, *item.references)))
    vectors = dict(zip(texts, model.embed_whole(texts) if whole else model.embed(texts), strict=True))
    shares = {text: 1.0 if whole else model.share_read(text) for text in texts}

    def compare(output: str, reference: str) -> MetricResult:
        share_read = min(shares[output], shares[reference])
        return MetricResult(_cosine(vectors[output], vectors[reference]), "", share_read)

    return against_references(items, settings, lambda pairs: [compare(*pair) for pair in pairs])


def _cosine(one: Any, other: Any) -> float:
    """The cosine of two unit vectors, kept within -1 and 1 despite rounding."""
    return max(-1.0, min(float(one @ other), 1.0))


def _contexts(item: MetricInput) -> dict[str, str]:
    """The inputs that contextual relevance compares the output with, by the names that its note uses."""
    parts = dict(item.parts)
    body = "abstract" if "abstract" in parts else "source"
    contexts = {
        "title": parts.get("title", ""),
        body: parts.get(body, ""),
        "cited works": " ".join(text for field, text in item.parts if field.startswith("related")),
    }
    return {name: text for name, text in contexts.items() if text}


def _to_contexts(items: Sequence[MetricInput], settings: MetricSettings) -> list[MetricResult]:
    import torch

    tokenizer, model, limit = loading.load_once(loading.load, settings.model)
    before, after = batching.special_tokens(tokenizer)
    room = limit - len(before) - len(after)
    contexts = [_contexts(item) for item in items]
    texts = dict.fromkeys(
        [item.text for item in items] + [text for group in contexts for text in group.values()]
    )
    tokens = {text: batching.token_ids(tokenizer, text) for text in texts}

    def pool(batch: dict[str, Any]) -> Any:
        sums = (model(**batch)[0] * batch["attention_mask"][..., None]).sum(1)
        return torch.nn.functional.normalize(sums, dim=-1).cpu()

    rows = [{"input_ids": [*before, *ids[:room], *after]} for ids in tokens.values()]
    vectors = dict(zip(tokens, batching.run_in_batches(rows, tokenizer.pad_token_id, pool), strict=True))
    results = []
    for item, group in zip(items, contexts, strict=True):
        cosines = {name: _cosine(vectors[item.text], vectors[text]) for name, text in group.items()}
        longest = max(1, *(len(tokens[text]) for text in (item.text, *group.values())))
        note = ", ".join(f"{name} {value:.3f}" for name, value in cosines.items())
        results.append(MetricResult(sum(cosines.values()) / len(cosines), note, min(1.0, room / longest)))
    return results


_EMBEDDING = Metric(
    "embedding_similarity",
    "Embedding similarity",
    "semantic",
    _to_reference,
    inputs=("reference",),
    low=-1.0,
    variant="cosine",
    model=DefaultModel("nvidia/NV-Embed-v2", 15700, own_code=True),
)
METRICS = (
    _EMBEDDING,
    windowed(_EMBEDDING, partial(_to_reference, whole=True)),
    Metric(
        "contextual_relevance",
        "Contextual relevance",
        "semantic",
        _to_contexts,
        inputs=("source",),
        low=-1.0,
        variant="mean pooling|title, abstract, cited works",
        model=DefaultModel("allenai/longformer-base-4096", 600),
    ),
)
