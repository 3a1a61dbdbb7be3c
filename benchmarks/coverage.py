"""How often the report's 95% intervals hold the truth, and its tests reject equals.

Usage: python -m benchmarks.coverage [--trials N] [--papers 10,20,50] [--only intervals|means|designs|best|pairs]

Each trial is a simulated study, put through the functions that make the report's rows. The truth comes from
200,000 papers, by scikit-learn and scipy. The baseline is the percentile bootstrap over papers.
`verdicts.py` has the parts on systems' means, lopsided designs and the best of many, and `preferences.py`
that on pairs.
"""

import argparse
from collections import defaultdict

import numpy as np
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from benchmarks import preferences, verdicts
from benchmarks.simulated import SYSTEMS, as_data, draw
from sciread.reports.options import ALL_SECTIONS, ReportOptions
from sciread.reports.rows import row, select
from sciread.reports.study.basis.analysis import Analysis
from sciread.reports.study.metrics import comparisons
from sciread.reports.study.metrics.correlation_rows import correlation_rows
from sciread.reports.study.metrics.judge_rows import MIN_PAPERS
from sciread.reports.study.people.label_shares import share_rows
from sciread.reports.study.systems.columns import measure_columns
from sciread.reports.study.systems.verdicts import difference_rows
from sciread.stats.agreement import agreement

SHARES = (0.5, 0.94, 0.97)
LEVELS = {"pooled": "pooled", "paper": "within-paper", "system": "system-level"}


def truth(supported, papers=200_000):
    drawn = draw(np.random.default_rng(0), papers, supported, metrics=1)
    human = (
        (np.bincount(drawn.output, drawn.codes.mean(1)) / np.bincount(drawn.output))
        .reshape(papers, -1)
        .round(9)
    )
    metric = drawn.scores[0].reshape(papers, -1)
    found = {"system difference": (human[:, 2] - human[:, 3]).mean()}
    for name, codes in (
        ("1 system", drawn.codes[drawn.output % len(SYSTEMS) == 0]),
        ("4 systems", drawn.codes),
    ):
        found[f"kappa, {name}"] = cohen_kappa_score(*codes.T)
        found[f"support rate, {name}"] = (codes == 2).mean()
    varied = np.ptp(human, axis=1) > 0
    found["system-level pearson"] = stats.pearsonr(human.mean(0), metric.mean(0)).statistic
    for name, function in (
        ("pearson", stats.pearsonr),
        ("spearman", stats.spearmanr),
        ("kendall", stats.kendalltau),
    ):
        found[f"pooled {name}"] = function(human.ravel(), metric.ravel()).statistic
    found["within-paper pearson"] = stats.pearsonr(human[varied], metric[varied], axis=1).statistic.mean()
    ranks = (stats.rankdata(each[varied], axis=1) for each in (human, metric))
    found["within-paper spearman"] = stats.pearsonr(*ranks, axis=1).statistic.mean()
    return found


def percentile_intervals(drawn, generator):
    """The baseline, for one system's kappa and support rate."""
    own = drawn.output % len(SYSTEMS) == 0
    paper, codes = drawn.output[own] // len(SYSTEMS), drawn.codes[own]
    papers = paper.max() + 1
    cells = np.bincount(paper * 9 + codes @ [3, 1], minlength=papers * 9).reshape(papers, 9)
    tables = (generator.multinomial(papers, np.full(papers, 1 / papers), 500) @ cells).reshape(-1, 3, 3)
    tables = tables / tables.sum((1, 2), keepdims=True)
    chance = (tables.sum(1) * tables.sum(2)).sum(1)
    defined = chance < 1 - 1e-12
    kappa = (np.trace(tables, axis1=1, axis2=2) - chance)[defined] / (1 - chance[defined])
    rate = (tables[:, 2].sum(1) + tables[:, :, 2].sum(1)) / 2
    found = {"kappa, 1 system": kappa, "support rate, 1 system": rate}
    return {name: np.quantile(values, [0.025, 0.975]) for name, values in found.items() if len(values)}


def trial(drawn, seed):
    """The report's rows with intervals, and the p-values of its tests of equals."""
    options, data = ReportOptions(ALL_SECTIONS, seed=seed), as_data(drawn)
    analysis, found = Analysis(data, options), {}
    for name, part in (
        ("1 system", Analysis(data.take(data.outputs.system == 0), options)),
        ("4 systems", analysis),
    ):
        found[f"kappa, {name}"] = row(agreement(part.answers[0].ratings, part.resampling)["cohen_kappa"])
    shares = select(share_rows(analysis), unit="claim", annotator=None, label="Supported")
    found["support rate, 1 system"], found["support rate, 4 systems"] = (
        select(shares, system=system)[0] for system in ("a", None)
    )
    for each in select(analysis.once(correlation_rows), metric="m0"):
        found[f"{LEVELS[each['level']]} {each['statistic']}"] = each
    pairs = {(e["system"], e["other"]): e for e in difference_rows(analysis.once(measure_columns)[0])}
    found["system difference"] = pairs.get(("c", "d")) or {
        end: None if pairs["d", "c"][other] is None else -pairs["d", "c"][other]
        for end, other in (("low", "high"), ("high", "low"))
    }
    tests = {"equal systems": (pairs.get(("a", "b")) or pairs["b", "a"])["p"]}
    for each in comparisons.section(analysis).lists["metric_comparisons"]:
        tests[f"equal metrics, {LEVELS[each['level']]}"] = each["p"]
    return found, tests


def simulate(papers, supported, trials, known):
    """For each figure, whether each trial that gave it an interval covered it, or each test rejected."""
    generator, results = np.random.default_rng([papers, int(supported * 100)]), defaultdict(list)
    for seed in range(trials):
        drawn = draw(generator, papers, supported)
        found, tests = trial(drawn, seed)
        for name, value in known.items():
            if found[name]["low"] is not None:
                results[name].append(found[name]["low"] <= value <= found[name]["high"])
        for name, (low, high) in percentile_intervals(drawn, generator).items():
            results[f"baseline: {name}"].append(low <= known[name] <= high)
        for name, p in tests.items():
            if p is not None:
                results[f"rejects {name}"].append(p < 0.05)
    return results


def print_intervals(arguments):
    known = {share: truth(share) for share in SHARES}
    error = 100 * np.sqrt(0.95 * 0.05 / arguments.trials)
    print(
        f"{arguments.trials} trials a cell; standard error {error:.1f} points. * marks a cell where a tenth or"
    )
    print("more of the trials gave no interval. Target at 50 papers: 92-98% coverage, about 5% rejections.")
    for papers in map(int, arguments.papers.split(",")):
        results = [simulate(papers, share, arguments.trials, known[share]) for share in SHARES]
        print(f"\n{f'{papers} papers; Supported':36}" + "".join(f"{share:8.0%} " for share in SHARES))
        for name in sorted(results[0], key=lambda name: (name.startswith(("baseline", "rejects")), name)):
            marks = ("*" if len(each[name]) <= 0.9 * arguments.trials else " " for each in results)
            cells = (f"{np.mean(each[name]):8.1%}{mark}" for each, mark in zip(results, marks, strict=True))
            print(f"{name:36}" + "".join(cells), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--papers", default="10,20,50")
    parser.add_argument("--only", choices=("intervals", "means", "designs", "best", "pairs"))
    arguments = parser.parse_args()
    if arguments.only in (None, "intervals"):
        print_intervals(arguments)
    if arguments.only in (None, "means"):
        for papers in (int(each) for each in arguments.papers.split(",") if int(each) >= MIN_PAPERS):
            verdicts.print_means(arguments.trials, papers)
    if arguments.only in (None, "designs"):
        verdicts.print_designs(arguments.trials)
    if arguments.only in (None, "best"):
        verdicts.print_best_of_many(arguments.trials)
    if arguments.only in (None, "pairs"):
        for papers in map(int, arguments.papers.split(",")):
            preferences.print_preferences(arguments.trials, papers)


if __name__ == "__main__":
    main()
