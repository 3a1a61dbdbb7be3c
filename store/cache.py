"""Replies of outside services, kept under a hash of the request."""

from collections.abc import Iterator

from sciread.store.connection import Store


def get(store: Store, service: str, request: str) -> str | None:
    """The stored reply to a request, or None."""
    reply: str | None = store.value(
        "SELECT reply FROM cache WHERE service = ? AND request = ?", [service, request]
    )
    return reply


def put(store: Store, service: str, request: str, reply: str) -> None:
    store.insert("cache", [{"service": service, "request": request, "reply": reply}], "REPLACE")


def replies(store: Store, service: str) -> Iterator[str]:
    """All the stored replies of a service."""
    sql = "SELECT service, reply, rowid AS position FROM cache WHERE rowid > :after ORDER BY rowid"
    return (row["reply"] for row in store.pages(sql) if row["service"] == service)
