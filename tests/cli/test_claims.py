"""`claims`: the stored claims, with what was left out."""

import pytest

from sciread.workflows import claim_view
from tests.support.chat_text import CHAT, output_row
from tests.support.terminal import Sciread


def lines(desk, *options):
    return [tuple(line.split("\t")) for line in desk.cli("claims", "s.db", *options).stdout.splitlines()]


def test_a_pipe_gets_the_claims_as_they_are_read_and_why_the_rest_is_left_out(desk):
    desk.take("outputs", [output_row("chat", f"<think>Hm.</think>{CHAT}</s>")])
    shown = lines(desk)
    assert [line[1:] for line in shown if line[2] != "lead-in"] == [
        ("", "reasoning", "<think>Hm.</think>"),
        ("", "heading", "Findings"),
        ("", "label", "Growth:"),
        ("1", "claim", "Growth: Shade raised growth by 12%."),
        ("2", "claim", "Moss covered most roofs."),
        ("3", "claim", "Copper strips cut growth by half."),
        ("", "sign-off", "Let me know if you would like more detail!"),
        ("", "token", "</s>"),
    ]
    assert lines(desk, "--left-out") == [line for line in shown if not line[1]]


def test_the_stored_claims_are_shown_and_a_statement_in_none_of_them(desk):
    desk.take("outputs", [output_row("chat", "Moss grows. It spreads over the roof. It is green.")])
    (row,) = desk.rows("outputs")
    desk.take("outputs", [row | {"claims": row["claims"][::2]}], name="export.jsonl")
    assert [line[1:3] for line in lines(desk)] == [("1", "claim"), ("", "statement"), ("2", "claim")]


def test_the_summary_counts_what_can_be_cut_again(desk):
    rows = [output_row("chat"), output_row("judged"), output_row("prose", "Moss grows.")]
    desk.take("outputs", rows, "--split", "plain")
    desk.take("labels", "output,claim,annotator,value\njudged,1,ana,Partial\n")
    assert desk.cli("claims", "s.db", "--summary").stdout.splitlines() == [
        "3 outputs: 13 claims.",
        "Left out: 2 headings.",
        "The default cut would give other claims to 2 outputs, of which 1 can be cut again. "
        "1 cannot, as they have labels.",
        "To do that: sciread claims s.db --recut",
    ]


def test_only_the_first_outputs_are_shown_and_a_partial_count_says_so(desk, monkeypatch):
    desk.take("outputs", [output_row(f"o{n}", "Moss grows.") for n in range(9)])
    monkeypatch.setattr(claim_view, "_MAX_SURVEYED_CHARS", 1_500)
    told = desk.cli("claims", "s.db").stderr
    assert "The first 5 of 9 outputs: 5 claims." in told and "--summary" in told and "--all" in told
    assert [len(lines(desk, *options)) for options in ([], ["--limit", 7], ["--all"])] == [3, 7, 9]
    assert lines(desk, "--where", "id=o8") == [("o8", "1", "claim", "Moss grows.")]


def test_no_text_acts_on_the_terminal(desk):
    text = "Moss \x1b]0;title\x07grows\tfast \x1b[2J [bold]here[/bold].\n\nCopper was found to:\n- kill it\n- stain"
    desk.take("outputs", [output_row("a\x1b[5m", text, system="b\x1b[7m")])
    assert "\x1b" not in desk.cli("claims", "s.db").stdout and {*map(len, lines(desk))} == {4}
    with Sciread("claims", "s.db") as terminal:
        terminal.sees("Left out")
        assert "␛[2J" in terminal.text and "␛[5m" in terminal.text and "␛[7m" in terminal.text


@pytest.mark.parametrize("options", [["--dry-run"], ["--split", "plain"], ["--recut", "--limit", "2"]])
def test_options_that_would_be_ignored_are_refused(desk, options):
    assert "--recut" in desk.with_outputs().cli("claims", "s.db", *options, code=1).stderr
