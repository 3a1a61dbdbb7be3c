"""Printing from commands. Results go to stdout; progress, warnings and next steps to stderr."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from sciread.platform import shell
from sciread.progress import Progress, no_progress
from sciread.text.display import printable


def prepare_streams() -> None:
    """Make redirected output UTF-8 with its line ends as written, and let a terminal show what it can.

    Windows would write a redirected stream in its code page, which has no κ.
    """
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            if not stream.isatty():
                stream.reconfigure(encoding="utf-8", errors=stream.errors, newline="\n")
            elif stream.errors != "backslashreplace":
                stream.reconfigure(errors="replace")


def say(text: str) -> None:
    """Print a result to stdout, with control characters made harmless."""
    print(printable(text), flush=True)


def warn(text: str) -> None:
    """Print a warning or remark to stderr, with control characters made harmless."""
    print(printable(text), file=sys.stderr, flush=True)


def suggest(*words: object) -> None:
    """Name the next step as a command that can be pasted."""
    warn("Next: " + shell.command(*words))


@contextmanager
def progress(title: str) -> Iterator[Progress]:
    """A progress bar that shows only on a terminal, and leaves nothing behind."""
    if not sys.stderr.isatty():
        yield no_progress
        return
    from rich import progress as bars
    from rich.console import Console

    with bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(printable(title), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


@contextmanager
def resumable_progress(title: str) -> Iterator[Progress]:
    """`progress` for work that is saved as it goes, and says so at a Ctrl-C."""
    try:
        with progress(title) as on_progress:
            yield on_progress
    except KeyboardInterrupt:
        warn("Stopped. The work so far is saved, and the same command goes on from there.")
        sys.exit(130)
