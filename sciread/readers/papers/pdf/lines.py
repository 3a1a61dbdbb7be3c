"""PyMuPDF's spans of one page, as lines with their position and font."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from sciread.readers.papers.pdf.words import SUP_END, SUP_START, mend_characters

PdfSpan = dict[str, Any]
PdfLine = dict[str, Any]
_SIZE_TOLERANCE = 0.035
"""The share by which two font sizes may differ and count as one.

Font expansion varies a size by about 1%; neighbouring sizes differ by 5% or more.
"""
MIN_COLUMN_CHARS = 28
"""Characters from which a run of text is taken as evidence of a column."""
FULL_WIDTH = -1
"""The `column` of a line that runs across the page."""
_ITALIC_FLAG, _BOLD_FLAG = 2, 16
_BOLD = re.compile(
    r"bold|medi(?!um-?$)|demi|black|heavy|bx|cmb\d|libertinet?[bz]|biolinumt?b|[-.]b(?:d|i)?$", re.I
)
_ITALIC = re.compile(r"ital|obli|cmti|sfti|libertinet?i|[-.]it?$", re.IGNORECASE)
_MONO = re.compile(r"mono|monl|courier|consol|cmtt|sftt|txtt|t1xtt", re.IGNORECASE)
_MATH = re.compile(r"cmmi|cmsy|cmex|msbm|msam|math|symbol|txsy|txmi|pxmi|pxsy|txex|mtmi|mtsy|rsfs|eufm", re.I)


class FontAndSize(NamedTuple):
    font: str
    size: int


class _FontTraits(NamedTuple):
    bold: bool
    italic: bool
    math: bool


@dataclass(slots=True)
class Line:
    """A line of text on a page. Positions and sizes are in points.

    At first it is a run of text between wide gaps; after `columns.in_reading_order`, a whole line of its
    column.
    """

    text: str
    """Superscripts stand between `SUP_START` and `SUP_END`, and a tab stands for a wide space."""
    cased_text: str
    """The same, with small capitals as lower case."""
    page: int
    draw_order: int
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
    opening_font: FontAndSize
    """The font and rounded size of its first letters."""
    math_chars: int
    """How many characters are in fonts for mathematics."""
    column: int = FULL_WIDTH
    left: float = 0.0
    """The margins of its column."""
    right: float = 0.0
    cell_gaps: int = 0
    """How many gaps are as wide as those between a table's cells."""

    @property
    def indent(self) -> float:
        return self.x0 - self.left

    @property
    def is_flush_left(self) -> bool:
        return abs(self.x0 - self.left) < 3

    @property
    def is_short(self) -> bool:
        """Whether it ends well before the right margin, as a paragraph's last line does."""
        return self.right - self.x1 > 2 * self.size

    @property
    def is_centred(self) -> bool:
        return abs(self.indent - (self.right - self.x1)) < 1.5 * self.size

    @property
    def is_mono(self) -> bool:
        return _is_mono(self.font)

    def has_size(self, size: float) -> bool:
        tolerance = 0.12 if _is_mono(self.font) else _SIZE_TOLERANCE  # Typewriter type is often scaled.
        return abs(self.size - size) <= tolerance * size

    def follows(self, other: "Line", within: float) -> bool:
        """Whether it stands under `other`, at most `within` points lower."""
        beneath = self.x0 < other.x1 + 3 * self.size and other.x0 < self.x1 + 3 * self.size
        return self.page == other.page and 0 < self.y - other.y <= within and beneath


def page_lines(lines: list[PdfLine], number: int) -> list[Line]:
    """PyMuPDF's lines of the page with this number, but for the blank ones."""
    joined: list[Line] = []
    for line in lines:
        if visible := [span for span in line["spans"] if span["text"].strip()]:
            joined.append(_join_spans(line["spans"], visible, number, len(joined) + 1))
    return [line for line in joined if line.text]


@lru_cache(maxsize=1024)
def _font_traits(font: str, flags: int) -> _FontTraits:
    """What kind of font a span has. Many fonts say so only in their names."""
    return _FontTraits(
        bold=bool(flags & _BOLD_FLAG or _BOLD.search(font)),
        italic=bool(flags & _ITALIC_FLAG or _ITALIC.search(font)),
        math=bool(_MATH.search(font)),
    )


@lru_cache(maxsize=1024)
def _is_mono(font: str) -> bool:
    return bool(_MONO.search(font))


def _weight(span: PdfSpan) -> float:
    """A span's claim to give its line the font, size and baseline: long, large and not typewriter type."""
    return float(len(span["text"]) * span["size"] ** 3 * (0.1 if _is_mono(span["font"]) else 1))


def _of_one_span(span: PdfSpan, page: int, order: int) -> Line:
    """The fast path for most lines."""
    font, size, box = span["font"], span["size"], span["bbox"]
    bold, italic, is_math = _font_traits(font, span["flags"])
    text = mend_characters(span["text"].replace("\ufffd", "") if is_math else span["text"])
    math = len(span["text"].strip()) if is_math else 0
    return Line(
        text, text, page, order, box[0], box[2], span["origin"][1], max(size, 0.1), font,
        bold and not is_math, italic or is_math, bold, FontAndSize(font, round(size)), math,
    )  # fmt: skip


def _join_spans(spans: list[PdfSpan], visible: list[PdfSpan], page: int, order: int) -> Line:
    """One line from its spans, with superscripts marked and small capitals recognised."""
    if len(spans) == 1:
        return _of_one_span(spans[0], page, order)
    main = max(visible, key=_weight)
    y, size = main["origin"][1], main["size"]
    if main["text"].isupper():
        tallest = max(span["size"] for span in visible if abs(span["origin"][1] - y) <= 0.1 * size)
        size = tallest if 1.1 * size < tallest < 1.45 * size else size  # Small capitals.
    pieces, cased = [], []
    math, bold, italic = 0, True, True
    for span in spans:
        text = span["text"]
        small = span["size"] < 0.87 * size
        if not text.strip():
            text = "\t" if span["bbox"][2] - span["bbox"][0] > 0.6 * size else text
        elif small and span["origin"][1] < y - 0.2 * size:
            space = " " if text.endswith(" ") else ""
            text = f"{SUP_START}{text.strip()}{SUP_END}{space}"
        else:
            is_bold, is_italic, is_math = _font_traits(span["font"], span["flags"])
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
        cased_text=mend_characters("".join(cased)) if text.isupper() else text,
        page=page,
        draw_order=order,
        x0=visible[0]["bbox"][0],
        x1=max(span["bbox"][2] for span in visible),
        y=y,
        size=max(size, 0.1),
        font=main["font"],
        bold=bold and math < len(text) / 2,
        italic=italic,
        opens_bold=_font_traits(visible[0]["font"], visible[0]["flags"]).bold,
        opening_font=FontAndSize(visible[0]["font"], round(visible[0]["size"])),
        math_chars=math,
    )
