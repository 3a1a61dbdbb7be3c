"""The app that hosts every screen."""

import gc
import os
import signal
import sys
from pathlib import Path
from types import FrameType
from typing import Any

from textual import events
from textual.app import App
from textual.screen import Screen

from sciread.platform import log
from sciread.screens.widgets.tones import THEMES
from sciread.workflows.annotating import giving_way, saver

_COLLECTOR_THRESHOLDS = 100, 70, 150
"""Young collections are where the background gives way to a key, so they come often. A full one holds up a key
for 50 ms or more, and would by default come with every long source that is parsed."""


class SciReadApp(App[None]):
    """An app that shows one screen, and ends when that is dismissed."""

    TITLE = "sciread"
    CSS_PATH = Path(__file__).with_name("app.tcss")
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, screen: Screen[Any]) -> None:
        super().__init__()
        self._first_screen = screen
        self.animation_level = "none"  # Every frame of an animation would cross the SSH link.
        for theme in THEMES:
            self.register_theme(theme)
        self.theme = "light" if os.environ.get("SCIREAD_THEME", "").lower() == "light" else "dark"

    def on_mount(self) -> None:
        log.event("opened the screen", columns=self.size.width, rows=self.size.height)
        self.push_screen(self._first_screen, lambda _: self.exit())

    def on_ready(self) -> None:
        if not gc.isenabled():
            gc.freeze()
            gc.set_threshold(*_COLLECTOR_THRESHOLDS)
            gc.enable()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key):
            giving_way.ask()
        await super().on_event(event)

    def _handle_exception(self, error: Exception) -> None:
        """Log an error that ends the app. Textual prints it without raising it, and has no public hook for it."""
        log.failure("the screen stopped", error)
        super()._handle_exception(error)

    def run_until_closed(self) -> None:
        """Run the app, and save what is on its way however it ends: by a key, an error or a dropped link."""

        def hang_up(number: int, _: FrameType | None) -> None:
            saver.close_all()
            os._exit(128 + number)

        for name in ("SIGHUP", "SIGBREAK"):  # Windows sends the second when its window is closed.
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), hang_up)
        signal.signal(signal.SIGTERM, lambda *_: self.call_later(self.exit))
        sys.setswitchinterval(0.001)  # A key must not wait 5 ms at a time behind the search for evidence.
        gc.disable()  # Until the first frame, nearly all that is made is kept.
        try:
            self.run()
        finally:
            saver.close_all()
