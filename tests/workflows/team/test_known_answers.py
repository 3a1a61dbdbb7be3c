from dataclasses import replace

import pytest

from sciread.store import outputs, papers, points, team
from sciread.workflows.study import connect
from tests.support.builders import label, listed, vote
from tests.workflows.team.conftest import (
    BETTER,
    COVERED,
    FAULTS,
    MEND,
    answer,
    ask,
    keys_of,
    outputs_of,
    pairs_of,
    query,
    set_points,
)


def accuracies(path):
    with connect(path) as store:
        return team.accuracies(store)


def test_pairs_as_practice_and_checks_count_on_either_sides(pair_study, cli, tmp_path):
    made, practice, checks = outputs_of(pair_study), tmp_path / "practice.csv", tmp_path / "checks.csv"
    practice.write_text(
        f"output_a,output_b,value\n{made[0].id},{made[1].id},A\n{made[1].id},{made[0].id},b\n"
    )
    checks.write_text(f"output,other,value\n{made[5].id},{made[4].id},B\n{made[6].id},{made[4].id},Tie\n")
    said = cli(
        "assign", pair_study, "--annotators", "ana,ben", "--practice", practice, "--checks", checks
    ).stdout
    assert "1 practice item and 2 hidden check items" in said
    practice.write_text(f"output,other,value,why\n{made[1].id},{made[0].id},B,It is true.\n")
    cli("assign", pair_study, "--annotators", "ana,ben,cat", "--practice", practice)
    assert query(pair_study, "SELECT output, value FROM known_answers WHERE explanation != ''") == [
        (made[0].key, "A")
    ]
    cli("pack", pair_study, "--for", "cat", "-o", pack := tmp_path / "cat.db")
    for path in (pair_study, pack):
        assert keys_of(pairs_of(path, "cat", "practice")) == keys_of([made[:2]])
        assert keys_of(pairs_of(path, "cat", "check")) == keys_of([(made[5], made[4]), (made[6], made[4])])
    assert query(pack, "SELECT value FROM known_answers") == [("A",)]
    in_earnest = {output.key for pair in pairs_of(pair_study, "cat") for output in pair}
    assert in_earnest.isdisjoint(output.key for output in (*made[:2], *made[4:7]))
    answer(pack, vote(*made[:2], "cat", "B", kind="practice"), vote(*made[:2], "cat", "A", kind="practice"))
    answer(pack, vote(made[5], made[4], "cat", "B", kind="check"))
    answer(
        pair_study,
        vote(made[4], made[5], "ana", "A", kind="check"),
        vote(made[4], made[6], "ana", "A", kind="check"),
    )
    cli("merge", pair_study, pack)
    assert accuracies(pair_study) == {
        ("cat", "practice"): (0, 1),
        ("cat", "check"): (1, 1),
        ("ana", "check"): (1, 2),
    }
    cli("assign", pair_study, "--practice", "", "--checks", "")
    assert pairs_of(pair_study, "ben", "check") == [] and len(pairs_of(pair_study, "ana", "check")) == 2


def test_a_known_answer_on_a_point_fixes_the_points(study, cli, tmp_path):
    first, known = outputs_of(study)[0], tmp_path / "known.csv"
    ask(study, COVERED)
    set_points(study, first, "One.", "Two.")
    known.write_text(f"output,claim,point,value\n{first.id},,2,covered\n{first.id},2,,Partial\n")
    cli("assign", study, "--annotators", "ana", "--checks", known)
    set_points(study, first, "Two.")
    with connect(study) as store:
        assert points.of_task(store, first.paper, first.task) == ("One.", "Two.")
    answer(study, *(label(first, 0, "ana", "Covered", "covered", point=n, kind="check") for n in (1, 2)))
    answer(study, label(first, 2, "ana", "Supported", kind="check"))
    assert accuracies(study) == {("ana", "check"): (1, 2)}


def test_several_options_are_right_only_as_a_whole(study, cli, tmp_path):
    made, known = outputs_of(study)[:3], tmp_path / "known.csv"
    ask(study, FAULTS, MEND)
    known.write_text(
        f"output,value\n{made[0].id},wordy; Off topic\n{made[1].id},None of these\n{made[2].id},Wordy\n"
    )
    cli("assign", study, "--annotators", "ana", "--checks", known)
    given = [["Off topic", "Wordy"], [], ["Off topic", "Wordy"]]
    answer(
        study,
        *(
            label(o, 0, "ana", FAULTS.value_of(own), "faults", kind="check")
            for o, own in zip(made, given, strict=True)
        ),
    )
    assert accuracies(study) == {("ana", "check"): (2, 3)}


@pytest.mark.parametrize(
    ("row", "words"),
    [
        ("p1-summary-alpha,,,,mend,Cut it", "free text, which has no right answer"),
        ("p1-summary-alpha,,,,better,A", "Give the id of its output B"),
        ("p1-summary-alpha,p2-summary-beta,,,better,A", "not of one paper and task"),
        ("p1-summary-alpha,p1-summary-twin,,,better,A", "have the same text"),
        ("p1-summary-alpha,p1-summary-beta,,,better,Tie", "not an option of better (A, B)"),
        ("p1-summary-alpha,p1-summary-beta,1,,better,A", "asked of a pair, so its claim must be empty"),
        ("p1-summary-alpha,,,2,covered,Covered", "has 1 point."),
        ("p1-summary-alpha,,1,,covered,Covered", "asked of a point, so its claim must be empty"),
        ("p1-summary-alpha,,,,faults,Dull", "not an option of faults"),
    ],
)
def test_bad_known_answers_change_nothing(study, cli, tmp_path, row, words):
    ask(study, replace(BETTER, ties=False), COVERED, FAULTS, MEND)
    first = outputs_of(study)[0]
    with connect(study) as store:
        outputs.add(store, [listed(papers.get(store, first.paper), first.text.splitlines(), "twin")])
    (tmp_path / "known.csv").write_text(f"output,other,claim,point,question,value\n{row}\n")
    before = study.read_bytes()
    assert (
        words
        in cli("assign", study, "--annotators", "ana", "--checks", tmp_path / "known.csv", code=1).stderr
    )
    assert study.read_bytes() == before
