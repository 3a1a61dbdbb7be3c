"""The command line. Each module parses a group of commands, calls a workflow and prints.

Workflows are imported inside the commands, so that no command pays for another's libraries.
"""

import os
import sys
from importlib import import_module

import typer

from sciread.cli.console import warn
from sciread.errors import SciReadError

_GROUPS = (
    "annotate",
    "review",
    "report",
    "files",
    "score",
    "flag",
    "team",
    "serve",
    "safety",
    "papers",
    "generate",
    "corpus",
)


def application(first_word: str = "") -> typer.Typer:
    """Every command, or only its own group for `annotate` and `demo`, whose first frame should not wait."""
    app = typer.Typer(
        help="Judge machine-written paper introductions and summaries. Start with: sciread demo",
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for group in _GROUPS[:1] if first_word in ("annotate", "demo") else _GROUPS:
        app.add_typer(import_module(f"sciread.cli.{group}").app)
    return app


def main() -> None:
    try:
        application(*sys.argv[1:2])(prog_name="sciread")
    except SciReadError as error:
        warn(f"sciread: {error}")
        sys.exit(1)
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        warn(f"sciread: {place}{error.strerror or error}")
        sys.exit(1)
