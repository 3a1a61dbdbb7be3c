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
