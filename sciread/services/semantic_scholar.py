"""Titles, abstracts and authors of cited works, from Semantic Scholar's documented Graph API."""

import json
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import httpx
from rapidfuzz.distance import Indel

from sciread.errors import SciReadError
from sciread.records.papers import Work
from sciread.services.cache import ReplyCache
from sciread.services.web import WebClient, describe_reply, json_body
from sciread.text.citations import surname

URL = "https://api.semanticscholar.org/graph/v1"
MIN_SIMILARITY = 0.85
IDS_PER_BATCH = 200
"""The service takes 500 ids, but also caps its reply at 10 MB."""
_FIELDS = "title,abstract,authors,year"
_MAX_SEARCH_HITS = 10
_ARXIV = re.compile(r"(?:arxiv[:.]? ?|abs/ ?|arxiv\.org/pdf/)(\d{4}\. ?\d{4,5})", re.IGNORECASE)
_DOI = re.compile(r"\b10\.\d{4,9}/ ?[^\s,;]{3,200}")

_Record = Mapping[str, Any]


class _Candidate(NamedTuple):
    shares_author: bool
    similarity: float
    work: Work


def _words(text: str) -> list[str]:
    letters = "".join(
        c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c)
    )
    return re.findall(r"[^\W_]+", letters)


def similarity(title: str, other: str) -> float:
    """How alike two titles are, from 0 to 1.

    It counts insertions and deletions of letters and digits, and ignores case, accents and spaces.
    """
    ours, theirs = "".join(_words(title)), "".join(_words(other))
    return Indel.normalized_similarity(ours, theirs) if ours and theirs else 0.0


def share_an_author(work: Work, other: Work) -> bool:
    """Whether two works have a surname in common. True also where either names no author."""
    surnames = {word for author in work.authors for word in _words(surname(author))[-1:]}
    theirs = {word for author in other.authors for word in _words(author)}
    return not surnames or not theirs or not surnames.isdisjoint(theirs)


def _identifier(work: Work) -> str | None:
    """The arXiv id or DOI that the entry prints, as the service spells it."""
    if arxiv := _ARXIV.search(work.raw):
        return "ARXIV:" + arxiv[1].replace(" ", "")
    doi = _DOI.search(work.raw)
    return "DOI:" + doi[0].replace(" ", "").rstrip(".") if doi else None


class SemanticScholar:
    """Looks up cited works.

    Without `web` it answers from the cache alone. Only definite answers are cached.
    """

    def __init__(
        self, cache: ReplyCache, web: WebClient | None = None, url: str = URL, key: str = ""
    ) -> None:
        self._cache, self._web, self._url = cache, web, url.rstrip("/")
        self._headers = {"x-api-key": key} if key else {}

    def prefetch(self, works: Iterable[Work]) -> None:
        """Ask at once for all the works that print an arXiv id or a DOI."""
        printed = filter(None, dict.fromkeys(map(_identifier, works)))
        ids = (identifier for identifier in printed if self._cache.get(identifier) is None)
        while self._web and (batch := list(islice(ids, IDS_PER_BATCH))):
            reply = self._request(self._web, "POST", "/paper/batch", {}, json={"ids": batch})
            found = json_body(reply)
            if reply.status_code == 400 and "no valid paper ids" in reply.text.lower():
                found = [None] * len(batch)
            elif reply.status_code != 200 or not isinstance(found, list) or len(found) != len(batch):
                raise self._error_for(reply)
            for each, record in zip(batch, found, strict=True):
                self._cache.put(each, json.dumps([record] if record else []))

    def look_up(self, work: Work) -> Work | None:
        """The service's record of a work: by its id, else its best match, else the best of a search."""
        identifier = _identifier(work)
        cached = self._cache.get(identifier) if identifier else None
        by_id = json.loads(cached or "[]")
        if by_id and not work.title:
            return _resolved_work(by_id[0], work)
        candidates = _candidates(by_id, work)
        for path in ("/paper/search/match", "/paper/search"):
            if any(candidate.shares_author for candidate in candidates):
                break
            candidates += _candidates(self._search(path, work.title), work)
        if not candidates:
            return None
        return max(candidates, key=lambda candidate: (candidate.shares_author, candidate.similarity)).work

    def _search(self, path: str, title: str) -> list[_Record]:
        """The hits of a search whose titles are close enough, from the cache or else the service."""
        query = " ".join(re.findall(r"[^\W_]+", title.lower()))[:300]  # With a hyphen, nothing matches.
        request = f"{path}?{query}"
        if (cached := self._cache.get(request)) is not None or not self._web or not query:
            return list(json.loads(cached or "[]"))
        limit = {} if path.endswith("match") else {"limit": _MAX_SEARCH_HITS}
        reply = self._request(self._web, "GET", path, {"query": query, **limit})
        body = json_body(reply)
        # Any other 404 comes from a wrong address, and says nothing about the title.
        no_match = (
            reply.status_code == 404 and isinstance(body, dict) and "match" in str(body.get("error")).lower()
        )
        if not no_match and (reply.status_code != 200 or not isinstance(body, dict)):
            raise self._error_for(reply)
        hits = (hit for hit in body.get("data") or () if isinstance(hit, dict))
        records: list[_Record] = [
            hit for hit in hits if similarity(title, hit.get("title") or "") >= MIN_SIMILARITY
        ]
        self._cache.put(request, json.dumps(records))
        return records

    def _request(
        self, web: WebClient, method: str, path: str, query: _Record, **options: Any
    ) -> httpx.Response:
        parameters = {**query, "fields": _FIELDS}
        return web.request(
            method,
            self._url + path,
            params=parameters,
            headers=self._headers,
            follow_redirects=False,
            **options,
        )

    def _error_for(self, reply: httpx.Response) -> SciReadError:
        advice = (
            "Check S2_API_KEY; idle keys expire."
            if reply.status_code in (401, 403)
            else f"Is {self._url} right?"
        )
        return SciReadError(f"Semantic Scholar answered with {describe_reply(reply)}. {advice}")


def _resolved_work(record: _Record, cited: Work) -> Work:
    """The cited work, filled in from the service's record.

    The year stays the printed one, which is the one that citations name.
    """
    authors = tuple(author["name"] for author in record.get("authors") or () if author and author.get("name"))
    return replace(
        cited,
        title=record.get("title") or "",
        abstract=(record.get("abstract") or cited.abstract).strip(),
        authors=authors or cited.authors,
        year=cited.year or record.get("year"),
        resolved=True,
    )


def _candidates(records: Iterable[_Record], cited: Work) -> list[_Candidate]:
    """The records whose title is close enough to that of the cited work."""
    works = (_resolved_work(record, cited) for record in records)
    rated = (
        _Candidate(share_an_author(cited, work), similarity(cited.title, work.title), work) for work in works
    )
    return [candidate for candidate in rated if candidate.similarity >= MIN_SIMILARITY]
