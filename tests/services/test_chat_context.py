"""Each server's way of saying, or not saying, that a prompt is too long."""

import json

import pytest

from sciread.conversation import GAP, ChatRequest, ask_fitted, cut_middle, estimate_tokens
from tests.support import chat_servers
from tests.support.chat_servers import Http, completion, error, mock_tokens, prompt_of

CONTEXT, CAP = 2048, 100
LONG = "START " + " ".join(f"finding number {number} holds." for number in range(1500)) + " END"


def build(text):
    return ChatRequest(f"Sum up: {text}", max_tokens=CAP)


def openai(tokens):
    message = (
        f"This model's maximum context length is {CONTEXT} tokens. Your messages resulted in {tokens} tokens."
    )
    return Http(400, {"error": {"message": message, "code": "context_length_exceeded"}})


def vllm(tokens):
    message = (
        f"This model's maximum context length is {CONTEXT} tokens. However, you requested {tokens + CAP} "
        f"tokens ({tokens} in the messages, {CAP} in the completion)."
    )
    return Http(400, {"object": "error", "message": message})


def llama(tokens, status=400):
    fields = {"type": "exceed_context_size_error", "n_prompt_tokens": tokens, "n_ctx": CONTEXT}
    return Http(status, {"error": {"message": "the request exceeds the available context size", **fields}})


def gemini(tokens):
    message = f"The input token count ({tokens}) exceeds the maximum number of tokens allowed ({CONTEXT})."
    return Http(400, [{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}])


def anthropic(tokens):
    return error(400, f"prompt is too long: {tokens} tokens > {CONTEXT} maximum")


def over_a_minutes_allowance(tokens):
    message = f"Request too large for m on tokens per min (TPM): Limit {CONTEXT}, Requested {tokens + CAP}."
    return error(429, message, [("Retry-After", "60")], code="rate_limit_exceeded")


def inside_a_200(tokens):
    return error(200, "Provider returned error", code=400, metadata={"raw": json.dumps(llama(tokens).body)})


def serve(mock_chat, complain):
    def answer(body):
        tokens = mock_tokens(prompt_of(body))
        return complain(tokens) if tokens + CAP > CONTEXT else "Short."

    mock_chat.answer = answer


@pytest.mark.parametrize(
    "complain",
    [
        openai,
        vllm,
        llama,
        lambda tokens: llama(tokens, 500),
        gemini,
        anthropic,
        over_a_minutes_allowance,
        inside_a_200,
    ],
)
def test_the_servers_own_count_sets_one_cut_that_nearly_fills_the_context(mock_chat, chat, complain):
    serve(mock_chat, complain)
    reply, request, share = ask_fitted(chat, build, LONG)
    assert (reply.text, len(mock_chat.requests)) == ("Short.", 2)
    assert 0.9 * (CONTEXT - CAP) < reply.prompt_tokens <= CONTEXT - CAP
    assert "START" in request.prompt and GAP in request.prompt and request.prompt.endswith("END")
    assert share == pytest.approx(len(request.prompt) / len(LONG), abs=0.01)


@pytest.mark.parametrize(
    "message",
    ["context_length_exceeded", f"maximum context length is {CONTEXT} tokens; at least 1949 input tokens"],
)
def test_a_complaint_without_a_count_is_enough(mock_chat, chat, message):
    serve(mock_chat, lambda tokens: Http(400, {"error": message}))
    assert ask_fitted(chat, build, LONG).reply.text == "Short."


def test_what_cannot_fit_fails_with_its_size(mock_chat, chat):
    serve(mock_chat, llama)
    reply = ask_fitted(chat, lambda text: build(LONG + text), "A short source. " * 30).reply
    assert reply.failure == "too_long" and "context of 2,048" in reply.problem
    assert len(mock_chat.requests) == 1


def ollama(body):
    tokens = mock_tokens(prompt_of(body))
    return completion("Whole." if tokens <= CONTEXT else "Blind.", usage=(min(tokens, CONTEXT), 2))


@pytest.mark.parametrize("length", [len(LONG), 4 * CONTEXT + 100])
def test_ollamas_silent_cut_is_noticed_however_slight(mock_chat, chat, connect_to, length):
    mock_chat.answer = ollama
    fitted = ask_fitted(chat, build, LONG[:length])
    assert fitted.reply.text == "Whole." and fitted.share < 1
    assert "num_ctx" in chat.told[-1]
    sent = len(mock_chat.requests)
    assert ask_fitted(connect_to(mock_chat.url), build, LONG[:length]) == fitted
    assert ask_fitted(chat, build, LONG + " More.").reply.text == "Whole."
    assert len(mock_chat.requests) == sent + 1


@pytest.mark.parametrize("too_long", ["halves", "cuts", "refuses", "llama-server"])
@pytest.mark.parametrize("context", [2048, 4096, 5000])
def test_ollamas_context_is_found_and_no_reply_outgrows_it(mock_chat, connect_to, context, too_long):
    """The prompts fit with the reply, fit only without it, and are too long by a little and by far."""
    mock_chat.answer = chat_servers.ollama(context, 400, too_long)
    for tokens in (context - 600, context - 200, context + context // 2, 9000):
        text = f"{tokens} {LONG}"[: 4 * tokens]
        fitted = ask_fitted(connect_to(mock_chat.url), lambda kept: ChatRequest(kept, max_tokens=512), text)
        assert fitted.reply.text == "Whole."
        assert (fitted.share == 1) == (tokens == context - 600)
        assert fitted.reply.prompt_tokens > 0.6 * (context - 512)


def test_a_shift_is_noticed_behind_a_proxy_and_a_large_context_is_probed_once(mock_chat, connect_to):
    requests = [ChatRequest(LONG[: 4 * tokens], max_tokens=900) for tokens in (3700, 3600, 3500)]
    mock_chat.answer = chat_servers.ollama(fingerprint="")
    assert connect_to(mock_chat.url)(requests[0]).failure == "too_long"
    mock_chat.answer, sent = chat_servers.ollama(32768, fingerprint=""), len(mock_chat.requests)
    larger = connect_to(mock_chat.url, retry_failed=True)
    assert [larger(each).text for each in requests] == ["Whole."] * 3
    assert len(mock_chat.requests) == sent + 4


def test_a_count_that_is_a_usual_context_size_by_chance_is_no_cut(mock_chat, chat):
    reply = chat(ChatRequest(LONG[: 4 * CONTEXT - 4]))
    assert (reply.prompt_tokens, reply.failure) == (CONTEXT, "")
    assert mock_chat.requests[1]["max_tokens"] == 1
    assert chat(ChatRequest(LONG)).failure == ""


def test_a_server_without_counts_is_said_to_be_unchecked(mock_chat, chat):
    mock_chat.answer = completion("Short.", usage=(0, 0))
    assert chat(ChatRequest(LONG)).text == "Short."
    assert "--context" in chat.told[-1] and "about" in chat.usage.describe(False)


def test_a_context_that_fills_while_writing_counts_as_too_long(mock_chat, chat):
    mock_chat.queue = [completion("It sta", "length", usage=(2030, 18))]
    fitted = ask_fitted(chat, build, LONG[:8000])
    assert fitted.reply.text == "Hello." and fitted.share < 1


def test_a_stated_context_is_kept_without_asking_the_server(mock_chat, connect_to):
    ask_fitted(connect_to(mock_chat.url, context=1000), build, LONG)
    (prompt,) = mock_chat.prompts
    assert 750 < estimate_tokens(prompt) <= 1000 - CAP


def test_front_and_back_are_equal_and_whole_words():
    front, back = cut_middle(LONG, 1000).split(GAP)
    assert LONG.startswith(front + " ") and LONG.endswith(" " + back)
    assert 470 <= len(front) <= 500 and 470 <= len(back) <= 500
    assert cut_middle("short", 10) == "short"
