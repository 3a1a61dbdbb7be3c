"""The safety net: `backup` and `check`."""

from pathlib import Path
from typing import Annotated

import typer

from sciread.cli.console import progress, say, suggest, warn
from sciread.cli.options import StudyPath, study_file

app = typer.Typer()


@app.command()
def backup(
    study: StudyPath,
    output: Annotated[
        Path | None,
        typer.Option(
            "-o",
            "--output",
            metavar="FILE",
            parser=study_file,
            help="Default: a dated file beside the study.",
        ),
    ] = None,
) -> None:
    """Make a consistent copy of a study, even while people work in it.

    Example: sciread backup study.db -o /mnt/safe/study.db
    """
    from sciread.workflows.check import back_up

    with progress("Copying"):
        target = back_up(study, output)
    say(str(target))
    suggest("check", target)


@app.command()
def check(
    study: StudyPath,
    rescue: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Copy all that can be read of a damaged study to a new file."),
    ] = None,
) -> None:
    """Verify a study, and say what to do if it is damaged.

    Example: sciread check study.db
    """
    from sciread.workflows import check as checking

    if rescue:
        with progress("Rescuing"):
            contents = checking.rescue(study, rescue)
        say(f"{rescue} holds {contents}.")
        suggest("check", rescue)
        return
    with progress("Checking"):
        result = checking.check(study)
    if result.faults:
        say("\n  ".join([f"{study} is damaged:", *result.faults]))
        say("\n".join(["What to do:", *(f"  {n}. {step}" for n, step in enumerate(result.advice, 1))]))
        raise typer.Exit(1)
    say(f"{study} is sound: {result.contents}.")
    for note in result.notes:
        warn(note)
    suggest("backup", study)
