"""The paragraphs that a pane shows, and their lines at one width.

A block may show a stored text without its markup. Whatever points into it from outside, such as a mark or a
search's match, does so by stored offsets.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from sciread.records.outputs import Span
from sciread.text.markup.rendered import Rendered
from sciread.text.wrapping import wrap

TextRun = tuple[str, str]
"""A text and the name of its tone."""
WrappedLine = tuple[int, int, int]
"""The number of a block, and the start and end in its text."""
_MIN_CACHED_CHARACTERS = 5000


class Button(NamedTuple):
    """A run of text that can be clicked."""

    text: str
    tone: str
    target: Hashable
    """The name of the key that it stands for, or any other value that its pane or screen knows."""


Piece = TextRun | Button


class Highlight(NamedTuple):
    """A stretch of a text, and the tone in which to show it."""

    start: int
    end: int
    tone: str


@dataclass(frozen=True, slots=True)
class TextBlock:
    """A paragraph. `key` names the stored text that it is part of."""

    text: str = ""
    tone: str = "plain"
    key: Hashable = None
    indent: int = 0
    highlights: Sequence[Highlight] = ()
    """By offsets into `text`."""
    margin: Sequence[TextRun] = ()
    """What stands at the left of the first line's indent."""
    marker: str = ""
    """A bullet or number, which stands at the right of that indent."""
    origin: Rendered | None = None
    """The stored offsets of `text`, unless it is the whole stored text."""
    is_continued: bool = False
    """Whether it carries on a block above, which has their key's margin."""
    narrow: "tuple[int, TextBlock] | None" = None
    """The width that it needs, and what to show in a pane that has less."""
    buttons: Sequence[tuple[int, int, Hashable]] = ()
    """The start and end in `text` of each `Button`, and its target."""
    stored: Span = field(init=False)
    """The stored stretch that it shows."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "stored", self.to_stored(0, len(self.text)))

    @classmethod
    def of(cls, *runs: Piece, indent: int = 0, key: Hashable = None) -> "TextBlock":
        """A block made of texts that each have a tone of their own."""
        text, highlights, buttons = "", [], []
        for run in runs:
            start, text = len(text), text + run[0]
            highlights.append(Highlight(start, len(text), run[1]))
            if isinstance(run, Button):
                buttons.append((start, len(text), run.target))
        return cls(text, key=key, indent=indent, highlights=highlights, buttons=buttons)

    def target_at(self, offset: int) -> Hashable:
        """The target of the button at an offset into `text`. None if there is none."""
        return next((target for start, end, target in self.buttons if start <= offset < end), None)

    def to_stored(self, start: int, end: int) -> Span:
        """The stored stretch that some of its characters stand for."""
        return self.origin.to_stored(start, end) if self.origin else Span(start, end)

    def to_shown(self, start: int, end: int) -> Span:
        """Its characters that stand for any part of a stored stretch."""
        if self.origin:
            return self.origin.to_shown(start, end)
        return Span(min(start, len(self.text)), min(end, len(self.text)))

    def shown_highlights(self, highlights: Iterable[Highlight]) -> list[Highlight]:
        """Those highlights of the stored text that lie in it, by offsets into `text`."""
        first, after = self.stored
        return [Highlight(*self.to_shown(a, b), tone) for a, b, tone in highlights if a < after and b > first]


@lru_cache(24)
def _wrap_blocks(texts: tuple[tuple[str, int], ...], width: int) -> list[WrappedLine]:
    return [(n, *ends) for n, (text, indent) in enumerate(texts) for ends in wrap(text, width - indent)]


class WrappedText:
    """Blocks broken into lines. A long text's lines are kept, so any thread can make them ahead of need."""

    def __init__(self, blocks: Sequence[TextBlock] = (), width: int = 0) -> None:
        self._given = blocks
        self.blocks = [each.narrow[1] if each.narrow and width < each.narrow[0] else each for each in blocks]
        texts = tuple((block.text, block.indent) for block in self.blocks) if width > 0 else ()
        is_long = sum(len(text) for text, _ in texts) > _MIN_CACHED_CHARACTERS
        self.lines = (_wrap_blocks if is_long else _wrap_blocks.__wrapped__)(texts, width)
        self._numbers_by_key: dict[Hashable, list[int]] = {}
        for number, block in enumerate(self.blocks):
            if block.key is not None:
                self._numbers_by_key.setdefault(block.key, []).append(number)

    def blocks_near(self, key: Hashable, start: int, end: int) -> list[int]:
        """The numbers of the blocks that touch a stored stretch. With no `key`, of any block that has one."""
        blocks, groups = self.blocks, self._numbers_by_key
        if key is None:
            return [
                n
                for n, b in enumerate(blocks)
                if b.stored[0] <= end and start <= b.stored[1] and b.key is not None
            ]
        own = groups.get(key, [])
        first = bisect_left(own, start, key=lambda number: blocks[number].stored.end)
        return own[first : bisect_right(own, end, key=lambda number: blocks[number].stored.start)]

    def lines_of(self, key: Hashable, start: int, end: int) -> list[int]:
        """The lines that show a stored stretch. With no `key`, in any block that has one."""
        found: list[int] = []
        for number in self.blocks_near(key, start, end):
            block = self.blocks[number]
            first, after = block.stored
            if (start < after and end > first) or first <= start <= end <= after:
                left, right = block.to_shown(start, end)
                top = self.line_at(number, left)
                found += range(top, max(bisect_left(self.lines, (number, right)), top + 1))
        return found if self.lines else []

    def is_narrowed(self, line: int) -> bool:
        """Whether a line is of a block that stands in for one too wide for the pane."""
        return self.blocks[self.lines[line][0]] is not self._given[self.lines[line][0]]

    def line_at(self, number: int, offset: int) -> int:
        """The line that has an offset into a block's text."""
        return max(bisect_right(self.lines, (number, offset), key=lambda line: line[:2]) - 1, 0)

    def same_line(self, other: "WrappedText", line: int) -> int:
        """Its line that starts with the stored text of a line in another view of the same texts."""
        places = ((other.blocks[number], start) for number, start, _ in other.lines[line:])
        block, start = next((place for place in places if place[0].key is not None), (None, 0))
        if block is None or not line:
            return line
        offset, found = block.to_stored(start, start).start, line
        for number, own in enumerate(self.blocks):
            if own.key == block.key:
                found = self.line_at(number, own.to_shown(offset, offset).start)
                if own.stored.end > offset:
                    break
        return found
