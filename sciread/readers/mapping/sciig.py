"""SciIG's files of outputs: `pred`, `label` and `desc`, under the name MODEL_DATASET_LEVEL."""

import re
from pathlib import Path

from sciread.readers.formats.rows import InputTable, IsKnownColumn
from sciread.readers.mapping.columns import ColumnMap
from sciread.readers.mapping.field_sources import FieldSource

_COLUMNS = {"pred", "label", "desc"}
_FILE_NAME = re.compile(r"(?P<model>.+)_(?P<dataset>[A-Za-z]+_\d{4})_(?P<strategy>[A-Z]+(?:_[A-Z]+)*)")


def is_outputs(table: InputTable, known: IsKnownColumn) -> bool:
    """Whether a table has SciIG's columns, and no other that is `known` as a field's."""
    names = set(table.columns)
    return names >= _COLUMNS and not any(map(known, names - _COLUMNS))


def is_corpus(table: InputTable) -> bool:
    """Whether a table has the columns of SciIG's corpus, whose introductions are the published ones."""
    return set(table.columns) == {"title", "abstract", "authors", "introduction", "neighbors"}


def is_failures(table: InputTable) -> bool:
    """Whether a table is the list of failed requests that SciIG writes beside its outputs."""
    return set(table.columns) == {"index", "node", "error"}


def map_outputs(columns: ColumnMap) -> dict[str, str]:
    """Bind the fields that `--map` left open, and return the model, data set and strategy in the file's name.

    The system is named as `generate` would name it, or else for the file. A table that `--map` gives a source
    is someone else's, and is left alone.
    """
    if source := columns.fields.get("source"):
        if source.column == "label":
            columns.table.notes.append("In SciIG's files, label is the reference. Those need no --map.")
        return {}
    name = Path(columns.table.name).stem
    told = match.groupdict() if (match := _FILE_NAME.fullmatch(name)) else {}
    if told:
        told["strategy"] = told["strategy"].lower().replace("_", "-")
        name = f"{told['model']}/{told['strategy']}"
        listed = ", ".join(f"{column} = {value}" for column, value in told.items())
        columns.table.notes.append(f"From the file's name, for --by and --where: {listed}")
    columns.find("reference", "label")
    columns.find("prompt", "desc")
    columns.ignore("desc")
    for field, text in (("task", "introduction"), ("system", name)):
        if field not in columns.settled:
            columns.bind(field, FieldSource(f'"{text}"', constant=text))
    return told
