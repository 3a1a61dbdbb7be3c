"""Markdown, with tables as GitHub and Pandoc read them."""

import re
from urllib.parse import quote

from rich.cells import cell_len

from sciread.reports.document import Block, Cell, Paragraph, Report, Table
from sciread.reports.renderers import RenderOptions
from sciread.reports.renderers.layout import flat_headings, highlight_runs, is_numeric, note_with_legend
from sciread.text.display import one_line

# Only what could start markup, so that "[0.3, 0.7]", "p < 0.05" and "gpt_4" stay easy to read unrendered.
_INLINE_MARKUP = re.compile(
    r"[\\`*|~$]|(?<![^\W_])_|_(?![^\W_])|<(?![ \d.])|&(?=#?\w+;)|\](?=[(\[:])|\[(?=[\^!@])"
)
_BLOCK_MARKUP = re.compile(r"^(?:\d+(?=[.)](?: |$))|(?=[#>+=-]))")
_MAX_PADDED_WIDTH = 40


def _escape(text: str) -> str:
    return _INLINE_MARKUP.sub(lambda match: "&lt;" if match[0] == "<" else "\\" + match[0], text)


def _escape_line(text: str) -> str:
    return _BLOCK_MARKUP.sub(lambda match: match[0] + "\\", _escape(one_line(text)))


def _emphasised(text: str, mark: str) -> str:
    """The text between two marks of emphasis, which must touch its words, so outer spaces stay outside."""
    words = text.strip()
    return text.replace(words, f"{mark}{words}{mark}", 1) if words else text


def _cell(cell: Cell) -> str:
    text = "".join(
        _emphasised(_escape(part), "**" if marked else "") for part, marked in highlight_runs(cell)
    )
    text = _emphasised(text, {"best": "**", "second": "*", None: ""}[cell.rank])
    return f"{text} {_escape(one_line(cell.interval))}".strip()


def _delimiter(width: int, right_aligned: bool) -> str:
    return "-" * (width - 1) + (":" if right_aligned else "-")


def _table(table: Table) -> str:
    grid = [[_escape(one_line(name)) for name in flat_headings(table)]]
    grid += [[_cell(cell) for cell in row] for row in table.rows]
    numeric = [is_numeric(table, column) for column in range(len(table.columns))]
    widths = [
        max(3, min(_MAX_PADDED_WIDTH, max(map(cell_len, column)))) for column in zip(*grid, strict=True)
    ]
    grid.insert(1, list(map(_delimiter, widths, numeric)))
    lines = []
    for row in grid:
        cells = []
        for text, width, right_aligned in zip(row, widths, numeric, strict=True):
            space = " " * (width - cell_len(text))
            cells.append(space + text if right_aligned else text + space)
        lines.append(f"| {' | '.join(cells)} |")
    note = note_with_legend(table, "Bold is best", "italic second")
    return "\n\n".join(
        filter(None, [f"### {_escape_line(table.title)}", "\n".join(lines), _escape_line(note)])
    )


def _block(block: Block, options: RenderOptions) -> str:
    if isinstance(block, Paragraph):
        lead = {"plain": "", "finding": "- ", "warning": "> **Warning.** "}[block.tone]
        return lead + _escape_line(block.text)
    if isinstance(block, Table):
        return _table(block)
    path = options.plot_paths.get(block.name)
    if path is None:
        return ""
    title = re.sub(r"(?<!\\)[\[\]]", r"\\\g<0>", _escape(one_line(block.title)))
    return f"{'' if path.endswith('.pdf') else '!'}[{title}]({quote(path)})"


def render(report: Report, options: RenderOptions) -> str:
    parts = [f"# {_escape_line(report.title)}", *(f"> {_escape_line(notice)}" for notice in report.notices)]
    for section in report.sections:
        parts.append(f"## {_escape_line(section.title)}")
        parts += [_block(block, options) for block in section.blocks]
    return "\n\n".join(filter(None, parts)) + "\n"
