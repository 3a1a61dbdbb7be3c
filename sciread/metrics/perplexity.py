"""Perplexity under a causal language model, with a window that advances by half its size."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from sciread.metrics.base import DefaultModel, Metric, MetricInput, MetricResult, MetricSettings
from sciread.models import batching, loading

_MAX_WINDOW_TOKENS = 1024


def _windows(length: int, size: int) -> Iterator[tuple[int, int, int]]:
    """Where each window starts, where its tokens that no earlier one scored start, and where it ends."""
    start, scored = 0, 1
    while scored < length:
        end = min(start + size, length)
        yield start, scored, end
        start, scored = start + size // 2, end


def _score(items: Sequence[MetricInput], settings: MetricSettings) -> list[MetricResult]:
    import torch

    tokenizer, model, limit = loading.load_once(loading.load, settings.model, "AutoModelForCausalLM")

    def losses(batch: dict[str, Any]) -> Any:
        logits = model(**batch, use_cache=False).logits
        loss = torch.nn.functional.cross_entropy
        return [
            loss(row[:-1], ids[1:], reduction="none").cpu()
            for row, ids in zip(logits, batch["input_ids"], strict=True)
        ]

    tokens = {item.text: batching.token_ids(tokenizer, item.text) for item in items}
    size = min(limit, _MAX_WINDOW_TOKENS)
    spans = [(text, *window) for text, ids in tokens.items() for window in _windows(len(ids), size)]
    rows = [{"input_ids": tokens[text][start:end]} for text, start, _, end in spans]
    totals = dict.fromkeys(tokens, 0.0)
    for (text, start, first, end), found in zip(
        spans, batching.run_in_batches(rows, 0, losses, 2 * size), strict=True
    ):
        totals[text] += float(found[first - start - 1 : end - start - 1].double().sum())
    return [
        MetricResult(math.exp(totals[item.text] / (len(tokens[item.text]) - 1)), "", 1.0)
        if len(tokens[item.text]) > 1
        else MetricResult(None, "the output has fewer than two tokens")
        for item in items
    ]


METRICS = (
    Metric(
        "perplexity",
        "Perplexity",
        "narrative",
        _score,
        direction="lower",
        low=1.0,
        high=None,
        variant=f"window up to {_MAX_WINDOW_TOKENS}|stride half",
        model=DefaultModel("openai-community/gpt2", 550),
    ),
)
