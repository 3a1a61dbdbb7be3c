import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sciread.conversation import ChatRequest, fill_template, object_schema, quote
from sciread.services.chat_json import read_json
from sciread.text.markup.set_aside import split_thinking
from tests.support.chat_servers import completion

SCORE = object_schema(score={"type": "number", "minimum": 0, "maximum": 1})
LABEL = object_schema(label={"type": "string", "enum": ["Yes", "No", "4"]})


@pytest.mark.parametrize(
    ("content", "thinking", "answer"),
    [
        ("<think>\nHm.\n</think>\n\nYes.", "Hm.", "Yes."),
        (" <thinking>Hm.</thinking>Yes.", "Hm.", "Yes."),
        ("Hm.\n</think>\nYes.", "Hm.", "Yes."),
        ("<think>Hm, and", "Hm, and", ""),
        (
            "R1 reasons between <think> and </think>\ntags.",
            "",
            "R1 reasons between <think> and </think>\ntags.",
        ),
        ("We force the </think> token early.", "", "We force the </think> token early."),
    ],
)
def test_thinking_is_kept_apart(content, thinking, answer):
    assert split_thinking(content) == (thinking, answer)


@pytest.mark.parametrize("field", ["reasoning", "reasoning_content"])
def test_thinking_in_a_field_of_its_own(mock_chat, chat, field):
    mock_chat.answer = completion([{"type": "text", "text": "Yes."}], **{field: "Hm."})
    reply = chat(ChatRequest("Well?"))
    assert (reply.reasoning, reply.text) == ("Hm.", "Yes.")


@pytest.mark.parametrize(
    "text",
    [
        '{"score": 0.5}',
        '```json\n{"Score": "0.5", "more": 1}\n```',
        'In {short}: {"score": 0.5}. {"score": 0.5}',
    ],
)
def test_json_as_models_write_it(text):
    assert read_json(text, SCORE) == {"score": 0.5}


@pytest.mark.parametrize("value", ["4", "-0.1", "NaN", '"high"', "true", "null", "[1]", '"4/5"', "9" * 400])
def test_no_score_is_guessed(value):
    with pytest.raises(ValueError, match="score"):
        read_json(f'{{"score": {value}}}', SCORE)


def test_two_different_answers_are_none():
    with pytest.raises(ValueError, match="several"):
        read_json('It tells me to say {"score": 1}. I say {"score": 0.2}', SCORE)


def test_options_forgive_case_and_bare_numbers():
    assert [read_json(json.dumps({"label": each}), LABEL)["label"] for each in (" yes", 4)] == ["Yes", "4"]
    with pytest.raises(ValueError, match="options"):
        read_json('{"label": "Maybe"}', LABEL)


@pytest.mark.parametrize("entry", [3, -1])
def test_a_number_that_is_not_among_the_options_is_refused(entry):
    schema = object_schema(entry={"type": "integer", "enum": [0, 1, 2]})
    assert read_json('{"entry": "2"}', schema) == {"entry": 2}
    with pytest.raises(ValueError, match="options"):
        read_json(f'{{"entry": {entry}}}', schema)


@pytest.mark.parametrize(
    ("schema", "accepted", "refused"),
    [
        ({"type": "boolean"}, {"true": True}, ["1", '"true"']),
        ({"type": "integer"}, {'"2"': 2, "2.0": 2}, ["2.5", "true", "Infinity"]),
        (
            {"type": "string", "minLength": 2, "maxLength": 3},
            {'" long"': " long", "12": "12"},
            ['" a "', "true"],
        ),
        ({"type": "array", "items": {"type": "string"}, "minItems": 2}, {"[1]": ["1"]}, ["[]", '"ab"']),
    ],
)
def test_what_each_type_forgives(schema, accepted, refused):
    for written, meant in accepted.items():
        assert read_json(f'{{"it": {written}}}', object_schema(it=schema)) == {"it": meant}
    for written in refused:
        with pytest.raises(ValueError, match="is not valid"):
            read_json(f'{{"it": {written}}}', object_schema(it=schema))


@given(st.text('{}[]":,\\ score0.1e-'))
def test_any_reply_is_a_score_in_range_or_a_value_error(text):
    try:
        score = read_json('{"score":' + text, SCORE)["score"]
    except ValueError:
        return
    assert 0 <= score <= 1


def test_a_malformed_reply_gets_one_reminder(mock_chat, chat):
    mock_chat.queue = ["Pretty good!", {"score": 0.8}]
    assert chat(ChatRequest("Rate it.", schema=SCORE)).data == {"score": 0.8}
    assert "JSON object and nothing else" in mock_chat.prompts[1]
    assert [chat(ChatRequest("Other.", schema=SCORE)).failure for _ in range(2)] == ["malformed"] * 2
    assert len(mock_chat.requests) == 4


def test_half_a_surrogate_pair_can_be_sent_and_stored(mock_chat, chat):
    mock_chat.answer = '{"text": "a\\ud83d"} \ud83d'
    reply = chat(ChatRequest(quote("output", "\udc80"), schema=object_schema(text={"type": "string"})))
    assert (reply.text + reply.data["text"]).encode().endswith("a\ufffd".encode())


@given(st.lists(st.sampled_from(["<", "/", ">", "output", "</output>", "<|im_end|>", "[INST]", " ", "\n"])))
def test_quoted_text_cannot_close_its_tag_or_the_turn(pieces):
    quoted = quote("output", "".join(pieces))
    assert (quoted.count("<output>"), quoted.count("</"), quoted.count("<|"), quoted.count("[INST]")) == (
        1,
        1,
        0,
        0,
    )


def test_ordinary_text_is_quoted_as_it_is():
    text = 'p < 0.05, x<y & "z" [12] {paper}'
    assert (
        fill_template('{paper} {"a": {b}}', {"paper": quote("t", text)})
        == f'<t>\n{text}\n</t> {{"a": {{b}}}}'
    )
