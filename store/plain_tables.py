"""The SQLite file of a release: plain tables with keys and full-text search, as Datasette shows them."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlite_utils import Database

from sciread.errors import SciReadError
from sciread.records.columns import TypedTable
from sciread.store.connection import to_json


def _column_names(table: TypedTable) -> dict[str, str]:
    """Each column's name in SQLite, to which ID and id are one name, and rowid is taken."""
    names: dict[str, str] = {}
    taken = {"rowid", "oid", "_rowid_", ""}
    for column in table.columns:
        name = column.replace("\0", "")
        while name.lower() in taken:
            name += "_"
        taken.add(name.lower())
        names[column] = name
    return names


class PlainTables:
    """A new file, to which each table is added once."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection, self._database = connection, Database(connection, execute_plugins=False)

    def add(self, table: TypedTable, rows: Iterable[Mapping[str, Any]]) -> None:
        """Make a table of rows that have all its columns. Lists become JSON, and an empty reference NULL."""
        names, types = _column_names(table), table.columns
        created = self._database.create_table(
            table.name,
            {name: types[each] if types[each] in (int, float, bool) else str for each, name in names.items()},
            pk=table.key if len(table.key) > 1 else table.key[0],
            foreign_keys=[(column, other, "id") for column, other in table.refers_to.items()],
        )
        lists = [column for column, kind in types.items() if isinstance(kind, list)]

        def values(row: Mapping[str, Any]) -> list[Any]:
            flat = {**row, **{column: row[column] or None for column in table.refers_to}}
            flat |= {column: to_json(row[column]) for column in lists if row[column] is not None}
            return [flat[column] for column in names]

        with self._connection:  # `insert_all` takes four times as long.
            sql = f"INSERT INTO {table.name} VALUES ({', '.join('?' * len(names))})"
            self._connection.executemany(sql, map(values, rows))
        for column in table.refers_to:
            created.create_index([column])
        if table.searched:
            created.enable_fts(table.searched)
        self._connection.commit()


@contextmanager
def create(path: Path) -> Iterator[PlainTables]:
    """Make the file. It is of no use unless the block ends well."""
    try:
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
            yield PlainTables(connection)
    except sqlite3.OperationalError as error:
        raise SciReadError(f"Cannot write {path.name}: {error}.") from error
