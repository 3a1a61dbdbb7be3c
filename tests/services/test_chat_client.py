import socket
import threading
import time
from email.utils import formatdate

import pytest

from sciread.conversation import ChatError, ChatRequest, object_schema
from sciread.services.chat_server import MAX_ATTEMPTS, checked_endpoint
from sciread.services.retry_after import retry_after_seconds
from tests.support.chat_servers import Http, completion, error

HELLO = ChatRequest("Say hello.")
KEY = "sk-0123456789abcdef"


def test_sampling_settings_are_always_sent_and_the_reply_is_read(mock_chat, chat):
    mock_chat.answer = completion("Hello.", usage=(12, 3))
    reply = chat(ChatRequest("Say hello.", "Be brief.", max_tokens=9, temperature=0.7, top_p=0.95, seed=4))
    settings = {"max_tokens": 9, "temperature": 0.7, "top_p": 0.95, "seed": 4}
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Say hello."}]
    assert mock_chat.requests == [{"model": "mock", "messages": messages, **settings}]
    assert (reply.text, reply.failure, reply.fingerprint, reply.settings) == (
        "Hello.",
        "",
        "fp_mock",
        settings,
    )
    assert (chat.usage.prompt_tokens, chat.usage.completion_tokens) == (12, 3)


def test_the_user_is_told_once_where_text_goes(mock_chat, chat):
    list(chat.each(chat, [ChatRequest(str(number)) for number in range(9)]))
    assert chat.told == [f"Text from this study will be sent to {mock_chat.url}."]


def test_nothing_is_asked_twice_across_runs_or_at_the_same_moment(mock_chat, connect_to):
    mock_chat.answer = lambda body: time.sleep(0.05) or "Hello."
    first = connect_to(mock_chat.url)
    assert len(list(first.each(first, [HELLO] * 6))) == 6
    assert first.usage.describe(False).endswith("0 from the cache. Not sent twice: 5 identical requests.")
    second = connect_to(mock_chat.url)
    assert second(HELLO).text == "Hello."
    assert (len(mock_chat.requests), second.usage.cached, second.told) == (1, 1, [])
    for other in (
        ChatRequest("Say hello.", seed=1),
        ChatRequest("Say hello.", model="b"),
        ChatRequest("Say hello.", "Hi."),
    ):
        second(other)
    assert len(mock_chat.requests) == 4


def test_concurrency_is_reached_and_never_passed_and_order_is_kept(mock_chat, connect_to):
    together = threading.Barrier(3, timeout=60)
    mock_chat.answer = lambda body: (together.wait(), body["messages"][0]["content"])[1]
    chat = connect_to(mock_chat.url, concurrency=3)
    texts = [str(number) for number in range(12)]
    assert [reply.text for reply in chat.each(chat, map(ChatRequest, texts))] == texts
    assert mock_chat.most_busy == 3


def test_items_are_read_lazily(chat):
    items = iter(range(10_000))
    assert next(chat.each(str, items)) == "0"
    assert next(items) <= 16


def test_a_dry_run_counts_what_is_not_cached_and_sends_nothing(mock_chat, chat, connect_to):
    chat(HELLO)
    dry = connect_to(mock_chat.url, dry_run=True)
    replies = [dry(request) for request in (HELLO, *[ChatRequest("one two three", max_tokens=50)] * 2)]
    assert [reply.failure for reply in replies] == ["", "dry_run", "dry_run"]
    assert (dry.usage.sent, dry.usage.prompt_tokens, dry.usage.completion_tokens) == (1, 3, 50)
    assert len(mock_chat.requests) == 1


@pytest.mark.parametrize("fault", [Http(0), *(error(status, "busy") for status in (408, 409, 429, 500, 503))])
def test_passing_faults_are_retried(mock_chat, chat, fault):
    mock_chat.queue = [fault, fault]
    assert chat(HELLO).text == "Hello."
    assert len(mock_chat.requests) == 3


def test_retry_after_is_obeyed(mock_chat, chat):
    mock_chat.queue = [error(429, "slow down", [("Retry-After", "1")])]
    assert chat(HELLO).text == "Hello."
    assert mock_chat.times[1] - mock_chat.times[0] >= 1


def test_each_spelling_of_retry_after():
    assert retry_after_seconds({"retry-after-ms": "250", "retry-after": "1"}) == 0.25
    assert retry_after_seconds({"retry-after": formatdate(time.time() + 600, usegmt=True)}) == pytest.approx(
        600, abs=60
    )
    assert retry_after_seconds({"retry-after": "soon"}) is None


def test_a_lasting_fault_is_not_cached_and_many_end_the_run(mock_chat, chat):
    mock_chat.answer = error(503, "overloaded")
    reply = chat(HELLO)
    assert (reply.failure, len(mock_chat.requests), chat.cache) == ("unavailable", MAX_ATTEMPTS, {})
    with pytest.raises(ChatError, match="503: overloaded"):
        list(chat.each(chat, (ChatRequest(str(number)) for number in range(1000))))
    assert len(mock_chat.requests) < 20 * MAX_ATTEMPTS


@pytest.mark.parametrize("body", ["<html>Sign in</html>", {"choices": []}, {"error": "boom"}, [1]])
def test_status_200_without_a_completion_is_a_failure(mock_chat, chat, body):
    mock_chat.answer = Http(200, body)
    assert "not a chat completion" in chat(HELLO).problem
    assert not chat.cache


def test_a_slow_reply_names_the_timeout(mock_chat, connect_to):
    release = threading.Event()
    mock_chat.answer = lambda body: release.wait(60) and "Late."
    reply = connect_to(mock_chat.url, timeout=0.1)(HELLO)
    release.set()
    assert reply.failure == "unavailable" and "--timeout" in reply.problem


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        (error(401, "no key"), "SCIREAD_API_KEY"),
        (error(404, "no such model"), "it offers: mock"),
        (error(429, "pay up", code="insufficient_quota"), "no credit"),
        (error(429, "tomorrow", [("Retry-After", "86400")]), "1,440 minutes"),
        (Http(307, "", [("Location", "/v1/chat/completions")]), "not sent on"),
    ],
)
def test_hopeless_faults_end_the_run_at_once(mock_chat, chat, answer, advice):
    mock_chat.answer = answer
    for _ in range(2):
        with pytest.raises(ChatError, match=advice):
            chat(HELLO)
    assert len(mock_chat.requests) == 1


def test_a_server_that_is_down_is_named(mock_chat, connect_to):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # Bound, and never listening.
        with pytest.raises(ChatError, match=r"Cannot reach http://127\.0\.0\.1"):
            connect_to(f"http://127.0.0.1:{ours.getsockname()[1]}")(HELLO)


def test_another_client_error_fails_only_its_request(mock_chat, chat):
    mock_chat.queue = [error(400, "odd input"), error(400, "filtered", code="content_filter")]
    assert [chat(HELLO).failure for _ in range(3)] == ["rejected", "refused", ""]


@pytest.mark.parametrize("variable", ["SCIREAD_API_KEY", "OPENAI_API_KEY"])
def test_the_key_is_sent_and_never_shown_or_stored(mock_chat, connect_to, monkeypatch, variable):
    monkeypatch.setenv(variable, KEY)
    chat = connect_to(mock_chat.url)
    mock_chat.queue = [f"Your key is {KEY}", error(401, f"Incorrect API key provided: {KEY}")]
    reply = chat(HELLO)
    with pytest.raises(ChatError, match=variable) as refusal:
        chat(ChatRequest("Again."))
    assert mock_chat.headers[0]["Authorization"] == f"Bearer {KEY}"
    assert KEY not in repr([reply, refusal.value, chat.told, chat.cache])


def test_an_openai_reasoning_model_is_learnt_once(mock_chat, chat):
    def answer(body):
        if "max_tokens" in body:
            return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        for name in ("temperature", "top_p"):
            if name in body:
                return error(400, f"Unsupported value: '{name}' is fixed for this model.", param=name)
        return "Hello."

    mock_chat.answer = answer
    assert chat(HELLO).settings == {"max_completion_tokens": 512, "seed": 0}
    assert chat(ChatRequest("Again.")).text == "Hello."
    assert len(mock_chat.requests) == 5
    assert sum("does not accept" in line for line in chat.told) == 2


def test_a_server_without_schemas_or_a_system_role_still_serves(mock_chat, chat):
    mock_chat.queue = [
        error(400, "response_format is not supported"),
        error(500, "System role not supported"),
    ]
    mock_chat.answer = {"fine": True}
    assert chat(ChatRequest("Well?", "Be brief.", object_schema(fine={"type": "boolean"}))).data == {
        "fine": True
    }
    assert "response_format" not in mock_chat.requests[-1]
    assert mock_chat.requests[-1]["messages"] == [{"role": "user", "content": "Be brief.\n\nWell?"}]


def test_retry_failed_asks_once_more_and_only_for_bad_replies(mock_chat, chat, connect_to):
    mock_chat.queue = [completion(None), "Fine.", completion(None)]
    assert [chat(each).failure for each in (HELLO, ChatRequest("Other."), HELLO)] == ["empty", "", "empty"]
    again = connect_to(mock_chat.url, retry_failed=True)
    assert [again(each).failure for each in (HELLO, ChatRequest("Other."), HELLO)] == ["empty", "", "empty"]
    assert len(mock_chat.requests) == 3
    assert connect_to(mock_chat.url, retry_failed=True)(HELLO).text == "Hello."


def test_a_reply_under_way_at_an_interrupt_reaches_the_cache(mock_chat, connect_to):
    arrived = threading.Event()
    mock_chat.answer = lambda body: arrived.set() or time.sleep(0.2) or "Paid for."
    chat = connect_to(mock_chat.url, concurrency=1)

    def requests():
        yield HELLO
        assert arrived.wait(60)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(chat.each(chat, requests()))
    chat.close()
    assert len(chat.cache) == 1


def test_there_is_no_default_endpoint(mock_chat, connect_to, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", mock_chat.url)
    with pytest.raises(ChatError, match="--endpoint"):
        connect_to("")


def test_a_servers_only_model_need_not_be_named(mock_chat, connect_to):
    assert connect_to(mock_chat.url, ()).model == "mock"
    mock_chat.models = ["b", "a"]
    with pytest.raises(ChatError, match="offers: a, b"):
        connect_to(mock_chat.url, ())


@pytest.mark.parametrize("path", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
def test_an_endpoint_as_people_paste_it(mock_chat, path):
    assert checked_endpoint(mock_chat.url.removesuffix("/v1") + path) == mock_chat.url


@pytest.mark.parametrize("form", ["{}", "ftp://{}", "http://me:secret@{}", "http://{}?key=secret", "http://"])
def test_a_bad_endpoint_is_refused_without_being_echoed(mock_chat, form):
    with pytest.raises(ChatError, match="--endpoint must") as refusal:
        checked_endpoint(form.format(mock_chat.url.removeprefix("http://")))
    assert "secret" not in str(refusal.value)
