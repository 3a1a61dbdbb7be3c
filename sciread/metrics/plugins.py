"""Metrics from users' own packages, through the entry point group `sciread.metrics`.

The entry point names any object with a `score` function, so a plugin imports nothing of sciread.
"""

from functools import partial
from importlib.metadata import entry_points
from typing import Any

from sciread.errors import SciReadError
from sciread.metrics.base import (
    Metric,
    MetricInput,
    MetricResult,
    MetricSettings,
    combine_references,
    per_item,
)

_GROUP = "sciread.metrics"
_INPUTS = ("reference", "source", "title", "abstract", "introduction", "tldr")
_DIRECTIONS = ("higher", "lower", "neither")


def names() -> list[str]:
    """The names of all installed plug-in metrics, without importing any."""
    return sorted(entry_points(group=_GROUP).names)


def load(name: str) -> Metric:
    """Import the plug-in of this name and check what it declares."""
    found = list(entry_points(group=_GROUP, name=name))
    if len(found) != 1:
        raise SciReadError(
            f"The metric {name} must come from exactly one installed package, not {len(found)}."
        )
    entry = found[0]
    try:
        plugin = entry.load()
        inputs, direction, (low, high) = tuple(plugin.inputs), plugin.direction, plugin.range
        if not set(inputs) <= set(_INPUTS):
            raise ValueError(f"its inputs must be a list of some of {', '.join(_INPUTS)}")
        if direction not in _DIRECTIONS:
            raise ValueError(f"its direction must be one of {', '.join(_DIRECTIONS)}")
        package = f"{entry.dist.name} {entry.dist.version}" if entry.dist else entry.value
        return Metric(
            name,
            str(getattr(plugin, "title", name)),
            "plugin",
            per_item(partial(_score, plugin.score, inputs)),
            inputs=inputs,
            direction=direction,
            low=None if low is None else float(low),
            high=None if high is None else float(high),
            variant="|".join(filter(None, (package, str(getattr(plugin, "signature", ""))))),
            plugin=True,
        )
    except Exception as error:
        raise SciReadError(f"The metric {name} ({entry.value}) could not be loaded: {error}") from error


def _score(score: Any, inputs: tuple[str, ...], item: MetricInput, settings: MetricSettings) -> MetricResult:
    texts = {name: "\n\n".join(item.texts(name)) for name in inputs}
    if "reference" not in inputs:
        return _result(score(item.text, **texts))
    results = [_result(score(item.text, **{**texts, "reference": text})) for text in item.references]
    return combine_references(results, settings.references)


def _result(given: Any) -> MetricResult:
    """The result for what a plug-in returned: a number or None, alone or with a note."""
    value, note = given if isinstance(given, tuple) else (given, "")
    if value is None:
        return MetricResult(None, str(note) or "the metric gave no value")
    return MetricResult(float(value), str(note))
