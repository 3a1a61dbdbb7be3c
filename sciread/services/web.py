"""A polite HTTP client: it keeps to a rate, waits when it is told to, and tries again."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from time import monotonic, sleep
from typing import Any

import httpx

from sciread.errors import SciReadError
from sciread.services.manners import asked_pause

ATTEMPTS = 8
MAX_WAIT = 3700
"""Seconds. OpenReview's limits are by the hour."""
MAX_REPLY = 200 * 2**20
_PASSING = (429, 500, 502, 503, 504)


class ReplyTooLargeError(SciReadError):
    pass


class Web:
    def __init__(self, service: str, rate: float, notify: Callable[[str], None]) -> None:
        """`rate` is in requests a second."""
        self.service = service
        self._interval, self._notify = 1 / rate, notify
        self._client = httpx.Client(timeout=60, headers={"user-agent": "sciread"}, follow_redirects=True)
        self._not_before = 0.0

    def close(self) -> None:
        self._client.close()

    def request(self, method: str, url: str, **options: Any) -> httpx.Response:
        """Any reply but a passing failure. Raises SciReadError when those do not pass."""
        for attempt in range(1, ATTEMPTS + 1):
            self._wait()
            backoff = min(60, self._interval * 2**attempt)
            try:
                reply = self._send(method, url, options)
            except (httpx.InvalidURL, httpx.UnsupportedProtocol) as error:
                raise SciReadError(f"{url} is not an address of {self.service}: {error}") from error
            except httpx.HTTPError as error:
                problem = f"cannot be reached at {httpx.URL(url).netloc.decode()} ({error})"
                if attempt == 3 and isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
                    break
                self._not_before = monotonic() + backoff
                continue
            spent = reply.status_code == 429 or reply.headers.get("ratelimit-remaining") == "0"
            asked = _asked_wait(reply) if spent or reply.status_code in _PASSING else 0.0
            passing = reply.status_code in _PASSING
            self._not_before = max(self._not_before, monotonic() + max(asked, backoff * passing))
            if not passing:
                return reply
            problem = (
                "keeps refusing with 429, too many requests" if spent else f"keeps failing: {explain(reply)}"
            )
        raise SciReadError(f"{self.service} {problem}. Run the command again later; it goes on from here.")

    def _wait(self) -> None:
        seconds = self._not_before - monotonic()
        if seconds > MAX_WAIT:
            raise SciReadError(
                f"{self.service} asks for a pause of {seconds / 3600:.1f} hours. "
                "Run the command again then; it goes on from here."
            )
        if seconds > max(10, 2 * self._interval):
            self._notify(f"Waiting {seconds:,.0f} s for {self.service}'s rate limit. Ctrl-C loses nothing.")
        sleep(max(0, seconds))
        self._not_before = monotonic() + self._interval

    def _send(self, method: str, url: str, options: dict[str, Any]) -> httpx.Response:
        with self._client.stream(method, url, **options) as streamed:
            content = bytearray()
            for chunk in streamed.iter_bytes():
                content += chunk
                if len(content) > MAX_REPLY:
                    raise ReplyTooLargeError(
                        f"{url} is larger than {MAX_REPLY // 2**20} MB, which is the limit."
                    )
        headers = {name: value for name, value in streamed.headers.items() if name != "content-encoding"}
        return httpx.Response(streamed.status_code, headers=headers, content=bytes(content))


def body_of(reply: httpx.Response) -> Any:
    """The reply's JSON, or None if it has none."""
    try:
        return reply.json()
    except (ValueError, RecursionError):
        return None


def is_web_page(reply: httpx.Response) -> bool:
    opening = reply.content[:200].lstrip().lower()
    return opening.startswith((b"<!doctype html", b"<html")) or (
        "html" in reply.headers.get("content-type", "") and not opening.startswith((b"%pdf", b"<?xml", b"{"))
    )


def is_pdf(reply: httpx.Response) -> bool:
    return reply.status_code == 200 and b"%PDF-" in reply.content[:1024]


def explain(reply: httpx.Response) -> str:
    """The status, and the service's own words."""
    body = body_of(reply)
    words = (body.get("message") or body.get("error")) if isinstance(body, dict) else None
    words = words or ("a web page" if is_web_page(reply) else reply.reason_phrase)
    return f"{reply.status_code} ({str(words)[:200]})"


def _asked_wait(reply: httpx.Response) -> float:
    """Seconds, from whichever of the usual places names them."""
    if (seconds := asked_pause(reply.headers)) is not None:
        return seconds
    with suppress(KeyError, TypeError, ValueError):
        reset = datetime.fromisoformat(body_of(reply)["details"]["resetTime"])
        return (reset - datetime.now(UTC)).total_seconds()
    return 0.0
