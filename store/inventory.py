"""Counts of what a study holds, from indexes and short reads."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from sciread.records.labels import EQUAL_TEXTS, FIRST, SECOND, LabelKind
from sciread.records.protocol import Protocol
from sciread.records.units import Place, Unit, UnitKind
from sciread.store import points, protocols
from sciread.store.connection import SqlRow, Store, to_json

_WINDOW_ROWS = 20_000
_TASKS_PER_READ = 200

UNASKED: Literal["tied unasked"] = "tied unasked"
AnswerKind = LabelKind | Literal["tied unasked"]
"""A label's kind, unless it stands for two equal texts and so is nobody's answer."""


class OutputCount(NamedTuple):
    """How many outputs and claims one system has for one task."""

    task: str
    system: str
    outputs: int
    claims: int


class SampleProgress(NamedTuple):
    """How many of a review sample's claims have an answer."""

    done: int
    total: int


def output_groups(store: Store) -> list[OutputCount]:
    """The counts for each task and system."""
    sql = "SELECT task, system, count(*), sum(claim_count) FROM outputs GROUP BY task, system"
    return [OutputCount(*row) for row in store.rows(sql)]


def answer_counts(store: Store) -> Counter[tuple[str, AnswerKind]]:
    """The number of answers that count, by annotator and kind."""
    counts: Counter[tuple[str, AnswerKind]] = Counter()
    sql = (
        "SELECT annotator, kind, count(value), count(iif(shown = :equal, value, NULL)) FROM labels"
        " WHERE position BETWEEN :first AND :last GROUP BY +annotator, kind"
    )
    for name, kind, number, unasked in _query_in_windows(store, "label_log", sql, equal=EQUAL_TEXTS):
        counts[name, kind] += number - unasked
        counts[name, UNASKED] += unasked
    return +counts  # Without the zeros.


def round_answer_count(store: Store) -> int:
    """The number of answers of all rounds, also of those that a later round has replaced."""
    sql = "SELECT count(value) FROM round_labels WHERE position BETWEEN :first AND :last"
    return sum(row[0] for row in _query_in_windows(store, "label_log", sql))


def outputs_without_points(store: Store, keys: Sequence[str] | None = None) -> int:
    """How many of some outputs, or of all, have no key point."""
    if keys is None:
        sql = f"SELECT count(*) FROM outputs o WHERE position BETWEEN :first AND :last AND NOT {points.HAS_POINTS}"
        return sum(row[0] for row in _query_in_windows(store, "output_rows", sql, size=5000))
    sql = f"SELECT count(*) FROM json_each(?) k CROSS JOIN outputs o ON o.key = k.value WHERE NOT {points.HAS_POINTS}"
    return sum(store.value(sql, [to_json(keys[start : start + 5000])]) for start in range(0, len(keys), 5000))


def point_count(store: Store, max_unfixed: int) -> int | None:
    """How many key points the papers have. None if those of more than `max_unfixed` would have to be found."""
    rows = store.rows(
        "SELECT paper, task,"
        " (SELECT json_array_length(texts) FROM fixed_points WHERE paper = o.paper AND task = o.task)"
        " FROM outputs o GROUP BY paper, task"
    )
    unfixed = [points.PaperTask(paper, task) for paper, task, number in rows if number is None]
    if len(unfixed) > max_unfixed:
        return None
    pages = (unfixed[start : start + _TASKS_PER_READ] for start in range(0, len(unfixed), _TASKS_PER_READ))
    found = (len(texts) for page in pages for texts in points.from_fields(store, page).values())
    return sum(found) + sum(number or 0 for _, _, number in rows)


def metrics(store: Store) -> list[str]:
    """The names of the metrics that have a value, found by skipping along an index."""
    names = set()
    task = store.value("SELECT min(task) FROM score_rows")
    while task is not None:
        name = ""
        next_metric = (
            "SELECT metric FROM score_rows WHERE task = ? AND metric > ? AND value IS NOT NULL"
            " AND +batch NOT IN hidden ORDER BY metric LIMIT 1"
        )
        while (name := store.value(next_metric, [task, name])) is not None:
            names.add(name)
        task = store.value("SELECT min(task) FROM score_rows WHERE task > ?", [task])
    return sorted(names)


def outputs_with(store: Store, table: Literal["score_rows", "flags"]) -> int:
    """How many outputs have a row in `score_rows` or `flags`."""
    if not store.row(f"SELECT 1 FROM {table} LIMIT 1"):
        return 0
    visible = " AND +batch NOT IN hidden" if table == "score_rows" else ""
    sql = (
        "SELECT count(*) FROM outputs o WHERE position BETWEEN :first AND :last"
        f" AND EXISTS (SELECT 1 FROM {table} WHERE output = o.key{visible})"
    )
    return sum(row[0] for row in _query_in_windows(store, "output_rows", sql))


def flagged_claims(store: Store) -> int:
    """How many claims are flagged, without those of outputs that an import has replaced."""
    return int(
        store.value(
            "SELECT (SELECT count(*) FROM flags WHERE flagged = 1) - (SELECT count(*) FROM output_rows o"
            " CROSS JOIN flags f ON f.output = o.key WHERE replaced_by IS NOT NULL AND replaced_by NOT IN hidden"
            " AND +flagged)"
        )
    )


def disputed_places(store: Store, adjudicator: str = "") -> Iterator[Place]:
    """The places that annotators answered differently, and that no one but `adjudicator` has adjudicated.

    A pair is one place on whichever sides it was shown, and comes as its `either_way`. Free text and ties that
    nobody was asked about are never in dispute, and labels that are set aside play no part.
    """
    protocol = protocols.current(store) or Protocol(())
    renamed = {question.name for question in protocol.questions if question.former}
    counts = (
        "o.position BETWEEN :first AND :last AND value IS NOT NULL AND shown != :equal"
        " AND annotator NOT IN (SELECT annotator FROM set_aside)"
        " AND +question NOT IN (SELECT value FROM json_each(:free_text))"
        " AND (kind = 'independent' OR kind = 'adjudication' AND annotator != :adjudicator)"
    )
    is_open = (
        "count(DISTINCT value) > 1 AND min(annotator) < max(annotator) AND NOT max(kind = 'adjudication')"
    )
    values = "iif(question IN (SELECT value FROM json_each(:renamed)), json_group_array(value), NULL)"
    queries = [
        f"SELECT output, claim, point, '', question, {values} FROM outputs o CROSS JOIN labels l ON l.output = o.key"
        f" WHERE other = '' AND {counts} GROUP BY o.position, claim, point, question HAVING {is_open}"
    ]
    if protocol.questions_on(UnitKind.PAIR):
        turned = f"CASE value WHEN '{FIRST}' THEN '{SECOND}' WHEN '{SECOND}' THEN '{FIRST}' ELSE value END"
        votes = (
            "SELECT output, other, question, kind, annotator, value FROM outputs o CROSS JOIN labels l"
            f" ON l.output = o.key WHERE other > output AND {counts} UNION ALL"
            f" SELECT other, output, question, kind, annotator, {turned} FROM outputs o CROSS JOIN labels l"
            f" ON l.other = o.key WHERE other != '' AND +other < +output AND {counts}"
        )
        queries.append(
            f"SELECT output, 0, 0, other, question, NULL FROM ({votes})"
            f" GROUP BY output, other, question HAVING {is_open}"
        )
    parameters = {
        "equal": EQUAL_TEXTS,
        "adjudicator": adjudicator,
        "free_text": to_json([question.name for question in protocol.questions if question.text]),
        "renamed": to_json(list(renamed)),
    }
    for sql in queries:
        for *unit, question, stored in _query_in_windows(store, "output_rows", sql, 500, **parameters):
            if not stored or len({protocol.todays_text(question, each) for each in json.loads(stored)}) > 1:
                yield Place(Unit(*unit), question)


def sample_progress(store: Store) -> list[SampleProgress]:
    """The progress of each review sample, oldest first."""
    sql = (
        "SELECT sum(EXISTS (SELECT 1 FROM labels l WHERE l.output = c.output AND l.claim = c.claim"
        " AND kind = 'review' AND value IS NOT NULL AND annotator NOT IN (SELECT annotator FROM set_aside))),"
        " count(*) FROM samples s JOIN sample_claims c ON c.sample = s.id JOIN outputs o ON o.key = c.output"
        " GROUP BY s.id ORDER BY s.time, s.id"
    )
    return [SampleProgress(*row) for row in store.rows(sql)]


def unfinished_imports(store: Store) -> list[str]:
    """The files of the imports that are running or were cut off."""
    return store.column("SELECT file FROM batches WHERE state = 'open'")


def _query_in_windows(
    store: Store, table: str, sql: str, size: int = _WINDOW_ROWS, **parameters: str
) -> Iterator[SqlRow]:
    """Run `sql` once for each window of the table's positions, given as the parameters `first` and `last`."""
    for start in range(1, (store.value(f"SELECT max(position) FROM {table}") or 0) + 1, size):
        yield from store.rows(sql, {"first": start, "last": start + size - 1, **parameters})
