"""Importing answers of several options and of free text, and a protocol's own kinds of error."""

import json
import random

import pytest

from sciread.readers.formats.rows import RowError
from sciread.readers.mapping.answers import OptionMatcher
from sciread.records.protocol import Question
from tests.workflows.importing.new_kinds import PROTOCOL, label_studio, make

VAGUE = "Vague, or unclear"
FAULTS = Question("faults", "output", "", ("Wordy", VAGUE, "Off topic", "A|B; C"), multiple=True)


def values(desk):
    return desk.fields("labels", "question", "value")


def test_any_list_of_options_is_read_however_it_is_written():
    rng, matcher = random.Random(0), OptionMatcher([FAULTS])
    for _ in range(200):
        chosen = rng.sample(FAULTS.options, rng.randint(1, 4))
        typed = [rng.choice([str.upper, str.lower, str])(option) for option in chosen]
        joined = rng.choice([";", "; ", "|", " | ", ",", ", ", "\n"]).join(typed)
        cell = rng.choice([typed, json.dumps(typed), repr(typed), joined, joined + ";"])
        assert matcher.match(FAULTS, cell) == Question.value_of(chosen), cell


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("[]", "[]"),
        ([], "[]"),
        ("none of these", "[]"),
        (" ", None),
        ("nan", None),
        ("n/a", "NA"),
        (["NC"], "NC"),
    ],
)
def test_no_option_is_an_answer_and_an_empty_cell_is_none(cell, value):
    assert OptionMatcher([FAULTS]).match(FAULTS, cell) == value


@pytest.mark.parametrize(
    ("options", "cell", "message"),
    [
        (FAULTS.options, "Wordy; Rude", '"Rude" is not an option'),
        (FAULTS.options, "Wordy, NA", "NA beside another"),
        (FAULTS.options, "None of these|Wordy", "None of these beside another"),
        (("Long", "Dull", "Long, dull"), "Long, dull", "two ways"),
    ],
)
def test_an_unclear_list_is_refused(options, cell, message):
    question = Question("faults", "output", "", options, multiple=True)
    with pytest.raises(RowError, match=message):
        OptionMatcher([question]).match(question, cell)


@pytest.mark.parametrize(
    "text", ["3", "3.0", "n/a", "Wordy", "[1, 2, ...]", '{"text": "x"}', ' Cut it.\n\n- "All" of it ']
)
def test_a_wide_sheet_keeps_free_text_as_it_is(kinds, text):
    cell = text.replace('"', '""')
    kinds.take(
        "labels", f'id,clarity,faults,mend\np1-bart,2,"wordy, {VAGUE}","{cell}"\np1-gpt,,[],\np1-t5,,,\n'
    )
    assert values(kinds) == [("clarity", "2"), ("faults", ["Wordy", VAGUE]), ("mend", text), ("faults", [])]


def test_lists_of_such_answers_go_by_claim_or_by_rater(desk):
    make(desk, PROTOCOL.replace("faults, unit: output", "faults, unit: claim"))
    desk.take("labels", [{"id": "p1-bart", "faults": {"ana": [["Wordy"], []]}, "mend": {"ben": "[sic]"}}])
    assert desk.fields("labels", "annotator", "claim", "value") == [
        ("ana", 1, ["Wordy"]),
        ("ana", 2, []),
        ("ben", None, "[sic]"),
    ]


def test_free_text_is_never_taken_for_the_question_of_ratings_or_for_an_annotator(kinds):
    kinds.take("labels", "id,ana,ben,remark on it\np1-bart,1,2,fine\n")
    assert kinds.fields("labels", "annotator", "question") == [("ana", "clarity"), ("ben", "clarity")]


def test_options_are_not_taken_for_the_only_question_of_free_text(desk):
    make(desk, "\n".join(line for line in PROTOCOL.splitlines() if "output, options" not in line))
    desk.take("labels", [{"id": "p1-bart", "value": ["Unsupported", "Supported"]}])
    desk.take("labels", "id,value\np1-gpt,Cut it.\n")
    assert values(desk) == [("support", "Unsupported"), ("support", "Supported"), ("mend", "Cut it.")]


def test_a_column_of_free_text_hides_no_column_of_answers(kinds):
    kinds.take("labels", "output_a,output_b,why,winner,note\np1-bart,p1-gpt,It is true.,bart,Easy.\n")
    kinds.take("labels", "id,mend,rating\np1-gpt,Cut it.,2\n")
    assert kinds.fields("labels", "question", "value", "note") == [
        ("better", "A", "Easy."),
        ("why", "It is true.", ""),
        ("clarity", "2", ""),
        ("mend", "Cut it.", ""),
    ]


def test_a_question_of_free_text_may_be_named_like_a_field(desk):
    make(desk, PROTOCOL.replace("name: mend", "name: note"))
    desk.take("labels", "id,note\np1-bart,Shorter.\n")
    desk.take("labels", "id,question,value,note\np1-gpt,note,Longer.,Unsure.\n")
    assert desk.fields("labels", "value", "note") == [("Shorter.", ""), ("Longer.", "Unsure.")]


@pytest.mark.parametrize(
    "export",
    [
        label_studio(
            {"output_id": "p1-bart"}, ("faults", {"choices": [VAGUE, "Wordy"]}), ("mend", {"text": ["Cut.", "[1]"]})
        ),
        'id,annotation_id,annotator,output_id,faults,mend\n'
        '1,1,ana,p1-bart,"{""choices"": [""Wordy"", ""Vague, or unclear""]}","Cut.\n[1]"\n',
        f'HITId,WorkerId,Input.id,Answer.faults.Wordy,"Answer.faults.{VAGUE}",Answer.faults.Off topic,Answer.mend\n'
        'H,W,p1-bart,true,true,false,"Cut.\n[1]"\n',
    ],
)  # fmt: skip
def test_other_tools_ticks_and_text_areas(kinds, export):
    kinds.take("labels", export)
    assert values(kinds) == [("faults", ["Wordy", VAGUE]), ("mend", "Cut.\n[1]")]


def test_marks_keep_their_kinds_and_one_that_the_protocol_lacks_is_named(kinds):
    names = ["Hype", "hype", "contradiction", "rude"]
    spans = [{"start": 0, "end": 7, "kind": name} for name in names]
    label = {"output": "p1-bart", "claim": 1, "question": "support", "value": "Partial"}
    told = kinds.take("labels", [label | {"id": "x", "revision": 1, "spans": spans}])
    assert "error_kinds: 2 marks (hype, rude)" in told
    assert [mark["kind"] for mark in kinds.rows("labels")[0]["spans"]] == names


@pytest.mark.parametrize(
    ("head", "ticks", "none", "options"),
    [
        ('Wordy,"Vague, or unclear",Off topic', "1,1.0,0", "0,0,0", []),
        ("faults_wordy,faults_vague_or_unclear,faults_off_topic,faults_none", "x,X,,", ",,,x", []),
        (
            "Faults [Off topic],Faults [Wordy],Faults [Fuzzy]",
            ",Wordy,yes",
            "no,no,no",
            ["--answer", f"Fuzzy={VAGUE}"],
        ),
    ],
)
def test_a_column_of_ticks_for_each_option(kinds, head, ticks, none, options):
    empty = "," * none.count(",")
    sheet = f"output,rater,{head}\np1-bart,ana,{ticks}\np1-gpt,ana,{none}\np1-t5,ana,{empty}\n"
    assert "all these cells empty has no answer to faults" in kinds.take("labels", sheet, *options)
    assert kinds.fields("labels", "output", "value") == [("p1-bart", ["Wordy", VAGUE]), ("p1-gpt", [])]


def test_ticks_that_leave_an_answer_open_are_refused(desk):
    make(desk, PROTOCOL + "  - {name: tone, unit: output, options: [Wordy, Off topic], multiple: true}\n")
    sheet, only_faults = "output,Wordy,Fuzzy,Off topic\np1-bart,1,1,0\n", ["--map", "tone="]
    assert f"--answer 'NAME={VAGUE}'" in desk.refused("labels", sheet, *only_faults)
    named = ["--answer", f"Fuzzy={VAGUE}"]
    assert "could answer tone or another question" in desk.refused("labels", sheet, *named)
    typo = desk.refused("labels", sheet + "p1-gpt,2,0,0\n", *named, *only_faults)
    assert 'row 3: column Wordy: "2" is no tick' in typo
    assert not desk.rows("labels")
