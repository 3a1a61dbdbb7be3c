"""Labels: annotators' answers, the slots that they fill, and which of a slot's entries counts."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from operator import attrgetter
from typing import Any, Literal, NamedTuple, get_args

from sciread.records.flags import Passage
from sciread.records.keys import new_key, now
from sciread.records.units import Place, Unit

LabelKind = Literal["independent", "adjudication", "review", "model", "practice", "check"]
LABEL_KINDS: tuple[LabelKind, ...] = get_args(LabelKind)
ScoresSeen = Literal["yes", "no", "unknown"]
"""Whether something had been in view when an answer was given."""
Redo = Literal["", "disputed", "all"]
"""Which earlier answers a round asks for again: none, those on which annotators differed, or all."""

FIRST_ROUND = 1
MAX_ROUND = 99
REOPENED_KINDS: tuple[LabelKind, ...] = ("independent", "check")
"""The kinds of label that a round may ask for again."""

CANT_TELL = "NA"
NOTHING_TO_CHECK = "NC"
ABSTENTIONS = (CANT_TELL, NOTHING_TO_CHECK)
ERROR_KINDS = ("number", "entity", "citation", "overclaim", "other", "contradiction")
"""The kinds of error, unless the protocol has its own. Their keys are their places, so a new one goes last."""
PAIR_OPTIONS = FIRST, SECOND, TIE = "A", "B", "Tie"
MIN_VOTES_AS_EVIDENCE = 10
"""Fewer may all go to one side by chance."""
EQUAL_TEXTS = "equal texts"
"""What a label has as `shown` if nobody was asked, since the two texts of its pair are the same."""


class Mark(NamedTuple):
    """Faulty words, as offsets into the output's text, and one of the protocol's `error_kinds`."""

    start: int
    end: int
    kind: str


class Slot(NamedTuple):
    """The key of an answer: a later label in the same slot takes the place of an earlier one."""

    unit: Unit
    annotator: str
    question: str
    kind: LabelKind
    round: int = FIRST_ROUND

    def label_fields(self) -> dict[str, Any]:
        """Its values under the names in `SLOT_FIELDS`."""
        return dict(zip(SLOT_FIELDS, (*self.unit, *self[1:]), strict=True))


SLOT_FIELDS = (*Unit._fields, *Slot._fields[1:])
"""The fields of `Label`, and the columns of the log, that make up a slot."""


class Presentation(NamedTuple):
    """How a question was put: the fields of `Label` that say so. All are empty for a label from a sheet."""

    wording: str = ""
    shown: str = ""
    guidelines_hash: str = ""
    options_hash: str = ""
    related_papers: int | None = None
    related_abstracts: int | None = None
    paper_at_hand: bool = False


presentation_values = attrgetter(*Presentation._fields)
"""A label's `Presentation` as a plain tuple, which is quicker to make."""


@dataclass(frozen=True, slots=True)
class Label:
    """One entry of the append-only log of answers. Of a slot's entries, the `latest` counts."""

    output: str
    """The output's key."""
    claim: int
    annotator: str
    question: str
    value: str | None
    """An option's text, a `Question.value_of` several, free text, or one of `ABSTENTIONS`.

    None is no answer: taken back, or only a note so far.
    """
    kind: LabelKind = "independent"
    note: str = ""
    spans: tuple[Mark, ...] = ()
    revision: int = 1
    id: str = field(default_factory=new_key)
    time: str = field(default_factory=now)
    seconds: float | None = None
    wording: str = ""
    """The question's prompt as it was shown."""
    shown: str = ""
    """The source that was shown, such as "abstract only"."""
    scores_seen: ScoresSeen = "unknown"
    others_seen: ScoresSeen = "unknown"
    """Whether its annotator had been shown another person's or a model's answer at this place."""
    guidelines_hash: str = ""
    """`Protocol.guidelines_hash` of the guidelines that were shown. Empty where that is not known."""
    options_hash: str = ""
    """`Question.options_hash` of the options and anchors that were shown. Empty where that is not known."""
    related_papers: int | None = None
    """How many related papers the source that was shown had. None where that is not known."""
    related_abstracts: int | None = None
    """How many of those had an abstract."""
    evidence: tuple[Passage, ...] = ()
    """The passages that the annotator cited, by offsets into the paper's fields and with their text."""
    true_in_paper: bool = False
    """Whether they found the claim true in the paper, although what the system was given does not support it."""
    paper_at_hand: bool = False
    """Whether the whole paper was on a tab of its own, beside a source that lacks it."""
    point: int = 0
    other: str = ""
    """These two are as in `Unit`."""
    round: int = FIRST_ROUND
    """The round in which it was given. Models know no rounds: theirs is always the first."""
    redo: Redo = ""
    """Why its annotator was asked again for an answer of an earlier round. Empty if they were not."""
    repeated: bool = False
    """Whether one key took it from their answer to the same sentence elsewhere."""

    @classmethod
    def blank(cls, slot: Slot) -> "Label":
        """What stands in a slot before its first entry."""
        return cls(**slot.label_fields(), value=None, revision=0)

    @property
    def unit(self) -> Unit:
        return Unit(self.output, self.claim, self.point, self.other)

    def about(self, unit: Unit) -> "Label":
        """The same entry on another unit, such as this one under another study's keys."""
        return self if unit == self.unit else replace(self, **unit._asdict())

    @property
    def place(self) -> Place:
        return Place(self.unit, self.question)

    @property
    def slot(self) -> Slot:
        return Slot(self.unit, self.annotator, self.question, self.kind, self.round)

    @property
    def version(self) -> tuple[int, str]:
        """The sort key of a slot's entries. No clock is part of it, so all copies of a study agree."""
        return self.revision, self.id

    @property
    def remarks(self) -> tuple[str, tuple[Mark, ...], tuple[Passage, ...], bool]:
        """All that its annotator added to the answer. A label with none of it and no value is empty."""
        return self.note, self.spans, self.evidence, self.true_in_paper

    @property
    def presentation(self) -> Presentation:
        return Presentation(*presentation_values(self))

    @property
    def was_asked_in_sciread(self) -> bool:
        """Whether sciread put the question, and so recorded its wording. A label from a sheet has none."""
        return bool(self.wording)

    @property
    def is_unasked(self) -> bool:
        """Whether it stands for a pair of equal texts, which ties without anyone's judgement."""
        return self.shown == EQUAL_TEXTS

    @property
    def timestamp(self) -> float:
        """`time` in seconds since 1970, or 0 if it cannot be read."""
        try:
            return datetime.fromisoformat(self.time).timestamp()
        except ValueError:
            return 0.0


def on_turned_sides(value: str) -> str:
    """The answer that says the same of a pair whose sides are exchanged."""
    return {FIRST: SECOND, SECOND: FIRST}.get(value, value)


def latest(entries: Iterable[Label]) -> Label:
    """The entry that counts among those of one slot."""
    return max(entries, key=lambda label: label.version)


def answer_before_others(entries: Iterable[Label]) -> Label | None:
    """Among one slot's entries, the answer that stood when its annotator first saw another's, if one did."""
    earlier = [label for label in entries if label.others_seen != "yes"]
    return last if earlier and (last := latest(earlier)).value is not None else None
