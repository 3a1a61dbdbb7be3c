"""ROUGE-1, -2, -L and -Lsum: rouge-score's stemmed F1 to the last bit, without its quadratic tables."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache, partial
from itertools import chain, pairwise
from types import SimpleNamespace

from rapidfuzz.distance import LCSseq
from rouge_score.tokenize import tokenize

from sciread.metrics.base import Metric, MetricInput, MetricResult, Settings, combine, each
from sciread.metrics.words import WORDS_KEPT, normalised, overlap, stem

# rouge-score sees only a-z and 0-9. Of a Hindi text that leaves a year or two, and a meaningless score.
_LEAST_READ = 0.5
_WORTH_SAYING = 0.95
_STEMMER = SimpleNamespace(stem=stem)


@lru_cache(maxsize=WORDS_KEPT)
def _tokens(word: str) -> tuple[str, ...]:
    plain = word.lower().strip(",.()")
    if plain.isascii() and plain.isalnum():
        return (stem(plain) if len(plain) > 3 else plain,)
    return tuple(tokenize(word, _STEMMER))


class RougeText:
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


_prepared = lru_cache(maxsize=64)(RougeText)


def _f1(hits: int, output_size: int, reference_size: int) -> float:
    if not hits:
        return 0.0
    precision, recall = hits / output_size, hits / reference_size
    return 2 * precision * recall / (precision + recall)


def rouge1(output: RougeText, reference: RougeText) -> float:
    return _f1(overlap(output.unigrams, reference.unigrams), len(output.tokens), len(reference.tokens))


def rouge2(output: RougeText, reference: RougeText) -> float:
    return _f1(overlap(output.bigrams, reference.bigrams), len(output.tokens) - 1, len(reference.tokens) - 1)


def rouge_l(output: RougeText, reference: RougeText) -> float:
    return _f1(LCSseq.similarity(output.tokens, reference.tokens), len(output.tokens), len(reference.tokens))


def _union_lcs(places: Mapping[str, int], everything: int, lines: Sequence[Sequence[str]]) -> int:
    """The reference's positions, as bits, in the longest common subsequences that rouge-score picks.

    A column of its table is one integer here (Hyyrö's bit-parallel LCS), with a 0 where the column
    steps up. Its walk back takes a match, else goes left at a step, else up. All the reference's
    lines are done at once: an unused bit between them stops the carries.
    """
    smears = []
    shift, same_line = 1, everything & everything >> 1
    while same_line:
        smears.append((shift, same_line))
        shift, same_line = 2 * shift, same_line & same_line >> shift
    found = 0
    for line in lines:
        column, columns = everything, list[tuple[int, int]]()
        for token in line:
            if matches := places.get(token, 0):
                taken = column & matches
                column = ((column + taken) | (column - taken)) & everything
            # Of several tokens in a row that the reference lacks, only one moves the walk back.
            if matches or (columns and columns[-1][0]):
                columns.append((matches, matches | everything ^ column))
        left = everything
        for matches, stops in reversed(columns):
            # In each line, keep the positions up to the last match or step.
            left &= stops
            for shift, same_line in smears:
                left |= left >> shift & same_line
            if taken := matches and (left ^ left >> 1) & left & matches:
                found |= taken
                left ^= taken
    return found


def rouge_lsum(output: RougeText, reference: RougeText) -> float:
    """Sentences are lines, as in rouge-score."""
    if len(output.lines) == len(reference.lines) == 1:
        return rouge_l(output, reference)
    places: dict[str, int] = {}
    everything, place = 0, 1
    for line in reference.lines:
        first = place
        for token in line:
            places[token] = places.get(token, 0) | place
            place <<= 1
        everything |= place - first
        place <<= 1
    union = _union_lcs(places, everything, output.lines)
    hits = {token: (bits & union).bit_count() for token, bits in places.items()}
    return _f1(overlap(hits, output.unigrams), len(output.tokens), len(reference.tokens))


_MEASURES = {"1": rouge1, "2": rouge2, "L": rouge_l, "Lsum": rouge_lsum}


def _compare(output: RougeText, reference: RougeText) -> list[MetricResult]:
    for name, text in (("output", output), ("reference", reference)):
        if text.fault:
            return [MetricResult(None, f"the {name} {text.fault}")] * len(_MEASURES)
    share = min(output.share_read, reference.share_read)
    said = share if share < _WORTH_SAYING else None
    return [MetricResult(measure(output, reference), "", said) for measure in _MEASURES.values()]


@lru_cache(maxsize=1024)
def _results(text: str, references: tuple[str, ...]) -> list[list[MetricResult]]:
    """All four at once: a batch's results are small enough to keep, and its tokens are not."""
    output = _prepared(text)
    return [_compare(output, _prepared(reference)) for reference in references]


def _score(position: int, item: MetricInput, settings: Settings) -> MetricResult:
    return combine([found[position] for found in _results(item.text, item.references)], settings.references)


METRICS = tuple(
    Metric(
        f"rouge{kind}",
        f"ROUGE-{kind}",
        "lexical",
        each(partial(_score, position)),
        inputs=("reference",),
        variant="rouge-score|F1|stemmed|NFKC",
    )
    for position, kind in enumerate(_MEASURES)
)
