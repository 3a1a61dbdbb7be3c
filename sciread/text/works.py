"""Related papers as JSON, for a chat model to read."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from sciread.records.papers import Work
from sciread.text.citations import Citation, citation_in_label, surname

_MAX_AUTHORS = 10


def _cut(abstract: str, length: int | None) -> str:
    if length is None or len(abstract) <= length:
        return abstract
    return abstract[:length] + "…" if length > 0 else ""


def _entry(work: Work, abstract_length: int | None) -> dict[str, Any]:
    authors = list(work.authors[:_MAX_AUTHORS])
    if len(work.authors) > _MAX_AUTHORS:
        authors.append("et al.")
    entry = {
        "label": work.label,
        "title": work.title,
        "reference": "" if work.title else work.raw,
        "authors": authors,
        "year": work.year,
        "abstract": _cut(work.abstract, abstract_length),
    }
    return {name: value for name, value in entry.items() if value}


def describe_works(works: Sequence[Work], abstract_length: int | None = None) -> str:
    """The works as a JSON list, one a line, with abstracts cut to `abstract_length` characters."""
    lines = (json.dumps(_entry(work, abstract_length), ensure_ascii=False) for work in works)
    return "[\n" + ",\n".join(lines) + "\n]"


def _key(work: Work) -> str:
    """A work's label if that names authors, and else a citation made from its own."""
    in_label = citation_in_label(work.label)
    if in_label and in_label.authors:
        return work.label
    return Citation(0, 0, tuple(map(surname, work.authors)), work.year).label


def describe_by_key(works: Sequence[Work], abstract_length: int | None = None) -> str:
    """The works as a JSON object, one a line, each under its citation key and with all its authors."""
    entries = (
        {"title": work.title, "authors": work.authors, "abstract": _cut(work.abstract, abstract_length)}
        for work in works
    )
    pairs = zip(works, entries, strict=True)
    lines = (json.dumps({_key(work): entry}, ensure_ascii=False)[1:-1] for work, entry in pairs)
    return "{\n" + ",\n".join(lines) + "\n}"


def shorten_works(
    works: Sequence[Work], keep: int, describe: Callable[[Sequence[Work], int], str] = describe_works
) -> str:
    """The works' description in at most `keep` characters, if shortening the longest abstracts can do it.

    Every work stays citable.
    """
    low, high = 0, max((len(work.abstract) for work in works), default=0)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if len(describe(works, middle)) <= keep else (low, middle - 1)
    return describe(works, low)
