"""HTML: one file, with no script, that needs no network."""

import re
from importlib import resources
from itertools import pairwise

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from sciread.reports.document import Cell, Paragraph, Plot, Report, Table
from sciread.reports.renderers import RenderOptions
from sciread.reports.renderers.layout import (
    by_slug,
    group_spans,
    is_numeric,
    note_with_legend,
    plots_of,
    repeats_first_key,
    tables_of,
    text_runs,
    with_no_break_spaces,
)
from sciread.reports.renderers.plots import draw
from sciread.text.display import one_line
from sciread.text.markup.structure import Style

_PIXELS_PER_POINT = 1.85
_MAX_ROW_CHARACTERS = 110
"""In a table with longer rows, intervals go under their values."""
_TAGS: dict[Style, str] = {"bold": "b", "heading": "b", "italic": "i", "struck": "s", "code": "code"}
_LONG_WORD = re.compile(r"\S{50,}")
_PIECE_CHARACTERS = 20


def _with_breaks(text: str) -> list[str]:
    """A text cut within its long words, such as addresses, which would push the next columns out of view."""
    words = _LONG_WORD.finditer(text)
    cuts = [at for word in words for at in range(*word.span(), _PIECE_CHARACTERS)[1:]]
    return [text[start:end] for start, end in pairwise([0, *cuts, len(text)])]


def _content(cell: Cell) -> Markup:
    """A cell's text, escaped, with its writer's styles and its highlights. A link is only its words."""
    parts = []
    for text, is_marked, styles in text_runs(cell, _TAGS):
        part = Markup("<wbr>").join(_with_breaks(text))
        for tag in sorted({_TAGS[style] for style in styles}) + ["mark"] * is_marked:
            part = Markup("<{0}>{1}</{0}>").format(tag, part)
        parts.append(part)
    return Markup().join(parts)


def _inline_svg(plot: Plot) -> Markup:
    """The plot's SVG, in which matplotlib has escaped every text, enlarged for a screen."""
    svg = draw(plot, "svg").decode()
    svg = svg[svg.index("<svg") :]
    # Groups are numbered alike in every plot, and nothing refers to them.
    svg = re.sub(r'<g id="[^"]*"', "<g", svg)
    svg = re.sub(r"<style.*?</style>", "", svg, count=1, flags=re.DOTALL)
    size = re.compile(r'width="([\d.]+)pt" height="[\d.]+pt"')
    return Markup(size.sub(lambda match: f'width="{float(match[1]) * _PIXELS_PER_POINT:.0f}"', svg, count=1))


def _interval_widths(table: Table) -> list[int]:
    """The length of each column's longest interval. The others are padded to it, so that values line up."""
    columns = range(len(table.columns))
    return [max((len(row[column].interval) for row in table.rows), default=0) for column in columns]


def _is_wide(table: Table) -> bool:
    values = (max(len(cell.text) for cell in column) + 3 for column in zip(*table.rows, strict=True))
    return sum(values) + 0.8 * sum(_interval_widths(table)) > _MAX_ROW_CHARACTERS


def render(report: Report, options: RenderOptions) -> str:
    files = resources.files(__package__)
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["line"] = one_line
    environment.filters["words"] = lambda text: with_no_break_spaces(one_line(text))
    environment.tests["paragraph"] = lambda block: isinstance(block, Paragraph)
    environment.tests["table"] = lambda block: isinstance(block, Table)
    anchors = {id(table): f"table-{name}" for name, table in by_slug(tables_of(report)).items()}
    anchors |= {id(plot): f"plot-{name}" for name, plot in by_slug(plots_of(report)).items()}
    page = environment.from_string((files / "report.html.jinja").read_text("utf-8")).render(
        report=report,
        style=Markup((files / "report.css").read_text("utf-8")),
        anchor=lambda block: anchors[id(block)],
        numeric_columns=lambda table: [is_numeric(table, column) for column in range(len(table.columns))],
        group_spans=lambda table: group_spans(table, range(len(table.columns))),
        content=_content,
        note=lambda table: note_with_legend(table, "Bold is best", "underlined second"),
        repeats_first_key=repeats_first_key,
        interval_widths=_interval_widths,
        is_wide=_is_wide,
        svg=_inline_svg,
    )
    return page + "\n"
