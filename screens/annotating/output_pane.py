"""The output, a claim a paragraph, with the annotator's answers and marks."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import NamedTuple

from textual import events
from textual.message import Message

from sciread.records.outputs import Output, Span
from sciread.records.units import Place, Unit
from sciread.screens.annotating.answer_keys import (
    NO_ANSWER_SIGN,
    answer_sign,
    answer_text,
    sign_tells_answer,
    unsaved_sign,
)
from sciread.screens.widgets.document import DocumentView, Highlight, TextBlock, TextRun
from sciread.text.display import one_line
from sciread.workflows.annotating.session import Session

_TASK_NAMES = {"tldr": "TL;DR"}


def task_name(task: str) -> str:
    """A task as a title shows it."""
    return _TASK_NAMES.get(task, one_line(task[:1].upper() + task[1:], 30))


def claim_blocks(output: Output, indent: int) -> list[TextBlock]:
    """Claims, keyed by number, with the headings and paragraph breaks that lie between them."""
    if not output.text.strip():
        return [TextBlock("The output is empty.", "muted", indent=1)]
    blocks: list[TextBlock] = []
    ends = [0, *(claim.end for claim in output.claims)]
    for number, (start, end) in enumerate([*output.claims, Span(len(output.text), len(output.text))], 1):
        between = output.text[ends[number - 1] : start]
        if blocks and start < end and between.count("\n") > 1:
            blocks.append(TextBlock())
        if sum(map(str.isalpha, between)) > 3 or (not output.claims and between.strip()):
            blocks.append(TextBlock(between.strip(), "muted", indent=indent))
        if number <= len(output.claims):
            blocks.append(TextBlock(output.text[start:end], key=number, offset=start, indent=indent))
    return blocks


class _ClaimOffset(NamedTuple):
    """A claim's number, and an offset into the output's text that lies in it."""

    claim: int
    offset: int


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

    def sync(self, selection: Span | None, subtitle: str) -> None:
        """Bring the pane up to date with the session, and scroll to the cursor if it has moved."""
        session, item = self._session, self._session.item
        self._selection = selection
        if item is None:
            self._output = None
            self.show([TextBlock("This output has been removed from the study.", "muted", indent=1)])
            return
        is_new, self._output = item.output is not self._output, item.output
        digits = len(str(len(item.output.claims)))
        blocks: list[TextBlock] = []
        for block in claim_blocks(item.output, digits + 4):
            blocks.append(block)
            if isinstance(block.key, int):
                blocks += self._remark_blocks(block.key, block.indent)
        self.show(blocks, top=is_new)
        self._decorate()
        self.caption(self._title(), subtitle)
        if session.claim and (is_new or session.place != self._cursor or selection):
            self.reveal(session.claim, *(selection or item.output.claims[session.claim - 1]))
        self._cursor = session.place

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

    def _claim_places(self, claim: int) -> list[Place]:
        assert self._session.item is not None
        unit = Unit(self._session.item.output.key, claim)
        return [Place(unit, question.name) for question in self._session.protocol.questions_on(unit.kind)]

    def _remark_blocks(self, claim: int, indent: int) -> list[TextBlock]:
        """Answers that a sign cannot show, kinds of error and comments, under their claim."""
        session, remarks = self._session, []
        for place in self._claim_places(claim):
            label, question = session.label(place), session.protocol.question(place.question)
            if label and question:
                if label.value and not sign_tells_answer(question, label.value) and session.is_saved(label):
                    remarks.append(f"{place.question}: {answer_text(label.value)}")
                remarks += dict.fromkeys(mark.kind for mark in label.spans)
                if label.note:
                    remarks.append(f"✎ {label.note}")
        return [TextBlock(" · ".join(remarks), "muted", indent=indent)] if remarks else []

    def _decorate(self) -> None:
        session, item = self._session, self._session.item
        if item is None:
            return
        highlights: dict[Hashable, list[Highlight]] = {}
        margins: dict[Hashable, list[TextRun]] = {}
        digits = len(str(len(item.output.claims)))
        rubric_labels = [session.label(place) for place in session.rubric_places]
        for number, (start, end) in enumerate(item.output.claims, 1):
            here = session.claim == number
            flag = item.flags.get(number)
            stretches = [Highlight(start, end, "current")] if here else []
            if flag and flag.flagged:
                stretches += [
                    Highlight(start + reason.start, start + reason.end, "suspect")
                    for reason in flag.reasons
                    if reason.end > reason.start
                ]
            for label in filter(None, [*map(session.label, self._claim_places(number)), *rubric_labels]):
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
            margins[number] = [cursor, self._sign(number), *numeral, (" ", "plain")]
        self.decorate(highlights, margins)

    def _sign(self, claim: int) -> TextRun:
        """The sign of a claim's answer, which appears only once the answer is on disk."""
        session, places = self._session, self._claim_places(claim)
        if not places:
            return " ", "plain"
        support = session.protocol.support
        place = Place(places[0].unit, support.name) if support else places[0]
        label, question = session.label(place), session.protocol.question(place.question)
        if label and not session.is_saved(label):
            return unsaved_sign(failing=bool(session.saver.problem))
        return answer_sign(question, label.value) if label and label.value and question else NO_ANSWER_SIGN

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
        return _ClaimOffset(key, offset) if isinstance(key, int) else None

    def _dragged_span(self, event: events.MouseEvent) -> Span | None:
        """The text from where the drag began to the mouse, cut to the claim in which it began."""
        anchor, head = self._drag_start, self._claim_at(event)
        if not (anchor and head and self._output):
            return self._selection
        start, end = self._output.claims[anchor.claim - 1]
        if head.offset == anchor.offset:
            return None
        first, last = sorted((anchor.offset, head.offset))
        return Span(max(first, start), min(last + 1, end))
