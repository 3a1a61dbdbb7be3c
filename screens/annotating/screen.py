"""The annotation screen: what each key does. Reviews use it too, with another list of visits."""

import asyncio

from textual import events

from sciread.errors import SciReadError
from sciread.records.labels import ERROR_KINDS, Mark
from sciread.records.outputs import Span
from sciread.screens.annotating import score_text
from sciread.screens.annotating.answer_keys import (
    ABSTENTION_KEYS,
    answer_text,
    is_answered_by_typing,
    option_keys,
)
from sciread.screens.annotating.help import KEY_ACTIONS, help_blocks
from sciread.screens.annotating.layout import AnnotationLayout, Notice
from sciread.screens.annotating.marking import WordSelection, shown_words
from sciread.screens.annotating.output_pane import OutputPane
from sciread.screens.widgets.document import DocumentView
from sciread.screens.widgets.text_screen import TextScreen
from sciread.screens.widgets.typesetting import title_line
from sciread.text.display import one_line
from sciread.workflows.annotating.start import has_blind_work

_WORD_MOVES = {"right": 1, "l": 1, "left": -1, "h": -1, "down": 8, "j": 8, "up": -8, "k": -8}
_WORD_STRETCHES = {"shift+right": 1, "L": 1, "shift+left": -1, "H": -1}


class AnnotationScreen(AnnotationLayout, inherit_bindings=False):
    """The screen on which a person answers.

    One handler takes every key, in order, so that keys typed ahead do what they would have done singly.
    """

    async def on_key(self, event: events.Key) -> None:
        event.stop()
        event.prevent_default()
        if not self.is_active:  # Typed ahead of a page that has opened over this screen.
            return
        self.notice = None
        try:
            if self.entry.is_open:
                await self.entry.press(event)
            elif self.selection:
                self._handle_marking_key(self.selection, event.key)
            elif event.key in KEY_ACTIONS:
                await self.run_action(KEY_ACTIONS[event.key])
            else:
                await self._handle_answer_key(event.character or "")
        except SciReadError as error:
            self.notice = Notice(str(error), "bad")
        await self.follow_texts()
        self.sync()

    def on_paste(self, event: events.Paste) -> None:
        if self.entry.is_open:
            self.entry.paste(event.text)

    def on_output_pane_pointed(self, event: OutputPane.Pointed) -> None:
        session = self.session
        if not self.entry.is_open:
            self.selection = None
            here = [place for place in session.places if place.unit.claim == event.claim]
            if here and session.place not in here:
                session.move_to(here[0])
            if event.words and session.place and session.claim in (None, event.claim):
                self.action_mark(event.words)
        self.sync()

    # Answering

    async def _handle_answer_key(self, key: str) -> None:
        question = self.session.question
        if question is None:
            return
        keys = option_keys(question)
        if is_answered_by_typing(question) and key.isdecimal():
            self.entry.open("Answer", key, self._answer_typed)
        elif key in keys or key in ABSTENTION_KEYS:
            await self._answer((keys | ABSTENTION_KEYS)[key])
        elif key in ("S", "P", "U", "X"):
            self.notice = Notice("Is Caps Lock on? Nothing was changed.", "fair")
        elif key in ("s", "p", "u") or key.isdecimal():
            *others, last = keys
            wanted = f"{', '.join(others)} or {last}" if question.is_support else "one of the numbers shown"
            self.notice = Notice(f"This question takes {wanted}. Nothing was changed.", "fair")

    async def _answer_typed(self, number: str) -> None:
        keys = option_keys(self.session.question) if self.session.question else {}
        if number in keys:
            await self._answer(keys[number])
        else:
            self.notice = Notice(f"{number} is not on the scale. Nothing was changed.", "fair")

    async def _answer(self, value: str) -> None:
        session = self.session
        assert session.item is not None and session.place is not None
        revising = session.worklist.is_done(session.index)
        known = session.item.known_answers.get(session.place)
        session.change(value=value)
        if known and known.value != value:
            right = f"the answer is {answer_text(known.value)}. {known.explanation}"
            self.notice = Notice(f"Practice: {right} Answer again to go on.", "fair")
            return
        if known:
            self.notice = Notice(f"Practice: {answer_text(value)} is right. {known.explanation}", "good")
        await session.advance(revising)

    async def action_undo(self) -> None:
        if not await self.session.undo():
            self.notice = Notice(
                "Nothing more to undo. To change an older answer, go to it and answer again.", "fair"
            )

    def action_clear_answer(self) -> None:
        if self.session.place and self.session.value(self.session.place):
            self.session.change(value=None)

    def action_comment(self) -> None:
        session = self.session
        if session.place is None:
            self.notice = Notice(
                "Press k to go to the claim or question that you want to comment on.", "fair"
            )
            return
        label = session.label(session.place)
        old = label.note if label else ""

        async def save(note: str) -> None:
            if note != old:
                session.change(note=note)

        self.entry.open(f"Comment on claim {session.claim}" if session.claim else "Comment", old, save)

    def action_mark(self, words: Span | None = None) -> None:
        item, place = self.session.item, self.session.place
        if item and place and item.output.claims:
            claims = {
                n: span for n, span in enumerate(item.output.claims, 1) if self.session.claim in (None, n)
            }
            self.selection = WordSelection(
                shown_words(self.output.layout_of(item.output).blocks, claims), words
            )

    def _handle_marking_key(self, selection: WordSelection, key: str) -> None:
        label = self.session.label(self.session.place) if self.session.place else None
        marks = label.spans if label else ()
        kinds = {str(number): kind for number, kind in enumerate(ERROR_KINDS, 1)}
        if key in _WORD_MOVES or key in _WORD_STRETCHES:
            selection.move((_WORD_MOVES | _WORD_STRETCHES)[key], stretch=key in _WORD_STRETCHES)
        elif key == "space":
            selection.is_stretching = not selection.is_stretching
        elif key == "R":
            self.action_toggle_raw()
            self.action_mark(selection.span)
        elif key in kinds:
            start, end = selection.span
            untouched = [mark for mark in marks if mark.end <= start or mark.start >= end]
            self.session.change(spans=tuple(sorted([*untouched, Mark(start, end, kinds[key])])))
            self.selection = None
        elif key in ("escape", "m", "q", "d"):
            if key == "d" and marks:
                self.session.change(spans=())
            self.selection = None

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

    # Reading

    def action_step_evidence(self, by: int) -> None:
        if not self.source.step_evidence(by):
            self.notice = Notice("No passage to show. Press / to search the source.", "muted")

    def action_follow_citation(self) -> None:
        """Show the next work that the claim cites: its entry below the output, and its paper in the source."""
        item, place, claim = self.session.item, self.session.place, self.session.claim
        if not (item and place and claim and (works := item.readings.cited(claim))):
            self.notice = Notice("Nothing is cited here.", "muted")
            return
        number = (works.index(self.followed[1]) + 1) % len(works) if self.followed else 0
        cited = works[number]
        self.followed = place.unit, cited
        if cited.work is None:
            nowhere = "" if cited.entry or item.readings.claim(claim).is_reference else ", and has no entry"
            found = f"is none of the related papers{nowhere}."
        else:
            work = item.paper.related[cited.work]
            unseen = "" if self.source.show_work(cited.work) else " (no part of this task's source)"
            found = f"is the related paper “{title_line(work.title or work.raw, 120)}”{unseen}."
        more = f" {number + 1} of {len(works)}: C for the next." if len(works) > 1 else ""
        self.notice = Notice(f"{one_line(cited.label, 60)} {found}{more}", "muted")

    def action_toggle_raw(self) -> None:
        self.raw = not self.raw
        self.source.set_raw(self.raw)
        self.output.set_raw(self.raw)

    def action_step_tab(self, by: int) -> None:
        self.source.show_tab(self.source.tab_index + by)

    def action_scroll_pages(self, by: int) -> None:
        self._pane_to_scroll().scroll_pages(by)

    def action_scroll_lines(self, by: int) -> None:
        self._pane_to_scroll().scroll_lines(2 * by)

    def _pane_to_scroll(self) -> DocumentView:
        return self.output if self.has_class("-only-output") else self.source

    def action_step_section(self, by: int) -> None:
        self.source.step_section(by)

    def action_scroll_output(self, by: int) -> None:
        self.output.scroll_lines(by * max(self.output.size.height // 2, 1))

    def action_search(self) -> None:
        async def submit(words: str) -> None:
            found = words and self.source.step_match(0)
            self.notice = Notice("f next match, F previous, Esc clear", "muted") if found else None

        self.entry.open("Search", "", submit, self.source.search)

    def action_step_match(self, by: int) -> None:
        if not self.source.step_match(by):
            self.notice = Notice("Press / to search the source.", "muted")

    def action_clear_search(self) -> None:
        self.source.search("")

    def action_widen(self) -> None:
        """Show only the source, then only the output, then both."""
        was_source = self.has_class("-only-source")
        self.set_class(not was_source and not self.has_class("-only-output"), "-only-source")
        self.set_class(was_source, "-only-output")
        self.call_after_refresh(self.sync)

    def action_details(self) -> None:
        if item := self.session.item:
            blocks = score_text.detail_blocks(self.session, item, min(self.size.width - 5, 60), self.raw)
            self.app.push_screen(TextScreen("Details", blocks))

    # Leaving

    def action_help(self) -> None:
        self.app.push_screen(TextScreen("Help", help_blocks(self.session.protocol, self.guest)))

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
