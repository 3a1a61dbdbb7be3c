"""Acronyms that a text defines, as in "C-reactive protein (CRP)" or "CRP (C-reactive protein)"."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sciread.records.outputs import Span

_IN_BRACKETS = re.compile(r"\((?=[^\W\d]|\d+[^\W\d])([^\s(),;][^(),;=<>\n]{1,80})[),;]")
_ACRONYM = re.compile(r"(?=[a-z]{0,2}[A-Z][\w-]*?[A-Z\d])[\w-]{2,12}")
_WORD_START = re.compile(r"(?<![^\W_])[^\W_]")
_CLAUSE_MARK = re.compile(r"(?s).*[.;:()\n]")
_MAX_LONG_FORM_CHARS = 100


class Acronym(NamedTuple):
    """Where a text has an acronym, and the words that it stands for."""

    short: Span
    long: Span


def defined_acronyms(text: str) -> Iterator[Acronym]:
    """Each acronym whose letters stand in order in the words beside it (Schwartz and Hearst, 2003)."""
    for match in _IN_BRACKETS.finditer(text):
        inside, end = Span(*match.span(1)), match.start() - (text[match.start() - 1 : match.start()] == " ")
        if _ACRONYM.fullmatch(match[1]):
            start = max(0, end - _MAX_LONG_FORM_CHARS)
            if mark := _CLAUSE_MARK.match(text, start, end):
                start = mark.end()
            if long := _long_form(text, match[1], start, end):
                yield Acronym(inside, long)
        elif " " in match[1] and not text[end - 2 : end].islower():
            start = text.rfind(" ", 0, end) + 1
            if _ACRONYM.fullmatch(text, start, end) and _long_form(text, text[start:end], *inside) == inside:
                yield Acronym(Span(start, end), inside)


def _long_form(text: str, acronym: str, start: int, end: int) -> Span | None:
    """The fewest last words of a stretch that spell an acronym, if they are not many more than its letters."""
    letters = [each.lower() for each in acronym.removesuffix("s") if each.isalpha()]
    starts = [match.start() for match in _WORD_START.finditer(text, start, end)]
    found = []
    for first in reversed(starts[-min(2 * len(letters), len(letters) + 4) :]):
        if text[first].lower() == letters[0] and end - first > len(acronym) + 1:
            initials = [text[each].lower() for each in starts if each >= first]
            if _in_order(letters, initials):
                return Span(first, end)
            if _in_order(letters, list(text[first:end].lower())):
                found.append(Span(first, end))
    return found[0] if found else None


def _in_order(wanted: list[str], given: list[str]) -> bool:
    rest = iter(given)
    return all(each in rest for each in wanted)
