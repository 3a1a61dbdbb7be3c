"""How an import cuts chat models' text, what it says of that, and sheets that were made for another cut."""

import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sciread.readers.mapping.listed_outputs import join_claims, list_items, without_set_aside
from sciread.reports.sheets import WRITERS
from tests.support.chat_text import CHAT, PLAIN_CUT, STRUCTURED_CUT, claims_of, output_row
from tests.support.desk import OUTPUTS

THINKING = "<think>\nWas it 90 plots? Let me look.\n</think>\n\n"
ITEMS = ["<think>Hm.", "Two things.</think>", "Moss grows.</s>", "<pad>", "Copper kills it."]
SHEET = "output,claim,value\nchat,1,Supported\nchat,2,Partial\n"


def test_each_cut_gives_its_own_claims_and_no_other_is_known(desk):
    desk.take("outputs", [output_row("chat")])
    desk.take("outputs", [output_row("chat")], "--split", "plain", study="plain.db")
    assert (claims_of(desk), claims_of(desk, study="plain.db")) == (STRUCTURED_CUT, PLAIN_CUT)
    assert "structured and plain" in desk.refused("outputs", OUTPUTS, "--split", "old", study="none.db")
    assert not Path("none.db").exists()


@pytest.mark.parametrize("output", [CHAT, THINKING + CHAT, ITEMS, ["**Moss:** It grows. It spreads."]])
def test_an_import_without_split_never_changes_stored_claims(desk, output):
    desk.take("outputs", [output_row("chat", output)], "--split", "plain")
    before = desk.rows("outputs")
    assert "1 unchanged output" in desk.take("outputs", [output_row("chat", output)], name="again.jsonl")
    assert desk.rows("outputs") == before


def test_the_released_study_takes_its_own_export_and_texts_unchanged(desk, shared):
    shutil.copyfile(shared / "data/released/d83eb42/study.db", "s.db")
    before = desk.rows("outputs")
    texts = [{name: row[name] for name in ("id", "paper", "system", "task", "output")} for row in before]
    for rows in (before, texts):
        assert f"{len(before)} unchanged outputs" in desk.take("outputs", rows)
    assert desk.rows("outputs") == before


def test_split_cuts_again_what_is_free_and_keeps_its_scores_and_new_fields(desk):
    rows = [output_row(name, scores={"bleurt": 0.5}) for name in ("chat", "judged")]
    desk.take("outputs", rows)
    desk.take("labels", "output,claim,value\njudged,1,Supported\n", "--as", "ana")
    rows[0] |= {"scores": {"bleurt": 0.7}, "batch": "second"}
    told = desk.take("outputs", rows, "--split", "plain")
    assert "Cut again: 1 output (chat" in told and "as they have labels: 1 output (judged)" in told
    assert (claims_of(desk), claims_of(desk, "judged")) == (PLAIN_CUT, STRUCTURED_CUT)
    assert sorted(desk.fields("scores", "output", "value")) == [("chat", 0.7), ("judged", 0.5)]
    assert desk.rows("outputs", where=[("id", "chat")])[0]["batch"] == "second"
    assert "Imported before" in desk.take("outputs", rows, "--split", "plain")
    desk.cli("claims", "s.db", "--recut")
    assert "Cut again" in desk.take("outputs", rows, "--split", "plain")


def test_the_import_says_what_it_set_aside(desk):
    texts = {"thinks": THINKING + "Moss grows.", "ends": "Moss grows.<|im_end|>", "stuck": "<think>Let me"}
    told = desk.take("outputs", [output_row(*each) for each in texts.items()])
    assert 'Reasoning set aside: 1 output (thinks has "<think> Was it 90' in told
    assert "Tokens set aside: 1 output (ends has <|im_end|>). They are neither judged nor scored." in told
    assert "Warning: nothing but reasoning: 1 output (stuck)" in told
    assert told.count("sciread claims s.db") == 1
    assert [claims_of(desk, name) for name in texts] == [["Moss grows."], ["Moss grows."], []]
    told = desk.take("outputs", [output_row("thinks", texts["thinks"])], "--split", "plain", study="p.db")
    assert "lies within claims" in told and "neither judged" not in told


def test_plain_prose_draws_no_remark_on_its_cut(desk):
    told = desk.take("outputs", [*OUTPUTS, output_row("two", "Moss grows [1].\n\nIt is green, as 2 < 3.")])
    assert "claims" not in told and "aside" not in told


def test_reasoning_and_tokens_neither_raise_nor_hide_a_doubt(desk):
    source = (
        "We study moss on {} roofs in the north. Shade raised its growth in most of the plots that we had."
    )
    answer = "Moss grows on {} roofs in the shade of the tall trees there."
    rows = [
        {
            "paper": n,
            "source": source.format(n),
            "output": f"<think>{'Let me see. ' * 50}</think>{answer.format(n)}",
        }
        for n in range(2, 6)
    ]
    assert "Warning" not in desk.take(
        "outputs", [row | {"clean": answer.format(row["paper"])} for row in rows]
    )
    copied = [row | {"reference": answer.format(row["paper"])} for row in rows]
    assert "very text of their reference" in desk.take("outputs", copied, study="copied.db")


@pytest.mark.parametrize("ending", WRITERS)
def test_a_list_has_no_claim_of_reasoning_or_tokens_and_reads_back(desk, ending):
    rows = [output_row("chat", ITEMS), output_row("none", ["</s>"]), output_row("plain", ITEMS)]
    assert "several sentences" not in desk.take("outputs", rows[:2])
    desk.take("outputs", rows[2:], "--split", "plain", name="plain.jsonl")
    assert [claims_of(desk, row["id"]) for row in rows] == [["Moss grows.", "Copper kills it."], [], ITEMS]
    desk.cli("export", "outputs", "s.db", "-o", f"out.{ending}")
    desk.cli("import", "outputs", "new.db", f"out.{ending}")
    assert desk.rows("outputs", "new.db") == desk.rows("outputs")
    assert "3 unchanged outputs" in desk.cli("import", "outputs", "s.db", f"out.{ending}").stderr


@given(st.lists(st.lists(st.sampled_from(["<think>", "</think>", "</s>", "Moss.", " ", "\n"])).map("".join)))
def test_a_lists_items_always_join_to_its_text_again(items):
    text, spans = join_claims(items)
    found = list_items(text, without_set_aside(text, spans))
    assert "\n".join(text[start:end] for start, end in found) == text


def test_exported_claims_win_over_split_unless_their_cell_is_emptied(desk):
    desk.take("outputs", [output_row("chat")])
    (row,) = desk.rows("outputs")
    for study, claims, expected in [
        ("a", row["claims"], STRUCTURED_CUT),
        ("b", [], []),
        ("c", None, PLAIN_CUT),
    ]:
        desk.take("outputs", [row | {"claims": claims}], "--split", "plain", study=f"{study}.db")
        assert claims_of(desk, study=f"{study}.db") == expected


@pytest.mark.parametrize("split", ["structured", "plain"])
def test_a_list_of_references_with_no_markup_is_marked_in_an_export(desk, split):
    text = "Moss grows on most roofs.\n\nAna Lee and Bo Wu. 2020. Moss on the roofs of the north. In Roof Letters."
    desk.take("outputs", [output_row("chat", text)], "--split", split)
    first, *others = (claim["is_reference"] for claim in desk.rows("outputs")[0]["claims"])
    assert (first, set(others)) == (False, {True})


def test_exports_give_each_claim_its_stem_or_header_and_mark_reference_entries(desk):
    text = (
        "Copper strips were found to:\n- cut growth by half\n- stain the tiles\n\n"
        "| Roof | Growth |\n|---|---|\n| Slate | 12% |\n\n"
        "References\n\n[1] Lee, A. (2020). Moss on roofs. Roof Letters, 3, 1-9."
    )
    desk.take("outputs", [output_row("chat", text)])
    expected = [("Copper strips were found to:", False)] * 2 + [("Roof │ Growth", False), ("", True)]
    claims = desk.rows("outputs")[0]["claims"]
    assert [(claim["stem"], claim["is_reference"]) for claim in claims] == expected
    desk.take("labels", [{"output": "chat", "value": ["Partial"] * 4}], "--as", "ana")
    assert desk.fields("labels", "claim_stem", "claim_is_reference") == expected
    desk.cli("flag", "s.db")
    assert desk.fields("flags", "stem", "is_reference") == expected
    told = desk.take("labels", desk.cli("export", "labels", "s.db", "--format", "csv").stdout)
    assert "4 unchanged labels" in told and "Warning" not in told and "Not read" not in told


@pytest.mark.parametrize(
    "sheet",
    [SHEET, "id,claim 1,claim 2\nchat,Supported,Partial\n", [{"output": "chat", "value": ["Partial"] * 3}]],
)
def test_a_sheet_of_bare_numbers_gets_one_warning_where_the_cuts_differ(desk, sheet):
    desk.take("outputs", [output_row("chat")])
    told = desk.take("labels", sheet, "--as", "ana")
    assert told.count("Warning") == 1 and "sciread import outputs NEW.db FILE --split plain" in told
    assert f"chat has {len(STRUCTURED_CUT)} claims here and {len(PLAIN_CUT)} there" in told


@pytest.mark.parametrize(
    ("output", "options"),
    [(CHAT, ["--split", "plain"]), ("Moss grows. It spreads.", []), ("Moss grows. It spreads.</s>", [])],
)
def test_no_warning_where_the_numbers_are_those_of_the_plain_cut(desk, output, options):
    desk.take("outputs", [output_row("chat", output)], *options)
    assert "Warning" not in desk.take("labels", SHEET, "--as", "ana")


@pytest.mark.parametrize(
    "answer",
    [
        {"claim": len(PLAIN_CUT), "value": "Partial"},
        {"value": ["Partial"] * len(PLAIN_CUT)},
        {"claim": 2, "claim_text": PLAIN_CUT[1], "value": "Partial"},
        {"claim_text": PLAIN_CUT[1], "value": "Partial"},
    ],
)
def test_a_sheet_that_fits_only_the_plain_cut_is_told_the_command_that_mends_it(desk, answer):
    desk.take("outputs", [output_row("chat")])
    sheet = [{"output": "chat", "annotator": "ana", **answer}]
    assert "sciread claims s.db --recut --split plain" in desk.refused("labels", sheet)
    shutil.copyfile("s.db", "used.db")
    desk.cli("assign", "used.db", "--annotators", "ana")
    assert "NEW.db FILE --split plain" in desk.refused("labels", sheet, study="used.db")
    desk.cli("claims", "s.db", "--recut", "--split", "plain")
    assert "Warning" not in desk.take("labels", sheet)


def test_a_sheet_that_fits_neither_cut_hears_of_none(desk):
    desk.take("outputs", [output_row("chat")])
    assert "--split" not in desk.refused("labels", "output,claim,annotator,value\nchat,40,ana,Partial\n")


def test_a_claim_and_an_output_are_found_as_stored_or_as_shown(desk):
    text = "Moss **grows** by $\\alpha$ in [shade](https://example.org/a).\n\nCopper was found to:\n- kill it\n- stain"
    desk.take("outputs", [output_row("chat", THINKING + text)])
    rows = [
        {"annotator": "ana", "claim_text": claims_of(desk)[0], "text": text},
        {"annotator": "ben", "claim_text": "Moss grows by α in shade.", "text": "Moss grows by α in shade."},
        {"annotator": "cat", "claim": 2, "claim_text": "Copper was found to: kill it"},
    ]
    assert "Warning" not in desk.take(
        "labels", [{"output": "chat", "value": "Partial"} | row for row in rows]
    )
    assert desk.fields("labels", "annotator", "claim") == [("ana", 1), ("ben", 1), ("cat", 2)]
