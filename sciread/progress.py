"""The callbacks by which long work tells the user how far it has come."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from contextvars import ContextVar

Progress = Callable[[int, int | None], None]
"""Told how much is done, and of how much if that is known."""
Stage = Callable[[str], AbstractContextManager[Progress]]
"""Opens the `Progress` of one stage of the work, given its title."""
Notify = Callable[[str], None]
"""Shows the user a line."""

on_wait: ContextVar[Notify] = ContextVar("on_wait", default=lambda line: None)
"""Told when work has to wait for another process. The command line sets it once, for every command."""


def no_progress(done: int, total: int | None) -> None:
    """The `Progress` of a caller that shows none."""
