"""A bound on the memory that unpacking a compressed file may take, whatever the file says of its own size."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from sciread.errors import SciReadError

T = TypeVar("T")
MAX_UNPACKED = 700_000_000


def bounded(name: str, steps: Iterator[T]) -> Iterator[T]:
    """The kernel's limit holds only while a step runs, so that the caller never meets it. Linux only."""
    if sys.platform != "linux":
        yield from steps
        return
    import resource

    usual = resource.getrlimit(resource.RLIMIT_DATA)
    held = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    limit = min([held + MAX_UNPACKED, *(size for size in usual if size != resource.RLIM_INFINITY)])
    while True:
        try:
            try:
                resource.setrlimit(resource.RLIMIT_DATA, (limit, usual[1]))
                step = next(steps)
            finally:
                resource.setrlimit(resource.RLIMIT_DATA, usual)
        except StopIteration:
            return
        except MemoryError:
            raise SciReadError(
                f"{name} takes more than {MAX_UNPACKED // 1_000_000} MB to unpack, which is the limit. "
                "Save it as JSONL or CSV."
            ) from None
        yield step
