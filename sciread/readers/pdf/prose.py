"""Lines of running text to sentences and paragraphs, across columns, pages and whatever stands in between."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from sciread.readers.pdf.blocks import ITEM, NOTE_MARK, SENTENCE_END, Block, Type, is_wordy
from sciread.readers.pdf.lines import Line
from sciread.readers.pdf.words import SUPERSCRIPT, Vocabulary, settle_superscripts

_NOTICE = re.compile(
    r"equal(?:ly)? contribut|contribut\w+ equally|correspond(?:ence|ing author)|copyright|©|proceedings of"
    r"|universit|institut|department|\w@\w|work (?:was )?(?:done|performed)",
    re.IGNORECASE,
)
_EQUATION_NUMBER = re.compile(r"\t\(\d{1,3}[a-z]?\)$")


class Prose:
    def __init__(self, lines: list[Line], body: Type, words: Vocabulary, numbered_entries: int) -> None:
        self._body, self._words, self._first_page = body, words, lines[0].page
        self._marks: dict[int, set[str]] = defaultdict(set)
        raised, bracketed = 0, 0
        for line in lines:
            if line.size < 0.97 * body.size:
                if mark := NOTE_MARK.match(line.text):
                    self._marks[line.page].add(mark[1] or mark[2] or mark[3])
            elif numbered_entries:
                raised += sum(mark[:1].isdigit() for mark in SUPERSCRIPT.findall(line.text))
                bracketed += len(re.findall(r"\[\d|[a-z] \(\d{1,2}[,–]", line.text))
        self._citing = raised > numbered_entries / 2 > bracketed * 4
        """Whether the paper cites by superscripts."""

    def text(self, lines: Iterable[Line]) -> str:
        """Lines as one paragraph."""
        return self._words.join(map(self._clean, lines))

    def aside(self, block: Block) -> str:
        """A caption or a footnote. Empty for a first page's affiliations and notices."""
        first, *rest = block.lines
        if block.kind == "caption":
            return self.text(block.lines)
        text = self._words.join(
            [settle_superscripts(NOTE_MARK.sub("", first.text, count=1), (), False), *map(self._clean, rest)]
        )
        return "" if first.page == self._first_page and _NOTICE.search(text) else text

    def flow(self, blocks: Iterable[Block]) -> Iterator[tuple[str, str, int]]:
        """Each line's text, what goes before it, and its page."""
        lines = [line for block in blocks for line in block.lines if not _is_display(line)]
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
        text = re.sub(r"^[•▪●]\s*", "• ", line.text)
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


def _is_display(line: Line) -> bool:
    """A displayed formula, whose symbols would come out in no order."""
    return (line.indent > 2.5 * line.size or bool(_EQUATION_NUMBER.search(line.text))) and (
        line.math > 0 and not is_wordy(line)
    )


def _starts_item(line: Line, following: Line, body: Type) -> bool:
    if following.text[:1] in "•▪●":
        return True
    if not ITEM.match(following.text):
        return False
    set_off = following.indent > 2 or not following.follows(line, 1.15 * body.leading)
    return line.is_short or (set_off and bool(re.search(r"[.:;,?]$| and$", line.text)))
