"""Embedding the abstracts, contributions and TL;DRs of a study. No text is embedded twice."""

from collections import defaultdict
from collections.abc import Iterator
from hashlib import blake2b
from itertools import islice

import numpy as np

from sciread.models import loading
from sciread.models.embedder import embedder
from sciread.progress import Progress
from sciread.records.scope import Scope
from sciread.reports.corpus.coherence import SHORT_LEVELS, Digests, Embedded, Shelf
from sciread.reports.corpus.facts import level_text
from sciread.stats.estimate import Floats
from sciread.store import embeddings, outputs, papers
from sciread.store.connection import Store, StoreError

_TEXTS_AT_ONCE = 256
_VECTORS_AT_ONCE = 1000
_STORED = np.dtype("<f4")


def digest_of(text: str) -> str:
    return blake2b(text.encode(errors="replace"), digest_size=16).hexdigest()


class _Cache:
    """A vector is stored with one more number: the share of its text that the model read."""

    def __init__(self, store: Store, model: str) -> None:
        self.store, self.model, self.identity = store, model, loading.identity(model)
        self.unsaved: dict[str, bytes] = {}
        """What a read-only study or a full disk did not take."""

    def _get(self, digests: list[str]) -> dict[str, bytes]:
        held = {digest: self.unsaved[digest] for digest in digests if digest in self.unsaved}
        return held | embeddings.get(self.store, self.identity, digests)

    def ensure(self, texts: dict[str, str]) -> set[str]:
        """Embed those texts, given by digest, that have not been. Returns the ones that were cut."""
        found = self._get(list(texts))
        if missing := {digest: text for digest, text in texts.items() if digest not in found}:
            model = embedder(self.model)
            shares = [model.share_read(text) for text in missing.values()]
            rows = np.column_stack([model.embed(list(missing.values())), shares]).astype(_STORED)
            new = {digest: row.tobytes() for digest, row in zip(missing, rows, strict=True)}
            try:
                embeddings.put(self.store, self.identity, new)
            except StoreError:
                self.unsaved |= new
            found |= new
        return {digest for digest, data in found.items() if np.frombuffer(data, _STORED)[-1] < 1}

    def vectors(self, digests: Digests) -> Floats:
        result = np.empty((0, 0), np.float32)
        for start in range(0, len(digests), _VECTORS_AT_ONCE):
            page = [digest.decode() for digest in digests[start : start + _VECTORS_AT_ONCE]]
            found = self._get(page)
            rows = np.frombuffer(b"".join(found[digest] for digest in page), _STORED).reshape(len(page), -1)
            if not start:
                result = np.empty((len(digests), rows.shape[1] - 1), np.float32)
            result[start : start + len(page)] = rows[:, :-1]
        return result


def _texts(store: Store, scope: Scope, ids: list[str]) -> Iterator[tuple[Shelf, int, str]]:
    """Each text with its shelf and its paper's place. A system's first output for a task stands for it."""
    place_of_id = {alias: at for at, alias in enumerate(ids)}
    place = {}
    for paper in papers.stream(store, scope, SHORT_LEVELS):
        if paper.id in place_of_id:
            place[paper.key] = place_of_id[paper.id]
            yield from (((None, level), place[paper.key], level_text(paper, level)) for level in SHORT_LEVELS)
    for output in outputs.stream(store, scope):
        if output.task in SHORT_LEVELS and output.paper in place and not output.copy_of:
            yield (output.system, output.task), place[output.paper], output.text


def embed_levels(
    store: Store, scope: Scope, ids: list[str], model: str, progress: Progress
) -> Embedded | str:
    """The embedded texts of the papers with these ids, or the reason why there are none."""
    cache = _Cache(store, model)
    total = sum(bool(text.strip()) for _, _, text in _texts(store, scope, ids))
    if not total:
        return "no paper has an abstract, contributions or a TL;DR"
    found: defaultdict[Shelf, Digests] = defaultdict(lambda: np.zeros(len(ids), "S32"))
    remaining = (entry for entry in _texts(store, scope, ids) if entry[2].strip())
    done = cut = 0
    while page := list(islice(remaining, _TEXTS_AT_ONCE)):
        progress(done, total)
        texts, digests = {}, []
        for shelf, paper, text in page:
            if not found[shelf][paper]:
                digests.append(digest_of(text))
                texts[digests[-1]], found[shelf][paper] = text, digests[-1]
        cut += sum(map(cache.ensure(texts).__contains__, digests))
        done += len(page)
    loading.release()
    shelves = {shelf: (np.flatnonzero(column), column[column != b""]) for shelf, column in found.items()}
    return Embedded(cache.identity, shelves, cache.vectors, cut)
