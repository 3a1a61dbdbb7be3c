"""The order in which a screen visits outputs, and which visits are finished."""

import hashlib
from array import array
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from sciread.records.labels import LabelKind
from sciread.records.protocol import Protocol
from sciread.records.scope import Scope
from sciread.records.units import Place, Unit
from sciread.store import rounds, scope, worklists
from sciread.store.connection import Store
from sciread.workflows import progress
from sciread.workflows.pair_work import PairDealer
from sciread.workflows.progress import VisitKey, visit_key

_PAPERS_PER_READ = 500
_PAIRS_PER_READ = 5000


class Visit(NamedTuple):
    """One visit: to a whole output or a pair, or in a review to one place."""

    position: int
    """The output's position in the study."""
    kind: LabelKind
    place: Place | None = None
    rank: int = 0
    """Its number among its paper's outputs, from 0, which stands in for the system's name."""
    other: int = 0
    """In a visit to a pair, the position of the output that is shown as B."""

    @property
    def key(self) -> VisitKey:
        return visit_key(self.position, self.other)


class _Stop(NamedTuple):
    """A visit before it has its turn. `name` is what it is shuffled by."""

    paper: int
    position: int
    name: str
    kind: LabelKind
    other: int = 0


class Worklist:
    """A fixed list of visits. Only `load_more` touches the store."""

    def __init__(self, visits: Sequence[Visit], done: Iterable[int] = ()) -> None:
        self._visits = visits
        self.total = len(visits)
        self.is_fully_loaded = True
        """Whether every visit is known. Until then `total` can exceed the length."""
        self.rounds_state: tuple[object, ...] = ()
        """The study's `rounds.state` when it was made, if it follows the study."""
        self._seconds_spent: dict[VisitKey, float] = dict.fromkeys(done, 0.0)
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

    def _done_key(self, index: int) -> VisitKey:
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

    def find(self, store: Store, key: VisitKey) -> int | None:
        """The first visit to an output or a pair, once enough is loaded."""
        index = 0
        while index < len(self) or not self.is_fully_loaded:
            if index == len(self):
                self.load_more(store)
            elif self[index].key == key:
                return index
            else:
                index += 1
        return None

    def find_unit(self, store: Store, unit: Unit) -> int | None:
        """The first visit that has a unit."""
        positions = worklists.positions(store, unit.outputs).values()
        return self.find(store, visit_key(*positions)) if len(positions) == len(unit.outputs) else None

    @property
    def work_progress(self) -> progress.WorkProgress:
        return progress.WorkProgress(
            len(self._seconds_spent), self.total, progress.pace(self._seconds_spent.values())
        )


class AnnotatorWorklist(Worklist):
    """One annotator's outputs and pairs, found as they are needed, so that a study's size costs no time at the start.

    Papers come in the same order for everyone, so that people who stop early still overlap. A paper's
    outputs come together, shuffled for each annotator. Its pairs come before them, and so before any score.
    """

    def __init__(self, store: Store, protocol: Protocol, annotator: str, where: Scope) -> None:
        super().__init__(())
        work = progress.work_scope(store, annotator, where)
        self._protocol, self._annotator, self._where = protocol, annotator, where
        self._state = worklists.work_state(store, annotator)
        self.rounds_state = rounds.state(store)
        self._condition = scope.of_outputs(store, work)
        self._positions, self._others, self._ranks = array("q"), array("q"), array("L")
        self._kinds: dict[int, LabelKind] = {}
        """By index, for the visits of any kind but the usual."""
        singles = progress.output_workload(store, protocol, annotator, work)
        pairs = progress.pair_workload(store, protocol, annotator, work)
        self._has_singles, self._left_out = bool(singles.total), singles.left_out
        self._dealer = PairDealer(store, annotator) if pairs.total else None
        self._seconds_spent, self.total = singles.finished | pairs.finished, singles.total + pairs.total
        self._papers_read, self._papers_per_read = 0, _PAPERS_PER_READ
        if pairs.total:
            papers = -(-_PAIRS_PER_READ * worklists.last_paper_position(store) // pairs.total)
            self._papers_per_read = min(papers, _PAIRS_PER_READ)
        self.is_fully_loaded = bool(work.annotator)
        if work.annotator:
            self._add(store, worklists.assigned(store, annotator, self._condition))
            self.total = len(self)

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, index: int) -> Visit:
        kind = self._kinds.get(index, "independent")
        return Visit(self._positions[index], kind, None, self._ranks[index], self._others[index])

    def _done_key(self, index: int) -> VisitKey:
        """The positions, by which the study tells of finished work before its visits are loaded."""
        return visit_key(self._positions[index], self._others[index])

    def successor(self, store: Store) -> Worklist | None:
        if (worklists.work_state(store, self._annotator), rounds.state(store)) == (
            self._state,
            self.rounds_state,
        ):
            return None
        return AnnotatorWorklist(store, self._protocol, self._annotator, self._where)

    def load_more(self, store: Store) -> None:
        if self.is_fully_loaded:
            return
        after, self._papers_read = self._papers_read, self._papers_read + self._papers_per_read
        self._add(store, worklists.of_papers(store, after, self._papers_read, self._condition))
        self.is_fully_loaded = self._papers_read >= worklists.last_paper_position(store)
        self.total = len(self) if self.is_fully_loaded else max(self.total, len(self))

    def _add(self, store: Store, entries: list[worklists.WorkEntry]) -> None:
        def paper_order(entry: _Stop) -> tuple[bool, int, bool]:
            return entry.kind != "practice", entry.paper, not entry.other

        def shuffle_key(entry: _Stop) -> bytes:
            return hashlib.blake2b(f"{self._annotator}\0{entry.name}".encode(), digest_size=8).digest()

        stops = [
            _Stop(*entry) for entry in entries if self._has_singles and entry.position not in self._left_out
        ]
        if self._dealer:
            by_key = {entry.key: entry for entry in sorted(entries)}
            dealt = self._dealer.among(store, {key: entry.kind for key, entry in by_key.items()})
            for unit, kind in dealt.items():
                a, b = by_key[unit.output], by_key[unit.other]
                stops.append(_Stop(a.paper, a.position, " ".join(unit.either_way.outputs), kind, b.position))
        for _, of_paper in groupby(sorted(stops, key=paper_order), paper_order):
            for rank, stop in enumerate(sorted(of_paper, key=shuffle_key)):
                if stop.kind != "independent":
                    self._kinds[len(self)] = stop.kind
                self._ranks.append(rank)
                self._others.append(stop.other)
                self._positions.append(stop.position)  # Last, since another thread goes by its length.
