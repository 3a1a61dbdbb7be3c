"""A widget that draws its own rows, frame included, and sends the terminal only those that changed.

Textual's scroll view lays the screen out again when a text's length changes, and repaints a whole pane for
a new border title. Both would happen at nearly every key.
"""

from collections.abc import Hashable, Sequence
from typing import Generic, TypeVar

from rich.segment import Segment
from rich.style import Style
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from sciread.screens.widgets.tones import tone_style

_MOST_STRIPS = 600

RowT = TypeVar("RowT", bound=Hashable)


class Canvas(Widget, Generic[RowT], can_focus=False):
    """`rows` says cheaply what each row holds, and `draw` is asked only for one that has not been seen."""

    ALLOW_SELECT = False

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._drawn_size: Size | None = None
        self._stale = True
        self._shown: list[Strip] = []
        self._strips: dict[RowT, Strip] = {}
        self._tones: dict[tuple[str, ...], Style] = {}

    def rows(self) -> Sequence[RowT]:
        raise NotImplementedError

    def draw(self, row: RowT) -> Strip:
        raise NotImplementedError

    def resized(self) -> None:
        raise NotImplementedError

    def changed(self) -> None:
        """Have `rows` asked again, once, after all that the current key changes."""
        self._stale = True
        self.check_idle()

    def measure(self) -> None:
        if self.outer_size != self._drawn_size:
            self._drawn_size = self.outer_size
            self._strips.clear()
            self.changed()
            self.resized()

    def style(self, *tones: str) -> Style:
        """Tones laid over one another. A later one changes only what it sets."""
        if tones not in self._tones:
            style, background = self.rich_style, self.background_colors[1]
            for tone in tones:
                style += tone_style(tone, self.app.current_theme.dark, background, self.app.no_color)
            segments = [Segment(" ", style)]
            for each in self.get_line_filters():  # NO_COLOR is one.
                segments = each.apply(segments, background)
            self._tones[tones] = segments[0].style or style
        return self._tones[tones]

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._tones.clear()
        self._drawn_size = None

    def on_idle(self) -> None:
        if self._stale:
            self._redraw()

    def render_lines(self, crop: Region) -> list[Strip]:
        self.measure()
        if self._stale:
            self._redraw()
        strips = self._shown[crop.y : crop.bottom]
        whole = crop.x == 0 and crop.width == self.outer_size.width
        return strips if whole else [strip.crop(crop.x, crop.right) for strip in strips]

    def _redraw(self) -> None:
        self.measure()
        before, strips = self._shown, self._strips
        if len(strips) > _MOST_STRIPS:
            strips.clear()
        self._shown = []
        for row in self.rows() if self.outer_size else ():
            if (strip := strips.get(row)) is None:
                strip = strips[row] = self.draw(row)
            self._shown.append(strip)
        self._stale = False
        if len(before) != len(self._shown):  # Then Textual is painting all of it for its new size.
            return
        runs: list[list[int]] = []
        for y, (old, new) in enumerate(zip(before, self._shown, strict=True)):
            if old is not new:
                if runs and runs[-1][1] == y:
                    runs[-1][1] += 1
                else:
                    runs.append([y, y + 1])
        if runs:
            (left, top), width = self.content_offset, self.outer_size.width
            self.refresh(*(Region(-left, start - top, width, end - start) for start, end in runs))
