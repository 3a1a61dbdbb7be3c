"""Text as its reader sees it, with the stored offset of every character."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from sciread.records.outputs import Span
from sciread.text.markup.structure import Style, Styled


@dataclass(frozen=True, slots=True)
class Rendered:
    """A stretch of a stored text, without its markup.

    Character `i` stands for the stored text from `starts[i]` to `ends[i]`. Both never fall. The characters of
    a formula all stand for the whole of it, and those that were added, such as a stem, for nothing.
    """

    text: str
    starts: Sequence[int]
    ends: Sequence[int]
    styles: Sequence[Styled] = ()
    """By offsets into `text`."""

    @classmethod
    def raw(cls, text: str, start: int = 0, end: int | None = None) -> "Rendered":
        """A stretch of a stored text as it is."""
        end = len(text) if end is None else min(end, len(text))
        return cls(text[start:end], range(start, end), range(start + 1, end + 1))

    @classmethod
    def added(cls, text: str, at: int, style: Style | None = None) -> "Rendered":
        """Words to show at a stored offset that are not stored there."""
        return cls(text, [at] * len(text), [at] * len(text), [Styled(0, len(text), style)] if style else ())

    @classmethod
    def joined(cls, parts: Sequence["Rendered"]) -> "Rendered":
        """Stretches one after the other, which must be in the stored text's order."""
        starts: list[int] = []
        ends: list[int] = []
        styles: list[Styled] = []
        for part in parts:
            styles += (Styled(a + len(starts), b + len(starts), style) for a, b, style in part.styles)
            starts += part.starts
            ends += part.ends
        return cls("".join(part.text for part in parts), starts, ends, styles)

    def to_stored(self, start: int, end: int) -> Span:
        """The stored stretch that these characters stand for. Empty where they are none, or were added."""
        if start < end:
            return Span(self.starts[start], self.ends[end - 1])
        at = self.starts[start] if start < len(self.starts) else self.ends[-1] if self.ends else 0
        return Span(at, at)

    def to_shown(self, start: int, end: int) -> Span:
        """The characters that stand for any part of a stored stretch."""
        first = bisect_right(self.ends, start)
        return Span(first, max(bisect_left(self.starts, end), first) if start < end else first)

    def part(self, start: int, end: int) -> "Rendered":
        """Some of the characters."""
        styles = [
            Styled(max(a, start) - start, min(b, end) - start, style)
            for a, b, style in self.styles
            if a < end and b > start
        ]
        return Rendered(self.text[start:end], self.starts[start:end], self.ends[start:end], styles)

    def stripped(self) -> "Rendered":
        """Without the space at either end."""
        size = len(self.text.strip())
        if size == len(self.text):
            return self
        start = len(self.text) - len(self.text.lstrip()) if size else 0
        return self.part(start, start + size)
