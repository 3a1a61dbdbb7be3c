"""A line to type in, for comments, searches and numbers."""

from collections.abc import Awaitable, Callable

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Input, Label

from sciread.text.display import printable

_EDIT_ACTIONS = {
    "left": "cursor_left", "right": "cursor_right", "home": "home", "end": "end", "ctrl+a": "home",
    "ctrl+e": "end", "ctrl+left": "cursor_left_word", "ctrl+right": "cursor_right_word",
    "backspace": "delete_left", "delete": "delete_right", "ctrl+w": "delete_left_word",
    "ctrl+u": "delete_left_all", "ctrl+k": "delete_right_all",
}  # fmt: skip


class TextEntry(Horizontal):
    """A line to type in that never takes the focus: the screen hands it each key in turn.

    Focus moves a moment after it is asked to. When a slow link delivers a burst of keys, the letters of a
    comment would be read as answers in that moment, and the answers after it as letters.
    """

    def __init__(self) -> None:
        super().__init__(id="entry")
        self._label = Label(markup=False)
        self._input = Input(compact=True, select_on_focus=False)
        self._input.can_focus = self._input.cursor_blink = False
        self._on_submit: Callable[[str], Awaitable[None]] | None = None
        self._on_change: Callable[[str], object] | None = None
        self._initial_value = ""

    def compose(self) -> ComposeResult:
        yield self._label
        yield self._input

    @property
    def is_open(self) -> bool:
        return self._on_submit is not None

    def open(
        self,
        prompt: str,
        value: str,
        on_submit: Callable[[str], Awaitable[None]],
        on_change: Callable[[str], object] | None = None,
    ) -> None:
        """Show the line. `on_submit` gets the text on Enter. `on_change` gets it at each key, and "" on Escape."""
        self._on_submit, self._on_change, self._initial_value = on_submit, on_change, value
        self._label.update(prompt)
        self._input.value = _single_line(value)
        self._input.cursor_position = len(value)
        self._input.has_focus = self.display = True

    def paste(self, text: str) -> None:
        self._input.insert_text_at_cursor(_single_line(text))
        if self._on_change:
            self._on_change(self._input.value)

    async def press(self, event: events.Key) -> None:
        """Handle a key: submit, cancel, edit or type."""
        if event.key in ("enter", "escape", "ctrl+c"):
            on_submit, self._on_submit = self._on_submit, None
            self._input.has_focus = self.display = False
            if event.key == "enter" and on_submit:
                unchanged = self._input.value == _single_line(self._initial_value)
                await on_submit(self._initial_value if unchanged else self._input.value.strip())
            elif self._on_change:
                self._on_change("")
            return
        if event.key in _EDIT_ACTIONS:
            await self._input.run_action(_EDIT_ACTIONS[event.key])
        self.paste(event.character if event.is_printable and event.character else "")


def _single_line(text: str) -> str:
    return printable(text).replace("\n", " ")
