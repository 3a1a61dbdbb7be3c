"""Embeddings, kept in the cache under the model and a digest of the text."""

from collections.abc import Iterable, Mapping

from sciread.store.connection import Store, to_json


def get(store: Store, model: str, digests: Iterable[str]) -> dict[str, bytes]:
    """The stored vectors by digest. A digest that has none is left out."""
    sql = "SELECT request, reply FROM cache WHERE service = ? AND request IN (SELECT value FROM json_each(?))"
    return {
        row["request"]: row["reply"] for row in store.rows(sql, [_service(model), to_json(list(digests))])
    }


def put(store: Store, model: str, vectors: Mapping[str, bytes]) -> None:
    """Store vectors, given by digest."""
    rows = (
        {"service": _service(model), "request": digest, "reply": vector} for digest, vector in vectors.items()
    )
    store.insert("cache", rows, "REPLACE")


def _service(model: str) -> str:
    return f"embedding {model}"
