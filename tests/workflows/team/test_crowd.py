"""Many processes in one file, some of them killed at random."""

import json
import random
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import pytest

from benchmarks.load import SCIREAD, write_outputs
from tests.support.builders import small_study
from tests.workflows.team.conftest import log, query

WRITER = Path(__file__).with_name("writer.py")


class Job:
    """A command that is started again whenever it is killed. All its runs print into the same two files."""

    def __init__(self, folder, name, *command):
        self.command, self.kills = [str(word) for word in command], 0
        self.out, self.err = folder / f"{name}.out", folder / f"{name}.err"
        self.start()

    def start(self):
        with self.out.open("ab") as out, self.err.open("ab") as err:
            self.process = subprocess.Popen(self.command, stdout=out, stderr=err)

    def stop(self):
        self.process.kill()
        return self.process.wait()

    def kill(self):
        self.kills += self.stop() == -9
        self.start()

    @property
    def running(self):
        return self.process.poll() is None

    @property
    def printed(self):
        return self.out.read_text().split()


def count(study, table):
    while True:
        try:
            return query(study, f"SELECT count(*) FROM {table}")[0][0]
        except sqlite3.OperationalError as error:
            assert "locked" in str(error)


@pytest.mark.parametrize(
    ("people", "each", "imported", "kills"),
    [(3, 40, 0, 1), pytest.param(8, 500, 20_000, 3, marks=pytest.mark.full)],
)
def test_no_acknowledged_label_is_lost_or_doubled(tmp_path, cli, people, each, imported, kills):
    study, rng = tmp_path / "study.db", random.Random(0)
    small_study(study, paper_count=each // 2)
    file = write_outputs(tmp_path / "more.jsonl", imported, "more")
    pause = 0.03 if imported else 0.01
    writers = [
        Job(tmp_path, f"w{n}", sys.executable, WRITER, study, f"w{n}", each, pause) for n in range(people)
    ]
    # Each writer dies some moments after these of its answers, so that a slow machine kills as many.
    kill_after = {job: sorted(rng.sample(range(1, each * 3 // 4), kills)) for job in writers}
    jobs = list(writers)
    if imported:
        importer = Job(tmp_path, "import", *SCIREAD, "import", "outputs", study, file)
        reporter = Job(tmp_path, "report", *SCIREAD, "status", study)
        jobs += [importer, reporter]
    try:
        deadline, reported = time.monotonic() + 900, False
        while any(job.running for job in jobs):
            assert time.monotonic() < deadline
            time.sleep(rng.uniform(0, 0.04))
            for job in writers:
                if kill_after[job] and len(job.printed) >= kill_after[job][0]:
                    kill_after[job].pop(0)
                    job.kill()
            if imported:
                assert count(study, "outputs") in (each, each + imported)
                if not importer.kills and count(study, "output_rows") > each + imported // 10:
                    importer.kill()
                    assert any(job.running for job in writers)
                if not reported and not reporter.running and len(writers[0].printed) > each // 10:
                    reporter, reported = (
                        Job(tmp_path, "json", *SCIREAD, "report", study, "--format", "json"),
                        True,
                    )
                    jobs.append(reporter)
    finally:
        for job in jobs:
            job.stop()

    assert [job.err.read_text() for job in jobs if job.process.returncode] == []
    assert not any("locked" in job.err.read_text() for job in jobs)
    assert sum(job.kills for job in writers) >= people * kills // 2
    stored = Counter(entry for (entry,) in query(study, "SELECT id FROM label_log"))
    acknowledged = [entry for job in writers for entry in job.printed]
    assert len(acknowledged) >= people * (each - kills)
    assert all(stored[entry] == 1 for entry in acknowledged)
    assert len({(entry.annotator, entry.output) for entry in log(study)}) == stored.total() == people * each
    assert query(study, "PRAGMA integrity_check") == [("ok",)]
    assert count(study, "outputs") == count(study, "output_rows") == each + imported
    assert "is sound" in cli("check", study).stdout
    if imported:
        assert importer.kills == 1
        assert json.loads(reporter.out.read_text())["agreement"]
