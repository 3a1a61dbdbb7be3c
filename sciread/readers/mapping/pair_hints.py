"""Advice for a refused sheet of labels that seems to be about pairs, but was not read so."""

from collections.abc import Sequence

from sciread.readers.mapping.columns import ColumnMap
from sciread.readers.mapping.field_sources import column_key, map_option
from sciread.readers.mapping.pair_columns import (
    WhatIsNamed,
    field_named,
    is_pair_sheet,
    is_side_name,
    twin_columns,
)
from sciread.readers.mapping.pair_words import OUTCOME_NAMES
from sciread.records.protocol import Question
from sciread.records.units import UnitKind

_RANK_NAMES = ("rank", "ranks", "ranking", "place")


def hints_on_pairs(
    columns: ColumnMap, questions: Sequence[Question], what_is_named: WhatIsNamed, is_of_pairs: bool
) -> list[str]:
    """What the protocol or the sheet lacks. `is_of_pairs` says that its answers can only be about pairs."""
    asked = [question.name for question in questions if question.unit is UnitKind.PAIR]
    if not asked:
        return _hints_on_protocol(columns)
    if is_pair_sheet(columns):
        return []
    read = {source.column: field for field, source in columns.fields.items()}
    for field in ("system", "output"):
        names = [
            name
            for name in columns.table.columns
            if (name in columns.free or read.get(name) == field)
            and field_named(columns, [name], what_is_named) == field
        ]
        if len(names) > 1:
            options = f"{map_option(f'{field}_a', names[0])} {map_option(f'{field}_b', names[1])}"
            return [f"If {names[0]} was shown as A and {names[1]} as B: {options}"]
    is_ranking = any(column_key(name) in _RANK_NAMES for name in columns.table.columns)
    if not (is_of_pairs or is_ranking):
        return []
    hint = (
        f"{asked[0]} needs a row for each two outputs that were compared, with columns such as "
        "paper,system_a,system_b,winner or paper,winner,loser."
    )
    ranking = (
        " A ranking is not read: write a row for each two outputs that it ranks, or give the protocol a question "
        "with unit: output that has the ranks as its options."
    )
    return [hint + ranking * is_ranking]


def _hints_on_protocol(columns: ColumnMap) -> list[str]:
    """The advice where two columns are named like a pair's, and no question is about pairs."""
    by_outcome = next(twin_columns(columns.free, OUTCOME_NAMES), ())
    sides: Sequence[str] = list(filter(is_side_name, columns.free))
    if len(sides := sides if sides[1:] else by_outcome) < 2:
        return []
    return [
        f"If {sides[0]} and {sides[1]} are the sides of a pair, the protocol needs a question with unit: pair. "
        "Give --protocol preference, or --protocol FILE."
    ]
