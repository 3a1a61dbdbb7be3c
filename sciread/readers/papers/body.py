"""A paper's `source`, `sections`, `pages` and `introduction`, put together from headings and paragraphs."""

import re
from dataclasses import dataclass, replace

from sciread.records.papers import Page, Paper, Section

_HEADING_NUMBER = re.compile(
    r"(\d{1,2}(?:\.\d{1,2}){0,3}|[IVX]{1,5}(?=[. ])|[A-Z](?:\.\d{1,2}){0,3})(?:[.:)]| \|)? +(?=\S)"
)
INTRODUCTION = re.compile(r"(?:general |an? )?introduction\b", re.IGNORECASE)
REFERENCES = re.compile(
    r"(?:(?:bibliographical |list of )?references?(?: cited| and notes| list)?|bibliography"
    r"|(?:literature|works) cited)[.:]?$",
    re.IGNORECASE,
)
APPENDIX = re.compile(
    r"(?:technical |online )?(?:appendi(?:x|ces)|annex)\b|supplement(?:a(?:ry|l) (?:material|information)|$)"
    r"|(?:\w+ )?(?:paper |submission |reproducibility )?checklist$",
    re.IGNORECASE,
)
_INTRODUCTION_SYNONYM = re.compile(r"(?:motivations?|background|overview)\b", re.IGNORECASE)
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
        """Where the running text before the first section ends."""
        self._asides: list[tuple[str, int | None]] = []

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
        else:
            self._unheaded_end = self._length

    def add_aside(self, text: str, page: int | None = None) -> None:
        """Keep a caption, table or footnote for the end of its top-level section, out of any sentence."""
        self._asides.append((text, page))

    def fill(self, paper: Paper) -> Paper:
        """The paper with this body, and with a doubt for each part that is missing or looks wrong."""
        self._place_asides()
        source = "".join(self._texts)
        doubts = [f"no {name} found" for name in ("title", "abstract") if not getattr(paper, name)]
        section = self._find_introduction(source, paper.title, doubts)
        introduction = source[section.start : section.end].strip() if section else ""
        words = len(introduction.split())
        if not introduction:
            doubts.append("no introduction found")
        elif not MIN_INTRODUCTION_WORDS <= words <= MAX_INTRODUCTION_WORDS:
            doubts.append(f"the introduction has {words:,} words")
        elif section is self._top_sections[-1]:
            doubts.append("no section follows the introduction")
        elif [each.number for each in self._top_sections[:2]] in (["1", "3"], ["I", "III"]):
            doubts.append("section 2 was not found, so the introduction may run on")
        if not paper.bibliography:
            doubts.append("no bibliography found")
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
        if named or not self._top_sections:
            return named
        first = self._top_sections[0]
        # APA style repeats the title in its place, and Nature's and Science's give it no heading.
        if _INTRODUCTION_SYNONYM.match(first.name) or first.name.casefold() == title.casefold():
            doubts.append(f'"{first.name}" was taken as the introduction')
            return first
        if len(source[: self._unheaded_end].split()) >= 2 * MIN_INTRODUCTION_WORDS:
            doubts.append("the text before the first section was taken as the introduction")
            return _TopSection("", "", 0, self._unheaded_end)
        return None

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
