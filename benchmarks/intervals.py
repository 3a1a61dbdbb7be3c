"""The report's intervals on SummEval, beside a loop over krippendorff and scipy, and beside nlpstats.

Every side resamples papers 2,000 times. The baselines cost the same for each resample, so the slowest are timed
on a share of the resamples and multiplied up; --full runs them all. The values are checked to be equal.
Within papers our interval needs no resampling, hence the ratio there.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import krippendorff
import numpy as np
from nlpstats.correlations import bootstrap, correlate
from scipy import stats

from benchmarks.metric_data import DATA
from sciread.reports.options import ReportOptions
from sciread.reports.rows import select
from sciread.reports.study.basis.analysis import Analysis
from sciread.reports.study.metrics.correlation_rows import correlation_rows
from sciread.reports.study.people.agreement_rows import agreement_rows
from sciread.stats.correlation import Correlation, CorrelationSample, Variable
from sciread.stats.resampling import Resampling
from sciread.workflows.reporting.data import load_study_data
from sciread.workflows.study import connect

RESAMPLES = 2000
SCIPY = {"pearson": stats.pearsonr, "spearman": stats.spearmanr, "kendall": stats.kendalltau}
ALPHAS = ("nominal", "ordinal", "interval")


def summeval():
    files = DATA / "summeval"
    with TemporaryDirectory() as folder:
        study = Path(folder, "summeval.db")
        for arguments in (
            ("papers", study, files / "papers.jsonl"),
            ("outputs", study, files / "outputs.jsonl", "--protocol", files / "protocol.yaml"),
            ("labels", study, files / "labels.csv"),
        ):
            subprocess.run(
                [sys.executable, "-m", "sciread", "import", *arguments], check=True, capture_output=True
            )
        with connect(study) as store:
            return load_study_data(store, ReportOptions())


def timed(function, *arguments, **options):
    start = time.process_time()
    result = function(*arguments, **options)
    return time.process_time() - start, result


def show(name, ours, theirs, share, target):
    print(
        f"{name:44} {ours:8.3f} {theirs / share:9.1f} {theirs / share / ours:6.0f}x {target:5}x  {share:.0%}"
    )


def our_rows(analysis):
    agreed = [each for answers in analysis.answers for each in agreement_rows(analysis, answers, pairs=False)]
    return agreed, correlation_rows(analysis)


def loop(ratings, humans, metrics, papers):
    """One resample's alphas, and pooled and system correlations. Papers are the first axis of each array."""
    alphas = [
        krippendorff.alpha(table[papers].reshape(-1, table.shape[2]).T, level_of_measurement=level)
        for table in ratings
        for level in ALPHAS
    ]
    pairs = [(human[papers], metric[papers]) for human in humans for metric in metrics]
    pooled = [function(x.ravel(), y.ravel()).statistic for x, y in pairs for function in SCIPY.values()]
    between = [function(x.mean(0), y.mean(0)).statistic for x, y in pairs for function in SCIPY.values()]
    return alphas, pooled, between


def beside_a_loop(data, share):
    analysis, shape = Analysis(data, ReportOptions()), (-1, len(data.systems))
    ours, (agreed, correlated) = timed(our_rows, analysis)
    ratings = [each.rated.code.reshape(*shape, len(data.annotators)) for each in analysis.answers]
    humans, metrics = (
        [each.values.reshape(shape) for each in kind] for kind in (analysis.answers, data.metrics)
    )
    papers = len(humans[0])
    alphas, pooled, _ = loop(ratings, humans, metrics, np.arange(papers))
    assert np.allclose(alphas, [each["value"] for each in agreed if each["statistic"].startswith("alpha")])
    assert np.allclose(pooled, [each["value"] for each in select(correlated, level="pooled")])
    draws = np.random.default_rng(0).integers(papers, size=(int(RESAMPLES * share), papers))
    theirs, _ = timed(lambda: [loop(ratings, humans, metrics, drawn) for drawn in draws])
    show(f"krippendorff and scipy: {len(humans)} questions, {len(metrics)} scores", ours, theirs, share, 30)


def our_correlations(data, human, level, seed):
    """A new seed each time, so that no resamples are kept from the run before."""
    sample = CorrelationSample(data.outputs.paper, data.outputs.system, Resampling(RESAMPLES, seed))
    both = Correlation(Variable(sample, human, "human"), Variable(sample, data.metrics[0].values, "metric"))
    return [both.estimate(level, name).value for name in SCIPY]


def beside_nlpstats(data, full):
    human = Analysis(data, ReportOptions()).answers[0].values
    x, z = (values.reshape(-1, len(data.systems)).T for values in (data.metrics[0].values, human))
    for level, their_level, share in (
        ("pooled", "global", 1),
        ("paper", "input", 0.02),
        ("system", "system", 1),
    ):
        share = 1 if full else share
        runs = [timed(our_correlations, data, human, level, seed) for seed in range(1, 6)]
        assert np.allclose(runs[0][1], [correlate(x, z, their_level, name) for name in SCIPY], atol=0.01)
        theirs = sum(
            timed(bootstrap, x, z, their_level, name, "inputs", n_resamples=int(RESAMPLES * share))[0]
            for name in SCIPY
        )
        show(
            f"nlpstats: 3 coefficients, {level} level", np.median([run[0] for run in runs]), theirs, share, 20
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true")
    full, data = parser.parse_args().full, summeval()
    print(f"{'CPU seconds':44}  sciread  baseline   ratio target  of the baseline's resamples run")
    beside_a_loop(data, 1 if full else 0.1)
    beside_nlpstats(data, full)


if __name__ == "__main__":
    main()
