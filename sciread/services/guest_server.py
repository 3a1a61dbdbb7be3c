"""The web server of `sciread serve`. Every address starts with a guest's secret; without one there is nothing."""

from __future__ import annotations

import asyncio
import ipaddress
import json
import signal
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any, Literal, NamedTuple, Protocol
from urllib.parse import urlsplit

import jinja2
from aiohttp import WSMsgType, web

from sciread.services.guest_process import GuestProcess

_MAX_TABS_PER_LINK = 3
"""One in use, and room for earlier ones that are still closing."""
_MAX_MESSAGE_BYTES = 256 * 1024
_LINK_CHECK_SECONDS = 0.5
_MAX_KEY_DELAY_SECONDS = 4.5
"""How old the time may be that a page sends with its keys. It hears the time every second."""
_HEADERS = {"Referrer-Policy": "no-referrer", "X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY"}
_CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; font-src 'self'; "
    "img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_NO_LINK = "This link does not work. Ask the person who runs the study for a new one."
_REVOKED = "This link has been withdrawn. The answers that you gave are kept."
_BUSY = "Too many windows are open on this study."
_STATE_HEADER = "Sciread-State"
_DEFAULT_PORTS = {"http": 80, "https": 443}
_PAGE_FOLDER = files("sciread.services") / "guest_page"
_TERMINAL_FILES = ("css/xterm.css", "js/textual.js", "fonts/RobotoMono-VariableFont_wght.ttf")
_ASSETS = {name: files("textual_serve") / "static" / name for name in _TERMINAL_FILES} | {
    name: _PAGE_FOLDER / name for name in ("link.js", "input.js")
}

Closing = Literal["stalled", "down", "no-work", "revoked", "elsewhere", "left", "failed"]
"""Why a tab has no screen. The page has words for each."""


class Guests(Protocol):
    """What the server asks about a study's guests. Each answer is as of now."""

    def guest_of(self, secret: str) -> str | None:
        """Whose link has this secret."""

    def was_revoked(self, secret: str) -> bool:
        """Whether a link had this secret."""

    def has_work(self, name: str) -> bool: ...

    def contact(self) -> str:
        """How to reach the organiser, if the study says."""

    def command_for(self, name: str) -> Sequence[str]:
        """The command that starts a guest's app."""


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


class _Origin(NamedTuple):
    scheme: str
    host: str | None
    port: int | None


def _parse_origin(address: str) -> _Origin | None:
    try:
        parts = urlsplit(address)
        return _Origin(parts.scheme, parts.hostname, parts.port or _DEFAULT_PORTS.get(parts.scheme))
    except ValueError:
        return None


@dataclass(eq=False)
class _Tab:
    """An open browser tab. Setting `closing` makes its app save and quit."""

    secret: str
    page: str
    """The same for every connection that one loaded page makes."""
    closing: Closing | None = None


@dataclass
class GuestServer:
    """Serves the page, and runs one app process for each guest who is connected."""

    guests: Guests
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
                    tab.closing = "down"
                await asyncio.sleep(0.05)
        finally:
            await runner.cleanup()

    async def _add_headers(self, request: Any, response: Any) -> None:
        response.headers.update(_HEADERS)

    def _authenticate(self, request: Any) -> str:
        """The name of the guest who sent a request. Refuses an unknown link, and a request from another site."""
        secret = request.match_info["secret"]
        name = self.guests.guest_of(secret)
        if name is None:
            text = _NO_LINK
            if self.guests.was_revoked(secret):
                text = _REVOKED + (f" Contact: {contact}" if (contact := self.guests.contact()) else "")
            raise web.HTTPNotFound(text=text, headers={_STATE_HEADER: "revoked"})
        if not self._is_own_origin(request):
            raise web.HTTPForbidden(
                text="Refused: this came from another site. Behind a proxy, serve needs --url."
            )
        return name

    def _is_own_origin(self, request: Any) -> bool:
        requested = _parse_origin(f"http://{request.host}")
        public = _parse_origin(self.url) if self.url else None
        if requested is None:
            return False
        allowed = [public] if public else []
        # A foreign name that resolves to this machine must not count as its own.
        if is_loopback(requested.host) or not (public or is_loopback(self.host)):
            allowed.append(requested)
        elif not public or requested.host != public.host:
            return False
        if "Origin" in request.headers:
            return _parse_origin(request.headers["Origin"]) in allowed
        # A link may be followed from anywhere, but no other site may embed or fetch what it leads to.
        from_other_site = request.headers.get("Sec-Fetch-Site") in ("cross-site", "same-site")
        return not from_other_site or request.headers.get("Sec-Fetch-Dest") == "document"

    def _refuse_if_full(self, secret: str) -> None:
        open_tabs = sum(tab.secret == secret for tab in self._tabs)
        guests = {tab.secret for tab in self._tabs} | {secret}
        if open_tabs >= _MAX_TABS_PER_LINK or len(guests) > self.max_connections:
            headers = {"Retry-After": "60", _STATE_HEADER: "busy"}
            raise web.HTTPServiceUnavailable(text=f"{_BUSY} Try again in a minute.", headers=headers)

    async def _add_slash(self, request: Any) -> Any:
        self._authenticate(request)
        raise web.HTTPFound(f"./{request.match_info['secret']}/")

    async def _page(self, request: Any) -> Any:
        name = self._authenticate(request)
        self._refuse_if_full(request.match_info["secret"])
        template = jinja2.Template((_PAGE_FOLDER / "page.jinja").read_text(encoding="utf-8"), autoescape=True)
        contact = await asyncio.to_thread(self.guests.contact)
        return web.Response(
            text=template.render(name=name, contact=contact, busy=_BUSY, revoked=_REVOKED),
            content_type="text/html",
            headers={"Content-Security-Policy": _CONTENT_SECURITY_POLICY, "Cache-Control": "no-store"},
        )

    async def _asset(self, request: Any) -> Any:
        self._authenticate(request)
        if request.match_info["asset"] not in _ASSETS:
            raise web.HTTPNotFound
        return web.FileResponse(
            str(_ASSETS[request.match_info["asset"]]), headers={"Cache-Control": "no-cache"}
        )

    async def _socket(self, request: Any) -> Any:
        name = self._authenticate(request)
        tab = _Tab(request.match_info["secret"], request.query.get("page", ""))
        self._refuse_if_full(tab.secret)
        websocket = web.WebSocketResponse(timeout=1, heartbeat=15, max_msg_size=_MAX_MESSAGE_BYTES)
        if not websocket.can_prepare(request):
            raise web.HTTPBadRequest(text="This address takes a websocket.")
        earlier = [other for other in self._tabs if other.secret == tab.secret]
        self._tabs.append(tab)
        try:
            await websocket.prepare(request)
            # A page that reconnects by itself must not take over from one that the guest has opened since.
            if "again" in request.query and any(
                each.page != tab.page and not each.closing for each in earlier
            ):
                tab.closing = "elsewhere"
            else:
                for other in earlier:
                    other.closing = other.closing or "elsewhere"
            await self._attend(name, tab, earlier, websocket, request.query)
        finally:
            self._tabs.remove(tab)
        with suppress(ConnectionError):
            await websocket.send_json(["closed", tab.closing])
        return websocket

    async def _attend(self, name: str, tab: _Tab, earlier: list[_Tab], websocket: Any, query: Any) -> None:
        """Run a guest's app until the tab closes, or there is a reason to close it."""
        process = GuestProcess(
            self.guests.command_for(name), websocket, query.get("width"), query.get("height")
        )
        relay = asyncio.create_task(self._relay(websocket, tab, process))
        try:
            # One screen for each person: the new one must open on what the earlier one has saved.
            while not tab.closing and any(other in self._tabs for other in earlier):
                await asyncio.sleep(0.05)
            if not await asyncio.to_thread(self.guests.has_work, name):
                tab.closing = tab.closing or "no-work"
            if not tab.closing:
                await process.open()
                self.log(f"{name} came")
            while not tab.closing:
                await asyncio.wait([relay], timeout=_LINK_CHECK_SECONDS)
                if self.guests.guest_of(tab.secret) != name:
                    tab.closing = "revoked"
                elif process.exit_code is not None:
                    tab.closing = "failed" if process.exit_code else "left"
        finally:
            if process.is_started:
                await process.finish()
                self.log(f"{name} left")
            relay.cancel()

    async def _relay(self, websocket: Any, tab: _Tab, process: GuestProcess) -> None:
        """Answer the page's pings, and pass on its keys until it closes or some come late."""
        try:
            async for message in websocket:
                with suppress(ValueError, RecursionError, ConnectionError):
                    match json.loads(message.data) if message.type == WSMsgType.TEXT else None:
                        case ["ping", *_]:
                            await websocket.send_json(["pong", time.monotonic()])
                        case ["stdin", _, float(heard)] if time.monotonic() - heard > _MAX_KEY_DELAY_SECONDS:
                            return  # Whoever saw nothing happen has pressed again, and not read what came next.
                        case other if not tab.closing:
                            await process.relay(other)
        finally:
            tab.closing = tab.closing or "stalled"
