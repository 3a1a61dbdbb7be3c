"""Closeness in meaning between a claim and passages, by sentence embeddings."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from sciread.flags.evidence import Similarity, SourceIndex

Embed = Callable[[Sequence[str]], NDArray[np.float32]]
"""Gives a unit vector for each text."""


class SemanticRanker:
    """Gives a claim's similarity to the passages of one source.

    It embeds a passage when it is first a candidate, and so never most of a long paper.
    """

    def __init__(self, index: SourceIndex, embed: Embed) -> None:
        self._index, self._embed = index, embed
        self._vectors: dict[str, NDArray[np.float32]] = {}

    def __call__(self, claim: str) -> Similarity:
        def similarity(positions: Sequence[int]) -> list[float]:
            texts = [self._index.passages[position].text for position in positions]
            if new := [text for text in dict.fromkeys([claim, *texts]) if text not in self._vectors]:
                self._vectors.update(zip(new, self._embed(new), strict=True))
            return [float(self._vectors[text] @ self._vectors[claim]) for text in texts]

        return similarity
