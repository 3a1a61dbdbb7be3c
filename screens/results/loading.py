"""What the results screen shows: the pages of a report, or why there is none. Slow, so never on its thread."""

from contextlib import nullcontext
from importlib import import_module
from pathlib import Path
from typing import Literal

from sciread.errors import SciReadError
from sciread.progress import Progress
from sciread.reports.document import Paragraph, Points, Report
from sciread.screens.results.pages import ResultsPage, pages_of
from sciread.workflows.annotating.start import has_blind_work

ReportKind = Literal["results", "corpus"]
CLOSED = (
    "The results are closed to you until your blind work is done. They show scores, the names of systems and "
    "other people's labels, which could sway the answers that you have still to give."
)


def saying(text: str) -> list[ResultsPage]:
    return [ResultsPage("", [Paragraph(text)])]


def _report(study: Path, view: ReportKind, progress: Progress) -> Report:
    if view == "corpus":
        from sciread.workflows.reporting.corpus import build_corpus_report

        return build_corpus_report(study, stage=lambda _: nullcontext(progress))
    from sciread.workflows.reporting.report import ALL_SECTIONS, ReportOptions, build_report

    return build_report(study, ReportOptions(sections=ALL_SECTIONS), progress)


def compute(study: Path, annotator: str, view: ReportKind, progress: Progress) -> list[ResultsPage]:
    try:
        if has_blind_work(study, annotator):
            return saying(CLOSED)
        pages = pages_of(_report(study, view, progress))
    except SciReadError as error:
        return saying(str(error))
    except Exception as error:  # The annotation screen lies under this one, and must outlive any fault.
        return saying(f"The report failed: {error!r}")
    if any(isinstance(page.figure, Points) for page in pages):
        import_module("sciread.screens.results.scatter")  # Slow enough to be felt on the other thread.
    return pages
