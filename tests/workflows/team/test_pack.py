from dataclasses import replace

import pytest

from sciread.records.flags import Flag, Reason
from sciread.records.papers import Paper
from sciread.records.scores import Measure, Score
from sciread.store import batches, cache, flags, labels, outputs, papers, scores
from sciread.text.sources import source_parts
from sciread.workflows.study import connect, is_blind
from tests.support.builders import label, listed, make_study
from tests.workflows.team.conftest import answer, answers, assigned, finish, log, outputs_of, query

SYSTEMS = ("zephyr-9b", "quokka-xl")


@pytest.fixture
def full_of_names(tmp_path, cli):
    """A study with a system's name in every place where one can hide."""
    path = tmp_path / "study.db"
    its_papers = [
        Paper(
            f"{SYSTEMS[0]}-set-{n}", title=f"Paper {n}", abstract=f"We find {n}.", extra={"best": SYSTEMS[1]}
        )
        for n in range(6)
    ]
    made = [
        listed(
            paper,
            [f"It finds {n}.", f"Take {s}."],
            system,
            extra={system: system},
            generation={"model": system},
        )
        for n, paper in enumerate(its_papers)
        for s, system in enumerate(SYSTEMS)
    ]
    make_study(path, its_papers, made)
    with connect(path) as store:
        scores.declare(store, [Measure("judge", f"model={SYSTEMS[0]}")])
        with batches.begin(store, "scores", f"{SYSTEMS[1]}.csv") as batch, batch.finish():
            found = [
                Score(o.key, "judge", 0.625, f"model={SYSTEMS[0]}", f"As {o.system} tends to.") for o in made
            ]
            scores.put(store, [*found, Score(made[0].key, f"{SYSTEMS[1]}_rating", 3.0)], batch.id)
        reasons = (Reason("number", "FLAG-REASON"),)
        flags.put(store, [Flag(o.key, 1, 0.9, True, reasons, signature=f"judge={SYSTEMS[0]}") for o in made])
        cache.put(store, "chat", "request", SYSTEMS[0])
    for name, output in (("practice", made[0]), ("checks", made[2])):
        rows = f"output,claim,question,value,explanation\n{output.id},1,support,Partial,WHY-{name}\n"
        (tmp_path / f"{name}.csv").write_text(rows)
    known = ["--practice", tmp_path / "practice.csv", "--checks", tmp_path / "checks.csv"]
    cli("assign", path, "--annotators", "ana,benedikta", *known)
    finish(path, "benedikta", made[4:], note="OTHERS-COMMENT")
    answer(path, label(made[5], 1, "ana", "Partial", note="OWN-COMMENT"))
    answer(path, label(made[5], 1, "ana", "Supported", kind="adjudication", note="ADJUDICATION"))
    answer(path, label(made[6], 1, "ana", "Partial", kind="review", note="REVIEW", scores_seen="yes"))
    return path


@pytest.mark.parametrize("blind", [False, True])
def test_a_byte_search_finds_nothing_that_unblinds(full_of_names, cli, tmp_path, blind):
    pack = tmp_path / "ana.db"
    cli("assign", full_of_names, "--blind" if blind else "--no-blind")
    cli("pack", full_of_names, "--for", "ana", "-o", pack)
    for secret in (*SYSTEMS, "OTHERS-COMMENT", "benedikta", "ADJUDICATION", "REVIEW", "WHY-checks"):
        assert secret.encode() in full_of_names.read_bytes()
        assert secret.encode() not in pack.read_bytes(), secret
    assert b"OWN-COMMENT" in pack.read_bytes()
    assert query(pack, "SELECT explanation FROM known_answers") == [("WHY-practice",)]
    assert (b"FLAG-REASON" in pack.read_bytes()) is not blind
    assert query(pack, "SELECT DISTINCT value FROM scores") == ([] if blind else [(0.625,)])
    with connect(pack) as store:
        assert is_blind(store) is blind
        assert labels.has_seen_scores(store, "ana", outputs_of(full_of_names)[6].key)
    assert "is sound" in cli("check", pack).stdout


def test_the_order_of_outputs_does_not_tell_the_system(study, cli, tmp_path):
    cli("pack", study, "--for", "ana", "-o", tmp_path / "ana.db")
    rows = query(tmp_path / "ana.db", "SELECT paper, key FROM outputs ORDER BY position")
    assert all(rows[n] < rows[n + 1] for n in range(0, 24, 2))


def test_packs_go_out_and_come_back(study, cli, tmp_path):
    cli("assign", study, "--annotators", "ana,ben,cat", "--blind")
    packs = {name: tmp_path / f"{name}.db" for name in ("ana", "ben")}
    for name, pack in packs.items():
        cli("pack", study, "--for", name, "-o", pack)
        assert assigned(pack) == {name: assigned(study)[name]}
        finish(pack, name, outputs_of(pack))
        assert f"Send {name}.db back" in cli("status", pack).stderr
    assert "Packs are out with ana, ben" in cli("status", study).stderr
    said = cli("merge", study, *packs.values()).stdout
    assert "32 new answers from ana" in said
    assert "32 new answers from ben" in said
    assert log(study) == log(packs["ana"]) | log(packs["ben"])
    assert {output.system for output in outputs_of(study)} == {"alpha", "beta"}
    assert "has a pack" not in cli("status", study).stdout


def test_a_second_pack_goes_on_from_the_first(study, cli, tmp_path):
    first, second = tmp_path / "first.db", tmp_path / "second.db"
    cli("pack", study, "--for", "ana", "-o", first)
    output = outputs_of(first)[0]
    answer(first, label(output, 1, "ana", "Partial"), label(output, 1, "ana", "Unsupported"))
    with connect(first) as store:
        labels.record_scores_seen(store, "ana", [output.key])
    cli("merge", study, first)
    cli("pack", study, "--for", "ana", "-o", second)
    with connect(second) as store:
        assert labels.has_seen_scores(store, "ana", output.key)
    answer(second, label(output, 1, "ana", "Supported"))
    assert "differently" not in cli("merge", study, second, first).stdout
    assert list(answers(study).values()) == ["Supported"]
    cli("merge", first, second)
    assert log(first) == log(study)


def test_a_pack_still_merges_after_the_outputs_were_removed_and_imported_again(tmp_path, cli):
    def load(store):
        paper = Paper("p1", abstract="We prune.")
        with batches.begin(store, "outputs", "outputs.jsonl") as batch, batch.finish():
            papers.add(store, [paper], batch.id)
            outputs.add(store, [listed(paper, ["One."], "a"), listed(paper, ["Two."], "b")], batch.id)
        return batch.id

    study, pack = make_study(tmp_path / "study.db", []), tmp_path / "ana.db"
    with connect(study) as store:
        number = load(store)
        cli("pack", study, "--for", "ana", "-o", pack)
        finish(pack, "ana", [output for output in outputs_of(pack) if output.text == "Two."])
        batches.remove(store, number)
        assert 'no longer has the output "Two."' in cli("merge", study, pack, code=1).stderr
        load(store)
    cli("merge", study, pack)
    assert query(study, "SELECT system FROM labels JOIN outputs ON key = output") == [("b",)]


def test_the_pack_shows_the_same_source_as_the_study(tmp_path, cli):
    full, bare = Paper("full", abstract="Short.", source="Long."), Paper("bare", title="T", abstract="Short.")
    made = [
        listed(full, ["A."], "a", "introduction", inputs=("title", "source")),
        listed(full, ["B."], "b", "introduction", inputs=("title",)),
        listed(bare, ["Short."], "c", "abstract", copy_of="abstract"),
        listed(full, ["Short."], "d", "abstract", copy_of="abstract"),
    ]
    cli("pack", make_study(tmp_path / "s.db", [full, bare], made), "--for", "ana", "-o", tmp_path / "ana.db")
    with connect(tmp_path / "ana.db") as store:
        packed = outputs.get_many(store, [output.key for output in made])
        for output, paper in zip(made, [full, full, bare, full], strict=True):
            assert source_parts(papers.get(store, paper.key), packed[output.key]) == source_parts(
                paper, output
            )
    assert (packed[made[1].key].inputs, packed[made[3].key].copy_of) == ((), "")


def test_an_output_that_names_its_system_is_pointed_out(tmp_path, cli):
    paper = Paper("p", abstract="We prune.")
    made = listed(paper, ["As Zephyr-9B, I cannot say."], SYSTEMS[0])
    study = make_study(
        tmp_path / "s.db", [paper], [made, replace(listed(paper, ["Fine."]), system=SYSTEMS[1])]
    )
    warned = cli("pack", study, "--for", "ana", "-o", tmp_path / "ana.db").stderr
    assert '"zephyr-9b" stands in the text of 1 output' in warned
    assert SYSTEMS[1] not in warned


def test_refusals(study, cli, tmp_path):
    pack = tmp_path / "ana.db"
    cli("assign", study, "--annotators", "ana,ben")
    assert "Nothing is assigned to anna" in cli("pack", study, "--for", "anna", "-o", pack, code=1).stderr
    cli("pack", study, "--for", "ana", "-o", pack)
    before = pack.read_bytes()
    assert "already exists" in cli("pack", study, "--for", "ana", "-o", pack, code=1).stderr
    assert "would unblind it" in cli("merge", pack, study, code=1).stderr
    assert "is a pack for ana" in cli("assign", pack, "--annotators", "ben", code=1).stderr
    assert pack.read_bytes() == before
    assert sorted(path.name for path in tmp_path.iterdir()) == ["ana.db", "study.db"]


def test_only_the_latest_pack_counts_as_returned(study, cli, tmp_path):
    for name in ("old.db", "new.db"):
        cli("pack", study, "--for", "ana", "-o", tmp_path / name)
    assert "send new ones" in cli("assign", study, "--annotators", "ana", "--blind").stderr
    cli("merge", study, tmp_path / "old.db")
    assert "has a pack" in cli("status", study).stdout
    cli("merge", study, tmp_path / "new.db")
    assert "has a pack" not in cli("status", study).stdout


def test_labels_of_a_removed_output_do_not_pass_to_its_twin(tmp_path, cli):
    paper, pack = Paper("p1", abstract="We prune."), tmp_path / "ana.db"
    study = make_study(tmp_path / "study.db", [paper], [listed(paper, ["Same."], "a")])
    with connect(study) as store:
        with batches.begin(store, "outputs", "b.jsonl") as batch, batch.finish():
            outputs.add(store, [listed(paper, ["Same."], "b")], batch.id)
        cli("pack", study, "--for", "ana", "-o", pack)
        finish(pack, "ana", outputs_of(pack))
        batches.remove(store, batch.id)
    assert "no longer has the output" in cli("merge", study, pack, code=1).stderr
    assert "left out: 1 label" in cli("merge", study, pack, "--anyway").stdout
    assert len(log(study)) == 1
