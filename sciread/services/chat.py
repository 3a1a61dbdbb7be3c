"""The chat client: a cache, a bound on concurrency and a count of tokens around one endpoint."""

import hashlib
import json
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from sciread.conversation import ChatError, ChatRequest, ChatSettings, JobT, Reply, ResultT, estimate_tokens
from sciread.services.chat_replies import read_reply, silently_cut, too_long
from sciread.services.manners import Cache
from sciread.text.display import count

if TYPE_CHECKING:
    from sciread.services.chat_server import Server

GRACE_SECONDS = 10
"""How long an interrupted run waits for replies that are already being paid for."""
_LOOKAHEAD = 4
_SMALLEST_CONTEXT = 256
_PADDING = 32


@dataclass
class Usage:
    """What a run cost or, in a dry run, would cost."""

    sent: int = 0
    cached: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    estimated: bool = False

    def describe(self, dry_run: bool) -> str:
        if dry_run:
            return (
                f"Dry run, nothing sent: {count(self.sent, 'request')} with about {self.prompt_tokens:,} "
                f"tokens in and at most {self.completion_tokens:,} out; {self.cached:,} already in the cache."
            )
        about = "about " if self.estimated else ""
        return (
            f"Chat: {count(self.sent, 'request')} answered, {about}{self.prompt_tokens:,} tokens in and "
            f"{about}{self.completion_tokens:,} out; {self.cached:,} from the cache."
        )


def request_key(request: ChatRequest) -> str:
    """The model's name stands for the model, so a server may move to another host or port."""
    asked = [request.model, request.system, request.prompt, request.schema, request.max_tokens]
    sampling = [float(request.temperature), float(request.top_p), request.seed]
    return hashlib.sha256(json.dumps(asked + sampling).encode()).hexdigest()


class ChatClient:
    """A `conversation.Chat`. It calls the cache from any thread."""

    def __init__(self, settings: ChatSettings, cache: Cache, notify: Callable[[str], None]) -> None:
        self.settings, self.dry_run, self.usage = settings, settings.dry_run, Usage()
        self._cache, self._notify = cache, notify
        self._slots = threading.Semaphore(settings.concurrency)
        self._lock = threading.Lock()
        self._turns: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()
        self._asked: set[str] = set()
        self._told: set[str] = set()
        self._silent_limits: dict[str, int] = {}
        self._most_read: dict[str, int] = {}
        self._fatal: ChatError | None = None
        self._server: Server | None = None
        if settings.endpoint:
            from sciread.services import chat_server  # openai takes over a second to import.

            self._server = chat_server.Server(settings.endpoint, settings.timeout, self._tell_once)
        elif not settings.dry_run:
            raise ChatError(
                "This needs a chat model, and text is sent only where you say. Name an OpenAI-compatible "
                "server, as in: --endpoint http://localhost:8000/v1 --model NAME"
            )
        self.models = settings.models or (self._only_model(),)
        self.model = self.models[0]

    def _only_model(self) -> str:
        if self._server is None:
            return "model"
        offered = self._server.models()
        if len(offered) != 1:
            choice = (
                f"offers: {', '.join(offered[:20])}." if offered else "lists none: is that the right path?"
            )
            raise ChatError(f"Name the chat model with --model. {self._server.endpoint} {choice}")
        return offered[0]

    def __call__(self, request: ChatRequest, /) -> Reply:
        request = replace(
            request,
            model=request.model or self.model,
            max_tokens=self.settings.max_tokens or request.max_tokens,
        )
        reply = self._ask(request)
        if reply.failure == "malformed":
            reminder = (
                f"Reply with one JSON object and nothing else. Its schema: {json.dumps(request.schema)}"
            )
            second = self._ask(replace(request, prompt=f"{request.prompt}\n\n{reminder}"))
            reply = reply if second.failure == "too_long" else second
        return reply

    def _ask(self, request: ChatRequest) -> Reply:
        if limit := self.settings.context:
            estimate = estimate_tokens(request.system + request.prompt)
            if estimate + request.max_tokens > limit:
                return too_long(estimate, limit, request.max_tokens)
        key = request_key(request)
        with self._lock:
            turn = self._turns.setdefault(key, threading.Semaphore())
        with turn:  # Twin outputs ask the same thing at the same moment; the second finds it cached.
            return self._recall(key, request) or self._obtain(key, request)

    def _recall(self, key: str, request: ChatRequest) -> Reply | None:
        stored = self._cache.get(key)
        if stored is None:
            return None
        reply = read_reply(json.loads(stored), request)
        if reply.failure and self.settings.retry_failed and key not in self._asked:
            return None
        with self._lock:
            self.usage.cached += 1
        return reply

    def _obtain(self, key: str, request: ChatRequest) -> Reply:
        estimate = estimate_tokens(request.system + request.prompt)
        limit = self._silent_limits.get(request.model)
        if limit and estimate > limit:
            return silently_cut(request, limit)
        if self.dry_run or self._server is None:
            if key not in self._asked:
                self._asked.add(key)
                self._count(estimate, request.max_tokens)
            return Reply(failure="dry_run", problem="not asked in a dry run")
        with self._slots:
            kept = self._send(self._server, request)
            if isinstance(kept, Reply):
                return kept
            kept["dropped"] = self._was_cut(self._server, request, kept["prompt_tokens"] or 0)
            self._cache.put(key, json.dumps(kept))
        if self.settings.retry_failed:
            self._asked.add(key)
        if kept["dropped"]:
            self._silent_limits[request.model] = kept["prompt_tokens"]
            self._tell_once(
                f"The server silently drops the start of prompts for {request.model} beyond "
                f"{kept['prompt_tokens']:,} tokens, so such replies are not used. To have more read, raise "
                "the model's context (in Ollama, num_ctx) and add --retry-failed."
            )
        return read_reply(kept, request)

    def _was_cut(self, server: "Server", request: ChatRequest, read: int) -> bool:
        """Whether the server dropped part of the prompt, as Ollama does. Only its count gives that away."""
        text = request.system + request.prompt
        words = len(text.split())
        if read < _SMALLEST_CONTEXT:
            if words > 1500 and not self.settings.context:
                self._tell_once(
                    "The server gives no usable token counts, so a prompt that it cuts short would go "
                    "unnoticed. Give the model's limit with --context."
                )
            return False
        if read < 0.8 * words:
            return True
        at_usual_size = abs(read - round(read / 1024) * 1024) <= 4
        # Some languages always count low. A server that has read more before did not stop here.
        low = read < 0.7 * estimate_tokens(text) and read >= self._most_read.get(request.model, 0)
        if read > 2000 and (at_usual_size or low):
            # A longer prompt settles it: a count that does not grow is the limit.
            longer = replace(request, prompt=request.prompt + " and" * _PADDING, schema=None, max_tokens=1)
            probe = self._send(server, longer)
            if not isinstance(probe, Reply) and (probe["prompt_tokens"] or 0) < read + _PADDING // 2:
                return True
        self._most_read[request.model] = max(read, self._most_read.get(request.model, 0))
        return False

    def _send(self, server: "Server", request: ChatRequest) -> dict[str, Any] | Reply:
        key = f", with the key in ${server.key_variable}" if server.key_variable else ""
        self._tell_once(f"Text from this study will be sent to {server.endpoint}{key}.")
        try:
            kept = server.complete(request)
        except ChatError as error:
            # The first such error ends every thread's work, and is the one that each of them reports.
            with self._lock:
                self._fatal = self._fatal or error
            server.stopped.set()
            raise self._fatal from None
        if not isinstance(kept, Reply):
            self.usage.estimated |= kept["prompt_tokens"] is None
            self._count(
                kept["prompt_tokens"] or estimate_tokens(request.system + request.prompt),
                kept["completion_tokens"] or estimate_tokens(kept["reasoning"] + kept["content"]),
            )
        return kept

    def _count(self, read: int, written: int) -> None:
        with self._lock:
            self.usage.sent += 1
            self.usage.prompt_tokens += read
            self.usage.completion_tokens += written

    def _tell_once(self, text: str) -> None:
        with self._lock:
            if text not in self._told:
                self._told.add(text)
                self._notify(text)

    def each(self, work: Callable[[JobT], ResultT], items: Iterable[JobT], /) -> Iterator[ResultT]:
        # Daemon threads, not an executor: its threads would hold the exit until a ten-minute timeout.
        # More run than may send, so that one slow reply does not idle the rest.
        pending: deque[Future[ResultT]] = deque()
        for item in items:
            pending.append(Future())
            threading.Thread(target=_settle, args=(pending[-1], work, item), daemon=True).start()
            while pending and (pending[0].done() or len(pending) >= self.settings.concurrency * _LOOKAHEAD):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def close(self) -> None:
        """Send nothing more, and give requests under way a moment to reach the cache."""
        if self._server is None:
            return
        self._server.stopped.set()
        deadline = time.monotonic() + GRACE_SECONDS
        for _ in range(self.settings.concurrency):
            if not self._slots.acquire(timeout=0.5):
                self._tell_once(f"Waiting up to {GRACE_SECONDS} s for replies under way. Ctrl-C drops them.")
                if not self._slots.acquire(timeout=max(0, deadline - time.monotonic())):
                    return


def _settle(future: "Future[ResultT]", work: Callable[[JobT], ResultT], item: JobT) -> None:
    try:
        future.set_result(work(item))
    except BaseException as error:
        future.set_exception(error)
