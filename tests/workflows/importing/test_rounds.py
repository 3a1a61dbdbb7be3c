"""Rounds in exports, and in people's own sheets."""

from pathlib import Path

import pytest

from sciread.records.rounds import Round
from sciread.records.units import Place, Unit
from sciread.store import labels, outputs, protocols, rounds
from sciread.workflows.study import connect
from tests.support.builders import label

HEADER = "output,annotator,clarity"
PILOT = f"{HEADER}\na,ana,1\na,ben,3\nb,ana,4\nb,ben,4\n"


def begin(number, redo="", disputed=()):
    with connect(Path("s.db")) as store:
        rounds.put(store, Round(number, "2026-03-01", redo, protocols.current(store)))
        rounds.reopen(
            store, number, [Place(Unit(outputs.find(store, each).key), "clarity") for each in disputed]
        )


def rows(desk, *more, **options):
    return desk.fields("labels", "output", "annotator", "round", "value", *more, **options)


@pytest.fixture
def piloted(desk):
    desk.with_outputs().take("labels", PILOT, name="pilot.csv")
    return desk


@pytest.mark.parametrize("history", [False, True])
@pytest.mark.parametrize("ending", ["jsonl", "json", "csv", "tsv", "xlsx", "parquet"])
def test_each_rounds_answers_come_back_from_an_export(piloted, ending, history):
    with connect(Path("s.db")) as store:
        a, b, _ = outputs.stream(store)
        again = {"question": "clarity", "round": 2}
        labels.append(
            store,
            [
                label(a, 0, "lead", "2", "clarity", kind="adjudication"),
                label(a, 0, "ana", "2", **again, redo="disputed"),
                label(a, 0, "ana", "3", **again, redo="disputed", repeated=True),
                label(b, 0, "ben", "5", **again),
                label(b, 0, "ben", None, **again),
            ],
        )
    assert rows(piloted, "redo", "repeated", "superseded") == [
        ("a", "ana", 1, "1", "", False, True),
        ("a", "ana", 2, "3", "disputed", True, False),
        ("a", "ben", 1, "3", "", False, False),
        ("a", "lead", 1, "2", "", False, True),
        ("b", "ana", 1, "4", "", False, False),
        ("b", "ben", 1, "4", "", False, False),
    ]
    assert rows(piloted, where=[("round", "2")]) == [("a", "ana", 2, "3")]
    piloted.cli("export", "labels", "s.db", "-o", f"all.{ending}", *["--history"] * history)
    piloted.take("outputs", piloted.rows("outputs"), "--protocol", "p.yaml", study="new.db")
    assert "superseded" not in piloted.cli("import", "labels", "new.db", f"all.{ending}").stderr
    assert piloted.rows("labels", "new.db", history=history) == piloted.rows("labels", history=history)


def test_a_column_gives_each_answer_its_round_and_a_models_is_the_first(desk):
    sheet = f"{HEADER},Round\na,ana,1,1\na,ana,2,2.0\nb,ana,3,Round 2\n007,ana,4,\n"
    told = desk.with_outputs().take("labels", sheet)
    assert "1 in round 1, 2 in round 2" in told and "now in round 2" in told and "--map round=" in told
    desk.take("labels", "output,clarity,round\nb,5,2\n", "--model", "m", name="m.csv")
    desk.take("labels", "output,clarity\na,5\n", "--model", "m", name="n.csv")
    assert rows(desk) == [
        ("a", "ana", 1, "1"), ("a", "ana", 2, "2"), ("a", "m", 1, "5"), ("b", "ana", 2, "3"), ("b", "m", 1, "5"),
        ("007", "ana", 1, "4"),
    ]  # fmt: skip


@pytest.mark.parametrize("cell", ["0", "pilot", "100", "1.5"])
def test_a_column_with_anything_else_is_not_read_however_late_that_comes(desk, cell):
    sheet = f"{HEADER},round\n" + "".join(f"a,r{n},3,2\n" for n in range(250)) + f"b,ana,4,{cell}\n"
    told = desk.with_outputs().take("labels", sheet)
    assert f'row 252, "{cell}" is no round' in told and "--map round=:1" in told
    assert set(desk.fields("labels", "round")) == {(1,)}
    assert "is no round" in desk.refused("labels", sheet, "--map", "round=round")


@pytest.mark.parametrize("mapping", ["annotator=rater+round", "annotator=@repeat", "round="])
def test_a_column_that_scripts_have_used_otherwise_gives_no_round(desk, mapping):
    desk.with_outputs().take("labels", "output,rater,clarity,round\na,ana,1,1\na,ben,2,2\n", "--map", mapping)
    assert desk.fields("labels", "round") == [(1,), (1,)]


def test_a_question_that_is_named_round_keeps_its_column(desk):
    desk.save("p.yaml", "questions: [{name: round, unit: output, options: [1, 2, 3]}]")
    assert "--map in_round=" in desk.with_outputs().take("labels", "output,annotator,round\na,ana,3\n")
    desk.take("labels", "output,annotator,round\na,ana,1\n", "--map", "in_round=:2")
    assert rows(desk) == [("a", "ana", 1, "3"), ("a", "ana", 2, "1")]
    assert "2 unchanged" in desk.take("labels", desk.rows("labels"))


@pytest.mark.parametrize(("redo", "of_b"), [("disputed", ""), ("all", "all")])
def test_a_new_sheet_is_of_the_round_in_force_also_where_it_answers_as_before(piloted, redo, of_b):
    begin(2, redo, ["a"] * (redo == "disputed"))
    told = piloted.take("labels", f"{HEADER}\na,ana,3\na,ben,3\nb,ana,4\n007,ana,2\n", name="pilot.csv")
    assert "round 2, the one in force" in told
    assert rows(piloted, "redo", where=[("round", "2")]) == [
        ("a", "ana", 2, "3", redo), ("a", "ben", 2, "3", redo), ("b", "ana", 2, "4", of_b), ("007", "ana", 2, "2", ""),
    ]  # fmt: skip


def test_an_old_sheet_is_not_copied_into_a_new_round_unless_that_is_asked_for(piloted):
    before = rows(piloted)
    begin(2, "all")
    told = piloted.take("labels", PILOT + "007,ana,2\n", name="copy.csv")
    assert "--map round=:2" in told and "1 new label, 4 unchanged" in told
    assert rows(piloted) == [*before, ("007", "ana", 2, "2")]
    piloted.take("labels", PILOT, "--map", "round=:2", name="copy.csv")
    assert sorted(piloted.fields("labels", "redo", where=[("round", "2")])) == [("",), *[("all",)] * 4]


def test_an_old_sheet_with_a_correction_brings_only_that(desk):
    sheet = f"{HEADER}\n" + "".join(f"a,r{n},3\n" for n in range(20))
    desk.with_outputs().take("labels", sheet)
    begin(2)
    desk.take("labels", sheet.replace("r7,3", "r7,4"))
    assert rows(desk, where=[("round", "2")]) == [("a", "r7", 2, "4")]


def test_an_export_from_before_rounds_is_of_the_first(piloted):
    new = ("round", "redo", "repeated", "superseded")
    older = [{name: row[name] for name in row if name not in new} for row in piloted.rows("labels")]
    begin(2, "all")
    piloted.take("labels", [*older, older[0] | {"annotator": "cat", "id": "elsewhere"}])
    assert piloted.fields("labels", "round") == [(1,)] * 5


def test_taking_an_import_back_reaches_its_superseded_answers_and_no_other_round(piloted):
    piloted.take("labels", f"{HEADER}\na,ana,2\n", "--map", "round=:2")
    piloted.take("labels", f"{HEADER}\na,ana,5\n", "--map", "round=:3")
    piloted.cli("import", "remove", "s.db", 4, "--labels")
    assert ("a", "ana", 2, "2", False) in rows(piloted, "superseded")
    piloted.cli("import", "remove", "s.db", 2, "--labels")
    assert rows(piloted) == [("a", "ana", 2, "2")]


def test_a_sheet_that_is_nearly_an_earlier_rounds_under_another_name_is_pointed_out(desk):
    sheet = HEADER + "".join(f"\n{output},r{n},3" for output in "ab" for n in "abcdef")
    desk.with_outputs().take("labels", sheet, name="pilot.csv")
    begin(2, "all")
    assert "has too, 11 are the same" in desk.take("labels", sheet[:-1] + "4", name="mended.csv")
