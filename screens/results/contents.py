"""The contents of the results screen."""

from collections.abc import Iterator
from itertools import groupby
from typing import ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from sciread.reports.document import Table
from sciread.screens.results.pages import ResultsPage
from sciread.text.display import one_line


class KeyedList(OptionList):
    """A list in which j and k move too."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("j", "cursor_down"), Binding("k", "cursor_up")]


def contents_options(pages: list[ResultsPage]) -> Iterator[Option]:
    """The entries of the contents: each section, with its pages under it. An entry's id is its page's number."""
    for section, run in groupby(range(len(pages)), lambda number: pages[number].section):
        numbers = list(run)
        if len(numbers) == 1 and pages[numbers[0]].figure is None:
            yield Option(Text(one_line(section), "bold"), id=str(numbers[0]))
            continue
        yield Option(Text(one_line(section)), disabled=True)
        for number in numbers:
            yield Option(Text(_contents_label(pages[number])), id=str(number))


def _contents_label(page: ResultsPage) -> str:
    if page.figure is None:
        return "¶ In words"
    return f"{'▤' if isinstance(page.figure, Table) else '▞'} {page.title}"
