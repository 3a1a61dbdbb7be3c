"""Paths, rows inside rows, lines, folders and lists of labels, at their edges."""

import json
from pathlib import Path

import pytest

from sciread.readers.formats import json_cursor

SOURCE = "Bees were counted on twelve farms. Hedges doubled their number."


def test_a_path_goes_through_keys_with_dots_and_printed_cells(desk):
    meta = {"run.v2": {"names": ["x", "y"]}, "check-2.1": 0.5}
    options = ["--map", "system=meta.run.v2.names[-1]", "--map", "scores=meta.check-2.1"]
    desk.take("outputs", [{"source": SOURCE, "output": "Bees.", "meta": meta}], *options)
    desk.take("outputs", f'source,output,meta\n{SOURCE},Bees.,"{meta}"\n', *options, study="t.db")
    for study in ("s.db", "t.db"):
        assert desk.fields("outputs", "system", study=study) == [("y",)]
        assert desk.fields("scores", "metric", "value", study=study) == [("meta.check-2.1", 0.5)]


def test_a_path_is_refused_only_if_no_row_has_it(desk):
    rows = [
        {"id": n, "source": f"Paper {n}.", "output": f"Text {n}.", "meta": {"run": {}}} for n in range(300)
    ]
    rows[-1]["meta"] = {"run": {"model": "x"}}
    told = desk.refused("outputs", rows[::-1], "--map", "system=meta.run.modle")
    assert "no row has that path. These are there: meta.run.model" in told
    assert "no row has that path" in desk.refused("outputs", rows, "--map", "system=meta.run.model.1")
    desk.take("outputs", rows, "--map", "system=meta.run.model")
    assert desk.fields("outputs", "system")[-2:] == [("",), ("x",)]


def test_a_list_of_one_long_text_gets_a_remark_and_is_not_also_the_reference(desk):
    rows = [{"source": SOURCE, "summary": ["Bees like hedges. Farms differ."]}]
    assert "--map output=summary.0" in desk.take("outputs", rows)
    desk.take("outputs", rows, "--map", "output=summary.0")
    ((claims, reference),) = desk.fields("outputs", "claims", "reference")
    assert (len(claims), reference) == (2, [])


def test_a_refusal_suggests_rows_for_a_list_of_outputs_and_a_star_for_a_list_of_sentences(desk):
    several = [
        {
            "article": SOURCE,
            "generations": [
                {"model": "x", "text": "Bees like hedges."},
                {"model": "y", "text": "Bees hate hedges."},
            ],
        }
    ]
    assert "--rows generations --map output=text --map system=model" in desk.refused("outputs", several)
    desk.take("outputs", several, "--rows", "generations", "--map", "output=text", "--map", "system=model")
    assert desk.fields("outputs", "system", "output") == [
        ("x", "Bees like hedges."),
        ("y", "Bees hate hedges."),
    ]
    split = [
        {"article": SOURCE, "summary_sentences": [{"sentence": "Bees came."}, {"sentence": "Hedges grew."}]}
    ]
    assert "--map output='summary_sentences.*.sentence'" in desk.refused("outputs", split)


def test_rows_under_a_path_are_streamed_and_keep_what_is_around_them(desk, monkeypatch):
    monkeypatch.setattr(json_cursor, "MAX_ROW_CHARS", 500)
    items = [{"id": n, "source": f"{n}. {SOURCE}", "output": f"Text {n}."} for n in range(20)]
    log = {"id": "run7", "trace": items, "eval": {"v1.0": {"samples": items}}, "model": "x"}
    desk.take("outputs", json.dumps(log), "--rows", "eval.v1.0.samples", name="log.json")
    assert desk.fields("outputs", "id", "system", "parent.id") == [(str(n), "x", "run7") for n in range(20)]


@pytest.mark.parametrize(
    "content", [[{"samples": [], "a": 1}, {"a": 2}], json.dumps({"a": [{"output": "A."}]})]
)
def test_rows_that_are_not_there(desk, content):
    assert "--rows samples leads to no rows" in desk.refused(
        "outputs", content, "--rows", "samples", name="f.json"
    )


def test_lines_stay_aligned_through_empty_outputs_and_stray_separators(desk):
    desk.save("src", "One\rpaper\u2028here.\nA second paper.\nA third paper.\n\n")
    desk.save("r1", "A.\nB.\nC.")
    desk.save("r2", "D.\n\nF.\n")
    lines = ["--lines", "source=src", "--lines", "reference=r1", "--lines", "reference=r2"]
    desk.take("outputs", '"Quoted", it says; yes\n\n{"not": "json"}\n', *lines, name="hypo")
    assert desk.fields("outputs", "output", "reference") == [
        ('"Quoted", it says; yes', ["A.", "D."]),
        ("", ["B."]),
        ('{"not": "json"}', ["C.", "F."]),
    ]
    desk.save("src", "One paper.\nA second paper.\n")
    assert "hypo has 3, src has 2" in desk.cli("import", "outputs", "s.db", "hypo", *lines, code=1).stderr


def test_lines_with_no_source_are_papers_by_number(desk):
    for system in ("x", "y"):
        Path(system).mkdir()
        desk.save(f"{system}/test.out", f"First by {system}.\nSecond by {system}.\n")
    command = ["import", "outputs", "s.db", "x/test.out", "y/test.out", "--lines", "source="]
    assert "--map system=@folder" in desk.cli(*command, code=1).stderr
    desk.cli(*command, "--map", "system=@folder")
    assert desk.fields("outputs", "paper", "system") == [("1", "x"), ("2", "x"), ("1", "y"), ("2", "y")]


def test_lines_are_not_taken_for_a_table_in_silence(desk):
    text = "Bees like hedges.\nEels leave in autumn.\n"
    assert "--lines source=FILE" in desk.refused("outputs", text + "Well, some do.\n", name="test.hypo")
    assert "was read as the header" in desk.take("outputs", text, "--map", "output=#1", name="test.hypo")


def test_a_folder_is_known_again_until_a_text_changes(desk):
    for name in ("x/2301.001.txt", "y/2301.001.md", "y/.2301.002.txt", "README.md", "x/log.csv"):
        Path("runs", name).parent.mkdir(parents=True, exist_ok=True)
        desk.save(f"runs/{name}", f"Summary\n\nIt is, in short, {name}.")
    assert "Not read: 2 other files" in desk.cli("import", "outputs", "s.db", "runs").stderr
    assert desk.fields("outputs", "paper", "system") == [("2301.001", "x"), ("2301.001", "y")]
    assert "Imported before" in desk.cli("import", "outputs", "s.db", "runs").stderr
    assert (
        "2 unchanged outputs"
        in desk.cli("import", "outputs", "s.db", "runs/x/2301.001.txt", "runs/y/2301.001.md").stderr
    )
    desk.save("runs/x/2301.001.txt", "Another text.")
    assert "1 changed output" in desk.cli("import", "outputs", "s.db", "runs").stderr
    desk.save("runs/x/2301.001.txt", b"Caf\xe9.")
    assert (
        "2301.001.txt is not in the encoding UTF-8"
        in desk.cli("import", "outputs", "s.db", "runs", code=1).stderr
    )


@pytest.mark.parametrize(
    "table", ["output\nA.\nB.\n", "Run 3\nid;output\n1;A.\n2;B.\n", "id\toutput\n1\tA.\n2\tB.\n"]
)
def test_a_txt_file_with_a_header_is_a_table(desk, table):
    desk.take("outputs", table, name="table.txt")
    assert desk.fields("outputs", "output") == [("A.",), ("B.",)]


@pytest.mark.parametrize("name", ["table.txt", "table.csv"])
def test_a_sentence_above_a_single_column_is_a_title(desk, name):
    desk.take("outputs", "These are the results of the third run.\noutput\nA.\nB.\n", name=name)
    assert desk.fields("outputs", "output") == [("A.",), ("B.",)]


def test_a_pattern_names_systems_and_a_column_for_each_system_holds_scores(desk):
    desk.take(
        "outputs", f"id,source,x_summary,y_summary\nd,{SOURCE},Bees.,Eels.\n", "--map", "output=*_summary"
    )
    desk.take("scores", "paper,x,y\nd,0.25,0.5\n", "--map", "system=@column", "--map", "metric=:bleurt")
    assert desk.fields("scores", "output", "metric", "value") == [
        ("d-summary-x", "bleurt", 0.25),
        ("d-summary-y", "bleurt", 0.5),
    ]
    assert "@column names" in desk.refused("outputs", "output\nA.\n", "--map", "system=@column")


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        ({"support": ["s", "u"]}, ["--as", "ana"], {(1, "ana", "Supported"), (2, "ana", "Unsupported")}),
        ({"support": "['s', 'u']", "rater": "ana"}, [], {(1, "ana", "Supported"), (2, "ana", "Unsupported")}),
        (
            {"support": ["s", "u"], "claim": 2},
            [],
            {(2, "rater 1", "Supported"), (2, "rater 2", "Unsupported")},
        ),
        (
            {"support": ["s", "u"], "claim": [2, 1]},
            ["--as", "ana"],
            {(2, "ana", "Supported"), (1, "ana", "Unsupported")},
        ),
        ({"clarity": [3, 3]}, ["--as", "expert"], {(None, "expert 1", "3"), (None, "expert 2", "3")}),
        ({"clarity": [3]}, ["--as", "ana"], {(None, "ana", "3")}),
        ({"clarity": [3, 4], "rater": ["ana", "ben"]}, [], {(None, "ana", "3"), (None, "ben", "4")}),
        (
            {"support": [["s", "p"], [None, "u"]], "rater": ["ana", "ben"]},
            [],
            {(1, "ana", "Supported"), (2, "ana", "Partial"), (2, "ben", "Unsupported")},
        ),
        (
            {"support": [["s", "p"], ["u"]], "claim": [2, 1]},
            [],
            {(2, "rater 1", "Supported"), (2, "rater 2", "Partial"), (1, "rater 1", "Unsupported")},
        ),
        (
            {"support": [{"ana": "s"}, {"ben": ["u"]}]},
            [],
            {(1, "ana", "Supported"), (2, "ben", "Unsupported")},
        ),
        (
            {"by": [{"v": 3, "u": "ana"}]},
            ["--map", "clarity=by.*.v", "--map", "annotator=by.*.u"],
            {(None, "ana", "3")},
        ),
    ],
)
def test_several_answers_in_a_cell(study, cells, options, expected):
    study.take("labels", [{"id": "a", **cells}], *options)
    assert set(study.fields("labels", "claim", "annotator", "value")) == expected


@pytest.mark.parametrize(
    ("cells", "fault"),
    [
        ({"support": ["s", "s", "u"]}, "3 answers in a list, but a has 2 claims"),
        ({"support": ["s"]}, "1 answer in a list, but a has 2 claims"),
        ({"clarity": [3, 4], "rater": ["ana"]}, "a list of 2 answers beside a list of 1"),
        ({"support": [["s", "p"], ["s", "u"]]}, "by claim or by rater first"),
        ({"clarity": {"value": 4, "confidence": 3}}, "Name the answer by its path"),
    ],
)
def test_a_cell_whose_answers_cannot_be_placed_is_refused(study, cells, fault):
    assert fault in study.refused("labels", [{"id": "a", **cells}])


@pytest.mark.parametrize(
    ("options", "labels", "expected"),
    [
        (["False", "True"], {"q": {"False": "False"}}, {("q", "False")}),
        (["False", "True"], {"q": {"True": "true", "False": "false"}}, {("q", "True")}),
        (["No", "Yes"], {"q": {"No": "false", "Yes": "on"}}, {("q", "Yes")}),
        (list(range(11)), {"q": {"10": "0"}}, {("q", "10")}),
        (["Bad", "Good"], {"q": {"Good": "2"}}, {("q", "Good")}),
        (list(range(11)), {"q": {"slider": "7"}, "r": {"scale_3": "3"}}, {("q", "7"), ("r", "3")}),
        (list(range(11)), {"grid": {"q": "4", "r": "3"}}, {("q", "4"), ("r", "3")}),
        (list(range(11)), {"grid": {"r": "3"}}, {("r", "3")}),
    ],
)
def test_what_potato_stores_for_each_kind_of_input(desk, options, labels, expected):
    questions = [{"name": name, "unit": "output", "options": options} for name in "qr"]
    desk.save("q.yaml", json.dumps({"questions": questions}))
    desk.take("labels", [{"instance_id": "a", "user_id": "ana", "labels": labels}], "--protocol", "q.yaml")
    assert set(desk.fields("labels", "question", "value")) == expected
