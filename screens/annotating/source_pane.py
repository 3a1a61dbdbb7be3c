"""The source, in tabs, with the evidence for a claim and the matches of a search marked."""

import re
import sys
from bisect import bisect_right
from collections import deque
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice
from typing import NamedTuple

from sciread.records.flags import Passage
from sciread.records.units import Place
from sciread.screens.annotating.source_tabs import Tab, TabKind, opens_section, tabs_of
from sciread.screens.widgets.buttons import spaced
from sciread.screens.widgets.document import Spot
from sciread.screens.widgets.selectable import SelectableView, SourceSpan
from sciread.screens.widgets.text_block import Button, Highlight, Piece, TextBlock, WrappedText
from sciread.screens.widgets.typesetting import title_line
from sciread.text.display import one_line
from sciread.workflows.annotating.items import Item

_MAX_PREPARED = 5
_MAX_MATCHES = 2000
_NOT_GIVEN = "not given to the system"


def _span_of(passage: Passage) -> SourceSpan:
    return SourceSpan(passage.field, passage.start, passage.end)


class _Prepared(NamedTuple):
    """An item's tabs with their lines, made ahead of need."""

    item: Item
    raw: bool
    width: int
    tabs: list[Tab]
    pages: list[WrappedText]

    def fits(self, item: Item | None, raw: bool, width: int) -> bool:
        return self.item is item and (self.raw, self.width) == (raw, width)


class SourcePane(SelectableView):
    """The pane that shows what an output is checked against."""

    def __init__(self, reference_in_pairs: bool = False) -> None:
        """Unless a question needs it, no reference stands beside a pair: one of the two may be that very text."""
        super().__init__(id="source", classes="pane")
        self._reference_in_pairs = reference_in_pairs
        self.tabs: list[Tab] = []
        self.tab_index = 0
        self._item: Item | None = None
        self._prepared: deque[_Prepared] = deque(maxlen=_MAX_PREPARED)
        self._raw = False
        self._caveat = ""
        self._top_by_tab: dict[int, int] = {}
        self._claim_text = ""
        self._found: Sequence[Passage] = ()
        """The passages that a program found for the claim."""
        self._cited: Mapping[Passage, str] = {}
        """Those that people cited at the cursor, and who did."""
        self._passages: Sequence[Passage] = ()
        """Both, as they were when the cursor came."""
        self._passage_index = 0
        self._search_words = ""
        self._matches: list[SourceSpan] = []
        self._match_index: int | None = None
        self._wanted_kind: TabKind | None = None
        self._place: Place | None = None

    def prepare(self, item: Item) -> None:
        """Cut and wrap a source ahead of need. Any thread may call it."""
        raw, width = self._raw, self._width
        if not any(each.fits(item, raw, width) for each in list(self._prepared)):
            tabs = self._tabs_of(item, raw)
            self._prepared.append(
                _Prepared(item, raw, width, tabs, [WrappedText(t.blocks, width) for t in tabs])
            )

    def _tabs_of(self, item: Item, raw: bool) -> list[Tab]:
        return tabs_of(item, raw, hides_reference=bool(item.other) and not self._reference_in_pairs)

    def wrapped(self, blocks: Sequence[TextBlock]) -> WrappedText:
        for ready in list(self._prepared):
            for tab, page in zip(ready.tabs, ready.pages, strict=True):
                if tab.blocks is blocks and ready.width == self._width:
                    return page
        return super().wrapped(blocks)

    def show_source(self, item: Item | None) -> None:
        ready = (each.tabs for each in list(self._prepared) if each.fits(item, self._raw, self._width))
        tabs = next(ready, None) or (self._tabs_of(item, self._raw) if item else [])
        self._item = item
        self._caveat = item.source_description if item and item.source_description.endswith(" only") else ""
        if tabs != self.tabs:  # The next output of the same paper keeps the reader's place.
            self.tabs, self.tab_index, self._top_by_tab = tabs, 0, {}
            self._search_words, self._matches, self._match_index = "", [], None
            self._wanted_kind = None
            self.show(tabs[0].blocks if tabs else ())
        self._claim_text, self._found, self._passages, self._selection = "", (), (), ()
        self.highlight()

    def set_raw(self, raw: bool) -> None:
        """Show the stored texts or their reading, at the same places. A search keeps its matches."""
        self._raw = raw
        if self._item and self.tabs:
            before, self.tabs = self.tabs, self._tabs_of(self._item, raw)
            for number, top in self._top_by_tab.items():
                page = self.wrapped(self.tabs[number].blocks)
                self._top_by_tab[number] = page.same_line(self.wrapped(before[number].blocks), top)
            self.show_other_view(self.tabs[self.tab_index].blocks)
            self._matches = self._matches or self._find_matches()
            self.highlight()

    def show_work(self, index: int) -> bool:
        """Scroll a related paper to the top. False if it is no part of this source."""
        key = f"related[{index}].title"
        if not self._show_span(SourceSpan(key, 0, 1)):
            return False
        self.scroll_lines(next(iter(self.page.lines_of(key, 0, sys.maxsize)), self.top) - self.top)
        return True

    def follow(self, place: Place | None, kind: TabKind | None) -> None:
        """Once the cursor has moved, open the kind of tab that its question is about, if it is about one."""
        if place != self._place:
            left_reference = self._wanted_kind == "reference" == self._kind
            self._place, self._wanted_kind = place, kind
            self.select(())
            if kind or left_reference:
                self.show_kind(kind or "source")

    def show_kind(self, kind: TabKind) -> None:
        """Switch to the first tab of a kind, unless one is open or there is none."""
        if kind != self._kind:
            self.show_tab(next((n for n, tab in enumerate(self.tabs) if tab.kind == kind), self.tab_index))

    @property
    def _kind(self) -> TabKind | None:
        return self.tabs[self.tab_index].kind if self.tabs else None

    @property
    def _checked_kind(self) -> TabKind:
        """The kind of tab in which evidence is looked for."""
        return "output" if self._item and self._item.turned_from else "source"

    def show_evidence(self, claim: str, found: Sequence[Passage], cited: Mapping[Passage, str]) -> None:
        """Go to the first of a claim's passages, unless they are already shown. Those that people cited come first."""
        is_new = (claim, found) != (self._claim_text, self._found)
        if is_new or cited != self._cited:
            self._cited = cited
            if is_new:
                spans = {passage[:3] for passage in cited}
                self._passages = [*cited, *(passage for passage in found if passage[:3] not in spans)]
                self._claim_text, self._found, self._passage_index = claim, found, 0
                self.step_evidence(0)
            else:
                self.highlight()

    def step_evidence(self, by: int) -> bool:
        """Go on by so many passages, round and round. False if there are none."""
        self._match_index, self._selection = None, () if by else self._selection
        if self._passages:
            self._passage_index = (self._passage_index + by) % len(self._passages)
            self._show_span(_span_of(self._passages[self._passage_index]))
        self.highlight()
        return bool(self._passages)

    def search(self, words: str) -> bool:
        """Mark every match, and go to the first in or after this tab."""
        self._search_words, self._match_index = words.strip(), None
        self._matches = self._find_matches()
        return self.step_match(1)

    def _find_matches(self) -> list[SourceSpan]:
        """During a claim only tabs of the open one's kind are searched: the reference is no evidence."""
        tabs = self.tabs[self.tab_index :] + self.tabs[: self.tab_index]
        return self._matches_in(
            tab for tab in tabs if tab.kind == self._kind or self._wanted_kind != self._checked_kind
        )

    def _matches_in(self, tabs: Iterable[Tab]) -> list[SourceSpan]:
        """The matches in the text as it is shown. Two in one formula are one."""
        if not self._search_words:
            return []
        pattern = re.compile(r"\s+".join(map(re.escape, self._search_words.split())), re.IGNORECASE)
        matches = (
            SourceSpan(block.key, *block.to_stored(*match.span()))
            for tab in tabs
            for block in tab.blocks
            if isinstance(block.key, str)
            for match in pattern.finditer(block.text)
        )
        stored = (match for match, _ in groupby(matches) if match.start < match.end)
        return list(islice(stored, _MAX_MATCHES))

    def step_match(self, by: int) -> bool:
        """Go on by so many matches of the search, round and round. False if there are none."""
        if self._matches:
            # With no current match, forward is the first one and back is the last.
            index = min(by, 0) if self._match_index is None else self._match_index + by
            self._match_index, self._selection = index % len(self._matches), ()
            self._show_span(self._matches[self._match_index])
        self.highlight()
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

    def turn_to(self, number: int) -> None:
        """Switch to a tab at the reader's wish. A search goes on there."""
        kind = self._kind
        self.show_tab(number)
        if self._search_words and self._wanted_kind == self._checked_kind and kind != self._kind:
            self.search(self._search_words)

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

    def passage_in_view(self, or_evidence: bool = True) -> Sequence[SourceSpan]:
        """What a citation would take: the selection, else the sentence of the match, else the evidence."""
        if any(self.shows(*span) for span in self._selection):
            return self._selection
        if self._match_index is not None and self.shows(*(match := self._matches[self._match_index])):
            number = self.lines[self.page.lines_of(*match)[0]][0]
            return self.sentence_at(Spot(number, self.page.blocks[number].to_shown(*match[1:]).start))
        if not or_evidence or (self._search_words and not self._matches):
            return ()
        spans = [_span_of(passage) for passage in self._passages[self._passage_index :][:1]]
        return [span for span in spans if self.shows(*span)]

    async def press(self, target: Hashable, is_repeat: bool = False) -> None:
        if isinstance(target, int):
            self.turn_to(target)
        else:
            await super().press(target, is_repeat)

    def _show_span(self, span: SourceSpan) -> bool:
        for number, tab in enumerate(self.tabs):
            if any(block.key == span.key for block in tab.blocks):
                self.show_tab(number)
                self.reveal(*span)
                return True
        return False

    def highlight(self) -> None:
        highlights: dict[Hashable, list[Highlight]] = {}
        if self._passages:
            field, start, end, _ = self._passages[self._passage_index]
            highlights[field] = [Highlight(start, end, "evidence"), *self._shared_words(field, start, end)]
        for number, (key, start, end) in enumerate(self._matches):
            highlights.setdefault(key, []).append(
                Highlight(start, end, "hit" if number == self._match_index else "match")
            )
        for spans, tone in ((map(_span_of, self._cited), "cited"), (self._selection, "selected")):
            for key, start, end in spans:
                highlights.setdefault(key, []).append(Highlight(start, end, tone))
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
        has_heading = len("Source ─ " + " · ".join(names)) <= room and not (
            self._item and self._item.turned_from
        )
        heading = "Source ─ " * has_heading
        tabs = ([Button(name, "tab" if n == self.tab_index else "muted", n)] for n, name in enumerate(names))
        title: list[Piece] = [(heading, "plain"), *spaced(tabs, " · ", "muted")]
        where = one_line(" · ".join(filter(None, self._whereabouts())))
        has_caveat = self._kind == "source" and not self._search_words
        caveat = (_NOT_GIVEN, "fair") if self._kind == "paper" else (self._caveat * has_caveat, "muted")
        step = Button(where, "muted", "e" if self._match_index is None else "f")
        self.caption(title, spaced(([piece] for piece in (caveat, step) if piece[0]), " · ", "muted"))

    def _whereabouts(self) -> list[str]:
        """For the caption: which match or passage is shown, and its page and section if they are known."""
        if self._match_index is not None:
            more = "+" if len(self._matches) == _MAX_MATCHES else ""
            found, spot = (
                f"match {self._match_index + 1} of {len(self._matches)}{more}",
                self._matches[self._match_index],
            )
        elif self._search_words and not self._matches:
            others = [tab.name for tab in self.tabs if tab.kind != self._kind and self._matches_in([tab])]
            return [f"no match here, but in {others[-1]}" if others else "no match"]
        elif self._kind != self._checked_kind and not any(
            self.page.blocks_near(*each[:3]) for each in self._passages
        ):
            return []
        elif self._passages:
            passage = self._passages[self._passage_index]
            name = f"cited by {self._cited[passage]}," if passage in self._cited else "evidence"
            found = f"{name} {self._passage_index + 1} of {len(self._passages)}"
            spot = _span_of(passage)
        else:
            return ["no passage found"] if self._claim_text else []
        if spot.key != "source" or self._item is None:
            return [found]
        paper = self._item.paper
        pages = paper.pages[: bisect_right(paper.pages, spot.start, key=lambda page: page.start)]
        sections = [section for section in paper.sections if section.start <= spot.start]
        section = title_line(sections[-1].title, raw=self._raw) if sections else ""
        return [found, f"p. {pages[-1].number}" if pages else "", section]
