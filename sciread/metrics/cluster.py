"""Running jobs on a Dask cluster. Results come back in order."""

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from typing import Any

from sciread.errors import MissingExtraError, SciReadError
from sciread.metrics import jobs
from sciread.metrics.choices import MetricChoice
from sciread.metrics.jobs import ScoreJob
from sciread.records.scores import Score

_CONNECT_SECONDS = 10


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


def _run_pickled(choices: tuple[Any, ...], job: bytes) -> list[Score]:
    return jobs.run(choices, pickle.loads(job))


def run(
    choices: Sequence[MetricChoice], todo: Iterable[ScoreJob], client: Any, notify: Callable[[str], None]
) -> Iterator[list[Score]]:
    """Run the jobs on the cluster, and yield the scores of each in turn.

    The scheduler gives a lost worker's job to another, and gives up on one that keeps killing them.
    """
    from distributed import KilledWorker

    # A task, unlike scattered data, is computed again if the worker that held it dies.
    shared = client.submit(pickle.loads, pickle.dumps(tuple(choices)), pure=False)
    sent: deque[tuple[ScoreJob, Any]] = deque()

    def wait_for_oldest() -> list[Score]:
        job, future = sent.popleft()
        notified = False
        while True:
            try:
                scores: list[Score] = future.result(timeout=5)
            except TimeoutError:
                if not notified and not client.nthreads():
                    notify(f"The cluster has no workers. Waiting for: dask worker {client.scheduler.address}")
                    notified = True
            except KilledWorker:
                return jobs.scores_of_lost_job(choices, job)
            else:
                return scores

    def must_collect() -> bool:
        """Whether the oldest job is done, or enough are queued to keep every thread of the cluster busy."""
        _, oldest = sent[0]
        return bool(oldest.done()) or len(sent) > 2 * sum(client.nthreads().values()) + 2

    try:
        for job in todo:
            sent.append((job, client.submit(_run_pickled, shared, pickle.dumps(job), pure=False)))
            while sent and must_collect():
                yield wait_for_oldest()
        while sent:
            yield wait_for_oldest()
    except (CancelledError, OSError) as error:
        raise SciReadError("The Dask scheduler went away. Run the command again to go on.") from error
    except ImportError as error:
        raise SciReadError(f"A Dask worker lacks a package ({error}). Install sciread there.") from error
