"""Replies of outside services, kept under a hash of the request."""

from sciread.store.connection import Store


def get(store: Store, service: str, request: str) -> str | None:
    """The stored reply to a request, or None."""
    reply: str | None = store.value(
        "SELECT reply FROM cache WHERE service = ? AND request = ?", [service, request]
    )
    return reply


def put(store: Store, service: str, request: str, reply: str) -> None:
    store.insert("cache", [{"service": service, "request": request, "reply": reply}], "REPLACE")
