"""Text with markup on the screens: what shows, and that all that points into it keeps its stored offsets."""

import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from sciread.records.flags import Flag, Reason
from sciread.records.labels import Mark
from sciread.records.outputs import Output, Span
from sciread.records.papers import Paper, Work
from sciread.screens.annotating.claim_layout import lay_out_claims
from sciread.screens.annotating.compare import CompareScreen
from sciread.screens.papers.screen import PapersScreen
from sciread.store import flags, labels
from sciread.text.claims import split_claims, split_plain_claims
from sciread.text.markup.parsing import readable
from sciread.workflows.annotating import review
from sciread.workflows.annotating.compare import Comparison
from sciread.workflows.pipeline.browse import list_papers
from sciread.workflows.study import connect
from tests.support.builders import label, listed, make_study, small_study
from tests.support.driving import annotating, judging, saved, showing
from tests.support.terminal import Sciread

ROOT = Path(__file__).resolve().parents[3]
CHAT_TEXT = ROOT.parent / "shared/data/chat_text"
LINKED = (
    r"Moss grows **very** fast on [north roofs](https://example.org/hidden/address) at $\alpha + 1$ metres."
)
FILLER = "".join(f"Plot {number} was wet in spring.\n\n" for number in range(40))


@pytest.fixture
def study(tmp_path):
    return tmp_path / "study.db"


def one_output(study, text, cut=split_claims, task="summary", **fields):
    paper = Paper("p", **{"abstract": "We study moss.", **fields})
    output = Output("o", paper.key, text, cut(text), "a", task)
    make_study(study, [paper], [output])
    return output


def rows(user, pane="output"):
    """The text of a pane's rows, without its frame."""
    x, y, width, height = getattr(user.app.screen, pane).region
    return [line[x + 1 : x + width - 1].rstrip() for line in user.text.split("\n")[y + 1 : y + height - 1]]


def marked(study, output):
    return [output.text[mark.start : mark.end] for each in saved(study) for mark in each.spans]


async def test_context_is_unnumbered_and_lists_hang(study):
    text = (
        "<think>Was it nine?</think>\n\n## Findings\n\n**Shade.** Moss grows\nin shade.<!-- check -->\n\n"
        "1. Copper stops the moss on each of the roofs that we saw.\n   - Zinc is weaker.\n\n"
        "```python\nx = 1\ny = 2\n```<|im_end|>"
    )
    one_output(study, text)
    async with annotating(study, size=(130, 40)) as user:
        assert [row for row in rows(user) if row] == [
            "     Findings",
            "▶· 1 Shade. Moss grows in shade.",
            " · 2 1. Copper stops the moss on each of the",
            "        roofs that we saw.",
            " · 3    • Zinc is weaker.",
            "     x = 1",
            "     y = 2",
        ]
        await user.press("R")
        await user.sees("raw text (R)")
        assert "".join(re.sub(r"^.[·] \d", "", row) for row in rows(user)).replace(" ", "") == "".join(
            text.split()
        )


@pytest.mark.parametrize(
    ("width", "expected"),
    [
        (
            200,
            [
                "     Treatment of the roof │ Plots │ Effect on growth",
                "▶· 1 Copper                │     4 │ none",
            ],
        ),
        (100, ["▶· 1 Treatment of the roof: Copper", "     Plots: 4", "     Effect on growth: none"]),
    ],
)
async def test_a_table_has_columns_where_they_fit_and_else_their_names(study, width, expected):
    one_output(
        study,
        "| Treatment of the roof | Plots | Effect on growth |\n|---|---|---|\n| **Copper** | 4 | none |",
    )
    async with annotating(study, size=(width, 40)) as user:
        assert set(expected) <= set(rows(user))


@pytest.mark.parametrize(
    ("top", "line", "pinned"),
    [
        ("We treated the roofs with:\n", "- copper of kind {}", "We treated the roofs with:"),
        ("| Metal | Kind |\n|---|---|", "| copper | kind {} |", "Metal  │ Kind"),
    ],
)
async def test_a_stem_or_header_stays_in_view(study, top, line, pinned):
    one_output(study, "\n".join([top, *map(line.format, range(60))]))
    async with annotating(study, size=(140, 24)) as user:
        for _ in range(10):
            await user.press(*"jjjjj")
            assert pinned in rows(user)[0] and any(row.startswith("▶") for row in rows(user))
        assert "kind 50" in user.text and "kind 20" not in user.text
        await user.press(*"k" * 30)
        assert pinned in rows(user)[0] and "kind 20" in user.text


async def test_a_citation_shows_its_entry_and_leads_to_its_paper_and_an_entry_is_asked_about_apart(study):
    entries = "## References\n\n[1] Lichen on old walls (2019).\n[2] Copper strips against moss (2020)."
    related = [Work(f"Other work {n}", "Nothing of note. " * 30) for n in range(9)]
    related.insert(5, Work("Copper strips against moss", "Strips were laid."))
    output = one_output(
        study, f"Metal helps [2, 1].\n\n{FILLER}{entries}", task="introduction", related=related
    )
    async with annotating(study, size=(160, 30)) as user:
        assert [row[6:] for row in rows(user)[-2:]] == entries.split("\n")[:1:-1]
        await user.press("C")
        await user.sees("[2] is the related paper “Copper strips against moss”. 1 of 2")
        assert rows(user, "source")[0] == " Copper strips against moss" and "Lichen" not in user.text
        await user.press("C")
        await user.sees("[1] is none of the related papers.")
        assert "Metal helps" in rows(user)[0] and "Lichen" in rows(user)[-1]
        await user.press("s")
        assert "Lichen" not in user.text and "Does the source support this?" in user.text
        await user.press(*"j" * (len(output.claims) - 2))
        await user.sees("Does this work exist as cited? A reference: it counts apart")
        await user.press("u")
    assert [(each.value, each.wording) for each in saved(study)] == [
        ("Supported", "Does the source support this?"),
        ("Unsupported", "Does this work exist as cited?"),
    ]


async def test_marks_step_over_shown_words_and_keep_stored_offsets_in_both_views(study):
    output = one_output(study, LINKED)
    async with annotating(study, size=(200, 40)) as user:
        await user.press("m", "l", "l", "L", "1", "m", *"l" * 7, "2", "m", *"l" * 8)
        assert user.text_in(lambda style: style.reverse) == "α + 1"
        await user.press("R")
        assert r"alpha + 1" in user.text_in(lambda style: style.reverse)
        await user.press("escape", "m", *"l" * 9, "3", "R")
        await user.pilot.mouse_down(offset=user.position_of("orth roofs"))
        await user.pilot.mouse_up(offset=user.position_of("oofs at"))
        await user.press("4")
        assert user.text_in(lambda style: style.underline and style.bold).endswith("very fast north roofs at")
    assert marked(study, output) == ["very** fast", "north roofs", "hidden", "at"]


async def test_a_flags_reason_and_anothers_mark_are_shown_on_the_words_they_mean(study):
    output = one_output(study, f"## Moss\n\n{LINKED}")
    words = Span(LINKED.index("very"), LINKED.index(" on ["))
    mark = Mark(*(output.claims[0].start + at for at in words), "other")
    with connect(study) as store:
        flags.put(store, [Flag(output.key, 1, 0.9, True, (Reason("overclaim", "too strong", *words),))])
        labels.append(
            store, [label(output, 1, "ben", "Partial", spans=(mark,)), label(output, 1, "cy", "Supported")]
        )
    async with judging(review.disagreements(study, "lead"), (200, 40)) as user:
        await user.sees("[other: very fast]")
        assert user.text_in(lambda style: style.underline and not style.bold) == "fast"
        await user.press("R")
        await user.sees("[other: very** fast]")


async def test_search_and_evidence_find_what_the_reader_sees_and_the_raw_view_keeps_the_place(study):
    source = f"# Start\n\n{FILLER}## Growth\n\n{LINKED}\n\n{FILLER}"
    one_output(study, "It covers *northern* roofs.", source=source)
    async with annotating(study, size=(200, 30)) as user:
        await user.sees("▌Moss grows very fast on north roofs at α + 1 metres.")
        for words, lit in (("very fast", "very fast"), ("α", "α + 1"), ("hidden", "")):
            await user.press("/", *words, "enter")
            assert user.text_in(lambda style: style.reverse) == lit
        await user.press("R", "f")
        assert user.text_in(lambda style: style.reverse) == "raw text (R) hidden"
        await user.press("escape", " ", "J", "J")
        top = next(filter(None, rows(user, "source")))
        for _ in range(2):
            await user.press("R")
            assert next(filter(None, rows(user, "source"))) == top
        await user.press("R", "left_curly_bracket")
        assert rows(user, "source")[0] == " Growth"


async def test_the_claims_of_an_old_cut_are_all_shown(study):
    text = "<think>\nWas it nine? Let me look.\n</think>\n\n**Moss grows. It spreads** as $x. Y$ says."
    output = one_output(study, text, split_plain_claims)
    async with annotating(study) as user:
        assert len([row for row in rows(user) if re.match(r".· \d \S", row)]) == len(output.claims)
        assert "Let me look." in user.text and "*" not in user.text


async def test_listed_items_stay_apart(study):
    paper = Paper("p", abstract="We study moss.")
    make_study(study, [paper], [listed(paper, ["- We count *moss*", "and lichen", "# Roofs"])])
    async with annotating(study) as user:
        assert [row for row in rows(user) if row] == [
            "▶· 1 • We count moss",
            " · 2   and lichen",
            " · 3 Roofs",
        ]


async def test_the_list_of_outputs_the_comparison_and_the_papers_show_it_too(study):
    one_output(study, f"<think>Hm.</think>\n{LINKED}", title=r"The $\beta$ moss", abstract="It is **soft**.")
    async with annotating(study, size=(200, 40)) as user:
        await user.press("o", "α")
        await user.sees("The β moss Summary A Moss grows very fast on north roofs at α + 1")
    for screen in (CompareScreen(Comparison(study, "lead")), PapersScreen(study, list_papers(study))):
        async with showing(screen) as user:
            await user.sees("It is soft.")
            assert "β" in user.text and "beta" not in user.text and "Hm." not in user.text
            await user.press("R")
            await user.sees("It is **soft**.")
            assert "raw text (R)" in user.text and "β" not in user.text


def test_no_markup_reaches_the_terminal_as_a_command(study):
    text = "- &#27;[2J &#x9b; &#8238; [a](http://x.org/\x1b]8;;y) `\x1b[5m` $\x1b[6m$ "
    text += "<a href='http://x.org'>link</a> ends."
    text += "\n\n\\begin{itemize}\\item[\x1b[8m] Moss grows.\\end{itemize}\n\n| \x1b[9m | b |\n|---|---|\n| &#7; | d |"
    one_output(study, text, abstract=text, title=text)
    with Sciread("annotate", study) as terminal:
        terminal.sees("link ends.")
        terminal.sees("evidence 1 of")
        written = terminal.written.decode(errors="replace")
    assert "ends." in written
    assert not [
        each for each in ("\x1b]8", "\x1b[5m", "\x1b[6m", "\x1b[8m", "\x9b", "\u202e") if each in written
    ]


def test_plain_prose_needs_no_parser_of_markup(study):
    small_study(study)
    program = f"""
import asyncio, pathlib, sys
from tests.support.driving import annotating
async def look():
    async with annotating(pathlib.Path({str(study)!r})) as user:
        await user.sees("evidence 1 of")
asyncio.run(look())
print([name for name in ("markdown_it", "pylatexenc") if name in sys.modules])
"""
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True, check=True
    )
    assert done.stdout == "[]\n"


@pytest.mark.skipif(not CHAT_TEXT.is_dir(), reason="the public chat text is not here")
def test_no_claim_and_no_letter_of_real_chat_text_is_missing():
    lines = [
        line for path in CHAT_TEXT.glob("*.jsonl") for line in path.read_text("utf-8").split("\n") if line
    ]
    for text in (json.loads(line)["output"] for line in lines):
        for cut, raw in ((split_claims, False), (split_plain_claims, False), (split_claims, True)):
            output = Output("o", "p", text, cut(text))
            blocks = lay_out_claims(output, 6, raw).blocks
            assert {block.key for block in blocks if block.text} >= set(range(1, len(output.claims) + 1))
            missing = Counter(text if raw else readable(text)) - Counter(
                "".join(b.marker + b.text for b in blocks)
            )
            assert not [each for each in missing if each.isalpha()]
