"""From the results screen to the papers that gained and lost against a baseline."""

import threading
from dataclasses import replace

import pytest

from sciread.records.flags import Passage
from sciread.records.labels import Mark
from sciread.screens.annotating.compare import CompareScreen
from sciread.screens.results import loading
from sciread.screens.results.screen import ResultsScreen
from sciread.screens.results.table import TableView
from sciread.store import answer_sightings, settings
from sciread.workflows.annotating import sightings
from sciread.workflows.annotating.compare import Comparison
from sciread.workflows.study import connect
from tests.reports.study.voting import BETTER, COVERED, Voting, table
from tests.support.driving import showing
from tests.support.invented import CLARITY, SUPPORT

SMALL = (80, 24)
RATED = (SUPPORT, CLARITY)


@pytest.fixture
def study(tmp_path):
    """On clarity, `new` gains 3 on p001 and 1 on p000, ties on p003, and loses 2 on p002."""
    study = Voting(tmp_path / "s.db", papers=4, systems=("new", "old"))
    study.outputs = [replace(each, text=f"{each.text}\nBy {each.id}.") for each in study.outputs]
    for output, value in zip(study.outputs, "43521344", strict=True):
        study.answer(output, "ana", value)
    return study


def looks(path, name="lead"):
    if thread := sightings.recorder_for(path, name)._thread:
        thread.join()
    with connect(path) as store:
        return len(answer_sightings.rows_of(store))


def pages(path, measure, column="Losses", **options):
    """The papers behind a cell of the table of wins and losses."""
    found = table(path, "baseline-summary-new", baseline="old", **options)
    (row,) = (row for row in found.rows if row[0].text.split()[0] == measure)
    return row[found.columns.index(column)].pages


async def computed(user, screen):
    await user.until(lambda: screen.pages_by_kind.get("results") and "computing" not in user.text.lower())


async def test_a_key_chooses_the_baseline_and_enter_opens_a_paper_side_by_side(study):
    path = study.save(questions=(CLARITY,))
    screen = ResultsScreen(path, "lead")
    async with showing(screen, SMALL) as user:
        await user.sees("v Baseline")
        await user.press("?")
        await user.sees("Choose or change the baseline")
        await user.press("q")
        await user.press("v")
        await user.sees("Set against it")
        await user.press("j", "enter")
        await user.sees("Enter Open 2 papers")
        await computed(user, screen)
        await user.sees("Wins and losses of new against old")
        assert looks(path) == 0
        await user.press("n")
        await user.sees("Enter Side by side")
        assert looks(path) == 6  # The list gives away the ratings of three papers.
        await user.press("j", "enter")
        await user.sees("new wins on clarity, 4.00 against 3.00")
        assert user.position_of("By p000-summary-old").x < 40 < user.position_of("By p000-summary-new").x
        assert all(text in user.text for text in ("baseline · old", "We prune model 0.", "2 of 3"))
        assert user.position_of("clarity: ana 3").x < user.position_of("clarity: ana 4").x
        await user.press("n")
        await user.sees("new loses on clarity, 1.00 against 3.00")
        await user.press("b", "b")
        await user.sees("By p001-summary-new")
        await user.press("q")
        await user.sees("Enter Side by side")
        assert screen.query_one(TableView).cursor_row == 0

        await user.press("v")
        await user.sees("No baseline")
        await user.press("k", "enter")
        await user.sees("Enter Open 1 paper")
        await user.sees("Wins and losses of old against new")
        await user.press("l", "enter")
        await user.sees("old ties on clarity, 4.00 against 4.00")
        await user.until(lambda: looks(path) == 8)


async def test_the_table_that_came_first_stays_when_the_rest_of_the_report_arrives(study, monkeypatch):
    may_go_on, report = threading.Event(), loading._report

    def held_back(path, kind, options, progress):
        assert options.sections == ("baseline",) or may_go_on.wait(30)
        return report(path, kind, options, progress)

    monkeypatch.setattr(loading, "_report", held_back)
    screen = ResultsScreen(study.save(questions=RATED), "lead", baseline="old")
    async with showing(screen) as user:
        await user.sees("Enter Open 2 papers")
        await user.press()  # The first resize shows the page again.
        await user.sees("Wins and losses of new against old")
        first = screen.query_one(TableView)
        assert "computing" in user.text and "Methods" not in user.text
        may_go_on.set()
        await user.sees("Methods")
        await computed(user, screen)
        assert screen.query_one(TableView) is first
        await user.press("n")
        await user.sees("Enter Side by side")


async def test_an_unknown_baseline_lists_the_systems_and_can_be_changed(study):
    async with showing(ResultsScreen(study.save(questions=RATED), "lead", baseline="olf"), SMALL) as user:
        await user.sees("It has new and old.")
        await user.press("v")
        await user.sees("No baseline")
        await user.press("enter")
        await user.sees("Which system is better?")


async def test_blind_work_keeps_the_systems_hidden(study):
    with connect(study.save(questions=RATED)) as store:
        settings.put(store, "blind", True)
    async with showing(ResultsScreen(study.path, "ana", baseline="olf"), SMALL) as user:
        await user.sees("closed to you")
        await user.press("v")
        await user.until(
            lambda: any("still has blind work" in each.message for each in user.app._notifications)
        )
        assert "new" not in user.text and isinstance(user.app.screen, ResultsScreen)


async def test_claims_have_peoples_labels_under_them_and_lead_to_their_evidence(study):
    new, old = study.outputs[:2]
    cited = Passage("source", 0, 8, "We prune")
    for name in ("ana", "ben", "cy"):
        for output, claim in ((old, 1), (old, 2), (new, 1)):
            study.answer(output, name, "Supported", claim)
    study.answer(new, "ana", "Supported", 2)
    study.answer(new, "ben", "Supported", 2)
    study.answer(
        new, "cy", "Unsupported", 2, note="[b]Made up", spans=(Mark(15, 20, "entity"),), evidence=(cited,)
    )
    study.answer(new, "gpt", "Partial", 2, kind="model")
    path = study.save(questions=RATED)
    async with showing(
        CompareScreen(Comparison(path, "ana", listed=pages(path, "support"))), (160, 30)
    ) as user:
        await user.sees("new loses on support, 83.3% against 100.0%")
        words = " ".join(user.text.split())
        assert "ana Supported · ben Supported · cy Unsupported, entity" in words and "[b]Made up" in words
        assert user.text.count("✓") == 4 and "gpt" not in words
        assert user.text_in(lambda style: style.underline and style.bold).startswith("Claim")
        await user.press("w", "w")
        await user.until(lambda: "We prune model 0." not in user.text)
        await user.press("e")
        await user.sees("cited by cy")
    assert looks(path, "ana") == 4  # Not at clarity, which she alone has answered.


async def test_votes_key_points_and_several_outputs(study):
    new, old = study.outputs[:2]
    second = replace(new, key=new.key[::-1], id="second-try", text=f"{new.text} Again.")
    study.outputs.append(second)
    study.say(new, old, "ana", "B").say(old, second, "ben", "A").say(new, second, "cy", "A")
    study.cover(new, "ana", "Missing", "Covered", "Covered").cover(old, "ana", *["Covered"] * 3)
    path = study.save(questions=(BETTER, COVERED, CLARITY))
    async with showing(CompareScreen(Comparison(path, "lead", listed=pages(path, "better"))), SMALL) as user:
        await user.sees("new loses on better, 0.0% against 100.0% of the votes")
        assert user.position_of("ana this one").x < 40 < user.position_of("ana the other").x
        assert "outputs 1–2 of 3" in user.text and "cy" not in user.text
        await user.press("right")
        await user.sees("second-try")
    async with showing(CompareScreen(Comparison(path, "lead", listed=pages(path, "covered"))), SMALL) as user:
        await user.sees("Point 2: It is fast.")
        assert user.position_of("ana Missing").x > 40 and "outputs 1" not in user.text


def test_a_round_shows_its_own_labels(study):
    study.answer(study.outputs[4], "ana", "2", round=2, redo="all")
    path = study.save(questions=RATED)
    listed = pages(path, "clarity")
    shown = {
        number: [
            each.value
            for column in Comparison(path, "lead", listed=listed, round=number).columns(0)
            for each in column.labels
        ]
        for number in (None, 1, 2)
    }
    assert shown == {None: ["3", "2"], 1: ["3", "1"], 2: ["2"]}


def test_the_command_passes_its_options_to_the_report(cli, study, monkeypatch):
    from sciread.cli import terminal
    from sciread.screens.app import SciReadApp

    opened = []
    monkeypatch.setattr(terminal, "require", lambda study: None)
    monkeypatch.setattr(SciReadApp, "__init__", lambda app, screen: opened.append(screen))
    monkeypatch.setattr(SciReadApp, "run_until_closed", lambda app: None)
    cli("results", study.save(questions=RATED), "--as", "lead", "--baseline", " old", "--round", 1)
    assert (opened[0]._options.baseline, opened[0]._options.round) == ("old", 1)
