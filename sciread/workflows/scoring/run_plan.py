"""What a run of `score` is asked for, which of those metrics can start, and what became of them."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace

from sciread.conversation import ChatSettings
from sciread.errors import SciReadError
from sciread.metrics import choices, registry
from sciread.metrics.base import CombineRule, Metric, MetricSettings
from sciread.metrics.choices import MetricChoice
from sciread.models import loading
from sciread.progress import Notify
from sciread.records.scope import EVERYTHING, Scope
from sciread.store.connection import StoreError
from sciread.workflows.scoring.missing_scores import Tally

JUDGE_PROTOCOL = "judge_protocol"
"""Chosen like a metric, but the chat model's answers to the protocol are stored as labels."""


@dataclass(frozen=True)
class ScoreOptions:
    """The options of `sciread score`."""

    metrics: Sequence[str] = ("default",)
    scope: Scope = EVERYTHING
    references: CombineRule = "max"
    models: Sequence[tuple[str, str]] = ()
    """From --metric-model: a metric or family, and the model to use for it."""
    trust_code: bool = False
    workers: int | None = None
    cluster: str = ""
    """The address of a Dask scheduler, if any."""
    chat: ChatSettings = field(default_factory=ChatSettings)
    embedding_endpoint: str = ""
    """The server that gives `embedding_similarity` its embeddings, if any."""
    embedding_model: str = ""
    """The model for that metric: the server's name for it, or without a server a hub name or folder."""


@dataclass
class ScoreOutcome:
    """What `score_study` did."""

    outputs: int = 0
    """How many are in scope."""
    tallies: dict[str, Tally] = field(default_factory=dict)
    stopped: dict[str, list[str]] = field(default_factory=dict)
    """The metrics that could not start or finish, by the cause. The others still ran."""
    labels: str = ""
    """What the judge did with the protocol's questions."""
    dropped: int = 0
    """Stale scores, in scope or not, that gave way when the study first had reasoning or tokens set aside."""
    with_reasoning: list[str] = field(default_factory=list)
    """The metrics that were not chosen, and have scores for which reasoning or tokens were read."""

    @contextmanager
    def stopping(self, *names: str) -> Iterator[None]:
        """Let a refusal in the block stop only these metrics, and note it. The study's own trouble ends the run."""
        try:
            yield
        except StoreError:
            raise
        except SciReadError as error:
            self.stopped.setdefault(str(error), []).extend(names)
            for name in names:
                self.tallies.pop(name, None)


class RunPlan:
    """The metrics of a run. A mistake in the options is refused, and a metric that lacks something is noted."""

    def __init__(self, options: ScoreOptions, outcome: ScoreOutcome, notify: Notify) -> None:
        self._options, self._outcome, self._notify = options, outcome, notify
        protocol = registry.fold_name(JUDGE_PROTOCOL)
        names = [name for name in options.metrics if registry.fold_name(name) != protocol]
        self.judges_protocol = len(names) < len(options.metrics)
        self.metrics = self._selected(names)
        self._models = choices.named_models(self.metrics, self._model_pairs())
        if options.chat.dry_run:
            self.metrics = [metric for metric in self.metrics if metric.chat]
            if not (self.metrics or self.judges_protocol):
                raise SciReadError("--dry-run estimates chat requests, and these metrics make none.")

    def _selected(self, names: Sequence[str]) -> list[Metric]:
        metrics = []
        for name in registry.expand(names):
            with self._outcome.stopping(name):  # A plug-in may not load.
                metrics.append(registry.find(name))
        if not self._options.chat.wanted:
            by_name = registry.expand([name for name in names if not registry.is_preset(name)])
            if any(metric.chat and metric.name not in by_name for metric in metrics):
                self._notify("The judge's scores are left out, because no --endpoint names a chat server.")
                metrics = [metric for metric in metrics if not metric.chat or metric.name in by_name]
        return metrics

    def _model_pairs(self) -> list[tuple[str, str]]:
        """The pairs of --metric-model, after those that --embedding-model stands for."""
        endpoint, model = self._options.embedding_endpoint, self._options.embedding_model
        servable = [metric.name for metric in self.metrics if metric.servable]
        if (endpoint or model) and not servable:
            option = "--embedding-endpoint" if endpoint else "--embedding-model"
            raise SciReadError(f"{option} is for embedding_similarity, which --metrics does not have.")
        return [*((name, model) for name in servable if model), *self._options.models]

    def _is_served(self, metric: Metric) -> bool:
        return metric.servable and bool(self._options.embedding_endpoint)

    def local_choices(self, settings: MetricSettings) -> list[MetricChoice]:
        """The metrics that ask no server, and whose needs are installed."""
        ready = []
        for metric in self.metrics:
            if not metric.chat and not self._is_served(metric):
                with self._outcome.stopping(metric.name):
                    if metric.model and not self._options.cluster:
                        unless = "Without --embedding-endpoint, a" if metric.servable else "A"
                        loading.require(f"{unless} metric with a model")
                    if metric.missing and (how := metric.missing()):
                        raise SciReadError(how)
                    ready.append(metric)
        models = [(metric.name, self._models[metric.name]) for metric in ready if metric.name in self._models]
        return choices.choose(ready, settings, models)

    def served_choices(self, settings: MetricSettings, stack: ExitStack) -> list[MetricChoice]:
        """The metrics that --embedding-endpoint answers for. `stack` closes the connections."""
        names_by_model: dict[str, list[str]] = {}
        for metric in filter(self._is_served, self.metrics):
            names_by_model.setdefault(self._models.get(metric.name, ""), []).append(metric.name)
        chosen = []
        for model, names in names_by_model.items():
            from sciread.services.embeddings import EmbeddingServer

            with self._outcome.stopping(*names):
                endpoint, timeout = self._options.embedding_endpoint, self._options.chat.timeout
                server = stack.enter_context(closing(EmbeddingServer(endpoint, model, timeout, self._notify)))
                chosen += [
                    MetricChoice(name, replace(settings, model=server.name, server=server)) for name in names
                ]
        return chosen
