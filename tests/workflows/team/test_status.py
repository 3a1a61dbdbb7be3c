from dataclasses import replace

from sciread.records.flags import Flag
from sciread.records.labels import EQUAL_TEXTS
from sciread.records.papers import Paper
from sciread.records.scores import Score
from sciread.records.units import Place, Unit
from sciread.store import batches, flags, inventory, outputs, papers, schema, scores
from sciread.workflows.study import connect
from sciread.workflows.team import status
from tests.support.builders import label, listed, make_study, vote
from tests.workflows.team.conftest import (
    BETTER,
    COVERED,
    FAULTS,
    MEND,
    WHY,
    answer,
    ask,
    compare,
    finish,
    lines,
    outputs_of,
    pairs_of,
    set_points,
)


def test_counts_progress_and_pace(study, cli):
    made = outputs_of(study)
    finish(study, "ana", made[:6], seconds=15)
    answer(study, label(made[6], 1, "ana", "Partial"), label(made[6], 2, "ana", "Partial"))
    answer(study, label(made[6], 2, "ana", None), label(made[0], 1, "judge-7b", "Partial", kind="model"))
    with connect(study) as store:
        scores.put(store, [Score(o.key, metric, 0.5) for o in made[:5] for metric in ("rouge1", "bleu")])
        flags.put(store, [Flag(made[0].key, 1, 0.9, True), Flag(made[1].key, 1, 0.1, False)])
    said = lines(cli("status", study))
    assert {
        "Papers 12",
        "Outputs 24 (24 summary), with 48 claims",
        "Systems 2: alpha, beta",
        "Scores on 5 of 24 outputs: bleu, rouge1",
        "Flags 1 claim flagged; 2 of 24 outputs checked",
        "Labels 13 independent, 1 model",
        "Judges judge-7b (model-labelled)",
    } <= set(said)
    assert said[-1] == "ana 6 of 24 ━━━········· 13 30 s each 9 min"


def test_an_unfinished_import_is_named_and_not_counted(study, cli):
    paper = Paper("new")
    with connect(study) as store, batches.begin(store, "outputs", "more.jsonl") as batch:
        papers.add(store, [paper], batch.id)
        outputs.add(store, [listed(paper, ["A."])], batch.id)
        scores.put(store, [Score(outputs_of(study)[0].key, "own", 1.0)], batch.id)
        said = lines(cli("status", study))
    assert {
        "Papers 12",
        "Scores none",
        "Unfinished an import of more.jsonl, which is not counted here",
    } <= set(said)


def test_the_next_step_follows_the_study(study, cli, tmp_path):
    def step(path=study, name="lead"):
        return cli("status", path, "--as", name).stderr.splitlines()[-1].replace(str(path), "STUDY")

    schema.create(tmp_path / "empty.db").close()
    assert step(tmp_path / "empty.db") == "Next: sciread import outputs STUDY FILE"
    assert step() == "Next: sciread annotate STUDY"
    cli("assign", study, "--annotators", "ana,ben")
    assert step(name="ben") == "Next: sciread annotate STUDY --as ben"
    for name in ("ana", "ben"):
        finish(study, name, outputs_of(study))
    assert step(name="ben") == "Next: sciread score STUDY"
    with connect(study) as store:
        scores.put(store, [Score(outputs_of(study)[0].key, "rouge1", 0.5)])
    assert step() == "Next: sciread report STUDY"


def test_a_blind_study_names_no_system_and_names_stay_text(study, cli):
    cli("assign", study, "--annotators", "[b]\x1b[2J,李", "--blind")
    said = cli("status", study).stdout
    assert "alpha" not in said
    assert "\x1b" not in said
    assert "[b]" in said


def test_outputs_that_came_after_the_deal_call_for_another(study, cli):
    cli("assign", study, "--annotators", "ana,ben")
    finish(study, "ben", outputs_of(study)[:1])
    cli("assign", study, "--set-aside", "ben")
    with connect(study) as store:
        outputs.add(store, [listed(next(papers.stream(store)), ["Late."], "gamma")])
    said = cli("status", study)
    assert {"Assigned 24 of 25 outputs", "Labels 2 set aside"} <= set(lines(said))
    assert "sciread assign" in said.stderr
    cli("assign", study)
    assert "sciread assign" not in cli("status", study).stderr
    assert "Assigned 25 of 25 outputs" in lines(cli("status", study))


def disputed(path, adjudicator=""):
    with connect(path) as store:
        return list(inventory.disputed_places(store, adjudicator))


def test_pairs_are_counted_and_an_unasked_tie_is_nobodys_answer(pair_study, cli):
    ask(pair_study, WHY)
    cli("assign", pair_study, "--annotators", "ana,ben", "--pairs", 2)
    own = pairs_of(pair_study, "ana")
    compare(pair_study, "ana", own[:3], seconds=20)
    compare(pair_study, "ana", own[3:4], "Tie", shown=EQUAL_TEXTS)
    said = lines(cli("status", pair_study))
    assert {
        "Pairs 36, of which 12 assigned",
        "Protocol preference: better (pair), why (pair, free text)",
        "Labels 3 independent, 1 tied unasked",
        "Annotator Pairs Progress Labels Pace Left",
        "ana 4 of 12 ━━━━········ 3 20 s each 3 min",
    } <= set(said)


def test_points_are_counted_as_fixed_or_as_the_fields_give_them(study, cli, monkeypatch):
    made = outputs_of(study)
    ask(study, COVERED, FAULTS, BETTER)
    set_points(study, made[0], "One.", "Two.", "Three.")
    answer(study, label(made[0], 0, "ana", "Covered", "covered", point=1))
    set_points(study, made[0], "One.")
    with connect(study) as store:
        papers.update(store, made[2].paper, {"reference": ()})
    said = lines(cli("status", study))
    assert "Points 13, for 22 of 24 outputs" in said
    assert "Protocol support: support, covered (point), faults (several options), better (pair)" in said
    assert said[-2].startswith("Annotator Items") and said[-1].startswith("ana 0 of 36")
    monkeypatch.setattr(status, "_MAX_UNFIXED_POINT_LISTS", 3)
    assert "Points for 22 of 24 outputs" in lines(cli("status", study))


def test_the_next_step_of_a_study_with_no_pair_or_no_point_is_an_import(tmp_path, cli):
    paper = Paper("p", abstract="We prune.")
    for protocol, step in (("preference", "import outputs"), ("coverage", "import papers")):
        path = make_study(tmp_path / f"{protocol}.db", [paper], [listed(paper, ["A."])], protocol=protocol)
        assert f"Next: sciread {step}" in cli("status", path).stderr


def test_a_study_of_pairs_is_finished_then_adjudicated_then_reported(pair_study, cli):
    def step():
        return cli("status", pair_study, "--as", "lead").stderr.replace(str(pair_study), "STUDY").splitlines()

    cli("assign", pair_study, "--annotators", "ana,ben", "--pairs", 1)
    own = pairs_of(pair_study, "ana")
    compare(pair_study, "ana", own, "A")
    compare(pair_study, "ben", own[:1], "B")
    remark, command = step()
    assert remark.startswith("Not finished yet: ben.") and "review --disagreements" in remark
    assert command == "Next: sciread annotate STUDY --as ben"
    compare(pair_study, "ben", own[1:], "A")
    assert step()[-1] == "Next: sciread review STUDY --disagreements"
    compare(pair_study, "lead", own[:1], "A", kind="adjudication")
    assert step() == ["Next: sciread report STUDY"]


def test_votes_from_a_file_are_not_waited_for(pair_study, cli):
    a, b = outputs_of(pair_study)[:2]
    answer(pair_study, vote(a, b, "ana", "A"))
    assert "Next: sciread report" in cli("status", pair_study, "--as", "lead").stderr
    answer(pair_study, vote(a, b, "ben", "B"))
    assert "Next: sciread review" in cli("status", pair_study, "--as", "lead").stderr


def test_unfinished_work_on_points_comes_before_the_results(study, cli):
    ask(study, COVERED)
    cli("assign", study, "--annotators", "ana,ben")
    finish(study, "ana", outputs_of(study)[:1])
    assert cli("status", study, "--as", "lead").stderr.endswith("--as ana\n")


def test_a_question_about_single_outputs_after_the_deal_of_pairs_calls_for_another(pair_study, cli):
    cli("assign", pair_study, "--annotators", "ana", "--pairs", 1)
    ask(pair_study, FAULTS)
    assert "Next: sciread assign" in cli("status", pair_study).stderr
    cli("assign", pair_study)
    said = cli("status", pair_study)
    assert "Next: sciread annotate" in said.stderr and lines(said)[-1].startswith("ana 0 of 30")


def test_a_pair_is_one_place_of_dispute_on_either_sides(pair_study, cli):
    ask(pair_study, WHY)
    a, b, c, d, e, f = outputs_of(pair_study)[:6]
    answer(
        pair_study,
        *(vote(a, b, "ana", "A"), vote(b, a, "ben", "B"), vote(a, c, "ana", "Tie"), vote(c, a, "ben", "Tie")),
        *(vote(a, b, "ana", "Short.", "why"), vote(a, b, "ben", "Long.", "why")),
        *(vote(a, d, "ana", "A"), vote(d, a, "ana", "A")),
        *(vote(b, c, "ana", "Tie", shown=EQUAL_TEXTS), vote(b, c, "ben", "A")),
        *(vote(c, d, "ana", "A"), vote(d, c, "ben", "A"), vote(e, f, "ana", "A"), vote(e, f, "ben", "Tie")),
    )
    places = [Place(Unit(x.key, other=y.key).either_way, "better") for x, y in ((c, d), (e, f))]
    assert sorted(disputed(pair_study)) == sorted(places)
    assert "Disputed 2 units not adjudicated" in lines(cli("status", pair_study))
    answer(pair_study, vote(f, e, "lead", "B", kind="adjudication"))
    assert disputed(pair_study) == disputed(pair_study, "cat") == places[:1]
    assert len(disputed(pair_study, "lead")) == 2
    cli("assign", pair_study, "--set-aside", "ben")
    assert disputed(pair_study) == []


def test_points_and_sets_of_options_are_disputed_but_not_free_text_or_a_renamed_option(study):
    first, second = outputs_of(study)[:2]
    renamed = replace(FAULTS, options=("Long", *FAULTS.options[1:]), former={"Wordy": "Long"})
    ask(study, COVERED, renamed, MEND)
    set_points(study, first, "One.", "Two.")
    given = {
        (0, "covered", 1): ("Missing", "Covered"),
        (0, "covered", 2): ("Partly", "Partly"),
        (0, "mend", 0): ("Cut.", "Add."),
        (0, "faults", 0): (
            FAULTS.value_of(["Wordy", "Off topic"]),
            FAULTS.value_of(["Long", "Off topic"]),
        ),
        (1, "faults", 0): ("[]", '["Long"]'),
    }
    for (index, question, point), values in given.items():
        output = (first, second)[index]
        answer(
            study,
            *(label(output, 0, who, v, question, point=point) for who, v in zip("xy", values, strict=True)),
        )
    assert disputed(study) == [Place(Unit(first.key, point=1), "covered"), Place(Unit(second.key), "faults")]
