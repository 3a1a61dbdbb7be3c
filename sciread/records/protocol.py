"""The questions that a study asks."""

import hashlib
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import lru_cache
from typing import Literal

from sciread.records.labels import (
    ABSTENTIONS,
    EQUAL_TEXTS,
    ERROR_KINDS,
    NOTHING_TO_CHECK,
    TIE,
    Label,
    Slot,
    on_turned_sides,
)
from sciread.records.outputs import Output
from sciread.records.units import Place, Unit, UnitKind

SourceChoice = Literal["inputs", "full"]
"""What claims are checked against: what the task gives the system, or the whole paper less the reference."""
AnswerForm = Literal["one option", "several options", "free text"]
NONE_OF_THESE = "None of these"
"""What it is called when, of several options, none is chosen."""


class Support(IntEnum):
    """What an option of the support question means, from worst to best."""

    UNSUPPORTED = 0
    PARTIAL = 1
    SUPPORTED = 2

    @property
    def word(self) -> str:
        """How a protocol writes it."""
        return self.name.capitalize()


_SUPPORT_STEMS = {"unsuppo": Support.UNSUPPORTED, "partial": Support.PARTIAL, "support": Support.SUPPORTED}


def support_by_name(options: tuple[str, ...]) -> tuple[Support | None, ...]:
    """The degree of support that each option names by its first letters, as "Partially supported" does."""
    return tuple(_SUPPORT_STEMS.get(option.casefold()[:7]) for option in options)


@lru_cache(64)  # The screen asks at every key, for every answered claim.
def _usual_meanings(options: tuple[str, ...]) -> tuple[Support, ...]:
    return tuple(Support) if support_by_name(options) == tuple(Support) else ()


@lru_cache(64)  # The screen asks at every answer.
def _hash_words(*texts: str) -> str:
    """A short hash of some texts, which wrapping their lines anew does not change."""
    words = "\n".join(" ".join(text.split()) for text in texts)
    return hashlib.sha256(words.encode(errors="replace")).hexdigest()[:10]


def _listed_options(value: str) -> list[str]:
    """The texts in an answer of several options. Anything else, as from another form of the question, is one text."""
    with suppress(ValueError, RecursionError):
        if isinstance(listed := json.loads(value), list):
            return list(map(str, listed))
    return [value]


@dataclass(frozen=True, slots=True)
class Question:
    """One thing that annotators are asked about every unit of a kind."""

    name: str
    unit: UnitKind
    prompt: str
    options: tuple[str, ...]
    """Worst to best. A pair's are `PAIR_OPTIONS`, and free text has none. Only one option can be `ordered`."""
    ordered: bool = True
    optional: bool = False
    anchors: Mapping[str, str] = field(default_factory=dict)
    """What each option means."""
    # Studies store a hash of a protocol's repr, so the later fields stay out of that.
    support: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The `Support.word` of each option, where the protocol says that this is the support question."""
    former: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)
    """Today's option for each text that it had before a rename. The log keeps the text that was shown."""
    multiple: bool = field(default=False, repr=False)
    """Whether any number of its options may be chosen."""
    text: bool = field(default=False, repr=False)
    """Whether it is answered in the annotator's own words."""
    ties: bool = field(default=True, repr=False)
    """Whether a pair may be called a tie. One of equal texts is a tie either way."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "unit", UnitKind(self.unit))  # A stored protocol gives its text.

    @property
    def form(self) -> AnswerForm:
        return "free text" if self.text else "several options" if self.multiple else "one option"

    def is_like(self, other: "Question") -> bool:
        """Whether both are about one kind of unit, and take one form of answer."""
        return (self.unit, self.form) == (other.unit, other.form)

    @property
    def choices(self) -> tuple[str, ...]:
        """The options that whoever is asked may choose."""
        return self.options if self.ties else tuple(option for option in self.options if option != TIE)

    @property
    def options_hash(self) -> str:
        """What a label keeps of the options' texts and their anchors."""
        return "o" + _hash_words(*self.choices, *(self.anchors.get(option, "") for option in self.choices))

    @property
    def has_numbers(self) -> bool:
        """Whether every option is a number."""
        try:
            return bool(self.options) and all(math.isfinite(float(option)) for option in self.options)
        except ValueError:
            return False

    @property
    def values(self) -> tuple[float, ...]:
        """What each option counts as: its own number if all are numbers, else 0, 1, 2...

        Words that mean one degree of support count the same.
        """
        if self.has_numbers:
            return tuple(map(float, self.options))
        ranks: Sequence[int] = self.meanings or range(len(self.options))
        return tuple(float(sorted(set(ranks)).index(rank)) for rank in ranks)

    @property
    def meanings(self) -> tuple[Support, ...]:
        """Each option's degree of support, as `support` or else the three usual names say. Empty if neither does."""
        if self.support:
            return tuple(Support[self.support[option].upper()] for option in self.options)
        return _usual_meanings(self.options) if self.unit is UnitKind.CLAIM and not self.multiple else ()

    @property
    def is_support(self) -> bool:
        """Whether this asks if the source supports a claim, which the keys s, p and u answer."""
        return bool(self.meanings)

    def meaning(self, value: str | None) -> Support | None:
        """An answer's degree of support. None unless it is an option of the support question."""
        return dict(zip(self.options, self.meanings, strict=False)).get(value or "")

    def is_fault(self, value: str | None) -> bool:
        """Whether an answer to the support question finds its claim less than Supported."""
        return self.meaning(value) in (Support.UNSUPPORTED, Support.PARTIAL)

    def option_for(self, text: str) -> str | None:
        """The option that has this text, or had it before a rename."""
        return text if text in self.options else self.former.get(text)

    def texts(self, option: str) -> list[str]:
        """An option's text, then those that it had before."""
        return [option, *(text for text, today in self.former.items() if today == option)]

    def offers(self, value: str | None) -> bool:
        """Whether a label may hold this value."""
        return value is None or all(self.option_for(option) for option in self.chosen(value))

    def chosen(self, value: str | None) -> list[str]:
        """The texts of the options that an answer chooses. An abstention and free text choose none."""
        if value is None or value in ABSTENTIONS or self.text:
            return []
        return _listed_options(value) if self.multiple else [value]

    @staticmethod
    def value_of(options: Iterable[str]) -> str:
        """The answer that chooses these of several options: a JSON list, sorted so that equal answers are equal."""
        return json.dumps(sorted(set(options)), ensure_ascii=False)

    def todays_text(self, value: str) -> str:
        """A stored answer with today's texts of its options."""
        if self.multiple and self.former and value not in ABSTENTIONS and self.offers(value):
            return self.value_of(self.former.get(option, option) for option in self.chosen(value))
        return self.former.get(value, value)

    def unasked_tie(self, slot: Slot) -> Label:
        """The label that stands for two equal texts, about which nobody is asked."""
        value = NOTHING_TO_CHECK if self.text else TIE
        return Label(**slot.label_fields(), value=value, shown=EQUAL_TEXTS, scores_seen="no")

    def in_words(self, value: str) -> str:
        """An answer as people read it, with several options in their order: "Wordy; Promotional"."""
        if not self.multiple or value in ABSTENTIONS or not self.offers(value):
            return value
        chosen = self.chosen(self.todays_text(value))
        return "; ".join(option for option in self.options if option in chosen) or NONE_OF_THESE


@dataclass(frozen=True, slots=True)
class Dimension:
    """One quality, as people, an LLM judge and formula metrics each measure it."""

    question: str
    judge: str = ""
    metrics: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Protocol:
    """A study's questions and guidelines."""

    questions: tuple[Question, ...]
    name: str = ""
    guidelines: str = ""
    blind: bool = False
    dimensions: Mapping[str, Dimension] = field(default_factory=dict)
    # As for a question, the later fields stay out of the repr.
    source: SourceChoice = field(default="inputs", repr=False)
    contact: str = field(default="", repr=False)
    """How annotators reach the organiser."""
    error_kinds: tuple[str, ...] = field(default=ERROR_KINDS, repr=False)
    """What marked words can be said to be."""

    @property
    def guidelines_hash(self) -> str:
        """What a label keeps of the guidelines. The letter stops a spreadsheet from reading it as a number."""
        return "g" + _hash_words(self.guidelines)

    def for_annotators(self) -> "Protocol":
        """The questions and what annotators read with them, and nothing else of it."""
        names = ("questions", "guidelines", "source", "contact", "error_kinds")
        return Protocol(**{name: getattr(self, name) for name in names})

    def question(self, name: str) -> Question | None:
        return next((question for question in self.questions if question.name == name), None)

    def todays_text(self, question: str, value: str) -> str:
        """A stored answer as today's option. Any other value stays as it is."""
        asked = self.question(question)
        return asked.todays_text(value) if asked else value

    def reworded(self, label: Label) -> Label:
        """A label with its value in `todays_text`."""
        value = label.value and self.todays_text(label.question, label.value)
        return label if value == label.value else replace(label, value=value)

    def on_sides(self, label: Label, unit: Unit) -> Label:
        """A label as it reads where its pair is shown as `unit` is. Free text is never altered."""
        if unit == label.unit or unit != label.unit.turned:
            return label
        question = self.question(label.question)
        if label.value is None or (question and question.text):
            return label.about(unit)
        return replace(label.about(unit), value=on_turned_sides(label.value))

    def with_question(self, question: Question) -> "Protocol":
        """This protocol with a question in place of its namesake, or else added."""
        questions = {each.name: each for each in (*self.questions, question)}
        return replace(self, questions=tuple(questions.values()))

    def questions_on(self, kind: UnitKind) -> list[Question]:
        return [question for question in self.questions if question.unit is kind]

    def places(self, output: Output, point_count: int = 0) -> list[Place]:
        """Everything that is asked about an output by itself, in the order of asking."""
        return [
            place
            for kind in UnitKind
            if self.questions_on(kind)
            for number in kind.numbers(len(output.claims), point_count)
            for place in self.places_of(kind.unit(output.key, number))
        ]

    def places_of(self, unit: Unit) -> list[Place]:
        """Everything that is asked about one unit."""
        return [Place(unit, question.name) for question in self.questions_on(unit.kind)]

    @property
    def support(self) -> Question | None:
        """The question whose answers are the study's hallucinations, if it has one."""
        candidates = [question for question in self.questions if question.is_support]
        return max(candidates, key=lambda question: bool(question.support), default=None)
