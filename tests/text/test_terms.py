from hypothesis import given
from hypothesis import strategies as st

from sciread.text.terms import WORD, terms, words


def test_forms_of_a_word_are_one_term():
    assert terms("The models pruned twelve naïve corpora") == terms("a model prunes 12 naive corpus")
    assert terms("1,200 and 0.50") == ["1200", "0.5"]


@given(st.text("aZ 1.,-_’é\n") | st.text())
def test_the_fast_paths_find_the_words_of_the_pattern(text):
    assert words(text) == WORD.findall(text.lower())


def test_raised_and_lowered_digits_are_digits():
    assert terms("CO₂ per m²") == terms("CO2 per m^2")
