"""The callback by which long work reports how far it has come."""

from collections.abc import Callable

Progress = Callable[[int, int | None], None]
"""Told how much is done, and of how much if that is known."""


def no_progress(done: int, total: int | None) -> None:
    """The `Progress` of a caller that shows none."""
