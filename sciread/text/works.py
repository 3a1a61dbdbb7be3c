"""Related papers as JSON, for a chat model to read."""

import json
from collections.abc import Sequence
from typing import Any

from sciread.records.papers import Work

_MAX_AUTHORS = 10


def _entry(work: Work, abstract_length: int | None) -> dict[str, Any]:
    authors = list(work.authors[:_MAX_AUTHORS])
    if len(work.authors) > _MAX_AUTHORS:
        authors.append("et al.")
    abstract = work.abstract
    if abstract_length is not None and len(abstract) > abstract_length:
        abstract = abstract[:abstract_length] + "…" if abstract_length > 0 else ""
    entry = {
        "label": work.label,
        "title": work.title or work.raw,
        "authors": authors,
        "year": work.year,
        "abstract": abstract,
    }
    return {name: value for name, value in entry.items() if value}


def describe_works(works: Sequence[Work], abstract_length: int | None = None) -> str:
    """The works as a JSON list, one a line, with abstracts cut to `abstract_length` characters."""
    lines = (json.dumps(_entry(work, abstract_length), ensure_ascii=False) for work in works)
    return "[\n" + ",\n".join(lines) + "\n]"


def shorten_works(works: Sequence[Work], keep: int) -> str:
    """`describe_works` in at most `keep` characters, if shortening the longest abstracts can do it.

    Every work stays citable.
    """
    low, high = 0, max((len(work.abstract) for work in works), default=0)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if len(describe_works(works, middle)) <= keep else (low, middle - 1)
    return describe_works(works, low)
