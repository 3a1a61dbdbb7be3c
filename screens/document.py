"""A scrolling text that draws only the lines in view, and never reads users' text as markup."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import ClassVar, NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from sciread.text.display import printable
from sciread.text.wrapping import fit, wrap

Run = tuple[str, str]
"""A text and the name of its tone."""
TONES = (
    "plain", "heading", "muted", "accent", "key", "good", "fair", "bad", "current", "evidence", "shared",
    "match", "hit", "fault", "suspect", "selected", "chosen",
)  # fmt: skip


class Highlight(NamedTuple):
    start: int
    end: int
    tone: str


@dataclass(frozen=True, slots=True)
class Block:
    """A paragraph. `key` names the text that it is part of, and `offset` is where in that it starts."""

    text: str = ""
    tone: str = "plain"
    key: Hashable = None
    offset: int = 0
    indent: int = 0
    highlights: Sequence[Highlight] = ()
    margin: Sequence[Run] = ()
    """What stands in the indent of the first line."""

    @classmethod
    def of(cls, *runs: Run, indent: int = 0, key: Hashable = None) -> "Block":
        text, highlights = "", []
        for piece, tone in runs:
            highlights.append(Highlight(len(text), len(text) + len(piece), tone))
            text += piece
        return cls(text, key=key, indent=indent, highlights=highlights)


class Line(NamedTuple):
    block: int
    start: int
    end: int


class DocumentView(ScrollView, can_focus=False):
    """`show` sets the text. `decorate` changes highlights and margins without wrapping it again."""

    ALLOW_SELECT = False
    COMPONENT_CLASSES: ClassVar[set[str]] = {f"tone--{tone}" for tone in TONES}

    def __init__(self, *, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=classes)
        self.blocks: Sequence[Block] = ()
        self.lines: list[Line] = []
        self._width = 0
        self._highlights: Mapping[Hashable, Sequence[Highlight]] = {}
        self._margins: Mapping[Hashable, Sequence[Run]] = {}
        self._tones: dict[tuple[str, ...], Style] = {}
        self._strips: dict[int, tuple[object, Strip]] = {}
        self._wanted: tuple[Hashable, int, int] | None = None

    def show(self, blocks: Sequence[Block], top: bool = True) -> None:
        if blocks != self.blocks:
            self.blocks = blocks
            self._wrap()
        if top:
            self._wanted = None
            self.scroll_lines_to(0)

    def decorate(
        self,
        highlights: Mapping[Hashable, Sequence[Highlight]],
        margins: Mapping[Hashable, Sequence[Run]] | None = None,
    ) -> None:
        """Highlights by key, later ones on top, and margins in place of the blocks' own."""
        if (highlights, margins or {}) != (self._highlights, self._margins):
            self._highlights, self._margins = highlights, margins or {}
            self.refresh()

    def reveal(self, key: Hashable, start: int, end: int) -> None:
        """Scroll a stretch of a text into view, with some of what leads up to it."""
        self._wanted = key, start, end
        found = [y for y in self._lines_of(key) if self._overlaps(self.lines[y], start, end)]
        height, top = self.size.height, self.scroll_offset.y
        if not found or not height:
            return
        room = max(height - len(found), 0)
        if found[0] < top or found[-1] + min(room // 4, 2) >= top + height:
            self.scroll_lines_to(found[0] - room // 3)

    def scroll_lines(self, by: int) -> None:
        self._wanted = None
        self.scroll_lines_to(self.scroll_offset.y + by)

    def scroll_pages(self, by: int) -> None:
        self.scroll_lines(by * max(self.size.height - 2, 1))

    def scroll_lines_to(self, y: int) -> None:
        self.scroll_to(y=max(y, 0), animate=False, immediate=True, force=True)

    def text_at(self, event: events.MouseEvent) -> tuple[Hashable, int] | None:
        """The key and offset of the character under the mouse."""
        x, y = event.get_content_offset_capture(self)
        y += self.scroll_offset.y
        if not 0 <= y < len(self.lines):
            return None
        line = self.lines[y]
        block = self.blocks[line.block]
        return block.key, block.offset + line.start + fit(
            block.text[line.start : line.end], max(x - block.indent, 0)
        )

    @property
    def text_width(self) -> int:
        return self.size.width - self.styles.scrollbar_size_vertical

    def on_resize(self) -> None:
        if self.text_width != self._width:
            top = self.lines[self.scroll_offset.y] if self.scroll_offset.y < len(self.lines) else None
            self._wrap()
            if top:
                self.scroll_lines_to(sum(line <= top for line in self.lines) - 1)
        if self._wanted:
            self.reveal(*self._wanted)

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._tones.clear()
        self._strips.clear()

    def render_line(self, y: int) -> Strip:
        y += self.scroll_offset.y
        if y >= len(self.lines):
            return Strip.blank(self.size.width, self._style(()))
        line = self.lines[y]
        block = self.blocks[line.block]
        start, end = block.offset + line.start, block.offset + line.end
        marks = (*block.highlights, *self._highlights.get(block.key, ()))
        state = (
            [mark for mark in marks if mark.start < end and mark.end > start],
            self._margins.get(block.key, block.margin) if line.start == 0 else (),
        )
        cached = self._strips.get(y)
        if cached is None or cached[0] != state:
            cached = self._strips[y] = state, self._draw(block, start, end, *state)
        return cached[1]

    def _draw(
        self, block: Block, start: int, end: int, marks: list[Highlight], margin: Sequence[Run]
    ) -> Strip:
        if not margin and block.indent and any(mark.tone == "evidence" for mark in marks):
            margin = [("▌", "accent")]
        segments = [Segment(text, self._style((tone,))) for text, tone in margin]
        segments.append(Segment(" " * (block.indent - sum(cell_len(t) for t, _ in margin)), self._style(())))
        text = printable(block.text[start - block.offset : end - block.offset])
        cuts = sorted({start, end, *(at for mark in marks for at in mark[:2] if start < at < end)})
        for left, right in pairwise(cuts):
            tones = (block.tone, *(mark.tone for mark in marks if mark.start <= left < mark.end))
            segments.append(Segment(text[left - start : right - start], self._style(tones)))
        return Strip(segments).adjust_cell_length(self.size.width, self._style(()))

    def _style(self, tones: tuple[str, ...]) -> Style:
        if tones not in self._tones:
            style = self.rich_style
            for tone in tones:
                rules = self.get_component_styles(f"tone--{tone}")
                blended = self.get_component_rich_style(f"tone--{tone}")
                style += rules.text_style + Style.from_color(
                    blended.color if rules.has_rule("color") else None,
                    blended.bgcolor if rules.has_rule("background") else None,
                )
            self._tones[tones] = style
        return self._tones[tones]

    def _wrap(self) -> None:
        self._width = self.text_width
        self._strips.clear()
        self.lines = [
            Line(number, start, end)
            for number, block in enumerate(self.blocks if self._width > 0 else ())
            for start, end in wrap(block.text, self._width - block.indent)
        ]
        self.virtual_size = Size(0, len(self.lines))
        self.refresh()

    def _lines_of(self, key: Hashable) -> list[int]:
        numbers = {number for number, block in enumerate(self.blocks) if block.key == key}
        return [y for y, line in enumerate(self.lines) if line.block in numbers]

    def _overlaps(self, line: Line, start: int, end: int) -> bool:
        offset = self.blocks[line.block].offset
        return offset + line.start < max(end, start + 1) and offset + line.end > start
