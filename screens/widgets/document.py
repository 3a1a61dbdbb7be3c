"""A scrolling text that draws only the lines in view, and never reads users' text as markup."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from textual import events
from textual.geometry import Spacing
from textual.strip import Strip

from sciread.screens.widgets.canvas import Canvas
from sciread.text.display import printable
from sciread.text.wrapping import clip, fit, wrap

TextRun = tuple[str, str]
"""A text and the name of its tone."""
WrappedLine = tuple[int, int, int]
"""The number of a block, and the start and end in its text."""
_MIN_CACHED_CHARACTERS = 5000
_WHEEL_LINES = 3


class Highlight(NamedTuple):
    """A stretch of a text, and the tone in which to show it."""

    start: int
    end: int
    tone: str


@dataclass(frozen=True, slots=True)
class TextBlock:
    """A paragraph. `key` names the text that it is part of, and `offset` is where in that it starts."""

    text: str = ""
    tone: str = "plain"
    key: Hashable = None
    offset: int = 0
    indent: int = 0
    highlights: Sequence[Highlight] = ()
    margin: Sequence[TextRun] = ()
    """What stands in the indent of the first line."""

    @classmethod
    def of(cls, *runs: TextRun, indent: int = 0, key: Hashable = None) -> "TextBlock":
        """A block made of texts that each have a tone of their own."""
        text, highlights = "", []
        for piece, tone in runs:
            highlights.append(Highlight(len(text), len(text) + len(piece), tone))
            text += piece
        return cls(text, key=key, indent=indent, highlights=highlights)


@lru_cache(24)
def _wrap_blocks(texts: tuple[tuple[str, int], ...], width: int) -> list[WrappedLine]:
    return [(n, *ends) for n, (text, indent) in enumerate(texts) for ends in wrap(text, width - indent)]


class _Edge(NamedTuple):
    """The top or bottom of a frame."""

    top: bool
    label: tuple[TextRun, ...]


_TextRow = tuple[str, str, int, tuple[tuple[int, int, str], ...], tuple[TextRun, ...], bool]
"""A row's text, tone, indent, highlights and margin, and whether the scroll bar's thumb is beside it.

A plain tuple, since one is made for every row in view at nearly every key.
"""


class DocumentView(Canvas[_Edge | _TextRow]):
    """A scrolling view of text blocks.

    `show` sets the text. `decorate` changes highlights and margins without wrapping it again. With a border
    in the stylesheet it has a frame, whose right side is the scroll bar.
    """

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.blocks: Sequence[TextBlock] = ()
        self.lines: list[WrappedLine] = []
        self.top = 0
        """The first line in view."""
        self._edges = _Edge(True, ()), _Edge(False, ())
        self._gutter = Spacing()
        self._width = self._height = 0
        self._highlights: Mapping[Hashable, Sequence[Highlight]] = {}
        self._margins: Mapping[Hashable, Sequence[TextRun]] = {}
        self._revealed: tuple[Hashable, int, int] | None = None
        """The last stretch given to `reveal`, which is kept in view through a resize until the user scrolls."""
        self._dragging = False

    def show(self, blocks: Sequence[TextBlock], top: bool = True) -> None:
        """Set the text, and with `top` scroll to its start."""
        self.check_size()
        if blocks != self.blocks:
            self.blocks, self.lines = blocks, self.wrapped(blocks)
            self.invalidate()
        if top:
            self._revealed = None
        self.scroll_lines_to(0 if top else self.top)

    def wrapped(self, blocks: Sequence[TextBlock]) -> list[WrappedLine]:
        """The lines of some blocks at this width. A long text's are kept, so they can be made ahead of need."""
        texts = tuple((block.text, block.indent) for block in blocks) if self._width > 0 else ()
        if sum(len(text) for text, _ in texts) > _MIN_CACHED_CHARACTERS:
            return _wrap_blocks(texts, self._width)
        return _wrap_blocks.__wrapped__(texts, self._width)

    def caption(self, title: str | Sequence[TextRun], subtitle: str = "") -> None:
        """Set the texts in the top and bottom of the frame."""
        runs = ((title, "plain"),) if isinstance(title, str) else tuple(title)
        edges = _Edge(True, runs if title else ()), _Edge(False, ((subtitle, "muted"),) if subtitle else ())
        if edges != self._edges:
            self._edges = edges
            self.invalidate()

    def decorate(
        self,
        highlights: Mapping[Hashable, Sequence[Highlight]],
        margins: Mapping[Hashable, Sequence[TextRun]] | None = None,
    ) -> None:
        """Set highlights by block key, later ones on top, and margins in place of the blocks' own."""
        if (highlights, margins or {}) != (self._highlights, self._margins):
            self._highlights, self._margins = highlights, margins or {}
            self.invalidate()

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
        """Scroll a stretch of a text into view, with some of what leads up to it."""
        self._revealed = key, start, end
        found: list[int] = []
        for number, block in enumerate(self.blocks):
            if block.key == key and start <= block.offset + len(block.text) and end >= block.offset:
                first = bisect_right(self.lines, (number, start - block.offset), key=lambda line: line[::2])
                found += range(first, bisect_left(self.lines, (number, max(end, start + 1) - block.offset)))
        if found:
            room = max(self._height - len(found), 0)
            if found[0] < self.top or found[-1] + min(room // 4, 2) >= self.top + self._height:
                self.scroll_lines_to(found[0] - room // 3)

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

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if self._gutter.top and event.x == self.outer_size.width - 1:
            self._dragging = True
            self.capture_mouse()
            DocumentView.on_mouse_move(self, event)

    def on_mouse_move(self, event: events.MouseEvent) -> None:
        if self._dragging:
            share = (event.y - 1) / max(self._height - 1, 1)
            self.scroll_lines(round(share * (len(self.lines) - self._height)) - self.top)

    def on_mouse_up(self, event: events.MouseUp) -> None:
        if self._dragging:
            self._dragging = False
            self.release_mouse()

    def text_at(self, event: events.MouseEvent) -> tuple[Hashable, int] | None:
        """The key and offset of the character under the mouse."""
        x, y = event.x - self._gutter.left, event.y - self._gutter.top + self.top
        if not 0 <= y < len(self.lines):
            return None
        number, start, end = self.lines[y]
        block = self.blocks[number]
        return block.key, block.offset + start + fit(block.text[start:end], max(x - block.indent, 0))

    def title_run_at(self, event: events.MouseEvent) -> int | None:
        """Which run of the title is under the mouse."""
        if event.y != 0:
            return None
        left = len("╭─ ")
        for number, (text, _) in enumerate(self._edges[0].label):
            right = left + cell_len(text)
            if left <= event.x < right:
                return number
            left = right
        return None

    # Drawing

    def resized(self) -> None:
        self._gutter = gutter = self.styles.gutter
        self._height = max(self.outer_size.height - gutter.height, 0)
        width = self.outer_size.width - gutter.width - bool(gutter.top)
        if width != self._width:
            first = self.lines[self.top][:2] if self.lines else (0, 0)
            self._width = width
            self.lines = self.wrapped(self.blocks)
            self.top = bisect_right(self.lines, first, key=lambda line: line[:2]) - 1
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
        for y, (number, start, end) in enumerate(self.lines[self.top : self.top + height]):
            if number != last_number:
                last_number, block = number, self.blocks[number]
                highlights = (*block.highlights, *self._highlights.get(block.key, ()))
            left, right = block.offset + start, block.offset + end
            in_row = (
                [
                    (first - left, after - left, tone)
                    for first, after, tone in highlights
                    if first < right and after > left
                ]
                if highlights
                else ()
            )
            margin = tuple(self._margins.get(block.key, block.margin)) if start == 0 else ()
            rows.append((block.text[start:end], block.tone, block.indent, tuple(in_row), margin, y in thumb))
        rows += [("", "plain", 0, (), (), False)] * (height - len(rows))
        return [self._edges[0], *rows, self._edges[1]] if self._gutter.top else rows

    def draw_row(self, row: _Edge | _TextRow) -> Strip:
        if isinstance(row, _Edge):
            return self._draw_edge(row)
        text, tone, indent, highlights, margin, thumb = row
        style, framed, width = self.style, bool(self._gutter.top), self.outer_size.width
        if not margin and indent and any(highlight[2] == "evidence" for highlight in highlights):
            margin = (("▌", "accent"),)
        gap = indent - sum(cell_len(piece) for piece, _ in margin)
        segments = [Segment("│" * framed + " " * (self._gutter.left - framed), style("frame"))]
        segments += [Segment(piece, style(piece_tone)) for piece, piece_tone in margin]
        segments.append(Segment(" " * gap, style()))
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

    def _draw_edge(self, edge: _Edge) -> Strip:
        width = self.outer_size.width
        room, label = width - 6, []
        for text, tone in edge.label:
            if room > 0:
                label.append((clip(printable(text), room), tone))
                room -= cell_len(label[-1][0])
        space = " " if label else "─"
        fill = "─" * room
        start, end = (f"╭─{space}", f"{space}{fill}─╮") if edge.top else (f"╰─{fill}{space}", f"{space}─╯")
        runs = [(start, "frame"), *label, (end, "frame")]
        return Strip(Segment(text, self.style(tone)) for text, tone in runs).adjust_cell_length(
            width, self.style()
        )
