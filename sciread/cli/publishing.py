"""The options and the last step of every command that prints a report."""

import os
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sciread.cli.console import warn
from sciread.text.display import count

if TYPE_CHECKING:
    from sciread.reports.document import Report
    from sciread.workflows.reporting.publish import Destination

ReportFormatOption = Annotated[
    str | None,
    typer.Option(
        "--format",
        metavar="FORMAT",
        help="terminal, markdown, latex, html, csv or json. Default: as the suffix of -o says.",
    ),
]
Tables = Annotated[
    Path | None,
    typer.Option("--tables", metavar="FOLDER", help="Also save each table as a LaTeX file to \\input."),
]
Plots = Annotated[Path | None, typer.Option("--plots", metavar="FOLDER", help="Also save each plot.")]
PlotFormat = Annotated[str, typer.Option("--plot-format", metavar="pdf|svg", help="The format of --plots.")]


def target(
    study: Path,
    format: str | None,
    output: Path | None,
    tables: Path | None,
    plots: Path | None,
    plot_format: str,
) -> "Destination":
    from sciread.workflows.importing.history import check_not_an_input
    from sciread.workflows.reporting.publish import choose_target

    check_not_an_input(study, output)
    return choose_target(format, output, tables, plots, plot_format)


def deliver(report: "Report", target: "Destination") -> None:
    from sciread.reports.renderers import RenderOptions
    from sciread.workflows.reporting import publish
    from sciread.workflows.result_files import save_text

    saved, plots = [], {}
    if target.tables:
        tables = publish.save_tables(report, target.tables)
        example = f", such as \\input{{{tables[0].with_suffix('').as_posix()}}}" if tables else ""
        saved.append(f"Saved {count(len(tables), 'table')} in {target.tables}{example}.")
        if others := sorted(
            path.name for path in set(target.tables.glob("*.tex")) - {*tables, target.output}
        ):
            some = ", ".join(others[:3]) + ", …" * (len(others) > 3)
            saved.append(f"Left as they were, so perhaps out of date: {count(len(others), 'file')} ({some}).")
    if target.plot_folder:
        plots = publish.save_plots(report, target.plot_folder, target.plot_format)
        saved.append(f"Saved {count(len(plots), 'plot')} in {target.plot_folder}.")
    screen = RenderOptions()
    if sys.stdout.isatty():
        plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
        screen = RenderOptions(shutil.get_terminal_size().columns, colour=not plain)
    text = publish.text_for(report, target, plots, screen)
    if target.output:
        save_text(target.output, text)
        saved.append(f"Saved the report as {target.output}.")
    else:
        sys.stdout.write(text)
        sys.stdout.flush()
    for line in saved:
        warn(line)
