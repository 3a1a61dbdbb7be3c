"""From a chat server's completion to a `Reply`: thinking, refusals, cut-offs and JSON."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from sciread.conversation import ChatRequest, Failure, Reply, Schema, estimate_tokens
from sciread.text.display import one_line
from sciread.text.surrogates import replace_surrogates

_THINKING = re.compile(r"\s*<(think|thinking|thought)>(.*?)(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
# Some chat templates open the tag themselves, so that only its end is in the reply.
_THINKING_END = re.compile(r"(?<! )</think>|</think>(?=[ \t]*(?:\n|\{|\Z))")
_MOST_BRACES = 200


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


def read_json(text: str, schema: Schema) -> Any:
    """The one object in the text that fits the schema, with or without fences and chatter around it."""
    answers: list[Any] = []
    complaint = "no JSON object"
    for candidate in _objects(text):
        try:
            answer = _conform(candidate, schema, "the object")
        except ValueError as error:
            complaint = str(error)
            continue
        if answer not in answers:
            answers.append(answer)
    if len(answers) != 1:
        # A second object may be one that the judged text planted and the model repeated.
        raise ValueError("several different answers" if answers else complaint)
    return answers[0]


def _objects(text: str) -> Iterator[Any]:
    decoder, position = json.JSONDecoder(strict=False), 0
    for _ in range(_MOST_BRACES):
        start = text.find("{", position)
        if start < 0:
            return
        try:
            found, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError):
            position = start + 1
        else:
            yield found


def _conform(value: Any, schema: Schema, name: str) -> Any:
    """The value as the schema means it. Forgives letter case and quoted numbers; never guesses a scale."""
    kinds = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
    if value is None and "null" in kinds:
        return None
    if "object" in kinds and isinstance(value, dict):
        given = {key.casefold(): item for key, item in value.items()}
        if missing := [key for key in schema["properties"] if key.casefold() not in given]:
            raise ValueError(f'"{missing[0]}" is missing')
        return {
            key: _conform(given[key.casefold()], part, f'"{key}"')
            for key, part in schema["properties"].items()
        }
    if "array" in kinds and isinstance(value, list):
        if not value and schema.get("minItems"):
            raise ValueError(f"{name} is empty")
        return [_conform(item, schema["items"], f"an item of {name}") for item in value]
    if "boolean" in kinds and isinstance(value, bool):
        return value
    if isinstance(value, str | int | float) and not isinstance(value, bool):
        if "string" in kinds:
            if len(str(value).strip()) < schema.get("minLength", 0):
                raise ValueError(f"{name} is too short")
            return (
                _option(value, schema["enum"], name) if "enum" in schema else replace_surrogates(str(value))
            )
        if "number" in kinds or "integer" in kinds:
            return _number(value, schema, "integer" in kinds, name)
    raise ValueError(f"{name} is not of type {kinds[0]}")


def _option(value: str | float, options: list[str], name: str) -> str:
    given = value.strip() if isinstance(value, str) else str(value).removesuffix(".0")
    matches = (
        [given] if given in options else [each for each in options if each.casefold() == given.casefold()]
    )
    if len(matches) != 1:
        raise ValueError(f"{name} is not one of the options")
    return matches[0]


def _number(value: str | float, schema: Schema, whole: bool, name: str) -> float:
    try:
        number = float(value)
    except (ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number) or (whole and not number.is_integer()):
        raise ValueError(f"{name} is not a {'whole ' if whole else ''}number")
    if not schema.get("minimum", -math.inf) <= number <= schema.get("maximum", math.inf):
        raise ValueError(f"{name} is out of range")
    return int(number) if whole else number
