"""Streaming a study as batches of the scores that it still lacks."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from sciread.metrics import judge
from sciread.metrics.base import MetricInput
from sciread.metrics.choices import MetricChoice
from sciread.metrics.jobs import MissingScore, ScoreJob
from sciread.records.outputs import Output
from sciread.records.scope import Scope
from sciread.records.scores import Measure, Score
from sciread.store import outputs, scores
from sciread.store.connection import Store
from sciread.text.markup.set_aside import answer_text

_PAPER_FIELDS = {
    "reference": ("reference", "introduction", "abstract", "contributions", "tldr"),
    "source": ("title", "abstract", "source", "related"),
    "system_abstract": (),
}
"""The paper's fields behind each input that a metric reads. Any other input is the field of its name."""
_FIRST_BATCH_OUTPUTS = 8


@dataclass
class Tally:
    """What became of the outputs in scope, for one metric."""

    windowed_variant: str = ""
    """The variant that reads all of a long text, if there is one."""
    new: int = 0
    kept: int = 0
    """Scores that the study had already."""
    unscored: Counter[str] = field(default_factory=Counter)
    """By reason."""
    empty: int = 0
    """Empty outputs that this metric gives a value all the same, as SciIG's code does."""
    truncated: int = 0
    """Scores for which only a part of the text was read."""
    min_share_read: float = 1.0
    """The smallest share of a text that was read."""

    def add(self, score: Score, new: bool) -> None:
        if score.value is None and not score.is_counts:
            self.unscored[score.note] += 1
            return
        self.new += new
        self.kept += not new
        if score.share_read is not None and score.share_read < 1:
            self.truncated += 1
            self.min_share_read = min(self.min_share_read, score.share_read)


def inputs_by_paper(
    store: Store, scope: Scope, choices: Sequence[MetricChoice]
) -> Iterator[list[MetricInput]]:
    """Each paper's outputs, with only the paper fields that these metrics read."""
    reads = {name for choice in choices for name in choice.metric.reads}
    fields = {field for name in reads for field in _PAPER_FIELDS.get(name, (name,))}
    needs_all = any(choice.metric.chat for choice in choices)
    for paper, group in outputs.by_paper(store, scope, None if needs_all else fields):
        siblings = outputs.of_paper(store, paper.key) if "system_abstract" in reads else []
        yield [MetricInput(paper, output, _own_abstract(output, siblings)) for output in group]


def _own_abstract(output: Output, siblings: Sequence[Output]) -> str:
    """The abstract that the output's system wrote for the same paper. Empty unless exactly one fits."""
    found = [other for other in siblings if (other.task, other.system) == ("abstract", output.system)]
    if len(found) > 1:
        found = [other for other in found if other.extra == output.extra]
    return answer_text(found[0].text) if len(found) == 1 else ""


class MissingScores:
    """The jobs of one pass, in the order of the papers. The first are small, so that scores show early.

    A paper's outputs stay in one job where they fit, so that its reference and source are worked on once.
    """

    def __init__(
        self,
        store: Store,
        scope: Scope,
        choices: Sequence[MetricChoice],
        tallies: dict[str, Tally],
        batch_size: int,
    ) -> None:
        self._store, self._scope, self._choices = store, scope, choices
        self._tallies, self._batch_size = tallies, batch_size
        self._signatures: dict[tuple[str, str], str] = {}
        self.up_to_date = 0
        """How many of the outputs read so far needed nothing."""

    def __iter__(self) -> Iterator[ScoreJob]:
        job: dict[str, list[MissingScore]] = {}
        job_outputs, target = 0, min(_FIRST_BATCH_OUTPUTS, self._batch_size)
        for items in inputs_by_paper(self._store, self._scope, self._choices):
            found = scores.of_outputs(self._store, [item.output.key for item in items])
            stored = {(score.output, score.metric, score.signature): score for score in found}
            for item in items:
                dues = self._due_scores(item, stored)
                for key, due in dues.items():
                    job.setdefault(key, []).append(due)
                job_outputs += bool(dues)
                self.up_to_date += not dues
                if job_outputs >= 2 * self._batch_size or (job_outputs >= target and item is items[-1]):
                    yield job
                    job, job_outputs, target = {}, 0, min(2 * target, self._batch_size)
        if job:
            yield job

    def _due_scores(
        self, item: MetricInput, stored: dict[tuple[str, str, str], Score]
    ) -> dict[str, MissingScore]:
        """The scores that one output lacks, by the choice's key. Those that it has are tallied."""
        dues, task = {}, item.output.task
        hashes: dict[Hashable, str] = {}
        for choice in self._choices:
            metric = choice.metric
            if metric.tasks and task not in metric.tasks:
                continue
            if (inputs := (metric.reads, metric.reading)) not in hashes:
                hashes[inputs] = item.digest(metric)
            if metric.variant_of and item.empty_note and not item.skip_reason(metric):
                self._tallies[choice.name].empty += 1
            due = MissingScore(item, self._signature(choice, task), hashes[inputs])
            score = stored.get((item.output.key, choice.name, due.signature))
            if score is None and metric.chat:
                score = stored.get((item.output.key, choice.name, judge.as_sampled(due.signature)))
            if score is not None and score.inputs_hash == due.inputs_hash:
                self._tallies[choice.name].add(score, new=False)
            else:
                dues[choice.key] = due
        return dues

    def _signature(self, choice: MetricChoice, task: str) -> str:
        if (choice.key, task) not in self._signatures:
            self._signatures[choice.key, task] = choice.signature(task)
        return self._signatures[choice.key, task]

    def measures(self) -> list[Measure]:
        """What is measured, for the tasks met so far."""
        choices = {choice.key: choice for choice in self._choices}
        return [choices[key].measure(task) for key, task in self._signatures]
