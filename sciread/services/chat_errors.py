"""What a chat server's error is about: this request, this moment, or the whole run."""

import json
import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import Any, NamedTuple

from sciread.text.display import one_line


class Cause(Enum):
    """Why a request failed. Statuses alone do not tell: 400, 403 and 429 each stand for several."""

    # About this request. The run goes on without it, or with a shorter one.
    TOO_LONG = auto()
    FILTERED = auto()
    REJECTED = auto()
    """For no reason that is known. It is about the run if a harmless prompt is rejected too."""
    # About this moment. The request is sent again.
    TRANSIENT = auto()
    # About the whole run, which stops.
    KEY = auto()
    CREDIT = auto()
    MODEL = auto()
    REDIRECT = auto()


def _words(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_KEY = _words(r"api.?key", r"credentials", r"unauthori[sz]ed", r"authentication")
_CREDIT = _words(
    r"insufficient.(?:quota|credit|balance|funds)",
    r"credit balance|\b(?:no|out of|enough|available) credits?\b",
    r"(?:spend|spending|key|billing.hard).limit|reached your.{0,25}usage limit|budget.{0,12}exceeded",
)
_MODEL = _words(r"model_not_found", r"not a valid model", r"(?:invalid|unknown).model\b")
_FILTERED = _words(r"content.(?:filter|policy)", r"moderation|flagged|guardrail|inappropriate|prohibited")
_TOO_LONG = _words(
    r"context_length_exceeded|exceed_context_size|maximum (?:context|model|prompt) length",
    r"(?:exceed\w*|longer than)\b[^.]{0,30}\bcontext",
    r"\b(?:prompt|input|messages?)\b[^.]{0,20}too (?:long|large)",
    r"\b(?:prompt|input) (?:tokens?|length)\b[^.]{0,30}exceed",
)
_LIMIT = _words(
    r'"n_ctx": ?(\d+)',
    r"(?:(?:context|prompt) length is(?: only)?|model length of|configured limit of|tokens allowed) \(?(\d+)",
    r"context (?:size|length) \((\d+)",
    r"> (\d+) maximum",
)
_PROMPT_TOKENS = _words(
    r'"n_prompt_tokens": ?(\d+)',
    r"(\d+) (?:in the messages|of text input|tokens >)",
    r"(?:resulted in|request contains|token count) \(?(\d+)",
    r"(?<!at least )\b(\d+) input tokens",
)
_ALLOWANCE = re.compile(r"\bLimit:? (\d+),.{0,30}?Requested:? (\d+)")
# What a server may refuse, and how its complaint shows it. The first that applies is given up, so a server
# that takes only one of top_p and temperature gets the temperature.
_SETTINGS = {
    "max_tokens": _words(r"max_completion_tokens.{0,3} instead", r"unsupported.{0,20}max_tokens"),
    "top_p": _words(r"\btop_?p\b"),
    "temperature": _words(r"\btemperature\b"),
    "seed": _words(r"\bseed\b"),
    "response_format": _words(r"response_format|json.schema|grammar"),
    "system": _words(r"system.{0,3} (?:role|message)|role.{0,40}system|roles must alternate"),
}
_ECHOES = ("flagged_input", "input", "failed_generation")
"""Fields that quote the request or the reply, whose words say nothing about the error."""


class ServerError(NamedTuple):
    """An error as a server gave it."""

    status: int
    """The one inside the body, where the response itself had 200. It stays 200 if the body has none."""
    message: str
    """For people."""
    details: str
    """All that it says, with its codes."""

    @property
    def cause(self) -> Cause:
        status, says = self.status, self.details
        if 300 <= status < 400:
            return Cause.REDIRECT
        if status == 402 or _CREDIT.search(says):
            return Cause.CREDIT
        if status == 429:
            # Waiting never helps a request that is larger than a whole minute's allowance.
            is_hopeless = self.allowance or "request too large" in says.lower()
            return Cause.TOO_LONG if is_hopeless else Cause.TRANSIENT
        if status == 401 or (status in (400, 403) and _KEY.search(says)):
            return Cause.KEY
        if status in (404, 405) or _MODEL.search(says):
            return Cause.MODEL
        if status == 413 or _TOO_LONG.search(says):
            return Cause.TOO_LONG
        if status < 500 and _FILTERED.search(says):
            return Cause.FILTERED
        return Cause.TRANSIENT if status in (200, 408, 409) or status >= 500 else Cause.REJECTED

    @property
    def allowance(self) -> tuple[int, int] | None:
        """The account's limit in tokens and the size of this request with its cap, if that alone is over it."""
        found = _ALLOWANCE.search(self.details)
        return (int(found[1]), int(found[2])) if found and int(found[2]) > int(found[1]) else None

    @property
    def context(self) -> int | None:
        """The model's context in tokens, if the error names it."""
        return _number(_LIMIT, self.details)

    @property
    def prompt_tokens(self) -> int | None:
        return _number(_PROMPT_TOKENS, self.details)

    def refused_settings(self) -> list[str]:
        """The settings that it complains of, in the order in which to give them up."""
        if self.status not in (400, 422, 500):
            return []
        return [name for name, complaint in _SETTINGS.items() if complaint.search(self.details)]


def _number(pattern: re.Pattern[str], text: str) -> int | None:
    found = pattern.search(text)
    return int(found[found.lastindex or 0]) if found else None


def decode(text: str) -> Any:
    """The body of a response as JSON, or else as it is. Gemini wraps its errors in a list."""
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return body[0] if isinstance(body, list) and body else body


def read_error(status: int, body: Any) -> ServerError:
    """The error in a decoded body. It stands under "error", at the top level (vLLM) or alone."""
    error = (body.get("error") or body) if isinstance(body, dict) else body
    message = error
    if isinstance(error, dict):
        message = error.get("message") or error.get("detail") or json.dumps(error)
        if status == 200 and re.fullmatch(r"[45]\d\d", code := str(error.get("code"))):
            status = int(code)
    details = " ".join(_fields(body))[:10_000]
    return ServerError(status, one_line(str(message), 200).rstrip(".") or "no message", details)


def error_inside(body: Any) -> ServerError | None:
    """The error that a response with status 200 reports, beside its choice or in it."""
    if not isinstance(body, dict):
        return None
    choices = body.get("choices")
    for holder in (body, *(choices[:1] if isinstance(choices, list) else ())):
        if isinstance(holder, dict) and holder.get("error"):
            return read_error(200, {"error": holder["error"]})
    return None


def _fields(value: Any, name: str = "") -> Iterator[str]:
    """The texts in a decoded body, and its numbers with their names."""
    if isinstance(value, dict):
        for key, each in value.items():
            yield from [key] if key in _ECHOES else _fields(each, key)
    elif isinstance(value, list):
        for each in value:
            yield from _fields(each, name)
    elif isinstance(value, str):
        yield value
    elif isinstance(value, int):
        yield f'"{name}": {value}'
