"""The output a claim a paragraph, or the key points, with the annotator's answers and marks."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from sciread.records.labels import Label
from sciread.records.outputs import Output, Span
from sciread.records.protocol import Question
from sciread.records.units import Place
from sciread.screens.annotating.answer_keys import (
    NO_ANSWER_SIGN,
    answer_sign,
    answer_text,
    cursor_sign,
    reason_texts,
    sign_tells_answer,
    unsaved_sign,
)
from sciread.screens.annotating.claim_layout import CONTEXT, ClaimLayout, lay_out_claims
from sciread.screens.annotating.pinning import Pins
from sciread.screens.widgets.document import DocumentView, Spot
from sciread.screens.widgets.text_block import Highlight, Piece, TextBlock, TextRun
from sciread.text.display import one_line
from sciread.workflows.annotating.items import Item
from sciread.workflows.annotating.session import Session

REMOVED = "This output has been removed from the study."
_NO_POINTS = "This paper has no key points: no points, contributions or reference."
_TASK_NAMES = {"tldr": "TL;DR"}


def task_name(task: str) -> str:
    """A task as a title shows it."""
    return _TASK_NAMES.get(task, one_line(task[:1].upper() + task[1:], 30))


def _indent(output: Output) -> int:
    """The room for the cursor, an answer's sign, a flag and a claim's number."""
    return len(str(len(output.claims))) + 4


def system_letter(rank: int) -> str:
    """What stands in for a system's name: "B" for the second output of a paper."""
    return chr(ord("A") + rank % 26) + (str(rank // 26 + 1) if rank >= 26 else "")


def about_output(session: Session, output: Output) -> str:
    """What follows a pane's name: the output's system as far as the viewer may know it, and whether it is practice."""
    visit = session.visit
    if session.viewer.sees_others and not session.viewer.blind:
        return f" · {one_line(output.system or output.id, 40)}"
    letter = "" if visit.place or visit.other else f" · system {system_letter(visit.rank)}"
    return letter + " · practice" * (visit.kind == "practice")


class Pointed(NamedTuple):
    """The target of a click on a claim or point, or of a drag over it, with the stored stretch under the mouse."""

    number: int
    words: Span
    is_drag: bool


class OutputPane(DocumentView):
    """The pane that shows a session's `view`, in which key points may stand for claims."""

    def __init__(self, session: Session) -> None:
        super().__init__(id="output", classes="pane")
        self._session = session
        self._output: Output | None = None
        self._cursor: Place | None = None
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

    def sync(self, selection: Span | None, subtitle: Sequence[Piece], entry: Span | None = None) -> None:
        """Bring the pane up to date with the session, and scroll to the cursor if it has moved.

        Of the entries that the claim cites, all are kept in view, or only `entry`.
        """
        session, item = self._session, self._session.view
        self._selection = selection
        if item is None or (item.turned_from and not item.output.claims):
            self._output, self._stem, self._entries = None, None, []
            self.show([TextBlock(_NO_POINTS if item else REMOVED, "muted", indent=1)])
            return
        is_new, self._output = item.output is not self._output, item.output
        layout, claim, pinned = self.layout_of(item.output), session.number, (self._stem, self._entries)
        self._cursor_claim, self._stem, self._entries = claim, None, []
        if claim:
            self._stem = item.readings.claim(claim).stem or layout.headers.get(claim)
            self._entries = [entry] if entry else item.readings.entries(claim)
        self._labels = session.labels_by_number()
        self.show(self._with_remarks(layout), top=is_new)
        self._decorate()
        name = "Key points" if item.turned_from else task_name(item.output.task)
        self.caption(name + about_output(session, item.output), subtitle)
        if claim and (is_new or session.place != self._cursor or selection or entry):
            self.reveal(claim, *(selection or (0, len(item.output.text))))
        if pinned != (self._stem, self._entries):
            self.invalidate()
        self._cursor = session.place

    def bring_claim_into_view(self) -> bool:
        """Scroll back to the claim at the cursor, if it was scrolled away. Says whether it was."""
        if not (self._output and self._cursor_claim and self._height) or self._revealed:
            return False
        whole = self._cursor_claim, 0, len(self._output.text)
        if is_away := not self.shows(*whole):
            self.reveal(*whole)
        return is_away

    def shown_text(self, span: Span) -> str:
        """A stored stretch of the claims as it is shown."""
        blocks = self.layout_of(self._output).blocks if self._output else ()
        pieces = (each.text[slice(*each.to_shown(*span))] for each in blocks if isinstance(each.key, int))
        return " ".join(filter(None, pieces))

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

    def _remark_blocks(self, labels: Sequence[Label], indent: int) -> list[TextBlock]:
        """Answers that a sign cannot show, kinds of error, cited passages and comments, under their claim."""
        session, remarks = self._session, []
        for label in labels:
            if question := session.protocol.question(label.question):
                if label.value and not sign_tells_answer(question, label.value) and session.is_saved(label):
                    remarks.append(f"{label.question}: {answer_text(question, label.value)}")
                remarks += dict.fromkeys(mark.kind for mark in label.spans)
                remarks += reason_texts(label, 30)
                if label.note:
                    remarks.append(f"✎ {label.note}")
        return [TextBlock(" · ".join(remarks), "muted", indent=indent)] if remarks else []

    def _decorate(self) -> None:
        session, item = self._session, self._session.view
        if item is None:
            return
        needed = [Highlight(*span, "needed") for span in (self._stem, *self._entries) if span]
        highlights: dict[Hashable, list[Highlight]] = {CONTEXT: needed}
        margins: dict[Hashable, list[TextRun]] = {}
        digits = len(str(len(item.output.claims)))
        rubric_labels = [] if item.turned_from else [session.label(place) for place in session.rubric_places]
        questions, support = session.protocol.questions_on(session.listed_kind), session.protocol.support
        signed = support if support in questions else next(iter(questions), None)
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
            cursor = (cursor_sign(self.app.is_web), "key") if here else (" ", "plain")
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

    async def point(self, spot: Spot) -> None:
        claim, offset = self.stored_at(spot)
        if isinstance(claim, int):
            await self.press(Pointed(claim, Span(offset, offset + 1), is_drag=False))

    async def drag(self, start: Spot, end: Spot, is_over: bool) -> None:
        """Select from where the drag began to the mouse, within the claim in which it began."""
        (claim, anchor), (key, head) = self.stored_at(start), self.stored_at(end)
        if not (isinstance(claim, int) and self._output):
            return
        left, right = self._output.claims[claim - 1]
        if not isinstance(key, int):  # A blank line, a remark or context.
            head = right if end > start else left
        first, last = sorted((anchor, head))
        words = Span(max(first, left), min(last + 1, right))
        self._selection = words if words.start < words.end else None
        self._decorate()
        if is_over:
            await self.press(Pointed(claim, words, is_drag=self._selection is not None))
