"""ROUGE-1, -2, -L and -Lsum: rouge-score's F1 to the last bit, without its quadratic tables."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache, partial
from itertools import chain, pairwise
from types import SimpleNamespace

from rapidfuzz.distance import LCSseq
from rouge_score.tokenize import tokenize

from sciread.metrics.base import (
    Metric,
    MetricInput,
    MetricResult,
    MetricSettings,
    combine_references,
    per_item,
)
from sciread.metrics.sciig import as_sciig
from sciread.metrics.words import WORD_CACHE_SIZE, normalised, overlap, stem

# rouge-score sees only a-z and 0-9. Of a Hindi text that leaves a year or two, and a meaningless score.
_MIN_SHARE_READ = 0.5
_REPORT_SHARE_BELOW = 0.95
_STEMMER = SimpleNamespace(stem=stem)


@lru_cache(maxsize=WORD_CACHE_SIZE)
def _tokens(word: str) -> tuple[str, ...]:
    plain = word.lower().strip(",.()")
    if plain.isascii() and plain.isalnum():
        return (stem(plain) if len(plain) > 3 else plain,)
    return tuple(tokenize(word, _STEMMER))


@lru_cache(maxsize=WORD_CACHE_SIZE)
def _unstemmed_tokens(word: str) -> tuple[str, ...]:
    return tuple(tokenize(word, None))


class RougeText:
    """A text as ROUGE sees it. A `raw` one is neither normalised nor stemmed, and is scored whatever it holds."""

    def __init__(self, text: str, raw: bool = False) -> None:
        self.raw = raw
        text, tokens = (text, _unstemmed_tokens) if raw else (normalised(text), _tokens)
        lines = (list(chain.from_iterable(map(tokens, line.split()))) for line in text.split("\n"))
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
    def unreadable_reason(self) -> str | None:
        if self.share_read < _MIN_SHARE_READ:
            return "is mostly not in the letters a-z, which are all that ROUGE reads"
        return None if self.tokens else "has no words"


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


def _union_lcs(token_bits: Mapping[str, int], all_bits: int, lines: Sequence[Sequence[str]]) -> int:
    """The reference's positions, as bits, in the longest common subsequences that rouge-score picks.

    A column of its table is one integer here (Hyyrö's bit-parallel LCS), with a 0 where the column
    steps up. Its walk back takes a match, else goes left at a step, else up. All the reference's
    lines are done at once: an unused bit between them stops the carries.
    """
    fill_steps = []
    shift, same_line = 1, all_bits & all_bits >> 1
    while same_line:
        fill_steps.append((shift, same_line))
        shift, same_line = 2 * shift, same_line & same_line >> shift
    found = 0
    for line in lines:
        column, columns = all_bits, list[tuple[int, int]]()
        for token in line:
            if matches := token_bits.get(token, 0):
                taken = column & matches
                column = ((column + taken) | (column - taken)) & all_bits
            # Of several tokens in a row that the reference lacks, only one moves the walk back.
            if matches or (columns and columns[-1][0]):
                columns.append((matches, matches | all_bits ^ column))
        left = all_bits
        for matches, stops in reversed(columns):
            # In each line, keep the positions up to the last match or step.
            left &= stops
            for shift, same_line in fill_steps:
                left |= left >> shift & same_line
            if taken := matches and (left ^ left >> 1) & left & matches:
                found |= taken
                left ^= taken
    return found


def rouge_lsum(output: RougeText, reference: RougeText) -> float:
    """ROUGE-L over the union of each sentence's matches. Sentences are lines, as in rouge-score."""
    if len(output.lines) == len(reference.lines) == 1:
        return rouge_l(output, reference)
    token_bits: dict[str, int] = {}
    all_bits, bit = 0, 1
    for line in reference.lines:
        first = bit
        for token in line:
            token_bits[token] = token_bits.get(token, 0) | bit
            bit <<= 1
        all_bits |= bit - first
        bit <<= 1
    union = _union_lcs(token_bits, all_bits, output.lines)
    hits = {token: (bits & union).bit_count() for token, bits in token_bits.items()}
    return _f1(overlap(hits, output.unigrams), len(output.tokens), len(reference.tokens))


_MEASURES = {"1": rouge1, "2": rouge2, "L": rouge_l, "Lsum": rouge_lsum}


def _compare(output: RougeText, reference: RougeText) -> list[MetricResult]:
    for name, text in (("output", output), ("reference", reference)):
        if text.unreadable_reason and not text.raw:
            return [MetricResult(None, f"the {name} {text.unreadable_reason}")] * len(_MEASURES)
    share = min(output.share_read, reference.share_read)
    reported_share = share if share < _REPORT_SHARE_BELOW else None
    return [MetricResult(measure(output, reference), "", reported_share) for measure in _MEASURES.values()]


@lru_cache(maxsize=1024)
def _results(text: str, references: tuple[str, ...], raw: bool) -> list[list[MetricResult]]:
    """All four measures against each reference.

    They are computed together because a batch's results are small enough to keep, and its tokens are not.
    """
    output = _prepared(text, raw)
    return [_compare(output, _prepared(reference, raw)) for reference in references]


def _score(position: int, item: MetricInput, settings: MetricSettings, raw: bool = False) -> MetricResult:
    return combine_references(
        [found[position] for found in _results(item.text, item.references, raw)], settings.references
    )


_STANDARD = tuple(
    Metric(
        f"rouge{kind}",
        f"ROUGE-{kind}",
        "lexical",
        per_item(partial(_score, position)),
        inputs=("reference",),
        variant="rouge-score|F1|stemmed|NFKC",
    )
    for position, kind in enumerate(_MEASURES)
)
METRICS = (
    *_STANDARD,
    *(
        as_sciig(metric, per_item(partial(_score, position, raw=True)), "rouge-score|F1|unstemmed")
        for position, metric in enumerate(_STANDARD[:3])
    ),
)
