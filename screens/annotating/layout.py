"""The panes of the annotation screen, and keeping them in step with a session."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Literal, NamedTuple

from textual import events, work
from textual.app import ComposeResult
from textual.containers import Container, Horizontal, Vertical
from textual.screen import Screen

from sciread.errors import SciReadError
from sciread.records.labels import FIRST, SECOND
from sciread.records.units import Unit, UnitKind
from sciread.screens.annotating import bars, hints, score_text
from sciread.screens.annotating.answer_keys import answer_text, cursor_sign, error_kind_keys
from sciread.screens.annotating.bars import Bar
from sciread.screens.annotating.marking import WordSelection
from sciread.screens.annotating.output_pane import OutputPane
from sciread.screens.annotating.pair_pane import PairPane, paper_line
from sciread.screens.annotating.source_pane import SourcePane
from sciread.screens.annotating.source_tabs import is_about_reference, kind_asked_about
from sciread.screens.annotating.stray_keys import KeyRun
from sciread.screens.widgets.buttons import Hint, fitting_hints, hint_buttons, spaced
from sciread.screens.widgets.document import DocumentView
from sciread.screens.widgets.text_block import Button, Piece, TextBlock, TextRun
from sciread.screens.widgets.text_entry import TextEntry
from sciread.text.display import count, one_line
from sciread.text.markup.parsing import parse_text
from sciread.workflows.annotating.claim_reading import Cited
from sciread.workflows.annotating.items import Item, ShownScore
from sciread.workflows.annotating.session import Session
from sciread.workflows.annotating.start import write_problem
from sciread.workflows.progress import work_noun

_WIDTH_CLASSES = [(0, "-stacked"), (100, "-beside"), (120, "-side"), (150, "-wide")]
_HEIGHT_CLASSES = [(0, "-low"), (20, "-medium"), (38, "-tall")]
_PROTOCOL_CHANGED = (
    "The questions were just edited, so check the keys. Your answers count. Added or dropped questions "
    "show at your next start."
)
_MIN_ROOMY_HEIGHT = 28
_MIN_SIZES = {"shared": ((36, 24), (78, 16)), "alone": ((36, 16), (78, 10))}
"""Windows in which enough of a claim can be read: where the source takes half the rows, and where it takes none."""
_TOO_SMALL = "The window is too small to show the claim. Make it larger."
_POLL_SECONDS = 0.7
_ENTRY_PROMPT_WIDTH = 14
_ENTRY_HINTS = [("Enter", "Done"), ("Esc", "Cancel")]


class Notice(NamedTuple):
    """A message that stands above the question until the next key or click, so that it moves and hides no button."""

    text: str
    tone: Literal["good", "fair", "bad", "muted"]
    hints: tuple[Hint, ...] = ()


class AnnotationLayout(Screen[None]):
    """A screen that draws a session. `AnnotationScreen` adds the keys."""

    AUTO_FOCUS = ""
    HORIZONTAL_BREAKPOINTS = _WIDTH_CLASSES
    VERTICAL_BREAKPOINTS = _HEIGHT_CLASSES

    def __init__(self, session: Session, guest: bool = False) -> None:
        """Make the panes. A `guest` gets this screen and no other."""
        super().__init__()
        self.session, self.guest = session, guest
        self.source = SourcePane(any(map(is_about_reference, session.protocol.questions_on(UnitKind.PAIR))))
        self.output, self.entry = OutputPane(session), TextEntry()
        self.pair = PairPane(session, FIRST), PairPane(session, SECOND)
        self.selection: WordSelection | None = None
        self.notice: Notice | None = None
        self.key_run = KeyRun()
        self.raw = False
        """Whether texts are shown as they are stored."""
        self.followed: tuple[Unit, Cited] | None = None
        """The citation that was last followed, and the claim that has it."""
        self._top_bar, self._alarm_bar, self._scores_bar = Bar("top"), Bar("alarm"), Bar("strip")
        self._question_bar, self._hints_bar = Bar("question"), Bar("hints")
        self._rubric_bar, self._notice_bar, self._paper_bar = Bar("grid"), Bar("notice"), Bar("paper")
        self._scores_pane = DocumentView(id="scores", classes="pane")
        self._rubric_pane = DocumentView(id="rubric", classes="pane")
        self._scores_pane.caption("Labels and scores" if session.viewer.sees_others else "Scores")
        self._rubric_pane.caption("Rubric")
        self._shown_item: Item | None = None
        self._scores_laid_out: tuple[object, list[TextBlock]] = None, []
        """The scores and the pane's size when they were last laid out, and their blocks."""
        self._question_height = 1
        self._first_frame_drawn = asyncio.Event()
        self._write_problem = write_problem(session.study)
        rubric_size = len(session.protocol.questions_on(UnitKind.OUTPUT))
        self._rubric_pane.styles.height = rubric_size + 2
        no_scores = session.viewer.blind and not session.viewer.sees_others
        self.set_class(session.is_review, "-review")
        self.set_class(session.viewer.sees_others, "-others")
        self.set_class(no_scores, "-no-scores")
        self.set_class(not rubric_size or session.is_review, "-no-rubric")

    def compose(self) -> ComposeResult:
        yield self._top_bar
        yield self._alarm_bar
        yield self._paper_bar
        side = Vertical(self._scores_pane, self._rubric_pane, id="side")
        yield Container(Horizontal(*self.pair, id="pair"), self.source, self.output, side, id="panes")
        yield self._scores_bar
        yield self._rubric_bar
        yield self._notice_bar
        yield self._question_bar
        yield self.entry
        yield self._hints_bar

    async def on_mount(self) -> None:
        self.session.saver.on_change = lambda: self.post_message(events.Callback(self._saver_changed))
        await self.session.start()
        await self.started()
        self.sync()
        self.set_interval(_POLL_SECONDS, self._poll_study)

    async def started(self) -> None:
        """Called once the session is on its first place."""

    def tell_of_round(self) -> None:
        """Called when a round has begun, or has reopened more."""

    @property
    def is_commenting(self) -> bool:
        return self.entry.request is not None and self.entry.request.purpose == "comment"

    @property
    def is_writing(self) -> bool:
        """Whether an answer in words is being typed."""
        return self.entry.request is not None and self.entry.request.purpose == "answer"

    @property
    def is_on_pair(self) -> bool:
        return bool(self.session.visit.other)

    @property
    def is_source_closed(self) -> bool:
        return self.is_on_pair and not self.has_class("-with-source")

    def action_toggle_raw(self) -> None:
        self.raw = not self.raw
        for pane in (self.source, self.output, *self.pair):
            pane.set_raw(self.raw)

    def bring_claim_into_view(self) -> str | None:
        """Why the claim at the cursor could not have been read, if so. One that was scrolled away comes back."""
        if self._is_too_small:
            return _TOO_SMALL
        if not (self.is_on_pair or self.has_class("-only-source")) and self.output.bring_claim_into_view():
            return f"The {self.session.listed_kind} was out of view. Here it is: answer again."
        return None

    @property
    def _is_too_small(self) -> bool:
        width, height = self.app.size
        shares = self.has_class("-stacked") and not self.has_class("-only-output")
        return all(
            width < columns or height < rows for columns, rows in _MIN_SIZES["shared" if shares else "alone"]
        )

    @property
    def _has_side(self) -> bool:
        """Whether scores and rubric have a column of their own."""
        is_narrow = self.has_class("-stacked") or (
            self.has_class("-beside") and not self.has_class("-others")
        )
        return not (is_narrow or self.has_class("-no-scores") or self.is_on_pair)

    def on_unmount(self) -> None:
        self.session.close()

    def on_bar_resized(self) -> None:
        room = self._question_room
        heights = [len(bars.option_lines(q, None, room)) for q in self.session.protocol.questions]
        self._question_height = 1 + max(heights) if room.is_ample else 1  # So that the panes keep still.
        self.sync()
        self.call_after_refresh(self._first_frame_drawn.set)

    @property
    def _question_room(self) -> bars.Room:
        height = self.size.height
        return bars.Room(self._question_bar.text_width, max(height // 3, 3), height >= _MIN_ROOMY_HEIGHT)

    def sync(self) -> None:
        """Bring every pane up to date. A pane that has not changed is not drawn again."""
        session, item = self.session, self.session.view
        if item is not self._shown_item:
            self._shown_item = item
            self.source.show_source(item)
            self._prefetch()
        if self.followed and not (session.place and session.place.unit == self.followed[0]):
            self.followed = None
        session.note_what_is_seen()
        self.set_class(self.is_on_pair, "-pair")
        claim = session.number
        self.source.follow(session.place, kind_asked_about(session))
        if item and claim and claim in item.evidence:
            words, found = item.readings.claim(claim).whole.text, item.evidence[claim]
        else:
            words, found = "", ()
        self.source.show_evidence(words, found, score_text.cited_passages(session))
        self._show_answers()
        if self._top_bar.text_width <= 0:
            return
        self._top_bar.set([bars.top_line(session, self._top_bar.text_width, self.raw)], max_height=1)
        self._show_scores()
        self._show_question()
        self._fit_output_height()

    async def _saver_changed(self) -> None:
        if not self.session.saver.problem:
            self._write_problem = None
        # With no place left, the closing words say whether all is saved.
        if await self.follow_texts() or self.session.place is None:
            self.sync()
        else:
            self._show_answers()

    async def follow_texts(self) -> bool:
        """Have the session read changed texts anew, unless a comment or a mark is under way. Says if it did."""
        try:
            return not (self.entry.is_open or self.selection) and await self.session.follow_texts()
        except SciReadError as error:
            self.notice = Notice(str(error), "bad")
            return True

    def _show_answers(self) -> None:
        session = self.session
        self._show_alarm()
        if self.is_on_pair:
            self._rubric_bar.show_if(False)
            self._paper_bar.set([paper_line(session, self.size.width - 2)], max_height=1)
            for pane in self.pair:
                pane.sync()
            return
        cursor, subtitle = cursor_sign(self.app.is_web), []
        has_rubric = not self.has_class("-no-rubric")
        has_grid = has_rubric and not self._has_side and self.has_class("-tall")
        self._rubric_bar.show_if(has_grid)
        if has_grid:
            self._rubric_bar.set(score_text.rubric_grid(session, self.size.width - 2, cursor), max_height=4)
        elif has_rubric and not self._has_side:
            subtitle = score_text.rubric_line(session, self.output.outer_size.width - 6, cursor)
        self.output.sync(
            self.selection.span if self.selection else None,
            subtitle,
            self.followed and self.followed[1].entry,
        )
        if (width := self._rubric_pane.text_width) > 0:
            self._rubric_pane.show(score_text.rubric_blocks(session, width, cursor), top=False)
            self._rubric_pane.reveal(session.place, 0, 1)

    def _show_alarm(self) -> None:
        saver = self.session.saver
        problem = saver.problem or self._write_problem
        if problem:
            text = f"NOT SAVING. {problem}"
            if saver.waiting:
                kept = (
                    f"kept in {saver.rescued_in}"
                    if saver.rescued_in
                    else "kept in memory only, so do not quit"
                )
                text += f" Answers waiting: {len(saver.waiting)}, {kept}. Trying again."
            self._alarm_bar.set([TextBlock(text)], max_height=6)
        self._alarm_bar.show_if(bool(problem))

    def _show_scores(self) -> None:
        """Show the scores, with the remarks on the place at the cursor: others' labels and a flag's reasons."""
        item = self.session.item
        scores = item.scores if item else ()
        remarks = score_text.others_label_lines(self.session, self.raw) + score_text.flag_lines(self.session)
        if not self._has_side:
            self._fill_scores_bar(scores, remarks)
        elif self._scores_pane.text_width > 0:
            self._fill_scores_pane(scores, remarks)

    def _fill_scores_bar(self, scores: Sequence[ShownScore], remarks: list[list[TextRun]]) -> None:
        width, more_hint = self._scores_bar.text_width, hint_buttons("i", "more")
        remarks = remarks[: 4 if self.session.viewer.sees_others else 1]
        score_lines = score_text.score_lines(scores, width - len(" i more"))[: 1 if remarks else 2]
        *lines, last = ([Button(*run, "i") for run in runs] for runs in remarks + score_lines)
        blocks = [bars.left_right_line(runs, [], width) for runs in lines]
        self._scores_bar.set([*blocks, bars.left_right_line(last, more_hint, width)], min_height=2)

    def _fill_scores_pane(self, scores: Sequence[ShownScore], remarks: list[list[TextRun]]) -> None:
        pane = self._scores_pane
        width = pane.text_width
        if self._scores_laid_out[0] != (scores, width, pane.text_height):
            absent = "Scores are hidden." if self.session.viewer.blind else "No scores yet."
            blocks = score_text.score_blocks(scores, width) or [TextBlock(absent, "muted")]
            if len(pane.wrapped(blocks).lines) > pane.text_height:  # No note hides a value.
                values = score_text.score_blocks(scores, width, notes="none")
                blocks = [*values, TextBlock(), *score_text.note_blocks(scores, width)]
            self._scores_laid_out = (scores, width, pane.text_height), blocks
        blocks = self._scores_laid_out[1]
        remark_blocks = [TextBlock.of(*runs) for runs in remarks]
        if remarks:
            remark_blocks.append(TextBlock())
        # Remarks come and go with the claim. They go first only where they would be out of sight below.
        crowded = self.session.viewer.sees_others or len(blocks) * 2 > pane.text_height
        pane.show(remark_blocks + blocks if crowded else [*blocks, TextBlock(), *remark_blocks], top=False)

    def _show_question(self) -> None:
        session, room = self.session, self._question_room
        width, max_height, _ = room
        if self._is_too_small:
            lines = [TextBlock(_TOO_SMALL, "fair")]
        elif self.selection:
            lines = bars.marking_lines(self.selection, error_kind_keys(session.protocol), width, max_height)
        else:
            lines = bars.question_lines(session, room, self.guest)
            if self.is_writing:  # The line that is typed in shows only the end of a long answer.
                is_long = len(self.entry.value) > width - _ENTRY_PROMPT_WIDTH
                lines[-1] = TextBlock(self.entry.value[-2 * width :] * is_long, "muted")
        if self.has_class("-only-source") and session.view and session.number:  # No key answers unseen.
            claim = self.output.shown_text(session.view.output.claims[session.number - 1])
            lines = [TextBlock(one_line(claim, 4 * width), "current"), *lines]
            max_height += 5
        self._question_bar.set(lines, self._question_height, max_height)
        self._hints_bar.set([TextBlock.of(*row) for row in self._hint_rows(width)], max_height=7)
        if notice := self.notice or self._offer_to_repeat():
            text, tone, keys = notice
            self._notice_bar.set([TextBlock.of((text, tone), *fitting_hints(keys, width))], max_height=5)
        self._notice_bar.show_if(notice is not None)

    def _offer_to_repeat(self) -> Notice | None:
        question = self.session.question
        if (
            self.entry.is_open
            or self.selection
            or not (question and (found := self.session.answer_to_twin()))
        ):
            return None
        answer = one_line(answer_text(question, found[0].value or ""), 40)
        return Notice(f"You answered this very sentence before: {answer}.  ", "fair", ((".", "Repeat it"),))

    def _hint_rows(self, width: int) -> tuple[list[Piece], list[Piece]]:
        session, item = self.session, self.session.item
        if request := self.entry.request:
            keys = [("Enter", "Next match"), ("Esc", "Close")] if request.on_enter else _ENTRY_HINTS
            return hints.about_comment(session) if self.is_commenting else [], fitting_hints(
                tuple(keys), width
            )
        if self.selection:
            return [("Or click the first and the last word.", "muted")], fitting_hints(
                hints.MARKING_HINTS, width
            )
        markup: list[Hint] = []
        shown = [each for each in (item.output, item.other) if each] if item else []
        if self.raw or not all(parse_text(output.text).is_plain for output in shown):
            markup.append(("R", "Formatted" if self.raw else "Raw"))
        if item and session.view is item and not item.other and item.readings.has_list:
            markup.append(("C", "Cited"))
        leaving = () if self.guest else (("r", "Results"), ("q", "Quit"))
        upper, lower = hints.hint_rows(session, width, tuple(markup), leaving)
        if length := self.key_run.length(len(session.changes)):
            warning = [(f"{length} answers came at once. Was a key held?", "hit")]
            upper = spaced([warning, hint_buttons("Z", "Take them back", "button")])
        return upper, lower

    def _fit_output_height(self) -> None:
        """Fit the output's pane to its text when panes are stacked, so a short one leaves its room to the source."""
        fitted = self.has_class("-stacked") and not self.has_class("-only-output")
        height = max(len(self.output.lines), 3) + 2 if fitted else None
        current = self.output.styles.inline.height
        if height != (current and current.value):
            self.output.styles.height = height

    @work(exclusive=True, group="ahead")
    async def _prefetch(self) -> None:
        """Find this output's evidence, then read the outputs that may come next and find theirs."""
        session, prefetcher = self.session, self.session.prefetcher
        await self._first_frame_drawn.wait()  # Loading the search for evidence would compete with it.
        try:
            if (item := session.view) and item.lacks_evidence:
                await prefetcher.find_evidence(item)
                self.sync()
                await prefetcher.compute(self.output.prepare, item)
            await asyncio.sleep(0.04)  # The frame is drawn before other threads compete with it.
            coming = await session.next_unfinished(session.index + 1)
            for index in dict.fromkeys(
                [session.index, coming, session.index + 1, session.index - 1, session.index + 2]
            ):
                if index is None or not 0 <= index < len(session.worklist):
                    continue
                item = await prefetcher.item(session.worklist[index])
                for view in session.views_of(item) if item else ():
                    if view is not session.view:
                        for pane in (*(self.pair if view.other else [self.output]), self.source):
                            await prefetcher.compute(pane.prepare, view)
                        await prefetcher.find_evidence(view)
        except SciReadError:
            return  # The move itself will say what is wrong.

    @work(exclusive=True, group="scores")
    async def _poll_study(self) -> None:
        item = self.session.item
        try:
            if self.is_active and item and await self.session.prefetcher.refresh_scores(item):
                self.sync()
            if self.is_active and await self.session.follow_protocol():
                self.notice = Notice(_PROTOCOL_CHANGED, "fair")
                self.on_bar_resized()
            if self._may_move_cursor and (take_up := await self.session.changed_work()):
                self.post_message(events.Callback(partial(self._take_up_work, take_up)))  # Between two keys.
        except SciReadError:
            return

    @property
    def _may_move_cursor(self) -> bool:
        """Whether changed work may be taken up: nothing is being typed or marked, and no page is open."""
        return self.is_active and not (self.entry.is_open or self.selection)

    async def _take_up_work(self, take_up: Callable[[], Awaitable[int]]) -> None:
        session = self.session
        if not self._may_move_cursor:
            return  # The next poll tries again, as it does after an error.
        with suppress(SciReadError):
            rounds = session.worklist.rounds_state
            if (added := await take_up()) > 0:
                self.notice = Notice(
                    f"{count(added, work_noun(session.protocol))} more for you to judge.", "good"
                )
            if session.worklist.rounds_state != rounds:
                self.notice = Notice(
                    f"Round {session.round.number} is under way. Help has what has changed.", "good"
                )
                self.tell_of_round()
        self.sync()
