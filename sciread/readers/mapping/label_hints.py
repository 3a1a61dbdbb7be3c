"""Advice for a sheet of labels in which no column is known to hold answers."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from sciread.platform import shell
from sciread.readers.mapping.answers import question_named
from sciread.readers.mapping.columns import ColumnMap
from sciread.readers.mapping.field_sources import column_key
from sciread.readers.mapping.label_tools import is_tool_result
from sciread.records.protocol import Question

MostlyFit = Callable[[Question, list[Any]], bool]
"""Tells whether most of some cells are answers to a question."""
_PERSON = re.compile("rater|annotator|worker|user|judge", re.IGNORECASE)
_NOT_BY_A_PERSON = re.compile("suggest|predict", re.IGNORECASE)


def suggested_maps(
    columns: ColumnMap, questions: Sequence[Question], askable: Sequence[Question], mostly_fit: MostlyFit
) -> str:
    """Options for the columns that mention a question, or hold its answers. The user must confirm them."""
    samples = columns.table.samples
    for name in columns.nested:  # As in "ratings": [{"fluency": 4}, ...], with an object for each rater.
        lists = [value for value in samples[name] if isinstance(value, list) and value]
        keys = {key for value in lists if isinstance(value[0], dict) for key in value[0]}
        if any(question_named(questions, key) for key in keys):
            is_named = any(_PERSON.search(key) for key in keys)
            return f"--rows {shell.quote(name)}" + ("" if is_named else " --map annotator=@key")
    options = [
        f"--map {shell.quote(question.name)}={shell.quote(likely[0]) if likely[0][0] != '#' else likely[0]}"
        for question in askable
        if len(likely := _likely_sources(columns, questions, question, mostly_fit)) == 1
    ]
    return " ".join(options) or f"--map {shell.quote((askable or questions)[0].name)}=COLUMN"


def _likely_sources(
    columns: ColumnMap, questions: Sequence[Question], question: Question, mostly_fit: MostlyFit
) -> list[str]:
    """The columns or paths that may hold a question's answers, as `--map` takes them."""
    samples = columns.table.samples
    inner = {
        f"{name}.{key}"
        for name in columns.nested
        for value in samples[name]
        if isinstance(value, dict)
        for key in value
        if question_named(questions, key) is question
    }
    if inner:
        return sorted(inner)
    likely = [name for name in columns.table.columns if column_key(question.name)[:5] in column_key(name)]
    if len(likely) > 1 or (not likely and len(questions) == 1):
        likely = [
            name
            for name in likely or columns.free
            if not _NOT_BY_A_PERSON.search(name) and mostly_fit(question, _without_names(samples[name]))
        ]
    return [
        name if re.fullmatch(r"[\w.-]+", name) else f"#{columns.table.columns.index(name) + 1}"
        for name in likely
    ]


def _without_names(cells: list[Any]) -> list[Any]:
    """Cells with each dictionary by annotator replaced by its values."""
    is_named = (isinstance(cell, dict) and not is_tool_result(cell) for cell in cells)
    return [
        item
        for cell, named in zip(cells, is_named, strict=True)
        for item in (cell.values() if named else [cell])
    ]
