"""How far one person's work has come."""

from collections.abc import Collection
from typing import NamedTuple

from sciread.records.labels import LabelKind
from sciread.records.protocol import Protocol, Question
from sciread.records.scope import Scope
from sciread.records.units import Unit, UnitKind
from sciread.store import outputs, pairs, scope, worklists
from sciread.store.connection import Store

VisitKey = int | tuple[int, int]
"""An output's position in the study, or those of a pair, the lower first."""


def visit_key(position: int, other: int = 0) -> VisitKey:
    return (min(position, other), max(position, other)) if other else position


class WorkProgress(NamedTuple):
    """How many of their outputs and pairs someone has finished, and how fast."""

    done: int
    total: int
    pace: float | None
    """Mean seconds for one, breaks left out. None until one was finished on the screen."""

    @property
    def seconds_left(self) -> float | None:
        return None if self.pace is None else self.pace * (self.total - self.done)


def required_questions(protocol: Protocol) -> tuple[Question, ...]:
    """The questions that finish an output or a pair. Where every one is optional, they all count."""
    return tuple(question for question in protocol.questions if not question.optional) or protocol.questions


def work_noun(protocol: Protocol) -> str:
    """What progress is counted in: "output", "pair", or "item" for both."""
    nouns = {
        "pair" if question.unit is UnitKind.PAIR else "output" for question in required_questions(protocol)
    }
    return nouns.pop() if len(nouns) == 1 else "item"


def work_scope(store: Store, annotator: str, where: Scope | None = None) -> Scope:
    """The scope of someone's work: their assignments, or everything in a study that has none."""
    return Scope(
        where.where if where else (), annotator=annotator if worklists.has_assignments(store) else ""
    )


def pace(seconds: Collection[float]) -> float | None:
    """The mean of the outputs' seconds, without those that were not timed. None if none was."""
    timed = [spent for spent in seconds if spent]
    return sum(timed) / len(timed) if timed else None


class Workload(NamedTuple):
    """How many outputs or pairs someone is to judge, and the seconds spent on each that is finished."""

    total: int
    finished: dict[VisitKey, float]
    left_out: Collection[int] = ()
    """The positions of the outputs that are no work, since their papers have no key points."""


def output_workload(store: Store, protocol: Protocol, annotator: str, work: Scope) -> Workload:
    """Someone's outputs that are judged one at a time. There are none where only pairs must be judged."""
    required = [question for question in required_questions(protocol) if question.unit is not UnitKind.PAIR]
    if not required:
        return Workload(0, {})
    condition, total = scope.of_outputs(store, work), outputs.count(store, work)
    finished: dict[VisitKey, float] = dict(
        worklists.finished_outputs(store, annotator, required, condition).items()
    )
    idle = worklists.outputs_asking_nothing(store, required, condition)
    if any(question.unit is UnitKind.POINT for question in required):
        return Workload(total - len(idle), finished, idle)
    # An empty output stays in the list, to be seen.
    return Workload(total, finished | dict.fromkeys(idle, 0.0))


def pair_workload(store: Store, protocol: Protocol, annotator: str, work: Scope) -> Workload:
    """Someone's pairs. One counts as finished on whichever sides it was answered."""
    required = {question.name for question in required_questions(protocol) if question.unit is UnitKind.PAIR}
    if not required:
        return Workload(0, {})
    spent: dict[tuple[Unit, LabelKind], dict[str, float]] = {}
    for answer in pairs.answers_of(store, annotator):
        if answer.is_answered and answer.question in required:
            seconds = min(answer.seconds, worklists.MAX_SECONDS_PER_ANSWER)
            spent.setdefault((answer.unit.either_way, answer.kind), {})[answer.question] = seconds
    is_assigned, condition = pairs.any_assigned(store), scope.of_outputs(store, work)
    wanted = pairs.assigned_to(store, annotator).items() if is_assigned else spent.keys()
    found = worklists.entries_of(
        store, annotator, {key for unit, _ in wanted for key in unit.outputs}, condition
    )
    total, finished = 0, {}
    for unit, kind in wanted:
        a, b = found.get(unit.output), found.get(unit.other)
        if a and b and (is_assigned or a.kind == b.kind == kind == "independent"):
            total += 1
            if len(answers := spent.get((unit.either_way, kind), {})) == len(required):
                finished[visit_key(a.position, b.position)] = sum(answers.values())
    return Workload(total if is_assigned else pairs.count_possible(store, annotator, condition), finished)


def finished_keys(store: Store, protocol: Protocol, annotator: str) -> set[str]:
    """The keys of the outputs that someone has finished one at a time, or need not judge."""
    workload = output_workload(store, protocol, annotator, work_scope(store, annotator))
    done = [*workload.finished, *workload.left_out]
    return {worklists.key_at(store, position) for position in done if isinstance(position, int)}


def work_progress(store: Store, protocol: Protocol, annotator: str) -> WorkProgress:
    """How far someone's work has come."""
    work = work_scope(store, annotator)
    loads = [workload(store, protocol, annotator, work) for workload in (output_workload, pair_workload)]
    seconds = [spent for load in loads for spent in load.finished.values()]
    return WorkProgress(len(seconds), sum(load.total for load in loads), pace(seconds))
