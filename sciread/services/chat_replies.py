"""From a chat server's completion to a `Reply`: thinking, refusals, cut-offs and JSON."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sciread.conversation import ChatRequest, Failure, Reply, estimate_tokens
from sciread.text.display import one_line

_THINKING = re.compile(r"\s*<(think|thinking|thought)>(.*?)(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
# Some chat templates open the tag themselves, so that only its end is in the reply.
_THINKING_END = re.compile(r"(?<! )</think>|</think>(?=[ \t]*(?:\n|\{|\Z))")


def essentials(completion: Any) -> dict[str, Any] | None:
    """The parts of a completion that are worth keeping, or None if it is not one."""
    try:
        choice = completion["choices"][0]
        message, usage = choice["message"], completion.get("usage") or {}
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
            "prompt_tokens": _count(usage.get("prompt_tokens")),
            "completion_tokens": _count(usage.get("completion_tokens")),
            "model": str(completion.get("model") or ""),
            "fingerprint": str(completion.get("system_fingerprint") or ""),
        }
    except (AttributeError, KeyError, IndexError, TypeError):
        return None


def _count(value: Any) -> int | None:
    return value if isinstance(value, int) and value > 0 else None


def split_thinking(content: str) -> tuple[str, str]:
    """The thinking and the answer. Tags that the answer merely mentions are left in it."""
    if opened := _THINKING.match(content):
        return opened[2].strip(), content[opened.end() :].strip()
    closed = _THINKING_END.search(content)
    if closed and "<think>" not in content[: closed.start()]:
        return content[: closed.start()].strip(), content[closed.end() :].strip()
    return "", content.strip()


def read_reply(kept: Mapping[str, Any], request: ChatRequest) -> Reply:
    """Interpret `essentials`, which also say what `settings` were sent and whether text was `dropped`."""
    if kept["dropped"]:
        return silently_cut(request, kept["prompt_tokens"])
    thinking, text = split_thinking(kept["content"])
    plan, text = request.split(text) if request.split else ("", text)
    reply = Reply(
        text=text,
        reasoning="\n\n".join(part for part in (kept["reasoning"].strip(), thinking, plan) if part),
        finish_reason=kept["finish_reason"],
        prompt_tokens=kept["prompt_tokens"],
        completion_tokens=kept["completion_tokens"],
        served_model=kept["model"],
        fingerprint=kept["fingerprint"],
        settings=kept["settings"],
    )
    if overflow := _overflow(reply, request):
        return overflow
    if kept["refusal"] or reply.finish_reason == "content_filter":
        reason = one_line(kept["refusal"], 200) or "the server's content filter stopped the reply"
        return _failed(reply, "refused", f"the model refused: {reason}")
    if reply.finish_reason == "length":
        what = "the reply was cut off at" if text else "the model's thinking used all"
        return _failed(reply, "cut_off", f"{what} {request.max_tokens:,} tokens; raise --max-tokens")
    if reply.finish_reason in ("tool_calls", "function_call"):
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


def too_long(tokens: int | None, context: int | None, cap: int) -> Reply:
    size = f" ({tokens:,} tokens, and {cap:,} for the reply)" if tokens else ""
    limit = f" of {context:,}" if context else ""
    limit += "; lower --max-tokens" if context and cap > context / 2 else ""
    return Reply(
        failure="too_long",
        problem=f"the prompt{size} is too long for the model's context{limit}",
        prompt_tokens=tokens,
        room=context - cap if context else None,
    )


def silently_cut(request: ChatRequest, read: int) -> Reply:
    # On the high side, because each cut that proves too small costs a whole reply.
    tokens = math.ceil(1.15 * max(estimate_tokens(request.system + request.prompt), read))
    problem = f"the server silently reads only {read:,} tokens of a prompt, and this one has more"
    return replace(too_long(tokens, read, request.max_tokens), problem=problem)


def _overflow(reply: Reply, request: ChatRequest) -> Reply | None:
    """llama-server takes any prompt that fits, and stops when its context, a multiple of 256, is full."""
    read, written = reply.prompt_tokens, reply.completion_tokens
    if reply.finish_reason == "length" and read and written and written < request.max_tokens:
        context = round((read + written) / 256) * 256
        if context and abs(read + written - context) <= 2:
            return too_long(read, context, request.max_tokens)
    return None
