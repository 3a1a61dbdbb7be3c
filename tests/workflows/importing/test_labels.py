"""`import labels` and `import scores` from sheets."""

import json
from pathlib import Path

import pytest

from sciread.store import labels, outputs
from sciread.workflows.study import connect
from tests.support.builders import label

HEAD = "output,claim,annotator,question,value\n"
CLARITY = {("a", None, "ana", "clarity", "4"), ("a", None, "ben", "clarity", "2")}
SUPPORT = {("a", 1, "ana", "support", "Supported"), ("a", 2, "ana", "support", "Partial")}


@pytest.mark.parametrize(
    ("sheet", "options", "expected"),
    [
        (HEAD + "a,,ana,Clarity,4.0\nA ,,ben,clarity, 2\nb,,ana,clarity,\n", [], CLARITY),
        ("Ratings, May\n\nItem;Rater;How clear is it?\na;ana;4\na;ben;2,0\n", [], CLARITY),
        ("id,question,ana,ben\na,clarity,4,2\n", [], CLARITY),
        ("id,ana,ben\na,4,2\n", [], CLARITY),
        ("id,x,y\na,4,2\n", ["--map", "clarity:ana=x", "--map", "clarity:ben=#3"], CLARITY),
        ("paper,model,judge,rating\np1,BART,ana,4\np1,bart,ben,2\n", [], CLARITY),
        (
            "id,output,rater,clarity\na,Pruning works; it is cheap.,ana,4\na,Pruning works; it is cheap.,ben,2\n",
            [],
            CLARITY,
        ),
        (
            "summary,rater,clarity\nPruning works. It is cheap.,ana,4\npruning works.  It is cheap.,ben,2\n",
            [],
            CLARITY,
        ),
        (HEAD + "a,1.0,ana,support,supported\na,2,Ana,support,Partially supported\n", [], SUPPORT),
        ("id,claim,label\na,Pruning works.,s\na,It is cheap.,p\n", ["--as", "ana"], SUPPORT),
        ("id,claim 1,Claim 2\na,Supported,Partial\n", ["--as", "ana"], SUPPORT),
        (
            "id,x,y\na,2,1\n",
            ["--as", "ana", "--map", "support=x,y", "--answer", "2=Supported", "--answer", "1=Partial"],
            SUPPORT,
        ),
    ],
)
def test_each_shape_of_sheet_gives_the_same_labels(study, sheet, options, expected):
    study.take("labels", sheet, *options)
    assert study.answers() == expected


def test_every_bad_row_is_named_and_nothing_goes_in(study):
    told = study.refused(
        "labels",
        "output,claim,annotator,question,value,claim_text\n"
        "a,1,ana,support,Supported,\nzz,1,ana,support,Supported,\n7,1,ana,support,Supported,\n"
        "a,,ana,style,4,\na,,ana,clarity,6,\na,1,ana,support,Partial,\na,3,ana,support,Partial,\n"
        "a,0,ana,support,Partial,\na,2,ana,support,Partial,It is dear.\na,2,ana,clarity,4,\nb,,,clarity,4,\n",
    )
    for fault in [
        'row 3: the study has no output "zz"',
        'row 4: the study has no output "7", but it has "007"',
        'row 5: the protocol has no question "style"',
        'row 6: "6" is not an option of clarity',
        'row 7: ana answers support for claim 1 of a with "Partial", but with "Supported" in row 2',
        "row 8: a has 2 claims",
        "row 9: claims count from 1",
        'row 10: claim 2 of a is "It is cheap."',
        "row 11: clarity is asked of a whole output",
        "row 12: it names no annotator",
    ]:
        assert fault in told
    assert study.rows("labels", history=True) == []


@pytest.mark.parametrize(
    ("sheet", "fault"),
    [
        ("id,ana,ben\na,4,2\nb,4,OK\n007,3,3\n", 'row 3: "OK" is not an option'),
        ("id,clarity A,clarity B\na,4,2\n", "no column is known to hold answers"),
        ("id,system,clarity\na,gpt,4\n", 'no output of it is by the system "gpt"'),
        ("paper,clarity\np1,4\n", "it fits several outputs, by the systems"),
        ("id,support\na,Supported\n", "needs the number or the words of a claim"),
    ],
)
def test_a_doubtful_sheet_is_refused(study, sheet, fault):
    assert fault in study.refused("labels", sheet, "--as", "ana")


def test_a_changed_sheet_appends_and_an_unchanged_one_does_not(study):
    for value in "4424":
        study.take("labels", f"{HEAD}a,,ana,clarity,{value}\n")
    study.take("labels", f"{HEAD}a,,ana,clarity,4\na,,ana,clarity,4\n", name="copy.csv")
    assert study.fields("labels", "value", "revision", history=True) == [("4", 1), ("2", 2), ("4", 3)]


def test_an_old_sheet_does_not_undo_a_correction_made_on_screen(study):
    study.take("labels", HEAD + "a,1,ana,support,Supported\n")
    with connect(Path("s.db")) as store:
        labels.append(store, [label(outputs.find(store, "a"), 1, "ana", "Partial", wording="Is it?")])
    assert "Left as corrected" in study.take(
        "labels", HEAD + "a,1,ana,support,Supported\nb,1,ana,support,NC\n"
    )
    assert study.answers() == {("a", 1, "ana", "support", "Partial"), ("b", 1, "ana", "support", "NC")}


def test_two_unnamed_sheets_are_not_taken_for_one_person(study):
    files = [study.save("ana.csv", "id,clarity\na,4\n"), study.save("ben.csv", "id,clarity\na,2\n")]
    assert "annotator=@file" in study.cli("import", "labels", "s.db", *files, code=1).stderr
    study.cli("import", "labels", "s.db", *files, "--map", "annotator=@file")
    assert study.answers() == CLARITY
    study.take("labels", "id,clarity\nb,4\n", name="one.csv")
    assert "your login name" in study.refused("labels", "id,clarity\nb,2\n", name="two.csv")


def test_a_sheet_is_read_again_once_the_protocol_has_its_other_question(study):
    assert "Not read: depth" in study.take("labels", "id,rater,clarity,depth\na,ana,4,2\n")
    study.save(
        "q.yaml", Path("p.yaml").read_text() + "  - {name: depth, unit: output, prompt: D, options: [1, 2]}"
    )
    study.take("labels", "id,rater,clarity,depth\na,ana,4,2\n", "--protocol", "q.yaml")
    assert ("a", None, "ana", "depth", "2") in study.answers()


def test_a_sheet_of_ratings_alone_gives_a_report_in_two_commands(desk):
    from sklearn.metrics import cohen_kappa_score

    ana, ben = "1223344551", "1233244552"
    sheet = "item,ana,ben\n" + "".join(
        f"i{n},{a},{b}\n" for n, (a, b) in enumerate(zip(ana, ben, strict=True))
    )
    assert "--protocol" in desk.refused("labels", sheet)
    assert not Path("s.db").exists()
    desk.take("labels", sheet, "--protocol", "p.yaml")
    assert desk.fields("outputs", "id", "paper", "output")[0] == ("i0", "i0", "")
    assert kappas(desk.cli)["clarity"] == pytest.approx(cohen_kappa_score(list(ana), list(ben)))


def test_ratings_of_claims_make_claims_and_a_second_sheet_may_add_more(desk):
    desk.take("labels", "output,paper,claim,value\nx,p,2,Partial\n", "--protocol", "support", "--as", "ana")
    second = "output,paper,claim,value\nx,p,3,Partial\ny,p,1,Supported\n"
    assert "--protocol again" in desk.refused("labels", second, "--as", "ben")
    desk.take("labels", second, "--protocol", "support", "--as", "ben")
    assert [(row["paper"], len(row["claims"])) for row in desk.rows("outputs")] == [("p", 3), ("p", 1)]


def kappas(cli):
    report = json.loads(cli("report", "s.db", "--format", "json", "--resamples", 200).stdout)
    return pairwise_kappas(report)


def pairwise_kappas(report):
    rows = [row for row in report["agreement"] if row["statistic"] == "cohen_kappa" and row["annotators"]]
    return {row["question"]: row["value"] for row in rows}


def test_the_untouched_cochrane_sheets_give_the_expected_kappas(desk, shared):
    folder = shared / "data/cochrane"
    command = [
        "import",
        "labels",
        "s.db",
        *sorted((folder / "as_saved").iterdir()),
        "--protocol",
        folder / "protocol.yaml",
    ]
    command += ["--map", "paper=ReviewID", "--map", "system=ExpID", "--map", "annotator=@file"]
    suggested = "--map fluency=#5 --map population=#6 --map intervention=#7 --map outcome=#8"
    assert suggested in desk.cli(*command, code=1).stderr
    command += suggested.split()
    assert "--answer 'Other / uncertain (please comment)=OPTION'" in desk.cli(*command, code=1).stderr
    desk.cli(*command, "--answer", "Other / uncertain (please comment)=NA")
    expected = pairwise_kappas(json.loads((folder / "expected.json").read_text()))
    assert kappas(desk.cli) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    "content",
    [
        "output,metric,value\na,bleurt,0.455\nb,BLEURT,1.25\n",
        "output\tmetric\tvalue\na\tbleurt\t0,455\nb\tbleurt\t1,250\n",
        "id;bleurt;year\na;0.455;2020\nb;1.250;2020\n",
        "paper,model,bleurt\np1,bart,0.455\np1,gpt,1.25\np2,bart,\n",
        [{"id": "a", "scores": {"bleurt": 0.455}}, {"id": "b", "scores": {"bleurt": 1.25}}],
    ],
)
def test_each_shape_of_scores(study, content):
    study.take("scores", content, "--map", "direction=:lower")
    assert study.fields("scores", "output", "metric", "value", "direction") == [
        ("a", "bleurt", 0.455, "lower"),
        ("b", "bleurt", 1.25, "lower"),
    ]


def test_a_column_of_scores_is_not_passed_over_for_how_its_numbers_are_written(study):
    study.take("scores", 'id,ppl,f1\na,"1,234.5",4.5E-01\n')
    assert study.fields("scores", "metric", "value") == [("ppl", 1234.5), ("f1", 0.45)]
    assert '"45%" is not a number' in study.refused("scores", "id,ppl,f1\nb,2,45%\n")


def test_a_missing_score_is_never_zero_and_a_bad_one_is_refused(study):
    told = study.refused("scores", "output,metric,value\na,m,1\na,m,2\nb,m,high\n")
    assert "row 3: row 2 has another value" in told
    assert 'row 4: column value: "high" is not a number' in told
    study.take("scores", "output,metric,value\na,m,NaN\n")
    assert study.fields("scores", "value") == [(None,)]


def test_what_a_spreadsheet_computed_is_neither_an_annotator_nor_an_output(desk):
    sheet = ",batch,ana,ben,Median,final\ni1,1,4,2,3,4\ni2,2,5,nan,5,5\n"
    assert 'row 4: "Mean" looks like a total' in desk.refused(
        "labels", sheet + "Mean,,4,2,,\n", "--protocol", "p.yaml"
    )
    assert "Not read: batch, Median, final" in desk.take("labels", sheet, "--protocol", "p.yaml")
    assert desk.fields("labels", "output", "annotator", "value") == [
        ("i1", "ana", "4"),
        ("i1", "ben", "2"),
        ("i2", "ana", "5"),
    ]


def test_two_sheets_of_ratings_meet_however_each_spells_the_ids(desk):
    desk.take("labels", "id,clarity\nItem 1,4\n2,3\n", "--protocol", "p.yaml", "--as", "ana")
    told = desk.take("labels", "id,clarity\nitem 1,4\n2.0,5\n", "--protocol", "p.yaml", "--as", "ben")
    assert "item 1 as Item 1, 2.0 as 2" in told
    assert desk.fields("labels", "output") == [("Item 1",), ("Item 1",), ("2",), ("2",)]


def test_a_sheet_joins_the_person_whom_the_work_was_assigned_to(study):
    study.cli("assign", "s.db", "--annotators", "ana,ben")
    study.take("labels", "id,rater,clarity\na,Ana,4\na,ben.,2\n")
    assert study.answers() == CLARITY
