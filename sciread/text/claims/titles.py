"""Headings and run-in labels: words that name what follows, and state nothing."""

import re
from typing import NamedTuple

from sciread.text.claims.grammar import (
    has_quantity,
    has_subject_and_verb,
    is_title_case,
    stands_alone,
    words_of,
)
from sciread.text.claims.lines import Line
from sciread.text.claims.talk import is_opening
from sciread.text.markup.rendered import Rendered
from sciread.text.sentences import is_abbreviation

_SECTION = re.compile(
    r"introduction|abstract|summary|background|motivation|related works?|overview|methods?|results|discussion|"
    r"conclusions?|(?:(?:main|key|our) )?contributions|tl;? ?dr|references|bibliography",
    re.I,
)
_PLACE = re.compile(rf"[\w ]{{1,20}}: +(?:{_SECTION.pattern}|(?:section|page|p\.) ?\d[^,;]{{0,60}})", re.I)
_NUMBERING = re.compile(r"(?:\d{1,2}(?:\.\d{1,2})*\.?|[IVX]{1,4}\.|[A-H]\.) +(?=[^\sa-z\d%×])")
_CITATIONS = r"(?: ?\[[\d,; –-]{1,40}\]){0,20}"
_ENDING = re.compile(rf"[.:：]?{_CITATIONS}[.:：]?{_CITATIONS}\Z")
_AFTER_LABEL = re.compile(rf"(?: ?\([^()]{{1,60}}\))?{_CITATIONS} ?(?:[:：.]|[-–—](?= )|—)?{_CITATIONS}\s*")
_PLAIN_LABEL = re.compile(r"([^\W_][^:：.!?\"“]{0,120}?)(?:: +|：)(?=\S)")
_STOPPED_LABEL = re.compile(r"([A-Z](?:[A-Za-z-]+ ){0,2}[A-Za-z-]{4,})\. +(?=[A-Z])")
_STOP = tuple(".!?。！？")
_MAX_TITLE_WORDS = 20
_MAX_PLAIN_TITLE_WORDS = 8
_MAX_LABEL_WORDS = 10


class Label(NamedTuple):
    """A run-in label, by offsets into its line."""

    end: int
    rest_start: int
    is_lead_in: bool = False


def bare(text: str) -> str:
    """A title without its number, and without the citations and the stop after it."""
    numbering = _NUMBERING.match(text)
    ending = _ENDING.search(text, max(len(text) - 200, 0))
    return text[numbering.end() if numbering else 0 : ending.start() if ending else None].strip()


def states_something(title: str) -> bool:
    """Whether words in the place of a title can be true or false."""
    title = bare(title)
    if title.endswith(("?", "？")):
        return False
    is_sentence = len(words_of(title)) > _MAX_TITLE_WORDS or "。" in title
    return is_sentence or has_quantity(title) or any(map(has_subject_and_verb, title.split(": ", 1)))


def is_place(text: str) -> bool:
    """Whether a line only says where a quotation is from: "Context: Section 2"."""
    return _PLACE.fullmatch(text) is not None and not has_subject_and_verb(text.partition(": ")[2])


def is_title(line: Line, below: Line | None) -> bool:
    """Whether a whole line has the form of a heading."""
    text, title = line.text, bare(line.text)
    if len(text) > 250 or (states_something(text) and not _is_paper_title(line, title)):
        return False
    if line.block.kind == "heading":
        return True
    if below is None:
        return False
    ends_in_stop = title != text and text[text.rindex(title) + len(title) :].strip("[]0123456789,;–- ") == "."
    if _is_emphasised(line.prose, title):
        return not ends_in_stop or is_title_case(title) or len(words_of(title)) <= 4
    if _SECTION.fullmatch(title):
        return True
    if any(style == "bold" and not start for start, _, style in line.prose.styles) and ": " in title:
        return False  # "**Data set:** RoofSet"
    size = len(words_of(title))
    if is_title_case(title) and title != title.lower():
        return (
            not ends_in_stop
            or (size > 1 and line.opens_block and below.block is not line.block)
            or "[" in text
        )
    is_short = size <= _MAX_PLAIN_TITLE_WORDS and len(title) < (70 if " " in title else 16)
    heads_prose = len(below.text) > 2 * len(text) and below.text.rstrip("]0123456789[ ").endswith(
        (*_STOP, ":")
    )
    is_open = not text.endswith((*_STOP, ":", "：", ",", ";")) or text.endswith("?")
    is_numbered = line.is_item or bool(_NUMBERING.match(text))
    return is_short and is_open and (is_numbered or below.is_item or heads_prose) and not text[0].islower()


def _is_paper_title(line: Line, title: str) -> bool:
    """Whether a line is "Title: …", which names a text whatever its grammar."""
    return title.lower().startswith("title: ") and not has_quantity(title)


def _is_emphasised(prose: Rendered, title: str) -> bool:
    start = prose.text.rindex(title)
    return any(
        style in ("bold", "italic") and left <= start and right >= start + len(title)
        for left, right, style in prose.styles
    )


def find_label(prose: Rendered, start: int, emphasis_end: int, may_be_plain: bool) -> Label | None:
    """The run-in label at an offset of a line, if one is there and text follows it.

    `emphasis_end` is where bold or italics that start at that offset end, or 0.
    """
    text = prose.text
    if emphasis_end and (after := _AFTER_LABEL.match(text, emphasis_end)) and after.end() < len(text):
        words, marks = text[start:emphasis_end], text[emphasis_end - 1 : after.end()]
        is_apart = any(mark in marks for mark in ":：–—") or " - " in marks
        ends_sentence = "." in marks and not text[after.end()].islower() and not words.endswith("al.")
        if is_apart or ends_sentence:
            is_short = len(words_of(words)) <= (_MAX_LABEL_WORDS if is_apart or is_title_case(words) else 6)
            end = start + len(text[start : after.end()].rstrip())
            return Label(end, after.end()) if is_short and not states_something(words) else None
    plain = _PLAIN_LABEL.match(text) if not start else None
    if not plain:
        return _label_with_stop(text) if may_be_plain and not start else None
    words, end = plain[1], plain.end(1) + 1
    if is_opening(f"{words}:"):
        return Label(end, plain.end(), is_lead_in=True)
    is_name = may_be_plain and not text[plain.end()].islower() and not states_something(words)
    is_short = len(words_of(words)) <= (_MAX_LABEL_WORDS if is_title_case(words) else 4)
    return Label(end, plain.end()) if _SECTION.fullmatch(words) or (is_name and is_short) else None


def _label_with_stop(text: str) -> Label | None:
    """A label such as "Our approach." that has lost its bold."""
    label = _STOPPED_LABEL.match(text)
    if not label or states_something(label[1]):
        return None
    words = label[1].split()
    is_name = words[0] in ("Our", "The") and not words[-1].endswith(("s", "ed"))
    is_label = _SECTION.fullmatch(label[1]) or (len(words) > 1 and (is_name or is_title_case(label[1])))
    return Label(label.end(1) + 1, label.end()) if is_label and not is_abbreviation(words[-1]) else None


def needs_label(rest: str, label: str) -> bool:
    """Whether what follows a label says too little without it, as in "RoofSet: Has seven tasks"."""
    is_unspaced = not rest.isascii() and " " not in rest[:12]  # Its grammar cannot be told.
    return not (_SECTION.fullmatch(bare(label)) or is_unspaced or stands_alone(rest))
