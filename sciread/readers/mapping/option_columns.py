"""An answer that is spread over a column for each option, with a tick such as 1 or x in those that were chosen."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from sciread.platform import shell
from sciread.readers.formats.rows import InputRow, RowError
from sciread.readers.mapping.answers import OptionMatcher
from sciread.readers.mapping.cells import as_text, fold, is_missing, quote
from sciread.readers.mapping.columns import ColumnMap
from sciread.readers.mapping.field_sources import FieldSource, column_key
from sciread.records.labels import ABSTENTIONS, CANT_TELL, FIRST, SECOND
from sciread.records.protocol import NONE_OF_THESE, Question
from sciread.records.units import UnitKind
from sciread.text.display import one_line

T = TypeVar("T")

_TICKS = {
    **dict.fromkeys(("1", "1.0", "1,0", "x", "true", "yes", "y", "checked", "✓", "✔", "☑", "×"), True),
    **dict.fromkeys(("0", "0.0", "0,0", "false", "no", "n", "unchecked", "☐"), False),
}
_SEPARATORS = " _-–.:/[]()"


def _as_tick(option: str, cell: Any) -> bool | None:
    """Whether a cell is ticked, which its option's own text also says. None if it is empty."""
    text = fold(as_text(cell))
    if text in _TICKS:
        return _TICKS[text]
    if option and text == fold(option):
        return True
    if not is_missing(cell):
        raise RowError(f"{quote(cell)} is no tick. Write 1 or x where it was chosen, and else 0 or nothing.")
    return None


def holds_ticks(columns: ColumnMap, name: str, option: str = "") -> bool:
    """Whether at least half of a column's first values are ticks. A typo must be refused, not hide its column."""
    values, fitting = columns.table.samples[name], 0
    for value in values:
        with suppress(RowError):
            _as_tick(option, value)
            fitting += 1
    return 2 * fitting >= len(values)


@dataclass(frozen=True)
class OptionColumns(FieldSource):
    """The source that reads the options whose columns are ticked: a list if `multiple`, and else the one."""

    options: tuple[tuple[str, str], ...] = ()
    """Each column, with its option."""
    multiple: bool = False

    def read(self, row: InputRow, convert: Callable[[Any], T]) -> T:
        ticks = [
            (option, FieldSource.of(name).read(row, partial(_as_tick, option)))
            for name, option in self.options
        ]
        if all(tick is None for _, tick in ticks):
            cannot_tell = all(row.cells.get(name) == CANT_TELL for name, _ in self.options)
            return convert(CANT_TELL if cannot_tell else None)
        chosen = list(dict.fromkeys(option for option, tick in ticks if tick))
        if not self.multiple and len(chosen) != 1:
            raise RowError(
                f"{'more than one' if chosen else 'none'} of {one_line(self.label, 100)} is ticked. Tick one, "
                "with a column called tie for a tie, or empty them all for no answer."
            )
        return convert(chosen if self.multiple else chosen[0])


def _without_stem(name: str, stems: Sequence[str]) -> Iterator[str]:
    """What a column's name has before or after one of `stems`, and then the whole name."""
    keys = set(map(column_key, stems))
    for boundary in re.finditer(r"[\W_]+", name):
        before, after = name[: boundary.start()], name[boundary.end() :]
        for stem, rest in ((before, after), (after, before)):
            if stem and column_key(stem) in keys:
                yield rest.strip(_SEPARATORS)
    yield name


def _option_named(question: Question, text: str, matcher: OptionMatcher) -> str:
    """The one option that a part of a column's name spells, or "" if it spells none."""
    alike = [option for option in question.options if column_key(option) == column_key(text)]
    if len(alike) == 1:
        return alike[0]
    value = matcher.match(question, text) if matcher.fits(question, text) else None
    if value is None or value in ABSTENTIONS:
        return value or ""
    chosen = list(question.chosen(value)) or [NONE_OF_THESE]
    return chosen[0] if len(chosen) == 1 else ""


def find_option_columns(
    columns: ColumnMap, question: Question, stems: Sequence[str], matcher: OptionMatcher
) -> OptionColumns | None:
    """The free columns of ticks that are named for a question's options, alone or beside one of `stems`.

    They are refused if an option has none, since it would count as never chosen.
    """
    found: dict[str, str] = {}
    for name in columns.free:
        options = (_option_named(question, text, matcher) for text in _without_stem(name, stems))
        option = next(filter(None, options), "")
        # In a column of votes, the text "A" is a vote and no tick.
        if option and holds_ticks(columns, name, option if question.multiple else ""):
            found[name] = option
    if len(set(found.values())) < 2 or not any(columns.table.samples[name] for name in found):
        return None
    needed = (FIRST, SECOND) if question.unit is UnitKind.PAIR else question.options
    if missing := [option for option in needed if option not in found.values()]:
        raise columns.refusal(
            f"{', '.join(found)} are ticks for options of {question.name}, but {quote(missing[0])} has no such "
            f"column. Add one, or if it has another name: --answer {shell.quote(f'NAME={missing[0]}')}. To leave "
            f"the question out: --map {shell.quote(question.name)}="
        )
    return OptionColumns(", ".join(found), options=tuple(found.items()), multiple=question.multiple)
