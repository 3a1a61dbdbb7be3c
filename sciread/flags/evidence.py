"""Rank the sentences of a source as evidence for a claim.

The annotation screen calls this for every claim, so it is plain Python that imports in milliseconds.
"""

import heapq
import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import compress
from typing import NamedTuple

from sciread.flags.passages import IndexedPart, as_stored, index_part, is_title
from sciread.flags.reading import as_asserted
from sciread.records.flags import Passage
from sciread.records.outputs import Output, Span
from sciread.records.papers import Work
from sciread.text.claims import work_named_in
from sciread.text.findings import find_outcome, marks_of_result
from sciread.text.numbers import agrees, bounds, find_numbers
from sciread.text.sources import SourcePart
from sciread.text.spans import blanked
from sciread.text.statements import Statement, as_statement, read_statement
from sciread.text.terms import placed_terms, terms

Similarity = Callable[[Sequence[int]], Sequence[float]]
"""How close in meaning a claim is to each of the passages at these positions, as a cosine."""

_MAX_SHORT_SOURCE_PASSAGES = 25
_MAX_CANDIDATES = 16
_MAX_CANDIDATES_FOR_FINDING = 40
_MAX_CANDIDATES_TO_EMBED = 10
_MAX_PASSAGES_TO_EMBED_ALL = 60
_LENGTH_PENALTY = 1 / 6
_NEIGHBOUR_WEIGHT = 0.3
"""What a term counts that only the sentence before or after holds: "It" often stands for it."""
_REPEAT_DIVISOR = 2
"""Divides the weight of a term once a better passage has it, so that the next passage adds something."""
_OUTCOME_FACTOR = 2
"""For the terms that name what a finding measured. Its other terms fill the paper's methods as well."""
_RESULT_BONUSES = (0.5, 0.2, 0.3)
"""What each of `marks_of_result` adds to a passage's score for a finding, as a share of that score."""
_CITED_BONUS = 0.5
_PLACES_BEFORE_CITED = 2
"""How many of the best passages a cited abstract that matches less cannot push out."""
_SIMILARITY_WEIGHT = 1.0
"""What a cosine of 1 adds, as a multiple of the best score for shared words."""
_MIN_COSINE_TO_MATCH = 0.4
_MIN_TERMS_FOR_TITLE = 4
"""A title is evidence only if it has this many of a claim's terms, or half of them."""
_MAX_TERMS_FOR_ONE_TO_MATCH = 8
"""A longer claim shares one term with some passage by chance."""
_WEIGHT_SCALE = 1_000_000


@lru_cache(maxsize=4096)
def _idf(frequency: int, total: int) -> int:
    return math.ceil(_WEIGHT_SCALE * math.log(1 + (total - frequency + 0.5) / (frequency + 0.5)))


class Query(NamedTuple):
    """What evidence is searched by."""

    terms: Sequence[str]
    outcome: frozenset[str] | None = None
    """For a finding, the terms of what it measured."""
    works: Sequence[int] = ()
    """The positions of the related papers that are cited."""

    @staticmethod
    def outcome_of(text: str) -> frozenset[str] | None:
        outcome = find_outcome(text)
        return None if outcome is None else frozenset(terms(text[slice(*outcome)]))


class SourceIndex:
    """A search index of the sentences of one source. Build it once, and ask it about each claim.

    A passage's position is its place in `passages`, `words` and `terms`. There it has its stored offsets,
    but its text as it is read: see `as_stored`.
    """

    def __init__(
        self,
        parts: Sequence[SourcePart],
        related: Sequence[Work] = (),
        indexer: Callable[[SourcePart], IndexedPart] = index_part,
    ) -> None:
        self.parts, self.related = parts, related
        self.passages: list[Passage] = []
        self.words: list[list[str]] = []
        self.terms: list[set[str]] = []
        self._part_postings: list[tuple[int, dict[str, list[int]]]] = []
        """For each part, the position of its first passage and its postings."""
        for indexed in map(indexer, parts):
            self._part_postings.append((len(self.passages), indexed.postings))
            self.passages += indexed.passages
            self.words += indexed.words
            self.terms += indexed.terms
        self._part_starts = {len(self.passages), *(start for start, _ in self._part_postings)}
        mean_terms = sum(map(len, self.terms)) / max(1, len(self.terms)) or 1
        self._length_factors = [
            1 / (1 + _LENGTH_PENALTY * (len(each) / mean_terms - 1)) for each in self.terms
        ]
        self._result_bonuses: dict[int, float] = {}
        self._postings: dict[str, list[int]] = {}
        self._weights: dict[str, int] = {}
        self.weight_of_absent = _idf(0, len(self.passages))
        self._weight_of_rarest = _idf(1, max(1, len(self.passages)))

    @property
    def is_short(self) -> bool:
        """Whether the source is so short that a word or number is not there by chance."""
        return len(self.passages) <= _MAX_SHORT_SOURCE_PASSAGES

    @property
    def vocabulary(self) -> set[str]:
        return set().union(*(postings for _, postings in self._part_postings))

    def positions_of(self, wanted: str) -> Sequence[int]:
        """The positions of the passages that hold a term."""
        if (found := self._postings.get(wanted)) is None:
            found = [
                offset + position
                for offset, postings in self._part_postings
                for position in postings.get(wanted, ())
            ]
            self._postings[wanted] = found
        return found

    def weight(self, wanted: str) -> int:
        """A term's weight: BM25's inverse document frequency, with sentences as the documents.

        It is a whole number of millionths, so that a sum does not depend on the order in which a set is read.
        """
        if (found := self._weights.get(wanted)) is None:
            found = self._weights[wanted] = _idf(len(self.positions_of(wanted)), len(self.passages))
        return found

    def weight_in_source(self, wanted: str) -> int:
        """`weight`, but a term that the source lacks counts no more than one that it has once."""
        return min(self.weight(wanted), self._weight_of_rarest)

    def neighbours(self, position: int) -> list[int]:
        """The passages just before and after one, within its part."""
        if position not in self._part_starts and position + 1 not in self._part_starts:
            return [position - 1, position + 1]
        return [position + step for step in (-1, 1) if position + max(step, 0) not in self._part_starts]

    def rank(self, claim: str, limit: int = 5) -> list[Passage]:
        """The best evidence for a claim, best first. Empty if nothing matches."""
        return self._rank(as_statement(claim, self.related), limit)

    def rank_claim(self, output: Output, number: int, limit: int = 5) -> list[Passage]:
        """The best evidence for a claim of an output, as it is read and with where its citations lead."""
        return self._rank(read_statement(output, number, self.related), limit)

    def _rank(self, claim: Statement, limit: int) -> list[Passage]:
        works = self.works_of(claim)
        if claim.kind == "reference":
            found = [position for work in works for position in self.positions_of_work(work)][:limit]
        else:
            text = blanked(claim.text, as_asserted(claim).not_words)
            found = self.search(Query(terms(text), Query.outcome_of(text), works), limit)
        return as_stored((self.passages[position] for position in found), self.parts)

    def works_of(self, claim: Statement) -> list[int]:
        """The positions of the related papers that a claim cites, or that it names if it is a reference entry."""
        is_entry = claim.kind == "reference"
        found = (work_named_in(each.entry, self.related) if is_entry else each.work for each in claim.cited)
        return [work for work in found if work is not None]

    def search(self, query: Query, limit: int = 5, similarity: Similarity | None = None) -> list[int]:
        """The positions of the best passages, best first. Empty if nothing matches by more than chance."""
        wanted = set(query.terms)
        weights = {each: self.weight(each) for each in wanted if self.positions_of(each)}
        for each in weights.keys() & (query.outcome or ()):
            weights[each] *= _OUTCOME_FACTOR
        totals = self._totals(weights)
        scores = {position: total * self._length_factors[position] for position, total in totals.items()}
        cited = self._cited_passages(query.works, scores)
        factors = self._candidates(query, scores, cited)
        cosines: dict[int, float] = {}
        bonus: dict[int, float] = {}
        if similarity is not None:
            best = sorted(factors, key=lambda at: -scores.get(at, 0) * factors[at])[:_MAX_CANDIDATES_TO_EMBED]
            best += self._paraphrase_candidates(best)
            cosines = dict(zip(best, similarity(best), strict=True))
            factors = {position: factors.get(position, 1.0) for position in best}
            top = (
                max((scores.get(at, 0) * factor for at, factor in factors.items()), default=0)
                or _WEIGHT_SCALE
            )
            bonus = {position: _SIMILARITY_WEIGHT * top * cosine for position, cosine in cosines.items()}
        chosen: list[int] = []
        seen: set[str] = set()  # A full text often repeats its abstract.
        least_shared = 1 if len(wanted) <= _MAX_TERMS_FOR_ONE_TO_MATCH else 2
        least_for_title = min(_MIN_TERMS_FOR_TITLE, len(wanted) / 2)
        has_match = False
        for position in self._best_first(factors, weights, totals, bonus):
            passage, shared = self.passages[position], self.terms[position].intersection(weights)
            if passage.text in seen or (len(shared) < least_for_title and is_title(passage)):
                continue
            has_match |= len(shared) >= least_shared or cosines.get(position, 0) >= _MIN_COSINE_TO_MATCH
            if len(chosen) < limit:
                seen.add(passage.text)
                chosen.append(position)
                for each in shared:
                    weights[each] //= _REPEAT_DIVISOR
            if has_match and len(chosen) == limit:
                break
        return self._with_cited(chosen, cited, limit) if has_match else []

    def _totals(self, weights: dict[str, int]) -> dict[int, int]:
        """For each passage that has any of the terms, the sum of their weights."""
        totals: dict[int, int] = {}
        for each, weight in weights.items():
            for position in self.positions_of(each):
                totals[position] = totals.get(position, 0) + weight
        return totals

    def _candidates(self, query: Query, scores: dict[int, float], cited: list[int]) -> dict[int, float]:
        """The passages that are worth a closer look, each with a factor for being cited or a result."""
        ranked = sorted(sorted(scores), key=scores.__getitem__, reverse=True)
        most = _MAX_CANDIDATES if query.outcome is None else _MAX_CANDIDATES_FOR_FINDING
        factors = dict.fromkeys([*ranked[:most], *filter(scores.__contains__, cited)], 1.0)
        cited_fields = {self.passages[position].field for position in cited}
        for position in factors if cited or query.outcome is not None else ():
            passage = self.passages[position]
            factors[position] += _CITED_BONUS * (passage.field in cited_fields)
            if query.outcome is not None:
                factors[position] += self._result_bonus(position)
        return factors

    def _result_bonus(self, position: int) -> float:
        if position not in self._result_bonuses:
            marks = marks_of_result(self.passages[position].text, self.words[position])
            self._result_bonuses[position] = sum(compress(_RESULT_BONUSES, marks))
        return self._result_bonuses[position]

    def _with_cited(self, chosen: list[int], cited: list[int], limit: int) -> list[int]:
        """Some passages and, in place of the last of them, one of each cited abstract that they lack."""
        if not cited:
            return chosen
        cited_fields = {self.passages[position].field for position in cited}
        shown: set[str] = set()
        needed = []
        for place, position in enumerate([*chosen, *cited]):
            field = self.passages[position].field
            if place < min(_PLACES_BEFORE_CITED, len(chosen)) or field in cited_fields - shown:
                needed.append(position)
                shown.add(field)
        kept = list(dict.fromkeys([*needed, *chosen]))[:limit]
        return [position for position in dict.fromkeys([*chosen, *cited]) if position in kept]

    def _best_first(
        self,
        factors: dict[int, float],
        weights: dict[str, int],
        totals: dict[int, int],
        bonus: dict[int, float],
    ) -> Iterator[int]:
        """Yield the candidates by falling score. `totals` has the weight of the terms of each passage.

        The caller may lower weights between passages. Scores only fall, and each starts from a bound that is
        quick to compute, so few are computed in full.
        """
        wanted, weight, whole = set(weights), weights.__getitem__, sum(weights.values())

        def cost(position: int, own: int, nearby: int) -> tuple[float, int]:
            score = self._length_factors[position] * own + _NEIGHBOUR_WEIGHT * nearby
            return -score * factors[position] - bonus.get(position, 0), position

        total = totals.get
        queue = sorted(
            cost(at, own := total(at, 0), min(total(at - 1, 0) + total(at + 1, 0), whole - own))
            for at in factors
        )
        while queue:
            position = heapq.heappop(queue)[1]
            held, nearby = wanted & self.terms[position], set[str]()
            for other in self.neighbours(position):
                nearby |= wanted & self.terms[other]
            entry = cost(position, sum(map(weight, held)), sum(map(weight, nearby - held)))
            if not queue or entry < queue[0]:
                yield position
            else:
                heapq.heappush(queue, entry)

    def _paraphrase_candidates(self, candidates: list[int]) -> list[int]:
        """Further passages that may say the same in other words.

        They are all of a short source, and the opening of a long one that shares few words with the claim.
        """
        total = len(self.passages)
        most = total if total <= _MAX_PASSAGES_TO_EMBED_ALL else _MAX_CANDIDATES_TO_EMBED - len(candidates)
        return [position for position in range(most) if position not in candidates]

    def _cited_passages(self, works: Sequence[int], scores: dict[int, float]) -> list[int]:
        """The best passage of the abstract of each related paper that is cited, best first."""
        found = []
        for work in dict.fromkeys(works):
            if own := self._positions_by_field.get(f"related[{work}].abstract"):
                found.append(max(own, key=lambda position: scores.get(position, 0.0)))
        return sorted(found, key=lambda position: -scores.get(position, 0.0))

    def positions_of_work(self, work: int) -> list[int]:
        """The positions of a related paper's abstract, or else of its title."""
        by_field = self._positions_by_field
        return by_field.get(f"related[{work}].abstract") or by_field.get(f"related[{work}].title", [])

    @cached_property
    def _positions_by_field(self) -> dict[str, list[int]]:
        fields: dict[str, list[int]] = {}
        for position, passage in enumerate(self.passages):
            fields.setdefault(passage.field, []).append(position)
        return fields


def shared_words(claim: str, passage: str) -> list[Span]:
    """The spans in which a passage has the claim's words and numbers, in any inflection or spelling.

    They are in order, and do not touch.
    """
    wanted = set(terms(claim))
    spans = [Span(start, end) for each, start, end in placed_terms(passage) if each in wanted]
    claimed = [(number, bounds(number, claim)) for number in find_numbers(claim)]
    given_numbers = find_numbers(passage) if claimed else []
    for given in given_numbers:
        if any(agrees(number, within, given) for number, within in claimed):
            spans.append(Span(given.start, given.end))
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and (start <= merged[-1].end or passage[merged[-1].end : start] in (" ", "-")):
            merged[-1] = Span(merged[-1].start, max(end, merged[-1].end))
        else:
            merged.append(Span(start, end))
    return merged
