"""Chance-corrected agreement: Cohen's and Fleiss's kappa, Krippendorff's alpha, Gwet's AC and PABAK.

Labels may be missing. A unit with one label counts in the label shares of Fleiss's kappa and AC, as in
Gwet's formulas, and nowhere else. Weights and the number of categories come from the whole scale.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sciread.stats.estimate import Bools, Estimate, Floats, Ints, ratio, renumber, totals, undefined
from sciread.stats.means import mean
from sciread.stats.resampling import Resampling
from sciread.stats.smoothing import MAX_BLOCKS, smoothed, smoothing

COHEN = ("cohen_kappa", "cohen_kappa_linear", "cohen_kappa_quadratic")
ALPHA = ("alpha_nominal", "alpha_ordinal", "alpha_interval")
STATISTICS = ("observed_agreement", *COHEN, "fleiss_kappa", *ALPHA, "gwet_ac1", "gwet_ac2", "pabak")
NEED_ORDER = (*COHEN[1:], *ALPHA[1:], "gwet_ac2")
SAME_LABEL = "everyone gave the same label"
NO_OVERLAP = "no unit was labelled by two annotators"
NO_ORDER = "the options have no order"


@dataclass(frozen=True)
class Ratings:
    """One entry for each label. A rater labels a unit at most once."""

    unit: Ints
    rater: Ints
    code: Ints
    """The option's place in `scale`."""
    paper: Ints
    scale: tuple[float, ...]
    ordered: bool = True

    def take(self, keep: Bools | Ints) -> "Ratings":
        unit, rater, code, paper = (each[keep] for each in (self.unit, self.rater, self.code, self.paper))
        return replace(self, unit=unit, rater=rater, code=code, paper=paper)

    @cached_property
    def rows(self) -> Ints:
        """Each label's row in `counts` and `papers`."""
        return renumber(self.unit)[0]

    @cached_property
    def counts(self) -> Floats:
        """Units by options."""
        units, options = int(self.rows.max(initial=-1)) + 1, len(self.scale)
        cells = np.bincount(self.rows * options + self.code, minlength=units * options)
        return cells.reshape(units, options).astype(float)

    @cached_property
    def papers(self) -> Ints:
        papers = np.zeros(len(self.counts), int)
        papers[self.rows] = self.paper
        return papers

    @cached_property
    def shared(self) -> Bools:
        """Which units have two labels or more."""
        return np.asarray(self.counts.sum(1) > 1)

    def complete(self) -> tuple[Ints, Ints]:
        """The codes of the units that every rater labelled, units by raters, and those units' papers."""
        rater, raters = renumber(self.rater)
        whole = self.counts.sum(1) == raters
        keep = whole[self.rows]
        table = np.zeros((int(whole.sum()), raters), int)
        table[(np.cumsum(whole) - 1)[self.rows[keep]], rater[keep]] = self.code[keep]
        return table, self.papers[whole]


def agreement(ratings: Ratings, resampling: Resampling) -> dict[str, Estimate]:
    """Each of `STATISTICS`. `n` counts the units with two labels or more."""
    raters, n = len(np.unique(ratings.rater)), int(ratings.shared.sum())
    if not n:
        reason = {0: "no labels to compare", 1: "only one annotator"}.get(raters, NO_OVERLAP)
        return dict.fromkeys(STATISTICS, undefined(reason))
    counts, papers = ratings.counts[ratings.shared], ratings.papers[ratings.shared]
    size = counts.sum(1)
    results = {
        "observed_agreement": mean((counts * (counts - 1)).sum(1) / (size * (size - 1)), papers, (0, 1))
    }
    replicates, paper_count = _coefficients(ratings, raters == 2, resampling), len(np.unique(papers))
    for name in STATISTICS[1:]:
        if name in NEED_ORDER and not ratings.ordered:
            results[name] = undefined(NO_ORDER, n)
        elif name not in replicates:
            results[name] = undefined(f"Cohen's kappa is for two annotators, and there are {raters}", n)
        elif np.count_nonzero(counts.sum(0)) == 1 and not name.startswith(("gwet", "pabak")):
            results[name] = undefined(SAME_LABEL, n)
        else:
            results[name] = smoothed(replicates[name], n, paper_count, SAME_LABEL)
    return results


def specific_agreement(ratings: Ratings, code: int) -> Estimate:
    """The chance that a second annotator gives a label, given that one did."""
    keep = ratings.shared & (ratings.counts[:, code] > 0)
    if not keep.any():
        return undefined("nobody gave this label to a unit that two labelled")
    given, others = ratings.counts[keep, code], ratings.counts[keep].sum(1) - 1
    return mean((given - 1) / others, ratings.papers[keep], (0, 1), given * others)


def _coefficients(ratings: Ratings, two_raters: bool, resampling: Resampling) -> dict[str, Floats]:
    """Each coefficient on the study, then on every resample. All are functions of sums over papers."""
    options = len(ratings.scale)
    block, blocks = resampling.blocks(ratings.papers, MAX_BLOCKS)
    pairs, weights = smoothing(np.unique(ratings.code), options, blocks, resampling)
    used, eye = np.union1d(ratings.code, pairs), np.eye(options)
    counts = np.vstack([ratings.counts, eye[pairs].sum(1)])[:, used]
    block = np.concatenate([block, blocks + np.arange(len(pairs))])
    size = counts.sum(1)
    shared, columns = size > 1, weights.shape[1]

    def resampled(features: Floats | Bools, where: Ints = block) -> Floats:
        return np.asarray(weights @ totals(where, features, columns))

    # Disagreements by block and pair of labels: for each pair of raters, and as Krippendorff counts them.
    first, second = np.nonzero(np.triu(counts.T @ counts, 1))
    per_pair, coincident = np.zeros((2, columns, len(first)))
    for label in np.unique(first):
        rows, cells = np.flatnonzero(shared & (counts[:, label] > 0)), first == label
        split = 2 * counts[rows, label, None] * counts[rows][:, second[cells]] / (size[rows, None] - 1)
        coincident[:, cells] = totals(block[rows], split, columns)
        per_pair[:, cells] = totals(block[rows], split / size[rows, None], columns)

    gap = np.abs(used[:, None] - used) / max(options - 1, 1)
    every_gap = np.abs(np.subtract.outer(np.arange(options), np.arange(options))) / max(options - 1, 1)
    distances = (np.sign(gap), gap, gap**2)
    units = resampled(shared)
    observed = [ratio(weights @ (per_pair @ distance[first, second]), units) for distance in distances]
    shares = resampled(counts / size[:, None])
    shares /= shares.sum(1, keepdims=True)
    variety = (shares * (1 - shares)).sum(1)
    gwet = variety / max(options - 1, 1)
    results = {
        "fleiss_kappa": 1 - ratio(observed[0], variety),
        "gwet_ac1": 1 - ratio(observed[0], 1 - gwet),
        "gwet_ac2": 1 - ratio(observed[2], 1 - gwet * (1 - every_gap**2).sum() / options),
        "pabak": 1 - ratio(observed[0], np.asarray(1 - 1 / options)),
    }

    if two_raters:
        table = np.vstack([ratings.complete()[0], pairs])
        one, other = (resampled(eye[:, used][table[:, rater]], block[shared]) for rater in (0, 1))
        for name, distance, seen in zip(COHEN, distances, observed, strict=True):
            results[name] = 1 - ratio(seen * units**2, ((one @ distance) * other).sum(1))

    margins, found = resampled(counts * shared[:, None]), weights @ coincident
    total = margins.sum(1)
    results["alpha_nominal"] = 1 - ratio((total - 1) * found.sum(1), total**2 - (margins**2).sum(1))
    midranks = np.cumsum(margins, 1) - margins / 2
    for name, places in zip(ALPHA[1:], (midranks, np.asarray(ratings.scale)[None, used]), strict=True):
        centred = places - ratio((margins * places).sum(1), total)[:, None]
        seen = (found * (places[:, first] - places[:, second]) ** 2).sum(1)
        results[name] = 1 - ratio((total - 1) * seen, 2 * total * (margins * centred**2).sum(1))
    return results
