"""A paper's `source`, `sections`, `pages` and `introduction`, put together from headings and paragraphs."""

import re
from dataclasses import replace

from sciread.records.papers import Page, Paper, Section

NUMBER = re.compile(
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
_OPENING = re.compile(r"(?:motivations?|background|overview)\b", re.IGNORECASE)
MIN_INTRODUCTION_WORDS = 50
MAX_INTRODUCTION_WORDS = 3000


def split_number(heading: str) -> tuple[str, str]:
    """The number and the name of a heading: "2.1. Data" gives ("2.1", "Data")."""
    match = NUMBER.match(heading)
    return (match[1], heading[match.end() :]) if match else ("", heading)


class Body:
    """Takes a paper's running text in order."""

    def __init__(self) -> None:
        self._texts: list[str] = []
        self._length = 0
        self._sections: list[Section] = []
        self._pages: list[Page] = []
        self._chapters: list[tuple[str, int, int]] = []
        """The name of each top-level section, and where its running text starts and ends."""
        self._numbers: list[str] = []
        self._unheaded = 0
        """Where the running text before the first section ends."""
        self._asides: list[tuple[str, int | None]] = []

    def heading(self, text: str, top: bool, page: int | None = None) -> None:
        number, name = split_number(text)
        top = top or (number == "2.1" and self._numbers[-1:] == ["1"])  # The heading "2" was missed.
        if top:
            self._place_asides()
        self._write(text, "\n\n", page)
        self._sections.append(Section(text, self._length - len(text)))
        if top:
            self._chapters.append((name, self._length, self._length))
            self._numbers.append(number)

    def text(self, text: str, joint: str = "\n\n", page: int | None = None) -> None:
        """Add running text. `joint` goes before it; by default it starts a paragraph."""
        self._write(text, joint, page)
        if self._chapters:
            self._chapters[-1] = (*self._chapters[-1][:2], self._length)
        else:
            self._unheaded = self._length

    def aside(self, text: str, page: int | None = None) -> None:
        """Keep a caption, table or footnote for the end of its top-level section, out of any sentence."""
        self._asides.append((text, page))

    def fill(self, paper: Paper) -> Paper:
        """The paper with this body, and with a doubt for each part that is missing or looks wrong."""
        self._place_asides()
        source = "".join(self._texts)
        doubts = [f"no {name} found" for name in ("title", "abstract") if not getattr(paper, name)]
        chapter = next((c for c in self._chapters[:4] if INTRODUCTION.match(c[0])), None)
        if chapter is None and self._chapters:
            first = self._chapters[0]
            # APA style repeats the title in its place, and Nature's and Science's give it no heading.
            if _OPENING.match(first[0]) or first[0].casefold() == paper.title.casefold():
                chapter = first
                doubts.append(f'"{first[0]}" was taken as the introduction')
            elif len(source[: self._unheaded].split()) >= 2 * MIN_INTRODUCTION_WORDS:
                chapter = ("", 0, self._unheaded)
                doubts.append("the text before the first section was taken as the introduction")
        introduction = source[chapter[1] : chapter[2]].strip() if chapter else ""
        words = len(introduction.split())
        if not introduction:
            doubts.append("no introduction found")
        elif not MIN_INTRODUCTION_WORDS <= words <= MAX_INTRODUCTION_WORDS:
            doubts.append(f"the introduction has {words:,} words")
        elif chapter is self._chapters[-1]:
            doubts.append("no section follows the introduction")
        elif self._numbers[:2] in (["1", "3"], ["I", "III"]):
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

    def _place_asides(self) -> None:
        for text, page in self._asides:
            self._write(text, "\n\n", page)
        self._asides.clear()

    def _write(self, text: str, joint: str, page: int | None) -> None:
        if not text:
            return
        joint = joint if self._texts else ""
        if page is not None and (not self._pages or self._pages[-1].number != page):
            self._pages.append(Page(page, self._length + len(joint)))
        self._texts += (joint, text)
        self._length += len(joint) + len(text)
