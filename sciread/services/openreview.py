"""OpenReview's two APIs: log in, list a venue's submissions, and download their PDFs."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import httpx

from sciread.errors import SciReadError
from sciread.records.papers import Paper
from sciread.services.cache import ReplyCache
from sciread.services.openreview_notes import paper_from_note, slim_note
from sciread.services.web import WebClient, describe_reply, is_pdf, is_web_page, json_body

V2_URL = "https://api2.openreview.net"
V1_URL = "https://api.openreview.net"
PAGE = 1000
"""How many notes one request asks for."""
_VENUE_IDS = {
    "iclr": "ICLR.cc/{}/Conference",
    "neurips": "NeurIPS.cc/{}/Conference",
    "nips": "NeurIPS.cc/{}/Conference",
    "icml": "ICML.cc/{}/Conference",
    "emnlp": "EMNLP/{}/Conference",
    "colm": "colmweb.org/COLM/{}/Conference",
}
_VENUE_NAMES = {"nips": "NeurIPS", "colmweb": "COLM"}
_LOGIN_ADVICE = "Set OPENREVIEW_USERNAME and OPENREVIEW_PASSWORD to those of your OpenReview account."


class NothingListedError(SciReadError):
    """OpenReview lists no papers for the venue.

    That may change tomorrow, so the cached lists that said so must not be kept.
    """


@dataclass(frozen=True)
class Login:
    """The user's OpenReview account. All empty for a user who does not log in."""

    username: str = ""
    password: str = field(default="", repr=False)
    token: str = field(default="", repr=False)
    """For accounts with two-step login, which a password alone does not open."""


def hosts_venue(venue: str) -> bool:
    """Whether this is an OpenReview venue id, or a short name whose id is known."""
    return "/" in venue or venue.lower() in _VENUE_IDS


def venue_id(venue: str, year: int | None) -> str:
    """OpenReview's id for a venue's year, such as ICLR.cc/2025/Conference."""
    if "/" in venue:
        return venue.strip("/")
    if venue.lower() not in _VENUE_IDS:
        raise SciReadError(
            f"OpenReview's id for {venue} is not known. Give the id as the venue: it follows group?id= "
            "in the address of the venue's page, as in ICLR.cc/2025/Conference."
        )
    return _VENUE_IDS[venue.lower()].format(year)


class OpenReview:
    """Lists and downloads one venue's papers, from whichever API has them."""

    def __init__(self, web: WebClient, cache: ReplyCache, login: Login, v2_url: str, v1_url: str) -> None:
        self._web, self._cache, self._login = web, cache, login
        self._v2, self._v1 = v2_url.rstrip("/"), v1_url.rstrip("/")
        self._host = self._v2
        self._token = login.token

    def papers(self, venue: str, everything: bool) -> Iterator[Paper]:
        """The venue's accepted papers or, with `everything`, all its public submissions."""
        prefix = re.split(r"[./]", venue)[0]
        name = _VENUE_NAMES.get(prefix.lower(), prefix)
        dated = re.search(r"(?<!\d)(?:19|20)\d\d(?!\d)", venue)
        year = int(dated[0]) if dated else None
        seen: set[str] = set()
        is_listed = False
        for host, query in self._queries(venue, everything):
            for note in self._notes(host, query):
                self._host, is_listed = host, True
                paper = paper_from_note(note, venue, name, year)
                # Some years list a paper twice, under one id or under two, and only one of them may be accepted.
                identities = {paper.id, json.dumps([paper.title, paper.authors, paper.abstract])}
                if seen.isdisjoint(identities) and (everything or paper.extra.get("accepted")):
                    seen |= identities
                    yield paper
            if is_listed:
                break
        if not is_listed:
            raise NothingListedError(
                f"OpenReview lists nothing under {venue}, on API v2 ({self._v2}) or v1 ({self._v1}). "
                "Check the venue and year. Its papers may not be public yet; --all-submissions takes "
                "undecided ones."
            )
        if not seen:
            raise NothingListedError(
                f"No submission to {venue} is marked as accepted. --all-submissions takes them all."
            )

    def pdf(self, paper: Paper) -> bytes | str:
        """The paper's PDF, or a sentence on why there is none.

        Call it after `papers`, which finds the venue's API.
        """
        if "pdf_url" not in paper.extra:
            return "OpenReview has no PDF of it."
        reply = self._get(f"{self._host}/pdf", {"id": paper.id})
        return reply.content if is_pdf(reply) else f"its PDF was answered with {describe_reply(reply)}."

    def _queries(self, venue: str, everything: bool) -> Iterator[tuple[str, dict[str, str]]]:
        """Each host and query that may list the venue. The wrong API answers with an empty list."""
        yield self._v2, {"invitation": f"{venue}/-/Submission"} if everything else {"content.venueid": venue}
        for name in ("Blind_Submission", "Submission"):
            # On v1 the decision is one of the replies.
            yield self._v1, {"invitation": f"{venue}/-/{name}", "details": "directReplies"}

    def _notes(self, host: str, query: Mapping[str, str]) -> Iterator[dict[str, Any]]:
        """The notes that a query lists, fetched and cached a page at a time."""
        parameters = {**query, "sort": "id", "limit": str(PAGE)}
        last_ids: set[str] = set()
        while True:
            request = str(httpx.URL(f"{host}/notes", params=parameters))
            if (cached := self._cache.get(request)) is not None:
                notes = json.loads(cached)
            else:
                reply = self._get(f"{host}/notes", parameters)
                body = json_body(reply)
                if reply.status_code == 404 and isinstance(body, dict) and "after" not in parameters:
                    reply, body = httpx.Response(200), {"notes": []}  # No such invitation.
                if reply.status_code != 200 or not isinstance(body, dict) or "notes" not in body:
                    raise SciReadError(
                        f"{host}/notes answered with {describe_reply(reply)}, not with a list of notes."
                    )
                notes = [slim_note(note) for note in body["notes"] or ()]
                self._cache.put(request, json.dumps(notes))
            if not notes or notes[-1]["id"] in last_ids:
                return
            yield from notes
            last_ids.add(notes[-1]["id"])
            parameters["after"] = notes[-1]["id"]

    def _get(self, url: str, parameters: Mapping[str, str]) -> httpx.Response:
        """Send a GET, and if it is turned away log in again, once.

        A token lasts an hour, and an expired one is answered as none is.
        """
        just_logged_in = not self._token and self._log_in()
        while True:
            headers = {"authorization": f"Bearer {self._token}"} if self._token else {}
            reply = self._web.request("GET", url, params=parameters, headers=headers)
            if not _is_challenge(reply):
                return reply
            if just_logged_in or not self._log_in():
                break
            just_logged_in = True
        what = "a browser check" if is_web_page(reply) else describe_reply(reply)
        if self._login.username:
            advice = "It did so after a fresh login. Log in once in a browser, or try again later."
        elif self._token:
            advice = f"OPENREVIEW_TOKEN may have expired. Renew it, or: {_LOGIN_ADVICE}"
        else:
            advice = f"It does so to all who are not logged in. {_LOGIN_ADVICE}"
        raise SciReadError(f"OpenReview answered with {what}. {advice}")

    def _log_in(self) -> bool:
        """Get a new token. Returns False if there is no account to log in with."""
        if not self._login.username:
            return False
        if not self._login.password:
            raise SciReadError("OPENREVIEW_USERNAME is set but OPENREVIEW_PASSWORD is not. Set both.")
        credentials = {"id": self._login.username, "password": self._login.password}
        reply = self._web.request("POST", f"{self._v2}/login", json=credentials, follow_redirects=False)
        body = json_body(reply)
        if isinstance(body, dict) and body.get("token"):
            self._token = str(body["token"])
            return True
        if isinstance(body, dict) and body.get("mfaPending"):
            raise SciReadError(
                "This OpenReview account has two-step login. Log in with openreview-py, put its client.token "
                "into OPENREVIEW_TOKEN, and unset OPENREVIEW_USERNAME."
            )
        raise SciReadError(f"OpenReview refused the login with {describe_reply(reply)}. {_LOGIN_ADVICE}")


def _is_challenge(reply: httpx.Response) -> bool:
    """Whether the caller, and not one private file, is turned away."""
    if reply.status_code == 401 or (reply.status_code in (200, 403) and is_web_page(reply)):
        return True
    return reply.status_code in (400, 403) and bool(
        re.search("challenge|token|guest", reply.text[:2000], re.I)
    )
