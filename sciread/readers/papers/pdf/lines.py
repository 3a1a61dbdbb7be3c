"""PyMuPDF's spans of one page, as lines that know their place and their type."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from sciread.readers.papers.pdf.words import LOWERED, RAISED, mend_characters

PdfSpan = dict[str, Any]
SAME_SIZE = 0.035
"""Font expansion varies a size by about 1%; neighbouring sizes differ by 5% or more."""
FULL_WIDTH = -1
_BOLD = re.compile(
    r"bold|medi(?!um-?$)|demi|black|heavy|bx|cmb\d|libertinet?[bz]|biolinumt?b|[-.]b(?:d|i)?$", re.I
)
_ITALIC = re.compile(r"ital|obli|cmti|sfti|libertinet?i|[-.]it?$", re.IGNORECASE)
_MONO = re.compile(r"mono|monl|courier|consol|cmtt|sftt|txtt|t1xtt", re.IGNORECASE)
_MATH = re.compile(r"cmmi|cmsy|cmex|msbm|msam|math|symbol|txsy|txmi|pxmi|pxsy|txex|mtmi|mtsy|rsfs|eufm", re.I)


@dataclass(slots=True)
class Line:
    """At first a run of text between wide gaps; after `columns.arrange`, a whole line of its column."""

    text: str
    """Superscripts stand between `RAISED` and `LOWERED`, and a tab stands for a wide space."""
    cased: str
    """The same, with small capitals as lower case."""
    page: int
    order: int
    """Its place in the page's drawing order."""
    x0: float
    x1: float
    y: float
    """The baseline, from the top of the page."""
    size: float
    font: str
    """The font of most of its letters."""
    bold: bool
    """Bold from end to end."""
    italic: bool
    opens_bold: bool
    opening: tuple[str, int]
    """The font and rounded size of its first letters."""
    math: int
    """How many characters are in fonts for mathematics."""
    column: int = FULL_WIDTH
    left: float = 0.0
    """The margins of its column."""
    right: float = 0.0
    gaps: int = 0
    """How many gaps are as wide as those between a table's cells."""

    @property
    def indent(self) -> float:
        return self.x0 - self.left

    @property
    def is_short(self) -> bool:
        return self.right - self.x1 > 2 * self.size

    @property
    def is_centred(self) -> bool:
        return abs(self.indent - (self.right - self.x1)) < 1.5 * self.size

    def has_size(self, size: float) -> bool:
        tolerance = 0.12 if _is_mono(self.font) else SAME_SIZE  # Typewriter type is often scaled.
        return abs(self.size - size) <= tolerance * size

    def follows(self, other: "Line", within: float) -> bool:
        """Whether it stands under `other`, at most `within` points lower."""
        beneath = self.x0 < other.x1 + 3 * self.size and other.x0 < self.x1 + 3 * self.size
        return self.page == other.page and 0 < self.y - other.y <= within and beneath


def page_lines(page: dict[str, Any], number: int) -> Iterator[Line]:
    """The upright text of a page. Turned text is a stamp, a watermark or part of a figure."""
    order = 0
    for block in page["blocks"]:
        for line in block.get("lines", ()):
            if line["dir"][0] > 0.99 and any(span["text"].strip() for span in line["spans"]):
                order += 1
                if (found := _line(line["spans"], number, order)).text:
                    yield found


@lru_cache(maxsize=1024)
def _face(font: str, flags: int) -> tuple[bool, bool, bool]:
    """Bold, italic, mathematical. Many fonts say so only in their names."""
    return (
        bool(flags & 16 or _BOLD.search(font)),
        bool(flags & 2 or _ITALIC.search(font)),
        bool(_MATH.search(font)),
    )


@lru_cache(maxsize=1024)
def _is_mono(font: str) -> bool:
    return bool(_MONO.search(font))


def _weight(span: PdfSpan) -> float:
    """How well a span speaks for its line."""
    return float(len(span["text"]) * span["size"] ** 3 * (0.1 if _is_mono(span["font"]) else 1))


def _line(spans: list[PdfSpan], page: int, order: int) -> Line:
    inked = [span for span in spans if not span["text"].isspace() and span["text"]]
    main = max(inked, key=_weight)
    y, size = main["origin"][1], main["size"]
    level = [span for span in inked if abs(span["origin"][1] - y) < 0.1 * size]
    tallest = max(span["size"] for span in level or inked)
    small_caps = 1.1 * size < tallest < 1.45 * size and main["text"].isupper()
    size = tallest if small_caps else size
    pieces, cased = [], []
    math, bold, italic = 0, True, True
    for span in spans:
        text = span["text"]
        small = span["size"] < 0.87 * size
        if not text.strip():
            text = "\t" if span["bbox"][2] - span["bbox"][0] > 0.6 * size else text
        elif small and span["origin"][1] < y - 0.2 * size:
            text = f"{RAISED}{text.strip()}{LOWERED}{' ' * text.endswith(' ')}"
        else:
            is_bold, is_italic, is_math = _face(span["font"], span["flags"])
            if is_math:
                math += len(text.strip())
                text = text.replace("\ufffd", "")  # Pieces of tall brackets.
            elif len(text.strip()) > 2 or span is main:
                bold, italic = bold and is_bold, italic and is_italic
        pieces.append(text)
        cased.append(text.lower() if small else text)
    text = mend_characters("".join(pieces))
    return Line(
        text=text,
        cased=mend_characters("".join(cased)) if text.isupper() else text,
        page=page,
        order=order,
        x0=inked[0]["bbox"][0],
        x1=max(span["bbox"][2] for span in inked),
        y=y,
        size=max(size, 0.1),
        font=main["font"],
        bold=bold and math < len(text) / 2,
        italic=italic,
        opens_bold=_face(inked[0]["font"], inked[0]["flags"])[0],
        opening=(inked[0]["font"], round(inked[0]["size"])),
        math=math,
    )
