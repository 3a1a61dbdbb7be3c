"""Which column holds which field: by `--map`, by the field's own name, or by a usual one."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

from sciread.errors import SciReadError
from sciread.platform import shell
from sciread.readers.formats.header import repeated_column_name
from sciread.readers.formats.rows import PANDAS_INDEX, InputRow, InputTable, IsKnownColumn, RowError, is_blank
from sciread.readers.mapping.cells import as_name, as_text, quote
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
_SLICE = re.compile(r"(.+)\[(-?\d+)?:(-?\d+)?\]")
_PROSE_FIELDS = ("source", "abstract", "introduction", "reference", "note")
"""Fields whose joined columns are parted by a blank line. Those of other fields are parted by a hyphen."""
_FIRST_CJK_CHAR = "\u2e80"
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
        names += [given, *re.split("[+,]", given)]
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
    inner: str = ""
    """A key inside the cell, as in `meta.id`."""
    cut: slice | None = None
    """The characters to take, as in `id[-6:]`."""

    def read(self, cells: Mapping[str, Any]) -> Any:
        value = cells.get(self.column)
        if self.inner:
            for key in self.inner.split("."):
                value = value.get(key) if isinstance(value, dict) else None
        return as_name(value)[self.cut] if self.cut else value


@dataclass(frozen=True)
class FieldSource:
    """Where a field's value comes from: one column, several joined, or a text given for all rows."""

    label: str
    """How messages name it."""
    parts: tuple[_CellPart, ...] = ()
    constant: str = ""
    is_prose: bool = False

    @classmethod
    def of(cls, column: str) -> "FieldSource":
        """The source that is one whole column."""
        return cls(column, (_CellPart(column),))

    @property
    def column(self) -> str:
        """The column's name if the source is one whole column, and "" otherwise."""
        return self.label if self.parts == (_CellPart(self.label),) else ""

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

    def __init__(self, table: InputTable) -> None:
        self.table = table
        self.fields: dict[str, FieldSource] = {}
        self.settled: set[str] = set()
        """Fields that need no column looked for, which includes those that `--map FIELD=` left empty."""
        self._used: set[str] = set()
        self._descriptions: list[str] = []
        self._defaults: dict[str, Any] = {}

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
        has_map_syntax = any(mark in name and mark not in alike[0] for mark in "+,[")
        return None if has_map_syntax else alike[0]

    def _part(self, name: str) -> _CellPart | None:
        if column := self._column(name):
            return _CellPart(column)
        if (match := _SLICE.fullmatch(name)) and (part := self._part(match[1])):
            start, stop = (int(bound) if bound else None for bound in (match[2], match[3]))
            return part._replace(cut=slice(start, stop))
        outer, _, inner = name.partition(".")
        values = self.table.samples.get(outer, ())
        if any(isinstance(value, dict) and inner.partition(".")[0] in value for value in values):
            return _CellPart(outer, inner)
        return None

    def source(self, field: str, given: str) -> FieldSource:
        """Parse the right side of a `--map`."""
        if given not in self.table.samples and (given.startswith(":") or given == "@file"):
            text = Path(self.table.name).stem if given == "@file" else given[1:]
            return FieldSource(f'"{text}"', constant=text)
        names = [given] if self._part(given) else [name.strip() for name in given.split("+")]
        parts = tuple(filter(None, map(self._part, names)))
        if len(parts) < len(names):
            raise self.refusal(
                f"--map {field}={given} names a column that is not there. To give every row the text "
                f"itself, write {map_option(field, ':' + given)}."
            )
        if len(parts) == 1 and parts[0] == _CellPart(parts[0].column):
            return FieldSource.of(parts[0].column)
        return FieldSource(given, parts, is_prose=field in _PROSE_FIELDS)

    def sources(self, field: str, given: str) -> list[FieldSource]:
        """As `source`, where several may be listed with commas."""
        is_single = "," not in given or given.startswith(":") or self._part(given)
        names = [given] if is_single else given.split(",")
        return [self.source(field, name.strip()) for name in names]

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
        return 2 * sum(map(_looks_like_prose, values)) > len(values)

    def get(self, row: InputRow, field: str, convert: Callable[[Any], T]) -> T:
        """A field's converted value in a row. A field with no source is converted from None."""
        source = self.fields.get(field)
        if source:
            return source.read(row, convert)
        if field not in self._defaults:
            self._defaults[field] = convert(None)
        return cast(T, self._defaults[field])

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


def _looks_like_prose(value: Any) -> bool:
    text = " ".join(map(str, value)) if isinstance(value, list) else value
    if not isinstance(text, str) or text.startswith("{"):
        return False
    is_sentence = " " in text and text.endswith((".", "!", "?"))
    return is_sentence or text.count(" ") >= 3 or sum(letter >= _FIRST_CJK_CHAR for letter in text) >= 8
