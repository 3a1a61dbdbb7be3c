"""The kept columns of a study, which a sheet's header must name before its first row is written."""

import json

from sciread.store import papers
from sciread.store.connection import Store


def kept_paper_columns(store: Store) -> list[str]:
    """The names of the columns that were kept beside the papers' own fields."""
    names = store.column("SELECT DISTINCT name FROM field_rows WHERE batch NOT IN hidden")
    return [name for name in names if name not in papers.FIELDS]


def kept_output_columns(store: Store) -> list[str]:
    """The names of the columns that were kept beside the outputs' own fields, in the order first met."""
    rows = store.pages("SELECT position, extra FROM outputs WHERE position > :after ORDER BY position")
    return list(dict.fromkeys(name for row in rows for name in json.loads(row["extra"])))
