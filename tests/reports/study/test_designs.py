"""Lopsided studies: no verdict that the design could explain, and none lost where it could not."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from benchmarks.lopsided import Design
from benchmarks.verdicts import GAP, design_rates
from tests.support.invented import lists, only, prose, select

SECTIONS = ("--sections", "systems,differences", "--resamples", 500)


def equal_systems(invent, papers=40, **design):
    """A study in which x and y are as good as each other on every paper, and the outputs of each."""
    study = invent(papers=papers, systems=["x", "y"], **design)
    x, y = study.outputs[::2], study.outputs[1::2]
    study.quality |= {first.key: study.quality[second.key] for first, second in zip(x, y, strict=True)}
    return study, x, y


def verdict(cli, study, *options):
    path = study.path if study.path.exists() else study.save()
    return only(lists(cli, path, *SECTIONS, *options)["differences"], kind="question")


def test_systems_with_their_own_annotators_are_not_compared(cli, invent):
    study, x, y = equal_systems(invent)
    found = verdict(cli, study.rate("ana", outputs=x, bias=1).rate("ben", outputs=y))
    assert (found["verdict"], found["value"], found["p"], found["n"]) == ("not compared", None, None, 40)
    assert "nobody judged both" in found["reason"]
    text = prose(cli, study.path, *SECTIONS)
    assert "no system can be called better: nobody judged both" in text
    assert "Some pairs have no verdict: nobody judged both" in text
    assert "Bold is best" not in text


def test_one_shared_output_does_not_bring_the_verdict_back(cli, invent):
    study, x, y = equal_systems(invent)
    found = verdict(cli, study.rate("ana", outputs=x + y[:1], bias=1).rate("ben", outputs=y))
    assert (found["verdict"], found["low"] < 0, found["p"] > 0.05) == ("cannot be told apart", True, True)
    assert "strictness" in found["reason"]


@pytest.mark.parametrize(("gap", "expected"), [(0, "cannot be told apart"), (1.5, "better")])
def test_where_pools_overlap_a_verdict_must_survive_the_annotators_strictness(cli, invent, gap, expected):
    study, x, y = equal_systems(invent, 60)
    study.quality |= {each.key: study.quality[each.key] - gap for each in y}
    study.rate("ana", outputs=x[12:] + y[:12], bias=1).rate("ben", outputs=x[:12] + y[12:])
    found = verdict(cli, study)
    assert (found["verdict"], "reason" in found) == (expected, not gap)


def test_groups_with_their_own_annotators_are_not_compared_either(cli, invent):
    study = invent(papers=40, systems=["x"])
    study.rate("ana", outputs=study.outputs[::2], bias=1).rate("ben", outputs=study.outputs[1::2])
    found = only(lists(cli, study.save(), *SECTIONS, "--by", "venue")["group_differences"])
    assert (found["verdict"], found["paired"]) == ("not compared", False)


def test_a_crowd_in_which_nobody_works_twice_keeps_its_verdict(cli, invent):
    study = invent(papers=40, systems=["good", "plain"])
    for number, output in enumerate(study.outputs):
        study.rate(f"w{number}", outputs=[output])
    assert verdict(cli, study)["verdict"] == "better"


def label_claims(study, outputs, answers):
    for output in outputs:
        for claim, answer in enumerate(answers, 1):
            study.answer(output, "ana", answer, claim)


def test_half_labelled_outputs_are_left_out_and_counted_by_system(cli, invent):
    study, x, y = equal_systems(invent)
    label_claims(study, x + y[:15], ["Supported", "Unsupported"])
    label_claims(study, y[15:], ["Supported"])
    found = lists(cli, study.save(), *SECTIONS)
    assert [(each["value"], each["n"]) for each in found["systems"]] == [(1, 40), (1, 15)]
    assert (only(found["differences"])["verdict"], only(found["differences"])["n"]) == (
        "cannot be told apart",
        15,
    )
    assert [(e["system"], e["value"], e["half_labelled"]) for e in found["missing_work"]] == [
        ("x", 0, 0),
        ("y", 25, 25),
    ]
    assert "Half-labelled outputs are left out of means, tests and correlations: 25 of y" in prose(
        cli, study.path
    )


def test_a_system_with_no_finished_output_has_no_mean_and_says_why(cli, invent):
    study, x, y = equal_systems(invent)
    label_claims(study, x, ["Supported", "Unsupported"])
    label_claims(study, y, ["Supported"])
    found = verdict(cli, study)
    assert (found["verdict"], found["reason"]) == (
        "not compared",
        "for y, every labelled output is only half labelled",
    )
    assert only(lists(cli, study.path)["systems"], system="y")["value"] is None


@pytest.mark.parametrize(
    ("answers", "expected"), [(["Partial"], "better"), (["Partial"] * 3, "not compared")]
)
def test_a_sample_of_each_outputs_claims_counts_if_both_systems_have_as_much(cli, invent, answers, expected):
    study, x, y = equal_systems(invent, claims=4)
    label_claims(study, x, ["Supported"])
    label_claims(study, y, answers)
    assert verdict(cli, study)["verdict"] == expected
    assert "Most outputs are only partly labelled" in prose(cli, study.path)


@pytest.mark.parametrize(
    ("answer", "other", "expected"),
    [
        ("NA", "Supported", "cannot be told apart"),
        ("NA", "Unsupported", "better"),
        ("NC", "Supported", "better"),
    ],
)
def test_a_verdict_must_survive_cant_tell_as_the_worst_answer(cli, invent, answer, other, expected):
    study, x, y = equal_systems(invent)
    label_claims(study, x, ["Supported", answer])
    label_claims(study, y, [other, "Unsupported"])
    found = verdict(cli, study)
    assert (found["verdict"], "can't tell" in found.get("reason", "")) == (expected, expected != "better")
    shares = select(lists(cli, study.path)["abstentions_by_system"], label=answer)
    assert [(each["system"], each["value"], each["count"]) for each in shares] == [
        ("x", 0.5, 40),
        ("y", 0, 0),
    ]


@pytest.mark.parametrize("answer", ["NA", "NC"])
def test_a_system_lacks_a_paper_on_which_it_got_only_abstentions(cli, invent, answer):
    study, x, y = equal_systems(invent, papers=4)
    study.rate("ana", outputs=x[1:] + y).answer(x[0], "ana", answer)
    assert [each["value"] for each in lists(cli, study.save())["missing_work"]] == [1, 0]
    text = prose(cli, study.path)
    assert "x is missing 1 of 4" in text and "with an answer other than can't tell" in text


@pytest.mark.parametrize(
    ("annotators", "adjudicator", "who"),
    [
        (("ana", "ben"), "lead", "these 2 annotators and 1 adjudicator"),
        (("ana", "ben"), "ana", "these 2 annotators"),
        (("ana",), "lead", "ana and 1 adjudicator"),
        ((), "lead", "lead alone"),
    ],
)
def test_a_verdict_counts_overruled_annotators_and_adjudicators_apart(
    cli, invent, annotators, adjudicator, who
):
    study = invent(papers=3).rate(*annotators).rate(adjudicator, kind="adjudication")
    assert f"As judged by {who}, " in prose(cli, study.save())


def test_cant_tell_for_whole_outputs_can_hide_faults_too(cli, invent):
    study, x, y = equal_systems(invent)
    for number, (first, second) in enumerate(zip(x, y, strict=True)):
        study.answer(first, "ana", "NA" if number % 2 else "4")
        study.answer(second, "ana", "5" if number % 2 else "3")
    assert "can't tell counts as the worst" in verdict(cli, study)["reason"]


def test_a_system_that_lacks_the_hard_papers_is_ranked_on_the_shared_ones(cli, invent):
    study, x, y = equal_systems(invent)
    for number, (first, second) in enumerate(zip(x, y, strict=True)):
        study.answer(first, "ana", "1" if number >= 20 else "5")
        if number < 20:
            study.answer(second, "ana", "4")
    found = lists(cli, study.save(), *SECTIONS)
    assert [(each["value"], each["on_shared_papers"]) for each in found["systems"]] == [(3, 4), (4, 3)]
    text = prose(cli, study.path, *SECTIONS)
    assert "x is significantly better than y" in text
    assert "It comes first on the papers that they share" in text
    assert "| x " in text.partition("| y ")[0]


def test_a_win_that_skipped_outputs_could_explain_says_so(cli, invent):
    study, x, y = equal_systems(invent)
    study.rate("ana", outputs=y).rate("ana", outputs=x[:28], bias=1)
    assert verdict(cli, study)["warning"] == "x lacks 12 of the papers, perhaps those it did worst on"
    text = prose(cli, study.path, *SECTIONS)
    assert "though x lacks 12 of the papers" in text
    assert "x is missing 12 of 40" in text
    assert only(lists(cli, study.path)["missing_work"], system="x")["not_begun"] == 12


def test_each_annotators_own_difference_is_given_and_a_dissenter_is_named(cli, invent):
    study, x, y = equal_systems(invent)
    for name, bias in (("ana", 1), ("ben", 1), ("cy", -0.7)):
        study.rate(name, outputs=x, bias=bias).rate(name, outputs=y)
    rows = lists(cli, study.save(), *SECTIONS)["differences_by_annotator"]
    ratings = np.array([int(each.value) for each in study.labels]).reshape(3, 2, -1).mean(2)
    assert [each["value"] for each in rows[1:]] == pytest.approx(ratings[:, 0] - ratings[:, 1])
    assert "fewer than 10 annotators" in only(rows, annotator=None)["reason"]
    text = prose(cli, study.path, *SECTIONS)
    assert "As judged by these 3 annotators" in text
    assert "Against the verdict, cy prefers y to x on clarity" in text


def test_from_ten_annotators_there_is_a_test_over_them(cli, invent):
    study = invent(papers=10, systems=["good", "plain"]).rate(*(f"r{n}" for n in range(10)))
    rows = lists(cli, study.save(), *SECTIONS)["differences_by_annotator"]
    expected = stats.ttest_1samp([each["value"] for each in rows if each["annotator"]], 0)
    found = only(rows, annotator=None)
    assert (found["p"], found["low"]) == pytest.approx((expected.pvalue, expected.confidence_interval().low))


def test_an_adjudicator_of_one_system_does_not_unbalance_the_design(cli, invent):
    study = invent(papers=40, systems=["good", "plain"]).rate("ana", "ben")
    settled = study.labels[:80:4]
    study.labels += [replace(each, annotator="cy", kind="adjudication", id=f"a{each.id}") for each in settled]
    assert verdict(cli, study)["verdict"] == "better"


@pytest.mark.parametrize(
    "design",
    [Design(2, 1, own_pool=1), Design(4, 1, own_pool=0.8), Design(half_labelled=0.5), Design(hidden=0.065)],
)
def test_equal_systems_are_seldom_called_different_where_a_plain_test_often_does(design):
    rates = design_rates(design, 60)
    assert rates["report"] <= 0.1 < rates["plain"]


@pytest.mark.parametrize("design", [Design(), Design(200, 3)])
def test_sound_designs_lose_no_power(design):
    rates = design_rates(design, 30, GAP)
    assert rates["report"] == rates["plain"] > 0.4
