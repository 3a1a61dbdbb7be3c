"""Every field of a label comes back from wherever it is kept. A new field of `Label` is drawn here by its type."""

import json
import tempfile
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import get_type_hints

import pytest
from hypothesis import find, given, settings
from hypothesis import strategies as st

from sciread import open_study
from sciread.records.flags import Passage
from sciread.records.labels import ERROR_KINDS, MAX_ROUND, SLOT_FIELDS, Label, Mark
from sciread.store import label_codec, labels, team
from sciread.store import settings as study_settings
from sciread.workflows.annotating.rescue import rescue_folder
from sciread.workflows.annotating.saver import LabelSaver
from sciread.workflows.importing.files import import_files
from sciread.workflows.study import connect
from sciread.workflows.team.merge import merge
from sciread.workflows.team.pack import pack
from tests.support.builders import label, small_study
from tests.support.driving import saved

TYPES = get_type_hints(Label)


def any_label(**given):
    """`st.builds` would leave a field with a default at that default."""
    numbers = {"claim": st.integers(0, 999), "point": st.integers(0, 999), "revision": st.integers(1, 999)}
    numbers["round"] = st.integers(1, MAX_ROUND)
    numbers["seconds"] = st.none() | st.floats(0, 1e6)
    numbers |= dict.fromkeys(["related_papers", "related_abstracts"], st.none() | st.integers(0, 999))
    return st.builds(Label, **{name: st.from_type(kind) for name, kind in TYPES.items()} | numbers | given)


def valid_label(output, **more):
    """One that `output` and the support protocol allow."""
    mark = st.builds(Mark, st.integers(0, 3), st.integers(3, 9), st.sampled_from(ERROR_KINDS))
    field = st.sampled_from(["title", "abstract", "source", "related[2].abstract"])
    passage = st.builds(Passage, field, st.integers(0, 3), st.integers(4, 99), st.text(min_size=1))
    return any_label(
        output=st.just(output.key),
        claim=st.integers(1, 2),
        point=st.just(0),
        other=st.just(""),
        annotator=st.just("ana"),
        question=st.just("support"),
        value=st.sampled_from(["Supported", "Partial", "NA"]),
        spans=st.lists(mark, max_size=2).map(tuple),
        evidence=st.lists(passage, max_size=2).map(tuple),
        id=st.uuids().map(str),
        time=st.datetimes().map(lambda time: time.isoformat(timespec="milliseconds") + "+00:00"),
        **more,
    )


def typed(entry):
    """True equals 1 and a Mark a plain tuple, so equality alone would hide a wrong type."""
    return repr(entry)


@given(any_label())
def test_the_codec_goes_by_name_and_not_by_position(entry):
    stored = json.loads(json.dumps(label_codec.encode(entry)))
    assert typed(label_codec.decode_fields(dict(reversed(stored.items())))) == typed(entry)


def test_a_field_that_an_older_rescue_file_lacks_gets_its_default():
    entry = Label("key", 1, "ana", "support", "Partial")
    older = {name: value for name, value in asdict(entry).items() if name not in ("spans", "scores_seen")}
    assert label_codec.decode_fields(older) == entry


@settings(max_examples=15)
@given(st.data())
def test_every_field_survives_the_log_a_pack_and_a_merge(data):
    with tempfile.TemporaryDirectory() as folder:
        study, packed = Path(folder, "study.db"), Path(folder, "pack.db")
        first, second = small_study(study, paper_count=1)
        own_kind = st.sampled_from(team.ASSIGNED_KINDS)
        sent, returned = (data.draw(valid_label(output, kind=own_kind)) for output in (first, second))
        with connect(study) as store:
            labels.append(store, [sent])
            assert typed(labels.of_slot(store, sent.slot)) == typed([sent])
            assert typed(labels.of_outputs(store, [first.key])) == typed([sent])
        pack(study, "ana", packed)
        assert typed(saved(packed)) == typed([sent])
        with connect(packed) as store:
            labels.append(store, [returned])
        merge(study, [packed])
        assert typed(saved(study, history=True)) == typed([sent, returned])


@settings(max_examples=15)
@given(st.data())
def test_every_field_survives_an_export_and_its_import(data):
    with tempfile.TemporaryDirectory() as folder:
        study, other, rows = (Path(folder, name) for name in ("study.db", "other.db", "labels.jsonl"))
        entry = data.draw(valid_label(small_study(study, paper_count=1)[0]))
        twin = small_study(other, paper_count=1)[0]
        with connect(study) as store:
            labels.append(store, [entry])
        (row,) = open_study(study).rows("labels")
        assert row.keys() >= TYPES.keys()
        rows.write_text(json.dumps(row), encoding="utf-8")
        import_files(other, "labels", [rows], tell=lambda line: None)
        of_model = {"round": 1, "redo": ""} if entry.kind == "model" else {}
        assert typed(saved(other)) == typed([replace(entry, output=twin.key, **of_model)])


@pytest.mark.parametrize("write", [label_codec.encode, asdict], ids=["today's", "format 2's"])
def test_a_rescue_file_is_taken_up_whole(tmp_path, write):
    output = small_study(tmp_path / "s.db")[0]
    entry = label(output, 1, "ana", "Partial", spans=(Mark(0, 4, "number"),), note="½", seconds=1.5)
    with connect(tmp_path / "s.db") as store:
        key = study_settings.get(store, "key")
    rescue_folder(key).mkdir(parents=True)
    (rescue_folder(key) / "waiting.jsonl").write_text(json.dumps(write(entry)) + "\n")
    LabelSaver(tmp_path / "s.db", key, "ana").close()
    assert typed(saved(tmp_path / "s.db")) == typed([entry])


@pytest.mark.parametrize("name", [field.name for field in fields(Label) if field.name != "id"])
def test_the_study_and_the_slot_agree_on_which_fields_tell_answers_apart(tmp_path, name):
    first, second, *_ = small_study(tmp_path / "s.db")
    entry = label(first, 1, "ana", "Supported")
    value = find(st.from_type(TYPES[name]), lambda value: bool(value) and value != getattr(entry, name))
    other = replace(entry, id="other", **{name: second.key if name == "output" else value})
    with connect(tmp_path / "s.db") as store:
        labels.append(store, [entry, other])
        counting = list(labels.of_every_round(store))
    assert len(counting) == len({entry.slot, other.slot}) == (2 if name in SLOT_FIELDS else 1)
