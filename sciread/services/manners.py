"""What the clients of all services share: a cache of replies, and the pause that a server asks for."""

from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from time import time
from typing import Protocol


class Cache(Protocol):
    """A `put` is durable when it returns."""

    def get(self, request: str, /) -> str | None: ...

    def put(self, request: str, reply: str, /) -> None: ...


def asked_pause(headers: Mapping[str, str]) -> float | None:
    """Seconds. Servers give a span, a Unix time or a date."""
    for name, scale in (("retry-after-ms", 1000), ("retry-after", 1), ("ratelimit-reset", 1)):
        given = headers.get(name, "")
        with suppress(ValueError):
            seconds = float(given) / scale
            return max(0.0, seconds - time() if seconds > 1e9 else seconds)
        with suppress(ValueError):
            return max(0.0, parsedate_to_datetime(given).timestamp() - time())
    return None
