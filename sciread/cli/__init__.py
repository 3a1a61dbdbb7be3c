"""The command line. Each module parses a group of commands, calls a workflow and prints.

Workflows are imported inside the commands, so that no command pays for another's libraries.
"""

import os
import sys

import typer

from sciread.cli import annotate, corpus, files, flag, generate, papers, report, review, score, serve, team
from sciread.cli.console import warn
from sciread.records import SciReadError

app = typer.Typer(
    help="Judge machine-written paper introductions and summaries. Start with: sciread demo",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for group in (annotate, review, report, files, score, flag, team, serve, papers, generate, corpus):
    app.add_typer(group.app)


def main() -> None:
    try:
        app(prog_name="sciread")
    except SciReadError as error:
        warn(f"sciread: {error}")
        sys.exit(1)
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        warn(f"sciread: {place}{error.strerror or error}")
        sys.exit(1)
