"""The command line. Each module parses a group of commands, calls a workflow and prints.

Workflows are imported inside the commands, so that no command pays for another's libraries.
"""

import os
import sys
from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import Annotated, Any

import typer

from sciread.cli.commands import COMMANDS, GroupedByJob
from sciread.cli.console import prepare_streams, say, warn
from sciread.errors import SciReadError
from sciread.platform import log
from sciread.progress import on_wait

_LOG_SWITCH = "--log"


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        from sciread.workflows.study import format_version

        say(f"sciread {version('sciread')} (study format {format_version()})")
        raise typer.Exit


def _general_options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit."),
    ] = False,
    write_log: Annotated[
        bool,
        typer.Option(
            _LOG_SWITCH, help="With any command: write a log for a bug report, with no text or key of yours."
        ),
    ] = False,
) -> None:
    """Declares them for --help. `main` takes --log itself, so that it may stand anywhere."""


def application(first_word: str = "") -> typer.Typer:
    """Every command, or only the module of the one that is named, so that it does not wait for the others."""
    app = typer.Typer(
        help="Judge machine-written paper introductions and summaries. Start with: sciread demo",
        epilog="Each command has its own --help, with an example.",
        cls=GroupedByJob,
        callback=_general_options,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    wanted = [COMMANDS[first_word]] if first_word in COMMANDS else COMMANDS.values()
    for module in dict.fromkeys(command.module for command in wanted):
        app.add_typer(import_module(f"sciread.cli.{module}").app)
    return app


def main() -> None:
    prepare_streams()
    on_wait.set(warn)
    arguments = sys.argv[1:]
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    wants_log = _LOG_SWITCH in options
    if wants_log:
        sys.argv.remove(_LOG_SWITCH)
    app = application(*sys.argv[1:2])
    try:
        if wants_log:
            _run_with_log(app)
        else:
            app(prog_name="sciread")
    except SciReadError as error:
        warn(f"sciread: {error}")
        sys.exit(1)
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        warn(f"sciread: {place}{error.strerror or error}")
        sys.exit(1)


def _run_with_log(app: typer.Typer) -> None:
    with log.recording(list(_own_words(typer.main.get_command(app), sys.argv[1:]))) as path:
        try:
            app(prog_name="sciread")
        except SystemExit as stop:
            log.event("ended", exit_code=stop.code if isinstance(stop.code, int) else None)
            raise
        except BaseException as error:
            log.failure("ended on an error", error)
            raise
        finally:
            warn(f"The log for a bug report is {path}")


def _own_words(command: Any, arguments: Sequence[str]) -> Iterator[str]:
    """The command line with "..." for each word that is not a command's or an option's name."""
    for argument in arguments:
        name = argument.partition("=")[0]
        if argument in getattr(command, "commands", ()):
            command = command.commands[argument]
            yield argument
        elif name.startswith("-") and any(
            name in (*each.opts, *each.secondary_opts) for each in command.params
        ):
            yield name
        else:
            yield "..."
