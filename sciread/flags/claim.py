"""A claim as the checks and the search for evidence read it."""

from collections.abc import Sequence
from typing import NamedTuple

from sciread.records.outputs import Output
from sciread.records.papers import Work
from sciread.text.claims import cited_works, read_claim, work_named_in


class ClaimToCheck(NamedTuple):
    """A claim without markup, after its stem or with its table's header."""

    text: str
    """With blanks for its citations."""
    works: tuple[int, ...]
    """The positions of the related papers that it cites, or that it names if it is a reference entry."""


def claim_to_check(output: Output, number: int, related: Sequence[Work]) -> ClaimToCheck:
    """A claim of an output, counting from 1."""
    claim = read_claim(output, number)
    whole = claim.whole
    if claim.is_reference:
        work = work_named_in(output.claim_text(number), related)
        return ClaimToCheck(whole.text, () if work is None else (work,))
    characters, found = list(whole.text), cited_works(output.text, claim.span, related)
    for cited in found:
        if cited.citation.authors or cited.citation.number is not None:
            start, end = whole.to_shown(*cited.span)
            characters[start:end] = " " * (end - start)
    return ClaimToCheck("".join(characters), tuple(each.work for each in found if each.work is not None))
