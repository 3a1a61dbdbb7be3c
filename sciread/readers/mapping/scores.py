"""Scores from rows: one to a row, or a column for each metric."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple, get_args

from sciread.readers.formats.rows import InputRow, InputTable, IsKnownColumn, RowError, is_blank
from sciread.readers.mapping import cells
from sciread.readers.mapping.cells import as_name, as_text, quote
from sciread.readers.mapping.columns import Aliases, ColumnMap, Pairs, known_column_test
from sciread.readers.mapping.field_sources import FieldSource, column_key, with_column_name
from sciread.readers.mapping.papers import PAPER_FIELDS
from sciread.readers.mapping.targets import (
    COLUMN_NAME_FIELDS,
    TARGET_FIELDS,
    OutputRef,
    find_target,
    read_target,
)
from sciread.records.scores import Direction, Measure, Score

_SCORE_FIELDS: Aliases = {
    "metric": ("metric_name", "measure"),
    "value": (),
    "signature": (),
    "note": (),
    "direction": (),
}
FIELDS: Aliases = {**TARGET_FIELDS, **_SCORE_FIELDS}
EXPORT_FIELDS = ("share_read", "inputs_hash", "title", "low", "high", "reads")
"""What an export adds so that nothing is lost. They are read only from a file that has them all."""
NO_VALUE_NOTE = "The imported file has no value."
"""The note on a score that came with no value and no note."""


def _as_direction(value: Any) -> Any:
    name = cells.fold(as_text(value)) or "unknown"
    if name not in get_args(Direction):
        raise RowError(f"{quote(value)} should say which way is better: higher, lower or neither.")
    return name


class ScoreRow(NamedTuple):
    """One score as a row gives it, with what the row says of its metric."""

    target: OutputRef
    score: Score
    """Its `output` is still empty."""
    measure: Measure


class ScoreRows:
    """Reads the scores in each row of a table, once its columns are mapped."""

    @staticmethod
    def known(mapping: Pairs) -> IsKnownColumn:
        """The test of a column's name that `open_table` needs."""
        return known_column_test(FIELDS, mapping, ("id", "score", "scores"))

    def __init__(self, table: InputTable, mapping: Pairs) -> None:
        columns = self.columns = ColumnMap(table, COLUMN_NAME_FIELDS)
        self._to_number = partial(cells.as_number, decimal_comma=cells.uses_decimal_comma(table))
        values: list[tuple[str, FieldSource]] = []
        for field, given in mapping:
            name, _, metric = field.partition(":")
            if column_key(name) == "value" and given:
                for source in columns.sources("value", given):
                    values.append((metric, columns.use("value", source)))
            else:
                columns.apply(field, given, FIELDS)
        find_target(columns)
        columns.recognise({field: names for field, names in _SCORE_FIELDS.items() if field != "value"})
        if set(EXPORT_FIELDS) <= set(table.columns):
            columns.recognise_exact(*EXPORT_FIELDS)
        if not values:
            values = [("", columns.use("value", FieldSource.of(name))) for name in self._value_columns()]
        self._has_metric_column = "metric" in columns.fields
        if not values or (self._has_metric_column and len(values) > 1 and not columns.names_by_column):
            raise columns.refusal(
                "give the scores as the columns metric and value, or name the columns that hold them: "
                "--map value=COLUMN,COLUMN"
            )
        names = [column_key(metric or source.label) for metric, source in values]
        if not self._has_metric_column and (names == ["value"] or columns.names_by_column):
            raise columns.refusal(
                "no column names the metric. Give --map metric=COLUMN or --map metric=:NAME"
            )
        self._values = values

    def _value_columns(self) -> list[str]:
        columns = self.columns
        if "metric" in columns.fields and not columns.names_by_column:
            return columns.named("value") or columns.named("score")
        of_paper = {field: names for field, names in PAPER_FIELDS.items() if field != "points"}
        usual = known_column_test(of_paper, (), ("id", "index", "idx", "seed"))
        return columns.named("scores") or [n for n in columns.free if not usual(n) and columns.is_numeric(n)]

    def read(self, row: InputRow) -> Iterator[ScoreRow]:
        if not self.columns.names_by_column:
            yield from self._read(row, self._values)
            return
        for name, source in self._values:
            if not source.read(row, is_blank):
                yield from self._read(with_column_name(row, name or source.name), [(name, source)])

    def _read(self, row: InputRow, values: list[tuple[str, FieldSource]]) -> Iterator[ScoreRow]:
        columns = self.columns
        target, signature = read_target(columns, row), columns.get(row, "signature", as_text)
        for metric, value in self._numbers(row, values):
            if not metric:
                raise RowError("it names no metric.")
            note = columns.get(row, "note", as_text) or (NO_VALUE_NOTE if value is None else "")
            share = columns.get(row, "share_read", self._to_number)
            score = Score("", metric, value, signature, note, columns.get(row, "inputs_hash", as_text), share)
            measure = Measure(
                metric,
                signature,
                columns.get(row, "title", as_text),
                columns.get(row, "direction", _as_direction),
                columns.get(row, "low", self._to_number),
                columns.get(row, "high", self._to_number),
                columns.get(row, "reads", cells.as_texts),
            )
            yield ScoreRow(target, score, measure)

    def _numbers(
        self, row: InputRow, values: list[tuple[str, FieldSource]]
    ) -> Iterator[tuple[str, float | None]]:
        """Each metric that a row has, with its value."""
        for metric, source in values:
            if self._has_metric_column:
                yield self.columns.get(row, "metric", as_name), source.read(row, self._to_number)
            elif column_key(source.label) == "scores":
                yield from cells.named_numbers(source.read(row, cells.as_mapping), self._to_number)
            elif not source.read(row, is_blank):
                yield metric or source.label.removeprefix("scores."), source.read(row, self._to_number)
