"""Cited passages, and "true in the paper, but not in the input", in the report."""

from dataclasses import replace

import pytest

from sciread.records.flags import Passage
from tests.support.invented import Invented, lists, only, prose

SOURCE = "Claim 0 holds nearly. The **budget** was 5% & <script>less</script> than_ever."
CITED = Passage("source", 22, len(SOURCE), SOURCE[22:])
ALL = ("--sections", "all")


@pytest.fixture
def study(tmp_path):
    made = Invented(tmp_path / "study.db", papers=2, systems=("a", "b"), claims=3)
    made.papers = [replace(each, source=SOURCE) for each in made.papers]
    return made


def test_a_cited_passage_takes_the_place_of_the_closest_and_says_whose_it_is(cli, study):
    first, second = study.outputs[:2]
    for name, value in (("ana", "Unsupported"), ("ben", "Partial")):
        study.answer(first, name, value, 1, evidence=(CITED,))
        study.answer(second, name, value, 1)
    study.answer(second, "gpt", "Partial", 1, kind="model", evidence=(CITED,))
    path = study.save()
    found = lists(cli, path)["hallucinations"]
    assert [(row["evidence"], row["cited_by"]) for row in found] == [
        (CITED.text, ["ana", "ben"]),
        ("Claim 0 holds nearly.", []),
    ]
    for section in ("hallucinations", "disagreements"):
        text = prose(cli, path, "--sections", section)
        assert text.count("Cited by ana and ben from the full text: “The budget was 5%") == 1
        assert text.count("Claim 0 holds nearly.") == 1 and "found automatically" in text
    anonymous = prose(cli, path, *ALL, "--anonymous")
    assert "Cited by A and B" in anonymous and "by ana" not in anonymous
    assert lists(cli, path, "--anonymous")["hallucinations"][0]["cited_by"] == ["A", "B"]
    assert "<script>" not in cli("report", path, "--format", "html", "--resamples", 20).stdout
    assert r"5\% \&" in cli("report", path, "--format", "latex", "--resamples", 20).stdout


def test_the_adjudicators_passage_comes_first_and_outlasts_a_change_of_the_paper(cli, study):
    gone = [Passage("related[4].abstract", n, n + 9, f"Gone no {n}") for n in range(3)]
    study.answer(study.outputs[0], "ana", "Partial", 1, evidence=tuple(gone))
    study.answer(study.outputs[0], "zoe", "Partial", 1, kind="adjudication", evidence=(CITED,))
    text = prose(cli, study.save())
    assert text.index("Cited by zoe") < text.index("Cited by ana from a related paper: “Gone no 0”")
    assert "And 1 more passage." in text and "Closest passage" not in text


def give_notes(study, noted):
    a, b, other_a, _ = study.outputs
    for output, claim, name, value, kind, has_note in (
        (a, 1, "ana", "Unsupported", "independent", True),  # Counts once, with ben's.
        (a, 1, "ben", "Unsupported", "independent", True),
        (a, 2, "ana", "Partial", "independent", True),  # One note is enough.
        (a, 2, "ben", "Partial", "independent", False),
        (a, 3, "ana", "Unsupported", "independent", True),  # Overruled by a label without it.
        (a, 3, "ana", "Unsupported", "adjudication", False),
        (other_a, 1, "ana", "Supported", "independent", True),  # No fault.
        (other_a, 2, "ana", "Unsupported", "independent", True),  # Divided.
        (other_a, 2, "ben", "Supported", "independent", False),
        (b, 1, "ana", "Unsupported", "independent", False),
        (b, 1, "gpt", "Unsupported", "model", True),  # Nobody's.
        (b, 2, "lead", "Unsupported", "review", True),
    ):
        study.answer(output, name, value, claim, kind=kind, true_in_paper=noted and has_note)
    return study.save()


def test_the_note_is_counted_by_the_labels_that_decide(cli, study):
    path = give_notes(study, noted=True)
    found = lists(cli, path)
    assert {(row["system"], row["fault"]): (row["value"], row["n"]) for row in found["true_in_paper"]} == {
        ("a", "Unsupported"): (1, 2),
        ("a", "Unsupported or Partial"): (2, 3),
        ("b", "Unsupported"): (1, 2),
        ("b", "Unsupported or Partial"): (1, 2),
        (None, "Unsupported"): (2, 4),
        (None, "Unsupported or Partial"): (3, 5),
    }
    marked = {(row["system"], row["claim"]) for row in found["hallucinations"] if row["true_in_paper"]}
    assert marked == {("a", 1), ("a", 2), ("b", 2)}
    text = prose(cli, path, *ALL)
    assert "Of 5 claims judged less than Supported, people noted 3" in text and "lower bound" in text
    assert text.count("(true in the paper, but not in the input)") == 3
    grouped = lists(cli, path, "--by", "venue")["true_in_paper"]
    assert only(grouped, group="ACL", system=None, fault="Unsupported")["value"] == 2


def test_the_note_changes_no_other_figure_and_leaves_no_trace_where_unused(cli, study, tmp_path):
    plain = Invented(tmp_path / "plain.db", papers=2, systems=("a", "b"), claims=3)
    plain.papers = [replace(each, source=SOURCE) for each in plain.papers]
    without, noted = (lists(cli, path, *ALL) for path in (give_notes(plain, False), give_notes(study, True)))
    del noted["true_in_paper"]
    for row in noted["hallucinations"]:
        del row["true_in_paper"]
    assert noted == without
    assert "in the paper" not in prose(cli, plain.path, "--sections", "hallucinations")
