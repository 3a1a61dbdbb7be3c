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
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import jinja2
from aiohttp import WSMsgType, web

from sciread.services.guest_process import GuestProcess, terminal_size

_MAX_TABS_PER_LINK = 3
"""One in use, and room for earlier ones that are still closing."""
_MAX_MESSAGE_BYTES = 256 * 1024
_LINK_CHECK_SECONDS = 0.5
_HEADERS = {"Referrer-Policy": "no-referrer", "X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY"}
_CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self' 'nonce-{nonce}'; style-src 'self' 'unsafe-inline'; font-src 'self'; "
    "img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_NO_LINK = "This link does not work. Ask the person who runs the study for a new one."
_BUSY = "Too many windows are open on this study. Try again in a minute."
_DEFAULT_PORTS = {"http": 80, "https": 443}
_ASSETS = ("css/xterm.css", "js/textual.js", "fonts/RobotoMono-VariableFont_wght.ttf")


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
    """An open browser tab. Setting `dismissed` makes its app save and quit."""

    secret: str
    dismissed: asyncio.Event = field(default_factory=asyncio.Event)


@dataclass
class GuestServer:
    """Serves the page, and runs one app process for each guest who is connected."""

    guest_of: Callable[[str], str | None]
    """Whose link this secret is, as of now."""
    command_for: Callable[[str], Sequence[str]]
    """The command that starts the app for the guest with this name."""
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

    def _authenticate(self, request: Any) -> str:
        """The name of the guest who sent a request. Refuses an unknown link, and a request from another site."""
        name = self.guest_of(request.match_info["secret"])
        if name is None:
            raise web.HTTPNotFound(text=_NO_LINK)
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
            raise web.HTTPServiceUnavailable(text=_BUSY, headers={"Retry-After": "60"})

    async def _add_slash(self, request: Any) -> Any:
        self._authenticate(request)
        raise web.HTTPFound(f"./{request.match_info['secret']}/")

    async def _page(self, request: Any) -> Any:
        name, nonce = self._authenticate(request), secrets.token_urlsafe(16)
        self._refuse_if_full(request.match_info["secret"])
        template = files("sciread.services").joinpath("guest_page.jinja").read_text(encoding="utf-8")
        return web.Response(
            text=jinja2.Template(template, autoescape=True).render(name=name, nonce=nonce),
            content_type="text/html",
            headers={
                "Content-Security-Policy": _CONTENT_SECURITY_POLICY.format(nonce=nonce),
                "Cache-Control": "no-store",
            },
        )

    async def _asset(self, request: Any) -> Any:
        self._authenticate(request)
        if request.match_info["asset"] not in _ASSETS:
            raise web.HTTPNotFound
        return web.FileResponse(str(files("textual_serve").joinpath("static", request.match_info["asset"])))

    async def _socket(self, request: Any) -> Any:
        name, tab = self._authenticate(request), _Tab(request.match_info["secret"])
        self._refuse_if_full(tab.secret)
        websocket = web.WebSocketResponse(heartbeat=15, max_msg_size=_MAX_MESSAGE_BYTES)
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
                await self._run_app(name, tab, websocket, request.query)
        finally:
            self._tabs.remove(tab)
        return websocket

    async def _run_app(self, name: str, tab: _Tab, websocket: Any, query: Any) -> None:
        """Run a guest's app until the tab closes, is dismissed, or its link is revoked."""
        process = GuestProcess(self.command_for(name), websocket)
        await process.start(*terminal_size(query.get("width"), query.get("height")))
        self.log(f"{name} came")
        relay = asyncio.create_task(self._relay(websocket, process))
        try:
            while not relay.done() and not tab.dismissed.is_set() and self.guest_of(tab.secret) == name:
                await asyncio.wait([relay], timeout=_LINK_CHECK_SECONDS)
        finally:
            relay.cancel()
            await process.finish()
            self.log(f"{name} left")

    async def _relay(self, websocket: Any, process: GuestProcess) -> None:
        async for message in websocket:
            if message.type == WSMsgType.TEXT:
                with suppress(ValueError, RecursionError):
                    await process.relay(json.loads(message.data))
