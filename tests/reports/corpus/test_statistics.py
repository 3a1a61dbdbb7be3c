import numpy as np
import pytest
from scipy import stats

from sciread.reports.corpus.phrases import phrase_ratio
from sciread.stats.frequencies import false_discovery_rates, fisher_tests
from sciread.stats.retrieval import project_to_plane, rank_partners
from sciread.stats.shifts import mann_whitney, paired_rate_difference, rank_biserial, trend

SCIZOOM = (16_754, 28_192)
TABLE_9 = [
    (25, 345, 8.2), (18, 288, 9.5), (17, 273, 9.5), (25, 262, 6.2),
    (20, 260, 7.7), (27, 202, 4.4), (30, 194, 3.8), (10, 174, 10.3),
]  # fmt: skip


@pytest.mark.parametrize(("before", "after", "published"), TABLE_9)
def test_the_ratios_of_scizooms_table_9(before, after, published):
    assert round(phrase_ratio(before, after, SCIZOOM).value, 1) == published


@pytest.mark.parametrize(("u", "published"), [(2.09e8, 0.117), (2.55e8, -0.081)])
def test_scizooms_effect_sizes_from_its_u(u, published):
    # U is printed to three digits, so the published r must lie between those of its two roundings.
    assert rank_biserial(u + 5e5, *SCIZOOM) <= published <= rank_biserial(u - 5e5, *SCIZOOM)


def test_the_interval_of_a_ratio_and_a_zero():
    low, high = stats.binomtest(174, 184).proportion_ci()
    ratio = phrase_ratio(10, 174, SCIZOOM)
    assert (ratio.low, ratio.high) == pytest.approx([p / (1 - p) * 16_754 / 28_192 for p in (low, high)])
    new = phrase_ratio(0, 42, (1000, 1000))
    assert (new.value, new.high) == (None, None)
    assert new.low == pytest.approx(1 / (0.025 ** (-1 / 42) - 1))
    assert "lower end" in new.reason
    assert phrase_ratio(0, 0, SCIZOOM).low is None


@pytest.mark.parametrize("sizes", [(30, 30), (7, 400), (3343, 3538)])
def test_fisher_and_false_discoveries_equal_scipy(sizes):
    random = np.random.default_rng(0)
    a, b = (random.integers(0, min(size, 60) + 1, 40) for size in sizes)
    expected = [
        stats.fisher_exact([[x, sizes[0] - x], [y, sizes[1] - y]]).pvalue for x, y in zip(a, b, strict=True)
    ]
    assert fisher_tests(a, b, sizes) == pytest.approx(expected, rel=1e-6)
    assert false_discovery_rates(np.array(expected)) == pytest.approx(stats.false_discovery_control(expected))


@pytest.mark.parametrize("seed", range(8))
def test_mann_whitney_equals_scipy_with_ties(seed):
    random = np.random.default_rng(seed)
    first, second = (random.poisson(mean, random.integers(10, 200)) / 7 for mean in (0.4, 0.6))
    expected, found = stats.mannwhitneyu(first, second, method="asymptotic"), mann_whitney(first, second)
    assert (found.u, found.p) == pytest.approx(tuple(expected))
    assert found.effect.value == pytest.approx(np.sign(second[:, None] - first).mean())


def test_mann_whitney_says_why_it_is_undefined():
    assert "same rate" in mann_whitney(np.zeros(9), np.zeros(9)).effect.reason
    assert "5 papers" in mann_whitney(np.arange(3.0), np.arange(9.0)).effect.reason


def test_the_intervals_cover_the_truth():
    random, covered = np.random.default_rng(0), []
    grid = np.arange(30)
    r = (
        np.outer(stats.poisson.pmf(grid, 0.6), stats.poisson.pmf(grid, 0.3)) * np.sign(grid[:, None] - grid)
    ).sum()
    for _ in range(600):
        effect = mann_whitney(random.poisson(0.3, 80) / 1.0, random.poisson(0.6, 80) / 1.0).effect
        words, habit = random.integers(100, 200, (2, 80)).astype(float), random.gamma(2, 0.5, 80)
        ours, theirs = random.poisson(words * habit * [[0.002], [0.005]])
        gap = paired_rate_difference(ours, words[0], theirs, words[1]).effect
        covered.append([effect.low < r < effect.high, gap.low < -3 < gap.high])
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.025)


def test_the_trend_equals_statsmodels():
    from statsmodels.regression.linear_model import WLS

    random = np.random.default_rng(0)
    years, words = random.integers(2019, 2026, 90), random.integers(50, 300, 90)
    matches = random.poisson(words * (years - 2015) / 1000)
    design = np.column_stack([np.ones(90), years - 2020])
    fit = WLS(1000 * matches / words, design, weights=words).fit(cov_type="HC1", use_t=True)
    found = trend(years, matches, words)
    assert (*found.effect[:3], found.p) == pytest.approx((fit.params[1], *fit.conf_int()[1], fit.pvalues[1]))


@pytest.mark.parametrize("block", [1, 500, 10**6])
def test_blocked_search_equals_sorting_everything(block):
    random = np.random.default_rng(0)
    targets = random.normal(size=(90, 8))
    queries = targets + random.normal(size=(90, 8))
    asked = random.permutation(90)[:60]
    found = rank_partners(queries, asked, targets, np.ones(90, int), asked, block)
    ranks = np.array([np.argsort(-(targets @ queries[at])).tolist().index(at) + 1 for at in asked])
    assert found.recall(5).tolist() == (ranks <= 5).tolist()
    assert found.reciprocal_rank() == pytest.approx(1 / ranks)


def test_equal_texts_share_their_ranks():
    found = rank_partners(np.eye(2), np.array([0, 0]), np.eye(2), np.array([3, 1]), np.array([0, 1]))
    assert found.recall(1) == pytest.approx([1 / 3, 0])
    assert found.reciprocal_rank() == pytest.approx([(1 + 1 / 2 + 1 / 3) / 3, 1 / 4])


def test_the_plane_is_that_of_scikit_learn():
    from sklearn.decomposition import PCA

    vectors = np.random.default_rng(0).normal(size=(40, 6))
    points, held = project_to_plane(vectors)
    pca = PCA(2)
    assert np.abs(points) == pytest.approx(np.abs(pca.fit_transform(vectors)))
    assert held == pytest.approx(pca.explained_variance_ratio_.sum())
