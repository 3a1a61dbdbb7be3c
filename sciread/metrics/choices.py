"""A metric with the settings of one run, and the name and signature that its scores go under."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from pathlib import PurePath

from sciread.errors import SciReadError
from sciread.metrics import bertscore, registry
from sciread.metrics.base import SET_ASIDE, Metric, MetricSettings
from sciread.models import loading
from sciread.records.scores import Measure


@dataclass(frozen=True)
class MetricChoice:
    """A metric with its settings. It holds the metric by name, so that it can be sent to another process."""

    key: str
    settings: MetricSettings

    @property
    def metric(self) -> Metric:
        return registry.find(self.key)

    @property
    def is_remote(self) -> bool:
        """Whether it asks a server, and so never leaves the coordinating process."""
        return self.metric.chat or self.settings.server is not None

    @property
    def stand_in(self) -> str | None:
        """The short name of the model, if that is not the metric's own."""
        default, settings = self.metric.model, self.settings
        if default is None or (settings.model, settings.layer) == (default.name, default.layer):
            return None
        name = PurePath(settings.model).name
        return f"{name}:{settings.layer}" if settings.model == default.name else name

    @property
    def name(self) -> str:
        """The name that its scores are stored under.

        It shows a stand-in model, whose scores must not pass for the real metric's in a table.
        """
        return f"{self.key}@{self.stand_in}" if self.stand_in else self.key

    def signature(self, task: str) -> str:
        """All the settings that its values for a task depend on, as one string."""
        metric, settings = self.metric, self.settings
        parts = (
            metric.variant,
            settings.server.identity
            if settings.server
            else settings.model and loading.identity(settings.model),
            "" if settings.layer is None else f"layer {settings.layer}",
            metric.detail(settings, task) if metric.detail else "",
            f"{settings.references} of references" if self._combines else "",
            SET_ASIDE if settings.sets_aside else "",
        )
        return "|".join(filter(None, parts))

    @property
    def _combines(self) -> bool:
        return "reference" in self.metric.reads and self.metric.combines and not self.metric.chat

    def measure(self, task: str) -> Measure:
        """The description of its scores for a task that the study stores."""
        metric = self.metric
        title = f"{metric.title} with {self.stand_in}" if self.stand_in else metric.title
        signature = self.signature(task)
        return Measure(self.name, signature, title, metric.direction, metric.low, metric.high, metric.reads)


def named_models(metrics: Sequence[Metric], models: Sequence[tuple[str, str]]) -> dict[str, str]:
    """The model that the user named for each metric, by the metric's name.

    `models` pairs a metric or family with the hub name or folder to use for it. Later pairs win.
    """
    named = {}
    for name, model in models:
        meant = {metric.name for metric in registry.select([name]) if metric.model}
        users = [m.name for m in metrics if m.name in meant or m.variant_of in meant]
        option = f"--metric-model {name}={model}"
        if not users:
            raise SciReadError(f"{option}: no metric in --metrics is {name} and has a model.")
        if not model:
            raise SciReadError(f"{option}: give a hub name or a folder.")
        named.update(dict.fromkeys(users, model))
    return named


def choose(
    metrics: Sequence[Metric], common: MetricSettings, models: Sequence[tuple[str, str]] = ()
) -> list[MetricChoice]:
    """Give each metric its settings, with the model that `named_models` finds for it or else its own."""
    named = named_models(metrics, models)
    return [MetricChoice(each.name, _settings(each, common, named.get(each.name, ""))) for each in metrics]


def _settings(metric: Metric, common: MetricSettings, given: str) -> MetricSettings:
    """The common settings, with the model and layer that `given` names or else the metric's own."""
    default = metric.model
    if default is None:
        return common
    name, layer = given or default.name, None
    before, colon, after = name.rpartition(":")
    if default.layer is not None and colon and after.isdecimal():
        name, layer = before, int(after)
    if folder := loading.folder_of(name):
        name = str(folder)
    elif name == default.name.partition("/")[2]:
        name = default.name
    if default.layer is not None and layer is None:
        layer = default.layer if name == default.name else bertscore.tuned_layer(name)
    return replace(common, model=name, layer=layer)


class _Stage(IntEnum):
    """The order in which kinds of metric are run."""

    PLAIN = 0
    PLUGIN = 1
    LOCAL_MODEL = 2
    CHAT = 3


def _stage(metric: Metric) -> _Stage:
    if metric.chat:
        return _Stage.CHAT
    if metric.model:
        return _Stage.LOCAL_MODEL
    return _Stage.PLUGIN if metric.plugin else _Stage.PLAIN


def group_into_passes(choices: Sequence[MetricChoice]) -> list[list[MetricChoice]]:
    """Group the metrics that go through the study together: those with no model, then a model at a time."""
    models = [choice.settings.model for choice in choices]
    groups: dict[tuple[_Stage, int, str], list[MetricChoice]] = {}
    for choice in choices:
        metric = choice.metric
        # A model that suits one kind of metric may not load for another, and a failure ends its pass.
        kind = choice.key if metric.plugin else ""
        if metric.model:
            kind = metric.model.name
        groups.setdefault((_stage(metric), models.index(choice.settings.model), kind), []).append(choice)
    return [groups[key] for key in sorted(groups)]
