"""A claim beside its evidence: what every check is given, and what it gives back."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from sciread.flags.evidence import Similarity, SourceIndex
from sciread.records.flags import Reason
from sciread.text.display import one_line
from sciread.text.spans import blanked
from sciread.text.statements import Statement
from sciread.text.terms import placed_terms, term, terms, words

_TITLE_WORD = re.compile(r"(?<![\w-])[^\W\d_][a-z]+(?:-[A-Z]?[a-z]+)*(?![\w-])|\A\d{1,2}(?:\.\d+)*\.? ")
"""A word that is not spelled as a name is, or a heading's number."""
_MAX_QUOTED_CHARS = 60
MAX_EVIDENCE_PASSAGES = 5
"""The most passages that are kept as evidence for a claim."""
MAX_CLOSEST_PASSAGES = 3
"""How many of the best passages a claim is checked against."""


class Doubt(NamedTuple):
    """A reason, and the risk that it gives a claim with nothing else against it."""

    strength: float
    reason: Reason


class Case:
    """A claim, split into words and terms, with its evidence. Passages go by their positions in `index`."""

    def __init__(
        self, claim: Statement, index: SourceIndex, similarity_to: Callable[[str], Similarity] | None = None
    ) -> None:
        self.claim, self.index = claim, index
        self.text = blanked(claim.text, [*claim.not_words, *_unknown_title_words(claim, index)])
        """The claim with blanks for all that is not checked as words."""
        self.words = words(self.text)
        self.terms = list(filter(None, map(term, self.words)))
        similarity = similarity_to(self.text) if similarity_to and self.terms and index.passages else None
        self.evidence = index.search(self.terms, index.works_of(claim), MAX_EVIDENCE_PASSAGES, similarity)
        """The best passages, best first."""
        self.closest = self.evidence[:MAX_CLOSEST_PASSAGES]
        phrase = f" {' '.join(self.words)} "
        self.copied = any(phrase in f" {' '.join(index.words[each])} " for each in self.closest)
        """The claim stands word for word in its evidence."""
        self.content_terms = {each for each in self.terms if not each[0].isdigit()}
        """The terms that are no numbers. A wrong number must not be what makes a passage look relevant."""
        nearby = [other for position in self.closest for other in index.neighbours(position)]
        self.surroundings = list(dict.fromkeys(self.evidence + nearby))
        """The evidence, then the passages next to the best of it."""

    @cached_property
    def placed_terms(self) -> list[tuple[str, int, int]]:
        """The terms with their offsets."""
        return [(each, start, end) for each, start, end in placed_terms(self.text) if each]

    def overlap(self, position: int) -> float:
        """The share of the claim's `content_terms` that a passage has."""
        return len(self.content_terms & self.index.terms[position]) / max(1, len(self.content_terms))

    def passage_text(self, position: int) -> str:
        return self.index.passages[position].text

    def quoted(self, start: int, end: int) -> str:
        """A stretch of the claim, short enough to quote in a reason."""
        return one_line(self.claim.text[start:end], _MAX_QUOTED_CHARS)


def _unknown_title_words(claim: Statement, index: SourceIndex) -> Iterator[tuple[int, int]]:
    """The plain words of an added heading or column's name that the source lacks: it need not say "Findings"."""
    for start, end in claim.titles:
        for match in _TITLE_WORD.finditer(claim.text, start, end):
            if not all(map(index.positions_of, terms(match[0]))) or match[0][0].isdigit():
                yield match.span()


def comma_list(items: Sequence[str], limit: int = 3) -> str:
    """The first few different items, joined by commas."""
    return ", ".join(list(dict.fromkeys(items))[:limit])
