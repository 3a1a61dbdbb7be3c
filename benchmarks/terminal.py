"""A program in a pseudo-terminal, timed by what it writes there."""

import fcntl
import os
import pty
import re
import select
import signal
import struct
import termios
import time
from pathlib import Path

_ESCAPES = re.compile(r"\x1b\[[0-9;?<>=$ ]*[A-Za-z]|\x1b\][^\x1b\x07]*(?:\x07|\x1b\\)")


class Terminal:
    def __init__(self, command, columns=200, rows=50, environment=None):
        self.started = time.perf_counter()
        self.pid, self.descriptor = pty.fork()
        if not self.pid:
            try:
                fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
                variables = {
                    name: value for name, value in os.environ.items() if name not in ("COLUMNS", "LINES")
                }
                variables |= {"TERM": "xterm-256color", "LANG": "C.UTF-8", **(environment or {})}
                os.execvpe(command[0], list(map(str, command)), variables)
            finally:
                os._exit(127)
        self.written = b""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self, how=signal.SIGKILL):
        """Send a signal, or with None only wait. Returns the exit code."""
        if not self.pid:
            return None
        if how:
            os.kill(self.pid, how)
        while self.read(30):
            pass
        pid, self.pid = self.pid, 0
        os.close(self.descriptor)
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

    def read(self, seconds):
        """Whatever arrives first. Empty if nothing does in time, or the program has ended."""
        try:
            data = (
                os.read(self.descriptor, 1 << 20)
                if select.select([self.descriptor], [], [], seconds)[0]
                else b""
            )
        except OSError:
            return b""
        self.written += data
        return data

    def settle(self, quiet=0.1):
        while self.read(quiet):
            pass

    def press(self, keys):
        """Returns the time at which the keys were sent."""
        self.written = b""
        sent = time.perf_counter()
        os.write(self.descriptor, keys.encode())
        return sent

    def wait_for(self, text, seconds=120):
        """The time at which `text` had arrived, counting what was written since the last key."""
        arrived = time.perf_counter()
        while text not in _ESCAPES.sub("", self.written.decode(errors="ignore")):
            if not self.read(seconds):
                raise TimeoutError(f"{text!r} never came: {self.written[-2000:]!r}")
            arrived = time.perf_counter()
        return arrived

    @property
    def peak_megabytes(self):
        return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{self.pid}/status").read_text())[1]) / 1024
