"""What a study holds, as plain data: papers, outputs, the protocol, labels, scores and flags."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple


class SciReadError(Exception):
    """A refusal that the user can act on. The message says what, where and how to mend it."""


class MissingExtraError(SciReadError):
    """An optional dependency is not installed."""

    def __init__(self, extra: str, purpose: str) -> None:
        super().__init__(
            f'{purpose} needs the "{extra}" extra. In the sciread folder, run: pip install ".[{extra}]"'
        )
        self.extra, self.purpose = extra, purpose

    def __reduce__(self) -> tuple[type[MissingExtraError], tuple[str, str]]:
        return type(self), (self.extra, self.purpose)


Kind = Literal["independent", "adjudication", "review", "model", "practice", "check"]
Seen = Literal["yes", "no", "unknown"]
Unit = Literal["claim", "output"]
Direction = Literal["higher", "lower", "neither", "unknown"]

CANT_TELL = "NA"
NOTHING_TO_CHECK = "NC"
ABSTENTIONS = (CANT_TELL, NOTHING_TO_CHECK)
WHOLE_OUTPUT = 0
"""The claim number of an answer about a whole output. Claims count from 1."""
ERROR_KINDS = ("number", "entity", "citation", "overclaim", "other")
REASON_KINDS = ("number", "entity", "citation", "negation", "overclaim", "wording", "nli", "judge")
"""What a claim can be flagged for. A reason of the kind "unchecked" says what could not be looked at."""
RISK_METRICS = {"risk_mean": "Mean risk", "risk_max": "Worst risk"}
"""An output's scores from its flags, with their titles. Their `share_read` is that of claims checked."""

Progress = Callable[[int, int | None], None]
"""Told how much is done, and of how much if that is known."""


def no_progress(done: int, total: int | None) -> None:
    """The `Progress` of a caller that shows none."""


def new_key() -> str:
    """A random key, so that copies of a study never hand out the same one."""
    return os.urandom(12).hex()


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


class Span(NamedTuple):
    """A stretch of a text, in code points."""

    start: int
    end: int


class Section(NamedTuple):
    """A heading, and where its section starts in a paper's `source`."""

    title: str
    start: int


class Page(NamedTuple):
    """A page of the PDF, and where its text starts in a paper's `source`."""

    number: int
    start: int


@dataclass(frozen=True, slots=True)
class Work:
    """A related paper, or an entry of a bibliography."""

    title: str = ""
    abstract: str = ""
    authors: tuple[str, ...] = ()
    year: int | None = None
    label: str = ""
    """How the citing paper refers to it, where known: "12" or "Lee et al., 2023a"."""
    raw: str = ""
    """The bibliography entry as printed."""
    resolved: bool | None = None
    """Whether a look-up found it. None where none was tried."""


@dataclass(frozen=True, slots=True)
class Paper:
    id: str
    key: str = field(default_factory=new_key)
    title: str = ""
    authors: tuple[str, ...] = ()
    abstract: str = ""
    source: str = ""
    introduction: str = ""
    contributions: tuple[str, ...] = ()
    tldr: str = ""
    reference: tuple[str, ...] = ()
    related: tuple[Work, ...] = ()
    keywords: tuple[str, ...] = ()
    venue: str = ""
    year: int | None = None
    submitted: str = ""
    """An ISO date."""
    era: str = ""
    sections: tuple[Section, ...] = ()
    pages: tuple[Page, ...] = ()
    bibliography: tuple[Work, ...] = ()
    doubts: tuple[str, ...] = ()
    """What the parser was unsure of."""
    extra: Mapping[str, Any] = field(default_factory=dict)
    """Kept columns, as JSON values. No name repeats a field's."""


@dataclass(frozen=True, slots=True)
class Output:
    id: str
    paper: str
    """The paper's key."""
    text: str
    claims: tuple[Span, ...]
    system: str = ""
    task: str = "summary"
    key: str = field(default_factory=new_key)
    listed: bool = False
    """Given as a list: each claim is one item, and `text` is the items joined by newlines."""
    reference: tuple[str, ...] = ()
    """References from the output's own row, which win over the paper's."""
    copy_of: str = ""
    """The paper field that this output was taken from, and so must not be scored against."""
    inputs: tuple[str, ...] = ()
    """The paper fields that its system saw. Empty where unknown."""
    generation: Mapping[str, Any] = field(default_factory=dict)
    """How `generate` made it: model, prompt, settings, truncation, finish reason, reasoning."""
    extra: Mapping[str, Any] = field(default_factory=dict)
    """Kept columns, as JSON values."""

    def claim_text(self, number: int) -> str:
        start, end = self.claims[number - 1]
        return self.text[start:end]


@dataclass(frozen=True, slots=True)
class Question:
    name: str
    unit: Unit
    prompt: str
    options: tuple[str, ...]
    """Worst to best."""
    ordered: bool = True
    optional: bool = False
    anchors: Mapping[str, str] = field(default_factory=dict)
    """What each option means."""

    @property
    def values(self) -> tuple[float, ...]:
        """What each option counts as: its own number if all are numbers, else 0, 1, 2..."""
        try:
            numbers = tuple(float(option) for option in self.options)
        except ValueError:
            numbers = (math.nan,)
        return numbers if all(map(math.isfinite, numbers)) else tuple(map(float, range(len(self.options))))

    @property
    def is_support(self) -> bool:
        """Whether this is the three-way check of a claim, which the keys s, p and u answer."""
        initials = tuple(option.casefold()[:7] for option in self.options)
        return self.unit == "claim" and initials == ("unsuppo", "partial", "support")


@dataclass(frozen=True, slots=True)
class Dimension:
    """One quality, as people, an LLM judge and formula metrics each measure it."""

    question: str
    judge: str = ""
    metrics: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Protocol:
    questions: tuple[Question, ...]
    name: str = ""
    guidelines: str = ""
    blind: bool = False
    dimensions: Mapping[str, Dimension] = field(default_factory=dict)

    def question(self, name: str) -> Question | None:
        return next((question for question in self.questions if question.name == name), None)

    @property
    def support(self) -> Question | None:
        return next((question for question in self.questions if question.is_support), None)


class Mark(NamedTuple):
    """Faulty words, as offsets into the output's text, and one of `ERROR_KINDS`."""

    start: int
    end: int
    kind: str


@dataclass(frozen=True, slots=True)
class Label:
    """One entry of the append-only log. The highest `(revision, id)` of a slot counts."""

    output: str
    """The output's key."""
    claim: int
    annotator: str
    question: str
    value: str | None
    """An option's text or one of `ABSTENTIONS`. None is no answer: taken back, or only a note so far."""
    kind: Kind = "independent"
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
    scores_seen: Seen = "unknown"


@dataclass(frozen=True, slots=True)
class Measure:
    """What a study knows of a metric, so that showing a score needs no metric's code."""

    name: str
    signature: str
    """Everything that changes the value. Empty for scores imported without one."""
    title: str = ""
    direction: Direction = "unknown"
    low: float | None = None
    high: float | None = None
    reads: tuple[str, ...] = ()
    """Paper fields that it depends on; "source" and "reference" mean those of the output's task."""


@dataclass(frozen=True, slots=True)
class Score:
    output: str
    """The output's key."""
    metric: str
    value: float | None
    """None where the output could not be scored, and `note` then says why."""
    signature: str = ""
    note: str = ""
    """For people: why there is no value, the judge's rationale, the matched phrases."""
    inputs_hash: str = ""
    share_read: float | None = None


class Passage(NamedTuple):
    """A stretch of one part of the source. `field` is a `text.sources.Part.field`."""

    field: str
    start: int
    end: int
    text: str


class Reason(NamedTuple):
    """Why a claim is suspect. `start` and `end` are offsets into the claim; equal if no words stand out."""

    kind: str
    text: str
    start: int = 0
    end: int = 0


@dataclass(frozen=True, slots=True)
class Flag:
    """A suggestion about one claim. Never a label."""

    output: str
    """The output's key."""
    claim: int
    risk: float | None
    """From 0 to 1. None where the claim could not be checked, and `reasons` then says why."""
    flagged: bool
    reasons: tuple[Reason, ...] = ()
    evidence: tuple[Passage, ...] = ()
    signature: str = ""


class Drawn(NamedTuple):
    output: str
    claim: int
    stratum: str


@dataclass(frozen=True, slots=True)
class Sample:
    """A random sample of claims, in the order in which a review shows them."""

    size: int
    """As asked for."""
    seed: int
    scope: str
    """What it was drawn from, in words. Empty for every claim."""
    strata: Mapping[str, int]
    """How many claims each stratum had."""
    claims: tuple[Drawn, ...]
    id: str = field(default_factory=new_key)
    time: str = field(default_factory=now)


@dataclass(frozen=True, slots=True)
class Scope:
    """The part of a study that a command works on."""

    where: Sequence[tuple[str, str]] = ()
    """`--where` pairs. Values of one field are alternatives; different fields must all match."""
    assigned: bool = False
    """Only outputs that are assigned to someone."""
    annotator: str = ""
    """Only outputs that are assigned to this person."""


EVERYTHING = Scope()
