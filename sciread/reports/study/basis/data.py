"""A study as columns of numbers: what every section of the report is computed from."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self, get_args

import numpy as np
from numpy.typing import NDArray

from sciread.records.labels import (
    CANT_TELL,
    LABEL_KINDS,
    NOTHING_TO_CHECK,
    Label,
    LabelKind,
    ScoresSeen,
)
from sciread.records.outputs import Output
from sciread.records.protocol import Protocol, Question
from sciread.records.scores import Direction, Measure
from sciread.records.units import Unit
from sciread.stats.estimate import Bools, Floats, Ints

SEEN: tuple[ScoresSeen, ...] = get_args(ScoresSeen)
CANT_TELL_CODE, NOTHING_TO_CHECK_CODE = -1, -2


def answer_text(question: Question, code: int) -> str:
    """The option or abstention that a code of `Labels` stands for."""
    return (
        question.options[code]
        if code >= 0
        else {CANT_TELL_CODE: CANT_TELL, NOTHING_TO_CHECK_CODE: NOTHING_TO_CHECK}[code]
    )


Texts = NDArray[np.object_]


@dataclass(frozen=True)
class Arrays:
    """Arrays of one length."""

    def take(self, keep: Bools | Ints) -> Self:
        return replace(self, **{column.name: getattr(self, column.name)[keep] for column in fields(self)})

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))


@dataclass(frozen=True)
class Outputs(Arrays):
    """Sorted by paper, task, system and id, so that no result depends on the order of import."""

    key: Texts
    id: Texts
    paper: Ints
    system: Ints
    """A place in `StudyData.systems`, as `task` and `group` are in `tasks` and `groups`."""
    task: Ints
    group: Ints
    claims: Ints
    source: Texts
    """What it was checked against, such as "abstract only"."""


@dataclass(frozen=True)
class Labels(Arrays):
    """The answers that count, sorted by question, output, claim and annotator.

    Answers that were taken back, practice and check items, and annotators who are set aside are left out.
    """

    question: Ints
    output: Ints
    claim: Ints
    annotator: Ints
    kind: Ints
    code: Ints
    """The option's place in the question, or one of the two negative codes."""
    seen: Ints
    seconds: Floats
    """NaN where the answer was not timed. A pause counts for no more than the screen's idle limit."""
    time: Floats

    def of_kind(self, kind: LabelKind) -> Labels:
        return self.take(self.kind == LABEL_KINDS.index(kind))


@dataclass(frozen=True)
class MetricScores:
    """The scores of one task, metric and signature."""

    task: str
    name: str
    """The metric's name; "rouge2 (2)" for its second signature in the task."""
    measure: Measure
    direction: Direction
    values: Floats
    """One for each output of the study; NaN where there is none."""
    share_read: Floats
    failed: Bools

    def take(self, keep: Bools) -> MetricScores:
        return replace(
            self, values=self.values[keep], share_read=self.share_read[keep], failed=self.failed[keep]
        )

    @property
    def base(self) -> str:
        """The name without its model: "summac" for "summac@MODEL"."""
        return self.measure.name.partition("@")[0]

    @property
    def sign(self) -> int:
        """Multiply by it to make higher better. A direction that is not known is taken as higher."""
        return -1 if self.direction == "lower" else 1


@dataclass(frozen=True)
class StudyData:
    title: str
    protocol: Protocol
    outputs: Outputs
    labels: Labels
    metrics: Sequence[MetricScores]
    systems: Sequence[str]
    tasks: Sequence[str]
    annotators: Sequence[str]
    groups: Sequence[str] = ()
    """The values of the `--by` field."""
    remarks: Sequence[Label] = ()
    """The whole record of every label that has a note or marked words, with or without an answer."""
    wordings: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Each question's prompts, as they were shown."""
    set_aside: int = 0
    assignment: Mapping[str, Any] = field(default_factory=dict)
    """The stored settings of `assign`."""
    notices: Sequence[str] = ()
    read_outputs: Callable[[Sequence[str]], Mapping[str, Output]] = lambda keys: {}
    """Outputs by key, with their texts."""
    more: Mapping[str, Any] = field(default_factory=dict)
    """What single sections load for themselves, by section."""

    def take(self, keep: Bools) -> StudyData:
        """The part of the study that is about some of its outputs."""
        outputs, labels = self.outputs.take(keep), self.labels.take(keep[self.labels.output])
        keys = set(outputs.key) if self.remarks else set()
        return replace(
            self,
            outputs=outputs,
            labels=replace(labels, output=(np.cumsum(keep) - 1)[labels.output]),
            metrics=[metric.take(keep) for metric in self.metrics if not np.isnan(metric.values[keep]).all()],
            remarks=[label for label in self.remarks if label.output in keys],
        )

    def blind(self) -> StudyData:
        """The study with only the labels, and adjudications, that were given with scores and flags hidden."""
        return replace(self, labels=self.labels.take(self.labels.seen == SEEN.index("no")))

    def units(self, outputs: Ints, claims: Ints) -> list[Unit]:
        """The units with these output indices and claim numbers."""
        return list(map(Unit, self.outputs.key[outputs].tolist(), claims.tolist()))
