"""How well a risk ranks faulty claims above sound ones."""

import numpy as np

from sciread.stats.estimate import ONE_PAPER, Estimate, Floats, Ints, ratio, renumber, totals, undefined
from sciread.stats.resampling import Resampling, bootstrap_error, interval_multiplier

_MAX_BLOCKS = 200


def auc(risk: Floats, faulty: Floats, sound: Floats, papers: Ints, resampling: Resampling) -> Estimate:
    """The area under the ROC curve: the chance that a faulty claim has a higher risk than a sound one.

    A tie counts half. `faulty` and `sound` are each claim's weight on either side, so a claim on which
    annotators split counts on both. The interval is normal on the logit scale, with the spread of a bootstrap
    over papers. It is undefined unless there are both faulty and sound claims.
    """
    n = len(risk)
    if not faulty.any() or not sound.any():
        return undefined(f"no claim was labelled {'sound' if faulty.any() else 'faulty'}", n)
    level, levels = renumber(risk)
    block, blocks = resampling.blocks(papers, _MAX_BLOCKS)
    # wins[a, b] is the weight of pairs that a faulty claim of block a wins against a sound one of block b.
    wins = np.zeros((blocks, blocks))
    for each in range(blocks):
        own = totals(level[block == each], sound[block == each], levels)
        wins[:, each] = totals(block, faulty * (np.cumsum(own) - own / 2)[level], blocks)
    weights = resampling.weights(blocks)
    pairs = (weights @ totals(block, faulty, blocks)) * (weights @ totals(block, sound, blocks))
    values = ratio(((weights @ wins) * weights).sum(1), pairs)
    value, error, paper_count = float(values[0]), bootstrap_error(values[1:]), renumber(papers)[1]
    if paper_count < 2:
        return Estimate(value, n=n, reason=ONE_PAPER)
    if error < 1e-12:
        return Estimate(value, n=n, reason="no interval: every resample gives this")
    half_width = interval_multiplier(paper_count) * error / (value * (1 - value))
    logit = np.log(value / (1 - value))
    low, high = ((1 + np.tanh((logit + side * half_width) / 2)) / 2 for side in (-1, 1))
    return Estimate(
        value, float(low), float(high), n, "logit interval, bootstrap over papers", papers=paper_count
    )
