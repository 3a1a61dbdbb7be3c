import json
import shutil
from collections import Counter
from itertools import combinations

import pytest

from sciread.records.papers import Paper
from sciread.store import outputs, papers
from sciread.workflows.study import connect
from tests.support.builders import label, listed, make_study, small_study
from tests.workflows.team.conftest import answer, assigned, finish, log, outputs_of, query


def papers_of(path):
    """Each person's paper ids, having checked that they hold whole papers."""
    found = {}
    sql = (
        "SELECT annotator, p.id, count(*) = (SELECT count(*) FROM outputs WHERE paper = p.key) FROM assignments"
        " JOIN outputs o ON o.key = output JOIN papers p ON p.key = o.paper GROUP BY 1, 2"
    )
    for name, paper, whole in query(path, sql):
        assert whole
        found.setdefault(name, set()).add(paper)
    return found


def readers(path):
    return Counter(paper for own in papers_of(path).values() for paper in own)


def first_outputs(path, name, paper_count):
    """The outputs of someone's first papers."""
    return [output for output in outputs_of(path) if output.key in assigned(path)[name]][: 2 * paper_count]


def test_scizoom_design(tmp_path, cli):
    small_study(tmp_path / "s.db", 80, systems=["a"])
    said = cli("assign", tmp_path / "s.db", "--annotators", "ana,ben", "--sample", 50).stdout
    assert papers_of(tmp_path / "s.db")["ana"] == papers_of(tmp_path / "s.db")["ben"]
    assert len(readers(tmp_path / "s.db")) == 50
    assert sum("--blind" in line for line in said.splitlines()) == 1


def test_sciig_design(tmp_path, cli):
    small_study(tmp_path / "s.db", 30, systems="abcd")
    cli("assign", tmp_path / "s.db", "--annotators", "ana,ben,cat", "--sample", 20, "--overlap", 1)
    assert sorted(map(len, assigned(tmp_path / "s.db").values())) == [24, 28, 28]
    assert list(readers(tmp_path / "s.db").values()) == [1] * 20


def test_the_seed_alone_decides_the_deal(tmp_path, cli):
    dealt = []
    for number, seeds in enumerate([[1], [2, 1], [2]]):
        small_study(tmp_path / f"{number}.db", 30)
        for seed in seeds:
            cli("assign", tmp_path / f"{number}.db", "--annotators", "a,b,c", "--sample", 9, "--seed", seed)
        dealt.append(papers_of(tmp_path / f"{number}.db"))
    assert dealt[0] == dealt[1] != dealt[2]


@pytest.mark.parametrize(("share", "expected"), [("50%", 6), ("0.75", 9), ("0.1", 6)])
def test_a_share_overlaps_and_grows_until_every_pair_has_a_paper(study, cli, share, expected):
    warned = cli("assign", study, "--annotators", "a,b,c,d", "--share", share).stderr
    assert sorted(readers(study).values()) == [1] * (12 - expected) + [2] * expected
    assert all(one & other for one, other in combinations(papers_of(study).values(), 2))
    assert ("too few for every pair" in warned) is (share == "0.1")


def test_too_few_papers_for_every_pair_is_said(study, cli):
    assert "share none" in cli("assign", study, "--annotators", "a,b,c,d", "--sample", 3).stderr


@pytest.mark.parametrize("field", ["Venue", "track"])
def test_a_stratified_sample_keeps_proportions(tmp_path, cli, field):
    made = [Paper(f"p{n}", venue="ACL" if n < 30 else "ICLR") for n in range(40)]
    study = make_study(tmp_path / "s.db", made, [listed(p, ["A."], extra={"track": p.venue}) for p in made])
    for seed in range(3):
        said = cli("assign", study, "--annotators", "a,b", "--sample", 8, "--stratify", field, "--seed", seed)
        assert sum(int(paper[1:]) >= 30 for paper in readers(study)) == 2
        assert "ACL 6, ICLR 2" in said.stdout


@pytest.mark.parametrize(
    "field, strata",
    [
        ("id", "o0 1, o1 1, o2 1, o3 1"),
        ("paper", "p0 1, p1 1, p2 1, p3 1"),
        ("tuning", "None 2, 0 1, (none) 1"),
    ],
)
def test_every_field_gives_its_own_strata_and_only_a_missing_value_is_none(tmp_path, cli, field, strata):
    made = [Paper(f"p{n}") for n in range(4)]
    kept = [{"tuning": "None"}, {"tuning": ["None", None]}, {"tuning": 0}, {}]
    own = [listed(paper, ["A."], id=f"o{n}", extra=kept[n]) for n, paper in enumerate(made)]
    said = cli("assign", make_study(tmp_path / "s.db", made, own), "--annotators", "a,b", "--stratify", field)
    listing = said.stdout.partition(f"By {field}: ")[2].partition(".\n")[0]
    assert set(listing.split(", ")) == set(strata.split(", "))


def test_where_limits_the_outputs_until_it_is_cleared(study, cli):
    cli("assign", study, "--annotators", "ana", "--where", "system=beta")
    cli("assign", study, "--annotators", "ana,ben")
    assert set(assigned(study)["ben"]) == {o.key for o in outputs_of(study) if o.system == "beta"}
    cli("assign", study, "--where", "")
    assert len(assigned(study)["ben"]) == 24


def test_joining_takes_only_papers_that_are_not_begun(study, cli):
    cli("assign", study, "--annotators", "ana,ben", "--sample", 9)
    sample, begun = set(readers(study)), first_outputs(study, "ana", 4)
    finish(study, "ana", begun[:-1])
    with connect(study) as store:
        late = [Paper(f"late{n}") for n in range(20)]
        papers.add(store, late)
        outputs.add(store, [listed(paper, ["A."]) for paper in late])
    cli("assign", study, "--annotators", "ana,ben,cat")
    assert readers(study) == dict.fromkeys(sample, 2)
    assert {output.key for output in begun} <= set(assigned(study)["ana"])
    assert [len(own) for own in papers_of(study).values()] == [6, 6, 6]
    before = assigned(study)
    cli("assign", study)
    assert assigned(study) == before


def test_leaving_keeps_finished_work_and_hands_on_a_half_done_paper(study, cli):
    cli("assign", study, "--annotators", "ana,ben,cat", "--overlap", 1)
    others, done = assigned(study), first_outputs(study, "cat", 2)[:3]
    finish(study, "cat", done)
    assert "cat has left" in cli("assign", study, "--annotators", "ana,ben").stderr
    now = assigned(study)
    assert set(now["cat"]) == {output.key for output in done}
    assert {*now["ana"], *now["ben"]} == {o.key for o in outputs_of(study)} - {done[0].key, done[1].key}
    assert all(set(others[name]) <= set(now[name]) for name in ("ana", "ben"))


def test_a_new_sample_does_not_take_begun_work_away(study, cli):
    cli("assign", study, "--annotators", "ana,ben")
    finish(study, "ana", outputs_of(study)[::2])
    cli("assign", study, "--sample", 2)
    assert {name: len(own) for name, own in papers_of(study).items()} == {"ana": 12, "ben": 2}


def test_papers_in_a_pack_do_not_move_until_it_is_merged(study, cli, tmp_path):
    cli("assign", study, "--annotators", "ana", "--overlap", 1)
    cli("pack", study, "--for", "ana", "-o", tmp_path / "ana.db")
    assert "ana has a pack" in cli("assign", study, "--annotators", "ana,ben").stderr
    assert len(assigned(study)["ana"]) == 24
    cli("merge", study, tmp_path / "ana.db")
    assert "send a new pack" in cli("assign", study).stderr
    assert len(assigned(study)["ana"]) == 12


def test_labels_are_set_aside_and_brought_back(study, cli):
    cli("assign", study, "--annotators", "ana,ben", "--overlap", 1)
    finish(study, "ben", first_outputs(study, "ben", 6))
    entries = log(study)
    cli("assign", study, "--set-aside", "ben")
    assert query(study, "SELECT * FROM set_aside") == [("ben",)]
    cli("assign", study, "--annotators", "ana")
    assert len(assigned(study)["ana"]) == 24
    old = shutil.copy(study, study.with_name("old.db"))
    cli("assign", study, "--bring-back", "ben")
    cli("merge", study, old)
    assert query(study, "SELECT * FROM set_aside") == []
    assert log(study) == entries


@pytest.fixture
def with_items(study, cli, tmp_path):
    """The study with a practice item and a check item, from files as people save them."""
    (tmp_path / "practice.csv").write_text(
        "Practice round\n\nOutput;Claim;Question;Value;Explanation\n"
        "p1-summary-alpha;1;support;partially supported;Half of it.\np1-summary-alpha;2.0;support;SUPPORTED;\n"
    )
    (tmp_path / "checks.jsonl").write_text(
        '{"output": "p2-summary-alpha", "claim": 2, "value": "Unsupported"}\n'
    )
    known = ["--practice", tmp_path / "practice.csv", "--checks", tmp_path / "checks.jsonl"]
    cli("assign", study, "--annotators", "ana,ben", "--sample", 10, *known)
    return study


def test_everyone_gets_the_practice_and_check_items(with_items, cli):
    made = outputs_of(with_items)
    cli("assign", with_items, "--annotators", "ana,ben,cat")
    for own in assigned(with_items).values():
        assert [own.get(output.key) for output in made[:4]] == ["practice", None, "check", None]
    assert sorted(query(with_items, "SELECT claim, value, explanation FROM known_answers")) == [
        (1, "Partial", "Half of it."),
        (2, "Supported", ""),
        (2, "Unsupported", ""),
    ]


def test_status_marks_the_first_practice_answer_and_the_last_check_answer(with_items, cli):
    practice, _, check = outputs_of(with_items)[:3]
    for value in ("Supported", None, "Partial"):
        answer(with_items, label(practice, 1, "ana", value, kind="practice"))
    answer(with_items, label(practice, 2, "ana", "Supported", kind="practice"))
    finish(with_items, "ana", [check], kind="check")
    finish(with_items, "ana", [check], "Unsupported", kind="check")
    finish(with_items, "ben", [check], kind="check")
    ana, ben = (" ".join(line.split()) for line in cli("status", with_items).stdout.splitlines()[-2:])
    assert ana.endswith("1 of 2 right 1 of 1 right")
    assert ben.endswith("0 of 1 right")


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("nothing,1,support,Partial", ["row 2", "nothing"]),
        ("p1-summary-alpha,3,support,Partial", ["row 2", "claim"]),
        ("p1-summary-alpha,1,support,Maybe", ["row 2", "Maybe", "Supported"]),
        ("p1-summary-alpha,1,clarity,1", ["row 2", "clarity"]),
        (
            "p1-summary-alpha,1,support,Partial\np1-summary-alpha,1,support,Supported",
            ["row 3", "another answer"],
        ),
    ],
)
def test_bad_known_answers_change_nothing(study, cli, tmp_path, rows, words):
    (tmp_path / "known.csv").write_text(f"output,claim,question,value\n{rows}\n")
    message = cli("assign", study, "--annotators", "ana", "--checks", tmp_path / "known.csv", code=1).stderr
    assert all(word in message for word in words), message
    assert assigned(study) == {}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "Name the annotators"),
        (["--annotators", " , "], "needs names"),
        (["--annotators", "ana,Ana"], "twice"),
        (["--annotators", "ana,ben", "--overlap", 3], "needs 3 annotators"),
        (["--annotators", "ana,ben", "--overlap", "0.2"], "--share 20%"),
        (["--annotators", "ana,ben", "--share", "20"], "0.2 or 20%"),
        (["--annotators", "ana,ben", "--share", "0.2", "--overlap", 1], "needs --overlap 2"),
        (["--annotators", "ana", "--stratify", "colour"], "no such field"),
        (["--annotators", "ana", "--where", "system=gamma"], "no output that matches"),
        (["--set-aside", "nobody"], "nobody has no labels"),
        (["--set-aside", "ana", "--seed", 1], "on its own"),
    ],
)
def test_refusals(study, cli, arguments, words):
    before = study.read_bytes()
    assert words in cli("assign", study, *arguments, code=1).stderr
    assert study.read_bytes() == before


def test_practice_checks_and_labels_set_aside_do_not_enter_the_report(with_items, cli):
    def lists():
        report = json.loads(cli("report", with_items, "--format", "json", "--resamples", 200).stdout)
        return {name: report[name] for name in ("agreement", "labels", "systems")}

    made = outputs_of(with_items)
    finish(with_items, "ana", made[4:14])
    finish(with_items, "ana", made[14:], "Partial")
    finish(with_items, "ben", made[4:12])
    finish(with_items, "ben", made[12:], "Partial")
    before = lists()
    for name, value in (("ana", "Supported"), ("ben", "Unsupported")):
        finish(with_items, name, made[:1], value, kind="practice")
        finish(with_items, name, made[2:3], value, kind="check")
    finish(with_items, "cat", made[4:], "Unsupported")
    cli("assign", with_items, "--set-aside", "cat")
    assert lists() == before
    cli("assign", with_items, "--bring-back", "cat")
    assert lists() != before


def test_a_capital_makes_no_second_annotator(study, cli, tmp_path):
    finish(study, "ana", outputs_of(study)[:2])
    cli("assign", study, "--annotators", "Ana,Ben", "--overlap", 1)
    assert set(assigned(study)) == {"ana", "Ben"}
    assert {output.key for output in outputs_of(study)[:2]} <= set(assigned(study)["ana"])
    assert "for Ben" in cli("pack", study, "--for", "ben", "-o", tmp_path / "ben.db").stdout
    assert set(assigned(tmp_path / "ben.db")) == {"Ben"}
    cli("assign", study, "--set-aside", "ANA")
    assert query(study, "SELECT * FROM set_aside") == [("ana",)]


def test_a_pack_that_comes_back_after_its_owner_left_fills_their_seats(study, cli, tmp_path):
    pack = tmp_path / "cat.db"
    cli("assign", study, "--annotators", "ana,ben,cat")
    cli("pack", study, "--for", "cat", "-o", pack)
    done = outputs_of(pack)[:6]
    finish(pack, "cat", done)
    assert "Merge the pack" in cli("assign", study, "--annotators", "ana,ben").stderr
    cli("merge", study, pack)
    cli("assign", study)
    assert set(assigned(study)["cat"]) == {output.key for output in done}
    assert list(readers(study).values()) == [2] * 12


def test_labels_that_gave_the_known_answers_leave_the_results_until_the_items_end(study, cli, tmp_path):
    def labelled_claims():
        report = json.loads(cli("report", study, "--format", "json", "--resamples", 200).stdout)
        return max(row["n"] for row in report["labels"])

    made, known = outputs_of(study), tmp_path / "known.csv"
    finish(study, "lead", made[:2], "Partial")
    finish(study, "ana", made[2:7])
    cli("export", "labels", study, "--where", "annotator=lead", "-o", known)
    assert "already had 4 labels" in cli("assign", study, "--annotators", "ana", "--checks", known).stderr
    assert labelled_claims() == 10
    cli("assign", study, "--checks", "")
    assert labelled_claims() == 14
    assert set(assigned(study)["ana"].values()) == {"independent"}
    assert query(study, "SELECT * FROM known_answers") == []
