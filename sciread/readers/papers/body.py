"""A paper's `source`, `sections`, `pages` and `introduction`, put together from headings and paragraphs."""

import re
from dataclasses import dataclass, replace

from sciread.records.papers import Page, Paper, Section
from sciread.records.parse_doubts import ParseDoubt

_HEADING_NUMBER = re.compile(
    r"(\d{1,2}(?:\.\d{1,2}){0,3}|[IVX]{1,5}(?=[. ])|[A-Z](?:\.\d{1,2}){0,3})(?:[.:)]| \|)? +(?=\S)"
)
INTRODUCTION = re.compile(r"(?:general |an? )?introduction\b", re.IGNORECASE)
REFERENCES = re.compile(
    r"(?:(?:bibliographical |list of )?references?(?: cited| and notes| list)?|bibliography"
    r"|(?:literature|works) cited|notes and references|references? & notes|cited literature)[.:]?$",
    re.IGNORECASE,
)
APPENDIX = re.compile(
    r"(?:technical |online )?(?:appendi(?:x|ces)|annex)\b|supplement(?:a(?:ry|l) (?:material|information)|$)"
    r"|(?:\w+ )?(?:paper |submission |reproducibility )?checklist$",
    re.IGNORECASE,
)
_INTRODUCTION_SYNONYM = re.compile(r"(?:motivations?|background|overview)\b|main(?: text)?:?$", re.IGNORECASE)
_METHODS = re.compile(r"(?:\w+ and )?methods?\b|results\b|implementation$|case (?:report|presentation)", re.I)
_ANNOUNCEMENT = re.compile(
    r"\b(?:Here,? we|In (?:this|the present) (?:[Ll]etter|paper|work|study|report|article))\b"
)
_MIN_UNHEADED_CHARS = 600
_MAX_UNHEADED_WORDS = 1500
"""More text than this before any heading is the body of a letter, not its introduction."""
MIN_INTRODUCTION_WORDS = 50
MAX_INTRODUCTION_WORDS = 3000


def split_number(heading: str) -> tuple[str, str]:
    """The number and the name of a heading: "2.1. Data" gives ("2.1", "Data")."""
    match = _HEADING_NUMBER.match(heading)
    return (match[1], heading[match.end() :]) if match else ("", heading)


@dataclass
class _TopSection:
    """A top-level section, and where its running text starts and ends in the source."""

    number: str
    name: str
    start: int
    end: int


class BodyBuilder:
    """Collects a paper's headings, text and asides in reading order, and then fills in a `Paper`."""

    def __init__(self) -> None:
        self._texts: list[str] = []
        self._length = 0
        self._sections: list[Section] = []
        self._pages: list[Page] = []
        self._top_sections: list[_TopSection] = []
        self._unheaded_end = 0
        """Where the running text before the first heading ends."""
        self._asides: list[tuple[str, int | None]] = []

    def __len__(self) -> int:
        """The characters of source so far."""
        return self._length

    def add_heading(self, text: str, top: bool, page: int | None = None) -> None:
        """Start a section. `top` says whether it is of the top level."""
        number, name = split_number(text)
        if number == "2.1" and self._top_sections and self._top_sections[-1].number == "1":
            top = True  # The heading "2" was missed.
        if top:
            self._place_asides()
        self._write(text, "\n\n", page)
        self._sections.append(Section(text, self._length - len(text)))
        if top:
            self._top_sections.append(_TopSection(number, name, self._length, self._length))

    def add_text(self, text: str, separator: str = "\n\n", page: int | None = None) -> None:
        """Add running text. `separator` goes before it; by default it starts a paragraph."""
        self._write(text, separator, page)
        if self._top_sections:
            self._top_sections[-1].end = self._length
        elif not self._sections or self._unheaded_end < _MIN_UNHEADED_CHARS:
            self._unheaded_end = self._length

    def add_aside(self, text: str, page: int | None = None) -> None:
        """Keep a caption, table or footnote for the end of its top-level section, out of any sentence."""
        self._asides.append((text, page))

    def fill(self, paper: Paper) -> Paper:
        """The paper with this body, and with a doubt for each part that is missing or looks wrong."""
        self._place_asides()
        source = "".join(self._texts)
        missing = {ParseDoubt.NO_TITLE: paper.title, ParseDoubt.NO_ABSTRACT: paper.abstract}
        doubts = [kind.say() for kind, value in missing.items() if not value]
        section = self._find_introduction(source, paper.title, doubts)
        introduction = source[section.start : section.end].strip() if section else ""
        words = len(introduction.split())
        if not introduction:
            doubts.append(ParseDoubt.NO_INTRODUCTION.say())
        elif not MIN_INTRODUCTION_WORDS <= words <= MAX_INTRODUCTION_WORDS:
            doubts.append(ParseDoubt.INTRODUCTION_LENGTH.say(f"{words:,}"))
        elif section in self._top_sections[-1:]:
            doubts.append(ParseDoubt.NO_SECOND_SECTION.say())
        elif [each.number for each in self._top_sections[:2]] in (["1", "3"], ["I", "III"]):
            doubts.append(ParseDoubt.SECTION_2_MISSED.say())
        if not paper.bibliography:
            doubts.append(ParseDoubt.NO_BIBLIOGRAPHY.say())
        return replace(
            paper,
            source=source,
            introduction=introduction,
            sections=tuple(self._sections),
            pages=tuple(self._pages),
            doubts=(*doubts, *paper.doubts),
        )

    def _find_introduction(self, source: str, title: str, doubts: list[str]) -> _TopSection | None:
        """The section of that name, or else what stands in for it, which adds to `doubts`."""
        named = next((each for each in self._top_sections[:4] if INTRODUCTION.match(each.name)), None)
        if named:
            return named
        unheaded_words = len(source[: self._unheaded_end].split())
        if self._top_sections:
            first, *others = self._top_sections
            # In medicine and biology, "Background" before the methods is the introduction's usual name.
            is_background = first.name.casefold() == "background" and first.end - first.start > 1000
            if (
                is_background
                and unheaded_words < MIN_INTRODUCTION_WORDS
                and others
                and _METHODS.match(others[0].name)
            ):
                return first
            # APA style repeats the title in its place, and Nature's and Science's give it no heading.
            is_stand_in = (
                _INTRODUCTION_SYNONYM.match(first.name) and unheaded_words < 2 * MIN_INTRODUCTION_WORDS
            )
            if is_stand_in or first.name.casefold() == title.casefold():
                doubts.append(ParseDoubt.OTHER_SECTION_TAKEN.say(first.name))
                return first
        if unheaded_words < 2 * MIN_INTRODUCTION_WORDS:
            return None
        if self._sections and unheaded_words <= _MAX_UNHEADED_WORDS:
            doubts.append(ParseDoubt.UNHEADED_INTRODUCTION.say())
            return _TopSection("", "", 0, self._unheaded_end)
        doubts.append(ParseDoubt.OPENING_TAKEN.say())
        return _TopSection("", "", 0, len(_opening(source[: self._unheaded_end])))

    def _place_asides(self) -> None:
        for text, page in self._asides:
            self._write(text, "\n\n", page)
        self._asides.clear()

    def _write(self, text: str, separator: str, page: int | None) -> None:
        if not text:
            return
        separator = separator if self._texts else ""
        if page is not None and (not self._pages or self._pages[-1].number != page):
            self._pages.append(Page(page, self._length + len(separator)))
        self._texts += (separator, text)
        self._length += len(separator) + len(text)


def _opening(text: str) -> str:
    """A letter's paragraphs up to the one that announces its work, or else its first three."""
    paragraphs = text.split("\n\n")[:8]
    last = next((index for index, each in enumerate(paragraphs) if _ANNOUNCEMENT.search(each)), 2)
    return "\n\n".join(paragraphs[: last + 1])
