"""Which labels count, and how they become values and rates."""

import pytest

from sciread.store import schema
from tests.support.invented import lists, only, prose, select

U, P, S = "Unsupported", "Partial", "Supported"


def claims(study, output, annotator, values, **more):
    for claim, value in enumerate(values, 1):
        study.answer(study.outputs[output], annotator, value, claim, **more)


def share(found, label, unit="claim", annotator=None):
    result = only(
        found["labels"], question="support", unit=unit, annotator=annotator, system=None, label=label
    )
    return pytest.approx(result["value"]), result["n"]


@pytest.mark.parametrize(
    ("given", "mean", "majority"), [("115", 7 / 3, 1), ("11254", 2.6, 1), ("11442", 2.4, 2.5), ("3", 3, 3)]
)
def test_consensus(cli, invent, given, mean, majority):
    study = invent(papers=1, systems=["a"])
    for person, value in enumerate(given):
        study.answer(study.outputs[0], f"r{person}", value)
    path = study.save()
    for rule, expected in (("mean", mean), ("majority", majority)):
        assert only(lists(cli, path, "--consensus", rule)["systems"])["value"] == pytest.approx(expected)


def test_an_adjudication_sets_the_value_but_never_the_agreement(cli, invent):
    study = invent(papers=2, systems=["a"])
    for output in (0, 1):
        claims(study, output, "ana", [S, U])
        claims(study, output, "ben", [S, S])
    study.answer(study.outputs[0], "cy", P, 2, kind="adjudication")
    found = lists(cli, study.save())
    assert only(found["systems"])["value"] == (1.5 + 1.5) / 2
    assert share(found, P) == (0.25, 4)
    assert share(found, P, "output") == (0.5, 2)
    assert share(found, P, annotator="ana") == (0, 4)
    assert only(found["agreement"], annotators=None, statistic="observed_agreement")["value"] == 0.5


def test_only_current_independent_labels_of_people_who_are_kept_count(cli, invent):
    study = invent(papers=1, systems=["a"])
    claims(study, 0, "ana", [U, U])
    claims(study, 0, "ana", [S, None], revision=2)
    for kind in ("review", "model", "practice", "check"):
        claims(study, 0, "ben", [U, U], kind=kind)
    claims(study, 0, "careless", [U, U])
    with schema.connect(study.save()) as store, store.write():
        store.insert("set_aside", [{"annotator": "careless"}])
    found = lists(cli, study.path)
    assert share(found, S) == (1, 1)
    assert {each["reason"] for each in found["agreement"]} == {"only one annotator"}
    assert "1 annotator are set aside" in prose(cli, study.path)


def test_each_unit_weighs_the_same_however_many_labelled_it(cli, invent):
    study = invent(papers=2, systems=["a"], claims=1)
    for person in "abc":
        claims(study, 0, person, [S])
    claims(study, 1, "a", [U])
    assert share(lists(cli, study.save()), S) == (0.5, 2)


def test_worst_claim_rates_leave_out_half_labelled_outputs(cli, invent):
    study = invent(papers=4, systems=["a"])
    for output, values in enumerate([[S, P], [S, "NC"], [U], ["NA", "NC"]]):
        claims(study, output, "ana", values)
    found = lists(cli, study.save())
    assert [share(found, label, "output") for label in (S, P, U)] == [(0.5, 2), (0.5, 2), (0, 2)]
    assert only(found["claims_per_output"], annotator=None, system=None)["value"] == 2
    assert {each["label"]: each["count"] for each in found["abstentions"]} == {"NA": 1, "NC": 2}
    assert only(found["hallucination_rates"], system=None, unit="claim", fault=U)["value"] == 0.25


def test_an_output_that_a_crowd_labelled_between_them_has_a_worst_claim(cli, invent):
    study = invent(papers=1, systems=["a"])
    for person, claim, value in (("a", 1, S), ("b", 1, U), ("c", 2, S), ("d", 2, P)):
        study.answer(study.outputs[0], person, value, claim)
    found = lists(cli, study.save())
    assert [share(found, label, "output") for label in (S, P, U)] == [(0.25, 1), (0.25, 1), (0.5, 1)]


def test_abstentions_are_left_out_of_kappa_and_kept_in_kappa_with_na(cli, invent):
    study = invent(papers=2, systems=["a"])
    for output, (first, second) in enumerate([([S, U], [S, U]), (["NA", S], ["NA", "NC"])]):
        claims(study, output, "ana", first)
        claims(study, output, "ben", second)
    found = lists(cli, study.save())
    pair = {each["statistic"]: each for each in select(found["agreement"], annotators=["ana", "ben"])}
    assert (pair["cohen_kappa"]["value"], pair["cohen_kappa"]["n"]) == (1, 2)
    assert (pair["cohen_kappa_with_na"]["value"], pair["cohen_kappa_with_na"]["n"]) == (
        pytest.approx(2 / 3),
        4,
    )
    assert only(found["confusion"], annotators=None, first=U, second=U)["value"] == 1
