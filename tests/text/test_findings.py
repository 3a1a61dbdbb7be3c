"""The parts of a scientific sentence: clauses, acronyms, outcomes, verdicts and quantities."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sciread.text.acronyms import defined_acronyms
from sciread.text.clauses import split_clauses
from sciread.text.findings import find_outcome, find_verdicts
from sciread.text.numbers import find_numbers
from sciread.text.quantities import quantity_of


@pytest.mark.parametrize(
    "marked",
    [
        "Kelp kept the soil moist|, but |straw warmed the roots.",
        "Kelp improved the soil|, and |the straw was blown away.",
        "Although the soil was moist|, |the roots were rotting.",
        "Kelp kept the soil moist|, |which fed the worms.",
        "Kelp and straw kept soil, roots and worms moist.",
        "The soil was moist (kelp was wet; straw was dry).",
    ],
)
def test_clauses(marked):
    text = marked.replace("|", "")
    assert [text[start:end] for start, end in split_clauses(text)] == marked.split("|")[::2]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("We measured total soluble solids (TSS) at harvest.", [("TSS", "total soluble solids")]),
        ("TSS (total soluble solids) rose.", [("TSS", "total soluble solids")]),
        ("Leaf area indices (LAIs; see below) fell.", [("LAIs", "Leaf area indices")]),
        ("We grew apples (USA).", []),
    ],
)
def test_acronyms(text, found):
    assert [(text[slice(*short)], text[slice(*long)]) for short, long in defined_acronyms(text)] == found


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        ("Frost damage was lower with hedges.", "Frost damage was"),
        ("Hedges reduce frost damage compared to fences.", "frost damage"),
        ("There was no significant difference in yield between the two.", "in yield"),
        ("We planted hedges.", None),
    ],
)
def test_outcomes(text, outcome):
    span = find_outcome(text)
    assert (span and text[slice(*span)].strip()) == outcome


@pytest.mark.parametrize(
    ("text", "verdicts"),
    [
        ("Yield rose significantly (p < 0.001).", [True, True]),
        ("Yield didn't rise significantly (P = .21).", [False, False]),
        ("The rise was non-significant (p ≥ 0·05).", [False, False]),
        ("It was not large but significant.", [True]),
        ("Yield rose (p < 0.1).", []),
    ],
)
def test_verdicts(text, verdicts):
    assert [each.is_significant for each in find_verdicts(text)] == verdicts


@pytest.mark.parametrize(
    ("text", "is_negative", "relation", "dimension"),
    [
        ("a slope of −0.4", True, "", None),
        ("from 3-5 mg", False, "", "mass"),
        ("- 5 trees fell", False, "", None),
        ("no more than 5 hours", False, "<", "time"),
        ("p ≥ 0.05", False, ">", None),
        ("5 m.p.h.", False, "", None),
    ],
)
def test_quantities(text, is_negative, relation, dimension):
    found = quantity_of(find_numbers(text)[-1], text)
    assert (found.is_negative, found.relation, found.unit and found.unit.dimension) == (
        is_negative,
        relation,
        dimension,
    )


PIECES = [*" ,;()-<=5", " but ", " and ", "it was ", "not ", "higher ", "p", "0.04", " mg", "AB", "a b "]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_every_span_lies_in_the_text_and_clauses_are_in_order(text):
    edges = [edge for span in split_clauses(text) for edge in span]
    assert edges == sorted(edges) and (edges[0], edges[-1]) == (0, len(text))
    spans = [
        *(span for acronym in defined_acronyms(text) for span in acronym),
        *find_verdicts(text),
        *(quantity_of(number, text) for number in find_numbers(text)),
    ]
    assert all(0 <= each.start < each.end <= len(text) for each in spans)
