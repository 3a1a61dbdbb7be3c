"""Shrout and Fleiss's intraclass correlations, on the units that every annotator rated."""

import numpy as np

from sciread.stats.agreement import NO_ORDER, SAME_LABEL, Ratings
from sciread.stats.estimate import Estimate, ratio, totals, undefined
from sciread.stats.resampling import Resampling
from sciread.stats.smoothing import MAX_BLOCKS, draw_smoothing, smoothed_estimate

FORMS = ("icc_1_1", "icc_2_1", "icc_3_1", "icc_1_k", "icc_2_k", "icc_3_k")
"""Form 2 is absolute agreement and 3 consistency; 1 is of one rating and k of the mean of all."""


def intraclass(ratings: Ratings, resampling: Resampling) -> dict[str, Estimate]:
    """Each intraclass correlation in `FORMS`, from the mean squares of a two-way analysis of variance.

    Units that any rater left out are dropped. All forms are undefined for one rater, unordered options, fewer
    than two complete units, or a single label.
    """
    table, papers = ratings.complete()
    n, raters = table.shape
    used = np.unique(table)
    if raters < 2:
        return dict.fromkeys(FORMS, undefined("only one annotator" if raters else "no labels to compare"))
    if not ratings.ordered:
        return dict.fromkeys(FORMS, undefined(NO_ORDER, n))
    if n < 2 or len(used) < 2:
        reason = "fewer than two units were labelled by every annotator" if n < 2 else SAME_LABEL
        return dict.fromkeys(FORMS, undefined(reason, n))

    block, blocks = resampling.blocks(papers, MAX_BLOCKS)
    imaginary, weights = draw_smoothing(used, len(ratings.scale), blocks, resampling)
    values = np.asarray(ratings.scale)[np.vstack([table, imaginary[:, np.arange(raters) % 2]])]
    values -= values[:n].mean()
    features = np.column_stack([np.ones(len(values)), (values**2).sum(1), values.sum(1) ** 2, values])
    block = np.concatenate([block, blocks + np.arange(len(imaginary))])
    sums = weights @ totals(block, features, weights.shape[1])
    units, squares, squared_unit_sums, by_rater = sums[:, 0], sums[:, 1], sums[:, 2], sums[:, 3:]
    correction = by_rater.sum(1) ** 2 / (units * raters)
    # Sums of squares, on the study and on each resample.
    ss_total = squares - correction
    ss_units = squared_unit_sums / raters - correction
    ss_raters = (by_rater**2).sum(1) / units - correction
    ss_units[ss_units < 1e-10 * ss_total] = 0

    between = ratio(ss_units, units - 1)
    within = (ss_total - ss_units) / (units * (raters - 1))
    error = ratio(ss_total - ss_units - ss_raters, (units - 1) * (raters - 1))
    error[error < 1e-10 * within] = 0
    bias = (ss_raters / (raters - 1) - error) / units
    results = (
        ratio(between - within, between + (raters - 1) * within),
        ratio(between - error, between + (raters - 1) * error + raters * bias),
        ratio(between - error, between + (raters - 1) * error),
        ratio(between - within, between),
        ratio(between - error, between + bias),
        ratio(between - error, between),
    )
    paper_count, reason = len(np.unique(papers)), "the units' mean ratings do not differ"
    return {
        form: smoothed_estimate(result, n, paper_count, reason)
        for form, result in zip(FORMS, results, strict=True)
    }
