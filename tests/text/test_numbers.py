import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sciread.text.numbers import agrees, bounds, find_numbers
from sciread.text.terms import words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("12%, 12 percent, 12\\% and 12,5 %", [(12, "percent")] * 3 + [(12.5, "percent")]),
        ("1,200 or 1.2K or twelve hundred", [(1200, "plain")] * 3),
        ("twenty-five, two million and 7B", [(25, "plain"), (2e6, "plain"), (7e9, "plain")]),
        ("3e-4, 3 × 10^-4 and .05", [(3e-4, "plain"), (3e-4, "plain"), (0.05, "plain")]),
        ("half and three quarters", [(50, "percent"), (75, "percent")]),
        ("twice, 3x and tenfold", [(2, "factor"), (3, "factor"), (10, "factor")]),
        ("the 2nd run of 2020", [(2, "ordinal"), (2020, "year")]),
        ("someone often attends", []),
    ],
)
def test_reads_numbers(text, expected):
    for found in (find_numbers(text), find_numbers(text, words(text))):
        assert [(round(each.value, 9), each.kind) for each in found] == expected


def restates(claim, source):
    (claimed,), (found,) = find_numbers(claim), find_numbers(source)
    return agrees(claimed, bounds(claimed, claim), found)


@pytest.mark.parametrize(
    ("claim", "source", "expected"),
    [
        ("84.4", "84.37", True),
        ("84.3", "84.37", False),
        ("84.37", "84.4", False),
        ("12%", "0.12", True),
        ("2.5 million", "2,480,000", True),
        ("1 million", "600,000", False),
        ("over 50", "57", True),
        ("over 50", "43", False),
        ("about 200", "212", True),
        ("200", "240", False),
        ("2020", "2021", False),
        ("the 1990s", "1994", True),
    ],
)
def test_rounding(claim, source, expected):
    assert restates(claim, source) is expected


@given(st.integers(0, 10**12))
def test_separators_do_not_change_a_value(value):
    assert [each.value for each in find_numbers(f"{value:,} or {value}")] == [value, value]


PIECES = [*" .,-%·×e^1309²⁻٣İſK", "10", "000", "9" * 30, "two", "twenty", "hundred", "million", "half", "a "]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join) | st.text())
def test_any_text_gives_finite_numbers_within_their_bounds(text):
    last = 0
    for number in find_numbers(text):
        low, high = bounds(number, text)
        assert last <= number.start < number.end <= len(text)
        assert low <= number.value <= high < math.inf
        last = number.end


@pytest.mark.parametrize(
    ("text", "value"), [("10⁻³", 1e-3), ("10^{-4}", 1e-4), ("10⁶", 1e6), ("5 × 10⁴", 5e4), ("110²", 110)]
)
def test_a_power_of_ten_is_read_raised_or_after_a_caret(text, value):
    assert [number.value for number in find_numbers(text)] == [pytest.approx(value)]
