"""The cache in which a client keeps a service's replies."""

from typing import Protocol


class ReplyCache(Protocol):
    """Replies by request, both as text. A `put` is durable when it returns."""

    def get(self, request: str, /) -> str | None: ...

    def put(self, request: str, reply: str, /) -> None: ...
