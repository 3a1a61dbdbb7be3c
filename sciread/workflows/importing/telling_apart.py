"""Finding the unread column that tells apart rows which were taken for one output, or for one person's answer."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

from sciread.errors import SciReadError
from sciread.readers.formats.rows import KEY_COLUMN, is_blank
from sciread.readers.mapping.cells import fold
from sciread.readers.mapping.columns import ColumnMap
from sciread.readers.mapping.field_sources import map_option
from sciread.readers.mapping.text_paths import looks_like_prose

SYSTEM_WORDS = re.compile(r"llm|model|system|method|approach|generator|engine|summari[sz]er|baseline", re.I)
PERSON_WORDS = re.compile(
    r"rater|annotator|worker|particip|user|judge|expert|respon(?:se.?id|dent)|turker|coder|evaluator|prolific|e.?mail",
    re.I,
)
_TIME_WORDS = re.compile(r"time|date|second|duration|created|updated", re.I)
SAMPLE_WORDS = re.compile(r"seed|sample|epoch|trial|repeat|run$|key$|idx|index", re.I)
"""Names of columns that number the samples of one system."""
CLAIM_WORDS = re.compile(r"sent|claim", re.I)
_MEASURED = re.compile(r"[-+]?\d*[.,]\d+(?:e[-+]?\d+)?|\d{4}-\d\d-\d\d.*")
"""A value that is a measurement or a time, and so no name."""
_MAX_NAME_CHARS = 80
MAX_CLASHES = 50

Clash = tuple[str, str]
"""The places of two rows that say something of the same thing."""


def _is_name(value: Any) -> bool:
    return len(str(value)) <= _MAX_NAME_CHARS and not (
        isinstance(value, list | dict) or looks_like_prose(value) or _MEASURED.fullmatch(str(value))
    )


def differing_columns(groups: Sequence[Sequence[Mapping[str, Any]]]) -> list[str]:
    """The columns of names that tell the rows of each group apart, the likeliest cause first.

    A cause takes the same few values in every group. A column that differs in every row is only an id.
    """
    groups = [group for group in groups if len(group) > 1]
    row_count, ranks = sum(map(len, groups)), {}
    for name in dict.fromkeys(name for group in groups for row in group for name in row):
        values = [[None if is_blank(row.get(name)) else row[name] for row in group] for group in groups]
        flat = [value for group in values for value in group if value is not None]
        if _TIME_WORDS.search(name) or not all(map(_is_name, flat)):
            continue
        parted = sum(len(set(group)) - 1 for group in values) / (row_count - len(groups))
        is_named = bool(SYSTEM_WORDS.search(name) or PERSON_WORDS.search(name))
        is_id = len(groups) > 1 and len(set(flat)) == row_count
        if all(len(set(group)) > 1 for group in values) and (is_named or not is_id):
            ranks[name] = (
                -parted,
                not is_named,
                len(set(flat)),
                all(str(value).isdecimal() for value in flat),
            )
    return sorted(ranks, key=lambda name: ranks[name])


def grouping_columns(columns: ColumnMap) -> list[str]:
    """The unread columns whose first values are more than one name, and not all numbers."""
    samples = columns.table.samples
    return [
        name
        for name in columns.free
        if all(map(_is_name, samples[name]))
        and len(set(samples[name])) > 1
        and not _TIME_WORDS.search(name)
        and (not columns.is_numeric(name) or name.casefold().endswith("id"))
    ]


def column_behind(clashes: Sequence[Clash], columns: ColumnMap, prefix: str) -> str:
    """The unread column in which the two rows of each clash differ, or "". `prefix` starts this file's places."""
    places = {place for clash in clashes for place in clash}
    is_key_read = any(KEY_COLUMN in source.label for source in columns.fields.values())
    unread, found = columns.free + [KEY_COLUMN] * (not is_key_read), {}
    with suppress(SciReadError):  # The fault that ended the import.
        for row in columns.table.rows():
            if (place := prefix + row.place) in places:
                found[place] = {name: row.cells.get(name) for name in unread}
            if len(found) == len(places):
                break
    groups: dict[str, list[Mapping[str, Any]]] = {}
    for first, later in dict.fromkeys(clashes):
        if first != later and first in found and later in found:
            groups.setdefault(first, [found[first]]).append(found[later])
    return next(iter(differing_columns(list(groups.values()))), "")


def options_for_answers(
    column: str, columns: ColumnMap, questions: Collection[str], makes_outputs: bool
) -> str:
    """The options that read the column by which clashing answers differ. Empty where its meaning is unclear.

    `makes_outputs` says that the study's outputs come from this sheet, so that it may name further ones.
    """
    fields, values = columns.fields, {fold(str(value)) for value in columns.table.samples[column]}
    if values <= set(map(fold, questions)):
        return map_option("question", column)
    if CLAIM_WORDS.search(column) and "claim" not in fields and "0" not in values:
        return map_option("claim", column)
    if "annotator" not in fields and not SYSTEM_WORDS.search(column):
        return map_option("annotator", column)
    if not makes_outputs:
        return ""
    system = f"{fields['system'].label}+{column}" if "system" in fields and fields["system"].parts else column
    options = [map_option("system", system)]
    if "output" in fields:
        options.append(map_option("output", f"{fields['output'].label}+{column}"))
        options += [] if "paper" in fields else [map_option("paper", fields["output"].label)]
    return " ".join(options)


def options_for_outputs(column: str, columns: ColumnMap) -> str:
    """The options that read the column by which two outputs with one id differ."""
    fields = columns.fields
    if CLAIM_WORDS.search(column) and "claim" not in fields:
        return map_option("claim", column)
    if SAMPLE_WORDS.search(column) and "id" in fields and column != KEY_COLUMN:
        return map_option("id", f"{fields['id'].label}+{column}")
    system = f"{fields['system'].label}+{column}" if "system" in fields and fields["system"].parts else column
    own_id = [map_option("id", f"{fields['id'].label}+{system}")] if "id" in fields else []
    return " ".join([map_option("system", system), *own_id])
