"""A claim beside its evidence: what every check is given, and what it gives back."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

from sciread.flags.evidence import Similarity, SourceIndex, without_citations
from sciread.records.flags import Reason
from sciread.text.citations import find_citations
from sciread.text.display import one_line
from sciread.text.terms import placed_terms, term, words

_EMPTIED = re.compile(r" ?[(\[](?:e\.g\.|see|cf\.|[\s,;])*[)\]]| (?=[.,;])")
EVIDENCE = 5
SHORT_SOURCE = 25
"""In a source of this many sentences, a word or number is not there by chance."""
CLOSEST = 3
"""How many of the passages a claim is held to."""


class Doubt(NamedTuple):
    """A reason, and the risk that it gives a claim with nothing else against it."""

    strength: float
    reason: Reason


class Case:
    def __init__(
        self, claim: str, index: SourceIndex, meaning: Callable[[str], Similarity] | None = None
    ) -> None:
        self.claim, self.index = claim, index
        self.citations = find_citations(claim)
        self.text = without_citations(claim, self.citations) if self.citations else claim
        """The claim with blanks for its citations."""
        self.words = words(self.text)
        self.terms = list(filter(None, map(term, self.words)))
        similarity = meaning(self.text) if meaning and self.terms and index.passages else None
        self.found = index.search(self.terms, self.citations, EVIDENCE, similarity)
        self.closest = self.found[:CLOSEST]
        said = f" {' '.join(self.words)} "
        self.copied = any(said in f" {' '.join(index.words[each])} " for each in self.closest)
        """The claim stands word for word in its evidence."""
        self.wording = {each for each in self.terms if not each[0].isdigit()}
        """The terms that are no numbers. A wrong number must not be what makes a passage look relevant."""
        nearby = [other for position in self.closest for other in index.neighbours(position)]
        self.surroundings = list(dict.fromkeys(self.found + nearby))
        """The evidence, then the passages next to the best of it."""

    @cached_property
    def placed(self) -> list[tuple[str, int, int]]:
        """The terms with their offsets."""
        return [placed for placed in placed_terms(self.text) if placed[0]]

    @property
    def statement(self) -> str:
        """The claim as a sentence without citations: "Lee (2020) prunes" as "Prior work prunes"."""
        text = self.claim
        for start, end in sorted({citation[:2] for citation in self.citations}, reverse=True):
            cited = self.claim[start:end]
            narrative = not cited.startswith("[") and cited.endswith((")", "]", "al.", "al"))
            text = text[:start] + ("prior work" if narrative else "") + text[end:]
        return " ".join(_EMPTIED.sub("", text).split()) if self.citations else text

    def overlap(self, position: int) -> float:
        """The share of the claim's wording that a passage has."""
        return len(self.wording & self.index.terms[position]) / max(1, len(self.wording))

    def passage(self, position: int) -> str:
        return self.index.passages[position].text

    def quoted(self, start: int, end: int) -> str:
        return one_line(self.claim[start:end], 60)


def listing(items: Sequence[str], limit: int = 3) -> str:
    return ", ".join(list(dict.fromkeys(items))[:limit])
