"""Embeddings from an OpenAI-compatible endpoint, with a true account of how much of each text was read."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import PurePath
from typing import Any, NamedTuple

import httpx
import numpy as np
from numpy.typing import NDArray

from sciread.errors import RejectedTextError, SciReadError
from sciread.models.embedder import Embedded
from sciread.services import chat_server
from sciread.services.access import ApiKey, is_local
from sciread.services.chat_errors import Cause, ServerError, decode, error_inside, read_error
from sciread.services.retry_after import retry_after_seconds
from sciread.services.web import json_body
from sciread.text.surrogates import replace_surrogates

OPTION = "--embedding-endpoint"
KEY_VARIABLES = ("SCIREAD_EMBEDDING_API_KEY", *chat_server.KEY_VARIABLES)
_BATCH_TEXTS = 32
_BATCH_CHARACTERS = 100_000
_KEPT_SHARE = 0.85
"""How much of a text that is too long is sent the next time."""
_MIN_CUT_CHARACTERS = 16
_MIN_PROBE_TOKENS = 128
_NEAR_LIMIT = 0.98
"""A server that cuts a text may count what is left a little short of its limit."""
_OVER_A_BATCH = re.compile(
    r"batch size|less than \d+ tokens|too many tokens|tokens per request", re.IGNORECASE
)
"""How embedding servers say "too long", beside the ways that they share with chat servers."""
_HARMLESS_TEXT = "test"
_Vectors = NDArray[np.float32]


class _TooLongError(RejectedTextError):
    """A text, or a batch, is more than the server reads."""


class _ServerFaultError(SciReadError):
    """The server answered every try with status 500, which one text may have caused."""


class _Answer(NamedTuple):
    vectors: _Vectors
    tokens: int
    """How many the server says that it read. 0 if it does not count."""


class EmbeddingServer:
    """The `TextEmbedder` that asks one model of one endpoint. It is tried on a word before any text is sent."""

    def __init__(self, endpoint: str, model: str, timeout: float, notify: Callable[[str], None]) -> None:
        try:
            self.endpoint = chat_server.checked_endpoint(
                endpoint.strip().rstrip("/").removesuffix("/embeddings")
            )
        except SciReadError as error:
            raise SciReadError(str(error).replace("--endpoint", OPTION)) from None
        self._key = ApiKey(KEY_VARIABLES)
        # Text goes to the address that the user named: not where it redirects, nor to a proxy if local.
        self._client = httpx.Client(
            base_url=self.endpoint,
            headers={"authorization": f"Bearer {self._key.secret}"} if self._key.secret else {},
            timeout=httpx.Timeout(timeout, connect=min(timeout, 10)),
            trust_env=not is_local(self.endpoint),
        )
        self._notify, self._dimensions, self._faults_in_a_row = notify, 0, 0
        self._silent_limit = 0
        """The tokens at which the server was seen to cut a text without saying so."""
        self._probed_tokens: float = 0
        """Up to so many tokens, it is known what the server does with a long text."""
        self.model = self._chosen_model(model)
        try:
            first = self._post([_HARMLESS_TEXT])
        except RejectedTextError as error:
            raise SciReadError(f"{self.endpoint} gives no embeddings from {self.model}: {error}.") from None
        self._dimensions, self._counts_tokens = first.vectors.shape[1], bool(first.tokens)
        # llama-server names a model by the path of its file.
        self.name = PurePath(self.model).name if self.model.endswith(".gguf") else self.model
        self.identity = f"{self.name} (served, {self._dimensions} dimensions)"
        notify(f"Texts will be sent to {self.endpoint}, for embeddings from {self.name}.")
        if not self._counts_tokens:
            notify(
                "The server counts no tokens, so it is not known whether it reads long texts to their end."
            )

    def close(self) -> None:
        self._client.close()

    def _chosen_model(self, given: str) -> str:
        """The model to ask for. A server with a single one may answer to any name, which would sign it wrongly."""
        try:
            offered = sorted(str(each["id"]) for each in json_body(self._send("GET", "models"))["data"])
        except (KeyError, TypeError):
            offered = []
        if len(offered) == 1 and given in ("", offered[0], PurePath(offered[0]).name):
            return offered[0]
        if given and (len(offered) != 1 or offered[0] == f"{given}:latest"):
            return given
        choice = f"offers: {', '.join(offered[:20])}" if offered else "lists none: is that the right path?"
        wanted = f"There is no embedding model {given}." if given else "Name one with --embedding-model."
        raise SciReadError(f"{wanted} {self.endpoint} {choice}")

    def read(self, texts: Sequence[str], whole: bool = False) -> Embedded:
        """Embed the texts. One that is too long loses its end or, with `whole`, is embedded in parts."""
        clean = [replace_surrogates(text).strip() for text in texts]
        self._probe(max(len(text.encode()) for text in clean) // 2)
        found = [each for batch in self._batches(clean) for each in self._embed(batch, whole)]
        vectors = np.array([vector for vector, _ in found], np.float32)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return Embedded(vectors, [share if share < 1 or self._counts_tokens else None for _, share in found])

    def _probe(self, tokens: int) -> None:
        """Find out, on filler, whether the server would cut so many tokens without saying so, as Ollama does."""
        if tokens <= max(self._probed_tokens, _MIN_PROBE_TOKENS // 2) or not self._counts_tokens:
            return
        size = max(_MIN_PROBE_TOKENS, 1 << tokens.bit_length())
        try:
            counted = self._count_filler(size)
            # A server that estimates tokens from characters also counts too few, but more for more filler.
            is_cut = counted < size and self._count_filler(2 * size) < 1.5 * counted
        except RejectedTextError:
            self._probed_tokens = float("inf")
        else:
            self._silent_limit, self._probed_tokens = (counted, float("inf")) if is_cut else (0, size)

    def _count_filler(self, words: int) -> int:
        return self._post([" ".join(["a"] * words)]).tokens

    def _batches(self, texts: Sequence[str]) -> Iterator[list[str]]:
        batch: list[str] = []
        for text in texts:
            if len(batch) == _BATCH_TEXTS or (batch and sum(map(len, [*batch, text])) > _BATCH_CHARACTERS):
                yield batch
                batch = []
            batch.append(text)
        yield batch

    def _embed(self, texts: list[str], whole: bool) -> list[tuple[_Vectors, float]]:
        """Each text's vector, and the share of its characters that was read. Neither depends on the batch."""
        try:
            return [(vector, 1.0) for vector in self._read_in_full(texts)]
        except _TooLongError:
            if len(texts) > 1:
                return self._embed(texts[: len(texts) // 2], whole) + self._embed(
                    texts[len(texts) // 2 :], whole
                )
            if len(texts[0]) < _MIN_CUT_CHARACTERS:
                raise
        (text,) = texts
        cut = _word_end(text, 0.5 if whole else _KEPT_SHARE)
        parts = [part for part in (text[:cut], text[cut:] * whole) if part.strip()]
        found = self._embed(parts, whole)
        if whole:
            return [(np.sum([vector for vector, _ in found], axis=0), 1.0)]
        return [(found[0][0], found[0][1] * cut / len(text))]

    def _read_in_full(self, texts: list[str]) -> _Vectors:
        """The texts' vectors. Raises `_TooLongError` if the server refused a text or may have cut one."""
        limit = _NEAR_LIMIT * self._silent_limit
        # A batch has one count of tokens, so a text that could reach the limit is sent alone.
        if limit and len(texts) > 1 and max(len(text.encode()) for text in texts) >= limit:
            raise _TooLongError
        try:
            answer = self._post(texts)
        except _ServerFaultError as error:
            self._faults_in_a_row += 1
            if self._faults_in_a_row >= chat_server.MAX_FAILURES_WHILE_UP:
                raise
            self._post([_HARMLESS_TEXT])  # Ends the run if the server fails on any text.
            raise RejectedTextError("the server fails on this text, with status 500") from error
        self._faults_in_a_row = 0
        if limit and len(texts) == 1 and answer.tokens >= limit:
            raise _TooLongError("the server reads too little of any text")
        return answer.vectors

    def _post(self, texts: list[str]) -> _Answer:
        reply = self._send(
            "POST", "embeddings", {"model": self.model, "input": texts, "encoding_format": "float"}
        )
        if _is_error(reply):
            raise self._refusal(reply)
        try:
            body = reply.json()
            rows = {each.get("index", at): each["embedding"] for at, each in enumerate(body["data"])}
            vectors = np.array([rows.pop(at) for at in range(len(texts))], np.float32)
            lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
            tokens = int((body.get("usage") or {}).get("prompt_tokens") or 0)
        except (AttributeError, KeyError, TypeError, ValueError):
            raise SciReadError(f"{self.endpoint} did not answer with one vector for each text.") from None
        if rows or vectors.ndim != 2 or self._dimensions not in (0, vectors.shape[1]):
            raise SciReadError(
                f"{self.endpoint} did not answer with one vector for each text, all of one size."
            )
        if not (np.isfinite(lengths) & (lengths > 0)).all():
            raise RejectedTextError("the server's vector is zero or not a number")
        return _Answer(vectors / lengths, tokens)

    def _send(self, method: str, path: str, body: Any = None) -> httpx.Response:
        """The reply to a request, which is sent again while the trouble is of the moment."""
        for attempt in range(chat_server.MAX_ATTEMPTS):
            wait, failure = chat_server.FIRST_BACKOFF * 2**attempt, SciReadError
            try:
                reply = self._client.request(method, path, json=body)
            except httpx.HTTPError as error:
                problem = f"cannot be reached ({self._key.redact(str(error))}). Start it or correct {OPTION}"
                if isinstance(error, httpx.ReadTimeout):
                    problem = f"gave no reply within {self._client.timeout.read:g} s"
                # The server may still be at work on a request that timed out.
                if attempt and (isinstance(error, httpx.ReadTimeout) or not self._dimensions):
                    break
            else:
                if (
                    not _is_error(reply)
                    or reply.status_code == 501
                    or self._cause(reply) is not Cause.TRANSIENT
                ):
                    return reply
                problem = f"keeps answering {self._describe(reply)}"
                wait = retry_after_seconds(reply.headers) or wait
                if reply.status_code == 500 and wait <= chat_server.MAX_WAIT_SECONDS:
                    failure = _ServerFaultError
            if wait > chat_server.MAX_WAIT_SECONDS:
                problem = f"asks for a pause of {wait / 60:,.0f} minutes"
                break
            if attempt + 1 < chat_server.MAX_ATTEMPTS:
                if wait > 10:
                    self._notify(f"The server asks for a pause of {wait:.0f} s. Waiting.")
                time.sleep(wait)
        raise failure(f"{self.endpoint} {problem}. The same command goes on from here.")

    def _refusal(self, reply: httpx.Response) -> Exception:
        """The error for a reply: about these texts, or a SciReadError if every other request would meet it too."""
        cause, said = self._cause(reply), f"answered {self._describe(reply)}"
        if cause is Cause.TOO_LONG:
            return _TooLongError(f"the server {said}")
        # A 403 before any text was taken is about the key.
        if cause is Cause.KEY or (reply.status_code == 403 and not self._dimensions):
            advice = self._key.advice
        elif cause in (Cause.FILTERED, Cause.REJECTED):
            return RejectedTextError(f"the server {said}")
        elif cause is Cause.CREDIT:
            advice = "The account has no credit left."
        elif cause is Cause.REDIRECT:
            advice = f"Text is not sent on to another address; name the final one with {OPTION}."
        else:
            advice = (
                f"Check that it serves embeddings, the model's name, and {OPTION}, which usually ends in /v1."
            )
        return SciReadError(f"{self.endpoint} {said}. {advice}")

    def _error(self, reply: httpx.Response) -> ServerError:
        return read_error(reply.status_code, decode(self._key.redact(reply.text)))

    def _cause(self, reply: httpx.Response) -> Cause:
        error = self._error(reply)
        return Cause.TOO_LONG if error.status != 429 and _OVER_A_BATCH.search(error.details) else error.cause

    def _describe(self, reply: httpx.Response) -> str:
        """The status and the server's own words."""
        error = self._error(reply)
        return f"{error.status} ({error.message})"


def _is_error(reply: httpx.Response) -> bool:
    """Whether a reply reports an error, be it under status 200, as OpenRouter's may."""
    return reply.status_code != 200 or error_inside(decode(reply.text)) is not None


def _word_end(text: str, share: float) -> int:
    """Where to cut a text to keep about this share of it: at a space, if one is near."""
    end = int(len(text) * share)
    space = text.rfind(" ", int(0.9 * end), end + 1)
    return space if space > 0 else end
