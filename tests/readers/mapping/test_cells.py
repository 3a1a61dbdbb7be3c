import json

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sciread.readers.formats.literals import read_printed
from sciread.readers.formats.rows import RowError
from sciread.readers.mapping.answers import OptionMatcher
from sciread.readers.mapping.cells import as_date, as_number
from sciread.records.protocol import Question
from sciread.text.formulas import escape_formula, unescape_formula

SUPPORT = Question("support", "claim", "", ("Unsupported", "Partial", "Supported"))
SCALE = Question("clarity", "output", "", ("1", "2", "3", "4", "5"))
YES_NO = Question("fluent", "output", "", ("No", "Somewhat", "Yes"))


@given(st.lists(st.text(st.characters(codec="utf-8"), max_size=30), max_size=6))
def test_a_printed_list_reads_back_item_for_item(items):
    for printed in (repr(items), json.dumps(items), str(numpy.array(items, dtype=object))):
        assert read_printed(printed) == items


def test_records_as_numpy_prints_them():
    works = [{"title": "A", "authors": numpy.array(["X Y", "Z"], dtype=object)}, {"title": "B", "year": None}]
    expected = [{"title": "A", "authors": ["X Y", "Z"]}, {"title": "B", "year": None}]
    assert read_printed(str(numpy.array(works))) == expected


@pytest.mark.parametrize("text", ["[sic] so it is [1]", "[a, b]", "['a'] or ['b']", "[" * 5000 + "]" * 5000])
def test_prose_in_brackets_is_no_list(text):
    assert read_printed(text) is None


def test_a_list_that_numpy_shortened_is_refused():
    with pytest.raises(RowError, match="in place of some items"):
        read_printed(str(numpy.array(["a"] * 2000)))


@given(st.text("'=+-@ \t\ra", max_size=6))
def test_a_guarded_cell_is_no_formula_and_reads_back(text):
    assert not escape_formula(text).lstrip().startswith(("=", "+", "-", "@"))
    assert unescape_formula(escape_formula(text)) == text


@pytest.mark.parametrize(
    ("text", "number"),
    [("0,45", 0.45), ("0,455", 0.455), ("1.234", 1.234), ("−2e-3", -0.002), ("1,250.5", 1250.5),
     ("1.250,5", 1250.5), ("1 250,5", 1250.5), ("NaN", None), ("", None)],
)  # fmt: skip
def test_numbers(text, number):
    assert as_number(text) == number


@pytest.mark.parametrize("text", ["1,234", "45%", "inf", "1e999", "1_0", "#DIV/0!"])
def test_a_doubtful_number_is_refused(text):
    with pytest.raises(RowError):
        as_number(text)


@pytest.mark.parametrize(
    "value",
    ["2021-03-24", "2021-03-24T10:00:00Z", "2021/3/24", "24/03/2021", "3/24/2021", "24.3.2021", "24 March 2021",
     "Mar 24th, 2021", 1616544000000, "44279", 20210324],
)  # fmt: skip
def test_dates(value):
    assert as_date(value) == "2021-03-24"


def test_a_date_that_could_be_either_needs_its_column_to_tell():
    with pytest.raises(RowError, match="day or the month first"):
        as_date("05/11/2022")
    assert (as_date("05/11/2022", True), as_date("05/11/2022", False)) == ("2022-11-05", "2022-05-11")


@pytest.mark.parametrize(
    ("question", "given_as", "option"),
    [
        (SUPPORT, " SUPPORTED ", "Supported"),
        (SUPPORT, "Partially supported", "Partial"),
        (SUPPORT, "not_supported", "Unsupported"),
        (SUPPORT, "Can’t tell", "NA"),
        (SUPPORT, "nc", "NC"),
        (SCALE, 4.0, "4"),
        (SCALE, "4,0", "4"),
        (SCALE, "4 - Good", "4"),
        (SCALE, "5 (best)", "5"),
        (YES_NO, "1: Somewhat--there are errors", "Somewhat"),
        (YES_NO, "N/A: no text", "NA"),
        (YES_NO, True, "Yes"),
        (YES_NO, " ", None),
    ],
)
def test_answers_match_options(question, given_as, option):
    assert OptionMatcher([question]).match(question, given_as) == option


@pytest.mark.parametrize(
    ("question", "text"),
    [(SCALE, "4.5"), (SCALE, "3 - 4"), (SCALE, "3-4"), (SCALE, "4/5"), (SCALE, "6"), (YES_NO, "2"),
     (YES_NO, "Yes (somewhat)"), (YES_NO, "Yes/No"), (SUPPORT, "support"), (SUPPORT, "not unsupported")],
)  # fmt: skip
def test_an_answer_is_never_guessed(question, text):
    with pytest.raises(RowError, match="--answer"):
        OptionMatcher([question]).match(question, text)


def test_a_recoded_answer_applies_only_to_questions_with_that_option():
    answers = OptionMatcher([SCALE, YES_NO], [("2", "yes"), ("skip", "")])
    assert [answers.match(YES_NO, 2.0), answers.match(SCALE, "2"), answers.match(SCALE, "Skip")] == [
        "Yes",
        "2",
        None,
    ]
