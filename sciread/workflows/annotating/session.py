"""One person at work: where the cursor is, what a key changes, and how to take it back."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from sciread.records.keys import new_key, now
from sciread.records.labels import Label, Slot, latest
from sciread.records.protocol import Protocol, Question
from sciread.records.units import Place, UnitKind
from sciread.store import settings, worklists
from sciread.store.connection import Store
from sciread.workflows import progress
from sciread.workflows.annotating.items import Item, Viewer
from sciread.workflows.annotating.prefetch import Prefetcher
from sciread.workflows.annotating.saver import LabelSaver
from sciread.workflows.annotating.worklist import Stop, Worklist

ReviewQueue = Literal["triage", "sample", "disagreements", "adjudication"]
"""What a review goes through. The screen shows it in its top line."""


class Change(NamedTuple):
    """What undo needs: where something was changed, and the entry that counted before."""

    position: int
    place: Place
    before: Label | None
    turn: int | None = None
    """The stop's index, unless the change was made before this start."""


class Session:
    """Every method runs on the screen's event loop. The file is touched only by `reader` and `saver`."""

    def __init__(
        self,
        store: Store,
        protocol: Protocol,
        view: Viewer,
        worklist: Worklist,
        queue: ReviewQueue | None = None,
    ) -> None:
        self.study: Path = store.path
        self.protocol, self.view, self.worklist = protocol, view, worklist
        self.queue = queue
        """None in plain annotation."""
        self.reader = Prefetcher(store.path, view)
        self.saver = LabelSaver(store.path, settings.get(store, "key"), view.annotator)
        self.changes: list[Change] = []
        self.index = 0
        self.item: Item | None = None
        self.places: list[Place] = []
        self.place: Place | None = None
        """The cursor. None once everything is answered, so that a key too many changes nothing."""
        self._required = {question.name for question in progress.required(protocol)}
        self._given: dict[Slot, Label] = {}
        for label in self.saver.waiting.values():
            self._remember(label)
        self._since = time.monotonic()

    # What is on the screen

    @property
    def is_review(self) -> bool:
        return self.queue is not None

    @property
    def stop(self) -> Stop:
        return self.worklist[self.index]

    @property
    def question(self) -> Question | None:
        return self.protocol.question(self.place.question) if self.place else None

    @property
    def claim(self) -> int | None:
        """The number of the claim at the cursor, if it is on one."""
        return self.place.unit.claim if self.place and self.place.unit.kind is UnitKind.CLAIM else None

    @property
    def rubric_places(self) -> list[Place]:
        """The places that are about the current output as a whole."""
        return [place for place in self.places if place.unit.kind is UnitKind.OUTPUT]

    def label(self, place: Place) -> Label | None:
        """This person's entry that counts at a place of the current output."""
        return self._given.get(self._slot(place)) if self.item else None

    def value(self, place: Place) -> str | None:
        label = self.label(place)
        return label.value if label else None

    def is_saved(self, label: Label) -> bool:
        return label.id not in self.saver.waiting

    def note_scores_in_view(self) -> None:
        if self.item and not self.item.seen and (self.item.scores or self.item.flags):
            self.item.seen = True
            self.saver.note_sighting(self.item.output.key)

    # Moving

    async def start(self) -> None:
        """Open on the first unanswered unit, or on the first output if there is none."""
        if not await self.go_to_open(0):
            await self.go_to(0)
            self.place = None

    async def go_to(self, index: int, last: bool = False) -> bool:
        """Show a stop, on its first unanswered place or its last one. False if there is no such stop."""
        if index < 0 or await self.find(lambda: index if index < len(self.worklist) else None) is None:
            return False
        stop = self.worklist[index]
        item = await self.reader.item(stop)
        self.index, self.item = index, item
        self.places = [] if item is None else self._places(stop, item)
        for label in item.labels if item else ():
            if label.annotator == self.view.annotator:
                self._remember(label)
        self._settle()
        if not self.places:
            self.move_to(None)
        else:
            self.move_to(self.places[-1] if last else next(iter(self._unanswered() or self.places)))
        return True

    async def go_to_open(self, start: int) -> bool:
        """Show the first unfinished stop from `start` on, else from the beginning."""
        while (index := await self.next_open(start)) is not None:
            await self.go_to(index)
            if not self.worklist.is_done(index):  # It may have been finished in another window.
                return True
        return False

    async def next_open(self, start: int) -> int | None:
        index = await self.find(lambda: self.worklist.first_open(start))
        return self.worklist.first_open() if index is None else index

    async def find(self, look: Callable[[], int | None]) -> int | None:
        """Look through the known stops, and through more of them until there are no more."""
        while True:
            complete = self.worklist.complete
            if (found := look()) is not None or complete:
                return found
            await self.reader.run(self.worklist.extend)

    def move_to(self, place: Place | None) -> None:
        self.place, self._since = place, time.monotonic()

    async def step(self, by: int) -> bool:
        """Go to the next or previous place, into the next or previous output where this one ends."""
        at = self.places.index(self.place) if self.place else len(self.places)
        if 0 <= at + by < len(self.places):
            self.move_to(self.places[at + by])
            return True
        moved = await self.go_to(self.index + by, last=by < 0)
        if moved and by > 0 and self.places:
            self.move_to(self.places[0])
        return moved

    async def advance(self, revising: bool) -> None:
        """Move on after an answer. `revising` says that the output was finished before it."""
        assert self.place is not None
        later = self.places[self.places.index(self.place) + 1 :]
        unanswered = self._unanswered()
        by_choice = self.place.question not in self._required  # Then the next optional one is wanted too.
        ahead = [p for p in later if revising or p in unanswered or (by_choice and self.value(p) is None)]
        if ahead or unanswered:
            self.move_to((ahead or unanswered)[0])
            return
        # A sample counts only up to its first gap, so it goes on with the first unfinished stop.
        if not await self.go_to_open(0 if self.queue == "sample" else self.index + 1):
            self.move_to(None)

    # Changing

    def change(self, **fields: Any) -> None:
        """Set the value, note or spans at the cursor. It is saved in the background."""
        assert self.place is not None
        before = self.label(self.place)
        self.changes.append(Change(self.stop.position, self.place, before, self.index))
        self._write(self.place, fields)

    async def undo(self) -> bool:
        """Take back the last change, by appending what counted before it, and return to its place."""
        if not self.changes:
            return False
        change = self.changes[-1]
        index = change.turn
        if index is None:
            index = await self.find(lambda: self.worklist.index_of(change.position))
        arrived = index is not None and await self.go_to(index) and change.place in self.places
        self.changes.pop()
        if not arrived:
            return False
        before = change.before or Label.blank(self._slot(change.place))
        self.move_to(change.place)
        self._write(change.place, {"value": before.value, "note": before.note, "spans": before.spans})
        return True

    def close(self) -> None:
        self.saver.close()
        self.reader.close()

    def _write(self, place: Place, fields: dict[str, Any]) -> None:
        item, question = self.item, self.protocol.question(place.question)
        assert item is not None and question is not None
        before = self.label(place) or Label.blank(self._slot(place))
        spent, self._since = time.monotonic() - self._since, time.monotonic()
        label = replace(
            before,
            id=new_key(),
            time=now(),
            revision=before.revision + 1,
            seconds=round((before.seconds or 0) + spent, 3),
            wording=question.prompt,
            shown=item.source,
            scores_seen="yes" if item.seen or before.scores_seen == "yes" else "no",
            **fields,
        )
        self._remember(label)
        self.saver.save(label)
        self._settle()

    def _slot(self, place: Place) -> Slot:
        return Slot(place.unit, self.view.annotator, place.question, self.stop.kind)

    def _remember(self, label: Label) -> None:
        self._given[label.slot] = latest([self._given.get(label.slot, label), label])

    def _places(self, stop: Stop, item: Item) -> list[Place]:
        return [stop.place] if stop.place else self.protocol.places(item.output)

    def _unanswered(self) -> list[Place]:
        needed = (p for p in self.places if self.stop.place or p.question in self._required)
        return [place for place in needed if self.value(place) is None]

    def _settle(self) -> None:
        given = filter(None, map(self.label, self.places))
        seconds = sum(min(label.seconds or 0, worklists.IDLE_SECONDS) for label in given)
        self.worklist.set_done(self.index, None if self._unanswered() else seconds)
