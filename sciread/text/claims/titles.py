"""Headings and run-in labels: words that name what follows, and state nothing."""

import re
from typing import NamedTuple

from sciread.text.claims.grammar import (
    has_quantity,
    has_subject_and_verb,
    is_title_case,
    stands_alone,
    without_quotations,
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
_ASIDE = re.compile(
    rf"[\w ]{{1,20}}: +(?:{_SECTION.pattern}|(?:section|page|p\.) ?\d[^,;]{{0,60}})"
    r"|(?:key ?words|index terms|abbreviations) ?[:—].{1,300}",
    re.I,
)
_CAPTION = re.compile(r"(?:Table|Figure|Fig\.) ?\w?\d+[:.] ")
_ORNAMENT = re.compile(r"[\u2600-\u27bf\u2b50\U0001f000-\U0001faff][^\w\s]* *")
_VERBLESS_RESULT = re.compile(
    r"(?:no|little|higher|lower|more|less|fewer|greater|better|worse|faster|slower|larger|smaller|stronger|weaker)"
    r" (?:[\w-]+ ){1,3}(?:on|in|among|between|with|than|after|across|at) "
    r"|no (?!free )\w|(?:the )?(?:first|largest|best|fastest|strongest) (?:[\w-]+ ){1,4}(?:to|so|ever|yet|of)\b"
    r"|.* (?:of|on|with|across) \d{2,3}(?:,\d{3})* [^\W\d]",
    re.I,
)
"""As in "No effect", "Higher mortality in women", "Largest cohort to date" and "A test of 18 models"."""
_CODE_NAME = re.compile(r"[A-Z]{1,3}\d{1,2}[a-z]?")
"""As in "H2" and "RQ1", which say that what follows is no finding."""
_NUMBERING = re.compile(r"(?:\d{1,2}(?:\.\d{1,2})*\.?|[IVX]{1,4}\.|[A-H]\.) +(?=[^\sa-z\d%×])")
_CITATIONS = r"(?: ?\[[\d,; –-]{1,40}\]){0,20}"
_ENDING = re.compile(rf"[.:：]?{_CITATIONS}[.:：]?{_CITATIONS}\Z")
_AFTER_LABEL = re.compile(rf"(?: ?\([^()]{{1,60}}\))?{_CITATIONS} ?(?:[:：.]|[-–—](?= )|—)?{_CITATIONS}\s*")
_PLAIN_LABEL = re.compile(r"([^\W_][^:：.!?\"“]{0,120}?)(?:: +|：)(?=\S)")
_STOPPED_LABEL = re.compile(r"([A-Z](?:[A-Za-z-]+ ){0,2}[A-Za-z-]{4,})\. +(?=[A-Z])")
_STOP = tuple(".!?。！？")
MAX_TITLE_CHARS = 250
_MAX_TITLE_WORDS = 20
_MAX_PLAIN_TITLE_WORDS = 8
_MAX_LABEL_WORDS = 10


class Label(NamedTuple):
    """A run-in label, by offsets into its line."""

    end: int
    rest_start: int
    is_lead_in: bool = False


def bare(text: str) -> str:
    """A title without its emoji and its number, and without the citations and the stop after it."""
    text = text[ornament_size(text) :]
    numbering = _NUMBERING.match(text)
    ending = _ENDING.search(text, max(len(text) - 100, 0))
    return text[numbering.end() if numbering else 0 : ending.start() if ending else None].strip()


def states_something(title: str) -> bool:
    """Whether words in the place of a title can be true or false."""
    title = bare(title)
    title = title if title.startswith(('"', "“")) else without_quotations(title)
    if title.endswith(("?", "？")):
        return False
    is_sentence = (
        len(words_of(title)) > _MAX_TITLE_WORDS or "。" in title or _VERBLESS_RESULT.match(title) is not None
    )
    return is_sentence or has_quantity(title) or any(map(has_subject_and_verb, title.split(": ", 1)))


def names_subject(label: str) -> bool:
    """Whether a label may say what the words after it are about, as "Placebo group" does and "Summary" does not."""
    return not _SECTION.fullmatch(bare(label))


def is_name(text: str) -> bool:
    """Whether a few words only name something."""
    return len(text) < 100 and not states_something(text)


def is_aside(text: str) -> bool:
    """Whether a line only gives a title, keywords, or where a quotation is from: "Context: Section 2"."""
    if text.startswith("Title: "):
        return len(text) <= MAX_TITLE_CHARS and not has_quantity(text)
    return _ASIDE.fullmatch(text) is not None and not has_subject_and_verb(text.partition(": ")[2])


def is_caption(line: Line, first_sentence: str) -> bool:
    """Whether a line's first sentence is the title of a table or a figure."""
    number = _CAPTION.match(first_sentence)
    is_marked = number or line.block.kind == "caption"
    return bool(is_marked) and not states_something(first_sentence[number.end() if number else 0 :])


def ornament_size(text: str) -> int:
    """How many characters of emoji and space a text opens with."""
    ornament = _ORNAMENT.match(text)
    return ornament.end() if ornament else 0


def is_title(line: Line, below: Line | None) -> bool:
    """Whether a whole line has the form of a heading."""
    if len(line.text) > MAX_TITLE_CHARS:
        return False
    is_set_apart = line.block.kind == "heading" or (below is not None and _looks_like_title(line, below))
    return is_set_apart and not states_something(line.text)


def _looks_like_title(line: Line, below: Line) -> bool:
    text, title = line.text, bare(line.text)
    ends_in_stop = title != text and text[text.rindex(title) + len(title) :].strip("[]0123456789,;–- ") == "."
    if _is_emphasised(line.prose, title):
        return not ends_in_stop or is_title_case(title) or len(words_of(title)) <= 4
    if _SECTION.fullmatch(title.partition(" (")[0] if title.endswith(")") else title):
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
    is_open = not (ends_in_stop or text.endswith((*_STOP, ":", "：", ",", ";"))) or text.endswith("?")
    is_numbered = line.is_item or bool(_NUMBERING.match(text))
    return is_short and is_open and (is_numbered or below.is_item or heads_prose) and not text[0].islower()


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
        ends_sentence = "." in marks and not text[after.end()].islower() and not words.endswith(" al.")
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
    may_be_label = may_be_plain and not text[plain.end()].islower() and not states_something(words)
    most_words = 1 if text[plain.end()] in '"“' else 4  # "One owner wrote:" is no label.
    is_short = len(words_of(words)) <= (_MAX_LABEL_WORDS if is_title_case(words) else most_words)
    return Label(end, plain.end()) if _SECTION.fullmatch(words) or (may_be_label and is_short) else None


def _label_with_stop(text: str) -> Label | None:
    """A label such as "Our approach." that has lost its bold."""
    label = _STOPPED_LABEL.match(text)
    if not label or states_something(label[1]):
        return None
    words = label[1].split()
    is_phrase = words[0] in ("Our", "The", "Paper") and not words[-1].endswith(("s", "ed"))
    is_label = _SECTION.fullmatch(label[1]) or (len(words) > 1 and (is_phrase or is_title_case(label[1])))
    return Label(label.end(1) + 1, label.end()) if is_label and not is_abbreviation(words[-1]) else None


def needs_label(rest: str, label: str) -> bool:
    """Whether what follows a label says too little without it, as in "RoofSet: Has seven tasks"."""
    is_unspaced = not rest.isascii() and " " not in rest[:12]  # Its grammar cannot be told.
    name = bare(label)
    tells_deed = name.partition(" ")[0].endswith("ed") and name.count(" ") > 1 and not is_title_case(name)
    if tells_deed or _CODE_NAME.fullmatch(name):  # "Collected stool samples: …"
        return True
    return not (_SECTION.fullmatch(name) or is_unspaced or stands_alone(rest))
