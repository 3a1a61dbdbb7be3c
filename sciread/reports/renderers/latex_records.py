"""A table of prose in LaTeX as a list of records, for when its columns would be too narrow side by side."""

import textwrap
from collections.abc import Iterator, Sequence

from sciread.reports.document import Cell, Table
from sciread.reports.renderers.latex_tabular import COLUMN_POINTS, NORMAL_FONT, cell_latex
from sciread.reports.renderers.latex_text import escape, text_width
from sciread.reports.renderers.layout import flat_headings
from sciread.text.display import one_line, printable
from sciread.text.markup.structure import Styled

SETUP: tuple[str, ...] = (rf"\centering\{NORMAL_FONT.command}",)
_MAX_ROW_CHARACTERS = 800
"""A row cannot break across pages, so a longer text is set as several."""


def _parts(cell: Cell) -> Iterator[Cell]:
    """A long cell as several, each with its own stretch of the highlights and styles."""
    text, start = printable(cell.text).replace("\n", " "), 0
    for part in textwrap.wrap(text, _MAX_ROW_CHARACTERS):
        start = text.index(part, start)
        marks = [(a - start, b - start) for a, b in cell.marks]
        yield Cell(
            part, marks=marks, styles=[Styled(a - start, b - start, style) for a, b, style in cell.styles]
        )
        start += len(part)


def _height(text: str, bold: bool) -> int:
    """At most how many lines a text takes in the column, when it is broken between words."""
    lines, used = 1, 0.0
    for word in text.split():
        width = text_width(f"{word} ", NORMAL_FONT.size, bold)
        if used and used + width > COLUMN_POINTS:
            lines, used = lines + 1, 0
        filled, used = divmod(used + width, COLUMN_POINTS)
        lines += int(filled)
    return lines


def _rows(label: str, cell: Cell, style: str = "") -> Iterator[tuple[str, int]]:
    """A cell as rows, each with its height in lines."""
    for part in [cell] if len(cell.text) <= _MAX_ROW_CHARACTERS else _parts(cell):
        text = f"{cell_latex(part, breakable=True)} {escape(cell.interval)}".rstrip()
        words = f"\\textit{{{escape(label, breakable=True)}:}} {text}" if label else text
        height = _height(f"{label}: {part.text} {cell.interval}", bold=bool(style))
        yield f"\\raggedright\\hspace{{0pt}}{style}{words} \\tabularnewline", height
        label = ""


def _record(table: Table, row: Sequence[Cell]) -> list[tuple[str, int]]:
    """The rows of one record, each with its height: the keys in bold, then each field that has a text."""
    keys = ", ".join(cell.text for cell in row[: table.keys] if cell.text)
    lines = list(_rows("", Cell(keys), r"\bfseries ")) if keys else []
    fields = list(zip(flat_headings(table), row, strict=True))[table.keys :]
    for name, cell in fields:
        if cell.text:
            lines += _rows(one_line(name) if len(fields) > 1 else "", cell)
    return lines


def pages(table: Table, first_lines: float, later_lines: float) -> list[list[str]]:
    """The tabular of each float, given the lines that the first and the later ones hold."""
    bodies: list[list[str]] = [[]]
    lines_left = first_lines
    for row in table.rows:
        lines = _record(table, row)
        needed = sum(height for _, height in lines)
        for number, (line, height) in enumerate(lines):
            keep_together = number == 0 and needed <= later_lines
            if bodies[-1] and (needed if keep_together else height) > lines_left:
                bodies.append([])
                lines_left = later_lines
            spaced = bool(bodies[-1]) and number == 0
            bodies[-1] += [r"\addlinespace", line] if spaced else [line]
            lines_left -= height + 0.5 if spaced else height
    opening = f"\\begin{{tabular}}{{@{{}}p{{{COLUMN_POINTS:.0f}pt}}@{{}}}}"
    return [[opening, r"\toprule", *body, r"\bottomrule", r"\end{tabular}"] for body in bodies]
