"""Corpus BLEU-4 from outputs' counts (Papineni et al., 2002), with a bootstrap over papers."""

import math

import numpy as np

from sciread.stats.distributions import t_quantile
from sciread.stats.estimate import ONE_PAPER, TAIL, Estimate, Floats, Ints, ratio, renumber, totals
from sciread.stats.resampling import Resampling, bootstrap_error

METHOD = "corpus BLEU of the pooled counts, with a bootstrap over papers"
_MAX_BLOCKS = 1000
_MAX_EXPONENT = 700


def _bleu(counts: Floats) -> Floats:
    """BLEU of each row of counts, from 0 to 1. Without smoothing, it is 0 if any order has no match."""
    matched, ngrams, reference_length = counts[:, 0:8:2], counts[:, 1:8:2], counts[:, 8]
    precision = np.prod(ratio(matched, ngrams), axis=1) ** 0.25
    brevity = np.exp(np.minimum(1 - ratio(reference_length, ngrams[:, 0]), 0))
    return np.asarray(np.nan_to_num(precision * brevity))


def corpus_bleu(counts: Floats, papers: Ints, resampling: Resampling, among: int = 1) -> Estimate:
    """The BLEU of some outputs together. Each has a row of `counts`, in the order of `records.bleu_counts`.

    For a system that was picked as the best of `among`, the interval has Bonferroni's correction.
    """
    blocks, size = resampling.blocks(papers, _MAX_BLOCKS)
    values = _bleu(resampling.weights(size) @ totals(blocks, counts, size))
    value, error = float(values[0]), bootstrap_error(values[1:])
    estimate = Estimate(value, n=len(counts), papers=renumber(papers)[1])
    if size < 2:
        return estimate._replace(reason=ONE_PAPER)
    if error < 1e-13 or not value:
        return estimate._replace(reason="no interval: it is 0, or the same for any of the papers")
    margin = float(t_quantile(size - 1, 1 - TAIL / among)) * math.sqrt(size / (size - 1)) * error
    # A few close outputs hold most of the long matches, so the interval is laid on the log scale.
    factor = math.exp(min(margin / value, _MAX_EXPONENT))
    return estimate._replace(low=value / factor, high=min(value * factor, 1.0), method=METHOD)
