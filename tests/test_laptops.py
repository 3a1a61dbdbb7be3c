"""An annotator's path, from a pack to the report. It uses nothing that Windows or macOS lacks.

On Linux it runs a second time under Windows's rules.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sciread import open_study
from sciread.store import labels, schema
from tests.support.builders import label, small_study
from tests.support.driving import annotating, answers
from tests.support.windows import emulate_windows


@pytest.fixture(params=["this system", "Windows's rules"])
def study(request, tmp_path, monkeypatch):
    if request.param == "Windows's rules":
        if sys.platform != "linux":
            pytest.skip("the emulation needs /proc")
        emulate_windows(monkeypatch)
    path = tmp_path / "Müller & co #1" / "my study.db"
    path.parent.mkdir()
    made = small_study(path, paper_count=1)
    with schema.connect(path) as store:
        labels.append(
            store, [label(o, n, "ben", ["Supported", "Partial"][n - 1]) for o in made for n in (1, 2)]
        )
    return path


async def test_a_pack_is_answered_merged_backed_up_and_reported(cli, study):
    pack = study.with_name("ana.db")
    cli("pack", study, "--for", "ana", "-o", pack)
    async with annotating(pack) as user:
        await user.press(*"spsp")
        await user.sees("All done")
        await user.until(lambda: not user.session.saver.waiting)
    assert [value for _, value in answers(pack)] == ["Supported", "Partial"] * 2

    assert "4 new answers from ana" in cli("merge", study, pack).stdout
    cli("backup", study)
    (backup,) = study.parent.glob("*.backup-*.db")
    assert len(list(open_study(backup).rows("labels"))) == 8
    assert "is sound" in cli("check", study).stdout
    for _ in ("new", "in place of the first"):
        cli("report", study, "--resamples", 100, "-o", study.with_name("report.md"))
    assert "κ is 1.00" in study.with_name("report.md").read_text(encoding="utf-8")
    assert not list(study.parent.glob(".*"))


def test_a_refused_import_says_why_and_leaves_no_new_study(cli, study):
    rows, new = study.with_name("rows.csv"), study.with_name("new.db")
    rows.write_text("colour,size\nred,1\n", encoding="utf-8")
    assert "--map output=" in cli("import", "outputs", new, rows, code=1).stderr
    assert not new.exists()


def test_an_older_study_is_backed_up_and_migrated(study, tmp_path, monkeypatch):
    version = schema.format_version()
    script = tmp_path / "next.sql"
    script.write_text("CREATE TABLE later (name TEXT);\n", encoding="utf-8")
    monkeypatch.setitem(schema.MIGRATIONS, version + 1, script)
    with schema.connect(study) as store:
        assert store.value("SELECT count(*) FROM later") == 0
    assert len(list(study.parent.glob(f"*.format-{version}-*.db"))) == 1


@pytest.mark.parametrize(
    ("command", "sign"),
    [(["report", "--resamples", "100"], "κ"), (["status"], "━"), (["protocol"], "questions:\n")],
)
def test_redirected_output_is_utf8_whatever_the_code_page(tmp_path, command, sign):
    study = shutil.copy(Path(__file__).parent / "store/released/2/study.db", tmp_path / "研究.db")
    done = subprocess.run(
        [sys.executable, "-m", "sciread", command[0], study, *command[1:]],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
        capture_output=True,
    )
    assert done.returncode == 0, done.stderr
    assert sign in done.stdout.decode("utf-8")
