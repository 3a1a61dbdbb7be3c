"""Finding a paper's introduction in its full text by the headings."""

import re

from sciread.records.outputs import Span
from sciread.records.papers import Paper

_INTRODUCTION_TITLE = re.compile(r"(?:(?:1|I)\.?\s*)?introduction\b", re.IGNORECASE)
_SECOND_TITLE = re.compile(r"(?:2|II)\.?\s")
_INTRODUCTION_HEADING = re.compile(
    r"^[# \t]*(?:(?:1|I)\.?\s*)?introduction[ \t.:]*$", re.IGNORECASE | re.MULTILINE
)
_NEXT_HEADING = re.compile(
    r"^(?:[# \t]*(?:2|II)\.?\s+[A-Z][^\n.,:;]{2,70}|#{1,2} [^\n\d]{3,70}"
    r"|(?i:related works?|background|preliminaries|methods?|methodology|materials and methods"
    r"|experiments|results(?: and discussion)?|discussion|conclusions?))[ \t]*$",
    re.MULTILINE,
)


def introduction_span(paper: Paper) -> Span | None:
    """Where the introduction stands in the full text, with its heading and subsections."""
    for index, section in enumerate(paper.sections):
        if _INTRODUCTION_TITLE.match(section.title.strip()):
            later = [each for each in paper.sections[index + 1 :] if not re.match(r"1\.\d", each.title)]
            # Between sections 1 and 2, a heading without a number is the introduction's.
            second = (each for each in later if _SECOND_TITLE.match(each.title.strip()))
            if following := next(second, later[0] if later else None):
                return Span(section.start, following.start)
    opening = _INTRODUCTION_HEADING.search(paper.source)
    closing = opening and _NEXT_HEADING.search(paper.source, opening.end())
    return Span(opening.start(), closing.start()) if opening and closing else None
