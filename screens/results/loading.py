"""Computing the pages of the results screen. It is slow, so it never runs on the screen's thread."""

from contextlib import nullcontext
from importlib import import_module
from pathlib import Path
from typing import Literal

from sciread.errors import SciReadError
from sciread.progress import Progress
from sciread.reports.document import Paragraph, Points, Report
from sciread.reports.options import ReportOptions
from sciread.screens.results.pages import ResultsPage, pages_of
from sciread.workflows.annotating.start import has_blind_work

ReportKind = Literal["results", "corpus"]
_CLOSED_MESSAGE = (
    "The results are closed to you until your blind work is done. They show scores, the names of systems and "
    "other people's labels, which could sway the answers that you have still to give."
)


def message_pages(text: str) -> list[ResultsPage]:
    """A single page with a message, shown in place of a report."""
    return [ResultsPage("", [Paragraph(text)])]


def _report(study: Path, kind: ReportKind, options: ReportOptions, progress: Progress) -> Report:
    if kind == "corpus":
        from sciread.workflows.reporting.corpus import build_corpus_report

        return build_corpus_report(study, stage=lambda _: nullcontext(progress))
    from sciread.workflows.reporting.report import build_report

    return build_report(study, options, progress)


def compute_pages(
    study: Path, annotator: str, kind: ReportKind, options: ReportOptions, progress: Progress
) -> list[ResultsPage]:
    """The pages of a report, or one that says why there is none."""
    try:
        if has_blind_work(study, annotator):
            return message_pages(_CLOSED_MESSAGE)
        pages = pages_of(_report(study, kind, options, progress))
    except SciReadError as error:
        return message_pages(str(error))
    except Exception as error:  # The annotation screen lies under this one, and must outlive any fault.
        return message_pages(f"The report failed: {error!r}")
    if any(isinstance(page.figure, Points) for page in pages):
        import_module("sciread.screens.results.scatter")  # Slow enough to be felt on the other thread.
    return pages
