"""The questions that a study asks."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from sciread.records.outputs import Output
from sciread.records.units import Place, Unit, UnitKind


class Support(IntEnum):
    """What an option of the support question means, from worst to best."""

    UNSUPPORTED = 0
    PARTIAL = 1
    SUPPORTED = 2


_SUPPORT_STEMS = {"unsuppo": Support.UNSUPPORTED, "partial": Support.PARTIAL, "support": Support.SUPPORTED}


def support_meanings(options: Sequence[str]) -> tuple[Support | None, ...]:
    """The degree of support that each option names by its first letters, as "Partially supported" does."""
    return tuple(_SUPPORT_STEMS.get(option.casefold()[:7]) for option in options)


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

    def __post_init__(self) -> None:
        object.__setattr__(self, "unit", UnitKind(self.unit))  # A stored protocol gives its text.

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
        return self.unit is UnitKind.CLAIM and support_meanings(self.options) == tuple(Support)

    def is_fault(self, value: str | None) -> bool:
        """Whether an answer to the support question finds its claim less than Supported."""
        return self.is_support and value in self.options[: Support.SUPPORTED]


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

    def question(self, name: str) -> Question | None:
        return next((question for question in self.questions if question.name == name), None)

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
        return next((question for question in self.questions if question.is_support), None)
