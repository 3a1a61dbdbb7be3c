"""The list of outputs: type to filter, Enter to jump."""

import asyncio
from collections.abc import Hashable
from typing import ClassVar

from textual import events, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList
from textual.widgets.option_list import Option

from sciread.errors import SciReadError
from sciread.screens.annotating.answer_keys import answer_text
from sciread.screens.annotating.bars import Bar
from sciread.screens.annotating.hints import place_name
from sciread.screens.annotating.output_pane import system_letter, task_name
from sciread.screens.widgets.buttons import hint_line, press_key, spaced
from sciread.screens.widgets.text_block import Button, TextBlock
from sciread.text.display import one_line
from sciread.workflows.annotating import output_list as listing
from sciread.workflows.annotating.session import Session

MAX_ROWS = 300
_HINTS = [("Enter", "Go"), ("Tab", "Filter"), ("Esc", "Close")]


class OutputListScreen(ModalScreen[int | None]):
    """A dialog that lists the worklist's outputs. It is dismissed with the index of the chosen visit."""

    DEFAULT_CSS = "OutputListScreen OptionList { text-wrap: nowrap; text-overflow: ellipsis; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss"),
        Binding("tab", "step_filter(1)", priority=True),
        Binding("shift+tab", "step_filter(-1)", priority=True),
        Binding("down", "list('cursor_down')"),
        Binding("up", "list('cursor_up')"),
        Binding("pagedown", "list('page_down')"),
        Binding("pageup", "list('page_up')"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._list_filters = listing.available_filters(session)
        self._filter_index = 0
        self._search_input = Input(
            placeholder="Words of a title or text, or a number to jump to", compact=True
        )
        self._filter_tabs, self._hints_bar = Bar("filters"), Bar("keys")
        self._list = OptionList(compact=True)
        self._list.can_focus = False
        self._frame = Vertical(
            self._search_input, self._filter_tabs, self._list, self._hints_bar, classes="dialog"
        )
        self._frame.border_title = "Outputs"

    def compose(self) -> ComposeResult:
        yield self._frame

    def on_mount(self) -> None:
        self._search()

    def on_bar_resized(self) -> None:
        chosen = self._filter_index
        tabs = (
            [Button(f"\xa0{name}\xa0".replace(" ", "\xa0"), "chosen" if n == chosen else "muted", n)]
            for n, name in enumerate(self._list_filters)
        )
        self._filter_tabs.set([TextBlock.of(*spaced(tabs, " "))])
        self._hints_bar.set([hint_line(_HINTS, self._hints_bar.text_width)])

    async def take_click(self, target: Hashable, is_repeat: bool) -> None:
        if isinstance(target, int):
            self.action_step_filter(target - self._filter_index)
        else:
            press_key(self.app, str(target))

    def on_click(self, event: events.Click) -> None:
        if not self._frame.region.contains(*event.screen_offset) and self.is_active:
            self.dismiss()

    def on_input_changed(self) -> None:
        self._search()

    def action_step_filter(self, by: int) -> None:
        self._filter_index = (self._filter_index + by) % len(self._list_filters)
        self._search()

    async def action_list(self, action: str) -> None:
        await self._list.run_action(action)

    async def on_input_submitted(self) -> None:
        while self._list.highlighted is None and self._is_searching():
            await asyncio.sleep(0.01)  # Enter was typed ahead of the first match.
        self._list.action_select()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if self.is_active:
            self.dismiss(int(event.option.id or 0))

    def _is_searching(self) -> bool:
        return any(worker.node is self and not worker.is_finished for worker in self.workers)

    def _search(self) -> None:
        self._list.clear_options()
        self._fill_list()

    @work(exclusive=True, group="listing")
    async def _fill_list(self) -> None:
        session, words = self._session, self._search_input.value.strip()
        chosen = self._list_filters[self._filter_index]
        self.on_bar_resized()
        target = session.index
        if words.isdecimal() and len(words) < 10 and 0 < int(words) <= session.worklist.total:
            target, words = int(words) - 1, ""
        start = 0 if words or chosen != "all" else max(target - MAX_ROWS // 3, 0)
        indices: list[int] = []
        self._frame.border_subtitle = "searching…"
        try:
            async for more in listing.search(session, words, chosen, start):
                found = more[: MAX_ROWS - len(indices)]
                self._list.add_options(Option(self._row(listed), str(listed.visit_index)) for listed in found)
                indices += [listed.visit_index for listed in found]
                if self._list.highlighted is None or target in indices[-len(found) :]:
                    self._list.highlighted = indices.index(target) if target in indices else 0
                if len(indices) == MAX_ROWS:
                    break
        except SciReadError as error:
            self.notify(one_line(str(error)), severity="error", markup=False)
        shown = f"{len(indices)} shown" + (", type to find others" if len(indices) == MAX_ROWS else "")
        self._frame.border_subtitle = shown

    def _row(self, listed: listing.ListedOutput) -> Content:
        summary = listed.summary
        digits = len(str(self._session.worklist.total))
        visit, title_width = self._session.worklist[listed.visit_index], min(self.app.size.width // 4, 40)
        which = (
            "pair" if visit.other else place_name(visit.place) if visit.place else system_letter(visit.rank)
        )
        if (
            (label := listed.answer)
            and label.value
            and (asked := self._session.protocol.question(label.question))
        ):
            which += f": {one_line(answer_text(asked, label.value), 12)}"
        return Content.assemble(
            ("✓" if listed.done else "·", "$success" if listed.done else "dim"),
            f" {listed.visit_index + 1:>{digits}} ",
            ("✗" if listed.faulted else " ", "$error"),
            ("⚑" if summary.flagged else " ", "$warning"),
            "✎ " if listed.commented else "  ",
            (one_line(summary.title, title_width) + " " if summary.title else "", "bold"),
            (
                f"{task_name(summary.task)} {which} ",
                "$primary",
            ),
            (one_line(summary.text[:400], 140) or "(empty)", "dim"),
        )
