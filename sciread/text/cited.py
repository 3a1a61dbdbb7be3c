"""The bibliography entries that an introduction cites: by rule, and by a chat model for what is left."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from rapidfuzz import fuzz, utils

from sciread.conversation import DATA_RULE, Chat, ChatRequest, Reply, object_schema, quote
from sciread.records.papers import Work
from sciread.text.citations import Citation, candidate_works, find_citations

_BRACKETED = re.compile(r"\[([^\[\]]{2,200})\]")
_MAX_SHORTLIST = 6
_SAME_YEAR_BONUS = 25
"""Added to the likeness of two names, which runs from 0 to 100."""
_PROMPT = """A sentence of a paper cites {label}. Which of these bibliography entries is the cited work?

{sentence}

{entries}

Reply in JSON as {{"entry": NUMBER}}. If it is none of them, reply {{"entry": 0}}."""


class CitationLink(NamedTuple):
    """A citation, and the bibliography entry that it refers to."""

    citation: Citation
    entry: int | None
    """A position in the bibliography, or None where no entry was found."""


def link_citations(text: str, bibliography: Sequence[Work]) -> list[CitationLink]:
    """One link for each cited work, in the order of first citation."""
    citations = find_citations(text)
    numbered = any(work.label.isdecimal() for work in bibliography)
    dated = any(citation.year for citation in citations)
    links = _links_by_key(text, bibliography)
    for citation in citations:
        is_number = citation.number is not None
        if is_number and not numbered and dated:  # An interval or a vector.
            continue
        entry = _matching_entry(citation, bibliography)
        # Beside numbers, or without a year, a name that matches nothing is a mention and no citation.
        if entry is not None or is_number or (citation.year and not numbered):
            links.append(CitationLink(citation, entry))
    return distinct_links(sorted(links, key=lambda link: link.citation.start))


def distinct_links(links: Sequence[CitationLink]) -> list[CitationLink]:
    """The first link to each entry, and the first of each label that has no entry."""
    first: dict[int | str, CitationLink] = {}
    for link in links:
        first.setdefault(link.citation.label if link.entry is None else link.entry, link)
    return list(first.values())


def cited_work(link: CitationLink, bibliography: Sequence[Work]) -> Work:
    """The entry under the label by which it is cited; or, with no entry, an unresolved work."""
    citation = link.citation
    label = citation.label.strip("[]")
    if link.entry is None:
        return Work(label=label, year=citation.year, resolved=False)
    work = bibliography[link.entry]
    keeps_label = work.label.isdecimal() or (citation.number is None and not citation.year)
    return work if keeps_label else replace(work, label=label)


def keep_earlier_choice(
    link: CitationLink, related: Sequence[Work], bibliography: Sequence[Work]
) -> CitationLink:
    """Give a link that rules left without an entry the one that a chat model once chose for it."""
    chosen = {work.raw for work in related if work.raw and work.label == link.citation.label}
    if link.entry is not None or not chosen:
        return link
    return link._replace(entry=next((i for i, work in enumerate(bibliography) if work.raw in chosen), None))


def ask_for_entry(
    link: CitationLink, text: str, bibliography: Sequence[Work], chat: Chat
) -> tuple[CitationLink, Reply | None]:
    """Let the model choose among the likeliest entries for a link that has none.

    The reply is None where nothing was asked. A number that no entry bears is not guessed at.
    """
    citation = link.citation
    if link.entry is not None or not citation.authors or not bibliography:
        return link, None
    printed = [work.raw or f"{', '.join(work.authors)}. {work.year}. {work.title}" for work in bibliography]

    def likeness(index: int) -> float:
        name = fuzz.partial_ratio(citation.authors[0], printed[index][:300], processor=utils.default_process)
        return name + (_SAME_YEAR_BONUS if bibliography[index].year == citation.year else 0)

    shortlist = sorted(range(len(printed)), key=likeness, reverse=True)[:_MAX_SHORTLIST]
    entries = "\n".join(f"{number}. {printed[index][:350]}" for number, index in enumerate(shortlist, 1))
    prompt = _PROMPT.format(
        label=citation.label,
        sentence=quote("sentence", text[max(0, citation.start - 200) : citation.end + 80]),
        entries=quote("entries", entries),
    )
    schema = object_schema(entry={"type": "integer", "enum": list(range(len(shortlist) + 1))})
    reply = chat(ChatRequest(prompt, system=DATA_RULE, schema=schema, max_tokens=32))
    chosen = 0 if reply.failure else int(reply.data["entry"])
    return (CitationLink(citation, shortlist[chosen - 1]) if chosen else link), reply


class _CitationForm(NamedTuple):
    """What can tell two entries of one first author and year apart in a citation."""

    authors: int
    """1, 2, or 3 for "et al."."""
    has_suffix: bool


def _citation_form(work: Work) -> _CitationForm:
    return _CitationForm(min(len(work.authors), 3), work.label[-1:].isalpha())


def _matching_entry(citation: Citation, bibliography: Sequence[Work]) -> int | None:
    """The position of the entry that a citation names. None if there is none, or two fit equally well."""
    found = candidate_works(citation, bibliography)
    if found:
        if len(found) == 1 or citation.number is not None or citation.suffix:
            return found[0]
        best, second = (_citation_form(bibliography[index]) for index in found[:2])
        return found[0] if citation.year and best != second and not best.has_suffix else None
    if not citation.year:
        return None
    # A name in the other order, a double surname cited by its first half, or an organisation.
    name = re.compile(rf"\b{re.escape(citation.authors[0])}\b", re.IGNORECASE)
    loose = [
        index
        for index, work in enumerate(bibliography)
        if work.year == citation.year and name.search(work.authors[0] if work.authors else work.raw[:60])
    ]
    return loose[0] if len(loose) == 1 else None


def _links_by_key(text: str, bibliography: Sequence[Work]) -> list[CitationLink]:
    """Links for citations by key, such as [LBH15, Vas+17]."""
    keys = {work.label.replace(" ", ""): index for index, work in enumerate(bibliography) if work.label}
    return [
        CitationLink(Citation(*match.span()), keys[key])
        for match in _BRACKETED.finditer(text)
        for key in re.split("[,;]", re.sub(r"[\s^]", "", match[1]))
        if key in keys and not key.isdecimal()
    ]
