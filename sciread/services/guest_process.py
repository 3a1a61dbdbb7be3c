"""The app process behind one browser tab: started without a shell and without the server's secrets."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from textual_serve.app_service import AppService
from textual_serve.download_manager import DownloadManager

# What Python and the app need to find their own files. Everything else may be a key or a password.
_INHERITED = (
    *("PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TMPDIR"),
    *(
        "SYSTEMROOT",
        "USERPROFILE",
        "USERNAME",
        "HOMEDRIVE",
        "HOMEPATH",
        "APPDATA",
        "LOCALAPPDATA",
        "TEMP",
        "TMP",
    ),
    *("PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH", "XDG_STATE_HOME", "XDG_CACHE_HOME", "HF_HOME"),
)
_SECONDS_TO_SAVE = 60
_LARGEST_SIDE = 1000


def side(given: object, default: int) -> int:
    """A width or height from the browser, kept to what the app can draw."""
    text = str(given)
    return min(max(int(text), 1), _LARGEST_SIDE) if text.isdecimal() and len(text) < 10 else default


class GuestProcess(AppService):  # type: ignore[misc]
    def __init__(self, arguments: Sequence[str], websocket: Any) -> None:
        async def draw(data: bytes) -> None:
            # Go on reading after the tab has gone, or the app would block before it has saved.
            with suppress(ConnectionError):
                await websocket.send_bytes(data)

        async def withhold(message: str) -> None:
            """Guests get no downloads, and no addresses opened for them."""

        super().__init__(
            "",
            write_bytes=draw,
            write_str=withhold,
            close=websocket.close,
            download_manager=DownloadManager(),
        )
        self._arguments, self._websocket = arguments, websocket

    async def _open_app_process(self, width: int = 80, height: int = 24) -> asyncio.subprocess.Process:
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ} | {
            "TEXTUAL_DRIVER": "textual.drivers.web_driver:WebDriver",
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

    async def run(self) -> None:
        await super().run()
        await self._websocket.close()

    async def relay(self, message: object) -> None:
        """Pass on a key, a resize or a change of focus. Anything else is dropped."""
        match message:
            case ["stdin", str(keys)]:
                await self.send_bytes(keys.encode(errors="replace"))
            case ["resize", {"width": width, "height": height}]:
                await self.set_terminal_size(side(width, 80), side(height, 24))
            case ["focus"]:
                await self.focus()
            case ["blur"]:
                await self.blur()

    async def finish(self) -> None:
        """Ask the app to quit, and give it time to save."""
        try:
            async with asyncio.timeout(_SECONDS_TO_SAVE):
                await self.stop()
                await self._process.wait()
        except TimeoutError:
            self._process.kill()
            await self._process.wait()
