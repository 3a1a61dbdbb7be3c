"""Which claims people found faulty, who decided, and on how many they are divided."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Literal, NamedTuple

import numpy as np

from sciread.records.labels import ABSTENTIONS, LABEL_KINDS
from sciread.records.protocol import Question, Support
from sciread.records.units import Unit
from sciread.reports.document import ReportRow
from sciread.reports.human_value import DISPUTED, Verdict, majority
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.data import StudyData, answer_text
from sciread.reports.study.basis.review_data import faulty_share
from sciread.stats.estimate import Bools, Ints

_Standing = Literal["confirmed", "divided", "sound"]


class Decision(NamedTuple):
    """A claim's verdict, with the answers that decided it and who gave each."""

    verdict: Verdict
    annotators: list[str]
    labels: list[str]


class Faults(NamedTuple):
    """The claims that are no better than some degree of support."""

    confirmed: dict[Unit, Decision]
    """Those whose verdict is a fault, or is `DISPUTED` though most of the answers are faults."""
    divided: int
    """How many others are tied between a fault and a sound answer, or have faults for half of their answers."""


def _standing(labels: Sequence[str], question: Question, up_to: Support) -> tuple[str, _Standing]:
    """The verdict of a claim's deciding answers, and what they make of it."""
    verdict, share = majority(labels, question), faulty_share(labels, question, up_to) or 0
    degree = question.meaning(verdict)
    if (degree is not None and degree <= up_to) or (verdict == DISPUTED and share > 0.5):
        return verdict, "confirmed"
    times = Counter(question.meaning(label) for label in labels if label not in ABSTENTIONS)
    ties_with_fault = any(times[each] == max(times.values()) for each in Support if each <= up_to)
    return verdict, "divided" if share >= 0.5 or ties_with_fault else "sound"


def faulty_verdicts(answers: Answers, up_to: Support) -> Faults:
    """The claims that people found no better than a degree of support, reviews included."""
    data, question = answers.data, answers.question
    labels, codes = answers.deciding(with_reviews=True), np.flatnonzero(answers.options_up_to(up_to))
    ids = answers.unit_ids(labels)
    labels = labels.take(np.isin(ids, ids[np.isin(labels.code, codes)]))
    positions: dict[Unit, list[int]] = {}
    for position, unit in enumerate(data.units(labels.output, labels.claim)):
        positions.setdefault(unit, []).append(position)
    standing_of = cache(partial(_standing, question=question, up_to=up_to))
    confirmed, divided = {}, 0
    for unit, own in positions.items():
        values = [answer_text(question.options, labels.code[at]) for at in own]
        value, standing = standing_of(tuple(sorted(values)))
        if standing == "confirmed":
            verdict = Verdict(value, LABEL_KINDS[labels.kind[own[0]]])
            confirmed[unit] = Decision(verdict, [data.annotators[labels.annotator[at]] for at in own], values)
        divided += standing == "divided"
    return Faults(confirmed, divided)


def scopes_of(data: StudyData, outputs: Ints) -> Iterator[tuple[ReportRow, Bools]]:
    """For each task, each system and then all of them: a row's keys, and which of some outputs are in it."""
    task_of, system_of = data.outputs.task[outputs], data.outputs.system[outputs]
    for task in np.unique(task_of):
        in_task = task_of == task
        for system in np.unique(system_of[in_task]):
            yield {"task": data.tasks[task], "system": data.systems[system]}, in_task & (system_of == system)
        yield {"task": data.tasks[task], "system": None}, in_task
