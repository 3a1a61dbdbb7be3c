"""The one reading of a text's markup, which the claims, the screens, the checks and the reports all use.

A reading is a list of blocks, and a list of edits that turn the stored text into what its reader sees. So any
stretch can be shown, whoever cut it, and every shown character keeps its stored offset.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from operator import attrgetter

from sciread.records.outputs import Span
from sciread.text.markup import maths
from sciread.text.markup.blocks import find_blocks, has_block_marks
from sciread.text.markup.findings import Findings
from sciread.text.markup.inline import has_inline_marks, read_inline
from sciread.text.markup.notation import may_have_notation, read_notation
from sciread.text.markup.rendered import Rendered
from sciread.text.markup.set_aside import SetAside, find_set_aside
from sciread.text.markup.structure import Block, CitationMark, Edit, Style, Styled

CELL_SEPARATOR = " │ "
_RULE = "───"
_MAX_SHOWN_DEPTH = 6
_ODD_SPACE = re.compile(r"[^\S \n]|\x00")
_LINE_INDENT = re.compile(r"\n[ >]*[ >](?![\d=.])|\n +")
_start, _end = attrgetter("start"), attrgetter("end")


class ParsedText:
    """A stored text with its blocks, styles and citations."""

    def __init__(
        self, text: str, set_aside: Sequence[SetAside], blocks: Sequence[Block], found: Findings
    ) -> None:
        self.text, self.set_aside, self.is_latex = text, set_aside, found.is_latex
        self.comments: Sequence[Span] = found.comments
        self.citations: Sequence[CitationMark] = sorted(found.citations, key=_start)
        self._edits = _apart(found.edits)
        self._styles: dict[Style, list[Styled]] = {}
        self.blocks: Sequence[Block] = blocks
        """Those with anything to see, in order."""
        if set_aside or found.edits or any(block.kind != "paragraph" or block.depth for block in blocks):
            self.blocks = [block for block in blocks if self._is_visible(block)]
            self._edits = _apart([*self._edits, *_layout_edits(text, self.blocks)])
        whole_blocks: dict[str, Style] = {"heading": "heading", "header": "bold", "code": "code"}
        styles = [Styled(b.start, b.end, whole_blocks[b.kind]) for b in self.blocks if b.kind in whole_blocks]
        self._styles = _merged([*found.styles, *styles])

    @property
    def is_plain(self) -> bool:
        """Whether a reader sees just what is stored."""
        return not (self._edits or self._styles)

    def render(self, start: int = 0, end: int | None = None) -> Rendered:
        """The text, or a stretch of it, as its reader sees it.

        A stretch that would be nothing is given as it is stored. So is the part of a formula or of reasoning that
        a stretch cuts off, as claims from elsewhere may.
        """
        shown = self._edited(
            start, len(self.text) if end is None else min(end, len(self.text)), as_prose=False
        )
        return shown if end is None or shown.text.strip() else Rendered.raw(self.text, start, end)

    def prose(self, start: int, end: int) -> Rendered:
        """A stretch for splitting into sentences: each formula, piece of code and citation is one simple word."""
        return self._edited(start, end, as_prose=True)

    def styles_in(self, start: int, end: int) -> Iterator[Styled]:
        """The styled stretches that overlap this one, with their marks."""
        for styles in self._styles.values():
            yield from styles[bisect_right(styles, start, key=_end) : bisect_left(styles, end, key=_start)]

    def citations_in(self, start: int, end: int) -> Sequence[CitationMark]:
        """The citation marks that start in a stretch."""
        marks = self.citations
        return marks[bisect_left(marks, start, key=_start) : bisect_left(marks, end, key=_start)]

    def shows_anything(self, start: int, end: int) -> bool:
        """Whether a stretch is more than markup and space."""
        for number in range(bisect_right(self._edits, start, key=_end), len(self._edits)):
            edit = self._edits[number]
            if edit.start >= end or self.text[start : max(edit.start, start)].strip():
                break
            if edit.start < start or edit.end > end:
                return bool(self.prose(start, end).text.strip())
            if (edit.text if edit.prose is None else edit.prose).strip():
                return True
            start = edit.end
        return bool(self.text[start:end].strip())

    def _is_visible(self, block: Block) -> bool:
        return any(self.shows_anything(*span) for span in block.cells or [(block.start, block.end)])

    def _edited(self, start: int, end: int, as_prose: bool) -> Rendered:
        text, edits = self.text, self._edits
        shown = Rendered.raw(text, start, end)
        if edits := edits[bisect_right(edits, start, key=_end) : bisect_left(edits, end, key=_start)]:
            pieces: list[str] = []
            starts: list[int] = []
            ends: list[int] = []
            position = start
            for edit in (*edits, Edit(end, end)):
                if edit.start < start or edit.end > end:
                    cut_off = Span(max(edit.start, start), min(edit.end, end))
                    if any(map(str.isalnum, text[cut_off.start : cut_off.end])):
                        continue
                    edit = Edit(*cut_off)
                new = edit.prose if as_prose and edit.prose is not None else edit.text
                if edit.is_latex and not as_prose:
                    new = maths.to_unicode(new) or text[edit.start : edit.end]
                pieces += (text[position : edit.start], new)
                starts += (*range(position, edit.start), *[edit.start] * len(new))
                ends += (*range(position + 1, edit.start + 1), *[edit.end] * len(new))
                position = edit.end
            shown = Rendered("".join(pieces), starts, ends)
        if not self._styles:
            return shown
        styles = (Styled(*shown.to_shown(a, b), style) for a, b, style in self.styles_in(start, end))
        return Rendered(
            shown.text, shown.starts, shown.ends, [each for each in styles if each.start < each.end]
        )


def has_markup(text: str) -> bool:
    """Whether a text may be anything but plain paragraphs. This is many times quicker than parsing it."""
    if not text.isprintable():  # The tests below know only spaces and newlines.
        text = _ODD_SPACE.sub(_plain_space, text)
    return (
        may_have_notation(text)
        or has_inline_marks(text)
        or has_block_marks(text)
        or bool(find_set_aside(text))
    )


@lru_cache(64)
def parse_text(text: str) -> ParsedText:
    """Read the markup of a model's text, in time linear in its length. Any thread may call it."""
    return _parse(text, find_set_aside(text))


@lru_cache(16)
def parse_source(text: str) -> ParsedText:
    """Read the markup of a paper's text. It may quote `</think>` or `[SEP]`, so nothing is set aside."""
    return _parse(text, ())


def _parse(text: str, set_aside: Sequence[SetAside]) -> ParsedText:
    found = read_notation(_ODD_SPACE.sub(_plain_space, text), set_aside)
    masked = found.masked()
    blocks = find_blocks(text, masked, found.boundaries, found.cell_breaks)
    for block in blocks:
        for start, end in block.cells or [Span(block.start, block.end)] * (block.kind != "rule"):
            read_inline(found, masked, start, end)
        if block.kind != "paragraph" or block.depth or text[block.start - 2 : block.start].strip() == ">":
            indents = _LINE_INDENT.finditer(masked, block.start, block.end)
            found.edits += (Edit(indent.start() + 1, indent.end()) for indent in indents)
    return ParsedText(text, set_aside, blocks, found)


def readable(text: str, is_source: bool = False) -> str:
    """A text as its reader sees it, without styles."""
    return (parse_source if is_source else parse_text)(text).render().text if has_markup(text) else text


def _plain_space(match: re.Match[str]) -> str:
    """A space or a newline for any other blank, so that the passes need know no others."""
    ends_line = match[0] in "\r\f\u2028\u2029" and not match.string.startswith("\r\n", match.start())
    return "\n" if ends_line else " "


def _layout_edits(text: str, blocks: Sequence[Block]) -> Iterator[Edit]:
    """What shows between blocks and between cells: line breaks, indents, bullets and bars."""
    above: Block | None = None
    for block in blocks:
        gap = Span(above.end if above else 0, block.start)
        is_close = above and (block.cells if above.cells else block.depth and block.marker and above.depth)
        line_breaks = "" if not above else "\n" if is_close else "\n\n"
        indent = "  " * (min(block.depth, _MAX_SHOWN_DEPTH) - bool(block.marker))
        marker = f"[{block.marker}] " if block.kind == "entry" else f"{block.marker} " * bool(block.marker)
        if gap.start < gap.end:
            yield Edit(*gap, line_breaks + indent + marker)
        if block.kind == "rule":
            yield Edit(block.start, block.end, _RULE)
        yield from (Edit(left.end, right.start, CELL_SEPARATOR) for left, right in pairwise(block.cells))
        above = block
    yield Edit(above.end if above else 0, len(text))


def _apart(edits: Sequence[Edit]) -> list[Edit]:
    """Edits in order, without those that are empty or start inside another. Of two alike, the later stays."""
    kept: list[Edit] = []
    for edit in reversed(sorted(edits, key=lambda edit: (-edit.start, edit.end))):  # noqa: C413 (for ties)
        if edit.start < edit.end and (not kept or kept[-1].end <= edit.start):
            kept.append(edit)
    return kept


def _merged(styles: Iterable[Styled]) -> dict[Style, list[Styled]]:
    """For each style, its stretches in order, with those that overlap as one."""
    merged: dict[Style, list[Styled]] = defaultdict(list)
    for each in sorted(styles):
        same = merged[each.style]
        if same and each.start < same[-1].end:
            same[-1] = same[-1]._replace(end=max(same[-1].end, each.end))
        else:
            same.append(each)
    return dict(merged)
