"""The labels of a question on which several options may be chosen: as a whole, and as a yes or no to each option."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from sciread.records.protocol import NONE_OF_THESE
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.data import Labels
from sciread.stats.estimate import Floats


class SeveralAnswers(Answers):
    """Answers of several options. Each combination that was given is one unordered option."""

    @cached_property
    def _combinations(self) -> Sequence[str]:
        return self.data.combinations.get(self.name) or [self.question.value_of(())]

    @cached_property
    def options(self) -> Sequence[str]:
        return [self.question.in_words(value) for value in self._combinations]

    @cached_property
    def scale(self) -> Floats:
        return np.arange(len(self.options), dtype=float)

    @cached_property
    def chosen(self) -> tuple[Sequence[str], Floats]:
        labels = list(dict.fromkeys([*self.question.options, NONE_OF_THESE]))
        picks = (self.question.chosen(value) or [NONE_OF_THESE] for value in self._combinations)
        return labels, np.array([[label in own for label in labels] for own in picks], float)

    @cached_property
    def parts(self) -> Sequence[Answers]:
        return [OptionAnswers(self, option) for option in self.question.options]


class OptionAnswers(Answers):
    """Whether one of several options was chosen."""

    def __init__(self, whole: SeveralAnswers, option: str) -> None:
        self._whole, self._option = whole, option
        super().__init__(whole.data, whole.question, whole.consensus)

    def _own(self, labels: Labels) -> Labels:
        own, (names, chosen) = super()._own(labels), self._whole.chosen
        is_chosen = chosen[np.maximum(own.code, 0), names.index(self._option)].astype(int)
        return replace(own, code=np.where(own.is_abstention, own.code, is_chosen))

    @cached_property
    def options(self) -> Sequence[str]:
        return "No", "Yes"

    @cached_property
    def scale(self) -> Floats:
        return np.array([0.0, 1.0])

    @property
    def keys(self) -> dict[str, str]:
        return super().keys | {"option": self._option}

    @property
    def whole(self) -> Answers:
        return self._whole
