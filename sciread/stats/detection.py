"""How well a risk ranks faulty claims above sound ones."""

import numpy as np

from sciread.stats.estimate import ONE_PAPER, Estimate, Floats, Ints, ratio, renumber, totals, undefined
from sciread.stats.resampling import Resampling, reach, spread

_MOST_BLOCKS = 200


def auc(risk: Floats, faulty: Floats, sound: Floats, papers: Ints, resampling: Resampling) -> Estimate:
    """The chance that a faulty claim has a higher risk than a sound one, a tie counting half.

    `faulty` and `sound` are each claim's weight on either side, so a claim on which annotators split counts
    on both. The interval is normal on the logit scale, with the spread of a bootstrap over papers.
    """
    n = len(risk)
    if not faulty.any() or not sound.any():
        return undefined(f"no claim was labelled {'sound' if faulty.any() else 'faulty'}", n)
    level, levels = renumber(risk)
    block, blocks = resampling.blocks(papers, _MOST_BLOCKS)
    # wins[a, b] is the weight of pairs that a faulty claim of block a wins against a sound one of block b.
    wins = np.zeros((blocks, blocks))
    for each in range(blocks):
        own = totals(level[block == each], sound[block == each], levels)
        wins[:, each] = totals(block, faulty * (np.cumsum(own) - own / 2)[level], blocks)
    weights = resampling.weights(blocks)
    pairs = (weights @ totals(block, faulty, blocks)) * (weights @ totals(block, sound, blocks))
    values = ratio(((weights @ wins) * weights).sum(1), pairs)
    value, error, count = float(values[0]), spread(values[1:]), renumber(papers)[1]
    if count < 2 or error < 1e-12:
        return Estimate(
            value, n=n, reason=ONE_PAPER if count < 2 else "no interval: every resample gives this"
        )
    half = reach(count) * error / (value * (1 - value))
    low, high = ((1 + np.tanh((np.log(value / (1 - value)) + side * half) / 2)) / 2 for side in (-1, 1))
    return Estimate(value, float(low), float(high), n, "logit interval, bootstrap over papers", papers=count)
