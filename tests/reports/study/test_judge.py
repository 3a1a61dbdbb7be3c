import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from tests.support.invented import lists, only, prose

JUDGE = ("--sections", "judge")


def verdict(cli, path, *options):
    return only(lists(cli, path, *JUDGE, *options)["alt_test"], statistic="winning_rate")


def test_a_judges_labels_are_set_beside_each_persons(cli, invent):
    study = invent(papers=10).rate("ana", "ben").rate("llm", kind="model")
    people, judge = ([e.value for e in study.labels if e.kind == kind] for kind in ("independent", "model"))
    found = only(lists(cli, study.save(), *JUDGE)["judge_agreement"], judge="llm", statistic="cohen_kappa")
    assert found["value"] == pytest.approx(cohen_kappa_score(people, np.repeat(judge, 2)))


@pytest.mark.parametrize(("noise", "expected"), [(0.2, "passes"), (3, "fails")])
def test_the_alt_test_passes_a_good_judge_and_fails_a_poor_one(cli, invent, noise, expected):
    study = invent().rate("ana", "ben", "cy")
    path = study.score("rater", lambda output: study.opinion(output, noise)).save()
    assert "No judge has answered" in prose(cli, path, *JUDGE)
    assert verdict(cli, path, "--judge", "clarity=rater")["verdict"] == expected


def test_the_alt_test_is_refused_with_two_annotators(cli, invent):
    found = verdict(cli, invent().rate("ana", "ben").rate("llm", kind="model").save())
    assert found["value"] is None
    assert "needs 3 annotators" in found["reason"]


def test_the_alt_test_is_refused_for_a_judge_on_another_scale(cli, invent):
    study = invent().rate("ana", "ben", "cy")
    path = study.score("gpt_clarity", lambda output: 20 * study.opinion(output)).save()
    assert "not on the question's scale" in verdict(cli, path)["reason"]


def test_the_alt_test_gives_no_verdict_where_one_answer_always_passes(cli, invent):
    found = verdict(cli, invent().rate("ana", "ben", "cy", bias=4).rate("llm", bias=4, kind="model").save())
    assert found["verdict"] == "no verdict"
    assert "always answers 5" in found["reason"]


def test_a_powered_mean_corrects_the_judges_bias_and_narrows_the_interval(cli, invent):
    study = invent(papers=300, systems=["a"])
    study.rate("ana", outputs=study.outputs[:60]).score("gpt_clarity", lambda o: study.opinion(o, 0.2, -1))
    found = only(lists(cli, study.save(), *JUDGE)["powered_means"])
    assert (found["n"], found["judge_only"]) == (60, 240)
    assert found["low"] < np.mean([study.opinion(output) for output in study.outputs]) < found["high"]
    assert found["high"] - found["low"] < 0.8 * (found["human_high"] - found["human_low"])


@pytest.mark.parametrize(
    ("rated", "reason"), [(10, "fewer than 20 papers"), (30, "no random sample"), (90, "nothing to add")]
)
def test_a_powered_mean_is_refused_where_its_assumptions_fail(cli, invent, rated, reason):
    study = invent(papers=90, systems=["a"])
    worst_first = sorted(study.outputs, key=lambda output: study.quality[output.key])
    path = study.rate("ana", outputs=worst_first[:rated]).score("gpt_clarity", study.opinion).save()
    assert reason in only(lists(cli, path, *JUDGE)["powered_means"])["reason"]
    assert reason in prose(cli, path, *JUDGE)
