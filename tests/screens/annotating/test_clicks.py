"""Everything that the annotation screen shows can be clicked."""

import random
from dataclasses import replace

import pytest
from textual.geometry import Offset

from sciread.readers.protocol import read_protocol
from sciread.records.papers import Paper
from sciread.records.protocol import Protocol, Question
from tests.support.builders import listed, make_study, small_study
from tests.support.driving import annotating, answers, position_of, saved
from tests.support.terminal import Sciread

PAPER = Paper(
    "p", title="Moss", abstract="Shade raised growth by 12%. Copper halved it.", reference=("Shade helps.",)
)
CLAIMS = ["Shade raised growth by 21% on northern roofs.", "Copper halved it."]


@pytest.fixture
def study(tmp_path):
    return make_study(tmp_path / "study.db", [PAPER], [listed(PAPER, CLAIMS)], protocol="summary")


@pytest.mark.parametrize("size", [(80, 24), (100, 30), (91, 55), (160, 45), (43, 36)])
async def test_options_hints_and_moves(study, size):
    async with annotating(study, size=size) as user:
        for text in (
            "Next",
            "Partial",
            "Back",
            "Back",
            "Nothing to check",
            "Undo",
            "Unsupported",
            "Can't tell",
        ):
            await user.click(text)
        await user.sees("coverage, 2 of 3")
        await user.click("3 ")
        await user.sees("clarity, 3 of 3")
    assert sorted(answers(study)) == [(0, "3"), (0, "NA"), (1, "Unsupported"), (2, "Partial")]


@pytest.mark.parametrize(
    ("size", "blind"), [((160, 45), False), ((160, 45), True), ((91, 55), False), ((80, 24), True)]
)
async def test_a_row_of_the_rubric(study, size, blind):
    async with annotating(study, size=size, blind=blind) as user:
        await user.click("clarity")
        assert "clarity, 3 of 3" in user.text


async def test_a_click_beside_an_option_answers_nothing(study):
    async with annotating(study, size=(80, 24)) as user:
        for along in (-1, len("u Unsupported"), 30):
            await user.pilot.click(offset=user.position_of("u Unsupported") + Offset(along, 0))
        await user.press()
    assert saved(study) == []


@pytest.mark.parametrize("slip", [(1, 0), (-1, 0), (0, 1)])
async def test_a_click_that_slips_is_a_click(study, slip):
    async with annotating(study) as user:
        start = user.position_of("2 Copper") + Offset(4, 0)
        await user.drag(start, start + Offset(*slip))
        assert "claim 2 of 2" in user.text and "kind of error" not in user.text
        start = user.position_of("s Supported")
        await user.drag(start, start + Offset(*slip))
    assert answers(study) == [(2, "Supported")]


async def test_words_are_marked_by_two_clicks(study):
    async with annotating(study) as user:
        for text in ("m Mark", "number", "21%", "northern", "entity"):
            await user.click(text, last=False)
    ((start, end, kind),) = saved(study)[0].spans
    assert (CLAIMS[0][start:end], kind) == ("21% on northern", "entity")


async def test_a_click_elsewhere_keeps_a_comment_and_answers_the_claim_in_view(study):
    async with annotating(study) as user:
        await user.press("c", *"first")
        await user.click("u Unsupported")
        await user.press(";", *" more")
        await user.click("p Partial")
        assert "claim 2 of 2" in user.text
    assert [(each.claim, each.value, each.note) for each in saved(study)] == [(1, "Partial", "first more")]


async def test_pages_open_filter_and_close(tmp_path):
    small_study(tmp_path / "study.db")
    async with annotating(tmp_path / "study.db", size=(120, 50)) as user:
        screen = user.app.screen
        await user.press(*"su")
        await user.click("Outputs")
        await user.sees("6 shown")
        await user.click("faulted")
        await user.sees("1 shown")
        await user.click("Close")
        await user.until(lambda: user.app.screen is screen)
        await user.click("Help")
        await user.click("Close")
        assert user.app.screen is screen
        await user.click("Help")
        await user.pilot.click(offset=(1, 5))
        await user.until(lambda: user.app.screen is screen)
        await user.click("Help")
        await user.click("Next and previous output")
        await user.sees("3 of 6")
        await user.click("Reference", last=False)
        assert "costs little accuracy" in user.text


async def test_the_hints_of_the_results(study):
    async with annotating(study, size=(160, 45)) as user:
        await user.click("r Results")
        await user.sees("c Corpus")
        await user.click("Close")
        await user.sees("claim 1 of 2")


@pytest.mark.parametrize("size", [(80, 24), (91, 55), (43, 36)])
@pytest.mark.parametrize("count", [5, 9, 11])
async def test_every_option_is_shown_in_whole_words_and_can_be_clicked(tmp_path, size, count):
    options = tuple(map(str, range(count)))
    anchors = {
        option: f"Understandable, though it takes {option} more readings than it should" for option in options
    }
    protocol = Protocol((Question("quality", "output", "How good?", options, anchors=anchors),))
    study = make_study(tmp_path / "study.db", [PAPER], [listed(PAPER, CLAIMS)], protocol=protocol)
    async with annotating(study, size=size) as user:
        assert user.text.count("Underst") == user.text.count("Understandable,")
        below = user.text[user.text.index("How good?") : user.text.index("Can't tell")].partition("Type a")[0]
        row = user.position_of("How good?").y
        await user.pilot.click(offset=position_of(f"{count - 1}", below, last=True) + Offset(0, row))
        await user.press()
    assert answers(study) == [(0, options[-1])]


async def test_a_long_scale_is_opened_by_a_click(tmp_path):
    scale = Question("quality", "output", "How good?", tuple(map(str, range(101))))
    study = make_study(tmp_path / "study.db", [PAPER], [listed(PAPER, CLAIMS)], protocol=Protocol((scale,)))
    async with annotating(study) as user:
        await user.click("Type a number")
        await user.press(*"42")
        await user.click("Done")
    assert answers(study) == [(0, "42")]


def test_a_real_terminal_answers_by_clicks_in_turn_with_keys(study):
    with Sciread("annotate", study, "--as", "ana") as terminal:
        terminal.sees("? Help")
        terminal.click("c Comment")
        terminal.press("sups\r")  # In one burst with the click.
        terminal.sees("✎ sups")
        terminal.until(lambda: "Comment on claim" not in terminal.text)  # The options then move down a row.
        terminal.click("u Unsupported")
        terminal.sees("claim 2 of 2")
        terminal.click("s Supported")
        terminal.sees("#2 Supported")  # In the row of "? Help", which moves with it.
        terminal.click("? Help")
        terminal.click("Space ↓ ↑ Scroll")
        terminal.click("Quit. The next start")
        terminal.sees("Every answer is saved")
    assert [(each.value, each.note) for each in saved(study)] == [("Unsupported", "sups"), ("Supported", "")]


EVERY_KIND = Protocol(
    (
        *(read_protocol(name).questions[0] for name in ("support", "preference", "coverage")),
        Question("faults", "output", "Faults?", ("Wordy", "Vague", "Bold"), ordered=False, multiple=True),
        Question("why", "pair", "Why?", (), ordered=False, optional=True, text=True),
    )
)


@pytest.mark.parametrize(
    ("seed", "protocol"), [(0, "summary"), (1, EVERY_KIND)], ids=["claims", "every kind"]
)
async def test_any_keys_and_clicks_leave_sound_labels_that_undo_takes_back(tmp_path, cli, seed, protocol):
    rng = random.Random(seed)
    fields = {"source": "We climbed 40 roofs.\n\nIt rained.", "points": ("Shade helps.", "Copper harms.")}
    papers = [replace(PAPER, id=name, key=name, **fields) for name in "pq"]
    outputs = [listed(paper, CLAIMS[::by], f"s{by}", "introduction") for paper in papers for by in (1, -1)]
    study = make_study(tmp_path / "study.db", papers, outputs, protocol=protocol)
    keys = [*"spuspu135x-zZc;mMyYaAbwjkneRg/f", "enter", "enter", "escape", "up", "tab", "ctrl+f", "delete"]
    async with annotating(
        study, size=(size := rng.choice([(80, 24), (100, 30), (160, 45)])), guest=True
    ) as user:
        screen = user.app.screen
        for _ in range(60):
            await user.press(*rng.choices(keys, k=3))
            start = Offset(rng.randrange(size[0]), rng.randrange(size[1]))
            await user.drag(start, rng.choice([start, Offset(rng.randrange(size[0]), start.y)]))
            if user.app.screen is not screen:
                await user.press("escape")
        await user.press("escape")
        assert user.session.changes and not user.session.is_aside
        await user.press(*["z", "escape"] * len(user.session.changes))
        await user.until(lambda: not user.session.changes)
    assert "is sound" in cli("check", study).stdout
    assert not any(each.value or any(each.remarks) for each in saved(study))
