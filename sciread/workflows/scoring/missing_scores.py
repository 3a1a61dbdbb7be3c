"""Streaming a study as batches of the scores that it still lacks."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sciread.metrics.base import MetricInput
from sciread.metrics.choices import Choice
from sciread.metrics.jobs import Due, ScoreJob
from sciread.records.outputs import Output
from sciread.records.scope import Scope
from sciread.records.scores import Measure, Score
from sciread.store import outputs, scores
from sciread.store.connection import Store

_PAPER_FIELDS = {
    "reference": ("reference", "introduction", "abstract", "contributions", "tldr"),
    "source": ("title", "abstract", "source", "related"),
    "system_abstract": (),
}
_FIRST_BATCH = 8


@dataclass
class Tally:
    """What became of the outputs in scope, for one metric."""

    windowed: str = ""
    """The variant that reads all of a long text, if there is one."""
    new: int = 0
    kept: int = 0
    unscored: Counter[str] = field(default_factory=Counter)
    """By reason."""
    cut: int = 0
    least_read: float = 1.0

    def add(self, score: Score, new: bool) -> None:
        if score.value is None:
            self.unscored[score.note] += 1
            return
        self.new += new
        self.kept += not new
        if score.share_read is not None and score.share_read < 1:
            self.cut += 1
            self.least_read = min(self.least_read, score.share_read)


def items_by_paper(store: Store, scope: Scope, choices: Sequence[Choice]) -> Iterator[list[MetricInput]]:
    """Each paper's outputs, with only the paper fields that these metrics read."""
    reads = {name for choice in choices for name in choice.metric.reads}
    only = {field for name in reads for field in _PAPER_FIELDS.get(name, (name,))}
    for paper, group in outputs.by_paper(store, scope, None if any(c.metric.chat for c in choices) else only):
        every = outputs.of_paper(store, paper.key) if "system_abstract" in reads else []
        yield [MetricInput(paper, output, _own_abstract(output, every)) for output in group]


def _own_abstract(output: Output, every: Sequence[Output]) -> str:
    found = [other for other in every if (other.task, other.system) == ("abstract", output.system)]
    if len(found) > 1:
        found = [other for other in found if other.extra == output.extra]
    return found[0].text if len(found) == 1 else ""


class Missing:
    """The jobs of one pass, in the order of the papers. The first are small, so that scores show early.

    A paper's outputs stay in one job where they fit, so that its reference and source are worked on once.
    """

    def __init__(
        self, store: Store, scope: Scope, choices: Sequence[Choice], tallies: dict[str, Tally], size: int
    ) -> None:
        self._store, self._scope, self._choices = store, scope, choices
        self._tallies, self._size = tallies, size
        self._signatures: dict[tuple[str, str], str] = {}
        self.complete = 0
        """How many of the outputs read so far needed nothing."""

    def __iter__(self) -> Iterator[ScoreJob]:
        job: dict[str, list[Due]] = {}
        held, size = 0, min(_FIRST_BATCH, self._size)
        for items in items_by_paper(self._store, self._scope, self._choices):
            found = scores.of_outputs(self._store, [item.output.key for item in items])
            stored = {(score.output, score.metric, score.signature): score for score in found}
            for item in items:
                dues = self._dues(item, stored)
                for key, due in dues.items():
                    job.setdefault(key, []).append(due)
                held += bool(dues)
                self.complete += not dues
                if held >= 2 * self._size or (held >= size and item is items[-1]):
                    yield job
                    job, held, size = {}, 0, min(2 * size, self._size)
        if job:
            yield job

    def _dues(self, item: MetricInput, stored: dict[tuple[str, str, str], Score]) -> dict[str, Due]:
        dues, task = {}, item.output.task
        hashes: dict[tuple[str, ...], str] = {}
        for choice in self._choices:
            metric = choice.metric
            if metric.tasks and task not in metric.tasks:
                continue
            if metric.reads not in hashes:
                hashes[metric.reads] = item.digest(metric.reads)
            due = Due(item, self._signature(choice, task), hashes[metric.reads])
            score = stored.get((item.output.key, choice.name, due.signature))
            if score is not None and score.inputs_hash == due.inputs_hash:
                self._tallies[choice.name].add(score, new=False)
            else:
                dues[choice.key] = due
        return dues

    def _signature(self, choice: Choice, task: str) -> str:
        if (choice.key, task) not in self._signatures:
            self._signatures[choice.key, task] = choice.signature(task)
        return self._signatures[choice.key, task]

    def measures(self) -> list[Measure]:
        """Those of the tasks met so far."""
        choices = {choice.key: choice for choice in self._choices}
        return [choices[key].measure(task) for key, task in self._signatures]
