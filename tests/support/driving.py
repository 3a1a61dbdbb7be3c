"""Driving the real app through Pilot, and reading what it shows and saves."""

import asyncio
import time
from contextlib import asynccontextmanager

from rich.cells import cell_len
from textual import events
from textual.geometry import Offset

from sciread.screens.annotating.screen import AnnotationScreen
from sciread.screens.app import SciReadApp
from sciread.screens.widgets.buttons import key_name
from sciread.store import labels
from sciread.workflows.annotating.start import open_session
from sciread.workflows.study import connect


def position_of(text, screen, last=False):
    """The column and row at which a text is first shown, or last."""
    screen = screen.replace("\xa0", " ")
    assert text in screen, screen
    before = screen[: screen.rindex(text) if last else screen.index(text)].split("\n")
    return Offset(cell_len(before[-1]), len(before) - 1)


class User:
    """Someone at the app, who presses keys and reads the screen."""

    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    async def press(self, *keys):
        """Send the keys all at once, as a slow link delivers them."""
        for key in keys:
            name = key if len(key) > 1 else "space" if key == " " else key_name(key)
            self.app.post_message(events.Key(name, key if len(key) == 1 else None))
        await self.pilot.pause(0.01)
        await self.pilot.pause(0.01)

    async def click(self, text, last=True):
        """Click where a text is last shown, or first."""
        await self.pilot.click(offset=self.position_of(text, last))
        await self.press()

    async def drag(self, start, end):
        await self.pilot.mouse_down(offset=start)
        await self.pilot.mouse_up(offset=end)
        await self.press()

    @property
    def text(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def cells(self):
        """For each row, each character with its style."""
        strips = self.app.screen._compositor.render_strips()
        return [[(each, segment.style) for segment in strip for each in segment.text] for strip in strips]

    def text_in(self, style):
        """The characters whose style passes a test, with a space for each run of others."""
        return " ".join("".join(c if style(its) else " " for row in self.cells for c, its in row).split())

    def position_of(self, text, last=False):
        return position_of(text, self.text, last)

    async def until(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline, self.text
            await asyncio.sleep(0.02)

    async def sees(self, text):
        await self.until(lambda: text in self.text)


@asynccontextmanager
async def showing(screen, size=(140, 40)):
    """Run the app on a screen, and yield its `User` once something is drawn."""
    async with SciReadApp(screen).run_test(size=size) as pilot:
        user = User(pilot)
        await user.until(lambda: screen in user.app.screen_stack and user.text.strip())
        yield user


@asynccontextmanager
async def judging(session, size=(140, 40), guest=False):
    """Show a session on the annotation screen, and yield its `User`."""
    async with showing(AnnotationScreen(session, guest), size) as user:
        await user.sees("? Help")
        user.session = session
        yield user


def annotating(study, name="ana", size=(140, 40), guest=False, **options):
    """Open a study for plain annotation, as `judging` does a session."""
    return judging(open_session(study, name, guest=guest, **options), size, guest)


def saved(study, history=False):
    """The study's labels that count, or its whole log."""
    with connect(study) as store:
        return list(labels.history(store) if history else labels.current(store))


def answers(study):
    return [(label.claim, label.value) for label in saved(study)]
