"""A report as pages, each with one table or plot."""

from collections.abc import Sequence
from typing import NamedTuple

from sciread.reports.document import HeatMap, Paragraph, Plot, Report, Table
from sciread.text.display import one_line

_SHORT_TEXT = 240
"""Paragraphs up to this many characters share the page of the table beside them."""


class ResultsPage(NamedTuple):
    section: str
    paragraphs: Sequence[Paragraph]
    figure: Table | Plot | None = None
    shading: HeatMap | None = None
    """A heat map of the table, which shades it and so needs no page."""
    after: str = ""

    @property
    def title(self) -> str:
        return one_line(self.section if self.figure is None else self.figure.title)


def _shows(figure: Table | Plot | None, heat: HeatMap) -> bool:
    return (
        isinstance(figure, Table)
        and figure.title == heat.title
        and (len(figure.rows), list(figure.columns[figure.keys :])) == (len(heat.rows), list(heat.columns))
    )


def _is_short(paragraphs: Sequence[Paragraph]) -> bool:
    return sum(len(paragraph.text) + 40 for paragraph in paragraphs) <= _SHORT_TEXT


def pages_of(report: Report) -> list[ResultsPage]:
    pages: list[ResultsPage] = []
    waiting = [Paragraph(notice, "warning") for notice in report.notices]
    for section in report.sections:
        for block in section.blocks:
            if isinstance(block, Paragraph):
                waiting.append(block)
                continue
            if isinstance(block, HeatMap) and pages and _shows(pages[-1].figure, block):
                pages[-1] = pages[-1]._replace(shading=block)
                continue
            if not _is_short(waiting):
                pages.append(ResultsPage(section.title, waiting))
                waiting = []
            pages.append(ResultsPage(section.title, waiting, block))
            waiting = []
        if pages and pages[-1].section == section.title and _is_short(waiting):
            pages[-1] = pages[-1]._replace(after=" ".join(paragraph.text for paragraph in waiting))
        elif waiting:
            pages.append(ResultsPage(section.title, waiting))
        waiting = []
    return pages or [ResultsPage(report.title, waiting or [Paragraph("There is nothing to report yet.")])]
