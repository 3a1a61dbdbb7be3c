"""Which column holds which field: by `--map`, by the field's own name, or by a usual one."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar, cast

from sciread.errors import SciReadError
from sciread.readers.formats.header import repeated_column_name
from sciread.readers.formats.paths import split_path
from sciread.readers.formats.rows import (
    KEY_COLUMN,
    PANDAS_INDEX,
    InputRow,
    InputTable,
    IsKnownColumn,
    RowError,
    is_blank,
)
from sciread.readers.mapping.cells import is_missing, quote
from sciread.readers.mapping.field_sources import FieldSource, SourceParser, column_key, map_option
from sciread.readers.mapping.text_paths import looks_like_prose
from sciread.text.display import one_line

T = TypeVar("T")
Pairs = Sequence[tuple[str, str]]
"""The two sides of each `A=B` of a repeated option, such as `--map`."""
Aliases = Mapping[str, Sequence[str]]
"""Each field, with the other names that its column usually has."""

_TOTAL = re.compile(
    r"(?:grand |sub)?(?:totals?|sum|mean|average|avg|median|mode|std|sd|stdev|min|max|count|kappa)\W*",
    re.IGNORECASE,
)
_INDEX_COLUMN = re.compile(r"Unnamed: 0(\.\d+)?( \(\d+\))?|__index_level_\d+__")
_NUMBER_LIKE = re.compile(r"[-+−(]?[.,]?\d[\d.,'\s]*+(?:[eE][-+]?\d+)?[%)-]?")
_MAX_LISTED_FREE_COLUMNS = 20
_MAX_INLINE_MAPPING_CHARS = 160


def known_column_test(aliases: Aliases, mapping: Pairs, others: Iterable[str] = ()) -> IsKnownColumn:
    """A test of whether a column's name is a field's, an alias, one that `--map` gives or one of `others`."""
    names = [*others]
    for field, field_aliases in aliases.items():
        names += [field, *field_aliases]
    for _, given in mapping:
        for name in (given, *re.split("[+,]", given)):
            if not re.match(r"#\d", name):  # Else a row of ratings would pass for the header.
                names += [name, split_path(name)[0]]
    keys = set(map(column_key, names))
    return lambda name: bool(name.strip()) and column_key(name) in keys


def is_total(name: str) -> bool:
    """Whether this heads a row or a column that a spreadsheet computed from the others."""
    return bool(_TOTAL.fullmatch(name.strip()))


class ColumnMap(SourceParser):
    """Which source each field of a table is read from, and which columns are still free."""

    def __init__(self, table: InputTable, column_name_fields: Collection[str] = ()) -> None:
        super().__init__(table, column_name_fields)
        self.mapped: set[str] = set()
        """The fields that the user settled."""
        self.fields: dict[str, FieldSource] = {}
        self.settled: set[str] = set()
        """Fields that need no column looked for, which includes those that `--map FIELD=` left empty."""
        self._used = {KEY_COLUMN}
        self._descriptions: list[str] = []
        self._defaults: dict[Callable[[Any], Any], Any] = {}

    @property
    def free(self) -> list[str]:
        """The columns that nothing has taken, without pandas' index and empty columns that have no name."""
        return [
            name
            for name, values in self.table.samples.items()
            if name not in self._used
            and not _INDEX_COLUMN.fullmatch(name)
            and (values or "Unnamed" not in name)
        ]

    def use(self, role: str, source: FieldSource) -> FieldSource:
        """Note what a column is read as. Columns that are joined or cut stay free, and so are kept."""
        self._used.add(source.column)
        self._descriptions.append(role if source.column == role else f"{role} = {one_line(source.label, 60)}")
        return source

    def ignore(self, *names: str) -> None:
        """Keep some columns from being read or kept."""
        self._used.update(names)

    @contextmanager
    def hiding(self, names: Collection[str]) -> Iterator[None]:
        """Keep some free columns from being taken for a field within the block."""
        self._used.update(names)
        yield
        self._used.difference_update(names)

    def bind(self, field: str, source: FieldSource) -> None:
        """Settle a field as read from this source."""
        self.fields[field] = self.use(field, source)
        self.settled.add(field)

    def apply(self, field: str, given: str, fields: Collection[str]) -> None:
        """Apply one `--map FIELD=GIVEN`, where the field must be one of `fields`."""
        name = next((name for name in fields if column_key(name) == column_key(field)), None)
        if name is None:
            raise SciReadError(f"--map {field}={given}: no such field. The fields are: {', '.join(fields)}.")
        if name in self.settled:
            raise SciReadError(f"--map {field} is given twice. To join columns, write --map {field}=A+B.")
        self.settled.add(name)
        self.mapped.add(name)
        if given:
            self.bind(name, self.source(name, given))

    def named(self, *names: str) -> list[str]:
        """The free columns that have one of these names."""
        wanted = set(map(column_key, names))
        found = [column for column in self.free if column_key(column) in wanted]
        return found + [
            repeated_column_name(column) for column in found if repeated_column_name(column) in self.free
        ]

    def find(self, field: str, *names: str) -> None:
        """Bind the free column that has one of these names, unless the field is settled."""
        if field in self.settled or not (found := self.named(*names)):
            return
        if field in found and repeated_column_name(field) not in found:
            found = [field]
        if len(found) > 1:
            choices = " or ".join(map_option(field, column) for column in found)
            raise self.refusal(f"more than one column could be the {field}. Choose with {choices}.")
        self.bind(field, FieldSource.of(found[0]))

    def find_in_index(self, field: str) -> None:
        """Take pandas' unnamed index for a field that is still open, unless it only counts the rows."""
        names = map(str, self.table.samples.get(PANDAS_INDEX, ()))
        if (
            field not in self.settled
            and PANDAS_INDEX not in self._used
            and not all(map(str.isdecimal, names))
        ):
            self.bind(field, FieldSource.of(PANDAS_INDEX))

    def recognise(self, aliases: Aliases) -> None:
        """Bind each open field to the column of its own name, or else to one with an alias."""
        for field in aliases:
            self.find(field, field)
        for field, names in aliases.items():
            self.find(field, *names)

    def recognise_exact(self, *fields: str) -> None:
        """Bind each of these fields that is still open to the column of its own name."""
        self.recognise(dict.fromkeys(fields, ()))

    def rows_without_reference(self) -> Iterator[dict[str, Any]]:
        """The first rows' cells for advice to choose from, without the reference under any column's name."""
        source = self.fields.get("reference")
        for row in self.table.first_rows():
            reference = source.read(row, lambda cell: cell) if source else None
            yield {name: cell for name, cell in row.cells.items() if cell != reference}

    def is_prose(self, column: str) -> bool:
        """Whether most of a column's sampled values are running text."""
        values = self.table.samples[column]
        return 2 * sum(map(looks_like_prose, values)) > len(values)

    def is_numeric(self, column: str) -> bool:
        """Whether at least half of the values are numbers. A stray word must be refused, not hide its column."""
        values = [value for value in self.table.samples[column] if not is_missing(value)]
        numbers = sum(bool(_NUMBER_LIKE.fullmatch(str(value).strip())) for value in values)
        return bool(numbers) and 2 * numbers >= len(values)

    @property
    def nested(self) -> list[str]:
        """The free columns whose cells mostly hold objects, and so neither a text nor a name."""
        samples = self.table.samples
        return [
            name for name in self.free if 2 * sum(map(_holds_objects, samples[name])) > len(samples[name])
        ]

    @property
    def names_by_column(self) -> bool:
        """Whether the name of each column of answers or scores says which output they are about."""
        return any(source.reads_column_name for source in self.fields.values())

    def get(self, row: InputRow, field: str, convert: Callable[[Any], T]) -> T:
        """A field's converted value in a row. A field with no source is converted from None."""
        source = self.fields.get(field)
        if source:
            return source.read(row, convert)
        if convert not in self._defaults:
            self._defaults[convert] = convert(None)
        return cast(T, self._defaults[convert])

    def check_not_total_or_remark(self, row: InputRow) -> None:
        """Refuse a total or a remark under a table, which would pass for a record with empty fields."""
        first, *others = row.cells.values()
        if not (self.table.sheet and isinstance(first, str)):
            return
        if is_total(first) and not any(isinstance(cell, str) and " " in cell for cell in others):
            raise RowError(
                f"it starts with {quote(first)} and has no text. If it is a total, delete the row."
            )
        if len(self.table.samples) > 2 and len(first.split()) > 1 and all(map(is_blank, others)):
            raise RowError(
                f"only its first cell is filled ({quote(first)}). If it is a remark, delete the row."
            )

    def describe(self, free_heading: str) -> list[str]:
        """The mapping in use, for the user to check. `free_heading` says what becomes of the other columns."""
        inline = ", ".join(self._descriptions)
        lines = [f"{self.table.name}: {inline}"]
        if len(inline) > _MAX_INLINE_MAPPING_CHARS and " = " in inline:
            lines = [f"{self.table.name}:", *(f"    {entry}" for entry in self._descriptions)]
        lines += (f"  {note}" for note in self.table.notes)
        if free := self.free:
            listed = ", ".join(one_line(column, 40) for column in free[:_MAX_LISTED_FREE_COLUMNS])
            unlisted = len(free) - _MAX_LISTED_FREE_COLUMNS
            more = f" and {unlisted} more" if unlisted > 0 else ""
            lines.append(f"  {free_heading}: {listed}{more}")
        return lines


def _holds_objects(value: Any) -> bool:
    return isinstance(value[0] if isinstance(value, list) and value else value, dict)
