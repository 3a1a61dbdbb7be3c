"""A line to type in, for comments, searches and numbers."""

from collections.abc import Awaitable, Callable

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Input, Label

from sciread.text.display import printable

_EDITS = {
    "left": "cursor_left", "right": "cursor_right", "home": "home", "end": "end", "ctrl+a": "home",
    "ctrl+e": "end", "ctrl+left": "cursor_left_word", "ctrl+right": "cursor_right_word",
    "backspace": "delete_left", "delete": "delete_right", "ctrl+w": "delete_left_word",
    "ctrl+u": "delete_left_all", "ctrl+k": "delete_right_all",
}  # fmt: skip


class TextEntry(Horizontal):
    """The screen hands it each key in turn, and it never takes the focus.

    Focus moves a moment after it is asked to. When a slow link delivers a burst of keys, the letters of a
    comment would be read as answers in that moment, and the answers after it as letters.
    """

    def __init__(self) -> None:
        super().__init__(id="entry")
        self._label = Label(markup=False)
        self._input = Input(compact=True, select_on_focus=False)
        self._input.can_focus = self._input.cursor_blink = False
        self._done: Callable[[str], Awaitable[None]] | None = None
        self._typed: Callable[[str], object] | None = None
        self._given = ""

    def compose(self) -> ComposeResult:
        yield self._label
        yield self._input

    @property
    def is_open(self) -> bool:
        return self._done is not None

    def open(
        self,
        prompt: str,
        value: str,
        done: Callable[[str], Awaitable[None]],
        typed: Callable[[str], object] | None = None,
    ) -> None:
        """`done` gets the text on Enter. `typed` gets it at each key, and "" on Escape."""
        self._done, self._typed, self._given = done, typed, value
        self._label.update(prompt)
        self._input.value = _flat(value)
        self._input.cursor_position = len(value)
        self._input.has_focus = self.display = True

    def paste(self, text: str) -> None:
        self._input.insert_text_at_cursor(_flat(text))
        if self._typed:
            self._typed(self._input.value)

    async def press(self, event: events.Key) -> None:
        if event.key in ("enter", "escape", "ctrl+c"):
            done, self._done = self._done, None
            self._input.has_focus = self.display = False
            if event.key == "enter" and done:
                await done(
                    self._given if self._input.value == _flat(self._given) else self._input.value.strip()
                )
            elif self._typed:
                self._typed("")
            return
        if event.key in _EDITS:
            await self._input.run_action(_EDITS[event.key])
        self.paste(event.character if event.is_printable and event.character else "")


def _flat(text: str) -> str:
    return printable(text).replace("\n", " ")
