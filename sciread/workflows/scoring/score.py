"""Computing the scores that a study lacks. Only this process writes, a batch at a time."""

from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from sciread.conversation import Chat
from sciread.errors import SciReadError
from sciread.metrics import choices, cluster, jobs, registry
from sciread.metrics.base import Metric, MetricSettings
from sciread.metrics.choices import MetricChoice
from sciread.models import loading
from sciread.models.embedder import MINILM
from sciread.platform import processes
from sciread.progress import Notify, Progress, Stage, no_progress
from sciread.records.scope import EVERYTHING
from sciread.records.scores import Measure, Score
from sciread.store import outputs, scores
from sciread.store.connection import Store
from sciread.workflows.scoring import set_aside
from sciread.workflows.scoring.missing_scores import MissingScores, Tally, inputs_by_paper
from sciread.workflows.scoring.run_plan import JUDGE_PROTOCOL, RunPlan, ScoreOptions, ScoreOutcome
from sciread.workflows.study import connect, protocol_of

_LIGHT_BATCH_OUTPUTS = 256
_MODEL_BATCH_OUTPUTS = 32
# A worker takes about as long to start as this many outputs take to score.
_OUTPUTS_PER_WORKER = 2000


def first_scores(study: Path) -> ScoreOutcome:
    """Compute the default scores, which need no download, in this process."""
    return score_study(study, ScoreOptions(workers=1))


def score_study(
    study: Path,
    options: ScoreOptions,
    notify: Notify = lambda text: None,
    stage: Stage = lambda title: nullcontext(no_progress),
) -> ScoreOutcome:
    """Compute and store the chosen scores that the outputs in scope lack."""
    outcome = ScoreOutcome()
    plan = RunPlan(options, outcome, notify)
    with ExitStack() as stack:
        store = stack.enter_context(connect(study))
        protocol_of(store)
        outcome.outputs = outputs.count(store, options.scope)
        if not outcome.outputs:
            raise SciReadError(
                f"{study} has no outputs. Add some with `sciread import outputs` or `sciread generate`."
                if options.scope == EVERYTHING
                else f"No output of {study} is selected. Check --where and --assigned."
            )
        sets_aside = bool(plan.metrics) and set_aside.sets_aside(store)
        settings = MetricSettings(options.references, trust_code=options.trust_code, sets_aside=sets_aside)
        chosen = plan.local_choices(settings) + plan.served_choices(settings, stack)
        chat: Chat | None = None
        asking = [metric.name for metric in plan.metrics if metric.chat]
        if asking or plan.judges_protocol:
            with outcome.stopping(*asking, *[JUDGE_PROTOCOL] * plan.judges_protocol):
                from sciread.workflows.chat import open_chat

                chat = stack.enter_context(open_chat(store, options.chat, notify))
                chosen += [MetricChoice(name, replace(settings, chat=chat)) for name in asking]
        dask_client = stack.enter_context(cluster.connect(options.cluster)) if options.cluster else None
        stack.callback(loading.release)
        if sets_aside and not options.chat.dry_run:
            outcome.dropped = set_aside.carry_over(store, chosen)
            outcome.with_reasoning = set_aside.metrics_with_reasoning(store)
        if chat is not None and not chat.dry_run:
            from sciread.workflows.scoring.sampled_scores import signed_as_sent

            stack.enter_context(signed_as_sent(store, options.chat.retry_failed, notify))
        run = _Run(store, options, outcome, dask_client, notify)
        for group in choices.group_into_passes(chosen):
            others = f" and {len(group) - 1} more" if len(group) > 1 else ""
            with stage(group[0].name + others) as progress, outcome.stopping(*(each.name for each in group)):
                run.score_group(group, progress)
        if plan.judges_protocol and chat is not None:
            from sciread.workflows.scoring.model_labels import label_with_judge

            with stage(JUDGE_PROTOCOL) as progress, outcome.stopping(JUDGE_PROTOCOL):
                is_named = bool(options.chat.models or options.chat.endpoint)
                outcome.labels = label_with_judge(study, options.scope, chat, progress, is_named)
    return outcome


@dataclass
class _Run:
    """One run of `score_study`, which scores a group of metrics at a time."""

    store: Store
    options: ScoreOptions
    outcome: ScoreOutcome
    dask_client: Any
    """Of the Dask cluster, if there is one."""
    notify: Notify

    def score_group(self, group: Sequence[MetricChoice], progress: Progress) -> None:
        self._check_model(group[0])
        self._score([self._with_survey(choice) for choice in group], progress)

    def _check_model(self, choice: MetricChoice) -> None:
        """Tell of a model's download, and refuse a default that is known not to load."""
        default_model, name = choice.metric.model, choice.settings.model
        if default_model is None or choice.is_remote or loading.folder_of(name):
            return
        size = f" ({default_model.megabytes:,} MB)" if name == default_model.name else ""
        if name == default_model.name and default_model.cannot_load:
            raise SciReadError(
                f"The paper's model, {name}{size}, cannot be loaded, even with --trust-remote-code: "
                f"{default_model.cannot_load}. Name a server that has it or another with --embedding-endpoint URL, "
                f"or choose a local one, such as: --embedding-model {MINILM}"
            )
        if self.dask_client is None and not loading.downloaded(name):
            self.notify(f"{choice.name} needs {name}{size}, which is downloaded on first use.")

    def _with_survey(self, choice: MetricChoice) -> MetricChoice:
        """The choice with what its metric needs to know of the corpus, as CIDEr does.

        The corpus is the whole study, so that `--where` never changes a value.
        """
        if choice.metric.survey is None:
            return choice
        items = chain.from_iterable(inputs_by_paper(self.store, EVERYTHING, [choice]))
        return replace(choice, settings=replace(choice.settings, survey=choice.metric.survey(items)))

    def _score(self, group: Sequence[MetricChoice], progress: Progress) -> None:
        tallies, total = self.outcome.tallies, self.outcome.outputs
        tallies.update((choice.name, Tally(registry.windowed_name(choice.key))) for choice in group)
        size = _LIGHT_BATCH_OUTPUTS if _is_light(group[0].metric) else _MODEL_BATCH_OUTPUTS
        missing = MissingScores(self.store, self.options.scope, group, tallies, size)
        declared: list[Measure] = []
        # A score from an earlier corpus gives way, or each import would leave one more CIDEr behind.
        surveyed = {choice.name for choice in group if choice.metric.survey}
        outdated = [(name, signature) for name, signature in scores.measures(self.store) if name in surveyed]
        done = 0
        progress(0, total)
        with closing(self._results(group, missing)) as results:
            for found in results:
                if not self.options.chat.dry_run:
                    with self.store.write():
                        measures = missing.measures()
                        if measures != declared:
                            declared = measures
                            scores.declare(self.store, declared)
                        for score in found:
                            if outdated and score.metric in surveyed:
                                scores.drop(self.store, score.output, outdated)
                        scores.put(self.store, found)
                for score in found:
                    tallies[score.metric].add(score, new=True)
                done += len({score.output for score in found})
                progress(done + missing.up_to_date, total)

    def _results(
        self, group: Sequence[MetricChoice], missing: MissingScores
    ) -> Generator[list[Score], None, None]:
        is_remote = group[0].is_remote
        if self.dask_client is not None and not is_remote:
            yield from cluster.run(group, missing, self.dask_client, self.notify)
            return
        workers = 1 if is_remote else self._worker_count(group[0].metric)
        work = partial(jobs.run, group)
        if workers > 1:
            yield from processes.map_in_workers(
                work, missing, workers, lambda job, _: jobs.scores_of_lost_job(group, job)
            )
        else:
            yield from map(work, missing)

    def _worker_count(self, metric: Metric) -> int:
        if self.options.workers:
            return self.options.workers
        if _is_light(metric):
            return min(processes.cores(), self.outcome.outputs // _OUTPUTS_PER_WORKER)
        return 1  # A model is then loaded once, and torch uses every core.


def _is_light(metric: Metric) -> bool:
    """Whether it is a built-in metric that needs no model."""
    return not (metric.model or metric.chat or metric.plugin)
