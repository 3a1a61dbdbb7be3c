"""Several systems' outputs for one paper, side by side, above the reference."""

import asyncio
from collections.abc import Hashable

from textual import events, work
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.screen import Screen

from sciread.errors import SciReadError
from sciread.records.outputs import Output
from sciread.reports.human_value import DISPUTED
from sciread.screens.annotating import bars
from sciread.screens.annotating.answer_keys import sign_of
from sciread.screens.annotating.bars import Bar
from sciread.screens.annotating.output_pane import claim_blocks, task_name
from sciread.screens.annotating.score_text import score_blocks, score_lines
from sciread.screens.annotating.source_pane import SourcePane
from sciread.screens.widgets.document import DocumentView, Run, TextBlock
from sciread.text.display import one_line
from sciread.workflows.annotating.compare import ComparedOutput, Comparison

_MOST_COLUMNS = 6
_NARROWEST = 38
_HINTS = [
    ("n b", "Paper"), ("← →", "Systems"), ("j k", "Scroll"), ("Tab", "Source"), ("Space", "Scroll source"),
    ("q", "Close"),
]  # fmt: skip


class CompareScreen(Screen[None], inherit_bindings=False):
    def __init__(self, comparison: Comparison, start: Output | None = None) -> None:
        super().__init__()
        self._comparison = comparison
        self._page = comparison.page_of(start) if start else 0
        self._columns: list[ComparedOutput] = []
        self._first = 0
        self._top, self._hints, self._source = Bar("top"), Bar("hints"), SourcePane()
        self._views = [DocumentView(classes="pane") for _ in range(_MOST_COLUMNS)]

    def compose(self) -> ComposeResult:
        yield self._top
        yield Horizontal(*self._views, id="columns")
        yield self._source
        yield self._hints

    def on_mount(self) -> None:
        self._load()

    def on_bar_resized(self) -> None:
        self._draw()

    def on_key(self, event: events.Key) -> None:
        event.stop()
        event.prevent_default()
        key = event.key
        if key in ("n", "b"):
            self._page = min(max(self._page + (1 if key == "n" else -1), 0), len(self._comparison) - 1)
            self._load()
        elif key in ("right", "l", "left", "h"):
            self._first += 1 if key in ("right", "l") else -1
            self._draw()
        elif key in ("j", "down", "k", "up"):
            for view in self._views:
                view.scroll_lines(2 if key in ("j", "down") else -2)
        elif key in ("tab", "shift+tab"):
            self._source.action_tab(self._source.tab + (1 if key == "tab" else -1))
        elif key in ("space", "pagedown", "pageup"):
            self._source.scroll_pages(-1 if key == "pageup" else 1)
        elif key in ("q", "escape", "v", "ctrl+c") and self.is_active:
            self.dismiss()

    @work(exclusive=True)
    async def _load(self) -> None:
        try:
            self._columns = await asyncio.to_thread(self._comparison.columns, self._page)
            if self._columns:
                self._source.show_source(self._columns[0].item)
                if self._source.tabs[-1].name.startswith("Reference"):
                    self._source.action_tab(-1)
            self._draw()
            await asyncio.to_thread(self._comparison.note_seen, self._columns)
        except SciReadError as error:
            self._hints.set([TextBlock(str(error), "bad")])

    def _draw(self) -> None:
        room = min(max(self.size.width // _NARROWEST, 2), _MOST_COLUMNS)
        self._first = max(min(self._first, len(self._columns) - room), 0)
        shown = self._columns[self._first : self._first + room]
        for number, view in enumerate(self._views):
            view.display = number < len(shown)
        for view, column in zip(self._views, shown, strict=False):
            self._fill(view, column, min(self.size.width // len(shown) - 5, 40))
        if shown:
            paper, task = shown[0].item.paper, task_name(shown[0].item.output.task)
            systems = f"systems {self._first + 1}–{self._first + len(shown)} of {len(self._columns)} · "
            where = [(systems, "muted"), (f"{self._page + 1:,} of {len(self._comparison):,}", "heading")]
            title = [(f"{task} · ", "key"), (one_line(paper.title or paper.id), "plain")]
            self._top.set([bars.spread(title, where, self._top.text_width)], most=1)
        self._hints.set([bars.hints(_HINTS, self._hints.text_width)], most=1)

    def _fill(self, view: DocumentView, column: ComparedOutput, width: int) -> None:
        item, support = column.item, self._comparison.protocol.support
        margins: dict[Hashable, list[Run]] = {}
        for number in range(1, len(item.output.claims) + 1):
            value, flag = column.verdicts.get(number), item.flags.get(number)
            sign = (
                ("≠", "fair")
                if value == DISPUTED
                else sign_of(support, value)
                if value and support
                else ("·", "muted")
            )
            margins[number] = [sign, ("⚑" if flag and flag.flagged else " ", "fair")]
        scores = [shown for shown in item.scores if shown.score.value is not None]
        listed = score_blocks(scores, width, notes="none")
        if len(listed) * 4 > self.size.height:
            listed = [TextBlock.of(*runs) for runs in score_lines(scores, width)]
        view.show([*listed, TextBlock(), *claim_blocks(item.output, 3)])
        view.decorate({}, margins)
        view.caption(one_line(item.output.system or item.output.id, 40))
