"""A page of text over the screen: the help, or every detail of an output's scores."""

from collections.abc import Sequence

from textual import events
from textual.app import ComposeResult
from textual.screen import ModalScreen

from sciread.screens.widgets.document import DocumentView
from sciread.screens.widgets.text_block import TextBlock

_LINE_KEYS = {"j": 1, "down": 1, "k": -1, "up": -1}
_PAGE_KEYS = {"space": 1, "pagedown": 1, "pageup": -1, "b": -1}


class TextScreen(ModalScreen[None]):
    """A dialog of text that scrolls."""

    def __init__(self, title: str, blocks: Sequence[TextBlock]) -> None:
        super().__init__()
        self._page = DocumentView(classes="dialog")
        self._page.caption([(title, "heading")], "↑ ↓ Space scroll · Esc close")
        self._page.show(blocks)

    def compose(self) -> ComposeResult:
        yield self._page

    def on_key(self, event: events.Key) -> None:
        if event.key in _LINE_KEYS:
            self._page.scroll_lines(_LINE_KEYS[event.key])
        elif event.key in _PAGE_KEYS:
            self._page.scroll_pages(_PAGE_KEYS[event.key])
        elif event.key in ("escape", "enter", "q", "i", "question_mark") and self.is_active:
            self.dismiss()
