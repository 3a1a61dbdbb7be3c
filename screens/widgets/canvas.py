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

_MAX_CACHED_STRIPS = 600

RowT = TypeVar("RowT", bound=Hashable)


class Canvas(Widget, Generic[RowT], can_focus=False):
    """The base of a widget that draws its own rows and caches them.

    `visible_rows` says cheaply what each row holds, and `draw_row` is called only for one that has not been
    seen.
    """

    ALLOW_SELECT = False

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._drawn_size: Size | None = None
        self._stale = True
        self._shown: list[Strip] = []
        self._strip_cache: dict[RowT, Strip] = {}
        self._style_cache: dict[tuple[str, ...], Style] = {}

    def visible_rows(self) -> Sequence[RowT]:
        """A hashable description of each row, from top to bottom."""
        raise NotImplementedError

    def draw_row(self, row: RowT) -> Strip:
        """The row as a strip of the widget's whole width."""
        raise NotImplementedError

    def resized(self) -> None:
        """Called when the widget's size or style has changed, before it is drawn again."""
        raise NotImplementedError

    def invalidate(self) -> None:
        """Have the rows drawn again, once, after all that the current key changes."""
        self._stale = True
        self.check_idle()

    def check_size(self) -> None:
        """If the size has changed, drop the cached rows and call `resized`."""
        if self.outer_size != self._drawn_size:
            self._drawn_size = self.outer_size
            self._strip_cache.clear()
            self.invalidate()
            self.resized()

    def style(self, *tones: str) -> Style:
        """The style of some tones laid over one another. A later one changes only what it sets."""
        if tones not in self._style_cache:
            style, background = self.rich_style, self.background_colors[1]
            for tone in tones:
                style += tone_style(tone, self.app.current_theme.dark, background, self.app.no_color)
            segments = [Segment(" ", style)]
            for line_filter in self.get_line_filters():  # NO_COLOR is one.
                segments = line_filter.apply(segments, background)
            self._style_cache[tones] = segments[0].style or style
        return self._style_cache[tones]

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._style_cache.clear()
        self._drawn_size = None

    def on_idle(self) -> None:
        if self._stale:
            self._redraw()

    def render_lines(self, crop: Region) -> list[Strip]:
        self.check_size()
        if self._stale:
            self._redraw()
        strips = self._shown[crop.y : crop.bottom]
        whole = crop.x == 0 and crop.width == self.outer_size.width
        return strips if whole else [strip.crop(crop.x, crop.right) for strip in strips]

    def _redraw(self) -> None:
        self.check_size()
        before, strips = self._shown, self._strip_cache
        if len(strips) > _MAX_CACHED_STRIPS:
            strips.clear()
        self._shown = []
        for row in self.visible_rows() if self.outer_size else ():
            if (strip := strips.get(row)) is None:
                strip = strips[row] = self.draw_row(row)
            self._shown.append(strip)
        self._stale = False
        if len(before) != len(self._shown):  # Then Textual is painting all of it for its new size.
            return
        changed_ranges: list[list[int]] = []
        for y, (old, new) in enumerate(zip(before, self._shown, strict=True)):
            if old is not new:
                if changed_ranges and changed_ranges[-1][1] == y:
                    changed_ranges[-1][1] += 1
                else:
                    changed_ranges.append([y, y + 1])
        if changed_ranges:
            (left, top), width = self.content_offset, self.outer_size.width
            self.refresh(*(Region(-left, start - top, width, end - start) for start, end in changed_ranges))
