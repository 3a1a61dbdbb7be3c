"""What the metrics share when they score as SciIG's published code does."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from sciread.metrics.base import Metric, MetricInput, MetricResult, MetricSettings, Scorer

_IN_PLACE_OF_NOTHING = "[EMPTY]"
"""What their BERTScore and BLEURT rate when a text is empty."""


def as_sciig(metric: Metric, score: Scorer, variant: str, **changes: Any) -> Metric:
    """The variant of a metric with SciIG's settings. Their means keep an empty output, so it gets a value."""

    def noting_empty(items: Sequence[MetricInput], settings: MetricSettings) -> list[MetricResult]:
        return [
            result._replace(note=item.empty_note) if item.empty_note and result.value is not None else result
            for item, result in zip(items, score(items, settings), strict=True)
        ]

    own = {
        "name": f"{metric.name}_sciig",
        "title": f"{metric.title} (SciIG)",
        "by_name_only": True,
        **changes,
    }
    signature = f"SciIG|{variant}|empty outputs count"
    return replace(
        metric, score=noting_empty, variant=signature, variant_of=metric.name, scores_empty=True, **own
    )


def cut_into_pieces(
    text: str, split: Callable[[str], Sequence[str]], join: Callable[[Any], str], size: int, step: int
) -> list[str]:
    """Stretches of `size` tokens that start `step` apart, until one reaches the end. Each is text again."""
    tokens = split(text) if text.strip() else []
    if not tokens:
        return [_IN_PLACE_OF_NOTHING]
    starts = range(0, max(len(tokens) - size, 0) + step, step)
    return [join(tokens[start : start + size]) for start in starts]
