"""`score` and `flag` on outputs with reasoning, tokens, markup and reference lists."""

import json
from dataclasses import replace

import pytest

from sciread.metrics.base import SET_ASIDE
from sciread.records.papers import Paper, Work
from sciread.store import outputs, scores
from sciread.workflows.study import connect
from tests.metrics.helpers import output_of, stored
from tests.support.builders import make_study
from tests.support.chat_servers import prompt_of

ANSWER = "Frost split nine tiles. Salt split none."
THOUGHT = f"<think>\nPerhaps it was eleven slates.\n</think>\n\n{ANSWER}"
WORK = Work("Frost damage in clay tiles", "Frost splits tiles.", ("Ann Lee",), 2020)
PAPER = Paper("p", source=ANSWER, reference=(ANSWER,), related=(WORK,))
LISTED = (
    "Frost split:\n\n- **nine** tiles [1]\n- no slates\n\n## References\n\n"
    "[1] Orr, G. (2022). Zinc coatings against urban lichen. Roof Letters."
)


def study_of(folder, *texts, paper=PAPER):
    return make_study(
        folder / "s.db", [paper], [output_of(paper, text, f"s{n}") for n, text in enumerate(texts)]
    )


def of_metric(study, name):
    return [score for score in stored(study) if score.metric == name]


def exported(cli, kind, study):
    return [json.loads(line) for line in cli("export", kind, study).stdout.splitlines()]


@pytest.mark.parametrize("name", ["thinking", "tokens"])
def test_the_small_inputs_score_as_their_answers(cli, shared, tmp_path, name):
    cli("import", "outputs", study := tmp_path / "s.db", shared / "cases" / "text" / f"{name}.jsonl")
    cli("score", study)
    assert {score.value for score in of_metric(study, "rouge1")} == {1.0}


def test_no_metric_reads_reasoning_or_tokens(cli, tmp_path, plugin, mock_chat):
    study = study_of(tmp_path, ANSWER, THOUGHT, f"<pad> {ANSWER}</s>")
    mock_chat.answer = lambda body: {
        "rationale": "Fine.",
        "score": 0.5 if "<think>" in prompt_of(body) else 1,
    }
    cli("score", study, "--metrics", "default,shared_words,judge_narrative", *mock_chat.options)
    found = {(score.metric, score.value, score.signature) for score in stored(study)}
    assert len(found) == len({metric for metric, _, _ in found}) == 10
    assert all(value is not None and signature.endswith(SET_ASIDE) for _, value, signature in found)


def test_a_token_between_sentences_is_a_line_break_also_in_the_reference(cli, tmp_path):
    paper = replace(PAPER, reference=("Frost split nine tiles.<n>Salt did nothing.",))
    study = study_of(tmp_path, "Salt did nothing.<n>Frost split nine tiles.", paper=paper)
    cli("score", study)
    assert of_metric(study, "rougeL")[0].value < of_metric(study, "rougeLsum")[0].value == 1


def test_an_output_that_is_only_reasoning_is_empty_and_says_so(cli, tmp_path):
    study = study_of(tmp_path, "<think>Was it nine tiles")
    cli("score", study)
    cli("flag", study)
    assert {score.note for score in stored(study)} == {"the output is empty but for reasoning or tokens"}
    assert {score.metric: score.value for score in stored(study) if score.value is not None} == {"length": 0}


def test_a_later_output_with_reasoning_leaves_one_signature_whatever_the_scope(cli, tmp_path):
    study = study_of(tmp_path, ANSWER, "Salt split tiles.")
    cli("score", study, "--metrics", "rouge1,bleu")
    before = of_metric(study, "rouge1")
    assert not any(SET_ASIDE in score.signature for score in before)
    with connect(study) as store:
        outputs.add(store, [output_of(PAPER, THOUGHT, "late")])
    run = cli("score", study, "--metrics", "rouge1", "--where", "system=late")
    after = of_metric(study, "rouge1")
    assert after[:2] == [replace(score, signature=after[2].signature) for score in before]
    assert after[2].signature.endswith(SET_ASIDE) and "reasoning" not in run.stderr
    assert cli("score", study, "--metrics", "bleu").stdout.splitlines()[1].split() == ["bleu", "1", "2", "0"]
    with connect(study) as store:
        assert [name for name, _ in scores.measures(store)] == ["rouge1", "bleu"]


def test_scores_that_included_reasoning_are_never_mixed_with_new_ones(cli, tmp_path, monkeypatch):
    study = study_of(tmp_path, ANSWER, THOUGHT, THOUGHT)
    with monkeypatch.context() as earlier:
        earlier.setattr("sciread.metrics.base.answer_text", str)
        earlier.setattr("sciread.workflows.scoring.set_aside.sets_aside", lambda store: False)
        cli("score", study, "--metrics", "rouge1,bleu")
    assert min(score.value for score in of_metric(study, "rouge1")) < 1
    told = cli("score", study, "--metrics", "rouge1", "--where", "system=s1").stderr
    assert "Dropped 2 stale scores" in told and "scores of bleu still include reasoning" in told
    assert [score.value for score in of_metric(study, "rouge1")] == [1, 1]
    assert "reasoning" not in cli("score", study, "--metrics", "rouge1").stdout
    assert [score.value for score in of_metric(study, "rouge1")] == [1, 1, 1]
    assert len({score.signature for score in of_metric(study, "rouge1")}) == 1


def test_flags_made_on_raw_markup_are_stale_and_those_of_plain_prose_are_kept(cli, tmp_path, monkeypatch):
    study = study_of(tmp_path, ANSWER, "Frost split [nine tiles](https://example.org/Tiles77).")
    with monkeypatch.context() as earlier:
        earlier.setattr("sciread.text.statements._is_plain_prose", lambda text: True)
        assert "Flagged 1 of 3" in cli("flag", study).stdout
    told = cli("flag", study).stdout
    assert "Flagged 0 of 1" in told and "Kept the flags of 1 output" in told
    assert "Kept the flags of 2 outputs" in cli("flag", study).stdout


def test_stored_evidence_is_the_stored_text(cli, tmp_path):
    paper = replace(PAPER, source=r"Frost split \textbf{nine} tiles.")
    cli("flag", study := study_of(tmp_path, "Frost split nine tiles.", paper=paper))
    assert exported(cli, "flags", study)[0]["evidence"][0]["text"] == paper.source


def test_an_entry_counts_in_no_risk_score_and_is_looked_for_in_the_bibliography(cli, tmp_path):
    text = LISTED.replace(" [1]\n", "\n")
    cli("flag", study := study_of(tmp_path, text))
    *items, entry = exported(cli, "flags", study)
    (worst,) = of_metric(study, "risk_max")
    assert entry["flagged"] and worst.value == max(each["risk"] for each in items) < entry["risk"]
    assert worst.share_read == 1
    (folder := tmp_path / "other").mkdir()
    paper = replace(PAPER, bibliography=(Work("Zinc coatings against urban lichen"),))
    cli("flag", study := study_of(folder, text, paper=paper))
    assert not exported(cli, "flags", study)[-1]["flagged"]


def test_the_judges_get_claims_as_they_are_read_and_no_entry(cli, tmp_path, mock_chat):
    study = study_of(tmp_path, f"<think>Perhaps eleven.</think>\n\n{LISTED}")
    mock_chat.answer = {"label": "partial", "quote": ""}
    cli("flag", study, "--using", "judge", *mock_chat.options)
    assert len(mock_chat.requests) == 2
    mock_chat.answer = {f"claim_{n}": {"reason": "So.", "answer": "Supported"} for n in (1, 2)}
    assert (
        "2 new model labels" in cli("score", study, "--metrics", "judge_protocol", *mock_chat.options).stdout
    )
    prompts = list(map(prompt_of, mock_chat.requests))
    assert sum("Frost split: nine tiles [1]" in each for each in prompts) == 2
    assert not any("eleven" in each for each in prompts)
