"""A protocol's `source` and `contact`, from its file to flags, the judge, packs, merges and the report."""

import json
import shutil

import pytest

from sciread import open_study
from sciread.store import labels, protocols
from sciread.workflows.study import connect
from tests.support.builders import label, listed, make_study
from tests.support.chat_servers import prompt_of
from tests.support.invented import lists, only
from tests.support.marked_papers import outputs_in, paper

QUESTIONS = "questions:\n- {name: support, unit: claim, options: [Unsupported, Partial, Supported]}\n"
IN_BODY, IN_INTRODUCTION = "Body1 ranks the experts by load.", "Opening1 remark1 c1 stands."
WHOLE = "related papers and full text without the introduction"


@pytest.fixture
def study(tmp_path):
    its_paper = paper(1)
    output = listed(its_paper, [IN_BODY, IN_INTRODUCTION], task="introduction", id="o")
    return make_study(tmp_path / "study.db", [its_paper], [output])


@pytest.fixture
def choose(cli, tmp_path):
    def run(study, settings, code=0):
        (tmp_path / "p.yaml").write_text(f"{settings}\n{QUESTIONS}", encoding="utf-8")
        return cli("protocol", study, tmp_path / "p.yaml", code=code)

    return run


def rows(study, kind):
    return list(open_study(study).rows(kind))


def test_the_settings_are_printed_and_stored_only_where_used(cli, study, choose):
    choose(study, "source: Full\ncontact: 'Dr. Öz: oz@example.org'")
    printed = cli("protocol", study).stdout
    assert "source: full" in printed and "Dr. Öz: oz@example.org" in printed
    choose(study, "source: inputs")
    assert "source:" not in cli("protocol", study).stdout
    with connect(study) as store:
        bodies = map(json.loads, store.column("SELECT body FROM protocols ORDER BY revision"))
    assert [len(body.keys() & {"source", "contact"}) for body in bodies] == [0, 2, 0]


@pytest.mark.parametrize(
    ("setting", "message"), [("source: whole", "'inputs' or 'full'"), ("contact: [a, b]", "contact - ")]
)
def test_a_bad_setting_is_refused(study, choose, setting, message):
    assert message in choose(study, setting, code=1).stderr


def test_flags_follow_the_source_and_never_rest_on_the_reference(cli, study, choose):
    cli("flag", study)
    cli("score", study, "--metrics", "compression")
    before, scored = rows(study, "flags"), only(rows(study, "scores"), metric="compression")
    assert [row["flagged"] for row in before] == [True, True]

    run = choose(study, "source: full")
    assert "flags and risk scores of 1 output were dropped" in run.stdout + run.stderr
    assert rows(study, "flags") == [] and rows(study, "scores") == [scored]
    cli("flag", study)
    body, introduction = rows(study, "flags")
    assert (body["flagged"], introduction["flagged"]) == (False, True)
    field, start, end, text = body["evidence"][0].values()
    assert (field, text, paper(1).source[start:end]) == ("source", IN_BODY, IN_BODY)
    assert "Opening1" not in json.dumps([body["evidence"], introduction["evidence"]])
    assert body["signature"].endswith("|source=full")
    assert "Kept the flags of 1 output" in cli("flag", study).stdout
    cli("score", study, "--metrics", "compression")
    assert only(rows(study, "scores"), metric="compression") == scored

    choose(study, "source: inputs")
    cli("flag", study)
    assert rows(study, "flags") == before


@pytest.mark.parametrize(
    ("kind", "row"),
    [
        ("papers", {"id": "p1", "introduction": IN_BODY}),
        ("outputs", {"id": "o", "paper": "p1", "output": [IN_BODY, IN_INTRODUCTION], "reference": IN_BODY}),
    ],
)
def test_a_new_reference_drops_the_flags_that_rest_on_it(cli, study, choose, tmp_path, kind, row):
    choose(study, "source: full")
    cli("flag", study)
    about = {"task": "introduction", "system": "a"} if kind == "outputs" else {}
    (tmp_path / "new.jsonl").write_text(json.dumps(row | about))
    cli("import", kind, study, tmp_path / "new.jsonl")
    assert rows(study, "flags") == rows(study, "scores") == []
    cli("flag", study)
    assert rows(study, "flags")[0]["flagged"]


def test_both_judges_see_what_people_see(cli, study, choose, mock_chat):
    def answer(body):
        keys = body["response_format"]["json_schema"]["schema"]["required"]
        if "label" in keys:
            return {"label": "unsupported", "quote": ""}
        value = "Supported" if "Body1" in prompt_of(body).partition("</source>")[0] else "Unsupported"
        return {key: {"reason": "", "answer": value} for key in keys}

    mock_chat.answer = answer
    cli("score", study, "--metrics", "judge_protocol", *mock_chat.options)
    assert {row["value"] for row in rows(study, "labels")} == {"Unsupported"}
    choose(study, "source: full")
    cli("score", study, "--metrics", "judge_protocol", *mock_chat.options)
    assert {(row["value"], row["shown"]) for row in rows(study, "labels")} == {("Supported", WHOLE)}
    cli("flag", study, "--using", "judge", *mock_chat.options)
    sources = [prompt.partition("</source>")[0] for prompt in mock_chat.prompts[1:]]
    assert len(sources) == 3
    assert all("Body1" in each and "Opening1" not in each and " " * 20 not in each for each in sources)


def test_a_pack_carries_both_and_no_hint_of_the_system(cli, choose, tmp_path):
    its_paper = paper(1)
    output = listed(its_paper, [IN_BODY], task="introduction", inputs=("source",))
    study, pack = make_study(tmp_path / "s.db", [its_paper], [output]), tmp_path / "ana.db"
    choose(study, "source: full\ncontact: Room 4")
    cli("pack", study, "--for", "ana", "-o", pack)
    with connect(pack) as store:
        assert (protocols.current(store).source, protocols.current(store).contact) == ("full", "Room 4")
        labels.append(store, [label(output, 1, "ana", "Supported", shown=WHOLE)])
    assert outputs_in(pack)[0].inputs == ()
    choose(study, "source: inputs")
    assert "its protocol has source: full" in cli("merge", study, pack).stdout
    assert rows(study, "labels")[0]["shown"] == WHOLE and "source:" not in cli("protocol", study).stdout


def test_a_merge_keeps_only_the_flags_of_the_source_that_holds(cli, study, choose, tmp_path):
    cli("flag", study)
    stale, later = (shutil.copy(study, tmp_path / name) for name in ("stale.db", "later.db"))
    choose(later, "source: full\ncontact: Room 4")
    assert "were dropped" in cli("merge", study, later, stale).stdout
    assert "contact: Room 4" in cli("protocol", study).stdout
    assert rows(study, "flags") == rows(study, "scores") == []
    cli("flag", later)
    cli("merge", study, later)
    assert rows(study, "flags") == rows(later, "flags") != []


def test_the_report_finds_its_passages_in_the_whole_paper(cli, study, choose):
    (output,) = outputs_in(study)
    with connect(study) as store:
        labels.append(store, [label(output, claim, "ana", "Partial") for claim in (1, 2)])
    choose(study, "source: full")
    found = lists(cli, study, "--sections", "hallucinations,datasheet")
    body, introduction = (row["evidence"] for row in found["hallucinations"])
    assert body == IN_BODY and "Opening1" not in introduction
    assert f"now holds: {WHOLE} (1 output)" in only(found["datasheet"], item="Source shown")["text"]
