"""The log that `--log` writes for a bug report.

It must hold no user's text, name, path or key. So it takes only fixed wording and numbers, and of an error
only its type, its code and the lines that it passed through. No other library's log goes into it.
"""

import logging
import os
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import LiteralString

from sciread.platform.files import state_folder

_logger = logging.Logger("sciread")  # Outside the tree of loggers, so that nobody else's handler prints it.
_logger.addHandler(logging.NullHandler())


def event(what: LiteralString, **numbers: float | None) -> None:
    """Note that something happened. Does nothing unless a log is being written."""
    _logger.info("%s", " ".join([what, *(f"{name}={number}" for name, number in numbers.items())]))


def failure(what: LiteralString, error: BaseException) -> None:
    """Note an error and its causes, without their messages."""
    lines = [what]
    chain: list[BaseException] = []
    cause: BaseException | None = error
    while cause is not None and cause not in chain:
        chain.append(cause)
        code = cause.errno if isinstance(cause, OSError) else getattr(cause, "sqlite_errorname", None)
        lines.append(f"  {type(cause).__name__} {code or ''}".rstrip())
        for frame, line in traceback.walk_tb(cause.__traceback__):
            lines.append(f"    {frame.f_globals.get('__name__')}:{line} in {frame.f_code.co_name}")
        cause = cause.__cause__ or cause.__context__
    _logger.error("%s", "\n".join(lines))


@contextmanager
def recording(command: Sequence[str]) -> Iterator[Path]:
    """Write a new log while the block runs, and yield its path. `command` holds only sciread's own words."""
    path = state_folder() / "logs" / f"{datetime.now():%Y%m%d-%H%M%S}-{os.getpid()}.log"
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    handler = logging.FileHandler(path, encoding="utf-8")
    handler.setFormatter(logging.Formatter("%(relativeCreated)7d ms  %(message)s"))
    _logger.addHandler(handler)
    try:
        for line in (*_installation(), "command: " + " ".join(command)):
            _logger.info("%s", line)
        yield path
    finally:
        _logger.removeHandler(handler)
        handler.close()


def _installation() -> Iterator[str]:
    import platform
    import re
    from importlib import metadata

    yield f"sciread {metadata.version('sciread')}, Python {platform.python_version()}, {platform.platform()}"
    versions = {}
    for requirement in metadata.requires("sciread") or ():
        name = re.split(r"[^\w.-]", requirement)[0]
        with suppress(metadata.PackageNotFoundError):
            versions[name] = f"{name} {metadata.version(name)}"
    yield ", ".join(versions.values())
    over_ssh = "SSH_CONNECTION" in os.environ
    yield f"TERM={os.environ.get('TERM')} encoding={sys.stdout.encoding} tty={sys.stdout.isatty()} ssh={over_ssh}"
