"""Parsing PDFs in worker processes: on all cores, and where a bad file takes only its worker down."""

import gc
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from sciread.errors import SciReadError
from sciread.platform.processes import cores, map_in_workers
from sciread.records.papers import Paper

MAX_CPU_SECONDS = 10
"""The processor time that one file may take. A usual paper takes a fifth of a second."""
MAX_MEMORY_BYTES = 700 * 2**20
_TOO_BIG = f"it expands to more than {MAX_MEMORY_BYTES // 2**20} MB, which is the limit."
_MAX_WAITING_PER_WORKER = 8
"""Finished papers per worker that may wait for a slow one before them."""


def parse_pdfs(paths: Sequence[Path], seconds: float = MAX_CPU_SECONDS) -> Iterator[Paper | str]:
    """For each file in turn, its paper or why it has none."""

    def why_it_died(_: Path, exit_code: int | None) -> Paper | str:
        if sys.platform != "win32" and exit_code == -signal.SIGPROF:
            return f"it takes more than {seconds:g} s to read, which is the limit."
        return "it is broken, or too large for the memory: the PDF library crashed on it."

    parse = partial(_parse_within_limits, seconds=seconds)
    return map_in_workers(parse, paths, cores(), why_it_died, attempts=1, ahead=_MAX_WAITING_PER_WORKER)


def _parse_within_limits(path: Path, seconds: float) -> Paper | str:
    """In a worker: the paper, or why there is none. The limits are the whole process's, and Windows has neither."""
    gc.disable()  # The imports and a parse make many small objects, and next to no cycles.
    from sciread.readers.papers.pdf.parse import parse_pdf

    if sys.platform != "win32":
        import resource

        with suppress(ValueError):  # A lower limit is already in force.
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
        signal.setitimer(signal.ITIMER_PROF, seconds)  # Ends the process even inside MuPDF.
    try:
        return parse_pdf(path)
    except SciReadError as error:
        return str(error)
    except MemoryError:
        return _TOO_BIG
    except OSError as error:
        return f"{error.strerror or error}."
    except Exception as error:  # One odd file must not end the import of thousands.
        return f"its layout could not be read ({type(error).__name__}: {error})."
    finally:
        gc.enable()
