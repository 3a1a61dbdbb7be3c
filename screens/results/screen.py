"""The results screen: the report and the corpus report, a table or a plot at a time."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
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
from textual.widgets.option_list import Option

from sciread.errors import SciReadError
from sciread.reports.document import Cell, Paragraph, Report, Table
from sciread.reports.renderers.terminal import table_note
from sciread.screens.annotating.bars import Bar, hints, spread
from sciread.screens.results.loading import ReportKind, compute, saying
from sciread.screens.results.pages import ResultsPage, pages_of
from sciread.screens.results.plots import PlotView
from sciread.screens.results.table import TableView
from sciread.text.display import count, one_line

_WIDE = 130
"""From this width the contents stand beside the page."""
_LEADS = {"plain": "", "finding": "•", "warning": "!"}


def _paragraph(paragraph: Paragraph) -> Widget:
    lead = [Static(_LEADS[paragraph.tone], classes=f"lead {paragraph.tone}")] * (paragraph.tone != "plain")
    return Horizontal(*lead, Static(Text(one_line(paragraph.text)), classes="words"), classes="paragraph")


class _Prose(VerticalScroll):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("j", "scroll_down"), Binding("k", "scroll_up")]


class _Contents(OptionList):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("j", "cursor_down"), Binding("k", "cursor_up")]


class ResultsScreen(Screen[None]):
    """With `corpus`, it opens on that corpus report."""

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
        Binding("n,space", "turn(1)"),
        Binding("b", "turn(-1)"),
        Binding("tab,shift+tab", "choose", priority=True),
        Binding("c", "switch"),
        Binding("r", "update"),
        Binding("q,escape", "leave"),
    ]

    @dataclass
    class Advanced(Message):
        thread: Thread
        share: str

    @dataclass
    class Computed(Message):
        thread: Thread
        view: ReportKind
        pages: list[ResultsPage]

    def __init__(self, study: Path, annotator: str, corpus: Report | None = None) -> None:
        super().__init__()
        self.study, self.annotator = study, annotator
        self.view: ReportKind = "results" if corpus is None else "corpus"
        self.books: dict[ReportKind, list[ResultsPage]] = (
            {} if corpus is None else {"corpus": pages_of(corpus)}
        )
        self._threads: dict[ReportKind, Thread] = {}
        self._share = ""
        self._given = corpus is not None
        """A corpus report made with the user's options must not be replaced by one without them."""
        self._numbers: dict[ReportKind, int] = {"results": 0, "corpus": 0}
        self._cursors: dict[str, Coordinate] = {}

    @property
    def pages(self) -> list[ResultsPage]:
        return self.books.get(self.view) or saying(f"Computing the {self.view} report…")

    @property
    def number(self) -> int:
        return self._numbers[self.view]

    def compose(self) -> ComposeResult:
        yield Bar("top")
        with Horizontal(id="middle"):
            yield _Contents(id="contents")
            yield Vertical(id="page", classes="pane")
        yield Bar("hints")

    async def on_mount(self) -> None:
        await self._open_view()

    async def on_resize(self) -> None:
        await self._show_page()

    def on_unmount(self) -> None:
        self._threads.clear()

    def _compute(self, view: ReportKind) -> None:
        """Start a computation, which takes the place of any earlier one of that view."""

        def progress(done: int, total: int | None) -> None:
            if self._threads.get(view) is not thread:
                raise SciReadError("Stopped.")  # Annotating must not share the processor with it.
            self.post_message(self.Advanced(thread, f"{done / total:.0%}" if total else ""))

        def work() -> None:
            pages = compute(self.study, self.annotator, view, progress)
            with suppress(RuntimeError):  # The app has ended.
                self.post_message(self.Computed(thread, view, pages))

        # Not a Textual worker, for which quitting would wait.
        thread = self._threads[view] = Thread(target=work, daemon=True)
        self._share = ""
        thread.start()

    @on(Advanced)
    def _show_progress(self, message: Advanced) -> None:
        if self._threads.get(self.view) is message.thread and message.share != self._share:
            self._share = message.share
            self._show_bars()

    @on(Computed)
    async def _take_pages(self, message: Computed) -> None:
        view = message.view
        if self._threads.get(view) is not message.thread:
            return
        del self._threads[view]
        title = self.books[view][self._numbers[view]].title if view in self.books else None
        self._numbers[view] = next((at for at, page in enumerate(message.pages) if page.title == title), 0)
        self.books[view] = message.pages
        if view == self.view:
            await self._open_view()

    async def _open_view(self) -> None:
        if self.view not in self.books and self.view not in self._threads:
            self._compute(self.view)
        options = []
        for section, run in groupby(enumerate(self.pages), lambda entry: entry[1].section):
            pages = list(run)
            if len(pages) == 1 and pages[0][1].figure is None:
                options.append(Option(Text(one_line(section), "bold"), id=str(pages[0][0])))
                continue
            options.append(Option(Text(one_line(section)), disabled=True))
            for number, page in pages:
                sign = "¶" if page.figure is None else "▤" if isinstance(page.figure, Table) else "▞"
                options.append(
                    Option(Text(f"{sign} {page.title if page.figure else 'In words'}"), id=str(number))
                )
        self.query_one(_Contents).set_options(options)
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
        page, pane, contents = self.pages[self.number], self.query_one("#page"), self.query_one(_Contents)
        narrow = self.app.size.width < _WIDE or len(self.pages) == 1
        self.set_class(narrow, "-narrow")
        side = 0 if narrow else min(self.app.size.width * 3 // 10, 60)
        contents.styles.width = side or "100%"
        *above, body = self._body(page, self.app.size.width - side - 5)
        body.add_class("body")
        notes = [table_note(page.figure)] if isinstance(page.figure, Table) else []
        note = one_line(" ".join([*notes, page.after]))
        below = [Static(Text(note), id="note")] * bool(note)
        with self.app.batch_update():
            await pane.remove_children()
            await pane.mount_all([*above, body, *below])
        self.call_after_refresh(self._fit_table)
        pane.border_title = Text(one_line(page.section))
        with contents.prevent(OptionList.OptionHighlighted):
            contents.highlighted = contents.get_option_index(str(self.number))
        self.set_focus(contents if self.has_class("-choosing") else body)
        self._show_bars()

    def _fit_table(self) -> None:
        """A short table has its note right under it. A long one scrolls, and leaves the note in view."""
        pane = self.query_one("#page")
        for table in pane.query(TableView):
            others = sum(
                child.outer_size.height + child.styles.margin.height
                for child in pane.children
                if child is not table
            )
            table.styles.max_height = max(pane.size.height - others, 5)

    def _openable(self) -> Cell | None:
        return self.focused.openable if isinstance(self.focused, TableView) else None

    @on(Bar.Resized)
    def _show_bars(self) -> None:
        width, many = self.app.size.width - 2, len(self.pages) > 1
        place = [(f"computing {self._share}  ", "plain")] * (self.view in self._threads)
        place += [(f"{self.number + 1} of {len(self.pages)}", "heading")] * many
        name = [(self.view.capitalize(), "key"), (f" · {one_line(self.study.name)}", "plain")]
        self.query_one("#top", Bar).set([spread(name, place, width)])
        keys = [("Enter", f"Open {count(len(cell.units), 'item')}")] if (cell := self._openable()) else []
        if self.has_class("-choosing"):
            keys = [("j k", "Choose"), ("Enter", "Show")]
        elif many:
            keys += [("n b", "Turn"), ("Tab", "Contents")]
        keys += [("c", "Corpus" if self.view == "results" else "Results"), ("r", "Update"), ("q", "Close")]
        self.query_one("#hints", Bar).set([hints(keys, width)])

    @on(DataTable.CellHighlighted)
    def _follow_cursor(self, event: DataTable.CellHighlighted) -> None:
        if isinstance(event.data_table, TableView):
            self._cursors[event.data_table.table.name] = event.coordinate
        self._show_bars()

    @on(DataTable.CellSelected)
    def _open_items(self) -> None:
        from sciread.screens.annotating.inspect import inspect_screen

        if (cell := self._openable()) is None or not self.is_current:
            return
        try:
            items = inspect_screen(self.study, self.annotator, cell.units, cell.question)
        except SciReadError as error:
            self.notify(one_line(str(error)), severity="error", markup=False)
            return

        def back(_: object) -> None:
            if items.session.changes:  # An adjudication moves the figures, once it is saved.
                items.session.saver.close()
                self.action_update()

        self.app.push_screen(items, back)

    @on(OptionList.OptionHighlighted)
    @on(OptionList.OptionSelected)
    async def _pick(self, event: OptionList.OptionMessage) -> None:
        self._numbers[self.view] = min(int(event.option_id or 0), len(self.pages) - 1)
        if isinstance(event, OptionList.OptionSelected):
            self.remove_class("-choosing")
        await self._show_page()

    async def action_turn(self, by: int) -> None:
        if 0 <= self.number + by < len(self.pages):
            self._numbers[self.view] += by
            await self._show_page()

    async def action_choose(self) -> None:
        self.set_class(len(self.pages) > 1 and not self.has_class("-choosing"), "-choosing")
        await self._show_page()

    async def action_switch(self) -> None:
        self.view = "corpus" if self.view == "results" else "results"
        self.remove_class("-choosing")
        await self._open_view()

    def action_update(self) -> None:
        if not (self.view == "corpus" and self._given):
            self._compute(self.view)
            self._show_bars()

    async def action_leave(self) -> None:
        if self.has_class("-choosing"):
            await self.action_choose()
        else:
            self.dismiss()
