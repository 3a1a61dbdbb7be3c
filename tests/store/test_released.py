"""Files that a released version wrote must open whole. Add a folder for each format; never edit one.

Each folder has the demo study after scripted keys in the real app, a pack that is still out, and the rows
that the version exported. Its labels are arbitrary, and nobody's judgements. Formats 4 to 6 are the
format before, migrated, with the later settings and fields set through the store.
"""

import gzip
import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from sciread import SciReadError, open_study
from sciread.store import answer_sightings, labels
from sciread.store.schema import connect, format_version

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
    independent = 94 if "better (pair)" in status else 90
    for fact in (
        f"{independent} independent, 8 set aside, 5 review, 1 adjudication",
        "2 of 14",
        "has a pack",
    ):
        assert fact in status
    rates = open_study(study).report(resamples=100)["sample_rates"]
    assert {row["n"] for row in rates if row["system"] is None} == {2}

    cli("merge", study, folder / "pack.db")
    returned = list(open_study(study).rows("labels", where={"annotator": "model-three"}))
    assert len(returned) == 4
    assert {row["kind"] for row in returned} == {"independent", "practice"}


def test_an_adjudication_of_format_2_counts_as_a_look_at_the_answers_of_others(tmp_path):
    study = Path(shutil.copy(RELEASED / "2" / "study.db", tmp_path))
    with connect(study) as store:
        (given,) = (each for each in labels.current(store) if each.kind == "adjudication")
        assert answer_sightings.places_seen(store, given.annotator, given.output) == {given.place}
        assert {each.others_seen for each in labels.history(store)} == {"unknown"}


def test_an_old_study_that_may_not_be_written_is_read_and_left_as_it_is(tmp_path, monkeypatch):
    study = Path(shutil.copy(RELEASED / "2" / "study.db", tmp_path))
    before = study.read_bytes()
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)  # Root may write anything.
    assert len(list(open_study(study).rows("labels", history=True))) == 108
    assert open_study(study).report(resamples=20)["agreement"]
    with connect(study) as store, pytest.raises(SciReadError):
        labels.append(store, [replace(next(labels.current(store)), id="new")])
    assert list(tmp_path.iterdir()) == [study] and study.read_bytes() == before


def test_the_study_and_pack_of_the_public_release_give_the_rows_and_figures_that_they_gave(
    shared, tmp_path, cli
):
    release = shared / "data/released/d83eb42"
    study, pack = (shutil.copyfile(release / name, tmp_path / name) for name in ("study.db", "pack.db"))
    promised = json.loads((release / "promised.json").read_text(encoding="utf-8"))
    cli("merge", study, pack)
    for name, history in (("labels", False), ("history", True)):
        rows = list(open_study(study).rows("labels", history=history))
        assert old_part(rows, promised["rows"][name]) == promised["rows"][name]
    found = [row["value"] for row in open_study(study).report(resamples=20)["agreement"]]
    assert found == [row["value"] for row in promised["report"]["agreement"]]
