"""What the commands store when a server breaks off, cuts a prompt, flags an input or refuses a setting."""

import json
from dataclasses import replace

import pytest

from sciread.records.papers import Work
from sciread.store import flags, outputs, scores
from sciread.workflows.study import connect
from tests.services.test_chat_errors import FLAGGED, HALF
from tests.support.builders import listed
from tests.support.chat_servers import completion, error, ollama, prompt_of
from tests.support.marked_papers import outputs_in, paper, papers_in, study_of
from tests.workflows.scoring.test_judge import annotate, stored, study_with

GREEDY, SAMPLED = "prompt 1|greedy|model=mock", "prompt 1|server's temperature|model=mock"


def judging(body):
    keys = body["response_format"]["json_schema"]["schema"]["required"]
    answers = {
        "score": {"rationale": "Good.", "score": 0.9},
        "label": {"quote": "", "label": "unsupported"},
        "citations": {"citations": ["Lee, 2020"]},
    }
    return next((answers[key] for key in keys if key in answers), None) or annotate(body)


def one_of_the_two(body):
    if "temperature" in body and "top_p" in body:
        return error(400, "`temperature` and `top_p` cannot both be specified for this model.")
    return judging(body) if "response_format" in body else "Hello."


def no_temperature(body):
    return error(400, "Unsupported value: 'temperature'") if "temperature" in body else judging(body)


def signed(study):
    """The study's values by metric and signature, each of which must be declared."""
    with connect(study) as store:
        found = {(each.metric, each.signature): each.value for each in scores.stream(store)}
        assert set(found) == set(scores.measures(store))
    return found


def test_half_a_sentence_and_a_flagged_input_fail_alone_and_are_asked_again(cli, mock_chat, tmp_path):
    study = study_of(tmp_path, *map(paper, (1, 2, 3)))
    faults = {"Title1": completion(HALF, "error"), "Title2": FLAGGED}
    mock_chat.answer = lambda body: next((v for k, v in faults.items() if k in prompt_of(body)), "Hello.")
    told = cli("generate", study, *mock_chat.options).stderr
    assert "broke off (finish_reason: error)" in told and "input was flagged" in told
    assert len(outputs_in(study)) == 1 and HALF.encode() not in study.read_bytes()
    faults.clear()
    cli("generate", study, *mock_chat.options)
    assert [each.text for each in outputs_in(study)] == ["Hello."] * 3


def test_a_broken_output_of_an_old_study_is_named(cli, mock_chat, tmp_path):
    study = study_of(tmp_path, paper(1))
    old = replace(listed(papers_in(study)[0], [HALF]), id="old", generation={"finish_reason": "abort"})
    with connect(study) as store:
        outputs.add(store, [old])
    assert "replies broke off (1): old." in cli("generate", study, *mock_chat.options).stderr


@pytest.mark.parametrize("too_long", ["halves", "refuses"])
def test_ollama_writes_from_25_related_works(cli, mock_chat, tmp_path, too_long):
    abstract = "We prune the heads of a model and measure what is lost. " * 22
    works = tuple(Work(f"Work{n} on pruning", abstract, ("Ann Lee", "Bo Kim"), 2020) for n in range(25))
    study = study_of(tmp_path, paper(1, related=works), paper(2, related=works))
    mock_chat.answer = ollama(too_long=too_long)
    told = cli("generate", study, *mock_chat.options).stderr
    assert "OLLAMA_CONTEXT_LENGTH" in told and "shortened to fit the context: 2" in told
    for output in outputs_in(study):
        made = output.generation
        assert output.text == "Whole." and made["prompt"].count(" on pruning") == 26
        assert made["truncation"]["of"] == ["related"] and 0.15 < made["truncation"]["share_kept"] < 0.4


@pytest.mark.parametrize("command", [("score", "--metrics", "judge_narrative"), ("flag", "--using", "judge")])
def test_a_judge_that_breaks_off_gives_nothing_and_no_credit_stops_it(cli, mock_chat, tmp_path, command):
    study = study_with(tmp_path)
    mock_chat.answer = lambda body: completion(json.dumps(judging(body)), "abort")
    cli(command[0], study, *command[1:], *mock_chat.options)
    assert set(signed(study).values()) == {None}
    mock_chat.answer = error(400, "Your credit balance is too low")
    assert "no credit left" in cli(command[0], study, *command[1:], *mock_chat.options, code=1).stderr


def test_of_temperature_and_top_p_the_temperature_is_kept(cli, mock_chat, tmp_path):
    mock_chat.answer, study = one_of_the_two, study_with(tmp_path)
    cli("score", study, "--metrics", "judge_narrative", *mock_chat.options)
    assert signed(study) == {("judge_narrative", GREEDY): 0.9} and mock_chat.requests[-1]["temperature"] == 0
    cli("generate", study, *mock_chat.options)
    assert outputs_in(study)[-1].generation["settings"] == {"max_tokens": 1536, "temperature": 0.7, "seed": 0}


def test_scores_and_labels_at_the_servers_temperature_say_so(cli, mock_chat, tmp_path):
    study = study_with(tmp_path)
    command = ("score", study, "--metrics", "judge_narrative,citation_recall_chat,judge_protocol")
    mock_chat.answer = error(400, "odd")
    cli(*command, *mock_chat.options)
    mock_chat.answer = no_temperature
    cli(*command, *mock_chat.options)
    expected = {
        ("judge_narrative", SAMPLED): 0.9,
        ("citation_recall_chat", "parsed by chat|server's temperature|model=mock"): 0.5,
    }
    assert signed(study) == expected
    labels = [each for each in stored(study) if each.kind == "model"]
    assert [each.shown for each in labels] == ["abstract and related papers, at the server's temperature"] * 2
    again = cli(*command, *mock_chat.options)
    assert "Chat:" not in again.stderr and signed(study) == expected
    methods = " ".join(cli("report", study, "--sections", "methods").stdout.split())
    assert "For 2 labels the server refused temperature 0" in methods and "greedy" not in methods


def test_an_output_without_a_score_makes_no_greedy_column(cli, mock_chat, tmp_path):
    mock_chat.answer, study = no_temperature, study_with(tmp_path)
    with connect(study) as store:
        outputs.add(store, [replace(listed(papers_in(study)[0], []), id="empty")])
    cli("score", study, "--metrics", "judge_narrative", *mock_chat.options)
    assert set(signed(study)) == {("judge_narrative", SAMPLED)}


def test_flags_at_the_servers_temperature_say_so_and_are_kept(cli, mock_chat, tmp_path):
    mock_chat.answer, study = no_temperature, study_with(tmp_path)
    cli("flag", study, "--using", "judge", *mock_chat.options)
    with connect(study) as store:
        (signature,) = flags.signatures_in_use(store)
    assert signature.endswith("judge=mock|judge at the server's temperature")
    assert {each for _, each in signed(study)} == {signature}
    assert "Kept the flags of 1" in cli("flag", study, "--using", "judge", *mock_chat.options).stdout


def test_an_old_studys_score_that_was_wrongly_signed_greedy(cli, mock_chat, tmp_path):
    mock_chat.answer, study = judging, study_with(tmp_path)
    command = ("score", study, "--metrics", "judge_narrative", *mock_chat.options)
    cli(*command)
    with connect(study) as store:
        store.execute("UPDATE cache SET reply = json_remove(reply, '$.context', '$.settings.temperature')")
    assert "No longer signed greedy: 1 score" in cli(*command).stderr
    assert signed(study) == {("judge_narrative", SAMPLED): 0.9} and len(mock_chat.requests) == 1
    mock_chat.answer = {"rationale": "Fair.", "score": 0.5}
    cli(*command, "--retry-failed")
    assert signed(study) == {("judge_narrative", GREEDY): 0.5}
