"""Outputs that are given as a list: from the items to a text with claims, and back."""

import re
from collections.abc import Sequence
from itertools import pairwise

from sciread.records.outputs import Span
from sciread.text.markup.set_aside import find_set_aside
from sciread.text.spans import blanked

_NOT_SPACE = re.compile(r"\S(?:.*\S)?", re.DOTALL)


def join_claims(items: list[str]) -> tuple[str, tuple[Span, ...]]:
    """The text of an output that was given as a list, and where each item lies in it."""
    spans, start = [], 0
    for item in items:
        spans.append(Span(start, start + len(item)))
        start += len(item) + 1
    return "\n".join(items), tuple(spans)


def without_set_aside(text: str, items: Sequence[Span]) -> tuple[Span, ...]:
    """The items without the reasoning and tokens at their ends. One that holds nothing else is no claim."""
    set_aside = find_set_aside(text)
    if not set_aside:
        return tuple(items)
    answer = blanked(text, [Span(start, end) for start, end, _ in set_aside])
    claims = []
    for start, end in items:
        if answer[start:end] == text[start:end]:
            claims.append(Span(start, end))
        elif words := _NOT_SPACE.search(answer, start, end):
            claims.append(Span(*words.span()))
    return tuple(claims)


def list_items(text: str, claims: Sequence[Span]) -> tuple[Span, ...]:
    """The items that join to a listed output's text: its claims, with what was set aside in and between them."""
    if sum(end - start + 1 for start, end in claims) == len(text) + 1 or not text:
        return tuple(claims)
    reasoning = [Span(start, end) for start, end, _ in find_set_aside(text)]
    joints = [match.start() for match in re.finditer("\n", blanked(text, [*claims, *reasoning], "x"))]
    return tuple(Span(start + 1, end) for start, end in pairwise([-1, *joints, len(text)]))
