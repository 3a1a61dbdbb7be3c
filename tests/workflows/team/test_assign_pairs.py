import os
import random
from collections import Counter
from dataclasses import replace

import pytest
from scipy.optimize import LinearConstraint, milp

from sciread.records.papers import Paper
from sciread.store import papers
from sciread.workflows.study import connect
from sciread.workflows.team.assign import assign
from tests.support.builders import listed, make_study, small_study
from tests.workflows.team.conftest import (
    BETTER,
    COVERED,
    SYSTEMS,
    add_system,
    ask,
    assigned,
    change_protocol,
    compare,
    finish,
    keys_of,
    lines,
    outputs_of,
    pairs_of,
    query,
    side_leads,
)


def unordered(some_pairs):
    return {frozenset((a.id, b.id)) for a, b in some_pairs}


def is_even(some_pairs):
    return all(abs(lead) <= 1 for lead in side_leads(some_pairs).values())


def could_be_even(fixed, free):
    """Whether any sides for the free pairs make all even, as an integer program finds."""
    leads = side_leads([*fixed, *free])
    turning = [[2 * (b.system == name) - 2 * (a.system == name) for a, b in free] + [0] for name in leads]
    even = LinearConstraint(turning, [-1 - n for n in leads.values()], [1 - n for n in leads.values()])
    return milp([0] * len(turning[0]), constraints=even, integrality=1, bounds=(0, 1)).success


def test_everyone_gets_all_pairs_of_their_papers_on_stored_even_sides(pair_study, cli):
    said = lines(cli("assign", pair_study, "--annotators", "ana,ben,cat"))
    assert said[:2] == [
        "6 papers with 24 outputs in 36 pairs, each judged by 2 people (seed 0).",
        "ana 4 papers 24 pairs",
    ]
    for name in ("ana", "ben", "cat"):
        own = pairs_of(pair_study, name)
        assert len(unordered(own)) == 24 and is_even(own)
        stored = query(pair_study, "SELECT output, other FROM pair_assignments WHERE annotator = ?", name)
        assert keys_of(own) == set(stored)


def test_a_draw_is_the_same_for_all_and_brings_only_the_outputs_that_it_needs(pair_study, cli):
    cli("assign", pair_study, "--annotators", "ana,ben", "--pairs", 1)
    own = pairs_of(pair_study, "ana")
    assert unordered(own) == unordered(pairs_of(pair_study, "ben"))
    assert (
        len({a.paper for a, _ in own})
        == len({frozenset((a.system, b.system)) for a, b in own})
        == len(own)
        == 6
    )
    assert set(assigned(pair_study)["ana"]) == {output.key for pair in own for output in pair}
    cli("assign", pair_study, "--pairs", 0)
    assert len(pairs_of(pair_study, "ana")) == 36


def test_the_seed_alone_decides_pairs_and_sides(tmp_path):
    dealt = []
    for number, (seeds, systems) in enumerate([([1], SYSTEMS), ([2, 1], SYSTEMS[::-1]), ([2], SYSTEMS)]):
        small_study(path := tmp_path / f"{number}.db", 6, systems, protocol="preference")
        for seed in seeds:
            assign(path, {"annotators": ["ana"], "pairs": 2, "seed": seed})
        dealt.append({(a.id, b.id) for a, b in pairs_of(path, "ana")})
    assert dealt[0] == dealt[1] != dealt[2]


def test_a_baseline_is_in_every_pair_until_it_is_ended(pair_study, cli):
    assert (
        "all that have gamma"
        in cli("assign", pair_study, "--annotators", "ana", "--baseline", "GAMMA").stdout
    )
    assert len(pairs_of(pair_study, "ana")) == 18
    cli("assign", pair_study, "--pairs", 1)
    own = pairs_of(pair_study, "ana")
    assert Counter(o.system for pair in own for o in pair) == {"gamma": 6, "alpha": 2, "beta": 2, "delta": 2}
    assert is_even(own)
    cli("assign", pair_study, "--baseline", "", "--pairs", 0)
    assert len(pairs_of(pair_study, "ana")) == 36


def test_tasks_are_paired_apart_and_a_sample_has_only_papers_with_a_pair(tmp_path, cli):
    its_papers = [Paper(f"p{n}") for n in range(6)]
    made = [
        listed(p, [f"{task} {s}."], s, task)
        for p in its_papers[:2]
        for task in ("tldr", "summary")
        for s in "abc"
    ]
    made += [listed(p, [f"{task}."], "a", task) for p in its_papers[2:] for task in ("tldr", "summary")]
    study = make_study(tmp_path / "s.db", its_papers, made, protocol="preference")
    warned = cli("assign", study, "--annotators", "ana", "--pairs", 1, "--sample", 2).stderr
    assert "Left out: 4 papers without two outputs of one task." in warned
    assert Counter((a.task, b.task) for a, b in pairs_of(study, "ana")) == {
        ("tldr",) * 2: 2,
        ("summary",) * 2: 2,
    }


@pytest.mark.parametrize(
    ("systems", "protocol", "arguments", "words"),
    [
        (SYSTEMS, "support", ["--pairs", 2], "--pairs needs a question with unit: pair"),
        (SYSTEMS, "coverage", ["--baseline", "beta"], "--baseline needs a question with unit: pair"),
        (SYSTEMS, "preference", ["--baseline", "gpt"], "It has alpha, beta, delta, gamma."),
        (("Beta", "BETA"), "preference", ["--baseline", "beta"], "It has BETA, Beta."),
        (("alpha",), "preference", [], "No paper has two outputs of one task"),
        (SYSTEMS, "preference", ["--where", "system=beta"], "No paper that matches --where has two"),
        (("alpha",), "preference", ["--baseline", "alpha"], "outputs of alpha and of another system"),
    ],
)
def test_refusals(tmp_path, cli, systems, protocol, arguments, words):
    small_study(study := tmp_path / "s.db", 2, systems, protocol=protocol)
    before = study.read_bytes()
    assert words in cli("assign", study, "--annotators", "ana", *arguments, code=1).stderr
    assert study.read_bytes() == before


def test_a_great_many_pairs_and_too_few_are_pointed_out(tmp_path, cli):
    small_study(study := tmp_path / "s.db", 3, [f"s{n}" for n in range(16)], 1, "preference")
    assert "up to 360 pairs for one person. --pairs N" in cli("assign", study, "--annotators", "ana").stderr
    warned = cli("assign", study, "--pairs", 2).stderr
    assert "cannot all be ranked together. --pairs 3" in warned and "for one person" not in warned
    assert "ranked together" not in cli("assign", study, "--pairs", 5).stderr


@pytest.mark.parametrize("seed", range(int(os.environ.get("SCIREAD_TEST_RUNS", "6"))))
def test_begun_pairs_and_drawn_ones_stay_and_sides_stay_even_as_the_study_changes(tmp_path, seed):
    rng, study = random.Random(seed), tmp_path / "s.db"
    small_study(study, rng.randint(3, 6), SYSTEMS[: rng.randint(2, 4)], 1, "preference")
    team, begun, drawn = ["ana", "ben"], {}, {}
    changes = {"pairs": rng.choice([0, 1, 2])}
    for step in range(5):
        assign(study, changes | {"annotators": team})
        now = {}
        for name in team:
            own = pairs_of(study, name)
            kept = [pair for pair in own if keys_of([pair]) <= begun.get(name, set())]
            assert keys_of(kept) == begun.get(name, set()) and len(unordered(own)) == len(own)
            assert is_even(own) or not could_be_even(kept, [pair for pair in own if pair not in kept])
            for paper in {a.paper for a, _ in own}:
                of_paper = [pair for pair in own if pair[0].paper == paper]
                now.setdefault(paper, []).append((unordered(of_paper), unordered(kept)))
            compare(study, name, started := own[: rng.randint(0, 3)])
            begun.setdefault(name, set()).update(keys_of(started))
        for paper, readers in now.items():
            to_do = set().union(*(own - kept for own, kept in readers))
            assert all(to_do <= own for own, _ in readers)
            assert changes or drawn.get(paper, set()) <= set.intersection(*(own for own, _ in readers))
            drawn[paper] = to_do
        changes = {}
        event = rng.choice(["system", "join", "leave", "pairs", "baseline"])
        if event == "system":
            add_system(study, f"new{step}")
        elif event in ("join", "leave"):
            team = [*team[event == "leave" :], f"person{step}"]
        else:
            changes = {event: rng.choice([0, 1, 3] if event == "pairs" else ["", "alpha"])}


def test_nothing_moves_where_nothing_changed_and_a_new_system_is_said_to_lack_pairs(pair_study, cli):
    cli("assign", pair_study, "--annotators", "ana,ben", "--pairs", 2)
    compare(pair_study, "ana", pairs_of(pair_study, "ana")[3:8])
    before = query(pair_study, "SELECT * FROM pair_assignments")
    add_system(pair_study, "omega")
    assert "No pair links omega" in cli("assign", pair_study).stderr
    assert query(pair_study, "SELECT * FROM pair_assignments") == before
    cli("assign", pair_study, "--pairs", 3)
    assert any(output.system == "omega" for pair in pairs_of(pair_study, "ben") for output in pair)


def test_a_smaller_draw_takes_the_begun_pairs_so_that_others_overlap(pair_study, cli):
    cli("assign", pair_study, "--annotators", "ana,ben")
    compare(pair_study, "ana", begun := pairs_of(pair_study, "ana")[::6])
    cli("assign", pair_study, "--pairs", 1)
    assert keys_of(pairs_of(pair_study, "ana")) == keys_of(begun)
    assert unordered(pairs_of(pair_study, "ben")) == unordered(begun)


@pytest.mark.parametrize("is_assigned", [True, False])
def test_the_pairs_in_a_pack_keep_their_sides_until_it_is_merged(pair_study, cli, tmp_path, is_assigned):
    if is_assigned:
        cli("assign", pair_study, "--annotators", "ana,ben")
    cli("pack", pair_study, "--for", "ana", "-o", pack := tmp_path / "ana.db")
    add_system(pair_study, "aardvark")
    cli("assign", pair_study, "--annotators", "ana,ben", "--pairs", 1, "--baseline", "aardvark", "--seed", 3)
    assert keys_of(pairs_of(pack, "ana")) < keys_of(pairs_of(pair_study, "ana"))
    assert len(pairs_of(pair_study, "ben")) == 6
    cli("merge", pair_study, pack)
    assert "send a new pack" in cli("assign", pair_study).stderr
    assert len(pairs_of(pair_study, "ana")) == 6


def test_someone_who_left_fills_a_seat_only_with_its_outputs_and_pairs_finished(study, cli):
    ask(study, BETTER)
    cli("assign", study, "--annotators", "ana,cat", "--overlap", 1)
    whole, no_pair, only_pair = pairs_of(study, "cat")[:3]
    finish(study, "cat", [*whole, *no_pair])
    compare(study, "cat", [whole, only_pair])
    assert "cat has left" in cli("assign", study, "--annotators", "ana").stderr
    assert {a.paper for a, _ in pairs_of(study, "ana")} == {o.paper for o in outputs_of(study)} - {
        whole[0].paper
    }
    assert pairs_of(study, "cat") == [whole, only_pair]


def test_a_pair_question_that_comes_after_the_deal(study, cli, tmp_path):
    add_system(study, "gamma")
    cli("assign", study, "--annotators", "ana,ben", "--overlap", 1)
    cli("pack", study, "--for", "ben", "-o", tmp_path / "ben.db")
    ask(study, BETTER)
    assert len(pairs_of(study, "ana")) == 18 and "sciread assign" not in cli("status", study).stderr
    compare(study, "ana", begun := pairs_of(study, "ana")[:2])
    assert "ben's work has changed" in cli("assign", study, "--pairs", 1).stderr
    assert keys_of(begun) < keys_of(pairs_of(study, "ana"))
    assert [len(pairs_of(study, name)) for name in ("ana", "ben")] == [7, 6]
    change_protocol(study, lambda questions: (questions[0], replace(BETTER, optional=True)))
    assert "pair" not in cli("assign", study).stdout
    assert "only optional ones" in cli("assign", study, "--pairs", 2, code=1).stderr


def test_outputs_without_key_points_are_counted(study, cli):
    ask(study, COVERED)
    assert "key points" not in cli("assign", study, "--annotators", "ana").stderr
    with connect(study) as store:
        papers.update(store, outputs_of(study)[0].paper, {"reference": ()})
    assert "no key points for 2 of the 24 outputs" in cli("assign", study).stderr
