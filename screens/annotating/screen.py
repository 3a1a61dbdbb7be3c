"""The annotation screen: what each key and click does. Reviews use it too, with another list of visits."""

import asyncio
from collections.abc import Coroutine, Hashable

from textual import events

from sciread.errors import SciReadError
from sciread.records.labels import ABSTENTIONS
from sciread.records.units import Place
from sciread.screens.annotating import stray_keys
from sciread.screens.annotating.answer_keys import (
    ABSTENTION_KEYS,
    Choice,
    answer_text,
    is_answered_by_typing,
    option_keys,
)
from sciread.screens.annotating.help import KEY_ACTIONS, help_blocks
from sciread.screens.annotating.layout import Notice
from sciread.screens.annotating.output_pane import Pointed
from sciread.screens.annotating.reading import ReadingActions
from sciread.screens.annotating.reasons import ReasonActions
from sciread.screens.widgets.text_entry import Request
from sciread.screens.widgets.text_screen import SEARCH_KEYS, TextScreen
from sciread.workflows.annotating.start import has_blind_work

_ENTRY_BUTTONS = ("enter", "escape", "up")
_REPEATABLE_BUTTONS = ("j", "k", "e", "f", "tab", "space", "left", "right", "C", "z")
"""Those of which a second click is meant as one. Any other might answer a claim that has not been read."""


class AnnotationScreen(ReadingActions, ReasonActions, inherit_bindings=False):
    """The screen on which a person answers.

    Keys and clicks go through one queue, in order, so that those given ahead do what they would have done singly.
    """

    async def on_key(self, event: events.Key) -> None:
        event.stop()
        event.prevent_default()
        await self._take_turn(self._handle_key(event))

    async def take_click(self, target: Hashable, is_repeat: bool) -> None:
        if not is_repeat or target in _REPEATABLE_BUTTONS:
            await self._take_turn(self._handle_click(target))
        elif isinstance(target, Choice):
            self.notice = Notice("A double click counts once.", "muted")
            self.sync()

    async def on_paste(self, event: events.Paste) -> None:
        if self.entry.is_open:
            self.entry.paste(event.text)
        else:
            self.notice = Notice("To paste, first open a comment or the search. Nothing was changed.", "fair")
        self.sync()

    async def _take_turn(self, handling: Coroutine[None, None, None]) -> None:
        """Handle one key or click, and show what it did."""
        if not self.is_active:  # Given ahead of a page that has opened over this screen.
            handling.close()
            return
        self.notice = None
        try:
            await handling
            await self._end_detour()
        except SciReadError as error:
            self.notice = Notice(str(error), "bad")
        await self.follow_texts()
        self.sync()

    async def _end_detour(self) -> None:
        if not (self.entry.is_open or self.selection):
            await self.session.come_back()

    async def _handle_key(self, event: events.Key) -> None:
        if event.key in SEARCH_KEYS:  # From anywhere, or the word that follows would be read as keys.
            await self.entry.submit()
            self.selection = None
            await self._end_detour()
            self.action_find()
        elif event.key == "up" and self.is_commenting:
            await self.move_comment_to_last_answer()
        elif event.key == "enter" and self.is_writing:
            await self.entry.submit()
            await self._confirm()
        elif self.entry.is_open:
            await self.entry.press(event)
        elif self.selection:
            self.handle_marking_key(self.selection, event.key)
        elif event.key in KEY_ACTIONS:
            await self.run_action(KEY_ACTIONS[event.key])
        elif not event.key.startswith(("alt+", "super+")):
            changes = len(self.session.changes)
            await self._handle_answer_key(event.character or "")
            if len(self.session.changes) > changes:
                self.key_run.note(event.key, event.time, changes + 1)

    async def _handle_click(self, target: Hashable) -> None:
        request = self.entry.request
        if request and target not in _ENTRY_BUTTONS:
            if request.purpose == "number":
                self.entry.close()
            await self.entry.submit()  # A click elsewhere keeps a comment.
            if self.session.is_aside and not isinstance(target, Choice):
                return  # It was aimed at what is now leaving the screen.
        match target:
            case Choice(""):
                self._ask_for_number("")
            case Choice(key):
                await self._choose(key)
            case Pointed():
                self._point(target)
            case Place():
                self.selection = None
                self.session.move_to(target)
                self.action_write()
            case str(key) if key.isdecimal() and self.selection and not self.selection.is_chosen:
                self.notice = Notice("First choose the faulty words: click a clause, or the words.", "fair")
            case str(key):
                await self._handle_key(events.Key(key, "-" if key == "minus" else None))

    def _point(self, pointed: Pointed) -> None:
        """Move to the claim that was clicked. A drag marks its words, as does a click while marking."""
        session = self.session
        if self.selection and not pointed.is_drag and self.selection.has(pointed.words):
            self.selection.reach(pointed.words)
            return
        self.selection = None
        kind = session.listed_kind
        here = [
            place for place in session.places if place.unit == kind.unit(place.unit.output, pointed.number)
        ]
        if here and session.place not in here:
            session.move_to(here[0])
        if pointed.is_drag and session.place and session.number in (None, pointed.number):
            self.mark_words(pointed.words)

    # Answering

    async def _handle_answer_key(self, key: str) -> None:
        question = self.session.question
        if question is None:
            return
        if is_answered_by_typing(question) and key.isascii() and key.isdecimal():
            self._ask_for_number(key)
        elif key in option_keys(question) or key in ABSTENTION_KEYS:
            await self._choose(key)
        elif advice := stray_keys.advice(key, question):
            self.notice = Notice(f"{advice} Nothing was changed.", "fair")

    def _ask_for_number(self, typed: str) -> None:
        self.entry.open(Request("number", "Answer", self._choose), typed)

    async def _choose(self, key: str) -> None:
        """Give the answer that a key stands for."""
        question = self.session.question
        if question is None:
            return
        values = option_keys(question) | ABSTENTION_KEYS
        if key not in values:
            self.notice = Notice(f"{key} is not on the scale. Nothing was changed.", "fair")
        elif obstacle := self.bring_claim_into_view():
            self.notice = Notice(f"{obstacle} Nothing was changed.", "fair")
        elif question.multiple and key not in ABSTENTION_KEYS:
            self.session.toggle(values[key])
        else:
            await self._answer(values[key], revising=self.session.worklist.is_done(self.session.index))

    async def started(self) -> None:
        self.tell_of_round()
        if not self.session.is_review:  # Whoever opens one answer to read it would type their q into it.
            self.action_write()

    def tell_of_round(self) -> None:
        if self.session.round.is_unread and not self.session.is_review:
            from sciread.screens.annotating.round_page import round_page_blocks

            title = f"Round {self.session.round.number}"
            self.app.push_screen(TextScreen(title, round_page_blocks(self.session), closing="Start"))

    async def action_repeat(self) -> None:
        session = self.session
        if session.answer_to_twin() and (obstacle := self.bring_claim_into_view()):
            self.notice = Notice(f"{obstacle} Nothing was changed.", "fair")
        elif session.repeat():
            self.passage_at_last_answer = self.source.passage_in_view()
            await session.advance(revising=session.was_finished)
            self.action_write()
        elif session.place:
            self.notice = Notice("There is no answer of yours to repeat here. Nothing was changed.", "fair")

    def action_write(self, draft: str | None = None) -> None:
        """Open the line for an answer in words, if the cursor has come to one: its letters must be no keys."""
        session = self.session
        if not (session.place and session.question and session.question.text) or self.entry.is_open:
            return
        value = session.value(session.place)
        old = "" if value is None or value in ABSTENTIONS else value

        async def save(words: str) -> None:
            if words != old:
                session.change(value=words or None)

        self.entry.open(Request("answer", "Your answer", save), old if draft is None else draft)

    async def action_enter(self) -> None:
        question = self.session.question
        if question and question.text:
            self.action_write()
        elif question and question.multiple and (obstacle := self.bring_claim_into_view()):
            self.notice = Notice(f"{obstacle} Nothing was changed.", "fair")
        elif question and question.multiple:
            await self._confirm()

    async def _confirm(self) -> None:
        """Go on from several options or from words, which are saved already."""
        session, question = self.session, self.session.question
        if session.place is None or question is None or session.is_aside:
            return
        value = session.value(session.place)
        if question.multiple:
            value = value or question.value_of(())
        if value is None and session.needs_answer(session.place):
            self.notice = Notice(
                "This needs an answer. Press Enter to write, or - for nothing to say.", "fair"
            )
        else:
            await self._answer(value, session.was_finished)

    async def _answer(self, value: str | None, revising: bool) -> None:
        session, question = self.session, self.session.question
        assert session.item is not None and session.place is not None and question is not None
        known = session.item.known_answers.get(session.place)
        was_true_in_paper = session.label_here and session.label_here.true_in_paper
        self.passage_at_last_answer = self.source.passage_in_view()
        session.answer(value)
        if was_true_in_paper and session.label_here and not session.label_here.true_in_paper:
            self.notice = Notice("The source supports it, so True in paper is taken away. z undoes.", "fair")
        if known and known.value != value:
            right = f"the answer is {answer_text(question, known.value)}. {known.explanation}"
            self.notice = Notice(f"Practice: {right} Answer again to go on.", "fair")
            return
        if known:
            self.notice = Notice(
                f"Practice: {answer_text(question, known.value)} is right. {known.explanation}", "good"
            )
        await session.advance(revising)
        self.action_write()

    async def action_undo(self) -> None:
        """Take back the last change. Words that were taken back stay in their line, to be mended."""
        session = self.session
        if undone := await session.undo():
            if undone.value != session.value(undone.place):
                self.action_write(
                    None if undone.value in ABSTENTIONS else session.value(undone.place) or undone.value
                )
        else:
            self.notice = Notice(
                "Nothing more to undo. To change an older answer, go to it and answer again.", "fair"
            )

    async def action_take_back_run(self) -> None:
        length = self.key_run.length(len(self.session.changes))
        if not length:
            self.notice = Notice("No held key to take back. Is Caps Lock on? Nothing was changed.", "fair")
            return
        for _ in range(length):
            await self.session.undo()
        self.key_run.forget()
        self.notice = Notice(f"{length} answers were taken back.", "good")

    def action_clear_answer(self) -> None:
        label = self.session.label_here
        if label and label.value and self.session.is_from_earlier_round(label.place):
            self.notice = Notice(
                f"That answer is of round {label.round}. To change it, answer again.", "fair"
            )
        elif label and label.value:
            self.session.change(value=None)

    # Moving

    async def action_step_place(self, by: int) -> None:
        if not await self.session.step(by):
            self._say_at_end(by)

    async def action_step_output(self, by: int) -> None:
        if not await self.session.go_to(self.session.index + by):
            self._say_at_end(by)

    def _say_at_end(self, by: int) -> None:
        self.notice = Notice(f"This is the {'last' if by > 0 else 'first'} one.", "muted")

    async def action_resume(self) -> None:
        if not await self.session.go_to_unfinished(0):
            self.notice = Notice("Everything is answered.", "good")
        else:
            self.action_write()

    def action_list_outputs(self) -> None:
        from sciread.screens.annotating.output_list import OutputListScreen

        async def jump(index: int | None) -> None:
            try:
                if index is not None:
                    await self.session.go_to(index)
            except SciReadError as error:
                self.notice = Notice(str(error), "bad")
            self.sync()

        self.app.push_screen(OutputListScreen(self.session), jump)

    # Leaving

    def action_help(self) -> None:
        from sciread.screens.annotating.round_page import change_blocks

        blocks = [*change_blocks(self.session), *help_blocks(self.session.protocol, self.guest)]
        self.app.push_screen(TextScreen("Help", blocks))

    def action_theme(self) -> None:
        self.app.theme = "light" if self.app.theme == "dark" else "dark"

    async def action_results(self) -> None:
        from sciread.screens.results.screen import ResultsScreen

        if await self._may_see_everything():
            self.app.push_screen(ResultsScreen(self.session.study, self.session.viewer.annotator))

    async def action_compare(self) -> None:
        from sciread.screens.annotating.compare import CompareScreen
        from sciread.workflows.annotating.compare import Comparison

        session = self.session
        if not session.is_review and not self.guest:
            self.notice = Notice(
                "System names stay hidden here. To compare systems: sciread compare STUDY", "muted"
            )
        elif session.item and await self._may_see_everything():
            comparison = await asyncio.to_thread(Comparison, session.study, session.viewer.annotator)
            self.app.push_screen(CompareScreen(comparison, session.item.output, self.raw))

    async def _may_see_everything(self) -> bool:
        """Whether system names, scores and others' labels may be shown. If blind work forbids it, say so."""
        session, progress = self.session, self.session.worklist.work_progress
        if self.guest:
            return False
        unfinished = session.viewer.blind and not session.is_review and progress.done < progress.total
        if unfinished or await asyncio.to_thread(has_blind_work, session.study, session.viewer.annotator):
            self.notice = Notice("That opens once your blind work is done.", "fair")
            return False
        return True

    def action_leave(self) -> None:
        saver = self.session.saver
        if saver.problem and saver.waiting and not saver.rescued_in:
            self.notice = Notice(
                "Quitting now would lose answers. Mend the cause above. Ctrl+Q quits anyway.", "bad"
            )
        else:
            self.dismiss()
