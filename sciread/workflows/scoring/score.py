"""Computing the scores that a study lacks. Only this process writes, a batch at a time."""

from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from sciread.conversation import ChatSettings
from sciread.errors import SciReadError
from sciread.metrics import choices, cluster, jobs, table
from sciread.metrics.base import Combine, Metric, Settings
from sciread.metrics.choices import Choice
from sciread.models import loading
from sciread.models.embedder import MINILM
from sciread.platform import processes
from sciread.progress import Notify, Progress, Stage, no_progress
from sciread.records.scope import EVERYTHING, Scope
from sciread.records.scores import Measure, Score
from sciread.store import outputs, scores
from sciread.store.connection import Store, StoreError
from sciread.workflows.scoring.missing_scores import Missing, Tally, items_by_paper
from sciread.workflows.study import connect, protocol_of

JUDGE_PROTOCOL = "judge_protocol"
"""Chosen like a metric, but the chat model's answers to the protocol are stored as labels."""
_LEXICAL_BATCH, _MODEL_BATCH = 256, 32
# A worker takes about as long to start as this many outputs take to score.
_OUTPUTS_PER_WORKER = 2000


@dataclass(frozen=True)
class ScoreOptions:
    metrics: Sequence[str] = ("default",)
    scope: Scope = EVERYTHING
    references: Combine = "max"
    models: Sequence[tuple[str, str]] = ()
    trust_code: bool = False
    workers: int | None = None
    cluster: str = ""
    chat: ChatSettings = field(default_factory=ChatSettings)


@dataclass
class ScoreOutcome:
    outputs: int
    tallies: dict[str, Tally] = field(default_factory=dict)
    stopped: list[tuple[list[str], str]] = field(default_factory=list)
    """The metrics that could not run, and why. The others still did."""
    labels: str = ""
    """What the judge did with the protocol's questions."""


def first_scores(study: Path) -> ScoreOutcome:
    """The scores that need no download, in this process."""
    return score_study(study, ScoreOptions(workers=1))


def score_study(
    study: Path,
    request: ScoreOptions,
    notify: Notify = lambda text: None,
    stage: Stage = lambda title: nullcontext(no_progress),
) -> ScoreOutcome:
    names = [name for name in request.metrics if table.folded(name) != table.folded(JUDGE_PROTOCOL)]
    labelling = len(names) < len(request.metrics)
    metrics = _runnable(names, request, notify)
    with ExitStack() as stack:
        store = stack.enter_context(connect(study))
        protocol_of(store)
        outcome = ScoreOutcome(outputs.count(store, request.scope))
        if not outcome.outputs:
            raise SciReadError(
                f"{study} has no outputs. Add some with `sciread import outputs` or `sciread generate`."
                if request.scope == EVERYTHING
                else f"No output of {study} is selected. Check --where and --assigned."
            )
        chosen = choices.choose(
            metrics, Settings(request.references, trust_code=request.trust_code), request.models
        )
        chat = None
        if labelling or any(metric.chat for metric in metrics):
            from sciread.workflows.chat import open_chat

            chat = stack.enter_context(open_chat(store, request.chat, notify))
            chosen = [_with(choice, chat=chat) if choice.metric.chat else choice for choice in chosen]
        if request.chat.dry_run:
            if chat is None:
                raise SciReadError("--dry-run estimates chat requests, and these metrics make none.")
            chosen = [choice for choice in chosen if choice.metric.chat]
        client = stack.enter_context(cluster.connect(request.cluster)) if request.cluster else None
        stack.callback(loading.release)
        run = _Run(store, request, outcome, client, notify)
        for group in choices.passes(chosen):
            with stage(group[0].name + (f" and {len(group) - 1} more" if group[1:] else "")) as progress:
                run.attempt(group, progress)
        if labelling and chat is not None:
            from sciread.workflows.scoring.model_labels import label_with_judge

            with stage(JUDGE_PROTOCOL) as progress:
                outcome.labels = label_with_judge(study, request.scope, chat, progress)
    return outcome


def _with(choice: Choice, **changes: Any) -> Choice:
    return replace(choice, settings=replace(choice.settings, **changes))


def _runnable(names: Sequence[str], request: ScoreOptions, notify: Notify) -> list[Metric]:
    """Refuse at once what is sure to fail."""
    metrics = table.select(names)
    if not request.chat.wanted:
        by_name = {m.name for m in table.select([n for n in names if table.folded(n) not in table.PRESETS])}
        if any(metric.chat and metric.name not in by_name for metric in metrics):
            notify("The judge's scores are left out, because no --endpoint names a chat server.")
            metrics = [metric for metric in metrics if not metric.chat or metric.name in by_name]
    for metric in metrics:
        if metric.model and not request.cluster:
            loading.require(metric.title)
        if metric.missing and (how := metric.missing()):
            raise SciReadError(how)
    return metrics


@dataclass
class _Run:
    store: Store
    request: ScoreOptions
    outcome: ScoreOutcome
    client: Any
    """Of the Dask cluster, if there is one."""
    notify: Notify

    def attempt(self, group: Sequence[Choice], progress: Progress) -> None:
        """One model that cannot be loaded does not keep the other metrics from running."""
        try:
            self._announce(group[0])
            self._score([self._surveyed(choice) for choice in group], progress)
        except StoreError:
            raise
        except SciReadError as error:
            self.outcome.stopped.append(([choice.name for choice in group], str(error)))
            for choice in group:
                self.outcome.tallies.pop(choice.name, None)

    def _announce(self, choice: Choice) -> None:
        own, name = choice.metric.model, choice.settings.model
        if own is None or loading.folder_of(name):
            return
        size = f" ({own.megabytes:,} MB)" if name == own.name else ""
        if size and own.own_code and not choice.settings.trust_code:
            raise SciReadError(
                f"The paper's model, {name}{size}, runs code from its repository. Allow that with "
                f"--trust-remote-code, or choose another, such as: --metric-model {choice.key}={MINILM}"
            )
        if self.client is None and not loading.downloaded(name):
            self.notify(f"{choice.name} needs {name}{size}, which is downloaded on first use.")

    def _surveyed(self, choice: Choice) -> Choice:
        """The corpus is the whole study, so that `--where` never changes a value."""
        if choice.metric.survey is None:
            return choice
        items = chain.from_iterable(items_by_paper(self.store, EVERYTHING, [choice]))
        return _with(choice, survey=choice.metric.survey(items))

    def _score(self, group: Sequence[Choice], progress: Progress) -> None:
        tallies, total = self.outcome.tallies, self.outcome.outputs
        tallies.update((choice.name, Tally(table.windowed_name(choice.key))) for choice in group)
        size = _LEXICAL_BATCH if _is_light(group[0].metric) else _MODEL_BATCH
        missing = Missing(self.store, self.request.scope, group, tallies, size)
        declared: list[Measure] = []
        # A score from an earlier corpus gives way, or each import would leave one more CIDEr behind.
        surveyed = {choice.name for choice in group if choice.metric.survey}
        outdated = [key for key in scores.measures(self.store) if key[0] in surveyed]
        done = 0
        progress(0, total)
        with closing(self._results(group, missing)) as results:
            for found in results:
                if not self.request.chat.dry_run:
                    with self.store.write():
                        if declared != (declared := missing.measures()):
                            scores.declare(self.store, declared)
                        for score in found:
                            if outdated and score.metric in surveyed:
                                scores.drop(self.store, score.output, outdated)
                        scores.put(self.store, found)
                for score in found:
                    tallies[score.metric].add(score, new=True)
                done += len({score.output for score in found})
                progress(done + missing.complete, total)

    def _results(self, group: Sequence[Choice], missing: Missing) -> Generator[list[Score], None, None]:
        metric = group[0].metric
        if self.client is not None and not metric.chat:
            yield from cluster.run(group, missing, self.client, self.notify)
            return
        # One process is the default for a model: it is loaded once, and torch uses every core.
        useful = min(processes.cores(), self.outcome.outputs // _OUTPUTS_PER_WORKER)
        count = 1 if metric.chat else self.request.workers or (useful if _is_light(metric) else 1)
        work = partial(jobs.run, group)
        if count > 1:
            yield from processes.map_in_workers(work, missing, count, lambda job, _: jobs.lost(group, job))
        else:
            yield from map(work, missing)


def _is_light(metric: Metric) -> bool:
    return not (metric.model or metric.chat or metric.plugin)
