"""Reading one copy of a study and adding its rows to another.

Reads of the receiving study take the merge's open `batch`, so that each file is also held against
those before it. `keys` maps the other copy's output keys to the receiving study's.
"""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

from sciread.records.labels import Label
from sciread.store import label_codec, reviews
from sciread.store.connection import SqlRow, Store, to_json

_SEEN = "(batch = :batch OR batch NOT IN hidden)"
_AMONG = "IN (SELECT value FROM json_each(:keys))"


def paper_heads(store: Store) -> Iterator[SqlRow]:
    return store.pages(
        "SELECT position, key, id, fingerprint FROM papers WHERE position > :after ORDER BY position"
    )


def same_paper(store: Store, head: SqlRow, by_id: bool, batch: int) -> SqlRow | None:
    """The paper with this key; else, as after importing one file into both copies, with this id or source."""
    for column in ("key", "id" if by_id else "fingerprint"):
        sql = f"SELECT key, id FROM paper_rows WHERE {column} = :value AND {_SEEN} ORDER BY position LIMIT 1"
        if head[column] and (found := store.row(sql, {"value": head[column], "batch": batch})):
            return found
    return None


def paper_values(store: Store, key: str, batch: int = 0) -> dict[str, str]:
    """A paper's fields and kept columns, as JSON."""
    sql = f"SELECT name, value FROM field_rows WHERE paper = :key AND {_SEEN} ORDER BY position"
    rows = store.rows(sql, {"key": key, "batch": batch})
    latest = {row["name"]: row["value"] for row in rows}
    return {name: value for name, value in latest.items() if value not in ('""', "[]", "null")}


def output_rows(store: Store, paper: str, batch: int = 0) -> list[SqlRow]:
    """A paper's outputs. Those whose text has been replaced come too, with `current` false."""
    return store.rows(
        "SELECT *, replaced_by IS NULL OR replaced_by IN hidden AS current FROM output_rows"
        f" WHERE paper = :paper AND {_SEEN} ORDER BY position",
        {"paper": paper, "batch": batch},
    )


def claim_counts(store: Store, keys: Iterable[str]) -> dict[str, int]:
    rows = store.rows(
        f"SELECT key, claim_count FROM outputs WHERE key {_AMONG}", {"keys": to_json(list(keys))}
    )
    return {row["key"]: row["claim_count"] for row in rows}


def add_rows(store: Store, table: str, rows: Iterable[Mapping[str, Any]], batch: int) -> None:
    """Add rows of papers, fields or outputs as part of the merge."""
    own = ("position", "replaced_by", "current")
    store.insert(table, ({**{k: v for k, v in row.items() if k not in own}, "batch": batch} for row in rows))


def labelled_outputs(store: Store) -> list[str]:
    return store.column("SELECT DISTINCT output FROM history")


def entries(store: Store, keys: Iterable[str], batch: int = 0) -> list[Label]:
    """Every entry of the log on some outputs."""
    sql = f"SELECT {label_codec.COLUMNS} FROM label_log WHERE output {_AMONG} AND {_SEEN} ORDER BY position"
    return [label_codec.decode(row) for row in store.rows(sql, {"keys": to_json(list(keys)), "batch": batch})]


def copy_protocols(other: Store, store: Store) -> None:
    store.insert("protocols", map(dict, other.rows("SELECT * FROM protocols")), "IGNORE")


def copy_sightings(other: Store, store: Store, keys: Mapping[str, str]) -> None:
    store.insert("sightings", _rekeyed(other.rows("SELECT * FROM sightings"), keys), "IGNORE")


def copy_samples(other: Store, store: Store, keys: Mapping[str, str]) -> int:
    """Add the review samples that the study lacks. The same draw, made in both copies, is one sample."""
    own, added = reviews.samples(store), 0
    for sample in reviews.samples(other):
        claims = tuple(
            drawn._replace(output=keys[drawn.output]) for drawn in sample.claims if drawn.output in keys
        )
        sample = replace(sample, claims=claims)
        if not any(
            known.id == sample.id or replace(known, id=sample.id, time=sample.time) == sample for known in own
        ):
            reviews.add_sample(store, sample)
            added += 1
    return added


def copy_measures(other: Store, store: Store) -> None:
    store.insert("measures", map(dict, other.rows("SELECT * FROM measures ORDER BY rowid")), "IGNORE")


def copy_scores(
    other: Store, store: Store, keys: Mapping[str, str], batch: int, write: Callable[[], Any]
) -> tuple[int, int]:
    """Add the scores that the study lacks: imported ones into `batch`, or with batch 0 the computed ones.

    Returns how many were new, and how many the study has with another value, which it keeps.
    """
    which = "batch > 0" if batch else "batch = 0"
    rows = other.pages(f"SELECT * FROM scores WHERE +{which} AND position > :after ORDER BY position")
    added = differing = 0
    for page in _pages(_rekeyed(rows, keys)):
        with write():
            found = store.rows(
                f"SELECT output, metric, signature, value FROM score_rows WHERE output {_AMONG} AND {_SEEN}"
                " ORDER BY position",
                {"keys": to_json([row["output"] for row in page]), "batch": batch},
            )
            own = {tuple(row[:3]): row[3] for row in found}
            slots = [((row["output"], row["metric"], row["signature"]), row) for row in page]
            differing += sum(own.get(slot, row["value"]) != row["value"] for slot, row in slots)
            new = [row for slot, row in slots if slot not in own]
            add_rows(store, "score_rows", new, batch)
            added += len(new)
    return added, differing


def copy_flags(other: Store, store: Store, keys: Mapping[str, str]) -> int:
    """Add the flags of outputs that have none. An output's flags come from one run, so never in part."""
    added = 0
    for page in _pages(iter(keys), 100):
        rows = other.rows(f"SELECT * FROM flags WHERE output {_AMONG}", {"keys": to_json(page)})
        if rows:
            added += store.insert("flags", _rekeyed(rows, keys), "IGNORE")
    return added


def copy_cache(other: Store, store: Store) -> None:
    sql = "SELECT rowid AS position, * FROM cache WHERE rowid > :after ORDER BY rowid"
    for page in _pages(other.pages(sql, size=200), 200):
        store.insert(
            "cache", ({name: row[name] for name in ("service", "request", "reply")} for row in page), "IGNORE"
        )


def _rekeyed(rows: Iterable[SqlRow], keys: Mapping[str, str]) -> Iterator[dict[str, Any]]:
    return ({**dict(row), "output": keys[row["output"]]} for row in rows if row["output"] in keys)


def _pages(items: Iterator[Any], size: int = 1000) -> Iterator[list[Any]]:
    while page := list(islice(items, size)):
        yield page
        time.sleep(0.005)  # A gap in which annotators' answers get in.
