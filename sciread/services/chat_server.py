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
from sciread.services.chat_replies import essentials, too_long
from sciread.services.manners import asked_pause
from sciread.text.display import one_line
from sciread.text.surrogates import replace_surrogates

KEY_VARIABLES = ("SCIREAD_API_KEY", "OPENAI_API_KEY")
ATTEMPTS = 6
FIRST_BACKOFF = 0.5
LONGEST_WAIT = 900
FAILURES_IN_A_ROW = 5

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
_REFUSABLE = {
    "max_tokens": re.compile(r"max_completion_tokens.{0,3} instead|unsupported.{0,20}max_tokens", re.I),
    "temperature": re.compile(r"\btemperature\b"),
    "top_p": re.compile(r"\btop_p\b"),
    "seed": re.compile(r"\bseed\b"),
    "response_format": re.compile(r"response_format|json.schema|grammar", re.I),
    "system": re.compile(r"system.{0,3} (?:role|message)|role.{0,40}system|roles must alternate", re.I),
}


def checked_endpoint(given: str) -> str:
    """The base URL. One with no path gets the usual /v1."""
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


class Server:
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
        self._refused: dict[str, set[str]] = defaultdict(set)
        self._paused_until = 0.0
        self._failures = 0
        self._reached = False
        self.stopped = threading.Event()

    def models(self) -> list[str]:
        try:
            return sorted(model.id for model in self._client.models.list().data)
        except openai.APIConnectionError as error:
            raise self._unreachable(error) from None
        except (openai.OpenAIError, AttributeError, TypeError, ValueError):
            return []

    def complete(self, request: ChatRequest) -> dict[str, Any] | Reply:
        """The `essentials` of a completion, which was paid for; or a failed `Reply`, which was not."""
        attempt, problem = 0, ""
        while attempt < ATTEMPTS:
            self._wait(0)
            refused = set(self._refused[request.model])
            body = _body(request, refused)
            asked = None
            try:
                return self._post(body)
            except openai.APITimeoutError:
                # The server may still be writing that reply, so each further try can cost as much again.
                problem = f"no reply within {self._timeout:g} s; raise --timeout or lower --concurrency"
                attempt += ATTEMPTS // 2 - 1
            except openai.APIConnectionError as error:
                if attempt + 1 >= (ATTEMPTS if self._reached else 3):
                    raise self._unreachable(error) from None
            except _NoCompletionError as error:
                problem = f"the server's answer is not a chat completion: {error}"
                attempt += ATTEMPTS // 2 - 1
            except openai.APIStatusError as error:
                self._reached = True
                status, text = error.status_code, self._redact(error.response.text)
                if failed := _final_failure(status, text, request):
                    return failed
                if self._give_up_a_setting(status, text, request, refused):
                    continue
                self._raise_if_hopeless(status, text, request)
                problem = f"the server answered {status}: {_message(text)}"
                if status not in (408, 409, 429) and status < 500:
                    return Reply(failure="rejected", problem=problem)
                asked = asked_pause(error.response.headers)
            attempt += 1
            if asked is not None:
                self._pause(asked)
            elif attempt < ATTEMPTS:
                self._wait(FIRST_BACKOFF * 2 ** (attempt - 1) * random.uniform(1, 1.25))
        self._failures += 1
        if self._failures >= FAILURES_IN_A_ROW:
            raise ChatError(f"{self.endpoint}: {problem}. Replies so far are kept; run the command again.")
        return Reply(failure="unavailable", problem=problem)

    def _post(self, body: dict[str, Any]) -> dict[str, Any]:
        text = self._redact(self._client.chat.completions.with_raw_response.create(**body).text)
        self._reached = True
        try:
            kept = essentials(json.loads(text))
        except ValueError:
            kept = None
        if kept is None:
            raise _NoCompletionError(_message(text))
        self._failures = 0
        for name in ("content", "reasoning", "refusal"):
            kept[name] = replace_surrogates(kept[name])
        unsaid = ("model", "messages", "response_format")
        return kept | {"settings": {name: value for name, value in body.items() if name not in unsaid}}

    def _redact(self, text: str) -> str:
        """Servers quote a wrong key back. Short ones are placeholders such as "none", and common words."""
        return text.replace(self._key, "[key]") if len(self._key) >= 8 else text

    def _give_up_a_setting(self, status: int, text: str, request: ChatRequest, refused: set[str]) -> bool:
        if status not in (400, 422, 500):
            return False
        unused = {"response_format": request.schema is None, "system": not request.system}
        for name, complaint in _REFUSABLE.items():
            if name not in refused and not unused.get(name) and complaint.search(text):
                if name in ("temperature", "top_p", "seed") and name not in self._refused[request.model]:
                    self._notify(f"{request.model} does not accept our {name}, so its own is used.")
                self._refused[request.model].add(name)
                return True
        return False

    def _raise_if_hopeless(self, status: int, text: str, request: ChatRequest) -> None:
        if status in (401, 403):
            advice = f"Check ${self.key_variable}." if self._key else f"Put its key in ${KEY_VARIABLES[0]}."
        elif status == 402 or "insufficient_quota" in text:
            advice = "The account has no credit left. Replies so far are kept."
        elif status in (404, 405) or "model_not_found" in text:
            offered = ", ".join(self.models()[:20])
            advice = f"Check --model {request.model}; it offers: {offered}." if offered else ""
            advice = advice or "Check --model, and --endpoint, which usually ends in /v1."
        elif 300 <= status < 400:
            advice = "Text is not sent on to another address; name the final one with --endpoint."
        else:
            return
        raise ChatError(f"{self.endpoint} answered {status}: {_message(text)}. {advice}")

    def _unreachable(self, error: openai.APIConnectionError) -> ChatError:
        cause = one_line(self._redact(str(error.__cause__ or error)), 120)
        return ChatError(f"Cannot reach {self.endpoint} ({cause}). Start the server or correct --endpoint.")

    def _pause(self, seconds: float) -> None:
        """A rate limit is the account's, so every thread waits."""
        if seconds > LONGEST_WAIT:
            raise ChatError(
                f"{self.endpoint} asks for a pause of {seconds / 60:,.0f} minutes. "
                "Replies so far are kept; run the command again then."
            )
        until = time.monotonic() + seconds
        if until > max(self._paused_until, time.monotonic()) + 10:
            self._notify(f"The server asks for a pause of {seconds:.0f} s. Waiting.")
        self._paused_until = max(self._paused_until, until)

    def _wait(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        while not self.stopped.wait(max(0, max(until, self._paused_until) - time.monotonic())):
            if time.monotonic() >= max(until, self._paused_until):
                return
        raise ChatError("Stopped.")


class _NoCompletionError(Exception):
    """Status 200 with something else in it, such as a proxy's web page."""


def _body(request: ChatRequest, refused: set[str]) -> dict[str, Any]:
    messages = [{"role": "user", "content": request.prompt}]
    if request.system and "system" in refused:
        messages[0]["content"] = f"{request.system}\n\n{request.prompt}"
    elif request.system:
        messages.insert(0, {"role": "system", "content": request.system})
    # max_tokens comes first: who does not know it says so, while Ollama ignores the newer name silently.
    cap = "max_completion_tokens" if "max_tokens" in refused else "max_tokens"
    optional: dict[str, Any] = {
        "temperature": request.temperature,
        "top_p": request.top_p,
        "seed": request.seed,
    }
    if request.schema is not None:
        wanted = {"name": "answer", "schema": request.schema, "strict": True}
        optional["response_format"] = {"type": "json_schema", "json_schema": wanted}
    accepted = {name: value for name, value in optional.items() if name not in refused}
    return {"model": request.model, "messages": messages, cap: request.max_tokens, **accepted}


def _final_failure(status: int, text: str, request: ChatRequest) -> Reply | None:
    """A failure that lies in this one request, so that trying again is no use."""
    if status == 413 or (status != 429 and _TOO_LONG.search(text)):
        context, tokens = _CONTEXT.search(text), _PROMPT_TOKENS.search(text)
        return too_long(
            int(tokens[tokens.lastindex or 0]) if tokens else None,
            int(context[1]) if context else None,
            request.max_tokens,
        )
    if status == 400 and re.search("content_filter|content_policy", text):
        return Reply(failure="refused", problem=f"the server refused the text: {_message(text)}")
    return None


def _message(text: str) -> str:
    """The words of an error, which stand under "error", at the top level (vLLM) or alone."""
    try:
        body = json.loads(text)
        error = body.get("error") or body
        text = error if isinstance(error, str) else str(error.get("message") or error.get("detail") or text)
    except (ValueError, AttributeError):
        pass
    return one_line(text, 200).rstrip(".") or "no message"
