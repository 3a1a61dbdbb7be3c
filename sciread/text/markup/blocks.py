"""The blocks of a masked text: markdown-it finds Markdown's, and the boundaries of other notations divide them."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

from sciread.records.outputs import Span
from sciread.text.markup.findings import FILLER
from sciread.text.markup.structure import Block, BlockKind, Boundary
from sciread.text.sentences import trim

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_MARKER = r"[-*+–—](?= )|[•‣◦▪●■·・]|\(?(?:[a-h]|[ivx]{1,4}|\d{1,2})\)(?= )|(?:\d+|[a-h])[.)](?= )|\d{1,2}[、．](?!\d)"
_LINE_MARK = re.compile(rf"^ *(?:{_MARKER}|[#>|]|[-=*_:][-=*_:| ]*$)", re.M)
_ITEM = re.compile(rf"^( *)({_MARKER}) *(?=\S)", re.M)
_LETTERED_LIST = re.compile(r"^ *a\. .*\n(?:.*\n){0,3} *b\. ", re.M)
_OTHER_MARKER_IN_LINE = re.compile(r" \(?(?:2|b|ii)\) | 2\. ")
# "> 50%" is no quotation and "# of papers" no heading, and hiding the sign would change what they say.
_NO_MARK = re.compile(
    r"^( *(?:(?:[-*+]|\d{1,9}[.)]) +)?+)(?:>(?= ?[\d=.~])|#(?= (?:of |\d+(?:[^\d. ]|$| [^A-Z])))|[-+](?= \d))",
    re.M,
)
_PARAGRAPH = re.compile(r"\S(?:[^\n]*+\n(?! *\n))*+[^\n]*")
_MAX_LINE_MARKS = 40
_DEEP_LINE_MARKS = re.compile(rf"^(?: *+(?:>|[-*+](?= )|\d{{1,9}}[.)](?= ))){{{_MAX_LINE_MARKS}}}", re.M)


def has_block_marks(text: str) -> bool:
    return (_LINE_MARK.search(text) if "\n" in text else _LINE_MARK.match(text)) is not None


def find_blocks(
    text: str, masked: str, boundaries: Sequence[Boundary], cell_breaks: Sequence[Span]
) -> list[Block]:
    """The blocks of a text, in order."""
    if has_block_marks(masked):
        blocks = list(_markdown_blocks(text, _as_markdown(text, masked)))
    else:
        blocks = [Block("paragraph", *trim(masked, *match.span())) for match in _PARAGRAPH.finditer(masked)]
    if not boundaries:
        return blocks
    starts = [boundary.start for boundary in boundaries]
    pieces: list[Block] = []
    for block in blocks:
        last = pieces[-1] if pieces else block
        if last.start == last.end and last.kind != "paragraph" and block.kind == "paragraph":
            block = last._replace(start=block.start, end=block.end, cells=())  # A blank line after the mark.
        own = boundaries[bisect_left(starts, block.start) : bisect_left(starts, block.end)]
        pieces += (_trimmed(masked, piece, cell_breaks) for piece in _divided(block, own))
    return pieces


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Models indent at random, so nothing is code for its indent. "[1]: https://…" is a reference to judge.
    rules = ["code", "fence", "html_block", "reference", "inline", "text_join"]
    return MarkdownIt("commonmark").enable("table").disable(rules)


def _as_markdown(text: str, masked: str) -> str:
    """A text with each list's marker as one that Markdown takes, and with false markers masked."""
    last_number, has_letters = 0, _LETTERED_LIST.search(masked) is not None

    def rewritten(item: re.Match[str]) -> str:
        nonlocal last_number
        indent, marker, rest = item[1], item[2], item[0][item.end(2) - item.start() :]
        if not text[item.start() : item.end(1)].strip(" \t"):
            indent = text[item.start() : item.end(1)]  # A tab indents further than the space that masks it.
        if marker[0].isalpha() and marker[-1] == "." and not has_letters:
            return item[0]
        line = masked[item.end() : item.end() + 800].partition("\n")[0]
        if marker.strip("().") in ("1", "a", "i") and _OTHER_MARKER_IN_LINE.search(line):
            return indent + FILLER * len(marker) + rest  # "(1) … (2) …" is a list within a paragraph.
        if marker[:-1].isdecimal() and marker[-1] in ".)":
            # Markdown lets only a "1." interrupt a paragraph, as "see Table\n3. We" is no list.
            if len(marker) > 4:
                return indent + FILLER * len(marker) + rest
            follows, last_number = int(marker[:-1]) == last_number + 1, int(marker[:-1])
            return indent + ("1".zfill(len(marker) - 1) + marker[-1] if follows else marker) + rest
        if len(marker + rest) == 1:
            return item[0]  # "•Moss" has no room for a space. The claims are cut at it all the same.
        return indent + ("-" if marker not in "*+" else marker).ljust(len(marker + rest))

    def without_marks(match: re.Match[str]) -> str:
        return FILLER * len(match[0])

    return _NO_MARK.sub(rf"\1{FILLER}", _DEEP_LINE_MARKS.sub(without_marks, _ITEM.sub(rewritten, masked)))


def _markdown_blocks(text: str, markdown: str) -> Iterator[Block]:
    lines = markdown.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    kind: BlockKind = "paragraph"
    depth, item_line, next_line = 0, -1, 0

    def passed_over(up_to: int) -> Iterator[Block]:
        """Lines that the parser gave no block, as it does past its limit of nesting, if they have words."""
        for number in range(next_line, up_to):
            if any(map(str.isalnum, text[starts[number] : starts[number + 1]])) and lines[number].strip():
                yield Block("paragraph", *trim(markdown, starts[number], starts[number + 1] - 1), depth)

    for token in _parser().parse(markdown):
        first, after = token.map or (0, 0)
        if token.type in ("list_item_open", "list_item_close"):
            depth, item_line = depth + token.nesting, first if token.nesting > 0 else -1
        elif token.type in ("heading_open", "paragraph_open", "thead_open", "tbody_open"):
            kind = _KINDS[token.type]
        elif first < next_line or not (token.type in ("hr", "tr_open") or token.content):
            continue
        else:
            yield from passed_over(first)
            next_line, line = after, lines[first]
            start, end = trim(markdown, starts[first], starts[after] - 1)
            if token.type == "hr":
                yield Block("rule", start, end)
            elif token.type == "tr_open":
                cells = _cells(markdown, start, end)
                yield Block(kind, cells[0].start, cells[-1].end, depth, cells=cells)
            else:
                words = token.content.partition("\n")[0]
                start = starts[first] + max(line.rfind(words), 0)
                end = start + len(words) if after == first + 1 else end
                marker = _shown_marker(text[starts[first] : start], words) if item_line == first else ""
                yield Block("item" if marker and kind == "paragraph" else kind, start, end, depth, marker)
    yield from passed_over(len(lines))


_KINDS: dict[str, BlockKind] = {
    "heading_open": "heading",
    "paragraph_open": "paragraph",
    "thead_open": "header",
    "tbody_open": "row",
}


def _shown_marker(marks: str, words: str) -> str:
    """An item's marker. A dash before a bare number stays a dash, since it may be a sign."""
    marks = " ".join(marks.replace(">", " ").replace("#", " ").split())
    is_sign = marks in ("-", "+", "–") and words[:1].isdigit() and not re.search("[A-Za-z]{2}", words)
    return marks if is_sign or any(map(str.isalnum, marks)) else "•"


def _cells(masked: str, start: int, end: int) -> tuple[Span, ...]:
    start += len(masked[start:end]) - len(masked[start:end].lstrip("> "))
    bars = [start + match.start() for match in re.finditer(r"\|", masked[start:end])]
    edges = [*([start - 1] if bars[:1] != [start] else []), *bars, *([end] if bars[-1:] != [end - 1] else [])]
    return tuple(trim(masked, left + 1, right) for left, right in pairwise(edges)) or (Span(start, end),)


def _divided(block: Block, boundaries: Sequence[Boundary]) -> Iterator[Block]:
    if block.cells:
        yield block
        return
    piece = block
    for start, end, kind, depth, marker in boundaries:
        yield piece._replace(end=start)
        piece = Block(kind, end, block.end, block.depth if depth is None else depth, marker)
    yield piece


def _trimmed(masked: str, block: Block, cell_breaks: Sequence[Span]) -> Block:
    """A block without the space around it, and with its cells if it is a row of a LaTeX or HTML table."""
    if block.cells or block.kind == "code":
        return block
    start, end = trim(masked, block.start, block.end)
    if block.kind not in ("header", "row"):
        return block._replace(start=start, end=end)
    breaks = cell_breaks[bisect_left(cell_breaks, (start,)) : bisect_left(cell_breaks, (end,))]
    edges = [start, *(offset for cell_break in breaks for offset in cell_break), end]
    cells = tuple(trim(masked, *pair) for pair in zip(edges[::2], edges[1::2], strict=True))
    return block._replace(start=cells[0].start, end=cells[-1].end, cells=cells)
