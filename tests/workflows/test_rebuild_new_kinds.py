"""Labels on pairs and key points, several options and free text: exported, rebuilt, checked and rescued."""

import csv
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest

from sciread.records.flags import Passage
from sciread.records.labels import EQUAL_TEXTS, Mark
from sciread.records.protocol import Question
from sciread.records.units import Unit
from sciread.store import labels, outputs, pairs, protocols, strays, team
from sciread.workflows.study import connect
from tests.support.builders import add_labels, label, vote
from tests.workflows.importing.new_kinds import POINTS, PROTOCOL, make
from tests.workflows.test_rebuild import KINDS, rebuild

VAGUE = "Vague, or unclear"
FREE_TEXTS = {"ana": '=1+1\n"Cut" it. ', "ben": "[]", "cat": "007"}


@pytest.fixture
def full(desk):
    make(
        desk, PROTOCOL.replace("better?", "better?, ties: false").replace("Off topic]", "Vague, or unclear]")
    )
    with connect(Path("s.db")) as store:
        bart, gpt, t5, *_ = outputs.stream(store)
        several = {"question": "faults", "others_seen": "yes"}
        given = [
            vote(bart, gpt, "ana", "B", wording="Which?", seconds=2.5),
            vote(bart, gpt, "ana", "A"),
            vote(gpt, bart, "ana", "NA"),
            vote(bart, t5, "ana", "A"),
            vote(gpt, t5, "ana", "Tie", shown=EQUAL_TEXTS),
            vote(gpt, t5, "ana", "NC", "why", shown=EQUAL_TEXTS),
            vote(bart, gpt, "ben", "A", "why"),
            label(bart, 0, "ana", "Covered", "covered", point=3, evidence=(Passage("output", 0, 7, "Pruning"),)),
            label(bart, 0, "ana", "Missing", "covered", point=1),
            label(bart, 0, "ana", None, "covered", point=1),
            label(bart, 1, "ana", "Partial", spans=(Mark(0, 7, "Hype"), Mark(8, 13, "A former; kind"))),
            label(bart, 0, "ana", "[]", "faults"),
            label(bart, 0, "ana", Question.value_of(["Wordy", "Vague"]), **several),
            label(gpt, 0, "ana", Question.value_of([VAGUE]), "faults"),
            label(t5, 0, "ana", "[]", "faults"),
            *(label(bart, 0, name, text, "mend") for name, text in FREE_TEXTS.items()),
        ]  # fmt: skip
        add_labels(store, given)
        known = [
            (Unit(gpt.key, point=2), "covered", "Missing"),
            (Unit(t5.key, other=bart.key), "better", "B"),
        ]
        team.put_known_answers(store, [team.KnownAnswer(*each, "See the text.") for each in known])
        pairs.add_assignments(store, "ana", {Unit(bart.key, other=gpt.key): "independent"})
    desk.take("papers", [{"id": "p1", "contributions": ["Something else."]}])
    desk.take("scores", "id,own\np1-bart,1\n")
    return desk


@pytest.mark.parametrize("ending", ["jsonl", "json", "csv", "tsv", "xlsx", "parquet"])
def test_a_rebuilt_study_has_the_same_labels_on_the_same_points(full, ending):
    if ending == "parquet":
        pytest.importorskip("pyarrow")
    told = rebuild(full, ending)
    assert "Warning" not in told and "cited passage" not in told
    for kind in (*KINDS, "points"):
        assert full.rows(kind, "new/s.db", history=True) == full.rows(kind, history=True), kind
    assert ("Covered", 3, POINTS[2]) in full.fields(
        "labels", "value", "point", "point_text", study="new/s.db"
    )
    with connect(Path("new/s.db")) as store:
        assert {answer.unit.kind for answer in team.known_answers(store)} == {"pair", "point"}
    assert "18 unchanged labels" in full.cli("import", "labels", "s.db", f"labels-export.{ending}").stderr


def test_a_sheet_has_several_options_in_words_unless_those_could_be_misread(full):
    rows = csv.DictReader(full.cli("export", "labels", "s.db", "--format", "csv").stdout.splitlines(True))
    faults = [(row["value"], row["value_before_others"]) for row in rows if row["question"] == "faults"]
    assert faults == [("Wordy; Vague", "None of these"), (f'["{VAGUE}"]', ""), ("None of these", "")]
    assert full.fields("labels", "value", where=[("value", "wordy")]) == [(["Wordy", "Vague"],)]


def test_each_kind_of_unit_fills_only_its_own_columns(full):
    new = ("claim", "claim_text", "point", "point_text", "other", "system_a", "system_b")
    filled = {(row["question"], *(name for name in new if row[name])) for row in full.rows("labels")}
    pair = ("other", "system_a", "system_b")
    assert filled == {
        ("better", *pair), ("why", *pair), ("covered", "point", "point_text"), ("support", "claim", "claim_text"),
        ("faults",), ("mend",),
    }  # fmt: skip
    assert [claim["verdict"] for claim in full.rows("outputs")[0]["claims"]] == ["Partial", None]


def test_where_takes_a_pair_only_with_both_its_outputs(full):
    where = [("system", "bart"), ("system", "gpt"), ("question", "better")]
    assert full.fields("labels", "system_a", "system_b", where=where) == [("bart", "gpt"), ("gpt", "bart")]
    assert "selects only one output" in full.cli("export", "labels", "s.db", "--where", "system=gpt").stderr


def test_points_that_came_with_outputs_go_with_them(full):
    for kind in ("papers", "outputs"):
        full.cli("export", kind, "s.db", "-o", f"all-{kind}.jsonl")
        full.cli("import", kind, "new.db", f"all-{kind}.jsonl")
    full.cli("import", "remove", "new.db", 2)
    full.take("outputs", [{"paper": "p1", "output": "Anew."}], study="new.db")
    assert full.fields("points", "text", "fixed", study="new.db") == [("Something else.", False)]


def test_a_rescue_keeps_points_and_pairs(full):
    full.cli("check", "s.db", "--rescue", "saved.db")
    assert "is sound" in full.cli("check", "saved.db").stdout
    assert full.rows("labels", "saved.db", history=True) == full.rows("labels", history=True)
    with connect(Path("saved.db")) as store:
        assert len(pairs.assigned_to(store, "ana")) == 1 and len(team.known_answers(store)) == 2


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        ("DELETE FROM fixed_points", "labels of a key point that the paper does not have: 3"),
        ("""UPDATE fixed_points SET texts = '["One."]'""", "a key point that the paper does not have: 1"),
        ("UPDATE fixed_points SET texts = '['", "lists of key points that cannot be read: 1"),
        ("DELETE FROM output_rows WHERE id = 'p1-t5'", "other output is missing or has been replaced: 3"),
        ("UPDATE output_rows SET task = 'tldr' WHERE id = 'p1-t5'", "two outputs of one paper and task: 3"),
    ],
)
def test_check_finds_labels_that_have_lost_their_unit(full, damage, fault):
    with closing(sqlite3.connect("s.db")) as file, file:
        file.execute(damage)
    assert fault in full.cli("check", "s.db", code=1).stdout


def test_check_names_the_unit_of_a_stray(full):
    with connect(Path("s.db")) as store:
        for each in (
            each for each in labels.current(store, "ana") if each.value in ("B", "NA", "Covered", "[]")
        ):
            asked = protocols.current(store).question(each.question)
            strays.keep(
                store, strays.GivenAnswer(replace(each, output="gone"), asked, "old", other_id="p1-bart")
            )
    told = full.cli("check", "s.db").stderr
    assert (
        "old and p1-bart, better: NA" in told and "old, point 3, covered" in told and "None of these" in told
    )
