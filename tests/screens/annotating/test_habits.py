"""Habits from other programs, and keys that were not meant, change no label."""

import pytest

from sciread.records.papers import Paper
from sciread.screens.annotating.stray_keys import KeyRun
from sciread.store import team
from sciread.workflows.study import connect
from tests.support.builders import listed, make_study, small_study
from tests.support.driving import annotating, answers, saved

PAPER = Paper("p", title="Moss", abstract="Moss has no synapses. Nor do ferns have synapses.")


@pytest.fixture
def study(tmp_path):
    claims = [f"Claim {number} is about the moss on roof {number}." for number in range(1, 61)]
    return make_study(tmp_path / "study.db", [PAPER], [listed(PAPER, claims)])


@pytest.mark.parametrize("before", ["", "m", "cnote", "/mo", "?", "i", ";note"])
async def test_ctrl_f_opens_the_search_from_anywhere(study, before):
    async with annotating(study) as user:
        await user.press("u", *before)
        await user.press("ctrl+f")
        await user.press(*"synapses", "enter")
        assert "match 2 of 2" in user.text and "claim 2 of 60" in user.text
        await user.press("escape")
        assert "match 2 of 2" in user.text and "? Help" in user.text
    assert [each.value for each in saved(study) if each.value] == ["Unsupported"]
    assert [each.note for each in saved(study) if each.note] == ["note"] * before.endswith("note")


async def test_a_held_key_is_pointed_out_and_one_key_takes_it_back(study):
    async with annotating(study) as user:
        await user.press("u", *"s" * 70)
        assert "59 answers came at once" in user.text
        await user.press("k", "Z")
        await user.sees("59 answers were taken back")
        assert "claim 2 of 60" in user.text
        await user.press("Z")
        assert "Caps Lock" in user.text
    assert [each.value for each in saved(study) if each.value] == ["Unsupported"]


async def test_typing_ahead_counts_and_is_left_alone(study):
    async with annotating(study) as user:
        await user.press(*"sssssusssssp")
        assert "at once" not in user.text and "claim 13 of" in user.text
    assert len(saved(study)) == 12


@pytest.mark.parametrize(
    ("waits", "length"),
    [([0.5, *[0.03] * 9], 11), ([5, 0.5, *[0.09] * 6], 8), ([0.6] * 20, 0), ([0.03] * 8 + [0.4, 0.03], 11)],
)
def test_a_run_is_what_a_keyboard_repeats(waits, length):
    run, time = KeyRun(), 0
    for changes, wait in enumerate([0, *waits], 1):
        run.note("s", time := time + wait, changes)
    assert (run.length(changes), run.length(changes + 1)) == (length, 0)


async def test_no_key_answers_a_claim_that_is_scrolled_away(study):
    async with annotating(study, size=(80, 24)) as user:
        await user.press("]", "]")
        assert "Claim 1 is" not in user.text
        await user.press("s")
        assert "out of view" in user.text and "Claim 1 is" in user.text
        await user.press("u", "w")
        await user.sees("Claim 2 is")  # With only the source shown, the claim stands above the question.
        assert "Claim 3 is" not in user.text
        await user.press("p")
    assert answers(study) == [(1, "Unsupported"), (2, "Partial")]


@pytest.mark.parametrize("size", [(30, 30), (50, 18), (80, 14), (120, 8)])
async def test_no_key_answers_in_too_small_a_window(study, size):
    async with annotating(study) as user:
        await user.pilot.resize_terminal(*size)
        await user.press("s")
        assert "too small" in user.text
        await user.pilot.resize_terminal(80, 16)
        await user.sees("Claim 1 is")
        await user.press("u")
    assert answers(study) == [(1, "Unsupported")]


@pytest.mark.parametrize(
    ("key", "hint"), [("ы", "Latin"), ("ｓ", "Latin"), ("１", "Latin"), ("é", "AZERTY"), ("&", "AZERTY")]
)
async def test_a_key_of_another_layout_gets_a_hint(study, key, hint):
    async with annotating(study) as user:
        await user.press(key)
        assert hint in user.text and "Nothing was changed" in user.text
    assert saved(study) == []


async def test_new_assignments_come_to_an_open_screen(tmp_path):
    study = tmp_path / "study.db"
    first, second, third = small_study(study, systems=["a"], claim_count=1)

    def assign(output):
        with connect(study) as store, store.write():
            team.add_assignments(store, {"ana": {output.key: "independent"}})

    assign(second)
    async with annotating(study) as user:
        assign(first)
        await user.sees("1 output more")
        assert "2 of 2" in user.text and "on p2" in user.text
        await user.press(*"su")
        await user.sees("Thank you! Every answer is saved")
        assign(third)
        await user.sees("on p3")
        await user.press(*"pzz")
        await user.sees("on p1")
    assert {each.output: each.value for each in saved(study) if each.value} == {second.key: "Supported"}
