"""Driving a command in a real pseudo-terminal."""

import sys
import time

import pyte

from benchmarks.terminal import Terminal
from tests.support.driving import position_of


class Sciread(Terminal):
    """A command in a pseudo-terminal, with an emulator that keeps the picture."""

    def __init__(self, *arguments, columns=120, rows=32, **environment):
        self._picture = pyte.Screen(columns, rows)
        self._stream = pyte.ByteStream(self._picture)
        super().__init__([sys.executable, "-m", "sciread", *arguments], columns, rows, environment)

    def read(self, seconds):
        data = super().read(seconds)
        self._stream.feed(data)
        return data

    @property
    def text(self):
        return "\n".join(self._picture.display).replace("\xa0", " ")

    def click(self, text):
        """Press and release the mouse where a text is last shown, once the picture stands still.

        A frame arrives in parts, and a button may move with the last of them.
        """
        self.sees(text)
        self.settle(0.5)
        column, row = position_of(text, self.text, last=True)
        self.press(f"\x1b[<0;{column + 1};{row + 1}M\x1b[<0;{column + 1};{row + 1}m")

    def sees(self, text):
        self.until(lambda: text in self.text)

    def until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline, self.text
            self.read(0.2)
