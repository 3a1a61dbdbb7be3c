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
from sciread.stats.smoothing import MAX_BLOCKS, draw_smoothing, smoothed_estimate

COHEN = ("cohen_kappa", "cohen_kappa_linear", "cohen_kappa_quadratic")
ALPHA = ("alpha_nominal", "alpha_ordinal", "alpha_interval")
STATISTICS = ("observed_agreement", *COHEN, "fleiss_kappa", *ALPHA, "gwet_ac1", "gwet_ac2", "pabak")
ORDINAL_STATISTICS = (*COHEN[1:], *ALPHA[1:], "gwet_ac2")
SAME_LABEL = "everyone gave the same label"
NO_OVERLAP = "no unit was labelled by two annotators"
NO_ORDER = "the options have no order"


@dataclass(frozen=True)
class Ratings:
    """The labels of one question, as arrays with an entry for each. A rater labels a unit at most once."""

    unit: Ints
    rater: Ints
    code: Ints
    """The option's place in `scale`."""
    paper: Ints
    scale: tuple[float, ...]
    ordered: bool = True
    turned: Ints | None = None
    """Where a unit is a pair: each label's code with the two sides exchanged."""

    def take(self, keep: Bools | Ints) -> "Ratings":
        """The ratings with only these labels."""
        unit, rater, code, paper = (each[keep] for each in (self.unit, self.rater, self.code, self.paper))
        turned = None if self.turned is None else self.turned[keep]
        return replace(self, unit=unit, rater=rater, code=code, paper=paper, turned=turned)

    @cached_property
    def both_ways(self) -> "Ratings":
        """The ratings with each pair as two units, one for each orientation. Other ratings are as they are."""
        if self.turned is None:
            return self
        unit, code = np.append(2 * self.unit, 2 * self.unit + 1), np.append(self.code, self.turned)
        return Ratings(unit, np.tile(self.rater, 2), code, np.tile(self.paper, 2), self.scale, self.ordered)

    @cached_property
    def rows(self) -> Ints:
        """Each label's row in `counts` and `papers`."""
        return renumber(self.unit)[0]

    @cached_property
    def counts(self) -> Floats:
        """How many labels each unit has of each option: units by options."""
        units, options = int(self.rows.max(initial=-1)) + 1, len(self.scale)
        cells = np.bincount(self.rows * options + self.code, minlength=units * options)
        return cells.reshape(units, options).astype(float)

    @cached_property
    def papers(self) -> Ints:
        """Each unit's paper."""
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
    """Each agreement statistic in `STATISTICS`. `n` counts the units with two labels or more.

    All are undefined without such a unit. So are the weighted ones for unordered options, Cohen's for other
    than two raters, and the kappas and alphas where everyone gave the same label.

    A pair counts in both orientations, since chance agreement would otherwise depend on which side is called A.
    """
    if ratings.turned is not None:
        doubled = agreement(ratings.both_ways, resampling)
        return {name: each._replace(n=each.n // 2) for name, each in doubled.items()}
    raters, n = len(np.unique(ratings.rater)), int(ratings.shared.sum())
    if not n:
        reason = {0: "no labels to compare", 1: "only one annotator"}.get(raters, NO_OVERLAP)
        return dict.fromkeys(STATISTICS, undefined(reason))
    counts, papers = ratings.counts[ratings.shared], ratings.papers[ratings.shared]
    label_counts = counts.sum(1)
    agreeing_share = (counts * (counts - 1)).sum(1) / (label_counts * (label_counts - 1))
    results = {"observed_agreement": mean(agreeing_share, papers, (0, 1))}
    replicates = _resampled_coefficients(ratings, raters == 2, resampling)
    paper_count = len(np.unique(papers))
    for name in STATISTICS[1:]:
        if name in ORDINAL_STATISTICS and not ratings.ordered:
            results[name] = undefined(NO_ORDER, n)
        elif name not in replicates:
            results[name] = undefined(f"Cohen's kappa is for two annotators, and there are {raters}", n)
        elif np.count_nonzero(counts.sum(0)) == 1 and not name.startswith(("gwet", "pabak")):
            results[name] = undefined(SAME_LABEL, n)
        else:
            results[name] = smoothed_estimate(replicates[name], n, paper_count, SAME_LABEL)
    return results


def specific_agreement(ratings: Ratings, code: int) -> Estimate:
    """Specific agreement on one option: the chance that a second annotator gives it, given that one did.

    Units with one label are left out. It is undefined if nobody gave the option to any other unit.
    """
    keep = ratings.shared & (ratings.counts[:, code] > 0)
    if not keep.any():
        return undefined("nobody gave this label to a unit that two labelled")
    given, others = ratings.counts[keep, code], ratings.counts[keep].sum(1) - 1
    return mean((given - 1) / others, ratings.papers[keep], (0, 1), given * others)


def _resampled_coefficients(ratings: Ratings, two_raters: bool, resampling: Resampling) -> dict[str, Floats]:
    """Each coefficient on the study, then on every resample. All are functions of sums over papers."""
    options = len(ratings.scale)
    block, blocks = resampling.blocks(ratings.papers, MAX_BLOCKS)
    imaginary, weights = draw_smoothing(np.unique(ratings.code), options, blocks, resampling)
    used_codes, one_hot = np.union1d(ratings.code, imaginary), np.eye(options)
    counts = np.vstack([ratings.counts, one_hot[imaginary].sum(1)])[:, used_codes]
    block = np.concatenate([block, blocks + np.arange(len(imaginary))])
    label_counts = counts.sum(1)
    shared, columns = label_counts > 1, weights.shape[1]

    def resampled(features: Floats | Bools, where: Ints = block) -> Floats:
        return np.asarray(weights @ totals(where, features, columns))

    # Disagreements by block and pair of labels: for each pair of raters, and as Krippendorff counts them.
    first, second = np.nonzero(np.triu(counts.T @ counts, 1))
    per_pair, coincident = np.zeros((2, columns, len(first)))
    for label in np.unique(first):
        rows, cells = np.flatnonzero(shared & (counts[:, label] > 0)), first == label
        split = (
            2 * counts[rows, label, None] * counts[rows][:, second[cells]] / (label_counts[rows, None] - 1)
        )
        coincident[:, cells] = totals(block[rows], split, columns)
        per_pair[:, cells] = totals(block[rows], split / label_counts[rows, None], columns)

    gap = np.abs(used_codes[:, None] - used_codes) / max(options - 1, 1)
    scale_gaps = np.abs(np.subtract.outer(np.arange(options), np.arange(options))) / max(options - 1, 1)
    distances = (np.sign(gap), gap, gap**2)  # Unweighted, linear and quadratic.
    units = resampled(shared)
    observed = [ratio(weights @ (per_pair @ distance[first, second]), units) for distance in distances]
    unweighted, _, quadratic = observed
    shares = resampled(counts / label_counts[:, None])
    shares /= shares.sum(1, keepdims=True)
    chance_disagreement = (shares * (1 - shares)).sum(1)
    gwet_chance = chance_disagreement / max(options - 1, 1)
    results = {
        "fleiss_kappa": 1 - ratio(unweighted, chance_disagreement),
        "gwet_ac1": 1 - ratio(unweighted, 1 - gwet_chance),
        "gwet_ac2": 1 - ratio(quadratic, 1 - gwet_chance * (1 - scale_gaps**2).sum() / options),
        "pabak": 1 - ratio(unweighted, np.asarray(1 - 1 / options)),
    }

    if two_raters:
        table = np.vstack([ratings.complete()[0], imaginary])
        one, other = (resampled(one_hot[:, used_codes][table[:, rater]], block[shared]) for rater in (0, 1))
        for name, distance, disagreement in zip(COHEN, distances, observed, strict=True):
            results[name] = 1 - ratio(disagreement * units**2, ((one @ distance) * other).sum(1))

    # Krippendorff's alphas, from the coincidences and their margins.
    margins, coincidences = resampled(counts * shared[:, None]), weights @ coincident
    total = margins.sum(1)
    results["alpha_nominal"] = 1 - ratio((total - 1) * coincidences.sum(1), total**2 - (margins**2).sum(1))
    midranks = np.cumsum(margins, 1) - margins / 2
    for name, points in zip(ALPHA[1:], (midranks, np.asarray(ratings.scale)[None, used_codes]), strict=True):
        centred = points - ratio((margins * points).sum(1), total)[:, None]
        disagreement = (coincidences * (points[:, first] - points[:, second]) ** 2).sum(1)
        results[name] = 1 - ratio((total - 1) * disagreement, 2 * total * (margins * centred**2).sum(1))
    return results
