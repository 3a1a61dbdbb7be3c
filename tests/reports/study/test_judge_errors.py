"""Where a judge goes wrong: its confusion matrices, recall and precision, and what each n counts."""

import pytest
from sklearn.metrics import confusion_matrix, precision_score, recall_score

from sciread.reports.rows import select
from sciread.store import labels, schema
from tests.reports.study.voting import BETTER, COVERED, FAULTS, Voting
from tests.support.builders import label
from tests.support.invented import CLARITY, SUPPORT, lists, only, prose

JUDGE = ("--sections", "judge")


def matrix(rows, **keys):
    found = {}
    for each in select(rows, **keys):
        found.setdefault(each["people"], []).append(each["value"])
    return list(found.values())


def answers(study, annotator, question="support"):
    return [each.value for each in study.labels if (each.annotator, each.question) == (annotator, question)]


def test_the_matrix_recall_and_precision_are_scikit_learns(cli, invent):
    study = (
        invent(papers=36, claims=2)
        .rate("ana", "ben", "cy", claims=True)
        .rate("llm", claims=True, kind="model")
    )
    found = lists(cli, study.save(), *JUDGE)
    for question in (CLARITY, SUPPORT):
        votes = zip(
            *(answers(study, name, question.name) for name in ("llm", "ana", "ben", "cy")), strict=True
        )
        decided = [(max(own, key=own.count), judge) for judge, *own in votes if len(set(own)) < 3]
        people, judge = zip(*decided, strict=True)
        expected = confusion_matrix(people, judge, labels=question.options).tolist()
        assert matrix(found["judge_confusion"], question=question.name) == expected
    for fault, options in (
        ("Unsupported", SUPPORT.options[:1]),
        ("Unsupported or Partial", SUPPORT.options[:2]),
    ):
        truth, guess = ([value in options for value in each] for each in (people, judge))
        for name, score, among in (("recall", recall_score, truth), ("precision", precision_score, guess)):
            own = only(found["judge_detection"], fault=fault, statistic=name)
            assert (own["value"], own["n"]) == (pytest.approx(score(truth, guess)), sum(among))
            assert own["undecided"] == 216 - len(decided)
            assert "by paper" in own["method"]


def test_a_kappa_over_claims_stands_beside_its_claims(cli, invent):
    path = (
        invent(papers=2, claims=5)
        .rate("ana", "ben", claims=True)
        .rate("llm", claims=True, kind="model")
        .save()
    )
    line = next(each for each in prose(cli, path, *JUDGE).splitlines() if each.startswith("| support "))
    cells = [each.strip() for each in line.split("|")]
    assert (cells[3], cells[4], cells[8]) == ("30 claims", "60", "6")


def test_only_annotators_and_the_settling_of_their_disputes_say_what_people_found(cli, invent):
    study = invent(papers=3, systems=["a"], claims=2)
    one, two, three = study.outputs
    for output, claim, *values in (
        (one, 1, "Unsupported", "Unsupported", "Supported"),
        (one, 2, "Supported", "Supported", "Unsupported"),
        (two, 1, "Unsupported", "Supported", "Unsupported"),
        (two, 2, "Unsupported", "Supported", "Partial"),
        (three, 1, "Unsupported", "Unsupported", "NA"),
    ):
        for name, value in zip(("ana", "ben", "llm"), values, strict=True):
            study.answer(output, name, value, claim, kind="model" if name == "llm" else "independent")
    study.answer(two, "lead", "Unsupported", 1, kind="adjudication")
    path = study.save()
    before = lists(cli, path, *JUDGE)
    assert matrix(before["judge_confusion"]) == [[1, 0, 1], [0, 0, 0], [1, 0, 0]]
    text = prose(cli, path, *JUDGE)
    assert "1 claim on which people are evenly split (probably hard ones) and 1 claim that the judge" in text
    assert "sciread review STUDY --judge\n" in text

    swayed = [label(one, 2, name, "Unsupported", others_seen="yes") for name in ("ana", "ben")]
    with schema.connect(path) as store:
        labels.append(store, [*swayed, label(one, 1, "lead", "Supported", kind="adjudication")])
    after = lists(cli, path, *JUDGE)
    assert all(after[name] == before[name] for name in ("judge_confusion", "judge_detection"))


def test_pairs_points_and_several_options_have_matrices(cli, tmp_path):
    study = Voting(tmp_path / "study.db", papers=4, systems=("a", "b"))
    votes = (("B", "B", "A"), ("A", "B", "A"), ("A", "A", "A"), ("Tie", "A", "B"))
    for (first, second), (person, judge, turned) in zip(study.pairs(), votes, strict=True):
        study.say(first, second, "ana", person).say(first, second, "llm", judge, kind="model")
        study.say(second, first, "llm", turned, kind="model")
        study.cover(first, "ana", "Missing", "Covered").cover(first, "llm", "Partly", "Covered", kind="model")
        study.tell(first, "ana", "faults", ["Wordy"]).tell(
            first, "llm", "faults", ["Wordy", "Rude"], kind="model"
        )
    path = study.save(questions=(BETTER, COVERED, FAULTS))
    found = lists(cli, path, *JUDGE)
    assert matrix(found["judge_confusion"], question="better") == [[1, 1, 1], [0, 1, 0]]
    assert matrix(found["judge_confusion"], question="covered") == [[0, 4, 0], [0, 0, 0], [0, 0, 4]]
    assert matrix(found["judge_confusion"], option="Rude") == [[0, 4], [0, 0]]
    assert found["judge_detection"] == []
    assert prose(cli, path, *JUDGE).count("Confusion matrix of llm") == 3


def test_a_score_has_a_matrix_only_if_it_is_one_of_the_options(cli, invent):
    study = invent(papers=5).rate("ana").score("gpt_clarity", lambda output: len(output.system))
    path = study.score("llm_clarity", lambda output: len(output.system) - 0.5).save()
    rows = lists(cli, path, *JUDGE)["judge_confusion"]
    judged = [str(len(output.system)) for output in study.outputs]
    assert {each["judge"] for each in rows} == {"gpt_clarity"}
    assert (
        matrix(rows)
        == confusion_matrix(answers(study, "ana", "clarity"), judged, labels=CLARITY.options).tolist()
    )
