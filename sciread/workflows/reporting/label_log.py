"""One pass over a study's labels, into the columns that a report is computed from."""

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence

import numpy as np

from sciread.records.labels import (
    FIRST,
    LABEL_KINDS,
    SECOND,
    Label,
    Presentation,
    Redo,
    Slot,
    answer_before_others,
    presentation_values,
)
from sciread.records.protocol import Protocol
from sciread.records.units import UnitKind
from sciread.reports.human_value import PRECEDENCE
from sciread.reports.study.basis.data import (
    ABSTENTION_CODES,
    SCORES_SEEN_STATES,
    Attempt,
    Labels,
    reading_order,
)
from sciread.reports.study.basis.pair_answers import turned_codes
from sciread.reports.study.basis.provenance import LeftOut, LeftOutReason
from sciread.stats.estimate import Ints
from sciread.store import labels, replaced_labels
from sciread.store.connection import Store
from sciread.store.worklists import MAX_SECONDS_PER_ANSWER

_OUTPUTS_PER_READ = 200
_KIND_CODES = {kind: code for code, kind in enumerate(LABEL_KINDS)}
_SEEN_CODES = {state: code for code, state in enumerate(SCORES_SEEN_STATES)}
_ATTEMPTS: dict[Redo, Attempt] = {"": Attempt.FIRST, "all": Attempt.ALL, "disputed": Attempt.DISPUTED}


class LabelArrays:
    """Labels in the making. Flat arrays keep a large study small in memory."""

    def __init__(self) -> None:
        self.numbers = array("q")
        """Ten for each label: the integer columns of `Labels`, in their order, with a pair as it was shown."""
        self.timings = array("d")
        """Two for each label: its seconds and its time."""
        self.tries = array("h")
        """Three for each label: its round, its attempt as far as `Label.redo` tells, and whether it was repeated."""

    def columns(self, annotators: Ints) -> Labels:
        """The labels, sorted. `annotators` has the final index for each code of `LabelLog.annotators`."""
        question, first, number, annotator, kind, code, seen, others, presentation, second = (
            np.asarray(self.numbers, int).reshape(-1, 10).T
        )
        seconds, time = np.array(self.timings).reshape(-1, 2).T
        seconds = np.minimum(seconds, MAX_SECONDS_PER_ANSWER)
        output, other, turned = np.minimum(first, second), np.maximum(first, second), first > second
        code = np.where(turned, turned_codes(code), code)
        columns = (question, output, number, annotators[annotator], kind, code, seen, seconds, time)
        rounds, attempt, repeated = np.asarray(self.tries).reshape(-1, 3).T
        return Labels(*columns, others, presentation, other, turned, rounds, attempt, repeated > 0).in_order()


class LabelLog:
    """The labels of some outputs, read when it is made, and what was left out of them."""

    def __init__(
        self,
        store: Store,
        protocol: Protocol,
        output_index: Mapping[str, int],
        items: Container[str],
        round: int | None,
    ) -> None:
        """`items` has the keys of the practice and check items. Without `round`, it reads the labels that stand."""
        self.latest, self.before_others, self.unasked = LabelArrays(), LabelArrays(), LabelArrays()
        self.earlier = LabelArrays()
        """People's labels of earlier rounds that are not among the `latest`."""
        self.annotators: dict[str, int] = {}
        """Each annotator's code in the arrays."""
        self.people: dict[str, None] = {}
        """The annotators that are not models, in the order of their first labels."""
        self.remarks: list[Label] = []
        self.replaced_remarks: list[Label] = []
        self.reviews: list[Label] = []
        """The answers that were given in review, about any output."""
        self.set_aside: set[str] = set()
        self.rounds: set[int] = set()
        self.left_out: Counter[LeftOut] = Counter()
        self.answered_questions: set[str] = set()
        self.imported_wins: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        """As in `Provenance`, like `rounds` and `answered_questions`."""
        self._presentations: dict[tuple[object, ...], int] = {Presentation(): 0}
        self._output_index, self._round = output_index, round
        self.combinations: dict[str, list[str]] = {}
        """As in `StudyData`."""
        self.free_text = {question.name for question in protocol.questions if question.text}
        """The names of the questions that are answered in words."""
        self._protocol = protocol
        self._questions = {
            each.name: (index, each.unit is UnitKind.POINT, each.unit is UnitKind.PAIR)
            for index, each in enumerate(protocol.questions)
        }
        self._codes = {
            (question.name, answer): code
            for question in protocol.questions
            for answer, code in ABSTENTION_CODES.items()
        } | {
            (question.name, option): code
            for question in protocol.questions
            if not question.multiple
            for code, option in enumerate(question.options)
        }
        for label in _answers_before_others(store, self._read_latest(store, items)):
            self._add(self.before_others, label)
        for remarks in (self.remarks, self.replaced_remarks):
            remarks.sort(key=reading_order(output_index))

    @property
    def presentations(self) -> Sequence[Presentation]:
        return list(map(Presentation._make, self._presentations))

    def _read_latest(self, store: Store, items: Container[str]) -> set[Slot]:
        """Read the entries that count. Returns the slots of the independent ones given after seeing others'."""
        set_aside, after_others, index = labels.annotators_set_aside(store), set(), self._output_index
        only = self._round
        replaced = set() if only else replaced_labels.ids(store)
        for label in labels.of_every_round(store):
            is_chosen = label.output in index and (not label.other or label.other in index)
            if (
                label.round not in self.rounds
                and label.annotator not in set_aside
                and _is_persons_answer(label)
            ):
                self.rounds.add(label.round)
            if label.id in replaced or (only and label.round != only and label.kind != "model"):
                if label.annotator in set_aside:
                    self.set_aside.add(label.annotator)
                elif is_chosen and label.kind in PRECEDENCE and self._keep_as_earlier(label):
                    after_others.add(label.slot)
                continue
            if label.kind == "review" and label.value and label.annotator not in set_aside:
                self.reviews.append(label)
            if label.other and not label.wording:
                self._count_imported_vote(label)
            if label.other and label.is_unasked:
                if is_chosen and label.kind == "independent" and label.annotator not in set_aside:
                    self.people[label.annotator] = None
                    self._add(self.unasked, label)
            elif label.annotator in set_aside:
                self.set_aside.add(label.annotator)
                self._leave_out(label, "set aside")
            elif label.kind in ("practice", "check"):
                self._leave_out(label, label.kind)
            elif is_chosen:
                if label.kind != "model":
                    self.people[label.annotator] = None
                if any(label.remarks) or label.question in self.free_text:
                    self.remarks.append(label)
                if label.others_seen == "yes" and label.kind == "independent":
                    after_others.add(label.slot)
                if not self._add(self.latest, label):
                    self._leave_out(label, "outside the protocol")
                elif label.kind == "independent":
                    self.answered_questions.add(label.question)
            elif (label.output in items or label.other in items) and label.kind != "model":
                self._leave_out(label, "on an item")
            elif label.kind == "independent" and label.value is not None:
                self.answered_questions.add(label.question)
        return after_others

    def _keep_as_earlier(self, label: Label) -> bool:
        """Take a person's label of another round. Says whether the answer before another's is needed too."""
        self.people[label.annotator] = None  # So that a pseudonym is the same in every round.
        if label.is_unasked or label.round > (self._round or label.round):
            return False
        if not self._round and (any(label.remarks) or label.question in self.free_text):
            self.replaced_remarks.append(label)
        self._add(self.earlier, label)
        return label.others_seen == "yes" and label.kind == "independent"

    def _count_imported_vote(self, label: Label) -> None:
        is_vote = label.kind in ("independent", "model") and label.question not in self.free_text
        if is_vote and label.value in (FIRST, SECOND):
            self.imported_wins[label.question, label.annotator * (label.kind == "model")][label.value] += 1

    def _leave_out(self, label: Label, reason: LeftOutReason) -> None:
        if label.value is not None:
            self.left_out[LeftOut(reason, label.annotator, label.question, label.output)] += 1

    def _add(self, arrays: LabelArrays, label: Label) -> bool:
        """Add a label if it has an answer that the protocol offers, and say whether it has."""
        code = self._codes.get((label.question, label.value or ""))
        if code is None and (code := self._code_of_open_answer(label)) is None:
            return False
        question, is_on_point, is_on_pair = self._questions[label.question]
        if is_on_point != bool(label.point) or is_on_pair != bool(label.other):
            return False
        presentations, output = self._presentations, self._output_index[label.output]
        arrays.numbers.extend(
            (
                question,
                output,
                label.claim or label.point,
                self.annotators.setdefault(label.annotator, len(self.annotators)),
                _KIND_CODES[label.kind],
                code,
                _SEEN_CODES[label.scores_seen],
                _SEEN_CODES[label.others_seen],
                presentations.setdefault(presentation_values(label), len(presentations)),
                self._output_index[label.other] if is_on_pair else output,
            )
        )
        arrays.tries.extend((label.round, _ATTEMPTS[label.redo], label.repeated))
        arrays.timings.extend((math.nan if label.seconds is None else label.seconds, label.timestamp))
        return True

    def _code_of_open_answer(self, label: Label) -> int | None:
        """The code of free text, or of a new combination of several options. None for any other answer."""
        question, value = self._protocol.question(label.question), label.value
        if (
            question is None
            or not value
            or not (question.text or (question.multiple and question.offers(value)))
        ):
            return None
        if question.text:
            return 0
        known = self.combinations.setdefault(question.name, [])
        combination = question.value_of(question.chosen(value))
        if combination not in known:
            known.append(combination)
        return self._codes.setdefault((question.name, value), known.index(combination))


def _is_persons_answer(label: Label) -> bool:
    return label.value is not None and label.kind in PRECEDENCE and not label.is_unasked


def _answers_before_others(store: Store, slots: set[Slot]) -> Iterator[Label]:
    """The answer that stood in each of some slots when its annotator first saw another's, where one did."""
    keys = sorted({slot.unit.output for slot in slots})
    for start in range(0, len(keys), _OUTPUTS_PER_READ):
        entries: dict[Slot, list[Label]] = {}
        for label in labels.history_of_outputs(store, keys[start : start + _OUTPUTS_PER_READ]):
            if label.slot in slots:
                entries.setdefault(label.slot, []).append(label)
        yield from filter(None, map(answer_before_others, entries.values()))
