"""How a row of labels names the two outputs of a pair: by ids, systems or texts, in a column for each side."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice
from typing import Literal

from sciread.readers.formats.rows import InputRow
from sciread.readers.mapping.cells import as_name
from sciread.readers.mapping.columns import Aliases, ColumnMap
from sciread.readers.mapping.field_sources import FieldSource, column_key, map_option
from sciread.readers.mapping.option_columns import holds_ticks
from sciread.readers.mapping.outputs import SYSTEM_ALIASES
from sciread.readers.mapping.pair_words import OUTCOME_NAMES, SIDE_NAMES, vote_in_words
from sciread.readers.mapping.targets import TARGET_FIELDS, OutputRef, as_output_text

WhatIsNamed = Callable[[str], Literal["output", "system", ""]]
"""Tells whether a name is the id of one of the study's outputs, one of its systems, or neither."""
_SECOND_FIELDS = {"output": "other", "system": "other_system", "text": "other_text"}
"""For each field that names the output shown as A, the one that names the output shown as B."""
PAIR_FIELDS: Aliases = {"other": ("other_id", "other_output"), "other_system": (), "other_text": ()}
SIDE_FIELDS = {
    f"{first}_{side}": field
    for first, second in _SECOND_FIELDS.items()
    for side, field in (("a", first), ("b", second))
}
"""What `--map` also takes for those fields, such as `system_b`."""
_STEMS = {
    **dict.fromkeys(map(column_key, TARGET_FIELDS["text"]), "text"),
    "text": "text",
    **dict.fromkeys(map(column_key, ("output", "id", *TARGET_FIELDS["output"])), "output"),
    **dict.fromkeys(map(column_key, ("system", "method", *SYSTEM_ALIASES)), "system"),
}
_ITEM_NAMES = ("item", "item_id", "instance_id", "example_id", "sample_id", "question_id", "prompt_id")
_OUTCOME_NAME = re.compile(
    r"(?<![a-z])(?:is)?(?:tie[ds]?|draws?|equal)(?![a-z])|^(?:value|outcome|result)$", re.I
)
_MAX_VOTE_CHARS = 40
_MAX_ROWS_COMPARED = 10_000


def is_side_name(name: str) -> bool:
    """Whether a column has one of the usual names of a pair's side, such as `model_a` or `left_id`."""
    key = column_key(name)
    return any(
        before + after in _STEMS
        for sides in SIDE_NAMES
        for side in sides
        for before, after in _around(key, side)
    )


def _around(key: str, side: str) -> Iterator[tuple[str, str]]:
    """What stands before and after each place at which a column's key names a side."""
    return ((key[:at], key[at + len(side) :]) for at in range(len(key)) if key.startswith(side, at))


def twin_columns(
    names: Sequence[str], sides: Sequence[tuple[str, str]] = SIDE_NAMES
) -> Iterator[tuple[str, str, str]]:
    """Every two columns whose names differ only in the side, with the rest of their name."""
    by_key = {column_key(name): name for name in names}
    for key, name in by_key.items():
        for first, second in sides:
            for before, after in _around(key, first):
                if twin := by_key.get(before + second + after):
                    yield name, twin, before + after


def field_named(columns: ColumnMap, names: Sequence[str], what_is_named: WhatIsNamed) -> str:
    """Whether most cells of some columns name an "output" or a "system" of the study. Empty if neither."""
    values = [value for name in names for value in columns.table.samples[name]]
    named = [what_is_named(as_name(value)) for value in values if not isinstance(value, list | dict)]
    return next((field for field in ("output", "system") if 2 * named.count(field) > len(values)), "")


def _field_of(columns: ColumnMap, twins: tuple[str, str], stem: str, what_is_named: WhatIsNamed) -> str:
    """The field that two such columns hold: by what their cells name in the study, or else by their name."""
    by_name, texts = (
        _STEMS.get(stem, ""),
        [str(value) for name in twins for value in columns.table.samples[name]],
    )
    if by_name == "system":
        return by_name
    if not by_name and all(holds_ticks(columns, name) for name in twins):
        return ""
    if stem and not by_name:  # The answers in `clarity_a` or `rater 1` may look like names.
        are_answers = columns.is_numeric(twins[0]) or all(map(vote_in_words, texts))
        return "" if are_answers else field_named(columns, twins, what_is_named)
    has_spaces = 2 * sum(" " in text.strip() for text in texts) > len(texts)
    if field := field_named(columns, twins, what_is_named) or ("text" if has_spaces else by_name):
        return field
    return "system" if _recur_across_papers(columns, twins) else "output"


def _recur_across_papers(columns: ColumnMap, names: Sequence[str]) -> bool:
    """Whether a value of these columns stands beside two papers, as a system does and an output's id cannot."""
    named = [FieldSource.of(name) for name in columns.named("paper", *TARGET_FIELDS["paper"])]
    source = columns.fields.get("paper") or next(iter(named), None)
    if source is None:
        return False
    papers: dict[str, str] = {}
    for row in islice(columns.table.rows(), _MAX_ROWS_COMPARED):
        paper = source.read(row, str)
        if any(
            papers.setdefault(str(row.cells[name]), paper) != paper for name in names if row.cells.get(name)
        ):
            return True
    return False


def find_sides(columns: ColumnMap, what_is_named: WhatIsNamed, asks_of_pairs: bool) -> str:
    """Bind the columns that name a pair's outputs. Returns that of the winners, if the sides go by who won.

    `asks_of_pairs` says that the protocol has such a question. Without one, only a row that names a question
    and another output is a pair's, so that it is refused.
    """
    fields, other = columns.fields, columns.named("other")
    other_holds = field_named(columns, other, what_is_named)
    if asks_of_pairs or (other_holds == "output" and "question" in fields):
        columns.find("other_system" if other_holds == "system" else "other", *other)
        columns.recognise(PAIR_FIELDS)
    winners = ""
    if asks_of_pairs and fields.keys().isdisjoint(SIDE_FIELDS.values()):
        _bind_twins(columns, what_is_named)
        winners = "" if is_pair_sheet(columns) else _bind_losers_and_winners(columns, what_is_named)
    if not is_pair_sheet(columns):
        return ""
    # A column with no counterpart is not about the first side: `model` may be the judge, and `id` the vote.
    columns.settled.update(first for first, second in _SECOND_FIELDS.items() if second not in fields)
    if "other_system" in fields and not fields.keys() & {"output", "other"}:
        for names in (("paper",), TARGET_FIELDS["paper"], _ITEM_NAMES, ("id",)):
            columns.find("paper", *names)
    return winners


def _bind_twins(columns: ColumnMap, what_is_named: WhatIsNamed) -> None:
    found: dict[str, list[tuple[str, str]]] = {}
    every = list(twin_columns(columns.free))
    for first, second, stem in every:
        field = _field_of(columns, (first, second), stem, what_is_named)
        if field and field not in columns.settled:
            found.setdefault(field, []).append((first, second))
    # Beside an id, two columns of prose may be comments.
    if not found and not columns.named("output", "id", *TARGET_FIELDS["output"]):
        prose = [(first, second) for first, second, _ in every if columns.is_prose(first)]
        found = {"text": prose} if len(prose) == 1 and "text" not in columns.settled else {}
    for field, twins in found.items():
        if len(twins) > 1 and field == "output":
            choices = (f"{map_option('output', a)} {map_option('other', b)}" for a, b in twins)
            raise columns.refusal(
                f"more than two columns could be the pair. Choose with {' or '.join(choices)}."
            )
        columns.bind(field, FieldSource.of(twins[0][0]))
        columns.bind(_SECOND_FIELDS[field], FieldSource.of(twins[0][1]))


def _bind_losers_and_winners(columns: ColumnMap, what_is_named: WhatIsNamed) -> str:
    """Take columns such as `loser` and `winner` for the sides A and B. Returns the second, or "" if there are none."""
    found = {}
    for losers, winners, stem in twin_columns(columns.table.columns, OUTCOME_NAMES):
        field = _field_of(columns, (losers, winners), stem, what_is_named)
        if field and field not in columns.settled and losers in columns.free:
            columns.bind(field, FieldSource.of(losers))
            columns.bind(_SECOND_FIELDS[field], FieldSource.of(winners))
            found[field] = winners
    return next((found[field] for field in _SECOND_FIELDS if field in found), "")


def column_of_votes(columns: ColumnMap) -> str:
    """A free column that is named for ties or outcomes, or has a vote such as `draw` in any row. Empty if none."""
    free = columns.free
    if named := [name for name in free if _OUTCOME_NAME.search(name)]:
        return named[0]
    is_vote = lru_cache(maxsize=1024)(partial(vote_in_words, with_numbers=False))
    for row in columns.table.rows() if free else ():
        for name in free:
            if isinstance(cell := row.cells.get(name), str) and len(cell) < _MAX_VOTE_CHARS and is_vote(cell):
                return name
    return ""


def is_pair_sheet(columns: ColumnMap) -> bool:
    """Whether any column names a second output."""
    return not columns.fields.keys().isdisjoint(PAIR_FIELDS)


def read_other(columns: ColumnMap, row: InputRow, first: OutputRef) -> OutputRef | None:
    """The output that a row has as B, given the one that it has as A. None if it names only one."""
    other_id, system = (columns.get(row, field, as_name) for field in ("other", "other_system"))
    text = columns.get(row, "other_text", as_output_text)
    if not (other_id or system or text.strip()):
        return None
    own_id = other_id if "other" in columns.fields else first.id  # That one may be their paper's.
    return first._replace(id=own_id, system=system, text=text)
