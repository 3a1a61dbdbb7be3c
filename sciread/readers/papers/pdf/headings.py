"""Which lines are headings. A paper's own "Introduction" shows what its top-level headings look like."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Literal, NamedTuple

from sciread.readers.papers.body import APPENDIX, INTRODUCTION, REFERENCES, split_number
from sciread.readers.papers.pdf.blocks import CAPTION, BodyStyle
from sciread.readers.papers.pdf.lines import Line
from sciread.readers.papers.pdf.outline import Outline
from sciread.readers.papers.pdf.words import Vocabulary, drop_superscripts

USUAL_NAME = re.compile(
    r"(?:related work|background|preliminaries|(?:materials and )?method(?:s|ology)?|experiments|results"
    r"|discussion|conclusions?|limitations|acknowledge?ments?|ethic(?:s|al) \w+"
    r"|(?:broader )?impacts?(?: statement)?)(?: and [\w ]+)?[.:]?$",
    re.IGNORECASE,
)
FRONT_LABEL = re.compile(
    r"(?:a ?b ?s ?t ?r ?a ?c ?t(?=\s*(?:$|[.:(—–-]))|(?:additional )?key ?words?|index terms|ccs concepts"
    r"|acm reference format|categories and subject descriptors|general terms|article ?info"
    r"|(?:table of )?contents$|pacs|msc\b|(?:\d{4} )?mathematics subject|jel class"
    r"|doi:|subjects?(?: areas?| terms)?:|abbreviations:|article history|graphical ?abstract$|highlights$"
    r"|(?:public |statement of )?significance(?: statement[.:]|(?: statement)?$)"
    r"|(?:key|practitioner) (?:points|messages)$"
    r"|(?:elife|editor.s) (?:digest|assessment|evaluation)|(?:teaser|in brief|new & noteworthy)(?:[.:]|$)"
    r"|(?:author|lay|plain[- ]language|editor.s) summary|r[ée]sumé|resumen|zusammenfassung)",
    re.IGNORECASE,
)
"""A label in the front matter, such as "Keywords", which looks like a heading and starts no section."""
ABSTRACT_PART = re.compile(
    r"(?:background|introduction|context|objectives?|aims?|purpose|motivation|design|setting|participants"
    r"|(?:\w+ and )?methods?|methodology|(?:\w+ )?(?:results|findings)|discussion|conclusions?|interpretation"
    r"|availability|funding|trial registration)(?:(?:/| and | & )[\w ]{3,25})?[.:]?$",
    re.IGNORECASE,
)
"""A heading inside a structured abstract."""
RUN_IN = re.compile(r"((?:\d{1,2}\.? )?[A-Z][^.:—–]{2,70}?)(\.? ?—|\. ?[–-]|[.:](?= )) ?(?=[^\sa-z]|$)")
"""A heading at the start of its paragraph, and the mark that ends it."""
_ROMAN = {
    tens + units: 10 * len(tens) + section
    for tens in ("", "X")
    for section, units in enumerate(("I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X"), 1)
}
_FIRST_NUMBERS = ("1", "I")
_MAX_HEADING_LINES = 3
_MAX_ENTRY_LINES = 6
"""Numbered lines that are closer are entries of a list, not sections."""

_Level = Literal["top", "lower"]


@dataclass(frozen=True, slots=True)
class Heading:
    """A section's heading, with its number in `text`."""

    text: str
    start: int
    """The index of its first line."""
    end: int
    top: bool
    """Whether it is of the top level."""

    @property
    def number(self) -> str:
        return split_number(self.text)[0]

    @property
    def name(self) -> str:
        return split_number(self.text)[1]


class _Candidate(NamedTuple):
    """A line whose look and place allow it to be a heading."""

    position: int
    line: Line
    number: str
    name: str
    stands_out: bool
    """Whether its font, size or case differs from the running text's."""


def find_headings(
    lines: list[Line], style: BodyStyle, vocabulary: Vocabulary, outline: Outline
) -> list[Heading]:
    candidates = list(filter(None, (_candidate(lines, index, style) for index in range(len(lines)))))
    candidates = _with_plain_numbers(candidates)
    exemplar = _find_exemplar(candidates, outline) or _commonest_look(candidates, lines, style)
    headings: list[Heading] = []
    last_section = 0
    for candidate in candidates:
        if headings and candidate.position < headings[-1].end:
            continue
        level = _level(candidate, exemplar, last_section, style)
        level = _listed_level(candidate, exemplar, outline, level)
        if level is None:
            continue
        end = candidate.position + 1
        limit = min(len(lines), candidate.position + _MAX_HEADING_LINES)
        while end < limit and _continues_heading(lines[end - 1], lines[end], style):
            end += 1
        is_paragraph = end == limit < len(lines) and _continues_heading(lines[end - 1], lines[end], style)
        if is_paragraph and not (candidate.number or candidate is exemplar):
            continue
        text = vocabulary.join(drop_superscripts(line.cased_text) for line in lines[candidate.position : end])
        headings.append(Heading(text, candidate.position, end, top=level == "top"))
        if level == "top" and candidate.number:
            last_section = _section_number(candidate.number, exemplar) or last_section
    return headings


def _candidate(lines: list[Line], index: int, style: BodyStyle) -> _Candidate | None:
    line = lines[index]
    if len(line.text) > 130 or line.cell_gaps > 1 or line.size < 0.68 * style.size:
        return None
    larger = _is_larger(line, style)
    stands_out = line.bold or larger or line.text.isupper() or line.italic or line.font != style.font
    if not (stands_out or line.is_short):
        return None
    text = drop_superscripts(line.text)
    number, name = split_number(text)
    loose_letter = len(number) == 1 and number.isalpha() and text[1] == " " and "\t" not in line.text[:6]
    if loose_letter and not line.bold and not name.isupper():  # "A simple..."
        number, name = "", text
    letters = sum(map(str.isalpha, name))
    worded = letters >= max(3, 0.5 * len(name)) and not name[0].islower()
    # Sections are also called "2 T5", "3 k-means", "mBERT" or "de Bruijn graphs".
    coined = letters and (
        larger if number else line.bold and bool(re.match("[a-z]{1,3}(?:[ -][A-Z]|[A-Z]{2})", name))
    )
    if not (worded or coined) or CAPTION.match(text) or (line.cell_gaps and not number):
        return None
    spaced = index == 0 or not line.follows(lines[index - 1], 1.12 * style.leading)
    named = INTRODUCTION.match(name) or REFERENCES.match(name)
    if (
        named
        and not (larger or line.bold or line.is_short)
        and (run_in := RUN_IN.match(text))
        and text[run_in.end() :]
    ):
        return None
    placed = line.indent < 2.5 * style.size or line.is_centred
    if (spaced and placed) or (named and stands_out and (spaced or line.bold or larger)):
        return _Candidate(index, line, number, name, stands_out)
    return None


def _with_plain_numbers(candidates: list[_Candidate]) -> list[_Candidate]:
    """The candidates, with "2" for "2.0" or "2.1" if the sections are numbered so from the introduction on."""
    first = next((c for c in candidates if INTRODUCTION.fullmatch(c.name)), None)
    if (
        first is None
        or first.number not in ("1.0", "1.1")
        or any(c.number == "2" and c.line.bold for c in candidates)
    ):
        return candidates
    return [c._replace(number=c.number.removesuffix(first.number[1:])) for c in candidates]


def _is_larger(line: Line, style: BodyStyle) -> bool:
    return line.size > 1.06 * style.size


def _looks_like(line: Line, other: Line) -> bool:
    """Whether a line has the font and size of `other`, and is in capitals if that is."""
    same_case = line.text.isupper() or not other.text.isupper()
    return line.font == other.font and line.has_size(other.size) and same_case


def _numbered_alike(line: Line, other: Line, style: BodyStyle) -> bool:
    """Whether two lines start in the same heading font.

    The number keeps that font where the name is code, a formula or small capitals.
    """
    return line.opening_font == other.opening_font and (
        line.opening_font.size > 1.06 * style.size or line.bold
    )


def _find_exemplar(candidates: list[_Candidate], outline: Outline) -> _Candidate | None:
    """A heading that is surely of the top level, with which the others are compared."""
    introductions = [
        c
        for c in candidates
        if INTRODUCTION.match(c.name) and "." not in c.number and not c.name[-1].isdigit()
    ]
    exact = [c for c in introductions if c.stands_out or len(c.name) < 14]
    if exact:
        return max(exact[:3], key=lambda c: (c.number in _FIRST_NUMBERS, round(c.line.size)))
    standing_out = [c for c in candidates if c.stands_out and not FRONT_LABEL.match(c.name)]
    listed = [c for c in standing_out if outline.is_top(c.name, c.line.page)]
    usual = listed or [
        c
        for c in standing_out
        if "." not in c.number and (USUAL_NAME.match(c.name) or REFERENCES.match(c.name))
    ]
    for first in (c for c in standing_out if c.number in _FIRST_NUMBERS):
        seconds = (c for c in standing_out if c.number in ("2", "II") and _looks_like(c.line, first.line))
        second = next((c for c in seconds if c.position > first.position), None)
        if second and (first.line.bold or second.position > first.position + _MAX_ENTRY_LINES):
            return first
    return _most_alike(usual)


def _most_alike(candidates: list[_Candidate]) -> _Candidate | None:
    """The first candidate of the commonest look, among those that are not in the small print of the end."""
    looks = Counter((c.line.font, round(c.line.size)) for c in candidates)
    largest = max((c.line.size for c in candidates), default=0)
    return max(
        candidates,
        key=lambda c: (c.line.size > 0.85 * largest, looks[c.line.font, round(c.line.size)]),
        default=None,
    )


def _commonest_look(candidates: list[_Candidate], lines: list[Line], style: BodyStyle) -> _Candidate | None:
    """An exemplar for a paper whose sections all have names of their own: what most often opens running text."""
    opening = [
        c
        for c in candidates
        if (c.line.bold or _is_larger(c.line, style))
        and c.line.size < 1.5 * style.size
        and not (c.name.endswith(".") or FRONT_LABEL.match(c.name))
        and any(
            line.font == style.font and line.has_size(style.size) and not line.is_short
            for line in lines[c.position + 1 : c.position + 3]
        )
    ]
    return _most_alike(opening) if len(opening) > 1 else None


def _listed_level(
    candidate: _Candidate, exemplar: _Candidate | None, outline: Outline, by_look: _Level | None
) -> _Level | None:
    """A candidate's level as the outline corrects it. Some outlines are flat, so none makes small type the top."""
    _, line, number, name, _ = candidate
    is_top = outline.is_top(name, line.page)
    if (
        is_top is None
        or exemplar is None
        or candidate.position <= exemplar.position
        or FRONT_LABEL.match(name)
    ):
        return by_look
    if is_top:
        return (
            "top" if "." not in number and line.size > 0.97 * exemplar.line.size and not by_look else by_look
        )
    return (
        by_look
        if number or REFERENCES.match(name) or APPENDIX.match(name) or USUAL_NAME.match(name)
        else "lower"
    )


def _section_number(number: str, exemplar: _Candidate | None) -> int:
    """The top-level section that a number names, or 0 for a letter."""
    first = number.partition(".")[0]
    if first.isdecimal():
        return int(first)
    return _ROMAN.get(first, 0) if exemplar and exemplar.number in _ROMAN else 0


def _level(
    candidate: _Candidate, exemplar: _Candidate | None, last_section: int, style: BodyStyle
) -> _Level | None:
    """A candidate's level, or None if it is no heading. `last_section` is the last top-level number so far."""
    _, line, number, name, stands_out = candidate
    if candidate is exemplar:
        return "top"
    if FRONT_LABEL.match(name) and not number:
        return None
    like_exemplar = exemplar is not None and _looks_like(line, exemplar.line)
    undotted = "." not in number
    if REFERENCES.match(name) and undotted:
        is_set_off = (
            line.size > 0.88 * style.size or line.text.isupper() or (stands_out and line.is_flush_left)
        )
        return "top" if like_exemplar or is_set_off else None
    if exemplar and candidate.position < exemplar.position:
        exemplar_is_first = exemplar.number in _FIRST_NUMBERS or INTRODUCTION.match(exemplar.name)
        if not (like_exemplar and (number or USUAL_NAME.match(name) or not exemplar_is_first)):
            return None
    striking = _is_larger(line, style) or line.text.isupper()
    if APPENDIX.match(name) and undotted and not name.endswith((".", ",")):
        return "top" if like_exemplar or ((striking or line.bold) and line.size > 0.95 * style.size) else None
    section = _section_number(number, exemplar)
    if exemplar and undotted and section == last_section + 1 and _numbered_alike(line, exemplar.line, style):
        return "top"
    if like_exemplar and exemplar and undotted:
        if number and section:
            in_turn = last_section < section <= last_section + (3 if stands_out else 1)
            if in_turn and (stands_out or not name.endswith(".")):
                return "top"
        elif USUAL_NAME.match(name) and (striking or not exemplar.number or not name.endswith((".", ":"))):
            return "top" if striking or not exemplar.number or name.lower().startswith("ack") else "lower"
        elif stands_out and (_is_larger(line, style) or not exemplar.number or (number and striking)):
            return "top" if line.indent < exemplar.line.indent + 2 * style.size or line.is_centred else None
        elif not (exemplar.stands_out or exemplar.number) and _is_bare_heading(line, exemplar.line):
            return "top"
    return "lower" if _is_subheading(candidate, exemplar, last_section, style) else None


def _is_bare_heading(line: Line, exemplar: Line) -> bool:
    """Whether a line in the body's font is placed and worded as a heading: a few words, and no sentence."""
    placed = abs(line.indent - exemplar.indent) < 2 or (line.is_centred and exemplar.is_centred)
    return placed and line.text.count(" ") < 7 and line.text[-1].isalpha() and not line.math_chars


def _is_subheading(
    candidate: _Candidate, exemplar: _Candidate | None, last_section: int, style: BodyStyle
) -> bool:
    _, line, number, name, stands_out = candidate
    if not stands_out or line.size < 0.85 * style.size:
        return False
    if "." in number:
        striking = _is_larger(line, style) or line.text.isupper()
        run_in = line.font == style.font and not striking
        in_turn = _section_number(number, exemplar) in (last_section, last_section + 1)
        return in_turn and (line.is_short or line.bold or striking) and not run_in
    if number.isalpha() and exemplar and exemplar.number in _ROMAN:
        return line.italic or line.bold
    alone = line.is_short and line.is_flush_left and not number and not name.endswith((".", ":", ","))
    return alone and line.size > 0.96 * style.size and bool(line.bold or USUAL_NAME.match(name))


def _continues_heading(line: Line, following: Line, style: BodyStyle) -> bool:
    """Whether a heading runs on into the following line."""
    if not following.follows(line, 1.35 * max(line.size, style.size)) or following.cell_gaps:
        return False
    if re.match(r"\d+\.\d|[A-Z]\.[\d ]", following.text) or REFERENCES.match(drop_superscripts(line.text)):
        return False
    if line.text.isupper():
        return following.text.isupper() and following.font == line.font and following.size > 0.75 * line.size
    distinct = line.font != style.font or not line.has_size(style.size)
    room = line.right - line.x1 > (len(following.text.split()[0]) + 8) * 0.6 * line.size
    return distinct and not room and _looks_like(following, line) and following.bold == line.bold
