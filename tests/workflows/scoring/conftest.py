import os

import pytest

from sciread.metrics import registry

PLUGIN = """
import os, pathlib, signal


class Shared:
    title, inputs, direction, range = "Shared words", ["reference"], "higher", (0, None)

    def score(output, reference):
        fuse = pathlib.Path(__file__).with_name("fuse")
        if "RAISE" in output and not fuse.exists():
            raise ValueError("no good")
        if "ALWAYS_DIE" in output:
            os.kill(os.getpid(), signal.SIGKILL)
        if "DIE_ONCE" in output and not fuse.exists():
            fuse.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        if "INTERRUPT" in output and not fuse.exists():
            raise KeyboardInterrupt
        if "NAN" in output:
            return float("nan")
        return len(set(output.split()) & set(reference.split())), "counted"
"""


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    """An installed package with the metric `shared_words`. Returns the file that mends its faults."""
    folder = tmp_path / "site"
    info = folder / "own_metric-1.2.dist-info"
    info.mkdir(parents=True)
    module = f"own_metric_{abs(hash(tmp_path))}"
    (folder / f"{module}.py").write_text(PLUGIN)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: own-metric\nVersion: 1.2\n")
    (info / "entry_points.txt").write_text(
        f"[sciread.metrics]\nshared_words = {module}:Shared\nbroken = {module}:Absent\nbleu = {module}:Shared\n"
    )
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    registry.find.cache_clear()
    yield folder / "fuse"
    registry.find.cache_clear()
