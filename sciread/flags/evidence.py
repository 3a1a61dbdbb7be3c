"""Rank the sentences of a source as evidence for a claim.

The annotation screen calls this for every claim, so it is plain Python that imports in milliseconds.
"""

import heapq
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from sciread.records.flags import Passage
from sciread.records.outputs import Output, Span
from sciread.records.papers import Work
from sciread.text.claims import work_named_in
from sciread.text.numbers import agrees, bounds, find_numbers
from sciread.text.sentences import split_sentences, trim
from sciread.text.sources import SourcePart
from sciread.text.spans import blanked
from sciread.text.statements import Statement, as_statement, has_source_markup, read_source, read_statement
from sciread.text.terms import placed_terms, term, terms, words

Similarity = Callable[[Sequence[int]], Sequence[float]]
"""How close in meaning a claim is to each of the passages at these positions, as a cosine."""

_MAX_SHORT_SOURCE_PASSAGES = 25
_MAX_CANDIDATES = 16
_MAX_PASSAGES_TO_EMBED_ALL = 60
_LENGTH_PENALTY = 1 / 6
_NEIGHBOUR_WEIGHT = 0.3
"""What a term counts that only the sentence before or after holds: "It" often stands for it."""
_REPEAT_DIVISOR = 2
"""Divides the weight of a term once a better passage has it, so that the next passage adds something."""
_SIMILARITY_WEIGHT = 1.0
"""What a cosine of 1 adds, as a multiple of the best score for shared words."""
_WEIGHT_SCALE = 1_000_000
_MAX_PASSAGE_CHARS = 700
_PIECE = re.compile(r"(?s).{1,400}(?:\Z|(?<=\s))|.{400}")


def _passages(field: str, text: str) -> Iterator[Passage]:
    for start, end in split_sentences(text):
        if end - start <= _MAX_PASSAGE_CHARS:
            yield Passage(field, start, end, text[start:end])
        else:  # A table, or text without punctuation.
            pieces = (trim(text, *piece.span()) for piece in _PIECE.finditer(text, start, end))
            yield from (Passage(field, a, b, text[a:b]) for a, b in pieces if a < b)


@lru_cache(maxsize=4096)
def _idf(frequency: int, total: int) -> int:
    return math.ceil(_WEIGHT_SCALE * math.log(1 + (total - frequency + 0.5) / (frequency + 0.5)))


def _as_read(passages: Iterable[Passage], text: str) -> Iterator[Passage]:
    """Passages with their words in place of their stored text. Those that are only markup are left out."""
    for passage in passages:
        if shown := read_source(text, passage.start, passage.end).text.strip():
            yield passage._replace(text=shown)


def as_stored(passages: Iterable[Passage], parts: Sequence[SourcePart]) -> list[Passage]:
    """Passages of an index with the stored text that their offsets enclose."""
    texts = dict(parts)
    return [Passage(field, start, end, texts[field][start:end]) for field, start, end, _ in passages]


class IndexedPart(NamedTuple):
    """One part of a source, as passages with their words and terms."""

    passages: list[Passage]
    words: list[list[str]]
    terms: list[set[str]]
    postings: dict[str, list[int]]
    """For each term, which of these passages hold it."""


def index_part(part: SourcePart) -> IndexedPart:
    """Split one part of a source into passages, and index their terms."""
    passages = list(_passages(*part))
    if has_source_markup(part.text):
        passages = list(_as_read(passages, part.text))
    passage_words = [words(passage.text) for passage in passages]
    passage_terms = [set(map(term, each)) for each in passage_words]
    postings = defaultdict[str, list[int]](list)
    for position, own_terms in enumerate(passage_terms):
        for each in own_terms:
            postings[each].append(position)
    postings.pop("", None)
    return IndexedPart(passages, passage_words, passage_terms, postings)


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
        mean_terms = sum(map(len, self.terms)) / max(1, len(self.terms)) or 1
        self._length_factors = [
            1 / (1 + _LENGTH_PENALTY * (len(each) / mean_terms - 1)) for each in self.terms
        ]
        self._neighbour_terms: dict[int, set[str]] = {}
        self._postings: dict[str, list[int]] = {}
        self._weights: dict[str, int] = {}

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

    def neighbours(self, position: int) -> list[int]:
        """The passages just before and after one, within its part."""
        passages, field = self.passages, self.passages[position].field
        return [
            n for n in (position - 1, position + 1) if 0 <= n < len(passages) and passages[n].field == field
        ]

    def rank(self, claim: str, limit: int = 5) -> list[Passage]:
        """The best evidence for a claim, best first. Empty if no passage shares a word with it."""
        return self._rank(as_statement(claim, self.related), limit)

    def rank_claim(self, output: Output, number: int, limit: int = 5) -> list[Passage]:
        """The best evidence for a claim of an output, as it is read and with where its citations lead."""
        return self._rank(read_statement(output, number, self.related), limit)

    def _rank(self, claim: Statement, limit: int) -> list[Passage]:
        found = self.search(terms(blanked(claim.text, claim.not_words)), self.works_of(claim), limit)
        return as_stored((self.passages[position] for position in found), self.parts)

    def works_of(self, claim: Statement) -> list[int]:
        """The positions of the related papers that a claim cites, or that it names if it is a reference entry."""
        is_entry = claim.kind == "reference"
        found = (work_named_in(each.entry, self.related) if is_entry else each.work for each in claim.cited)
        return [work for work in found if work is not None]

    def search(
        self,
        wanted: Sequence[str],
        works: Sequence[int] = (),
        limit: int = 5,
        similarity: Similarity | None = None,
    ) -> list[int]:
        """The positions of the best passages for some terms. Those of the related papers `works` come first."""
        weights = {each: self.weight(each) for each in wanted if self.positions_of(each)}
        totals: dict[int, int] = {}
        for each, weight in weights.items():
            for position in self.positions_of(each):
                totals[position] = totals.get(position, 0) + weight
        scores = {position: total * self._length_factors[position] for position, total in totals.items()}
        chosen = self._cited_passages(works, scores)[:limit] if works else []
        ranked = sorted(sorted(scores), key=scores.__getitem__, reverse=True)
        candidates = ranked[: max(_MAX_CANDIDATES, limit)]
        bonus: dict[int, float] = {}
        if similarity is not None:
            candidates += self._paraphrase_candidates(candidates)
            top = max(scores.values(), default=_WEIGHT_SCALE)
            bonus = {
                position: _SIMILARITY_WEIGHT * top * cos
                for position, cos in zip(candidates, similarity(candidates), strict=True)
            }
        seen = {self.passages[position].text for position in chosen}
        for position in self._best_first(candidates, weights, bonus):
            if len(chosen) >= limit:
                break
            if self.passages[position].text not in seen:  # A full text often repeats its abstract.
                seen.add(self.passages[position].text)
                chosen.append(position)
                for each in self.terms[position].intersection(weights):
                    weights[each] //= _REPEAT_DIVISOR
        return chosen

    def _best_first(
        self, candidates: list[int], weights: dict[str, int], bonus: dict[int, float]
    ) -> Iterator[int]:
        """Yield the candidates by falling score.

        The caller may lower weights between passages. Scores only fall, so few are computed again.
        """
        wanted, weight = set(weights), weights.__getitem__
        shared = {}
        for position in candidates:
            own = wanted & self.terms[position]
            shared[position] = own, (wanted & self._terms_of_neighbours(position)) - own

        def cost(position: int) -> float:
            own, nearby = shared[position]
            score = self._length_factors[position] * sum(map(weight, own))
            score += _NEIGHBOUR_WEIGHT * sum(map(weight, nearby))
            return -score - bonus.get(position, 0)

        queue = sorted((cost(position), position) for position in candidates)
        while queue:
            position = heapq.heappop(queue)[1]
            if not queue or (entry := (cost(position), position)) < queue[0]:
                yield position
            else:
                heapq.heappush(queue, entry)

    def _terms_of_neighbours(self, position: int) -> set[str]:
        if position not in self._neighbour_terms:
            nearby = [self.terms[other] for other in self.neighbours(position)]
            self._neighbour_terms[position] = set().union(*nearby)
        return self._neighbour_terms[position]

    def _paraphrase_candidates(self, candidates: list[int]) -> list[int]:
        """Further passages that may say the same in other words.

        They are all of a short source, and in a long one its opening and the neighbours of the best.
        """
        nearby = [other for position in candidates[:3] for other in self.neighbours(position)]
        total = len(self.passages)
        opening = range(total if total <= _MAX_PASSAGES_TO_EMBED_ALL else _MAX_CANDIDATES // 2)
        return [position for position in dict.fromkeys([*nearby, *opening]) if position not in candidates]

    def _cited_passages(self, works: Sequence[int], scores: dict[int, float]) -> list[int]:
        """The best passage of each related paper that is cited: from its abstract, if it has one."""
        found = []
        for work in dict.fromkeys(works):
            if own := self.positions_of_work(work):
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
