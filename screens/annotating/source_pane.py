"""The source, in tabs, with the evidence for a claim and the matches of a search marked."""

import re
import sys
from bisect import bisect_right
from collections import deque
from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby, islice
from typing import NamedTuple

from textual import events

from sciread.records.flags import Passage
from sciread.screens.annotating.source_tabs import Tab, opens_section, tabs_of
from sciread.screens.widgets.document import DocumentView
from sciread.screens.widgets.text_block import Highlight, TextBlock, TextRun, WrappedText
from sciread.screens.widgets.typesetting import title_line
from sciread.text.display import one_line
from sciread.workflows.annotating.items import Item

_MAX_PREPARED = 5
_MAX_MATCHES = 2000


class SourceSpan(NamedTuple):
    """A stretch of the source: the key of its blocks, and offsets into their stored text."""

    key: Hashable
    start: int
    end: int

    @classmethod
    def of(cls, passage: Passage) -> "SourceSpan":
        return cls(passage.field, passage.start, passage.end)


class _Prepared(NamedTuple):
    """An item's tabs with their lines, made ahead of need."""

    item: Item
    raw: bool
    width: int
    tabs: list[Tab]
    pages: list[WrappedText]

    def fits(self, item: Item | None, raw: bool, width: int) -> bool:
        return self.item is item and (self.raw, self.width) == (raw, width)


class SourcePane(DocumentView):
    """The pane that shows what an output is checked against."""

    def __init__(self) -> None:
        super().__init__(id="source", classes="pane")
        self.tabs: list[Tab] = []
        self.tab_index = 0
        self._item: Item | None = None
        self._prepared: deque[_Prepared] = deque(maxlen=_MAX_PREPARED)
        self._raw = False
        self._caveat = ""
        self._top_by_tab: dict[int, int] = {}
        self._claim_text = ""
        self._passages: Sequence[Passage] = ()
        self._passage_index = 0
        self._search_words = ""
        self._matches: list[SourceSpan] = []
        self._match_index: int | None = None

    def prepare(self, item: Item) -> None:
        """Cut and wrap a source ahead of need. Any thread may call it."""
        raw, width = self._raw, self._width
        if not any(each.fits(item, raw, width) for each in list(self._prepared)):
            tabs = tabs_of(item.paper, item.output, raw)
            self._prepared.append(
                _Prepared(item, raw, width, tabs, [WrappedText(t.blocks, width) for t in tabs])
            )

    def wrapped(self, blocks: Sequence[TextBlock]) -> WrappedText:
        for ready in list(self._prepared):
            for tab, page in zip(ready.tabs, ready.pages, strict=True):
                if tab.blocks is blocks and ready.width == self._width:
                    return page
        return super().wrapped(blocks)

    def show_source(self, item: Item | None) -> None:
        ready = (each.tabs for each in list(self._prepared) if each.fits(item, self._raw, self._width))
        tabs = next(ready, None) or (tabs_of(item.paper, item.output, self._raw) if item else [])
        self._item = item
        self._caveat = item.source_description if item and item.source_description.endswith(" only") else ""
        if tabs != self.tabs:  # The next output of the same paper keeps the reader's place.
            self.tabs, self.tab_index, self._top_by_tab = tabs, 0, {}
            self._search_words, self._matches, self._match_index = "", [], None
            self.show(tabs[0].blocks if tabs else ())
        self._claim_text, self._passages = "", ()
        self._highlight()

    def set_raw(self, raw: bool) -> None:
        """Show the stored texts or their reading, at the same places. A search keeps its matches."""
        self._raw = raw
        if self._item and self.tabs:
            before, self.tabs = self.tabs, tabs_of(self._item.paper, self._item.output, raw)
            for number, top in self._top_by_tab.items():
                page = self.wrapped(self.tabs[number].blocks)
                self._top_by_tab[number] = page.same_line(self.wrapped(before[number].blocks), top)
            self.show_other_view(self.tabs[self.tab_index].blocks)
            self._matches = self._matches or self._find_matches()
            self._highlight()

    def show_work(self, index: int) -> bool:
        """Scroll a related paper to the top. False if it is no part of this source."""
        key = f"related[{index}].title"
        if not self._show_span(SourceSpan(key, 0, 1)):
            return False
        self.scroll_lines(next(iter(self.page.lines_of(key, 0, sys.maxsize)), self.top) - self.top)
        return True

    def show_evidence(self, claim: str, passages: Sequence[Passage]) -> None:
        """Go to the first of a claim's passages, unless they are the ones already shown."""
        if (claim, passages) != (self._claim_text, self._passages):
            self._claim_text, self._passages, self._passage_index = claim, passages, 0
            self.step_evidence(0)

    def step_evidence(self, by: int) -> bool:
        """Go on by so many passages, round and round. False if there are none."""
        self._match_index = None
        if self._passages:
            self._passage_index = (self._passage_index + by) % len(self._passages)
            self._show_span(SourceSpan.of(self._passages[self._passage_index]))
        self._highlight()
        return bool(self._passages)

    def search(self, words: str) -> bool:
        """Mark every match, in all tabs, and go to the first in or after this tab."""
        self._search_words, self._match_index = words.strip(), None
        self._matches = self._find_matches()
        return self.step_match(1)

    def _find_matches(self) -> list[SourceSpan]:
        """The matches in the text as it is shown. Two in one formula are one."""
        if not self._search_words:
            return []
        pattern = re.compile(r"\s+".join(map(re.escape, self._search_words.split())), re.IGNORECASE)
        matches = (
            SourceSpan(block.key, *block.to_stored(*match.span()))
            for tab in self.tabs[self.tab_index :] + self.tabs[: self.tab_index]
            for block in tab.blocks
            if block.key
            for match in pattern.finditer(block.text)
        )
        stored = (match for match, _ in groupby(matches) if match.start < match.end)
        return list(islice(stored, _MAX_MATCHES))

    def step_match(self, by: int) -> bool:
        """Go on by so many matches of the search, round and round. False if there are none."""
        if self._matches:
            # With no current match, forward is the first one and back is the last.
            index = min(by, 0) if self._match_index is None else self._match_index + by
            self._match_index = index % len(self._matches)
            self._show_span(self._matches[self._match_index])
        self._highlight()
        return bool(self._matches)

    def step_section(self, by: int) -> None:
        """Scroll to the next or previous heading: a section, or a related paper."""
        starts = [
            y
            for y, (number, start, _) in enumerate(self.lines)
            if start == 0 and opens_section(self.page.blocks[number])
        ]
        top = self.top
        if by > 0:
            target = next((y for y in starts if y > top), None)
        else:
            target = next((y for y in reversed(starts) if y < top), 0)
        if target is not None:
            self.scroll_lines(target - top)

    def show_tab(self, number: int) -> None:
        """Switch to a tab, where the reader left it. The number wraps round, so -1 is the last."""
        if self.tabs and number % len(self.tabs) != self.tab_index:
            self._top_by_tab[self.tab_index] = self.top
            self.tab_index = number % len(self.tabs)
            self.show(self.tabs[self.tab_index].blocks)
            self.scroll_lines_to(self._top_by_tab.get(self.tab_index, 0))
            self._set_caption()

    def resized(self) -> None:
        super().resized()
        self._set_caption()

    def on_click(self, event: events.Click) -> None:
        # The title's runs alternate between a separator and a tab's name.
        if (run := self.title_run_at(event)) is not None and run % 2:
            self.show_tab(run // 2)

    def _show_span(self, span: SourceSpan) -> bool:
        for number, tab in enumerate(self.tabs):
            if any(block.key == span.key for block in tab.blocks):
                self.show_tab(number)
                self.reveal(*span)
                return True
        return False

    def _highlight(self) -> None:
        highlights: dict[Hashable, list[Highlight]] = {}
        if self._passages:
            field, start, end, _ = self._passages[self._passage_index]
            highlights[field] = [Highlight(start, end, "evidence"), *self._shared_words(field, start, end)]
        for number, (key, start, end) in enumerate(self._matches):
            highlights.setdefault(key, []).append(
                Highlight(start, end, "hit" if number == self._match_index else "match")
            )
        self.decorate(highlights)
        self._set_caption()

    def _shared_words(self, field: str, start: int, end: int) -> Iterator[Highlight]:
        """Where a passage, as it is shown, has the words of the claim."""
        from sciread.flags.evidence import shared_words

        for block in (self.page.blocks[number] for number in self.page.blocks_near(field, start, end)):
            if start < block.stored[1] and end > block.stored[0]:
                left, right = block.to_shown(start, end)
                for first, after in shared_words(self._claim_text, block.text[left:right]):
                    yield Highlight(*block.to_stored(left + first, left + after), "shared")

    def _set_caption(self) -> None:
        room = self.outer_size.width - 6
        names = [tab.name for tab in self.tabs]
        if len(" · ".join(names)) > room:
            names = [name if n == self.tab_index else name[:3] for n, name in enumerate(names)]
        heading = "Source ─ " if len("Source ─ " + " · ".join(names)) <= room else ""
        title: list[TextRun] = []
        for n, name in enumerate(names):
            separator = (" · ", "muted") if n else (heading, "plain")
            title += [separator, (name, "tab" if n == self.tab_index else "muted")]
        self.caption(title, one_line(" · ".join(filter(None, [self._caveat, *self._whereabouts()]))))

    def _whereabouts(self) -> list[str]:
        """For the caption: which match or passage is shown, and its page and section if they are known."""
        if self._match_index is not None:
            more = "+" if len(self._matches) == _MAX_MATCHES else ""
            found, spot = (
                f"match {self._match_index + 1} of {len(self._matches)}{more}",
                self._matches[self._match_index],
            )
        elif self._search_words and not self._matches:
            return ["no match"]
        elif self._passages:
            found = f"evidence {self._passage_index + 1} of {len(self._passages)}"
            spot = SourceSpan.of(self._passages[self._passage_index])
        else:
            return ["no passage found"] if self._claim_text else []
        if spot.key != "source" or self._item is None:
            return [found]
        paper = self._item.paper
        pages = paper.pages[: bisect_right(paper.pages, spot.start, key=lambda page: page.start)]
        sections = [section for section in paper.sections if section.start <= spot.start]
        section = title_line(sections[-1].title, raw=self._raw) if sections else ""
        return [found, f"p. {pages[-1].number}" if pages else "", section]
