"""Lists within a paragraph, such as "(1) …, (2) … and (3) …"."""

import re
from bisect import bisect_right

from sciread.records.outputs import Span
from sciread.text.sentences import split_sentences

_INLINE_MARKER = re.compile(
    r"(?:(?<![^\s:;,：；，。])(?:\( ?(?P<closed>\d{1,2}|[a-h]|[ivx]{1,4}) ?\)"
    r"|(?P<open>\d{1,2}|[a-h]|[ivx]{1,4})\))"
    r"|(?<![^\s:])(?P<dotted>\d{1,2})\.(?=\s)|（(?P<wide>\d{1,2})）|(?P<circled>[①-⑨]))\s*+"
)
_CROSS_REFERENCE = re.compile(
    r"\b(?:eqs?|eqns?|equations?|figs?|figures?|tables?|sections?|steps?|examples?|panels?|see|formulas?|"
    r"conditions?|sentences?|cases?)\.?\s*\Z",
    re.I,
)
ITEM_SEPARATOR = re.compile(
    r"(?:[,;，；、]\s*(?:(?:and|or|but|then)\b[\s,]*){0,2}|\s(?:and|or|as well as)\s*)\Z"
)
_MARKER_SEQUENCES = (
    [str(number) for number in range(1, 100)],
    list("abcdefgh"),
    ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x"],
    list("①②③④⑤⑥⑦⑧⑨"),
)
_FIRST_MARKER_ENDS = ("1)", "1 )", "a)", "a )", "i)", "i )", "1.", "1）", "①")
"""A text with none of these has no inline list, and is spared the slow search for markers."""
_MAX_ITEM_CHARS = 800


def inline_lists(text: str, sentences: list[Span] | None = None) -> list[list[Span]]:
    """The markers of each list within a paragraph: two or more that count up from the first."""
    if not any(end[-1] in text and end in text for end in _FIRST_MARKER_ENDS):
        return []
    starts = [sentence.start for sentence in sentences or split_sentences(text)]
    lists: list[list[Span]] = []
    list_kind, sequence = None, _MARKER_SEQUENCES[0]
    for match in _INLINE_MARKER.finditer(text):
        kind = match.lastgroup or ""
        before = text[max(0, match.start() - 16) : match.start()]
        opens_sentence = match.start() == starts[max(0, bisect_right(starts, match.start()) - 1)]
        set_apart = opens_sentence or before.rstrip().endswith(tuple(".:;：；。"))
        if _CROSS_REFERENCE.search(before) or (kind == "dotted" and not set_apart):
            continue
        if text[match.end() : match.end() + 1] in ",.;:)":
            continue
        if kind == "open" and before.rfind("(") > before.rfind(")"):
            continue
        markers = lists[-1] if lists else []
        expected = sequence[len(markers) : len(markers) + 1]
        if (
            kind == list_kind
            and [match[kind]] == expected
            and match.start() - markers[-1].end <= _MAX_ITEM_CHARS
        ):
            item = ITEM_SEPARATOR.sub("", " " + text[markers[-1].end : match.start()])
            if (set_apart or kind in ("wide", "circled") or ITEM_SEPARATOR.search(before)) and item.strip():
                markers.append(Span(*match.span()))
            continue
        first = next((each for each in _MARKER_SEQUENCES if each[0] == match[kind]), None)
        if first and (len(markers) < 2 or kind == list_kind or set_apart):
            lists.append([Span(*match.span())])
            list_kind, sequence = kind, first
    return [markers for markers in lists if len(markers) > 1]
