"""`report`: from a study to its rows and sections."""

from dataclasses import replace
from pathlib import Path

from sciread.progress import Progress, no_progress
from sciread.reports.document import Report
from sciread.reports.options import ALL_SECTIONS, ReportOptions
from sciread.reports.study.basis.data import StudyData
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
        return assemble_report(build_analysis(data, _with_presets_spelled_out(chosen, data)), progress)


def _with_presets_spelled_out(options: ReportOptions, data: StudyData) -> ReportOptions:
    """The options, with a preset in --metrics replaced by those of its metrics that the study has."""
    if not options.metrics:
        return options
    from sciread.metrics import registry

    present, names = dict.fromkeys(metric.base for metric in data.metrics), []
    for given in options.metrics:
        is_own_name = any(name.casefold().startswith(given.casefold()) for name in present)
        members = registry.expand([given]) if registry.is_preset(given) and not is_own_name else []
        names += [name for name in members if name in present] or [given]
    return replace(options, metrics=names)
