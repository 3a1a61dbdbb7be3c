"""The value of one cell, however it was typed or saved."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import Any

from sciread.readers.formats.literals import read_printed
from sciread.readers.formats.rows import ClassName, InputTable, RowError, is_blank
from sciread.text.display import one_line

_MISSING_WORDS = ("nan", "na", "n/a", "#n/a", "none", "null", "<na>", "nat", "-", "–", "—")
_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?", re.IGNORECASE)
_DECIMAL_OR_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[,.]\d{3}")
_DECIMAL = re.compile(r"[-+]?\d+([,.])\d+")
_GROUPED_DIGITS = re.compile(r"[-+]?[1-9]\d{0,2}([,. '])\d{3}(?:\1\d{3})*(?:(?!\1)[,.]\d+)?")
_QUOTED_LIST = re.compile(r"""\[\s*(?:['"]|\{['"])""")
_DAY_MONTH = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d{4})\b")
_YEAR_FIRST = re.compile(r"(\d{4})[./-](\d\d?)[./-](\d\d?)(?!\d)")
_SPELLED_DATES = ("%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y", "%Y%m%d")
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_MAX_NUMBER_CHARS = 100
_MAX_QUOTED_CHARS = 70


def fold(text: str) -> str:
    """Text normalised for comparison: case, spacing and Unicode form make no difference."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split())


def quote(value: Any) -> str:
    """A value as a message shows it: in quotes, on one line, and cut if it is long."""
    return f'"{one_line(str(value), _MAX_QUOTED_CHARS)}"'


def is_missing(value: Any) -> bool:
    """Whether a cell is blank, or a word that pandas, R or Excel writes for a missing number or date."""
    return is_blank(value) or (isinstance(value, str) and value.strip().casefold() in _MISSING_WORDS)


def as_text(value: Any) -> str:
    """A cell as text, where the number 4.0 is `4`. A list or a dictionary is refused."""
    if isinstance(value, str):
        return value
    if is_blank(value):
        return ""
    if isinstance(value, list | dict):
        raise RowError(f"it should hold text, but holds {quote(value)}.")
    return str(int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 1e15 else value)


def as_name(value: Any) -> str:
    """An id, or the name of a system or a person. `007` and `1e5` stay as they are."""
    return unicodedata.normalize("NFC", as_text(value).strip())


def uses_decimal_comma(table: InputTable) -> bool:
    """Whether a file writes decimals with a comma.

    Its own numbers decide, as 0,45 does and 1,234 does not. Failing that, its separator does.
    """
    texts = (value.strip() for values in table.samples.values() for value in values if isinstance(value, str))
    marks = set()
    for text in texts:
        if (match := _DECIMAL.fullmatch(text)) and not _DECIMAL_OR_THOUSANDS.fullmatch(text):
            marks.add(match[1])
    return marks == {","} if marks else table.semicolons


def as_number(value: Any, decimal_comma: bool = False) -> float | None:
    """A finite number, or None if it is missing. One that could be read in two ways is refused."""
    if is_missing(value):
        return None
    if isinstance(value, ClassName) and not _NUMBER.fullmatch(value):
        return value.code
    written = str(int(value) if isinstance(value, bool) else value)
    text = fold(written[: _MAX_NUMBER_CHARS + 1]).replace("−", "-")
    is_ambiguous = _DECIMAL_OR_THOUSANDS.fullmatch(text)
    thousands_mark = "." if decimal_comma else ","
    if isinstance(value, str) and is_ambiguous and thousands_mark in text:
        raise RowError(
            f"{quote(value)} may be {text.replace(',', '.')} or {re.sub('[,.]', '', text)}. Write numbers "
            "with no thousands separator, or save the file as .xlsx."
        )
    if not is_ambiguous and (grouped := _GROUPED_DIGITS.fullmatch(text)):
        text = text.replace(grouped[1], "")
    text = text.replace(",", ".")
    if len(text) > _MAX_NUMBER_CHARS or not _NUMBER.fullmatch(text) or not math.isfinite(float(text)):
        raise RowError(f"{quote(value)} is not a number.")
    return float(text)


def named_numbers(
    scores: dict[str, Any], to_number: Callable[[Any], float | None], prefix: str = ""
) -> Iterator[tuple[str, float | None]]:
    """The numbers of a nested dictionary with their names. One inside another is named `outer.inner`."""
    for name, value in scores.items():
        if isinstance(value, dict):
            yield from named_numbers(value, to_number, f"{prefix}{name}.")
            continue
        try:
            yield prefix + as_name(name), to_number(value)
        except RowError as error:
            raise RowError(f"score {prefix}{name}: {error}") from None


def as_integer(value: Any) -> int | None:
    """A whole number, or None if it is missing."""
    number = as_number(value)
    if number is not None and not (number.is_integer() and abs(number) < 2**53):
        raise RowError(f"{quote(value)} is not a whole number.")
    return None if number is None else int(number)


def as_bool(value: Any) -> bool:
    """True for `true`, `yes` or `1`; False for `false`, `no`, `0` or a blank."""
    text = fold(as_text(value))
    if text not in ("true", "yes", "1", "false", "no", "0", ""):
        raise RowError(f"{quote(value)} is neither true nor false.")
    return text in ("true", "yes", "1")


def as_list(value: Any) -> list[Any] | None:
    """The items of a list, real or printed. None for other text."""
    if is_blank(value):
        return []
    if isinstance(value, str):
        text, value = value.strip(), read_printed(value)
        if value is None and _QUOTED_LIST.match(text):
            raise RowError(f"{quote(text)} starts like a list but cannot be read as one. Is it cut short?")
        if isinstance(value, list) and value and all(isinstance(item, int | float) for item in value):
            return value if text.startswith("[") else None
    return value if isinstance(value, list) else None


def as_texts(value: Any) -> tuple[str, ...]:
    """A list of texts, or one text. Blank items are left out."""
    items = as_list(value)
    return tuple(as_text(item) for item in ([value] if items is None else items) if not is_blank(item))


def as_mapping(value: Any) -> dict[str, Any]:
    """A dictionary, real or printed. A blank cell is an empty one."""
    found = {} if is_blank(value) else read_printed(value) if isinstance(value, str) else value
    if not isinstance(found, dict):
        raise RowError(f'it should hold names with values, such as {{"a": 1}}, but holds {quote(value)}.')
    return found


def as_tuples(value: Any, *fields: str) -> list[list[Any]]:
    """A list of records, each given as a list or by the names of its fields."""
    items = as_list(value)
    records = [
        [item.get(name) for name in fields] if isinstance(item, dict) else item for item in items or ()
    ]
    if items is None or any(not isinstance(item, list) or len(item) != len(fields) for item in records):
        raise RowError(f"it should hold a list of [{', '.join(fields)}], but holds {quote(value)}.")
    return records


def puts_day_first(values: list[Any]) -> bool | None:
    """Whether a column's dates put the day first, as 24/03/2021 does. None if none tells, or they disagree."""
    matches = filter(None, (_DAY_MONTH.match(str(value)) for value in values))
    dates = [(int(match[1]), int(match[3])) for match in matches]
    orders = {first > 12 for first, second in dates if max(first, second) > 12}
    return orders.pop() if len(orders) == 1 else None


def as_date(value: Any, day_first: bool | None = None) -> str:
    """An ISO date, or "" if it is missing.

    A day and a month that could be swapped are refused, unless their order is known.
    """
    if is_missing(value):
        return ""
    text = as_text(value).strip()
    with suppress(ValueError, OverflowError):
        if re.fullmatch(r"\d{4}(-(0\d|1[012]))?", text):
            return text
        if re.fullmatch(r"\d{9,10}(\d{3})?(\.0)?", text):  # Seconds, or pandas' milliseconds, since 1970.
            stamp = float(text)
            return datetime.fromtimestamp(stamp / 1000 if stamp > 1e11 else stamp, UTC).date().isoformat()
        if re.fullmatch(r"[345]\d{4}", text):  # A spreadsheet's count of days.
            return (_SPREADSHEET_EPOCH + timedelta(int(text))).isoformat()
        if match := _YEAR_FIRST.match(text):
            return date(*map(int, match.groups())).isoformat()
        if match := _DAY_MONTH.match(text):
            day, month, year = int(match[1]), int(match[3]), int(match[4])
            if day_first is None and match[2] != "." and day != month and max(day, month) <= 12:
                raise RowError(f"{quote(value)} may have the day or the month first. Write it as YYYY-MM-DD.")
            if month > 12 or (day_first is False and day <= 12):
                day, month = month, day
            return date(year, month, day).isoformat()
    words = " ".join(re.sub(r"(?<=\d)(st|nd|rd|th)\b|[,.-]", " ", text[:40]).split())
    for form in _SPELLED_DATES:
        with suppress(ValueError):
            return datetime.strptime(words, form).date().isoformat()
    raise RowError(f"{quote(value)} is not a date. Write it as YYYY-MM-DD.")
