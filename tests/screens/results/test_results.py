import asyncio
import threading
from dataclasses import replace

import pytest

from sciread.readers.protocol import read_protocol
from sciread.records.units import Unit
from sciread.reports.document import Forest, Report, ReportSection, Table
from sciread.screens.annotating.screen import AnnotationScreen
from sciread.screens.app import SciReadApp
from sciread.screens.results import loading
from sciread.screens.results.plots import forest_text
from sciread.screens.results.screen import ResultsScreen
from sciread.screens.results.table import TableView
from sciread.store import labels
from sciread.workflows.study import connect
from tests.reports.study.voting import BETTER, COVERED, Voting
from tests.support import sample_reports as samples
from tests.support.builders import label, small_study


def labelled_study(path, protocol="support", unfinished=0):
    """Ana and Ben differ on the second claim of the first two outputs. Returns the outputs."""
    outputs = small_study(path, protocol=protocol)
    given = [label(o, claim, "ana", "Supported") for o in outputs[unfinished:] for claim in (1, 2)]
    for number, output in enumerate(outputs):
        given += [label(output, 1, "ben", "Supported")]
        given += [label(output, 2, "ben", "Unsupported" if number < 2 else "Supported")]
    with connect(path) as store:
        labels.append(store, given)
    return outputs


def shown(app):
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


async def until(pilot, condition):
    async with asyncio.timeout(120):
        while not condition():
            await pilot.pause(0.05)


async def test_enter_on_a_cell_of_the_confusion_matrix_opens_its_items(tmp_path):
    outputs = labelled_study(tmp_path / "s.db")
    screen = ResultsScreen(tmp_path / "s.db", "ana")
    async with SciReadApp(screen).run_test() as pilot:
        await until(pilot, lambda: screen.pages_by_kind.get("results"))
        while not (
            isinstance(page := screen.pages[screen.page_number].figure, Table) and "confusion" in page.name
        ):
            assert screen.page_number + 1 < len(screen.pages)
            await pilot.press("n")
        await until(pilot, lambda: "Enter Open 2 items" in shown(pilot.app))
        table = screen.query_one(TableView)
        assert set(table.openable_cell.units) == {Unit(output.key, 2) for output in outputs[:2]}
        await pilot.press("enter")
        await until(
            pilot, lambda: isinstance(pilot.app.screen, AnnotationScreen) and "1 of 2" in shown(pilot.app)
        )
        assert "on p1 makes claim 2" in shown(pilot.app)
        await pilot.press("q")
        await until(pilot, lambda: pilot.app.screen is screen)
        await pilot.press("c")
        await until(pilot, lambda: "The corpus has 3 papers" in shown(pilot.app))


async def test_a_cell_opens_on_its_own_question_and_the_figures_follow_an_adjudication(tmp_path):
    output = small_study(tmp_path / "s.db", protocol="summary")[0]
    question = read_protocol("summary").questions[-1]
    with connect(tmp_path / "s.db") as store:
        answers = zip(("ana", "ben"), question.options[1:], strict=False)
        labels.append(store, [label(output, 0, name, value, question.name) for name, value in answers])
    screen = ResultsScreen(tmp_path / "s.db", "cy")
    async with SciReadApp(screen).run_test() as pilot:
        await until(pilot, lambda: screen.pages_by_kind.get("results"))
        before = screen.pages
        await pilot.press(*"n" * next(at for at, page in enumerate(before) if page.shading))
        await until(pilot, lambda: "Enter Open 1 item" in shown(pilot.app))
        title = before[screen.page_number].title
        await pilot.press("enter")
        await until(pilot, lambda: question.prompt[:30] in shown(pilot.app))
        await pilot.press("5")
        await until(pilot, lambda: "1 done" in shown(pilot.app))
        await pilot.press("q")
        await until(pilot, lambda: pilot.app.screen is screen and screen.pages is not before)
        assert screen.pages[screen.page_number].title == title
    with connect(tmp_path / "s.db") as store:
        (given,) = labels.current(store, "cy")
    assert (given.kind, given.question, given.value) == ("adjudication", question.name, "5")


async def test_intervals_go_under_their_values_to_fit_80_columns(tmp_path):
    table = samples.figures("t", ["consistency"], ["Raw", "Fleiss's κ", "AC1"])
    report = Report("", {}, [ReportSection("s", "S", [table])])
    async with SciReadApp(ResultsScreen(tmp_path / "s.db", "ana", report)).run_test() as pilot:
        await until(pilot, lambda: table.note in shown(pilot.app) and "AC1" in shown(pilot.app))
        assert all(
            cell.text in shown(pilot.app) and cell.interval in shown(pilot.app) for cell in table.rows[0]
        )


@pytest.mark.parametrize(("annotator", "closed"), [("ana", True), ("ben", False)])
async def test_it_is_closed_until_blind_work_is_done(tmp_path, annotator, closed):
    labelled_study(tmp_path / "s.db", replace(read_protocol("support"), blind=True), unfinished=1)
    screen = ResultsScreen(tmp_path / "s.db", annotator)
    async with SciReadApp(screen).run_test() as pilot:
        for kind in ("results", "corpus"):
            await until(pilot, lambda kind=kind: screen.pages_by_kind.get(kind))
            await until(pilot, lambda: ("closed to you" if closed else "Findings") in shown(pilot.app))
            assert (len(screen.pages) == 1) == closed
            await pilot.press("c")


async def test_keys_work_while_the_report_is_computed_and_leaving_stops_it(tmp_path, monkeypatch):
    stopped = threading.Event()

    def endless(study, kind, options, progress):
        try:
            while not stopped.wait(0.01):
                progress(1, 4)
        finally:
            stopped.set()

    labelled_study(tmp_path / "s.db")
    monkeypatch.setattr(loading, "_report", endless)
    app = SciReadApp(ResultsScreen(tmp_path / "s.db", "ana"))
    async with app.run_test() as pilot:
        await until(pilot, lambda: "computing 25%" in shown(app))
        await pilot.press("n", "tab", "enter", "q")
    assert app.return_code == 0
    assert stopped.wait(120)


async def test_a_failure_is_shown_and_does_not_end_the_app(tmp_path):
    async with SciReadApp(ResultsScreen(tmp_path / "gone.db", "ana")).run_test(size=(200, 24)) as pilot:
        await until(pilot, lambda: shown(pilot.app).count("gone.db") >= 2)
        assert "Traceback" not in shown(pilot.app)


@pytest.mark.parametrize("size", [(80, 24), (140, 40)])
async def test_every_page_shows_users_text_as_text(tmp_path, size):
    screen, seen = ResultsScreen(tmp_path / "s.db", "ana", samples.awkward()), []
    async with SciReadApp(screen).run_test(size=size) as pilot:
        for page in screen.pages:
            await pilot.pause()
            await until(pilot, lambda page=page: page.title[:10] in shown(pilot.app))
            seen.append(shown(pilot.app))
            await pilot.press("n")
        await pilot.press("tab", "k", "enter")
        assert screen.page_number == len(screen.pages) - 2
    assert not any("\x1b" in text for text in seen)
    assert sum("[sic] [/INST] *x*" in text for text in seen) >= 5


def test_a_forest_plot_puts_estimates_on_one_axis():
    lines = forest_text(
        Forest("f", "", "Gap", [("a", 0, -1, 1), ("b", 1, None, None)], reference=0), 60
    ).plain.splitlines()
    assert lines[0].index("●") == lines[1].index("┊")
    assert lines[0].rindex("─") == lines[1].index("●")
    assert lines[0].endswith("0.00 [-1.00, 1.00]")


async def test_the_pages_on_pairs_and_points_offer_their_units(tmp_path):
    study = Voting(tmp_path / "s.db", papers=2)
    study.compare("ana", "ben").cover(study.outputs[0], "ana", "Covered", "Missing")
    screen = ResultsScreen(study.save(questions=(BETTER, COVERED)), "lead")
    offered = {}
    async with SciReadApp(screen).run_test() as pilot:
        await until(pilot, lambda: screen.pages_by_kind.get("results"))
        while "omissions-summary-covered" not in offered:
            assert screen.page_number + 1 < len(screen.pages)
            await pilot.press("n")
            if isinstance(page := screen.pages[screen.page_number].figure, Table):
                await until(pilot, lambda title=page.title: title in shown(pilot.app))
                offered[page.name] = screen.query_one(TableView).openable_cell
    assert [unit.kind for unit in offered["head-to-head-summary-better"].units] == ["pair", "pair"]
    assert list(offered["omissions-summary-covered"].units) == [Unit(study.outputs[0].key, point=2)]
