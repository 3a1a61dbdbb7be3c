"""What an import asks of a study before it changes it."""

import random
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from sciread.records.keys import new_key, now
from sciread.records.labels import Label
from sciread.records.outputs import Output
from sciread.records.protocol import Protocol
from sciread.records.scores import Score
from sciread.store import labels, protocols
from sciread.store import outputs as output_store
from sciread.store.connection import Store, to_json
from sciread.store.label_codec import COLUMNS, decode_all
from sciread.store.outputs import OutputHeader
from sciread.store.points import HAS_POINTS, PaperTask, Points


def log_of(store: Store, outputs: Iterable[str]) -> list[Label]:
    """Every entry of the log on some outputs, sorted so that the last one of a slot counts."""
    return sorted(labels.history_of_outputs(store, outputs), key=lambda label: label.version)


def score_of(store: Store, output: str, metric: str, signature: str) -> Score | None:
    """A stored score with only its value and note filled in."""
    sql = "SELECT value, note FROM scores WHERE output = ? AND metric = ? AND signature = ?"
    row = store.row(sql, [output, metric, signature])
    return None if row is None else Score(output, metric, row["value"], signature, row["note"])


def has_log_entry(store: Store, label_id: str) -> bool:
    return store.row("SELECT 1 FROM label_log WHERE id = ?", [label_id]) is not None


def is_assigned(store: Store, output: str) -> bool:
    """Whether an output is in someone's work, by itself or on either side of a pair."""
    sql = (
        "SELECT 1 FROM assignments WHERE output = ?1"
        " UNION ALL SELECT 1 FROM pair_assignments WHERE output = ?1 OR other = ?1 LIMIT 1"
    )
    return store.row(sql, [output]) is not None


def assignees(store: Store, batch: int) -> set[str]:
    """The annotators to whom the outputs of an import are assigned."""
    own = "(SELECT key FROM output_rows WHERE batch = ?1)"
    sql = (
        f"SELECT annotator FROM assignments WHERE output IN {own}"
        f" UNION SELECT annotator FROM pair_assignments WHERE output IN {own} OR other IN {own}"
    )
    return set(store.column(sql, [batch]))


def has_outputs(store: Store) -> bool:
    return store.row("SELECT 1 FROM outputs LIMIT 1") is not None


def has_papers(store: Store) -> bool:
    return store.row("SELECT 1 FROM papers LIMIT 1") is not None


def is_ratings_only(store: Store) -> bool:
    """Whether every output, if there is any, was made from a sheet of ratings."""
    sql = "SELECT 1 FROM outputs WHERE batch NOT IN (SELECT id FROM batches WHERE kind = 'labels') LIMIT 1"
    return store.row(sql) is None


def systems(store: Store) -> list[str]:
    """The name of every system that has had an output, replaced ones included."""
    return store.column("SELECT DISTINCT system FROM output_rows WHERE batch NOT IN hidden")


def count_replaced(store: Store) -> int:
    """How many outputs later imports have replaced."""
    return int(store.value("SELECT count(*) FROM output_rows WHERE replaced_by IS NOT NULL"))


def has_source(store: Store, paper: str) -> bool:
    """Whether a paper has a full text, an abstract or a title to check outputs against."""
    sql = "SELECT 1 FROM fields WHERE paper = ? AND name IN ('source', 'abstract', 'title') LIMIT 1"
    return store.row(sql, [paper]) is not None


def papers_added_without_source(store: Store) -> Iterator[str]:
    """The keys of the papers that came with no full text, abstract or title, whatever they have now."""
    sql = (
        "SELECT position, key FROM paper_rows WHERE position > :after AND +fingerprint = ''"
        " AND batch NOT IN hidden ORDER BY position"
    )
    return (row["key"] for row in store.pages(sql, {}))


def update_output(store: Store, key: str, changes: Mapping[str, Any]) -> None:
    """Change what is known about an output, in place. Never its text, claims, paper or task."""
    values = {name: value if isinstance(value, str) else to_json(value) for name, value in changes.items()}
    assignments = ", ".join(f"{name} = :{name}" for name in values)
    store.execute(f"UPDATE output_rows SET {assignments} WHERE key = :key", {**values, "key": key})


def extend_claims(store: Store, key: str, claim_count: int) -> None:
    """Give more claims to an output that has no text and is known from its ratings alone."""
    store.execute(
        "UPDATE output_rows SET claim_count = ?, claims = ? WHERE key = ? AND text = ''",
        [claim_count, to_json([[0, 0]] * claim_count), key],
    )


def put_rated_points(store: Store, owner: PaperTask, texts: Points) -> None:
    """Fix the key points of a paper that is known from its ratings alone. A later sheet may add to them."""
    store.insert("fixed_points", [{**owner._asdict(), "texts": to_json(texts)}], "REPLACE")


def add_earlier_protocols(store: Store, earlier: Iterable[Protocol]) -> None:
    """Add wordings that the labels of another study were given under. They stay below the one in force."""
    rows = (
        {"id": new_key(), "revision": 0, "time": now(), "body": protocols.encode(each)} for each in earlier
    )
    store.insert("protocols", rows)


def _position_ranges(store: Store, size: int = 5_000) -> Iterator[dict[str, int]]:
    """The outputs in stretches that can each be searched in one short read."""
    last = store.value("SELECT max(position) FROM output_rows") or 0
    return ({"low": low + 1, "high": low + size} for low in range(0, last, size))


def kept_values(store: Store, name: str) -> Iterator[tuple[str, str]]:
    """The value of a kept column, with the output's id, for each output that has one."""
    sql = (
        "SELECT json_extract(extra, :path), id FROM outputs WHERE position BETWEEN :low AND :high"
        " AND extra != '{}' AND json_extract(extra, :path) IS NOT NULL ORDER BY position"
    )
    for bounds in _position_ranges(store):
        yield from ((str(value), alias) for value, alias in store.rows(sql, {**bounds, "path": f"$.{name}"}))


def ids_without_points(store: Store) -> Iterator[str]:
    """The ids of the outputs that have no key points."""
    sql = f"SELECT id FROM outputs o WHERE position BETWEEN :low AND :high AND NOT {HAS_POINTS} ORDER BY position"
    for bounds in _position_ranges(store):
        yield from store.column(sql, bounds)


def sample_keys(store: Store, batch: int, size: int) -> list[str]:
    """The keys of up to `size` outputs of an import, spread over all of it."""
    low, high = store.rows("SELECT min(position), max(position) FROM output_rows WHERE batch = ?", [batch])[0]
    if low is None:
        return []
    # Drawn, since even steps through a sorted file could meet one system only.
    positions = random.Random(0).sample(range(low, high + 1), min(size, high - low + 1))
    sql = "SELECT key FROM outputs WHERE position IN (SELECT value FROM json_each(?)) AND +batch = ? ORDER BY position"
    return store.column(sql, [to_json(positions), batch])


def crowded_groups(store: Store, batch: int, limit: int) -> list[list[tuple[Output, int]]]:
    """Some groups of outputs with one paper, task and system, of which an import added one or more.

    Each output comes with the number of its import.
    """
    crowded = (
        "SELECT paper, task, system FROM outputs WHERE paper IN"
        " (SELECT paper FROM output_rows WHERE position BETWEEN :low AND :high AND +batch = :batch)"
        " GROUP BY paper, task, system HAVING count(*) > 1 AND max(batch) = :batch"
        " ORDER BY min(position) LIMIT :limit"
    )
    found: dict[tuple[str, ...], None] = {}
    for bounds in _position_ranges(store):
        found |= dict.fromkeys(map(tuple, store.rows(crowded, {**bounds, "batch": batch, "limit": limit})))
        if len(found) >= limit:
            break
    members = "SELECT * FROM outputs WHERE paper = ? AND task = ? AND system = ?"
    members += " ORDER BY batch DESC, position LIMIT 20"
    return [
        [(output_store.from_row(row), row["batch"]) for row in store.rows(members, group)]
        for group in islice(found, limit)
    ]


def earlier_with_texts(store: Store, batch: int, texts: Collection[str]) -> dict[str, list[OutputHeader]]:
    """By text, some of the outputs that have one of these texts and are not of this import."""
    sql = (
        "SELECT text, key, id, paper, system, task, claim_count FROM outputs WHERE position BETWEEN :low AND :high"
        " AND +batch != :batch AND text IN (SELECT value FROM json_each(:texts)) LIMIT 1000"
    )
    found: dict[str, list[OutputHeader]] = {}
    wanted = {"batch": batch, "texts": to_json(list(texts))}
    for bounds in _position_ranges(store):
        for row in store.rows(sql, {**bounds, **wanted}):
            header = OutputHeader(
                row["key"], row["id"], row["paper"], row["system"], row["task"], row["claim_count"], {}
            )
            found.setdefault(row["text"], []).append(header)
    return found


def answers_to_restore(store: Store, batch: int) -> list[tuple[Label, Label | None]]:
    """Each answer of an import that counts in its round, with the entry that counted before that import, if any."""
    sql = f"SELECT {COLUMNS}, position FROM round_labels WHERE batch = :batch AND position > :after ORDER BY position"
    pairs = []
    for label in decode_all(store.pages(sql, {"batch": batch})):
        ids = set(
            store.column(
                "SELECT id FROM label_log WHERE output = ? AND annotator = ? AND +batch = ?",
                [label.output, label.annotator, batch],
            )
        )
        earlier = [entry for entry in labels.of_slot(store, label.slot) if entry.id not in ids]
        pairs.append((label, earlier[-1] if earlier else None))
    return pairs
