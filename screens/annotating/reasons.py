"""The annotation screen's actions that add to an answer: a comment, marked words, a cited passage, a note."""

from collections.abc import Sequence

from sciread.records.flags import Passage
from sciread.records.labels import Mark
from sciread.records.outputs import Span
from sciread.screens.annotating.answer_keys import error_kind_keys
from sciread.screens.annotating.hints import may_be_true_in_paper, place_name
from sciread.screens.annotating.layout import AnnotationLayout, Notice
from sciread.screens.annotating.marking import WordSelection, shown_clauses, shown_words
from sciread.screens.widgets.selectable import SourceSpan
from sciread.screens.widgets.text_entry import Request
from sciread.text.display import one_line

_WORD_MOVES = {"right": 1, "l": 1, "left": -1, "h": -1, "down": 8, "j": 8, "up": -8, "k": -8}
_WORD_STRETCHES = {"shift+right": 1, "L": 1, "shift+left": -1, "H": -1}


class ReasonActions(AnnotationLayout):
    """Each acts at the cursor. For the last answer, the cursor steps aside until the action is over."""

    passage_at_last_answer: Sequence[SourceSpan] = ()
    """What a citation would have taken when the last answer was given."""

    async def action_on_last_answer(self, action: str) -> None:
        """Where the cursor has not left an answer, the action is at the cursor: a comment's letters must be no keys."""
        await self.session.step_aside()
        await self.run_action(action)

    def action_comment(self, text: str | None = None) -> None:
        """Open the comment at the cursor, or `text` in its place."""
        session = self.session
        if session.place is None:
            self.notice = Notice(
                "Press k to go to the claim or question that you want to comment on.", "fair"
            )
            return
        old = label.note if (label := session.label_here) else ""

        async def save(note: str) -> None:
            if note != old:
                session.change(note=note)

        request = Request("comment", f"Comment on {place_name(session.place)}", save)
        self.entry.open(request, old if text is None else text)

    async def move_comment_to_last_answer(self) -> None:
        """Make the open comment one on the last answer. What was typed follows any comment that it has."""
        here, last = self.session.label_here, self.session.last_answer
        typed = self.entry.value.removeprefix(here.note if here else "").strip()
        if last and await self.session.step_aside():
            self.action_comment(f"{last.note} {typed}".strip())

    def action_mark(self) -> None:
        self.mark_words(None)

    def mark_words(self, words: Span | None) -> None:
        """Start marking, with the words that a stored stretch touches."""
        item, claim = self.session.item, self.session.claim
        if item and (item.other or self.session.view is not item):
            self.notice = Notice("Words are marked only where claims are judged. Press c to comment.", "fair")
        elif item and self.session.place and item.output.claims:
            claims = {n: span for n, span in enumerate(item.output.claims, 1) if claim in (None, n)}
            blocks = self.output.layout_of(item.output).blocks
            clauses = shown_clauses(blocks, claim, claims[claim]) if claim else {}
            self.selection = WordSelection(shown_words(blocks, claims), words, clauses)

    def handle_marking_key(self, selection: WordSelection, key: str) -> None:
        marks = label.spans if (label := self.session.label_here) else ()
        if key in _WORD_MOVES or key in _WORD_STRETCHES:
            selection.move((_WORD_MOVES | _WORD_STRETCHES)[key], stretch=key in _WORD_STRETCHES)
        elif key in selection.clauses:
            self.mark_words(selection.clauses[key].span)
        elif key == "space":
            selection.is_stretching = not selection.is_stretching
        elif key == "R":
            self.action_toggle_raw()
            self.mark_words(selection.span)
        elif kind := error_kind_keys(self.session.protocol).get(key):
            start, end = selection.span
            untouched = [mark for mark in marks if mark.end <= start or mark.start >= end]
            self.session.change(spans=tuple(sorted([*untouched, Mark(start, end, kind)])))
            words = one_line(self.output.shown_text(selection.span), 44)
            self.notice = Notice(f"Marked as {one_line(kind)}: “{words}”", "muted")
            self.selection = None
        elif key in ("escape", "m", "q", "d"):
            if key == "d" and marks:
                self.session.change(spans=())
            self.selection = None

    def action_cite(self) -> None:
        """Cite the passage in view, or take that citation back."""
        if self.is_source_closed:
            self.notice = Notice("To cite, first open the source with Tab.", "fair")
            return
        if not (spans := self.source.passage_in_view()) and self.source.select_sentence_in_view():
            if self._passages(spans := self.source.passage_in_view()):
                self.notice = Notice(
                    "Press y again to cite this sentence, or search or click for another.", "fair"
                )
                return
            self.source.select(())
        self._cite(spans)

    async def action_cite_for_last_answer(self) -> None:
        """Cite what has been selected or found since that answer, else what was in view when it was given."""
        session = self.session
        chosen, item = self.source.passage_in_view(or_evidence=False), session.item
        if await session.step_aside():
            is_same_paper = item and session.item and item.paper.key == session.item.paper.key
            self._cite(chosen if chosen and is_same_paper else self.passage_at_last_answer)
        else:
            self.action_cite()

    def _passages(self, spans: Sequence[SourceSpan]) -> list[Passage]:
        item = self.session.view
        return [passage for span in spans if item and (passage := item.passage(*span))]

    def _cite(self, spans: Sequence[SourceSpan]) -> None:
        session, chosen = self.session, self._passages(spans)
        cited = label.evidence if (label := session.label_here) else ()
        if session.place is None:
            self.notice = Notice("Press Y to cite for your last answer, or k to go back.", "fair")
        elif not chosen:
            self.notice = Notice(
                "To cite, first click a sentence of the source or of the whole paper.", "fair"
            )
        elif set(chosen) <= set(cited):
            session.change(evidence=tuple(passage for passage in cited if passage not in chosen))
            self.notice = Notice("That passage is no longer cited.", "muted")
        else:
            session.change(evidence=tuple(dict.fromkeys([*cited, *chosen])))
            said = f"Cited for {place_name(session.place)}: “{one_line(chosen[0].text, 44)}”"
            self.notice = Notice(said, "good")

    def action_true_in_paper(self) -> None:
        """Note that the claim is true in the paper though not in the input, or take that note back."""
        session, label = self.session, self.session.label_here
        if session.place is None:
            self.notice = Notice("Press A for your last answer, or k to go back.", "fair")
        elif label and label.true_in_paper:
            session.change(true_in_paper=False)
        elif may_be_true_in_paper(session, session.place.question, session.value(session.place)):
            session.change(true_in_paper=True)
            rest = "" if label and label.value else " Now answer for the input alone."
            name = place_name(session.place).capitalize()
            self.notice = Notice(f"{name} is true in the paper, but not in the input.{rest}", "good")
        elif session.item and session.item.has_full_source:
            self.notice = Notice("Here the whole paper is the source, so your answer says it all.", "fair")
        else:
            self.notice = Notice("True in paper goes with a claim that is not Supported.", "fair")
