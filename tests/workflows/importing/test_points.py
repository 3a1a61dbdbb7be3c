"""Importing papers' key points, and labels on them."""

from pathlib import Path

import pytest

from sciread.store import papers, points
from sciread.workflows.importing.labels import LabelImporter
from sciread.workflows.study import connect
from tests.workflows.importing.new_kinds import POINTS

COVERED = {(1, POINTS[0], "Covered"), (2, POINTS[1], "Missing"), (3, POINTS[2], "Partly")}
ONE_LABEL = "output,point,value\np1-bart,1,Covered\n"


def covered(desk):
    return set(desk.fields("labels", "point", "point_text", "value"))


def listed(desk):
    return desk.fields("points", "text", "fixed", where=[("paper", "p1"), ("task", "summary")])


@pytest.mark.parametrize(
    "sheet",
    [
        "output,point,question,value\np1-bart,1,covered,Covered\np1-bart,2,covered,missing\n"
        "p1-bart,3,covered,Partial\n",
        'paper,system,key point,label\np1,bart,pruning keeps accuracy,Covered\n'
        'p1,bart,"It is cheap, and fast.",Missing\np1,bart,=The code is public.,Partly\n',
        "id,Point 1,Point 2,Point 3\np1-bart,Covered,Missing,Partly\n",
        [{"id": "p1-bart", "covered": ["Covered", "Missing", "Partly"]}],
    ],
)  # fmt: skip
def test_each_shape_of_sheet_gives_the_same_labels_and_fixes_their_points(kinds, sheet):
    assert listed(kinds) == [(text, False) for text in POINTS]
    kinds.take("labels", sheet, "--as", "ana")
    assert covered(kinds) == COVERED and set(kinds.fields("labels", "claim", "claim_text")) == {(None, "")}
    assert listed(kinds) == [(text, True) for text in POINTS]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("p1-gpt,4,,,covered,Covered", "p1-gpt has 3 key points, so there is no point 4"),
        ("p1-gpt,0,,,covered,Covered", "points count from 1"),
        ("p1-gpt,1,It is slow.,,covered,Covered", 'point 1 of p1-gpt is "Pruning keeps accuracy.", not'),
        ("p1-gpt,,,,covered,Covered", "--map point=COLUMN"),
        ("p1-gpt,,,1,covered,Covered", "its claim must be empty"),
        ("p1-gpt,1,,1,support,Partial", "its point must be empty"),
        ("p2-bart,1,,,covered,Covered", "p2-bart has no key points"),
    ],
)
def test_a_refused_sheet_fixes_no_points(kinds, row, message):
    sheet = f"output,point,point_text,claim,question,value\np1-bart,1,,,covered,Covered\n{row}\n"
    assert message in kinds.refused("labels", sheet)
    assert not covered(kinds) and not any(fixed for _, fixed in listed(kinds))


def test_a_passage_of_the_output_goes_with_the_point_and_is_held_to_the_output(kinds):
    def row(output):
        passage = {"field": "output", "start": 8, "end": 13, "text": "works"}
        return {"id": output, "point": 1, "covered": "Covered", "clarity": 2, "evidence": [passage]}

    assert "1 label (p1-gpt)" in kinds.take("labels", [row("p1-bart"), row("p1-gpt")])
    assert [(name, len(cited)) for name, cited in kinds.fields("labels", "question", "evidence")] == [
        ("covered", 1),
        ("clarity", 0),
    ] * 2


def test_points_that_were_fixed_otherwise_meanwhile_refuse_the_import(kinds, monkeypatch):
    def fix_others(importer, name):
        with connect(Path("s.db")) as store:
            points.fix(store, {points.PaperTask(papers.key_of(store, "p1"), "summary"): ["Another."]})

    monkeypatch.setattr(LabelImporter, "end_file", fix_others)
    assert "changed while this import ran" in kinds.refused("labels", ONE_LABEL)
    assert not covered(kinds)


def test_an_import_says_which_outputs_have_no_points_and_which_points_stay(kinds):
    assert "No key points to ask about: 1 output (p2-bart)" in kinds.told
    told = kinds.take("papers", 'id,points\np1,"- One thing.\n- Another."\np2,"[""Nets are slow.""]"\n')
    assert "key points" not in told and listed(kinds) == [("One thing.", False), ("Another.", False)]
    kinds.take("labels", ONE_LABEL)
    assert "stay as they were" in kinds.cli("import", "remove", "s.db", 2).stderr
    told = kinds.take("papers", [{"id": "p1", "ideas": ["New."]}], "--map", "points=ideas")
    assert "stay as they were, since labels name them by number: 1 paper (p1)" in told
    assert listed(kinds) == [("One thing.", True), ("Another.", True)]


def test_points_come_from_the_rows_of_outputs_and_a_likely_column_is_named(desk):
    row = {"paper": "p1", "source": "We prune.", "output": "It works.", "key_points": ["Not these."]}
    assert "--map points=key_points" in desk.take("outputs", [row])
    desk.take("outputs", [row | {"points": POINTS}])
    assert [text for text, _ in listed(desk)] == POINTS


@pytest.mark.parametrize("ending", ["jsonl", "csv"])
def test_a_column_of_points_that_are_numbers_stays_a_kept_column(desk, ending):
    desk.take("papers", "id,title,points\np1,Pruning,12\np2,Nets,7\n")
    desk.take("outputs", "id,paper,output,points\na,p1,It works.,3\n")
    desk.take("papers", [{"id": "p2", "points": POINTS}])
    for kind in ("papers", "outputs"):
        desk.cli("export", kind, "s.db", "-o", f"all-{kind}.{ending}")
        desk.cli("import", kind, "new.db", f"all-{kind}.{ending}")
    for study in ("s.db", "new.db"):
        assert desk.fields("papers", "points", study=study) == [("12",), (POINTS,)]
        assert desk.fields("outputs", "points", study=study, where=[("points", "12")]) == [("3",)]
    desk.take("scores", "id,points\na,0.5\n")
    assert desk.fields("scores", "metric") == [("points",)]


def test_ratings_alone_have_as_many_points_as_their_sheets_name(desk):
    options = ("--protocol", "coverage", "--as", "ana")
    desk.take(
        "labels",
        "paper,system,point,point_text,value\np1,x,2,It is cheap.,Covered\np1,y,1,,Missing\n",
        *options,
    )
    desk.take("labels", "paper,system,point,value\np1,z,3,Partly\n", *options, name="more.csv")
    assert listed(desk) == [("", True), ("It is cheap.", True), ("", True)]
    desk.cli("check", "s.db")


def test_contributions_that_are_found_later_leave_fixed_points_alone(desk):
    introduction = "Our contributions are: (1) We route tokens to experts. (2) We prune the idle experts."
    row = {
        "id": "p1-bart",
        "paper": "p1",
        "introduction": introduction,
        "reference": "It routes.",
        "output": "Yes.",
    }
    desk.take("outputs", [row], "--protocol", "coverage")
    desk.take("labels", ONE_LABEL)
    assert "stay as they were" in desk.cli("contributions", "s.db").stderr
    assert listed(desk) == [("It routes.", True)]


def test_a_cell_with_semicolons_is_one_point_and_the_import_says_so(kinds):
    joined = "It is fast; it is small; it is open."
    told = kinds.take("papers", f"id,points\np1,{joined}\n")
    assert "Read as one key point" in told and "1 row (row 2)" in told and '["First.", "Second."]' in told
    assert set(kinds.fields("points", "text", where=[("paper", "p1")])) == {(joined,)}
    assert "one key point" in kinds.take(
        "outputs", [{"paper": "p3", "output": "A.", "contributions": joined}]
    )
    for clear in ([joined], f"{joined}\nIt is new.", "It is fast;"):
        assert "one key point" not in kinds.take("papers", [{"id": "p1", "points": clear}])


def test_contributions_get_no_such_remark_where_no_question_is_about_points(study):
    assert "key point" not in study.take(
        "papers", [{"id": "p1", "contributions": "It is fast; it is small."}]
    )
