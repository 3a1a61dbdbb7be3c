"""The chat client: a cache, a bound on concurrency and a count of tokens around one endpoint."""

import hashlib
import json
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from sciread.conversation import ChatError, ChatRequest, ChatSettings, JobT, Reply, ResultT, estimate_tokens
from sciread.services.cache import ReplyCache
from sciread.services.chat_context import ContextWatch, is_from_ollama, passes_usual_context
from sciread.services.chat_replies import Completion, ending_of, is_old, read_reply, too_long_reply
from sciread.text.display import count

if TYPE_CHECKING:
    from sciread.services.chat_server import ChatServer

GRACE_SECONDS = 10
"""How long an interrupted run waits for replies that are already being paid for."""
_THREADS_PER_SLOT = 4


@dataclass
class Usage:
    """What a run cost or, in a dry run, would cost."""

    sent: int = 0
    cached: int = 0
    """Requests that an earlier run had answered."""
    repeated: int = 0
    """Requests that were the same as another of this run, as those about equal texts are."""
    prompt_tokens: int = 0
    completion_tokens: int = 0
    estimated: bool = False

    def describe(self, dry_run: bool) -> str:
        """The line that ends a run."""
        repeats = f" Not sent twice: {count(self.repeated, 'identical request')}." if self.repeated else ""
        if dry_run:
            return (
                f"Dry run, nothing sent: {count(self.sent, 'request')} with about {self.prompt_tokens:,} "
                f"tokens in and at most {self.completion_tokens:,} out; {self.cached:,} already in the cache."
                f"{repeats}"
            )
        about = "about " if self.estimated else ""
        return (
            f"Chat: {count(self.sent, 'request')} answered, {about}{self.prompt_tokens:,} tokens in and "
            f"{about}{self.completion_tokens:,} out; {self.cached:,} from the cache.{repeats}"
        )


def request_key(request: ChatRequest) -> str:
    """The request's key in the cache.

    The model's name stands for the model, so a server may move to another host or port.
    """
    asked = [request.model, request.system, request.prompt, request.schema, request.max_tokens]
    sampling = [float(request.temperature), float(request.top_p), request.seed]
    return hashlib.sha256(json.dumps(asked + sampling).encode()).hexdigest()


class ChatClient:
    """The `conversation.Chat` that asks a server, or its cache, which it calls from any thread."""

    def __init__(self, settings: ChatSettings, cache: ReplyCache, notify: Callable[[str], None]) -> None:
        self.settings, self.dry_run, self.usage = settings, settings.dry_run, Usage()
        self._cache, self._notify = cache, notify
        self._slots = threading.Semaphore(settings.concurrency)
        self._lock = threading.Lock()
        self._request_locks: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()
        self._asked: set[str] = set()
        self._notified: set[str] = set()
        self._watches: dict[str, ContextWatch] = {}
        self._fatal_error: ChatError | None = None
        self._server: ChatServer | None = None
        if settings.endpoint:
            from sciread.services import chat_server  # openai takes over a second to import.

            self._server = chat_server.ChatServer(settings.endpoint, settings.timeout, self._notify_once)
        elif not settings.dry_run:
            raise ChatError(
                "This needs a chat model, and text is sent only where you say. Name an OpenAI-compatible "
                "server, as in: --endpoint http://localhost:8000/v1 --model NAME"
            )
        self.models = settings.models or (self._sole_model(),)
        self.model = self.models[0]

    def _sole_model(self) -> str:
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
                return too_long_reply(estimate, limit, request.max_tokens)
        key = request_key(request)
        with self._lock:
            request_lock = self._request_locks.setdefault(key, threading.Semaphore())
        with request_lock:  # Twin outputs ask the same thing at the same moment; the second finds it cached.
            return self._from_cache(key, request) or self._from_server(key, request)

    def _from_cache(self, key: str, request: ChatRequest) -> Reply | None:
        stored = self._cache.get(key)
        if stored is None or _is_unsound(completion := json.loads(stored)):
            return None
        reply = read_reply(completion, request)
        can_improve = reply.failure or _lost_temperature_to_top_p(completion)
        if can_improve and self.settings.retry_failed and key not in self._asked:
            return None
        with self._lock:
            if key in self._asked:
                self.usage.repeated += 1
            else:
                self.usage.cached += 1
        return reply

    def _from_server(self, key: str, request: ChatRequest) -> Reply:
        if self.dry_run or self._server is None:
            if key in self._asked:
                with self._lock:
                    self.usage.repeated += 1
            else:
                self._asked.add(key)
                self._add_usage(estimate_tokens(request.system + request.prompt), request.max_tokens)
            return Reply(failure="dry_run", problem="not asked in a dry run")
        send = partial(self._send, self._server)
        watch = self._watches.setdefault(
            request.model, ContextWatch(send, self._notify_once, bool(self.settings.context))
        )
        with self._slots:
            completion = watch.sure_loss(request) or send(request)
            if isinstance(completion, Reply):
                return completion
            watch.check(request, completion)
            self._cache.put(key, json.dumps(completion))
        self._asked.add(key)
        return read_reply(completion, request)

    def _send(self, server: "ChatServer", request: ChatRequest) -> Completion | Reply:
        key = f", with the key in ${server.key.variable}" if server.key.variable else ""
        self._notify_once(f"Text from this study will be sent to {server.endpoint}{key}.")
        try:
            completion = server.complete(request)
        except ChatError as error:
            # The first such error ends every thread's work, and is the one that each of them reports.
            with self._lock:
                self._fatal_error = self._fatal_error or error
            server.stopped.set()
            raise self._fatal_error from None
        if not isinstance(completion, Reply):
            self.usage.estimated |= completion["prompt_tokens"] is None
            self._add_usage(
                completion["prompt_tokens"] or estimate_tokens(request.system + request.prompt),
                completion["completion_tokens"]
                or estimate_tokens(completion["reasoning"] + completion["content"]),
            )
        return completion

    def _add_usage(self, tokens_read: int, tokens_written: int) -> None:
        with self._lock:
            self.usage.sent += 1
            self.usage.prompt_tokens += tokens_read
            self.usage.completion_tokens += tokens_written

    def _notify_once(self, text: str) -> None:
        with self._lock:
            if text not in self._notified:
                self._notified.add(text)
                self._notify(text)

    def each(self, work: Callable[[JobT], ResultT], items: Iterable[JobT], /) -> Iterator[ResultT]:
        # Daemon threads, not an executor: its threads would hold the exit until a ten-minute timeout.
        # More run than may send, so that one slow reply does not idle the rest.
        pending: deque[Future[ResultT]] = deque()
        for item in items:
            pending.append(Future())
            threading.Thread(target=_run_into, args=(pending[-1], work, item), daemon=True).start()
            while pending and (
                pending[0].done() or len(pending) >= self.settings.concurrency * _THREADS_PER_SLOT
            ):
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
                self._notify_once(
                    f"Waiting up to {GRACE_SECONDS} s for replies under way. Ctrl-C drops them."
                )
                if not self._slots.acquire(timeout=max(0, deadline - time.monotonic())):
                    return


def _is_unsound(cached: Completion) -> bool:
    """Whether an old reply must be asked again: it broke off, or its context is in doubt."""
    if not is_old(cached):
        return False
    may_have_shifted = is_from_ollama(cached) and passes_usual_context(cached)
    return ending_of(cached) == "broken" or cached["dropped"] or may_have_shifted


def _lost_temperature_to_top_p(cached: Completion) -> bool:
    """Whether an old reply was got without the temperature, from a server that may take one of the two."""
    sent = cached["settings"]
    return is_old(cached) and "top_p" in sent and "temperature" not in sent


def _run_into(future: "Future[ResultT]", work: Callable[[JobT], ResultT], item: JobT) -> None:
    try:
        future.set_result(work(item))
    except BaseException as error:
        future.set_exception(error)
