"""Citations by the keys that related papers are listed under, in forms that only those keys give away."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from sciread.records.papers import Work
from sciread.text.citations import (
    Citation,
    candidate_works,
    citation_in_label,
    find_citations,
    key_words,
    match_citation,
)

_BRACKETED = re.compile(r"[(\[]([^()\[\]]{2,600})[)\]]")
_ITEM = re.compile(r"[^;\s][^;]*(?<!\s)")
_PART_OF_ITEM = re.compile(r"[^,\s][^,]*(?<!\s)")


def find_citations_of(text: str, works: Sequence[Work]) -> list[Citation]:
    """The citations of a text, with the works' keys that stand in brackets: "[Vas+17]", "(Wu and Lee)"."""
    found = find_citations(text)
    if not (keys := _citations_by_words(tuple(work.label for work in works if work.label))):
        return found
    further = [
        each
        for bracket in _BRACKETED.finditer(text)
        for item in _ITEM.finditer(text, *bracket.span(1))
        for each in _keys_in(item, keys)
        if not any(other.start < each.end and each.start < other.end for other in found)
    ]
    return sorted([*found, *further], key=lambda citation: citation.start)


def rests_on_keys(text: str, works: Sequence[Work]) -> bool:
    """Whether the works' keys make a text's citations other than their authors and years alone would."""
    if not any(work.label for work in works):
        return False
    found = find_citations_of(text, works)
    return len(found) != len(find_citations(text)) or any(
        match_citation(each, works) != next(iter(candidate_works(each, works)), None) for each in found
    )


@lru_cache(maxsize=64)
def _citations_by_words(labels: tuple[str, ...]) -> dict[tuple[str, ...], Citation]:
    """What each key stands for, by its words with and without the year. A number is no key."""
    found = {}
    for label in labels:
        words, citation = key_words(label), citation_in_label(label)
        if citation and citation.authors:
            found[words] = citation
            found[words[:-1] if citation.year else words] = citation._replace(year=None, suffix="")
        elif any(not word.isdecimal() for word in words):
            found[words] = Citation(0, 0, (label.strip("[]() "),))
    return found


def _keys_in(item: re.Match[str], keys: dict[tuple[str, ...], Citation]) -> Iterator[Citation]:
    """The key that an item in brackets is, or else those that it lists with commas and nothing besides."""
    for parts in ([item], list(_PART_OF_ITEM.finditer(item.string, *item.span()))):
        if all(key_words(part[0]) in keys for part in parts):
            # "(brown)" is a colour.
            named = (part for part in parts if not (part[0].isalpha() and part[0].islower()))
            yield from (keys[key_words(p[0])]._replace(start=p.start(), end=p.end()) for p in named)
            return
