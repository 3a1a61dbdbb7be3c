"""One OpenAI-compatible endpoint: its dialect, its errors and when to try again."""

import random
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import openai

from sciread.conversation import ChatError, ChatRequest, Reply
from sciread.services.access import ApiKey, is_local
from sciread.services.chat_errors import Cause, ServerError, decode, error_inside, read_error
from sciread.services.chat_replies import (
    RAISE_CONTEXT,
    Completion,
    ending_of,
    parse_completion,
    too_long_reply,
)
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
MAX_FAILURES_WHILE_UP = 50
"""So many in a row end a run even though a harmless prompt is answered, since each may be paid for."""
_HARMLESS_PROMPT = "Reply with the word OK."


class _Failed(NamedTuple):
    """One try that gave no completion."""

    problem: str
    error: ServerError | None = None
    is_costly: bool = False
    """Whether it may have been paid for."""
    retry_after: float | None = None
    timed_out: bool = False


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
        self.key = ApiKey(KEY_VARIABLES)
        self._client = openai.OpenAI(
            base_url=self.endpoint,
            api_key=self.key.secret or "none",  # The library wants one even for a local server.
            timeout=openai.Timeout(timeout, connect=min(timeout, 10)),
            max_retries=0,
            # Text goes to the address that the user named: not where it redirects, nor to a proxy if local.
            http_client=openai.DefaultHttpx2Client(
                follow_redirects=False, trust_env=not is_local(self.endpoint)
            ),
        )
        self._timeout, self._notify = timeout, notify
        self._refused_settings: dict[str, set[str]] = defaultdict(set)
        self._paused_until = 0.0
        self._failures_in_a_row = 0
        self._rejections_in_a_row: dict[str, int] = defaultdict(int)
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
        """Send a request, with retries. A `Completion` did not break off, and is worth keeping.

        An error about this request gives a failed `Reply`, as does one about the moment that lasts. One about
        the whole run raises ChatError.
        """
        outcome = self._send_with_retries(request)
        if isinstance(outcome, _Failed):
            return self._failure(outcome, request)
        self._failures_in_a_row = self._rejections_in_a_row[request.model] = 0
        return outcome

    def _send_with_retries(self, request: ChatRequest) -> Completion | _Failed:
        attempt = 0
        while True:
            self._wait(0)
            refused = set(self._refused_settings[request.model])
            try:
                outcome = self._post(_request_body(request, refused))
            except openai.APIConnectionError as error:
                if attempt + 1 >= (MAX_ATTEMPTS if self._reached else _MAX_ATTEMPTS_UNREACHED):
                    raise self._unreachable(error) from None
                outcome = _Failed("the connection was lost")
            if not isinstance(outcome, _Failed):
                return outcome
            if outcome.error and self._drop_refused_setting(outcome.error, request, refused):
                continue
            if _cause(outcome) is not Cause.TRANSIENT:
                return outcome
            attempt += 1 + _COSTLY_ATTEMPT_PENALTY * outcome.is_costly
            if outcome.retry_after is not None:
                self._pause_all(outcome.retry_after)
            if attempt >= MAX_ATTEMPTS:
                return outcome
            if outcome.retry_after is None:
                self._wait(FIRST_BACKOFF * 2 ** (attempt - 1) * random.uniform(1, 1.25))

    def _post(self, request_body: dict[str, Any]) -> Completion | _Failed:
        try:
            response = self._client.chat.completions.with_raw_response.create(**request_body).http_response
        except openai.APITimeoutError:
            # The server may still be writing that reply, so each further try can cost as much again.
            problem = f"no reply within {self._timeout:g} s; raise --timeout or lower --concurrency"
            return _Failed(problem, is_costly=True, timed_out=True)
        except openai.APIStatusError as error:
            response = error.response
        self._reached = True
        outcome = _read_response(response.status_code, self.key.redact(response.text), response.headers)
        if not isinstance(outcome, _Failed):
            not_settings = ("model", "messages", "response_format")
            outcome["settings"] = {
                name: each for name, each in request_body.items() if name not in not_settings
            }
        return outcome

    def _failure(self, failed: _Failed, request: ChatRequest) -> Reply:
        """The reply to a request that failed for good. Raises ChatError if every other would fail too."""
        cause, error = _cause(failed), failed.error
        if error is None or cause is Cause.TRANSIENT:
            if self._fails_everything(failed, request):
                raise ChatError(
                    f"{self.endpoint}: {failed.problem}. Replies so far are kept; run the command again."
                )
            return Reply(failure="unavailable", problem=failed.problem)
        if cause is Cause.TOO_LONG:
            return self._too_long(error, request)
        if cause is Cause.FILTERED:
            return Reply(failure="refused", problem=f"the server refused the text: {error.message}")
        if cause is Cause.REJECTED and not self._rejects_everything(error, request):
            return Reply(failure="rejected", problem=failed.problem)
        raise ChatError(
            f"{self.endpoint} answered {error.status}: {error.message}. {self._advice(error, request)}"
        )

    def _too_long(self, error: ServerError, request: ChatRequest) -> Reply:
        if error.allowance:
            limit, asked = error.allowance
            reason = f"the account's rate limit allows {limit:,} tokens for one request"
            self._notify(f"For {request.model}, {reason}. Longer inputs are cut to fit.")
            reply = too_long_reply(max(asked - request.max_tokens, 1), limit, request.max_tokens)
            return replace(reply, problem=f"{reason}, and this one has {asked:,} with its cap")
        if error.context is None:
            self._notify(
                f"The server refuses long prompts for {request.model}, so inputs are cut until they fit. "
                f"To have more read, {RAISE_CONTEXT}."
            )
        return too_long_reply(error.prompt_tokens, error.context, request.max_tokens)

    def _fails_everything(self, failed: _Failed, request: ChatRequest) -> bool:
        """Whether requests that use up their tries are the server's fault, and not their own.

        Those that always fail come in a row once the others are cached, and would end every later run.
        """
        self._failures_in_a_row = failures = self._failures_in_a_row + 1
        if failures >= (MAX_FAILURES_IN_A_ROW if failed.timed_out else MAX_FAILURES_WHILE_UP):
            return True
        return failures % MAX_FAILURES_IN_A_ROW == 0 and isinstance(self._send_harmless(request), _Failed)

    def _send_harmless(self, request: ChatRequest) -> Completion | _Failed:
        return self._send_with_retries(replace(request, prompt=_HARMLESS_PROMPT, schema=None))

    def _rejects_everything(self, error: ServerError, request: ChatRequest) -> bool:
        """Whether a harmless prompt is rejected too. That is tried after a 403, or several rejections in a row."""
        self._rejections_in_a_row[request.model] += 1
        if error.status != 403 and self._rejections_in_a_row[request.model] < MAX_FAILURES_IN_A_ROW:
            return False
        self._rejections_in_a_row[request.model] = 0
        outcome = self._send_harmless(request)
        return isinstance(outcome, _Failed) and _cause(outcome) is not Cause.TRANSIENT

    def _drop_refused_setting(self, error: ServerError, request: ChatRequest, refused: set[str]) -> bool:
        """Stop sending the setting that an error complains of. Returns whether there was one."""
        if error.cause not in (Cause.REJECTED, Cause.TRANSIENT):
            return False
        unused = {"response_format": request.schema is None, "system": not request.system}
        for name in error.refused_settings():
            if name not in refused and not unused.get(name):
                if name in ("temperature", "top_p", "seed"):
                    self._notify(f"{request.model} does not accept our {name}, so its own is used.")
                self._refused_settings[request.model].add(name)
                return True
        return False

    def _advice(self, error: ServerError, request: ChatRequest) -> str:
        """What to do about an error that every request would meet."""
        if error.cause is Cause.CREDIT:
            return "The account has no credit left. Replies so far are kept."
        if error.cause is Cause.REDIRECT:
            return "Text is not sent on to another address; name the final one with --endpoint."
        if error.cause is Cause.MODEL:
            if offered := ", ".join(self.models()[:20]):
                return f"Check --model {request.model}; it offers: {offered}."
            return "Check --model, and --endpoint, which usually ends in /v1."
        if error.cause is Cause.KEY or error.status == 403:
            return self.key.advice
        return "It says so to any prompt. Replies so far are kept."

    def _unreachable(self, error: openai.APIConnectionError) -> ChatError:
        cause = one_line(self.key.redact(str(error.__cause__ or error)), 120)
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


def _read_response(status: int, text: str, headers: Mapping[str, str]) -> Completion | _Failed:
    """The completion in a response, if it has one that did not break off."""
    body = decode(text)
    error = read_error(status, body) if status >= 300 else error_inside(body)
    completion = parse_completion(body)
    is_costly = status < 300 and (error is None or completion is not None)
    if error and (error.status != 200 or completion):
        problem = f"the server answered {error.status}: {error.message}"
    elif completion is None:
        problem = f"the server's answer is not a chat completion: {read_error(status, body).message}"
    elif ending_of(completion) == "broken":
        problem = (
            f"the reply broke off (finish_reason: {one_line(completion['finish_reason'], 40) or 'none'})"
        )
    else:
        for name in ("content", "reasoning", "refusal"):
            completion[name] = replace_surrogates(completion[name])
        if ending_of(completion) == "filter":
            completion["content"] = ""
        return completion
    return _Failed(problem, error, is_costly, retry_after_seconds(headers))


def _cause(failed: _Failed) -> Cause:
    """Why a try failed. OpenRouter's 402 passes if it names a wait: requests under way had reserved the credit."""
    if failed.error is None or (failed.error.status == 402 and failed.retry_after is not None):
        return Cause.TRANSIENT
    return failed.error.cause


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
