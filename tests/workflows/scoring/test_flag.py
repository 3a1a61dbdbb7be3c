import json
from dataclasses import replace

import pytest

from sciread.flags.judge import find_quotation
from sciread.records.papers import Paper
from sciread.text.sources import SourcePart
from tests.support.builders import listed, make_study
from tests.support.chat_servers import Http, prompt_of

COSTS = "Removing half of the experts costs 1.2 points of accuracy."
PAPER = Paper("p", title="Pruning", abstract=f"We study sparse experts. {COSTS} Code is public.")
SOUND, WRONG = "Removing half the experts costs 1.2 points.", "Removing half the experts costs 2.1 points."


@pytest.fixture
def study(tmp_path):
    return make_study(tmp_path / "s.db", [PAPER], [listed(PAPER, [SOUND, WRONG])])


@pytest.fixture
def exported(cli):
    return lambda kind, study: [json.loads(line) for line in cli("export", kind, study).stdout.splitlines()]


def test_flags_and_scores_are_stored_and_no_label(cli, exported, study):
    run = cli("flag", study)
    assert "Flagged 1 of 2 claims in 1 output" in run.stdout and "sciread review" in run.stderr
    sound, wrong = exported("flags", study)
    assert (sound["flagged"], wrong["flagged"], wrong["claim"], wrong["text"]) == (False, True, 2, WRONG)
    assert wrong["reasons"] == ["2.1 is not in the source; it has 1.2"]
    assert len(wrong["evidence"]) >= 3
    assert wrong["evidence"][0] == {"field": "abstract", "start": 25, "end": 25 + len(COSTS), "text": COSTS}
    assert {row["metric"]: row["value"] for row in exported("scores", study)} == pytest.approx(
        {"risk_mean": (sound["risk"] + wrong["risk"]) / 2, "risk_max": wrong["risk"]}
    )
    assert exported("labels", study) == []


def test_a_rerun_does_only_what_is_missing_or_outdated(cli, exported, study, tmp_path):
    cli("flag", study)
    assert cli("flag", study).stdout.startswith("Kept the flags of 1 output")
    assert cli("flag", study, "--redo").stdout.startswith("Flagged 1 of 2")
    full = tmp_path / "papers.jsonl"
    full.write_text(json.dumps({"id": "p", "source": f"In a second run: {WRONG}"}))
    cli("import", "papers", study, full)
    assert cli("flag", study).stdout.startswith("Flagged 0 of 2")


def test_an_empty_source_or_output_has_no_risk(cli, exported, tmp_path):
    bare = Paper("bare")
    study = make_study(tmp_path / "s.db", [bare, PAPER], [listed(bare, [SOUND]), listed(PAPER, [])])
    assert "Could not check 1 claim: the source is empty." in cli("flag", study).stdout
    assert {(row["value"], row["note"]) for row in exported("scores", study)} == {
        (None, "could not check: the source is empty"),
        (None, "the output has no claims"),
    }
    assert "Kept the flags of 2 outputs" in cli("flag", study).stdout


def test_workers_give_the_same_flags(cli, exported, tmp_path, monkeypatch):
    monkeypatch.setattr("sciread.workflows.scoring.flag._MIN_CHUNK_CHARS", 5000)
    papers = [
        replace(PAPER, id=f"p{n}", key=f"{n:024}", source=f"We ran {n + 20} trials.") for n in range(15)
    ]
    claims = [WRONG, "They ran 27 trials."]
    outputs = [listed(paper, claims, task=task) for paper in papers for task in ("tldr", "abstract")]
    study = make_study(tmp_path / "s.db", papers, outputs)
    cli("flag", study, "--where", "task=tldr")
    assert len(exported("flags", study)) == 30
    cli("flag", study, "--workers", 2)
    together = exported("flags", study)
    assert [row["output"] for row in together if not row["flagged"]] == ["p7-tldr-a", "p7-abstract-a"]
    cli("flag", study, "--workers", 1, "--redo")
    assert exported("flags", study) == together


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--using", "magic"], "choose among checks, embeddings, nli, judge"),
        (["--nli-model", "other"], "no effect without --using nli"),
        (["--using", "nli"], 'pip install ".[models]"'),
        (["--using", "judge"], "--endpoint"),
    ],
)
def test_refusals_say_what_mends_them(cli, study, monkeypatch, options, message):
    monkeypatch.setattr("sciread.models.loading.installed", lambda: False)
    assert message in cli("flag", study, *options, code=1).stderr


def test_the_judge_is_held_to_a_real_quotation(cli, exported, study, mock_chat):
    cli("flag", study)
    before = exported("flags", study)
    mock_chat.answer = lambda body: (
        {"label": "supported", "quote": "It costs 2.1 points."}
        if WRONG in prompt_of(body)
        else {"label": "unsupported", "quote": "code is  public"}
    )
    cli("flag", study, "--using", "judge", *mock_chat.options)
    doubted, vouched = exported("flags", study)
    assert doubted["flagged"] and doubted["reasons"] == ["the judge says unsupported: “Code is public”"]
    assert doubted["evidence"][0]["text"] == "Code is public."
    assert vouched["risk"] == before[1]["risk"]
    assert "its quotation is not in the source and was discarded" in vouched["reasons"][-1]
    assert len(exported("scores", study)) == 2
    assert "Kept the flags of 1 output (checks,judge)" in cli("flag", study).stdout


def test_a_claim_that_the_judge_did_not_answer_is_asked_again(cli, exported, study, mock_chat):
    supported = {"label": "supported", "quote": COSTS}
    mock_chat.answer = lambda body: Http(500, "down") if WRONG in prompt_of(body) else supported
    assert "no answer for 1 claim" in cli("flag", study, "--using", "judge", *mock_chat.options).stderr
    assert {row["value"] for row in exported("scores", study)} == {None}
    mock_chat.answer, asked = supported, len(mock_chat.requests)
    cli("flag", study, "--using", "judge", "--retry-failed", *mock_chat.options)
    assert len(mock_chat.requests) == asked + 1
    assert None not in {row["value"] for row in exported("scores", study)}


@pytest.mark.parametrize(
    ("quotation", "found"),
    [
        ("“the Loss is -1.25,  or 12%”", "The loss is -1.25, or 12%"),
        ("The loss is 1.25", None),
        ("The loss is -1.2", None),
        ("The loss is -1.25, or 21%", None),
        ("he loss is", None),
        ("loss", None),
    ],
)
def test_quotations(quotation, found):
    passage = find_quotation(quotation, [SourcePart("source", "We ran it. The loss is -1.25, or 12% less.")])
    assert (passage and passage.text) == found


@pytest.mark.full
def test_an_entailment_model_finds_what_the_words_hide(cli, exported, tmp_path, monkeypatch):
    paper = Paper("p", abstract="The teacher model corrects the student model. Code is public. It is small.")
    claims = ["Corrections are made to the student by the teacher.", "The code is kept secret."]
    study = make_study(tmp_path / "s.db", [paper], [listed(paper, claims)])
    options = ("--using", "nli", "--nli-model", "cross-encoder/nli-MiniLM2-L6-H768")
    cli("flag", study)
    before = exported("flags", study)
    cli("flag", study, *options)
    sound, wrong = after = exported("flags", study)
    assert sound["risk"] < before[0]["risk"] and not sound["flagged"]
    assert wrong["risk"] > before[1]["risk"] and wrong["flagged"]
    assert any("the evidence contradicts this" in reason for reason in wrong["reasons"])
    assert wrong["evidence"][0]["text"] == "Code is public."
    monkeypatch.setattr(
        "sciread.models.fact_checkers.fact_checker", lambda _: pytest.fail("it was asked again")
    )
    cli("flag", study, *options, "--redo")
    assert exported("flags", study) == after


@pytest.mark.full
def test_the_model_takes_the_riskiest_claims_first_and_a_stop_loses_none(
    cli, exported, tmp_path, monkeypatch
):
    from sciread.models.fact_checkers import FactChecker

    sound = [f"Removing half the experts {verb} 1.2 points." for verb in ("costs", "takes", "loses")]
    wrong = [f"Removing half the experts costs {n}.5 points." for n in range(3, 7)]
    outputs = [listed(PAPER, [*sound, *wrong[:2]]), listed(PAPER, wrong[2:], task="tldr")]
    study = make_study(tmp_path / "s.db", [PAPER], outputs)
    options = ("--using", "nli", "--nli-model", "cross-encoder/nli-MiniLM2-L6-H768")
    check, asked = FactChecker.check, []

    def stop_at_the_second_batch(checker, pairs):
        asked.append([claim for _, claim in pairs])
        if len(asked) == 2:
            raise KeyboardInterrupt
        return check(checker, pairs)

    def weighed():
        return {row["text"]: "nli=" in row["signature"] for row in exported("flags", study)}

    monkeypatch.setattr(FactChecker, "check", stop_at_the_second_batch)
    assert "the same command goes on" in cli("flag", study, *options, code=130).stderr
    assert weighed() == dict.fromkeys(sound, False) | dict.fromkeys(wrong, True)
    scored = {row["output"]: "nli=" in row["signature"] for row in exported("scores", study)}
    assert scored == {outputs[0].id: False, outputs[1].id: True}
    assert "Kept the flags of 2 outputs" in cli("flag", study).stdout
    cli("flag", study, *options)
    assert all(weighed().values()) and sorted(claim for batch in asked[2:] for claim in batch) == sorted(
        sound
    )
    assert len(exported("scores", study)) == 4


@pytest.mark.full
def test_the_thorough_model_is_the_default_on_a_gpu_unless_the_study_has_used_the_other(study, monkeypatch):
    from sciread.flags.nli import MODELS
    from sciread.workflows.scoring.entailment import choose_model
    from sciread.workflows.scoring.flag import FlagOptions, flag_study
    from sciread.workflows.study import connect

    def chosen(device, asked=""):
        with monkeypatch.context() as patch, connect(study) as store:
            patch.setattr("sciread.models.loading.device", lambda: device)
            return choose_model(store, asked)

    assert [chosen("cpu"), chosen("cuda")] == [MODELS["standard"], MODELS["thorough"]]
    flag_study(study, FlagOptions(["nli"], nli_model="standard"), print)
    assert [chosen("cuda"), chosen("cpu", "Thorough")] == [MODELS["standard"], MODELS["thorough"]]
