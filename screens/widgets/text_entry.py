"""A line to type in, for comments, answers in words, searches and numbers."""

from collections.abc import Awaitable, Callable
from typing import Literal, NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Input, Label

from sciread.text.display import printable

# A browser's page sends its Ctrl or Cmd shortcuts as "super", since Ctrl has other meanings in a terminal.
_EDIT_ACTIONS = {
    "left": "cursor_left", "right": "cursor_right", "home": "home", "end": "end", "ctrl+a": "home",
    "ctrl+e": "end", "ctrl+left": "cursor_left_word", "ctrl+right": "cursor_right_word",
    "backspace": "delete_left", "delete": "delete_right", "ctrl+w": "delete_left_word",
    "ctrl+u": "delete_left_all", "ctrl+k": "delete_right_all", "shift+left": "cursor_left(True)",
    "shift+right": "cursor_right(True)", "shift+home": "home(True)", "shift+end": "end(True)",
    "super+a": "select_all",
}  # fmt: skip


class Request(NamedTuple):
    """What a line is typed for."""

    purpose: Literal["comment", "answer", "search", "number"]
    prompt: str
    on_submit: Callable[[str], Awaitable[None]]
    """Gets the text on Enter."""
    on_change: Callable[[str], object] = lambda _: None
    """Gets the text after each edit."""
    on_cancel: Callable[[], object] = lambda: None
    on_enter: Callable[[], object] | None = None
    """What Enter does instead, where it leaves the line open."""


class TextEntry(Horizontal):
    """A line to type in that never takes the focus: the screen hands it each key in turn.

    Focus moves a moment after it is asked to. When a slow link delivers a burst of keys, the letters of a
    comment would be read as answers in that moment, and the answers after it as letters.
    """

    def __init__(self) -> None:
        super().__init__(id="entry")
        self.request: Request | None = None
        """None while it is closed."""
        self._label = Label(markup=False)
        self._input = Input(compact=True, select_on_focus=False)
        self._input.can_focus = self._input.cursor_blink = False
        self._initial_value = ""
        self._earlier_values: list[str] = []
        """What undo goes back to."""

    def compose(self) -> ComposeResult:
        yield self._label
        yield self._input

    @property
    def is_open(self) -> bool:
        return self.request is not None

    @property
    def value(self) -> str:
        """The text. One that was not edited keeps its line breaks."""
        unchanged = self._input.value == _single_line(self._initial_value)
        return self._initial_value if unchanged else self._input.value

    @property
    def selected_text(self) -> str:
        return self._input.selected_text if self.request else ""

    def open(self, request: Request, value: str = "") -> None:
        self.request, self._initial_value, self._earlier_values = request, value, []
        self._label.update(request.prompt)
        self._set(_single_line(value))
        self._input.has_focus = self.display = True

    def close(self) -> None:
        """Hide the line, and tell no one."""
        self.request = None
        self._input.has_focus = self.display = False

    async def submit(self) -> None:
        if request := self.request:
            self.close()
            await request.on_submit(self.value if self.value == self._initial_value else self.value.strip())

    def paste(self, text: str) -> None:
        before, is_in_word = self._input.value, self._input.selection.is_empty and len(text) == 1
        self._input.replace(_single_line(text), *self._input.selection)
        self._edited(before, joins_last=is_in_word and (before[-1:] + text).isalnum())

    async def press(self, event: events.Key) -> None:
        """Handle a key: submit, cancel, edit or type."""
        request, before = self.request, self._input.value
        assert request is not None
        if event.key == "enter" and request.on_enter:
            request.on_enter()
        elif event.key == "enter":
            await self.submit()
        elif event.key in ("escape", "ctrl+c"):
            self.close()
            request.on_cancel()
        elif event.key == "super+z" and self._earlier_values:
            self._set(self._earlier_values.pop())
            request.on_change(self._input.value)
        elif event.key in _EDIT_ACTIONS:
            await self._input.run_action(_EDIT_ACTIONS[event.key])
            self._edited(before)
        elif event.is_printable and event.character:
            self.paste(event.character)

    def _set(self, value: str) -> None:
        self._input.value = value
        self._input.cursor_position = len(value)

    def _edited(self, before: str, joins_last: bool = False) -> None:
        """Tell of an edit. Undo takes back one that `joins_last` with the one before, as a word's letters."""
        if self.request and before != self._input.value:
            if not (joins_last and self._earlier_values):
                self._earlier_values.append(before)
            self.request.on_change(self._input.value)


def _single_line(text: str) -> str:
    return printable(text).replace("\n", " ")
