"""The errors that a user is shown as a message, with no traceback."""

from __future__ import annotations


class SciReadError(Exception):
    """A refusal that the user can act on. The message says what, where and how to mend it."""


class NothingChangedError(SciReadError):
    """A refusal whose message itself says that the study is as it was."""


class FileTakenError(SciReadError):
    """A file was not made, because another has its name."""


class RejectedTextError(Exception):
    """A server will not embed one of the texts. Others may still do."""


class MissingExtraError(SciReadError):
    """An optional dependency is not installed."""

    def __init__(self, extra: str, purpose: str) -> None:
        super().__init__(
            f'{purpose} needs the "{extra}" extra. In the sciread folder, run: pip install ".[{extra}]"'
        )
        self.extra, self.purpose = extra, purpose

    def __reduce__(self) -> tuple[type[MissingExtraError], tuple[str, str]]:
        return type(self), (self.extra, self.purpose)
