import math
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sciread.metrics import cider
from tests.metrics.helpers import item, scored, values

texts = st.lists(st.sampled_from("abcde"), min_size=1, max_size=12).map(" ".join)
corpora = st.lists(st.tuples(texts, st.lists(texts, min_size=1, max_size=3)), min_size=2, max_size=6)


def direct(corpus):
    def ngrams(text, n):
        words = text.split()
        return Counter(tuple(words[i : i + n]) for i in range(len(words) - n + 1))

    frequency = Counter(
        gram
        for _, references in corpus
        for gram in {g for r in references for n in (1, 2, 3, 4) for g in ngrams(r, n)}
    )

    def similarity(output, reference, n):
        a, b = (
            {g: c * math.log(len(corpus) / max(1, frequency[g])) for g, c in ngrams(text, n).items()}
            for text in (output, reference)
        )
        norms = math.hypot(*a.values()) * math.hypot(*b.values())
        product = sum(min(a[g], b[g]) * b[g] for g in a.keys() & b.keys())
        return product / (norms or 1) * math.exp(-((len(output.split()) - len(reference.split())) ** 2) / 72)

    return [
        10 * sum(similarity(output, r, n) for r in references for n in (1, 2, 3, 4)) / 4 / len(references)
        for output, references in corpus
    ]


def ours(corpus):
    items = [item(output, *references) for output, references in corpus]
    return values("cider", items, survey=cider.survey(items))


@given(corpora)
def test_cider_equals_a_direct_computation(corpus):
    assert ours(corpus) == pytest.approx(direct(corpus), abs=1e-12)


KNOWN = [
    ("The cat sat on the mat.", ["The cat sat on a mat.", "A cat is on the mat!"]),
    ("A dog", ["The dog runs in the park."]),
    ("Birds", ["Birds"]),
]


@pytest.mark.parametrize("held", [1, 1000])
def test_cider_equals_pycocoevalcap(monkeypatch, held):
    """Its values for these texts, lower-cased and without punctuation, in version 1.2."""
    monkeypatch.setattr(cider, "_MAX_BUFFERED_NGRAMS", held)
    assert ours(KNOWN) == pytest.approx([4.485682839758, 0.663980435112, 2.5], abs=1e-9)


def test_the_signature_follows_the_corpus_but_not_its_order_or_the_systems():
    items = [item(output, *references) for output, references in KNOWN]

    def signature(corpus):
        return scored("cider", items[:1], survey=cider.survey(corpus))[0].signature

    assert signature(items) == signature(items[::-1]) == signature([items[0], *items])
    assert signature(items) != signature([*items[:2], item("Birds", "Fish")])


def test_one_paper_alone_has_no_cider():
    alone = [item("a b", "a b")]
    (score,) = scored("cider", alone, survey=cider.survey(alone))
    assert score.value is None
    assert "only one has a reference" in score.note
