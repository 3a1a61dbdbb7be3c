"""Finding damage in a study, and saving what can still be read."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sciread.records.protocol import Protocol
from sciread.store import labels, schema
from sciread.store.connection import Parameters, SqlRow, Store, StoreError

_MAX_ROWID = 2**40
"""A row number from here up comes from a damaged page."""
_MAX_MISSES = 200_000
"""Unreadable row numbers in a row after which a table counts as lost from there on."""
_MAX_MISSES_ROW_BY_ROW = 1000
"""Unreadable row numbers in a row after which only the last row of each page is tried."""
_SALVAGE_PAGE_ROWS = 200
_CHECK_WINDOW_ROWS = 2000
_PARTS = "SELECT type || ' ' || name FROM sqlite_master WHERE type != 'index'"

# For each table, its faults in words, each with the SQL condition that is true of a row that has it.
_RULES = {
    "field_rows": {"paper fields that cannot be read": "NOT json_valid(value)"},
    "output_rows": {
        "outputs whose claims do not fit their text": (
            "iif(json_valid(claims), json_array_length(claims) != claim_count OR EXISTS (SELECT 1 FROM"
            " json_each(claims) WHERE json_extract(value, '$[1]') > length(text) AND NOT instr(text, char(0))), 1)"
        ),
        "outputs with columns that cannot be read": (
            "NOT (json_valid(inputs) AND json_valid(reference) AND json_valid(extra) AND json_valid(generation))"
        ),
    },
    "fixed_points": {"lists of key points that cannot be read": "NOT json_valid(texts)"},
    "label_log": {
        "labels of a claim that the output does not have": (
            "claim < 0 OR claim > (SELECT claim_count FROM output_rows WHERE key = output)"
        ),
        "labels of an output whose text has been replaced": (
            "batch NOT IN hidden AND (SELECT replaced_by IS NOT NULL AND replaced_by NOT IN hidden"
            " FROM output_rows WHERE key = output)"
        ),
        "labels of a pair whose other output is missing or has been replaced": (
            "other != '' AND batch NOT IN hidden AND NOT EXISTS (SELECT 1 FROM outputs WHERE key = other)"
        ),
        "labels of a pair that is not two outputs of one paper and task": (
            "other != '' AND (other = output OR EXISTS (SELECT 1 FROM output_rows a, output_rows b"
            " WHERE a.key = output AND b.key = other AND (a.paper != b.paper OR a.task != b.task)))"
        ),
        "labels of a key point that the paper does not have": (
            "point != 0 AND batch NOT IN hidden AND NOT EXISTS (SELECT 1 FROM output_rows o"
            " JOIN fixed_points f ON f.paper = o.paper AND f.task = o.task WHERE o.key = output"
            " AND point BETWEEN 1 AND iif(json_valid(texts), json_array_length(texts), 0))"
        ),
        "labels whose marked words cannot be read": "NOT json_valid(spans)",
        "labels whose cited passages cannot be read": "NOT json_valid(evidence)",
    },
}


class LogSize(NamedTuple):
    """How much the log of labels holds."""

    entries: int
    annotators: int


class DamagedStore(Store):
    """A study opened without migrating it, even if it has been cut short."""

    def rows(self, sql: str, parameters: Parameters = ()) -> list[SqlRow]:
        # Only with this does SQLite read a file that is shorter than its header says.
        self.connection.execute("PRAGMA writable_schema = ON")
        return super().rows(sql, parameters)


def structure_faults(store: Store) -> list[str]:
    """What SQLite finds wrong with the file. This is one read, so saves wait while it runs."""
    messages = store.column("PRAGMA integrity_check(5)")
    if messages == ["ok"]:
        return []
    # A line with stars is only a heading: "*** in database main ***".
    return [line for message in messages for line in message.splitlines() if "***" not in line]


def missing_parts(store: Store) -> list[str]:
    """The tables, views and triggers that a new study has and this one lacks."""
    return sorted(_parts_of_a_new_study() - set(store.column(_PARTS)))


@cache
def _parts_of_a_new_study() -> set[str]:
    with closing(sqlite3.connect(":memory:")) as blank:
        for script in schema.MIGRATIONS.values():
            blank.executescript(script.read_text(encoding="utf-8"))
        return {part for (part,) in blank.execute(_PARTS)}


def content_faults(store: Store, protocol: Protocol | None) -> Iterator[tuple[str, int]]:
    """Each fault of the study's content in words, with the number of rows that have it."""
    for table, parent, rows in store.rows(
        'SELECT "table", parent, count(*) FROM pragma_foreign_key_check GROUP BY 1, 2'
    ):
        what = "labels" if table == "label_log" else f"rows of {table.removesuffix('_rows')}"
        yield f"{what} whose {parent.removesuffix('_rows')} is missing", rows
    for table, rules in _RULES.items():
        yield from _broken_rules(store, table, rules)
    sql = "SELECT question, value, count(*) FROM labels WHERE value IS NOT NULL GROUP BY 1, 2"
    for name, value, number in store.rows(sql):
        question = protocol.question(name) if protocol else None
        if question is None or not question.offers(value):
            yield f'labels that answer {name} with "{value}", which the protocol does not offer', number


def _broken_rules(store: Store, table: str, rules: dict[str, str]) -> list[tuple[str, int]]:
    """Count the rows of one table that break each rule, a window at a time to keep reads short."""
    totals = dict.fromkeys(rules, 0)
    sums = ", ".join(f"total({condition})" for condition in rules.values())
    sql = f"SELECT {sums} FROM {table} WHERE rowid BETWEEN ?1 AND ?1 + {_CHECK_WINDOW_ROWS - 1}"
    last_rowid = store.value(f"SELECT max(rowid) FROM {table}") or 0
    for start in range(0, last_rowid + 1, _CHECK_WINDOW_ROWS):
        for rule, number in zip(rules, store.rows(sql, [start])[0], strict=True):
            totals[rule] += int(number)
    return [(rule, number) for rule, number in totals.items() if number]


def log_size(store: Store) -> LogSize:
    return LogSize(int(store.value("SELECT count(*) FROM history")), len(labels.annotators(store)))


def salvage(damaged: Store, target: Path) -> None:
    """Copy every row that can be read into a new study. Rows that lost their output or paper come too."""
    # Imported here because it loads numpy and pandas wherever they are installed.
    from sqlite_utils import Database

    with schema.create(target) as fresh:
        database = Database(fresh.connection, execute_plugins=False, recursive_triggers=False)
        fresh.rows("PRAGMA foreign_keys = OFF")
        with fresh.write():
            for table in database.tables:
                if table.name.startswith("sqlite"):
                    continue
                columns = table.columns_dict
                for page in _readable_pages(damaged, table.name, "WITHOUT ROWID" not in table.schema):
                    rows = [
                        {name: value for name, value in dict(row).items() if name in columns}
                        for row in page
                        if not _is_torn(row)
                    ]
                    fresh.insert(table.name, rows, "REPLACE" if table.name == "settings" else "IGNORE")


def _is_torn(row: SqlRow) -> bool:
    """Whether a file was cut inside this row. SQLite reads the missing bytes as zeros, with no error."""
    return any(isinstance(value, str) and value and not value.strip("\0") for value in row)


def _readable_pages(store: Store, table: str, has_rowid: bool) -> Iterator[list[SqlRow]]:
    """A table's rows, a page at a time. Where reading fails, it goes on row by row until past the damage."""
    if not has_rowid:
        rows: list[SqlRow] = []
        with suppress(StoreError), store.translating_errors():
            rows.extend(store.connection.execute(f"SELECT * FROM {table}"))
        yield rows
        return
    sql = f"SELECT rowid AS _row, * FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT {_SALVAGE_PAGE_ROWS}"
    after, misses = 0, 0
    while misses < _MAX_MISSES:
        try:
            page = store.rows(sql, [after])
        except StoreError:
            page, last = [], after + _SALVAGE_PAGE_ROWS
            # Deep inside a lost stretch, one row says whether the end of it has come.
            if misses < _MAX_MISSES_ROW_BY_ROW or _try_row(store, table, last):
                for rowid in range(after + 1, last + 1):
                    page += _try_row(store, table, rowid)
            after = last
            misses = 0 if page else misses + _SALVAGE_PAGE_ROWS
        else:
            if not page or not after < page[-1]["_row"] < _MAX_ROWID:
                return
            after, misses = page[-1]["_row"], 0
        yield page


def _try_row(store: Store, table: str, rowid: int) -> list[SqlRow]:
    """A list of the row with this number, or an empty one if it is absent or unreadable."""
    try:
        return store.rows(f"SELECT * FROM {table} WHERE rowid = ?", [rowid])
    except StoreError:
        return []
