"""How a reply ended, and whether an error is about the request, the moment or the run."""

import json

import pytest

from sciread.conversation import ChatError, ChatRequest
from sciread.services.chat_server import MAX_FAILURES_IN_A_ROW, MAX_FAILURES_WHILE_UP
from tests.support.chat_servers import Http, completion, error, ollama, prompt_of, with_fields

HELLO = ChatRequest("Say hello.")
HALF = "Pruning is a way to"
DOWN = {"code": 502, "message": "Provider disconnected"}
FLAGGED = error(
    403,
    "m requires moderation. Your input was flagged",
    code=403,
    metadata={"reasons": ["violence"], "flagged_input": "api key, credit balance, maximum context length"},
)


def failing_choice(problem):
    answer = completion(HALF)
    answer.body["choices"][0]["error"] = problem
    return answer


BROKEN = [
    *(completion(HALF, reason) for reason in ("error", "abort", "never heard of", None)),
    failing_choice(DOWN),
    with_fields(completion(HALF), error=DOWN),
    with_fields(completion(HALF), error="boom"),
]


@pytest.mark.parametrize("answer", BROKEN)
def test_a_reply_that_broke_off_is_tried_twice_and_never_kept(mock_chat, chat, answer):
    mock_chat.queue = [answer] * 3
    reply = chat(HELLO)
    assert (reply.failure, reply.text, chat.cache, len(mock_chat.requests)) == ("unavailable", "", {}, 2)
    assert chat(HELLO).text == "Hello."


@pytest.mark.parametrize(
    ("reason", "failure"),
    [
        *((reason, "") for reason in ("STOP", "eos", "end_turn", None)),
        ("max_tokens", "cut_off"),
        ("model_length", "too_long"),
        *((reason, "refused") for reason in ("content_filter", "content_filter: RECITATION", "SAFETY")),
    ],
)
def test_other_servers_words_for_an_ending(mock_chat, chat, reason, failure):
    mock_chat.answer = completion("Some text.", reason)
    assert chat(HELLO).failure == failure
    assert ("Some text." in repr(chat.cache)) == (failure != "refused")


@pytest.mark.parametrize(
    "fault",
    [
        error(200, "Rate limit exceeded", code=429),
        error(429, "Rate limit reached on tokens per min (TPM): Limit 300, Used 200, Requested 150."),
        Http(429, [{"error": {"message": "You exceeded your current quota, check your billing details"}}]),
        error(402, "Insufficient credits for the requests under way", [("Retry-After", "0")]),
    ],
)
def test_an_error_about_the_moment_is_waited_out(mock_chat, chat, fault):
    mock_chat.queue = [fault] * 3
    assert chat(HELLO).text == "Hello."


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        (error(400, "Your credit balance is too low to access the API."), "no credit"),
        (error(200, "Insufficient credits", code=402), "no credit"),
        (error(403, "Key limit exceeded"), "no credit"),
        (Http(400, [{"error": {"message": "API key not valid."}}]), "400: API key not valid. Put its key"),
        (error(403, "Invalid credentials"), "SCIREAD_API_KEY"),
        (error(400, "mocks is not a valid model ID"), "it offers: mock"),
    ],
)
def test_an_error_about_the_run_ends_it_at_once(mock_chat, chat, fault, advice):
    mock_chat.answer = fault
    with pytest.raises(ChatError, match=advice):
        chat(HELLO)
    assert len(mock_chat.requests) == 1


@pytest.mark.parametrize(
    ("fault", "failure"),
    [
        (FLAGGED, "refused"),
        (Http(403, "<html>Blocked"), "rejected"),
        (error(400, "odd"), "rejected"),
        (error(500, "The model's output could not be parsed"), "unavailable"),
        (completion(HALF, "error"), "unavailable"),
    ],
)
def test_an_error_about_an_input_never_ends_the_run(mock_chat, chat, fault, failure):
    mock_chat.answer = lambda body: fault if "bad" in prompt_of(body) else "Hello."
    assert {chat(ChatRequest(f"bad {n}")).failure for n in range(MAX_FAILURES_IN_A_ROW + 1)} == {failure}
    assert chat(HELLO).text == "Hello."


def test_very_many_broken_replies_end_the_run_though_a_harmless_prompt_is_answered(mock_chat, chat):
    mock_chat.answer = lambda body: completion(HALF, "abort") if "bad" in prompt_of(body) else "Hello."
    for number in range(MAX_FAILURES_WHILE_UP - 1):
        assert chat(ChatRequest(f"bad {number}")).failure == "unavailable"
    with pytest.raises(ChatError, match="broke off"):
        chat(ChatRequest("bad again"))


@pytest.mark.parametrize(("status", "requests"), [(403, 2), (400, MAX_FAILURES_IN_A_ROW + 1)])
def test_an_unknown_error_ends_the_run_if_a_harmless_prompt_meets_it_too(mock_chat, chat, status, requests):
    mock_chat.answer = error(status, "This organization has been disabled")
    with pytest.raises(ChatError, match="has been disabled"):
        for number in range(50):
            chat(ChatRequest(str(number)))
    assert len(mock_chat.requests) == requests


def test_settings_that_an_error_only_echoes_are_kept(mock_chat, chat):
    def answer(body):
        detail = [
            {"loc": ["body", "seed"], "msg": "Extra inputs are not permitted", "input": json.dumps(body)}
        ]
        return Http(422, {"detail": detail}) if "seed" in body else "Hello."

    mock_chat.answer = answer
    assert chat(HELLO).settings == {"max_tokens": 512, "temperature": 0, "top_p": 1}


@pytest.mark.parametrize(
    ("old", "text"),
    [
        ({}, HALF),
        ({"finish_reason": "error"}, "Whole."),
        ({"finish_reason": "abort"}, "Whole."),
        ({"dropped": True, "prompt_tokens": 2051}, "Whole."),
        ({"prompt_tokens": 3900}, "Whole."),
    ],
)
def test_an_old_studys_unsound_replies_are_asked_again(mock_chat, chat, connect_to, old, text):
    mock_chat.answer = ollama(written=300)
    chat(HELLO)
    ((key, stored),) = chat.cache.items()
    cached = json.loads(stored) | {"content": HALF} | old
    del cached["context"]
    chat.cache[key] = json.dumps(cached)
    assert connect_to(mock_chat.url)(HELLO).text == text
