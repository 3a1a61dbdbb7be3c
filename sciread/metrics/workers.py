"""Running jobs in other processes: on this machine, or on a Dask cluster. Results come back in order."""

import multiprocessing
import os
import pickle
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any

from sciread.metrics import jobs
from sciread.metrics.choices import Choice
from sciread.metrics.jobs import Job
from sciread.records import MissingExtraError, SciReadError, Score

_CONNECT_SECONDS = 10
_worker_choices: list[Choice] = []


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _start_worker(choices: Sequence[Choice], threads: int, lifeline: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ.setdefault("OMP_NUM_THREADS", str(threads))
    _worker_choices.extend(choices)

    def leave_with_the_coordinator() -> None:
        lifeline.poll(None)
        os._exit(0)

    threading.Thread(target=leave_with_the_coordinator, daemon=True).start()


def _work(job: Job) -> list[Score]:
    return jobs.run(_worker_choices, job)


@contextmanager
def _pool(choices: Sequence[Choice], workers: int) -> Iterator[ProcessPoolExecutor]:
    """Workers that end when the block does, or when this process is killed."""
    context = multiprocessing.get_context("spawn")
    lifeline, held = context.Pipe(duplex=False)
    setup = (choices, max(1, cores() // workers), lifeline)
    with ProcessPoolExecutor(workers, context, _start_worker, setup) as pool, lifeline, held:
        yield pool


def in_processes(choices: Sequence[Choice], todo: Iterable[Job], workers: int) -> Iterator[list[Score]]:
    remaining = iter(todo)
    while True:
        sent: deque[Job] = deque()
        futures: deque[Future[list[Score]]] = deque()
        with suppress(BrokenProcessPool), _pool(choices, workers) as pool:
            for job in remaining:
                sent.append(job)
                futures.append(pool.submit(_work, job))
                while futures and (len(futures) > 2 * workers or futures[0].done()):
                    yield futures.popleft().result()
                    sent.popleft()
            while futures:
                yield futures.popleft().result()
                sent.popleft()
            return
        yield from _one_by_one(choices, sent)


def _one_by_one(choices: Sequence[Choice], sent: deque[Job]) -> Iterator[list[Score]]:
    """A dead worker breaks the whole pool. Only a job that also kills a worker of its own is given up."""
    while sent:
        try:
            with _pool(choices, 1) as pool:
                while sent:
                    yield pool.submit(_work, sent[0]).result()
                    sent.popleft()
        except BrokenProcessPool:
            yield jobs.lost(choices, sent.popleft())


def connect(address: str) -> Any:
    """A client of the Dask scheduler at an address."""
    try:
        from distributed import Client
    except ImportError:
        raise MissingExtraError("cluster", "--cluster") from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SciReadError(
            f"--cluster {address}: no Dask scheduler answers there. Give the address that "
            f'"dask scheduler" printed, such as tcp://HOST:8786. ({error})'
        ) from error


def _work_on_cluster(choices: tuple[Any, ...], job: bytes) -> list[Score]:
    return jobs.run(choices, pickle.loads(job))


def on_cluster(
    choices: Sequence[Choice], todo: Iterable[Job], client: Any, notify: Callable[[str], None]
) -> Iterator[list[Score]]:
    """The scheduler gives a lost worker's job to another, and gives up on one that keeps killing them."""
    from concurrent.futures import CancelledError

    from distributed import KilledWorker

    # A task, unlike scattered data, is computed again if the worker that held it dies.
    shared = client.submit(pickle.loads, pickle.dumps(tuple(choices)), pure=False)
    sent: deque[tuple[Job, Any]] = deque()

    def oldest() -> list[Score]:
        job, future = sent.popleft()
        told = False
        while True:
            try:
                scores: list[Score] = future.result(timeout=5)
            except TimeoutError:
                if not told and not client.nthreads():
                    notify(f"The cluster has no workers. Waiting for: dask worker {client.scheduler.address}")
                    told = True
            except KilledWorker:
                return jobs.lost(choices, job)
            else:
                return scores

    try:
        for job in todo:
            sent.append((job, client.submit(_work_on_cluster, shared, pickle.dumps(job), pure=False)))
            while sent and (sent[0][1].done() or len(sent) > 2 * sum(client.nthreads().values()) + 2):
                yield oldest()
        while sent:
            yield oldest()
    except (CancelledError, OSError) as error:
        raise SciReadError("The Dask scheduler went away. Run the command again to go on.") from error
    except ImportError as error:
        raise SciReadError(f"A Dask worker lacks a package ({error}). Install sciread there.") from error
