"""The paper browser: the study's papers on the left, the parts of one on the right."""

from collections.abc import Hashable, Sequence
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
from sciread.screens.annotating.bars import Bar, left_right_line, raw_sign
from sciread.screens.papers.parts import PARTS, point_blocks
from sciread.screens.widgets.buttons import hint_line, press_key
from sciread.screens.widgets.document import DocumentView
from sciread.screens.widgets.text_block import Button, TextBlock
from sciread.screens.widgets.typesetting import title_line
from sciread.text.display import count, one_line
from sciread.text.wrapping import clip
from sciread.workflows.pipeline.browse import PaperListing, TaskPoints, read_paper, read_points

_HINTS = [
    ("j k", "Paper"),
    ("Tab", "Part"),
    ("Space b", "Scroll"),
    ("/", "Find"),
    ("d", "Doubtful only"),
    ("PgUp PgDn", "Jump"),
    ("R", "Raw"),
    ("q", "Quit"),
]
_MIN_WIDE_COLUMNS = 100


class PapersScreen(Screen[None]):
    """A searchable list of papers beside the chosen one. With `doubtful`, it opens on those with doubts."""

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
        Binding("tab,right,l", "turn_part(1)"),
        Binding("shift+tab,left,h", "turn_part(-1)"),
        *(Binding(str(number + 1), f"show_part({number})") for number in range(len(PARTS))),
        Binding("space", "scroll(1)"),
        Binding("b", "scroll(-1)"),
        Binding("slash", "find"),
        Binding("d", "toggle_doubtful"),
        Binding("R", "toggle_raw"),
        Binding("escape", "clear_search"),
        Binding("q", "dismiss"),
    ]

    def __init__(self, study: Path, entries: Sequence[PaperListing], doubtful: bool = False) -> None:
        super().__init__()
        self._study, self._entries, self._doubtful_only = study, entries, doubtful
        self._search_texts = [f"{entry.id} {entry.title}".casefold() for entry in entries]
        self._doubtful_count = sum(bool(entry.doubts) for entry in entries)
        self.shown: Sequence[PaperListing] = ()
        self.paper: Paper | None = None
        self._points: Sequence[TaskPoints] = ()
        self._raw = False
        self._cursor, self._first_visible, self._part = 0, 0, 0
        self._top_bar, self._hints_bar = Bar("top"), Bar("keys")
        self._list_view = DocumentView(id="list", classes="pane")
        self._paper_view = DocumentView(id="paper", classes="pane")
        self._search_input = Input(
            placeholder="Words of a title or an id; Enter keeps them, Esc clears", compact=True
        )

    def compose(self) -> ComposeResult:
        yield self._top_bar
        yield Horizontal(self._list_view, self._paper_view, id="panes")
        yield self._search_input
        yield self._hints_bar

    def on_mount(self) -> None:
        self._filter()

    def on_resize(self, event: events.Resize) -> None:
        self.set_class(event.size.width < _MIN_WIDE_COLUMNS, "-narrow")
        self.call_after_refresh(self._draw_list)

    def on_bar_resized(self) -> None:
        self._draw_list()

    async def take_click(self, target: Hashable, is_repeat: bool) -> None:
        self.on_input_submitted()
        if isinstance(target, int):
            self.action_move(target - self._cursor)
        else:
            press_key(self.app, str(target))

    def on_input_changed(self) -> None:
        self._filter()

    def on_input_submitted(self) -> None:
        self._search_input.display = False
        self.set_focus(None)

    def action_find(self) -> None:
        self._search_input.display = True
        self.set_focus(self._search_input)

    def action_clear_search(self) -> None:
        self._search_input.value = ""
        self.on_input_submitted()

    def action_toggle_doubtful(self) -> None:
        self._doubtful_only = not self._doubtful_only
        self._filter()

    def action_toggle_raw(self) -> None:
        self._raw = not self._raw
        self._draw_list()
        self._draw_paper(keep_place=True)

    def action_move(self, by: int) -> None:
        self._cursor = max(0, min(self._cursor + by, len(self.shown) - 1))
        self._draw_list()
        self.call_after_refresh(self._load_paper)  # A held key skips the papers that it passes.

    def action_turn_part(self, by: int) -> None:
        self.action_show_part((self._part + by) % len(PARTS))

    def action_show_part(self, number: int) -> None:
        self._part = number
        self._draw_paper()

    def action_scroll(self, pages: int) -> None:
        self._paper_view.scroll_pages(pages)

    def _filter(self) -> None:
        words = self._search_input.value.casefold().split()
        self.shown = [
            entry
            for entry, text in zip(self._entries, self._search_texts, strict=True)
            if (entry.doubts or not self._doubtful_only) and all(word in text for word in words)
        ]
        self._cursor = next(
            (number for number, entry in enumerate(self.shown) if self.paper and entry.key == self.paper.key),
            0,
        )
        self.action_move(0)

    def _load_paper(self) -> None:
        key = self.shown[self._cursor].key if self.shown else None
        if self.paper and self.paper.key == key:
            return
        self.paper, self._points = None, ()
        try:
            if key:
                self.paper = read_paper(self._study, key)
                self._points = read_points(self._study, self.paper)
        except SciReadError as error:
            self.notify(one_line(str(error)), severity="error", markup=False)
        self._draw_paper()

    def _draw_list(self) -> None:
        """Draw the list and the bars. Only the rows in view become blocks, so 45,000 papers cost no more than 50."""
        height, width = max(self._list_view.text_height, 1), max(self._list_view.text_width - 2, 1)
        self._first_visible = max(
            min(self._first_visible, self._cursor, len(self.shown) - height), self._cursor - height + 1, 0
        )
        rows = [
            TextBlock(
                clip(title_line(entry.title, raw=self._raw) or one_line(entry.id), width),
                "chosen" if number == self._cursor else "plain",
                buttons=[(0, width + 1, number)],
                indent=2,
                margin=[("!", "fair")] if entry.doubts else (),
            )
            for number, entry in enumerate(
                self.shown[self._first_visible : self._first_visible + height], self._first_visible
            )
        ]
        self._list_view.show(rows or [TextBlock("No paper matches.", "muted")])
        title = "Doubtful papers" if self._doubtful_only else "Papers"
        self._list_view.caption(
            f"{title} · {one_line(self._search_input.value, 20)}".rstrip(" ·"),
            f"{self._cursor + 1:,} of {len(self.shown):,}" if self.shown else "",
        )
        summary = f"{count(len(self._entries), 'paper')}, {self._doubtful_count:,} doubtful (!)"
        name = [("sciread · ", "key"), (one_line(self._study.name), "plain")]
        self._top_bar.set(
            [left_right_line(name, [*raw_sign(self._raw), (summary, "muted")], self._top_bar.text_width)],
            max_height=1,
        )
        self._hints_bar.set([hint_line(_HINTS, self._hints_bar.text_width)], max_height=1)

    def _draw_paper(self, keep_place: bool = False) -> None:
        tabs = [
            Button(
                f" {number + 1} {part.title} ", "tab" if number == self._part else "muted", str(number + 1)
            )
            for number, part in enumerate(PARTS)
        ]
        self._paper_view.caption(tabs, one_line(self.paper.id, 40) if self.paper else "")
        part, blocks = PARTS[self._part], []
        if self.paper:
            blocks = list(part.blocks(self.paper, self._raw)) or [TextBlock(part.if_empty, "muted")]
            blocks += point_blocks(self._points, self._raw) if part is PARTS[0] else ()
        (self._paper_view.show_other_view if keep_place else self._paper_view.show)(blocks)
