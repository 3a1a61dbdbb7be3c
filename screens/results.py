"""The results screen: the report and the corpus report, a table or a plot at a time."""

from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from itertools import groupby
from pathlib import Path
from threading import Thread
from typing import ClassVar, Literal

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

from sciread.records import SciReadError
from sciread.reports.document import Paragraph, Plot, Report, Section, Table
from sciread.reports.renderers.layout import ranks_used
from sciread.reports.renderers.terminal import RANK_LEGEND
from sciread.screens.bars import Bar, hints, spread
from sciread.screens.results_pages import Page, TableView, pages_of
from sciread.text.display import count, one_line
from sciread.workflows.annotate import has_blind_work

View = Literal["results", "corpus"]
CLOSED = (
    "The results are closed to you until your blind work is done. They show scores, the names of systems and "
    "other people's labels, which could sway the answers that you have still to give."
)
_WIDE = 120
_LEADS = {"plain": "", "finding": "•", "warning": "!"}


def _saying(text: str) -> Report:
    return Report("", {}, [Section("", "", [Paragraph(text)])])


def _compute(study: Path, annotator: str, view: View) -> Report:
    if has_blind_work(study, annotator):
        return _saying(CLOSED)
    if view == "corpus":
        from sciread.workflows.corpus import build_corpus_report

        return build_corpus_report(study)
    from sciread.reports.options import ALL_SECTIONS, ReportOptions
    from sciread.workflows.report import build_report

    return build_report(study, ReportOptions(sections=ALL_SECTIONS))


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
        #contents { width: 38; height: 100%; max-height: 100%; background: $background; scrollbar-size: 1 1;
                    border: round $foreground 28%; text-wrap: nowrap; text-overflow: ellipsis; }
        #contents:focus { border: round $primary; background-tint: transparent; }
        #contents > .option-list--option-disabled { color: $foreground; text-style: bold; }
        #contents:nocolor > .option-list--option-highlighted { text-style: reverse; }
        #page { width: 1fr; padding: 0 1; }
        #title { text-style: bold; }
        .body { height: 1fr; scrollbar-size: 1 1; }
        #note { color: $foreground 62%; max-width: 110; }
        .paragraph { height: auto; max-width: 104; margin-bottom: 1; }
        .lead { width: 2; color: $primary; text-style: bold; }
        .warning { color: $warning; }
        .words { width: 1fr; }
        &.-narrow #contents { display: none; width: 100%; }
        &.-narrow.-choosing #contents { display: block; }
        &.-narrow.-choosing #page { display: none; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("n,space", "turn(1)"),
        Binding("b", "turn(-1)"),
        Binding("tab,shift+tab", "choose", priority=True),
        Binding("c", "switch"),
        Binding("q,escape", "leave"),
    ]

    class Computed(Message):
        def __init__(self, view: View, pages: list[Page]) -> None:
            super().__init__()
            self.view, self.pages = view, pages

    def __init__(self, study: Path, annotator: str, corpus: Report | None = None) -> None:
        super().__init__()
        self.study, self.annotator = study, annotator
        self.view: View = "results" if corpus is None else "corpus"
        self.books: dict[View, list[Page] | None] = {} if corpus is None else {"corpus": pages_of(corpus)}
        """The pages of each view that has been asked for. None while they are being computed."""
        self._numbers: dict[View, int] = {"results": 0, "corpus": 0}
        self._cursors: dict[tuple[View, int], Coordinate] = {}

    @property
    def pages(self) -> list[Page]:
        return self.books.get(self.view) or [Page("", [Paragraph(f"Computing the {self.view} report…")])]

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

    def _compute_pages(self, view: View) -> None:
        try:
            report = _compute(self.study, self.annotator, view)
        except SciReadError as error:
            report = _saying(str(error))
        except Exception as error:  # The annotation screen lies under this one, and must outlive any fault.
            report = _saying(f"The report failed: {error!r}")
        if any(isinstance(block, Plot) for section in report.sections for block in section.blocks):
            import_module("sciread.screens.results_plots")  # Slow enough to be felt on the other thread.
        with suppress(RuntimeError):  # The app has ended.
            self.post_message(self.Computed(view, pages_of(report)))

    @on(Computed)
    async def _take_pages(self, message: Computed) -> None:
        self.books[message.view] = message.pages
        if message.view == self.view:
            await self._open_view()

    async def _open_view(self) -> None:
        if self.view not in self.books:
            self.books[self.view] = None
            # Not a Textual worker, for which quitting would wait.
            Thread(target=self._compute_pages, args=[self.view], daemon=True).start()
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

    def _body(self, page: Page, width: int) -> list[Widget]:
        paragraphs = [_paragraph(paragraph) for paragraph in page.paragraphs]
        if page.figure is None:
            return [_Prose(*paragraphs)]
        title = Static(Text(page.title), id="title")
        if isinstance(page.figure, Table):
            return [
                *paragraphs,
                title,
                TableView(page.figure, width, self._cursors.get((self.view, self.number))),
            ]
        from sciread.screens.results_plots import PlotView

        return [*paragraphs, title, PlotView(page.figure, width)]

    async def _show_page(self) -> None:
        page, pane, contents = self.pages[self.number], self.query_one("#page"), self.query_one(_Contents)
        narrow = self.app.size.width < _WIDE or len(self.pages) == 1
        self.set_class(narrow, "-narrow")
        *above, body = self._body(page, self.app.size.width - (0 if narrow else 38) - 5)
        body.add_class("body")
        below = []
        if isinstance(page.figure, Table):
            note = one_line(f"{page.figure.note} {RANK_LEGEND * ranks_used(page.figure)}")
            below = [Static(Text(note), id="note")] * bool(note)
        with self.app.batch_update():
            await pane.remove_children()
            await pane.mount_all([*above, body, *below])
        pane.border_title = Text(one_line(page.section))
        with contents.prevent(OptionList.OptionHighlighted):
            contents.highlighted = contents.get_option_index(str(self.number))
        self.set_focus(contents if self.has_class("-choosing") else body)
        self._show_bars()

    def _units(self) -> Sequence[tuple[str, int]]:
        table = self.focused
        return table.units_at(table.cursor_coordinate) if isinstance(table, TableView) else ()

    @on(Bar.Resized)
    def _show_bars(self) -> None:
        width, many = self.app.size.width - 2, len(self.pages) > 1
        place = [(f"{self.number + 1} of {len(self.pages)}", "heading")] * many
        name = [(self.view.capitalize(), "key"), (f" · {one_line(self.study.name)}", "plain")]
        self.query_one("#top", Bar).set([spread(name, place, width)])
        keys = [("Enter", f"Open {count(len(units), 'item')}")] if (units := self._units()) else []
        if self.has_class("-choosing"):
            keys = [("j k", "Choose"), ("Enter", "Show")]
        elif many:
            keys += [("n b", "Next, previous"), ("Tab", "Contents")]
        keys += [("c", "Corpus" if self.view == "results" else "Results"), ("q", "Close")]
        self.query_one("#hints", Bar).set([hints(keys, width)])

    @on(DataTable.CellHighlighted)
    def _follow_cursor(self, event: DataTable.CellHighlighted) -> None:
        if (
            isinstance(event.data_table, TableView)
            and event.data_table.table is self.pages[self.number].figure
        ):
            self._cursors[self.view, self.number] = event.coordinate
        self._show_bars()

    @on(DataTable.CellSelected)
    def _open_items(self) -> None:
        from sciread.screens.inspect import inspect_screen

        if not (units := self._units()) or not self.is_current:
            return
        try:
            self.app.push_screen(inspect_screen(self.study, self.annotator, units))
        except SciReadError as error:
            self.notify(one_line(str(error)), severity="error", markup=False)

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

    async def action_leave(self) -> None:
        if self.has_class("-choosing"):
            await self.action_choose()
        else:
            self.dismiss()
