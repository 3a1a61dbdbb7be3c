"""One person at work: where the cursor is, what a key changes, and how to take it back."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from sciread.records.keys import new_key, now
from sciread.records.labels import Label, Presentation, Slot
from sciread.records.protocol import Protocol, Question, Support
from sciread.records.renames import with_texts_of
from sciread.records.units import Place, Unit, UnitKind
from sciread.store import protocols, settings, worklists
from sciread.store.connection import Store
from sciread.workflows import progress
from sciread.workflows.annotating.items import Item, Viewer
from sciread.workflows.annotating.own_labels import OwnLabels
from sciread.workflows.annotating.prefetch import Prefetcher
from sciread.workflows.annotating.rescue import waiting_notes
from sciread.workflows.annotating.round_news import news_for
from sciread.workflows.annotating.saver import LabelSaver
from sciread.workflows.annotating.sightings import recorder_for
from sciread.workflows.annotating.twins import Twin
from sciread.workflows.annotating.worklist import Visit, Worklist

ReviewQueue = Literal["triage", "sample", "disagreements", "adjudication", "judge"]
"""What a review goes through. The screen shows it in its top line."""
_GIVEN_FIELDS = ("value", "note", "spans", "evidence", "true_in_paper", "repeated")
"""The fields of a label that its annotator sets."""
_FOLLOWED_SETTINGS = ("guidelines", "source", "contact", "error_kinds")


class Change(NamedTuple):
    """What undo needs: where something was changed, and the entry that counted before."""

    place: Place
    before: Label | None
    visit_index: int | None = None
    """None for a change that was made before this start."""


class Cursor(NamedTuple):
    """A visit's index, and a place in it."""

    visit_index: int
    place: Place | None


class Session:
    """One person's way through a worklist: the cursor, their answers and the undo stack.

    Every method runs on the screen's event loop. The file is touched only by `prefetcher` and `saver`.
    """

    def __init__(
        self,
        store: Store,
        protocol: Protocol,
        viewer: Viewer,
        worklist: Worklist,
        queue: ReviewQueue | None = None,
    ) -> None:
        self.study: Path = store.path
        self.protocol, self.viewer, self.worklist = protocol, viewer, worklist
        self.queue = queue
        """None in plain annotation."""
        self.prefetcher = Prefetcher(store.path, viewer)
        self.study_key = study_key = settings.get(store, "key")
        self.is_pack = bool(settings.get(store, "pack_for"))
        self.rescue_notes = list(waiting_notes(store, study_key, stranger_only=True))
        """What to say of rescued answers that wait for another copy of the study."""
        self.saver = LabelSaver(store.path, study_key, viewer.annotator)
        self._sightings = recorder_for(store.path, viewer.annotator)
        self._sightings.take_up_rescued()
        self.changes: list[Change] = []
        """The undo stack."""
        self.index = 0
        """The current visit's index in the worklist."""
        self.item: Item | None = None
        self.places: list[Place] = []
        """Where the cursor can rest in the current visit."""
        self.place: Place | None = None
        """The cursor. None once everything is answered, so that a key too many changes nothing."""
        self.was_finished = False
        """Whether the current visit was finished when the cursor came to its place."""
        self._is_on_points = False
        """Whether the cursor is on a key point, or was before it was taken away."""
        self.is_interrupted = False
        """Whether the cursor was taken away because an answer came too late for its text."""
        self._answered: tuple[Cursor, Slot] | None = None
        """Where the last answer was given."""
        self._way_back: Cursor | None = None
        """Where the cursor was before `step_aside`."""
        self._strays_told: frozenset[str] = frozenset()
        self._protocol_in_force = protocol
        self._required_questions = {question.name for question in progress.required_questions(protocol)}
        self.round = news_for(store, viewer.annotator)
        """The round that answers are given in."""
        self._own = OwnLabels()
        for answer in self.saver.waiting.values():
            self._own.remember(answer.label)
        self._timer_start = time.monotonic()
        self._entry_count = 0

    # What is on the screen

    @property
    def is_review(self) -> bool:
        return self.queue is not None

    @property
    def visit(self) -> Visit:
        return self.worklist[self.index]

    @property
    def question(self) -> Question | None:
        return self.protocol.question(self.place.question) if self.place else None

    @property
    def question_as_put(self) -> Question | None:
        """The question at the cursor, in the words that it has for this claim."""
        question = self.question
        return self.item.readings.asked(question, self.claim) if self.item and question else question

    @property
    def claim(self) -> int | None:
        """The number of the claim at the cursor, if it is on one."""
        return self.place.unit.claim if self.place and self.place.unit.kind is UnitKind.CLAIM else None

    @property
    def number(self) -> int | None:
        """The number of the claim or key point at the cursor, if it is on one."""
        return (self.place and self.place.unit.number) or None

    @property
    def view(self) -> Item | None:
        """What the panes show: the item, which is turned round while its key points are judged."""
        return self.item.by_points if self.item and self._is_on_points else self.item

    @property
    def listed_kind(self) -> UnitKind:
        """The kind of the units that `view` numbers."""
        return UnitKind.POINT if self._is_on_points else UnitKind.CLAIM

    def views_of(self, item: Item) -> list[Item]:
        """Each `view` that a visit to an item may have."""
        if item.other or not self.protocol.questions_on(UnitKind.POINT):
            return [item]
        return [item.by_points] if self._asks_only_points else [item, item.by_points]

    @property
    def _asks_only_points(self) -> bool:
        return {question.unit for question in self.protocol.questions} - {UnitKind.PAIR} == {UnitKind.POINT}

    @property
    def rubric_places(self) -> list[Place]:
        """The places that are about the current output as a whole."""
        return [place for place in self.places if place.unit.kind is UnitKind.OUTPUT]

    @property
    def label_here(self) -> Label | None:
        """This person's entry that counts at the cursor."""
        return self.label(self.place) if self.place else None

    @property
    def last_answer(self) -> Label | None:
        """The answer that was just given, if it stands and the cursor has left it."""
        label = self._answered and self._own.by_slot.get(self._answered[1])
        return self.protocol.reworded(label) if label and label.value and label.place != self.place else None

    @property
    def is_aside(self) -> bool:
        """Whether the cursor is on a detour, from which it will `come_back`."""
        return self._way_back is not None

    @property
    def home(self) -> Cursor:
        """Where the cursor is, or will `come_back` to."""
        return self._way_back or Cursor(self.index, self.place)

    def label(self, place: Place) -> Label | None:
        """This person's entry that counts at a place of the current output."""
        label = self._own.shown(self._slot(place), self.item.reopening) if self.item else None
        return label and self.protocol.reworded(label)

    def labels_by_number(self) -> dict[int, list[Label]]:
        """This person's entries that count on the claims or points in `view`, in the order of the questions."""
        found: dict[int, list[Label]] = {}
        if self.item:
            key, kind = self.item.output.key, self.listed_kind
            for number in self._own.numbers.get((key, kind), ()):
                places = self.protocol.places_of(kind.unit(key, number))
                found[number] = list(filter(None, map(self.label, places)))
        return found

    def value(self, place: Place) -> str | None:
        """This person's answer at a place of the current output."""
        label = self.label(place)
        return label.value if label else None

    def is_from_earlier_round(self, place: Place) -> bool:
        """Whether the entry at a place is of a round that is closed."""
        label = self.label(place)
        return label is not None and label.round < self.round.number

    def needs_answer(self, place: Place) -> bool:
        """Whether a place must still be answered to finish the current visit."""
        return (
            bool(self.visit.place or place.question in self._required_questions) and self.value(place) is None
        )

    def answer_to_twin(self) -> tuple[Label, Twin] | None:
        """Where the cursor's claim has no answer, this person's latest to the very same claim elsewhere."""
        item, place, question = self.item, self.place, self.question
        if not (item and item.twins and place and question) or self.value(place):
            return None
        for stored, twin in self._own.on_twins(self._slot(place), item.twins, item.reopening):
            label = self.protocol.reworded(stored)
            holds = question.offers(label.value) and self.round.had_guidelines_of(self.protocol, label)
            if holds and item.twins.say_the_same(place.unit.claim, twin):
                return label, twin
        return None

    def is_saved(self, label: Label) -> bool:
        return label.id not in self.saver.waiting and label.id not in self.saver.strays

    def note_what_is_seen(self) -> None:
        """Record that scores, flags or others' answers are on the screen, the first time they are."""
        if self.item and self.viewer.sees_others:
            others = self.item.labels_of_others(self.viewer.annotator)
            self._sightings.note(label.place for label in others if label.place == self.place)
        if self.item and self.item.has_unseen_scores:
            self.item.scores_seen = True
            self.saver.note_scores_seen(self.item.output.key)

    # Following the study

    async def follow_protocol(self) -> bool:
        """Take up the wording and options of a changed protocol. Says whether there was one.

        Which questions are asked stays as it is until the next start.
        """
        latest = await self.prefetcher.run(protocols.current)
        if latest is None or latest == self._protocol_in_force:
            return False
        self._protocol_in_force = latest
        for own in self.protocol.questions:
            if (new := latest.question(own.name)) and new.is_like(own):
                followed = replace(with_texts_of(new, own), optional=own.optional)
                self.protocol = self.protocol.with_question(followed)
        if latest.source != self.protocol.source:
            self.prefetcher.forget_items()
        self.protocol = replace(self.protocol, **{name: getattr(latest, name) for name in _FOLLOWED_SETTINGS})
        if self.item:
            self.item.reword(self.protocol)
        return True

    async def changed_work(self) -> Callable[[], Awaitable[int]] | None:
        """If this person's work has changed, a function that takes it up and returns how many outputs it added.

        Reading may take a while, and keys go on meanwhile. The function does nothing if one has changed a label.
        """
        state = self._entry_count, self.index
        new = None if self.saver.waiting else await self.prefetcher.changed_work(self.worklist)
        if new is None or not new.total:
            return None
        index = await self.prefetcher.run(partial(new.find, key=self.visit.key))
        news = await self.prefetcher.run(partial(news_for, annotator=self.viewer.annotator))

        async def take_up() -> int:
            # The list knows only what was saved. An output that was taken away can still be finished.
            if state != (self._entry_count, self.index) or self.is_aside or (index is None and self.place):
                return 0
            old, self.worklist, self.index, self._answered = self.worklist, new, index or 0, None
            self.changes = [change._replace(visit_index=None) for change in self.changes]
            if is_reopened := new.rounds_state != old.rounds_state:
                self.round, self.changes = news, []
                self.prefetcher.forget_items()
            # The cursor may leave a question only behind the round's page, or a key would answer an unread one.
            if (is_reopened and news.is_unread) or index is None or not (self.place or self.is_interrupted):
                was_interrupted = self.is_interrupted and not is_reopened
                await self.start()
                if was_interrupted:  # The notice stays until it is dismissed.
                    self.place, self.is_interrupted = None, True
            elif is_reopened:
                place = self.place
                await self.go_to(index)
                await self.go_to_cursor(Cursor(index, place))
            return new.total - old.total

        return take_up

    async def follow_texts(self) -> bool:
        """Once an answer has come too late for its text, read the outputs anew. Says whether it did.

        The cursor is taken away, so that no key meant for the old text answers the new one.
        """
        strays = self.saver.strays
        if strays == self._strays_told:
            return False
        self._strays_told = strays
        self.prefetcher.forget_items()
        late = {label.output for label in self._own.by_slot.values() if label.id in strays}
        indices = [change.visit_index for change in self.changes if change.place.unit.output in late]
        self.changes = [change for change in self.changes if change.place.unit.output not in late]
        for index in dict.fromkeys([self.index, *reversed(indices)]):
            if index is not None:
                await self.go_to(index)
        self.place, self.is_interrupted, self._answered = None, True, None
        return True

    # Moving

    async def start(self) -> None:
        """Open on the first unanswered unit, or on the first output if there is none."""
        if not await self.go_to_unfinished(0):
            await self.go_to(0)
            self.place = None

    async def go_to(self, index: int, last: bool = False) -> bool:
        """Show a visit, on its first unanswered place or its last one. False if there is no such visit."""
        if index < 0 or not await self.has_visit(index):
            return False
        visit = self.worklist[index]
        item = await self.prefetcher.item(visit)
        self.index, self.item = index, item
        self.places = [] if item is None else self._places(visit, item)
        if item:
            item.reword(self.protocol)
            for label in (*item.labels, *item.further_labels):
                if label.annotator == self.viewer.annotator:
                    self._own.remember(label)
            if item.has_equal_texts and not self.is_review:
                self._tie_unasked(item)
        self._update_done()
        self._is_on_points = self._asks_only_points and not visit.other
        if not self.places:
            self.move_to(None)
        elif last:
            self.move_to(self.places[-1])
        else:
            self.move_to(self._first_unanswered() or self.places[0])
        return True

    async def go_to_unfinished(self, start: int) -> bool:
        """Show the first unfinished visit from `start` on, else from the beginning."""
        while (index := await self.next_unfinished(start)) is not None:
            await self.go_to(index)
            if not self.worklist.is_done(index):  # It may have been finished in another window.
                return True
        return False

    async def next_unfinished(self, start: int) -> int | None:
        """The index of the first unfinished visit from `start` on, else from the beginning."""
        index = await self.search_worklist(lambda: self.worklist.first_unfinished(start))
        return self.worklist.first_unfinished() if index is None else index

    async def has_visit(self, index: int) -> bool:
        """Whether the worklist reaches an index, once enough of it is loaded."""
        return await self.search_worklist(lambda: index if index < len(self.worklist) else None) is not None

    async def search_worklist(self, find: Callable[[], int | None]) -> int | None:
        """Call `find`, loading more of the worklist until it returns an index or there is no more."""
        while True:
            fully_loaded = self.worklist.is_fully_loaded
            if (found := find()) is not None or fully_loaded:
                return found
            await self.prefetcher.run(self.worklist.load_more)

    def move_to(self, place: Place | None) -> None:
        self.place, self._timer_start, self.is_interrupted = place, time.monotonic(), False
        self.was_finished = self.worklist.is_done(self.index)
        if place:
            self._is_on_points = place.unit.kind is UnitKind.POINT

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

    async def step_aside(self, to: Cursor | None = None) -> bool:
        """Go to a place, by default that of `last_answer`, until `come_back`. False if it is not there."""
        to = to or (self._answered[0] if self._answered and self.last_answer else None)
        if to is None:
            return False
        self._way_back = self.home
        if not (has_arrived := await self.go_to_cursor(to)):
            await self.come_back()
        return has_arrived

    async def come_back(self) -> None:
        """Return from `step_aside`, if the cursor is away."""
        way_back, self._way_back = self._way_back, None
        if way_back:
            await self.go_to_cursor(way_back)

    async def go_to_cursor(self, to: Cursor) -> bool:
        """Go to a place. If it is gone, the cursor is nowhere, and that returns False."""
        if to.visit_index != self.index:
            await self.go_to(to.visit_index)
        self.move_to(to.place if to.place in self.places else None)
        return self.place is not None

    async def index_of(self, unit: Unit) -> int | None:
        """The index of the first visit that has a unit."""
        return await self.prefetcher.run(partial(self.worklist.find_unit, unit=unit))

    async def advance(self, revising: bool) -> None:
        """Move on after an answer. `revising` says that the output was finished before it."""
        assert self.place is not None
        later = self.places[self.places.index(self.place) + 1 :]
        # Whoever answers an optional question wants the next optional one too. Free text is always offered.
        was_optional = self.place.question not in self._required_questions
        offered = {each.name for each in self.protocol.questions if was_optional or each.text}
        ahead = (
            place
            for place in later
            if revising
            or self.needs_answer(place)
            or (place.question in offered and self.value(place) is None)
        )
        if place := next(ahead, None) or self._first_unanswered():
            self.move_to(place)
            return
        # A sample counts only up to its first gap, so it goes on with the first unfinished visit.
        if not await self.go_to_unfinished(0 if self.queue == "sample" else self.index + 1):
            self.move_to(None)

    # Changing

    def answer(self, value: str | None) -> None:
        """Answer at the cursor. A claim that its source supports is no longer one that only the paper does."""
        assert self.place is not None and self.question is not None
        is_supported = self.question.meaning(value) is Support.SUPPORTED
        is_confirmed = self.question.form == "one option" and not self.is_from_earlier_round(self.place)
        if is_confirmed or value != self.value(self.place):
            self.change(value=value, **({"true_in_paper": False} if is_supported else {}))
        self._note_answered()

    def repeat(self) -> bool:
        """Give the `answer_to_twin` at the cursor, with its marks and citations. False if there is none."""
        if not (self.item and self.item.twins and self.place and (found := self.answer_to_twin())):
            return False
        (label, twin), own = found, self.label_here or Label.blank(self._slot(self.place))
        # What may have swayed that answer sways this one.
        seen = {name: "yes" for name in ("scores_seen", "others_seen") if getattr(label, name) == "yes"}
        self.change(
            value=label.value,
            spans=own.spans or self.item.twins.marks_for(self.place.unit.claim, twin, label),
            evidence=own.evidence or label.evidence,
            true_in_paper=label.true_in_paper,
            repeated=True,
            **seen,
        )
        self._note_answered()
        return True

    def _note_answered(self) -> None:
        assert self.place is not None
        label = self.label_here
        self._answered = Cursor(self.index, self.place), label.slot if label else self._slot(self.place)

    def toggle(self, option: str) -> None:
        """Choose one of several options at the cursor, or no longer choose it."""
        assert self.place is not None and self.question is not None
        chosen = {*self.question.chosen(self.value(self.place))} ^ {option}
        # With no answer at all, that of an earlier round would be back.
        may_be_blank = not (earlier := self._own.earlier(self._slot(self.place))) or self._is_reopened(
            earlier
        )
        self.change(value=None if may_be_blank and not chosen else self.question.value_of(chosen))

    def change(self, **fields: Any) -> None:
        """Set some of `_GIVEN_FIELDS` at the cursor. It is saved in the background.

        A remark on an earlier round's answer stays with that. A new answer belongs to the round in force.
        """
        assert self.place is not None
        shown, slot = self.label(self.place), self._slot(self.place)
        if "value" in fields:
            carried = {name: getattr(shown, name) for name in _GIVEN_FIELDS} if shown else {}
            fields, shown = carried | {"repeated": False} | fields, None
        elif shown:
            slot = shown.slot
        self.changes.append(Change(self.place, self._entry(slot), self.index))
        self._append_label(slot, fields, shown)

    async def undo(self) -> Label | None:
        """Take back the last change, by appending what counted before it, and go to its place.

        Returns the entry that no longer counts, or None if nothing could be taken back.
        """
        if not self.changes:
            return None
        change = self.changes[-1]
        index = await self.index_of(change.place.unit) if change.visit_index is None else change.visit_index
        arrived = index is not None and await self.go_to(index) and change.place in self.places
        self.changes.pop()
        if not arrived:
            return None
        blank = Label.blank(self._slot(change.place))
        before, undone = change.before or blank, self.label(change.place) or blank
        self.move_to(change.place)
        slot = blank.slot._replace(round=before.round)
        self._append_label(slot, {name: getattr(before, name) for name in _GIVEN_FIELDS}, before)
        return undone

    def close(self) -> None:
        self.saver.close()
        self._sightings.flush()
        self.prefetcher.close()

    def _append_label(self, slot: Slot, fields: dict[str, Any], kept: Label | None) -> None:
        """Save an entry. Where it only repeats the answer of `kept`, how that was asked stays as recorded."""
        place = Place(slot.unit, slot.question)
        item, question = self.item, self.protocol.question(place.question)
        assert item is not None and question is not None
        before = self._entry(slot) or Label.blank(slot)
        if (earlier := self._own.earlier(slot)) and earlier.value is not None and self._is_reopened(earlier):
            before = replace(before, redo=before.redo or item.reopening.redo(place, earlier.round))
        spent, self._timer_start = time.monotonic() - self._timer_start, time.monotonic()
        if kept is None or kept.value is None:
            asked = item.readings.asked(question, place.unit.claim)
            hashes = self.protocol.guidelines_hash, asked.options_hash
            presentation = Presentation(
                asked.prompt, item.source_description, *hashes, *item.related_counts, item.has_further_text
            )
            kept = replace(before, scores_seen="no", others_seen="no", **presentation._asdict())
        has_seen_others = place in item.others_seen or place.either_way in self._sightings.seen
        label = replace(
            before,
            id=new_key(),
            time=now(),
            revision=before.revision + 1,
            seconds=round((before.seconds or 0) + spent, 3) if kept.was_asked_in_sciread else kept.seconds,
            scores_seen="yes" if item.scores_seen or before.scores_seen == "yes" else kept.scores_seen,
            others_seen="yes" if has_seen_others or before.others_seen == "yes" else kept.others_seen,
            **kept.presentation._asdict(),
        )
        self._save(replace(label, **fields), question, item)
        self._update_done()

    def _tie_unasked(self, item: Item) -> None:
        """Answer for a pair of equal texts. It is no change of this person's, so undo passes it by."""
        for place in self.places:
            if (question := self.protocol.question(place.question)) and self.label(place) is None:
                self._save(question.unasked_tie(self._slot(place)), question, item)

    def _save(self, label: Label, question: Question, item: Item) -> None:
        self._entry_count += 1
        self._own.remember(label)
        self.saver.save(label, question, item)

    def _slot(self, place: Place) -> Slot:
        return Slot(place.unit, self.viewer.annotator, place.question, self.visit.kind, self.round.number)

    def _is_reopened(self, label: Label) -> bool:
        return self.item is not None and self.item.reopening.outdates(label)

    def _entry(self, slot: Slot) -> Label | None:
        label = self._own.by_slot.get(slot)
        return label and self.protocol.reworded(label)

    def _places(self, visit: Visit, item: Item) -> list[Place]:
        if visit.place:
            return [visit.place]
        if item.other:
            return self.protocol.places_of(Unit(item.output.key, other=item.other.key))
        return self.protocol.places(item.output, len(item.points))

    def _first_unanswered(self) -> Place | None:
        return next(filter(self.needs_answer, self.places), None)

    def _update_done(self) -> None:
        """Tell the worklist whether the current visit is finished, and how long it took."""
        given = filter(None, map(self.label, self.places))
        spent = (min(label.seconds or 0, worklists.MAX_SECONDS_PER_ANSWER) for label in given)
        self.worklist.set_done(self.index, None if self._first_unanswered() else sum(spent))
