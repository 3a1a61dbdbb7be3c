"""An import that is stopped midway shows nothing, and the same command then brings it all."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

ROWS = [{"id": f"n{n}", "source": f"{n:02}" * 50_000, "output": "A."} for n in range(60)]
STOPPED = """
import os, sys
from pathlib import Path
from sciread.workflows.importing.files import import_files

def stop(done, total):
    os.kill(os.getpid(), int(sys.argv[2]))

import_files(Path(sys.argv[1]), "outputs", [Path("many.jsonl")], progress=stop, tell=print)
"""


def stopped(study, how):
    command = [sys.executable, "-c", STOPPED, study, str(how.value)]
    result = subprocess.run(
        command,
        capture_output=True,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert result.returncode == -how, result.stderr
    return result.stdout


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_import_is_hidden_and_can_be_run_again(study, how):
    study.save("many.jsonl", ROWS)
    before = study.rows("papers"), study.rows("outputs")
    told = stopped("s.db", how)
    assert ("Nothing was imported" in told) == (how == signal.SIGINT)
    assert Path("s.db").stat().st_size > 2_000_000
    assert (study.rows("papers"), study.rows("outputs")) == before
    assert "60 new papers, 60 new outputs" in study.cli("import", "outputs", "s.db", "many.jsonl").stderr


def test_ctrl_c_leaves_no_new_study_behind(desk):
    desk.save("many.jsonl", ROWS)
    stopped("new.db", signal.SIGINT)
    assert sorted(path.name for path in Path().iterdir()) == ["many.jsonl", "p.yaml"]
