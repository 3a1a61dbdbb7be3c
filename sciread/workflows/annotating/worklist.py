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

_PAPERS_PER_READ = 500


class Visit(NamedTuple):
    """One visit: to a whole output, or in a review to one place in it."""

    position: int
    """The output's position in the study."""
    kind: LabelKind
    place: Place | None = None
    rank: int = 0
    """Its number among its paper's outputs, from 0, which stands in for the system's name."""


class Worklist:
    """A fixed list of visits. Only `load_more` touches the store."""

    def __init__(self, visits: Sequence[Visit], done: Iterable[int] = ()) -> None:
        self._visits = visits
        self.total = len(visits)
        self.is_fully_loaded = True
        """Whether every visit is known. Until then `total` can exceed the length."""
        self._seconds_spent: dict[int, float] = dict.fromkeys(done, 0.0)
        """The time spent on each finished visit, by `_done_key`."""

    def __len__(self) -> int:
        return len(self._visits)

    def __getitem__(self, index: int) -> Visit:
        return self._visits[index]

    def load_more(self, store: Store) -> None:
        """Read more visits from the study, if there are any."""

    def successor(self, store: Store) -> "Worklist | None":
        """The same person's worklist as the study now has it, or None if their work has not changed."""
        return None

    def _done_key(self, index: int) -> int:
        return index

    def is_done(self, index: int) -> bool:
        return self._done_key(index) in self._seconds_spent

    def set_done(self, index: int, seconds: float | None) -> None:
        """Mark a visit as finished in so many seconds, or with None as unfinished."""
        if seconds is None:
            self._seconds_spent.pop(self._done_key(index), None)
        else:
            self._seconds_spent[self._done_key(index)] = seconds

    def first_unfinished(self, start: int = 0) -> int | None:
        """The first unfinished visit from `start` on, among those known."""
        return next((index for index in range(start, len(self)) if not self.is_done(index)), None)

    def find(self, store: Store, position: int) -> int | None:
        """The first visit to the output at a position, once enough is loaded."""
        while (index := self.index_of(position)) is None and not self.is_fully_loaded:
            self.load_more(store)
        return index

    def index_of(self, position: int, start: int = 0) -> int | None:
        """The first visit from `start` on to the output at a position, among those known."""
        return next((index for index in range(start, len(self)) if self[index].position == position), None)

    @property
    def work_progress(self) -> progress.WorkProgress:
        return progress.WorkProgress(
            len(self._seconds_spent), self.total, progress.pace(self._seconds_spent.values())
        )


class AnnotatorWorklist(Worklist):
    """One annotator's outputs, found as they are needed, so that a study's size costs no time at the start.

    Papers come in the same order for everyone, so that people who stop early still overlap. A paper's
    outputs come together, shuffled for each annotator.
    """

    def __init__(self, store: Store, protocol: Protocol, annotator: str, where: Scope) -> None:
        super().__init__(())
        work = progress.work_scope(store, annotator, where)
        self._protocol, self._annotator, self._where = protocol, annotator, where
        self._state = worklists.work_state(store, annotator)
        self._condition = scope.of_outputs(store, work)
        self._positions, self._ranks = array("q"), array("L")
        self._kinds: dict[int, LabelKind] = {}
        self._papers_read = 0
        self._seconds_spent = worklists.finished_outputs(
            store, annotator, progress.required_questions(protocol), self._condition
        )
        if work.annotator:
            self._add(worklists.assigned(store, annotator, self._condition))
            self.total = len(self)
        else:
            self.is_fully_loaded = False
            self.total = outputs.count(store, work)

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, index: int) -> Visit:
        position = self._positions[index]
        return Visit(position, self._kinds.get(position, "independent"), None, self._ranks[index])

    def _done_key(self, index: int) -> int:
        """The position, by which the study tells of finished outputs before their visits are loaded."""
        return self._positions[index]

    def successor(self, store: Store) -> Worklist | None:
        if worklists.work_state(store, self._annotator) == self._state:
            return None
        return AnnotatorWorklist(store, self._protocol, self._annotator, self._where)

    def load_more(self, store: Store) -> None:
        if self.is_fully_loaded:
            return
        after, self._papers_read = self._papers_read, self._papers_read + _PAPERS_PER_READ
        self._add(worklists.of_papers(store, after, self._papers_read, self._condition))
        self.is_fully_loaded = self._papers_read >= worklists.last_paper_position(store)
        self.total = len(self) if self.is_fully_loaded else max(self.total, len(self))

    def _add(self, entries: list[worklists.WorkEntry]) -> None:
        def paper_order(entry: worklists.WorkEntry) -> tuple[bool, int]:
            return entry.kind != "practice", entry.paper

        def shuffle_key(entry: worklists.WorkEntry) -> bytes:
            return hashlib.blake2b(f"{self._annotator}\0{entry.key}".encode(), digest_size=8).digest()

        for _, of_paper in groupby(sorted(entries, key=paper_order), paper_order):
            for rank, entry in enumerate(sorted(of_paper, key=shuffle_key)):
                if entry.kind != "independent":
                    self._kinds[entry.position] = entry.kind
                self._ranks.append(rank)
                self._positions.append(entry.position)
