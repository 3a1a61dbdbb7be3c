"""An output as blocks: each claim keyed by its number, and the context around the claims in a quieter tone.

It takes the claims as they are stored, whoever cut them.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from sciread.records.outputs import Output, Span
from sciread.screens.widgets.text_block import TextBlock
from sciread.screens.widgets.typesetting import Paragraph, Part, Typesetter, block_of, nothing_to_show
from sciread.text.markup.rendered import Rendered

CONTEXT = "context"
"""The key of the blocks that are no claim's."""
_MAX_RUN_IN_CHARACTERS = 60
"""Context that is no longer than this shares the first line of the claim that follows it."""
_WORTH_SHOWING = re.compile(r"[^\s!-/:-@\[-`{-~–—…“”‘’。，；]")
_END_OF_ITEM = re.compile(r"[.,;:)]*(?: (?:and|or)\b)?")
_BLANK = TextBlock()


class ClaimLayout(NamedTuple):
    """The blocks of an output."""

    blocks: Sequence[TextBlock]
    last_blocks: Mapping[int, int]
    """For the last block of each claim, by its place in `blocks`, that claim's number."""
    headers: Mapping[int, Span]
    """The header of each claim that is a table's row."""


class _Share(NamedTuple):
    """What a paragraph has of a claim."""

    words: Rendered
    claim: int


def lay_out_claims(output: Output, indent: int, raw: bool = False) -> ClaimLayout:
    """An output's blocks, which are kept, so any thread can make them ahead of need."""
    if not output.text.strip():
        return ClaimLayout([TextBlock(nothing_to_show(output.text), "muted", indent=1)], {}, {})
    return _lay_out(output.text, output.claims, indent, raw)


@lru_cache(32)
def _lay_out(text: str, claims: Sequence[Span], indent: int, raw: bool) -> ClaimLayout:
    setter = Typesetter(text, raw)
    shares: dict[int, list[_Share]] = defaultdict(list)
    groups: list[tuple[int, bool, list[TextBlock]]] = []
    """A stored offset, whether a blank line belongs above it, and the blocks that start there."""
    headers: dict[int, Span] = {}
    set_aside = setter.parsed.set_aside if setter.parsed else ()
    reasoning = [Span(start, end) for start, end, kind in set_aside if kind == "reasoning"]
    for number, claim in enumerate(claims, 1):
        is_shown = False
        for place in setter.overlapping(*claim):
            paragraph = setter.paragraphs[place]
            if (words := setter.words(paragraph, *claim, flow=True).stripped()).text:
                is_shown = True
                shares[place].append(_Share(words, number))
                if paragraph.header:
                    headers.setdefault(number, paragraph.header)
        for start, end in _cut_off_reasoning(reasoning, claim) or ([] if is_shown else [claim]):
            block = block_of([(_as_stored(text, start, end), "")], TextBlock(key=number, indent=indent))
            groups.append((start, text[max(start - 2, 0) : start] == "\n\n", [block]))
    for place, paragraph in enumerate(setter.paragraphs):
        own = sorted(shares[place], key=lambda share: share.words.starts[0])
        groups.append(
            (paragraph.block.start, paragraph.is_spaced, _paragraph_blocks(setter, paragraph, own, indent))
        )
    blocks = list(_stacked(sorted(groups, key=lambda group: group[0]), raw))
    last = {block.key: place for place, block in enumerate(blocks) if isinstance(block.key, int)}
    return ClaimLayout(
        blocks or [TextBlock(nothing_to_show(text), "muted", indent=1)],
        {place: number for number, place in last.items()},
        headers,
    )


def _cut_off_reasoning(reasoning: Sequence[Span], claim: Span) -> list[Span]:
    """The reasoning that a claim has in part, as one that was cut elsewhere may. It is judged, so it is shown."""
    return [
        Span(max(start, claim.start), min(end, claim.end))
        for start, end in reasoning
        if start < claim.start < end or start < claim.end < end
    ]


def _as_stored(text: str, start: int, end: int) -> Rendered:
    words = Rendered.raw(text, start, end)
    words = words.stripped() if words.text.strip() else words
    return replace(words, text=words.text.replace("\n", " "))


def _stacked(groups: Sequence[tuple[int, bool, list[TextBlock]]], raw: bool) -> Iterator[TextBlock]:
    """The blocks with blank lines between them. Context leads on, so only a heading has one after context."""
    seen: set[object] = set()
    above: TextBlock | None = None
    for _, is_spaced, blocks in groups:
        if (
            blocks
            and above
            and is_spaced
            and (raw or above.key != CONTEXT or _is_bold(blocks[0]) > _is_bold(above))
        ):
            yield _BLANK
        for above in blocks:
            yield _continued(above) if above.key in seen else above
            seen.add(above.key)


def _is_bold(block: TextBlock) -> bool:
    return (0, len(block.text), "bold") in block.highlights


def _continued(block: TextBlock) -> TextBlock:
    narrow = block.narrow and (block.narrow[0], _continued(block.narrow[1]))
    return replace(block, is_continued=True, narrow=narrow)


def _paragraph_blocks(
    setter: Typesetter, paragraph: Paragraph, shares: Sequence[_Share], indent: int
) -> list[TextBlock]:
    """A block for each claim in a paragraph. The context beside a claim runs into its block."""
    block, context = paragraph.block, TextBlock(tone="muted", key=CONTEXT, indent=indent)
    if block.cells and len(shares) < 2:
        return [setter.row(paragraph, TextBlock(key=shares[0].claim, indent=indent) if shares else context)]
    made: list[tuple[TextBlock, list[Part]]] = []
    position = block.start
    for share in [*shares, None]:
        gap = setter.words(paragraph, position, share.words.starts[0] if share else block.end)
        lead: list[Part] = []
        if gap.text.strip() and (setter.parsed is None or not shares or _WORTH_SHOWING.search(gap.text)):
            tail, middle, head = _split_context(gap, follows_claim=bool(made), leads_claim=bool(share))
            if tail.text.strip():
                made[-1][1].append((tail, "muted"))
            if middle.text.strip():
                made.append((context, [(middle, "muted")]))
            lead = [(head, "muted")] if head.text else []
        if share:
            made.append((TextBlock(key=share.claim, indent=indent), [*lead, (share.words, "")]))
            position = max(position, share.words.ends[-1])
    return [setter.placed(paragraph, parts, like, opens=not n) for n, (like, parts) in enumerate(made)]


def _split_context(
    gap: Rendered, follows_claim: bool, leads_claim: bool
) -> tuple[Rendered, Rendered, Rendered]:
    """Context as what ends the line of the claim before it, what has lines of its own, and what starts the next."""
    text, tail_end = gap.text, 0
    if follows_claim and (leads_claim and "\n" not in text):
        tail_end = match.end() if (match := _END_OF_ITEM.match(text)) else 0
    elif follows_claim:
        tail_end = len(text.partition("\n")[0])
    head_start = max(text.rfind("\n") + 1, tail_end) if leads_claim else len(text)
    if len(text) - head_start > _MAX_RUN_IN_CHARACTERS:
        head_start = len(text)
    middle = text[tail_end:head_start]
    shares_line = follows_claim and "\n" not in text
    start = tail_end + len(middle) - len(middle.lstrip(None if shares_line else "\r\n"))
    head_indent = len(text[head_start:]) - len(text[head_start:].lstrip()) if shares_line else 0
    return (
        gap.part(0, tail_end),
        gap.part(start, max(start, tail_end + len(middle.rstrip()))),
        gap.part(head_start + head_indent, len(text)),
    )
