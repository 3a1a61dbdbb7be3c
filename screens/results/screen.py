"""The results screen: the report and the corpus report, a table or a plot at a time."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Thread
from typing import ClassVar

from rich.text import Text
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.coordinate import Coordinate
from textual.message import Message
from textual.screen import Screen
from textual.widget import Widget
from textual.widgets import DataTable, OptionList, Static

from sciread.errors import SciReadError
from sciread.reports.document import Cell, Paragraph, Report, Table
from sciread.reports.options import ALL_SECTIONS, ReportOptions
from sciread.reports.renderers.terminal import paragraph_text, table_note
from sciread.screens.annotating.bars import Bar, left_right_line
from sciread.screens.results.answers_shown import note_answers_shown
from sciread.screens.results.baseline_choice import BaselineChoiceScreen
from sciread.screens.results.contents import KeyedList, contents_options
from sciread.screens.results.help import HelpScreen
from sciread.screens.results.loading import ReportKind, compute_pages, message_pages
from sciread.screens.results.pages import ResultsPage, pages_of
from sciread.screens.results.plots import PlotView
from sciread.screens.results.table import TableView
from sciread.screens.widgets.buttons import hint_line
from sciread.text.display import count, one_line
from sciread.workflows.annotating.compare import Comparison, system_names

_MIN_WIDE_COLUMNS = 130
"""From this width the contents stand beside the page."""
_PARAGRAPH_MARKS = {"finding": "•", "warning": "!"}


def _paragraph(paragraph: Paragraph) -> Widget:
    parts = [Static(paragraph_text(paragraph), classes="words")]
    if paragraph.tone != "plain":
        parts.insert(0, Static(_PARAGRAPH_MARKS[paragraph.tone], classes=f"lead {paragraph.tone}"))
    return Horizontal(*parts, classes="paragraph")


class _Prose(VerticalScroll):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("j", "scroll_down"), Binding("k", "scroll_up")]


def _opening_hint(cell: Cell, is_paper: bool) -> str:
    if cell.pages:
        return "Side by side" if is_paper else f"Open {count(len(cell.pages), 'paper')}"
    return f"Open {count(len(cell.units), 'item')}"


class ResultsScreen(Screen[None]):
    """A study's results and its corpus report, a page at a time. With `corpus`, it opens on that report."""

    DEFAULT_CSS = """
    ResultsScreen {
        #top { background: $panel; }
        #middle { height: 1fr; }
        #contents { height: 100%; max-height: 100%; background: $background; scrollbar-size: 1 1;
                    border: round $foreground 28%; text-wrap: nowrap; text-overflow: ellipsis; }
        #contents:focus { border: round $primary; background-tint: transparent; }
        #contents > .option-list--option-disabled { color: $foreground; text-style: bold; }
        #contents:nocolor > .option-list--option-highlighted { text-style: reverse; }
        #page { width: 1fr; padding: 0 1; border-title-color: $foreground; }
        #title { text-style: bold; }
        .body { height: 1fr; scrollbar-size: 1 1; }
        TableView.body { height: auto; }
        #note { color: $foreground 62%; max-width: 110; }
        .paragraph { height: auto; max-width: 104; margin-bottom: 1; }
        .lead { width: 2; color: $primary; text-style: bold; }
        .warning { color: $warning; }
        .words { width: 1fr; }
        &.-narrow #contents { display: none; }
        &.-narrow.-choosing #contents { display: block; }
        &.-narrow.-choosing #page { display: none; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("n,space", "turn_page(1)"),
        Binding("b", "turn_page(-1)"),
        Binding("tab,shift+tab", "toggle_contents", priority=True),
        Binding("v", "choose_baseline"),
        Binding("question_mark,f1", "help"),
        Binding("c", "switch_report"),
        Binding("r", "update"),
        Binding("q,escape", "leave"),
    ]

    @dataclass
    class Progressed(Message):
        """A thread has come further with its report."""

        thread: Thread
        percent_done: str

    @dataclass
    class Computed(Message):
        """A thread has finished its report, or the part on the baseline that it makes first."""

        thread: Thread
        kind: ReportKind
        pages: list[ResultsPage]
        is_whole: bool
        is_sequel: bool
        """Whether that part came before it."""

    def __init__(
        self,
        study: Path,
        annotator: str,
        corpus: Report | None = None,
        *,
        baseline: str = "",
        round: int | None = None,
    ) -> None:
        super().__init__()
        self.study, self.annotator = study, annotator
        self._options = ReportOptions(ALL_SECTIONS, baseline=baseline, round=round, paper_rows=False)
        self.kind: ReportKind = "results" if corpus is None else "corpus"
        self.pages_by_kind: dict[ReportKind, list[ResultsPage]] = (
            {} if corpus is None else {"corpus": pages_of(corpus)}
        )
        self._threads: dict[ReportKind, Thread] = {}
        self._percent_done = ""
        self._corpus_given = corpus is not None
        """A corpus report made with the user's options must not be replaced by one without them."""
        self._page_numbers: dict[ReportKind, int] = {"results": 0, "corpus": 0}
        self._cursors: dict[str, Coordinate] = {}
        self._showing = asyncio.Lock()
        """Keys act in the app's task and reports arrive in the screen's. Both at once would mix two pages."""

    @property
    def pages(self) -> list[ResultsPage]:
        return self.pages_by_kind.get(self.kind) or message_pages(f"Computing the {self.kind} report…")

    @property
    def page_number(self) -> int:
        return self._page_numbers[self.kind]

    def compose(self) -> ComposeResult:
        yield Bar("top")
        with Horizontal(id="middle"):
            yield KeyedList(id="contents")
            yield Vertical(id="page", classes="pane")
        yield Bar("hints")

    async def on_mount(self) -> None:
        await self._open_report()

    async def on_resize(self) -> None:
        await self._show_page()

    def on_unmount(self) -> None:
        self._threads.clear()

    def _start_computing(self, kind: ReportKind) -> None:
        """Start a computation, which takes the place of any earlier one of that report."""

        def progress(done: int, total: int | None) -> None:
            if self._threads.get(kind) is not thread:
                raise SciReadError("Stopped.")  # Annotating must not share the processor with it.
            self.post_message(self.Progressed(thread, f"{done / total:.0%}" if total else ""))

        def work() -> None:
            for options in stages:
                pages = compute_pages(self.study, self.annotator, kind, options, progress)
                with suppress(RuntimeError):  # The app has ended.
                    self.post_message(
                        self.Computed(thread, kind, pages, options is stages[-1], options is not stages[0])
                    )
                if self._threads.get(kind) is not thread:
                    return

        stages = [self._options]
        if kind == "results" and self._options.baseline and kind not in self.pages_by_kind:
            stages.insert(
                0, replace(self._options, sections=("baseline",))
            )  # It takes a fraction of the time.
        # Not a Textual worker, for which quitting would wait.
        thread = self._threads[kind] = Thread(target=work, daemon=True)
        self._percent_done = ""
        thread.start()

    @on(Progressed)
    def _show_progress(self, message: Progressed) -> None:
        if self._threads.get(self.kind) is message.thread and message.percent_done != self._percent_done:
            self._percent_done = message.percent_done
            self._show_bars()

    @on(Computed)
    async def _take_pages(self, message: Computed) -> None:
        kind = message.kind
        if self._threads.get(kind) is not message.thread:
            return
        if message.is_whole:
            del self._threads[kind]
        title = (
            self.pages_by_kind[kind][self._page_numbers[kind]].title if kind in self.pages_by_kind else None
        )
        wanted = (
            page.title == title if message.is_whole else page.figure is not None for page in message.pages
        )
        self._page_numbers[kind] = next((at for at, is_wanted in enumerate(wanted) if is_wanted), 0)
        self.pages_by_kind[kind] = message.pages
        if kind != self.kind:
            return
        page = self.pages[self.page_number]
        if message.is_sequel and page.title == title and self.query(TableView):
            self._list_contents()  # The table stays, since a new one would lose the keys on their way to it.
            self._show_bars()
        else:
            await self._open_report()

    def _list_contents(self) -> None:
        contents = self.query_one(KeyedList)
        with contents.prevent(OptionList.OptionHighlighted):
            contents.set_options(list(contents_options(self.pages)))
            contents.highlighted = contents.get_option_index(str(self.page_number))

    async def _open_report(self) -> None:
        if self.kind not in self.pages_by_kind and self.kind not in self._threads:
            self._start_computing(self.kind)
        self._list_contents()
        await self._show_page()

    def _body(self, page: ResultsPage, width: int) -> list[Widget]:
        paragraphs = [_paragraph(paragraph) for paragraph in page.paragraphs]
        if page.figure is None:
            return [_Prose(*paragraphs)]
        title = Static(Text(page.title), id="title")
        if isinstance(page.figure, Table):
            return [
                *paragraphs,
                title,
                TableView(page.figure, width, self._cursors.get(page.figure.name), page.shading),
            ]
        return [*paragraphs, title, PlotView(page.figure, width)]

    async def _show_page(self) -> None:
        async with self._showing:
            await self._mount_page()

    async def _mount_page(self) -> None:
        page, pane, contents = (
            self.pages[self.page_number],
            self.query_one("#page"),
            self.query_one(KeyedList),
        )
        narrow = self.app.size.width < _MIN_WIDE_COLUMNS or len(self.pages) == 1
        self.set_class(narrow, "-narrow")
        contents_width = 0 if narrow else min(self.app.size.width * 3 // 10, 60)
        contents.styles.width = contents_width or "100%"
        *above, body = self._body(page, self.app.size.width - contents_width - 5)
        body.add_class("body")
        notes = [table_note(page.figure)] if isinstance(page.figure, Table) else []
        note = one_line(" ".join([*notes, page.trailing_text]))
        below = [Static(Text(note), id="note")] if note else []
        with self.app.batch_update():
            await pane.remove_children()
            await pane.mount_all([*above, body, *below])
        if not (narrow and self.has_class("-choosing")):  # Then the contents hide the page.
            note_answers_shown(self.study, self.annotator, page.figure)
        self.call_after_refresh(self._fit_table)
        pane.border_title = Text(one_line(page.section))
        with contents.prevent(OptionList.OptionHighlighted):
            contents.highlighted = contents.get_option_index(str(self.page_number))
        self.set_focus(contents if self.has_class("-choosing") else body)
        self._show_bars()

    def _fit_table(self) -> None:
        """Limit a table's height, so that a long one scrolls and leaves its note in view."""
        pane = self.query_one("#page")
        for table in pane.query(TableView):
            others = sum(
                child.outer_size.height + child.styles.margin.height
                for child in pane.children
                if child is not table
            )
            table.styles.max_height = max(pane.size.height - others, 5)

    def _openable_cell(self) -> Cell | None:
        return self.focused.openable_cell if isinstance(self.focused, TableView) else None

    @on(Bar.Resized)
    def _show_bars(self) -> None:
        width, many = self.app.size.width - 2, len(self.pages) > 1
        status = []
        if self.kind in self._threads:
            status.append((f"computing {self._percent_done}  ", "plain"))
        if many:
            status.append((f"{self.page_number + 1} of {len(self.pages)}", "heading"))
        name = [(self.kind.capitalize(), "key"), (f" · {one_line(self.study.name)}", "plain")]
        if self.kind == "results":
            number, baseline = self._options.round, self._options.baseline
            name += [(f" · round {number}", "heading")] * (number is not None)
            name += [(f" · against {one_line(baseline)}", "heading")] * bool(baseline)
        self.query_one("#top", Bar).set([left_right_line(name, status, width)])
        is_paper = isinstance(self.focused, TableView) and self.focused.lists_papers
        keys = [("Enter", _opening_hint(cell, is_paper))] if (cell := self._openable_cell()) else []
        if self.has_class("-choosing"):
            keys = [("j k", "Choose"), ("Enter", "Show")]
        elif many:
            keys += [("n b", "Turn"), ("Tab", "Contents")]
        keys += [("v", "Baseline"), ("?", "Help"), ("c", "Corpus" if self.kind == "results" else "Results")]
        keys += [("r", "Update"), ("q", "Close")]
        self.query_one("#hints", Bar).set([hint_line(keys, width)])

    @on(DataTable.CellHighlighted)
    def _follow_cursor(self, event: DataTable.CellHighlighted) -> None:
        if isinstance(event.data_table, TableView):
            self._cursors[event.data_table.table.name] = event.coordinate
        self._show_bars()

    @on(DataTable.CellSelected)
    def _open_cell(self) -> None:
        if (cell := self._openable_cell()) is not None and self.is_active:
            with self._errors_shown():
                (self._open_papers if cell.pages else self._open_items)(cell)

    @contextmanager
    def _errors_shown(self) -> Iterator[None]:
        try:
            yield
        except SciReadError as error:
            self.notify(one_line(str(error)), severity="error", markup=False)

    def _open_papers(self, cell: Cell) -> None:
        from sciread.screens.annotating.compare import CompareScreen

        comparison = Comparison(self.study, self.annotator, listed=cell.pages, round=self._options.round)
        papers = CompareScreen(comparison, cell.page)

        def on_return(_: object) -> None:
            for table in self.query(TableView):
                if table.lists_papers:
                    table.move_cursor(row=papers.page)

        self.app.push_screen(papers, on_return)

    def _open_items(self, cell: Cell) -> None:
        from sciread.screens.annotating.inspect import inspect_screen

        items = inspect_screen(self.study, self.annotator, cell.units, cell.question)

        def on_return(_: object) -> None:
            if items.session.changes:  # An adjudication moves the figures, once it is saved.
                items.session.saver.close()
                self.action_update()

        self.app.push_screen(items, on_return)

    @on(OptionList.OptionHighlighted)
    @on(OptionList.OptionSelected)
    async def _go_to_option(self, event: OptionList.OptionMessage) -> None:
        self._page_numbers[self.kind] = min(int(event.option_id or 0), len(self.pages) - 1)
        if isinstance(event, OptionList.OptionSelected):
            self.remove_class("-choosing")
        await self._show_page()

    async def action_turn_page(self, by: int) -> None:
        if 0 <= self.page_number + by < len(self.pages):
            self._page_numbers[self.kind] += by
            await self._show_page()

    async def action_toggle_contents(self) -> None:
        self.set_class(len(self.pages) > 1 and not self.has_class("-choosing"), "-choosing")
        await self._show_page()

    async def action_switch_report(self) -> None:
        self.kind = "corpus" if self.kind == "results" else "results"
        self.remove_class("-choosing")
        await self._open_report()

    async def action_choose_baseline(self) -> None:
        with self._errors_shown():
            systems = await asyncio.to_thread(system_names, self.study, self.annotator)
            if len(systems) < 2 and not self._options.baseline:
                raise SciReadError("A baseline needs a second system to set against it.")
            if self.is_active:
                self.app.push_screen(
                    BaselineChoiceScreen(systems, self._options.baseline), self._set_baseline
                )

    async def _set_baseline(self, baseline: str | None) -> None:
        if baseline is None:
            return
        self._options, self.kind = replace(self._options, baseline=baseline), "results"
        self.pages_by_kind.pop("results", None)  # Its figures must not stand under the new baseline's name.
        self._threads.pop("results", None)
        self._page_numbers["results"] = 0
        self._cursors.clear()
        self.remove_class("-choosing")
        await self._open_report()

    def action_help(self) -> None:
        self.app.push_screen(HelpScreen())

    def action_update(self) -> None:
        if not (self.kind == "corpus" and self._corpus_given):
            self._start_computing(self.kind)
            self._show_bars()

    async def action_leave(self) -> None:
        if self.has_class("-choosing"):
            await self.action_toggle_contents()
        else:
            self.dismiss()
