"""Each server's way of saying, or not saying, that a prompt is too long."""

import pytest

from sciread.conversation import GAP, ChatRequest, ask_fitted, cut_middle, estimate_tokens
from tests.support.chat_servers import Http, completion, mock_tokens, prompt_of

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


def serve(mock_chat, complain):
    def answer(body):
        tokens = mock_tokens(prompt_of(body))
        return complain(tokens) if tokens + CAP > CONTEXT else "Short."

    mock_chat.answer = answer


@pytest.mark.parametrize("complain", [openai, vllm, llama, lambda tokens: llama(tokens, 500)])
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
