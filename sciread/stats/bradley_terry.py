"""Bradley and Terry's (1952) strengths of systems from votes on pairs, with a jackknife over papers.

A tie is half a win for each side. A strength is a natural logarithm: the gap between two is the log odds of a win.
"""

from typing import NamedTuple

import numpy as np

from sciread.stats.distributions import t_quantile
from sciread.stats.estimate import ONE_PAPER, Bools, Estimate, Floats, Ints, renumber, totals
from sciread.stats.resampling import Resampling

METHOD = "leave-one-paper-out jackknife with Student's t"
MAX_BLOCKS = 500
_MAX_STEPS = 200
_CELLS_AT_ONCE = 1_000_000


class Votes(NamedTuple):
    """Votes between different systems, as arrays with an entry for each."""

    one: Ints
    other: Ints
    outcome: Floats
    """1 if `one` won, 0 if `other` did, and a half for a tie."""
    paper: Ints

    def take(self, keep: Bools) -> "Votes":
        return Votes(self.one[keep], self.other[keep], self.outcome[keep], self.paper[keep])

    def from_both_sides(self) -> "Votes":
        """Every vote twice, with each of its systems as `one`."""
        return Votes(
            np.append(self.one, self.other),
            np.append(self.other, self.one),
            np.append(self.outcome, 1 - self.outcome),
            np.tile(self.paper, 2),
        )


class Strengths(NamedTuple):
    """The log strengths of systems that a chain of votes links, centred on zero and in the order of `systems`."""

    systems: Ints
    estimates: list[Estimate]
    gap_errors: Floats
    """The standard error of the gap between each two."""
    has_added_ties: bool
    """Whether some of them never lost to the rest, so that ties were added to keep the strengths finite."""


def _reach(links: Bools) -> Bools:
    """Which systems lead to which by a chain of links, in a matrix or in each of a stack."""
    size = links.shape[-1]
    reach = (links | np.eye(size, dtype=bool)).astype(np.float32)
    for _ in range(size.bit_length()):
        if reach.all():
            break
        reach = np.minimum(reach @ reach, 1)
    return reach > 0


def _slope_and_information(wins: Floats, strength: Floats) -> tuple[Floats, Floats]:
    """The log likelihood's gradient and negative Hessian. The latter has a constant added, to be invertible."""
    size, games = wins.shape[-1], wins + wins.swapaxes(-1, -2)
    chance = (1 + np.tanh((strength[..., :, None] - strength[..., None, :]) / 2)) / 2
    weight = games * chance * (1 - chance)
    return (wins - games * chance).sum(-1), weight.sum(-1)[..., None] * np.eye(size) - weight + 1 / size


def _fit(wins: Floats, start: Floats) -> Floats:
    """The most likely strengths for each of a stack of win matrices, by Newton's method."""
    strength = np.tile(start, (len(wins), 1))
    for _ in range(_MAX_STEPS):
        slope, information = _slope_and_information(wins, strength)
        step = np.linalg.solve(information, slope[..., None])[..., 0]
        span = np.maximum(np.ptp(step, axis=1, keepdims=True), 1e-300)
        strength += step * np.log1p(span) / span  # So shortened, no step overshoots.
        if span.max() < 1e-7:
            break
    return np.asarray(strength - strength.mean(1, keepdims=True))


def _wins(sides: Votes, size: int, layer: Ints, layers: int) -> Floats:
    """How often each system beat each other one, in each layer. `sides` has every vote from both sides."""
    cells = (layer * size + sides.one) * size + sides.other
    return totals(cells, sides.outcome, layers * size * size).reshape(layers, size, size)


def _variances(covariance: Floats) -> tuple[Floats, Floats]:
    """Those of the strengths, and of the gaps between them."""
    own = np.diag(covariance)
    return own, np.maximum(own[:, None] + own - 2 * covariance, 0)


def _linked_strengths(sides: Votes, systems: Ints, resampling: Resampling) -> Strengths:
    size = len(systems)
    sides = sides._replace(
        one=np.searchsorted(systems, sides.one), other=np.searchsorted(systems, sides.other)
    )
    wins = _wins(sides, size, np.zeros_like(sides.one), 1)[0]
    added = (wins + wins.T > 0) / (2 * (size - 1))
    has_added_ties = not _reach(wins > 0).all()
    if has_added_ties:
        wins = wins + added
    value = _fit(wins[None], np.zeros(size))[0]

    block, blocks = resampling.blocks(sides.paper, MAX_BLOCKS)
    at_once, replicates = max(_CELLS_AT_ONCE // size**2, 1), []
    for start in range(0, blocks, at_once):
        own = (start <= block) & (block < start + at_once)
        rest = wins - _wins(sides.take(own), size, block[own] - start, min(at_once, blocks - start))
        rest[~_reach(rest > 0).all((1, 2))] += added
        replicates.append(_fit(rest, value))
    deviations = np.vstack(replicates) - np.vstack(replicates).mean(0)
    variances, gap_variances = _variances(deviations.T @ deviations * (blocks - 1) / blocks)
    # A system that always wins does so in every replicate, which would pass for certainty.
    if has_added_ties:
        least, least_of_gaps = _variances(np.linalg.inv(_slope_and_information(wins, value)[1]) - 1 / size)
        variances, gap_variances = np.maximum(variances, least), np.maximum(gap_variances, least_of_gaps)

    paper, paper_count = renumber(sides.paper)
    papers = np.bincount(np.unique(sides.one * paper_count + paper) // paper_count)
    margins = t_quantile(np.maximum(np.minimum(papers, blocks) - 1, 1)) * np.sqrt(variances)
    columns = (each.tolist() for each in (np.round(value, 12), margins, np.bincount(sides.one), papers))
    estimates = [_estimate(*each) for each in zip(*columns, strict=True)]
    return Strengths(systems, estimates, np.sqrt(gap_variances), has_added_ties)


def _estimate(value: float, margin: float, votes: int, papers: int) -> Estimate:
    if papers < 2 or margin < 1e-6:
        reason = ONE_PAPER if papers < 2 else "no interval: every paper gives the same value"
        return Estimate(value, n=votes, reason=reason, papers=papers)
    return Estimate(value, value - margin, value + margin, votes, METHOD, papers=papers)


def strengths(votes: Votes, resampling: Resampling) -> list[Strengths]:
    """The strengths within each group of systems that votes link, the largest group first.

    Where some systems of a group never lose to the rest, their strengths would be infinite. Each two that met
    then get 1 / (systems - 1) of a tie, and no error is less than the model's own. A replicate of the jackknife
    gets those ties if it needs them. An interval has the degrees of freedom of the system's own papers.
    """
    if not len(votes.one):
        return []
    sides, systems = votes.from_both_sides(), np.union1d(votes.one, votes.other)
    met = np.zeros((len(systems), len(systems)), bool)
    met[np.searchsorted(systems, sides.one), np.searchsorted(systems, sides.other)] = True
    leader = _reach(met).argmax(1)
    groups = sorted((systems[leader == each] for each in np.unique(leader)), key=len, reverse=True)
    return [_linked_strengths(sides.take(np.isin(sides.one, own)), own, resampling) for own in groups]
