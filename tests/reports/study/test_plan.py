import numpy as np
import pytest
from statsmodels.stats.power import TTestPower

from tests.support.invented import Invented, lists, only


def plan(cli, path, *options):
    return lists(cli, path, *options, command="plan")


def test_labelling_the_planned_papers_gives_the_margin(cli, tmp_path):
    pilot = Invented(tmp_path / "pilot.db", papers=40).rate("ana", "ben", seconds=10.0).save()
    needed = only(plan(cli, pilot, "--margin", 0.06)["kappa"])
    assert needed["more_papers"] == needed["value"] - 40 > 0
    assert needed["hours"] == pytest.approx(needed["more_papers"] * 3 * 2 * 10 / 3600, abs=0.01)
    whole = Invented(tmp_path / "whole.db", papers=int(needed["value"])).rate("ana", "ben").save()
    rows = lists(cli, whole, "--sections", "agreement", "--resamples", 2000)["agreement"]
    kappa = only(rows, annotators=None, statistic="cohen_kappa")
    assert (kappa["high"] - kappa["low"]) / 2 == pytest.approx(0.06, rel=0.2)


def test_the_papers_for_a_difference_follow_from_the_paired_differences_so_far(cli, invent):
    study = invent().rate("ana")
    ratings = np.array([int(each.value) for each in study.labels]).reshape(-1, 3)
    papers = TTestPower().solve_power(0.3 / np.diff(ratings[:, 1:]).std(ddof=1), alpha=0.05, power=0.9)
    options = ("--difference", 0.3, "--systems", "plain,same", "--power", 0.9)
    found = only(plan(cli, study.save(), *options)["difference"])
    assert (found["value"], found["hours"]) == (np.ceil(papers), None)
    paced = only(plan(cli, study.path, *options, "--pace", 36)["difference"])
    assert paced["hours"] == pytest.approx(found["more_papers"] * 2 / 100)


def test_a_plan_says_why_it_cannot_be_made(cli, invent):
    text = " ".join(cli("plan", invent(papers=3).rate("ana").save()).stdout.split())
    assert "No plan for κ on clarity: only one annotator" in text
    assert "share fewer than 5 labelled papers" in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ((), "there are none"),
        (("--margin", 5), "between 0 and 1"),
        (("--power", 80), "such as 0.8"),
        (("--difference", "nan"), "above 0"),
    ],
)
def test_refusals(cli, invent, options, message):
    assert message in cli("plan", invent(papers=1).save(), *options, code=1).stderr


def test_a_second_annotator_is_advised_for_part_of_the_papers_with_the_hours_saved(cli, invent):
    study = invent(papers=125, systems=["a", "b"])
    study.rate("ana", "ben", outputs=study.outputs[:50], seconds=90.0)
    found = only(plan(cli, study.save(), "--difference", 1)["overlap"])
    assert (found["value"], found["n"], found["papers_twice"]) == (0.2, 100, 20)
    assert (found["hours_all_twice"], found["hours"], found["hours_saved"]) == (10, 6, 4)
    ana, ben = np.array([int(each.value) for each in study.labels]).reshape(25, 2, 2).T
    noise = ((ana - ben) ** 2).mean() / 2 / np.hstack([ana, ben]).var(1, ddof=1).mean()
    assert (1 + found["widening"]) ** 2 == pytest.approx((1 - 0.1 * noise) / (1 - 0.5 * noise))
    text = " ".join(cli("plan", study.path, "--difference", 1).stdout.split())
    assert (
        "only 20 of the 100 that lack one (20%). Beside labelling all twice, that saves 4.0 of 10.0 hours"
        in text
    )


def test_a_small_study_is_told_why_the_advice_is_for_a_larger_one(cli, invent):
    study = invent(papers=6, systems=["a", "b"])
    study.rate("ana", outputs=study.outputs[:8], seconds=1.0).rate(
        "ben", outputs=study.outputs[:4], seconds=1.0
    )
    text = " ".join(cli("plan", study.save()).stdout.split())
    assert (
        "needs 18 more papers with a second annotator, so give one to every paper that lacks one (4)" in text
    )
    assert "for example with 100 more papers" in text and "saves 40% of the work" in text
    assert "known after 10 repeated ratings of finished outputs; the study has 4." in text


def test_the_advised_overlap_is_enough_for_kappa(cli, invent):
    study = invent(papers=50, systems=["a"])
    study.rate("ana", outputs=study.outputs[:30]).rate("ben", outputs=study.outputs[:6])
    assert only(plan(cli, study.save())["overlap"])["papers_twice"] == 20 - 6
    found = plan(cli, study.path, "--margin", 0.1)
    assert only(found["overlap"])["papers_twice"] == only(found["kappa"])["more_papers"] > 20
