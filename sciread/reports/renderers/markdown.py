"""Markdown, with tables as GitHub and Pandoc read them."""

import re
from urllib.parse import quote

from rich.cells import cell_len

from sciread.reports.document import Block, Cell, Paragraph, Report, Table
from sciread.reports.renderers import RenderOptions
from sciread.reports.renderers.layout import flat_headings, is_figures, note_with_legend, pieces
from sciread.text.display import one_line

# Only what could start markup, so that "[0.3, 0.7]", "p < 0.05" and "gpt_4" stay easy to read unrendered.
_INLINE = re.compile(r"[\\`*|~$]|(?<![^\W_])_|_(?![^\W_])|<(?![ \d.])|&(?=#?\w+;)|\](?=[(\[:])|\[(?=[\^!@])")
_LINE_START = re.compile(r"^(?:\d+(?=[.)](?: |$))|(?=[#>+=-]))")
_PADDED = 40


def _escape(text: str) -> str:
    return _INLINE.sub(lambda match: "&lt;" if match[0] == "<" else "\\" + match[0], text)


def _line(text: str) -> str:
    return _LINE_START.sub(lambda match: match[0] + "\\", _escape(one_line(text)))


def _wrapped(text: str, mark: str) -> str:
    """Emphasis must touch the words that it is about."""
    words = text.strip()
    return text.replace(words, f"{mark}{words}{mark}", 1) if words else text


def _cell(cell: Cell) -> str:
    text = "".join(_wrapped(_escape(part), "**" * marked) for part, marked in pieces(cell))
    text = _wrapped(text, {"best": "**", "second": "*", None: ""}[cell.rank])
    return f"{text} {_escape(one_line(cell.interval))}".strip()


def _table(table: Table) -> str:
    grid = [[_escape(one_line(name)) for name in flat_headings(table)]]
    grid += [[_cell(cell) for cell in row] for row in table.rows]
    right = [is_figures(table, column) for column in range(len(table.columns))]
    widths = [max(3, min(_PADDED, max(map(cell_len, column)))) for column in zip(*grid, strict=True)]
    grid.insert(1, ["-" * (width - flush) + ":" * flush for width, flush in zip(widths, right, strict=True)])
    lines = []
    for row in grid:
        cells = []
        for text, width, flush in zip(row, widths, right, strict=True):
            space = " " * (width - cell_len(text))
            cells.append(space + text if flush else text + space)
        lines.append(f"| {' | '.join(cells)} |")
    note = note_with_legend(table, "Bold is best", "italic second")
    return "\n\n".join(filter(None, [f"### {_line(table.title)}", "\n".join(lines), _line(note)]))


def _block(block: Block, setting: RenderOptions) -> str:
    if isinstance(block, Paragraph):
        lead = {"plain": "", "finding": "- ", "warning": "> **Warning.** "}[block.tone]
        return lead + _line(block.text)
    if isinstance(block, Table):
        return _table(block)
    path = setting.figures.get(block.name)
    if path is None:
        return ""
    title = re.sub(r"(?<!\\)[\[\]]", r"\\\g<0>", _escape(one_line(block.title)))
    return f"{'' if path.endswith('.pdf') else '!'}[{title}]({quote(path)})"


def render(report: Report, setting: RenderOptions) -> str:
    parts = [f"# {_line(report.title)}", *(f"> {_line(notice)}" for notice in report.notices)]
    for section in report.sections:
        parts.append(f"## {_line(section.title)}")
        parts += [_block(block, setting) for block in section.blocks]
    return "\n\n".join(filter(None, parts)) + "\n"
