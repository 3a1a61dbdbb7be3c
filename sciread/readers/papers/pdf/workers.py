"""PDFs are parsed in worker processes: on all cores, and where a bad file takes only its worker down."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path

from sciread.errors import SciReadError
from sciread.records.papers import Paper

MAX_SECONDS = 10
"""Of processor time for one file. A usual paper takes a fifth of a second."""
MAX_MEMORY = 700 * 2**20
_TOO_BIG = f"it expands to more than {MAX_MEMORY // 2**20} MB, which is the limit."
_LOOK_AHEAD = 8
"""Finished papers per worker that may wait for a slow one before them."""


def parse_pdfs(paths: Sequence[Path], seconds: float = MAX_SECONDS) -> Iterator[Paper | str]:
    """For each file in turn, its paper or why it has none."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = [_Worker(seconds) for _ in range(min(cores, len(paths)))]
    finished: dict[int, Paper | str] = {}
    sent = 0
    try:
        for turn in range(len(paths)):
            while turn not in finished:
                for worker in workers:
                    if worker.job is None and sent < min(len(paths), turn + _LOOK_AHEAD * len(workers)):
                        worker.start(sent, paths[sent])
                        sent += 1
                ready = wait([worker.pipe for worker in workers if worker.job is not None])
                for worker in workers:
                    if (job := worker.job) is not None and worker.pipe in ready:
                        finished[job] = worker.finish()
            yield finished.pop(turn)
    finally:
        for worker in workers:
            worker.stop()


class _Worker:
    """A pool would not do: when one of its processes dies, it cannot say of which file."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self.job: int | None = None
        self._launch()

    def _launch(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, self._seconds), daemon=True)
        self._process.start()
        theirs.close()

    def start(self, job: int, path: Path) -> None:
        self.job = job
        self.pipe.send(path)

    def finish(self) -> Paper | str:
        self.job = None
        with suppress(EOFError, ConnectionError):
            result: Paper | str = self.pipe.recv()
            return result
        self._process.join()
        late = sys.platform != "win32" and self._process.exitcode == -signal.SIGPROF
        self.stop()
        self._launch()
        if late:
            return f"it takes more than {self._seconds:g} s to read, which is the limit."
        return "it is broken, or too large for the memory: the PDF library crashed on it."

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self.pipe.close()


def _serve(pipe: Connection, seconds: float) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    from sciread.readers.papers.pdf.parse import parse_pdf

    if sys.platform != "win32":
        import resource

        with suppress(ValueError):  # A lower limit is already in force.
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    with suppress(EOFError, ConnectionError):
        while True:
            path = pipe.recv()
            if sys.platform != "win32":
                signal.setitimer(signal.ITIMER_PROF, seconds)  # Ends the process even inside MuPDF.
            result: Paper | str
            try:
                result = parse_pdf(path)
            except SciReadError as error:
                result = str(error)
            except MemoryError:
                result = _TOO_BIG
            except OSError as error:
                result = f"{error.strerror or error}."
            except Exception as error:  # One odd file must not end the import of thousands.
                result = f"its layout could not be read ({type(error).__name__}: {error})."
            pipe.send(result)
