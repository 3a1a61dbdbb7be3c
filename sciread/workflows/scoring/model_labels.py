"""Have the chat model answer the protocol. Its labels are of kind "model", apart from people's."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sciread.conversation import Chat
from sciread.metrics import judge_pairs, judge_protocol
from sciread.metrics.base import ONLY_REASONING, MetricInput
from sciread.metrics.judge_protocol import MAX_UNITS_PER_REQUEST, Judged
from sciread.progress import Progress, no_progress
from sciread.records.labels import Label
from sciread.records.protocol import Question
from sciread.records.scope import Scope
from sciread.records.units import Place, Unit, UnitKind
from sciread.store import imports, labels, outputs, pairs, pairs_in_use, points
from sciread.store.connection import Store
from sciread.store.points import PaperTask, Points
from sciread.text.display import count
from sciread.workflows import late_answers
from sciread.workflows.chat import FailureCounts
from sciread.workflows.pair_work import all_pairs
from sciread.workflows.study import connect, protocol_of

_UNNAMED_MODEL = "To leave out what a model has answered already, name it with --model."


class _Job(NamedTuple):
    """One request, or the two of a pair."""

    name: str
    """What a message calls its output or pair."""
    question: Question
    ask: Callable[[], Judged]
    label_count: int
    """How many labels it gives if it is answered."""
    points: Mapping[PaperTask, Points] = {}
    """The key points that its labels name."""


class _JudgeRun:
    """Finds what a model has yet to answer, and stores its answers."""

    def __init__(self, store: Store, chat: Chat) -> None:
        self._store, self._chat, self._protocol = store, chat, protocol_of(store)
        self._pair_questions = self._protocol.questions_on(UnitKind.PAIR)
        self._follows_people = bool(self._pair_questions) and pairs_in_use.has_any(store)
        self._has_texts = not imports.is_ratings_only(store)
        self._failed = FailureCounts()
        self._label_count = self._pair_count = 0

    def jobs(self, scope: Scope) -> Iterator[tuple[int, _Job]]:
        """Each job, with the number of outputs that are dealt with once it is done."""
        done = 0
        for paper, group in outputs.by_paper(self._store, scope):
            items = {
                each.key: MetricInput(paper, each, source_choice=self._protocol.source) for each in group
            }
            own = labels.of_outputs(self._store, items, self._chat.model)
            given = {label.place: label for label in own if label.kind == "model"}
            for item in items.values():
                done += 1
                yield from ((done, job) for job in self._output_jobs(item, given))
            if self._pair_questions:
                yield from ((done, job) for job in self._pair_jobs(items, given))

    def _output_jobs(self, item: MetricInput, given: Mapping[Place, Label]) -> Iterator[_Job]:
        output = item.output
        questions = [question for question in self._protocol.questions if question.unit is not UnitKind.PAIR]
        if questions and item.is_only_reasoning:
            self._failed.add(ONLY_REASONING, output.id)
            return
        for question in questions:
            is_on_points = question.unit is UnitKind.POINT
            texts = points.of_task(self._store, output.paper, output.task) if is_on_points else ()
            if is_on_points and not any(texts):
                self._failed.add("no key points to ask about", output.id)
                continue
            if question.is_support and not item.parts:
                self._failed.add("no source to check the claims against", output.id)
                continue
            missing = [
                number
                for number in judge_protocol.units_to_ask(item, question, len(texts))
                if not _is_answered(given, question.unit.unit(output.key, number), item, question)
            ]
            for start in range(0, len(missing), MAX_UNITS_PER_REQUEST):
                numbers = missing[start : start + MAX_UNITS_PER_REQUEST]
                ask = partial(
                    judge_protocol.answer,
                    self._chat,
                    item,
                    question,
                    numbers,
                    self._protocol.guidelines,
                    texts,
                )
                named = {PaperTask(output.paper, output.task): texts} if texts else {}
                yield _Job(output.id, question, ask, len(numbers), named)

    def _pair_jobs(self, items: Mapping[str, MetricInput], given: Mapping[Place, Label]) -> Iterator[_Job]:
        """The jobs on the pairs among one paper's outputs."""
        contestants = pairs.contestants(self._store, items)
        in_use = pairs_in_use.among(self._store, items) if self._follows_people else None
        for pair in all_pairs(contestants.values()):
            if in_use is not None and pair.either_way not in in_use:
                continue
            self._pair_count += 1
            first, second = (items[key] for key in pair.outputs)
            name, item = pair.name(first.output.id, second.output.id), judge_pairs.shared_input(first, second)
            is_equal = contestants[pair.output].digest == contestants[pair.other].digest
            if not self._has_texts:
                self._failed.add("no texts to compare", name)
                continue
            if not is_equal and (first.is_only_reasoning or second.is_only_reasoning):
                self._failed.add(ONLY_REASONING, name)
                continue
            for question in self._pair_questions:
                if all(_is_answered(given, unit, item, question) for unit in (pair, pair.turned)):
                    continue
                ask = partial(
                    judge_pairs.compare, self._chat, first, second, question, self._protocol.guidelines
                )
                tie = partial(judge_pairs.tie_unasked, self._chat, pair, question)
                yield _Job(name, question, tie if is_equal else ask, len(pair.outputs))

    def keep(self, job: _Job, judged: Judged) -> None:
        """Store a job's labels and fix the points that they name, unless this is a dry run."""
        store, name = self._store, f"{job.name}, {job.question.name}"
        if judged.failure:
            self._failed.add_failure(name, judged.failure)
        if self._chat.dry_run:
            is_unsent = judged.failure and judged.failure.failure == "dry_run"
            self._label_count += job.label_count if is_unsent else len(judged.labels)
        if self._chat.dry_run or not judged.labels:
            return
        with store.write():
            points.fix(store, job.points)
            if points.fixed(store, job.points) != job.points:
                self._failed.add("the key points were changed meanwhile", name)
                return
            self._label_count += len(
                labels.append(store, late_answers.admit(store, job.question, judged.labels))
            )

    def lines(self, is_model_named: bool) -> Iterator[str]:
        """What happened, or after a dry run what would."""
        added = count(self._label_count, "new model label")
        whose = f" under the name {self._chat.model}." if is_model_named else f". {_UNNAMED_MODEL}"
        yield f"judge_protocol: {'a real run would add ' * self._chat.dry_run}{added}{whose}"
        if self._pair_questions:
            which = (
                "that people have answered or are assigned"
                if self._follows_people
                else "of each paper and task"
            )
            yield f"It takes all pairs {which}: {self._pair_count:,}, each in both orders."
        yield from self._failed.lines("Not answered")


def _is_answered(given: Mapping[Place, Label], unit: Unit, item: MetricInput, question: Question) -> bool:
    label = given.get(Place(unit, question.name))
    return label is not None and judge_protocol.is_current(label, item, question)


def label_with_judge(
    study: Path, scope: Scope, chat: Chat, progress: Progress = no_progress, is_model_named: bool = True
) -> str:
    """Ask what is still unanswered. Returns what happened, in a few lines. Only a dry run may name no model."""
    with connect(study) as store:
        run, total = _JudgeRun(store, chat), outputs.count(store, scope)
        progress(0, total)
        for done, job, judged in chat.each(lambda each: (*each, each[1].ask()), run.jobs(scope)):
            run.keep(job, judged)
            progress(done, total)
    return "\n".join(run.lines(is_model_named))
