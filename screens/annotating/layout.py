"""The panes of the annotation screen, and keeping them in step with a session."""

import asyncio

from textual import events, work
from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.screen import Screen

from sciread.errors import SciReadError
from sciread.records.labels import ERROR_KINDS
from sciread.records.units import UnitKind
from sciread.screens.annotating import bars, score_text
from sciread.screens.annotating.bars import Bar
from sciread.screens.annotating.marking import WordSelection
from sciread.screens.annotating.output_pane import OutputPane
from sciread.screens.annotating.source_pane import SourcePane
from sciread.screens.widgets.document import DocumentView, Run, TextBlock
from sciread.screens.widgets.text_entry import TextEntry
from sciread.workflows.annotating.items import Item
from sciread.workflows.annotating.session import Session
from sciread.workflows.annotating.start import write_problem

_LAYOUTS = [(0, "-stacked"), (100, "-beside"), (150, "-wide")]
_HINTS = [
    ("x", "Can't tell"), ("-", "Nothing to check"), ("z", "Undo"), ("e", "Evidence"), ("c", "Comment"),
    ("m", "Mark"), ("/", "Search"), ("Tab", "Source"), ("Space", "Scroll"), ("o", "Outputs"), ("i", "Details"),
    ("r", "Results"), ("q", "Quit"), ("?", "Help"),
]  # fmt: skip
_MARKING_HINTS = [
    ("← →", "Word"),
    ("Shift+← → or Space", "Stretch"),
    ("d", "Remove marks"),
    ("Esc", "Cancel"),
]


class AnnotationLayout(Screen[None]):
    """Draws a session. `AnnotationScreen` adds the keys."""

    AUTO_FOCUS = ""
    HORIZONTAL_BREAKPOINTS = _LAYOUTS

    def __init__(self, session: Session, guest: bool = False) -> None:
        """A guest gets this screen and no other."""
        super().__init__()
        self.session, self.guest = session, guest
        self.source, self.output, self.entry = SourcePane(), OutputPane(session), TextEntry()
        self.selection: WordSelection | None = None
        self.message: Run | None = None
        """Shown in place of the hints until the next key."""
        self._top, self._alarm, self._strip = Bar("top"), Bar("alarm"), Bar("strip")
        self._question, self._hints = Bar("question"), Bar("hints")
        self._scores = DocumentView(id="scores", classes="pane")
        self._rubric = DocumentView(id="rubric", classes="pane")
        self._scores.caption("Labels and scores" if session.view.others else "Scores")
        self._rubric.caption("Rubric")
        self._shown: Item | None = None
        self._question_height = 1
        self._read_only = write_problem(session.study)
        rubric = len(session.protocol.questions_on(UnitKind.OUTPUT))
        self._rubric.styles.height = rubric + 2
        no_scores = session.view.blind and not session.view.others
        self.set_class(session.is_review, "-review")
        self.set_class(no_scores, "-no-scores")
        self.set_class(not rubric or session.is_review, "-no-rubric")
        self.set_class(no_scores and self.has_class("-no-rubric"), "-no-side")

    def compose(self) -> ComposeResult:
        yield self._top
        yield self._alarm
        yield Container(self.source, self.output, Vertical(self._scores, self._rubric, id="side"), id="panes")
        yield self._strip
        yield self._question
        yield self.entry
        yield self._hints

    async def on_mount(self) -> None:
        self.session.saver.on_change = lambda: self.post_message(events.Callback(self._saved))
        await self.session.start()
        self.sync()
        self.set_interval(0.7, self._look_for_scores)

    def on_unmount(self) -> None:
        self.session.close()

    def on_bar_resized(self) -> None:
        width, roomy = self._question.text_width, self.size.height >= 32
        heights = [len(bars.option_lines(q, None, width, roomy)) for q in self.session.protocol.questions]
        self._question_height = 1 + max(heights) if roomy else 1  # So that the panes keep still.
        self.sync()

    def sync(self) -> None:
        """Bring every pane up to date. A pane that has not changed is not drawn again."""
        session, item = self.session, self.session.item
        if item is not self._shown:
            self._shown = item
            self.source.show_source(item)
            self._look_ahead()
        session.note_scores_in_view()
        claim = session.claim
        if item and claim and claim in item.evidence:
            self.source.show_evidence(item.output.claim_text(claim), item.evidence[claim])
        else:
            self.source.show_evidence("", ())
        self._show_answers()
        if self._top.text_width <= 0:
            return
        self._top.set([bars.top_line(session, self._top.text_width)], most=1)
        self._show_scores()
        self._show_question()
        self._share_height()

    def _saved(self) -> None:
        if not self.session.saver.problem:
            self._read_only = ""
        self._show_answers()

    def _show_answers(self) -> None:
        session, saver = self.session, self.session.saver
        rubric = (
            score_text.rubric_line(session) if self.has_class("-stacked") and not session.is_review else ""
        )
        self.output.sync(self.selection.span if self.selection else None, rubric)
        if self._rubric.text_width > 0:
            self._rubric.show(score_text.rubric_blocks(session, self._rubric.text_width), top=False)
            self._rubric.reveal(session.place, 0, 1)
        problem = saver.problem or self._read_only
        if problem:
            kept = (
                f"kept in {saver.rescued_in}" if saver.rescued_in else "kept in memory only, so do not quit"
            )
            waiting = (
                f" Answers waiting: {len(saver.waiting)}, {kept}. Trying again." if saver.waiting else ""
            )
            self._alarm.set([TextBlock(f"NOT SAVING. {problem}{waiting}")], most=6)
        if self._alarm.display != bool(problem):
            self._alarm.display = bool(problem)

    def _show_scores(self) -> None:
        item = self.session.item
        scores = item.scores if item else ()
        notes = score_text.others_runs(self.session) + score_text.flag_runs(self.session)
        if self.has_class("-stacked"):
            width, more = self._strip.text_width, [("i", "key"), (" more", "muted")]
            first = notes[: 4 if self.session.view.others else 1]
            *lines, last = first + score_text.score_lines(scores, width - 7)[: 1 if first else 2]
            self._strip.set(
                [*(bars.spread(runs, [], width) for runs in lines), bars.spread(last, more, width)], least=2
            )
        elif self._scores.text_width > 0:
            width = self._scores.text_width
            listed = score_text.score_blocks(scores, width) or [TextBlock("No scores yet.", "muted")]
            if len(self._scores.wrapped(listed)) > self._scores.text_height:  # No note hides a value.
                values = score_text.score_blocks(scores, width, notes="none")
                listed = [*values, TextBlock(), *score_text.note_blocks(scores, width)]
            reasons = [TextBlock.of(*runs) for runs in notes] + [TextBlock()] * bool(notes)
            # Reasons come and go with the claim. They go first only where they would be out of sight below.
            crowded = self.session.view.others or len(listed) * 2 > self._scores.text_height
            self._scores.show(reasons + listed if crowded else [*listed, TextBlock(), *reasons], top=False)

    def _show_question(self) -> None:
        width = self._question.text_width
        if self.selection:
            kinds = [
                run
                for n, kind in enumerate(ERROR_KINDS, 1)
                for run in ((str(n), "key"), (f" {kind}   ", "plain"))
            ]
            lines = [
                TextBlock("Choose the faulty words, then what kind of error they are.", "heading"),
                TextBlock.of(*kinds),
            ]
        else:
            lines = bars.question_lines(self.session, width, self.size.height >= 32)
        self._question.set(lines, self._question_height, max(self.size.height // 3, 2))
        if self.message:
            hints = TextBlock.of(self.message)
        elif self.entry.is_open:
            hints = bars.hints([("Enter", "Done"), ("Esc", "Cancel")], width)
        else:
            usual = [hint for hint in _HINTS if not (self.guest and hint[0] == "r")]
            hints = bars.hints(_MARKING_HINTS if self.selection else usual, width)
        self._hints.set([hints], most=5)

    def _share_height(self) -> None:
        """When panes are stacked, a short output leaves its room to the source."""
        fitted = self.has_class("-stacked") and not self.has_class("-only-output")
        height = max(len(self.output.lines), 3) + 2 if fitted else None
        current = self.output.styles.inline.height
        if height != (current and current.value):
            self.output.styles.height = height

    @work(exclusive=True, group="ahead")
    async def _look_ahead(self) -> None:
        """Find this output's evidence, then read the outputs that may come next and find theirs."""
        session, reader = self.session, self.session.reader
        try:
            if (item := session.item) and len(item.evidence) < len(item.output.claims):
                await reader.find_evidence(item)
                self.sync()
            await asyncio.sleep(0.04)  # The frame is drawn before other threads compete with it.
            coming = await session.next_open(session.index + 1)
            for index in dict.fromkeys([coming, session.index + 1, session.index - 1, session.index + 2]):
                known = index is not None and 0 <= index < len(session.worklist)
                if known and (item := await reader.item(session.worklist[index or 0])):
                    await reader.find_evidence(item)
                    await reader.prepare(self.source.prepare, item)
        except SciReadError:
            return  # The move itself will say what is wrong.

    @work(exclusive=True, group="scores")
    async def _look_for_scores(self) -> None:
        try:
            if self.is_active and self.session.item and await self.session.reader.refresh(self.session.item):
                self.sync()
        except SciReadError:
            return
