"""Rank the sentences of a source as evidence for a claim.

The annotation screen calls this for every claim, so it is plain Python that imports in milliseconds.
"""

import heapq
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from sciread.records.flags import Passage
from sciread.records.outputs import Span
from sciread.records.papers import Work
from sciread.text.citations import Citation, find_citations, match_citation
from sciread.text.numbers import agrees, bounds, find_numbers
from sciread.text.sentences import split_sentences, trim
from sciread.text.sources import SourcePart
from sciread.text.terms import placed_terms, term, terms, words

Similarity = Callable[[Sequence[int]], Sequence[float]]
"""How close in meaning a claim is to each of the passages at these positions, as a cosine."""

_CANDIDATES = 16
_ALL_EMBEDDED = 60
_LENGTH_PENALTY = 1 / 6
_FROM_NEIGHBOUR = 0.3
"""What a term counts that only the sentence before or after holds: "It" often stands for it."""
_ALREADY_SHOWN = 2
"""Divides the weight of a term once a better passage has it, so that the next passage adds something."""
_MEANING = 1.0
"""What a cosine of 1 adds, as a multiple of the best score for shared words."""
_UNIT = 1_000_000
_LONGEST_PASSAGE = 700
_PIECE = re.compile(r"(?s).{1,400}(?:\Z|(?<=\s))|.{400}")


def _passages(field: str, text: str) -> Iterator[Passage]:
    for start, end in split_sentences(text):
        if end - start <= _LONGEST_PASSAGE:
            yield Passage(field, start, end, text[start:end])
        else:  # A table, or text without punctuation.
            pieces = (trim(text, *piece.span()) for piece in _PIECE.finditer(text, start, end))
            yield from (Passage(field, a, b, text[a:b]) for a, b in pieces if a < b)


@lru_cache(maxsize=4096)
def _idf(holding: int, total: int) -> int:
    return math.ceil(_UNIT * math.log(1 + (total - holding + 0.5) / (holding + 0.5)))


def without_citations(claim: str, citations: Sequence[Citation]) -> str:
    """The claim with its citations blanked out, so that offsets still hold."""
    characters = list(claim)
    for start, end in {citation[:2] for citation in citations}:
        characters[start:end] = " " * (end - start)
    return "".join(characters)


class IndexedPart(NamedTuple):
    """One part of a source, as passages with their words and terms."""

    passages: list[Passage]
    words: list[list[str]]
    terms: list[set[str]]
    holding: dict[str, list[int]]
    """For each term, which of these passages hold it."""


def read_part(part: SourcePart) -> IndexedPart:
    passages = list(_passages(*part))
    its_words = [words(passage.text) for passage in passages]
    its_terms = [set(map(term, each)) for each in its_words]
    holding = defaultdict[str, list[int]](list)
    for index, held in enumerate(its_terms):
        for each in held:
            holding[each].append(index)
    holding.pop("", None)
    return IndexedPart(passages, its_words, its_terms, holding)


class SourceIndex:
    """The sentences of one source. Build it once, and ask it about each claim."""

    def __init__(
        self,
        parts: Sequence[SourcePart],
        related: Sequence[Work] = (),
        read: Callable[[SourcePart], IndexedPart] = read_part,
    ) -> None:
        self.parts, self.related = parts, related
        self.passages: list[Passage] = []
        self.words: list[list[str]] = []
        self.terms: list[set[str]] = []
        self._read: list[tuple[int, dict[str, list[int]]]] = []
        for reading in map(read, parts):
            self._read.append((len(self.passages), reading.holding))
            self.passages += reading.passages
            self.words += reading.words
            self.terms += reading.terms
        mean = sum(map(len, self.terms)) / max(1, len(self.terms)) or 1
        self._brevity = [1 / (1 + _LENGTH_PENALTY * (len(each) / mean - 1)) for each in self.terms]
        self._nearby: dict[int, set[str]] = {}
        self._holding: dict[str, list[int]] = {}

    @property
    def vocabulary(self) -> set[str]:
        return set().union(*(holding for _, holding in self._read))

    def holding(self, wanted: str) -> Sequence[int]:
        """The positions of the passages that hold a term."""
        if (found := self._holding.get(wanted)) is None:
            found = [first + index for first, part in self._read for index in part.get(wanted, ())]
            self._holding[wanted] = found
        return found

    def weight(self, wanted: str) -> int:
        """BM25's inverse document frequency, with sentences as the documents. It is a whole number of
        millionths, so that a sum does not depend on the order in which a set is read."""
        return _idf(len(self.holding(wanted)), len(self.passages))

    def neighbours(self, index: int) -> list[int]:
        """The passages just before and after one, within its part."""
        passages, field = self.passages, self.passages[index].field
        return [n for n in (index - 1, index + 1) if 0 <= n < len(passages) and passages[n].field == field]

    def rank(self, claim: str, limit: int = 5) -> list[Passage]:
        """The best evidence for a claim, best first. Empty if no passage shares a word with it."""
        citations = find_citations(claim)
        found = self.search(terms(without_citations(claim, citations)), citations, limit)
        return [self.passages[index] for index in found]

    def search(
        self,
        wanted: Sequence[str],
        citations: Sequence[Citation] = (),
        limit: int = 5,
        similarity: Similarity | None = None,
    ) -> list[int]:
        """The positions of the best passages for some terms. The works that are cited come first."""
        weights = {each: self.weight(each) for each in wanted if self.holding(each)}
        totals: dict[int, int] = {}
        for each, weight in weights.items():
            for index in self.holding(each):
                totals[index] = totals.get(index, 0) + weight
        scores = {index: total * self._brevity[index] for index, total in totals.items()}
        chosen = self._cited(citations, scores)[:limit] if citations else []
        pool = sorted(sorted(scores), key=scores.__getitem__, reverse=True)[: max(_CANDIDATES, limit)]
        bonus: dict[int, float] = {}
        if similarity is not None:
            pool += self._others(pool)
            top = max(scores.values(), default=_UNIT)
            bonus = {index: _MEANING * top * cos for index, cos in zip(pool, similarity(pool), strict=True)}
        seen = {self.passages[index].text for index in chosen}
        for index in self._best_first(pool, weights, bonus):
            if len(chosen) >= limit:
                break
            if self.passages[index].text not in seen:  # A full text often repeats its abstract.
                seen.add(self.passages[index].text)
                chosen.append(index)
                for each in self.terms[index].intersection(weights):
                    weights[each] //= _ALREADY_SHOWN
        return chosen

    def _best_first(self, pool: list[int], weights: dict[str, int], bonus: dict[int, float]) -> Iterator[int]:
        """The caller may lower weights between passages. Scores only fall, so few are computed again."""
        wanted, weight = set(weights), weights.__getitem__

        def cost(index: int) -> float:
            own = wanted & self.terms[index]
            nearby = (wanted & self._around(index)) - own
            score = self._brevity[index] * sum(map(weight, own)) + _FROM_NEIGHBOUR * sum(map(weight, nearby))
            return -score - bonus.get(index, 0)

        queue = sorted((cost(index), index) for index in pool)
        while queue:
            index = heapq.heappop(queue)[1]
            if not queue or (entry := (cost(index), index)) < queue[0]:
                yield index
            else:
                heapq.heappush(queue, entry)

    def _around(self, index: int) -> set[str]:
        if index not in self._nearby:
            self._nearby[index] = set().union(*[self.terms[other] for other in self.neighbours(index)])
        return self._nearby[index]

    def _others(self, pool: list[int]) -> list[int]:
        """Further passages that may say the same in other words: all of a short source, and in a long one
        its opening and the neighbours of the best."""
        nearby = [other for index in pool[:3] for other in self.neighbours(index)]
        opening = range(len(self.passages) if len(self.passages) <= _ALL_EMBEDDED else _CANDIDATES // 2)
        return [index for index in dict.fromkeys([*nearby, *opening]) if index not in pool]

    def _cited(self, citations: Sequence[Citation], scores: dict[int, float]) -> list[int]:
        """The best passage of each related paper that is cited: from its abstract, if it has one."""
        found = []
        for work in dict.fromkeys(match_citation(citation, self.related) for citation in citations):
            if own := self.of_work(work) if work is not None else []:
                found.append(max(own, key=lambda index: scores.get(index, 0.0)))
        return sorted(found, key=lambda index: -scores.get(index, 0.0))

    def of_work(self, work: int) -> list[int]:
        """The positions of a related paper's abstract, or else of its title."""
        return self._fields.get(f"related[{work}].abstract") or self._fields.get(f"related[{work}].title", [])

    @cached_property
    def _fields(self) -> dict[str, list[int]]:
        fields: dict[str, list[int]] = {}
        for index, passage in enumerate(self.passages):
            fields.setdefault(passage.field, []).append(index)
        return fields


def shared_words(claim: str, passage: str) -> list[Span]:
    """Where a passage has the claim's words and numbers, in any inflection or spelling. In order, apart."""
    wanted = set(terms(claim))
    spans = [Span(start, end) for each, start, end in placed_terms(passage) if each in wanted]
    claimed = [(number, bounds(number, claim)) for number in find_numbers(claim)]
    for given in find_numbers(passage) if claimed else ():
        if any(agrees(number, within, given) for number, within in claimed):
            spans.append(Span(given.start, given.end))
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and (start <= merged[-1].end or passage[merged[-1].end : start] in (" ", "-")):
            merged[-1] = Span(merged[-1].start, max(end, merged[-1].end))
        else:
            merged.append(Span(start, end))
    return merged
