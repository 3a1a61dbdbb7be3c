"""What can be clicked or tapped. Most buttons show a key, and a click on one does what that key does."""

from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any, Protocol, runtime_checkable

from rich.cells import cell_len
from textual.app import App

from sciread.screens.widgets.text_block import Button, Piece, TextBlock
from sciread.text.display import printable
from sciread.text.wrapping import clip

Hint = tuple[str, str]
"""A key as it is shown, or several with spaces between them, and what it does."""
_KEY_NAMES = {
    "←": "left", "→": "right", "↑": "up", "↓": "down", "Esc": "escape", "PgUp": "pageup", "PgDn": "pagedown",
    "/": "slash", "?": "question_mark", "-": "minus", ";": "semicolon", "[": "left_square_bracket",
    "]": "right_square_bracket", ".": "full_stop", "{": "left_curly_bracket", "}": "right_curly_bracket",
}  # fmt: skip


@runtime_checkable
class TakesClicks(Protocol):
    """A screen that handles its buttons itself. Any other gets their keys."""

    async def take_click(self, target: Hashable, is_repeat: bool) -> None:
        """Do what a button stands for. `is_repeat` says that this is the second half of a double click."""


def key_name(shown: str) -> str:
    """Textual's name for a key that is shown as "x", "/" or "Tab"."""
    return _KEY_NAMES.get(shown, shown if len(shown) == 1 else shown.lower())


def press_key(app: App[Any], name: str) -> None:
    """Act as if a key were pressed. The app must send it, since no message bubbles past its sender."""
    app.call_later(app.simulate_key, name)


@lru_cache(256)
def hint_buttons(shown: str, text: str, tone: str = "muted") -> list[Piece]:
    """A hint's keys, each a button, and its words, which stand for the first of them."""
    keys = [Button(f"{key} ", "key", key_name(key)) for key in shown.split()]
    return [*keys, Button(text, tone, keys[0].target)]


def spaced(groups: Iterable[Sequence[Piece]], gap: str = "  ", tone: str = "plain") -> list[Piece]:
    """Groups of pieces in a row, with a gap between them."""
    return list(chain.from_iterable([(gap, tone), *group] for group in groups))[1:]


def width_of(pieces: Iterable[Piece]) -> int:
    return sum(cell_len(piece[0]) for piece in pieces)


def clipped(pieces: Iterable[Piece], room: int) -> list[Piece]:
    """As much of a row as fits in so many cells."""
    kept: list[Piece] = []
    for piece in pieces:
        if room > 0:
            text = clip(printable(piece[0]), room)
            kept.append(piece._replace(text=text) if isinstance(piece, Button) else (text, piece[1]))
            room -= cell_len(text)
    return kept


@lru_cache(32)
def fitting_hints(hints: tuple[Hint, ...], width: int) -> list[Piece]:
    """As many hints as fit in a row, from the first on. The last one always shows."""
    groups = [hint_buttons(*hint) for hint in hints]
    while len(groups) > 1 and width_of(spaced(groups)) > width:
        del groups[-2]
    return spaced(groups)


def hint_line(hints: Sequence[Hint], width: int) -> TextBlock:
    """One line of `fitting_hints`."""
    return TextBlock.of(*fitting_hints(tuple(hints), width))
