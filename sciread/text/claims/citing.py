"""Where a claim's citations lead: to an entry of the output's own reference list, to a related paper, or both."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from sciread.records.outputs import Span
from sciread.records.papers import Work
from sciread.text.citation_keys import find_citations_of
from sciread.text.citations import Citation, find_citations, match_citation
from sciread.text.claims.cutting import reference_entries
from sciread.text.markup.parsing import ParsedText, parse_text
from sciread.text.markup.structure import CitationMark
from sciread.text.terms import words

_LABEL = re.compile(r"\[([^\[\]]{1,60})\]|([⁰¹²³⁴⁵⁶⁷⁸⁹]+)")
_TO_DIGITS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_KEY = re.compile(r"([^\W\d_]+(?:-[^\W\d_]+)?)[_:-]?(?:etal[_-]?)?((?:19|20)\d\d)", re.I)
_IDENTIFIER = re.compile(r"(?<![\d.])\d{4}\.\d{4,5}(?!\d)|\b10\.\d{4,9}/[^\s)\]]+[^\s)\].,]")
"""An arXiv id or a DOI."""
_MIN_TITLE_WORDS = 3


class CitedWork(NamedTuple):
    """One work that a claim cites."""

    span: Span
    """The citation in the stored text. Those of "[3-5]" and of `\\citep{a,b}` share one."""
    citation: Citation
    """Its number, or its authors and year, as far as it tells them. The offsets are `span`."""
    label: str
    """How to name it in a message."""
    entry: Span | None
    """Its entry in the output's own list."""
    work: int | None
    """Its position among the related papers."""


class _OwnList(NamedTuple):
    spans: list[Span]
    works: list[Work]
    """The entries as works: `raw` is the text without its label, and `title` the stored text."""


def cited_works(text: str, claim: Span, related: Sequence[Work]) -> list[CitedWork]:
    """The citations in a stretch of an output, in order.

    An output that numbers its own list may number it otherwise than the related papers. So a number leads to
    its entry, and from there to the related paper with that title. Without an entry it leads to the paper.
    """
    parsed, own = parse_text(text), _own_list(text)
    marks = parsed.citations_in(*claim)
    found = [_follow(_citation_of(mark, parsed), mark, parsed, own, related) for mark in marks]
    shown = parsed.render(*claim)
    for citation in find_citations_of(shown.text, related):
        start, end = shown.to_stored(*citation.span)
        if not any(mark.start < end and start < mark.end for mark in marks):
            mark = CitationMark(start, end, citation.number)
            found.append(_follow(citation._replace(start=start, end=end), mark, parsed, own, related))
    return sorted(found, key=lambda cited: cited.span)


def work_named_in(entry: str, related: Sequence[Work]) -> int | None:
    """The position of the related paper whose title, arXiv id or DOI stands in a text. The longest title wins."""
    given, identifiers = f" {' '.join(words(entry))} ", set(_IDENTIFIER.findall(entry))
    sizes = {}
    for index, work in enumerate(related):
        title = words(work.title)
        if identifiers.intersection(_IDENTIFIER.findall(f"{work.raw} {work.label}")):
            return index
        phrase = f" {' '.join(title)} "
        if title and (phrase in given if len(title) >= _MIN_TITLE_WORDS else phrase == given):
            sizes[index] = len(title)
    return max(sizes, key=sizes.__getitem__, default=None)


@lru_cache(32)
def _own_list(text: str) -> _OwnList:
    parsed, own = parse_text(text), _OwnList([], [])
    markers = {block.start: block.marker for block in parsed.blocks}
    for span in reference_entries(text):
        shown = parsed.render(*span).text
        label = _LABEL.match(shown)
        name = (
            (label[1] or label[2].translate(_TO_DIGITS))
            if label
            else markers.get(span.start, "").strip("•.()")
        )
        own.spans.append(span)
        own.works.append(
            Work(text[slice(*span)], label=name, raw=shown[label.end() if label else 0 :].strip(": "))
        )
    return own


def _citation_of(mark: CitationMark, parsed: ParsedText) -> Citation:
    """What a mark tells of its work: a number, or the author and year in a key or in a link's words."""
    start, end = mark.start, mark.end
    if mark.url:
        shown = parsed.render(start, end).text.strip("[]() ")
        told = find_citations(f"[{shown}]" if shown.isdecimal() else f"({shown})")
        return told[0]._replace(start=start, end=end) if told else Citation(start, end)
    if key := _KEY.match(mark.key):
        return Citation(start, end, (key[1].title(),), int(key[2]), et_al=True)
    return Citation(start, end, number=mark.number)


def _follow(
    citation: Citation, mark: CitationMark, parsed: ParsedText, own: _OwnList, related: Sequence[Work]
) -> CitedWork:
    span = Span(mark.start, mark.end)
    shown = parsed.render(*span).text.strip("[] ")
    entry = _find(citation, mark, own.works)
    if entry is None and mark.url:
        entry = next((index for index, work in enumerate(own.works) if mark.url in work.title), None)
    work = work_named_in(own.works[entry].title, related) if entry is not None else None
    # An entry that is only an address cannot show that the number means another paper.
    has_title = (
        entry is not None
        and len(re.sub(r"\S*[/\d]\S*", "", own.works[entry].raw).split()) >= _MIN_TITLE_WORDS
    )
    if work is None and not (has_title and citation.number is not None):
        work = _find(citation, mark, related)
    if work is None and mark.url:
        work = next(
            (n for n in (work_named_in(each, related) for each in (shown, mark.url)) if n is not None), None
        )
    label = f"[{mark.key}]" if mark.key else citation.label or shown
    return CitedWork(span, citation, label, None if entry is None else own.spans[entry], work)


def _find(citation: Citation, mark: CitationMark, works: Sequence[Work]) -> int | None:
    keyed = (index for index, work in enumerate(works) if mark.key and work.label.lower() == mark.key.lower())
    if citation.number == 0:  # Some systems count from 0, which only a label can show.
        keyed = (index for index, work in enumerate(works) if work.label == "0")
    return next(keyed, match_citation(citation, works) if citation.number or citation.authors else None)
