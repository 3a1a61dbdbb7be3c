"""What the renderers share: a table's headings, highlighted text, and cutting wide tables into panels."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, TypeVar

from sciread.reports.document import Cell, Plot, Report, Table
from sciread.text.display import one_line, printable

_Named = TypeVar("_Named", bound=Table | Plot)
_KEPT_TOGETHER = re.compile(r"\[-?[\d.,]{1,12}, -?[\d.,]{1,12}\]|\b[pqrn] [<=] (?=-?\d)| [↑↓](?!\S| [a-z])")


def column_groups(table: Table) -> list[str]:
    """The heading over each column, empty where there is none."""
    over = [""] * table.keys + [name for name, span in table.groups for _ in range(span)]
    return over + [""] * (len(table.columns) - len(over))


def spans(table: Table, columns: Sequence[int]) -> list[tuple[str, int]]:
    """The headings over some of a table's columns, each with the number that it spans."""
    over = column_groups(table)
    return [(name, len(list(run))) for name, run in groupby(over[column] for column in columns)]


def flat_headings(table: Table) -> list[str]:
    """Headings that include their group's, for formats with one row of them."""
    pairs = zip(column_groups(table), table.columns, strict=True)
    return [f"{group}: {name}" if group else name for group, name in pairs]


def pieces(cell: Cell) -> Iterator[tuple[str, bool]]:
    """A cell's text on one line and safe to show, in stretches, each with whether it is highlighted."""
    text = printable(cell.text).replace("\n", " ")
    done = 0
    for start, end in sorted(cell.marks):
        start, end = max(start, done), min(end, len(text))
        if start < end:
            if start > done:
                yield text[done:start], False
            yield text[start:end], True
            done = end
    if done < len(text):
        yield text[done:], False


def unbreakable(text: str) -> str:
    """No-break spaces inside intervals and comparisons, and before a metric's arrow."""
    return _KEPT_TOGETHER.sub(lambda match: match[0].replace(" ", "\xa0"), text)


def repeats(table: Table) -> list[bool]:
    """For each row, whether its first key is that of the row above, and another key tells them apart."""
    firsts = [row[0].text for row in table.rows]
    return [table.keys > 1 and at > 0 and first == firsts[at - 1] for at, first in enumerate(firsts)]


def is_figures(table: Table, column: int) -> bool:
    """Whether a column is set flush right. One of words, such as a verdict, is not."""
    if table.prose or column < table.keys:
        return False
    texts = [row[column].text for row in table.rows if row[column].text]
    return any(re.match(r"[-−+<>≈~ ]*\.?\d", text) and len(text) <= 20 for text in texts)


def is_tied(table: Table, column: int) -> bool:
    """Whether a column is best read beside the one before: it is in the same group, or is its p-value."""
    over = column_groups(table)
    return column > table.keys and (
        table.columns[column] in ("p", "q") or over[column] == over[column - 1] != ""
    )


def _share_out(
    widths: Sequence[float], tied: Sequence[bool], keys: int, room: float, gap: float
) -> list[list[int]]:
    """The columns of each panel: the keys, then as even a share of the others as fits in the room."""
    lead = list(range(min(keys, len(widths))))

    def fits(columns: list[int]) -> bool:
        return sum(widths[index] + gap for index in lead + columns) - gap <= room

    runs: list[list[int]] = []
    for column in range(len(lead), len(widths)):
        if runs and tied[column] and fits([*runs[-1], column]):
            runs[-1].append(column)
        else:
            runs.append([column])

    def fill(most: int) -> list[list[int]]:
        filled: list[list[int]] = [[]]
        for run in runs:
            if filled[-1] and not (fits(filled[-1] + run) and len(filled[-1] + run) <= most):
                filled.append([])
            filled[-1] += run
        return filled

    fewest = len(fill(len(widths)))
    even = next(found for most in range(len(widths) + 1) if len(found := fill(most)) == fewest)
    return [lead + columns for columns in even]


def shrink(widths: Sequence[float], floors: Sequence[float], room: float) -> list[float]:
    """Narrow the widest columns first until all fit in the room, but none below its floor."""
    cap = max(widths, default=0.0)
    while True:
        capped = [min(width, max(cap, floor)) for width, floor in zip(widths, floors, strict=True)]
        if sum(capped) <= room or cap <= 1:
            return capped
        cap = min(cap - 1, room) // 1


def favouring_prose(
    table: Table, widths: Sequence[float], floors: Sequence[float], room: float
) -> list[float]:
    """Widths at which columns of names leave most of the room to those of sentences."""
    lengths = [sum(len(row[at].text) for row in table.rows) for at in range(len(widths))]
    return [
        min(width, max(floor, room // (len(widths) + 2))) if 2 * length < max(lengths) else width
        for width, floor, length in zip(widths, floors, lengths, strict=True)
    ]


class ColumnWidths(NamedTuple):
    """The widths of one column, in the renderer's unit."""

    body: float
    heading: float
    floor: float
    """The least at which figures stay whole and words stay readable."""
    figures: bool
    tied: bool


Panel = dict[int, float]
"""The width of each column that a panel shows."""


def panels(columns: Sequence[ColumnWidths], keys: int, room: float, gap: float) -> list[Panel]:
    """Fit a table in the room: wrap headings, then words, and only then start a further panel."""
    floors = [min(column.floor, max(column.body, column.heading)) for column in columns]
    fitted = []
    for indices in _share_out(floors, [column.tied for column in columns], keys, room, gap):
        shown = [columns[index] for index in indices]
        space = room - gap * (len(shown) - 1)
        least = shrink([floors[i] for i in indices], [floors[i] * columns[i].figures for i in indices], space)
        if sum(least) > space:
            least = shrink(least, [0] * len(least), space)
        bodies = [max(column.body, floor) for column, floor in zip(shown, least, strict=True)]
        if sum(bodies) <= space:
            widths = shrink([max(column.body, column.heading) for column in shown], bodies, space)
        else:
            widths = shrink(bodies, least, space)
        fitted.append(dict(zip(indices, widths, strict=True)))
    return fitted


def slug(name: str) -> str:
    """A name that is safe as a file name, an HTML id and a LaTeX label."""
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:80] or "unnamed"


def named(blocks: Sequence[_Named]) -> dict[str, _Named]:
    """Each block under its slug, numbered where two would be the same."""
    found: dict[str, _Named] = {}
    for block in blocks:
        name, number = slug(block.name), 1
        while name in found:
            number += 1
            name = f"{slug(block.name)}-{number}"
        found[name] = block
    return found


def tables_of(report: Report) -> list[Table]:
    return [block for section in report.sections for block in section.blocks if isinstance(block, Table)]


def plots_of(report: Report) -> list[Plot]:
    return [block for section in report.sections for block in section.blocks if isinstance(block, Plot)]


def note_with_legend(table: Table, best: str, second: str) -> str:
    """A table's note, and what its marks of rank mean if it has any."""
    used = {cell.rank for row in table.rows for cell in row}
    legend = ", ".join(words for rank, words in (("best", best), ("second", second)) if rank in used)
    return one_line(f"{table.note} {legend}." if legend else table.note)
