"""`import outputs` and `import papers`."""

from pathlib import Path

import pytest

from sciread.records.scores import Measure, Score
from sciread.store import ledger, outputs, protocols, scores
from sciread.workflows.study import connect
from tests.support.desk import OUTPUTS

LABEL = "output,claim,annotator,question,value\na,1,ana,support,Supported\n"
PROSE = "Nets prune their own weights."


def test_usual_names_are_recognised_and_told(desk):
    told = desk.take(
        "outputs", "Doc ID,Model,Full Text,Prediction,temp\nd1,t5,We prune.,It works. Well done.,0.7\n"
    )
    assert "output = Prediction" in told
    assert "Kept for --by and --where: temp" in told
    (row,) = desk.rows("outputs")
    assert (row["id"], row["system"], row["temp"]) == ("d1-summary-t5", "t5", "0.7")
    assert [claim["text"] for claim in row["claims"]] == ["It works.", "Well done."]
    assert desk.fields("papers", "id", "source") == [("d1", "We prune.")]


def test_a_fields_own_name_wins_and_two_usual_names_need_a_choice(desk):
    desk.take("outputs", [{"output": "A.", "prediction": "B.", "system": "s", "model": "m", "source": "S."}])
    assert desk.fields("outputs", "output", "system", "prediction", "model") == [("A.", "s", "B.", "m")]
    told = desk.refused("outputs", [{"prediction": "A.", "response": "B."}], study="t.db")
    assert "--map output=prediction or --map output=response" in told
    assert "more than one column" in desk.refused("outputs", "output,output\nA.,B.\n", study="t.db")
    assert not Path("t.db").exists()


def test_hugging_face_summary_is_the_reference_and_id_the_document(desk):
    row = {"id": "d1", "document": "We prune.", "summary": "Gold."}
    assert "--map output=summary or --map output=mine" in desk.refused("outputs", [row | {"mine": PROSE}])
    desk.take("outputs", [row | {"mine": PROSE}], "--map", "output=mine")
    assert desk.fields("outputs", "paper", "output", "reference") == [("d1", PROSE, ["Gold."])]
    desk.take("outputs", [row | {"output": "Mine."}], study="t.db")
    assert desk.fields("outputs", "id", "reference", study="t.db") == [("d1", ["Gold."])]
    desk.take("outputs", [row], study="u.db")
    assert desk.fields("outputs", "output", "reference", "copy_of", study="u.db") == [
        ("Gold.", [], "reference")
    ]


def test_an_unknown_column_of_prose_is_not_passed_over_when_there_is_no_source(desk):
    assert "--map source=story" in desk.refused("outputs", [{"story": PROSE, "output": "A."}])
    assert "No source to check against" in desk.take(
        "outputs", [{"story": PROSE, "output": "A."}], "--map", "source="
    )


def test_map_joins_cuts_and_sets(desk):
    rows = [{"meta": {"doc": "x/d1"}, "model": "t5", "strategy": "few", "abstract": "S.", "output": "A."}]
    options = ["system=model+strategy", "paper=meta.doc[2:]", "task=:Introduction"]
    desk.take("outputs", rows, *(word for option in options for word in ("--map", option)))
    assert desk.fields("outputs", "id", "strategy") == [("d1-introduction-t5-few", "few")]
    assert "#2 model" in desk.refused("outputs", rows, "--map", "system=modle")
    assert "no such field" in desk.refused("outputs", rows, "--map", "sytem=model")


def test_a_column_for_each_system(desk):
    desk.take(
        "outputs",
        "id,abstract,tldr,bart\nd1,We prune.,Gold.,Mine.\n",
        "--map",
        "output:human=tldr",
        "--map",
        "output=bart",
    )
    assert desk.fields("outputs", "id", "output", "copy_of") == [
        ("d1-tldr-human", "Gold.", "tldr"),
        ("d1-tldr-bart", "Mine.", ""),
    ]
    assert desk.fields("papers", "tldr") == [("Gold.",)]


def test_rows_with_one_source_are_one_paper_and_samples_are_numbered(desk):
    rows = [{"source": source, "system": system, "output": "Same."} for source, system in ["Sa", "SA", "Ta"]]
    assert "Taken as the same system" in desk.take("outputs", rows)
    (first, one), (second, same), (_, other) = desk.fields("outputs", "id", "paper")
    assert (second, same) == (f"{first}-2", one)
    assert other != one


def test_sci_zoom_columns(desk):
    row = {
        "id": "x1", "venue": "ICLR", "year": 2024, "type": "poster", "title": "T", "abstract": "A.", "tldr": None,
        "keywords": ["k"], "authors": ["Ana Lee"], "full_text": "Full.", "accepted": False,
        "contributions": ["One. Two.", "Three."], "contrib_source": "llm", "era": "Post-LLM",
    }  # fmt: skip
    desk.take("papers", [row])
    names = ("source", "tldr", "era", "accepted", "contrib_source")
    assert desk.fields("papers", *names) == [("Full.", "", "post-llm", False, "llm")]
    desk.take("outputs", [row], "--map", "output=contributions")
    assert desk.fields("outputs", "paper", "task", "output", "copy_of") == [
        ("x1", "contributions", ["One. Two.", "Three."], "contributions")
    ]


def test_lists_in_cells_keep_their_items_apart(desk):
    desk.take(
        "outputs",
        "id,abstract,authors,reference,output\n"
        '1,S.,"Ana Lee, Bo Wu","[\'R one.\' \'R two.\']","[\'It is A. Or B.\'\n ""It\'s C.""]"\n'
        '2,T.,"Lee, Ana; Wu, Bo",[1] is cited.,[1] shows it [2]\n',
    )
    assert desk.fields("outputs", "output", "reference") == [
        (["It is A. Or B.", "It's C."], ["R one.", "R two."]),
        ("[1] shows it [2]", ["[1] is cited."]),
    ]
    assert desk.fields("papers", "authors") == [(["Ana Lee", "Bo Wu"],), (["Lee, Ana", "Wu, Bo"],)]


def test_an_empty_output_is_kept_but_a_missing_one_or_a_remark_is_refused(desk):
    assert "line 2: it has no output" in desk.refused("outputs", [OUTPUTS[0], {"id": "x", "source": "S."}])
    assert "row 3: only its first" in desk.refused("outputs", "id,source,output\n1,S.,A.\nMade in May,,\n")
    assert "Kept though empty: 2 outputs" in desk.take(
        "outputs", [{"id": 1, "output": ""}, {"id": 2, "output": None}]
    )
    assert desk.fields("outputs", "id", "claims") == [("1", []), ("2", [])]


@pytest.mark.parametrize("spill", [False, True])
def test_a_late_fault_leaves_nothing_and_names_both_rows(study, monkeypatch, spill):
    if spill:
        monkeypatch.setattr(ledger, "_MAX_MEMORY_BYTES", 2000)
    before = study.rows("papers"), study.rows("outputs")
    rows = [{"id": f"n{n}", "paper": f"q{n}", "source": f"{n}" * 50_000, "output": "A."} for n in range(40)]
    told = study.refused(
        "outputs", [*rows, rows[0] | {"output": "B."}, rows[1] | {"id": "z", "source": "X."}]
    )
    assert "line 41: line 1 has another output with the id n0" in told
    assert "line 42: paper q1 has another source in line 2" in told
    assert (study.rows("papers"), study.rows("outputs")) == before
    assert "40 new outputs" in study.take("outputs", rows)


def test_importing_again_changes_nothing(study):
    before = Path("s.db").read_bytes()
    assert "Imported before" in study.take("outputs", OUTPUTS)
    assert Path("s.db").read_bytes() == before
    rows = study.rows("outputs")
    assert "s.db: 2 unchanged papers, 3 unchanged outputs" in study.take(
        "outputs", OUTPUTS, name="copy.jsonl"
    )
    assert study.rows("outputs") == rows


def test_text_under_a_label_is_never_changed_but_more_can_be_said_about_it(study):
    study.take("labels", LABEL)
    assert "line 1: new text for a, which has labels" in study.refused(
        "outputs", [OUTPUTS[0] | {"output": "New."}]
    )
    assert "new claims" in study.refused(
        "outputs", [OUTPUTS[0] | {"output": ["Pruning works. It is cheap."]}]
    )
    with connect(Path("s.db")) as store:
        scores.declare(store, [Measure("rouge1", "v1", reads=("reference",))])
        scores.put(store, [Score(outputs.find(store, "a").key, "rouge1", None, "v1", "no reference")])
    study.take("outputs", [OUTPUTS[0] | {"reference": "Gold.", "seed": 3}])
    assert study.fields("outputs", "reference", "seed", where=[("id", "a")]) == [(["Gold."], 3)]
    assert study.answers() == {("a", 1, "ana", "support", "Supported")}
    assert study.rows("scores") == []


def test_a_mistaken_import_is_removed_and_what_it_replaced_comes_back(study):
    before = study.rows("papers"), study.rows("outputs")
    mistake = [OUTPUTS[1] | {"output": "Oops.", "source": "Other."}, {"id": "x", "output": "X."}]
    assert "Replaced by new text: 1 output (b)" in study.take("outputs", mistake, name="oops.jsonl")
    assert "oops.jsonl: 1 new paper, 1 new output" in study.cli("import", "list", "s.db").stdout
    study.cli("import", "remove", "s.db", 2)
    assert (study.rows("papers"), study.rows("outputs")) == before
    study.take("labels", LABEL)
    assert "has labels" in study.cli("import", "remove", "s.db", 1, code=1).stderr
    assert "1 new output" in study.take("outputs", mistake, name="oops.jsonl")


def test_the_protocol_follows_the_first_outputs_that_stay(desk):
    desk.take("outputs", OUTPUTS)
    desk.cli("import", "remove", "s.db", 1)
    desk.take("outputs", OUTPUTS, "--map", "task=:introduction")
    desk.take("outputs", [{"id": "t", "task": "tldr", "output": "A."}])
    with connect(Path("s.db")) as store:
        assert protocols.current(store).name == "introduction"


def test_papers_may_come_after_their_outputs_and_empty_fields_erase_nothing(desk):
    desk.take("outputs", [{"paper": 7, "title": "T", "output": "A."}])
    desk.take("papers", "id,title,abstract,submitted\n7,,We prune.,05/11/2022\n8,U,,24/03/2021\n")
    assert desk.fields("papers", "id", "title", "abstract", "submitted")[0] == (
        "7",
        "T",
        "We prune.",
        "2022-11-05",
    )


def test_files_of_two_unnamed_systems_do_not_overwrite_each_other(desk):
    files = [
        desk.save(f"{name}.jsonl", [{"source": "S.", "output": f"By {name}."}]) for name in ("t5", "gpt")
    ]
    assert "--map system=@file" in desk.cli("import", "outputs", "s.db", *files, code=1).stderr
    desk.cli("import", "outputs", "s.db", *files, "--map", "system=@file")
    assert desk.fields("outputs", "system") == [("t5",), ("gpt",)]


def test_a_file_given_in_place_of_the_study_is_left_alone(desk):
    content = Path(desk.save("a.jsonl", OUTPUTS)).read_bytes()
    assert "not a sciread study" in desk.refused("outputs", OUTPUTS, study="a.jsonl")
    assert Path("a.jsonl").read_bytes() == content


def test_documents_are_read_and_a_bad_one_does_not_stop_the_rest(desk, shared):
    folder = shared / "data/services/grobid_s2orc"
    assert "No paper could be read" in desk.refused("papers", "<a>", name="bad.xml")
    assert not Path("s.db").exists()
    assert "bad.xml: not read" in desk.cli("import", "papers", "s.db", folder, "bad.xml").stderr
    assert desk.fields("papers", "id") == [("2020.acl-main.207",), ("N18-3011",)]
    assert "s.db: 2 unchanged papers" in desk.cli("import", "papers", "s.db", folder).stderr


def test_papers_suggest_the_step_that_is_due(desk):
    assert "Next: sciread import outputs" in desk.take("papers", [{"id": "p1", "title": "T"}])
    desk.take("outputs", OUTPUTS)
    assert "Next: sciread annotate" in desk.take("papers", [{"id": "p2", "title": "U"}])


def test_a_total_under_the_table_is_no_output(desk):
    sheet = "id,source,output,bleu\nmean,We prune.,,0.5\nb,We prune.,It works.,0.25\n"
    assert 'row 4: it starts with "Total"' in desk.refused("outputs", sheet + "Total,,,0.75\n")
    assert "--map scores=bleu" in desk.take("outputs", sheet)


def test_an_unnamed_index_gives_the_ids_unless_it_counts_rows(desk):
    desk.take("outputs", '{"output": {"x": "A.", "y": "B."}, "paper": {"x": "p", "y": "q"}}', name="a.json")
    desk.take("outputs", ",output,paper\n5,C.,r\n")
    assert desk.fields("outputs", "id") == [("x",), ("y",), ("r-summary",)]


def test_an_overlong_output_is_refused_and_a_wrong_file_is_not_read_to_its_end(desk):
    assert "more than 1,000,000 characters" in desk.refused("outputs", [{"output": "a" * 1_000_001}])
    told = desk.refused("outputs", [{"output": "A.", "year": "soon"}] * 1_100)
    assert "and 1,000 more" in told
    assert "more faults after these" in told


def test_an_import_whose_outputs_are_out_in_a_pack_is_not_removed(study):
    study.cli("assign", "s.db", "--annotators", "ana,ben")
    study.cli("pack", "s.db", "--for", "ana", "-o", "ana.db")
    assert "packs of ana" in study.cli("import", "remove", "s.db", 1, code=1).stderr
    assert len(study.rows("outputs")) == 3


def test_rows_with_no_ids_and_a_corrected_source_are_not_doubled_in_silence(desk):
    head = "source,output\nNets are slow.,They are slow.\n"
    assert "Added again" not in desk.take("outputs", head + "We prnue.,Pruning works.\n")
    told = desk.take("outputs", head + "We prune.,Pruning works.\nWe route.,Routing works.\n")
    assert "Added again, for another source, and so counted twice: 1 of 2 outputs" in told
