"""Breaking text into the lines of a terminal, as offsets, quickly enough for a whole paper at each key."""

import re

from rich.cells import cell_len

# Anything but the Latin, Greek and Cyrillic letters, punctuation and operators that are one cell wide.
_MAYBE_NOT_ONE_CELL = re.compile(
    "[^\x20-\x7e\xa0-\xac\xae-\u02ff\u0370-\u0482\u2010-\u2027\u2030-\u205e\u2190-\u22ff]"
)


def wrap(text: str, width: int) -> list[tuple[int, int]]:
    """The start and end of each line. Lines break at newlines, else at spaces, else where they are full."""
    width = max(width, 2)
    lines = []
    start = 0
    for paragraph in text.split("\n"):
        end = start + len(paragraph)
        narrow = paragraph.isascii() or not _MAYBE_NOT_ONE_CELL.search(paragraph)
        while True:
            limit = start + width if narrow else start + fit(text[start : min(start + 2 * width, end)], width)
            if limit >= end:
                break
            space = text.rfind(" ", start + 1, limit + 1)
            if space > start and (
                narrow or cell_len(text[space:limit]) <= max(limit - space, width // 2 - 1)
            ):
                lines.append((start, space))
                start = space + 1
            else:
                limit = max(limit, start + 1)
                lines.append((start, limit))
                start = limit
        lines.append((start, end))
        start = end + 1
    return lines


def fit(text: str, cells: int) -> int:
    """How many characters from the start of `text` fit into so many cells."""
    if not _MAYBE_NOT_ONE_CELL.search(text, 0, cells + 1):
        return min(len(text), cells)
    low, high = 0, len(text)
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if cell_len(text[:middle]) <= cells else (low, middle - 1)
    return low


def clip(text: str, cells: int) -> str:
    """`text`, or as much as fits with an ellipsis."""
    return text if cell_len(text) <= cells else text[: fit(text, max(cells - 1, 0))] + "…"
