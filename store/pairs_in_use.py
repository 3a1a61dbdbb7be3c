"""The pairs that people work on: those that someone has answered, and those that are assigned."""

from collections.abc import Iterable

from sciread.records.units import Unit
from sciread.store.connection import Store, to_json

_PAIRS = (
    "SELECT output, other FROM pair_assignments WHERE {0} UNION ALL"
    " SELECT output, other FROM labels WHERE {0} AND other != '' AND kind != 'model' AND value IS NOT NULL"
)


def has_any(store: Store) -> bool:
    return store.row(f"{_PAIRS.format('1')} LIMIT 1") is not None


def among(store: Store, keys: Iterable[str]) -> set[Unit]:
    """Those that have one of some outputs as A, each as it is `either_way`."""
    rows = store.rows(_PAIRS.format("output IN (SELECT value FROM json_each(?1))"), [to_json(list(keys))])
    return {Unit(output, other=other).either_way for output, other in rows}
