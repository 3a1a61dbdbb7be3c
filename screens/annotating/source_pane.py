"""The source, in tabs, with the evidence for a claim and the matches of a search marked."""

import re
from bisect import bisect_right
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import NamedTuple

from textual import events

from sciread.records.flags import Passage
from sciread.records.outputs import Output
from sciread.records.papers import Paper, Section, Work
from sciread.screens.widgets.document import DocumentView, Highlight, TextBlock, TextRun
from sciread.text.display import one_line
from sciread.text.sources import references, source_parts
from sciread.workflows.annotating.items import Item

_GAP = TextBlock()
_MAX_MATCHES = 2000


class Tab(NamedTuple):
    """One tab of the source pane."""

    name: str
    blocks: Sequence[TextBlock]
    is_reference: bool = False


class SourceSpan(NamedTuple):
    """A stretch of the source: the key of its blocks, and offsets into their text."""

    key: Hashable
    start: int
    end: int

    @classmethod
    def of(cls, passage: Passage) -> "SourceSpan":
        return cls(passage.field, passage.start, passage.end)


def tabs_of(paper: Paper, output: Output) -> list[Tab]:
    """A tab for each kind of source that an output has, then one for its references. The first has the title."""
    fields = {part.field.partition("[")[0] for part in source_parts(paper, output)}
    title = [TextBlock(paper.title, "heading", "title", indent=1), _GAP] if "title" in fields else []
    tabs = []
    if "abstract" in fields:
        tabs.append(Tab("Abstract", [*title, TextBlock(paper.abstract, key="abstract", indent=1)]))
    if "related" in fields:
        works = [block for n, work in enumerate(paper.related) for block in _work_blocks(n, work)]
        tabs.append(Tab(f"Related ({len(paper.related)})", works if tabs else title + works))
    if "source" in fields:
        body = _section_blocks(paper.source, tuple(paper.sections))
        tabs.append(Tab("Full text", body if tabs else title + body))
    if not tabs:
        nothing = TextBlock("There is no source text for this output.", "muted", indent=1)
        tabs.append(Tab("No source", [*title, nothing]))
    texts = [text for text in references(paper, output) if not (output.copy_of and text == output.text)]
    if texts:
        blocks = []
        for number, text in enumerate(texts, 1):
            if len(texts) > 1:
                blocks.append(TextBlock(f"Reference {number}", "heading", indent=1))
            blocks += [TextBlock(text, key=f"reference[{number}]", indent=1), _GAP]
        tabs.append(
            Tab("Reference" if len(texts) == 1 else f"References ({len(texts)})", blocks, is_reference=True)
        )
    return tabs


def _work_blocks(index: int, work: Work) -> list[TextBlock]:
    people = ", ".join(work.authors[:4]) + (" et al." if len(work.authors) > 4 else "")
    cited_as = f"[{work.label or index + 1}]" if not work.label or work.label.isdigit() else ""
    credit = " ".join(filter(None, [cited_as, people or work.label, f"({work.year})" if work.year else ""]))
    return [
        TextBlock(work.title or work.raw, "heading", f"related[{index}].title", indent=1),
        TextBlock(credit, "muted", f"related[{index}].credit", indent=1),
        TextBlock(work.abstract, key=f"related[{index}].abstract", indent=1)
        if work.abstract.strip()
        else TextBlock("No abstract.", "muted", indent=1),
        _GAP,
    ]


_HEADING = re.compile(
    r"^(?:#{1,6} +\S.{0,100}|\d{1,2}(?:\.\d{1,2}){0,2}\.? +[A-Z][^\n.]{2,70})$", re.MULTILINE
)


@lru_cache(8)
def _section_blocks(text: str, parsed: tuple[Section, ...]) -> list[TextBlock]:
    """The full text, cut at its sections: the parser's, else lines that are plainly headings."""
    sections = list(parsed) or [Section(match.group(), match.start()) for match in _HEADING.finditer(text)]
    if not sections or sections[0].start > 0:
        sections.insert(0, Section("", 0))
    blocks = []
    ends = [*(section.start for section in sections[1:]), len(text)]
    for (title, start), end in zip(sections, ends, strict=True):
        body = text[start:end]
        first_line = body.partition("\n")[0]
        in_text = bool(title) and title in first_line and len(first_line) < len(title) + 12
        if title and not in_text:
            blocks.append(TextBlock(title, "heading", indent=1))
        heading = [Highlight(start, start + len(first_line), "heading")] if in_text else []
        blocks += [TextBlock(body.rstrip(), key="source", offset=start, indent=1, highlights=heading), _GAP]
    return blocks


class SourcePane(DocumentView):
    """The pane that shows what an output is checked against."""

    def __init__(self) -> None:
        super().__init__(id="source", classes="pane")
        self.tabs: list[Tab] = []
        self.tab_index = 0
        self._paper: Paper | None = None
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
        for tab in tabs_of(item.paper, item.output):
            self.wrapped(tab.blocks)

    def show_source(self, item: Item | None) -> None:
        tabs = tabs_of(item.paper, item.output) if item else []
        self._paper = item.paper if item else None
        self._caveat = item.source_description if item and item.source_description.endswith(" only") else ""
        if tabs != self.tabs:  # The next output of the same paper keeps the reader's place.
            self.tabs, self.tab_index, self._top_by_tab = tabs, 0, {}
            self._search_words, self._matches, self._match_index = "", [], None
            self.show(tabs[0].blocks if tabs else ())
        self._claim_text, self._passages = "", ()
        self._highlight()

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
        self._search_words, self._matches, self._match_index = words.strip(), [], None
        if self._search_words:
            pattern = re.compile(r"\s+".join(map(re.escape, words.split())), re.IGNORECASE)
            self._matches = [
                SourceSpan(block.key, block.offset + match.start(), block.offset + match.end())
                for tab in self.tabs[self.tab_index :] + self.tabs[: self.tab_index]
                for block in tab.blocks
                if block.key
                for match in pattern.finditer(block.text)
            ][:_MAX_MATCHES]
        return self.step_match(1)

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
            if start == 0 and (self.blocks[number].tone == "heading" or self.blocks[number].highlights)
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

    def _show_span(self, span: SourceSpan) -> None:
        for number, tab in enumerate(self.tabs):
            if any(block.key == span.key for block in tab.blocks):
                self.show_tab(number)
                self.reveal(*span)
                return

    def _highlight(self) -> None:
        highlights: dict[Hashable, list[Highlight]] = {}
        if self._passages:
            from sciread.flags.evidence import shared_words

            field, start, end, text = self._passages[self._passage_index]
            highlights[field] = [Highlight(start, end, "evidence")]
            highlights[field] += [
                Highlight(start + a, start + b, "shared") for a, b in shared_words(self._claim_text, text)
            ]
        for number, (key, start, end) in enumerate(self._matches):
            highlights.setdefault(key, []).append(
                Highlight(start, end, "hit" if number == self._match_index else "match")
            )
        self.decorate(highlights)
        self._set_caption()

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
        if spot.key != "source" or self._paper is None:
            return [found]
        pages = self._paper.pages[: bisect_right(self._paper.pages, spot.start, key=lambda page: page.start)]
        sections = [section for section in self._paper.sections if section.start <= spot.start]
        return [found, f"p. {pages[-1].number}" if pages else "", sections[-1].title if sections else ""]
