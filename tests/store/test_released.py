"""Files that a released version wrote must open whole. Add a folder for each format; never edit one.

Each folder has the demo study after scripted keys in the real app, a pack that is still out, and the rows
that the version exported. Its labels are arbitrary, and nobody's judgements.
"""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from sciread import open_study
from sciread.store.schema import format_version

RELEASED = Path(__file__).with_name("released")


@pytest.fixture(params=sorted(path.name for path in RELEASED.iterdir()))
def folder(request, tmp_path):
    return shutil.copytree(RELEASED / request.param, tmp_path / "released")


def test_the_current_format_has_its_files():
    assert (RELEASED / str(format_version()) / "study.db").is_file()


def old_part(new, old):
    """A later version may add fields, at any depth."""
    if isinstance(old, dict):
        return {key: old_part(new[key], value) for key, value in old.items()}
    if isinstance(old, list):
        return [old_part(*pair) for pair in zip(new, old, strict=True)]
    return new


def test_every_row_is_as_it_was(folder):
    for name, kinds in json.loads(gzip.decompress((folder / "rows.json.gz").read_bytes())).items():
        study = open_study(folder / name)
        for kind, rows in kinds.items():
            found = study.rows(kind, history=kind == "labels")
            assert old_part(list(found), rows) == rows


def test_the_team_and_the_sample_go_on_where_they_were(folder, cli):
    study = folder / "study.db"
    assert "is sound" in cli("check", study).stdout
    status = cli("status", study).stdout
    for fact in ("90 independent, 8 set aside, 5 review, 1 adjudication", "2 of 14", "has a pack"):
        assert fact in status
    rates = open_study(study).report(resamples=100)["sample_rates"]
    assert {row["n"] for row in rates if row["system"] is None} == {2}

    cli("merge", study, folder / "pack.db")
    returned = list(open_study(study).rows("labels", where={"annotator": "model-three"}))
    assert len(returned) == 4
    assert {row["kind"] for row in returned} == {"independent", "practice"}
