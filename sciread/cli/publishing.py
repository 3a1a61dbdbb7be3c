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


def choose_destination(
    study: Path,
    format: str | None,
    output: Path | None,
    tables: Path | None,
    plots: Path | None,
    plot_format: str,
) -> "Destination":
    """The format and files that the options ask for. Refuses to overwrite one of the study's inputs."""
    from sciread.workflows.importing.history import check_not_an_input
    from sciread.workflows.reporting.publish import choose_destination

    check_not_an_input(study, output)
    return choose_destination(format, output, tables, plots, plot_format)


def print_or_save(report: "Report", destination: "Destination") -> None:
    """Prints or saves the report, saves its tables and plots if asked, and says on stderr what was saved."""
    from sciread.reports.renderers import RenderOptions
    from sciread.workflows.reporting import publish
    from sciread.workflows.result_files import save_text

    messages, plots = [], {}
    if destination.tables:
        tables = publish.save_tables(report, destination.tables)
        example = f", such as \\input{{{tables[0].with_suffix('').as_posix()}}}" if tables else ""
        messages.append(f"Saved {count(len(tables), 'table')} in {destination.tables}{example}.")
        if others := sorted(
            path.name for path in set(destination.tables.glob("*.tex")) - {*tables, destination.output}
        ):
            names = ", ".join(others[:3]) + (", …" if len(others) > 3 else "")
            messages.append(
                f"Left as they were, so perhaps out of date: {count(len(others), 'file')} ({names})."
            )
    if destination.plot_folder:
        plots = publish.save_plots(report, destination.plot_folder, destination.plot_format)
        messages.append(f"Saved {count(len(plots), 'plot')} in {destination.plot_folder}.")
    render_options = RenderOptions()
    if sys.stdout.isatty():
        plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
        render_options = RenderOptions(shutil.get_terminal_size().columns, colour=not plain)
    text = publish.render_for(report, destination, plots, render_options)
    if destination.output:
        save_text(destination.output, text)
        messages.append(f"Saved the report as {destination.output}.")
    else:
        sys.stdout.write(text)
        sys.stdout.flush()
    for line in messages:
        warn(line)
