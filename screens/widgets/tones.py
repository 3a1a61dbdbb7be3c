"""The two themes, and how each tone of text looks in them.

Tones are here and not in the stylesheet, which would resolve each of them for every pane before the first
frame. Every state also has a symbol or a text style, so that nothing is lost with NO_COLOR.
"""

from functools import cache
from typing import NamedTuple

from rich.style import Style
from textual.color import Color
from textual.theme import Theme

THEMES = (
    Theme(
        "dark", primary="#7fb4e0", secondary="#7fb4e0", accent="#7fb4e0", success="#8bc88f", warning="#e5bd6f",
        error="#f08a84", foreground="#d9dde3", background="#171b21", surface="#171b21", panel="#262c36",
    ),
    Theme(
        "light", primary="#1f62a3", secondary="#1f62a3", accent="#1f62a3", success="#22743a", warning="#8f6000",
        error="#bb2f2a", foreground="#23272e", background="#fbfaf7", surface="#fbfaf7", panel="#e9e6df",
        dark=False,
    ),
)  # fmt: skip


class Tone(NamedTuple):
    """How a kind of text looks, in terms of a theme's colours."""

    colour: str = ""
    """One of a theme's colours."""
    strength: float = 1.0
    """How far the colour is blended in over the background, from 0 to 1."""
    style: str = ""
    is_background: bool = False
    """Whether it colours the background in place of the letters."""


TONES = {
    "plain": Tone(),
    "heading": Tone(style="bold"),
    "tab": Tone(style="bold underline"),
    "muted": Tone("foreground", 0.62),
    "frame": Tone("foreground", 0.28),
    "accent": Tone("primary"),
    "key": Tone("primary", style="bold"),
    "good": Tone("success"),
    "fair": Tone("warning"),
    "bad": Tone("error"),
    "current": Tone("primary", 0.18, is_background=True),
    "evidence": Tone("primary", 0.13, is_background=True),
    "needed": Tone("primary", style="italic"),
    "shared": Tone("primary", style="bold"),
    "match": Tone("warning", 0.28, "underline", is_background=True),
    "hit": Tone("warning", style="bold reverse"),
    "fault": Tone("error", style="bold underline"),
    "suspect": Tone("warning", style="underline"),
    "cited": Tone("success", style="underline"),
    "button": Tone("foreground", 0.14, is_background=True),
    "selected": Tone(style="reverse"),
    "chosen": Tone(style="bold reverse"),
    # The styles of markup.
    "bold": Tone(style="bold"),
    "italic": Tone(style="italic"),
    "struck": Tone(style="strike"),
    "code": Tone("foreground", 0.08, is_background=True),
    "link": Tone("primary"),
    "maths": Tone(),
}


@cache
def tone_style(name: str, dark: bool, background: Color, no_colour: bool) -> Style:
    """The Rich style of a tone in the dark or the light theme, over this background."""
    tone = TONES[name]
    style = Style.parse("bold" if no_colour and name == "current" else tone.style or "none")
    if not tone.colour:
        return style
    theme = next(theme for theme in THEMES if theme.dark == dark)
    colour = background.blend(Color.parse(getattr(theme, tone.colour)), tone.strength).rich_color
    return style + (Style.from_color(bgcolor=colour) if tone.is_background else Style.from_color(colour))
