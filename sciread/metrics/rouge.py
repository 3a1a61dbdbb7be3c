"""ROUGE-1, -2, -L and -Lsum: rouge-score's stemmed F1 to the last bit, without its quadratic tables."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from itertools import chain, pairwise
from typing import Any

from rapidfuzz.distance import LCSseq
from rouge_score.tokenize import tokenize

from sciread.metrics.base import Item, Metric, Result, Settings, combine, each
from sciread.metrics.words import STEMMER, normalised

# rouge-score sees only a-z and 0-9. Of a Hindi text that leaves a year or two, and a meaningless score.
_LEAST_READ = 0.5
_WORTH_SAYING = 0.95


@lru_cache(maxsize=200_000)
def _tokens(word: str) -> tuple[str, ...]:
    return tuple(tokenize(word, STEMMER))


class Text:
    """A text as ROUGE sees it."""

    def __init__(self, text: str) -> None:
        text = normalised(text)
        lines = (list(chain.from_iterable(map(_tokens, line.split()))) for line in text.split("\n"))
        self.lines = [line for line in lines if line]
        self.tokens = list(chain.from_iterable(self.lines))
        self.share_read = 1.0
        if not text.isascii() and (letters := "".join(filter(str.isalnum, text))):
            self.share_read = len(letters.encode("ascii", "ignore")) / len(letters)

    @cached_property
    def unigrams(self) -> Counter[str]:
        return Counter(self.tokens)

    @cached_property
    def bigrams(self) -> Counter[tuple[str, str]]:
        return Counter(pairwise(self.tokens))

    @property
    def fault(self) -> str:
        if self.share_read < _LEAST_READ:
            return "is mostly not in the letters a-z, which are all that ROUGE reads"
        return "" if self.tokens else "has no words"


prepared = lru_cache(maxsize=512)(Text)


def _f1(hits: int, output_size: int, reference_size: int) -> float:
    if not hits:
        return 0.0
    precision, recall = hits / output_size, hits / reference_size
    return 2 * precision * recall / (precision + recall)


def _overlap(one: Mapping[Any, int], other: Mapping[Any, int]) -> int:
    return sum(min(one[key], other[key]) for key in one.keys() & other.keys())


def rouge1(output: Text, reference: Text) -> float:
    return _f1(_overlap(output.unigrams, reference.unigrams), len(output.tokens), len(reference.tokens))


def rouge2(output: Text, reference: Text) -> float:
    return _f1(_overlap(output.bigrams, reference.bigrams), len(output.tokens) - 1, len(reference.tokens) - 1)


def rouge_l(output: Text, reference: Text) -> float:
    return _f1(LCSseq.similarity(output.tokens, reference.tokens), len(output.tokens), len(reference.tokens))


def _common(places: Mapping[str, int], size: int, line: Sequence[str]) -> int:
    """The reference's positions, as bits, in the one longest common subsequence that rouge-score picks.

    A column of its table is one integer here (Hyyrö's bit-parallel LCS), with a 0 where the column
    steps up. Its walk back takes a match, else goes left at a step, else up. A run of words that the
    reference lacks acts as one.
    """
    everything = column = (1 << size) - 1
    columns = []
    previous: int | None = None
    for matches in map(places.get, line):
        if matches:
            taken = column & matches
            column = ((column + taken) | (column - taken)) & everything
            columns.append((matches, matches | ~column))
        elif previous:
            columns.append((0, ~column))
        previous = matches
    found, left = 0, everything
    for matches, stops in reversed(columns):
        if not (reached := stops & left):
            break
        place = 1 << (reached.bit_length() - 1)
        if matches & place:
            found |= place
            left = place - 1
        else:
            left = 2 * place - 1
    return found


def rouge_lsum(output: Text, reference: Text) -> float:
    """Sentences are lines, as in rouge-score."""
    if len(output.lines) == len(reference.lines) == 1:
        return rouge_l(output, reference)
    hits: Counter[str] = Counter()
    for line in reference.lines:
        places: dict[str, int] = {}
        for position, token in enumerate(line):
            places[token] = places.get(token, 0) | 1 << position
        union = 0
        for other in output.lines:
            union |= _common(places, len(line), other)
        hits.update({token: n for token, bits in places.items() if (n := (bits & union).bit_count())})
    return _f1(_overlap(hits, output.unigrams), len(output.tokens), len(reference.tokens))


def _score(measure: Callable[[Text, Text], float], item: Item, settings: Settings) -> Result:
    output = prepared(item.text)
    if output.fault:
        return Result(None, f"the output {output.fault}")
    results = []
    for reference in map(prepared, item.references):
        if reference.fault:
            results.append(Result(None, f"the reference {reference.fault}"))
            continue
        share = min(output.share_read, reference.share_read)
        results.append(Result(measure(output, reference), "", share if share < _WORTH_SAYING else None))
    return combine(results, settings.references)


METRICS = tuple(
    Metric(
        f"rouge{kind}",
        f"ROUGE-{kind}",
        "lexical",
        each(partial(_score, measure)),
        inputs=("reference",),
        variant="rouge-score|F1|stemmed|NFKC",
    )
    for kind, measure in (("1", rouge1), ("2", rouge2), ("L", rouge_l), ("Lsum", rouge_lsum))
)
