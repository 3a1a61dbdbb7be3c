from sciread.records.flags import Flag
from sciread.records.papers import Paper
from sciread.records.scores import Score
from sciread.store import batches, flags, outputs, papers, schema, scores
from sciread.workflows.study import connect
from tests.support.builders import label, listed
from tests.workflows.team.conftest import answer, finish, outputs_of


def lines(result):
    return [" ".join(line.split()) for line in result.stdout.splitlines()]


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
