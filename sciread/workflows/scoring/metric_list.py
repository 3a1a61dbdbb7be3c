"""Every metric that can be chosen, with what it needs and whether that is here."""

from typing import NamedTuple

from sciread.errors import MissingExtraError, SciReadError
from sciread.metrics import table
from sciread.metrics.base import Metric
from sciread.models import loading


class MetricListing(NamedTuple):
    metric: str
    family: str
    inputs: str
    better: str
    range: str
    model: str
    download: str
    state: str


def list_metrics() -> tuple[list[MetricListing], list[str]]:
    """The entries, and the lines to print below them."""
    metrics = list(table.BUILT_IN.values())
    notes = [
        "* is chosen by its own name only, not by its family's.",
        "judge_protocol has the chat model answer the protocol's questions, stored as model labels.",
        *(f"Preset {name}: {', '.join(members)}" for name, members in table.PRESETS.items()),
    ]
    for name in table.plugin_names():
        try:
            metrics.append(table.find(name))
        except SciReadError as error:
            notes.append(str(error))
    notes += {how: None for metric in metrics if metric.missing and (how := metric.missing())}
    if not loading.installed():
        notes.append(str(MissingExtraError("models", "A metric with a model")))
    families = list(dict.fromkeys(metric.family for metric in metrics))
    metrics.sort(key=lambda metric: (families.index(metric.family), metric.by_name_only))
    return [_entry(metric) for metric in metrics], notes


def _entry(metric: Metric) -> MetricListing:
    low = "-inf" if metric.low is None else f"{metric.low:g}"
    high = "inf" if metric.high is None else f"{metric.high:g}"
    return MetricListing(
        metric.name + "*" * metric.by_name_only,
        metric.family,
        ", ".join(metric.inputs) or "-",
        metric.direction,
        f"{low} to {high}",
        metric.model.name if metric.model else "-",
        f"{metric.model.megabytes:,} MB" if metric.model else "-",
        _state(metric),
    )


def _state(metric: Metric) -> str:
    if metric.chat:
        return "needs --endpoint"
    if metric.missing and metric.missing():
        return "not installed"
    if metric.model is None:
        return "ready"
    if not loading.installed():
        return "not installed"
    return "ready" if loading.downloaded(metric.model.name) else "not downloaded"
