"""The app process behind one browser tab: started without a shell and without the server's secrets."""

from __future__ import annotations

import asyncio
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from textual_serve.app_service import AppService
from textual_serve.download_manager import DownloadManager

# What Python and the app need to find their own files. Everything else may be a key or a password.
_INHERITED_VARIABLES = (
    *("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR"),
    *("SYSTEMROOT", "USERPROFILE", "USERNAME", "HOMEDRIVE", "HOMEPATH"),
    *("APPDATA", "LOCALAPPDATA", "TEMP", "TMP"),
    *("PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH", "XDG_STATE_HOME", "XDG_CACHE_HOME", "HF_HOME"),
)
_SAVE_TIMEOUT_SECONDS = 60
_MAX_SIDE_CELLS = 1000


def _terminal_size(width: object, height: object) -> tuple[int, int]:
    """The width and height that a browser sent, kept to what the app can draw."""
    return _clamp_side(width, default=80), _clamp_side(height, default=24)


def _clamp_side(given: object, default: int) -> int:
    text = str(given)
    if not text.isdecimal() or len(text) >= 10:
        return default
    return min(max(int(text), 1), _MAX_SIDE_CELLS)


class GuestProcess(AppService):  # type: ignore[misc]
    """One guest's app, which draws to a websocket and takes its keys from there."""

    def __init__(self, arguments: Sequence[str], websocket: Any, width: object, height: object) -> None:
        async def draw(data: bytes) -> None:
            # Go on reading after the tab has gone, or the app would block before it has saved.
            with suppress(ConnectionError):
                await websocket.send_bytes(data)

        async def ignore(*_: object) -> None:
            """For what only the base class's `on_meta` would call."""

        super().__init__(
            "",
            write_bytes=draw,
            write_str=ignore,
            close=ignore,
            download_manager=DownloadManager(),
        )
        self._arguments, self._websocket = arguments, websocket
        self._size = _terminal_size(width, height)
        self.is_started = False

    async def open(self) -> None:
        """Start the app, at the size that the page last sent."""
        size = self._size
        await self.start(*size)
        self.is_started = True
        if size != self._size:
            await self.set_terminal_size(*self._size)

    async def _open_app_process(self, width: int = 80, height: int = 24) -> asyncio.subprocess.Process:
        environment = {name: os.environ[name] for name in _INHERITED_VARIABLES if name in os.environ} | {
            "TEXTUAL_DRIVER": "sciread.screens.guest_driver:GuestDriver",
            "TEXTUAL_COLOR_SYSTEM": "truecolor",
            "TERM_PROGRAM": "textual",
            "COLUMNS": str(width),
            "ROWS": str(height),
            "HF_HUB_OFFLINE": "1",
        }
        pipe = asyncio.subprocess.PIPE
        self._process = await asyncio.create_subprocess_exec(
            *self._arguments, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, start_new_session=True
        )
        self._stdin = self._process.stdin
        return self._process

    async def on_meta(self, data: bytes) -> None:
        """Pass on what the app tells the page of itself. Guests get no downloads, and no addresses opened."""
        if (meta := json.loads(data))["type"] == "state":
            with suppress(ConnectionError):
                await self._websocket.send_json(["state", meta["state"]])

    @property
    def exit_code(self) -> int | None:
        """None while the app runs."""
        code: int | None = self._process.returncode
        return code

    async def relay(self, message: object) -> None:
        """Pass on keys or a resize. Anything else is dropped."""
        match message:
            case ["stdin", str(keys), *_] if self.is_started:
                await self.send_bytes(keys.encode(errors="replace"))
            case ["resize", {"width": width, "height": height}]:
                self._size = _terminal_size(width, height)
                if self.is_started:
                    await self.set_terminal_size(*self._size)

    async def finish(self) -> None:
        """Ask the app to quit, and give it time to save."""
        try:
            async with asyncio.timeout(_SAVE_TIMEOUT_SECONDS):
                await self.stop()
                await self._process.wait()
        except TimeoutError:
            self._process.kill()
            await self._process.wait()
