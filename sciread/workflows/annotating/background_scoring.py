"""First scores and flags, computed in child processes while someone annotates."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from sciread.platform import shell

_QUIT_WAIT_SECONDS = 8.0
"""How long quitting waits for the children. Run again, both commands go on where they stopped."""
_CHILD_PROGRAM = "import os; from sciread.cli import main; hasattr(os, 'nice') and os.nice(10); main()"


@contextmanager
def scoring_in_background(study: Path, tell: Callable[[str], None]) -> Iterator[None]:
    """Run `sciread score` and `sciread flag` during the block, and `tell` of either that did not finish."""
    with ExitStack() as stack:
        children = {}
        for command in ("score", "flag"):
            log = stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace"))
            arguments = [
                sys.executable,
                "-P",
                "-c",
                _CHILD_PROGRAM,
                command,
                "--workers",
                "1",
                "--",
                str(study),
            ]
            child = subprocess.Popen(arguments, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
            stack.callback(child.wait)
            stack.callback(child.terminate)
            children[command] = child, log
        yield
        deadline = time.monotonic() + _QUIT_WAIT_SECONDS
        for command, (child, log) in children.items():
            with suppress(subprocess.TimeoutExpired):
                child.wait(max(deadline - time.monotonic(), 0))
            if child.returncode is None:
                tell(
                    f"Not every output has its {command}s yet. To finish them: sciread {command} {shell.quote(study)}"
                )
            elif child.returncode:
                log.seek(0)
                tell(f"`sciread {command}` stopped: {''.join(log.read().splitlines()[-1:])}")
