"""A sample of claims stratified by risk, and the rate that it estimates."""

import math
import random
from collections.abc import Mapping, Sequence

import numpy as np

from sciread.stats.estimate import Estimate, undefined
from sciread.stats.means import wilson_interval

METHOD = "stratified estimate, Wilson interval on the effective sample size"
MIN_PER_STRATUM = 2
_SAMPLING_DENSITY = {"flagged": 2.0, "doubtful": 1.25, "low risk": 1.0, "not checked": 1.5}
"""How densely each stratum is sampled: roughly Neyman's allocation, kept mild in case the flags are poor."""
_MIN_EVENTS = 5
_Z = 1.959963984540054


def stratify(risks: Sequence[float | None], flagged: Sequence[bool]) -> list[str]:
    """Each claim's stratum: flagged, the riskier third of the rest, the others, or not checked."""
    rest = sorted(risk for risk, flag in zip(risks, flagged, strict=True) if risk is not None and not flag)
    cut = rest[len(rest) * 2 // 3] if rest else 0.0

    def stratum(risk: float | None, flag: bool) -> str:
        if flag:
            return "flagged"
        if risk is None:
            return "not checked"
        return "doubtful" if risk > cut else "low risk"

    strata = [stratum(risk, flag) for risk, flag in zip(risks, flagged, strict=True)]
    # A sliver of a stratum might not come up in an unfinished sample, which would leave no estimate.
    sizes = {name: strata.count(name) for name in _SAMPLING_DENSITY}
    largest = max(sizes, key=sizes.__getitem__)
    return [name if sizes[name] * 50 >= len(strata) else largest for name in strata]


def draw_sample(strata: Sequence[str], size: int, rng: random.Random) -> list[int]:
    """The indices of a stratified sample, shuffled. Any beginning of it is a stratified sample too."""
    members: dict[str, list[int]] = {}
    for index, name in enumerate(strata):
        members.setdefault(name, []).append(index)
    counts = {name: min(MIN_PER_STRATUM, len(found)) for name, found in members.items()}

    def priority(name: str) -> float:
        return _SAMPLING_DENSITY[name] * len(members[name]) / (counts[name] + 0.5)

    for _ in range(min(size, len(strata)) - sum(counts.values())):
        unfilled = [name for name in members if counts[name] < len(members[name])]
        counts[max(unfilled, key=priority)] += 1
    drawn = [index for name, found in members.items() for index in rng.sample(found, counts[name])]
    rng.shuffle(drawn)
    return drawn


def stratified_rate(sizes: Mapping[str, int], answers: Mapping[str, Sequence[float | None]]) -> Estimate:
    """The stratified estimate of the share of faulty claims among all that can be judged.

    `answers` has, for each stratum, 1 for a faulty claim, 0 for a sound one, and None for one that does not
    count: an abstention, or another system's claim. Claims are drawn one by one from a fixed study, so papers
    do not enter the variance. It is undefined while a stratum has no answer, or no answer counts.
    """
    n = sum(answer is not None for given in answers.values() for answer in given)
    if empty := [name for name in sizes if not answers.get(name)]:
        return undefined(f"no claim of the stratum '{empty[0]}' is answered yet", n)
    if not n:
        return undefined("no answer but can't tell or nothing to check", n)
    judged = {name: [answer for answer in answers[name] if answer is not None] for name in sizes}
    weight = {name: sizes[name] * len(judged[name]) / len(answers[name]) for name in sizes}
    total_weight = sum(weight.values())
    weighted_faults = sum(weight[name] * sum(given) / len(given) for name, given in judged.items() if given)
    rate = weighted_faults / total_weight
    # A stratum in which nothing was found has not shown that there is nothing: add half a claim at the
    # overall rate, itself kept off 0 and 1.
    overall = (rate * n + 0.5) / (n + 1)
    variance = kish_variance = 0.0
    for name, given in judged.items():
        if given:
            share = (sum(given) + 0.5 * overall) / (len(given) + 0.5)
            unsampled_share = max(1 - len(answers[name]) / sizes[name], 0)
            factor = (weight[name] / total_weight) ** 2 * unsampled_share
            kish_variance += factor / len(given)
            # The second term is for the weight itself, which is estimated where some claims do not count.
            uncounted_share = 1 - len(given) / len(answers[name])
            answer_variance = share * (1 - share) + uncounted_share * (share - rate) ** 2
            variance += factor * answer_variance / max(len(given) - 0.5, 0.5)
    if math.isclose(variance, 0):
        return Estimate(rate, n=n, reason="no interval: every claim was reviewed")
    faulty = sum(map(sum, judged.values()))
    # A handful of errors cannot show what the strata gain, so then the weights alone set the size (Kish).
    size = overall * (1 - overall) / variance if min(faulty, n - faulty) >= _MIN_EVENTS else 1 / kish_variance
    low, high = wilson_interval(np.array(rate), np.array(size), np.array(_Z))
    return Estimate(rate, float(low), float(high), n, METHOD)
