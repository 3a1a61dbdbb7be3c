"""A study as columns of numbers: what every section of the report is computed from."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import IntEnum
from typing import Any, Literal, NamedTuple, Self, get_args

import numpy as np
from numpy.typing import NDArray

from sciread.records.labels import (
    CANT_TELL,
    FIRST_ROUND,
    LABEL_KINDS,
    NOTHING_TO_CHECK,
    Label,
    LabelKind,
    ScoresSeen,
)
from sciread.records.outputs import Output
from sciread.records.protocol import Protocol
from sciread.records.scores import Direction, Measure
from sciread.records.units import Unit, UnitKind
from sciread.reports.study.basis.provenance import Provenance
from sciread.reports.study.basis.review_data import ReviewData
from sciread.stats.estimate import Bools, Floats, Ints

SCORES_SEEN_STATES: tuple[ScoresSeen, ...] = get_args(ScoresSeen)
"""The values of `Label.scores_seen` and `others_seen`, which `Labels.seen` and `others` index."""
ABSTENTION_CODES = {CANT_TELL: -1, NOTHING_TO_CHECK: -2}
"""What stands in `Labels.code` for an answer that is no option."""
_ABSTENTION_OF_CODE = {code: text for text, code in ABSTENTION_CODES.items()}


def answer_text(options: Sequence[str], code: int) -> str:
    """The option or abstention that a code of `Labels` stands for."""
    return options[code] if code >= 0 else _ABSTENTION_OF_CODE[code]


def reading_order(output_index: Mapping[str, int]) -> Callable[[Label], tuple[int | str, ...]]:
    """The sort key of remarks, given the index of each output's key."""
    return lambda label: (
        output_index[label.output],
        label.claim,
        label.point,
        output_index.get(label.other, -1),
        label.question,
        label.round,
        label.annotator,
        label.kind,
    )


Texts = NDArray[np.object_]
PointOrigin = Literal["points", "contributions", "reference", "unknown"]


class Attempt(IntEnum):
    """Which try at its unit an annotator's answer was."""

    FIRST = 0
    ALL = 1
    """Another, where everything was asked again."""
    DISPUTED = 2
    """Another, where the unit was asked again because it was disputed."""
    SELECTED = 3
    """Another, from a sheet that has only some of the earlier units."""
    OWN = 4
    """A change of their own accord, in a later round."""


class KeyPoints(NamedTuple):
    """The key points of one paper and task."""

    paper: str
    """The paper's id."""
    texts: Sequence[str]
    origin: PointOrigin
    """The field that gives them. It is unknown if the paper's fields now give others."""

    def text(self, point: int) -> str:
        return self.texts[point - 1] if point <= len(self.texts) else ""


@dataclass(frozen=True)
class Columns:
    """A table held as arrays of one length, a field for each column."""

    def take(self, keep: Bools | Ints) -> Self:
        """The rows that a mask or an array of indices chooses."""
        return replace(self, **{column.name: getattr(self, column.name)[keep] for column in fields(self)})

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))


@dataclass(frozen=True)
class Outputs(Columns):
    """The outputs of a study.

    They are sorted by paper, task, system and id, so that no result depends on the order of import.
    """

    key: Texts
    id: Texts
    paper: Ints
    system: Ints
    """An index into `StudyData.systems`, as `task` and `group` are into `tasks` and `groups`."""
    task: Ints
    group: Ints
    claims: Ints
    """How many claims it has. Where any of them has a label, reference entries are not counted."""
    source: Texts
    """What the study now holds to check it against, such as "abstract only". Labels say what was shown."""
    points: Ints
    """How many key points it has, if it has a label on any."""


@dataclass(frozen=True)
class Labels(Columns):
    """The answers that count, sorted by question, unit and annotator.

    Answers that were taken back, practice and check items, and annotators who are set aside are left out.
    `question`, `output`, `annotator` and `kind` index the protocol's questions, `Outputs`,
    `StudyData.annotators` and `LABEL_KINDS`.
    """

    question: Ints
    output: Ints
    claim: Ints
    """The number of the claim or of the key point, whichever the question is about."""
    annotator: Ints
    kind: Ints
    code: Ints
    """The index of the option, or one of the negative `ABSTENTION_CODES`.

    For several options it indexes `StudyData.combinations`, and any free text is 0.
    """
    seen: Ints
    """Whether scores were in view; `with_scores_seen` decodes it."""
    seconds: Floats
    """NaN where the answer was not timed. A pause counts for no more than the screen's idle limit."""
    time: Floats
    """In seconds since 1970, or 0 if unknown."""
    others: Ints = field(default_factory=lambda: np.zeros(0, int))
    """Whether another's answer had been seen; `with_others_seen` decodes it. Unknown by default."""
    presentation: Ints = field(default_factory=lambda: np.zeros(0, int))
    """An index into `Provenance.presentations`. By default that of a label from a sheet."""
    other: Ints = field(default_factory=lambda: np.zeros(0, int))
    """The later of a pair's two outputs, and for any other unit `output` again."""
    turned: Bools = field(default_factory=lambda: np.zeros(0, bool))
    """Whether `other` was shown as A. In `code`, A is always `output`, so both orientations are one unit."""
    round: Ints = field(default_factory=lambda: np.zeros(0, int))
    attempt: Ints = field(default_factory=lambda: np.zeros(0, int))
    """An `Attempt`."""
    repeated: Bools = field(default_factory=lambda: np.zeros(0, bool))
    """These three are by default those of a first answer in the first round."""

    def __post_init__(self) -> None:
        unknown = SCORES_SEEN_STATES.index("unknown")
        for name, default in {
            "others": unknown,
            "presentation": 0,
            "other": self.output,
            "turned": False,
            "round": FIRST_ROUND,
            "attempt": Attempt.FIRST,
            "repeated": False,
        }.items():
            if len(self.code) and not len(getattr(self, name)):
                object.__setattr__(self, name, np.full(len(self.code), default))

    @classmethod
    def none(cls) -> Labels:
        """No labels at all."""
        types = {"seconds": float, "time": float, "turned": bool, "repeated": bool}
        return cls(*(np.zeros(0, types.get(each.name, int)) for each in fields(cls)))

    @property
    def number(self) -> Ints:
        """What tells one question's units of an output apart: a number, or how far on a pair's `other` is."""
        return self.claim + (self.other - self.output)

    @property
    def all_outputs(self) -> Ints:
        """The outputs that the labels are about, each once, with both of every pair."""
        return np.union1d(self.output, self.other[self.other != self.output])

    def in_order(self) -> Labels:
        return self.take(np.lexsort((self.turned, self.annotator, self.number, self.output, self.question)))

    def followed_by(self, other: Labels) -> Labels:
        """These labels and then some others, so no longer sorted."""
        return Labels(
            *(np.append(getattr(self, each.name), getattr(other, each.name)) for each in fields(self))
        )

    def of_outputs(self, keep: Bools) -> Labels:
        """The labels of some outputs, which are numbered anew. A pair needs both of its own."""
        kept, index = self.take(keep[self.output] & keep[self.other]), np.cumsum(keep) - 1
        return replace(kept, output=index[kept.output], other=index[kept.other])

    def are_about(self, kind: UnitKind, protocol: Protocol) -> Bools:
        """Which labels answer a question on one kind of unit."""
        return np.asarray(np.array([each.unit is kind for each in protocol.questions], bool)[self.question])

    def of_kind(self, kind: LabelKind) -> Labels:
        return self.take(self.kind == LABEL_KINDS.index(kind))

    def with_scores_seen(self, state: ScoresSeen) -> Bools:
        """Which labels have this value of `Label.scores_seen`."""
        return np.asarray(self.seen == SCORES_SEEN_STATES.index(state))

    def with_others_seen(self, state: ScoresSeen) -> Bools:
        """Which labels have this value of `Label.others_seen`."""
        return np.asarray(self.others == SCORES_SEEN_STATES.index(state))

    @property
    def is_abstention(self) -> Bools:
        return self.code < 0

    @property
    def is_fair_attempt(self) -> Bools:
        """Which labels are on units that were not chosen for the answers that they had."""
        return self.attempt <= Attempt.ALL

    @property
    def is_timed(self) -> Bools:
        return ~np.isnan(self.seconds)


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
    """How much of each output's text the metric read; NaN where that is not known."""
    failed: Bools
    """Which outputs could not be scored."""
    counts: Floats | None = None
    """For corpus BLEU, which no output has a value of: each output's row of counts, or of NaN."""

    def take(self, keep: Bools) -> MetricScores:
        return replace(
            self,
            values=self.values[keep],
            share_read=self.share_read[keep],
            failed=self.failed[keep],
            counts=None if self.counts is None else self.counts[keep],
        )

    @property
    def scored(self) -> Bools:
        """Which outputs have a value, or counts."""
        return ~np.isnan(self.values if self.counts is None else self.counts[:, 0])

    @property
    def base(self) -> str:
        """The name without its model: "summac" for "summac@MODEL"."""
        return self.measure.name.partition("@")[0]

    @property
    def sign(self) -> int:
        """1 or -1, whichever makes higher better as a factor. An unknown direction is taken as higher."""
        return -1 if self.direction == "lower" else 1


@dataclass(frozen=True)
class StudyData:
    """Everything that a report reads from a study."""

    title: str
    protocol: Protocol
    outputs: Outputs
    labels: Labels
    """All but `entry_labels` and `unasked`, so that no figure which is made from them counts either."""
    metrics: Sequence[MetricScores]
    systems: Sequence[str]
    tasks: Sequence[str]
    annotators: Sequence[str]
    groups: Sequence[str] = ()
    """The values of the `--by` field."""
    remarks: Sequence[Label] = ()
    """The whole record of every label that has a note, marked words or free text, with or without an answer."""
    assignment: Mapping[str, Any] = field(default_factory=dict)
    """The stored settings of `assign`."""
    papers: Sequence[str] = ()
    """The papers' ids, which `Outputs.paper` indexes."""
    notices: Sequence[str] = ()
    read_outputs: Callable[[Sequence[str]], Mapping[str, Output]] = lambda keys: {}
    """Outputs by key, with their texts."""
    review: ReviewData = field(default_factory=ReviewData)
    entries: Collection[Unit] = frozenset()
    """The claims that are entries of a reference list, in the outputs whose claims have labels or were drawn."""
    entry_labels: Labels = field(default_factory=Labels.none)
    unjudged: Mapping[str, Collection[str]] = field(default_factory=dict)
    """For "reasoning" and "token", the keys of those outputs in which it was set aside."""
    before_others: Labels = field(default_factory=Labels.none)
    """The answers that stood when their annotators first saw another's, where they have made an entry since."""
    provenance: Provenance = field(default_factory=Provenance)
    unasked: Labels = field(default_factory=Labels.none)
    """The ties of equal texts that stand under annotators' names, though nobody was asked."""
    combinations: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each question of several options, the different answers that were given, as they are stored."""
    points: Mapping[tuple[int, int], KeyPoints] = field(default_factory=dict)
    """By `Outputs.paper` and `task`, where any of them has a label."""
    round: int | None = None
    """The round that people's `labels` are of. None where they are those that stand."""
    earlier: Labels = field(default_factory=Labels.none)
    """Annotators' answers of earlier rounds that are not among `labels`, without those of reference entries."""
    replaced: Labels = field(default_factory=Labels.none)
    """The labels that gave way to a later round's: for the work that was done. A report of one round has none."""
    replaced_remarks: Sequence[Label] = ()
    """As `remarks`, of those."""
    unnamed: Callable[[str], str] = str
    """Takes annotators' names out of a text, if the report is anonymous."""

    @property
    def has_rounds(self) -> bool:
        """Whether the report is of a round after the first, or takes one in."""
        return (self.round or max(self.provenance.rounds, default=FIRST_ROUND)) > FIRST_ROUND

    @property
    def all_labels(self) -> Labels:
        """The labels of reference entries too: for the work that was done, and never for a rate."""
        return self.labels.followed_by(self.entry_labels) if len(self.entry_labels) else self.labels

    @property
    def work(self) -> Labels:
        """`all_labels`, and those that they have `replaced`."""
        return self.all_labels.followed_by(self.replaced) if len(self.replaced) else self.all_labels

    def of_entries(self) -> StudyData:
        """The study with the labels of its reference entries in place of all others."""
        none = Labels.none()
        return replace(self, labels=self.entry_labels, entry_labels=none, before_others=none, earlier=none)

    def take(self, keep: Bools) -> StudyData:
        """The part of the study that is about some of its outputs."""
        outputs = self.outputs.take(keep)
        keys = set(outputs.key) if self.remarks or self.replaced_remarks else set()
        remarks, replaced_remarks = (
            [label for label in each if keys.issuperset(label.unit.outputs)]
            for each in (self.remarks, self.replaced_remarks)
        )
        return replace(
            self,
            outputs=outputs,
            labels=self.labels.of_outputs(keep),
            entry_labels=self.entry_labels.of_outputs(keep),
            before_others=self.before_others.of_outputs(keep),
            unasked=self.unasked.of_outputs(keep),
            metrics=[metric.take(keep) for metric in self.metrics if metric.scored[keep].any()],
            remarks=remarks,
            earlier=self.earlier.of_outputs(keep),
            replaced=self.replaced.of_outputs(keep),
            replaced_remarks=replaced_remarks,
        )

    def blind(self) -> StudyData:
        """The study with only the labels, and adjudications, that were given with scores and flags hidden."""
        labels, before, earlier, replaced = (
            each.take(each.with_scores_seen("no"))
            for each in (self.labels, self.before_others, self.earlier, self.replaced)
        )
        return replace(self, labels=labels, before_others=before, earlier=earlier, replaced=replaced)

    def units(self, outputs: Ints, numbers: Ints, kind: UnitKind = UnitKind.CLAIM) -> list[Unit]:
        """The units of a kind with these output indices and values of `Labels.number`."""
        keys = self.outputs.key[outputs].tolist()
        if kind is UnitKind.PAIR:
            others = self.outputs.key[outputs + numbers].tolist()
            return [Unit(key, other=other) for key, other in zip(keys, others, strict=True)]
        return list(map(kind.unit, keys, numbers.tolist()))

    def points_of(self, output: int) -> KeyPoints:
        """The key points of an output that has a label or a remark on one."""
        return self.points[self.outputs.paper[output], self.outputs.task[output]]
