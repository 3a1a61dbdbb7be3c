import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sciread.reports.corpus.lexicons import expand_word_list
from sciread.reports.corpus.tokens import Tokens, count_words

PIECES = ["a", "B", "may", "May", "é", "dismay", "7", " ", " ", " ", " ", "\n", "-", ",", "'", "(", "."]
TEXTS = st.lists(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), max_size=6)


def trigram_counts(texts, min_texts=1):
    tokens = Tokens(texts)
    found = tokens.trigrams(min_texts)
    sizes = np.bincount(found.trigram, minlength=len(found.start))
    return {tokens.phrase_at(a, b): size for a, b, size in zip(found.start, found.end, sizes, strict=True)}


def pattern(*phrases):
    return r"\b(?:" + "|".join(r"\s+".join(map(re.escape, phrase.split())) for phrase in phrases) + r")\b"


@given(TEXTS)
def test_matches_equal_a_regular_expression(texts):
    phrases = ["may a", "a-b", "may", "é"]
    tokens = Tokens(texts)
    assert tokens.word_counts.tolist() == [len(text.split()) for text in texts]
    assert tokens.matches(phrases).tolist() == [len(re.findall(pattern(*phrases), t.lower())) for t in texts]


@given(
    st.lists(st.lists(st.sampled_from(["a ", "b ", "a-", "b, ", "B "]), max_size=25).map("".join), max_size=8)
)
def test_a_trigram_counts_the_texts_that_have_it_between_word_boundaries(texts):
    for phrase, size in trigram_counts(texts, 2).items():
        assert size == sum(bool(re.search(pattern(phrase), text.lower())) for text in texts) >= 2


def test_trigrams_equal_scikit_learn_on_plain_words():
    from sklearn.feature_extraction.text import CountVectorizer

    random = np.random.default_rng(0)
    texts = [
        " ".join(random.choice(["aa", "bb", "cc", "dd", "ee", "ff", "gg"], random.integers(30)))
        for _ in range(80)
    ]
    vectorizer = CountVectorizer(ngram_range=(3, 3), binary=True, min_df=4)
    sizes = np.asarray(vectorizer.fit_transform(texts).sum(axis=0)).ravel()
    assert trigram_counts(texts, 4) == dict(zip(vectorizer.get_feature_names_out(), sizes, strict=True))


def test_trigrams_stop_at_punctuation_numbers_and_texts_and_are_not_cut_from_compounds():
    texts = [
        "One two. Three four",
        "five in 2023 we - they",
        "state-of-the-art results on in-context learning",
    ]
    assert Counter(trigram_counts(texts)) == Counter(["on in-context", "in-context learning"])


@given(
    st.text(st.characters(max_codepoint=0x3100) | st.characters(categories=["Zs", "Cc", "Cs"]), min_size=1)
)
def test_a_long_text_has_as_many_words_as_split_gives(text):
    assert count_words(text * 1000) == len((text * 1000).split())


def test_ligatures_of_pdfs_are_letters():
    assert Tokens(["We conﬁrm it."]).matches(["confirm"]).tolist() == [1]


@pytest.mark.parametrize(
    ("word", "has", "lacks"),
    [
        ("imply", "implies implied implying", "implys"),
        ("infer", "infers inferred inferring", ""),
        ("posit", "posits posited positing", ""),
        ("hop", "hopped hopping", "hoped hoping"),
        ("guarantee", "guarantees guaranteed guaranteeing", ""),
        ("find", "found finds", ""),
        ("can", "can", "cans canned"),
        ("likely", "likely", "likelies"),
    ],
)
def test_inflected_forms_of_a_users_word(word, has, lacks):
    forms = set(expand_word_list([word.upper()], "inflected"))
    assert forms >= set(has.split())
    assert forms.isdisjoint(lacks.split())
