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
from sciread.screens.annotating.answer_keys import NO_ANSWER_SIGN, answer_sign
from sciread.screens.annotating.bars import Bar
from sciread.screens.annotating.claim_layout import lay_out_claims
from sciread.screens.annotating.output_pane import task_name
from sciread.screens.annotating.score_text import score_blocks, score_lines
from sciread.screens.annotating.source_pane import SourcePane
from sciread.screens.widgets.buttons import hint_line
from sciread.screens.widgets.document import DocumentView
from sciread.screens.widgets.text_block import TextBlock, TextRun
from sciread.screens.widgets.typesetting import title_line
from sciread.text.display import one_line
from sciread.workflows.annotating.compare import ComparedOutput, Comparison

_INDENT = 3
_MAX_COLUMNS = 6
_MIN_COLUMN_WIDTH = 38
_HINTS = [
    ("n b", "Paper"), ("← →", "Systems"), ("j k", "Scroll"), ("Tab", "Source"), ("Space", "Scroll source"),
    ("R", "Raw"), ("q", "Close"),
]  # fmt: skip


class CompareScreen(Screen[None], inherit_bindings=False):
    """A comparison, a page at a time. It opens on the page of `start`."""

    def __init__(self, comparison: Comparison, start: Output | None = None, raw: bool = False) -> None:
        super().__init__()
        self._comparison = comparison
        self._page = comparison.page_of(start) if start else 0
        self._columns: list[ComparedOutput] = []
        self._first_column = 0
        self._raw = raw
        self._top_bar, self._hints_bar, self._source = Bar("top"), Bar("hints"), SourcePane()
        self._source.set_raw(raw)
        self._views = [DocumentView(classes="pane") for _ in range(_MAX_COLUMNS)]

    def compose(self) -> ComposeResult:
        yield self._top_bar
        yield Horizontal(*self._views, id="columns")
        yield self._source
        yield self._hints_bar

    def on_mount(self) -> None:
        self._load_page()

    def on_bar_resized(self) -> None:
        self._draw()

    def on_key(self, event: events.Key) -> None:
        event.stop()
        event.prevent_default()
        key = event.key
        if key in ("n", "b"):
            self._page = min(max(self._page + (1 if key == "n" else -1), 0), len(self._comparison) - 1)
            self._load_page()
        elif key in ("right", "l", "left", "h"):
            self._first_column += 1 if key in ("right", "l") else -1
            self._draw()
        elif key in ("j", "down", "k", "up"):
            for view in self._views:
                view.scroll_lines(2 if key in ("j", "down") else -2)
        elif key in ("tab", "shift+tab"):
            self._source.show_tab(self._source.tab_index + (1 if key == "tab" else -1))
        elif key in ("space", "pagedown", "pageup"):
            self._source.scroll_pages(-1 if key == "pageup" else 1)
        elif key == "R":
            self._raw = not self._raw
            self._source.set_raw(self._raw)
            self._draw(keep_place=True)
        elif key in ("q", "escape", "v", "ctrl+c") and self.is_active:
            self.dismiss()

    @work(exclusive=True)
    async def _load_page(self) -> None:
        try:
            self._columns = await asyncio.to_thread(self._read_page, self._page)
            if self._columns:
                self._source.show_source(self._columns[0].item)
                self._source.show_kind("reference")
            self._draw()
            await asyncio.to_thread(self._comparison.note_scores_seen, self._columns)
        except SciReadError as error:
            self._hints_bar.set([TextBlock(str(error), "bad")])

    def _read_page(self, page: int) -> list[ComparedOutput]:
        """Read a page's outputs and lay them out, which no key is to wait for."""
        columns = self._comparison.columns(page)
        for column in columns:
            lay_out_claims(column.item.output, _INDENT, self._raw)
        if columns:
            self._source.prepare(columns[0].item)
        return columns

    def _draw(self, keep_place: bool = False) -> None:
        max_shown = min(max(self.size.width // _MIN_COLUMN_WIDTH, 2), _MAX_COLUMNS)
        self._first_column = max(min(self._first_column, len(self._columns) - max_shown), 0)
        shown = self._columns[self._first_column : self._first_column + max_shown]
        self._comparison.note_others_seen(shown)
        for number, view in enumerate(self._views):
            view.display = number < len(shown)
        for view, column in zip(self._views, shown, strict=False):
            self._show_column(view, column, min(self.size.width // len(shown) - 5, 40), keep_place)
        if shown:
            paper, task = shown[0].item.paper, task_name(shown[0].item.output.task)
            systems = f"systems {self._first_column + 1}–{self._first_column + len(shown)} of {len(self._columns)} · "
            where = [(systems, "muted"), (f"{self._page + 1:,} of {len(self._comparison):,}", "heading")]
            where[:0] = bars.raw_sign(self._raw)
            title = [
                (f"{task} · ", "key"),
                (title_line(paper.title, raw=self._raw) or one_line(paper.id), "plain"),
            ]
            self._top_bar.set([bars.left_right_line(title, where, self._top_bar.text_width)], max_height=1)
        self._hints_bar.set([hint_line(_HINTS, self._hints_bar.text_width)], max_height=1)

    def _show_column(self, view: DocumentView, column: ComparedOutput, width: int, keep_place: bool) -> None:
        item, support = column.item, self._comparison.protocol.support
        margins: dict[Hashable, list[TextRun]] = {}
        for number in range(1, len(item.output.claims) + 1):
            value, flag = column.verdicts.get(number), item.flags.get(number)
            if value == DISPUTED:
                sign = "≠", "fair"
            elif value and support:
                sign = answer_sign(support, value)
            else:
                sign = NO_ANSWER_SIGN
            margins[number] = [sign, ("⚑" if flag and flag.flagged else " ", "fair")]
        scores = [shown for shown in item.scores if shown.score.value is not None]
        blocks = score_blocks(scores, width, notes="none")
        if len(blocks) * 4 > self.size.height:
            blocks = [TextBlock.of(*runs) for runs in score_lines(scores, width)]
        blocks += [TextBlock(), *lay_out_claims(item.output, _INDENT, self._raw).blocks]
        (view.show_other_view if keep_place else view.show)(blocks)
        view.decorate({}, margins)
        view.caption(one_line(item.output.system or item.output.id, 40))
