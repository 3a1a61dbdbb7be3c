"""The package as a stranger gets it: in a clean environment, outside the checkout, with no torch."""

import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from benchmarks.terminal import Terminal
from sciread.platform.processes import cores

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
FORMATS = {"txt": "κ", "md": "|", "tex": "\\toprule", "html": "<svg", "csv": "cohen", "json": "cohen"}


def run(*command, folder=None):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-6000:]
    return done.stdout


def environment(folder):
    run(sys.executable, "-m", "venv", folder)
    return folder / "bin"


def test_every_subpackage_is_listed():
    found = {
        ".".join(["sciread", *path.parent.relative_to(ROOT).parts]).replace("sciread.sciread", "sciread")
        for top in ("sciread", "screens", "store")
        for path in (ROOT / top).rglob("__init__.py")
    }
    assert found <= set(PROJECT["tool"]["setuptools"]["packages"])


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return environment(tmp_path_factory.mktemp("clean"))


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    """Built from a copy, since what an earlier build left in the checkout would hide a missing file."""
    folder = tmp_path_factory.mktemp("built") / "sciread"
    left_out = shutil.ignore_patterns(".*", "*.egg-info", "__pycache__", "build", "dist", "*.db")
    shutil.copytree(ROOT, folder, symlinks=True, ignore=left_out)
    git = ("git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.org")
    for step in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
        run(*git, *step)
    run(sys.executable, "-m", "build", folder)
    (wheel,), (sdist,) = folder.glob("dist/*.whl"), folder.glob("dist/*.tar.gz")
    return {"wheel": wheel, "sdist": sdist, "git": f"git+{folder.as_uri()}"}


@pytest.mark.install
@pytest.mark.parametrize("kind", ["wheel", "sdist", "git"])
def test_the_demo_the_main_job_and_every_format_work(clean, sources, kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(clean / "pip", "uninstall", "-y", "sciread")
    run(clean / "pip", "install", sources[kind])
    assert "torch" not in run(clean / "pip", "freeze")
    Path("outputs.csv").write_text("source,output\nIt costs 1.2 points.,It is cheap. It costs 2.1 points.\n")
    for arguments, keys in ((["demo"], "spuss43" * 3), (["annotate", "outputs.csv"], "su")):
        with Terminal([clean / "sciread", *arguments]) as terminal:
            terminal.wait_for("claim 1 of")
            terminal.press(f"{keys}q")
            assert terminal.stop(None) == 0, terminal.written
    assert '"Unsupported"' in run(clean / "sciread", "export", "labels", "outputs.db")
    for suffix, sign in FORMATS.items():
        run(clean / "sciread", "report", "demo.db", "--resamples", "100", "-o", f"report.{suffix}")
        assert sign in Path(f"report.{suffix}").read_text(encoding="utf-8")


@pytest.mark.install
def test_the_tests_pass_with_the_oldest_dependencies_allowed(sources, tmp_path):
    project = PROJECT["project"]
    declared = [*project["dependencies"], *project["optional-dependencies"]["parquet"]]
    assert all(">=" in each for each in declared)
    oldest = environment(tmp_path / "oldest")
    pinned = (each.split(",")[0].replace(">=", "==") for each in declared)
    run(oldest / "pip", "install", f"{sources['wheel']}[dev]", *pinned)
    run(
        oldest / "pytest",
        "-q",
        "-n",
        str(cores()),
        "--dist",
        "worksteal",
        "-m",
        "not full and not install",
        folder=ROOT,
    )
