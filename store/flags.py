"""Flags: each claim's risk, reasons and evidence."""

import json
from collections.abc import Iterable, Iterator

from sciread.records.flags import Flag, Passage, Reason
from sciread.store.connection import SqlRow, Store, to_json

_COLUMNS = "output, claim, risk, flagged, reasons, evidence, signature"


def put(store: Store, flags: Iterable[Flag]) -> None:
    """Store flags, each in place of the claim's earlier one. One of a removed output is left out."""
    rows = [
        (f.claim, f.risk, f.flagged, f.signature, to_json(f.reasons), to_json(f.evidence), f.output)
        for f in flags
    ]
    with store.write():
        store.connection.executemany(
            "INSERT OR REPLACE INTO flags (claim, risk, flagged, signature, reasons, evidence, output)"
            " SELECT ?, ?, ?, ?, ?, ?, key FROM output_rows WHERE key = ?",
            rows,
        )


def of_outputs(store: Store, keys: Iterable[str]) -> list[Flag]:
    """The flags of some outputs, sorted by output and claim."""
    sql = f"SELECT {_COLUMNS} FROM flags WHERE output IN (SELECT value FROM json_each(?)) ORDER BY 1, 2"
    return [_from_row(row) for row in store.rows(sql, [to_json(list(keys))])]


def signatures(store: Store, keys: Iterable[str]) -> dict[str, frozenset[str]]:
    """The signatures of each output's flags, which say how they were made. One without flags is left out."""
    sql = (
        "SELECT output, json_group_array(DISTINCT signature) FROM flags"
        " WHERE output IN (SELECT value FROM json_each(?)) GROUP BY output"
    )
    return {row[0]: frozenset(json.loads(row[1])) for row in store.rows(sql, [to_json(list(keys))])}


def signatures_in_use(store: Store) -> list[str]:
    """The signatures of all the flags."""
    return [row[0] for row in store.rows("SELECT DISTINCT signature FROM flags")]


def stream(store: Store) -> Iterator[Flag]:
    """Every flag, without its evidence. Some may be of outputs that an import has replaced."""
    columns = _COLUMNS.replace("evidence", "'[]'")
    sql = f"SELECT {columns}, rowid AS position FROM flags WHERE rowid > :after ORDER BY rowid"
    return map(_from_row, store.pages(sql))


def drop(store: Store, output: str) -> None:
    """Delete an output's flags."""
    store.execute("DELETE FROM flags WHERE output = ?", [output])


def drop_all(store: Store) -> int:
    """Delete every flag. Returns how many outputs had any."""
    with store.write():
        number = int(store.value("SELECT count(DISTINCT output) FROM flags"))
        store.execute("DELETE FROM flags")
    return number


def _from_row(row: SqlRow) -> Flag:
    output, claim, risk, flagged, stored_reasons, stored_evidence, signature = row[:7]
    reasons = tuple(Reason(*reason) for reason in json.loads(stored_reasons))
    evidence = tuple(Passage(*passage) for passage in json.loads(stored_evidence))
    return Flag(output, claim, risk, bool(flagged), reasons, evidence, signature)
