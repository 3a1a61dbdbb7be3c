"""Making a background thread stand still while a key is handled and painted.

Python shares the interpreter evenly between threads, so a key would take twice as long while a long source is
parsed. That work has no steps at which to pause. But it makes objects, and after every few hundred the garbage
collector calls its callbacks on the thread that made them.
"""

import gc
import threading
import time

_SECONDS_FOR_A_KEY = 0.025
"""Less than a held key takes to repeat, so the background still gets on."""


class GivingWay:
    """Pauses one thread for a moment whenever it is asked to."""

    def __init__(self) -> None:
        self._thread: int | None = None
        self._until = 0.0
        gc.callbacks.append(self._wait)

    def enrol(self) -> None:
        """Make the calling thread the one that gives way."""
        self._thread = threading.get_ident()

    def ask(self) -> None:
        """Have it pause, as soon as it can, for as long as a key takes."""
        self._until = time.monotonic() + _SECONDS_FOR_A_KEY

    def close(self) -> None:
        if self._wait in gc.callbacks:
            gc.callbacks.remove(self._wait)

    def _wait(self, phase: str, _: object) -> None:
        if threading.get_ident() == self._thread and (seconds := self._until - time.monotonic()) > 0:
            time.sleep(seconds)
