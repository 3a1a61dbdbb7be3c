"""Lines grouped into blocks: running text, captions, tables, footnotes, and the rest."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

from sciread.readers.papers.body import REFERENCES, split_number
from sciread.readers.papers.pdf.lines import Line
from sciread.readers.papers.pdf.words import LOWERED, RAISED, plain

CAPTION = re.compile(
    r"(?i:fig(?:ure|\.)?|table|tab\.|algorithm|listing|scheme)\s{0,2}(?:[A-Z]?\.?\d{1,3}(?:\.\d{1,2})?|[IVX]{1,5})"
    r"(?:\s?[:|—–]|\.(?!\d)|\s*$|\s+(?=[A-Z]))"
)
ITEM = re.compile(r"(?:[•◦▪●■‣∙·∗*–-]|\(?(?:\d{1,2}|[a-h]|[ivx]{1,4})\)|(?:\d{1,2}|[a-h])\.)\s|[•▪●∙]")
NOTE_MARK = re.compile(rf"{RAISED}([^{LOWERED}]{{1,3}}){LOWERED}|(\d{{1,2}})\.?\s+(?=[A-Z]|http)|([*∗†‡])")
SENTENCE_END = re.compile(rf"[.?!:][”’\")\]]?\s?(?:{RAISED}[^{LOWERED}]*{LOWERED})?$|[□■∎]$")
_WORD = re.compile(r"(?<!\S)[(“\"]?[^\W\d_]{2}[\w’'-]*")
_EQUATION_NUMBER = re.compile(r"\s\(\d{1,3}[a-z]?\)$")
_CODE = re.compile(r"\d{1,2}:\s|(?:Input|Output|Require|Ensure)s?:|end (?:for|if|while)\b")


BlockKind = Literal["text", "unsure", "caption", "table", "note", "other"]


class Type(NamedTuple):
    """How the running text is set."""

    font: str
    size: float
    leading: float
    justified: bool


@dataclass(slots=True)
class PdfBlock:
    lines: list[Line]
    kind: BlockKind = "other"


def body_type(lines: list[Line]) -> Type:
    """Judged before the bibliography, which may well be longer than the paper."""
    end = next((i for i, line in enumerate(lines) if i > 40 and is_references(line)), len(lines))
    long = [line for line in lines[:end] if len(line.text) > 35 and not line.gaps] or lines
    aligned = [line for line in long if abs(line.indent) < 3 and not line.is_short]
    sizes = Counter(round(line.size, 1) for line in (aligned if len(aligned) > 0.2 * len(long) else long))
    size = max(sizes, key=lambda s: (sum(n for t, n in sizes.items() if abs(t - s) < 0.025 * s), sizes[s]))
    usual = [line for line in long if line.has_size(size)] or long
    steps = Counter(round(b.y - a.y, 1) for a, b in pairwise(usual) if b.follows(a, 3.2 * size))
    ends = Counter(round(line.x1 - line.right) // 3 for line in usual)
    return Type(
        font=Counter(line.font for line in usual).most_common(1)[0][0],
        size=max(size, 0.1),
        leading=steps.most_common(1)[0][0] if steps else 1.2 * size,
        justified=sum(times for _, times in ends.most_common(2)) > 0.5 * len(usual),
    )


def is_references(line: Line) -> bool:
    return len(line.text) < 40 and bool(REFERENCES.match(split_number(plain(line.text))[1]))


def is_wordy(line: Line) -> bool:
    """Whether it reads as words, not as a formula or a table's row."""
    if line.gaps > 1 or (line.gaps and line.is_short):
        return False
    return sum(map(len, _WORD.findall(line.text))) > 0.4 * len(line.text) and line.math < 0.5 * len(line.text)


def is_display(line: Line) -> bool:
    """A displayed formula, whose symbols would come out in no order."""
    set_off = line.indent > 2.5 * line.size or bool(_EQUATION_NUMBER.search(line.text))
    return set_off and line.math > 0 and not is_wordy(line)


def group(lines: list[Line], body: Type) -> list[PdfBlock]:
    blocks: list[PdfBlock] = []
    for line in lines:
        if blocks and _belongs(line, blocks[-1].lines, body):
            blocks[-1].lines.append(line)
        else:
            blocks.append(PdfBlock([line]))
    return blocks


def _belongs(line: Line, block: list[Line], body: Type) -> bool:
    last = block[-1]
    if len(block) == 1 and CAPTION.fullmatch(last.text) and line.follows(last, 2 * body.size):
        return not line.gaps and not last.text.endswith(".")  # "TABLE I" over its caption
    if not line.has_size(last.size) and not (last.has_size(body.size) and _is_formula_in_text(line, last)):
        return line.has_size(block[0].size) and line.follows(last, 1.25 * body.leading) and len(block) > 1
    if not line.follows(last, 1.25 * body.leading * line.size / body.size + 0.5):
        return False
    if (
        line.size < 0.96 * body.size
        and NOTE_MARK.match(line.text)
        and (last.is_short or RAISED in line.text[:1])
    ):
        return False
    if is_display(line) != is_display(last) and not CAPTION.match(block[0].text):
        return False
    if CAPTION.match(line.text) and last.is_short and (last.indent > 3 or not last.text[-1].islower()):
        return False
    return not (CAPTION.match(block[0].text) and line.gaps > 1)


def _is_formula_in_text(line: Line, last: Line) -> bool:
    return line.math > 3 and abs(line.indent) < 3 and not last.is_short and not SENTENCE_END.search(last.text)


def classify(blocks: list[PdfBlock], body: Type) -> list[PdfBlock]:
    previous: Line | None = None
    for block in blocks:
        block.kind = _kind(block.lines, body, previous)
        previous = block.lines[-1] if block.kind == "text" else previous
    for index, block in enumerate(blocks):
        if block.kind == "caption":
            label = block.lines[0].text[0].lower()
            for step in {"f": (-1,), "t": (-1, 1)}.get(label, (1,)):
                _clear_float(blocks, index, step, label)
    lowest: dict[tuple[int, int], float] = {}
    for block in blocks:
        if block.kind == "text":
            lowest[block.lines[-1].page, block.lines[-1].column] = block.lines[-1].y
    for block in blocks:
        first = block.lines[0]
        if block.kind == "unsure":
            block.kind = "text"
        elif block.kind == "note" and first.y < lowest.get((first.page, first.column), 0):
            block.kind = "other"
    return blocks


def _kind(lines: list[Line], body: Type, previous: Line | None) -> BlockKind:
    first = lines[0]
    if CAPTION.match(first.text) and not _ends_sentence_of(first, previous, body):
        return "caption"
    if not first.has_size(body.size) or (first.size < 0.97 * body.size and first.text.startswith(RAISED)):
        is_note = (
            0.6 * body.size < first.size < body.size and first.indent < 3 * body.size and not first.gaps > 1
        )
        return "note" if is_note and NOTE_MARK.match(first.text) and len(first.text) > 8 else "other"
    wordy = [line for line in lines if is_wordy(line)]
    if sum(bool(_CODE.match(line.text)) for line in lines) > 1:
        return "other"
    flush = [
        line
        for line in wordy
        if (-8 < line.indent < 3 and not line.is_short)
        or (line.indent < 2.5 * body.size and abs(line.right - line.x1) < 4 and "\t" not in line.text)
    ]
    if len(wordy) < 0.5 * len(lines) and len(flush) < 2:
        return (
            "unsure"
            if len(lines) <= 2 and abs(first.indent) < 3 and _WORD.match(first.text) and not first.gaps
            else "other"
        )
    if flush or (
        len(wordy) > 2 and first.font == body.font and not body.justified and abs(lines[1].indent) < 3
    ):
        return "text"
    ends = SENTENCE_END.search(lines[-1].text)
    if first.indent < 4 * body.size and (ITEM.match(first.text) or (abs(first.indent) < 3 and ends)):
        return "text" if len(first.text) > 15 or ends else "unsure"
    return "unsure" if first.indent < 4 * body.size or (len(wordy) > 1 and ends) else "other"


def _ends_sentence_of(line: Line, previous: Line | None, body: Type) -> bool:
    """Whether "Figure 2." at the top of a column is only the last words of the column before."""
    if previous is None or previous.is_short or line.opens_bold or not line.has_size(body.size):
        return False
    leads_in = re.search(r"\b(?:in|see|and|of|to|from|by)$", previous.text)
    return bool(leads_in and re.match(r"\S+ \S+\.(?: |$)", line.text) and abs(line.indent) < 3)


def _clear_float(blocks: list[PdfBlock], caption: int, step: int, label: str) -> None:
    """What stands beside a caption belongs to it, up to the first block that is surely running text."""
    page = blocks[caption].lines[0].page
    for index in range(caption + step, len(blocks) if step > 0 else -1, step):
        block = blocks[index]
        if block.kind == "caption" or block.lines[0].page != page:
            return
        if block.kind == "text" and not all(line.gaps for line in block.lines):
            full = sum(abs(line.x1 - line.right) < 5 and not line.gaps for line in block.lines)
            steps = any(_CODE.match(line.text) or line.gaps or line.indent > 3 for line in block.lines)
            if label in "ft" or full >= 0.5 * len(block.lines) or not steps:
                return
        if block.kind not in ("note", "table"):
            rows = label == "t" and any(_is_row(line) for line in block.lines)
            block.kind = "table" if rows else "other"


def _is_row(line: Line) -> bool:
    return "\t" in line.text and line.math < 0.3 * len(line.text) and bool(_WORD.search(line.text))
