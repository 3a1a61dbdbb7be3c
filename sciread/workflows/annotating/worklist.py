"""The order in which a screen visits outputs, and which visits are finished."""

import hashlib
from array import array
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from sciread.records.labels import LabelKind
from sciread.records.protocol import Protocol
from sciread.records.scope import Scope
from sciread.records.units import Place
from sciread.store import outputs, scope, worklists
from sciread.store.connection import Store
from sciread.workflows import progress


class Stop(NamedTuple):
    """One visit: to a whole output, or in a review to one place in it."""

    position: int
    kind: LabelKind
    place: Place | None = None
    rank: int = 0
    """Its turn among its paper's outputs, which stands in for the system's name."""


class Worklist:
    """A fixed list of stops. Only `extend` touches the store."""

    def __init__(self, stops: Sequence[Stop], done: Iterable[int] = ()) -> None:
        self._stops = stops
        self.total = len(stops)
        self.complete = True
        """Whether every stop is known. Until then `extend` finds more."""
        self.seconds: dict[int, float] = dict.fromkeys(done, 0.0)
        """The time spent on each finished stop."""

    def __len__(self) -> int:
        return len(self._stops)

    def __getitem__(self, index: int) -> Stop:
        return self._stops[index]

    def extend(self, store: Store) -> None:
        """Find more stops."""

    def _token(self, index: int) -> int:
        return index

    def is_done(self, index: int) -> bool:
        return self._token(index) in self.seconds

    def set_done(self, index: int, seconds: float | None) -> None:
        if seconds is None:
            self.seconds.pop(self._token(index), None)
        else:
            self.seconds[self._token(index)] = seconds

    def first_open(self, start: int = 0) -> int | None:
        """The first unfinished stop from `start` on, among those known."""
        return next((index for index in range(start, len(self)) if not self.is_done(index)), None)

    def index_of(self, position: int, start: int = 0) -> int | None:
        return next((index for index in range(start, len(self)) if self[index].position == position), None)

    @property
    def standing(self) -> progress.WorkProgress:
        return progress.WorkProgress(len(self.seconds), self.total, progress.pace(self.seconds.values()))


class AnnotatorWorklist(Worklist):
    """One annotator's outputs, found as they are needed, so that a study's size costs no time at the start.

    Papers come in the same order for everyone, so that people who stop early still overlap. A paper's
    outputs come together, shuffled for each annotator.
    """

    def __init__(self, store: Store, protocol: Protocol, annotator: str, where: Scope) -> None:
        super().__init__(())
        work = progress.work_of(store, annotator, where)
        self._annotator = annotator
        self._condition = scope.of_outputs(store, work)
        self._positions, self._ranks = array("q"), array("L")
        self._kinds: dict[int, LabelKind] = {}
        self._papers_read = 0
        self.seconds = worklists.finished(store, annotator, progress.required(protocol), self._condition)
        if work.annotator:
            self._add(worklists.assigned(store, annotator, self._condition))
            self.total = len(self)
        else:
            self.complete = False
            self.total = outputs.count(store, work)

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, index: int) -> Stop:
        position = self._positions[index]
        return Stop(position, self._kinds.get(position, "independent"), None, self._ranks[index])

    def _token(self, index: int) -> int:
        return self._positions[index]

    def extend(self, store: Store) -> None:
        if self.complete:
            return
        after, self._papers_read = self._papers_read, self._papers_read + 500
        self._add(worklists.of_papers(store, after, self._papers_read, self._condition))
        self.complete = self._papers_read >= worklists.last_paper(store)
        self.total = len(self) if self.complete else max(self.total, len(self))

    def _add(self, entries: list[worklists.WorkEntry]) -> None:
        def group(entry: worklists.WorkEntry) -> tuple[bool, int]:
            return entry.kind != "practice", entry.paper

        def lot(entry: worklists.WorkEntry) -> bytes:
            return hashlib.blake2b(f"{self._annotator}\0{entry.key}".encode(), digest_size=8).digest()

        for _, together in groupby(sorted(entries, key=group), group):
            for rank, entry in enumerate(sorted(together, key=lot)):
                if entry.kind != "independent":
                    self._kinds[entry.position] = entry.kind
                self._ranks.append(rank)
                self._positions.append(entry.position)
