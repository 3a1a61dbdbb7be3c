"""Correlation coefficients for many groups or many resamples at once. Kendall's is tau-b.

Each function gives NaN where a variable is constant.
"""

import numpy as np

from sciread.stats.estimate import Floats, Ints, ratio, totals

COEFFICIENTS = ("pearson", "spearman", "kendall")


def correlation_from_sums(cross: Floats, x_squares: Floats, y_squares: Floats) -> Floats:
    """A correlation from the sum of cross products and the two sums of squares. NaN where either is 0."""
    return np.clip(ratio(cross, np.sqrt(np.maximum(x_squares, 0) * np.maximum(y_squares, 0))), -1, 1)


def within_groups(x: Floats, y: Floats, group: Ints, size: int) -> dict[str, Floats]:
    """Each coefficient within each group. Items must be sorted by group."""
    # Sums of signs give centred midranks, and products of signs give Kendall's tau.
    ranks, signs = np.zeros((2, len(x))), np.zeros((3, len(x)))
    both, left = np.stack([x, y]), np.arange(len(x))
    ends = np.cumsum(np.bincount(group, minlength=size))[group]
    for offset in range(1, len(x)):
        left = left[left + offset < ends[left]]
        if not len(left):
            break
        sign = np.sign(both[:, left] - both[:, left + offset])
        ranks[:, left] += sign
        ranks[:, left + offset] -= sign
        signs[:, left] += np.stack([sign[0] * sign[1], *np.abs(sign)])

    def coefficient(first: Floats, second: Floats) -> Floats:
        return correlation_from_sums(
            *totals(group, np.column_stack([first * second, first**2, second**2]), size).T
        )

    centres = ratio(totals(group, both.T, size), np.bincount(group, minlength=size)[:, None] * 1.0)
    spearman = coefficient(*ranks)
    return {
        "pearson": np.where(np.isnan(spearman), np.nan, coefficient(*(both - centres[group].T))),
        "spearman": spearman,
        "kendall": correlation_from_sums(*totals(group, signs.T, size).T),
    }


def along_columns(x: Floats, y: Floats) -> dict[str, Floats]:
    """Each coefficient between matching columns of two matrices, which are NaN in the same places."""
    ranks, signs = np.zeros((2, *x.shape), np.int32), np.zeros((3, x.shape[1]))
    both = np.stack([x, y])
    for item in range(1, len(x)):
        this, earlier = both[:, item, None], both[:, :item]
        sign = (this > earlier).view(np.int8) - (this < earlier).view(np.int8)
        ranks[:, item] += sign.sum(1, dtype=np.int32)
        ranks[:, :item] -= sign
        signs[0] += (sign[0] * sign[1]).sum(0, dtype=np.int32)
        signs[1:] += np.abs(sign).sum(1, dtype=np.int32)

    def coefficient(first: Floats, second: Floats) -> Floats:
        return correlation_from_sums((first * second).sum(0), (first**2).sum(0), (second**2).sum(0))

    present = ~np.isnan(x)
    filled = np.where(present, both, 0)
    centred = (filled - filled.sum(1, keepdims=True) / np.maximum(present.sum(0), 1)) * present
    spearman = coefficient(*ranks.astype(float))
    return {
        "pearson": np.where(np.isnan(spearman), np.nan, coefficient(*centred)),
        "spearman": spearman,
        "kendall": correlation_from_sums(*signs),
    }


def midranks(values: Floats) -> Floats:
    """Ranks from 0 to 1, equal values sharing the mean of theirs."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - counts / 2)[codes] / len(values))


def concordance(x: Ints, y: Ints, block: Ints, blocks: int) -> Floats:
    """Concordant less discordant ordered pairs, between each two blocks. Items must be sorted by block.

    With block weights w, Kendall's numerator is then w'Cw. Each pair is counted at the highest bit in which
    its y codes differ, by running counts over the items sorted by x, so that no step is quadratic in items.
    """
    if y.max() > x.max():
        x, y = y, x
    span, result = int(x.max()) + 1, np.zeros((blocks, blocks))
    for bit in range(int(y.max()).bit_length()):
        upper, start = (y >> bit) & 1 == 1, (y >> (bit + 1)) * span
        order = np.argsort((start + x)[~upper], kind="stable")
        keys = (start + x)[~upper][order]
        running = np.zeros((len(keys) + 1, blocks), np.int32)
        running[np.arange(1, len(keys) + 1), block[~upper][order]] = 1
        np.cumsum(running, 0, out=running)
        start, place = start[upper], (start + x)[upper]
        net = running[np.searchsorted(keys, place)]
        net += running[np.searchsorted(keys, place, "right")]
        net -= running[np.searchsorted(keys, start)]
        net -= running[np.searchsorted(keys, start + span)]
        owners, firsts = np.unique(block[upper], return_index=True)
        result[owners] += np.add.reduceat(net, firsts, dtype=np.int64)
    return result + result.T
