"""The annotation screen in a browser, behind one secret link for each annotator."""

import asyncio
import errno
import socket
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from urllib.parse import urlsplit

from sciread.errors import MissingExtraError, SciReadError
from sciread.platform import shell
from sciread.store import outputs, settings, team
from sciread.store.permissions import why_unwritable
from sciread.workflows import progress
from sciread.workflows.study import connect, protocol_of
from sciread.workflows.team.guest_links import GuestLinks


@dataclass(frozen=True)
class ServerAddress:
    """Where the server listens, and where guests reach it."""

    host: str
    port: int
    url: str | None
    """The address of a proxy in front of the server, if there is one."""

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.url or "http://localhost")
            is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_valid = False
        if not is_valid or parts.query or parts.fragment:
            raise SciReadError(
                f"--url {self.url}: give the address that guests use, such as https://lab.example/study"
            )
        if not self.host.strip():
            raise SciReadError(
                "--host is empty. Give 127.0.0.1 for this machine alone, or 0.0.0.0 for every network."
            )

    def link(self, secret: str, port: int | None = None) -> str:
        """A guest's link. `port` is the one that the server got, which differs where it asked for 0."""
        host = socket.gethostname() if self.host in ("0.0.0.0", "::") else self.host
        if ":" in host:  # IPv6
            host = f"[{host}]"
        base = self.url or f"http://{host}:{port or self.port}"
        return f"{base.rstrip('/')}/{secret}/"


def invite(study: Path, names: Sequence[str]) -> dict[str, str]:
    """Make links for `names`, or else for the team, and return the secret of every link that works.

    A revoked link is made anew only for someone who is named.
    """
    with connect(study) as store:
        protocol_of(store)
        links, assigned = GuestLinks(settings.get(store, "key")), team.assignees(store)
        names = team.canonical_names(store, names)
        members = team.plan(store).get("annotators", assigned)
    if assigned and (unassigned := [name for name in names if name not in assigned]):
        raise SciReadError(
            f"Nothing is assigned to {', '.join(unassigned)}. The study's annotators are {', '.join(assigned)}. "
            f"To add someone, name them all: sciread assign {shell.quote(study)} --annotators ..."
        )
    links.grant(names or [name for name in members if name not in links.secret_by_name()])
    working = {
        name: secret
        for name, secret in links.secret_by_name().items()
        if secret and (name in assigned or not assigned)
    }
    if not working:
        raise SciReadError(f"Say who gets a link: sciread serve {shell.quote(study)} --annotators ana,ben")
    return working


def revoke(study: Path, names: Sequence[str]) -> None:
    _StudyGuests(study).revoke(names)


def serve(
    study: Path,
    names: Sequence[str],
    address: ServerAddress,
    max_connections: int,
    show_links: Callable[[dict[str, str]], None],
    warn: Callable[[str], None],
) -> None:
    """Serve until interrupted. `show_links` gets each person's link once the server listens."""
    if not find_spec("textual_serve"):
        raise MissingExtraError("serve", "sciread serve")
    from sciread.services.guest_server import GuestServer, is_loopback

    secrets = invite(study, names)
    if obstacle := why_unwritable(study):
        raise SciReadError(f"Guests' answers could not be saved. {obstacle}")
    if not is_loopback(address.host) and not (address.url or "").startswith("https:"):
        warn(
            f"On {address.host} without TLS, anyone on the network path can read the links and texts. "
            "Use a proxy or an SSH tunnel."
        )

    def on_ready(port: int) -> None:
        show_links({name: address.link(secret, port) for name, secret in secrets.items()})
        warn(
            f"Listening on {address.host}, port {port}. Send each person their own link. Ctrl-C stops the server."
        )

    server = GuestServer(_StudyGuests(study), address.host, address.url, max_connections, warn)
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


class _StudyGuests(GuestLinks):
    """A study's links, and what else the server asks about its guests."""

    def __init__(self, study: Path) -> None:
        with connect(study) as store:
            super().__init__(settings.get(store, "key"))
        self._study = study

    def has_work(self, name: str) -> bool:
        with suppress(SciReadError), connect(self._study) as store:
            name, protocol = team.canonical_name(store, name), protocol_of(store)
            work = progress.work_scope(store, name)
            if progress.work_noun(protocol) == "pair":
                return progress.pair_workload(store, protocol, name, work).total > 0
            return outputs.count(store, work) > 0
        return True  # The guest's app will fail, and say why in the server's output.

    def contact(self) -> str:
        with suppress(SciReadError), connect(self._study) as store:
            return protocol_of(store).contact
        return ""

    def command_for(self, name: str) -> list[str]:
        # -P keeps the current folder, which others may be able to write, off the module path.
        study = str(self._study.absolute())
        return [sys.executable, "-P", "-m", "sciread", "annotate", study, f"--as={name}", "--guest"]
