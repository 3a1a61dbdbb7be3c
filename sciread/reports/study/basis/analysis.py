"""What the sections of one report share: the data, the options, and results that several of them use."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from sciread.records.labels import LabelKind
from sciread.records.protocol import Question
from sciread.reports.document import Block, Paragraph, ReportRow
from sciread.reports.options import ReportOptions
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.data import MetricScores, StudyData
from sciread.reports.study.basis.design import Design
from sciread.reports.study.basis.option_answers import SeveralAnswers
from sciread.reports.study.basis.pair_answers import PairAnswers, is_preference
from sciread.stats.estimate import Bools
from sciread.stats.resampling import Resampling

T = TypeVar("T")


@dataclass
class SectionContent:
    """What a section adds to the report."""

    lists: dict[str, list[ReportRow]] = field(default_factory=dict)
    blocks: list[Block] = field(default_factory=list)
    findings: list[Paragraph] = field(default_factory=list)
    """Sentences for the top of the report."""

    def add_answer(self, question: str, text: str, table: str = "") -> None:
        """Adds one of the answers that open the report, with the name of the table that bears it out."""
        self.findings.append(Paragraph(text, "finding", question, table))

    def add_finding(self, text: str) -> None:
        """Adds a further result to the top of the report, below the answers and the warnings."""
        self.findings.append(Paragraph(text, "finding"))

    def add_warning(self, text: str) -> None:
        """Adds a warning to the top of the report."""
        self.findings.append(Paragraph(text, "warning"))

    def add_paragraph(self, text: str) -> None:
        """Adds text to the section itself."""
        self.blocks.append(Paragraph(text))


class Analysis:
    """A study's data and a report's options, with a cache of the results that sections share."""

    def __init__(self, data: StudyData, options: ReportOptions) -> None:
        self.data, self.options = data, options
        self.resampling = Resampling(options.resamples, options.seed)
        self._results: dict[Callable[[Analysis], Any], Any] = {}
        self._designs: dict[Answers, Design] = {}

    def once(self, compute: Callable[[Analysis], T]) -> T:
        """The result of `compute(self)`, cached by the function."""
        if compute not in self._results:
            self._results[compute] = compute(self)
        result: T = self._results[compute]
        return result

    @property
    def is_brief(self) -> bool:
        """Whether this is the short report, whose tables leave out what few readers need."""
        return not self.options.sections

    @cached_property
    def questions(self) -> Sequence[Question]:
        """The protocol's questions that the options choose."""
        chosen = self.options.questions
        return [each for each in self.data.protocol.questions if not chosen or each.name in chosen]

    @property
    def rests_on_preferences(self) -> bool:
        """Whether people compare outputs in pairs, and no question puts them on a scale."""
        return any(map(is_preference, self.questions)) and not any(each.ordered for each in self.questions)

    @property
    def ranks_nothing(self) -> bool:
        """Whether no question says which output is better, so that no number of labels would."""
        return not any(each.ordered or is_preference(each) for each in self.questions)

    @cached_property
    def asked(self) -> Sequence[Answers]:
        """The labels of each chosen question, if it has any or not."""
        return [
            (PairAnswers if is_preference(each) else SeveralAnswers if each.multiple else Answers)(
                self.data, each, self.options.consensus
            )
            for each in self.questions
        ]

    @cached_property
    def answers(self) -> Sequence[Answers]:
        """The chosen questions that a person has answered, but for free text, which is in no statistic."""
        return [
            each
            for each in self.asked
            if not each.question.text and any(map(len, (each.given, each.independent, each.adjudicated)))
        ]

    @cached_property
    def parts(self) -> Sequence[Answers]:
        """`answers` as agreement takes them: a question of several options is a yes or no to each."""
        return [part for answers in self.answers for part in answers.parts]

    @cached_property
    def pairs(self) -> Sequence[PairAnswers]:
        """The chosen questions that ask which of two outputs is better, answered or not."""
        return [each for each in self.asked if isinstance(each, PairAnswers)]

    @cached_property
    def on_single_outputs(self) -> Sequence[Answers]:
        """The `answers` that are not about pairs, so that each label belongs to one system."""
        return [each for each in self.answers if each not in self.pairs]

    def design(self, answers: Answers) -> Design:
        if answers not in self._designs:
            self._designs[answers] = Design(answers)
        return self._designs[answers]

    def in_task(self, task: str) -> Bools:
        """Which outputs are of a task."""
        return np.asarray(self.data.outputs.task == self.data.tasks.index(task))

    def human_scores(self, answers: Answers, task: str) -> MetricScores:
        """A question's values for the outputs of a task that count, in the shape of a metric."""
        return answers.as_metric(task, np.where(self.in_task(task), self.design(answers).values, np.nan))

    @cached_property
    def tasks(self) -> Sequence[str]:
        """The tasks that have outputs here."""
        return [self.data.tasks[task] for task in np.unique(self.data.outputs.task)]

    def metrics(self, task: str) -> list[MetricScores]:
        """The task's metrics that give each output a value, so not corpus BLEU."""
        return [metric for metric in self.data.metrics if metric.task == task and metric.counts is None]

    def human_measures(self, task: str) -> list[tuple[Answers, MetricScores]]:
        """Each ordered question with values in the task, and those values in the shape of a metric."""
        measures = self.once(_human_measures)
        return [(answers, measure) for answers, measure in measures if measure.task == task]

    @cached_property
    def groups(self) -> Sequence[tuple[str, Analysis]]:
        """An analysis for each value of `--by`."""
        group = self.data.outputs.group
        return [
            (name, Analysis(self.data.take(group == code), self.options))
            for code, name in enumerate(self.data.groups)
        ]

    @property
    def groups_or_whole(self) -> Sequence[tuple[str, Analysis]]:
        """`groups`, or without `--by` this analysis as one unnamed group."""
        return self.groups or [("", self)]

    @cached_property
    def blind(self) -> Analysis:
        """This analysis on the labels that were given with scores hidden."""
        data = self.data.blind()
        kinds: tuple[LabelKind, ...] = ("independent", "adjudication")
        all_blind = len(data.earlier) == len(self.data.earlier) and all(
            len(data.labels.of_kind(kind)) == len(self.data.labels.of_kind(kind)) for kind in kinds
        )
        return self if all_blind else Analysis(data, self.options)

    def task_suffix(self, task: str) -> str:
        """The task in brackets, to follow a title. Empty if the study has only one task."""
        return f" ({task})" if len(self.data.tasks) > 1 else ""


def _human_measures(analysis: Analysis) -> list[tuple[Answers, MetricScores]]:
    measures = (
        (answers, analysis.human_scores(answers, task))
        for task in analysis.tasks
        for answers in analysis.answers
        if answers.question.ordered
    )
    return [(answers, measure) for answers, measure in measures if not np.isnan(measure.values).all()]
