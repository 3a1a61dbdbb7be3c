"""HTML: one file, with no script, that needs no network."""

import re
from importlib import resources

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from sciread.reports.document import Paragraph, Plot, Report, Table
from sciread.reports.renderers import RenderOptions
from sciread.reports.renderers.layout import (
    is_figures,
    named,
    note_with_legend,
    pieces,
    plots_of,
    repeats,
    spans,
    tables_of,
    unbreakable,
)
from sciread.reports.renderers.plots import draw
from sciread.text.display import one_line

_PIXELS_PER_POINT = 1.85
_WIDEST = 110
"""Characters in a row. Past them, intervals go under their values."""


def _inline(plot: Plot) -> Markup:
    """The plot's SVG, in which matplotlib has escaped every text, enlarged for a screen."""
    svg = draw(plot, "svg").decode()
    svg = svg[svg.index("<svg") :]
    # Groups are numbered alike in every plot, and nothing refers to them.
    svg = re.sub(r'<g id="[^"]*"', "<g", svg)
    svg = re.sub(r"<style.*?</style>", "", svg, count=1, flags=re.DOTALL)
    size = re.compile(r'width="([\d.]+)pt" height="[\d.]+pt"')
    return Markup(size.sub(lambda match: f'width="{float(match[1]) * _PIXELS_PER_POINT:.0f}"', svg, count=1))


def _slots(table: Table) -> list[int]:
    """The length of each column's longest interval. The others are padded to it, so that values line up."""
    return [max((len(row[at].interval) for row in table.rows), default=0) for at in range(len(table.columns))]


def _is_wide(table: Table) -> bool:
    values = (max(len(cell.text) for cell in column) + 3 for column in zip(*table.rows, strict=True))
    return sum(values) + 0.8 * sum(_slots(table)) > _WIDEST


def render(report: Report, setting: RenderOptions) -> str:
    files = resources.files(__package__)
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["line"] = one_line
    environment.filters["words"] = lambda text: unbreakable(one_line(text))
    environment.tests["paragraph"] = lambda block: isinstance(block, Paragraph)
    environment.tests["table"] = lambda block: isinstance(block, Table)
    anchors = {id(table): f"table-{name}" for name, table in named(tables_of(report)).items()}
    anchors |= {id(plot): f"plot-{name}" for name, plot in named(plots_of(report)).items()}
    page = environment.from_string((files / "report.html.jinja").read_text("utf-8")).render(
        report=report,
        style=Markup((files / "report.css").read_text("utf-8")),
        anchor=lambda block: anchors[id(block)],
        figures=lambda table: [is_figures(table, column) for column in range(len(table.columns))],
        groups=lambda table: spans(table, range(len(table.columns))),
        pieces=pieces,
        note=lambda table: note_with_legend(table, "Bold is best", "underlined second"),
        repeats=repeats,
        slots=_slots,
        is_wide=_is_wide,
        svg=_inline,
    )
    return page + "\n"
