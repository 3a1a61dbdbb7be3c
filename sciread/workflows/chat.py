"""A chat client whose cache is the study."""

from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from sciread.conversation import ChatSettings, Reply
from sciread.errors import SciReadError
from sciread.services.chat import ChatClient
from sciread.services.chat_replies import named_ending
from sciread.store import cache, outputs
from sciread.store.connection import Store
from sciread.workflows.study import connect

CACHE_SERVICE = "chat"


class _StudyCache:
    """The study's table of replies, as a `ReplyCache` for any thread.

    A connection belongs to one thread, so the client's threads hand their reads and writes to that one.
    """

    def __init__(self, study: Path) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._store = self._thread.submit(connect, study).result()

    def get(self, key: str) -> str | None:
        return self._thread.submit(cache.get, self._store, CACHE_SERVICE, key).result()

    def put(self, key: str, reply: str) -> None:
        self._thread.submit(cache.put, self._store, CACHE_SERVICE, key, reply).result()

    def close(self) -> None:
        self._thread.submit(self._store.close)
        self._thread.shutdown()


@contextmanager
def open_chat(
    store: Store, settings: ChatSettings, notify: Callable[[str], None], *, several_models: bool = False
) -> Iterator[ChatClient]:
    """Open a chat client that caches its replies in the study.

    `notify` is told where text will go, and at the end what the run cost.
    """
    if len(settings.models) > 1 and not several_models:
        raise SciReadError(f"--model {','.join(settings.models)}: this command takes one model at a time.")
    with closing(_StudyCache(store.path)) as reply_cache:
        chat = ChatClient(settings, reply_cache, notify)
        try:
            yield chat
        finally:
            store.roll_back()  # Its lock would keep the replies under way out of the cache.
            chat.close()
            if chat.usage.sent or chat.usage.cached:
                notify(chat.usage.describe(chat.dry_run))


def warn_of_broken_outputs(store: Store, notify: Callable[[str], None]) -> None:
    """Name the outputs that an earlier release stored though their replies broke off. They may have labels."""
    reasons = ((output.id, output.generation.get("finish_reason")) for output in outputs.stream(store))
    if broken := [name for name, reason in reasons if reason and named_ending(str(reason)) == "broken"]:
        notify(
            f"Outputs in the study whose replies broke off ({len(broken):,}): {', '.join(broken[:5])}. "
            "They stay, and may end in mid-sentence. --tag NAME writes a whole set beside them."
        )


@dataclass
class FailureCounts:
    """What a run could not do: a count and one example for each kind of cause."""

    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)

    def add(self, kind: str, example: str) -> None:
        self.counts[kind] += 1
        self.examples.setdefault(kind, example)

    def add_failure(self, name: str, reply: Reply) -> None:
        """Count a failed reply for the thing of this name, unless it only failed for being a dry run."""
        if reply.failure != "dry_run":
            self.add(reply.failure.replace("_", " "), f"{name}: {reply.problem}")

    def lines(self, heading: str) -> list[str]:
        """One line of text for each kind, the commonest first."""
        return [
            f"{heading} ({number:,}), {kind}. First: {self.examples[kind]}"
            for kind, number in self.counts.most_common()
        ]
