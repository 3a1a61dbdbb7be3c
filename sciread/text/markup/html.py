"""HTML tags in running text. One that is neither HTML nor ever closed, such as `<unk>`, stays text."""

import re
from collections import defaultdict
from functools import cached_property

from sciread.records.outputs import Span
from sciread.text.markup import maths
from sciread.text.markup.findings import Findings
from sciread.text.markup.structure import BlockKind, Boundary, CitationMark, Style, Styled
from sciread.text.sentences import word_set

_TAG = re.compile(
    r"""<(/?)([A-Za-z][\w:-]{0,30})((?:\s+[\w:-]+\s*=\s*(?:"[^"<>]*"|'[^'<>]*'|[^\s"'<>]+)){0,12})\s*/?>"""
)
_STYLES: dict[str, Style] = {
    "b": "bold", "strong": "bold", "i": "italic", "em": "italic", "code": "code", "tt": "code", "a": "link",
    "del": "struck", "strike": "struck", "italic": "italic", "bold": "bold",
}  # fmt: skip
_BLOCKS: dict[str, BlockKind] = {
    **dict.fromkeys(word_set("p br hr div ul ol table thead tbody blockquote section pre"), "paragraph"),
    **dict.fromkeys(word_set("h1 h2 h3 h4 h5 h6"), "heading"),
    "li": "item", "tr": "row", "caption": "caption", "figcaption": "caption",
}  # fmt: skip
_WRAPPER = re.compile(r"(?<![^\n])</?(?!unk>)[A-Za-z][\w -]{2,40}>(?= *(?:\n|\Z))")
"""A tag of any name on a line of its own, such as `<related work>`."""
_SCRIPT = re.compile(r"<(su[pb])>([^<>\n]{1,60})</\1>", re.I)
_ADDRESS = re.compile(r"""href\s*=\s*["']?([^\s"']+)""")
_FIRST_CELL = re.compile(r"\s*<(t[hd])\b[^<>]{0,200}>", re.I)


class HtmlReader:
    """Reads the tags of one text, in order, and keeps track of those that are open."""

    def __init__(self, found: Findings) -> None:
        self._found = found
        self._opened: dict[str, list[re.Match[str]]] = defaultdict(list)
        self._item_counts: list[int | None] = []
        """For each open list, how many items it has had. None where they have bullets."""

    @cached_property
    def _paired(self) -> set[str]:
        """The names of the tags that are both opened and closed."""
        tags = {(match[1], match[2].lower()) for match in _TAG.finditer(self._found.text)}
        return {name for slash, name in tags if slash and ("", name) in tags}

    def read_tag(self, start: int) -> int | None:
        """Note the tag that starts here, if one does, and give its end."""
        found = self._found
        if script := _SCRIPT.match(found.text, start):
            convert = maths.raised if script[1].lower() == "sup" else maths.lowered
            return found.replace_by_word(*script.span(), convert(script[2]))
        tag = _TAG.match(found.text, start)
        wrapper = _WRAPPER.match(found.text, start)
        if wrapper and not (
            tag and (tag[2].lower() in _BLOCKS or tag[2].lower() in _STYLES or tag[2] in ("td", "th"))
        ):
            return found.divide(Boundary(*wrapper.span()))
        if not tag:
            return None
        closes, name = bool(tag[1]), tag[2].lower()
        if name in _BLOCKS:
            return found.divide(self._boundary(tag, name))
        if name in ("td", "th") and not closes:
            found.cell_breaks.append(Span(*tag.span()))
        elif name not in self._paired or _is_mentioned(tag):
            return None
        elif not closes:
            self._opened[name].append(tag)
        elif self._opened[name] and name in _STYLES:
            opening = self._opened[name].pop()
            found.styles.append(Styled(opening.start(), tag.end(), _STYLES[name]))
            if address := _ADDRESS.search(opening[3]):
                found.citations.append(CitationMark(opening.start(), tag.end(), url=address[1]))
        return found.hide(*tag.span())

    def _boundary(self, tag: re.Match[str], name: str) -> Boundary:
        counts, (start, end) = self._item_counts, tag.span()
        if name in ("ul", "ol") and not tag[1]:
            counts.append(0 if name == "ol" else None)
        elif name in ("ul", "ol") and counts:
            counts.pop()
        if tag[1] or name not in ("li", "tr"):
            return Boundary(start, end, "paragraph" if tag[1] else _BLOCKS[name], len(counts) or None)
        if name == "tr":
            cell = _FIRST_CELL.match(self._found.text, end)
            return Boundary(
                start, cell.end() if cell else end, "header" if cell and cell[1] == "th" else "row"
            )
        if counts and counts[-1] is not None:
            counts[-1] += 1
        return Boundary(
            start, end, "item", max(len(counts), 1), f"{counts[-1]}." if counts and counts[-1] else "•"
        )


def _is_mentioned(tag: re.Match[str]) -> bool:
    """Whether a tag that is no HTML stands between spaces inside a sentence, as a word does."""
    around = tag.string[max(tag.start() - 2, 0) : tag.start()] + tag.string[tag.end() : tag.end() + 2]
    return tag[2].lower() not in _STYLES and bool(re.fullmatch(r"\w [\s.,]\w?\s?", around))
