"""The column of a sheet that says in which round each answer was given."""

import re
from collections.abc import Sequence
from typing import Any

from sciread.readers.formats.rows import RowError
from sciread.readers.mapping.answers import question_named
from sciread.readers.mapping.cells import as_text, fold, is_missing, quote
from sciread.readers.mapping.columns import ColumnMap
from sciread.readers.mapping.field_sources import REPEAT, FieldSource, map_option
from sciread.records.labels import FIRST_ROUND, MAX_ROUND
from sciread.records.protocol import Question

ROUND_SYNONYM = "in_round"
"""What `--map` may call the field, for a protocol with a question that is named round."""
_ROUND = re.compile(r"(?:round|r)?[ _#-]*(\d{1,3})(?:[.,]0+)?")


def as_round(value: Any) -> int | None:
    """The round in a cell such as 2, "2.0" or "Round 2", or None if it is missing."""
    if is_missing(value):
        return None
    match = _ROUND.fullmatch(fold(as_text(value)))
    if not match or not FIRST_ROUND <= int(match[1]) <= MAX_ROUND:
        raise RowError(f"{quote(value)} is no round. Rounds are numbered from {FIRST_ROUND} to {MAX_ROUND}.")
    return int(match[1])


def find_round(columns: ColumnMap, questions: Sequence[Question], answers: Sequence[FieldSource]) -> None:
    """Bind a column called `round` if it can be nothing else, and otherwise say how it is read.

    Call it once the other fields and the `answers` have their columns.
    """
    if "round" in columns.settled:
        return
    notes = columns.table.notes
    asked = question_named(questions, "round")
    if asked and any(question_named(questions, source.column) is asked for source in answers):
        notes.append(
            f"{asked.name} is read as the question of that name. To say in which round the answers were "
            f"given: --map {ROUND_SYNONYM}=COLUMN"
        )
        return
    sources = [*columns.fields.values(), *answers]
    in_use = {part.column for source in sources for part in source.parts}
    names = [name for name in columns.named("round") if name not in in_use]
    if not names or not columns.table.samples[names[0]]:
        return
    field = ROUND_SYNONYM if asked else "round"
    if asked or len(names) > 1 or any(source.label == REPEAT for source in sources):
        notes.append(f"If {names[0]} is the round of each answer, add {map_option(field, names[0])}")
    elif fault := _first_fault(columns, names[0]):
        notes.append(
            f"{names[0]} is not read as the answers' round: {fault} Number its cells so, or give all rows one "
            "round with --map round=:1"
        )
    else:
        columns.bind("round", FieldSource.of(names[0]))


def _first_fault(columns: ColumnMap, name: str) -> str:
    """Why a column holds no rounds. All its rows are read, since "final" may come after a thousand 1s."""
    for row in columns.table.rows():
        try:
            as_round(row.cells.get(name))
        except RowError as error:
            return f"in {row.place}, {error}"
    return ""
