"""The process pool: a function mapped over jobs in worker processes, with the results in order."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.process import BaseProcess
from queue import LifoQueue
from typing import Any, TypeVar

from sciread.platform import log

JobT = TypeVar("JobT")
ResultT = TypeVar("ResultT")

_work: Callable[[Any], Any]
"""In a worker: the function that it applies to each job."""


def cores() -> int:
    """How many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_in_workers(
    work: Callable[[JobT], ResultT],
    jobs: Iterable[JobT],
    workers: int,
    on_death: Callable[[JobT, int | None], ResultT],
    *,
    attempts: int = 2,
    ahead: int = 2,
) -> Iterator[ResultT]:
    """`map(work, jobs)` in `workers` processes, each of which is sent `work` once.

    A job that kills its worker `attempts` times gets the result of `on_death(job, exit code)`, and costs no
    other job its own. At most `ahead` jobs for each worker are taken before their results are used.
    """
    every = [_Worker(work, threads=max(1, cores() // workers)) for _ in range(workers)]
    idle: LifoQueue[_Worker] = LifoQueue()  # Last in, first out: no process starts while another is free.
    for worker in every:
        idle.put(worker)

    def run(job: JobT) -> ResultT:
        worker = idle.get()
        try:
            for _ in range(attempts):
                try:
                    result: ResultT = worker.run(job)
                    return result
                except BrokenProcessPool:
                    exit_code = worker.reset()
                    log.event("a worker ended", exit_code=exit_code)
            return on_death(job, exit_code)
        finally:
            idle.put(worker)

    threads = ThreadPoolExecutor(workers)
    pending: deque[Future[ResultT]] = deque()
    try:
        for job in jobs:
            pending.append(threads.submit(run, job))
            while pending and (len(pending) > ahead * workers or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for worker in every:
            worker.kill()
        threads.shutdown(cancel_futures=True)
        for worker in every:
            worker.reset()


class _Worker:
    """One process, started at its first job. An executor with several cannot say which job killed one."""

    def __init__(self, work: Callable[[Any], Any], threads: int) -> None:
        self._setup = work, threads
        self._executor: ProcessPoolExecutor | None = None
        self._process: BaseProcess | None = None
        self._killed = False

    def run(self, job: object) -> Any:
        if self._executor is None and not self._killed:
            context = multiprocessing.get_context("spawn")
            self._executor = ProcessPoolExecutor(1, context, _start_worker, self._setup)
            if hasattr(signal, "pthread_sigmask"):
                # The process inherits this thread's mask, so a Ctrl-C while it starts prints no traceback.
                signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            pid = self._executor.submit(os.getpid).result()
            self._process = next((p for p in multiprocessing.active_children() if p.pid == pid), None)
        if self._executor is None or self._killed:
            raise BrokenProcessPool
        return self._executor.submit(_run_job, job).result()

    def kill(self) -> None:
        """End the process, even in the middle of a job, and start no other."""
        self._killed = True
        if process := self._process:
            process.kill()

    def reset(self) -> int | None:
        """Let go of a process that has ended. Returns its exit code."""
        executor, process = self._executor, self._process
        self._executor = self._process = None
        if executor:
            executor.shutdown()
        return process.exitcode if process else None


def _start_worker(work: Callable[[Any], Any], threads: int) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which then kills its workers.
    os.environ.setdefault("OMP_NUM_THREADS", str(threads))

    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    threading.Thread(target=exit_with_parent, daemon=True).start()


def _run_job(job: object) -> Any:
    return _work(job)
