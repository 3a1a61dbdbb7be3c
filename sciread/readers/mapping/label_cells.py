"""The cells that stand beside an answer, read as fields of a label: its kind, time, note, marks and evidence."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, get_args

from sciread.readers.formats.rows import (
    RowError,
)
from sciread.readers.mapping import cells
from sciread.readers.mapping.cells import as_text, fold, quote
from sciread.readers.mapping.label_tools import (
    read_regions,
)
from sciread.records.flags import Passage
from sciread.records.keys import now
from sciread.records.labels import (
    LABEL_KINDS,
    Mark,
    Redo,
    ScoresSeen,
)
from sciread.text.sources import is_part_field

_SEEN_BY_TRUTH = {"true": "yes", "1": "yes", "false": "no", "0": "no"}


def _one_of(value: Any, names: Sequence[str]) -> Any:
    if (name := fold(as_text(value))) and name not in names:
        raise RowError(f"{quote(value)} is not one of {', '.join(names)}.")
    return name


def as_kind(value: Any) -> Any:
    return _one_of(value, LABEL_KINDS) or "independent"


def as_redo(value: Any) -> Any:
    return "" if cells.is_missing(value) else _one_of(value, get_args(Redo)[1:])


def as_seen(value: Any) -> Any:
    word = _SEEN_BY_TRUTH.get(fold(str(value)), value)
    return _one_of(word, get_args(ScoresSeen)) or "unknown"


def as_time(value: Any) -> str:
    """An ISO time in UTC. Times never decide anything, so one that cannot be read becomes the present."""
    with suppress(ValueError, OverflowError):
        time = datetime.fromisoformat(as_text(value))
        return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC).isoformat(timespec="milliseconds")
    return now()


def as_seconds(value: Any) -> float | None:
    with suppress(RowError):
        return cells.as_number(value)
    return None


def as_marks(value: Any) -> tuple[Mark, ...]:
    """An export's marked words. Each keeps its kind, which may be of an earlier protocol."""
    return tuple(
        Mark(cells.as_integer(start) or 0, cells.as_integer(end) or 0, as_text(kind).strip() or "other")
        for start, end, kind in cells.as_tuples(value, "start", "end", "kind")
    )


def as_passages(value: Any) -> tuple[Passage, ...]:
    return tuple(_as_passage(*each) for each in cells.as_tuples(value, *Passage._fields))


def _as_passage(field: Any, start: Any, end: Any, text: Any) -> Passage:
    if not is_part_field(as_text(field)):
        raise RowError(
            f"a passage's field is {quote(field)}, not title, abstract, source, related[0].abstract or output."
        )
    first, last = cells.as_integer(start), cells.as_integer(end)
    if first is None or last is None or not 0 <= first < last:
        raise RowError(
            f"a passage needs a start from 0 and a later end, and has {quote(start)} and {quote(end)}."
        )
    if not as_text(text):
        raise RowError("a passage has no text.")
    return Passage(field, first, last, as_text(text))


def holds_passages(value: Any) -> bool:
    """Whether a cell has a list of objects that name a field and an offset, as an exported `evidence` does."""
    with suppress(RowError):
        return any(
            isinstance(item, dict) and {"field", "start"} <= item.keys()
            for item in cells.as_list(value) or ()
        )
    return False


def as_stated_truth(value: Any) -> bool | None:
    """True or false, or None for a cell that says neither."""
    return None if cells.is_missing(value) else cells.as_bool(value)


def holds_truth(value: Any) -> bool:
    """Whether `as_stated_truth` can read a cell."""
    with suppress(RowError):
        as_stated_truth(value)
        return True
    return False


def as_note(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(as_text(region.answer) for region in read_regions(value))
    return as_text(value)
