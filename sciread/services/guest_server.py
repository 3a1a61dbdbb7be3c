"""The web server of `sciread serve`. Every address starts with a guest's secret; without one there is nothing."""

from __future__ import annotations

import asyncio
import ipaddress
import json
import secrets
import signal
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any
from urllib.parse import urlsplit

import jinja2
from aiohttp import WSMsgType, web

from sciread.services.guest_process import GuestProcess, side

_TABS_PER_LINK = 3
"""One in use, and room for earlier ones that are still closing."""
_LARGEST_MESSAGE = 256 * 1024
_SECONDS_BETWEEN_CHECKS = 0.5
_HEADERS = {"Referrer-Policy": "no-referrer", "X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY"}
_POLICY = (
    "default-src 'none'; script-src 'self' 'nonce-{nonce}'; style-src 'self' 'unsafe-inline'; font-src 'self'; "
    "img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_NO_LINK = "This link does not work. Ask the person who runs the study for a new one."
_BUSY = "Too many windows are open on this study. Try again in a minute."
_ASSETS = ("css/xterm.css", "js/textual.js", "fonts/RobotoMono-VariableFont_wght.ttf")


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def _origin(address: str) -> tuple[str, str | None, int | None] | None:
    try:
        parts = urlsplit(address)
        return parts.scheme, parts.hostname, parts.port or {"http": 80, "https": 443}.get(parts.scheme)
    except ValueError:
        return None


@dataclass(eq=False)
class _Tab:
    secret: str
    dismissed: asyncio.Event = field(default_factory=asyncio.Event)


@dataclass
class GuestServer:
    guest_of: Callable[[str], str | None]
    """Whose link this secret is, as of now."""
    command_for: Callable[[str], Sequence[str]]
    host: str
    url: str | None
    """The address of a proxy in front of this server."""
    max_connections: int
    log: Callable[[str], None]
    _tabs: list[_Tab] = field(default_factory=list)

    async def run(self, port: int, on_ready: Callable[[int], None]) -> None:
        """Serve until told to stop, then let every guest's app save and quit."""
        app = web.Application()
        app.router.add_get("/{secret}", self._add_slash)
        app.router.add_get("/{secret}/", self._page)
        app.router.add_get("/{secret}/ws", self._socket)
        app.router.add_get("/{secret}/static/{asset:.+}", self._asset)
        app.on_response_prepare.append(self._add_headers)
        runner = web.AppRunner(app, access_log=None)  # An access log would hold the secrets.
        await runner.setup()
        stopped = asyncio.Event()
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            with suppress(AttributeError, NotImplementedError):
                if name != "SIGHUP" or signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As under nohup.
                    asyncio.get_running_loop().add_signal_handler(getattr(signal, name), stopped.set)
        try:
            site = web.TCPSite(runner, self.host, port)
            await site.start()
            on_ready(runner.addresses[0][1])
            await stopped.wait()
            await site.stop()
            while self._tabs:
                for tab in self._tabs:
                    tab.dismissed.set()
                await asyncio.sleep(0.05)
        finally:
            await runner.cleanup()

    async def _add_headers(self, request: Any, response: Any) -> None:
        response.headers.update(_HEADERS)

    def _admit(self, request: Any) -> str:
        """The guest's name, or a refusal."""
        name = self.guest_of(request.match_info["secret"])
        if name is None:
            raise web.HTTPNotFound(text=_NO_LINK)
        if not self._is_own_origin(request):
            raise web.HTTPForbidden(
                text="Refused: this came from another site. Behind a proxy, serve needs --url."
            )
        return name

    def _is_own_origin(self, request: Any) -> bool:
        asked = _origin(f"http://{request.host}")
        public = _origin(self.url) if self.url else None
        if asked is None:
            return False
        own = [public] if public else []
        # A foreign name that resolves to this machine must not count as its own.
        if is_loopback(asked[1]) or not (public or is_loopback(self.host)):
            own.append(asked)
        elif not public or asked[1] != public[1]:
            return False
        if "Origin" in request.headers:
            return _origin(request.headers["Origin"]) in own
        # A link may be followed from anywhere, but no other site may embed or fetch what it leads to.
        elsewhere = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
        return not elsewhere or request.headers.get("Sec-Fetch-Dest") == "document"

    def _need_room(self, secret: str) -> None:
        own = sum(tab.secret == secret for tab in self._tabs)
        guests = {tab.secret for tab in self._tabs} | {secret}
        if own >= _TABS_PER_LINK or len(guests) > self.max_connections:
            raise web.HTTPServiceUnavailable(text=_BUSY, headers={"Retry-After": "60"})

    async def _add_slash(self, request: Any) -> Any:
        self._admit(request)
        raise web.HTTPFound(f"./{request.match_info['secret']}/")

    async def _page(self, request: Any) -> Any:
        name, nonce = self._admit(request), secrets.token_urlsafe(16)
        self._need_room(request.match_info["secret"])
        template = files("sciread.services").joinpath("guest_page.jinja").read_text(encoding="utf-8")
        return web.Response(
            text=jinja2.Template(template, autoescape=True).render(name=name, nonce=nonce),
            content_type="text/html",
            headers={"Content-Security-Policy": _POLICY.format(nonce=nonce), "Cache-Control": "no-store"},
        )

    async def _asset(self, request: Any) -> Any:
        self._admit(request)
        if request.match_info["asset"] not in _ASSETS:
            raise web.HTTPNotFound
        return web.FileResponse(str(files("textual_serve").joinpath("static", request.match_info["asset"])))

    async def _socket(self, request: Any) -> Any:
        name, tab = self._admit(request), _Tab(request.match_info["secret"])
        self._need_room(tab.secret)
        websocket = web.WebSocketResponse(heartbeat=15, max_msg_size=_LARGEST_MESSAGE)
        if not websocket.can_prepare(request):
            raise web.HTTPBadRequest(text="This address takes a websocket.")
        earlier = [other for other in self._tabs if other.secret == tab.secret]
        self._tabs.append(tab)
        try:
            await websocket.prepare(request)
            # One screen for each person: the new one must open on what the earlier one has saved.
            for other in earlier:
                other.dismissed.set()
            while any(other in self._tabs for other in earlier):
                await asyncio.sleep(0.05)
            if not tab.dismissed.is_set():
                await self._host(name, tab, websocket, request.query)
        finally:
            self._tabs.remove(tab)
        return websocket

    async def _host(self, name: str, tab: _Tab, websocket: Any, query: Any) -> None:
        process = GuestProcess(self.command_for(name), websocket)
        await process.start(side(query.get("width"), 80), side(query.get("height"), 24))
        self.log(f"{name} came")
        relay = asyncio.create_task(self._relay(websocket, process))
        try:
            while not relay.done() and not tab.dismissed.is_set() and self.guest_of(tab.secret) == name:
                await asyncio.wait([relay], timeout=_SECONDS_BETWEEN_CHECKS)
        finally:
            relay.cancel()
            await process.finish()
            self.log(f"{name} left")

    async def _relay(self, websocket: Any, process: GuestProcess) -> None:
        async for message in websocket:
            if message.type == WSMsgType.TEXT:
                with suppress(ValueError, RecursionError):
                    await process.relay(json.loads(message.data))
