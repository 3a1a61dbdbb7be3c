"""From a chat server's completion to a `Reply`: thinking, refusals, cut-offs and JSON."""

import math
import re
from dataclasses import replace
from typing import Any, Literal, NotRequired, TypedDict

from sciread.conversation import ChatRequest, Failure, Reply, estimate_tokens
from sciread.text.display import one_line
from sciread.text.markup.set_aside import split_thinking

RAISE_CONTEXT = "raise the model's context (in Ollama: OLLAMA_CONTEXT_LENGTH, or num_ctx in a Modelfile)"
Ending = Literal["stop", "length", "context", "filter", "tool", "broken"]
_FINISH_REASONS: dict[Ending, str] = {
    "stop": "stop|stop_sequence|end|end_turn|eos|eos_token|complete|completed",
    "length": "length|max_tokens",
    "context": "model_length|model_context_window_exceeded",
    "filter": "content_filter.*|refusal|safety|sensitive|recitation|prohibited_content|guardrail_intervened",
    "tool": "tool_calls|tool_use|function_call",
}


class Completion(TypedDict):
    """The parts of a server's completion that are worth keeping. The cache stores it as JSON."""

    content: str
    reasoning: str
    refusal: str
    finish_reason: str
    prompt_tokens: int | None
    completion_tokens: int | None
    model: str
    fingerprint: str
    settings: NotRequired[dict[str, Any]]
    """The sampling settings that were sent. `ChatServer` adds them."""
    dropped: NotRequired[bool]
    """Whether the server silently dropped part of the prompt. `ContextWatch` adds it."""
    context: NotRequired[int | None]
    """The context, if the prompt, or the prompt and the reply, silently passed it. `ContextWatch` adds it."""


def is_old(cached: Completion) -> bool:
    """Whether a release cached it that did not look at how a reply ended, nor at the context."""
    return "context" not in cached


def named_ending(finish_reason: str) -> Ending:
    """What a finish reason means. One that is not known to be another, such as error or abort, is "broken"."""
    known = (name for name, words in _FINISH_REASONS.items() if re.fullmatch(words, finish_reason.lower()))
    return next(known, "broken")


def ending_of(completion: Completion) -> Ending:
    """How a reply ended. Where the server does not say, a text that stops in mid-sentence is broken."""
    if completion["finish_reason"]:
        return named_ending(completion["finish_reason"])
    return "broken" if re.match(r"[\w,;:(-]", completion["content"].rstrip()[-1:]) else "stop"


def parse_completion(body: Any) -> Completion | None:
    """The `Completion` in the decoded body of a response, or None if it has none."""
    try:
        choice = body["choices"][0]
        message, usage = choice["message"], body.get("usage") or {}
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part.get("type") == "text")
        if not isinstance(content, str):
            return None
        return {
            "content": content,
            "reasoning": str(message.get("reasoning") or message.get("reasoning_content") or ""),
            "refusal": str(message.get("refusal") or ""),
            "finish_reason": str(choice.get("finish_reason") or ""),
            "prompt_tokens": _token_count(usage.get("prompt_tokens")),
            "completion_tokens": _token_count(usage.get("completion_tokens")),
            "model": str(body.get("model") or ""),
            "fingerprint": str(body.get("system_fingerprint") or ""),
        }
    except (AttributeError, KeyError, IndexError, TypeError):
        return None


def _token_count(value: Any) -> int | None:
    return value if isinstance(value, int) and value > 0 else None


def read_reply(completion: Completion, request: ChatRequest) -> Reply:
    """The answer that a completion gives to the request, or the way in which it failed. It is not broken."""
    read, context = completion["prompt_tokens"] or 0, completion.get("context")
    if completion["dropped"]:
        return silently_cut_reply(request, context or read)
    if context:
        problem = f"the server dropped the prompt's start when the reply passed {context:,} tokens in all"
        return replace(
            too_long_reply(read, context, request.max_tokens), problem=f"{problem}; {RAISE_CONTEXT}"
        )
    ending = ending_of(completion)
    if ending == "context":
        return too_long_reply(read, read + (completion["completion_tokens"] or 0), request.max_tokens)
    thinking, text = split_thinking(completion["content"])
    plan, text = request.split(text) if request.split else ("", text)
    reply = Reply(
        text=text,
        reasoning="\n\n".join(part for part in (completion["reasoning"].strip(), thinking, plan) if part),
        finish_reason="length" if ending == "length" else completion["finish_reason"],
        prompt_tokens=completion["prompt_tokens"],
        completion_tokens=completion["completion_tokens"],
        served_model=completion["model"],
        fingerprint=completion["fingerprint"],
        settings=completion["settings"],
    )
    if overflow := _context_overflow(reply, request):
        return overflow
    if completion["refusal"] or ending == "filter":
        reason = one_line(completion["refusal"], 200) or "the server's content filter stopped the reply"
        return _failed(reply, "refused", f"the model refused: {reason}")
    if ending == "length":
        what = "the reply was cut off at" if text else "the model's thinking used all"
        return _failed(reply, "cut_off", f"{what} {request.max_tokens:,} tokens; raise --max-tokens")
    if ending == "tool":
        return _failed(reply, "empty", "the model called a tool and gave no answer")
    if not text:
        return _failed(
            reply, "empty", "the reply has only reasoning" if reply.reasoning else "the reply was empty"
        )
    if request.schema is None:
        return reply
    from sciread.services.chat_json import read_json  # Most commands never need pydantic.

    try:
        return replace(reply, data=read_json(text, request.schema))
    except ValueError as error:
        return _failed(reply, "malformed", f"the reply was malformed ({error}): {one_line(text, 120)}")


def _failed(reply: Reply, failure: Failure, problem: str) -> Reply:
    return replace(reply, failure=failure, problem=problem)


def too_long_reply(prompt_tokens: int | None, context: int | None, reply_tokens: int) -> Reply:
    """The failure of a prompt that does not fit the model's context. All sizes are in tokens."""
    size = f" ({prompt_tokens:,} tokens, and {reply_tokens:,} for the reply)" if prompt_tokens else ""
    limit = f" of {context:,}" if context else ""
    advice = "; lower --max-tokens" if context and reply_tokens > context / 2 else ""
    return Reply(
        failure="too_long",
        problem=f"the prompt{size} is too long for the model's context{limit}{advice}",
        prompt_tokens=prompt_tokens,
        max_prompt_tokens=context - reply_tokens if context else None,
    )


def silently_cut_reply(request: ChatRequest, context: int) -> Reply:
    """The failure of a prompt of which the server read only a part, without saying so."""
    # On the high side, because each cut that proves too small costs a whole reply.
    tokens = math.ceil(1.15 * max(estimate_tokens(request.system + request.prompt), context))
    problem = f"the server silently cuts a prompt of over {context:,} tokens, such as this; {RAISE_CONTEXT}"
    return replace(too_long_reply(tokens, context, request.max_tokens), problem=problem)


def _context_overflow(reply: Reply, request: ChatRequest) -> Reply | None:
    """The failure of a reply that stopped because the context was full, if this one did.

    llama-server and Ollama take any prompt that fits, and stop when the context, a round number, is full.
    """
    read, written = reply.prompt_tokens, reply.completion_tokens
    if reply.finish_reason == "length" and read and written and written < request.max_tokens:
        for step in (256, 1000):
            context = round((read + written) / step) * step
            if context and abs(read + written - context) <= 2:
                return too_long_reply(read, context, request.max_tokens)
    return None
