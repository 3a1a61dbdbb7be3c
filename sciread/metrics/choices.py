"""A metric with the settings of one run, and the name and signature that its scores go under."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from sciread.errors import SciReadError
from sciread.metrics import bertscore, table
from sciread.metrics.base import Metric, Settings
from sciread.models import loading
from sciread.records.scores import Measure


@dataclass(frozen=True)
class Choice:
    """Holds the metric by name, so that it can be sent to another process."""

    key: str
    settings: Settings

    @property
    def metric(self) -> Metric:
        return table.find(self.key)

    @property
    def stand_in(self) -> str:
        """The short name of the model, if that is not the metric's own."""
        own, settings = self.metric.model, self.settings
        if own is None or (settings.model, settings.layer) == (own.name, own.layer):
            return ""
        return PurePath(settings.model).name + (f":{settings.layer}" if settings.model == own.name else "")

    @property
    def name(self) -> str:
        """Another model's scores must not pass for the real metric's in a table."""
        return f"{self.key}@{self.stand_in}" if self.stand_in else self.key

    def signature(self, task: str) -> str:
        metric, settings = self.metric, self.settings
        parts = (
            metric.variant,
            settings.model and loading.identity(settings.model),
            "" if settings.layer is None else f"layer {settings.layer}",
            metric.detail(settings, task) if metric.detail else "",
            f"{settings.references} of references" if self._combines else "",
        )
        return "|".join(filter(None, parts))

    @property
    def _combines(self) -> bool:
        return "reference" in self.metric.reads and self.metric.combines and not self.metric.chat

    def measure(self, task: str) -> Measure:
        metric = self.metric
        title = f"{metric.title} with {self.stand_in}" if self.stand_in else metric.title
        signature = self.signature(task)
        return Measure(self.name, signature, title, metric.direction, metric.low, metric.high, metric.reads)


def choose(
    metrics: Sequence[Metric], common: Settings, models: Sequence[tuple[str, str]] = ()
) -> list[Choice]:
    """`models` pairs a metric or family with the hub name or folder to use for it. Later pairs win."""
    replaced = {}
    for name, model in models:
        named = {metric.name for metric in table.select([name]) if metric.model}
        users = [m.name for m in metrics if m.name in named or m.name.removesuffix("_windowed") in named]
        if not users or not model:
            cause = (
                "give a hub name or a folder"
                if users
                else f"no metric in --metrics is {name} and has a model"
            )
            raise SciReadError(f"--metric-model {name}={model}: {cause}.")
        replaced.update(dict.fromkeys(users, model))
    return [
        Choice(metric.name, _settings(metric, common, replaced.get(metric.name, ""))) for metric in metrics
    ]


def _settings(metric: Metric, common: Settings, given: str) -> Settings:
    own = metric.model
    if own is None:
        return common
    name, layer = given or own.name, None
    before, colon, after = name.rpartition(":")
    if own.layer is not None and colon and after.isdecimal():
        name, layer = before, int(after)
    if folder := loading.folder_of(name):
        name = str(folder)
    elif name == own.name.partition("/")[2]:
        name = own.name
    if own.layer is not None and layer is None:
        layer = own.layer if name == own.name else bertscore.tuned_layer(name)
    return replace(common, model=name, layer=layer)


def passes(choices: Sequence[Choice]) -> list[list[Choice]]:
    """Metrics that go through the study together: first those with no model, then one model at a time."""
    models = [choice.settings.model for choice in choices]
    groups: dict[tuple[int, int, str], list[Choice]] = {}
    for choice in choices:
        metric = choice.metric
        rank = 3 if metric.chat else 2 if metric.model else 1 if metric.plugin else 0
        # A model that suits one kind of metric may not load for another, and a failure ends its pass.
        kind = metric.model.name if metric.model else choice.key if metric.plugin else ""
        groups.setdefault((rank, models.index(choice.settings.model), kind), []).append(choice)
    return [groups[key] for key in sorted(groups)]
