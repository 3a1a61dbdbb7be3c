import multiprocessing
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from sciread.errors import SciReadError
from sciread.platform.processes import map_in_workers


def work(job):
    if job == "die":
        os._exit(7)
    if job == "refuse":
        raise SciReadError("refused")
    if job == "hang":
        print(os.getpid(), flush=True)
        time.sleep(600)
    return job * 2


def test_a_job_that_kills_its_worker_costs_no_other_its_result():
    results = map_in_workers(work, [1, "die", 2, 3, "die", 4], 2, lambda job, code: (job, code))
    assert list(results) == [2, ("die", 7), 4, 6, ("die", 7), 8]


def test_an_error_reaches_the_caller_and_ends_a_busy_worker():
    before = multiprocessing.active_children()
    with pytest.raises(SciReadError, match="refused"):
        list(map_in_workers(work, ["refuse", "hang"], 2, print))
    assert multiprocessing.active_children() == before


class InterruptsTheWorkersStart:
    def __reduce__(self):
        return interrupt_and_give_work, ()


def interrupt_and_give_work():
    signal.raise_signal(signal.SIGINT)
    return work


def test_ctrl_c_while_a_worker_starts_is_left_to_the_parent(capfd):
    assert list(map_in_workers(InterruptsTheWorkersStart(), [1], 1, lambda job, code: "died")) == [2]
    assert "Traceback" not in capfd.readouterr().err


def test_jobs_are_taken_only_a_few_ahead():
    jobs = iter(range(1000))
    results = map_in_workers(work, jobs, 2, print, ahead=2)
    assert next(results) == 0
    results.close()
    assert next(jobs) <= 5


def test_a_worker_ends_when_its_parent_is_killed():
    script = f"from {__name__} import *; list(map_in_workers(work, ['hang'], 1, print))"
    with subprocess.Popen(
        [sys.executable, "-c", script], stdout=subprocess.PIPE, cwd=Path(__file__).parents[2]
    ) as parent:
        assert int(parent.stdout.readline()) != parent.pid
        parent.kill()
        assert parent.communicate(timeout=60)[0] == b""  # The pipe closes only when the worker has gone too.
