"""Embedding the abstracts, contributions and TL;DRs of a study. No text is embedded twice."""

from collections import defaultdict
from collections.abc import Iterator
from hashlib import blake2b
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from sciread.errors import RejectedTextError, SciReadError
from sciread.models import loading
from sciread.models.embedder import embedder
from sciread.progress import Progress
from sciread.records.scope import Scope
from sciread.reports.corpus.coherence import (
    SHORT_LEVELS,
    Digests,
    EmbeddedTexts,
    NotEmbedded,
    PaperTexts,
    TextKind,
)
from sciread.reports.corpus.facts import level_text
from sciread.stats.estimate import Floats
from sciread.store import embeddings, outputs, papers
from sciread.store.connection import Store, StoreError
from sciread.text.markup.set_aside import answer_text

if TYPE_CHECKING:
    from sciread.services.embeddings import EmbeddingServer

_BATCH_TEXTS = 256
_BATCH_VECTORS = 1000
_STORED_DTYPE = np.dtype("<f4")


def digest_of(text: str) -> str:
    """The hash under which a text's vector is stored."""
    return blake2b(text.encode(errors="replace"), digest_size=16).hexdigest()


class _VectorCache:
    """One model's vectors in the study.

    Each is stored with one more number: the share of its text that the model read, or NaN if unknown.
    """

    def __init__(self, store: Store, model: str, server: "EmbeddingServer | None") -> None:
        self.store, self.model, self.server = store, model, server
        self.identity = server.identity if server else loading.identity(model)
        self.unsaved: dict[str, bytes] = {}
        """What a read-only study or a full disk did not take."""

    def _get(self, digests: list[str]) -> dict[str, bytes]:
        held = {digest: self.unsaved[digest] for digest in digests if digest in self.unsaved}
        return held | embeddings.get(self.store, self.identity, digests)

    def ensure(self, texts: dict[str, str]) -> set[str]:
        """Embed those texts, given by digest, that have not been. Returns the ones that were cut."""
        found = self._get(list(texts))
        if missing := {digest: text for digest, text in texts.items() if digest not in found}:
            try:
                vectors, shares = (self.server or embedder(self.model)).read(list(missing.values()))
            except RejectedTextError as error:
                raise SciReadError(
                    f"A text could not be embedded: {error}. Leave its paper out with --where."
                ) from None
            rows = np.column_stack([vectors, np.array(shares, float)]).astype(_STORED_DTYPE)
            new = {digest: row.tobytes() for digest, row in zip(missing, rows, strict=True)}
            try:
                embeddings.put(self.store, self.identity, new)
            except StoreError:
                self.unsaved |= new
            found |= new
        return {digest for digest, data in found.items() if np.frombuffer(data, _STORED_DTYPE)[-1] < 1}

    def vectors(self, digests: Digests) -> Floats:
        """The stored vectors of these texts, one a row."""
        result = np.empty((0, 0), np.float32)
        for start in range(0, len(digests), _BATCH_VECTORS):
            batch = [digest.decode() for digest in digests[start : start + _BATCH_VECTORS]]
            found = self._get(batch)
            rows = np.frombuffer(b"".join(found[digest] for digest in batch), _STORED_DTYPE).reshape(
                len(batch), -1
            )
            if not start:
                result = np.empty((len(digests), rows.shape[1] - 1), np.float32)
            result[start : start + len(batch)] = rows[:, :-1]
        return result


def _texts(store: Store, scope: Scope, ids: list[str]) -> Iterator[tuple[TextKind, int, str]]:
    """Each text with its kind and its paper's position. A system's first output for a task stands for it."""
    position_of_id = {alias: at for at, alias in enumerate(ids)}
    position = {}
    for paper in papers.stream(store, scope, SHORT_LEVELS):
        if paper.id in position_of_id:
            position[paper.key] = position_of_id[paper.id]
            for level in SHORT_LEVELS:
                yield TextKind(None, level), position[paper.key], level_text(paper, level)
    for output in outputs.stream(store, scope):
        if output.task in SHORT_LEVELS and output.paper in position and not output.copy_of:
            yield TextKind(output.system, output.task), position[output.paper], answer_text(output.text)


def embed_levels(
    store: Store,
    scope: Scope,
    ids: list[str],
    model: str,
    progress: Progress,
    server: "EmbeddingServer | None" = None,
) -> EmbeddedTexts | NotEmbedded:
    """The embedded texts of the papers with these ids, or the reason why there are none."""
    cache = _VectorCache(store, model, server)
    total = sum(bool(text.strip()) for _, _, text in _texts(store, scope, ids))
    if not total:
        return NotEmbedded("no paper has an abstract, contributions or a TL;DR")
    digest_by_paper: defaultdict[TextKind, Digests] = defaultdict(lambda: np.zeros(len(ids), "S32"))
    remaining = ((kind, paper, text) for kind, paper, text in _texts(store, scope, ids) if text.strip())
    done = truncated = 0
    while batch := list(islice(remaining, _BATCH_TEXTS)):
        progress(done, total)
        texts, digests = {}, []
        for kind, paper, text in batch:
            if not digest_by_paper[kind][paper]:
                digest = digest_by_paper[kind][paper] = digest_of(text)
                digests.append(digest)
                texts[digest] = text
        too_long = cache.ensure(texts)
        truncated += sum(digest in too_long for digest in digests)
        done += len(batch)
    loading.release()
    texts_by_kind = {
        kind: PaperTexts(np.flatnonzero(column), column[column != b""])
        for kind, column in digest_by_paper.items()
    }
    return EmbeddedTexts(cache.identity, texts_by_kind, cache.vectors, truncated)
