import csv
import io
import json
import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.cells import cell_len

from sciread.errors import SciReadError
from sciread.reports.document import Cell, Paragraph, Report, ReportSection, Table
from sciread.reports.renderers import RenderOptions, render
from sciread.text.display import one_line
from tests.support import sample_reports as samples

MARKUP = st.lists(
    st.sampled_from([*"\\`*_{}[]()<>#+-.!|~&$=:; \n1aé", "&amp;", "<b>", "](x)", "1. ", "---"]), max_size=8
).map("".join)


def report_of(*blocks):
    return Report("Title", {}, [ReportSection("s", "Section", blocks)])


@pytest.mark.parametrize("width", [40, 80, 200])
@pytest.mark.parametrize("make", [samples.ordinary, samples.awkward])
def test_the_terminal_keeps_to_its_width_and_cuts_no_figure(make, width):
    report = make()
    text = render(report, "terminal", RenderOptions(width))
    assert max(map(cell_len, text.splitlines())) <= width
    assert "\x1b" not in text
    tables = [block for block in report.sections[-1].blocks if isinstance(block, Table) and not block.prose]
    for cell in (cell for table in tables for row in table.rows for cell in row[1:]):
        assert cell.text in text
        assert cell.interval in text or width == 40


def test_a_wide_table_repeats_its_keys_and_ranks_need_no_colour():
    text = render(report_of(samples.figures("wide", ["first", "next"], list("abcdefghi"))), "terminal")
    assert text.count("\nfirst ") == text.count("\nnext ") > 1
    assert len(re.findall(r"\*-?\d", text)) == len(re.findall(r"†-?\d", text)) == 9


def test_a_p_value_stays_in_the_panel_of_its_estimate():
    table = samples.figures("tests", ["a" * 19], ["n", "first", "p", "second", "p"], intervals=False)
    for width in range(40, 60):
        lines = render(report_of(table), "terminal", RenderOptions(width)).splitlines()
        headings = [line.split() for line in lines if line.startswith("System")]
        assert all(names[1] != "p" for names in headings)


def test_the_legend_names_only_the_marks_that_are_used():
    assert "†" not in render(report_of(samples.figures("one", ["only"], ["a"])), "terminal")


def test_colour_adds_styles_and_nothing_else():
    coloured = render(samples.awkward(), "terminal", RenderOptions(colour=True))
    assert "\x1b[1m" in coloured
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == render(samples.awkward(), "terminal")


@given(MARKUP.filter(str.strip))
def test_markdown_shows_any_text_as_that_text(text):
    table = Table("t", "T", ["Key", "Other"], [[Cell(text), Cell("last")]])
    tokens = (
        MarkdownIt()
        .enable(["table", "strikethrough"])
        .parse(render(report_of(Paragraph(text), table), "markdown"))
    )
    inline = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for children in inline for child in children} == {"text"}
    shown = [one_line("".join(child.content for child in children)) for children in inline]
    assert shown == ["Title", "Section", one_line(text), "T", "Key", "Other", one_line(text), "last"]
    assert {token.tag for token in tokens} <= {
        "h1",
        "h2",
        "h3",
        "p",
        "",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }


def test_markdown_marks_ranks_groups_and_faulty_words():
    html = MarkdownIt().enable("table").render(render(samples.ordinary(), "markdown"))
    assert "<strong>0.128</strong> [0.028, 0.228]" in html
    assert "<em>-0.133</em>" in html
    assert "Post-LLM: R-2" in html
    assert "only <strong>2.1</strong> points" in html


def test_json_holds_every_row_unchanged():
    report = samples.awkward()
    text = render(report, "json")
    lists = json.loads(text)
    assert [(row["text"], row["value"], row["n"]) for row in lists.pop("notices")] == [
        ("Only examples.", None, 0)
    ]
    assert lists == report.lists
    assert "\x1b" not in text


def test_json_takes_numpy_numbers_and_refuses_nan():
    assert json.loads(render(Report("", {"a": [{"n": np.int64(3)}]}), "json")) == {"a": [{"n": 3}]}
    with pytest.raises(ValueError, match="float"):
        render(Report("", {"a": [{"value": float("nan")}]}), "json")


def test_csv_has_every_row_and_no_formula():
    pair = {"annotators": ["a,b", "c"], "value": None, "reason": "-none"}
    report = replace(samples.awkward(), lists={**samples.awkward().lists, "agreement": [pair]})
    notice, *systems, last = csv.DictReader(io.StringIO(render(report, "csv")))
    assert (notice["list"], notice["text"]) == ("notices", "Only examples.")
    assert [row["system"] for row in systems[:5]] == samples.NAMES[:5]
    assert systems[5]["system"].startswith("'=SUM")
    assert {row["value"] for row in systems} == {"-0.25"}
    assert (json.loads(last["annotators"]), last["value"], last["reason"]) == (["a,b", "c"], "", "'-none")


@pytest.mark.parametrize("format", ["terminal", "markdown", "latex", "csv", "json"])
def test_every_format_gives_the_notices(format):
    assert "Only examples." in render(samples.awkward(), format)


def test_an_unknown_format_lists_the_known_ones():
    with pytest.raises(SciReadError, match="markdown, latex, html"):
        render(samples.ordinary(), "docx")
