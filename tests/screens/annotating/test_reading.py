import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from sciread.records.flags import Flag, Reason
from sciread.records.outputs import Output
from sciread.records.papers import Page, Paper, Section, Work
from sciread.records.scores import Measure, Score
from sciread.store import flags, labels, scores
from sciread.text.wrapping import wrap
from sciread.workflows.study import connect
from tests.support.builders import label, listed, make_study, small_study
from tests.support.driving import annotating, saved
from tests.support.terminal import Sciread

FILLER = "Nothing of note is said in this sentence. " * 400
BODY = f"1 Start\n\n{FILLER}\n\n2 Results\n\nPruning loses 1.2 points of accuracy. {FILLER} Accuracy is a needle."


@pytest.fixture
def study(tmp_path):
    return tmp_path / "study.db"


def add_scores(study, outputs):
    with connect(study) as store:
        scores.declare(store, [Measure("ppl", "v1", "Perplexity", "lower")])
        scores.put(
            store,
            (Score(o.key, "ppl", 20.5 + n, "v1", "a rationale", "", 0.6) for n, o in enumerate(outputs)),
        )
        flags.put(store, (Flag(o.key, 1, 0.9, True, (Reason("number", "2.1 is absent"),)) for o in outputs))


async def test_a_claim_leads_to_its_evidence_with_tab_section_and_page(study):
    results = BODY.index("2 Results")
    sections, pages = (Section("Start", 0), Section("Results", results)), (Page(1, 0), Page(4, results))
    paper = Paper("p", abstract="We study routers.", source=BODY, sections=sections, pages=pages)
    make_study(
        study, [paper], [listed(paper, ["Pruning loses 2.1 points of accuracy.", "They study routers."])]
    )
    async with annotating(study) as user:
        await user.sees("evidence 1 of 2 · p. 4 · Results")
        await user.sees("▌Pruning loses 1.2 points")
        await user.press("e")
        await user.sees("needle")
        await user.press("j")
        await user.sees("▌We study routers.")
        await user.press("/", *"NEEDLE", "enter")
        await user.sees("match 1 of 1")
        await user.sees("needle")
        await user.press("/", *"absent")
        await user.sees("no match")
    assert saved(study) == []


async def test_a_citation_leads_to_that_papers_abstract(study):
    related = [
        Work(f"Work {n}", f"Finding number {n}. " * 30, (f"A. Author{chr(97 + n)}",), 2020) for n in range(13)
    ]
    paper = Paper("p", abstract="Experts are sparse.", related=tuple(related))
    make_study(study, [paper], [listed(paper, ["Experts are sparse (Authorm, 2020)."], task="introduction")])
    async with annotating(study) as user:
        await user.sees("▌Experts are sparse.")
        await user.press("e")
        await user.sees("Work 12")
        assert "Related (13)" in user.text and "Work 1 " not in user.text


@pytest.mark.parametrize("size", [(80, 24), (200, 50), (30, 10)])
async def test_hostile_text_shows_as_text_at_any_size(study, size):
    text = "[sic] [/link] \x1b[2J \x9b \u202e 漢字 😀 [bold]x[/]"
    paper = Paper("p", title=text, abstract=text, reference=(text,))
    outputs = [listed(paper, [text], system="secret-system", task=text)]
    make_study(
        study, [paper], outputs, [label(outputs[0], 1, "ben", "Partial", note="ben's note")], "introduction"
    )
    add_scores(study, outputs)
    async with annotating(study, "[/x]\x1b", size) as user:
        for keys, sign in (
            ([], "Help"),
            (["?"], "Guidelines"),
            (["escape"], "Help"),
            (["i"], "Details"),
            (["escape"], "Help"),
            (["o"], "Outputs"),
        ):
            await user.press(*keys)
            await user.sees(sign)
            assert not {"\x1b", "\x9b", "\u202e"} & set(user.text)
            assert "secret-system" not in user.text and "ben" not in user.text
            assert {cell_len(line) for line in user.text.split("\n")} == {size[0]}
            if size[0] >= 80 and not keys:
                assert user.text.count("[sic] [/link] ␛[2J \ufffd \ufffd 漢字 😀 [bold]x[/]") == 3
                assert "2.1 is absent" in user.text and "Perplexity ↓" in user.text


async def test_an_empty_output_is_shown_as_such(study):
    paper = Paper("p", abstract="Text.")
    make_study(study, [paper], [Output("o", paper.key, "", ())], protocol="summary")
    async with annotating(study) as user:
        await user.sees("The output is empty.")
        assert "faithfulness, 1 of 3" in user.text


async def test_scores_appear_as_they_come_and_each_label_records_whether_they_were_seen(study):
    outputs = small_study(study, paper_count=3, systems=["a"])
    async with annotating(study) as user:
        await user.press("s")
        add_scores(study, outputs)
        await user.sees("20.5 ▁")
        assert "read 60% of the text" in user.text and "a rationale" in user.text
        await user.press("s")
        await user.sees("21.5 ▄")  # Seen, but not answered in this sitting.
    async with annotating(study, blind=True) as user:
        assert user.session.item.scores == () and "⚑" not in user.text and "Perplexity" not in user.text
        await user.press("r")
        await user.sees("once your blind work is done")
        await user.press(*"sss")
    assert [entry.scores_seen for entry in saved(study)] == ["no", "yes", "yes", "yes", "no"]


async def test_long_notes_come_after_the_values_that_they_would_push_out_of_view(study):
    (output,) = small_study(study, paper_count=1, systems=["a"])
    names = [f"metric{letter}" for letter in "abcdefghijkl"]
    with connect(study) as store:
        scores.put(store, (Score(output.key, name, 0.5, note=f"Why {name}. " * 20) for name in names))
    async with annotating(study) as user:
        await user.sees("Why metrica.")
        assert all(name in user.text for name in names)
        assert user.text.index("metricl") < user.text.index("Why metrica.")


async def test_the_list_filters_and_jumps_but_never_by_system(study):
    outputs = small_study(study, paper_count=12, systems=["zebra"])
    with connect(study) as store:
        labels.append(store, [label(outputs[6], claim, "ana", "Unsupported") for claim in (1, 2)])
    async with annotating(study) as user:
        await user.press("o")
        await user.sees("12 shown")
        await user.press(*"zebra")
        await user.sees(" 0 shown")
        await user.press("ctrl+u")
        await user.sees("12 shown")
        await user.press(*"p11")
        await user.sees(" 1 shown")
        await user.press("enter")
        await user.sees("11 of 12")
        await user.press("o")
        await user.sees("12 shown")
        await user.press("tab", "tab", "tab")
        await user.sees(" 1 shown")
        await user.press("enter")
        await user.sees("7 of 12")


async def test_a_guest_gets_no_other_screen(study):
    small_study(study)
    async with annotating(study, guest=True) as user:
        screen = user.app.screen
        await user.press("r", "v", "ctrl+p", "s")
        await user.sees("✓ 1")
        assert user.app.screen is screen


@given(st.text(alphabet="ab  \n漢é😀\u0301-", max_size=200), st.integers(2, 30))
def test_wrapping_loses_only_the_blanks_at_which_it_breaks(text, width):
    lines = wrap(text, width)
    assert all(cell_len(text[start:end]) <= width and "\n" not in text[start:end] for start, end in lines)
    gaps = [
        text[before[1] : after[0]]
        for before, after in zip([(0, 0), *lines], [*lines, (len(text), 0)], strict=True)
    ]
    assert set(gaps) <= {"", " ", "\n"}


def test_a_symbol_in_a_line_does_not_break_its_words():
    text = "⚑ it lacks “languages”"
    assert [text[start:end] for start, end in wrap(text, 20)] == ["⚑ it lacks", "“languages”"]


async def test_the_mouse_turns_tabs_and_drags_the_scroll_bar(study):
    paper = Paper("p", abstract="We study routers.", source=BODY)
    make_study(study, [paper], [listed(paper, ["They study routers."])])
    async with annotating(study) as user:
        await user.sees("▌We study routers.")
        pane = user.app.screen.source
        await user.pilot.click(pane, offset=(user.text.split("\n")[1].index("Full text"), 0))
        await user.sees("1 Start")
        await user.pilot.click(pane, offset=(pane.outer_size.width - 1, pane.outer_size.height - 2))
        await user.sees("needle")
        assert "1 Start" not in user.text


def test_partial_repaints_leave_the_same_picture_as_a_whole_one(study):
    paper = Paper("p", abstract="漢字 and routers. " * 40, source=BODY)
    claims = ["Pruning loses 2.1 points of accuracy.", "They study 漢字 routers.", "It is a needle."]
    make_study(study, [paper], [listed(paper, claims, system) for system in "ab"], protocol="summary")
    with Sciread("annotate", study) as terminal:
        terminal.sees("evidence 1 of")
        for key, sign in zip("sue", ("claim 2 of", "claim 3 of", "evidence"), strict=True):
            terminal.press(key)
            terminal.sees(sign)
        terminal.press("s3")
        terminal.sees("3 ✓")
        terminal.sees("✓ 3")
        terminal.press("k")
        terminal.sees("faithfulness, 1 of 3")
        terminal.sees("? Help")
        terminal.settle(2)
        painted = terminal.text
        terminal.press("?")
        terminal.sees("Guidelines")
        terminal.press("q")
        terminal.sees(painted)
