"""The screen in Chromium, behind a real server, as someone uses it who has read nothing."""

import json
import os
import signal
import socket
import threading
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from sciread.readers.protocol import read_protocol
from sciread.records.papers import Paper
from sciread.records.scores import Measure, Score
from sciread.store import scores
from sciread.workflows.study import connect
from tests.support.builders import listed, make_study
from tests.support.driving import answers, saved
from tests.support.serving import TIMEOUT, Guest, children, server, until

pytestmark = pytest.mark.full

CONTACT = "study@lab.example"
FILLER = " ".join(f"Plot {number} was weeded in spring." for number in range(1, 200))
ABSTRACT = f"Moss has no synapses at all. Shade raised its growth by 12%.\n\n{FILLER}"
CLAIMS = ["Shade raised growth by 21%, but copper strips killed every plant.", "Moss cannot think."]
TABLET = {"viewport": {"width": 820, "height": 1100}, "has_touch": True, "is_mobile": True}


@pytest.fixture
def study(tmp_path):
    papers = [Paper(f"p{number}", title=f"Moss {number}", abstract=ABSTRACT) for number in range(3)]
    outputs = [listed(paper, CLAIMS, "mossbot") for paper in papers]
    protocol = replace(read_protocol("summary"), contact=CONTACT, guidelines="Trust only the abstract.")
    path = make_study(tmp_path / "study.db", papers, outputs, protocol=protocol)
    with connect(path) as store:
        scores.declare(store, [Measure("rouge1", "", "ROUGE-1", "higher", 0, 1, ("reference",))])
        for name in ("rouge1", "likeness_to_mossbot"):
            scores.put(store, [Score(output.key, name, 0.5) for output in outputs])
    return path


@pytest.fixture
def new_guest(browser):
    guests = []

    def make(**device):
        context = browser.new_context(**{"viewport": {"width": 1280, "height": 720}, **device})
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        guests.append(Guest(context.new_page(), touch="has_touch" in device))
        return guests[-1]

    yield make
    for guest in guests:
        guest.page.context.close()
        assert guest.errors == []


@pytest.fixture
def guest(study, new_guest):
    with server(study) as (_, links):
        guest = new_guest()
        guest.open(links["ana"])
        yield guest


@pytest.mark.parametrize("device", [{}, TABLET], ids=["mouse", "touch"])
def test_three_outputs_are_finished_without_a_key(study, cli, new_guest, device):
    with server(study) as (_, links):
        guest = new_guest(**device)
        guest.open(links["ana"])
        for number in (1, 2, 3):
            guest.sees(f"{number} of 3 ━" if number > 1 else "1 of 3 ─")
            if number == 1:
                guest.click("Shade raised its", last=False)
                guest.click("y Cite")
            guest.click("u Unsupported")
            guest.sees("claim 2 of 2")
            if number == 1:
                guest.click("M Mark")
                guest.click("b copper strips")
                guest.click("4 overclaim")
                guest.click("; Comment")
                guest.sees("Comment on claim 1")
                assert guest.page.get_attribute("textarea", "inputmode") == "text"
                guest.page.keyboard.insert_text("Süß: no copper")  # As a keyboard on the screen sends it.
                guest.sees("no copper")
                guest.click("Enter Done")
                guest.sees("claim 2 of 2")
            guest.click("x Can't tell" if number == 2 else "s Supported")
            for question, anchor in (
                ("faithfulness", "Several"),
                ("coverage", "Misses one"),
                ("clarity", "Clear and"),
            ):
                guest.sees(f"{question}, ")
                guest.click(anchor)
        guest.sees("Thank you! Every answer is saved")
        assert CONTACT in guest.text
    rows = [json.loads(line) for line in cli("export", "labels", study).stdout.splitlines()]
    by_output = [[row["value"] for row in rows if row["output"].startswith(f"p{n}")] for n in range(3)]
    assert [sorted(values) for values in by_output] == [
        ["2", "4", "5", second, "Unsupported"] for second in ("Supported", "NA", "Supported")
    ]
    (row,) = [row for row in rows if row["note"] or row["spans"] or row["evidence"]]
    assert (row["claim"], row["note"]) == (1, "Süß: no copper")
    assert [(CLAIMS[0][mark["start"] : mark["end"]], mark["kind"]) for mark in row["spans"]] == [
        ("copper strips killed every plant", "overclaim")
    ]
    assert [passage["text"] for passage in row["evidence"]] == ["Shade raised its growth by 12%."]


def test_a_swipe_scrolls_the_pane_under_it_and_answers_nothing(study, new_guest):
    with server(study) as (_, links):
        guest = new_guest(**TABLET)
        guest.open(links["ana"])
        x, y = guest.point_at("Plot 40 ")
        guest.drag((x, y), (x, y - 220))
        guest.until(lambda: "Plot 1 was" not in guest.text)
        assert "copper strips" in guest.text
        x, y = guest.point_at("s Supported")
        guest.drag((x, y), (x, y - 200))
        guest.click("j Next")
        guest.sees("claim 2 of 2")
    assert saved(study) == []


def test_a_reload_keeps_the_place_and_a_second_line_stays_in_its_comment(study, guest):
    keyboard = guest.page.keyboard
    keyboard.type("nu;One.\nPlus sup")
    guest.sees("One. Plus sup")
    keyboard.press("Shift+Enter")
    keyboard.type("pups\n")
    guest.sees("✎ One. Plus sup pups")
    guest.page.reload()
    guest.sees("Welcome back")
    assert "2 of 3" in guest.text and "claim 2 of 2" in guest.text
    assert answers(study) == [(1, "Unsupported")]


def test_a_double_tap_answers_once(study, new_guest):
    with server(study) as (_, links):
        guest = new_guest(**TABLET)
        guest.open(links["ana"])
        x, y = guest.point_at("p Partial")
        browser, start = guest.page.context.new_cdp_session(guest.page), time.time()
        for step, points in enumerate([[{"x": x, "y": y}], []] * 2):
            event = {"type": "touchStart" if points else "touchEnd", "touchPoints": points}
            browser.send("Input.dispatchTouchEvent", event | {"timestamp": start + 0.07 * step})
        guest.sees("counts once")
    assert answers(study) == [(1, "Partial")]


def test_the_welcome_comes_once_and_no_score_names_a_system(study, new_guest):
    with server(study) as (_, links):
        first = new_guest()
        first.page.goto(links["ana"])
        first.sees("Your task")
        for said in (
            "3 texts",
            "Trust only the abstract.",
            "ROUGE-1: How many words",
            "From 0 to 1",
            CONTACT,
        ):
            assert said in first.text
        assert "mossbot" not in first.text
        first.page.keyboard.type("s\n")
        first.sees("? Help")
        second = new_guest()
        second.page.goto(links["ana"])
        second.sees("claim 1 of 2")
        assert "ROUGE-1" in second.text and "Your task" not in second.text and "likeness" not in second.text
        first.is_told("another tab")
        assert CONTACT in first.notice
    assert saved(study) == []


@pytest.mark.parametrize("shortcut", ["Control+f", "Meta+f"])
def test_the_browsers_search_is_the_screens(study, guest, shortcut):
    keyboard = guest.page.keyboard
    keyboard.type("uk")
    keyboard.press(shortcut)
    keyboard.type("synapses\n\n")
    guest.sees("match 1 of 1")
    keyboard.press("Escape")
    guest.sees("? Help")
    keyboard.type("?")
    guest.sees("Guidelines")
    keyboard.press(shortcut)
    keyboard.type("its plus", delay=30)
    guest.sees("Search its plus")
    assert answers(study) == [(1, "Unsupported")]


def test_copy_paste_select_all_undo_and_reload(study, guest):
    page, keyboard = guest.page, guest.page.keyboard

    def copied():
        guest.until(lambda: page.evaluate("link.app.selection"))
        keyboard.press("Control+c")
        return page.evaluate("navigator.clipboard.readText()")

    keyboard.press("Control+a")
    assert copied().startswith("Moss 0\nMoss has no synapses")
    keyboard.type("sc")
    guest.sees("Comment on claim 2")
    guest.drag(guest.point_at("no synapses"), guest.point_at("no synapses", along=10))
    guest.until(lambda: page.evaluate("link.app.selection") == "no synapses")
    assert copied() == "no synapses"
    keyboard.type("It has ")
    keyboard.press("Control+v")
    guest.sees("It has no synapses")
    keyboard.press("Control+a")
    keyboard.type("gone")
    guest.sees("Comment on claim 2 gone")
    keyboard.press("Control+z")
    guest.sees("It has no synapses")
    page.reload()
    guest.sees("Comment on claim 2 It has no synapses")
    keyboard.type(", sure\n")
    guest.sees("✎ It has no synapses, sure")
    keyboard.press("Control+v")
    guest.sees("first open a comment")
    keyboard.type("p")
    keyboard.press("Control+z")
    guest.until(lambda: len(saved(study, history=True)) == 4)
    assert [(each.value, each.note) for each in saved(study)] == [
        ("Supported", ""),
        (None, "It has no synapses, sure"),
    ]
    is_left_to_the_browser = """([key, ctrlKey]) => document.activeElement.dispatchEvent(
        new KeyboardEvent("keydown", {key, ctrlKey, keyCode: ctrlKey ? 82 : 116, bubbles: true, cancelable: true}))"""
    assert all(page.evaluate(is_left_to_the_browser, key) for key in (["r", True], ["F5", False]))


def test_a_held_key_and_a_double_click_answer_once(study, guest):
    for _ in range(30):
        guest.page.keyboard.down("s")
    guest.page.keyboard.up("s")
    guest.page.keyboard.type("n")
    guest.sees("2 of 3")
    guest.page.mouse.dblclick(*guest.point_at("p Partial"))
    guest.page.keyboard.type("n")
    guest.sees("3 of 3")
    guest.until(lambda: len(saved(study)) >= 2)
    assert answers(study) == [(1, "Supported"), (1, "Partial")]


def has_ended(process_id):
    try:
        return "zombie" in Path(f"/proc/{process_id}/status").read_text()
    except OSError:
        return True


class Relay:
    """A link to a local port that can stall: it then holds what is sent, and delivers it later."""

    def __init__(self, port):
        self.flowing, self._port = threading.Event(), port
        self.flowing.set()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, far = self._listener.accept()[0], socket.create_connection(("127.0.0.1", self._port))
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, target):
        with suppress(OSError), source:
            while data := source.recv(65536):
                self.flowing.wait()
                target.sendall(data)
            self.flowing.wait()
            target.shutdown(socket.SHUT_WR)

    def close(self):
        self._listener.close()


def test_a_stall_shows_and_keys_that_it_held_up_answer_nothing(study, new_guest):
    with server(study) as (_, links):
        port = urlsplit(links["ana"]).port
        relay, guest = Relay(port), new_guest()
        guest.open(links["ana"].replace(f":{port}/", f":{relay.port}/"))
        guest.page.keyboard.type("u")
        guest.sees("✗ 1")
        relay.flowing.clear()
        guest.page.keyboard.type("sss")
        guest.is_told("stalled")
        assert "tick is saved" in guest.notice and CONTACT in guest.notice
        guest.page.wait_for_timeout(5000)
        relay.flowing.set()
        guest.until(lambda: guest.page.evaluate("link.socket?.url.includes('again') && link.state == 'open'"))
        guest.click("p Partial")
        guest.until(lambda: len(saved(study)) >= 2)
        relay.close()
    assert answers(study) == [(1, "Unsupported"), (2, "Partial")]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=["stopped", "killed"])
def test_a_guest_goes_on_after_the_server_comes_back(study, new_guest, ending):
    guest = new_guest()
    with server(study) as (process, links):
        guest.open(links["ana"])
        guest.page.keyboard.type("u;half a th")
        guest.sees("half a th")
        (child,) = children(process)
        os.kill(process.pid, ending)
        guest.is_told("cannot be reached")
        process.wait(TIMEOUT)
        until(lambda: has_ended(child))
    with server(study, port=urlsplit(links["ana"]).port):
        guest.sees("Comment on claim 1 half a th")
        guest.page.keyboard.type("ought\ns")
        guest.until(lambda: len(saved(study)) == 2)
    assert [(each.claim, each.value, each.note) for each in saved(study)] == [
        (1, "Unsupported", "half a thought"),
        (2, "Supported", ""),
    ]


def test_each_way_of_being_closed_is_said_and_new_work_comes_by_itself(study, cli, new_guest):
    with server(study) as (_, links):
        cli("assign", study, "--annotators", "ben")
        guest = new_guest()
        guest.page.goto(links["ana"])
        guest.is_told("nothing to judge")
        assert CONTACT in guest.notice
        cli("assign", study, "--annotators", "ana,ben")
        guest.click("Start")
        guest.sees("claim 1 of 2")
        guest.page.keyboard.type("q")
        guest.is_told("You have closed")
        guest.page.click("text=Go on here")
        guest.sees("claim 1 of 2")
        cli("serve", study, "--revoke", "ana")
        guest.is_told("withdrawn")
        assert CONTACT in guest.notice
        guest.page.reload()
        assert "withdrawn" in guest.page.content() and CONTACT in guest.page.content()
        guest.page.goto(links["ana"][:-3] + "/")
        assert "does not work" in guest.page.content() and CONTACT not in guest.page.content()


def test_a_link_fixes_who_answers_and_no_other_page_gets_a_socket(study, cli, browser):
    with server(study) as (process, links), server(study) as (_, elsewhere), browser.new_context() as context:
        guest, asked = Guest(context.new_page()), []
        page, origin = guest.page, links["ana"].rsplit("/", 2)[0]
        page.on("request", lambda request: asked.append(request.url))
        for link in (origin, f"{origin}/{'x' * 32}/"):
            page.goto(link, wait_until="commit")
            assert page.locator("#terminal").count() == 0
        # Another port is another origin. Its page knows ben's link, and still gets no socket.
        page.goto(elsewhere["ben"].rsplit("/", 2)[0] + "/nothing/")
        attempt = """address => new Promise(done => {
            const socket = new WebSocket(address);
            socket.onopen = () => done("open");
            socket.onerror = () => done("refused");
        })"""
        assert page.evaluate(attempt, links["ben"].replace("http", "ws", 1) + "ws") == "refused"
        assert (guest.text, children(process)) == ("", [])

        asked.clear()
        guest.open(links["ben"] + "?as=ana")
        page.keyboard.press("u")
        (entry,) = guest.until(lambda: saved(study))
        assert (entry.annotator, entry.claim, entry.value) == ("ben", 1, "Unsupported")
        assert {urlsplit(url).netloc for url in asked} == {urlsplit(origin).netloc}
        assert guest.errors == []

        cli("serve", study, "--revoke", "ben")
        guest.is_told("withdrawn")
        assert page.goto(links["ben"]).status == 404
        assert page.locator("#terminal").count() == 0
        until(lambda: not children(process))
