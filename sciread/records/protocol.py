"""The questions that a study asks."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import lru_cache
from typing import Literal

from sciread.records.labels import ABSTENTIONS, Label
from sciread.records.outputs import Output
from sciread.records.units import Place, Unit, UnitKind

SourceChoice = Literal["inputs", "full"]
"""What claims are checked against: what the task gives the system, or the whole paper less the reference."""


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


@dataclass(frozen=True, slots=True)
class Question:
    """One thing that annotators are asked about every unit of a kind."""

    name: str
    unit: UnitKind
    prompt: str
    options: tuple[str, ...]
    """Worst to best."""
    ordered: bool = True
    optional: bool = False
    anchors: Mapping[str, str] = field(default_factory=dict)
    """What each option means."""
    # Studies store a hash of a protocol's repr, so the later fields stay out of that.
    support: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The `Support.word` of each option, where the protocol says that this is the support question."""
    former: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)
    """Today's option for each text that it had before a rename. The log keeps the text that was shown."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "unit", UnitKind(self.unit))  # A stored protocol gives its text.

    @property
    def options_hash(self) -> str:
        """What a label keeps of the options' texts and their anchors."""
        return "o" + _hash_words(*self.options, *(self.anchors.get(option, "") for option in self.options))

    @property
    def has_numbers(self) -> bool:
        """Whether every option is a number."""
        try:
            return all(math.isfinite(float(option)) for option in self.options)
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
        return _usual_meanings(self.options) if self.unit is UnitKind.CLAIM else ()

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
        return value is None or value in ABSTENTIONS or self.option_for(value) is not None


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

    @property
    def guidelines_hash(self) -> str:
        """What a label keeps of the guidelines. The letter stops a spreadsheet from reading it as a number."""
        return "g" + _hash_words(self.guidelines)

    def question(self, name: str) -> Question | None:
        return next((question for question in self.questions if question.name == name), None)

    def todays_text(self, question: str, value: str) -> str:
        """A stored answer as today's option. Any other value stays as it is."""
        asked = self.question(question)
        return asked.former.get(value, value) if asked else value

    def reworded(self, label: Label) -> Label:
        """A label with its value in `todays_text`."""
        value = label.value and self.todays_text(label.question, label.value)
        return label if value == label.value else replace(label, value=value)

    def with_question(self, question: Question) -> "Protocol":
        """This protocol with a question in place of its namesake, or else added."""
        questions = {each.name: each for each in (*self.questions, question)}
        return replace(self, questions=tuple(questions.values()))

    def questions_on(self, kind: UnitKind) -> list[Question]:
        return [question for question in self.questions if question.unit is kind]

    def places(self, output: Output) -> list[Place]:
        """Everything that is asked about an output, in the order of asking."""
        return [
            Place(Unit(output.key, number), question.name)
            for kind in UnitKind
            for number in kind.numbers(len(output.claims))
            for question in self.questions_on(kind)
        ]

    @property
    def support(self) -> Question | None:
        """The question whose answers are the study's hallucinations, if it has one."""
        candidates = [question for question in self.questions if question.is_support]
        return max(candidates, key=lambda question: bool(question.support), default=None)
