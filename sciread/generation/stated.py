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
_MAX_LEAD_IN_CHARS = 250
"""How far after the marker the first item may start."""
_MAX_ITEM_CHARS = 1500
_CONTEXT_CHARS = 500
_MIN_ITEM_WORDS = 3
_MAX_ITEMS = 10

_CLAUSE_START = r"(?:^[ \t]*|(?<=[.:;!?]\s)|(?<=[;,]\sand\s))"
_NUMBERS = [str(number) for number in range(1, _MAX_ITEMS + 1)]
_ROMAN = ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x"]
_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth"]
_LAST = "finally|lastly"
_CROSS_REFERENCE = re.compile(
    r"\b(?:eqs?|eqn|equations?|figs?|figure|table|sec|section|step|see|theorem)\.?\s*\Z", re.I
)
_TRAILING_CONJUNCTION = re.compile(r"(?:[,;]|[,;.]?\s+(?:and|as well as)(?:\s+finally)?,?)\Z")
_AFTERWORD = re.compile(
    r"(?:the\s+)?(?:rest|remainder)\s+of|(?:this|the)\s+(?:paper|article|work)\s+is\s+(?:organi|structured)"
    r"|(?:our\s+|the\s+|all\s+)?(?:source\s+)?code\b.{0,60}\bavailable|outline\b|organi[sz]ation\b",
    re.IGNORECASE | re.DOTALL,
)
_PARAGRAPH_END = re.compile(r"(?<=[.!?)\]\d])[ \t]*\n\s*\n")


class StatedList(NamedTuple):
    """A list of contributions as the authors wrote it."""

    context: str
    """The text before the first item, with the marker."""
    items: tuple[str, ...]


class _ListStyle(NamedTuple):
    markers: Sequence[re.Pattern[str]]
    """The marker of each item in turn."""
    numbered: bool


def _styles() -> Iterator[_ListStyle]:
    def style(patterns: list[str], numbered: bool = True) -> _ListStyle:
        return _ListStyle([re.compile(each, re.IGNORECASE | re.MULTILINE) for each in patterns], numbered)

    yield style([r"[•‣◦▪●■▶►∙\uf0b7]\s*"] * _MAX_ITEMS, numbered=False)
    yield style([r"^[ \t]*(?:[-*–—·⋆∗]|\\item)[ \t]+"] * _MAX_ITEMS, numbered=False)
    for names in (_NUMBERS, _ROMAN, list("abcdefgh"), [f"C{number}" for number in _NUMBERS]):
        yield style([rf"(?<![^\s:])\(?{name}\)[.:]?\s+" for name in names])
    yield style([rf"{_CLAUSE_START}C?{number}[.:]\s+" for number in _NUMBERS])
    yield style([f"{circled}\\s*" for circled in "①②③④⑤⑥⑦⑧⑨"])
    later = [_ORDINALS[0], _ORDINALS[1], *(f"{name}|{_LAST}" for name in _ORDINALS[2:])]
    yield style([rf"{_CLAUSE_START}(?:and\s)?(?:{name})(?:ly)?(?:[,:]\s+|\s+(?=we\s))" for name in later])


_STYLES = tuple(_styles())


def find_stated(text: str) -> StatedList | None:
    """The first list that follows a marker such as "Our contributions are"."""
    for marker in _MARKER.finditer(text):
        by_style = (_item_markers(text, marker.end(), style) for style in _STYLES)
        lists = [found for found in by_style if len(found) >= 2]
        if not lists:
            continue
        markers = min(lists, key=lambda found: found[0].start())
        items = [text[one.end() : other.start()] for one, other in pairwise(markers)]
        items.append(_last_item(text, markers, items))
        tidy = tuple(_TRAILING_CONJUNCTION.sub("", " ".join(item.split())) for item in items)
        if all(len(item.split()) >= _MIN_ITEM_WORDS for item in tidy[:2]):
            start = markers[0].start()
            return StatedList(text[max(0, start - _CONTEXT_CHARS) : start].strip(), tuple(filter(None, tidy)))
    return None


def _item_markers(text: str, position: int, style: _ListStyle) -> list[re.Match[str]]:
    """The bullets or numbers of a list in this style that starts soon after `position`."""
    found: list[re.Match[str]] = []
    for pattern in style.markers:
        end = position + (_MAX_ITEM_CHARS if found else _MAX_LEAD_IN_CHARS)
        match = next((each for each in pattern.finditer(text, position, end) if _opens_item(each)), None)
        if match is None:
            break
        between = text[position : match.start()].strip()
        # A paragraph of prose between two bullets ends the list; a number shows that it goes on.
        if _PARAGRAPH_END.search(between) and not (found and style.numbered):
            break
        found.append(match)
        position = match.end()
    return found


def _opens_item(match: re.Match[str]) -> bool:
    """Whether a marker really opens an item, unlike "Eq. (2)" or the end of "(Section 2)"."""
    before = match.string[max(0, match.start() - 60) : match.start()]
    closes_bracket = ")" in match[0] and "(" not in match[0] and before.rfind("(") > before.rfind(")")
    return not closes_bracket and not _CROSS_REFERENCE.search(before)


def _last_item(text: str, markers: list[re.Match[str]], earlier: list[str]) -> str:
    """The text of the last item, which no marker ends.

    On a line of its own it runs to the paragraph's end. Otherwise it has as many sentences as the longest of
    the others.
    """
    start = markers[-1].end()
    rest = text[start : start + _MAX_ITEM_CHARS]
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
