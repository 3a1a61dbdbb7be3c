"""METEOR, as NLTK computes it: exact, stem and WordNet matches."""

from functools import lru_cache
from types import SimpleNamespace
from typing import NamedTuple

from sciread.metrics import wordnet
from sciread.metrics.base import Item, Metric, Result, Settings, combine, each
from sciread.metrics.bleu import usable_references
from sciread.metrics.words import STEMMER, WORDS_KEPT, normalised, tokens_13a


class _Lemma(str):
    __slots__ = ()
    name = str.__str__


class _Synset(NamedTuple):
    """All of a word's senses as one, with the little of NLTK's interface that its METEOR uses."""

    names: tuple[_Lemma, ...]

    def lemmas(self) -> tuple[_Lemma, ...]:
        return self.names


@lru_cache(maxsize=WORDS_KEPT)
def _synsets(word: str) -> tuple[_Synset]:
    return (_Synset(tuple(_Lemma(name) for name in wordnet.synonyms(word) if "_" not in name)),)


_WORDNET = SimpleNamespace(synsets=_synsets)


def _score(item: Item, settings: Settings) -> Result:
    from nltk.translate.meteor_score import single_meteor_score

    references = usable_references(item)
    if isinstance(references, Result):
        return references
    output = tokens_13a(normalised(item.text))
    values = (
        single_meteor_score(tokens_13a(normalised(text)), output, stemmer=STEMMER, wordnet=_WORDNET)
        for text in references
    )
    return combine([Result(value) for value in values], settings.references)


METRICS = (
    Metric(
        "meteor",
        "METEOR",
        "lexical",
        each(_score),
        inputs=("reference",),
        variant="nltk|13a|NFKC",
        detail=lambda settings, task: f"WordNet {wordnet.version()}",
        missing=wordnet.missing,
    ),
)
