"""A PDF's outline, its bookmarks, as a second opinion on which lines are headings."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from sciread.readers.papers.body import INTRODUCTION, split_number
from sciread.readers.papers.pdf.words import letters_of

_MAX_BOOKMARKS = 2000


class _Bookmark(NamedTuple):
    level: int
    name: str
    page: int


class Outline:
    """The bookmarks of a file. Publishers often put the sections under one for the title."""

    def __init__(self, contents: Sequence[Sequence[Any]]) -> None:
        """`contents` is PyMuPDF's table of contents: the level, text and page of each bookmark."""
        self._bookmarks = [
            _Bookmark(level, split_number(" ".join(text.split()))[1], page)
            for level, text, page in contents[:_MAX_BOOKMARKS]
        ]
        levels = Counter(each.level for each in self._bookmarks)
        named = (each.level for each in self._bookmarks if INTRODUCTION.fullmatch(each.name))
        self._top_level = next(named, min((level for level in levels if levels[level] > 2), default=0))
        self._levels = {(letters_of(each.name), each.page): each.level for each in self._bookmarks}

    def is_top(self, name: str, page: int) -> bool | None:
        """Whether a heading is listed as a top-level section. None if it is not listed as a section."""
        level = self._levels.get((letters_of(name), page), 0) if self._top_level else 0
        return level == self._top_level if level and level >= self._top_level else None

    def after_introduction(self) -> str:
        """The name of the top-level section that follows the introduction, if both are listed."""
        names = [each.name for each in self._bookmarks if each.level == self._top_level]
        return next((b for a, b in pairwise(names) if INTRODUCTION.fullmatch(a)), "")
