"""The annotation screen's actions that only change what is in view."""

from collections.abc import Sequence

from sciread.screens.annotating import score_text
from sciread.screens.annotating.layout import AnnotationLayout, Notice
from sciread.screens.widgets.document import DocumentView
from sciread.screens.widgets.text_entry import Request
from sciread.screens.widgets.text_screen import TextScreen
from sciread.screens.widgets.typesetting import title_line
from sciread.text.display import one_line

_MATCH_HINTS = (("f", "next match"), ("F", "previous"), ("y", "cite its sentence"), ("Esc", "clear"))


class ReadingActions(AnnotationLayout):
    """Evidence, citations, tabs, scrolling and the search."""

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

    def action_select_all(self) -> None:
        self.source.select_all()

    def action_step_tab(self, by: int) -> None:
        """Beside a pair the source is closed at first, and closes again after its last tab."""
        number = self.source.tab_index + by
        if self.is_source_closed:
            self._open_source()
            return
        if self.is_on_pair and not 0 <= number < len(self.source.tabs):
            self.remove_class("-with-source")
            number = 0
        self.source.turn_to(number)

    def action_scroll_pages(self, by: int) -> None:
        for pane in self._panes_to_scroll():
            pane.scroll_pages(by)

    def action_scroll_lines(self, by: int) -> None:
        for pane in self._panes_to_scroll():
            pane.scroll_lines(2 * by)

    def _panes_to_scroll(self) -> Sequence[DocumentView]:
        if self.is_on_pair:
            return self.pair if self.is_source_closed else [self.source]
        return [self.output if self.has_class("-only-output") else self.source]

    def action_step_section(self, by: int) -> None:
        self.source.step_section(by)

    def action_scroll_output(self, by: int) -> None:
        for pane in self.pair if self.is_on_pair else [self.output]:
            pane.scroll_lines(by * max(pane.size.height // 2, 1))

    async def action_arrow(self, by: int) -> None:
        """Step as j and k do. On a pair, whose long texts invite these keys, scroll instead."""
        if self.is_on_pair:
            for pane in self.pair:
                pane.scroll_lines(2 * by)
        else:
            await self.run_action(f"step_place({by})")

    def _open_source(self) -> None:
        if self.is_source_closed:
            self.add_class("-with-source")

    def action_search(self) -> None:
        self._open_source()
        request = Request("search", "Search", self._end_search, self.source.search, self.action_clear_search)
        self.entry.open(request)

    def action_find(self) -> None:
        """Search as a browser does: Enter goes to the next match, and the line stays open until Escape."""
        self._open_source()
        source = self.source
        self.entry.open(
            Request(
                "search", "Search", self._end_search, source.search, on_enter=lambda: source.step_match(1)
            )
        )

    async def _end_search(self, words: str) -> None:
        if words and self.source.step_match(0):
            self.notice = Notice("", "muted", _MATCH_HINTS)

    def action_step_match(self, by: int) -> None:
        if not self.source.step_match(by):
            self.notice = Notice("Press / to search the source.", "muted")

    def action_clear_search(self) -> None:
        self.source.search("")
        self.source.select(())

    def action_widen(self) -> None:
        """Show only the source, then only the output, then both. Beside a pair, open or close the source."""
        if self.is_on_pair:
            self.toggle_class("-with-source")
            return
        was_source = self.has_class("-only-source")
        self.set_class(not was_source and not self.has_class("-only-output"), "-only-source")
        self.set_class(was_source, "-only-output")
        self.call_after_refresh(self.sync)

    def action_details(self) -> None:
        if item := self.session.item:
            blocks = score_text.detail_blocks(self.session, item, min(self.size.width - 5, 60), self.raw)
            self.app.push_screen(TextScreen("Details", blocks))
