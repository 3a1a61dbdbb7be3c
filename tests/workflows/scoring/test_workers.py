"""Worker processes and a real Dask cluster give what one process gives, also when a worker is killed."""

import os
import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest

from sciread.records.papers import Paper
from tests.metrics.helpers import output_of, stored
from tests.support.builders import make_study


def twin_studies(tmp_path, special):
    papers = [
        Paper(f"p{n}", abstract=f"We prune {n} experts.", reference=(f"a pruned expert {n} c {n % 3}",))
        for n in range(30)
    ]
    outputs = [
        output_of(paper, special if n == 12 else f"a pruned {n % 5} c {n % 3}")
        for n, paper in enumerate(papers)
    ]
    study = make_study(tmp_path / "far.db", papers, outputs)
    return study, shutil.copy(study, tmp_path / "near.db")


def test_workers_give_the_same_scores_when_one_is_killed(tmp_path, cli, plugin):
    far, near = twin_studies(tmp_path, "DIE_ONCE a")
    cli("score", far, "--metrics", "surface,cider,shared_words", "--workers", 2)
    assert plugin.exists()
    cli("score", near, "--metrics", "surface,cider,shared_words", "--workers", 1)
    assert stored(far) == stored(near)
    assert len(stored(far)) == 150


def test_an_output_that_always_kills_its_worker_costs_only_its_batch(tmp_path, cli, plugin):
    far, _ = twin_studies(tmp_path, "ALWAYS_DIE")
    said = cli("score", far, "--metrics", "shared_words", "--workers", 2).stdout
    assert "16 outputs could not be scored: the worker that was scoring it died" in said
    assert [score.value is None for score in stored(far)] == [False] * 8 + [True] * 16 + [False] * 6


@contextmanager
def cluster(tmp_path, workers):
    """Workers with no nanny, so that a killed one stays dead."""
    from distributed import Client, LocalCluster

    with LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0", processes=True
    ) as scheduler:
        address = scheduler.scheduler_address
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--host", "127.0.0.1"]
        command += ["--no-nanny", "--no-dashboard", "--nthreads", "2", "--local-directory", tmp_path]
        command += ["--dashboard-address", "127.0.0.1:0", "--memory-limit", "0"]
        environment = {**os.environ, "OMP_NUM_THREADS": "1"}
        children = [
            subprocess.Popen(command, stderr=subprocess.DEVNULL, env=environment) for _ in range(workers)
        ]
        try:
            with Client(address) as client:
                client.wait_for_workers(workers, timeout=120)
            yield address, children
        finally:
            for child in children:
                child.kill()
                child.wait()


@pytest.mark.full
def test_a_dask_cluster_gives_the_same_scores_when_a_worker_is_killed(tmp_path, cli, plugin):
    far, near = twin_studies(tmp_path, "DIE_ONCE a")
    metrics = ("--metrics", "lexical,surface,shared_words,coverage")
    with cluster(tmp_path, 2) as (address, children):
        cli("score", far, *metrics, "--cluster", address)
        assert sorted(child.poll() is None for child in children) == [False, True]
    cli("score", near, *metrics)
    assert stored(far) == stored(near)
    assert len([score for score in stored(far) if score.value is not None]) == 30 * 13


@pytest.mark.full
def test_an_address_with_no_scheduler_is_refused(tmp_path, cli, monkeypatch):
    monkeypatch.setattr("sciread.metrics.cluster._CONNECT_SECONDS", 0.5)
    far, _ = twin_studies(tmp_path, "a")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        assert "no Dask scheduler answers" in cli("score", far, "--cluster", address, code=1).stderr
