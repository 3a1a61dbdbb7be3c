"""What one run of the real command uses."""

import os
import subprocess
import sys
import tempfile


def resources_of(folder, arguments, checkout=None):
    """Run a command, and give what it used. `checkout` has another version of sciread to run."""
    environment = {**os.environ, "PYTHONPATH": str(checkout)} if checkout else None
    with tempfile.TemporaryFile("w+") as log:
        child = subprocess.Popen(
            [sys.executable, "-m", "sciread", *arguments],
            cwd=folder,
            stdout=log,
            stderr=log,
            env=environment,
        )
        _, status, usage = os.wait4(child.pid, 0)
        log.seek(0)
        assert not status, f"{arguments}: {log.read()}"
    return usage
