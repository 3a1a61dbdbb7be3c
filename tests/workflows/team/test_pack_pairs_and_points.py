from dataclasses import replace

import pytest

from sciread.records.papers import Paper
from sciread.records.protocol import Protocol
from sciread.store import points
from sciread.workflows.study import connect
from tests.support.builders import label, listed, make_study, small_study
from tests.workflows.team.conftest import (
    BETTER,
    COVERED,
    FAULTS,
    SYSTEMS,
    answer,
    ask,
    compare,
    keys_of,
    lines,
    log,
    outputs_of,
    pairs_of,
    query,
    set_points,
    side_leads,
)


@pytest.mark.parametrize("arguments", [None, [], ["--baseline", "gamma", "--pairs", 2]])
def test_a_pack_has_the_pairs_and_sides_of_the_study_and_no_systems_name(
    pair_study, cli, tmp_path, arguments
):
    if arguments is not None:
        cli("assign", pair_study, "--annotators", "ana,benedikta", *arguments)
    compare(pair_study, "ana", pairs_of(pair_study, "ana")[:2])
    compare(pair_study, "benedikta", pairs_of(pair_study, "benedikta")[:2])
    own = pairs_of(pair_study, "ana")
    said = cli("pack", pair_study, "--for", "ana", "-o", pack := tmp_path / "ana.db").stdout
    assert f"{len(own)} pairs and 2 labels of their own" in said
    assert keys_of(pairs_of(pack, "ana")) == keys_of(own)
    assert set(query(pack, "SELECT output, other FROM pair_assignments")) == keys_of(own)
    assert max(map(abs, side_leads(own).values())) <= 1
    assert log(pack) == {entry for entry in log(pair_study) if entry.annotator == "ana"}
    for secret in (*SYSTEMS, "benedikta"):
        assert secret.encode() in pair_study.read_bytes() and secret.encode() not in pack.read_bytes()
    assert lines(cli("status", pack))[-1].startswith(f"ana 2 of {len(own)}")


@pytest.mark.parametrize("is_assigned", [True, False])
def test_neither_the_sides_of_equal_texts_nor_the_order_of_bytes_tells_a_system(tmp_path, cli, is_assigned):
    its_papers = [Paper(f"p{n}") for n in range(6)]
    made = [listed(paper, ["Same."], system) for paper in its_papers for system in SYSTEMS[:3]]
    study = make_study(tmp_path / "s.db", its_papers, made, protocol="preference")
    if is_assigned:
        cli("assign", study, "--annotators", "ana")
    cli("pack", study, "--for", "ana", "-o", pack := tmp_path / "ana.db")
    rows = sorted(query(pack, "SELECT output, other FROM pair_assignments"))
    assert len(rows) == 18 and all(a < b for a, b in rows)
    offsets = [pack.read_bytes().index(f"ana{a}{b}independent".encode()) for a, b in rows]
    assert offsets == sorted(offsets, reverse=True)


def test_someone_who_was_assigned_no_pair_gets_none_in_a_pack(tmp_path, cli):
    its_papers = [Paper("with"), Paper("without")]
    made = [
        listed(paper, [f"{s}."], s) for paper, own in zip(its_papers, ["ab", "bc"], strict=True) for s in own
    ]
    study = make_study(tmp_path / "s.db", its_papers, made, protocol=Protocol((BETTER, FAULTS)))
    cli("assign", study, "--annotators", "ana,ben", "--overlap", 1, "--baseline", "a")
    for name in ("ana", "ben"):
        cli("pack", study, "--for", name, "-o", tmp_path / f"{name}.db")
    assert sorted(len(pairs_of(tmp_path / f"{name}.db", name)) for name in ("ana", "ben")) == [0, 1]


def test_a_pack_with_nothing_to_compare_is_refused(tmp_path, cli):
    small_study(study := tmp_path / "s.db", systems=["alpha"], protocol="preference")
    assert (
        "has none to compare" in cli("pack", study, "--for", "ana", "-o", tmp_path / "ana.db", code=1).stderr
    )
    assert list(tmp_path.iterdir()) == [study]


def test_points_are_fixed_in_the_pack_and_not_in_the_study(study, cli, tmp_path):
    made = outputs_of(study)
    ask(study, COVERED)
    set_points(study, made[0], "One.", "Two.")
    set_points(study, made[2], "Labelled.")
    answer(study, label(made[2], 0, "ben", "Missing", "covered", point=1))
    set_points(study, made[2], "Changed since.")
    cli("pack", study, "--for", "ana", "-o", pack := tmp_path / "ana.db")
    with connect(pack) as store:
        fixed = points.fixed(store)
    assert [fixed[output.paper, "summary"] for output in made[:6:2]] == [
        ("One.", "Two."),
        ("Labelled.",),
        ("Pruning model 3 costs little accuracy.",),
    ]
    assert query(study, "SELECT paper FROM fixed_points") == [(made[2].paper,)]


def test_a_systems_name_in_a_rivals_text_a_point_an_option_or_an_error_kind_is_pointed_out(tmp_path, cli):
    paper = Paper("p", points=("It beats Gamma.",))
    texts = {"alpha": "Unlike beta, or delta.", "beta": "Fine.", "gamma": "Good.", "delta": "As beta."}
    questions = (BETTER, COVERED, replace(FAULTS, options=("Wordy", "Like alpha")))
    protocol = Protocol(questions, error_kinds=("number", "delta-ism"))
    study = make_study(
        tmp_path / "s.db", [paper], [listed(paper, [t], s) for s, t in texts.items()], (), protocol
    )
    cli("assign", study, "--annotators", "ana", "--baseline", "beta")
    warned = cli("pack", study, "--for", "ana", "-o", tmp_path / "ana.db").stderr
    found = [line.removeprefix("The system name ").split(", which")[0] for line in warned.splitlines()[:-2]]
    assert found == [
        '"alpha" stands in the text of 1 option',
        '"beta" stands in the text of 2 outputs',
        '"delta" stands in the text of 1 error kind',
        '"gamma" stands in the text of 1 key point',
    ]
