"""Titles, abstracts and authors of cited works, from Semantic Scholar's documented Graph API."""

import json
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

import httpx
from rapidfuzz.distance import Indel

from sciread.errors import SciReadError
from sciread.records.papers import Work
from sciread.services.manners import Cache
from sciread.services.web import Web, body_of, explain
from sciread.text.citations import surname

URL = "https://api.semanticscholar.org/graph/v1"
MIN_SIMILARITY = 0.85
BATCH = 200
"""The service takes 500 ids, but also caps its reply at 10 MB."""
_FIELDS = "title,abstract,authors,year"
_SEARCH_HITS = 10
_ARXIV = re.compile(r"(?:arxiv[:.]? ?|abs/ ?|arxiv\.org/pdf/)(\d{4}\. ?\d{4,5})", re.IGNORECASE)
_DOI = re.compile(r"\b10\.\d{4,9}/ ?[^\s,;]{3,200}")

Record = Mapping[str, Any]


def _words(text: str) -> list[str]:
    letters = "".join(
        c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c)
    )
    return re.findall(r"[^\W_]+", letters)


def similarity(title: str, other: str) -> float:
    """From 0 to 1, by insertions and deletions of letters and digits. Case, accents and spaces do not count."""
    ours, theirs = "".join(_words(title)), "".join(_words(other))
    return Indel.normalized_similarity(ours, theirs) if ours and theirs else 0.0


def share_an_author(work: Work, other: Work) -> bool:
    """True also where either names none."""
    surnames = {word for author in work.authors for word in _words(surname(author))[-1:]}
    theirs = {word for author in other.authors for word in _words(author)}
    return not surnames or not theirs or not surnames.isdisjoint(theirs)


def _identifier(work: Work) -> str:
    if arxiv := _ARXIV.search(work.raw):
        return "ARXIV:" + arxiv[1].replace(" ", "")
    doi = _DOI.search(work.raw)
    return "DOI:" + doi[0].replace(" ", "").rstrip(".") if doi else ""


class SemanticScholar:
    """Without `web` it answers from the cache alone. Only definite answers are cached."""

    def __init__(self, cache: Cache, web: Web | None = None, url: str = URL, key: str = "") -> None:
        self._cache, self._web, self._url = cache, web, url.rstrip("/")
        self._headers = {"x-api-key": key} if key else {}

    def prefetch(self, works: Iterable[Work]) -> None:
        """Ask at once for all the works that print an arXiv id or a DOI."""
        ids = (
            each for each in dict.fromkeys(map(_identifier, works)) if each and self._cache.get(each) is None
        )
        while self._web and (batch := list(islice(ids, BATCH))):
            reply = self._request(self._web, "POST", "/paper/batch", {}, json={"ids": batch})
            found = body_of(reply)
            if reply.status_code == 400 and "no valid paper ids" in reply.text.lower():
                found = [None] * len(batch)
            elif reply.status_code != 200 or not isinstance(found, list) or len(found) != len(batch):
                raise self._refusal(reply)
            for each, record in zip(batch, found, strict=True):
                self._cache.put(each, json.dumps([record] if record else []))

    def look_up(self, work: Work) -> Work | None:
        """The service's record of a work: by its id, else its best match, else the best of a search."""
        identifier = _identifier(work)
        by_id = json.loads((identifier and self._cache.get(identifier)) or "[]")
        if by_id and not work.title:
            return _work(by_id[0], work)
        best: list[tuple[bool, float, Work]] = []
        for path in ("", "/paper/search/match", "/paper/search"):
            for record in self._search(path, work.title) if path else by_id:
                found = _work(record, work)
                if (alike := similarity(work.title, found.title)) >= MIN_SIMILARITY:
                    best.append((share_an_author(work, found), alike, found))
            if any(shared for shared, _, _ in best):
                break
        return max(best, key=lambda match: match[:2])[2] if best else None

    def _search(self, path: str, title: str) -> list[Record]:
        query = " ".join(re.findall(r"[^\W_]+", title.lower()))[:300]  # With a hyphen, nothing matches.
        request = f"{path}?{query}"
        if (cached := self._cache.get(request)) is not None or not self._web or not query:
            return list(json.loads(cached or "[]"))
        limit = {} if path.endswith("match") else {"limit": _SEARCH_HITS}
        reply = self._request(self._web, "GET", path, {"query": query, **limit})
        body = body_of(reply)
        # Any other 404 comes from a wrong address, and says nothing about the title.
        missed = (
            reply.status_code == 404 and isinstance(body, dict) and "match" in str(body.get("error")).lower()
        )
        if not missed and (reply.status_code != 200 or not isinstance(body, dict)):
            raise self._refusal(reply)
        hits = (hit for hit in body.get("data") or () if isinstance(hit, dict))
        records: list[Record] = [
            hit for hit in hits if similarity(title, hit.get("title") or "") >= MIN_SIMILARITY
        ]
        self._cache.put(request, json.dumps(records))
        return records

    def _request(self, web: Web, method: str, path: str, query: Record, **options: Any) -> httpx.Response:
        parameters = {**query, "fields": _FIELDS}
        return web.request(
            method,
            self._url + path,
            params=parameters,
            headers=self._headers,
            follow_redirects=False,
            **options,
        )

    def _refusal(self, reply: httpx.Response) -> SciReadError:
        advice = (
            "Check S2_API_KEY; idle keys expire."
            if reply.status_code in (401, 403)
            else f"Is {self._url} right?"
        )
        return SciReadError(f"Semantic Scholar answered with {explain(reply)}. {advice}")


def _work(record: Record, cited: Work) -> Work:
    """The year stays the printed one, which is the one that citations name."""
    authors = tuple(author["name"] for author in record.get("authors") or () if author and author.get("name"))
    return replace(
        cited,
        title=record.get("title") or "",
        abstract=(record.get("abstract") or cited.abstract).strip(),
        authors=authors or cited.authors,
        year=cited.year or record.get("year"),
        resolved=True,
    )
