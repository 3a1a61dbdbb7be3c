"""BLEU-4 of one output: sacrebleu's `sentence_bleu`, from 0 to 100."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache, reduce
from operator import or_
from typing import NamedTuple

from sciread.metrics.base import Item, Metric, Result, Settings, combine, each
from sciread.metrics.words import has_words, overlap, tokens_13a

_ORDERS = range(1, 5)
# Where words average more characters than this, the script puts no spaces between them.
_LONGEST_WORDS = 12


class _Counts(NamedTuple):
    length: int
    ngrams: list[Counter[tuple[str, ...]]]


@lru_cache(maxsize=128)
def _counts(text: str) -> _Counts:
    tokens = tokens_13a(text)
    return _Counts(
        len(tokens), [Counter(zip(*(tokens[i:] for i in range(n)), strict=False)) for n in _ORDERS]
    )


def _bleu(output: _Counts, references: Sequence[_Counts]) -> Result:
    from sacrebleu import BLEU

    correct = []
    for order, own in enumerate(output.ngrams):
        allowed = reduce(or_, (reference.ngrams[order] for reference in references))
        correct.append(overlap(own, allowed))
    total = [max(output.length - n + 1, 0) for n in _ORDERS]
    closest = min((abs(reference.length - output.length), reference.length) for reference in references)[1]
    found = BLEU.compute_bleu(correct, total, output.length, closest, "exp", effective_order=True)
    return Result(found.score)


def fault(text: str) -> str:
    """Why a metric that finds words by their spaces cannot read a text, or ""."""
    if not has_words(text):
        return "has no words"
    if not text.isascii() and len(text) - len(text.encode("ascii", "ignore")) > _LONGEST_WORDS * len(
        text.split()
    ):
        return "has no spaces between its words"
    return ""


def usable_references(item: Item) -> list[str] | Result:
    """The references that such a metric can read, or why the output cannot be scored."""
    if cause := fault(item.text):
        return Result(None, f"the output {cause}")
    usable = [text for text in item.references if not fault(text)]
    return usable or Result(None, f"the reference {fault(item.references[0])}")


def _score(item: Item, settings: Settings) -> Result:
    usable = usable_references(item)
    if isinstance(usable, Result):
        return usable
    output, references = _counts(item.text), [_counts(text) for text in usable]
    if settings.references == "max":
        # BLEU's own way with several references: each n-gram is clipped by its largest count in any.
        return _bleu(output, references)
    return combine([_bleu(output, [reference]) for reference in references], "mean")


METRICS = (
    Metric(
        "bleu",
        "BLEU-4",
        "lexical",
        each(_score),
        inputs=("reference",),
        high=100.0,
        variant="sacrebleu|sentence|13a|mixed case|exp smoothing",
    ),
)
