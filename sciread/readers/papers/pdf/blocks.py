"""Lines grouped into blocks: running text, captions, tables, footnotes, and the rest."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from sciread.readers.papers.body import REFERENCES, split_number
from sciread.readers.papers.pdf.lines import FULL_WIDTH, Line
from sciread.readers.papers.pdf.words import SUP_END, SUP_START, drop_superscripts

CAPTION = re.compile(
    r"(?i:fig(?:ure|\.)?|table|tab\.|algorithm|listing|scheme)\s{0,2}(?:[A-Z]?\.?\d{1,3}(?:\.\d{1,2})?|[IVX]{1,5})"
    r"(?:\s?[:|—–]|\.(?!\d)|\s*$|\s+(?=[A-Z]))"
)
ITEM = re.compile(r"(?:[•◦▪●■‣∙·∗*–-]|\(?(?:\d{1,2}|[a-h]|[ivx]{1,4})\)|(?:\d{1,2}|[a-h])\.)\s|[•▪●∙]")
NOTE_MARK = re.compile(rf"{SUP_START}([^{SUP_END}]{{1,3}}){SUP_END}|(\d{{1,2}})\.?\s+(?=[A-Z]|http)|([*∗†‡])")
SENTENCE_END = re.compile(rf"[.?!:][”’\")\]]?\s?(?:{SUP_START}[^{SUP_END}]*{SUP_END})?$|[□■∎]$")
NOTICE = re.compile(
    r"©|\b(?:Received|Accepted|Published|Submitted)(?: online)?:? (?:\d{1,2} [A-Z]|[A-Z][a-z]+\.? \d)|\b[Ee]-?mail:"
    r"|Correspond(?:ing author|ence(?::| to))|Creative Commons|Downloaded from|Comment(?:ed)? \[\w+\]|Key ?words ?[:—]"
    r"|[Aa]ll rights reserved|contributed equally|ISSN|ISBN|Copyrights?\b|Permission to (?:make|copy)|Preprint\."
    r"|Manuscript received|CC[ -]BY|^Proc(?:eedings|\.) of |Conference on .*\b20\d\d\b|Check for updates"
    r"|^Published by "
)
"""Words of a publisher's notice, which authors seldom write."""
_WORD = re.compile(r"(?<!\S)[(“\"]?[^\W\d_]{2}[\w’'-]*")
_EQUATION_NUMBER = re.compile(r"\s\(\d{1,3}[a-z]?\)$")
_CODE = re.compile(r"\d{1,2}:\s|(?:Input|Output|Require|Ensure)s?:|end (?:for|if|while)\b")

BlockKind = Literal["text", "unsure", "caption", "table", "note", "box", "notice", "other"]
"""An "unsure" block counts as text unless it turns out to belong to a figure or table."""
_FloatKind = Literal["figure", "table", "listing"]
_FLOAT_DIRECTIONS: dict[_FloatKind, tuple[int, ...]] = {"figure": (-1,), "table": (-1, 1), "listing": (1,)}
"""Where a float stands: before (-1) or after (1) its caption."""


class BodyStyle(NamedTuple):
    """How the paper's running text is typeset."""

    font: str
    size: float
    leading: float
    """Points from one baseline to the next."""
    justified: bool
    fonts: frozenset[str]
    """Every font that has much of the text: a file may hold one typeface under several names."""


@dataclass(slots=True)
class PdfBlock:
    """Lines that stand together, such as a paragraph, a caption or a footnote."""

    lines: list[Line]
    kind: BlockKind = "other"


def find_body_style(lines: list[Line]) -> BodyStyle:
    """The usual style of the lines before the bibliography, which may well be longer than the paper."""
    end = next((i for i, line in enumerate(lines) if i > 40 and _is_references_heading(line)), len(lines))
    long = [line for line in lines[:end] if len(line.text) > 35 and not line.cell_gaps] or lines
    aligned = [line for line in long if line.is_flush_left and not line.is_short]
    sizes = Counter(round(line.size, 1) for line in (aligned if len(aligned) > 0.2 * len(long) else long))

    def lines_near(size: float) -> int:
        return sum(times for other, times in sizes.items() if abs(other - size) < 0.025 * size)

    size = max(sizes, key=lambda size: (lines_near(size), sizes[size]))
    usual = [line for line in long if line.has_size(size)] or long
    leadings = Counter(
        round(below.y - above.y, 1) for above, below in pairwise(usual) if below.follows(above, 3.2 * size)
    )
    right_edges = Counter(round(line.x1 - line.right) // 3 for line in usual)
    fonts = Counter(line.font for line in usual)
    return BodyStyle(
        font=fonts.most_common(1)[0][0],
        fonts=frozenset(font for font, times in fonts.items() if times > 0.15 * len(usual)),
        size=max(size, 0.1),
        leading=leadings.most_common(1)[0][0] if leadings else 1.2 * size,
        justified=sum(times for _, times in right_edges.most_common(2)) > 0.5 * len(usual),
    )


def _is_references_heading(line: Line) -> bool:
    return len(line.text) < 40 and bool(REFERENCES.match(split_number(drop_superscripts(line.text))[1]))


def is_wordy(line: Line) -> bool:
    """Whether it reads as words, not as a formula or a table's row."""
    if line.cell_gaps > 1 or (line.cell_gaps and line.is_short):
        return False
    return sum(map(len, _WORD.findall(line.text))) > 0.4 * len(line.text) and line.math_chars < 0.5 * len(
        line.text
    )


def is_display_formula(line: Line) -> bool:
    """Whether it is a displayed formula, whose symbols would come out in no order."""
    set_off = line.indent > 2.5 * line.size or bool(_EQUATION_NUMBER.search(line.text))
    return set_off and line.math_chars > 0 and not is_wordy(line)


def group_blocks(lines: list[Line], style: BodyStyle) -> list[PdfBlock]:
    """The lines in blocks, which `classify_blocks` has yet to give a kind."""
    blocks: list[PdfBlock] = []
    for line in lines:
        if blocks and _continues_block(line, blocks[-1].lines, style):
            blocks[-1].lines.append(line)
        else:
            blocks.append(PdfBlock([line]))
    return blocks


def _continues_block(line: Line, block: list[Line], style: BodyStyle) -> bool:
    last = block[-1]
    if len(block) == 1 and CAPTION.fullmatch(last.text) and line.follows(last, 2 * style.size):
        return not line.cell_gaps and not last.text.endswith(".")  # "TABLE I" over its caption
    if not line.has_size(last.size) and not (last.has_size(style.size) and _is_formula_in_text(line, last)):
        return line.has_size(block[0].size) and line.follows(last, 1.25 * style.leading) and len(block) > 1
    if not line.follows(last, 1.25 * style.leading * line.size / style.size + 0.5):
        return False
    starts_note = line.size < 0.96 * style.size and NOTE_MARK.match(line.text)
    if starts_note and (last.is_short or line.text.startswith(SUP_START)):
        return False
    if is_display_formula(line) != is_display_formula(last) and not CAPTION.match(block[0].text):
        return False
    if CAPTION.match(line.text) and last.is_short and (last.indent > 3 or not last.text[-1].islower()):
        return False
    return not (CAPTION.match(block[0].text) and line.cell_gaps > 1)


def _is_formula_in_text(line: Line, last: Line) -> bool:
    return (
        line.math_chars > 3
        and line.is_flush_left
        and not last.is_short
        and not SENTENCE_END.search(last.text)
    )


def classify_blocks(blocks: list[PdfBlock], style: BodyStyle) -> list[PdfBlock]:
    """Set each block's `kind`, and return the blocks."""
    previous: Line | None = None
    for block in blocks:
        block.kind = _block_kind(block.lines, style, previous)
        previous = block.lines[-1] if block.kind == "text" else previous
    for above, block, below in zip(blocks, blocks[1:], blocks[2:], strict=False):
        if (above.kind, block.kind, below.kind) == ("text", "other", "text") and _is_resized(
            above, block, below, style
        ):
            block.kind = "text"
    for index, block in enumerate(blocks):
        if block.kind == "caption":
            float_kind = _float_kind(block)
            for step in _FLOAT_DIRECTIONS[float_kind]:
                _mark_float(blocks, index, step, float_kind)
    _mark_boxes([block for block in blocks if block.kind in ("text", "unsure")], style)
    _mark_column_feet([block for block in blocks if block.kind in ("text", "unsure")], style)
    text_bottoms: dict[tuple[int, int], float] = {}
    for block in blocks:
        if block.kind == "text":
            text_bottoms[block.lines[-1].page, block.lines[-1].column] = block.lines[-1].y
    for block in blocks:
        first = block.lines[0]
        if block.kind == "unsure":
            block.kind = "text"
        elif block.kind == "note" and first.y < text_bottoms.get((first.page, first.column), 0):
            block.kind = "other"
    return blocks


def _mark_column_feet(texts: list[PdfBlock], style: BodyStyle) -> None:
    """Mark the notices and notes in the body's type that stand apart at the foot of the first pages' columns."""
    for _, column in groupby(texts, lambda block: (block.lines[0].page, block.lines[0].column)):
        *above, foot = column
        first = foot.lines[0]
        if not above and first.page <= 2 and NOTICE.search(first.text):  # A line under all the columns.
            above = [block for block in texts if block.lines[0].page == first.page and block is not foot]
            above.sort(key=lambda block: block.lines[-1].y)
        if first.page > 2 or not above or first.y - (last := above[-1].lines[-1]).y < 1.5 * style.leading:
            continue
        interrupts = not last.is_short and last.text[-1].islower() and not first.text[0].islower()
        if any(NOTICE.search(line.text) for line in foot.lines[:3]) and (
            interrupts or first.y - last.y > 1.8 * style.leading
        ):
            foot.kind = "notice"
        elif interrupts and len(foot.lines) < 8 and SENTENCE_END.search(foot.lines[-1].text):
            foot.kind = "box"


def _is_resized(above: PdfBlock, block: PdfBlock, below: PdfBlock, style: BodyStyle) -> bool:
    """Whether a block is running text in a slightly different size, as a quotation or a pasted passage is."""
    first, last = block.lines[0], block.lines[-1]
    is_close = first.follows(above.lines[-1], 2 * style.leading) and below.lines[0].follows(
        last, 2 * style.leading
    )
    is_alike = (
        first.font == style.font and 0.8 < first.size / style.size < 1.2 and not first.has_size(style.size)
    )
    return is_close and is_alike and len(block.lines) > 1 and all(map(is_wordy, block.lines))


def _mark_boxes(texts: list[PdfBlock], style: BodyStyle) -> None:
    """Mark the text in another font that is a box of its own."""

    def is_foreign(block: PdfBlock) -> bool:
        return all(line.font not in style.fonts for line in block.lines)

    for before, blocks in pairwise(list(group) for _, group in groupby(texts, is_foreign)):
        lines = [line for block in blocks for line in block.lines]
        if is_foreign(blocks[0]) and _is_box(lines, before[-1].lines[-1]):
            for block in blocks:
                block.kind = "box"


def _is_box(lines: list[Line], before: Line) -> bool:
    """Whether lines in another font interrupt a sentence.

    Plain type is also a box across the columns, on the first page or under a heading.
    """
    if not before.is_short and not SENTENCE_END.search(before.text):
        return len(lines) > 1 and lines[0].text[0].isupper()
    plain = sum(not (line.italic or line.bold or line.is_mono or line.math_chars) for line in lines)
    if lines[0].column == FULL_WIDTH != before.column:
        return plain > 0
    return not before.text.endswith(":") and plain > 2 and (lines[0].bold or before.page == 1)


def _block_kind(lines: list[Line], style: BodyStyle, previous: Line | None) -> BlockKind:
    """A block's kind, judged without its neighbours. `previous` is the last line of running text before it."""
    first = lines[0]
    if CAPTION.match(first.text) and not _ends_sentence_of(first, previous, style):
        return "caption"
    if not first.has_size(style.size) or (
        first.size < 0.97 * style.size and first.text.startswith(SUP_START)
    ):
        return "note" if _starts_footnote(first, style) else "other"
    wordy = [line for line in lines if is_wordy(line)]
    if sum(bool(_CODE.match(line.text)) for line in lines) > 1:
        return "other"
    flush = [
        line
        for line in wordy
        if (-8 < line.indent < 3 and not line.is_short)
        or (line.indent < 2.5 * style.size and abs(line.right - line.x1) < 4 and "\t" not in line.text)
    ]
    if len(wordy) < 0.5 * len(lines) and len(flush) < 2:
        starts_as_text = first.is_flush_left and _WORD.match(first.text) and not first.cell_gaps
        return "unsure" if len(lines) <= 2 and starts_as_text else "other"
    ragged = len(wordy) > 2 and first.font == style.font and not style.justified and lines[1].is_flush_left
    if flush or ragged:
        return "text"
    ends_sentence = SENTENCE_END.search(lines[-1].text)
    if first.indent < 4 * style.size and (ITEM.match(first.text) or (first.is_flush_left and ends_sentence)):
        return "text" if len(first.text) > 15 or ends_sentence else "unsure"
    return "unsure" if first.indent < 4 * style.size or (len(wordy) > 1 and ends_sentence) else "other"


def _starts_footnote(line: Line, style: BodyStyle) -> bool:
    placed = (
        0.6 * style.size < line.size < style.size and line.indent < 3 * style.size and line.cell_gaps <= 1
    )
    return placed and bool(NOTE_MARK.match(line.text)) and len(line.text) > 8


def _ends_sentence_of(line: Line, previous: Line | None, style: BodyStyle) -> bool:
    """Whether "Figure 2." at the top of a column is only the last words of the column before."""
    if previous is None or previous.is_short or line.opens_bold or not line.has_size(style.size):
        return False
    leads_in = re.search(r"\b(?:in|see|and|of|to|from|by)$", previous.text)
    return bool(leads_in and re.match(r"\S+ \S+\.(?: |$)", line.text) and line.is_flush_left)


def _float_kind(caption: PdfBlock) -> _FloatKind:
    """What a caption names. Algorithms and schemes count as listings."""
    initial = caption.lines[0].text[0].lower()
    if initial == "f":
        return "figure"
    return "table" if initial == "t" else "listing"


def _mark_float(blocks: list[PdfBlock], caption_index: int, step: int, float_kind: _FloatKind) -> None:
    """Mark the blocks on one side of a caption as its float, up to the first that is surely running text."""
    page = blocks[caption_index].lines[0].page
    for index in range(caption_index + step, len(blocks) if step > 0 else -1, step):
        block = blocks[index]
        if block.kind == "caption" or block.lines[0].page != page:
            return
        if block.kind == "text" and not all(line.cell_gaps for line in block.lines):
            full_lines = sum(abs(line.x1 - line.right) < 5 and not line.cell_gaps for line in block.lines)
            looks_like_code = any(
                _CODE.match(line.text) or line.cell_gaps or line.indent > 3 for line in block.lines
            )
            if float_kind != "listing" or full_lines >= 0.5 * len(block.lines) or not looks_like_code:
                return
        if block.kind not in ("note", "table"):
            has_rows = float_kind == "table" and any(_is_table_row(line) for line in block.lines)
            block.kind = "table" if has_rows else "other"


def _is_table_row(line: Line) -> bool:
    return "\t" in line.text and line.math_chars < 0.3 * len(line.text) and bool(_WORD.search(line.text))
