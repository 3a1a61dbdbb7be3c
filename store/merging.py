"""Reading one copy of a study and adding its rows to another.

Reads of the receiving study take the merge's open `batch`, so that each file is also compared with
those before it. `keys` maps the other copy's output keys to the receiving study's.
"""

import time
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import islice
from typing import Any, Literal, NamedTuple, TypeVar

from sciread.records.labels import Label
from sciread.records.samples import Sample
from sciread.records.units import Unit
from sciread.store import answer_sightings, label_codec, reviews, rounds
from sciread.store.connection import SqlRow, Store, to_json

_VISIBLE = "(batch = :batch OR batch NOT IN hidden)"
_IN_KEYS = "IN (SELECT value FROM json_each(:keys))"
_T = TypeVar("_T")

TextTable = Literal["paper_rows", "field_rows", "output_rows"]
"""The tables of papers, their fields and outputs."""


class ScoresCopied(NamedTuple):
    """What `copy_scores` did."""

    added: int
    differing: int
    """How many the study has with another value, which it keeps."""


def paper_headers(store: Store) -> Iterator[SqlRow]:
    """Each paper's position, key, id and fingerprint."""
    return store.pages(
        "SELECT position, key, id, fingerprint FROM papers WHERE position > :after ORDER BY position"
    )


def matching_paper(store: Store, header: SqlRow, by_id: bool, batch: int) -> SqlRow | None:
    """The key and id of the study's paper that matches one of the other copy, or None.

    It is the paper with the same key; else, as after importing one file into both copies, the one with the
    same id if `by_id`, or with the same source if not.
    """
    for column in ("key", "id" if by_id else "fingerprint"):
        sql = (
            f"SELECT key, id FROM paper_rows WHERE {column} = :value AND {_VISIBLE} ORDER BY position LIMIT 1"
        )
        if header[column] and (found := store.row(sql, {"value": header[column], "batch": batch})):
            return found
    return None


def paper_values(store: Store, key: str, batch: int = 0) -> dict[str, str]:
    """A paper's fields and kept columns that are not empty, each as JSON."""
    sql = f"SELECT name, value FROM field_rows WHERE paper = :key AND {_VISIBLE} ORDER BY position"
    rows = store.rows(sql, {"key": key, "batch": batch})
    latest = {row["name"]: row["value"] for row in rows}
    return {name: value for name, value in latest.items() if value not in ('""', "[]", "null")}


def output_rows(store: Store, paper: str, batch: int = 0) -> list[SqlRow]:
    """A paper's outputs. Those whose text has been replaced come too, with `current` false."""
    return store.rows(
        "SELECT *, replaced_by IS NULL OR replaced_by IN hidden AS current FROM output_rows"
        f" WHERE paper = :paper AND {_VISIBLE} ORDER BY position",
        {"paper": paper, "batch": batch},
    )


def claim_counts(store: Store, keys: Iterable[str]) -> dict[str, int]:
    """The number of claims of each of these outputs that the study has."""
    rows = store.rows(
        f"SELECT key, claim_count FROM outputs WHERE key {_IN_KEYS}", {"keys": to_json(list(keys))}
    )
    return {row["key"]: row["claim_count"] for row in rows}


def add_rows(
    store: Store, table: TextTable | Literal["score_rows"], rows: Iterable[Mapping[str, Any]], batch: int
) -> None:
    """Add the other copy's rows to `batch`, without the columns that mean something only in that file."""

    def in_batch(row: Mapping[str, Any]) -> dict[str, Any]:
        local = ("position", "replaced_by", "current")
        return {name: value for name, value in row.items() if name not in local} | {"batch": batch}

    store.insert(table, map(in_batch, rows))


def labelled_outputs(store: Store) -> list[str]:
    """The keys of the outputs with an entry in the log, also of those that were only ever shown as B."""
    first = store.column("SELECT DISTINCT output FROM history")
    return list(dict.fromkeys(first + store.column("SELECT DISTINCT other FROM history WHERE other != ''")))


def outputs_with_points_in_use(store: Store) -> list[str]:
    """The keys of the outputs on which an entry or a known answer names a key point."""
    sql = "SELECT DISTINCT output FROM history WHERE point > 0 UNION SELECT output FROM known_answers WHERE point > 0"
    return store.column(sql)


def entries(store: Store, keys: Iterable[str], batch: int = 0) -> list[Label]:
    """Every entry of the log on some outputs, with its option's text as it is stored."""
    sql = f"SELECT {label_codec.COLUMNS} FROM label_log WHERE output {_IN_KEYS} AND {_VISIBLE} ORDER BY position"
    return list(label_codec.decode_all(store.rows(sql, {"keys": to_json(list(keys)), "batch": batch})))


def copy_protocols(other: Store, store: Store) -> None:
    store.insert("protocols", map(dict, other.rows("SELECT * FROM protocols")), "IGNORE")


def copy_rounds(other: Store, store: Store, own_unit: Callable[[Unit], Unit | None]) -> None:
    """Add the rounds and reopened places that the study lacks. A round begun in both asks what either does."""
    own = {each.number: each for each in rounds.begun(store)}
    for theirs in rounds.begun(other):
        ours = own.get(theirs.number, theirs)
        rounds.put(store, ours._replace(redo=rounds.widest([ours.redo, theirs.redo])))
    for number, place in rounds.reopened(other):
        if unit := own_unit(place.unit):
            rounds.reopen(store, number, [place._replace(unit=unit)])


def copy_sightings(
    other: Store, store: Store, keys: Mapping[str, str], own_unit: Callable[[Unit], Unit | None]
) -> None:
    """Add the records of who has had which outputs' scores or flags, and which answers of others, in view."""
    looks = (
        dict(row) | unit._asdict()
        for row in answer_sightings.rows_of(other)
        if (unit := own_unit(label_codec.place_in(row).unit))
    )
    store.insert("answer_sightings", looks, "IGNORE")
    store.insert("sightings", _rekeyed(other.rows("SELECT * FROM sightings"), keys), "IGNORE")


def copy_samples(other: Store, store: Store, keys: Mapping[str, str]) -> int:
    """Add the review samples that the study lacks. The same draw, made in both copies, is one sample."""
    own, added = reviews.samples(store), 0
    for sample in reviews.samples(other):
        claims = tuple(
            drawn._replace(output=keys[drawn.output]) for drawn in sample.claims if drawn.output in keys
        )
        sample = replace(sample, claims=claims)
        if not any(_is_same_sample(known, sample) for known in own):
            reviews.add_sample(store, sample)
            added += 1
    return added


def _is_same_sample(known: Sample, sample: Sample) -> bool:
    return known.id == sample.id or replace(known, id=sample.id, time=sample.time) == sample


def copy_measures(other: Store, store: Store) -> None:
    store.insert("measures", map(dict, other.rows("SELECT * FROM measures ORDER BY rowid")), "IGNORE")


def copy_scores(
    other: Store,
    store: Store,
    keys: Mapping[str, str],
    batch: int,
    write: Callable[[], AbstractContextManager[None]],
    leaving_out: Container[str] = (),
) -> ScoresCopied:
    """Add the scores that the study lacks: imported ones into `batch`, or with batch 0 the computed ones.

    `write` opens the transaction for each page of scores. `leaving_out` names metrics.
    """
    which = "batch > 0" if batch else "batch = 0"
    rows = other.pages(f"SELECT * FROM scores WHERE +{which} AND position > :after ORDER BY position")
    added = differing = 0
    for page in _pages_with_pauses(_rekeyed((row for row in rows if row["metric"] not in leaving_out), keys)):
        with write():
            found = store.rows(
                f"SELECT output, metric, signature, value FROM score_rows WHERE output {_IN_KEYS} AND {_VISIBLE}"
                " ORDER BY position",
                {"keys": to_json([row["output"] for row in page]), "batch": batch},
            )
            own = {(output, metric, signature): value for output, metric, signature, value in found}
            new = []
            for row in page:
                key = row["output"], row["metric"], row["signature"]
                if key not in own:
                    new.append(row)
                elif own[key] != row["value"]:
                    differing += 1
            add_rows(store, "score_rows", new, batch)
            added += len(new)
    return ScoresCopied(added, differing)


def copy_flags(other: Store, store: Store, keys: Mapping[str, str]) -> int:
    """Add the flags of outputs that have none. An output's flags come from one run, so never in part."""
    added = 0
    for page in _pages_with_pauses(iter(keys), 100):
        rows = other.rows(f"SELECT * FROM flags WHERE output {_IN_KEYS}", {"keys": to_json(page)})
        if rows:
            added += store.insert("flags", _rekeyed(rows, keys), "IGNORE")
    return added


def copy_cache(other: Store, store: Store) -> None:
    sql = "SELECT rowid AS position, * FROM cache WHERE rowid > :after ORDER BY rowid"
    for page in _pages_with_pauses(other.pages(sql, size=200), 200):
        store.insert(
            "cache", ({name: row[name] for name in ("service", "request", "reply")} for row in page), "IGNORE"
        )


def _rekeyed(rows: Iterable[SqlRow], keys: Mapping[str, str]) -> Iterator[dict[str, Any]]:
    """The rows under the study's output keys. Those of outputs that it lacks are left out."""
    return ({**dict(row), "output": keys[row["output"]]} for row in rows if row["output"] in keys)


def _pages_with_pauses(items: Iterator[_T], size: int = 1000) -> Iterator[list[_T]]:
    while page := list(islice(items, size)):
        yield page
        time.sleep(0.005)  # A gap in which annotators' answers get in.
