"""Making background threads stand still while a key is handled and painted.

Python shares the interpreter evenly between threads, so a key would take twice as long while a long source is
parsed. That work has no steps at which to pause. But it makes objects, and after every so many the garbage
collector calls its callbacks on the thread that made them.
"""

import gc
import threading
import time

_SECONDS_FOR_A_KEY = 0.025
"""Less than a held key takes to repeat, so the background still gets on."""
_thread = threading.local()
_until = 0.0


def enrol() -> None:
    """Make the calling thread one that gives way."""
    _thread.gives_way = True
    if _wait not in gc.callbacks:
        gc.callbacks.append(_wait)


def ask() -> None:
    """Have those threads pause, as soon as they can, for as long as a key takes."""
    global _until
    _until = time.monotonic() + _SECONDS_FOR_A_KEY


def _wait(phase: str, _: object) -> None:
    if hasattr(_thread, "gives_way") and (seconds := _until - time.monotonic()) > 0:
        time.sleep(seconds)
