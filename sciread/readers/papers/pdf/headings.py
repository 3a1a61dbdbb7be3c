"""Which lines are headings. A paper's own "Introduction" shows what its top-level headings look like."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from sciread.readers.papers.body import APPENDIX, INTRODUCTION, REFERENCES, split_number
from sciread.readers.papers.pdf.blocks import CAPTION, Type
from sciread.readers.papers.pdf.lines import Line
from sciread.readers.papers.pdf.words import Vocabulary, plain

_USUAL = re.compile(
    r"(?:related work|background|preliminaries|(?:materials and )?method(?:s|ology)?|experiments|results"
    r"|discussion|conclusions?|limitations|acknowledge?ments?|ethic(?:s|al) \w+"
    r"|(?:broader )?impacts?(?: statement)?)(?: and [\w ]+)?[.:]?$",
    re.IGNORECASE,
)
FRONT_LABEL = re.compile(
    r"(?:a ?b ?s ?t ?r ?a ?c ?t(?=\s*(?:$|[.:—–-]))|(?:additional )?key ?words?|index terms|ccs concepts"
    r"|acm reference format|categories and subject descriptors|general terms|article info"
    r"|(?:table of )?contents$|pacs|msc\b|(?:\d{4} )?mathematics subject|jel class)",
    re.IGNORECASE,
)
_ROMAN = {
    tens + units: 10 * len(tens) + value
    for tens in ("", "X")
    for value, units in enumerate(("I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X"), 1)
}


@dataclass(frozen=True, slots=True)
class Heading:
    text: str
    start: int
    """The index of its first line."""
    end: int
    top: bool

    @property
    def name(self) -> str:
        return split_number(self.text)[1]


class _Candidate(NamedTuple):
    position: int
    line: Line
    number: str
    name: str
    stands_out: bool


def find_headings(lines: list[Line], body: Type, words: Vocabulary) -> list[Heading]:
    candidates = [found for index in range(len(lines)) if (found := _candidate(lines, index, body))]
    model = _model(candidates)
    headings: list[Heading] = []
    chapter = 0
    for candidate in candidates:
        if headings and candidate.position < headings[-1].end:
            continue
        top = _level(candidate, model, chapter, body)
        if top is None:
            continue
        end = candidate.position + 1
        while end < min(len(lines), candidate.position + 3) and _continues(lines[end - 1], lines[end], body):
            end += 1
        text = words.join(plain(line.cased) for line in lines[candidate.position : end])
        headings.append(Heading(text, candidate.position, end, top))
        if top and candidate.number:
            chapter = _value(candidate.number, model) or chapter
    return headings


def _candidate(lines: list[Line], index: int, body: Type) -> _Candidate | None:
    line = lines[index]
    if len(line.text) > 130 or line.gaps > 1 or line.size < 0.74 * body.size:
        return None
    larger = line.size > 1.06 * body.size
    stands_out = line.bold or larger or line.text.isupper() or line.italic or line.font != body.font
    if not (stands_out or line.is_short):
        return None
    number, name = split_number(text := plain(line.text))
    if number.isalpha() and text[len(number)] == " " and "\t" not in line.text[:6] and not line.bold:
        number, name = (
            ("", text) if len(number) == 1 and not name.isupper() else (number, name)
        )  # "A simple..."
    letters = sum(map(str.isalpha, name))
    worded = letters >= max(3, 0.5 * len(name)) and not name[0].islower()
    # Sections are also called "2 T5", "3 k-means" or "mBERT".
    coined = letters and (larger if number else line.bold and bool(re.match("[a-z]{1,2}[A-Z]{2}", name)))
    if not (worded or coined) or CAPTION.match(text) or (line.gaps and not number):
        return None
    spaced = index == 0 or not line.follows(lines[index - 1], 1.12 * body.leading)
    named = INTRODUCTION.match(name) or REFERENCES.match(name)
    placed = line.indent < 2.5 * body.size or line.is_centred
    if (spaced and placed) or (named and stands_out and (spaced or line.bold or larger)):
        return _Candidate(index, line, number, name, stands_out)
    return None


def _alike(line: Line, other: Line) -> bool:
    return (
        line.font == other.font and line.has_size(other.size) and line.text.isupper() >= other.text.isupper()
    )


def _numbered_alike(line: Line, other: Line, body: Type) -> bool:
    """The number keeps the headings' type where the name is code, a formula or small capitals."""
    return line.opening == other.opening and (line.opening[1] > 1.06 * body.size or line.bold)


def _model(candidates: list[_Candidate]) -> _Candidate | None:
    """A heading that is surely of the top level."""
    introductions = [
        c
        for c in candidates
        if INTRODUCTION.match(c.name) and "." not in c.number and not c.name[-1].isdigit()
    ]
    exact = [c for c in introductions if c.stands_out or len(c.name) < 14]
    if exact:
        return max(exact[:3], key=lambda c: (c.number in ("1", "I"), round(c.line.size)))
    striking = [c for c in candidates if c.stands_out]
    usual = [
        c for c in striking if "." not in c.number and (_USUAL.match(c.name) or REFERENCES.match(c.name))
    ]
    for first in (c for c in striking if c.number in ("1", "I")):
        if any(c.number in ("2", "II") and _alike(c.line, first.line) for c in striking):
            return first
    styles = Counter((c.line.font, round(c.line.size)) for c in usual)
    return max(usual, key=lambda c: styles[c.line.font, round(c.line.size)], default=None)


def _value(number: str, model: _Candidate | None) -> int:
    """The top-level section that a number names, or 0 for a letter."""
    first = number.partition(".")[0]
    return (
        int(first) if first.isdecimal() else _ROMAN.get(first, 0) if model and model.number in _ROMAN else 0
    )


def _level(candidate: _Candidate, model: _Candidate | None, chapter: int, body: Type) -> bool | None:
    """True for a top-level heading, False for a lower one, None for no heading."""
    _, line, number, name, stands_out = candidate
    if candidate is model:
        return True
    if FRONT_LABEL.match(name) and not number:
        return None
    like_model = model is not None and _alike(line, model.line)
    if REFERENCES.match(name) and "." not in number:
        return True if like_model or line.size > 0.88 * body.size or line.text.isupper() else None
    opens = model is not None and (model.number in ("1", "I") or bool(INTRODUCTION.match(model.name)))
    early = model is not None and candidate.position < model.position
    if early and not (like_model and (number or _USUAL.match(name) or not opens)):
        return None
    striking = line.size > 1.06 * body.size or line.text.isupper()
    if APPENDIX.match(name) and "." not in number and not name.endswith((".", ",")):
        return True if like_model or ((striking or line.bold) and line.size > 0.95 * body.size) else None
    value = _value(number, model)
    if model and "." not in number and value == chapter + 1 and _numbered_alike(line, model.line, body):
        return True
    if like_model and model and "." not in number:
        if number and value:
            in_turn = chapter < value <= chapter + (3 if stands_out else 1)
            if in_turn and (stands_out or not name.endswith(".")):
                return True
        elif _USUAL.match(name) and (striking or not model.number or not name.endswith((".", ":"))):
            return striking or not model.number or name.lower().startswith("ack")
        elif stands_out and (line.size > 1.06 * body.size or not model.number or (number and striking)):
            return True if line.indent < model.line.indent + 2 * body.size or line.is_centred else None
    if not stands_out or line.size < 0.85 * body.size:
        return None
    if "." in number:
        run_in = line.font == body.font and not striking
        return (
            False
            if value in (chapter, chapter + 1) and (line.is_short or line.bold or striking) and not run_in
            else None
        )
    if number.isalpha() and model and model.number in _ROMAN:
        return False if line.italic or line.bold else None
    alone = line.is_short and abs(line.indent) < 3 and not number and not name.endswith((".", ":", ","))
    return False if alone and line.size > 0.96 * body.size and (line.bold or _USUAL.match(name)) else None


def _continues(line: Line, following: Line, body: Type) -> bool:
    """Whether a heading runs on into the following line."""
    if not following.follows(line, 1.35 * max(line.size, body.size)) or following.gaps:
        return False
    if re.match(r"\d+\.\d|[A-Z]\.[\d ]", following.text) or REFERENCES.match(plain(line.text)):
        return False
    if line.text.isupper():
        return following.text.isupper() and following.font == line.font and following.size > 0.75 * line.size
    distinct = line.font != body.font or not line.has_size(body.size)
    room = line.right - line.x1 > (len(following.text.split()[0]) + 8) * 0.6 * line.size
    return distinct and not room and _alike(following, line) and following.bold == line.bold
