"""Cutting a cell into the options that it lists, where an option may hold a separator itself."""

import re
from collections.abc import Callable, Collection

from sciread.readers.formats.rows import RowError
from sciread.readers.mapping.cells import quote

_SEPARATOR = re.compile(r"([;|,\n])")
_MAX_PARTS = 1_000


def split_options(text: str, spellings: Collection[str], meaning: Callable[[str], str | None]) -> list[str]:
    """The items of a cell such as `Wordy; Vague, or unclear`. One that can be cut in two ways is refused.

    `meaning` gives the option that a text spells exactly, and `spellings` are all such texts.
    """
    pieces = _SEPARATOR.split(text, _MAX_PARTS)
    parts = pieces[::2]
    longest = 1 + max((len(_SEPARATOR.findall(spelling)) for spelling in spellings), default=0)
    # For each number of parts, the fewest items that are no option, and up to two cuts that have so few.
    best: list[tuple[int, list[list[str]]]] = [(0, [[]])]
    for end in range(1, len(parts) + 1):
        found: list[tuple[int, list[str]]] = []
        for start in range(max(0, end - longest), end):
            item = "".join(pieces[2 * start : 2 * end - 1]).strip()
            is_option = meaning(item) is not None
            if is_option or start == end - 1:
                unknown, cuts = best[start]
                found += [(unknown + bool(item and not is_option), [*cut, item]) for cut in cuts]
        fewest = min(unknown for unknown, _ in found)
        best.append((fewest, [cut for unknown, cut in found if unknown == fewest][:2]))
    first, *others = ([item for item in cut if item] for cut in best[-1][1])
    if any({*map(meaning, cut)} != {*map(meaning, first)} for cut in others):
        raise RowError(
            f"{quote(text)} can be cut into options in two ways. Write it as a list, as in "
            f"""["{'", "'.join(first)}"]."""
        )
    return first
