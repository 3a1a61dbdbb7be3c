"""Names, machines and quotes taken out of texts."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sciread.text.quotes import QuoteFinder, masked
from sciread.text.redaction import NameFinder, is_secret_field, without_machine_details

NAMES = NameFinder(
    {
        "Ana López": "A",
        "ana.berg2@uni.example": "B",
        "王伟": "C",
        "expert 1": "D",
        "Li He": "H",
        "Jana Müller": "I",
        "Иванов": "J",
        "12": "E",
        "x": "F",
        "Expert": "G",
    },
    "someone",
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ANA LÓPEZ, Lopez's, lo\u0301pez_2 and @berg", "A, A's, A_2 and @B"),
        ("Ask ana.", "Ask someone."),
        ("Write to ana.berg2@uni.example.", "Write to [address]."),
        ("我和王伟不同意", "我和C不同意"),
        (
            "An expert analysis of 12 bananas, x and an iceberg",
            "An expert analysis of 12 bananas, x and an iceberg",
        ),
        ("He and Li differ on LiDAR, Linear and li.", "He and H differ on LiDAR, Linear and li."),
        ("JMüller, LópezA, JanaMueller, Müllers, у Иванова", "JI, AA, II, I, у J"),
        ("Analysis of Bergen", "Analysis of Bergen"),
        ("Expert 1 agrees with berg7", "D agrees with B7"),
        ("expert 12 on 3berg and berg7f", "expert 12 on 3berg and berg7f"),
    ],
)
def test_names_are_replaced_whole_and_by_their_parts(text, expected):
    assert NAMES.unnamed(text) == expected
    assert NAMES.found_in(expected) == set()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("model:/home/me/m.gguf|~/a/b.txt C:\\Users\\My Name\\c.csv", "model:m.gguf|b.txt c.csv"),
        ("At http://gpu7:8000/x, https://llm.example.org/v1.", "At [address], [address]."),
        ("https://example.org/?token=abc with sk-0123456789abcdefgh", "[address] with [key]"),
        ("https://example.org/abs/1/2 org/model and/or/not 1/2/3 \\alpha\\beta </a></b>", None),
    ],
)
def test_paths_endpoints_and_keys_go_and_public_addresses_stay(text, expected):
    assert without_machine_details(text) == (expected or text)


def test_counts_of_tokens_are_no_secret():
    assert list(filter(is_secret_field, ["max_tokens", "eos_token", "OPENAI_API_KEY", "key"])) == [
        "OPENAI_API_KEY"
    ]


def test_six_words_in_a_row_are_a_quote_however_they_are_typed():
    finder = QuoteFinder(["We prune the ﬁrst layer of every net by half.", "It works."])
    assert finder.without_quotes('See "Prune the first\nlayer, of every net"!', "…") == 'See "…"!'
    assert finder.without_quotes("The first layer of every one.", "…") == "The first layer of every one."
    assert finder.quoted("it works") == [True, True]


@given(st.text())
def test_masking_keeps_offsets_and_the_number_of_words(text):
    hidden = masked(text)
    assert len(hidden) == len(text) and len(hidden.split()) == len(text.split())
    assert "\\" in text or set(filter(str.isalnum, hidden)) <= {"x", "0"}
