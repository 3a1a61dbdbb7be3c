"""Sentence embeddings from any sentence-transformers model."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from sciread.models.batching import batches_by_length, token_ids, windows
from sciread.models.loading import check_before_download, device, load_once, loading, prepare_for_inference
from sciread.text.surrogates import replace_surrogates

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


class Embedded(NamedTuple):
    """A unit vector for each of some texts, and the share of each that was read, or None if that is not known."""

    vectors: NDArray[np.float32]
    shares_read: Sequence[float | None]


class TextEmbedder(Protocol):
    """What embeds whole texts: a local model, or a server."""

    def read(self, texts: Sequence[str], whole: bool = False) -> Embedded:
        """Embed the texts. One that is too long loses its end or, with `whole`, is embedded in parts."""


class Embedder:
    """A sentence-transformers model that turns texts into unit vectors."""

    def __init__(self, name: str, trust_code: bool = False) -> None:
        check_before_download(name, trust_code)
        with loading(name) as location:
            import torch
            from sentence_transformers import SentenceTransformer

            model = SentenceTransformer(
                location, device=device(), trust_remote_code=trust_code, model_kwargs={"dtype": torch.float32}
            )
            self._model = prepare_for_inference(model)
        self._tokenizer = model.tokenizer
        self.room: int = model.max_seq_length - self._tokenizer.num_special_tokens_to_add()
        """How many of a text's tokens are read."""

    def read(self, texts: Sequence[str], whole: bool = False) -> Embedded:
        if whole:
            return Embedded(self.embed_whole(texts), [1.0] * len(texts))
        return Embedded(self.embed(texts), [self.share_read(text) for text in texts])

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A unit vector for each text, of as much of its beginning as the model reads."""
        if not texts:
            return np.zeros((0, self.embed([""]).shape[1]), np.float32)
        rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        distinct = [replace_surrogates(text) for text in rows]
        encoded = self._tokenizer(distinct, truncation=True, max_length=self._model.max_seq_length)
        order: list[int] = []
        found = []
        for batch in batches_by_length([len(ids) for ids in encoded["input_ids"]]):
            order += batch
            found.append(
                self._model.encode(
                    [distinct[row] for row in batch],
                    batch_size=len(batch),
                    normalize_embeddings=True,
                    show_progress_bar=False,
                )
            )
        vectors: NDArray[np.float32] = np.concatenate(found)[np.argsort(order)]
        return vectors[[rows[text] for text in texts]]

    def embed_whole(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """As `embed`, but a long text gets the mean direction of its windows."""
        pieces = [self._split_into_windows(text) for text in texts]
        vectors = self.embed([piece for group in pieces for piece in group])
        starts = np.cumsum([0, *map(len, pieces)])[:-1]
        sums = np.add.reduceat(vectors, starts)
        whole: NDArray[np.float32] = sums / np.linalg.norm(sums, axis=1, keepdims=True)
        return whole

    def _split_into_windows(self, text: str) -> list[str]:
        text = replace_surrogates(text)
        encoded = self._tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        starts = [start for start, _ in encoded["offset_mapping"]]
        if len(starts) <= self.room:
            return [text]
        # A cut inside a word can make a few more tokens of its second half.
        cuts = [0, *(window[0] for window in windows(starts, self.room - 4)[1:]), len(text)]
        return [text[start:end] for start, end in pairwise(cuts)]

    def share_read(self, text: str) -> float:
        """The share of a text's tokens that `embed` reads."""
        return min(1.0, self.room / max(1, len(token_ids(self._tokenizer, text))))


def embedder(name: str = MINILM, trust_code: bool = False) -> Embedder:
    """The embedder of a hub name or folder, loaded once."""
    return load_once(Embedder, name, trust_code)
