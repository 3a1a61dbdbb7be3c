"""Users' text in a report is shown as its reader would see it, and stays text."""

import html
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from sciread.records.labels import Mark
from sciread.records.outputs import Output
from sciread.records.papers import Paper
from sciread.reports.document import Cell, Report, ReportSection, Table
from sciread.reports.quoting import excerpt, read_comment
from sciread.reports.renderers import RenderOptions, render
from sciread.reports.renderers.latex_text import escape
from sciread.text.claims import split_claims
from sciread.text.display import one_line
from sciread.text.markup.parsing import parse_text
from sciread.text.markup.structure import Styled
from sciread.workflows.reporting.report import ALL_SECTIONS, ReportOptions, build_report
from tests.reports.renderers.test_latex import compile_tex
from tests.support.builders import label, make_study
from tests.support.invented import lists, only

SOURCE = r"Roofs were studied. **Zinc is cheap. Copper slows moss by $10^4$ spores.** Nothing else helps."
TEXT = r"""<think>What do roofs need?</think>
## Findings

**Copper** slows *moss* by $\hat{\theta} \leq 10^{5}$ spores, as [a survey](https://example.org/moss) shows.

Our strips:
- last for **ninety** years

| Metal | Price |
|---|---|
| Zinc | 12 euros |

Tags such as &lt;script&gt;x&lt;/script&gt; or &#27;[31m and
&#42;&#42;stars&#42;&#42; stay at https://example.org/a in &#92;input{x}.
"""


@pytest.fixture
def study(tmp_path):
    paper = Paper("p", abstract=SOURCE)
    output = Output("o", paper.key, TEXT, split_claims(TEXT), "o")
    given = []
    for number, words in enumerate(["spores", "ninety", "12 euros", "stay"], 1):
        mark = Mark(TEXT.index(words), TEXT.index(words) + len(words), "number")
        given.append(label(output, number, "ana", "Unsupported", spans=(mark,), note="It is $10^4$."))
        given += [
            label(output, number, name, value) for name, value in (("ben", "Unsupported"), ("cy", "Partial"))
        ]
    return make_study(tmp_path / "study.db", [paper], [output], given)


def rendered(study, format, **options):
    return render(
        build_report(study, ReportOptions(ALL_SECTIONS, resamples=10)), format, RenderOptions(**options)
    )


def test_html_has_styles_stems_headers_and_marks_on_the_right_words(study):
    page = rendered(study, "html")
    for shown in (
        "<b>Copper</b> slows <i>moss</i> by θ̂ ≤ 10⁵ <mark>spores</mark>, as a survey shows.",
        "Our strips: last for <mark><b>ninety</b></mark> years",
        "Metal: Zinc; Price: <mark>12 euros</mark>",
        "Our strips: last for <b>ninety</b> years",
        "<b>Copper slows moss by 10⁴ spores.</b>",
        "&lt;script&gt;x&lt;/script&gt;",
        "It is 10⁴.",
    ):
        assert shown in page
    assert not re.search(r"<script|href=\"http[^\"]*example|example.org/moss|What do roofs", page)


def test_decoded_entities_act_as_no_markup(study):
    tokens = MarkdownIt("gfm-like").parse(rendered(study, "markdown"))
    cells = [token.children for token in tokens if token.type == "inline" and "Tags such" in token.content]
    assert cells
    for children in cells:
        assert {child.type for child in children} <= {"text", "strong_open", "strong_close"}
        assert "**stars** stay at https://example.org/a" in "".join(child.content for child in children)
    assert "\x1b" not in rendered(study, "terminal")
    assert "\x1b[3mmoss" in rendered(study, "terminal", width=200, colour=True)
    assert r"\input{x}" not in rendered(study, "latex")


def test_rows_keep_the_stored_text(cli, study):
    found = only(lists(cli, study)["hallucinations"], claim=1)
    assert found["text"].startswith("**Copper**")
    assert found["text"] in TEXT
    assert "$10^4$" in found["evidence"]
    assert found["notes"] == ["It is $10^4$."]


@pytest.mark.full
def test_maths_compiles(study, tmp_path):
    (tmp_path / "report.tex").write_text(rendered(study, "latex"))
    text = compile_tex(tmp_path, "report")
    assert "ninety" in text
    assert "U+03" not in text


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("10⁴", r"10\textsuperscript{4}"),
        ("xᵢ", r"x\textsubscript{i}"),
        ("θ\u0302 x\u0303", r"$\hat{\theta}$ $\tilde{x}$"),
    ],
)
def test_latex_keeps_what_raised_letters_and_accents_mean(text, latex):
    assert escape(text) == latex


def table_of(cell, format):
    table = Table("t", "T", ["Key", "Text"], [[Cell("key"), cell]], prose=True)
    return render(Report("R", {}, [ReportSection("s", "S", [table])]), format)


def test_a_mark_late_in_a_very_long_claim_is_kept_in_latex():
    text = "moss " * 900 + "copper"
    assert r"\textbf{copper}" in table_of(Cell(text, marks=[(len(text) - 6, len(text))]), "latex")


def test_a_long_address_can_break_in_html_and_stays_text():
    address = "https://example.org/" + "a&b<" * 30
    cell = re.search("<td>(.*)</td>", table_of(Cell(address), "html"))[1]
    pieces = [html.unescape(piece) for piece in cell.split("<wbr>")]
    assert "".join(pieces) == address
    assert max(map(len, pieces)) <= 20
    assert "<" not in cell.replace("<wbr>", "")


STRETCHES = st.lists(st.tuples(st.integers(0, 20), st.integers(0, 20)), max_size=3)
SIGNS = st.lists(
    st.sampled_from([*"\\`*_[]()<>!|~&$. 1aé", "&amp;", "](x)", "http://a.org", "www.a.org", "<1@a.b>"])
)


@given(SIGNS.map("".join).filter(str.strip), STRETCHES, STRETCHES, STRETCHES)
def test_markdown_shows_any_text_with_any_marks_and_styles_as_that_text(text, marks, italic, struck):
    styles = [*(Styled(*each, "italic") for each in italic), *(Styled(*each, "struck") for each in struck)]
    tokens = MarkdownIt("gfm-like").parse(table_of(Cell(text, marks=marks, styles=styles), "markdown"))
    children = [token.children for token in tokens if token.type == "inline"][-1]
    assert {child.tag for child in children} <= {"", "strong", "em", "s"}
    assert one_line("".join(child.content for child in children)) == one_line(text)


def test_an_excerpt_keeps_its_styles_on_their_words():
    cell = excerpt(parse_text("# Roofs\n\n\nThey   get *very*\n**damp and mossy** soon.").render(), 26)
    assert cell.text == "Roofs They get very damp …"
    assert {style: cell.text[start:end] for start, end, style in cell.styles} == {
        "heading": "Roofs",
        "italic": "very",
        "bold": "damp …",
    }


@pytest.mark.parametrize("comment", ["<think> leaks into the text", "Ends in [SEP]", "A stray <sup>2</sup>"])
def test_a_comment_about_markup_stays_as_typed(comment):
    assert read_comment(comment).text == comment


def test_a_corpus_report_counts_only_the_words_of_an_answer(cli, tmp_path):
    chat = (
        "<think>It might, perhaps.</think>\n## Moss\n\n1. It **may** [grow](http://a.org/might).\n\n"
        "---\n\n| Roof | Wall |\n|-|-|\n| damp | dry |</s>"
    )
    texts = {"chat": chat, "plain": "Moss It may grow. Roof Wall damp dry"}
    papers = [Paper(f"p{n}", abstract=SOURCE) for n in range(3)]
    made = [Output(p.id + name, p.key, text, (), name) for p in papers for name, text in texts.items()]
    found = json.loads(cli("corpus", make_study(tmp_path / "s.db", papers, made), "--format", "json").stdout)
    for name in texts:
        assert (
            only(found["system_style"], system=name, lexicon="hedges", forms="exact")["system_rate"]
            == 1000 / 8
        )
