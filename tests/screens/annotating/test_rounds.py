"""A later round on the annotation screen: who is told what, what is asked again, and which round an answer joins."""

from dataclasses import replace

import pytest

from sciread.readers.protocol import read_protocol, write_protocol
from sciread.screens.annotating.guest import GuestScreen
from sciread.screens.annotating.screen import AnnotationScreen
from sciread.store import labels
from sciread.workflows.annotating.start import open_session
from sciread.workflows.rounds import begin_round
from sciread.workflows.study import connect
from tests.support.builders import add_labels, label, small_study, vote
from tests.support.driving import annotating, saved, showing

SUPPORT = read_protocol("support")
PILOT = replace(SUPPORT, guidelines="Read the source. Ignore rounding.")
REVISED = replace(SUPPORT, guidelines="Read the\nsource. A rounded number is Partial.")


@pytest.fixture
def study(tmp_path):
    """Two outputs of two claims, which ana and ben have finished. They differ on the last claim of the second."""
    path = tmp_path / "s.db"
    first, second = small_study(path, paper_count=2, systems=["alpha"], protocol=PILOT)
    given = [
        label(output, claim, name, "Partial" if (name, output, claim) == ("ben", second, 2) else "Supported")
        for name in ("ana", "ben")
        for output in (first, second)
        for claim in (1, 2)
    ]
    with connect(path) as store:
        add_labels(store, given)
    return path


def begin(study, redo, protocol=REVISED):
    file = study.with_name("p.yaml")
    file.write_text(write_protocol(protocol))
    return begin_round(study, str(file), redo)


def by_round(study, name="ana"):
    with connect(study) as store:
        return [(each.round, each.value, each.redo) for each in labels.of_every_round(store, name)]


PILOT_ANSWERS = [(1, "Supported", "")] * 4


async def start_round(user):
    await user.sees("What has changed in round")
    page = " ".join(user.text.replace("│", " ").split())
    await user.press("u", "enter")  # A key that was meant for a claim answers none.
    await user.sees("? Help")
    return page


def opened(study, name="ana"):
    """The screen as it starts, which may be under the round's page."""
    return showing(AnnotationScreen(open_session(study, name)))


async def test_people_are_told_what_changed_and_get_only_the_disputed_claim(study):
    begin(study, "disputed")
    async with opened(study) as user:
        page = await start_round(user)
        assert "New A rounded number is Partial. No longer Ignore rounding. Guidelines Read the" in page
        assert "You have 1 output to do" in page
        assert "round 2" in user.text and "2 of 2" in user.text and "claim 2 of 2" in user.text
        assert user.app.screen.session.label_here is None
        await user.press("p")
        await user.sees("Every answer is saved")
    assert by_round(study) == [*PILOT_ANSWERS, (2, "Partial", "disputed")]
    assert [each.value for each in saved(study) if each.annotator == "ana"] == ["Supported"] * 3 + ["Partial"]
    async with annotating(study) as user:  # The page is not shown again, and the help has it.
        await user.sees("All done")
        await user.press("?")
        await user.sees("No longer Ignore rounding.")


async def test_a_whole_round_begins_on_an_open_screen_and_undo_stays_out_of_the_pilot(study):
    async with annotating(study) as user:
        await user.press("k", "p")
        await user.sees("Every answer is saved")
        begin(study, "all")
        assert "judge everything again" in await start_round(user)
        await user.press("z")
        await user.sees("Nothing more to undo")
        await user.press("u", "z")
        assert user.session.label_here.value is None and "0 done" in user.text
        await user.press("u", "u", "s", "s")
        await user.sees("Every answer is saved")
    found = by_round(study)
    assert sorted(value for number, value, _ in found if number == 1) == ["Partial", *["Supported"] * 3]
    assert found[4:] == [(2, "Unsupported", "all")] * 2 + [(2, "Supported", "all")] * 2


async def test_an_answer_that_stands_is_changed_in_the_new_round_and_comes_back_with_undo(study):
    begin(study, "")
    async with opened(study) as user:
        assert "nothing to do" in await start_round(user)
        await user.press("k", "delete")
        await user.sees("That answer is of round 1")
        await user.press("c", "h", "i", "enter", "s", "k", "u")
        await user.until(lambda: (2, "Unsupported", "") in by_round(study))
    assert by_round(study) == [*PILOT_ANSWERS, (2, "Unsupported", "")]
    assert [(each.round, each.value) for each in saved(study) if each.note] == [(2, "Unsupported")]
    async with annotating(study) as user:
        await user.press("z")
        await user.until(lambda: (2, None, "") in by_round(study))
        assert (user.session.label_here.value, user.session.label_here.note) == ("Supported", "hi")
    assert [each.value for each in saved(study) if each.annotator == "ana"].count("Supported") == 4


async def test_someone_new_gets_no_page_and_gives_first_answers(study):
    begin(study, "disputed")
    async with annotating(study, "cat") as user:
        await user.press("s", "s", "s", "u")
        await user.sees("Every answer is saved")
    assert {(number, redo) for number, _, redo in by_round(study, "cat")} == {(2, "")}


async def test_someone_who_missed_a_round_is_told_of_both(study):
    begin(study, "all")
    with connect(study) as store:
        add_labels(store, [replace(saved(study)[-1], id="again", round=2, redo="all")])
    begin(study, "", replace(REVISED, guidelines=REVISED.guidelines + " Skip thanks."))
    async with opened(study) as user:
        page = await start_round(user)
    assert "judge everything again" in page and "New A rounded number is Partial. New Skip thanks." in page


async def test_a_pair_that_was_disputed_on_opposite_sides_comes_back_on_its_own(tmp_path):
    path = tmp_path / "s.db"
    a, b, c, d = small_study(path, paper_count=2, protocol="preference")
    with connect(path) as store:
        add_labels(
            store,
            [vote(a, b, "ana", "A"), vote(b, a, "ben", "B"), vote(c, d, "ana", "A"), vote(d, c, "ben", "A")],
        )
    assert begin_round(path, None, "disputed").disputed == 1
    for name, key in (("ana", "2"), ("ben", "1")):
        async with opened(path, name) as user:
            assert "1 pair to do" in await start_round(user)
            await user.press(key)
            await user.sees("Every answer is saved")
    again = [(each.output, each.value, each.redo) for each in saved(path) if each.round == 2]
    assert again == [(c.key, "B", "disputed"), (d.key, "A", "disputed")] and len(saved(path)) == 4


async def test_a_guest_who_comes_back_gets_the_page_and_then_the_reopened_claim(study):
    async with showing(GuestScreen(open_session(study, "ana", guest=True))) as user:
        await user.sees("Welcome, ana")
        await user.click("Start")
        await user.sees("All done")
        await user.press("b")
    begin(study, "disputed")
    async with showing(GuestScreen(open_session(study, "ana", guest=True))) as user:
        await user.sees("What has changed in round 2")
        await user.click("Start")
        await user.sees("claim 2 of 2")
        await user.click("Unsupported")
        await user.sees("you can close this page")
    assert by_round(study)[4:] == [(2, "Unsupported", "disputed")]
