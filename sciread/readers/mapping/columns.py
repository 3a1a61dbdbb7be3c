"""Which column holds which field: by `--map`, by the field's own name, or by a usual one."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

from sciread.errors import SciReadError
from sciread.platform import shell
from sciread.readers.formats.header import repeated_column_name
from sciread.readers.formats.paths import ABSENT, EVERY_ITEM, Keys, follow, split_path
from sciread.readers.formats.rows import (
    KEY_COLUMN,
    PANDAS_INDEX,
    InputRow,
    InputTable,
    IsKnownColumn,
    RowError,
    is_blank,
)
from sciread.readers.formats.text_files import folder_name
from sciread.readers.mapping.cells import as_name, as_text, is_missing, quote
from sciread.readers.mapping.text_paths import looks_like_prose, text_paths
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
_MTURK_AFFIXES = re.compile(r"^(?:Input|Answer)\.|\.label$")
_NUMBER_LIKE = re.compile(r"[-+−(]?[.,]?\d[\d.,'\s]*+(?:[eE][-+]?\d+)?[%)-]?")
_SLICE = re.compile(r"(.+)\[(-?\d+)?:(-?\d+)?\]")
_PROSE_FIELDS = ("source", "abstract", "introduction", "reference", "note")
"""Fields whose joined columns are parted by a blank line. Those of other fields are parted by a hyphen."""
COLUMN_NAME = "@column"
"""In a `--map`, the name of the column that an answer or a score stands in. Readers add it to the row."""
_FIRST_ROWS = 30
_MAX_LISTED_COLUMNS = 60
_MAX_LISTED_FREE_COLUMNS = 20
_MAX_INLINE_NAME_CHARS = 30
_MAX_INLINE_MAPPING_CHARS = 160


@lru_cache(maxsize=8192)
def column_key(name: str) -> str:
    """A column's name without case, accents and punctuation: `Doc ID`, `doc_id` and `docId` are one."""
    name = _MTURK_AFFIXES.sub("", name)
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name))).casefold() or name


def known_column_test(aliases: Aliases, mapping: Pairs, others: Iterable[str] = ()) -> IsKnownColumn:
    """A test of whether a column's name is a field's, an alias, one that `--map` gives or one of `others`."""
    names = [*others]
    for field, field_aliases in aliases.items():
        names += [field, *field_aliases]
    for _, given in mapping:
        for name in (given, *re.split("[+,]", given)):
            names += [name, split_path(name)[0]]
    keys = set(map(column_key, names))
    return lambda name: bool(name.strip()) and column_key(name) in keys


def is_total(name: str) -> bool:
    """Whether this heads a row or a column that a spreadsheet computed from the others."""
    return bool(_TOTAL.fullmatch(name.strip()))


def map_option(field: str, column: str) -> str:
    """A `--map` that can be pasted into a shell."""
    return f"--map {field}={shell.quote(column)}"


class _CellPart(NamedTuple):
    """A cell, or the part of one that a `--map` names."""

    column: str
    inner: Keys = ()
    """A path inside the cell, as in `meta.id`."""
    cut: slice | None = None
    """The characters to take, as in `id[-6:]`."""
    text: str | None = None
    """What stands for the cell in every row, such as the file's name."""

    def read(self, cells: Mapping[str, Any]) -> Any:
        value = cells.get(self.column, self.text)
        if self.inner and (value := follow(value, self.inner)) is ABSENT:
            value = None
        return as_name(value)[self.cut] if self.cut else value


@dataclass(frozen=True)
class FieldSource:
    """Where a field's value comes from: one column, several joined, or a text given for all rows."""

    label: str
    """How messages name it."""
    parts: tuple[_CellPart, ...] = ()
    constant: str = ""
    is_prose: bool = False
    matched: str = ""
    """The part of the column's name that a pattern's `*` stood for."""

    @property
    def name(self) -> str:
        """What it calls its annotator, system or output, where there is a column for each."""
        return self.matched or self.label

    @classmethod
    def of(cls, column: str) -> "FieldSource":
        """The source that is one whole column."""
        return cls(column, (_CellPart(column),))

    @property
    def column(self) -> str:
        """The column's name if the source is one whole column, and "" otherwise."""
        return self.label if self.parts == (_CellPart(self.label),) else ""

    @property
    def reads_column_name(self) -> bool:
        return any(part.column == COLUMN_NAME for part in self.parts)

    @property
    def entered_columns(self) -> list[str]:
        """The columns that it follows a path into."""
        return [part.column for part in self.parts if part.inner]

    @property
    def takes_every_item(self) -> bool:
        return any(EVERY_ITEM in part.inner for part in self.parts)

    def read(self, row: InputRow, convert: Callable[[Any], T]) -> T:
        """The converted value in a row. A `RowError` is given the column's name."""
        try:
            if len(self.parts) == 1:
                return convert(self.parts[0].read(row.cells))
            cells = (part.read(row.cells) for part in self.parts)
            values = [cell for cell in cells if not is_blank(cell)]
            joined = "\n\n".join(map(as_text, values)) if self.is_prose else "-".join(map(as_name, values))
            return convert(joined or self.constant)
        except RowError as error:
            raise RowError(f"column {one_line(self.label, 50)}: {error}") from None


class ColumnMap:
    """Which source each field of a table is read from, and which columns are still free."""

    def __init__(self, table: InputTable, column_name_fields: Collection[str] = ()) -> None:
        self.table = table
        self._column_name_fields = column_name_fields
        """The fields that may be read from `COLUMN_NAME`."""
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

    def refusal(self, fault: str) -> SciReadError:
        """The error for a table that cannot be mapped. It lists the columns with their numbers."""
        columns = self.table.columns
        separator = "\n  " if max(map(len, columns), default=0) > _MAX_INLINE_NAME_CHARS else "  "
        listed = "".join(
            f"{separator}#{number} {one_line(name, 100)}"
            for number, name in enumerate(columns[:_MAX_LISTED_COLUMNS], 1)
        )
        return SciReadError(
            f"{self.table.name}: {fault}\nIts columns (--map takes a name or a #number):{listed}"
        )

    def _column(self, name: str) -> str | None:
        """The column with this name or #number, or else the only one whose name is like it."""
        columns = self.table.columns
        if name in columns:
            return name
        if re.fullmatch(r"#\d{1,4}", name) and 0 < int(name[1:]) <= len(columns):
            return columns[int(name[1:]) - 1]
        alike = [column for column in columns if column_key(column) == column_key(name)]
        if len(alike) != 1:
            return None
        has_map_syntax = any(mark in name and mark not in alike[0] for mark in "+,[*@")
        return None if has_map_syntax else alike[0]

    def first_rows(self) -> Iterator[InputRow]:
        """Enough rows to tell what the cells hold."""
        return islice(self.table.rows(), _FIRST_ROWS)

    def _part(self, name: str) -> _CellPart | None:
        if column := self._column(name):
            return _CellPart(column)
        if name == COLUMN_NAME:
            return _CellPart(name)
        if name in ("@file", "@folder"):
            file = Path(self.table.name)
            return _CellPart(name, text=file.stem if name == "@file" else folder_name(file))
        if (match := _SLICE.fullmatch(name)) and (part := self._part(match[1])):
            start, stop = (int(bound) if bound else None for bound in (match[2], match[3]))
            return part._replace(cut=slice(start, stop))
        keys = split_path(name)
        for end in range(1, len(keys)):
            column = self._column(".".join(keys[:end]))
            # A name with + or a comma is mostly several, and is not worth a read of the whole file.
            if column and self._has_path(column, keys[end:], thorough=not re.search("[+,]", name)):
                return _CellPart(column, keys[end:])
        return None

    def _has_path(self, column: str, keys: Keys, thorough: bool) -> bool:
        """Whether some row has this path in a column. Unless `thorough`, only the first rows are asked."""
        for row in self.table.rows() if thorough else self.first_rows():
            with suppress(RowError):
                if follow(row.cells.get(column), keys) is not ABSENT:
                    return True
        return False

    def source(self, field: str, given: str) -> FieldSource:
        """Parse the right side of a `--map`."""
        if given not in self.table.samples and given.startswith(":"):
            return FieldSource(f'"{given[1:]}"', constant=given[1:])
        whole = self._part(given)
        found = [whole] if whole else [self._part(name.strip()) for name in given.split("+")]
        parts = tuple(filter(None, found))
        if len(parts) < len(found):
            raise self._missing_column(field, given)
        if whole and whole.text is not None and not whole.cut:
            return FieldSource(f'"{whole.text}"', constant=whole.text)
        source = FieldSource(given, parts, is_prose=field in _PROSE_FIELDS)
        if source.reads_column_name and field not in self._column_name_fields:
            raise SciReadError(
                f"--map {field}={given}: {COLUMN_NAME} names the output, paper or system of labels or scores."
            )
        return FieldSource.of(whole.column) if whole and whole == _CellPart(whole.column) else source

    def _missing_column(self, field: str, given: str) -> SciReadError:
        keys = split_path(given)
        if len(keys) == 1 or not self._column(keys[0]):
            return self.refusal(
                f"--map {field}={given} names a column that is not there. To give every row the text "
                f"itself, write {map_option(field, ':' + given)}."
            )
        paths = [found.path for found in text_paths(row.cells for row in self.first_rows())]
        near = get_close_matches(given, paths, n=3, cutoff=0.5)
        advice = f" These are there: {', '.join(near)}." if near else ""
        return self.refusal(f"--map {field}={given}: no row has that path.{advice}")

    def sources(self, field: str, given: str) -> list[FieldSource]:
        """As `source`, where several may be listed with commas or by a pattern such as `rater_*`."""
        is_single = "," not in given or given.startswith(":") or self._part(given)
        names = [given] if is_single else [name.strip() for name in given.split(",")]
        return [source for name in names for source in self._matching(name) or [self.source(field, name)]]

    def _matching(self, pattern: str) -> list[FieldSource]:
        before, star, after = pattern.partition("*")
        if not star or self._part(pattern):
            return []
        return [
            replace(FieldSource.of(name), matched=middle)
            for name in self.free
            if name.startswith(before)
            and name.endswith(after)
            and (middle := name[len(before) : len(name) - len(after)])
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


def with_column_name(row: InputRow, name: str) -> InputRow:
    """A row as one of its columns of answers or scores sees it."""
    return InputRow(row.place, {**row.cells, COLUMN_NAME: name})
