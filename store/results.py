"""What a report reads of every output and score, without any of their texts."""

import json
from collections.abc import Iterator
from functools import cache

from sciread.store.connection import Store


def origins(store: Store) -> Iterator[tuple[str, str, tuple[str, ...]]]:
    """Each output's key, `copy_of` and `inputs`, where either is set."""
    sql = (
        "SELECT key, copy_of, inputs, position FROM outputs"
        " WHERE position > :after AND (copy_of != '' OR inputs != '[]') ORDER BY position"
    )
    parse = cache(lambda text: tuple(json.loads(text)))
    return ((key, copy_of, parse(inputs)) for key, copy_of, inputs, _ in store.pages(sql, size=10_000))


def score_values(store: Store) -> Iterator[tuple[str, str, str, float | None, float | None, str]]:
    """The output, metric, signature, value and share read of every visible score, and its note if it has no value.

    Of two with the same output, metric and signature, the later counts.
    """
    sql = (
        "SELECT output, metric, signature, value, share_read, CASE WHEN value IS NULL THEN note ELSE '' END,"
        " position FROM score_rows WHERE position > :after AND +batch NOT IN hidden ORDER BY position"
    )
    return (row[:6] for row in store.pages(sql, size=10_000))
