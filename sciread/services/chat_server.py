"""One OpenAI-compatible endpoint: its dialect, its errors and when to try again."""

import json
import os
import random
import re
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

import openai

from sciread.conversation import ChatError, ChatRequest, Reply
from sciread.services.chat_replies import Completion, parse_completion, too_long_reply
from sciread.services.retry_after import retry_after_seconds
from sciread.text.display import one_line
from sciread.text.surrogates import replace_surrogates

KEY_VARIABLES = ("SCIREAD_API_KEY", "OPENAI_API_KEY")
MAX_ATTEMPTS = 6
_MAX_ATTEMPTS_UNREACHED = 3
_COSTLY_ATTEMPT_PENALTY = MAX_ATTEMPTS // 2 - 1
"""Attempts that are forfeited with one that may have been paid for, so that only two such are made."""
FIRST_BACKOFF = 0.5
"""Seconds before the second attempt. Each further wait is twice as long."""
MAX_WAIT_SECONDS = 900
MAX_FAILURES_IN_A_ROW = 5

_TOO_LONG = re.compile(
    r"context_length_exceeded|exceed_context_size|maximum context length|maximum model length"
    r"|exceeds the (?:available )?context|prompt is too long",
    re.IGNORECASE,
)
_CONTEXT = re.compile(r'(?:"n_ctx":|context length is(?: only)?|model length of|configured limit of)\s*(\d+)')
_PROMPT_TOKENS = re.compile(
    r'"n_prompt_tokens":\s*(\d+)|(\d+) in the messages|resulted in (\d+) tokens'
    r"|(?<!at least )\b(\d+) input tokens"
)
# What a server may refuse, and how its complaint shows it. The first that applies is given up.
_REFUSABLE_SETTINGS = {
    "max_tokens": re.compile(r"max_completion_tokens.{0,3} instead|unsupported.{0,20}max_tokens", re.I),
    "temperature": re.compile(r"\btemperature\b"),
    "top_p": re.compile(r"\btop_p\b"),
    "seed": re.compile(r"\bseed\b"),
    "response_format": re.compile(r"response_format|json.schema|grammar", re.I),
    "system": re.compile(r"system.{0,3} (?:role|message)|role.{0,40}system|roles must alternate", re.I),
}


def checked_endpoint(given: str) -> str:
    """The base URL for what the user gave as --endpoint. One with no path gets the usual /v1."""
    try:
        url = urlsplit(given.strip())
        usable = url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise ChatError("--endpoint must be an http or https address, such as http://localhost:8000/v1.")
    if url.username or url.password or url.query:
        raise ChatError(f"--endpoint must hold no password or query. Put the key in ${KEY_VARIABLES[0]}.")
    path = url.path.rstrip("/").removesuffix("/chat/completions")
    return f"{url.scheme}://{url.netloc}{path or '/v1'}"


class ChatServer:
    """Sends requests to one endpoint, from any thread, until `stopped` is set."""

    def __init__(self, endpoint: str, timeout: float, notify: Callable[[str], None]) -> None:
        self.endpoint = checked_endpoint(endpoint)
        self.key_variable = next((name for name in KEY_VARIABLES if os.environ.get(name, "").strip()), "")
        self._key = os.environ.get(self.key_variable, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise ChatError(f"${self.key_variable} holds characters that no key has. Set it again.")
        local = urlsplit(self.endpoint).hostname in ("localhost", "127.0.0.1", "::1")
        self._client = openai.OpenAI(
            base_url=self.endpoint,
            api_key=self._key or "none",  # The library wants one even for a local server.
            timeout=openai.Timeout(timeout, connect=min(timeout, 10)),
            max_retries=0,
            # Text goes to the address that the user named: not where it redirects, nor to a proxy if local.
            http_client=openai.DefaultHttpx2Client(follow_redirects=False, trust_env=not local),
        )
        self._timeout, self._notify = timeout, notify
        self._refused_settings: dict[str, set[str]] = defaultdict(set)
        self._paused_until = 0.0
        self._failures_in_a_row = 0
        self._reached = False
        self.stopped = threading.Event()

    def models(self) -> list[str]:
        """The names of the models that the server offers. Empty if it gives no list."""
        try:
            return sorted(model.id for model in self._client.models.list().data)
        except openai.APIConnectionError as error:
            raise self._unreachable(error) from None
        except (openai.OpenAIError, AttributeError, TypeError, ValueError):
            return []

    def complete(self, request: ChatRequest) -> Completion | Reply:
        """Send a request, with retries. A `Completion` was paid for; a failed `Reply` was not."""
        attempt, problem = 0, ""
        while attempt < MAX_ATTEMPTS:
            self._wait(0)
            refused = set(self._refused_settings[request.model])
            body = _request_body(request, refused)
            retry_after = None
            try:
                return self._post(body)
            except openai.APITimeoutError:
                # The server may still be writing that reply, so each further try can cost as much again.
                problem = f"no reply within {self._timeout:g} s; raise --timeout or lower --concurrency"
                attempt += _COSTLY_ATTEMPT_PENALTY
            except openai.APIConnectionError as error:
                if attempt + 1 >= (MAX_ATTEMPTS if self._reached else _MAX_ATTEMPTS_UNREACHED):
                    raise self._unreachable(error) from None
            except _NoCompletionError as error:
                problem = f"the server's answer is not a chat completion: {error}"
                attempt += _COSTLY_ATTEMPT_PENALTY
            except openai.APIStatusError as error:
                self._reached = True
                status, text = error.status_code, self._redact(error.response.text)
                if failed := _final_failure(status, text, request):
                    return failed
                if self._drop_refused_setting(status, text, request, refused):
                    continue
                self._raise_if_fatal(status, text, request)
                problem = f"the server answered {status}: {_error_message(text)}"
                if status not in (408, 409, 429) and status < 500:
                    return Reply(failure="rejected", problem=problem)
                retry_after = retry_after_seconds(error.response.headers)
            attempt += 1
            if retry_after is not None:
                self._pause_all(retry_after)
            elif attempt < MAX_ATTEMPTS:
                self._wait(FIRST_BACKOFF * 2 ** (attempt - 1) * random.uniform(1, 1.25))
        self._failures_in_a_row += 1
        if self._failures_in_a_row >= MAX_FAILURES_IN_A_ROW:
            raise ChatError(f"{self.endpoint}: {problem}. Replies so far are kept; run the command again.")
        return Reply(failure="unavailable", problem=problem)

    def _post(self, body: dict[str, Any]) -> Completion:
        text = self._redact(self._client.chat.completions.with_raw_response.create(**body).text)
        self._reached = True
        try:
            completion = parse_completion(json.loads(text))
        except ValueError:
            completion = None
        if completion is None:
            raise _NoCompletionError(_error_message(text))
        self._failures_in_a_row = 0
        for name in ("content", "reasoning", "refusal"):
            completion[name] = replace_surrogates(completion[name])
        not_settings = ("model", "messages", "response_format")
        completion["settings"] = {name: value for name, value in body.items() if name not in not_settings}
        return completion

    def _redact(self, text: str) -> str:
        """The text without the API key, which servers quote back when it is wrong.

        Short keys stay: they are placeholders such as "none", and common words.
        """
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text

    def _drop_refused_setting(self, status: int, text: str, request: ChatRequest, refused: set[str]) -> bool:
        """Stop sending the setting that an error complains of. Returns whether there was one."""
        if status not in (400, 422, 500):
            return False
        unused = {"response_format": request.schema is None, "system": not request.system}
        for name, complaint in _REFUSABLE_SETTINGS.items():
            if name not in refused and not unused.get(name) and complaint.search(text):
                if (
                    name in ("temperature", "top_p", "seed")
                    and name not in self._refused_settings[request.model]
                ):
                    self._notify(f"{request.model} does not accept our {name}, so its own is used.")
                self._refused_settings[request.model].add(name)
                return True
        return False

    def _raise_if_fatal(self, status: int, text: str, request: ChatRequest) -> None:
        """Raise ChatError for an error that every other request would meet too."""
        if status in (401, 403):
            advice = f"Check ${self.key_variable}." if self._key else f"Put its key in ${KEY_VARIABLES[0]}."
        elif status == 402 or "insufficient_quota" in text:
            advice = "The account has no credit left. Replies so far are kept."
        elif status in (404, 405) or "model_not_found" in text:
            if offered := ", ".join(self.models()[:20]):
                advice = f"Check --model {request.model}; it offers: {offered}."
            else:
                advice = "Check --model, and --endpoint, which usually ends in /v1."
        elif 300 <= status < 400:
            advice = "Text is not sent on to another address; name the final one with --endpoint."
        else:
            return
        raise ChatError(f"{self.endpoint} answered {status}: {_error_message(text)}. {advice}")

    def _unreachable(self, error: openai.APIConnectionError) -> ChatError:
        cause = one_line(self._redact(str(error.__cause__ or error)), 120)
        return ChatError(f"Cannot reach {self.endpoint} ({cause}). Start the server or correct --endpoint.")

    def _pause_all(self, seconds: float) -> None:
        """Make every thread wait, since a rate limit is the account's."""
        if seconds > MAX_WAIT_SECONDS:
            raise ChatError(
                f"{self.endpoint} asks for a pause of {seconds / 60:,.0f} minutes. "
                "Replies so far are kept; run the command again then."
            )
        until = time.monotonic() + seconds
        if until > max(self._paused_until, time.monotonic()) + 10:
            self._notify(f"The server asks for a pause of {seconds:.0f} s. Waiting.")
        self._paused_until = max(self._paused_until, until)

    def _wait(self, seconds: float) -> None:
        """Sleep for this long and through any pause. Raises ChatError once the run is stopped."""
        until = time.monotonic() + seconds
        while not self.stopped.wait(max(0, max(until, self._paused_until) - time.monotonic())):
            if time.monotonic() >= max(until, self._paused_until):
                return
        raise ChatError("Stopped.")


class _NoCompletionError(Exception):
    """The server answered 200 with no completion, but with a proxy's web page or the like."""


def _request_body(request: ChatRequest, refused: set[str]) -> dict[str, Any]:
    messages = [{"role": "user", "content": request.prompt}]
    if request.system and "system" in refused:
        messages[0]["content"] = f"{request.system}\n\n{request.prompt}"
    elif request.system:
        messages.insert(0, {"role": "system", "content": request.system})
    # max_tokens comes first: who does not know it says so, while Ollama ignores the newer name silently.
    max_tokens_name = "max_completion_tokens" if "max_tokens" in refused else "max_tokens"
    optional: dict[str, Any] = {
        "temperature": request.temperature,
        "top_p": request.top_p,
        "seed": request.seed,
    }
    if request.schema is not None:
        wanted = {"name": "answer", "schema": request.schema, "strict": True}
        optional["response_format"] = {"type": "json_schema", "json_schema": wanted}
    accepted = {name: value for name, value in optional.items() if name not in refused}
    return {"model": request.model, "messages": messages, max_tokens_name: request.max_tokens, **accepted}


def _final_failure(status: int, text: str, request: ChatRequest) -> Reply | None:
    """A failure that lies in this one request, so that trying again is no use."""
    if status == 413 or (status != 429 and _TOO_LONG.search(text)):
        context, tokens = _CONTEXT.search(text), _PROMPT_TOKENS.search(text)
        return too_long_reply(
            int(tokens[tokens.lastindex or 0]) if tokens else None,
            int(context[1]) if context else None,
            request.max_tokens,
        )
    if status == 400 and re.search("content_filter|content_policy", text):
        return Reply(failure="refused", problem=f"the server refused the text: {_error_message(text)}")
    return None


def _error_message(text: str) -> str:
    """The words of an error, which stand under "error", at the top level (vLLM) or alone."""
    try:
        body = json.loads(text)
        error = body.get("error") or body
        text = error if isinstance(error, str) else str(error.get("message") or error.get("detail") or text)
    except (ValueError, AttributeError):
        pass
    return one_line(text, 200).rstrip(".") or "no message"
