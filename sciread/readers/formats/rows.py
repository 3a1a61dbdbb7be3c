"""Rows of named cells, whatever the format, with the limits on them and the faults found in them."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, time
from decimal import Decimal
from itertools import islice
from typing import Any, NamedTuple, NoReturn

from sciread.errors import SciReadError

MAX_ROW_CHARS = 16_000_000
"""Characters in one row. A long paper has 100,000."""
MAX_VALUES = 1_000_000
"""Values in one row, counted by separators and brackets. Each takes far more room in memory than in the file."""
MAX_COLUMNS = 2_000
MAX_DEPTH = 50
_SAMPLE_ROWS = 200
"""How many rows are read to find the columns, where the format says that all rows have the same."""
_SAMPLES_PER_COLUMN = 30
PANDAS_INDEX = "Unnamed: 0"
"""What pandas calls the index that it saved without a name."""
KEY_COLUMN = "@key"
"""The added column that says under which key, or at which place from 1, `--rows` found a row."""

IsKnownColumn = Callable[[str], bool]
"""Whether a name is that of a column which this import can use."""


class RowError(Exception):
    """What is wrong with one row. Whoever catches it knows the file and the row."""


class ClassName(str):
    """The name of a class in a Hugging Face `ClassLabel` column, which the file stores as its `code`."""

    code: int
    names: list[str]
    """Those of all the column's classes."""


class InputRow(NamedTuple):
    """One row of a file: its place, and its cells by column name."""

    place: str
    """As the user's editor counts: "row 3" or "line 3"."""
    cells: dict[str, Any]


@dataclass
class InputTable:
    """A file of rows, which can be read many times and is never in memory as a whole."""

    name: str
    rows: Callable[[], Iterator[InputRow]]
    total: int | None = None
    """The number of rows, where the format tells it. Every row then has the same columns."""
    sheet: bool = False
    """Whether lists and numbers may have been printed into text cells."""
    semicolons: bool = False
    """Whether semicolons part the cells, which suggests that numbers have a decimal comma."""
    notes: list[str] = field(default_factory=list)
    """What the user should be told about how the file was read."""
    samples: dict[str, list[Any]] = field(default_factory=dict)
    """Every column, in order, with its first few values that are not blank."""

    @property
    def columns(self) -> list[str]:
        return list(self.samples)

    def first_rows(self) -> Iterator[InputRow]:
        """Enough whole rows to tell what the cells hold."""
        return islice(self.rows(), _SAMPLES_PER_COLUMN)

    def survey(self) -> "InputTable":
        """Read the rows to fill `samples` and `total`, and return the table. In JSON any row may bring a new column."""
        number = 0
        for number, row in enumerate(self.rows(), 1):
            for column, value in row.cells.items():
                values = self.samples.setdefault(column, [])
                if len(values) < _SAMPLES_PER_COLUMN and not is_blank(value):
                    values.append(_sample(value))
            if len(self.samples) > MAX_COLUMNS:
                raise too_many_columns(self.name)
            if self.total is not None and number >= _SAMPLE_ROWS:
                return self
        if not number:
            raise SciReadError(f"{self.name} has no rows.")
        self.total = number
        return self


def _sample(value: Any, depth: int = 0) -> Any:
    """A value cut down to enough for telling what it holds."""
    if isinstance(value, list):
        return [_sample(item, depth) for item in value[:3] if not isinstance(item, list)]
    if isinstance(value, dict):
        return {key: None if depth else _sample(item, 1) for key, item in islice(value.items(), 100)}
    return value[: 40 if depth else 400] if type(value) is str else value


def is_blank(value: Any) -> bool:
    if isinstance(value, str):
        return not value or value.isspace()
    return value is None or value == [] or value == {}


def to_json_value(value: Any, depth: int = 0) -> Any:
    """A cell as a JSON value. NaN is how pandas writes a missing one."""
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, (float, Decimal)):
        return float(value) if math.isfinite(value) else None
    if depth >= MAX_DEPTH:
        raise RowError(f"it is nested more than {MAX_DEPTH} deep, which is the limit.")
    if isinstance(value, dict):
        return {str(name): to_json_value(item, depth + 1) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_json_value(item, depth + 1) for item in value]
    if isinstance(value, date | time):
        return value.isoformat().removesuffix("T00:00:00")
    return value.decode("utf-8", "backslashreplace") if isinstance(value, bytes) else str(value)


TOO_MANY_VALUES = f"it holds more than {MAX_VALUES:,} values, which is the limit."


def has_too_many_values(text: str, start: int, end: int) -> bool:
    """Whether a stretch of JSON, or of something printed like it, is past `MAX_VALUES`."""
    return end - start > MAX_VALUES and sum(text.count(mark, start, end) for mark in ",[{") > MAX_VALUES


def too_many_columns(file_name: str) -> SciReadError:
    return SciReadError(f"{file_name} has more than {MAX_COLUMNS:,} columns, which is the limit.")


def row_too_long(file_name: str, place: str) -> SciReadError:
    return SciReadError(
        f"{file_name}, {place}: the row has more than {MAX_ROW_CHARS:,} characters, which is the limit."
    )


class RowFaults:
    """The bad rows of a file, gathered so that one refusal names them all."""

    _MAX_KINDS = 20
    _MAX_PLACES_SHOWN = 5
    _MAX_ROWS_PER_KIND = 1_005

    def __init__(self, name: str) -> None:
        self.name = name
        self._places: dict[str, list[str]] = {}
        self._counts: dict[str, int] = {}

    def add(self, place: str, fault: str) -> None:
        """Note a fault. Once there are too many, refuse the file without reading on."""
        too_many_kinds = fault not in self._places and len(self._places) == self._MAX_KINDS
        if too_many_kinds or self._counts.get(fault) == self._MAX_ROWS_PER_KIND:
            self._refuse("There are more faults after these.")
        places = self._places.setdefault(fault, [])
        if place not in places[-1:]:
            self._counts[fault] = self._counts.get(fault, 0) + 1
            if len(places) < self._MAX_PLACES_SHOWN:
                places.append(place)

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        """Note a `RowError` in the block as a fault of this place, and go on."""
        try:
            yield
        except RowError as error:
            self.add(place, str(error))

    def check(self) -> None:
        """Raise a SciReadError that lists the faults, if there are any."""
        if self._places:
            self._refuse()

    def _refuse(self, *ending: str) -> NoReturn:
        lines = []
        for fault, places in self._places.items():
            unshown = self._counts[fault] - len(places)
            more = f" and {unshown:,} more" if unshown else ""
            lines.append(f"{self.name}, {', '.join(places)}{more}: {fault}")
        raise SciReadError("\n".join([*lines, *ending]))


def skip_byte_order_mark(text: str, at: int = 0) -> int:
    """Where a row starts, after any mark at `at`.

    The utf-8-sig codec takes only a file's first mark, and files joined by `cat` keep each one's.
    """
    return at + text.startswith("\ufeff", at)
