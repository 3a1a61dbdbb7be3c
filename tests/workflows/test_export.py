import csv
import io
import json
from dataclasses import replace
from pathlib import Path

import openpyxl
import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sciread.readers.formats.opening import FileOptions, open_table
from sciread.records.flags import Flag, Passage, Reason
from sciread.records.labels import Mark
from sciread.records.outputs import Output, Span
from sciread.records.papers import Page, Paper, Section, Work
from sciread.records.scores import Measure, Score
from sciread.reports.sheets import WRITERS
from sciread.store import flags, outputs, scores, team
from sciread.workflows.study import connect
from tests.support.builders import label, listed, make_study
from tests.support.desk import OUTPUTS

KINDS = ("papers", "outputs", "labels", "scores")
AWKWARD = [
    "=1+1",
    "-2 points",
    "'=quoted",
    "@x\r\ny\x1b[0m",
    "_x000D_",
    "<r>x</r>",
    "['a' 'b']",
    " 😀\u2028 ",
    "007",
]


@pytest.fixture
def study(desk):
    return desk.with_outputs()


@pytest.fixture
def full(desk):
    paper = Paper(
        "1e5", title="=T", authors=("Lee, Ana",), abstract='["not", "a list"]', source="1 Intro\n\nWe prune.",
        contributions=("- One\nline",), reference=("R.", "S."), year=2024, submitted="2023-09-28", era="post-llm",
        related=(Work("W", "A.", ("Bo Wu",), 2020, "12", "raw", False),), sections=(Section("1 Intro", 0),),
        pages=(Page(1, 0),), doubts=("odd",), extra={"text": "kept", "summary": "kept too"},
    )  # fmt: skip
    made = [Output(f"o{n}", paper.key, text, (Span(0, 2),), f"s{n % 2}") for n, text in enumerate(AWKWARD)]
    made += [
        listed(paper, ["One. Two.", "+Three"], "S1", "contributions", copy_of="contributions"),
        Output("empty", paper.key, "", (), reference=("Own.",), extra={"document": "kept", "model": "m"}),
        Output("heading", paper.key, "# Only a heading", (), inputs=("title",), generation={"seed": 1}),
    ]
    first = label(made[0], 1, "ana", "Partial", note="=note", spans=(Mark(0, 1, "number"),), seconds=1.234)
    given_labels = [
        replace(first, id="first", value="Supported"),
        replace(first, wording="Is it?", shown="full text", scores_seen="yes"),
        label(made[0], 1, "ana", "Unsupported", kind="review"),
        label(made[1], 1, "ana", "Partial"),
        label(made[1], 1, "ana", None),
        label(made[2], 1, "ana", None, note="Only a note."),
        label(made[2], 0, "Ana", "4", "clarity"),
        label(made[2], 1, "spam", "NA"),
    ]
    make_study(Path("s.db"), [paper], made, given_labels, "p.yaml")
    with connect(Path("s.db")) as store:
        team.decide(store, "aside:spam", True)
        scores.declare(store, [Measure("m", "v1", "M", "lower", 0, 1, ("reference",))])
        scores.put(store, [Score(made[0].key, "m", 0.1 + 0.2, "v1", "", "hash", 0.5)])
        scores.put(
            store, [Score(made[1].key, "m", None, "v1", "no reference"), Score(made[1].key, "own", -1.0)]
        )
    return desk


@pytest.mark.parametrize("ending", WRITERS)
def test_an_export_reads_back_unchanged_into_a_new_study_and_changes_nothing_in_its_own(full, ending):
    before = {kind: full.rows(kind, history=True) for kind in KINDS}
    for kind in KINDS:
        file = f"{kind}.{ending}"
        full.cli("export", kind, "s.db", "-o", file, *["--history"] * (kind == "labels"))
        full.cli("import", kind, "new.db", file, *["--protocol", "p.yaml"] * (kind == "outputs"))
        told = full.cli("import", kind, "s.db", file).stderr
        assert " new " not in told and " changed " not in told
    assert {kind: full.rows(kind, "new.db", history=True) for kind in KINDS} == before


def test_a_real_study_gives_the_same_report_after_a_round_trip(desk, shared):
    folder = shared / "data/table6"
    protocol = ["--protocol", folder / "protocol.yaml"]
    desk.cli("import", "outputs", "s.db", folder / "outputs.jsonl", *protocol)
    desk.cli("import", "labels", "s.db", folder / "labels.csv")
    desk.take("scores", "id,m\n" + "".join(f"p{n:02},{n * 7 % 11 / 3}\n" for n in range(1, 51)))
    for kind in KINDS:
        exported = desk.cli("export", kind, "s.db").stdout
        desk.take(kind, exported, *protocol * (kind == "outputs"), name="x.jsonl", study="new.db")
    old, new = (
        json.loads(desk.cli("report", s, "--format", "json", "--resamples", 200).stdout)
        for s in ("s.db", "new.db")
    )
    for name in ("agreement", "labels", "correlations", "systems"):
        assert old[name] == new[name] != []


@settings(max_examples=15)
@given(st.lists(st.text(st.characters(codec="utf-8"), min_size=1, max_size=20), min_size=1, max_size=8))
@pytest.mark.parametrize("ending", ["csv", "tsv", "xlsx", "jsonl"])
def test_any_text_survives_a_sheet(tmp_path, ending, texts):
    rows = [{"id": f"r{n}", "output": text} for n, text in enumerate(texts)]
    with (path := tmp_path / f"a.{ending}").open("wb") as file:
        WRITERS[ending](file, {"id": object, "output": object}, rows)
    table = open_table(path, lambda name: name in ("id", "output"), FileOptions())
    assert [row.cells for row in table.rows()] == rows


def test_no_cell_is_a_formula(full):
    cells = [
        cell
        for row in csv.reader(io.StringIO(full.cli("export", "outputs", "s.db", "--format", "csv").stdout))
        for cell in row
    ]
    assert "'=1+1" in cells
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]
    full.cli("export", "outputs", "s.db", "-o", "a.xlsx")
    types = {cell.value: cell.data_type for row in openpyxl.load_workbook("a.xlsx").active for cell in row}
    assert types["=1+1"] == "s"


def test_the_answers_that_count_and_where(full):
    assert full.fields("labels", "output", "annotator", "value", "kind") == [
        ("o0", "ana", "Partial", "independent"),
        ("o0", "ana", "Unsupported", "review"),
        ("o2", "Ana", "4", "independent"),
        ("o2", "ana", None, "independent"),
    ]
    result = full.cli("export", "labels", "s.db", "--where", "kind=review", "--where", "system=s0")
    assert [json.loads(line)["value"] for line in result.stdout.splitlines()] == ["Unsupported"]
    assert "Left out as set aside: spam" in result.stderr
    assert full.cli("export", "labels", "s.db", "--where", "sytem=s0", "--format", "csv", code=1).stdout == ""


@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_an_exported_output_carries_its_verdict(study, form):
    def verdicts():
        text = study.cli("export", "outputs", "s.db", "--format", form).stdout
        rows = csv.DictReader(io.StringIO(text)) if form == "csv" else map(json.loads, text.splitlines())
        return [row["verdict"] for row in rows]

    head = "output,claim,annotator,value,kind\n"
    study.take("labels", head + "a,1,ana,Supported,\nb,1,ana,Supported,\n")
    assert verdicts() == ["partly reviewed", "supported", "not reviewed"]
    study.take("labels", head + "a,2,ana,Partial,\nb,1,ben,Unsupported,review\n")
    assert verdicts() == ["partial", "unsupported", "not reviewed"]


def test_a_jsonl_row_is_one_line_for_any_reader():
    file, row = io.BytesIO(), {"output": "a\x85b\u2028c\u2029é", "score": 0.1 + 0.2, "small": 1e-7}
    WRITERS["jsonl"](file, {}, [row])
    assert list(map(json.loads, file.getvalue().decode().splitlines())) == [row]


def test_an_edited_export_is_a_new_answer_and_a_copied_row_is_not_lost(full):
    row = full.rows("labels")[0]
    assert "Keep one" in full.refused("labels", [row, row | {"value": "Supported"}])
    for name in ("edited.jsonl", "again.jsonl"):
        full.take("labels", [row | {"value": "Unsupported"}, row | {"annotator": "ben"}], name=name)
    found = full.fields(
        "labels", "annotator", "value", where=[("id", "o0"), ("kind", "independent")], history=True
    )
    assert found == [("ana", "Supported"), ("ana", "Partial"), ("ana", "Unsupported"), ("ben", "Partial")]


def test_flags(study):
    with connect(Path("s.db")) as store:
        key = outputs.find(store, "a").key
        flag = Flag(
            key, 2, 0.9, True, (Reason("number", "Not there."),), (Passage("source", 0, 9, "We prune."),)
        )
        flags.put(store, [Flag(key, 1, 0.1, False), flag])
    assert study.fields(
        "flags", "output", "claim", "text", "risk", "reasons", "evidence", where=[("flagged", "true")]
    ) == [
        (
            "a",
            2,
            "It is cheap.",
            0.9,
            ["Not there."],
            [{"field": "source", "start": 0, "end": 9, "text": "We prune."}],
        )
    ]


def test_a_refused_export_leaves_the_target_as_it_was(study):
    study.take("papers", [{"id": "long", "source": "x" * 40_000}])
    study.save("papers.xlsx", "earlier")
    files, content = set(Path().iterdir()), Path("s.db").read_bytes()
    assert (
        "The source of long (row 4)"
        in study.cli("export", "papers", "s.db", "-o", "papers.xlsx", code=1).stderr
    )
    assert "is a study" in study.cli("export", "papers", "s.db", "-o", "s.db", code=1).stderr
    assert (set(Path().iterdir()), Path("s.db").read_bytes()) == (files, content)
    assert Path("papers.xlsx").read_text() == "earlier"


def test_cant_tell_survives_a_trip_through_pandas(study):
    study.take("labels", "output,claim,annotator,value\na,1,ana,NA\na,2,ana,Partial\n")
    before = study.answers()
    study.cli("export", "labels", "s.db", "-o", "mine.csv")
    pandas.read_csv("mine.csv").to_csv("mine.csv", index=False)
    assert "keep_default_na=False" in study.cli("import", "labels", "s.db", "mine.csv").stderr
    assert study.answers() == before and len(before) == 2
    study.take("outputs", OUTPUTS, "--protocol", "p.yaml", study="new.db")
    assert "with an empty value: 1 row" in study.cli("import", "labels", "new.db", "mine.csv").stderr


def test_a_file_that_was_imported_is_not_written_over_with_something_else(study):
    study.take("labels", "output,claim,annotator,value\na,1,ana,Partial\n")
    before = Path("labels.csv").read_text()
    for command in (["export", "scores"], ["report"], ["corpus"]):
        assert "would be lost" in study.cli(*command, "s.db", "-o", "labels.csv", code=1).stderr
    assert Path("labels.csv").read_text() == before
    study.cli("export", "labels", "s.db", "-o", "labels.csv")


def test_outputs_can_be_chosen_by_verdict_and_each_claim_has_its_own(study):
    study.take("labels", "output,claim,annotator,value\na,2,ana,Partial\n")
    (row,) = study.rows("outputs", where=[("verdict", "Partly reviewed")])
    assert [claim["verdict"] for claim in row["claims"]] == [None, "Partial"]
