"""A bound on the memory that unpacking a compressed file may take, whatever the file says of its own size."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

from sciread.errors import SciReadError

T = TypeVar("T")
MAX_UNPACKED_BYTES = 700_000_000


def within_memory_limit(file_name: str, steps: Iterator[T]) -> Iterator[T]:
    """The items of `steps`, refused with a SciReadError if making them takes too much memory.

    The kernel's limit holds only while a step runs, so that the caller never meets it. Linux only.
    """
    if sys.platform != "linux":
        yield from steps
        return
    import resource

    original = resource.getrlimit(resource.RLIMIT_DATA)
    data_bytes = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
    limit = min(
        [data_bytes + MAX_UNPACKED_BYTES, *(size for size in original if size != resource.RLIM_INFINITY)]
    )
    while True:
        try:
            try:
                resource.setrlimit(resource.RLIMIT_DATA, (limit, original[1]))
                step = next(steps)
            finally:
                resource.setrlimit(resource.RLIMIT_DATA, original)
        except StopIteration:
            return
        except MemoryError:
            raise SciReadError(
                f"{file_name} takes more than {MAX_UNPACKED_BYTES // 1_000_000} MB to unpack, which is the limit. "
                "Save it as JSONL or CSV."
            ) from None
        yield step
