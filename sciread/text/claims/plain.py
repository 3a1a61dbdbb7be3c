"""The cut of `--split plain`: an output's sentences, and one claim for each item of a list.

Label sheets name claims by their numbers in this cut, so it must never change.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from sciread.records.outputs import Span
from sciread.text.claims.inline_lists import ITEM_SEPARATOR, inline_lists
from sciread.text.sentences import lines, split_sentences, trim

_SECTION = (
    r"(?:introduction|abstract|summary|background|motivation|related work|overview|methods?|results|"
    r"discussion|conclusions?|(?:(?:main|key|our) )?contributions|tl;?dr|"
    r"(?P<references>references|bibliography))"
)
_SECTION_TITLE = re.compile(rf"[#*_ ]{{0,9}}(?:(?:\d{{1,2}}|[IVX]{{1,4}})\.? )?{_SECTION}[*_: ]{{0,5}}", re.I)
_SUBSECTION = re.compile(r"\d(?:\.\d{1,2}){1,2}\.? +[A-Z][a-z]*(?: [^\W\d][\w-]*){0,7}")
_HEADING = re.compile(r"#{1,6}\s+[^\s\d]|#{2,6}\s*\S|#\s+\d[\d.]*\s+[A-Z]|\\(?:sub)*section\*?\{[^{}]*\}\Z")
_EMPHASISED = re.compile(r"(?:\d{1,2}\. )?(\*\*|__)[^*_]{1,80}(?<![.!。])\1:?")
_PREAMBLE = re.compile(
    r"(?:(?:sure|certainly|of course|okay|absolutely)[!,.] *)?"
    r"(?:(?:here|below)(?: is|['’]s| are) [^.!?]{0,120}?"
    r"\b(?:introduction|abstract|summary|contributions|tl;?dr)\b[^.!?]{0,120}:)?",
    re.I,
)
"""What a chat model says before it begins."""
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_FENCE = re.compile(r"(?:```|~~~)[\w-]*")
_BULLET = re.compile(
    r"(?:[-*+–—]\s+|[•‣◦▪●■·・]\s*|\\item\s+|\(?(?:[a-h]|[ivx]{1,4})\)\s+|\(\d{1,2}\)\s+"
    r"|(?P<number>\d{1,2})(?:[.)]\s+|[、．](?!\d)))(?=\S)"
)
_WORDED = re.compile(r"[^\W_]")
_MAX_HEADING_CHARS = 200


class _Block(NamedTuple):
    """A stretch of prose, or one item of a list."""

    span: Span
    is_item: bool


def split_plain_claims(text: str) -> tuple[Span, ...]:
    """The claims of an output, in order. Headings, rules and list markers belong to none."""
    claims: list[Span] = []
    for (start, end), is_item in _blocks(text):
        block = text[start:end]
        pieces = _item_claims(block) if is_item else _prose_claims(block)
        claims += [Span(start + left, start + right) for left, right in pieces] if start else pieces
    return tuple(span for span in claims if _WORDED.search(text, *span))


def _is_heading(line: str, underlined: bool, is_last: bool) -> bool:
    if len(line) > _MAX_HEADING_CHARS:
        return False
    if _HEADING.match(line):
        return True
    if underlined and line[-1] not in ".!?。" and not _BULLET.match(line):
        return True
    return not is_last and any(each.fullmatch(line) for each in (_SECTION_TITLE, _SUBSECTION, _EMPHASISED))


def _blocks(text: str) -> Iterator[_Block]:
    """The prose and the list items of a text, in order. Each line of a reference list is an item."""
    rows = list(lines(text))
    block: Span | None = None
    is_item = in_references = False
    item_number = 0
    for index, ((start, end), opens_paragraph) in enumerate(rows):
        line = text[start:end]
        is_last, underlined = index + 1 == len(rows), False
        if not is_last:
            below, after_blank_line = rows[index + 1]
            # A rule after a blank line underlines nothing.
            underlined = not after_blank_line and bool(_UNDERLINE.fullmatch(text, below.start, below.end))
        is_preamble = index == 0 and not is_last and bool(_PREAMBLE.fullmatch(line))
        heading = is_preamble or _is_heading(line, underlined, is_last)
        skipped = heading or _FENCE.fullmatch(line) or not _WORDED.search(line)
        bullet = _BULLET.match(line)
        if bullet and bullet["number"]:
            # "as in Table\n3. We" is a wrapped line, not the third item of a list.
            number = int(bullet["number"])
            if opens_paragraph or block is None or is_item or number in (1, item_number + 1):
                item_number = number
            else:
                bullet = None
        if block and not (skipped or bullet or opens_paragraph or in_references):
            indented = text[start - 1] in " \t"
            if not is_item or indented or line[0].islower() or text[block.end - 1] in ",:":
                block = Span(block.start, end)
                continue
        if block:
            yield _Block(block, is_item)
        if heading:
            title = _SECTION_TITLE.fullmatch(line)
            in_references = bool(title and title["references"])
        is_item = bool(bullet) or in_references
        if bullet and _opens_inline_list(line):
            bullet, is_item = None, False  # "(1) ... (2) ..." on one line.
        block = None if skipped else Span(start + (bullet.end() if bullet else 0), end)
    if block:
        yield _Block(block, is_item)


def _item_claims(item: str) -> list[Span]:
    """The claims of a list item: one, unless its line holds further bullets."""
    return [trim(item, *match.span()) for match in re.finditer("[^•]+", item)]


def _opens_inline_list(line: str) -> bool:
    return any(run[0].start == 0 for run in inline_lists(line, split_sentences(line)))


def _prose_claims(text: str) -> list[Span]:
    """The claims of a stretch of prose: its sentences, and the items of its inline lists.

    Words that lead into a list within a sentence stay with its first item.
    """
    sentences = split_sentences(text)
    lists = inline_lists(text, sentences)
    if not lists and "•" not in text:
        return sentences
    starts = [sentence.start for sentence in sentences]

    def sentence_at(position: int) -> Span:
        return sentences[bisect_right(starts, position) - 1]

    items: list[Span] = []
    covered: list[Span] = []
    for markers in lists:
        lead_in = sentence_at(markers[0].start).start
        if covered and lead_in < covered[-1].end:
            continue
        first_start = markers[0].end if lead_in == markers[0].start else lead_in
        item_starts = [first_start, *(marker.end for marker in markers[1:])]
        for item_start, next_marker in zip(item_starts, markers[1:], strict=False):
            separator = ITEM_SEPARATOR.search(
                text, max(item_start, next_marker.start - 24), next_marker.start
            )
            items.append(Span(item_start, separator.start() if separator else next_marker.start))
        items.append(Span(item_starts[-1], sentence_at(item_starts[-1]).end))
        covered.append(Span(lead_in, items[-1].end))
    lead_ins = [span.start for span in covered]
    for start, end in sentences:
        index = bisect_right(lead_ins, start) - 1
        if index < 0 or covered[index].end <= start:
            items += (Span(start + left, start + right) for left, right in _item_claims(text[start:end]))
    return [trim(text, *item) for item in sorted(items)]
