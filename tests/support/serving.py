"""A real `sciread serve`, and a guest at its page in Chromium."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pyte

from tests.support.driving import position_of

TIMEOUT = 120
WINDOWS_HOME = {"USERPROFILE": r"C:\Users\ana", "TEMP": r"C:\Temp"}
"""Without these, Python on Windows finds no home folder and no place for temporary files."""


def printed_links(text):
    return dict(line.rsplit(maxsplit=1) for line in text.splitlines())


@contextmanager
def server(study, *more, names=("ana", "ben"), port=0):
    """A real `sciread serve` on a free loopback port. Yields its process and each person's link."""
    command = [
        sys.executable,
        "-m",
        "sciread",
        "serve",
        study,
        f"--annotators={','.join(names)}",
        "--port",
        str(port),
        *more,
    ]
    environment = os.environ | {"OPENAI_API_KEY": "sk-made-up", "LAB_DATABASE": "made-up"} | WINDOWS_HOME
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=environment
    ) as process:
        try:
            lines = "".join(process.stdout.readline() for _ in names)
            assert lines, process.stderr.read()
            yield process, printed_links(lines)
        finally:
            process.terminate()
            rest = "".join(process.communicate(timeout=TIMEOUT))
    assert "Traceback" not in rest, rest


def until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def children(process):
    return [
        int(pid)
        for path in Path(f"/proc/{process.pid}/task").glob("*/children")
        for pid in path.read_text().split()
    ]


class Guest:
    """Someone at a page. The page draws on a canvas, so an emulator of its own reads what the socket brings."""

    def __init__(self, page, touch=False):
        self.page, self._touch, self.errors = page, touch, []
        self._picture = pyte.Screen(300, 100)
        page.set_default_timeout(TIMEOUT * 1000)
        page.on("pageerror", lambda error: self.errors.append(error))
        page.on("websocket", self._listen)

    def _listen(self, socket):
        self._picture.reset()
        stream = pyte.ByteStream(self._picture)
        socket.on("framereceived", lambda frame: isinstance(frame, bytes) and stream.feed(frame))

    def open(self, link):
        """Follow a link for the first time, and pass the welcome."""
        self.page.goto(link)
        self.click("Start")
        self.sees("? Help")

    @property
    def text(self):
        return "\n".join(map(str.rstrip, self._picture.display)).replace("\xa0", " ").rstrip()

    @property
    def notice(self):
        """What the page says in place of the screen."""
        return self.page.inner_text("#notice") if self.page.is_visible("#notice") else ""

    def until(self, condition):
        deadline = time.monotonic() + TIMEOUT
        while not (found := condition()):
            assert time.monotonic() < deadline, f"{self.notice}\n{self.text}"
            self.page.wait_for_timeout(30)
        return found

    def sees(self, text):
        self.until(lambda: text in self.text and not self.notice)

    def is_told(self, text):
        self.until(lambda: text in self.notice)

    def point_at(self, text, last=True, along=0):
        """The middle of the cell in which a text starts, or of one further along."""
        self.sees(text)
        self.page.wait_for_timeout(100)  # The rest of the frame may move it.
        column, row = position_of(text, self.text, last)
        box, size = self.page.locator(".xterm-screen").bounding_box(), self.page.evaluate("link.size")
        return (
            box["x"] + (column + along + 0.5) * box["width"] / size["width"],
            box["y"] + (row + 0.5) * box["height"] / size["height"],
        )

    def click(self, text, last=True):
        (self.page.touchscreen.tap if self._touch else self.page.mouse.click)(*self.point_at(text, last))

    def drag(self, start, end):
        """Move the mouse with its button down, or a finger."""
        if not self._touch:
            self.page.mouse.move(*start)
            self.page.mouse.down()
            self.page.mouse.move(*end, steps=4)
            self.page.mouse.up()
            return
        browser = self.page.context.new_cdp_session(self.page)
        for step in range(9):
            x, y = (first + (last - first) * step / 8 for first, last in zip(start, end, strict=True))
            kind = "touchMove" if step else "touchStart"
            browser.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
        browser.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
