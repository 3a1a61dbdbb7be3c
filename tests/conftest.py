import gc
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from sciread.platform.processes import cores

pytest_plugins = [
    "tests.support.chat_servers",
    "tests.support.desk",
    "tests.support.invented",
    "tests.support.papers",
]

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_xdist_auto_num_workers(config):
    """Two workers a core where no model is loaded, since many tests wait for a screen or the disk."""
    return min(2 * cores(), 16) if "not full" in config.option.markexpr else None


def pytest_collection_finish():
    gc.freeze()  # Or every full collection would go through all the modules and tests again.


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data, which is not part of the project."""
    if not SHARED.is_dir():
        pytest.skip("the public data in ../shared is absent")
    return SHARED


@pytest.fixture(autouse=True)
def private_state(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
    monkeypatch.delenv("SCIREAD_ANNOTATOR", raising=False)


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run a command in this process. Fails the test unless it exits with `code`."""
    from sciread.cli import main

    def run(*arguments, code=0):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["sciread", *map(os.fspath, map(str, arguments))])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        assert (stop.value.code or 0) == code, out + err
        return subprocess.CompletedProcess(arguments, code, out, err)

    return run


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "Chromium is not on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, timeout=180_000)
