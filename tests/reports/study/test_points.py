"""Key points: coverage by system, omissions, and that no figure on claims counts one."""

from dataclasses import replace

import pytest

from sciread.records.flags import Passage
from sciread.records.labels import Mark
from sciread.records.units import Unit
from sciread.text.claims import split_claims
from tests.reports.study.voting import COVERED, POINTS, Voting, table
from tests.support.invented import SUPPORT, lists, only, prose, select


@pytest.fixture
def study(tmp_path):
    return Voting(tmp_path / "study.db", papers=2, systems=("a", "b"))


def test_coverage_is_a_mean_over_points_then_over_finished_outputs(cli, study):
    a1, b1, a2, b2 = study.outputs
    study.papers[1] = replace(study.papers[1], points=POINTS[:1])
    study.cover(a1, "ana", "Covered", "Partly", "Missing").cover(a2, "ana", "Covered").cover(
        b2, "ana", "Partly"
    )
    study.cover(b1, "ana", "Missing", "Missing")  # As many as it has claims, and yet not all.
    found = lists(cli, study.save(questions=(COVERED,)))
    assert [(each["measure"], each["value"], each["n"]) for each in found["systems"]] == [
        ("covered", 1.5, 2),
        ("covered", 1, 1),
    ]
    assert only(found["missing_work"], system="b")["half_labelled"] == 1
    assert {each["unit"] for each in found["labels"] + found["agreement"]} == {"point"}
    assert found["claims_per_output"] == found["agreement_by_worst_claim"] == []
    text = prose(cli, study.path)
    assert "75.0%" in text and "of key points covered, counting Partly as half" in text
    assert "claim" not in text


def test_omissions_are_the_share_of_outputs_that_miss_a_point(cli, study):
    a, b = study.outputs[:2]
    study.cover(a, "ana", "Covered", "Missing", "Missing").cover(a, "ben", "Covered", "Missing", "Partly")
    study.cover(b, "ana", "Missing", "Missing", "NC").cover(b, "lead", "Covered", kind="adjudication")
    study.cover(b, "llm", "Missing", "Covered", "Missing", kind="model")
    rows = lists(cli, study.save(questions=(COVERED,)))["omissions"]
    assert [
        [each[key] for key in ("paper", "point", "text", "value", "n", "missed_by")] for each in rows
    ] == [
        ["p000", 1, POINTS[0], 0, 2, []],
        ["p000", 2, POINTS[1], 1, 2, ["a", "b"]],
        ["p000", 3, POINTS[2], 0.5, 1, []],
    ]
    (name, text, share), _ = table(study.path, "omissions-summary-covered").rows
    assert (text.text, share.text) == ("It is fast.", "100% of 2 outputs: a and b")
    assert list(name.units) == [Unit(a.key, point=2), Unit(b.key, point=2)]
    assert [each["n"] for each in lists(cli, study.path, "--systems", "b")["omissions"]] == [1, 1]


def test_points_and_claims_with_the_same_numbers_leave_each_others_figures_alone(cli, tmp_path):
    def report(name, on_claims, on_points):
        study = Voting(tmp_path / name, papers=3, systems=("a", "b"))
        text = (
            "The roof was rebuilt in 1994.\n\nReferences\n\n[1] Abara, C. (2004). On roofs. Journal of Roofs."
        )
        study.outputs = [
            replace(o, text=text, claims=split_claims(text), listed=False) for o in study.outputs
        ]
        for output in study.outputs:
            for person, value in (("ana", "Missing"), ("ben", "Partly")) if on_points else ():
                study.cover(
                    output, person, value, "Covered", "Missing", note="No.", spans=(Mark(0, 3, "entity"),)
                )
        study.rate("ana", "ben", claims=True, outputs=study.outputs if on_claims else [])
        study.labels = [each for each in study.labels if each.question != "clarity"]
        return lists(cli, study.save(questions=(SUPPORT, COVERED)))

    both, claims, points = (
        report("a.db", True, True),
        report("b.db", True, False),
        report("c.db", False, True),
    )
    for name in (
        "hallucination_rates",
        "hallucinations",
        "error_kinds",
        "reference_rates",
        "claims_per_output",
    ):
        assert both[name] == claims[name], name
    assert both["reference_rates"] and both["omissions"] == points["omissions"]
    assert select(both["agreement"], unit="point") == points["agreement"]
    assert table(tmp_path / "a.db", "systems-summary-human").columns[2:] == ["support ↑", "covered ↑"]


def test_a_point_is_named_shown_and_opened_with_the_passage_that_was_cited(cli, study):
    a, b = study.outputs[:2]
    cited = (Passage("output", 0, 7, "Claim 0"),)
    study.cover(a, "ana", "Covered", note="Just.", evidence=cited).cover(a, "ben", "Missing")
    study.cover(b, "ana", "Covered").cover(b, "ben", "Partly").cover(b, "llm", "Covered", kind="model")
    found = lists(cli, study.score("m").save(questions=(COVERED,)))
    assert [only(found["comments"])[key] for key in ("claim", "point", "point_text")] == [None, 1, POINTS[0]]
    assert only(found["judge_agreement"], statistic="observed_agreement")["value"] == 0.5
    assert only(found["correlations"], level="pooled", statistic="pearson")["n"] == 2
    first, second = table(study.path, "disagreements").rows
    assert (first[0].text, list(first[0].units)) == (f"{a.id}, point 1", [Unit(a.key, point=1)])
    assert [first[3].text, first[4].text] == [POINTS[0], "Cited by ana from the output: “Claim 0”"]
    assert second[4].text == "Claim 0 holds. Claim 1 holds."
    assert list(table(study.path, "confusion-covered").rows[2][2].units) == [Unit(b.key, point=1)]
