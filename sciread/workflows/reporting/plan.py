"""`plan`: how many more papers and hours a result needs."""

from dataclasses import replace
from pathlib import Path

from sciread.reports.document import Report
from sciread.reports.options import ReportOptions
from sciread.reports.study.basis.selection import build_analysis
from sciread.reports.study.plan import Goal, plan
from sciread.workflows.reporting.data import load_study_data
from sciread.workflows.study import connect

__all__ = ["Goal", "ReportOptions", "build_plan"]


def build_plan(study: Path, goal: Goal, options: ReportOptions) -> Report:
    """Computes how much more labelling a goal needs, from a study's labels so far."""
    with connect(study) as store:
        data = store.consistent(lambda: load_study_data(store, options))
    return plan(build_analysis(replace(data, metrics=()), options), goal)
