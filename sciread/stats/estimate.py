"""A figure with its 95% interval, or the reason why there is none."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

TAIL = 0.025
"""What a 95% interval leaves out on each side."""
ONE_PAPER = "no interval: all of it comes from one paper"


class Estimate(NamedTuple):
    """A value with its 95% interval and sample size. What is undefined is None, and `reason` says why."""

    value: float | None
    low: float | None = None
    high: float | None = None
    n: int = 0
    method: str = ""
    """How the interval was made."""
    reason: str = ""
    """Why there is no value, or no interval."""
    papers: int | None = None
    """How many papers it rests on, where `n` counts something else."""


def undefined(reason: str, n: int = 0) -> Estimate:
    """An estimate without a value, for this reason."""
    return Estimate(None, n=n, reason=reason)


def ratio(numerator: Floats, denominator: Floats) -> Floats:
    """The quotient, and NaN where the denominator is not positive."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(denominator > 0, numerator / denominator, np.nan)


def renumber(codes: Ints | Floats) -> tuple[Ints, int]:
    """The codes as 0, 1, 2... in their order, and how many different ones there are."""
    distinct, dense = np.unique(codes, return_inverse=True)
    return dense, len(distinct)


def totals(index: Ints, values: Floats | Bools | Ints, size: int) -> Floats:
    """The sum of `values` (or of its rows) for each index below `size`."""
    if values.ndim == 1:
        return np.bincount(index, values, size).astype(float, copy=False)
    width = values.shape[1]
    cells = (index[:, None] * width + np.arange(width)).ravel()
    return np.bincount(cells, values.ravel(), size * width).astype(float, copy=False).reshape(size, width)


def merge_near_ties(values: Floats) -> Floats:
    """Make computed means that differ only in their last bits equal, so that they tie as they should."""
    flat = values.ravel()
    order = np.argsort(flat)
    rising = flat[order]
    with np.errstate(invalid="ignore"):
        starts_group = ~(np.diff(rising, prepend=-np.inf) <= 1e-13 * np.abs(rising))
    result = np.empty_like(flat)
    result[order] = rising[starts_group][np.cumsum(starts_group) - 1]
    return result.reshape(values.shape)
