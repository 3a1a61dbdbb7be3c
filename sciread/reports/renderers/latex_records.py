"""A table of words as a list of records, each as wide as the column, where side by side they would not read."""

import textwrap
from collections.abc import Iterator, Sequence

from sciread.reports.document import Cell, Table
from sciread.reports.renderers.latex_tabular import COLUMN, NORMAL, line_count, marked
from sciread.reports.renderers.latex_text import escape, width
from sciread.reports.renderers.layout import flat_headings
from sciread.text.display import one_line

SETUP: tuple[str, ...] = (rf"\centering\{NORMAL.command}",)
_LONGEST_ROW = 800
"""Characters. A row cannot break across pages, so a longer text is set as several."""


def _rows(lead: str, cell: Cell, style: str = "") -> Iterator[tuple[str, int]]:
    """A cell as rows, each with its height in lines."""
    whole = len(cell.text) <= _LONGEST_ROW
    parts = [cell] if whole else [Cell(part) for part in textwrap.wrap(cell.text, _LONGEST_ROW)]
    for part in parts:
        text = f"{marked(part, breakable=True)} {escape(cell.interval)}".rstrip()
        words = f"\\textit{{{escape(lead, breakable=True)}:}} {text}" if lead else text
        wide = width(one_line(f"{lead}: {part.text} {cell.interval}"), NORMAL.size, bool(style))
        yield f"\\raggedright\\hspace{{0pt}}{style}{words} \\tabularnewline", line_count(0.85 * wide, COLUMN)
        lead = ""


def _record(table: Table, row: Sequence[Cell]) -> list[tuple[str, int]]:
    keys = ", ".join(cell.text for cell in row[: table.keys] if cell.text)
    lines = list(_rows("", Cell(keys), r"\bfseries ")) if keys else []
    fields = list(zip(flat_headings(table), row, strict=True))[table.keys :]
    for name, cell in fields:
        if cell.text:
            lines += _rows(one_line(name) * (len(fields) > 1), cell)
    return lines


def pages(table: Table, first: float, later: float) -> list[list[str]]:
    """The tabular of each float, given the lines that the first and the later ones hold."""
    bodies: list[list[str]] = [[]]
    left = first
    for row in table.rows:
        lines = _record(table, row)
        needed = sum(height for _, height in lines)
        for number, (line, height) in enumerate(lines):
            if bodies[-1] and (height if number or needed > later else needed) > left:
                bodies.append([])
                left = later
            spaced = bool(bodies[-1]) and not number
            bodies[-1] += [r"\addlinespace"] * spaced + [line]
            left -= height + 0.5 * spaced
    opening = f"\\begin{{tabular}}{{@{{}}p{{{COLUMN:.0f}pt}}@{{}}}}"
    return [[opening, r"\toprule", *body, r"\bottomrule", r"\end{tabular}"] for body in bodies]
