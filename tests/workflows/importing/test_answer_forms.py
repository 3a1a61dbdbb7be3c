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


def test_marks_take_the_protocols_kinds_and_the_built_in_ones(kinds):
    def row(*names):
        spans = [{"start": 0, "end": 7, "kind": name} for name in names]
        label = {"output": "p1-bart", "claim": 1, "question": "support", "value": "Partial"}
        return [label | {"id": "x", "revision": 1, "spans": spans}]

    assert "Hype, wrong unit, number" in kinds.refused("labels", row("rude"))
    kinds.take("labels", row("hype", "Wrong Unit", "contradiction"))
    assert [mark["kind"] for mark in kinds.rows("labels")[0]["spans"]] == [
        "Hype",
        "wrong unit",
        "contradiction",
    ]
