"""The output, a claim a paragraph, with the annotator's answers and marks."""

from collections.abc import Hashable
from dataclasses import dataclass

from textual import events
from textual.message import Message

from sciread.records.outputs import Output, Span
from sciread.records.units import Place, Unit
from sciread.screens.annotating.answer_keys import sign_of, words_for
from sciread.screens.widgets.document import DocumentView, Highlight, Run, TextBlock
from sciread.text.display import one_line
from sciread.workflows.annotating.session import Session

_TASKS = {"tldr": "TL;DR"}


def task_name(task: str) -> str:
    return _TASKS.get(task, one_line(task[:1].upper() + task[1:], 30))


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


class OutputPane(DocumentView):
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
        self._pressed: tuple[int, int] | None = None
        self._selection: Span | None = None

    def sync(self, selection: Span | None, subtitle: str) -> None:
        session, item = self._session, self._session.item
        self._selection = selection
        if item is None:
            self._output = None
            self.show([TextBlock("This output has been removed from the study.", "muted", indent=1)])
            return
        fresh, self._output = item.output is not self._output, item.output
        digits = len(str(len(item.output.claims)))
        blocks: list[TextBlock] = []
        for block in claim_blocks(item.output, digits + 4):
            blocks.append(block)
            if isinstance(block.key, int):
                blocks += self._remarks(block.key, block.indent)
        self.show(blocks, top=fresh)
        self._decorate()
        self.caption(self._title(), subtitle)
        if session.claim and (fresh or session.place != self._cursor or selection):
            self.reveal(session.claim, *(selection or item.output.claims[session.claim - 1]))
        self._cursor = session.place

    def _title(self) -> str:
        session = self._session
        assert session.item is not None
        task = task_name(session.item.output.task)
        if session.view.others and not session.view.blind:
            return f"{task} · {one_line(session.item.output.system or session.item.output.id, 40)}"
        if session.stop.place:
            return task
        rank = session.stop.rank
        letter = chr(ord("A") + rank % 26) + (str(rank // 26 + 1) if rank >= 26 else "")
        return f"{task} · system {letter}" + (" · practice" if session.stop.kind == "practice" else "")

    def _claim_places(self, claim: int) -> list[Place]:
        assert self._session.item is not None
        unit = Unit(self._session.item.output.key, claim)
        return [Place(unit, question.name) for question in self._session.protocol.questions_on(unit.kind)]

    def _remarks(self, claim: int, indent: int) -> list[TextBlock]:
        """Answers that a sign cannot show, kinds of error and comments, under their claim."""
        session, remarks = self._session, []
        for place in self._claim_places(claim):
            label, question = session.label(place), session.protocol.question(place.question)
            if label and question:
                if label.value and not question.is_support and session.is_saved(label):
                    remarks.append(f"{place.question}: {words_for(label.value)}")
                remarks += dict.fromkeys(mark.kind for mark in label.spans)
                remarks += [f"✎ {label.note}"] if label.note else []
        return [TextBlock(" · ".join(remarks), "muted", indent=indent)] if remarks else []

    def _decorate(self) -> None:
        session, item = self._session, self._session.item
        if item is None:
            return
        highlights: dict[Hashable, list[Highlight]] = {}
        margins: dict[Hashable, list[Run]] = {}
        digits = len(str(len(item.output.claims)))
        whole = [session.label(place) for place in session.rubric_places]
        for number, (start, end) in enumerate(item.output.claims, 1):
            here = session.claim == number
            flag = item.flags.get(number)
            marks = [Highlight(start, end, "current")] if here else []
            if flag and flag.flagged:
                marks += [
                    Highlight(start + r.start, start + r.end, "suspect")
                    for r in flag.reasons
                    if r.end > r.start
                ]
            for label in filter(None, [*map(session.label, self._claim_places(number)), *whole]):
                marks += [Highlight(mark.start, mark.end, "fault") for mark in label.spans]
            if self._selection:
                marks.append(Highlight(*self._selection, "selected"))
            highlights[number] = marks
            margins[number] = [
                ("▶", "key") if here else (" ", "plain"),
                self._sign(number),
                (f"{number:>{digits + 1}}", "key" if here else "muted"),
                (" ", "plain"),
            ]
            if flag and flag.flagged:
                margins[number][2:3] = [("⚑", "fair"), (f"{number:>{digits}}", "key" if here else "muted")]
        self.decorate(highlights, margins)

    def _sign(self, claim: int) -> Run:
        """An answer's sign appears only once it is on disk."""
        session, places = self._session, self._claim_places(claim)
        if not places:
            return " ", "plain"
        support = session.protocol.support
        place = Place(places[0].unit, support.name) if support else places[0]
        label, question = session.label(place), session.protocol.question(place.question)
        if label and not session.is_saved(label):
            return ("!", "bad") if session.saver.problem else ("…", "muted")
        return sign_of(question, label.value) if label and label.value and question else ("·", "muted")

    def on_mouse_down(self, event: events.MouseDown) -> None:
        spot = self.text_at(event)
        if event.button == 1 and event.x < self.outer_size.width - 1 and spot and isinstance(spot[0], int):
            self._pressed = spot[0], spot[1]
            self.capture_mouse()

    def on_mouse_move(self, event: events.MouseEvent) -> None:
        if self._pressed:
            self._selection = self._dragged(event)
            self._decorate()

    def on_mouse_up(self, event: events.MouseUp) -> None:
        if self._pressed:
            self.post_message(self.Pointed(self._pressed[0], self._dragged(event)))
            self._pressed = None
            self.release_mouse()

    def _dragged(self, event: events.MouseEvent) -> Span | None:
        spot = self.text_at(event)
        if not (self._pressed and self._output and spot and isinstance(spot[0], int)):
            return self._selection
        claim, anchor = self._pressed
        start, end = self._output.claims[claim - 1]
        if spot[1] == anchor:
            return None
        return Span(max(min(anchor, spot[1]), start), min(max(anchor, spot[1]) + 1, end))
