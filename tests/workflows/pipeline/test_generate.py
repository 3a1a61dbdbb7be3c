import hashlib
import json
import re

import pytest

from sciread.conversation import ChatSettings
from sciread.generation.recipes import STRATEGIES, GenerateOptions
from sciread.generation.writing import split_plan
from sciread.records.papers import Work
from sciread.records.scope import EVERYTHING
from sciread.workflows.pipeline import generate as workflow
from sciread.workflows.study import connect, protocol_of
from tests.support.chat_servers import Http, completion
from tests.support.marked_papers import outputs_in, paper, study_of


@pytest.fixture
def study(tmp_path):
    return study_of(tmp_path, paper(1))


@pytest.fixture
def generate(cli, mock_chat):
    return lambda study, *more, code=0: cli("generate", study, *mock_chat.options, *more, code=code)


def test_an_output_records_how_it_was_made(generate, mock_chat, study):
    mock_chat.answer = "<think>Plan.</think>Pruning matters. It is cheap (Lee, 2020)."
    result = generate(study)
    (output,), (body,) = outputs_in(study), mock_chat.requests
    assert (output.system, output.task, output.inputs) == (
        "mock/elaborate",
        "introduction",
        ("title", "abstract", "related"),
    )
    assert [output.claim_text(number) for number in (1, 2)] == [
        "Pruning matters.",
        "It is cheap (Lee, 2020).",
    ]
    assert output.extra == {"model": "mock", "strategy": "elaborate", "prompt_inputs": "related"}
    made = output.generation
    assert (
        made["prompt"] == body["messages"][1]["content"] and "four paragraphs of 100 to 150" in made["prompt"]
    )
    assert made["settings"] == {"max_tokens": 1536, "temperature": 0.7, "top_p": 0.95, "seed": 0}
    assert (made["reasoning"], made["finish_reason"], made["truncation"]) == ("Plan.", "stop", None)
    assert "Wrote 1 output" in result.stdout and "1 request answered" in result.stderr
    with connect(study) as store:
        assert protocol_of(store).name == "introduction"


def test_progress_has_its_total_before_the_first_request(mock_chat, study):
    steps = []

    def progress(done, total):
        steps.append((done, total, len(mock_chat.requests)))

    workflow.generate(
        study, EVERYTHING, GenerateOptions(), ChatSettings(mock_chat.url, ("mock",)), print, progress
    )
    assert steps == [(0, 1, 0), (1, 1, 1)]


def test_each_choice_of_inputs_shows_just_those(generate, mock_chat, study):
    generate(study, "--inputs", "title,abstract,related,full")
    marks = ("Title1", "Abstract1", "Found work", "Body1", "Opening1")
    shown = {
        output.system: [mark for mark in marks if mark in output.generation["prompt"]]
        for output in outputs_in(study)
    }
    assert shown == {
        "mock/elaborate/title": ["Title1"],
        "mock/elaborate/abstract": ["Title1", "Abstract1"],
        "mock/elaborate": ["Title1", "Abstract1", "Found work"],
        "mock/elaborate/full": ["Title1", "Abstract1", "Body1"],
    }


def test_unresolved_works_and_papers_are_left_out_unless_asked_for(generate, mock_chat, tmp_path):
    study = study_of(tmp_path, paper(1), paper(2, related=(Work("Lost work", resolved=False),)))
    assert "no related paper was resolved" in generate(study).stderr
    (prompt,) = mock_chat.prompts
    related = json.loads(re.search(r"(?s)<related_papers>(.*)</related_papers>", prompt)[1])
    assert related == [
        {"title": "Found work", "authors": ["Ann Lee"], "year": 2020, "abstract": "It prunes heads."},
        {"title": "Bare work", "authors": ["Bo Kim"], "year": 2021},
    ]
    generate(study, "--unresolved", "--tag", "all")
    assert ["Lost work" in prompt for prompt in mock_chat.prompts] == [False, True, True]


def test_all_strategies_and_models_in_one_run_with_examples_held_out(generate, mock_chat, tmp_path):
    study = study_of(tmp_path, *map(paper, range(5)))
    mock_chat.answer = "<introduction>\nText.\n</introduction>"
    generate(study, "--strategy", "all", "--model", "other")
    made = outputs_in(study)
    assert {output.text for output in made} == {"Text."}
    assert {output.system for output in made} == {f"{m}/{s}" for m in ("mock", "other") for s in STRATEGIES}
    assert len(made) == len({json.dumps(body) for body in mock_chat.requests}) == 2 * 7 * 2
    targets = {output.id[:2] for output in made}
    for output in made:
        shots = {"one-shot": 1, "two-shot": 2, "three-shot": 3}.get(output.extra["strategy"], 0)
        openings = {f"p{n}" for n in re.findall(r"Opening(\d)", output.generation["prompt"])}
        assert openings == set(output.generation["examples"]) and len(openings) == shots
        assert openings.isdisjoint(targets)
    generate(study, "--strategy", "short", "--tag", "later")
    assert {output.id[:2] for output in outputs_in(study)} == targets


def test_examples_come_from_outside_the_targets_where_they_can(generate, tmp_path):
    study = study_of(tmp_path, *map(paper, range(4)))
    generate(study, "--strategy", "3-shot", "--where", "id=p2")
    assert [sorted(output.generation["examples"]) for output in outputs_in(study)] == [["p0", "p1", "p3"]]


def test_the_targets_introduction_gets_in_by_no_side_door(generate, mock_chat, tmp_path):
    copies = paper(1, id="retitled", title="Another name"), paper(1, id="twin", introduction="A first draft.")
    run_on = paper(2, abstract=f"It is short. {paper(2).introduction}")
    study = study_of(tmp_path, paper(1), *copies, run_on, paper(3))
    result = generate(study, "--strategy", "one-shot", "--examples", "p1")
    assert [output.id for output in outputs_in(study)] == ["p3-introduction-mock/one-shot"]
    assert len(mock_chat.requests) == 1 and "left out (2), its own introduction" in result.stderr


def test_summaries_are_greedy_with_the_papers_caps_under_one_system(generate, mock_chat, study):
    mock_chat.answer = completion("- One thing.\n- Another", "length")
    result = generate(study, "--task", "abstract,contributions,TLDR")
    made = outputs_in(study)
    assert [(each.system, each.task, each.generation["settings"]["max_tokens"]) for each in made] == [
        ("mock", "abstract", 512),
        ("mock", "contributions", 512),
        ("mock", "tldr", 64),
    ]
    assert {(body["temperature"], body["top_p"]) for body in mock_chat.requests} == {(0, 1)}
    assert all("Body1" in prompt and "Abstract1" not in prompt for prompt in mock_chat.prompts)
    assert made[1].claim_text(2) == "Another" and made[1].generation["finish_reason"] == "length"
    assert "cut off at the token cap (see --max-tokens): 3" in result.stderr


def test_a_long_text_loses_its_middle_and_the_output_says_so(generate, mock_chat, tmp_path):
    study = study_of(
        tmp_path, paper(1, source="FRONT " + "word " * 3000 + "MIDDLE " + "word " * 3000 + "BACK")
    )
    generate(study, "--task", "tldr", "--context", "1000")
    (body,), made = mock_chat.requests, outputs_in(study)[0].generation
    sent = body["messages"][1]["content"]
    assert "FRONT" in sent and "BACK" in sent and "MIDDLE" not in sent
    assert made["truncation"] == {"of": ["source"], "share_kept": pytest.approx(0.13, abs=0.02)}
    assert len(made["prompt"]) < 800 and made["prompt_sha256"] == hashlib.sha256(sent.encode()).hexdigest()


def test_too_many_related_papers_lose_abstract_text_and_stay_json(generate, mock_chat, tmp_path):
    related = tuple(Work(f"Work {number}", "Long text. " * 200) for number in range(8))
    generate(study_of(tmp_path, paper(1, related=related)), "--context", "1500", "--max-tokens", "200")
    sent = json.loads(re.search(r"(?s)<related_papers>(.*)</related_papers>", mock_chat.prompts[0])[1])
    assert [work["title"] for work in sent] == [work.title for work in related]
    assert all(100 < len(work["abstract"]) < 600 for work in sent)


def test_long_examples_are_cut_too_and_the_output_says_so(generate, mock_chat, tmp_path):
    example = paper(2, introduction="FRONT " + "word " * 3000 + "BACK")
    titles = tuple(Work(f"Found work {number}, which has no abstract to cut") for number in range(50))
    study = study_of(tmp_path, paper(1, related=titles), example)
    generate(study, "--strategy", "one-shot", "--examples", "p2", "--context", "3000")
    (prompt,) = mock_chat.prompts
    assert all(mark in prompt for mark in ("FRONT", "BACK", "Found work", "Abstract1"))
    assert outputs_in(study)[0].generation["truncation"]["of"] == ["related", "examples"]


def test_the_record_survives_export_and_import(cli, generate, study, tmp_path):
    generate(study)
    cli("export", "outputs", study, "-o", tmp_path / "outputs.jsonl")
    cli("import", "outputs", tmp_path / "copy.db", tmp_path / "outputs.jsonl")
    (made,), (copy,) = outputs_in(study), outputs_in(tmp_path / "copy.db")
    assert (copy.generation, copy.inputs, copy.extra) == (made.generation, made.inputs, made.extra)


@pytest.mark.parametrize(
    "reply",
    [
        "<reasoning>Plan.</reasoning>\n<introduction>Text.</introduction>\nHope it helps!",
        "<reasoning>Plan.\n<introduction>Text.",
        "<reasoning>Plan.</reasoning>\n\nText.",
        "Plan.</reasoning>Text.",
        "Plan.\n\n**Final Introduction:**\n\nText.",
    ],
)
def test_autocot_reasoning_is_kept_apart(reply):
    assert split_plan(reply) == ("Plan.", "Text.")


@pytest.mark.parametrize(
    "answer",
    [
        completion(None, refusal="No."),
        completion("<reasoning>First I", "length"),
        completion("<reasoning>Done.</reasoning>"),
        completion("", "length", reasoning="Hm"),
        Http(503),
    ],
)
def test_a_bad_reply_is_never_an_output(generate, mock_chat, study, answer):
    mock_chat.answer = answer
    assert "Failed (1)" in generate(study, "--strategy", "autocot", code=1).stderr
    assert outputs_in(study) == []
    mock_chat.answer = "Text."
    assert "marked no reasoning" in generate(study, "--strategy", "autocot", "--retry-failed").stderr


def test_a_second_run_asks_nothing_and_a_changed_set_up_needs_a_name(generate, mock_chat, study):
    generate(study)
    assert "Wrote 0 outputs; 1 were there" in generate(study).stdout
    assert "--tag" in generate(study, "--seed", "1", code=1).stderr
    assert len(mock_chat.requests) == 1
    generate(study, "--seed", "1", "--tag", "s1")
    assert [output.system for output in outputs_in(study)] == ["mock/elaborate", "mock/elaborate/s1"]


def test_a_dry_run_needs_no_endpoint_and_changes_nothing(cli, tmp_path):
    study = study_of(tmp_path, paper(1), paper(2), paper(3))
    before = study.read_bytes()
    result = cli("generate", study, "--dry-run", "--strategy", "short,one-shot", "--protocol", "sciig")
    assert re.search(r"4 requests with about [\d,]+ tokens in and at most 6,144 out", result.stderr)
    assert study.read_bytes() == before


def test_users_replace_and_add_prompts(cli, generate, mock_chat, study, tmp_path):
    folder = tmp_path / "prompts"
    cli("generate", "--copy-prompts", folder)
    (folder / "short.txt").write_text("\ufeffMine: {paper} Use \\cite{key}.\r\n")
    (folder / "Plain_Words.txt").write_text("Simply: {paper}")
    cli("generate", "--copy-prompts", folder)
    generate(study, "--prompts", folder, "--strategy", "short,plain_words,medium")
    assert [output.generation["prompt"][:7] for output in outputs_in(study)] == [
        "Mine: <",
        "Simply:",
        "<title>",
    ]
    (folder / "short.txt").write_text("{paper} {introduction}")
    assert "short.txt: {introduction} is not known" in generate(study, "--prompts", folder, code=1).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--strategy long", "choose from short"),
        ("--task tldr --strategy short", "--strategy is for"),
        ("--task abstract --inputs abstract", "written from full"),
        ("--strategy two-shot", "the study has 1"),
        ("--strategy one-shot --examples nobody", "no paper with this id"),
        ("--where id=nobody", "No paper matches"),
        ("--prompts nowhere", "no .txt files"),
    ],
)
def test_a_wrong_option_is_refused_before_anything_is_sent(generate, mock_chat, study, arguments, message):
    assert message in generate(study, *arguments.split(), code=1).stderr
    assert not mock_chat.requests
