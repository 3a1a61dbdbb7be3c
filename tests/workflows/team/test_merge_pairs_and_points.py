from dataclasses import replace

import pytest

from sciread.errors import SciReadError
from sciread.records.labels import EQUAL_TEXTS
from sciread.records.papers import Paper
from sciread.records.units import Place
from sciread.store import answer_sightings, batches, labels, outputs, papers, points
from sciread.workflows.protocol import change
from sciread.workflows.study import connect, protocol_of
from sciread.workflows.team import merge as merging
from sciread.workflows.team.merge import merge
from tests.support.builders import label, listed, make_study, vote
from tests.workflows.team.conftest import (
    BETTER,
    COVERED,
    FAULTS,
    MEND,
    SYSTEMS,
    WHY,
    answer,
    ask,
    compare,
    copy,
    keys_of,
    lines,
    log,
    outputs_of,
    pairs_of,
    query,
    set_points,
)


def standing(path):
    with connect(path) as store:
        return [entry for entry in labels.current(store) if entry.value]


def points_of(path, output):
    with connect(path) as store:
        return points.of_task(store, output.paper, output.task)


def cover(path, name, output, *numbers):
    answer(path, *(label(output, 0, name, "Covered", "covered", point=number) for number in numbers))


def conflict_lines(result):
    return lines(result)[lines(result).index("") + 3 :]


@pytest.fixture
def point_study(study):
    ask(study, COVERED)
    set_points(study, outputs_of(study)[0], "One.", "Two.", "Three.")
    return study


def test_both_outputs_of_a_pair_get_the_studys_keys_in_every_table(pair_study, cli, tmp_path):
    other, made = copy(pair_study, "other.db"), {}
    for path in (pair_study, other):
        paper = Paper("new", abstract="New.")
        made[path] = [listed(paper, [f"By {n}."], system) for n, system in enumerate(SYSTEMS)]
        with connect(path) as store:
            papers.add(store, [paper])
            outputs.add(store, made[path])
    (tmp_path / "known.csv").write_text("output,other,value\nnew-summary-gamma,new-summary-delta,B\n")
    cli("assign", other, "--annotators", "ana", "--checks", tmp_path / "known.csv")
    answer(other, vote(*made[other][:2], "ana", "A"))
    with connect(other) as store:
        answer_sightings.record(store, "ben", {Place(vote(*made[other][:2], "", "").unit, "better"): "2026"})
    merge(pair_study, [other])
    a, b, c, d = (output.key for output in made[pair_study])
    assert query(pair_study, "SELECT output, other FROM labels") == [(a, b)]
    assert (a, b) in query(pair_study, "SELECT output, other FROM answer_sightings")
    assert query(pair_study, "SELECT output, other FROM known_answers") == [(c, d)]
    for kind in ("independent", "check"):
        ours, theirs = (
            {(x.id, y.id) for x, y in pairs_of(path, "ana", kind)} for path in (pair_study, other)
        )
        assert ours == theirs != set()


def test_an_output_that_was_only_ever_b_counts_as_labelled(tmp_path, cli):
    paper = Paper("p1", abstract="We prune.")
    first, second = listed(paper, ["One."], "a"), listed(paper, ["Two."], "b")
    study = make_study(tmp_path / "study.db", [paper], [first], protocol="preference")
    with connect(study) as store:
        with batches.begin(store, "outputs", "b.jsonl") as batch, batch.finish():
            outputs.add(store, [second], batch.id)
        cli("pack", study, "--for", "ana", "-o", pack := tmp_path / "ana.db")
        answer(pack, vote(first, second, "ana", "B"))
        batches.remove(store, batch.id)
    assert 'no longer has the output "Two."' in cli("merge", study, pack, code=1).stderr
    assert "left out: 1 label" in cli("merge", study, pack, "--anyway").stdout
    assert log(study) == set()


@pytest.mark.parametrize("into_older", [True, False])
def test_the_later_deal_of_pairs_holds_and_begun_pairs_stay(pair_study, cli, into_older):
    cli("assign", pair_study, "--annotators", "ana,ben")
    later = copy(pair_study, "later.db")
    cli("assign", later, "--annotators", "ana,cat", "--pairs", 1)
    expected = {name: keys_of(pairs_of(later, name)) for name in ("ana", "ben", "cat")}
    for name in ("ana", "ben"):
        begun = next(
            p for p in pairs_of(pair_study, name) if expected[name].isdisjoint(keys_of([p, p[::-1]]))
        )
        compare(pair_study, name, [begun])
        expected[name] |= keys_of([begun])
    target, source = (pair_study, later) if into_older else (later, pair_study)
    merge(target, [source])
    assert {name: keys_of(pairs_of(target, name)) for name in expected} == expected


@pytest.mark.parametrize("value", ["A", "B"])
def test_one_persons_answers_on_opposite_sides_count_once_and_alike_in_every_copy(pair_study, cli, value):
    a, b = outputs_of(pair_study)[:2]
    other = copy(pair_study, "other.db")
    answer(pair_study, vote(a, b, "ana", "A"))
    answer(other, vote(b, a, "ana", "Tie"), winner := vote(b, a, "ana", value, revision=2))
    before = copy(pair_study, "before.db")
    said = cli("merge", pair_study, other)
    assert "counted once: 1 answer to a pair" in said.stdout
    if value == "A":
        assert "0 new answers and 1 changed from ana" in said.stdout
        assert conflict_lines(said) == [
            f"ana {a.id} (A) and {b.id} (B) better A B (shown on the other sides) other.db B"
        ]
    else:
        assert "no changed answer" in said.stdout and "differently" not in said.stdout
    assert standing(pair_study) == [winner] and (b, a) in pairs_of(pair_study, "ana")
    merge(other, [before])
    assert log(other) == log(pair_study)
    assert "nothing new" in cli("merge", pair_study, before).stdout
    answer(before, *(later := [vote(a, b, "ana", "Tie", revision=3)]))
    merge(pair_study, [before])
    assert standing(pair_study) == later and (a, b) in pairs_of(pair_study, "ana")


def test_votes_on_both_sides_stay_where_one_file_has_both_or_a_model_gave_them(pair_study):
    a, b = outputs_of(pair_study)[:2]
    other = copy(pair_study, "other.db")
    answer(pair_study, vote(a, b, "ana", "A"), vote(a, b, "judge", "A", kind="model"))
    answer(other, vote(a, b, "ana", "A"), vote(b, a, "ana", "A"), vote(b, a, "judge", "A", kind="model"))
    assert merge(pair_study, [other]).conflicts == []
    assert len(standing(pair_study)) == 4


def test_an_unasked_tie_is_no_new_answer_and_counts_once(pair_study, cli):
    a, b, c = outputs_of(pair_study)[:3]
    other = copy(pair_study, "other.db")
    compare(pair_study, "ana", [(a, b)], "Tie", shown=EQUAL_TEXTS)
    compare(other, "ana", [(b, a), (b, c)], "Tie", shown=EQUAL_TEXTS)
    compare(other, "ana", [(a, c)])
    assert lines(cli("merge", pair_study, other)) == [f"{other}: 1 new answer from ana."]
    assert len(standing(pair_study)) == 3


def test_conflicts_name_points_and_word_several_options_and_free_text(point_study, cli):
    first = outputs_of(point_study)[0]
    ask(point_study, FAULTS, MEND)
    other = copy(point_study, "other.db")
    for path, revision, covered, faults, mend in (
        (point_study, 1, "Missing", ["Off topic", "Wordy"], "Cut\n[b]it\x1b."),
        (other, 2, "Partly", [], "Keep."),
    ):
        answer(path, label(first, 0, "ana", covered, "covered", point=2, revision=revision))
        answer(path, label(first, 0, "ana", FAULTS.value_of(faults), "faults", revision=revision))
        answer(path, label(first, 0, "ana", mend, "mend", revision=revision))
    said = cli("merge", point_study, other)
    assert "Annotator Output Point Question In the study In the file File Counts now" in lines(said)
    assert conflict_lines(said) == [
        f"ana {first.id} faults Wordy; Off topic None of these other.db None of these",
        f"ana {first.id} mend Cut [b]it␛. Keep. other.db Keep.",
        f"ana {first.id} 2 covered Missing Partly other.db Partly",
    ]


def test_labelled_points_are_fixed_as_the_pack_had_them_and_no_others(point_study, cli, tmp_path):
    first, _, third = outputs_of(point_study)[:3]
    cli("pack", point_study, "--for", "ana", "-o", pack := tmp_path / "ana.db")
    cover(pack, "ana", first, 3)
    set_points(point_study, first, "Changed.")
    set_points(point_study, third, "Changed too.")
    assert "the key points of 1 paper are now those" in cli("merge", point_study, pack).stdout
    assert points_of(point_study, first) == ("One.", "Two.", "Three.")
    assert points_of(point_study, third) == ("Changed too.",)
    assert "nothing new" in cli("merge", point_study, pack).stdout


@pytest.mark.parametrize("is_fixed_in_study", [True, False])
def test_other_fixed_points_are_refused_or_bring_only_the_labels_of_shared_ones(
    point_study, cli, is_fixed_in_study
):
    first = outputs_of(point_study)[0]
    one, two = copy(point_study, "one.db"), copy(point_study, "two.db")
    cover(point_study if is_fixed_in_study else one, "ana", first, 1)
    set_points(two, first, "Other.", "Two.", "One.", "Four.")
    cover(two, "ben", first, 1, 2, 3, 4)
    before = point_study.read_bytes()
    refusal = cli("merge", point_study, one, two, code=1).stderr
    assert 'paper p1 has other key points for the task summary: "Other." there, "One." here' in refusal
    assert point_study.read_bytes() == before
    assert "left out: 3 labels" in cli("merge", point_study, one, two, "--anyway").stdout
    assert sorted((entry.annotator, entry.point) for entry in log(point_study)) == [("ana", 1), ("ben", 2)]
    assert points_of(point_study, first) == ("One.", "Two.", "Three.")


def test_points_of_a_paper_that_the_study_lacks_come_with_it(point_study):
    other, paper = copy(point_study, "other.db"), Paper("new", points=("Labelled.",))
    output = listed(paper, ["A."])
    with connect(other) as store:
        papers.add(store, [paper])
        outputs.add(store, [output])
    cover(other, "ana", output, 1)
    set_points(other, output, "Changed since.")
    merge(point_study, [other])
    assert points_of(point_study, output) == ("Labelled.",)


def test_points_that_someone_fixes_during_the_merge_stop_it(point_study, monkeypatch):
    first, other = outputs_of(point_study)[0], copy(point_study, "other.db")
    set_points(other, first, "Other.")
    cover(other, "ben", first, 1)
    merge_labels = merging.merge_labels

    def with_an_answer_meanwhile(store, texts, labelled, target):
        if target:
            cover(point_study, "ana", first, 1)
        return merge_labels(store, texts, labelled, target)

    monkeypatch.setattr(merging, "merge_labels", with_an_answer_meanwhile)
    with pytest.raises(SciReadError, match="meanwhile"):
        merge(point_study, [other])
    assert [entry.annotator for entry in log(point_study)] == ["ana"]


def test_late_answers_of_every_form_find_a_question(point_study, cli, tmp_path):
    a, b = outputs_of(point_study)[:2]
    ask(point_study, BETTER, WHY, FAULTS, MEND)
    cli("pack", point_study, "--for", "ana", "-o", pack := tmp_path / "ana.db")
    answer(
        pack,
        vote(a, b, "ana", "Tie"),
        vote(a, b, "ana", "Same.", "why"),
        label(a, 0, "ana", "Partly", "covered", point=1),
        label(a, 0, "ana", FAULTS.value_of(["Wordy", "Off topic"]), "faults"),
        label(a, 0, "ana", "Cut it.", "mend"),
    )
    later = (
        replace(BETTER, ties=False),
        replace(COVERED, options=("Missing", "In part", "Covered")),
        replace(FAULTS, options=("Long", *FAULTS.options[1:])),
        replace(MEND, text=False, options=("Much", "Little")),
    )
    with connect(point_study) as store:
        change(store, replace(protocol_of(store), questions=later))
    cli("merge", point_study, pack)
    assert {entry.question: entry.value for entry in standing(point_study)} == {
        "better": "Tie",
        "why": "Same.",
        "covered": "In part",
        "faults": '["Long", "Off topic"]',
        "mend_apart": "Cut it.",
    }


def test_a_full_copy_that_takes_another_form_of_answer_is_refused_in_those_words(study, cli):
    first, other = outputs_of(study)[0], copy(study, "other.db")
    ask(study, FAULTS)
    ask(other, replace(FAULTS, multiple=False))
    answer(study, label(first, 0, "ana", '["Wordy"]', "faults"))
    answer(other, label(first, 0, "ben", "Wordy", "faults"))
    assert (
        "faults takes one option there and several options here" in cli("merge", study, other, code=1).stderr
    )
