"""Papers, stored a field at a time. A reader can ask for some fields only, and skip the long ones."""

import dataclasses
import hashlib
import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from operator import attrgetter
from typing import Any

from sciread.records.papers import Page, Paper, Section, Work
from sciread.records.scope import EVERYTHING, Scope
from sciread.store import scope as scopes
from sciread.store.connection import SqlRow, Store, to_json

FIELDS = tuple(f.name for f in dataclasses.fields(Paper) if f.name not in ("id", "key", "extra"))
"""The names of a paper's own fields. A stored value under any other name is a kept column."""
LONG_FIELDS = ("source", "introduction", "related", "bibliography", "sections", "pages")
"""The fields that can hold a whole text, and so are read for few papers at a time."""
_get_fields = attrgetter(*FIELDS)
_WORK_FIELDS = ("related", "bibliography")


def field_values(paper: Paper) -> dict[str, Any]:
    """A paper's fields that are not empty, and its kept columns, by name."""
    given = zip(FIELDS, _get_fields(paper), strict=True)
    return {**paper.extra, **{name: value for name, value in given if value or value == 0}}


def fingerprint(paper: Paper) -> str:
    """A hash of a paper's source: the full text, or else the title and abstract. Empty if it has none."""
    text = paper.source.strip() or f"{paper.title.strip()}\n{paper.abstract.strip()}".strip()
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=16).hexdigest() if text else ""


def add(
    store: Store, papers: Iterable[Paper], batch: int = 0, fingerprints: Mapping[str, str] | None = None
) -> None:
    """Add papers. `fingerprints` has, by key, those that the caller has worked out already."""
    listed, known = list(papers), fingerprints or {}
    with store.write():
        store.insert(
            "paper_rows",
            (
                {"key": p.key, "id": p.id, "batch": batch, "fingerprint": known.get(p.key) or fingerprint(p)}
                for p in listed
            ),
        )
        store.insert(
            "field_rows", (row for p in listed for row in _field_rows(p.key, field_values(p), batch))
        )


def update(store: Store, key: str, changes: Mapping[str, Any], batch: int = 0) -> None:
    """Set fields (typed as on `Paper`) or kept columns. See `workflows.study.drop_stale` for what follows."""
    with store.write():
        for name in changes:
            store.execute(
                "DELETE FROM field_rows WHERE paper = ? AND name = ? AND batch = ?", [key, name, batch]
            )
        store.insert("field_rows", _field_rows(key, changes, batch))


def get(store: Store, key: str, only: Collection[str] | None = None) -> Paper:
    """The paper with this key, which must exist. `only` is as for `get_many`."""
    return get_many(store, [key], only)[key]


def get_many(store: Store, keys: Iterable[str], only: Collection[str] | None = None) -> dict[str, Paper]:
    """Papers by key, in one read. Fields left out of `only` are empty. "extra" is all kept columns."""
    parameters = {"keys": to_json(list(keys)), "only": to_json(list(only or ())), "own": to_json(FIELDS)}
    wanted = "1" if only is None else "name IN (SELECT value FROM json_each(:only))"
    if only is not None and "extra" in only:
        wanted += " OR name = 'points' OR name NOT IN (SELECT value FROM json_each(:own))"
    in_keys = "IN (SELECT value FROM json_each(:keys))"
    with store.read():
        headers = store.rows(f"SELECT key, id FROM paper_rows WHERE key {in_keys}", parameters)
        rows = store.rows(
            f"SELECT paper, name, value FROM fields WHERE paper {in_keys} AND +({wanted}) ORDER BY position",
            parameters,
        )
    field_rows: dict[str, list[SqlRow]] = {key: [] for key, _ in headers}
    for row in rows:
        field_rows[row["paper"]].append(row)
    return {key: _from_rows(key, alias, field_rows[key]) for key, alias in headers}


def key_of(store: Store, alias: str, batch: int = 0) -> str | None:
    """The key of the paper with this id, counting those that the open import `batch` has added."""
    key: str | None = store.value(
        "SELECT key FROM paper_rows WHERE id = ? AND (batch = ? OR batch NOT IN hidden)", [alias, batch]
    )
    return key


def key_with_source(store: Store, source_fingerprint: str, batch: int = 0) -> str | None:
    """The key of the first paper that was added with this `fingerprint`."""
    key: str | None = store.value(
        "SELECT key FROM paper_rows WHERE fingerprint = ? AND fingerprint != ''"
        " AND (batch = ? OR batch NOT IN hidden) ORDER BY position LIMIT 1",
        [source_fingerprint, batch],
    )
    return key


def keys(store: Store, scope: Scope = EVERYTHING) -> Iterator[str]:
    """The keys of the papers in scope, in the order in which they came."""
    condition = scopes.of_papers(store, scope)
    sql = f"SELECT position, key FROM papers p WHERE position > :after AND {condition.sql} ORDER BY position"
    return (row["key"] for row in store.pages(sql, condition.parameters))


def stream(store: Store, scope: Scope = EVERYTHING, only: Collection[str] | None = None) -> Iterator[Paper]:
    """Papers in the order in which they came, a short read at a time."""
    remaining = keys(store, scope)
    page_size = 50 if only is None or set(only) & set(LONG_FIELDS) else 1000
    while page := list(islice(remaining, page_size)):
        found = get_many(store, page, only)
        yield from (found[key] for key in page if key in found)


def count(store: Store, scope: Scope = EVERYTHING) -> int:
    if scope.where:
        return sum(1 for _ in keys(store, scope))
    return int(store.value("SELECT count(*) FROM papers"))


def keys_with_field(store: Store, name: str) -> set[str]:
    """The keys of the papers that have a field, found without reading it."""
    sql = "SELECT position, paper FROM fields WHERE name = :name AND position > :after ORDER BY position"
    return {row["paper"] for row in store.pages(sql, {"name": name}, size=20_000)}


def _field_rows(key: str, given: Mapping[str, Any], batch: int) -> Iterator[dict[str, Any]]:
    for name, value in given.items():
        if name in _WORK_FIELDS:
            value = [work.as_dict() for work in value]
        yield {"paper": key, "name": name, "batch": batch, "value": to_json(value)}


def _is_list_of_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _from_rows(key: str, alias: str, rows: Iterable[SqlRow]) -> Paper:
    fields: dict[str, Any] = {}
    extra = {}
    for _, name, text in rows:
        value = json.loads(text)
        if name not in FIELDS or (name == "points" and not _is_list_of_texts(value)):
            extra[name] = value
        elif name in _WORK_FIELDS:
            fields[name] = tuple(Work(**{**work, "authors": tuple(work["authors"])}) for work in value)
        elif name == "sections":
            fields[name] = tuple(Section(*item) for item in value)
        elif name == "pages":
            fields[name] = tuple(Page(*item) for item in value)
        else:
            fields[name] = tuple(value) if isinstance(value, list) else value
    return Paper(id=alias, key=key, extra=extra, **fields)
