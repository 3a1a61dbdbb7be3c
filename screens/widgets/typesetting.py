"""A stored text as blocks: as its reader would see it, or raw."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import compress, pairwise, zip_longest
from typing import NamedTuple

from rich.cells import cell_len

from sciread.records.outputs import Span
from sciread.screens.widgets.text_block import Highlight, TextBlock
from sciread.text.display import one_line, printable
from sciread.text.markup.parsing import CELL_SEPARATOR, has_markup, parse_source, parse_text, readable
from sciread.text.markup.rendered import Rendered
from sciread.text.markup.structure import Block, Styled
from sciread.text.sentences import unwrapped_lines

Part = tuple[Rendered, str]
"""Some words of a block, and the tone that lies over their styles, if any."""
_RAW_PARAGRAPH = re.compile(r"^[^\S\n]*+\S.*(?:\n[^\S\n]*+\S.*)*+", re.M)
_LINE_BREAK = re.compile(r"(?<![^\S\n])[^\S\n]*+\n\s*+")
_NUMBER = re.compile(r"[-+−<>≈~$]? ?\d[\d.,]*(?: ?± ?[\d.]+)? ?[%×kKMB]?|[-–—]|")
_MAX_LIST_INDENT = 12
_MAX_MARKER_WIDTH = 5
_MAX_TABLE_WIDTH = 400
_MAX_STACKED_CELLS = 4
_MAX_RUN_IN_CELL = 20
"""Where a table is too wide for its pane each cell gets a line, unless they are many and this short."""


class Paragraph(NamedTuple):
    """A block of a text, with where it stands."""

    block: Block
    indent: int = 0
    marker: str = ""
    """Its bullet or number, with a space, if that fits in its indent."""
    label: str = ""
    """A longer one, which runs into its text."""
    is_spaced: bool = False
    """Whether a blank line belongs above it."""
    header: Span | None = None
    """A row's header."""


class Typesetter:
    """Makes blocks of any stretch of one stored text."""

    def __init__(self, text: str, raw: bool = False, is_source: bool = False) -> None:
        self.text = text
        self.parsed = None if raw else (parse_source if is_source else parse_text)(text)
        """None in the raw view."""
        if self.parsed:
            self.paragraphs = list(_paragraphs(text, self.parsed.blocks))
        else:
            spans = (match.span() for match in _RAW_PARAGRAPH.finditer(text))
            self.paragraphs = [Paragraph(Block("paragraph", *span), is_spaced=True) for span in spans]
        self._rows: dict[int, _Row] = {}
        for table in _tables([paragraph.block for paragraph in self.paragraphs]):
            cells = [[self.shown(*cell, flow=True).stripped() for cell in row.cells] for row in table]
            self._rows |= zip((row.start for row in table), _set_table(table, cells), strict=True)

    def overlapping(self, start: int, end: int) -> range:
        """The numbers of the paragraphs that have any of a stored stretch."""
        return range(
            bisect_right(self.paragraphs, start, key=lambda paragraph: paragraph.block.end),
            bisect_left(self.paragraphs, end, key=lambda paragraph: paragraph.block.start),
        )

    def shown(self, start: int, end: int, flow: bool = False) -> Rendered:
        """A stretch, which may show as nothing. Wrapped lines are joined, and with `flow` all lines."""
        if self.parsed is None or start >= end:
            return Rendered.raw(self.text, start, max(start, end))
        shown = self.parsed.render(start, end)
        if len(shown.text) == end - start and not self.parsed.shows_anything(start, end):
            return Rendered.raw(self.text, start, start)  # Only markup, which `render` gives as it is.
        return _flowed(shown, flow) if "\n" in shown.text else shown

    def words(self, paragraph: Paragraph, start: int, end: int, flow: bool = False) -> Rendered:
        """The share that a paragraph has in a stretch. Code keeps its lines."""
        block = paragraph.block
        start, end = max(start, block.start), min(end, block.end)
        if self.parsed and block.kind == "code":
            return self.parsed.render(start, end) if start < end else self.shown(start, end)
        return self.shown(start, end, flow)

    def placed(self, paragraph: Paragraph, parts: Sequence[Part], like: TextBlock, opens: bool) -> TextBlock:
        """Some words of a paragraph, in a block with the tone, key and indent of `like`.

        The block that `opens` the paragraph has its marker.
        """
        if opens and paragraph.label:
            parts = [(Rendered.added(paragraph.label, parts[0][0].to_stored(0, 0).start), "muted"), *parts]
        return block_of(parts, like, paragraph.indent, paragraph.marker if opens else "")

    def row(self, paragraph: Paragraph, like: TextBlock) -> TextBlock:
        """A table's row in aligned columns, or with their names where the table is too wide for the pane."""
        aligned, width, named = self._rows[paragraph.block.start]
        narrow = self.placed(paragraph, named, like, opens=True)
        if not aligned:
            return narrow
        return replace(self.placed(paragraph, aligned, like, True), narrow=(narrow.indent + width, narrow))


def block_of(parts: Sequence[Part], like: TextBlock, indent: int = 0, marker: str = "") -> TextBlock:
    """A block with these words, and with the tone and key of another, from which it is indented further."""
    whole = parts[0][0] if len(parts) == 1 else Rendered.joined([words for words, _ in parts if words.text])
    highlights = [Highlight(a, b, "bold" if style == "heading" else style) for a, b, style in whole.styles]
    position = 0
    for words, tone in parts:
        if tone and words.text:
            highlights.append(Highlight(position, position + len(words.text), tone))
        position += len(words.text)
    if not isinstance(whole.starts, range):  # A tenth of the memory, and nothing for the collector to visit.
        whole = Rendered(whole.text, array("i", whole.starts), array("i", whole.ends))
    return TextBlock(whole.text, like.tone, like.key, like.indent + indent, highlights, (), marker, whole)


@lru_cache(2)
def typesetter_of(text: str) -> Typesetter | None:
    """The typesetter of a source that a reader sees otherwise than it is stored, else None."""
    return Typesetter(text, is_source=True) if has_markup(text) and not parse_source(text).is_plain else None


def text_blocks(
    text: str,
    key: Hashable = None,
    *,
    raw: bool = False,
    tone: str = "plain",
    indent: int = 0,
    within: Span | None = None,
) -> list[TextBlock]:
    """A text that has no claims, or a stretch of it. Plain prose is one block, with its lines as they are."""
    like = TextBlock(tone=tone, key=key, indent=indent)
    return _set_text(text, None if raw else typesetter_of(text), like, within or Span(0, len(text)))


@lru_cache(32)
def output_blocks(text: str, key: Hashable, raw: bool) -> list[TextBlock]:
    """An output as running text, without its reasoning unless `raw`."""
    setter = None if raw else Typesetter(text)
    blocks = _set_text(text, setter, TextBlock(key=key, indent=1), Span(0, len(text))) if text.strip() else []
    return blocks or [TextBlock(nothing_to_show(text), "muted", indent=1)]


def nothing_to_show(text: str) -> str:
    """What stands in for an output that shows no words."""
    return (
        "The output has only reasoning or markup. Press R to see it."
        if text.strip()
        else "The output is empty."
    )


def _set_text(text: str, setter: Typesetter | None, like: TextBlock, within: Span) -> list[TextBlock]:
    start, end = within
    if setter is None:
        return [block_of([(Rendered.raw(text, start, start + len(text[start:end].rstrip())), "")], like)]
    blocks: list[TextBlock] = []
    for number in setter.overlapping(start, end):
        paragraph = setter.paragraphs[number]
        block = paragraph.block
        if blocks and paragraph.is_spaced:
            blocks.append(TextBlock())
        if block.cells and start <= block.start and block.end <= end:
            blocks.append(setter.row(paragraph, like))
        elif (words := setter.words(paragraph, start, end)).text.strip():
            own = replace(like, tone=_TONES_OF_KINDS[block.kind]) if block.kind in _TONES_OF_KINDS else like
            words = words if block.kind == "code" else words.stripped()
            blocks.append(setter.placed(paragraph, [(words, "")], own, opens=start <= block.start))
    return blocks


_TONES_OF_KINDS = {"heading": "heading", "rule": "frame"}


def title_line(text: str, limit: int | None = None, raw: bool = False) -> str:
    """A title or another short text on one line, without its markup."""
    return one_line(text if raw else readable(text, is_source=True) or text, limit)


def _flowed(shown: Rendered, all_lines: bool) -> Rendered:
    """With a space for each line break that only wraps. A formula that has a line to itself keeps it."""
    text = shown.text
    kept = set() if all_lines else {start for start, _ in unwrapped_lines(text)}
    for start, end, style in shown.styles:
        if (
            style == "maths"
            and text[start - 1 : start] in "\n"
            and text[end : end + 2].strip(".,")[:1] in "\n"
        ):
            kept |= {start, end + 1, end + 2}
    characters, starts, ends = list(text), list(shown.starts), list(shown.ends)
    dropped: list[int] = []
    for match in _LINE_BREAK.finditer(text):
        start, end = match.span()
        if end not in kept and (all_lines or (start and end < len(text))):
            characters[start:end] = [" ", *[""] * (end - start - 1)]
            dropped += range(start + 1, end)
    if dropped:
        starts, ends = list(compress(starts, characters)), list(compress(ends, characters))
    styles = [
        Styled(a - bisect_left(dropped, a), b - bisect_left(dropped, b), style)
        for a, b, style in shown.styles
    ]
    return Rendered("".join(characters), starts, ends, styles)


def _paragraphs(text: str, blocks: Sequence[Block]) -> Iterator[Paragraph]:
    """The blocks with their indents. An item hangs from its marker, and a list within it starts under its text."""
    indents: list[int] = []
    """Where the text starts in each open list."""
    header: Span | None = None
    for above, block in zip([None, *blocks], blocks, strict=False):
        marker = one_line(f"[{block.marker}]" if block.kind == "entry" else block.marker)
        marker += " " * bool(marker)
        hangs = bool(block.depth) and cell_len(marker) <= _MAX_MARKER_WIDTH
        del indents[block.depth - bool(marker and block.depth) :]
        while len(indents) < block.depth:
            width = cell_len(marker) if marker and hangs and len(indents) + 1 == block.depth else 2
            indents.append(min(indents[-1] if indents else 0, _MAX_LIST_INDENT) + width)
        if block.kind != "row":
            header = Span(block.start, block.end) if block.kind == "header" else None
        yield Paragraph(
            block,
            indents[-1] if indents else 0,
            marker if hangs else "",
            "" if hangs else marker,
            above is not None and _is_spaced(text, above, block),
            header if block.kind == "row" else None,
        )


def _is_spaced(text: str, above: Block, block: Block) -> bool:
    """Whether a blank line parts two blocks. None follows a heading, or lies within a list or a table."""
    if above.kind in ("heading", "rule") or block.kind == "rule":
        return False
    if block.kind == "heading":
        return True
    if block.kind == above.kind == "entry" or (above.cells and block.kind == "row"):
        return False
    if block.depth and (above.depth or text[above.start : above.end].rstrip("*_").endswith(":")):
        return False
    return text.count("\n", above.end, block.start) > 1 or bool(above.depth or above.cells or block.cells)


class _Row(NamedTuple):
    aligned: list[Part]
    """Empty if no pane is wide enough."""
    width: int
    named: list[Part]


def _tables(blocks: Sequence[Block]) -> Iterator[list[Block]]:
    starts = [n for n, block in enumerate(blocks) if not (n and blocks[n - 1].cells and block.kind == "row")]
    yield from (list(blocks[a:b]) for a, b in pairwise([*starts, len(blocks)]) if blocks[a].cells)


def _set_table(table: Sequence[Block], cells: Sequence[Sequence[Rendered]]) -> Iterator[_Row]:
    has_header = table[0].kind == "header"
    names = [cell.text for cell in cells[0]] if has_header else []
    texts = [[printable(cell.text) for cell in row] for row in cells]
    columns = list(zip_longest(*texts, fillvalue=""))
    widths = [max(map(cell_len, column)) for column in columns]
    is_numeric = [all(map(_NUMBER.fullmatch, column[has_header:])) for column in columns]
    width = sum(widths) + len(CELL_SEPARATOR) * (len(widths) - 1)
    for block, row, row_texts in zip(table, cells, texts, strict=True):
        aligned: list[Part] = []
        named: list[Part] = []
        row_names = names if block.kind == "row" else []
        is_stacked = row_names and (
            len(row) <= _MAX_STACKED_CELLS or max(map(len, row_texts)) > _MAX_RUN_IN_CELL
        )
        for column, (cell, text, (start, end)) in enumerate(zip(row, row_texts, block.cells, strict=True)):
            if width <= _MAX_TABLE_WIDTH:
                padding = " " * (widths[column] - cell_len(text))
                left, right = (padding, "") if is_numeric[column] else ("", padding)
                right = right + CELL_SEPARATOR if column + 1 < len(row) else ""
                aligned += [
                    (Rendered.added(left, start), ""),
                    (cell, ""),
                    (Rendered.added(right, end), "frame"),
                ]
            if text:
                name = f"{row_names[column]}: " if column < len(row_names) and row_names[column] else ""
                separator = ("\n" if is_stacked else CELL_SEPARATOR) * bool(named)
                named += [(Rendered.added(separator, start), "frame"), (Rendered.added(name, start), "muted")]
                named.append((cell, ""))
        yield _Row(aligned, width, named or [(row[0], "")])
