import json

import pytest

import sciread
from tests.support.invented import lists


@pytest.fixture
def path(invent):
    return invent(papers=4).rate("ana", "ben", claims=True).score("m").save()


def test_the_public_names():
    assert sorted(sciread.__all__) == ["SciReadError", "Study", "open_study"]
    assert [name for name in dir(sciread.Study) if not name.startswith("_")] == ["report", "rows"]


@pytest.mark.parametrize(("kind", "size"), [("papers", 4), ("outputs", 12), ("labels", 72), ("scores", 12)])
def test_rows_are_what_export_writes(cli, path, kind, size):
    exported = [
        json.loads(line) for line in cli("export", kind, path, "--format", "jsonl").stdout.splitlines()
    ]
    assert list(sciread.open_study(str(path)).rows(kind)) == exported
    assert len(exported) == size


def test_rows_can_be_narrowed(path):
    found = sciread.open_study(path).rows("outputs", where={"system": "good", "venue": "ACL"})
    assert [each["id"] for each in found] == ["p000-summary-good", "p002-summary-good"]


def test_the_report_is_what_the_command_writes_and_changes_nothing(cli, path):
    before = path.read_bytes()
    found = sciread.open_study(path).report(by="venue", consensus="majority", resamples=100, seed=3)
    assert found == lists(
        cli, path, "--by", "venue", "--consensus", "majority", "--resamples", 100, "--seed", 3
    )
    assert path.read_bytes() == before


def test_a_half_read_stream_does_not_lock_the_study(cli, path, tmp_path):
    rows = sciread.open_study(path).rows("labels")
    next(rows)
    (tmp_path / "scores.csv").write_text("output,metric,value\np000-summary-good,late,1\n")
    cli("import", "scores", path, tmp_path / "scores.csv")
    assert len(list(rows)) == 71


def test_refusals_are_sciread_errors(path, tmp_path):
    study = sciread.open_study(path)
    (tmp_path / "notes.txt").write_text("Not a study.")
    for call, message in (
        (lambda: sciread.open_study(tmp_path / "absent.db"), "absent.db"),
        (lambda: sciread.open_study(tmp_path / "notes.txt"), "notes.txt"),
        (lambda: study.rows("claims"), "It has papers"),
        (lambda: study.report(consensus="median"), "majority"),
        (lambda: study.report(by="colour"), "no such field"),
    ):
        with pytest.raises(sciread.SciReadError, match=message):
            call()
    assert not (tmp_path / "absent.db").exists()
