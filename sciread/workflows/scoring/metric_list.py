"""Every metric that can be chosen, with what it needs and whether that is here."""

from typing import Literal, NamedTuple

from sciread.errors import MissingExtraError, SciReadError
from sciread.metrics import registry
from sciread.metrics.base import Metric
from sciread.models import loading

_State = Literal["ready", "needs --endpoint", "needs a server", "not installed", "not downloaded"]


class MetricListing(NamedTuple):
    """A metric's row in `sciread metrics`, as it is printed."""

    metric: str
    family: str
    inputs: str
    better: str
    range: str
    model: str | None
    download: str | None
    state: _State


def list_metrics() -> tuple[list[MetricListing], list[str]]:
    """A row for each metric, by family, and the notes to print below them."""
    metrics = list(registry.BUILT_IN.values())
    notes = [
        "* is chosen by its own name only, not by its family's.",
        "embedding_similarity takes its model from --embedding-endpoint, or a local one from --embedding-model.",
        "judge_protocol has the chat model answer the protocol's questions, stored as model labels.",
        *(f"Preset {name}: {', '.join(members)}" for name, members in registry.PRESETS.items()),
    ]
    for name in registry.plugin_names():
        try:
            metrics.append(registry.find(name))
        except SciReadError as error:
            notes.append(str(error))
    install_hints = (metric.missing() for metric in metrics if metric.missing)
    notes += dict.fromkeys(filter(None, install_hints))
    if not loading.installed():
        notes.append(str(MissingExtraError("models", "A metric with a model")))
    families = list(dict.fromkeys(metric.family for metric in metrics))
    metrics.sort(key=lambda metric: (families.index(metric.family), metric.by_name_only))
    return [_listing(metric) for metric in metrics], notes


def _listing(metric: Metric) -> MetricListing:
    low = "-inf" if metric.low is None else f"{metric.low:g}"
    high = "inf" if metric.high is None else f"{metric.high:g}"
    return MetricListing(
        f"{metric.name}*" if metric.by_name_only else metric.name,
        metric.family,
        ", ".join(metric.inputs) or "-",
        metric.direction,
        f"{low} to {high}",
        metric.model.name if metric.model else None,
        f"{metric.model.megabytes:,} MB" if metric.model else None,
        _state(metric),
    )


def _state(metric: Metric) -> _State:
    if metric.chat:
        return "needs --endpoint"
    if metric.missing and metric.missing():
        return "not installed"
    if metric.model is None:
        return "ready"
    if metric.model.cannot_load:
        return "needs a server"
    if not loading.installed():
        return "not installed"
    return "ready" if loading.downloaded(metric.model.name) else "not downloaded"
