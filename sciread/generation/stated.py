"""The contributions that authors list themselves: a marker, and then two or more items."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from sciread.text.sentences import split_sentences

_MARKER = re.compile(
    r"\b(?:our|following|paper['’]s|work['’]s|main|key|primary|major|principal|core|novel|technical"
    r"|two|three|four|five|several|\d)\s+(?:[\w-]+\s+){0,2}contri(?:-\s*)?bu(?:-\s*)?tions?\b"
    r"|\bcontributions?\s+(?:of|in)\s+(?:this|our|the)\s+(?:present\s+)?(?:paper|work|study|article)"
    r"|\bcontributions\s+(?:are|include|can\s+be)\b"
    r"|(?:^|(?<=[.!?]\s))[#*\d. \t]{0,9}(?:summary\s+of\s+)?contributions?\**(?:[.:]|[ \t]*$)"
    r"|\b(?:we|(?:this|our)\s+(?:paper|work|study))\s+contributes?\b",
    re.IGNORECASE | re.MULTILINE,
)
_REACH = 250
"""How far after the marker the first item may start."""
_LONGEST_ITEM = 1500
_CONTEXT = 500
_FEWEST_WORDS = 3
_MOST_ITEMS = 10

_OPENS = r"(?:^[ \t]*|(?<=[.:;!?]\s)|(?<=[;,]\sand\s))"
_NUMBERS = [str(number) for number in range(1, _MOST_ITEMS + 1)]
_ROMAN = ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x"]
_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth"]
_LAST = "finally|lastly"
_REFERS = re.compile(
    r"\b(?:eqs?|eqn|equations?|figs?|figure|table|sec|section|step|see|theorem)\.?\s*\Z", re.I
)
_JOINT = re.compile(r"(?:[,;]|[,;.]?\s+(?:and|as well as)(?:\s+finally)?,?)\Z")
_AFTERWORD = re.compile(
    r"(?:the\s+)?(?:rest|remainder)\s+of|(?:this|the)\s+(?:paper|article|work)\s+is\s+(?:organi|structured)"
    r"|(?:our\s+|the\s+|all\s+)?(?:source\s+)?code\b.{0,60}\bavailable|outline\b|organi[sz]ation\b",
    re.IGNORECASE | re.DOTALL,
)
_PARAGRAPH_END = re.compile(r"(?<=[.!?)\]\d])[ \t]*\n\s*\n")


class Stated(NamedTuple):
    context: str
    """The text before the first item, with the marker."""
    items: tuple[str, ...]


class _Style(NamedTuple):
    markers: Sequence[re.Pattern[str]]
    """The marker of each item in turn."""
    counts: bool


def _styles() -> Iterator[_Style]:
    def style(patterns: list[str], counts: bool = True) -> _Style:
        return _Style([re.compile(each, re.IGNORECASE | re.MULTILINE) for each in patterns], counts)

    yield style([r"[•‣◦▪●■▶►∙\uf0b7]\s*"] * _MOST_ITEMS, counts=False)
    yield style([r"^[ \t]*(?:[-*–—·⋆∗]|\\item)[ \t]+"] * _MOST_ITEMS, counts=False)
    for names in (_NUMBERS, _ROMAN, list("abcdefgh"), [f"C{number}" for number in _NUMBERS]):
        yield style([rf"(?<![^\s:])\(?{name}\)[.:]?\s+" for name in names])
    yield style([rf"{_OPENS}C?{number}[.:]\s+" for number in _NUMBERS])
    yield style([f"{circled}\\s*" for circled in "①②③④⑤⑥⑦⑧⑨"])
    later = [_ORDINALS[0], _ORDINALS[1], *(f"{name}|{_LAST}" for name in _ORDINALS[2:])]
    yield style([rf"{_OPENS}(?:and\s)?(?:{name})(?:ly)?(?:[,:]\s+|\s+(?=we\s))" for name in later])


_STYLES = tuple(_styles())


def find_stated(text: str) -> Stated | None:
    """The first list that follows a marker such as "Our contributions are"."""
    for marker in _MARKER.finditer(text):
        lists = [found for style in _STYLES if len(found := _item_markers(text, marker.end(), style)) >= 2]
        if not lists:
            continue
        markers = min(lists, key=lambda found: found[0].start())
        items = [text[one.end() : other.start()] for one, other in pairwise(markers)]
        items.append(_last_item(text, markers, items))
        tidy = tuple(_JOINT.sub("", " ".join(item.split())) for item in items)
        if all(len(item.split()) >= _FEWEST_WORDS for item in tidy[:2]):
            start = markers[0].start()
            return Stated(text[max(0, start - _CONTEXT) : start].strip(), tuple(filter(None, tidy)))
    return None


def _item_markers(text: str, position: int, style: _Style) -> list[re.Match[str]]:
    found: list[re.Match[str]] = []
    for pattern in style.markers:
        end = position + (_LONGEST_ITEM if found else _REACH)
        match = next((each for each in pattern.finditer(text, position, end) if _opens_item(each)), None)
        if match is None:
            break
        between = text[position : match.start()].strip()
        # A paragraph of prose between two bullets ends the list; a number shows that it goes on.
        if _PARAGRAPH_END.search(between) and not (found and style.counts):
            break
        found.append(match)
        position = match.end()
    return found


def _opens_item(match: re.Match[str]) -> bool:
    """Not "Eq. (2)", nor the end of "(Section 2)"."""
    before = match.string[max(0, match.start() - 60) : match.start()]
    closes_bracket = ")" in match[0] and "(" not in match[0] and before.rfind("(") > before.rfind(")")
    return not closes_bracket and not _REFERS.search(before)


def _last_item(text: str, markers: list[re.Match[str]], earlier: list[str]) -> str:
    """No marker ends it. On a line of its own it runs to the paragraph's end, else as long as the others."""
    start = markers[-1].end()
    rest = text[start : start + _LONGEST_ITEM]
    end = _PARAGRAPH_END.search(rest)
    paragraph = rest[: end.start()] if end else rest
    sentences = split_sentences(paragraph)
    before = text[: markers[-1].start()].rstrip(" \t")
    has_end = end is not None or start + len(rest) == len(text)
    if not (before.endswith("\n") and has_end):
        sentences = sentences[: max(len(split_sentences(item.strip())) for item in earlier)]
    for index, sentence in enumerate(sentences):
        if index and _AFTERWORD.match(paragraph, sentence.start):
            return paragraph[: sentence.start]
    return paragraph[: sentences[-1].end] if sentences else ""
