"""Finding each text's partner among unit vectors, and laying vectors out on a plane."""

from typing import NamedTuple

import numpy as np

from sciread.stats.estimate import Floats, Ints

_MAX_SIMILARITIES = 16_000_000
"""How many similarities are held at once: 64 MB, whatever the size of the corpus."""


class PartnerRanks(NamedTuple):
    """Where each query's partner comes among the candidates."""

    ahead: Ints
    """How many candidates are more similar."""
    tied: Ints
    """How many are as similar, the partner included."""

    def recall(self, k: int) -> Floats:
        """The chance that the partner is among the first k, if ties are broken at random."""
        return np.clip((k - self.ahead) / self.tied, 0, 1)

    def reciprocal_rank(self) -> Floats:
        """The mean of 1 / rank over the places that the tie covers."""
        last = self.ahead + self.tied
        harmonic = np.concatenate([[0], np.cumsum(1 / np.arange(1, last.max(initial=0) + 1))])
        return np.asarray((harmonic[last] - harmonic[self.ahead]) / self.tied)


def rank_partners(
    queries: Floats,
    asked: Ints,
    candidates: Floats,
    copies: Ints,
    partners: Ints,
    block: int = _MAX_SIMILARITIES,
) -> PartnerRanks:
    """Rank each query's partner among the candidates by cosine similarity, a block of queries at a time.

    The query `queries[asked[i]]` looks for `candidates[partners[i]]`. Each candidate is a different text and
    stands for `copies` papers, so equal texts tie exactly, whatever the rounding of the products.
    """
    ahead, tied = np.empty((2, len(asked)), np.int64)
    repeated = np.flatnonzero(copies > 1)
    extra_copies = copies[repeated] - 1
    step = max(1, block // max(1, len(candidates)))
    for start in range(0, len(asked), step):
        part = slice(start, start + step)
        similarities = queries[asked[part]] @ candidates.T
        for at, (row, partner) in enumerate(zip(similarities, partners[part], strict=True), start):
            own, of_repeated = row[partner], row[repeated]
            ahead[at] = np.count_nonzero(row > own) + extra_copies[of_repeated > own].sum()
            tied[at] = np.count_nonzero(row == own) + extra_copies[of_repeated == own].sum()
    return PartnerRanks(ahead, tied)


def project_to_plane(vectors: Floats) -> tuple[Floats, float]:
    """The first two principal components, and the share of the variance that they hold."""
    centred = vectors.astype(float) - vectors.mean(axis=0, dtype=float)
    left, singular_values, _ = np.linalg.svd(centred, full_matrices=False)
    points = left[:, :2] * singular_values[:2]
    # A component's sign is arbitrary, and differs between machines.
    points *= np.sign(points[np.abs(points).argmax(axis=0), [0, 1]])
    return points, float((singular_values[:2] ** 2).sum() / max((singular_values**2).sum(), 1e-300))
