"""Lines of running text to sentences and paragraphs, across columns, pages and whatever stands in between."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from sciread.readers.papers.pdf.blocks import ITEM, NOTE_MARK, SENTENCE_END, PdfBlock, Type, is_display
from sciread.readers.papers.pdf.lines import Line
from sciread.readers.papers.pdf.words import RAISED, Vocabulary, settle_superscripts

_NOTICE = re.compile(
    r"equal(?:ly)? contribut|contribut\w+ equally|correspond(?:ence|ing author)|copyright|©|proceedings of"
    r"|universit|institut|department|\w@\w|work (?:was )?(?:done|performed)",
    re.IGNORECASE,
)


_RAISED_NUMBER = re.compile(rf"(?:[a-z]{{3}}|[.,]) ?{RAISED}(\d+)")


class Prose:
    def __init__(self, lines: list[Line], body: Type, words: Vocabulary, numbered: bool) -> None:
        """`numbered` says whether the bibliography is."""
        self._body, self._words, self._first_page = body, words, lines[0].page
        self._marks: dict[int, set[str]] = defaultdict(set)
        for line in lines:
            if line.size < 0.97 * body.size and (mark := NOTE_MARK.match(line.text)):
                self._marks[line.page].add(mark[1] or mark[2] or mark[3])
        raised, bracketed = 0, 0
        for line in lines if numbered else ():
            if line.has_size(body.size):
                raised += sum(
                    mark not in self._marks[line.page] for mark in _RAISED_NUMBER.findall(line.text)
                )
                bracketed += len(re.findall(r".\[\d", line.text))  # Not an entry's own label.
        self._citing = raised > max(4 * bracketed, 1)
        """Whether the paper cites by superscripts."""

    def text(self, lines: Iterable[Line]) -> str:
        """Lines as one paragraph."""
        return self._words.join(map(self._clean, lines))

    def aside(self, block: PdfBlock) -> str:
        """A caption or a footnote. Empty for a first page's affiliations and notices."""
        first, *rest = block.lines
        if block.kind == "caption":
            return self.text(block.lines)
        text = self._words.join(
            [settle_superscripts(NOTE_MARK.sub("", first.text, count=1), (), False), *map(self._clean, rest)]
        )
        return "" if first.page == self._first_page and _NOTICE.search(text) else text

    def table(self, lines: Iterable[Line]) -> str:
        """A row a line. Empty and merged cells leave no trace, so columns may not line up."""
        rows = ([settle_superscripts(cell, (), False) for cell in line.text.split("\t")] for line in lines)
        return "\n".join(" | ".join(filter(None, cells)) for cells in rows)

    def flow(self, blocks: Iterable[PdfBlock]) -> Iterator[tuple[str, str, int]]:
        """Each line's text, what goes before it, and its page."""
        lines = [line for block in blocks for line in block.lines if not is_display(line)]
        texts = [self._clean(line) for line in lines]
        joint, item = "\n\n", None
        for index, line in enumerate(lines):
            text, before = texts[index], joint
            if index + 1 < len(lines):
                following = lines[index + 1]
                if _starts_item(line, following, self._body):
                    joint, item = "\n", following
                elif self._starts_paragraph(line, following, item):
                    joint, item = "\n\n", None
                else:
                    text, joint = self._words.link(text, texts[index + 1])
            yield text.replace("\xad", ""), before, line.page

    def _clean(self, line: Line) -> str:
        text = re.sub(r"^[•▪●∙]\s*", "• ", line.text)
        return settle_superscripts(text, self._marks[line.page], self._citing)

    def _starts_paragraph(self, line: Line, following: Line, item: Line | None) -> bool:
        body = self._body
        if following.text[:1].islower():
            return False
        beneath = following.follows(line, 3 * body.leading)
        spaced = beneath and following.y - line.y > 1.15 * body.leading
        if not SENTENCE_END.search(line.text):
            return spaced and line.is_short and following.text[:1].isupper()
        room = line.right - line.x1
        if not body.justified:
            room -= 0.6 * body.size * len(following.text.partition(" ")[0]) + 2 * body.size
        if item is not None and following.indent > item.indent + 2:
            return False
        indented = following.indent > 0.6 * body.size and (
            not beneath or following.x0 > line.x0 + 0.6 * body.size
        )
        leaves_list = item is not None and following.indent < line.indent - 2
        return spaced or indented or leaves_list or room > 1.5 * body.size or following.opens_bold


def _starts_item(line: Line, following: Line, body: Type) -> bool:
    if following.text[:1] in "•▪●∙":
        return True
    if not ITEM.match(following.text):
        return False
    set_off = following.indent > 2 or not following.follows(line, 1.15 * body.leading)
    return line.is_short or (set_off and bool(re.search(r"[.:;,?]$| and$", line.text)))
