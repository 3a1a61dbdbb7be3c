"""Textual's driver for a browser, with a line to the page and an end when the server is gone."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from textual.app import App
from textual.drivers.web_driver import WebDriver


class GuestDriver(WebDriver):
    """The driver that `sciread serve` names in `TEXTUAL_DRIVER`."""

    def write(self, data: str) -> None:
        with suppress(OSError):  # The server is gone, and the app must still get to save.
            super().write(data)

    def write_meta(self, data: dict[str, object]) -> None:
        with suppress(OSError):
            super().write_meta(data)

    def run_input_thread(self) -> None:
        super().run_input_thread()
        if not self.exit_event.is_set():  # Its input has ended, so the server has.
            self.on_meta("quit", {})


def tell_page(app: App[Any], state: Mapping[str, object]) -> None:
    """Send the page what it must know at once, such as the text that a copy would take."""
    if isinstance(driver := app._driver, GuestDriver):
        driver.write_meta({"type": "state", "state": dict(state)})
