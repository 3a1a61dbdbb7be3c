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
from sciread.screens.widgets.document import DocumentView, Highlight, Run, TextBlock
from sciread.text.display import one_line
from sciread.text.sources import references, source_parts
from sciread.workflows.annotating.items import Item

_GAP = TextBlock()
_MOST_MATCHES = 2000


class Tab(NamedTuple):
    name: str
    blocks: Sequence[TextBlock]


class Match(NamedTuple):
    key: Hashable
    start: int
    end: int


def tabs_of(paper: Paper, output: Output) -> list[Tab]:
    fields = {part.field.partition("[")[0] for part in source_parts(paper, output)}
    title = [TextBlock(paper.title, "heading", "title", indent=1), _GAP] if "title" in fields else []
    tabs = []
    if "abstract" in fields:
        tabs.append(Tab("Abstract", [*title, TextBlock(paper.abstract, key="abstract", indent=1)]))
    if "related" in fields:
        works = [block for n, work in enumerate(paper.related) for block in _work(n, work)]
        tabs.append(Tab(f"Related ({len(paper.related)})", works if tabs else title + works))
    if "source" in fields:
        body = _sections(paper.source, tuple(paper.sections))
        tabs.append(Tab("Full text", body if tabs else title + body))
    if not tabs:
        tabs.append(
            Tab(
                "No source",
                [*title, TextBlock("There is no source text for this output.", "muted", indent=1)],
            )
        )
    texts = [text for text in references(paper, output) if not (output.copy_of and text == output.text)]
    if texts:
        blocks = []
        for number, text in enumerate(texts, 1):
            if len(texts) > 1:
                blocks.append(TextBlock(f"Reference {number}", "heading", indent=1))
            blocks += [TextBlock(text, key=f"reference[{number}]", indent=1), _GAP]
        tabs.append(Tab("Reference" if len(texts) == 1 else f"References ({len(texts)})", blocks))
    return tabs


def _work(index: int, work: Work) -> list[TextBlock]:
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
def _sections(text: str, parsed: tuple[Section, ...]) -> list[TextBlock]:
    """The full text, cut at its sections: the parser's, else lines that are plainly headings."""
    sections = list(parsed) or [Section(match.group(), match.start()) for match in _HEADING.finditer(text)]
    if not sections or sections[0][1] > 0:
        sections.insert(0, Section("", 0))
    blocks = []
    for (title, start), end in zip(sections, [*(start for _, start in sections[1:]), len(text)], strict=True):
        body = text[start:end]
        first_line = body.partition("\n")[0]
        in_text = bool(title) and title in first_line and len(first_line) < len(title) + 12
        if title and not in_text:
            blocks.append(TextBlock(title, "heading", indent=1))
        heading = [Highlight(start, start + len(first_line), "heading")] if in_text else []
        blocks += [TextBlock(body.rstrip(), key="source", offset=start, indent=1, highlights=heading), _GAP]
    return blocks


class SourcePane(DocumentView):
    def __init__(self) -> None:
        super().__init__(id="source", classes="pane")
        self.tabs: list[Tab] = []
        self.tab = 0
        self._paper: Paper | None = None
        self._caveat = ""
        self._scrolled: dict[int, int] = {}
        self._claim = ""
        self._passages: Sequence[Passage] = ()
        self._passage = 0
        self._words = ""
        self._matches: list[Match] = []
        self._match: int | None = None

    def prepare(self, item: Item) -> None:
        """Cut and wrap a source ahead of need. Any thread may call it."""
        for tab in tabs_of(item.paper, item.output):
            self.wrapped(tab.blocks)

    def show_source(self, item: Item | None) -> None:
        tabs = tabs_of(item.paper, item.output) if item else []
        self._paper = item.paper if item else None
        self._caveat = item.source if item and item.source.endswith(" only") else ""
        if tabs != self.tabs:  # The next output of the same paper keeps the reader's place.
            self.tabs, self.tab, self._scrolled = tabs, 0, {}
            self._words, self._matches, self._match = "", [], None
            self.show(tabs[0].blocks if tabs else ())
        self._claim, self._passages = "", ()
        self._mark()

    def show_evidence(self, claim: str, passages: Sequence[Passage]) -> None:
        if (claim, passages) != (self._claim, self._passages):
            self._claim, self._passages, self._passage = claim, passages, 0
            self.step_evidence(0)

    def step_evidence(self, by: int) -> bool:
        self._match = None
        if self._passages:
            self._passage = (self._passage + by) % len(self._passages)
            self._go_to(Match(*self._passages[self._passage][:3]))
        self._mark()
        return bool(self._passages)

    def search(self, words: str) -> bool:
        """Mark every match, in all tabs, and go to the first in or after this tab."""
        self._words, self._matches, self._match = words.strip(), [], None
        if self._words:
            pattern = re.compile(r"\s+".join(map(re.escape, words.split())), re.IGNORECASE)
            self._matches = [
                Match(block.key, block.offset + match.start(), block.offset + match.end())
                for tab in self.tabs[self.tab :] + self.tabs[: self.tab]
                for block in tab.blocks
                if block.key
                for match in pattern.finditer(block.text)
            ][:_MOST_MATCHES]
        return self.step_match(1)

    def step_match(self, by: int) -> bool:
        if self._matches:
            self._match = (min(by, 0) if self._match is None else self._match + by) % len(self._matches)
            self._go_to(self._matches[self._match])
        self._mark()
        return bool(self._matches)

    def step_section(self, by: int) -> None:
        """Scroll to the next or previous heading: a section, or a related paper."""
        starts = [
            y
            for y, (number, start, _) in enumerate(self.lines)
            if start == 0 and (self.blocks[number].tone == "heading" or self.blocks[number].highlights)
        ]
        top = self.top
        ahead = [y for y in starts if y > top] if by > 0 else [y for y in reversed(starts) if y < top] or [0]
        if ahead:
            self.scroll_lines(ahead[0] - top)

    def action_tab(self, number: int) -> None:
        if self.tabs and number % len(self.tabs) != self.tab:
            self._scrolled[self.tab] = self.top
            self.tab = number % len(self.tabs)
            self.show(self.tabs[self.tab].blocks)
            self.scroll_lines_to(self._scrolled.get(self.tab, 0))
            self._label()

    def resized(self) -> None:
        super().resized()
        self._label()

    def on_click(self, event: events.Click) -> None:
        if (run := self.title_run_at(event)) is not None and run % 2:
            self.action_tab(run // 2)

    def _go_to(self, match: Match) -> None:
        for number, tab in enumerate(self.tabs):
            if any(block.key == match.key for block in tab.blocks):
                self.action_tab(number)
                self.reveal(*match)
                return

    def _mark(self) -> None:
        marks: dict[Hashable, list[Highlight]] = {}
        if self._passages:
            from sciread.flags.evidence import shared_words

            field, start, end, text = self._passages[self._passage]
            marks[field] = [Highlight(start, end, "evidence")]
            marks[field] += [
                Highlight(start + a, start + b, "shared") for a, b in shared_words(self._claim, text)
            ]
        for number, (key, start, end) in enumerate(self._matches):
            marks.setdefault(key, []).append(
                Highlight(start, end, "hit" if number == self._match else "match")
            )
        self.decorate(marks)
        self._label()

    def _label(self) -> None:
        room = self.outer_size.width - 6
        names = [tab.name for tab in self.tabs]
        if len(" · ".join(names)) > room:
            names = [name if n == self.tab else name[:3] for n, name in enumerate(names)]
        title: list[Run] = []
        for n, name in enumerate(names):
            lead = " · " if n else "Source ─ " if len(" · ".join(names)) + 9 <= room else ""
            title += [(lead, "muted" if n else "plain"), (name, "tab" if n == self.tab else "muted")]
        self.caption(title, one_line(" · ".join(filter(None, [self._caveat, *self._whereabouts()]))))

    def _whereabouts(self) -> list[str]:
        if self._match is not None:
            more = "+" if len(self._matches) == _MOST_MATCHES else ""
            found, spot = f"match {self._match + 1} of {len(self._matches)}{more}", self._matches[self._match]
        elif self._words and not self._matches:
            return ["no match"]
        elif self._passages:
            found = f"evidence {self._passage + 1} of {len(self._passages)}"
            spot = Match(*self._passages[self._passage][:3])
        else:
            return ["no passage found"] if self._claim else []
        if spot.key != "source" or self._paper is None:
            return [found]
        pages = self._paper.pages[: bisect_right(self._paper.pages, spot.start, key=lambda page: page.start)]
        sections = [section for section in self._paper.sections if section.start <= spot.start]
        return [found, f"p. {pages[-1].number}" if pages else "", sections[-1].title if sections else ""]
