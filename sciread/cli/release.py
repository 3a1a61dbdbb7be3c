"""The command `release`."""

from pathlib import Path
from typing import Annotated

import typer

from sciread.cli.console import progress, warn
from sciread.cli.options import StudyPath

app = typer.Typer()


@app.command()
def release(
    study: StudyPath,
    folder: Annotated[
        Path,
        typer.Argument(metavar="FOLDER", help="New, empty, or an earlier release.", show_default=False),
    ],
    names: Annotated[bool, typer.Option("--names", help="Name the annotators. Default: A, B, C.")] = False,
    no_sources: Annotated[
        bool, typer.Option("--no-sources", help="Leave out the papers' texts. Their ids and titles stay.")
    ] = False,
    title: Annotated[
        str,
        typer.Option(metavar="TEXT", show_default=False, help="The data set's name. Default: the folder's."),
    ] = "",
    license: Annotated[
        str,
        typer.Option(
            "--license",
            metavar="ID",
            show_default=False,
            help="The licence that you give, such as cc-by-4.0.",
        ),
    ] = "",
) -> None:
    """Write a folder to publish: the rows, the protocol, the report and a data set card.

    Hugging Face datasets loads it, Datasette opens its SQLite file, and importing its rows gives the same figures.

    Example: sciread release study.db release --license cc-by-4.0
    """
    from sciread.workflows.releasing import release as releasing

    options = releasing.ReleaseOptions(not names, not no_sources, title.strip(), license.strip())
    releasing.release(study, folder, options, warn, progress)
