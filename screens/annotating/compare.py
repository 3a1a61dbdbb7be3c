"""Several systems' outputs for one paper, side by side, above the reference or the source."""

import asyncio
from collections.abc import Hashable

from textual import events, work
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.screen import Screen

from sciread.errors import SciReadError
from sciread.records.outputs import Output
from sciread.reports.document import SideBySide
from sciread.reports.human_value import DISPUTED
from sciread.screens.annotating import bars
from sciread.screens.annotating.answer_keys import NO_ANSWER_SIGN, answer_sign
from sciread.screens.annotating.bars import Bar
from sciread.screens.annotating.claim_layout import lay_out_claims
from sciread.screens.annotating.compared_labels import LabelledColumn
from sciread.screens.annotating.output_pane import task_name
from sciread.screens.annotating.score_text import score_blocks, score_lines
from sciread.screens.annotating.source_pane import SourcePane
from sciread.screens.widgets.buttons import hint_line
from sciread.screens.widgets.document import DocumentView
from sciread.screens.widgets.text_block import Highlight, TextBlock, TextRun
from sciread.screens.widgets.typesetting import title_line
from sciread.text.display import one_line
from sciread.workflows.annotating.compare import ComparedOutput, Comparison
from sciread.workflows.annotating.items import find_evidence

_INDENT = 3
_MAX_COLUMNS = 6
_MIN_COLUMN_WIDTH = 38
_HINTS = [
    ("n b", "Paper"), ("← →", "Systems"), ("j k", "Scroll"), ("Tab", "Source"), ("Space", "Scroll source"),
    ("R", "Raw"), ("q", "Close"),
]  # fmt: skip
_LISTED_HINTS = [
    ("n b", "Paper"), ("← →", "More"), ("j k", "Scroll"), ("e", "Evidence"), ("Space", "Scroll source"), ("w", "Widen"),
    ("Tab", "Source"), ("R", "Raw"), ("q", "Close"),
]  # fmt: skip
_SOURCE_HEIGHTS = ("30%", "60%", None)


class CompareScreen(Screen[None], inherit_bindings=False):
    """A comparison, a page at a time. It opens on the page of `start`, or on the page of that number."""

    def __init__(self, comparison: Comparison, start: Output | int = 0, raw: bool = False) -> None:
        super().__init__()
        self._comparison = comparison
        self.page = start if isinstance(start, int) else comparison.page_of(start)
        self._listed: SideBySide | None = None
        """What a report says of the page that is shown."""
        self._claim: tuple[int, int] | None = None
        """The column and number of the claim whose evidence is shown."""
        self._source_size = 0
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

    async def on_key(self, event: events.Key) -> None:
        event.stop()
        event.prevent_default()
        key = event.key
        if key in ("n", "b"):
            self.page = min(max(self.page + (1 if key == "n" else -1), 0), len(self._comparison) - 1)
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
        elif key in ("e", "E") and self._listed:
            await self._step_claim(1 if key == "e" else -1)
        elif key == "w":
            self._resize_source((self._source_size + 1) % len(_SOURCE_HEIGHTS))
        elif key == "R":
            self._raw = not self._raw
            self._source.set_raw(self._raw)
            self._draw(keep_place=True)
        elif key in ("q", "escape", "v", "ctrl+c") and self.is_active:
            self.dismiss()

    def _resize_source(self, size: int) -> None:
        self._source_size, height = size, _SOURCE_HEIGHTS[size]
        self._source.display = height is not None
        self._source.styles.height = height

    def _labelled(self, column: ComparedOutput) -> LabelledColumn:
        return LabelledColumn(column, self._comparison.protocol, self._listed.measure if self._listed else "")

    async def _step_claim(self, by: int) -> None:
        """Go on to a claim that has labels under it, or to any if none has, and show its evidence."""
        columns, labelled = self._columns, list(map(self._labelled, self._columns))
        every = [(at, n + 1) for at, each in enumerate(columns) for n in range(len(each.item.output.claims))]
        if not (
            claims := [(at, number) for at, number in every if labelled[at].claim_lines(number)] or every
        ):
            return
        here = claims.index(self._claim) if self._claim in claims else -(by > 0)
        at, number = claims[(here + by) % len(claims)]
        item = columns[at].item
        await asyncio.to_thread(find_evidence, item)
        if columns is not self._columns:
            return
        self._claim = at, number
        self._first_column = min(max(self._first_column, at - self._max_shown + 1), at)
        self._resize_source(self._source_size if self._source.display else 0)
        self._draw(keep_place=True)
        self._views[at - self._first_column].reveal(number, 0, len(item.output.text))
        cited = {
            passage: one_line(label.annotator, 24)
            for label in columns[at].labels
            for passage in label.evidence
            if label.claim == number and item.passage(*passage[:3]) == passage
        }
        self._source.show_source(item)
        self._source.show_evidence(item.output.claim_text(number), item.evidence[number], cited)

    @work(exclusive=True)
    async def _load_page(self) -> None:
        try:
            self._columns = await asyncio.to_thread(self._read_page, self.page)
            self._listed = self._comparison.listed[self.page] if self._comparison.listed else None
            self._claim = None
            if self._columns:
                self._source.show_source(self._columns[0].item)
                self._source.show_kind("source" if self._listed else "reference")
            if self._listed:
                self._first_column = 0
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

    @property
    def _max_shown(self) -> int:
        return min(max(self.size.width // _MIN_COLUMN_WIDTH, 2), _MAX_COLUMNS)

    def _draw(self, keep_place: bool = False) -> None:
        max_shown = self._max_shown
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
            if self._listed:
                systems = systems.replace("systems", "outputs") * (len(shown) < len(self._columns))
            where = [(systems, "muted"), (f"{self.page + 1:,} of {len(self._comparison):,}", "heading")]
            where[:0] = bars.raw_sign(self._raw)
            title = [
                (f"{task} · ", "key"),
                (title_line(paper.title, raw=self._raw) or one_line(paper.id), "plain"),
            ]
            lines = [bars.left_right_line(title, where, self._top_bar.text_width)]
            lines += [TextBlock(one_line(self._listed.caption), "heading")] if self._listed else []
            self._top_bar.set(lines, max_height=3 if self._listed else 1)
        elif self._listed:
            self._top_bar.set([TextBlock("These outputs have been removed from the study.", "bad")])
        hints = [each for each in _LISTED_HINTS if each[0] != "← →" or len(shown) < len(self._columns)]
        self._hints_bar.set(
            [hint_line(hints if self._listed else _HINTS, self._hints_bar.text_width)], max_height=1
        )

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
        layout, name = (
            lay_out_claims(item.output, _INDENT, self._raw),
            one_line(item.output.system or item.output.id, 40),
        )
        if self._listed:
            labelled = self._labelled(column)
            parts = (
                labelled.above_text(),
                labelled.with_text(layout),
                labelled.below_text(),
                blocks * bool(scores),
            )
            blocks = [block for part in parts if part for block in (TextBlock(), *part)][1:]
            is_baseline = item.output.system == self._listed.baseline
            name = f"baseline · {name}" if is_baseline else name
        else:
            blocks += [TextBlock(), *layout.blocks]
        (view.show_other_view if keep_place else view.show)(blocks)
        view.decorate(self._highlights(column), margins)
        view.caption(name, item.output.id if self._listed and len(self._columns) > 2 else "")

    def _highlights(self, column: ComparedOutput) -> dict[Hashable, list[Highlight]]:
        """The words that people marked, and the claim whose evidence is shown."""
        marks = [Highlight(mark.start, mark.end, "fault") for label in column.labels for mark in label.spans]
        claims = column.item.output.claims
        highlights: dict[Hashable, list[Highlight]] = dict.fromkeys(range(1, len(claims) + 1), marks)
        if self._claim and self._columns[self._claim[0]] is column:
            highlights[self._claim[1]] = [Highlight(*claims[self._claim[1] - 1], "current"), *marks]
        return highlights
