"""The output, a claim a paragraph, with the annotator's answers and marks."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from textual import events
from textual.geometry import Offset
from textual.message import Message

from sciread.records.labels import Label
from sciread.records.outputs import Output, Span
from sciread.records.protocol import Question
from sciread.records.units import Place, UnitKind
from sciread.screens.annotating.answer_keys import (
    NO_ANSWER_SIGN,
    answer_sign,
    answer_text,
    sign_tells_answer,
    unsaved_sign,
)
from sciread.screens.annotating.claim_layout import CONTEXT, ClaimLayout, lay_out_claims
from sciread.screens.annotating.pinning import Pins
from sciread.screens.widgets.document import DocumentView
from sciread.screens.widgets.text_block import Highlight, TextBlock, TextRun
from sciread.text.display import one_line
from sciread.workflows.annotating.items import Item
from sciread.workflows.annotating.session import Session

_TASK_NAMES = {"tldr": "TL;DR"}


def task_name(task: str) -> str:
    """A task as a title shows it."""
    return _TASK_NAMES.get(task, one_line(task[:1].upper() + task[1:], 30))


def _indent(output: Output) -> int:
    """The room for the cursor, an answer's sign, a flag and a claim's number."""
    return len(str(len(output.claims))) + 4


class _ClaimOffset(NamedTuple):
    """A claim's number, and an offset into the output's text that lies in it."""

    claim: int
    offset: int
    mouse: Offset


class OutputPane(DocumentView):
    """The pane that shows a session's current output."""

    @dataclass
    class Pointed(Message):
        """A claim was clicked, or with `words` dragged over."""

        claim: int
        words: Span | None

    def __init__(self, session: Session) -> None:
        super().__init__(id="output", classes="pane")
        self._session = session
        self._output: Output | None = None
        self._cursor: Place | None = None
        self._drag_start: _ClaimOffset | None = None
        self._selection: Span | None = None
        self._raw = False
        self._labels: dict[int, list[Label]] = {}
        """The annotator's labels on each claim that has any."""
        self._cursor_claim: int | None = None
        self._stem: Span | None = None
        """The stem or table header of the claim at the cursor."""
        self._entries: list[Span] = []
        """The entries of the output's own list that it cites."""

    def prepare(self, item: Item) -> None:
        """Read and lay out an output ahead of need. Any thread may call it."""
        item.readings.prepare()
        self.wrapped(self.layout_of(item.output).blocks)

    def layout_of(self, output: Output) -> ClaimLayout:
        return lay_out_claims(output, _indent(output), self._raw)

    def set_raw(self, raw: bool) -> None:
        """Show the stored text or its reading, at the same place."""
        self._raw = raw
        if self._output:
            self.show_other_view(self._with_remarks(self.layout_of(self._output)))

    def sync(self, selection: Span | None, subtitle: str, entry: Span | None = None) -> None:
        """Bring the pane up to date with the session, and scroll to the cursor if it has moved.

        Of the entries that the claim cites, all are kept in view, or only `entry`.
        """
        session, item = self._session, self._session.item
        self._selection = selection
        if item is None:
            self._output, self._stem, self._entries = None, None, []
            self.show([TextBlock("This output has been removed from the study.", "muted", indent=1)])
            return
        is_new, self._output = item.output is not self._output, item.output
        layout, claim, pinned = self.layout_of(item.output), session.claim, (self._stem, self._entries)
        self._cursor_claim, self._stem, self._entries = claim, None, []
        if claim:
            self._stem = item.readings.claim(claim).stem or layout.headers.get(claim)
            self._entries = [entry] if entry else item.readings.entries(claim)
        self._labels = session.labels_by_claim()
        self.show(self._with_remarks(layout), top=is_new)
        self._decorate()
        self.caption(self._title(), subtitle)
        if session.claim and (is_new or session.place != self._cursor or selection or entry):
            self.reveal(session.claim, *(selection or (0, len(item.output.text))))
        if pinned != (self._stem, self._entries):
            self.invalidate()
        self._cursor = session.place

    def covered_rows(self) -> tuple[int, int]:
        return self._pins().rows_needed(self._height)

    def lines_in_view(self) -> Sequence[int | str]:
        in_view = range(self.top, min(self.top + self._height, len(self.lines)))
        return self._pins().laid_over(in_view, self._height)

    def _pins(self) -> Pins:
        page, claim = self.page, self._cursor_claim
        if not (self._output and claim and (self._stem or self._entries)):
            return Pins()
        own, stem = page.lines_of(claim, 0, len(self._output.text)), self._stem
        names_columns = bool(own) and page.is_narrowed(own[0])
        return Pins(
            own,
            [line for line in page.lines_of(None, *stem) if line not in own]
            if stem and not names_columns
            else [],
            [lines for entry in self._entries if (lines := page.lines_of(None, *entry))],
        )

    def _with_remarks(self, layout: ClaimLayout) -> list[TextBlock]:
        blocks: list[TextBlock] = []
        for place, block in enumerate(layout.blocks):
            blocks.append(block)
            if labels := self._labels.get(layout.last_blocks.get(place, 0)):
                blocks += self._remark_blocks(labels, block.indent)
        return blocks

    def _title(self) -> str:
        session = self._session
        assert session.item is not None
        task = task_name(session.item.output.task)
        if session.viewer.sees_others and not session.viewer.blind:
            return f"{task} · {one_line(session.item.output.system or session.item.output.id, 40)}"
        if session.visit.place:
            return task
        rank = session.visit.rank
        letter = chr(ord("A") + rank % 26) + (str(rank // 26 + 1) if rank >= 26 else "")
        return f"{task} · system {letter}" + (" · practice" if session.visit.kind == "practice" else "")

    def _remark_blocks(self, labels: Sequence[Label], indent: int) -> list[TextBlock]:
        """Answers that a sign cannot show, kinds of error and comments, under their claim."""
        session, remarks = self._session, []
        for label in labels:
            if question := session.protocol.question(label.question):
                if label.value and not sign_tells_answer(question, label.value) and session.is_saved(label):
                    remarks.append(f"{label.question}: {answer_text(label.value)}")
                remarks += dict.fromkeys(mark.kind for mark in label.spans)
                if label.note:
                    remarks.append(f"✎ {label.note}")
        return [TextBlock(" · ".join(remarks), "muted", indent=indent)] if remarks else []

    def _decorate(self) -> None:
        session, item = self._session, self._session.item
        if item is None:
            return
        needed = [Highlight(*span, "needed") for span in (self._stem, *self._entries) if span]
        highlights: dict[Hashable, list[Highlight]] = {CONTEXT: needed}
        margins: dict[Hashable, list[TextRun]] = {}
        digits = len(str(len(item.output.claims)))
        rubric_labels = [session.label(place) for place in session.rubric_places]
        questions = session.protocol.questions_on(UnitKind.CLAIM)
        signed = session.protocol.support or (questions[0] if questions else None)
        for number, (start, end) in enumerate(item.output.claims, 1):
            here, labels = self._cursor_claim == number, self._labels.get(number, ())
            flag = item.flags.get(number)
            stretches = [Highlight(start, end, "current")] if here else [*needed]
            if flag and flag.flagged:
                stretches += [
                    Highlight(start + reason.start, start + reason.end, "suspect")
                    for reason in flag.reasons
                    if reason.end > reason.start
                ]
            for label in filter(None, [*labels, *rubric_labels]):
                stretches += [Highlight(mark.start, mark.end, "fault") for mark in label.spans]
            if self._selection:
                stretches.append(Highlight(*self._selection, "selected"))
            highlights[number] = stretches
            number_tone = "key" if here else "muted"
            if flag and flag.flagged:
                numeral = [("⚑", "fair"), (f"{number:>{digits}}", number_tone)]
            else:
                numeral = [(f"{number:>{digits + 1}}", number_tone)]
            cursor = ("▶", "key") if here else (" ", "plain")
            margins[number] = [cursor, self._sign(signed, labels), *numeral, (" ", "plain")]
        self.decorate(highlights, margins)

    def _sign(self, question: Question | None, labels: Sequence[Label]) -> TextRun:
        """The sign of a claim's answer to a question, which appears only once the answer is on disk."""
        if question is None:
            return " ", "plain"
        session = self._session
        label = next((label for label in labels if label.question == question.name), None)
        if label and not session.is_saved(label):
            return unsaved_sign(failing=bool(session.saver.problem))
        return answer_sign(question, label.value) if label and label.value else NO_ANSWER_SIGN

    def on_mouse_down(self, event: events.MouseDown) -> None:
        spot = self._claim_at(event)
        on_scroll_bar = event.x >= self.outer_size.width - 1
        if event.button == 1 and not on_scroll_bar and spot:
            self._drag_start = spot
            self.capture_mouse()

    def on_mouse_move(self, event: events.MouseEvent) -> None:
        if self._drag_start:
            self._selection = self._dragged_span(event)
            self._decorate()

    def on_mouse_up(self, event: events.MouseUp) -> None:
        if self._drag_start:
            self.post_message(self.Pointed(self._drag_start.claim, self._dragged_span(event)))
            self._drag_start = None
            self.release_mouse()

    def _claim_at(self, event: events.MouseEvent) -> _ClaimOffset | None:
        key, offset = self.text_at(event) or (None, 0)
        return _ClaimOffset(key, offset, event.screen_offset) if isinstance(key, int) else None

    def _dragged_span(self, event: events.MouseEvent) -> Span | None:
        """The text from where the drag began to the mouse, cut to the claim in which it began."""
        anchor, head = self._drag_start, self._claim_at(event)
        if not (anchor and head and self._output):
            return self._selection
        start, end = self._output.claims[anchor.claim - 1]
        first, last = sorted((anchor.offset, head.offset))
        first, last = max(first, start), min(last + 1, end)
        return Span(first, last) if head.mouse != anchor.mouse and first < last else None
