"""The list of outputs: type to filter, Enter to jump."""

import asyncio
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static
from textual.widgets.option_list import Option

from sciread.errors import SciReadError
from sciread.screens.annotating.output_pane import task_name
from sciread.text.display import one_line
from sciread.workflows.annotating import output_list as listing
from sciread.workflows.annotating.session import Session

MOST = 300


class OutputListScreen(ModalScreen[int | None]):
    """Dismissed with the index of the chosen stop."""

    DEFAULT_CSS = "OutputListScreen OptionList { text-wrap: nowrap; text-overflow: ellipsis; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "dismiss"),
        Binding("tab", "show(1)", priority=True),
        Binding("shift+tab", "show(-1)", priority=True),
        Binding("down", "list('cursor_down')"),
        Binding("up", "list('cursor_up')"),
        Binding("pagedown", "list('page_down')"),
        Binding("pageup", "list('page_up')"),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._shows = listing.choices(session)
        self._show = 0
        self._words = Input(placeholder="Words of a title or text, or a number to jump to", compact=True)
        self._tabs = Static()
        self._list = OptionList(compact=True)
        self._list.can_focus = False
        self._frame = Vertical(self._words, self._tabs, self._list, classes="dialog")
        self._frame.border_title = "Outputs"

    def compose(self) -> ComposeResult:
        yield self._frame

    def on_mount(self) -> None:
        self._search()

    def on_input_changed(self) -> None:
        self._search()

    def action_show(self, by: int) -> None:
        self._show = (self._show + by) % len(self._shows)
        self._search()

    async def action_list(self, action: str) -> None:
        await self._list.run_action(action)

    async def on_input_submitted(self) -> None:
        while self._list.highlighted is None and any(
            w.node is self and not w.is_finished for w in self.workers
        ):
            await asyncio.sleep(0.01)  # Enter was typed ahead of the first match.
        self._list.action_select()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if self.is_active:
            self.dismiss(int(event.option.id or 0))

    def _search(self) -> None:
        self._list.clear_options()
        self._fill()

    @work(exclusive=True, group="listing")
    async def _fill(self) -> None:
        session, words, show = self._session, self._words.value.strip(), self._shows[self._show]
        self._tabs.update(
            Content(" ").join(
                Content.styled(f" {s} ", "bold reverse" if s == show else "dim") for s in self._shows
            )
        )
        aim = session.index
        if words.isdecimal() and len(words) < 10 and 0 < int(words) <= session.worklist.total:
            aim, words = int(words) - 1, ""
        start = 0 if words or show != "all" else max(aim - MOST // 3, 0)
        turns: list[int] = []
        self._frame.border_subtitle = "searching…"
        try:
            async for more in listing.matching(session, words, show, start):
                found = more[: MOST - len(turns)]
                self._list.add_options(Option(self._row(listed), str(listed.turn)) for listed in found)
                turns += [listed.turn for listed in found]
                if self._list.highlighted is None or aim in turns[-len(found) :]:
                    self._list.highlighted = turns.index(aim) if aim in turns else 0
                if len(turns) == MOST:
                    break
        except SciReadError as error:
            self.notify(one_line(str(error)), severity="error", markup=False)
        shown = f"{len(turns)} shown" + (", type to find others" if len(turns) == MOST else "")
        self._frame.border_subtitle = f"{shown} · Tab filter · Enter go · Esc close"

    def _row(self, listed: listing.Listed) -> Content:
        line = listed.line
        digits = len(str(self._session.worklist.total))
        return Content.assemble(
            ("✓" if listed.done else "·", "$success" if listed.done else "dim"),
            f" {listed.turn + 1:>{digits}} ",
            ("✗" if listed.faulted else " ", "$error"),
            ("⚑" if line.flagged else " ", "$warning"),
            "✎ " if listed.commented else "  ",
            (one_line(line.title, 40) + " " if line.title else "", "bold"),
            (task_name(line.task) + " ", "$primary"),
            (one_line(line.text[:400], 140) or "(empty)", "dim"),
        )
