"""`report`: from a study to its rows and sections."""

from pathlib import Path

from sciread.progress import Progress, no_progress
from sciread.reports.document import Report
from sciread.reports.options import ALL_SECTIONS, ReportOptions
from sciread.reports.study.basis.selection import build_analysis
from sciread.reports.study.sections import assemble_report, chosen_sections
from sciread.workflows.reporting.data import load_study_data
from sciread.workflows.study import connect

__all__ = ["ALL_SECTIONS", "ReportOptions", "build_report"]


def build_report(
    study: Path, options: ReportOptions | None = None, progress: Progress = no_progress
) -> Report:
    """Computes a study's report. It never writes, and holds no lock while it computes."""
    chosen = options or ReportOptions()
    chosen_sections(chosen.sections)  # Refuses a bad name before the study is read.
    with connect(study) as store:
        data = store.consistent(lambda: load_study_data(store, chosen))
        return assemble_report(build_analysis(data, chosen), progress)
