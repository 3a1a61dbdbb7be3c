"""The dialog in which the baseline is chosen."""

from collections.abc import Sequence
from typing import ClassVar

from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import OptionList, Static

from sciread.screens.annotating.bars import Bar
from sciread.screens.results.contents import KeyedList
from sciread.screens.widgets.buttons import hint_line
from sciread.text.display import one_line

_EXPLANATION = "Which system should the others be set against, paper by paper? Take the old prompt or model."
_HINTS = [("j k", "Choose"), ("Enter", "Set against it"), ("Esc", "Close")]


class BaselineChoiceScreen(ModalScreen[str | None]):
    """A list of the systems. It is dismissed with one's name, with "" for no baseline, or with None for no change."""

    DEFAULT_CSS = """
    BaselineChoiceScreen {
        align: center middle;
        .dialog { max-width: 70; max-height: 30; }
        Static { margin-bottom: 1; }
        OptionList { height: 1fr; background: $background; scrollbar-size: 1 1; text-wrap: nowrap;
                     text-overflow: ellipsis; }
        OptionList:focus { background-tint: transparent; }
        OptionList:nocolor > .option-list--option-highlighted { text-style: reverse; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape,q,v", "dismiss")]

    def __init__(self, systems: Sequence[str], current: str) -> None:
        super().__init__()
        self._choices = [*[""] * bool(current), *systems]
        self._current = current

    def compose(self) -> ComposeResult:
        names = (Text(one_line(name)) if name else Text("No baseline", "italic") for name in self._choices)
        systems = KeyedList(*names, compact=True)
        systems.highlighted = self._choices.index(self._current) if self._current in self._choices else 0
        frame = Vertical(Static(_EXPLANATION), systems, Bar("keys"), classes="dialog")
        frame.border_title = "Baseline"
        yield frame

    def on_bar_resized(self) -> None:
        hints = self.query_one(Bar)
        hints.set([hint_line(_HINTS, hints.text_width)])

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if self.is_active:
            self.dismiss(self._choices[event.option_index])
