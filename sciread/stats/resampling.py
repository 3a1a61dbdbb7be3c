"""Resampling of papers, as matrices of weights: one product then stands for a loop over resamples."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from sciread.stats.distributions import t_quantile
from sciread.stats.estimate import Floats, Ints, renumber


@dataclass(frozen=True)
class Resampling:
    """The number of resamples and the seed of every bootstrap and permutation test.

    Each draw depends on the seed and its own size alone, never on what else a report computed.
    """

    resamples: int = 2000
    seed: int = 0

    def generator(self, *purpose: int) -> np.random.Generator:
        """A new random generator. Each `purpose` has a stream of its own."""
        return np.random.default_rng([self.seed, *purpose])

    def blocks(self, papers: Ints, limit: int) -> tuple[Ints, int]:
        """The block of each item, and the number of blocks.

        A block is a paper. Past `limit` papers they are dealt at random into that many blocks, which are
        as independent as the papers were, so that resampling costs the same in a study of any size.
        """
        dense, count = renumber(papers)
        if count <= limit:
            return dense, count
        return self.generator(0, count).permutation(count)[dense] % limit, limit

    def weights(self, blocks: int) -> Floats:
        """How often each block is drawn: a row of ones for the study itself, then a row for each resample."""
        return _weights(self, blocks)


@lru_cache(maxsize=4)
def _weights(resampling: Resampling, blocks: int) -> Floats:
    rows = resampling.resamples
    drawn = resampling.generator(1, blocks).integers(blocks, size=(rows, blocks))
    drawn += blocks * np.arange(rows)[:, None]
    counts = np.bincount(drawn.ravel(), minlength=rows * blocks).reshape(rows, blocks)
    weights = np.vstack([np.ones(blocks), counts], dtype=float)
    weights.flags.writeable = False
    return weights


def interval_multiplier(papers: int) -> float:
    """How many bootstrap standard deviations a 95% interval spans each way: 1.96 only with many papers."""
    return float(t_quantile(papers - 1)) * math.sqrt(papers / (papers - 1))


def bootstrap_error(replicates: Floats) -> float:
    """The bootstrap standard error: the standard deviation over the resamples in which a statistic is defined."""
    defined = replicates[np.isfinite(replicates)]
    return float(defined.std(ddof=1)) if len(defined) > 1 else 0.0
