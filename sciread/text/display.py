"""Users' text, made safe for a terminal or a printed report. The study keeps the original."""

import re

# Controls (but not the newline), bidirectional overrides, line separators and lone surrogates.
_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_BLANKS = "\t\x0b\x0c\r\x85\u2028\u2029"


def _replacement(match: re.Match[str]) -> str:
    character = match.group()
    if character in _BLANKS:
        return " "
    return chr(0x2400 + ord(character)) if character < " " else "\ufffd"


def printable(text: str) -> str:
    """Replace each character that a terminal would obey by one that it shows, so that offsets still hold."""
    return _UNSAFE.sub(_replacement, text)


def one_line(text: str, limit: int | None = None) -> str:
    """`printable` on a single line, cut to `limit` characters with an ellipsis."""
    line = " ".join(printable(text).split())
    return line if limit is None or len(line) <= limit else line[: limit - 1] + "…"


def count(number: int, noun: str, plural: str = "") -> str:
    """A number with its noun: "1 paper", "1,200 papers"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
