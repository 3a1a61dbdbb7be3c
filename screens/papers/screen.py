"""The paper browser: the study's papers on the left, the parts of one on the right."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.screen import Screen
from textual.widgets import Input

from sciread.errors import SciReadError
from sciread.records.papers import Paper
from sciread.screens.annotating.bars import Bar, hints, spread
from sciread.screens.papers.parts import PARTS
from sciread.screens.widgets.document import DocumentView, TextBlock
from sciread.text.display import count, one_line
from sciread.text.wrapping import clip
from sciread.workflows.pipeline.browse import PaperListing, read_paper

_HINTS = [
    ("j k", "Paper"),
    ("Tab 1-5", "Part"),
    ("Space b", "Scroll"),
    ("/", "Find"),
    ("d", "Doubtful only"),
    ("PgUp PgDn", "Jump"),
    ("q", "Quit"),
]
_NARROW = 100


class PapersScreen(Screen[None]):
    AUTO_FOCUS = ""
    DEFAULT_CSS = """
    PapersScreen {
        #top { background: $panel; }
        #panes { height: 1fr; }
        #list { width: 2fr; max-width: 60; height: 100%; }
        #paper { width: 4fr; height: 100%; padding-left: 1; }
        Input { display: none; background: $panel; }
        &.-narrow #panes { layout: vertical; }
        &.-narrow #list { width: 100%; max-width: 100%; height: 7; }
        &.-narrow #paper { width: 100%; height: 1fr; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j,down", "move(1)"),
        Binding("k,up", "move(-1)"),
        Binding("pagedown", "move(20)"),
        Binding("pageup", "move(-20)"),
        Binding("home", "move(-1000000000)"),
        Binding("end", "move(1000000000)"),
        Binding("tab,right,l", "turn(1)"),
        Binding("shift+tab,left,h", "turn(-1)"),
        *(Binding(str(number + 1), f"part({number})") for number in range(len(PARTS))),
        Binding("space", "scroll(1)"),
        Binding("b", "scroll(-1)"),
        Binding("slash", "find"),
        Binding("d", "doubtful"),
        Binding("escape", "clear"),
        Binding("q", "dismiss"),
    ]

    def __init__(self, study: Path, entries: Sequence[PaperListing], doubtful: bool = False) -> None:
        super().__init__()
        self._study, self._entries, self._doubtful = study, entries, doubtful
        self._searched = [f"{entry.id} {entry.title}".casefold() for entry in entries]
        self._in_doubt = sum(bool(entry.doubts) for entry in entries)
        self.shown: Sequence[PaperListing] = ()
        self.paper: Paper | None = None
        self._cursor, self._first, self._part = 0, 0, 0
        self._top, self._keys = Bar("top"), Bar("keys")
        self._list = DocumentView(id="list", classes="pane")
        self._text = DocumentView(id="paper", classes="pane")
        self._words = Input(
            placeholder="Words of a title or an id; Enter keeps them, Esc clears", compact=True
        )

    def compose(self) -> ComposeResult:
        yield self._top
        yield Horizontal(self._list, self._text, id="panes")
        yield self._words
        yield self._keys

    def on_mount(self) -> None:
        self._filter()

    def on_resize(self, event: events.Resize) -> None:
        self.set_class(event.size.width < _NARROW, "-narrow")
        self.call_after_refresh(self._draw_list)

    def on_bar_resized(self) -> None:
        self._draw_list()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self._list and (hit := self._list.text_at(event)) and isinstance(hit[0], int):
            self.action_move(hit[0] - self._cursor)
        elif event.widget is self._text and (part := self._text.title_run_at(event)) is not None:
            self.action_part(part)

    def on_input_changed(self) -> None:
        self._filter()

    def on_input_submitted(self) -> None:
        self._words.display = False
        self.set_focus(None)

    def action_find(self) -> None:
        self._words.display = True
        self.set_focus(self._words)

    def action_clear(self) -> None:
        self._words.value = ""
        self.on_input_submitted()

    def action_doubtful(self) -> None:
        self._doubtful = not self._doubtful
        self._filter()

    def action_move(self, by: int) -> None:
        self._cursor = max(0, min(self._cursor + by, len(self.shown) - 1))
        self._draw_list()
        self.call_after_refresh(self._load)  # A held key skips the papers that it passes.

    def action_turn(self, by: int) -> None:
        self.action_part((self._part + by) % len(PARTS))

    def action_part(self, number: int) -> None:
        self._part = number
        self._draw_paper()

    def action_scroll(self, pages: int) -> None:
        self._text.scroll_pages(pages)

    def _filter(self) -> None:
        words = self._words.value.casefold().split()
        self.shown = [
            entry
            for entry, text in zip(self._entries, self._searched, strict=True)
            if (entry.doubts or not self._doubtful) and all(word in text for word in words)
        ]
        self._cursor = next(
            (n for n, e in enumerate(self.shown) if self.paper and e.key == self.paper.key), 0
        )
        self.action_move(0)

    def _load(self) -> None:
        key = self.shown[self._cursor].key if self.shown else None
        if self.paper and self.paper.key == key:
            return
        self.paper = None
        try:
            self.paper = read_paper(self._study, key) if key else None
        except SciReadError as error:
            self.notify(one_line(str(error)), severity="error", markup=False)
        self._draw_paper()

    def _draw_list(self) -> None:
        """Only the rows in view become blocks, so 45,000 papers cost no more than 50."""
        height, width = max(self._list.text_height, 1), max(self._list.text_width - 2, 1)
        self._first = max(
            min(self._first, self._cursor, len(self.shown) - height), self._cursor - height + 1, 0
        )
        rows = [
            TextBlock(
                clip(one_line(entry.title or entry.id), width),
                "chosen" if number == self._cursor else "plain",
                key=number,
                indent=2,
                margin=[("!", "fair")] if entry.doubts else (),
            )
            for number, entry in enumerate(self.shown[self._first : self._first + height], self._first)
        ]
        self._list.show(rows or [TextBlock("No paper matches.", "muted")])
        title = "Doubtful papers" if self._doubtful else "Papers"
        self._list.caption(
            f"{title} · {one_line(self._words.value, 20)}".rstrip(" ·"),
            f"{self._cursor + 1:,} of {len(self.shown):,}" if self.shown else "",
        )
        summary = f"{count(len(self._entries), 'paper')}, {self._in_doubt:,} doubtful (!)"
        name = [("sciread · ", "key"), (one_line(self._study.name), "plain")]
        self._top.set([spread(name, [(summary, "muted")], self._top.text_width)], most=1)
        self._keys.set([hints(_HINTS, self._keys.text_width)], most=1)

    def _draw_paper(self) -> None:
        tabs = [
            (f" {number + 1} {name} ", "tab" if number == self._part else "muted")
            for number, name in enumerate(PARTS)
        ]
        self._text.caption(tabs, one_line(self.paper.id, 40) if self.paper else "")
        blocks, missing = list(PARTS.values())[self._part]
        self._text.show((list(blocks(self.paper)) or [TextBlock(missing, "muted")]) if self.paper else [])
