import random

from nltk.stem.porter import PorterStemmer

from sciread.metrics import porter

NLTK = PorterStemmer()


def differences(words):
    return {
        word: (porter.stem(word), NLTK.stem(word)) for word in words if porter.stem(word) != NLTK.stem(word)
    }


def test_stems_equal_nltks_on_made_up_words():
    tables = (porter._IRREGULAR, porter._DOUBLE_SUFFIXES, porter._DERIVATIONS, porter._ENDINGS)
    suffixes = [suffix for table in tables for suffix in table] + ["logi", "ion", "ally", "logy"]
    common = [
        *"aeiybcdlsstvwxz3éS",
        "s",
        "ss",
        "sses",
        "ies",
        "ied",
        "eed",
        "ed",
        "ing",
        "at",
        "bl",
        "iz",
        "ll",
    ]
    draw = random.Random(0)
    words = (
        "".join(draw.choice(draw.choice([common, common, suffixes])) for _ in range(draw.randint(1, 5)))
        for _ in range(40_000)
    )
    assert differences([*words, "", *porter._IRREGULAR, *NLTK.pool]) == {}


def test_stems_equal_nltks_on_real_words(shared):
    assert differences(set((shared / "data/scitldr/papers.jsonl").read_text().split())) == {}
