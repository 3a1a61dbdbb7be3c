"""`report`: from a study to its rows and sections."""

from pathlib import Path

from sciread.progress import Progress, no_progress
from sciread.reports.document import Report
from sciread.reports.options import ALL_SECTIONS, ReportOptions
from sciread.reports.study.basis.selection import analyse
from sciread.reports.study.sections import assemble, chosen_sections
from sciread.workflows.reporting.data import load
from sciread.workflows.study import connect

__all__ = ["ALL_SECTIONS", "ReportOptions", "build_report"]


def build_report(
    study: Path, options: ReportOptions | None = None, progress: Progress = no_progress
) -> Report:
    """Reads and never writes. No lock is held while it computes."""
    chosen = options or ReportOptions()
    chosen_sections(chosen.sections)
    with connect(study) as store:
        data = store.consistent(lambda: load(store, chosen))
        return assemble(analyse(data, chosen), progress)
