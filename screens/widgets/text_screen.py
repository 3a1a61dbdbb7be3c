"""A page of text over the screen: the help, a guest's welcome, or every detail of an output's scores."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.screen import ModalScreen

from sciread.screens.widgets.buttons import hint_buttons, spaced
from sciread.screens.widgets.document import DocumentView
from sciread.screens.widgets.text_block import TextBlock

SEARCH_KEYS = ("ctrl+f", "super+f")
_LINE_KEYS = {"j": 1, "down": 1, "k": -1, "up": -1}
_PAGE_KEYS = {"space": 1, "pagedown": 1, "pageup": -1, "b": -1}


class KeyBelow(NamedTuple):
    """The target of a button that closes the page, and presses a key on the screen below it."""

    name: str


class TextScreen(ModalScreen[None]):
    """A dialog of text that scrolls."""

    def __init__(self, title: str, blocks: Sequence[TextBlock], closing: str = "Close") -> None:
        """`closing` is the word on the button that closes it."""
        super().__init__()
        self._page = DocumentView(classes="dialog")
        close = hint_buttons("Esc", closing, "button")
        self._page.caption(
            spaced([[(title, "heading")], close], " ─ "), spaced([hint_buttons("Space ↓ ↑", "Scroll"), close])
        )
        self._page.show(blocks)

    def compose(self) -> ComposeResult:
        yield self._page

    def on_key(self, event: events.Key) -> None:
        self._press(KeyBelow(event.key) if event.key in SEARCH_KEYS else event.key)

    async def take_click(self, target: Hashable, is_repeat: bool) -> None:
        self._press(target)

    def on_mouse_up(self) -> None:
        self._press("escape")  # The page takes its own clicks, so this one is beside it.

    def _press(self, key: Hashable) -> None:
        if isinstance(key, str) and key in _LINE_KEYS:
            self._page.scroll_lines(_LINE_KEYS[key])
        elif isinstance(key, str) and key in _PAGE_KEYS:
            self._page.scroll_pages(_PAGE_KEYS[key])
        elif self.is_active and (
            isinstance(key, KeyBelow) or key in ("escape", "enter", "q", "i", "question_mark")
        ):
            self.dismiss()
            if isinstance(key, KeyBelow):
                self.app.screen.post_message(events.Key(key.name, None))
