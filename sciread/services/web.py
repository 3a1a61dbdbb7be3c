"""A polite HTTP client: it keeps to a rate, waits when it is told to, and tries again."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from time import monotonic, sleep
from typing import Any

import httpx

from sciread.errors import SciReadError
from sciread.services.retry_after import retry_after_seconds

MAX_ATTEMPTS = 8
_MAX_CONNECT_ATTEMPTS = 3
_MAX_BACKOFF_SECONDS = 60
MAX_WAIT_SECONDS = 3700
"""Just over an hour, because OpenReview's limits are by the hour."""
MAX_REPLY_BYTES = 200 * 2**20
_TRANSIENT_STATUSES = (429, 500, 502, 503, 504)


class ReplyTooLargeError(SciReadError):
    """A reply is larger than `MAX_REPLY_BYTES`."""


class WebClient:
    """Sends requests to one service, whose name it gives in its messages."""

    def __init__(self, service: str, requests_per_second: float, notify: Callable[[str], None]) -> None:
        self.service = service
        self._interval, self._notify = 1 / requests_per_second, notify
        self._client = httpx.Client(timeout=60, headers={"user-agent": "sciread"}, follow_redirects=True)
        self._not_before = 0.0

    def close(self) -> None:
        self._client.close()

    def request(self, method: str, url: str, **options: Any) -> httpx.Response:
        """Send a request, and again after a transient failure. Raises SciReadError if that lasts."""
        for attempt in range(1, MAX_ATTEMPTS + 1):
            self._wait()
            backoff = min(_MAX_BACKOFF_SECONDS, self._interval * 2**attempt)
            try:
                reply = self._send(method, url, options)
            except (httpx.InvalidURL, httpx.UnsupportedProtocol) as error:
                raise SciReadError(f"{url} is not an address of {self.service}: {error}") from error
            except httpx.HTTPError as error:
                problem = f"cannot be reached at {httpx.URL(url).netloc.decode()} ({error})"
                if attempt == _MAX_CONNECT_ATTEMPTS and isinstance(
                    error, httpx.ConnectError | httpx.ConnectTimeout
                ):
                    break
                self._not_before = monotonic() + backoff
                continue
            rate_limited = reply.status_code == 429 or reply.headers.get("ratelimit-remaining") == "0"
            transient = reply.status_code in _TRANSIENT_STATUSES
            wait = _requested_wait_seconds(reply) if rate_limited or transient else 0.0
            if transient:
                wait = max(wait, backoff)
            self._not_before = max(self._not_before, monotonic() + max(wait, 0.0))
            if not transient:
                return reply
            problem = (
                "keeps refusing with 429, too many requests"
                if rate_limited
                else f"keeps failing: {describe_reply(reply)}"
            )
        raise SciReadError(f"{self.service} {problem}. Run the command again later; it goes on from here.")

    def _wait(self) -> None:
        seconds = self._not_before - monotonic()
        if seconds > MAX_WAIT_SECONDS:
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
                if len(content) > MAX_REPLY_BYTES:
                    raise ReplyTooLargeError(
                        f"{url} is larger than {MAX_REPLY_BYTES // 2**20} MB, which is the limit."
                    )
        headers = {name: value for name, value in streamed.headers.items() if name != "content-encoding"}
        return httpx.Response(streamed.status_code, headers=headers, content=bytes(content))


def json_body(reply: httpx.Response) -> Any:
    """The reply's JSON, or None if it has none."""
    try:
        return reply.json()
    except (ValueError, RecursionError):
        return None


def is_web_page(reply: httpx.Response) -> bool:
    """Whether the reply is HTML, such as a browser check, by its content or its header."""
    opening = reply.content[:200].lstrip().lower()
    return opening.startswith((b"<!doctype html", b"<html")) or (
        "html" in reply.headers.get("content-type", "") and not opening.startswith((b"%pdf", b"<?xml", b"{"))
    )


def is_pdf(reply: httpx.Response) -> bool:
    return reply.status_code == 200 and b"%PDF-" in reply.content[:1024]


def describe_reply(reply: httpx.Response) -> str:
    """The status and the service's own words, for a message."""
    body = json_body(reply)
    words = (body.get("message") or body.get("error")) if isinstance(body, dict) else None
    words = words or ("a web page" if is_web_page(reply) else reply.reason_phrase)
    return f"{reply.status_code} ({str(words)[:200]})"


def _requested_wait_seconds(reply: httpx.Response) -> float:
    """The wait that a reply asks for, in its headers or its body. 0 if it asks for none."""
    if (seconds := retry_after_seconds(reply.headers)) is not None:
        return seconds
    with suppress(KeyError, TypeError, ValueError):
        reset = datetime.fromisoformat(json_body(reply)["details"]["resetTime"])
        return (reset - datetime.now(UTC)).total_seconds()
    return 0.0
