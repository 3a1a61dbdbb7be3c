"""The annotation screen in a browser, behind one secret link for each annotator."""

import asyncio
import errno
import socket
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

from sciread.errors import MissingExtraError, SciReadError
from sciread.platform import shell
from sciread.store import settings, team
from sciread.store.permissions import explain
from sciread.workflows.study import connect, protocol_of
from sciread.workflows.team.guest_links import Links


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    url: str | None
    """Where a proxy makes the server known to guests."""

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.url or "http://localhost")
            sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            sound = False
        if not sound or parts.query or parts.fragment:
            raise SciReadError(
                f"--url {self.url}: give the address that guests use, such as https://lab.example/study"
            )
        if not self.host.strip():
            raise SciReadError(
                "--host is empty. Give 127.0.0.1 for this machine alone, or 0.0.0.0 for every network."
            )

    def link(self, secret: str, port: int | None = None) -> str:
        host = socket.gethostname() if self.host in ("0.0.0.0", "::") else self.host
        own = f"http://{f'[{host}]' if ':' in host else host}:{port or self.port}"
        return f"{(self.url or own).rstrip('/')}/{secret}/"


def invite(study: Path, names: Sequence[str]) -> dict[str, str]:
    """Everyone's secret, after making links for `names`, or else for the team. A revoked link needs its name."""
    with connect(study) as store:
        protocol_of(store)
        links, assigned = Links(settings.get(store, "key")), team.assignees(store)
        names, members = [team.spelled(store, n) for n in names], team.plan(store).get("annotators", assigned)
    if assigned and (idle := [name for name in names if name not in assigned]):
        raise SciReadError(
            f"Nothing is assigned to {', '.join(idle)}. The study's annotators are {', '.join(assigned)}. "
            f"To add someone, name them all: sciread assign {shell.quote(study)} --annotators ..."
        )
    links.grant(names or [name for name in members if name not in links.all()])
    working = {
        name: secret for name, secret in links.all().items() if secret and (name in assigned or not assigned)
    }
    if not working:
        raise SciReadError(f"Say who gets a link: sciread serve {shell.quote(study)} --annotators ana,ben")
    return working


def revoke(study: Path, names: Sequence[str]) -> None:
    _links(study).revoke(names)


def serve(
    study: Path,
    names: Sequence[str],
    address: Address,
    max_connections: int,
    show: Callable[[dict[str, str]], None],
    tell: Callable[[str], None],
) -> None:
    """Serve until interrupted. `show` gets each person's link once the server listens."""
    if not find_spec("textual_serve"):
        raise MissingExtraError("serve", "sciread serve")
    from sciread.services.guest_server import GuestServer, is_loopback

    secrets = invite(study, names)
    if obstacle := explain(study):
        raise SciReadError(f"Guests' answers could not be saved. {obstacle}")
    if not is_loopback(address.host) and not (address.url or "").startswith("https:"):
        tell(
            f"On {address.host} without TLS, anyone on the network path can read the links and texts. "
            "Use a proxy or an SSH tunnel."
        )

    def command_for(name: str) -> list[str]:
        # -P keeps the current folder, which others may be able to write, off the module path.
        return [
            sys.executable,
            "-P",
            "-m",
            "sciread",
            "annotate",
            str(study.absolute()),
            f"--as={name}",
            "--guest",
        ]

    def on_ready(port: int) -> None:
        show({name: address.link(secret, port) for name, secret in secrets.items()})
        tell(
            f"Listening on {address.host}, port {port}. Send each person their own link. Ctrl-C stops the server."
        )

    server = GuestServer(
        _links(study).guest_of, command_for, address.host, address.url, max_connections, tell
    )
    try:
        asyncio.run(server.run(address.port, on_ready))
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SciReadError(
                f"Port {address.port} is in use. Choose another with --port, or, if this study is being served "
                "there, print its links with --links."
            ) from None
        raise SciReadError(
            f"Cannot listen on {address.host}, port {address.port}: {error.strerror}."
        ) from None


def _links(study: Path) -> Links:
    with connect(study) as store:
        return Links(settings.get(store, "key"))
