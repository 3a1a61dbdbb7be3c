"""Perplexity under a causal language model, with a window that advances by half its size."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from statistics import fmean
from typing import Any

from sciread.metrics.base import DefaultModel, Metric, MetricInput, MetricResult, MetricSettings
from sciread.metrics.sciig import as_sciig
from sciread.models import batching, loading

_MAX_WINDOW_TOKENS = 1024
_SCIIG_WITHOUT_TOKENS = 1000.0
"""The value that SciIG's code puts in its mean for an empty output."""


def _windows(length: int, size: int) -> Iterator[tuple[int, int, int]]:
    """Where each window starts, where its tokens that no earlier one scored start, and where it ends."""
    start, scored = 0, 1
    while scored < length:
        end = min(start + size, length)
        yield start, scored, end
        start, scored = start + size // 2, end


def _score(items: Sequence[MetricInput], settings: MetricSettings, sciig: bool = False) -> list[MetricResult]:
    import torch

    tokenizer, model, limit = loading.load_once(loading.load, settings.model, "AutoModelForCausalLM")

    def losses(batch: dict[str, Any]) -> Any:
        logits = model(**batch, use_cache=False).logits
        loss = torch.nn.functional.cross_entropy
        return [
            loss(row[:-1], ids[1:], reduction="none").cpu()
            for row, ids in zip(logits, batch["input_ids"], strict=True)
        ]

    size = min(limit, _MAX_WINDOW_TOKENS)
    whole = {item.text: batching.token_ids(tokenizer, item.text) for item in items}
    tokens = {text: ids[:size] if sciig else ids for text, ids in whole.items()}
    spans = [(text, *window) for text, ids in tokens.items() for window in _windows(len(ids), size)]
    rows = [{"input_ids": tokens[text][start:end]} for text, start, _, end in spans]
    by_token: dict[str, list[float]] = {text: [] for text in tokens}
    for (text, start, first, end), found in zip(
        spans, batching.run_in_batches(rows, 0, losses, 2 * size), strict=True
    ):
        by_token[text] += found[first - start - 1 : end - start - 1].tolist()

    def result(text: str) -> MetricResult:
        own = by_token[text]
        if sciig and not tokens[text]:
            return MetricResult(_SCIIG_WITHOUT_TOKENS)
        if not own:
            return MetricResult(None, "the output has fewer than two tokens")
        if sciig:
            # Their first step counts the text's first token too, at the mean loss of that step's others.
            own = [fmean(own[: size // 2 - 1]), *own]
        return MetricResult(math.exp(fmean(own)), "", len(tokens[text]) / len(whole[text]))

    return [result(item.text) for item in items]


_STANDARD = Metric(
    "perplexity",
    "Perplexity",
    "narrative",
    _score,
    direction="lower",
    low=1.0,
    high=None,
    variant=f"window up to {_MAX_WINDOW_TOKENS}|stride half",
    model=DefaultModel("openai-community/gpt2", 550),
)
METRICS = (
    _STANDARD,
    as_sciig(_STANDARD, partial(_score, sciig=True), f"first {_MAX_WINDOW_TOKENS} tokens|step half"),
)
