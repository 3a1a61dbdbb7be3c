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
from sciread.readers.formats.header import twin
from sciread.readers.formats.rows import INDEX, InputRow, InputTable, Known, RowError, is_blank
from sciread.readers.mapping.cells import as_name, as_text, quote
from sciread.text.display import one_line

T = TypeVar("T")
Pairs = Sequence[tuple[str, str]]
Aliases = Mapping[str, Sequence[str]]
"""Each field, with the other names that its column usually has."""

_TOTAL = re.compile(
    r"(?:grand |sub)?(?:totals?|sum|mean|average|avg|median|mode|std|sd|stdev|min|max|count|kappa)\W*",
    re.IGNORECASE,
)
_INDEX = re.compile(r"Unnamed: 0(\.\d+)?( \(\d+\))?|__index_level_\d+__")
_MTURK = re.compile(r"^(?:Input|Answer)\.|\.label$")
_SLICE = re.compile(r"(.+)\[(-?\d+)?:(-?\d+)?\]")
_PROSE_FIELDS = ("source", "abstract", "introduction", "reference", "note")


@lru_cache(maxsize=8192)
def bare(name: str) -> str:
    """A column's name without case, accents and punctuation: `Doc ID`, `doc_id` and `docId` are one."""
    name = _MTURK.sub("", name)
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name))).casefold() or name


def knows(aliases: Aliases, mapping: Pairs, others: Iterable[str] = ()) -> Known:
    mapped = (part for _, given in mapping for part in (given, *re.split("[+,]", given)))
    names = set(map(bare, [*aliases, *(n for names in aliases.values() for n in names), *mapped, *others]))
    return lambda name: bool(name.strip()) and bare(name) in names


def is_total(name: str) -> bool:
    """Whether this heads a row or a column that a spreadsheet computed from the others."""
    return bool(_TOTAL.fullmatch(name.strip()))


def option(field: str, column: str) -> str:
    """A `--map` that can be pasted into a shell."""
    return f"--map {field}={shell.quote(column)}"


class _Piece(NamedTuple):
    column: str
    inner: str = ""
    """A key inside the cell, as in `meta.id`."""
    cut: slice | None = None

    def read(self, cells: Mapping[str, Any]) -> Any:
        value = cells.get(self.column)
        for key in self.inner.split(".") if self.inner else ():
            value = value.get(key) if isinstance(value, dict) else None
        return as_name(value)[self.cut] if self.cut else value


@dataclass(frozen=True)
class Source:
    """Where a field's value comes from: one column, several joined, or a text given for all rows."""

    label: str
    pieces: tuple[_Piece, ...] = ()
    constant: str = ""
    prose: bool = False

    @classmethod
    def of(cls, column: str) -> "Source":
        return cls(column, (_Piece(column),))

    @property
    def column(self) -> str:
        """The column, if the source is just one."""
        return self.label if self.pieces == (_Piece(self.label),) else ""

    def read(self, row: InputRow, convert: Callable[[Any], T]) -> T:
        try:
            if len(self.pieces) == 1:
                return convert(self.pieces[0].read(row.cells))
            values = [value for piece in self.pieces if not is_blank(value := piece.read(row.cells))]
            joined = "\n\n".join(map(as_text, values)) if self.prose else "-".join(map(as_name, values))
            return convert(joined or self.constant)
        except RowError as error:
            raise RowError(f"column {one_line(self.label, 50)}: {error}") from None


class ColumnMap:
    """The fields of a table as they are settled, and the columns that are still free."""

    def __init__(self, table: InputTable) -> None:
        self.table = table
        self.fields: dict[str, Source] = {}
        self.settled: set[str] = set()
        """Fields that need no column looked for, which includes those that `--map FIELD=` left empty."""
        self._used: set[str] = set()
        self._told: list[str] = []
        self._absent: dict[str, Any] = {}

    @property
    def free(self) -> list[str]:
        return [
            name
            for name, values in self.table.samples.items()
            if name not in self._used and not _INDEX.fullmatch(name) and (values or "Unnamed" not in name)
        ]

    def refusal(self, fault: str) -> SciReadError:
        columns = self.table.columns
        listed = [f"#{n} {one_line(name, 100)}" for n, name in enumerate(columns[:60], 1)]
        return SciReadError(
            f"{self.table.name}: {fault}\nIts columns (--map takes a name or a #number):"
            + "".join(("\n  " if max(map(len, columns)) > 30 else "  ") + entry for entry in listed)
        )

    def _column(self, name: str) -> str | None:
        columns = self.table.columns
        if name in columns:
            return name
        if re.fullmatch(r"#\d{1,4}", name) and 0 < int(name[1:]) <= len(columns):
            return columns[int(name[1:]) - 1]
        alike = [column for column in columns if bare(column) == bare(name)]
        return alike[0] if len(alike) == 1 and not set("+,[") & set(name) - set(alike[0]) else None

    def _piece(self, name: str) -> _Piece | None:
        if column := self._column(name):
            return _Piece(column)
        if (match := _SLICE.fullmatch(name)) and (piece := self._piece(match[1])):
            return piece._replace(cut=slice(*(int(end) if end else None for end in match.groups()[1:])))
        outer, _, inner = name.partition(".")
        values = self.table.samples.get(outer, ())
        if any(isinstance(value, dict) and inner.partition(".")[0] in value for value in values):
            return _Piece(outer, inner)
        return None

    def source(self, field: str, given: str) -> Source:
        """What the right side of a `--map` names."""
        if given not in self.table.samples and (given.startswith(":") or given == "@file"):
            text = Path(self.table.name).stem if given == "@file" else given[1:]
            return Source(f'"{text}"', constant=text)
        names = [given] if self._piece(given) else [name.strip() for name in given.split("+")]
        pieces = tuple(piece for name in names if (piece := self._piece(name)))
        if len(pieces) < len(names):
            raise self.refusal(
                f"--map {field}={given} names a column that is not there. To give every row the text "
                f"itself, write {option(field, ':' + given)}."
            )
        if len(pieces) == 1 and pieces[0] == _Piece(pieces[0].column):
            return Source.of(pieces[0].column)
        return Source(given, pieces, prose=field in _PROSE_FIELDS)

    def sources(self, field: str, given: str) -> list[Source]:
        """As `source`, where several may be listed with commas."""
        whole = "," not in given or given.startswith(":") or self._piece(given)
        return [self.source(field, name.strip()) for name in ([given] if whole else given.split(","))]

    def use(self, role: str, source: Source) -> Source:
        """Note what a column is read as. Columns that are joined or cut stay free, and so are kept."""
        self._used.add(source.column)
        self._told.append(role if source.column == role else f"{role} = {one_line(source.label, 60)}")
        return source

    def ignore(self, *names: str) -> None:
        self._used.update(names)

    @contextmanager
    def hiding(self, names: Collection[str]) -> Iterator[None]:
        """Keep some free columns from being taken for a field."""
        self._used.update(names)
        yield
        self._used.difference_update(names)

    def bind(self, field: str, source: Source) -> None:
        self.fields[field] = self.use(field, source)
        self.settled.add(field)

    def apply(self, field: str, given: str, fields: Collection[str]) -> None:
        """Follow one `--map`."""
        name = next((name for name in fields if bare(name) == bare(field)), None)
        if name is None:
            raise SciReadError(f"--map {field}={given}: no such field. The fields are: {', '.join(fields)}.")
        if name in self.settled:
            raise SciReadError(f"--map {field} is given twice. To join columns, write --map {field}=A+B.")
        self.settled.add(name)
        if given:
            self.bind(name, self.source(name, given))

    def named(self, *names: str) -> list[str]:
        """The free columns that have one of these names."""
        wanted = set(map(bare, names))
        found = [column for column in self.free if bare(column) in wanted]
        return found + [twin(column) for column in found if twin(column) in self.free]

    def find(self, field: str, *names: str) -> None:
        """Bind the free column that has one of these names, unless the field is settled."""
        if field in self.settled or not (found := self.named(*names)):
            return
        if field in found and twin(field) not in found:
            found = [field]
        if len(found) > 1:
            choices = " or ".join(option(field, column) for column in found)
            raise self.refusal(f"more than one column could be the {field}. Choose with {choices}.")
        self.bind(field, Source.of(found[0]))

    def find_in_index(self, field: str) -> None:
        """Take pandas' unnamed index for a field that is still open, unless it only counts the rows."""
        names = map(str, self.table.samples.get(INDEX, ()))
        if field not in self.settled and INDEX not in self._used and not all(map(str.isdecimal, names)):
            self.bind(field, Source.of(INDEX))

    def recognise(self, aliases: Aliases) -> None:
        for field in aliases:
            self.find(field, field)
        for field, names in aliases.items():
            self.find(field, *names)

    def is_prose(self, column: str) -> bool:
        values = self.table.samples[column]
        texts = [" ".join(map(str, value)) if isinstance(value, list) else value for value in values]
        wordy = [
            text
            for text in texts
            if isinstance(text, str)
            and not text.startswith("{")
            and (
                text.count(" ") >= 3 or sum(letter >= "\u2e80" for letter in text) >= 8 or _is_sentence(text)
            )
        ]
        return 2 * len(wordy) > len(values)

    def get(self, row: InputRow, field: str, convert: Callable[[Any], T]) -> T:
        source = self.fields.get(field)
        if source:
            return source.read(row, convert)
        if field not in self._absent:
            self._absent[field] = convert(None)
        return cast(T, self._absent[field])

    def check_not_note(self, row: InputRow) -> None:
        """Refuse a total or a remark under a table, which would pass for a record with empty fields."""
        first, *others = row.cells.values()
        if not (self.table.sheet and isinstance(first, str)):
            return
        if is_total(first) and not any(isinstance(cell, str) and " " in cell for cell in others):
            raise RowError(
                f"it starts with {quote(first)} and has no text. If it is a total, delete the row."
            )
        if len(self.table.samples) > 2 and first.split()[1:] and all(map(is_blank, others)):
            raise RowError(
                f"only its first cell is filled ({quote(first)}). If it is a remark, delete the row."
            )

    def describe(self, fate: str) -> list[str]:
        """The mapping in use, for the user to check. `fate` is what becomes of the other columns."""
        told = ", ".join(self._told)
        lines = [f"{self.table.name}: {told}"]
        if len(told) > 160 and " = " in told:
            lines = [f"{self.table.name}:", *(f"    {entry}" for entry in self._told)]
        lines += (f"  {note}" for note in self.table.notes)
        if free := self.free:
            more = f" and {len(free) - 20} more" if len(free) > 20 else ""
            lines.append(f"  {fate}: {', '.join(one_line(column, 40) for column in free[:20])}{more}")
        return lines


def _is_sentence(text: str) -> bool:
    return " " in text and text.endswith((".", "!", "?"))
