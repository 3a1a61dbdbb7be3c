"""A preference study and a coverage study from start to end: in a real terminal, and by mouse in a browser."""

import json
from pathlib import Path

import pytest

from tests.support.driving import saved
from tests.support.serving import Guest, server
from tests.support.terminal import Sciread

POINTS = ["Shade raises growth.", "Copper halves the cover."]
TEXTS = {"zebrabot": "Shade raises growth. Copper halves the cover.", "quaggabot": "Shade raises growth."}


@pytest.fixture
def start(desk):
    def make(protocol):
        desk.take(
            "papers", [{"id": f"p{n}", "abstract": f"We study moss {n}.", "points": POINTS} for n in (1, 2)]
        )
        rows = [
            {"paper": f"p{n}", "system": system, "output": TEXTS[system]} for n in (1, 2) for system in TEXTS
        ]
        desk.take("outputs", rows, "--protocol", protocol)
        desk.cli("assign", "s.db", "--annotators", "ana,ben")
        return Path("s.db")

    return make


def side_of_the_fuller_text(screen):
    (row,) = (line for line in screen.splitlines() if "Copper" in line)
    return 1 + ("Copper" in row.split("││")[1])


def prefer(screen, answer):
    for number in (1, 2):
        screen.until(
            lambda number=number: f"{number} of 2" in screen.text and f"moss {number}" in screen.text
        )
        answer(["Text A", "Text B"], side_of_the_fuller_text(screen.text))


def cover(screen, answer):
    options = ["Missing", "Partly", "Covered"]
    for number in range(1, 5):
        screen.until(lambda number=number: f"{number} of 4" in screen.text and "point 1 of 2" in screen.text)
        answer(options, 3)
        screen.until(lambda: "point 2 of 2" in screen.text and "✓ 1" in screen.text)
        answer(options, 1 if screen.text.count("Copper") == 1 else 3)


def check_report(desk, protocol):
    report = json.loads(desk.cli("report", "s.db", "--format", "json", "--resamples", 20).stdout)
    if protocol == "preference":
        rows = [row for row in report["preferences"] if row["statistic"] == "win_rate"]
        assert {row["system"]: row["value"] for row in rows} == {"zebrabot": 1, "quaggabot": 0}
    else:
        rows = [row for row in report["systems"] if row["measure"] == "covered"]
        assert {row["system"]: row["value"] for row in rows} == {"zebrabot": 2, "quaggabot": 1}


@pytest.mark.parametrize(("protocol", "judge", "size"), [("preference", prefer, 4), ("coverage", cover, 16)])
def test_two_names_go_through_it_in_a_terminal_one_by_pack(desk, start, protocol, judge, size):
    study = start(protocol)
    desk.cli("pack", study, "--for", "ben", "-o", "ben.db")
    for arguments in ([study, "--as", "ana"], ["ben.db"]):
        with Sciread("annotate", *arguments) as terminal:
            terminal.sees("? Help")
            terminal.press("\t" * (protocol == "preference"))
            judge(terminal, lambda _, key, terminal=terminal: terminal.press(str(key)))
            terminal.sees("Every answer is saved")
    assert not any(system.encode() in Path("ben.db").read_bytes() for system in TEXTS)
    desk.cli("merge", study, "ben.db")
    assert len(saved(study)) == size
    check_report(desk, protocol)


@pytest.mark.full
@pytest.mark.parametrize(("protocol", "judge"), [("preference", prefer), ("coverage", cover)])
def test_a_guest_goes_through_it_by_mouse(desk, start, browser, protocol, judge):
    with server(start(protocol)) as (_, links), browser.new_context() as context:
        guest = Guest(context.new_page())
        guest.open(links["ana"])
        if protocol == "preference":
            guest.click("Tab Source")

        def click(options, key):
            guest.page.wait_for_timeout(600)  # Or it would be the second half of a double click.
            guest.click(f"{key} {options[key - 1]}")

        judge(guest, click)
        guest.sees("Every answer is saved")
    assert guest.errors == []
    check_report(desk, protocol)


@pytest.mark.full
def test_a_guests_answer_in_words_outlasts_a_reload_and_a_new_line(desk, browser):
    desk.save(
        "p.yaml",
        "questions: [{name: mend, unit: output, text: true}, {name: n, unit: output, options: [1, 2]}]",
    )
    desk.with_outputs()
    with server(Path("s.db")) as (_, links), browser.new_context() as context:
        guest = Guest(context.new_page())
        guest.page.goto(links["ana"])
        guest.click("Start")
        guest.sees("Your answer")
        guest.page.keyboard.type("Cut it.")
        guest.sees("Cut it.")
        guest.page.reload()
        guest.until(lambda: "Your answer Cut it." in guest.text and not guest.notice)
        guest.page.keyboard.type("\nAdd 2 results.\n1")
        guest.sees("2 of 3")
        guest.until(lambda: len(saved(Path("s.db"))) == 2)
    assert [label.value for label in saved(Path("s.db"))] == ["Cut it. Add 2 results.", "1"]
