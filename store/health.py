"""Finding damage in a study, and saving what can still be read."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sciread.records.labels import ABSTENTIONS
from sciread.records.protocol import Protocol
from sciread.store import labels, schema
from sciread.store.connection import Parameters, SqlRow, Store, StoreError

_LAST_ROWID = 2**40
_MOST_MISSES = 200_000
"""Unreadable row numbers in a row after which a table counts as lost from there on."""

# Each rule counts rows that break it. `position` is bound to one window at a time, to keep reads short.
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
    "label_log": {
        "labels of a claim that the output does not have": (
            "claim < 0 OR claim > (SELECT claim_count FROM output_rows WHERE key = output)"
        ),
        "labels of an output whose text has been replaced": (
            "batch NOT IN hidden AND (SELECT replaced_by IS NOT NULL AND replaced_by NOT IN hidden"
            " FROM output_rows WHERE key = output)"
        ),
        "labels whose marked words cannot be read": "NOT json_valid(spans)",
    },
}


class DamagedStore(Store):
    """A study opened without migrating it, even if it has been cut short."""

    def rows(self, sql: str, parameters: Parameters = ()) -> list[SqlRow]:
        # Only with this does SQLite read a file that is shorter than its header says.
        self.connection.execute("PRAGMA writable_schema = ON")
        return super().rows(sql, parameters)


def structure_faults(store: Store) -> list[str]:
    """What SQLite finds wrong with the file. This is one read, so saves wait while it runs."""
    found = store.column("PRAGMA integrity_check(5)")
    return (
        [] if found == ["ok"] else [line for text in found for line in text.splitlines() if "***" not in line]
    )


def missing_parts(store: Store, model: Store) -> list[str]:
    """The tables, views and triggers of a new study that this one lacks."""
    sql = "SELECT type || ' ' || name FROM sqlite_master WHERE type != 'index'"
    return sorted(set(model.column(sql)) - set(store.column(sql)))


def content_faults(store: Store, protocol: Protocol | None) -> Iterator[tuple[str, int]]:
    """Each broken rule, with the number of rows that break it."""
    for table, parent, rows in store.rows(
        'SELECT "table", parent, count(*) FROM pragma_foreign_key_check GROUP BY 1, 2'
    ):
        what = "labels" if table == "label_log" else f"rows of {table.removesuffix('_rows')}"
        yield f"{what} whose {parent.removesuffix('_rows')} is missing", rows
    for table, rules in _RULES.items():
        totals = dict.fromkeys(rules, 0)
        sums = ", ".join(f"total({test})" for test in rules.values())
        for start in range(0, (store.value(f"SELECT max(position) FROM {table}") or 0) + 1, 2000):
            found = store.rows(
                f"SELECT {sums} FROM {table} WHERE position BETWEEN ?1 AND ?1 + 1999", [start]
            )[0]
            for rule, number in zip(rules, found, strict=True):
                totals[rule] += int(number)
        yield from ((rule, number) for rule, number in totals.items() if number)
    sql = "SELECT question, value, count(*) FROM labels WHERE value IS NOT NULL GROUP BY 1, 2"
    for name, value, number in store.rows(sql):
        question = protocol.question(name) if protocol else None
        if question is None or value not in (*question.options, *ABSTENTIONS):
            yield f'labels that answer {name} with "{value}", which the protocol does not offer', number


def log_size(store: Store) -> tuple[int, int]:
    """Entries in the log of labels, and annotators."""
    return int(store.value("SELECT count(*) FROM history")), len(labels.annotators(store))


def salvage(damaged: Store, target: Path) -> None:
    """Copy every row that can be read into a new study. Rows that lost their output or paper come too."""
    # Imported here because it loads numpy and pandas wherever they are installed.
    from sqlite_utils import Database

    with schema.create(target) as fresh:
        database = Database(fresh.connection, execute_plugins=False, recursive_triggers=False)
        fresh.rows("PRAGMA foreign_keys = OFF")
        with fresh.write():
            for table in (each for each in database.tables if not each.name.startswith("sqlite")):
                columns = table.columns_dict
                for page in _readable(damaged, table.name, "WITHOUT ROWID" not in table.schema):
                    rows = [
                        {name: value for name, value in dict(row).items() if name in columns} for row in page
                    ]
                    fresh.insert(table.name, rows, "REPLACE" if table.name == "settings" else "IGNORE")


def _readable(store: Store, table: str, has_rowid: bool) -> Iterator[list[SqlRow]]:
    """A table's rows, a page at a time. Where reading fails, it goes on row by row until past the damage."""
    if not has_rowid:
        rows: list[SqlRow] = []
        with suppress(StoreError), store.explained():
            rows.extend(store.connection.execute(f"SELECT * FROM {table}"))
        yield rows
        return
    after, misses = 0, 0
    while misses < _MOST_MISSES:
        try:
            page = store.rows(
                f"SELECT rowid AS _row, * FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT 200", [after]
            )
        except StoreError:
            # Deep inside a lost stretch, one row says whether the end of it has come.
            hopeful = misses < 1000 or _row(store, table, after + 200)
            page = [row for n in range(after + 1, after + 201) if hopeful for row in _row(store, table, n)]
            after, misses = after + 200, 0 if page else misses + 200
        else:
            if not page or not after < page[-1]["_row"] < _LAST_ROWID:
                return
            after = page[-1]["_row"]
        yield page


def _row(store: Store, table: str, number: int) -> list[SqlRow]:
    try:
        return store.rows(f"SELECT * FROM {table} WHERE rowid = ?", [number])
    except StoreError:
        return []
