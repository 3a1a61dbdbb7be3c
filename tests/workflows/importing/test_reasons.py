"""A label's cited passages and its note of truth in the paper, out of a study and into another."""

import json
from dataclasses import replace

import pytest

from sciread import open_study
from sciread.records.flags import Passage
from sciread.store import labels
from sciread.workflows.study import connect
from tests.support.builders import label, small_study
from tests.support.driving import saved

CITED = Passage("abstract", 0, 17, "We prune model 1.")
ODD = Passage("related[0].abstract", 3, 20, '=1+1, "½"\n\t<r>\\n ')


@pytest.fixture
def study(tmp_path):
    first = small_study(tmp_path / "s.db")[0]
    given = [
        label(first, 1, "ana", "Unsupported", evidence=(CITED, ODD), true_in_paper=True),
        label(first, 2, "ana", None, evidence=(CITED,)),
        label(first, 1, "ben", None, true_in_paper=True),
        label(first, 2, "ben", "Supported"),
    ]
    with connect(tmp_path / "s.db") as store:
        labels.append(store, given)
    return tmp_path / "s.db"


@pytest.fixture
def bring(cli, tmp_path):
    def run(study, *rows, code=0):
        (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
        done = cli("import", "labels", study, tmp_path / "rows.jsonl", code=code)
        return done.stdout + done.stderr

    return run


def reasons(study):
    return [(row["evidence"], row["true_in_paper"]) for row in open_study(study).rows("labels")]


@pytest.mark.parametrize("suffix", ["jsonl", "json", "csv", "tsv", "xlsx", "parquet"])
def test_every_format_reads_back(cli, study, tmp_path, suffix):
    if suffix == "parquet":
        pytest.importorskip("pyarrow")
    other, file = tmp_path / "other.db", tmp_path / f"labels.{suffix}"
    twin = small_study(other)[0]
    cli("export", "labels", study, "-o", file)
    done = cli("import", "labels", other, file)
    assert set(saved(other)) == {replace(each, output=twin.key) for each in saved(study)}
    assert len(saved(other)) == 4 and "not at its place" in done.stdout + done.stderr
    cli("import", "labels", study, file)
    assert len(saved(study, history=True)) == 4


def test_the_columns_keep_their_place(study):
    for history in (False, True):
        assert list(next(open_study(study).rows("labels", history=history)))[-12:-9] == [
            "evidence",
            "true_in_paper",
            "paper_at_hand",
        ]


def test_a_sheet_that_lacks_them_keeps_them_and_an_edited_export_changes_them(study, bring):
    row, before = next(open_study(study).rows("labels")), reasons(study)
    bring(study, {name: row[name] for name in ("output", "claim", "annotator")} | {"value": "Partial"})
    assert reasons(study) == before and len(saved(study, history=True)) == 5
    row = next(open_study(study).rows("labels"))
    said = bring(study, row | {"evidence": [CITED._asdict()], "true_in_paper": False})
    assert reasons(study)[0] == ([CITED._asdict()], False) and "not at its place" not in said


@pytest.mark.parametrize("more", [{}, {"id": "x", "revision": 1}])
@pytest.mark.parametrize("text", ["See page 3.", ["A sentence."], "['cut short", [{"page": 3}]])
def test_another_sheets_column_of_that_name_is_not_read(tmp_path, bring, text, more):
    first = small_study(study := tmp_path / "s.db")[0]
    row = {"output": first.id, "claim": 1, "annotator": "ana", "value": "Partial", "evidence": text}
    bring(study, row | more)
    bring(study, row | {"claim": 2, "true_in_paper": "perhaps"})
    assert reasons(study) == [([], False)] * 2


def test_another_sheet_may_give_them_as_an_export_does(tmp_path, bring):
    first = small_study(study := tmp_path / "s.db")[0]
    row = {"output": first.id, "claim": 1, "annotator": "ana", "value": "Partial"}
    bring(study, row | {"evidence": [CITED._asdict()], "true_in_paper": "yes"})
    assert reasons(study) == [([CITED._asdict()], True)]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"field": "key"}, "not title, abstract, source"),
        ({"start": -1}, "a start from 0"),
        ({"end": 0}, "a later end"),
        ({"end": None}, "a later end"),
        ({"text": ""}, "no text"),
    ],
)
def test_a_passage_that_cannot_be_one_is_refused(study, bring, fault, message):
    row, before = next(open_study(study).rows("labels")), saved(study, history=True)
    assert message in bring(study, row | {"evidence": [CITED._asdict() | fault]}, code=1)
    assert saved(study, history=True) == before
