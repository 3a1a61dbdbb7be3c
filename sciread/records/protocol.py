"""The questions that a study asks."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

UnitKind = Literal["claim", "output"]


@dataclass(frozen=True, slots=True)
class Question:
    name: str
    unit: UnitKind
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
