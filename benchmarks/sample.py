"""Bias and coverage of the rate that `review --sample 100` estimates, in studies whose true rate is known."""

import random
import statistics

from sciread.stats import sampling

TRIALS = 4000


def simulate(rate, answered, trials, informative=True, claims=2000):
    """The true rate of one study, and the estimates of many samples of 100 that stop after `answered`."""
    rng = random.Random(1)
    risks = [rng.betavariate(1, 4) for _ in range(claims)]
    faulty = [rng.random() < (5 * risk if informative else 1) * rate for risk in risks]
    strata = sampling.stratify(risks, [risk > 0.4 for risk in risks])
    sizes, estimates = {name: strata.count(name) for name in dict.fromkeys(strata)}, []
    for _ in range(trials):
        given = {}
        for index in sampling.draw_sample(strata, 100, rng)[:answered]:
            given.setdefault(strata[index], []).append(faulty[index])
        estimates.append(sampling.stratified_rate(sizes, given))
    return statistics.fmean(faulty), estimates


def main():
    print("flags        answered  true rate  mean estimate  coverage (target 95%)")
    for informative in (True, False):
        for rate in (0.03, 0.1, 0.25):
            for answered in (100, 40):
                truth, estimates = simulate(rate, answered, TRIALS, informative)
                defined = [estimate for estimate in estimates if estimate.value is not None]
                mean = statistics.fmean(estimate.value for estimate in defined)
                covered = statistics.fmean(estimate.low <= truth <= estimate.high for estimate in defined)
                kind = "informative" if informative else "useless"
                print(f"{kind:<13}{answered:>8}{truth:>11.1%}{mean:>15.1%}{covered:>10.1%}")


if __name__ == "__main__":
    main()
