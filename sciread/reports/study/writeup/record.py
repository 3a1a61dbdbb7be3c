"""The work that a report is about: people's labels as its options narrow them, and what was recorded of them."""

from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from functools import cached_property
from typing import TypeVar

import numpy as np

from sciread.records.labels import LABEL_KINDS, Presentation
from sciread.reports.options import ALL_SECTIONS
from sciread.reports.rows import join_words
from sciread.reports.study.basis.analysis import Analysis
from sciread.reports.study.basis.answers import Answers, others_seen_note
from sciread.reports.study.basis.data import Labels
from sciread.reports.study.basis.provenance import LeftOut, LeftOutReason
from sciread.text.display import count

T = TypeVar("T", bound=Hashable)


class Record:
    """People's labels to the chosen questions, with those of reference entries: the work that was done."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis, self.data, self.options = analysis, analysis.data, analysis.options
        self.provenance = self.data.provenance
        everyones = self.of_chosen_questions(self.data.all_labels)
        self.human = everyones.take(everyones.kind != LABEL_KINDS.index("model"))
        self.models = everyones.of_kind("model")
        self.standing = self.human.of_kind("independent")
        """Annotators' latest answers."""
        replaced = self.of_chosen_questions(self.data.replaced).of_kind("independent")
        self.labels = self.standing.followed_by(replaced) if len(replaced) else self.standing
        """Those, and their answers of the earlier rounds that the report takes in."""
        self.reviews = self.human.of_kind("review")
        self.adjudications = self.human.of_kind("adjudication")
        self.judged = self.labels if len(self.labels) else self.human
        """Those, or in a study without annotators its reviews and adjudications."""
        self.people = np.unique(self.labels.annotator)
        self.rated = self.data.outputs.take(self.labels.all_outputs)

    def is_chosen(self, question: str) -> bool:
        return not self.options.questions or question in self.options.questions

    def of_chosen_questions(self, labels: Labels) -> Labels:
        is_chosen = np.array([self.is_chosen(each.name) for each in self.data.protocol.questions], bool)
        return labels if is_chosen.all() else labels.take(is_chosen[labels.question])

    @cached_property
    def questions(self) -> list[Answers]:
        """The chosen questions that an annotator has answered about anything but a reference entry."""
        return [answers for answers in self.analysis.asked if len(answers.given)]

    @cached_property
    def after_others(self) -> str:
        """The sentence on the answers that came after seeing another's, if there are any."""
        return others_seen_note(each for each in self.analysis.asked if not each.question.text)

    def reports(self, *sections: str) -> bool:
        """Whether any of some sections is in this report. Text that is asked for alone describes the short report."""
        named = {name.casefold() for name in self.options.sections} - {"methods", "datasheet", "findings"}
        if not named:
            return not (self.analysis.rests_on_preferences and {*sections} <= {"systems", "differences"})
        return not named.isdisjoint((*sections, *ALL_SECTIONS))

    def tally(self, labels: Labels, of: Callable[[Presentation], T]) -> Counter[T]:
        """How many of some labels have each value of something that was shown, in the order of first use."""
        presentations = self.provenance.presentations
        first = np.full(len(presentations), np.inf)
        np.minimum.at(first, labels.presentation, labels.time)
        sizes = np.bincount(labels.presentation, minlength=len(presentations))
        found: Counter[T] = Counter()
        # By time, since the log's own order does not outlast an export.
        for index in sorted(np.flatnonzero(sizes).tolist(), key=lambda n: (first[n], repr(presentations[n]))):
            found[of(presentations[index])] += int(sizes[index])
        return found

    def where_shown(self, labels: Labels, test: Callable[[Presentation], object]) -> Labels:
        """Those of some labels whose presentation passes a test."""
        passes = np.array([bool(test(each)) for each in self.provenance.presentations])
        return labels.take(passes[labels.presentation])

    @cached_property
    def in_sciread(self) -> Labels:
        """The annotators' labels whose question sciread put."""
        return self.where_shown(self.labels, lambda shown: shown.wording)

    @cached_property
    def imported(self) -> Labels:
        """The annotators' other labels."""
        return self.where_shown(self.labels, lambda shown: not shown.wording)

    def left_out(self, reason: LeftOutReason, *, narrowed: bool = True) -> dict[LeftOut, int]:
        """The answers left out for a reason. If `narrowed`, those of the report's outputs and questions alone."""
        found = {each: n for each, n in self.provenance.left_out.items() if each.reason == reason}
        if not (found and narrowed):
            return found
        keys = set(self.data.outputs.key)
        return {each: n for each, n in found.items() if each.output in keys and self.is_chosen(each.question)}


def by_labels(sizes: Mapping[str, int], unknown: str = "not recorded") -> str:
    """What some labels were given with: "A", or "A for 9 labels and not recorded for 3". "" is the unknown."""
    names = sorted(sizes, key=lambda name: not name)
    if len(names) == 1:
        return names[0] or unknown
    return join_words([f"{name or unknown} for {count(sizes[name], 'label')}" for name in names], 30)
