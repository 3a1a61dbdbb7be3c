"""How far one person's work has come."""

from collections.abc import Collection
from typing import NamedTuple

from sciread.records.protocol import Protocol, Question
from sciread.records.scope import Scope
from sciread.store import outputs, scope, worklists
from sciread.store.connection import Store


class WorkProgress(NamedTuple):
    """How many of their outputs someone has finished, and how fast."""

    done: int
    total: int
    pace: float | None
    """Mean seconds an output, breaks left out. None until one was finished on the screen."""

    @property
    def seconds_left(self) -> float | None:
        return None if self.pace is None else self.pace * (self.total - self.done)


def required_questions(protocol: Protocol) -> tuple[Question, ...]:
    """The questions that finish an output. Where every one is optional, they all count."""
    return tuple(question for question in protocol.questions if not question.optional) or protocol.questions


def work_scope(store: Store, annotator: str, where: Scope | None = None) -> Scope:
    """The scope of someone's work: their assignments, or everything in a study that has none."""
    return Scope(
        where.where if where else (), annotator=annotator if worklists.has_assignments(store) else ""
    )


def pace(seconds: Collection[float]) -> float | None:
    """The mean of the outputs' seconds, without those that were not timed. None if none was."""
    timed = [spent for spent in seconds if spent]
    return sum(timed) / len(timed) if timed else None


def finished_keys(store: Store, protocol: Protocol, annotator: str) -> set[str]:
    """The keys of the outputs that someone has finished."""
    work = scope.of_outputs(store, work_scope(store, annotator))
    done = worklists.finished_outputs(store, annotator, required_questions(protocol), work)
    return {worklists.key_at(store, position) for position in done}


def work_progress(store: Store, protocol: Protocol, annotator: str) -> WorkProgress:
    """How far someone's work has come."""
    work = work_scope(store, annotator)
    done = worklists.finished_outputs(
        store, annotator, required_questions(protocol), scope.of_outputs(store, work)
    )
    return WorkProgress(len(done), outputs.count(store, work), pace(done.values()))
