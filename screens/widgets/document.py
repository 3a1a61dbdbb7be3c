"""A scrolling text that draws only the lines in view, and never reads users' text as markup."""

from collections.abc import Hashable, Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from textual import events
from textual.geometry import Spacing
from textual.message import Message
from textual.strip import Strip

from sciread.screens.widgets.buttons import TakesClicks, clipped, press_key, width_of
from sciread.screens.widgets.canvas import Canvas
from sciread.screens.widgets.text_block import Highlight, Piece, TextBlock, TextRun, WrappedLine, WrappedText
from sciread.text.display import printable
from sciread.text.wrapping import fit

_WHEEL_LINES = 3
_MAX_SLIP_CELLS = 1
"""A press that moves no further than this is a click."""


class Spot(NamedTuple):
    """A character on a page: the number of its block, and its offset into that block's text."""

    block: int
    offset: int


class _Press(NamedTuple):
    """A mouse button that is down."""

    event: events.MouseEvent
    spot: Spot | None
    has_moved: bool = False


class _Edge(NamedTuple):
    """The top or bottom of a frame."""

    top: bool
    label: tuple[Piece, ...]


_TextRow = tuple[str, str, int, tuple[tuple[int, int, str], ...], tuple[TextRun, ...], str, bool]
"""A row's text, tone, indent, highlights, margin and marker, and whether the scroll bar's thumb is beside it.

A plain tuple, since one is made for every row in view at nearly every key.
"""


class DocumentView(Canvas[_Edge | _TextRow]):
    """A scrolling view of text blocks.

    `show` sets the text. `decorate` changes highlights and margins without wrapping it again. With a border
    in the stylesheet it has a frame, whose right side is the scroll bar.
    """

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self._given: Sequence[TextBlock] = ()
        self.page = WrappedText()
        self.top = 0
        """The first line in view."""
        self._edges = _Edge(True, ()), _Edge(False, ())
        self._gutter = Spacing()
        self._width = self._height = 0
        self._highlights: Mapping[Hashable, Sequence[Highlight]] = {}
        self._margins: Mapping[Hashable, Sequence[TextRun]] = {}
        self._revealed: tuple[Hashable, int, int] | None = None
        """The last stretch given to `reveal`, which is kept in view through a resize until the user scrolls."""
        self._press: _Press | None = None

    def show(self, blocks: Sequence[TextBlock], top: bool = True) -> None:
        """Set the text, and with `top` scroll to its start."""
        self.check_size()
        if blocks != self._given:
            self._given, self.page = blocks, self.wrapped(blocks)
            self.invalidate()
        if top:
            self._revealed = None
        self.scroll_lines_to(0 if top else self.top)

    def show_other_view(self, blocks: Sequence[TextBlock]) -> None:
        """Set blocks that show the same stored texts in another way, and keep the reader's place in them."""
        before, top = self.page, self.top
        self.show(blocks, top=False)
        self.scroll_lines_to(self.page.same_line(before, top))
        if self._revealed:
            self.reveal(*self._revealed)

    def wrapped(self, blocks: Sequence[TextBlock]) -> WrappedText:
        """Some blocks at this width."""
        return WrappedText(blocks, self._width)

    def caption(self, title: str | Sequence[Piece], subtitle: str | Sequence[Piece] = "") -> None:
        """Set the texts in the top and bottom of the frame."""
        top = ((title, "plain"),) if isinstance(title, str) else tuple(title)
        bottom = ((subtitle, "muted"),) if isinstance(subtitle, str) else tuple(subtitle)
        edges = _Edge(True, top if title else ()), _Edge(False, bottom if subtitle else ())
        if edges != self._edges:
            self._edges = edges
            self.invalidate()

    def decorate(
        self,
        highlights: Mapping[Hashable, Sequence[Highlight]],
        margins: Mapping[Hashable, Sequence[TextRun]] | None = None,
    ) -> None:
        """Set highlights by block key and stored offsets, later ones on top, and margins for the keys."""
        if (highlights, margins or {}) != (self._highlights, self._margins):
            self._highlights, self._margins = highlights, margins or {}
            self.invalidate()

    @property
    def lines(self) -> list[WrappedLine]:
        return self.page.lines

    @property
    def text_width(self) -> int:
        self.check_size()
        return self._width

    @property
    def text_height(self) -> int:
        self.check_size()
        return self._height

    # Scrolling

    def reveal(self, key: Hashable, start: int, end: int) -> None:
        """Scroll a stored stretch into view, with some of what leads up to it."""
        self._revealed = key, start, end
        if found := self.page.lines_of(key, start, end):
            above, below = self.covered_rows()
            room = max(self._height - above - below - len(found), 0)
            if (
                found[0] < self.top + above
                or found[-1] + min(room // 4, 2) >= self.top + self._height - below
            ):
                self.scroll_lines_to(found[0] - above - room // 3)

    def shows(self, key: Hashable, start: int, end: int) -> bool:
        """Whether at least half of a stored stretch is in view, or as much of it as fills half the pane."""
        lines = self.page.lines_of(key, start, end)
        return bool(lines) and 2 * len(set(lines) & set(self.lines_in_view())) >= min(
            len(lines), self._height
        )

    def covered_rows(self) -> tuple[int, int]:
        """How many rows at the top and at the bottom `lines_in_view` may give to other lines."""
        return 0, 0

    def lines_in_view(self) -> Sequence[int | str]:
        """For each row, the number of its line, or the label of a divider."""
        return range(self.top, min(self.top + self._height, len(self.lines)))

    def scroll_lines(self, by: int) -> None:
        self._revealed = None
        self.scroll_lines_to(self.top + by)

    def scroll_pages(self, by: int) -> None:
        self.scroll_lines(by * max(self._height - 2, 1))

    def scroll_lines_to(self, y: int) -> None:
        y = max(min(y, len(self.lines) - self._height), 0)
        if y != self.top:
            self.top = y
            self.invalidate()

    # The mouse

    def on_mouse_scroll_down(self) -> None:
        self.scroll_lines(_WHEEL_LINES)

    def on_mouse_scroll_up(self) -> None:
        self.scroll_lines(-_WHEEL_LINES)

    def post_message(self, message: Message) -> bool:
        """Hand presses and drags to the screen's queue, so that they keep their turn among the keys."""
        if isinstance(message, events.MouseDown):
            self.capture_mouse()
        elif isinstance(message, events.MouseUp):
            self.release_mouse()
        elif not (isinstance(message, events.MouseMove) and message.button):
            return super().post_message(message)
        return self.screen.post_message(events.Callback(partial(self._follow_mouse, message)))

    async def _follow_mouse(self, event: events.MouseEvent) -> None:
        if isinstance(event, events.MouseDown):
            self._press = _Press(event, self.spot_at(event)) if event.button == 1 else None
        if not (press := self._press) or not self.screen.is_active:
            return
        is_over = isinstance(event, events.MouseUp)
        is_repeat = event.meta and self.app.is_web  # How a page sends the second half of a double click.
        has_moved = press.has_moved or max(map(abs, event.offset - press.event.offset)) > _MAX_SLIP_CELLS
        self._press = None if is_over else press._replace(has_moved=has_moved)
        if self._gutter.top and press.event.x == self.outer_size.width - 1:
            share = (event.y - 1) / max(self._height - 1, 1)
            self.scroll_lines(round(share * (len(self.lines) - self._height)) - self.top)
        elif (target := self._target_at(press.event)) is not None:
            if is_over and (not has_moved or target == self._target_at(event)):
                await self.press(target, is_repeat)
        elif press.spot and has_moved:
            row = event.y - self._gutter.top
            if not 0 <= row < self._height:
                self.scroll_lines(-1 if row < 0 else 1)
            await self.drag(press.spot, self.spot_at(event, nearest=True) or press.spot, is_over)
        elif press.spot and is_over and not is_repeat:
            await self.point(press.spot)

    async def press(self, target: Hashable, is_repeat: bool = False) -> None:
        """Called when a button has been clicked."""
        if isinstance(self.screen, TakesClicks):
            await self.screen.take_click(target, is_repeat)
        elif isinstance(target, str):
            press_key(self.app, target)

    async def point(self, spot: Spot) -> None:
        """Called when the text has been clicked."""

    async def drag(self, start: Spot, end: Spot, is_over: bool) -> None:
        """Called while the mouse is dragged over the text, and once more when it is let go."""

    def spot_at(self, event: events.MouseEvent, nearest: bool = False) -> Spot | None:
        """The character under the mouse. With `nearest`, also where the mouse is above or below the text."""
        x, y, in_view = event.x - self._gutter.left, event.y - self._gutter.top, self.lines_in_view()
        if nearest and y >= len(in_view):
            x, y = self._width, len(in_view) - 1
        y = max(y, 0) if nearest else y
        if not 0 <= y < len(in_view) or isinstance(line := in_view[y], str):
            return None
        number, start, end = self.lines[line]
        block = self.page.blocks[number]
        return Spot(number, start + fit(printable(block.text[start:end]), max(x - block.indent, 0)))

    def stored_at(self, spot: Spot) -> tuple[Hashable, int]:
        """The key and stored offset of a character."""
        block = self.page.blocks[spot.block]
        return block.key, block.to_stored(spot.offset, spot.offset).start

    def _target_at(self, event: events.MouseEvent) -> Hashable:
        if self._gutter.top and event.y in (0, self.outer_size.height - 1):
            edge = TextBlock.of(*self._edge_pieces(self._edges[event.y > 0]))
            return edge.target_at(fit(edge.text, event.x))
        spot = self.spot_at(event)
        return spot and self.page.blocks[spot.block].target_at(spot.offset)

    # Drawing

    def resized(self) -> None:
        self._gutter = gutter = self.styles.gutter
        self._height = max(self.outer_size.height - gutter.height, 0)
        width = self.outer_size.width - gutter.width - bool(gutter.top)
        if width != self._width:
            first = self.lines[self.top][:2] if self.lines else (0, 0)
            self._width = width
            self.page = self.wrapped(self._given)
            self.top = self.page.line_at(*first)
        self.scroll_lines_to(self.top)
        if self._revealed:
            self.reveal(*self._revealed)

    def visible_rows(self) -> list[_Edge | _TextRow]:
        height, total, thumb = self._height, len(self.lines), range(0)
        if total > height and self._gutter.top:
            length = max(height * height // total, 1)
            start = round(self.top * (height - length) / (total - height))
            thumb = range(start, start + length)
        rows: list[_Edge | _TextRow] = []
        last_number = -1
        for y, line in enumerate(self.lines_in_view()):
            if isinstance(line, str):
                divider = f"┄┄ {line} " * bool(line)
                rows.append(
                    (divider.ljust(self._width, "┄")[: self._width], "muted", 0, (), (), "", y in thumb)
                )
                continue
            number, start, end = self.page.lines[line]
            if number != last_number:
                last_number, block = number, self.page.blocks[number]
                highlights = block.highlights
                if laid_over := self._highlights.get(block.key):
                    highlights = (*highlights, *block.shown_highlights(laid_over))
            in_row = (
                [(a - start, b - start, tone) for a, b, tone in highlights if a < end and b > start]
                if highlights
                else ()
            )
            margin = () if start or block.is_continued else tuple(self._margins.get(block.key, block.margin))
            marker = "" if start else block.marker
            rows.append(
                (block.text[start:end], block.tone, block.indent, tuple(in_row), margin, marker, y in thumb)
            )
        rows += [("", "plain", 0, (), (), "", False)] * (height - len(rows))
        return [self._edges[0], *rows, self._edges[1]] if self._gutter.top else rows

    def draw_row(self, row: _Edge | _TextRow) -> Strip:
        if isinstance(row, _Edge):
            return self._draw_edge(row)
        text, tone, indent, highlights, margin, marker, thumb = row
        style, framed, width = self.style, bool(self._gutter.top), self.outer_size.width
        if not margin and indent and any(highlight[2] == "evidence" for highlight in highlights):
            margin = (("▌", "accent"),)
        gap = indent - sum(cell_len(piece) for piece, _ in margin) - cell_len(marker)
        segments = [Segment("│" * framed + " " * (self._gutter.left - framed), style("frame"))]
        segments += [Segment(piece, style(piece_tone)) for piece, piece_tone in margin]
        segments += [Segment(" " * gap, style()), Segment(printable(marker), style("muted"))]
        text, size = printable(text), len(text)
        boundaries = sorted(
            {0, size, *(at for highlight in highlights for at in highlight[:2] if 0 < at < size)}
        )
        for left, right in pairwise(boundaries):
            segments.append(
                Segment(text[left:right], style(tone, *(t for a, b, t in highlights if a <= left < b)))
            )
        room = width - framed - self._gutter.left - indent + min(gap, 0) - cell_len(text)
        side = ("┃" if thumb else "│") * framed
        segments.append(Segment(" " * room + side, style("muted" if thumb else "frame")))
        segments = [segment for segment in segments if segment.text]
        return Strip(segments, width) if room >= 0 else Strip(segments).adjust_cell_length(width, style())

    def _edge_pieces(self, edge: _Edge) -> list[Piece]:
        room = self.outer_size.width - 6
        label = clipped(edge.label, room)
        space, fill = " " if label else "─", "─" * (room - width_of(label))
        start, end = (f"╭─{space}", f"{space}{fill}─╮") if edge.top else (f"╰─{fill}{space}", f"{space}─╯")
        return [(start, "frame"), *label, (end, "frame")]

    def _draw_edge(self, edge: _Edge) -> Strip:
        strip = Strip(Segment(piece[0], self.style(piece[1])) for piece in self._edge_pieces(edge))
        return strip.adjust_cell_length(self.outer_size.width, self.style())
