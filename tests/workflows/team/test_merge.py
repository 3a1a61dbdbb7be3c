import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sciread.records.flags import Flag
from sciread.records.keys import new_key
from sciread.records.papers import Paper
from sciread.records.protocol import Question
from sciread.records.samples import Drawn, Sample
from sciread.records.scores import Measure, Score
from sciread.records.units import Place, Unit
from sciread.store import (
    answer_sightings,
    batches,
    cache,
    flags,
    labels,
    outputs,
    papers,
    protocols,
    reviews,
    rounds,
    scores,
)
from sciread.store.connection import StoreError
from sciread.workflows.study import connect
from sciread.workflows.team import merge as merging
from sciread.workflows.team.merge import merge
from tests.support.builders import label, listed, small_study
from tests.workflows.team.conftest import (
    BETTER,
    COVERED,
    answer,
    answers,
    assigned,
    change_protocol,
    copy,
    finish,
    log,
    outputs_of,
    query,
)


def replace_text(path, output, claims):
    with connect(path) as store, batches.begin(store, "outputs", "new.jsonl") as batch, batch.finish():
        outputs.replace(store, output.key, batch.id)
        paper = papers.get(store, output.paper)
        outputs.add(store, [listed(paper, claims, output.system)], batch.id)


# None is an undo. The clock is anywhere from 1990 to 2090, whatever the order of the answers.
edits = st.lists(
    st.tuples(
        st.integers(0, 1),
        st.sampled_from(["ana", "ben"]),
        st.sampled_from(["Supported", "Unsupported", None]),
        st.integers(1990, 2090),
    ),
    max_size=6,
)


@settings(max_examples=12)
@given(edits, edits, edits, edits)
def test_merge_is_commutative_associative_and_idempotent(common, first, second, third):
    with tempfile.TemporaryDirectory() as folder:
        base = Path(folder) / "base.db"
        made = small_study(base, paper_count=1)

        def edited(path, its_edits):
            answer(
                path,
                *(label(made[n], 1, who, value, time=f"{year}-01-01") for n, who, value, year in its_edits),
            )
            return path

        def plus(left, *right):
            result = copy(left, f"{new_key()}.db")
            merge(result, right)
            return result

        def state(path):
            return log(path), answers(path)

        edited(base, common)
        a, b, c = (edited(copy(base, f"{n}.db"), own) for n, own in enumerate([first, second, third]))
        ab = plus(a, b)
        assert state(ab) == state(plus(b, a))
        assert state(plus(ab, b, a, copy(ab, "same.db"))) == state(ab)
        abc = plus(ab, c)
        assert state(abc) == state(plus(a, plus(b, c))) == state(plus(c, b, a))
        assert log(abc) == log(a) | log(b) | log(c)
        by_revision = sorted(log(abc), key=lambda x: (x.revision, x.id))
        assert answers(abc) == {
            (x.output, x.claim, x.annotator, x.question, x.kind): x.value for x in by_revision
        }


def test_an_undo_on_a_slow_clock_wins_and_an_old_copy_cannot_revive_the_answer(study, cli):
    first = outputs_of(study)[0]
    answer(study, label(first, 1, "ana", "Supported", time="2030-01-01"))
    old, laptop = copy(study, "old.db"), copy(study, "laptop.db")
    answer(laptop, label(first, 1, "ana", None, time="1999-01-01"))
    assert "0 new answers and 1 changed from ana" in cli("merge", study, laptop).stdout
    assert "nothing new" in cli("merge", study, old).stdout
    assert list(answers(study).values()) == [None]


def test_it_lists_only_answers_given_differently_in_ignorance_of_each_other(study, cli):
    one, two, three = outputs_of(study)[:3]
    answer(study, label(three, 1, "ana", "Partial"))
    other = copy(study, "other.db")
    answer(study, label(one, 2, "ana", "Supported"), label(two, 1, "ana", "Partial"))
    answer(other, label(one, 2, "ana", "Partial"), label(one, 2, "ana", "Unsupported"))
    answer(other, label(two, 1, "ana", "Partial"), label(three, 1, "ana", "Supported"))
    listed_lines = cli("merge", study, other).stdout.split("Counts now")[1].strip().splitlines()
    assert [line.split() for line in listed_lines] == [
        ["ana", one.id, "2", "support", "Supported", "Unsupported", "other.db", "Unsupported"]
    ]


def test_a_backup_holds_the_study_as_it_was(study):
    other = copy(study, "other.db")
    finish(other, "ana", outputs_of(study))
    merged = merge(study, [other])
    assert (len(log(study)), len(log(merged.backup))) == (48, 0)
    assert len(outputs_of(merged.backup)) == 24


def other_study(study, bad):
    bad.unlink()
    small_study(bad, paper_count=12)


def other_text(study, bad):
    replace_text(bad, outputs_of(bad)[3], ["Text 2 on p2 makes no claim."])


def other_source(study, bad):
    with connect(bad) as store:
        papers.update(store, outputs_of(bad)[0].paper, {"abstract": "We grow model 1."})


def other_options(study, bad):
    change_protocol(bad, lambda questions: (replace(questions[0], options=("No", "Yes")),))


def broken_index(study, bad):
    finish(bad, "cat", outputs_of(bad)[:1])
    head, _, tail = bad.read_bytes().rpartition(b"catsupport")
    bad.write_bytes(head + b"dogsupport" + tail)


def edited_label(study, bad):
    (entry,) = answer(study, label(outputs_of(study)[0], 1, "cat", "Partial"))
    with connect(bad) as store:
        labels.restore(store, [replace(entry, value="Supported")])


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (other_study, ["bad.db is from another study"]),
        (other_text, ["output p2-summary-beta differs in its text", "makes no claim", "makes claim 1"]),
        (other_source, ["paper p1 differs in its abstract", "We grow", "We prune"]),
        (other_options, ["options of support are No, Yes there and Unsupported, Partial, Supported here"]),
        (broken_index, ["bad.db is damaged"]),
        (edited_label, ["an answer of cat to support has been edited"]),
        (lambda study, bad: bad.write_text("output,value\n"), ["bad.db is not a sciread study"]),
        (lambda study, bad: bad.write_bytes(bad.read_bytes()[:30_000]), ["bad.db is damaged"]),
        (lambda study, bad: bad.unlink(), ["There is no file"]),
    ],
)
def test_one_bad_file_keeps_all_out_and_the_difference_is_named(study, cli, spoil, words):
    good, bad = copy(study, "good.db"), copy(study, "bad.db")
    finish(good, "ana", outputs_of(study))
    spoil(study, bad)
    before = study.read_bytes()
    message = cli("merge", study, good, bad, code=1).stderr
    assert all(word in message for word in words), message
    assert study.read_bytes() == before
    assert not list(study.parent.glob("*before-merge*"))


def test_files_that_differ_only_from_each_other_are_refused_whole(study, cli):
    files = [copy(study, "a.db"), copy(study, "b.db")]
    for path in files:
        finish(path, path.stem, outputs_of(study))
        with connect(path) as store:
            outputs.add(store, [listed(next(papers.stream(store)), [f"Said in {path.stem}."], "gamma")])
    assert "p1-summary-gamma differs" in cli("merge", study, *files, code=1).stderr
    assert query(study, "SELECT count(*) FROM label_log") == [(0,)]
    assert query(study, "SELECT count(*) FROM output_rows") == [(24,)]


def test_a_failure_in_the_last_commit_leaves_nothing_and_the_next_try_works(study, monkeypatch):
    other = copy(study, "other.db")
    finish(other, "ana", outputs_of(study))

    def full_disk(*_):
        raise StoreError("The disk is full.")

    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr(merging, "keep_begun_work", full_disk)
        merge(study, [other])
    assert log(study) == set()
    merge(study, [other])
    assert log(study) == log(other)


def test_anyway_leaves_out_only_the_labels_of_changed_outputs(study, cli):
    other, made = copy(study, "other.db"), outputs_of(study)
    finish(other, "ana", made)
    replace_text(study, made[0], ["Corrected."])
    assert "left out: 2 labels" in cli("merge", study, other, "--anyway").stdout
    assert {entry.output for entry in log(study)} == {output.key for output in made[1:]}


def test_the_same_file_imported_into_both_copies_gives_one_output(study):
    other = copy(study, "other.db")
    for path in (study, other):
        paper = Paper("p99", abstract="New.")
        made = listed(paper, ["A new claim."])
        with connect(path) as store:
            papers.add(store, [paper])
            outputs.add(store, [made])
        finish(path, path.stem, [made])
    merge(study, [other])
    assert len(outputs_of(study)) == 25
    assert {(x.output, x.annotator) for x in log(study)} == {
        (outputs_of(study)[-1].key, who) for who in ("study", "other")
    }


def test_questions_added_in_both_copies_keep_their_labels(study):
    other, first = copy(study, "other.db"), outputs_of(study)[0]
    for path in (study, other):
        change_protocol(
            path, lambda questions, name=path.stem: (*questions, Question(name, "output", "?", ("1", "2")))
        )
        answer(path, label(first, 0, "ana", "2", question=path.stem))
    merge(study, [other])
    with connect(study) as store:
        assert {question.name for question in protocols.current(store).questions} == {
            "support",
            "study",
            "other",
        }


def test_a_full_copy_brings_every_table(study, cli, tmp_path):
    tables = {name for (name,) in query(study, "SELECT name FROM sqlite_master WHERE type = 'table'")}
    other, first = copy(study, "other.db"), outputs_of(study)[0]
    paper = Paper("p99", abstract="New.", extra={"track": "main"})
    with connect(other) as store:
        papers.add(store, [paper])
        papers.update(store, first.paper, {"source": "The full text."})
        outputs.add(store, [listed(paper, ["A new claim."])])
        scores.declare(store, [Measure("rouge1", "v1")])
        scores.put(store, [Score(first.key, "rouge1", 0.25, "v1")])
        with batches.begin(store, "scores", "own.csv") as batch, batch.finish():
            scores.put(store, [Score(first.key, "own", 7.0)], batch.id)
        flags.put(store, [Flag(first.key, 1, 0.9, True)])
        cache.put(store, "chat", "request", "reply")
        labels.record_scores_seen(store, "ana", [first.key])
        store.execute("INSERT INTO samples VALUES ('s', '2026', 1, 0, '', '{}')")
        store.execute("INSERT INTO sample_claims VALUES ('s', 0, ?, 1, 'high')", [first.key])
    change_protocol(other, lambda questions: (replace(questions[0], prompt="Is it so?"), BETTER, COVERED))
    answer(other, label(first, 0, "ben", "Partly", "covered", point=1))
    (tmp_path / "known.csv").write_text("output,claim,question,value\np2-summary-beta,1,support,Partial\n")
    cli("assign", other, "--annotators", "ana,ben", "--blind", "--checks", tmp_path / "known.csv")
    finish(other, "ben", [first])
    with connect(other) as store:
        answer_sightings.record(store, "ana", {Place(Unit(first.key, 1), "support"): "2026"})
    cli("protocol", other, "--new-round")
    with connect(other) as store:
        rounds.reopen(store, 2, [Place(Unit(first.key, 1), "support")])
    cli("assign", other, "--set-aside", "ben")

    def contents(path, table):
        names = [
            row[1]
            for row in query(path, f"PRAGMA table_info({table})")
            if row[1] not in ("position", "batch")
        ]
        return sorted(query(path, f"SELECT {', '.join(names)} FROM {table}"), key=repr)

    for _ in range(2):
        cli("merge", study, other)
        for table in tables - {"batches", "sqlite_sequence"}:
            assert contents(study, table) == contents(other, table) != [], table


def test_scores_that_rest_on_a_missing_source_are_not_taken_or_kept(study):
    first = outputs_of(study)[0]
    with connect(study) as store:
        scores.declare(store, [Measure("compression", "v1", reads=("source",))])
        scores.put(store, [Score(first.key, "compression", 2.0, "v1")])
    richer, poorer = copy(study, "richer.db"), copy(study, "poorer.db")
    with connect(richer) as store:
        papers.update(store, first.paper, {"source": "The full text."})
        scores.drop(store, first.key, [("compression", "v1")])
    merge(study, [poorer, richer, poorer])
    assert query(study, "SELECT * FROM scores") == []


@pytest.mark.parametrize("into_older", [True, False])
def test_the_later_deal_holds_and_begun_work_stays(study, cli, into_older):
    cli("assign", study, "--annotators", "ana,ben", "--overlap", "1")
    later = copy(study, "later.db")
    cli("assign", later, "--annotators", "ana,cat")
    begun = next(output for output in outputs_of(study) if output.key in assigned(study)["ben"])
    finish(study, "ben", [begun])
    expected = assigned(later) | {"ben": {begun.key: "independent"}}
    target, source = (study, later) if into_older else (later, study)
    merge(target, [source])
    assert assigned(target) == expected


@pytest.mark.parametrize("order", [1, -1])
def test_a_later_deal_in_one_file_leaves_the_work_in_another(study, cli, tmp_path, order):
    pack = tmp_path / "ben.db"
    cli("assign", study, "--annotators", "ana,ben")
    later = copy(study, "later.db")
    cli("pack", study, "--for", "ben", "-o", pack)
    finish(pack, "ben", outputs_of(pack)[:1])
    cli("assign", later, "--annotators", "ana,cat")
    merge(study, [pack, later][::order])
    assert assigned(study) == assigned(later) | {"ben": {outputs_of(pack)[0].key: "independent"}}


def test_the_same_review_sample_drawn_in_both_copies_is_one(study):
    other, claims = copy(study, "other.db"), (Drawn(outputs_of(study)[0].key, 1, "high"),)
    for path, seeds in ((study, [0]), (other, [0, 1])):
        with connect(path) as store:
            for seed in seeds:
                reviews.add_sample(store, Sample(1, seed, "", {"high": 48}, claims))
    merge(study, [other])
    assert sorted(query(study, "SELECT seed FROM samples")) == [(0,), (1,)]


def test_one_person_under_two_spellings_is_pointed_out_and_can_be_joined(study, cli, tmp_path):
    other, made, file = copy(study, "other.db"), outputs_of(study), tmp_path / "moved.csv"
    finish(study, "ana", made[:1])
    finish(other, "Ana", made[1:2], "Partial")
    assert "Ana and ana count as different people" in cli("merge", study, other).stderr
    cli("export", "labels", study, "--where", "annotator=Ana", "-o", file)
    cli("import", "labels", study, file, "--map", "annotator=:ana")
    cli("assign", study, "--set-aside", "Ana")
    own = [value for (_, _, name, *_), value in answers(study).items() if name == "ana"]
    assert sorted(own) == ["Partial", "Partial", "Supported", "Supported"]
    assert "different people" not in cli("merge", study, other).stderr
