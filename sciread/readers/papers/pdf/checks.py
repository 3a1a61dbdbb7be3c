"""A parse checked against itself: the signs that a part was cut short, ran on, or took in other matter."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from sciread.readers.papers.bibliography import cites_by_place
from sciread.readers.papers.body import INTRODUCTION, split_number
from sciread.readers.papers.pdf.blocks import ITEM, NOTICE, SENTENCE_END, BodyStyle
from sciread.readers.papers.pdf.front import FrontMatter
from sciread.readers.papers.pdf.headings import USUAL_NAME, Heading
from sciread.readers.papers.pdf.lines import Line
from sciread.readers.papers.pdf.outline import Outline
from sciread.readers.papers.pdf.words import excerpt, letters_of
from sciread.records.papers import Paper, Work
from sciread.records.parse_doubts import ParseDoubt
from sciread.text.citations import Citation, find_citations

_ABSTRACT_WORDS = range(20, 601)
_MIN_KEPT_SHARE = 0.8
_CHECKED_CHARS = 10_000
"""How much of the source has its citations looked for in the bibliography."""
_AUTHORS_CHARS = 60
_LOWER_WORD = re.compile(r"[a-z]{2,}\b(?![-.:/])|a ")
_OPEN_END = re.compile(r"(?:^| )[^\s/@]*(?:[^\W\d_]|[,;-])$")
_CLOSED_END = re.compile(r"(?:[a-z]{4}|[\])])\.$")
_SENTENCE_START = re.compile(r"(?:The|This|These|We|Our|In|It|However,|Here|For|To|An?) [a-z]")
_DANGLING_TITLE = re.compile(r"(?:[:,-]|\b(?:a|an|and|by|for|from|in|of|on|the|to|via|with))$", re.IGNORECASE)
_PRINTED_YEAR = re.compile(r"(?<![\w/.:–-])(?:19|20)\d\d[a-z]?(?=[).,;:]|$)(?!\.\d)")


class Reading(NamedTuple):
    """How a paper's lines were read."""

    lines: list[Line]
    """All of them, from the title to the end of the body."""
    style: BodyStyle
    front: FrontMatter
    headings: list[Heading]
    running: list[tuple[int, Line]]
    """Each line of running text, after the offset at which it ends in the source."""
    lost: list[Line]
    """The body's lines that are not in the source."""
    side_matter: list[Line]
    unread_entries: list[Line]
    """The bibliography's lines that are in no entry."""


def check_parse(paper: Paper, reading: Reading, outline: Outline) -> list[str]:
    """The doubts about the parts that were found: the first for each part, since one fault gives many signs."""
    checks = (
        _check_title(paper.title, reading.front),
        _check_abstract(paper.abstract, reading),
        _check_introduction(paper, reading, outline),
        _check_bibliography(paper, reading.unread_entries),
        _check_words_kept(reading),
    )
    return [doubt for check in checks if (doubt := next(check, ""))]


def _check_title(title: str, front: FrontMatter) -> Iterator[str]:
    words = len(title.split())
    if title and (not 1 < words < 45 or _DANGLING_TITLE.search(title) or not front.is_title_sure):
        yield ParseDoubt.ODD_TITLE.say()


def _check_abstract(abstract: str, reading: Reading) -> Iterator[str]:
    if not abstract:
        return
    front = reading.front
    if len(abstract.split()) not in _ABSTRACT_WORDS:
        yield ParseDoubt.ABSTRACT_LENGTH.say(f"{len(abstract.split()):,}")
    yield from map(ParseDoubt.ABSTRACT_CUT.say, _open_ends(abstract))
    yield from map(ParseDoubt.ABSTRACT_MIXED.say, _seams(front.abstract, reading))
    has_introduction = any(INTRODUCTION.match(heading.name) for heading in reading.headings[:1])
    if has_introduction and front.passed_over:
        yield ParseDoubt.ABSTRACT_GOES_ON.say(excerpt(front.passed_over.text))
    if not front.labelled and not front.is_set_apart:
        yield ParseDoubt.UNHEADED_ABSTRACT.say()


def _check_introduction(paper: Paper, reading: Reading, outline: Outline) -> Iterator[str]:
    if not paper.introduction:
        return
    start = paper.source.index(paper.introduction)
    end = start + len(paper.introduction)
    lines = [line for offset, line in reading.running if start < offset <= end]
    yield from map(ParseDoubt.INTRODUCTION_CUT.say, _open_ends(paper.introduction))
    yield from map(ParseDoubt.INTRODUCTION_MIXED.say, _seams(lines, reading))
    inner = [section.title for section in paper.sections if start <= section.start < end]
    listed = outline.after_introduction()
    paragraphs = paper.introduction.split("\n\n")
    for text in paragraphs[:-1]:
        number, name = split_number(text)
        is_listed = listed and len(text) < 150 and letters_of(name) == letters_of(listed)
        if is_listed or (_is_next_section(number, name) if text in inner else _looks_like_heading(text)):
            yield ParseDoubt.INTRODUCTION_RUNS_ON.say(excerpt(text))
    unnumbered = [text for text in inner if not split_number(text)[0]]
    if unnumbered and len(paper.introduction) > 0.5 * len(paper.source):
        yield ParseDoubt.INTRODUCTION_RUNS_ON.say(excerpt(unnumbered[0]))
    tops = [heading for heading in reading.headings if heading.top]
    for own, following, third in zip(tops, tops[1:], [*tops[2:], None], strict=False):
        skipped = own.number and not following.number and third and third.number in ("2", "II")
        is_unlisted = listed and third and letters_of(third.name) == letters_of(listed)
        if INTRODUCTION.match(own.name) and (skipped or is_unlisted):
            yield ParseDoubt.INTRODUCTION_GOES_ON.say(excerpt(following.text))


def _is_next_section(number: str, name: str) -> bool:
    """Whether a subheading of the introduction is numbered or named as the section after it would be."""
    if number:
        return number.partition(".")[0] in ("2", "3", "II")
    return bool(USUAL_NAME.match(name)) and not name.lower().startswith(("related", "background", "limit"))


def _looks_like_heading(paragraph: str) -> bool:
    is_few_words = len(paragraph.split()) < 10 and paragraph[-1:].isalpha() and not paragraph[0].islower()
    return is_few_words and "\n" not in paragraph and "/" not in paragraph and paragraph[0].isalnum()


def _open_ends(text: str) -> Iterator[str]:
    """Whether a text "starts" or "stops" in mid-sentence. An item of a list or an address may end it."""
    if _LOWER_WORD.match(text):
        yield "starts"
    if _OPEN_END.search(text[-200:]) and not ITEM.match(text.rpartition("\n")[2]):
        yield "stops"


def _is_prose(line: Line) -> bool:
    """Whether it reads as part of a sentence, whatever gaps it has."""
    words = line.text.split()
    return len(words) > 5 and sum(word.isalpha() and word.islower() for word in words) > 0.6 * len(words)


def _seams(lines: list[Line], reading: Reading) -> Iterator[str]:
    """The places in a part's lines where text seems to be missing, or to have come in from beside it."""
    positions = {id(line): index for index, line in enumerate(reading.lines)}
    lost = set(map(id, reading.lost))
    elsewhere = {(line.page, line.draw_order) for _, line in reading.running}
    elsewhere.update(
        (line.page, line.draw_order)
        for line in reading.side_matter
        if line.font == reading.style.font and line.has_size(reading.style.size) and _is_prose(line)
    )
    for line in lines:
        if NOTICE.search(line.text) or (line.cell_gaps and not line.math_chars and _has_side_text(line)):
            yield excerpt(line.text)
    # Most files draw their text in reading order, and then are a second opinion on it.
    in_turn = sum(line.draw_order - above.draw_order == 1 for above, line in pairwise(lines)) > 0.55 * len(
        lines
    )
    for above, line in pairwise(lines):
        if in_turn and above.page == line.page:
            skipped = range(above.draw_order + 1, line.draw_order)
            if line.draw_order < above.draw_order or any(
                (line.page, order) in elsewhere for order in skipped
            ):
                yield excerpt(line.text)
        between = reading.lines[positions[id(above)] + 1 : positions[id(line)]]
        if not between and line.follows(above, 1.5 * reading.style.leading):
            continue
        dropped = [each for each in between if id(each) in lost]
        # Small print at the foot of a column is a note. In the middle of one, it was part of the text.
        is_amid = line.follows(above, (len(between) + 2.5) * reading.style.leading)
        alike = [
            each
            for each in dropped
            if each.font == line.font and (is_amid or each.has_size(line.size)) and _is_prose(each)
        ]
        if len(alike) > bool(SENTENCE_END.search(above.text)):
            yield excerpt(alike[0].text)
        if any(each.math_chars for each in dropped[:1] + dropped[-1:]):  # A formula is part of its sentence.
            continue
        lacks_start = _CLOSED_END.search(above.text) and _LOWER_WORD.match(line.text)
        lacks_end = not above.is_short and _OPEN_END.search(above.text) and _SENTENCE_START.match(line.text)
        if lacks_start or lacks_end:
            yield excerpt(line.text)


def _has_side_text(line: Line) -> bool:
    """Whether words stand on both sides of a wide gap, and no label or sentence ends before it."""
    before, _, after = line.text.partition("\t")
    return "\t" not in after and " " in before and " " in after and not SENTENCE_END.search(before)


def _check_words_kept(reading: Reading) -> Iterator[str]:
    lost = sum(line.text.count(" ") for line in reading.lost if _is_prose(line))
    kept = sum(line.text.count(" ") for _, line in reading.running)
    if kept < _MIN_KEPT_SHARE * (kept + lost):
        yield ParseDoubt.TEXT_LOST.say(f"{kept / (kept + lost):.0%}")


def _check_bibliography(paper: Paper, unread: list[Line]) -> Iterator[str]:
    works = paper.bibliography
    if not works:
        return
    numbers = [int(work.label) for work in works if work.label.isdecimal()]
    if gaps := sorted(set(range(1, max(numbers, default=0))) - set(numbers)):
        yield ParseDoubt.MISSED_ENTRIES.say(f"[{gaps[0]}]")
    dated = [line for line in unread if _PRINTED_YEAR.search(line.text)]
    if len(dated) > max(1, 0.05 * len(works)):
        yield ParseDoubt.MISSED_ENTRIES.say(excerpt(dated[0].text))
    merged = _merged_entries(works, bool(numbers))
    if len(merged) > 0.06 * len(works):
        yield ParseDoubt.MERGED_ENTRIES.say(excerpt(merged[0].raw))
    cited = {each.label: each for each in find_citations(paper.source[:_CHECKED_CHARS])}
    citations = [each for each in cited.values() if (each.number if numbers else each.year and each.authors)]
    names = " ".join(work.raw[:_AUTHORS_CHARS] for work in works).casefold()
    unmatched = [
        each
        for each in citations
        if (each.number not in numbers if numbers else each.authors[0].casefold() not in names)
    ]
    if len(unmatched) > max(2, 0.25 * len(citations)) or _count_beyond(unmatched, works) > 1:
        yield ParseDoubt.UNMATCHED_CITATIONS.say(len(unmatched), len(citations), unmatched[0].label)
    if numbers and f"[{max(numbers) + 1}]" in paper.source:
        yield ParseDoubt.MISSED_ENTRIES.say(f"[{max(numbers) + 1}]")
    untitled = [work for work in works if not work.title]
    is_many = len(untitled) > max(2, 0.3 * len(works))
    if is_many and sum(cites_by_place(work.raw) for work in untitled) < 0.4 * len(untitled):
        yield ParseDoubt.UNTITLED_ENTRIES.say()


def _count_beyond(citations: list[Citation], works: Sequence[Work]) -> int:
    """How many citations would stand after the last entry, by number or by the alphabet."""
    if works[-1].label.isdecimal():
        return sum(len(works) < (each.number or 0) < 2 * len(works) + 10 for each in citations)
    last = max(work.label.casefold() for work in works[-3:])
    return sum(each.authors[0].casefold() > last for each in citations if each.authors)


def _merged_entries(works: Sequence[Work], is_numbered: bool) -> list[Work]:
    """The entries that are long and have several years. Under one number, several works may be meant."""
    usual = median(len(work.raw) for work in works) if len(works) > 4 else 100
    min_years, min_length = (5, 5 * usual) if is_numbered else (2, 1.6 * usual)
    return [
        work
        for work in works
        if len(work.raw) > min_length and len(set(_PRINTED_YEAR.findall(work.raw))) >= min_years
    ]
