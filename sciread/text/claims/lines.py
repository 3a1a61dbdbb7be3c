"""A parsed text as lines of prose: the units that are each a heading, an item, an entry or some sentences."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from sciread.records.outputs import Span
from sciread.text.claims.grammar import has_subject_and_verb, is_title_case, is_whole_sentence
from sciread.text.claims.inline_lists import ITEM_SEPARATOR, inline_lists
from sciread.text.markup.parsing import ParsedText
from sciread.text.markup.rendered import Rendered
from sciread.text.markup.structure import Block
from sciread.text.sentences import split_sentences, trim, unwrapped_lines

_OWN_LINE = re.compile(
    r"\n[ \t]*(?=\[[^\[\]\n]{1,60}\]:?\s+[^\sa-z,.;]|\[\d+\]:? +http|[A-Z][\w'’-]+, [A-Z]\.[^\n]{0,200}\(\d{4})"
)
"""Before a line that starts as an entry of a reference list does."""
_NUMBERED_LINE = re.compile(r"\n *\[\d+\] ")
_LATEX_WRAP = re.compile(r"^.{25,200}(?<=[a-z,])\r?\n", re.M)
_REMARK = re.compile(r"((?: ?(?:\([^()]{1,50}(?<![.!?])\)|\[[\d,; –-]{1,40}\]))++[.,;]?)? *(?:[-–—] +|\Z)")
_ONLY_CITATIONS = re.compile(r"(?:\[[\d,; –-]+\]|[\W_])*+")
_BULLET = re.compile(r"[•‣◦▪●]")


@dataclass(frozen=True, slots=True)
class Line:
    """A line, or several that were only wrapped."""

    prose: Rendered
    block: Block
    opens_block: bool
    is_item: bool
    """Whether it follows a bullet or a number."""
    depth: int
    """How many lists it lies in."""

    @property
    def text(self) -> str:
        return self.prose.text

    @property
    def is_numbered(self) -> bool:
        """Whether its block is an item whose marker starts with a digit or a letter."""
        return self.block.marker[:1].isalnum()

    @property
    def span(self) -> Span:
        return self.prose.to_stored(0, len(self.prose.text))


def read_lines(parsed: ParsedText) -> list[Line]:
    """The lines of a text, in order. A table's row, a block of code and an entry are one each."""
    lines: list[Line] = []
    for block in parsed.blocks:
        prose = parsed.prose(block.start, block.end).stripped()
        is_whole = block.kind not in ("paragraph", "item", "heading") or "\n" not in prose.text
        for number, span in enumerate(
            [Span(0, len(prose.text))] if is_whole else _line_spans(prose, parsed.is_latex)
        ):
            is_item = block.kind == "item" and not number
            lines.append(
                Line(
                    prose if is_whole else _part(parsed, prose, *span),
                    block,
                    not number,
                    is_item,
                    block.depth,
                )
            )
    return lines


def _part(parsed: ParsedText, prose: Rendered, start: int, end: int) -> Rendered:
    """`prose.part`, without going through all the styles of a long paragraph for each of its lines."""
    return parsed.prose(*prose.to_stored(start, end)).stripped() if prose.styles else prose.part(start, end)


def _joined(wrapped: re.Match[str]) -> str:
    """A line with a space for its line break, which is all that it means in LaTeX, unless it is a title."""
    return wrapped[0] if is_title_case(wrapped[0]) else wrapped[0].rstrip().ljust(len(wrapped[0]))


def _line_spans(prose: Rendered, is_latex: bool) -> Iterator[Span]:
    """Lines end where they were not wrapped, before an entry, and around one that is bold from its start."""
    text = _LATEX_WRAP.sub(_joined, prose.text) if is_latex else prose.text
    breaks = {match.start() for match in _OWN_LINE.finditer(text)}
    if (
        len(breaks) == 1
        and text[min(breaks) - 1].islower()
        and text.rfind("\n", 0, min(breaks)) < min(breaks) - 30
    ):
        breaks = set()  # A citation that was wrapped onto the next line.
    if breaks:
        breaks |= {match.start() for match in _NUMBERED_LINE.finditer(text, min(breaks))}
    for start, end, style in prose.styles:
        opens_line = style == "bold" and text[start - 1 : start] in "\n"
        if (
            opens_line
            and text[end : end + 4].lstrip(": ")[:1] == "\n"
            and not text[end : end + 5].strip()[:1].islower()
        ):
            breaks |= {start, text.index("\n", end)}
        elif opens_line and ":" in text[end - 1 : end + 1]:
            breaks.add(start)
    for start, end in pairwise(sorted({0, *breaks, len(text)})):
        yield from (Span(start + left, start + right) for left, right in unwrapped_lines(text[start:end]))


def split_at_items(parsed: ParsedText, line: Line) -> Iterator[Line]:
    """A line as the items of the lists within it, if it has any, with the text that leads to them."""
    markers = item_markers(line.text)
    if not markers:
        yield line
        return
    is_sibling = line.is_item and not line.text[: markers[0].start].rstrip().endswith(":")
    depth = line.depth + (not is_sibling)
    edges = [0, *(offset for marker in markers for offset in marker), len(line.text)]
    for number, pair in enumerate(zip(edges[::2], edges[1::2], strict=True)):
        start, end = trim(line.text, *pair)
        if start < end and number:
            yield replace(
                line,
                prose=_part(parsed, line.prose, start, end),
                opens_block=False,
                is_item=True,
                depth=depth,
            )
        elif start < end:
            yield replace(line, prose=_part(parsed, line.prose, start, end))


def item_markers(text: str) -> list[Span]:
    """Where to cut a line into items: each marker, with the "; and" before it.

    "We ask (i) where moss grows and (ii) why" stays one claim, since its items say nothing by themselves.
    """
    bullets = [Span(*match.span()) for match in _BULLET.finditer(text)] if not text.isascii() else []
    markers = bullets or [each for run in inline_lists(text) if _has_own_sentences(text, run) for each in run]
    cuts: list[Span] = []
    for start, end in markers:
        separator = ITEM_SEPARATOR.search(text, max(cuts[-1].end if cuts else 0, start - 24), start)
        cuts.append(Span(separator.start() if separator else start, end))
    return cuts


def _has_own_sentences(text: str, markers: list[Span]) -> bool:
    def is_after_stop(marker: Span, stops: str) -> bool:
        return text[max(marker.start - 4, 0) : marker.start].rstrip()[-1:] in stops

    if not is_after_stop(markers[0], ".:!?。："):
        return False
    if all(is_after_stop(marker, ".!?。") for marker in markers[1:]):
        return True
    ends = [*(marker.start for marker in markers[1:]), markers[-1].end + 400]
    items = (text[marker.end : end] for marker, end in zip(markers, ends, strict=True))
    return all(has_subject_and_verb(item[slice(*split_sentences(item + " .")[0])]) for item in items)


def is_wordless(sentence: str) -> bool:
    """Whether a sentence has nothing but citations and marks."""
    return not sentence[:1].isalnum() and _ONLY_CITATIONS.fullmatch(sentence) is not None


def sentences_of(text: str) -> list[Span]:
    """The sentences of one line. A list's "2." ends none, and a remark in brackets stays with what it is about."""
    text = text.replace("\n", " ").replace("\r", " ")
    for run in inline_lists(text) if " 2. " in text else ():
        characters = list(text[run[0].start : run[-1].end])
        for start, end in run:
            characters[start - run[0].start : end - run[0].start] = text[start:end].replace(".", ")")
        text = text[: run[0].start] + "".join(characters) + text[run[-1].end :]
    sentences: list[Span] = []
    for start, end in split_sentences(text):
        remark = _REMARK.match(text, start, end) if sentences and text[start] in "([-–—" else None
        if remark and not is_whole_sentence(text[remark.end() : end]):
            sentences[-1], start = Span(sentences[-1].start, end), end
        elif remark:
            if remark[1]:
                sentences[-1] = Span(sentences[-1].start, remark.end(1))
            start = remark.end()
        if start < end:
            sentences.append(Span(start, end))
    return sentences
