"""Embeddings, kept in the cache under the model and a digest of the text."""

from collections.abc import Iterable, Mapping

from sciread.store.connection import Store, to_json


def get(store: Store, model: str, digests: Iterable[str]) -> dict[str, bytes]:
    sql = "SELECT request, reply FROM cache WHERE service = ? AND request IN (SELECT value FROM json_each(?))"
    return {row[0]: row[1] for row in store.rows(sql, [f"embedding {model}", to_json(list(digests))])}


def put(store: Store, model: str, vectors: Mapping[str, bytes]) -> None:
    rows = (
        {"service": f"embedding {model}", "request": key, "reply": value} for key, value in vectors.items()
    )
    store.insert("cache", rows, "REPLACE")
