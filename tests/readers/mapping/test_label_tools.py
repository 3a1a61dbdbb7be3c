"""Exports of Label Studio, Potato and MTurk."""

import json
from pathlib import Path

import pytest

MTURK = "HITId,Title,WorkerId,AssignmentStatus,SubmitTime,WorkTimeInSeconds,Input.doc_id,Input.model,{}\n"
WORK = "H1,Rate it,{},{},Mon May 22 07:28:09 PDT 2023,31,p1,bart,{}\n"


@pytest.fixture
def study(desk):
    return desk.with_outputs()


def result(question, **value):
    return {"from_name": question, "to_name": "text", "value": value}


def test_label_studio_json(study):
    done = [
        result("clarity", rating=4),
        result("support", start=0, end=7, text="Pruning", labels=["Supported"]),
        result("support", start=15, end=27, labels=["Partial"]),
        result("comment", text=["Fine."]),
        {"type": "relation"},
    ]
    annotations = [
        {"completed_by": {"id": 1, "email": "ana@example.org"}, "result": done, "lead_time": 9.5},
        {"completed_by": 2, "result": [result("fluent", choices=["Yes"])]},
        {"completed_by": 3, "result": [result("fluent", choices=["No"])], "was_cancelled": True},
    ]
    task = {"id": 99, "data": {"id": "a"}, "annotations": annotations, "predictions": [{"result": done}]}
    study.take(
        "labels", json.dumps([task, {"id": 100, "data": {"id": "b"}, "annotations": []}]), name="ls.json"
    )
    assert study.answers() == {
        ("a", 1, "ana@example.org", "support", "Supported"),
        ("a", 2, "ana@example.org", "support", "Partial"),
        ("a", None, "ana@example.org", "clarity", "4"),
        ("a", None, "2", "fluent", "Yes"),
    }
    assert ("Fine.", 9.5) in study.fields("labels", "note", "seconds")


@pytest.mark.parametrize(
    "content",
    [
        [
            {
                "id": 7,
                "text": "Pruning is free.",
                "annotator": 1,
                "annotation_id": 5,
                "clarity": [{"rating": 4}],
            }
        ],
        'annotation_id,annotator,clarity,id,text\n5,1,"[{""rating"": 4}]",7,Pruning is free.\n',
    ],
)
def test_label_studios_flat_exports_are_matched_by_text_not_by_its_task_number(study, content):
    study.take("labels", content)
    assert study.answers() == {("b", None, "1", "clarity", "4")}


def test_two_ticked_choices_are_two_answers(study):
    row = {"id": 7, "output": "b", "annotator": 1, "annotation_id": 5, "fluent": {"choices": ["Yes", "No"]}}
    assert 'with "No", but with "Yes"' in study.refused("labels", [row])


@pytest.mark.parametrize(
    "content",
    [
        [
            {
                "instance_id": "a",
                "user_id": "ana",
                "labels": {"claim2": {"Partial": "true"}, "clarity": {"4": "4"}},
            }
        ],
        "instance_id,user_id,claim2.Partial,clarity.1,clarity.4,x._spans\na,ana,Partial,,4,[]\n",
        json.dumps(
            {
                "user_id": "ana",
                "instance_id_to_label_to_value": {
                    "a": [
                        [{"schema": "claim2", "name": "Partial"}, "true"],
                        [{"schema": "clarity", "name": "4"}, "4"],
                    ]
                },
            }
        ),
    ],
)
def test_potato(study, content):
    study.take("labels", content)
    assert study.answers() == {("a", 2, "ana", "support", "Partial"), ("a", None, "ana", "clarity", "4")}


@pytest.mark.parametrize(
    ("columns", "cells"),
    [
        ("Answer.fluent", "Yes"),
        ("Answer.fluent.label", "Yes"),
        ("Answer.fluent.No,Answer.fluent.Yes", "false,true"),
        ("Answer.fluent.No,Answer.fluent.Yes", "0,1"),
        ("Answer.taskAnswers", '"[{""fluent"": {""No"": false, ""Yes"": true}}]"'),
    ],
)
def test_mturk_replaces_workers_and_leaves_out_rejected_work(study, columns, cells):
    work = WORK.format("A1KEPT", "Approved", cells) + WORK.format("A2GONE", "Rejected", cells)
    told = study.take("labels", MTURK.format(columns) + work)
    ((output, worker, value, time),) = study.fields("labels", "output", "annotator", "value", "time")
    assert (output, worker[:7], value, time[:16]) == ("a", "worker-", "Yes", "2023-05-22T14:28")
    assert "Left out as rejected work: 1 answer" in told
    assert "A1KEPT" not in told + Path("s.db").read_text("latin-1")


def test_work_that_was_rejected_later_is_taken_back_unless_done_again(study):
    head = MTURK.format("Answer.fluent")
    study.take("labels", head + WORK.format("A1", "Submitted", "Yes") + WORK.format("A2", "Submitted", "No"))
    later = [("A1", "Rejected", "junk"), ("A2", "Rejected", "Somewhat"), ("A2", "Approved", "No")]
    study.take("labels", head + "".join(WORK.format(*work) for work in later))
    assert study.fields("labels", "value") == [("No",)]


def test_the_tools_own_files(desk, shared):
    folder = shared / "data/exports"
    scales = [("coherence", "1, 2, 3, 4, 5"), ("sentiment", "Negative, Positive"), ("best_coh", "A, B")]
    more = "".join(
        f"  - {{name: {name}, unit: output, prompt: x, options: [{scale}]}}\n" for name, scale in scales
    )
    desk.save("q.yaml", Path("p.yaml").read_text() + more)
    found = {}
    for path in folder.iterdir():
        desk.cli("import", "labels", f"{path.name}.db", path, "--protocol", "q.yaml")
        found[path.name] = desk.answers(study=f"{path.name}.db")
    assert found["label_studio_full.json"] == {
        ("6141", None, "annotator1@example.org", "sentiment", "Positive")
    }
    assert sorted(answer[-1] for answer in found["mturk_batch.csv"]) == ["A", "A", "B"]
    assert found["potato_export.csv"] == found["potato_export.jsonl"]
    assert len(found["potato_export.csv"]) == 6 * 7
