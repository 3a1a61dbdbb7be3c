"""The right side of a `--map`: a column, a path into one, a part of one, several joined, or a fixed text."""

import re
import unicodedata
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from sciread.errors import SciReadError
from sciread.platform import shell
from sciread.readers.formats.paths import ABSENT, EVERY_ITEM, Keys, follow, split_path
from sciread.readers.formats.rows import (
    InputRow,
    InputTable,
    RowError,
    is_blank,
)
from sciread.readers.formats.text_files import folder_name
from sciread.readers.mapping.cells import as_name, as_text
from sciread.readers.mapping.text_paths import text_paths
from sciread.text.display import one_line

T = TypeVar("T")

_MTURK_AFFIXES = re.compile(r"^(?:Input|Answer)\.|\.label$")
_SLICE = re.compile(r"(.+)\[(-?\d+)?:(-?\d+)?\]")
_PROSE_FIELDS = ("source", "abstract", "introduction", "reference", "note")
"""Fields whose joined columns are parted by a blank line. Those of other fields are parted by a hyphen."""
COLUMN_NAME = "@column"
"""In a `--map`, the name of the column that an answer or a score stands in. Readers add it to the row."""
REPEAT = "@repeat"
"""As the annotator: the first row on a unit is one rater's, the second another's."""
_MAX_LISTED_COLUMNS = 60
_MAX_INLINE_NAME_CHARS = 30


@lru_cache(maxsize=8192)
def column_key(name: str) -> str:
    """A column's name without case, accents and punctuation: `Doc ID`, `doc_id` and `docId` are one."""
    name = _MTURK_AFFIXES.sub("", name)
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name))).casefold() or name


def map_option(field: str, column: str) -> str:
    """A `--map` that can be pasted into a shell."""
    return f"--map {field}={shell.quote(column)}"


def with_column_name(row: InputRow, name: str) -> InputRow:
    """A row as one of its columns of answers or scores sees it."""
    return InputRow(row.place, {**row.cells, COLUMN_NAME: name})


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


class SourceParser:
    """Finds what the right side of a `--map` names in one table."""

    def __init__(self, table: InputTable, column_name_fields: Collection[str] = ()) -> None:
        self.table = table
        self._column_name_fields = column_name_fields
        """The fields that may be read from `COLUMN_NAME`."""

    @property
    def free(self) -> list[str]:
        """The columns that a pattern may match."""
        return self.table.columns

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

    def _part(self, name: str) -> _CellPart | None:
        if column := self._column(name):
            return _CellPart(column)
        if name in (COLUMN_NAME, REPEAT):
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
        for row in self.table.rows() if thorough else self.table.first_rows():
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
        if any(part.column == REPEAT for part in parts) and (field, given) != ("annotator", REPEAT):
            raise SciReadError(f"--map {field}={given}: {REPEAT} stands alone, and only for the annotator.")
        return FieldSource.of(whole.column) if whole and whole == _CellPart(whole.column) else source

    def _missing_column(self, field: str, given: str) -> SciReadError:
        keys = split_path(given)
        if len(keys) == 1 or not self._column(keys[0]):
            return self.refusal(
                f"--map {field}={given} names a column that is not there. To give every row the text "
                f"itself, write {map_option(field, ':' + given)}."
            )
        paths = [found.path for found in text_paths(row.cells for row in self.table.first_rows())]
        near = get_close_matches(given, paths, n=3, cutoff=0.5)
        advice = f" These are there: {', '.join(near)}." if near else ""
        return self.refusal(f"--map {field}={given}: no row has that path.{advice}")

    def sources(self, field: str, given: str) -> list[FieldSource]:
        """As `source`, where several may be listed with commas or by a pattern such as `rater_*`."""
        is_single = "," not in given or given.startswith(":") or self._part(given)
        names = [given] if is_single else [name.strip() for name in given.split(",")]
        return [source for name in names for source in self.matching(name) or [self.source(field, name)]]

    def matching(self, pattern: str) -> list[FieldSource]:
        """The columns that a name with one `*` stands for."""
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
