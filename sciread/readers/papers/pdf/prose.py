"""Lines of running text to sentences and paragraphs, across columns, pages and whatever stands in between."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from sciread.readers.papers.pdf.blocks import (
    ITEM,
    NOTE_MARK,
    SENTENCE_END,
    BodyStyle,
    PdfBlock,
    is_display_formula,
)
from sciread.readers.papers.pdf.lines import Line
from sciread.readers.papers.pdf.words import SUP_START, Vocabulary, resolve_superscripts

_FIRST_PAGE_NOTICE = re.compile(
    r"equal(?:ly)? contribut|contribut\w+ equally|correspond(?:ence|ing author)|copyright|©|proceedings of"
    r"|universit|institut|department|\w@\w|work (?:was )?(?:done|performed)",
    re.IGNORECASE,
)
_RAISED_NUMBER = re.compile(rf"(?:[a-z]{{3}}|[.,]) ?{SUP_START}(\d+)")


class Prose:
    """Turns one paper's lines into text, with broken words mended and superscripts written out."""

    def __init__(
        self, lines: list[Line], style: BodyStyle, vocabulary: Vocabulary, numbered_bibliography: bool
    ) -> None:
        self._style, self._vocabulary, self._first_page = style, vocabulary, lines[0].page
        self._note_marks: dict[int, set[str]] = defaultdict(set)
        for line in lines:
            if line.size < 0.97 * style.size and (mark := NOTE_MARK.match(line.text)):
                self._note_marks[line.page].add(mark[1] or mark[2] or mark[3])
        self._cites_by_superscript = numbered_bibliography and self._has_raised_citations(lines)

    def _has_raised_citations(self, lines: list[Line]) -> bool:
        """Whether raised numbers that mark no footnote far outnumber citations in brackets."""
        raised, bracketed = 0, 0
        for line in lines:
            if line.has_size(self._style.size):
                note_marks = self._note_marks[line.page]
                raised += sum(mark not in note_marks for mark in _RAISED_NUMBER.findall(line.text))
                bracketed += len(re.findall(r".\[\d", line.text))  # Not an entry's own label.
        return raised > max(4 * bracketed, 1)

    def text(self, lines: Iterable[Line]) -> str:
        """Lines as one paragraph."""
        return self._vocabulary.join(map(self._clean, lines))

    def aside(self, block: PdfBlock) -> str:
        """The text of a caption, a box or a footnote. Empty for a first page's affiliations and notices."""
        first, *rest = block.lines
        if block.kind == "caption":
            return self.text(block.lines)
        opening = resolve_superscripts(
            NOTE_MARK.sub("", first.text, count=1) if block.kind == "note" else first.text
        )
        text = self._vocabulary.join([opening, *map(self._clean, rest)])
        return "" if first.page == self._first_page and _FIRST_PAGE_NOTICE.search(text) else text

    def table(self, lines: Iterable[Line]) -> str:
        """A table as text, a row to a line. Empty and merged cells leave no trace, so columns may not line up."""
        rows = ([resolve_superscripts(cell) for cell in line.text.split("\t")] for line in lines)
        return "\n".join(" | ".join(filter(None, cells)) for cells in rows)

    def flow(self, blocks: Iterable[PdfBlock]) -> Iterator[tuple[str, str, Line]]:
        """Each line's text, the separator that goes before it, and the line."""
        lines = [line for block in blocks for line in block.lines if not is_display_formula(line)]
        texts = [self._clean(line) for line in lines]
        separator, item = "\n\n", None
        for index, line in enumerate(lines):
            text, before = texts[index], separator
            if index + 1 < len(lines):
                following = lines[index + 1]
                if _starts_item(line, following, self._style):
                    separator, item = "\n", following
                elif self._starts_paragraph(line, following, item):
                    separator, item = "\n\n", None
                else:
                    text, separator = self._vocabulary.join_pair(text, texts[index + 1])
            yield text.replace("\xad", ""), before, line

    def _clean(self, line: Line) -> str:
        text = re.sub(r"^[•▪●∙]\s*", "• ", line.text)
        if "*" in text and "*" in self._note_marks[line.page]:  # A star stands high without being raised.
            text = re.sub(r"(?<=[a-z]{2}[.,;])\*(?!\S)", "", text)
        return resolve_superscripts(text, self._note_marks[line.page], self._cites_by_superscript)

    def _starts_paragraph(self, line: Line, following: Line, item: Line | None) -> bool:
        """Whether `following` starts a paragraph. `item` is the first line of the list item that is open."""
        style = self._style
        if following.text[:1].islower():
            return False
        beneath = following.follows(line, 3 * style.leading)
        spaced = beneath and following.y - line.y > 1.15 * style.leading
        if not SENTENCE_END.search(line.text):
            return spaced and line.is_short and following.text[:1].isupper()
        room = line.right - line.x1
        if not style.justified:
            room -= 0.6 * style.size * len(following.text.partition(" ")[0]) + 2 * style.size
        if item is not None and following.indent > item.indent + 2:
            return False
        indented = following.indent > 0.6 * style.size and (
            not beneath or following.x0 > line.x0 + 0.6 * style.size
        )
        leaves_list = item is not None and following.indent < line.indent - 2
        return spaced or indented or leaves_list or room > 1.5 * style.size or following.opens_bold


def _starts_item(line: Line, following: Line, style: BodyStyle) -> bool:
    if following.text[:1] in "•▪●∙":
        return True
    if not ITEM.match(following.text):
        return False
    set_off = following.indent > 2 or not following.follows(line, 1.15 * style.leading)
    return line.is_short or (set_off and bool(re.search(r"[.:;,?]$| and$", line.text)))
