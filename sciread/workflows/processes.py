"""Mapping a function over jobs in other processes, with a bounded number in flight and results in order."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any, TypeVar

Job = TypeVar("Job")
Done = TypeVar("Done")
_work: Callable[[Any], Any]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_order(
    work: Callable[[Job], Done], todo: Iterable[Job], count: int, lost: Callable[[Job], Done]
) -> Iterator[Done]:
    """`work` is pickled once for each of `count` workers. With one, it runs in this process.

    `lost` gives the result of a job that kills its worker twice.
    """
    remaining = iter(todo)
    if count <= 1:
        yield from map(work, remaining)
        return
    while True:
        sent: deque[Job] = deque()
        futures: deque[Future[Done]] = deque()
        with suppress(BrokenProcessPool), _pool(work, count) as pool:
            for job in remaining:
                sent.append(job)
                futures.append(pool.submit(_do, job))
                while futures and (len(futures) > 2 * count or futures[0].done()):
                    yield futures.popleft().result()
                    sent.popleft()
            while futures:
                yield futures.popleft().result()
                sent.popleft()
            return
        yield from _one_by_one(work, sent, lost)


def _one_by_one(work: Callable[[Job], Done], sent: deque[Job], lost: Callable[[Job], Done]) -> Iterator[Done]:
    """A dead worker breaks the whole pool. Only a job that also kills a worker of its own is given up."""
    while sent:
        try:
            with _pool(work, 1) as pool:
                while sent:
                    yield pool.submit(_do, sent[0]).result()
                    sent.popleft()
        except BrokenProcessPool:
            yield lost(sent.popleft())


@contextmanager
def _pool(work: Callable[[Any], Any], count: int) -> Iterator[ProcessPoolExecutor]:
    """Workers that end when the block does, or when this process is killed."""
    context = multiprocessing.get_context("spawn")
    lifeline, held = context.Pipe(duplex=False)
    setup = (work, max(1, cores() // count), lifeline)
    with ProcessPoolExecutor(count, context, _start, setup) as pool, lifeline, held:
        yield pool


def _start(work: Callable[[Any], Any], threads: int, lifeline: Connection) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ.setdefault("OMP_NUM_THREADS", str(threads))

    def leave_with_the_coordinator() -> None:
        lifeline.poll(None)
        os._exit(0)

    threading.Thread(target=leave_with_the_coordinator, daemon=True).start()


def _do(job: Any) -> Any:
    return _work(job)
