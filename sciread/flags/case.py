"""A claim beside its evidence: what every check is given, and what it gives back."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from sciread.flags.evidence import Query, Similarity, SourceIndex
from sciread.flags.reading import sentence_start
from sciread.records.flags import Reason
from sciread.records.outputs import Span
from sciread.text.clauses import split_clauses
from sciread.text.display import one_line
from sciread.text.findings import find_outcome
from sciread.text.spans import blanked
from sciread.text.statements import Statement
from sciread.text.terms import placed_terms, term, terms, words

_TITLE_WORD = re.compile(r"(?<![\w-])[^\W\d_][a-z]*(?:-[A-Z]?[a-z]+)*(?![\w-])|\A\W*\d{1,2}(?:\.\d+)*[.)]? ")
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


class Clause(NamedTuple):
    """One clause of a claim or of a passage. `start` is its offset there."""

    start: int
    text: str
    words: list[str]
    terms: frozenset[str]
    """Those that are no numbers."""


class Match(NamedTuple):
    """A clause of the evidence, and the share of a claim's clause that it has."""

    clause: Clause
    share: float


class Case:
    """A claim, split into words and terms, with its evidence. Passages go by their positions in `index`."""

    def __init__(
        self,
        claim: Statement,
        index: SourceIndex,
        similarity_to: Callable[[str], Similarity] | None = None,
        acronyms: Mapping[str, str] | None = None,
    ) -> None:
        self.claim, self.index = claim, index
        self.acronyms = acronyms or {}
        """The claim's acronyms that its output defines, with the words that they stand for."""
        self.sentence_start = sentence_start(claim) if claim.titles else 0
        self.text = blanked(claim.text, [*claim.not_words, *self._idle_title_words()])
        """The claim with blanks for all that is not checked as words."""
        self.words = words(self.text)
        self.terms = list(filter(None, map(term, self.words)))
        similarity = similarity_to(self.text) if similarity_to and self.terms and index.passages else None
        query = Query(self.terms, Query.outcome_of(self.text), index.works_of(claim))
        self.evidence = index.search(query, MAX_EVIDENCE_PASSAGES, similarity)
        """The best passages, best first."""
        self.closest = self.evidence[:MAX_CLOSEST_PASSAGES]
        phrase = f" {' '.join(self.words)} "
        self.copied = any(phrase in f" {' '.join(index.words[each])} " for each in self.closest)
        """The claim stands word for word in its evidence, though perhaps with other signs."""
        self.content_terms = {each for each in self.terms if not each[0].isdigit()}
        """The terms that are no numbers. A wrong number must not be what makes a passage look relevant."""
        nearby = [other for position in self.closest for other in index.neighbours(position)]
        self.surroundings = list(dict.fromkeys(self.evidence + nearby))
        """The evidence, then the passages next to the best of it."""
        self._matches: dict[int, list[Match]] = {}

    @cached_property
    def placed_terms(self) -> list[tuple[str, int, int]]:
        """The terms with their offsets."""
        return [(each, start, end) for each, start, end in placed_terms(self.text) if each]

    @cached_property
    def clauses(self) -> Sequence[Clause]:
        return _clauses_of(self.text)

    def matches(self, clause: Clause) -> list[Match]:
        """The clauses of the evidence that say most of what one of the claim's says, best first.

        Rare terms count more. For a finding, half the share is that of its outcome.
        """
        if clause.start not in self._matches:
            outcome = find_outcome(clause.text)
            groups = [clause.terms, clause.terms.intersection(terms(clause.text[slice(*outcome or (0, 0))]))]
            weight, found = self.index.weight_in_source, []
            totals = [(group, sum(map(weight, group))) for group in groups if group]
            for position in self.evidence:
                theirs = _clauses_of(self.passage_text(position))
                # What the index adds for an acronym belongs to no one clause.
                implied = self.index.terms[position].difference(*(each.terms for each in theirs))
                for other in theirs:
                    held = other.terms | implied
                    shares = [sum(map(weight, group & held)) / total for group, total in totals]
                    found.append(Match(other, sum(shares) / max(1, len(shares))))
            self._matches[clause.start] = sorted(found, key=lambda match: -match.share)
        return self._matches[clause.start]

    def overlap(self, position: int) -> float:
        """The share of the claim's `content_terms` that a passage has."""
        return len(self.content_terms & self.index.terms[position]) / max(1, len(self.content_terms))

    def passage_text(self, position: int) -> str:
        return self.index.passages[position].text

    def quoted(self, start: int, end: int) -> str:
        """A stretch of the claim, short enough to quote in a reason."""
        return one_line(self.claim.text[start:end], _MAX_QUOTED_CHARS)

    def as_sentence(self, start: int, end: int) -> str:
        """A stretch of the claim as a model should read it: without citations, and without needless headings."""
        start = max(start, self.sentence_start)
        inside = [Span(a - start, b - start) for a, b in self.claim.not_words if start <= a and b <= end]
        return Statement(self.claim.text[start:end]).without(inside).strip()

    def _idle_title_words(self) -> Iterator[tuple[int, int]]:
        """The plain words of headings and columns' names: a source need not say "Findings".

        Where the rest is no sentence without them, those that the source has tell what it is about.
        """
        for start, end in self.claim.titles:
            for match in _TITLE_WORD.finditer(self.claim.text, start, end):
                is_known = all(map(self.index.positions_of, terms(match[0]))) and match[0][0].isalpha()
                if self.sentence_start or not is_known:
                    yield match.span()


@lru_cache(maxsize=1024)
def _clauses_of(text: str) -> tuple[Clause, ...]:
    clauses = []
    for start, end in split_clauses(text):
        own = words(text[start:end])
        content = frozenset(each for each in map(term, own) if each and not each[0].isdigit())
        clauses.append(Clause(start, text[start:end], own, content))
    return tuple(clauses)


def comma_list(items: Sequence[str], limit: int = 3) -> str:
    """The first few different items, joined by commas."""
    return ", ".join(list(dict.fromkeys(items))[:limit])
