"""Cosine similarity of whole texts: to the reference (SciZoom), and to the inputs (SciIG)."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain
from statistics import fmean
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
from sciread.metrics.sciig import as_sciig
from sciread.models import batching, loading
from sciread.models.embedder import TextEmbedder, embedder
from sciread.text.display import count


def _to_reference(
    items: Sequence[MetricInput], settings: MetricSettings, whole: bool = False
) -> list[MetricResult]:
    model: TextEmbedder = settings.server or embedder(settings.model, settings.trust_code)
    texts = list(dict.fromkeys(text for item in items for text in (item.text, *item.references)))
    found = model.read(texts, whole)
    vectors = dict(zip(texts, found.vectors, strict=True))
    shares = dict(zip(texts, found.shares_read, strict=True))

    def compare(output: str, reference: str) -> MetricResult:
        known = [share for share in (shares[output], shares[reference]) if share is not None]
        return MetricResult(_cosine(vectors[output], vectors[reference]), "", min(known, default=None))

    return against_references(items, settings, lambda pairs: [compare(*pair) for pair in pairs])


def _cosine(one: Any, other: Any) -> float:
    """The cosine of two unit vectors, kept within -1 and 1 despite rounding."""
    return max(-1.0, min(float(one @ other), 1.0))


_Contexts = dict[str, list[str]]
"""The texts that contextual relevance compares an output with, by the names that its note uses."""


def _works_together(item: MetricInput) -> _Contexts:
    parts = dict(item.parts)
    body = "abstract" if "abstract" in parts else "source"
    contexts = {
        "title": parts.get("title", ""),
        body: parts.get(body, ""),
        "cited works": " ".join(text for field, text in item.parts if field.startswith("related")),
    }
    return {name: [text] for name, text in contexts.items() if text}


def _works_apart(item: MetricInput) -> _Contexts:
    """As SciIG's code has them. It drops a work that lacks a field, and a paper that is left with none."""
    works = [
        f"Title: {work.title}\nAbstract: {work.abstract}\nAuthors: {', '.join(work.authors)}"
        for work in item.paper.related
        if work.is_complete
    ]
    title, abstract = item.title_and_abstract
    return {"title": [title], "abstract": [abstract], count(len(works), "cited work"): works} if works else {}


def _to_contexts(
    contexts_of: Callable[[MetricInput], _Contexts], items: Sequence[MetricInput], settings: MetricSettings
) -> list[MetricResult]:
    import torch

    tokenizer, model, limit = loading.load_once(loading.load, settings.model)
    before, after = batching.special_tokens(tokenizer)
    room = limit - len(before) - len(after)
    contexts = [contexts_of(item) for item in items]
    compared = [list(chain(*group.values())) for group in contexts]
    texts = dict.fromkeys(chain((item.text for item in items), *compared))
    tokens = {text: batching.token_ids(tokenizer, text) for text in texts}

    def pool(batch: dict[str, Any]) -> Any:
        sums = (model(**batch)[0] * batch["attention_mask"][..., None]).sum(1)
        return torch.nn.functional.normalize(sums, dim=-1).cpu()

    rows = [{"input_ids": [*before, *ids[:room], *after]} for ids in tokens.values()]
    vectors = dict(zip(tokens, batching.run_in_batches(rows, tokenizer.pad_token_id, pool), strict=True))
    results = []
    for item, group, others in zip(items, contexts, compared, strict=True):
        if not others:
            results.append(MetricResult(None, "no related paper has a title, an abstract and authors"))
            continue
        cosines = {text: _cosine(vectors[item.text], vectors[text]) for text in others}
        longest = max(1, *(len(tokens[text]) for text in (item.text, *others)))
        note = ", ".join(f"{name} {fmean(cosines[text] for text in own):.3f}" for name, own in group.items())
        value = sum(cosines[text] for text in others) / len(others)
        results.append(MetricResult(value, note, min(1.0, room / longest)))
    return results


_EMBEDDING = Metric(
    "embedding_similarity",
    "Embedding similarity",
    "semantic",
    _to_reference,
    inputs=("reference",),
    low=-1.0,
    variant="cosine",
    model=DefaultModel("nvidia/NV-Embed-v2", 15700, cannot_load="its own code needs transformers 4"),
    servable=True,
)
_RELEVANCE = Metric(
    "contextual_relevance",
    "Contextual relevance",
    "semantic",
    partial(_to_contexts, _works_together),
    inputs=("source",),
    low=-1.0,
    variant="mean pooling|title, abstract, cited works",
    model=DefaultModel("allenai/longformer-base-4096", 600),
)
METRICS = (
    _EMBEDDING,
    windowed(_EMBEDDING, partial(_to_reference, whole=True)),
    _RELEVANCE,
    as_sciig(
        _RELEVANCE,
        partial(_to_contexts, _works_apart),
        "mean pooling|title, abstract, each complete cited work",
        inputs=("source", "related"),
    ),
)
