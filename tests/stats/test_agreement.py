from itertools import permutations

import krippendorff
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from sciread.stats.agreement import NO_ORDER, NO_OVERLAP, SAME_LABEL, agreement
from sciread.stats.resampling import Resampling
from tests.stats.tables import FEW, every_statistic, ratings_of

SCALE = (1, 2, 3, 5, 8, 13)
seeds = pytest.mark.parametrize("seed", range(12))
NAN = np.nan


def random_table(seed, raters=None, missing=0.3):
    """Annotators who mostly copy a true label, and use only some points of an uneven scale."""
    generator = np.random.default_rng(seed)
    used = generator.choice(SCALE, generator.integers(2, 5), replace=False)
    shape = (generator.integers(20, 50), raters or generator.integers(2, 6))
    truth = generator.choice(used, (shape[0], 1))
    table = np.where(generator.random(shape) < 0.6, truth, generator.choice(used, shape)).astype(float)
    table[generator.random(shape) < missing] = NAN
    return table, generator.integers(8, size=shape[0])


def values(table, papers):
    return {name: each.value for name, each in every_statistic(ratings_of(table, SCALE, papers)).items()}


@seeds
def test_cohens_kappas_equal_scikit_learns(seed):
    table, papers = random_table(seed, raters=2)
    found, both = values(table, papers), table[~np.isnan(table).any(1)].astype(int)
    for suffix, weights in (("", None), ("_linear", "linear"), ("_quadratic", "quadratic")):
        expected = cohen_kappa_score(*both.T, labels=SCALE, weights=weights)
        assert found[f"cohen_kappa{suffix}"] == pytest.approx(expected, abs=1e-10)
    assert found["observed_agreement"] == pytest.approx(np.mean(both[:, 0] == both[:, 1]))


@seeds
def test_alphas_equal_krippendorffs(seed):
    table, papers = random_table(seed)
    found = values(table, papers)
    for level in ("nominal", "ordinal", "interval"):
        expected = krippendorff.alpha(table.T, value_domain=SCALE, level_of_measurement=level)
        assert found[f"alpha_{level}"] == pytest.approx(expected, abs=1e-10)


@seeds
def test_fleiss_kappa_equals_statsmodels(seed):
    table, papers = random_table(seed, missing=0)
    assert values(table, papers)["fleiss_kappa"] == pytest.approx(fleiss_kappa(aggregate_raters(table)[0]))


@seeds
def test_gwets_coefficients_follow_his_formulas_on_the_whole_scale(seed):
    table, papers = random_table(seed)
    units = [[SCALE.index(value) for value in unit if value > 0] for unit in table]
    size, found = len(SCALE), values(table, papers)
    shares = np.mean([np.bincount(unit, minlength=size) / len(unit) for unit in units if unit], 0)
    quadratic = 1 - np.subtract.outer(range(size), range(size)) ** 2 / (size - 1) ** 2
    gwet = (shares * (1 - shares)).sum() / (size * (size - 1))
    for name, weights, chance in (
        ("gwet_ac1", np.eye(size), size * gwet),
        ("gwet_ac2", quadratic, quadratic.sum() * gwet),
        ("pabak", np.eye(size), 1 / size),
        ("fleiss_kappa", np.eye(size), shares @ shares),
    ):
        seen = np.mean([np.mean([weights[p] for p in permutations(unit, 2)]) for unit in units if unit[1:]])
        assert found[name] == pytest.approx((seen - chance) / (1 - chance), abs=1e-10)


@pytest.mark.parametrize("seed", range(5))
def test_icc_equals_an_analysis_of_variance_of_the_complete_units(seed):
    table, papers = random_table(seed, missing=0.05)
    complete = table[~np.isnan(table).any(1)]
    (n, k), (unit, rater) = complete.shape, np.indices(complete.shape).reshape(2, -1)
    frame = pd.DataFrame({"y": complete.ravel(), "unit": unit, "rater": rater})
    rows, raters, error = anova_lm(ols("y ~ C(unit) + C(rater)", frame).fit())["mean_sq"]
    found = values(table, papers)
    assert found["icc_2_1"] == pytest.approx(
        (rows - error) / (rows + (k - 1) * error + k * (raters - error) / n)
    )
    assert found["icc_3_k"] == pytest.approx((rows - error) / rows)


@seeds
def test_intervals_hold_their_value(seed):
    table, papers = random_table(seed)
    for each in every_statistic(ratings_of(table, SCALE, papers)).values():
        assert each.reason if each.low is None else each.low <= each.value <= each.high <= 1


def test_repeating_units_within_their_papers_does_not_narrow_an_interval():
    table, _ = random_table(0, raters=2, missing=0)
    papers, resampling = np.arange(len(table)), Resampling()
    once, repeated = (
        agreement(ratings_of(table.repeat(times, 0), SCALE, papers.repeat(times)), resampling)["cohen_kappa"]
        for times in (1, 9)
    )
    assert repeated.high - repeated.low == pytest.approx(once.high - once.low, rel=0.1)


def test_perfect_agreement_on_few_units_still_has_an_interval():
    kappa = agreement(ratings_of([[1, 1], [2, 2]] * 5, (1, 2)), Resampling())["cohen_kappa"]
    assert kappa.low < 0.8
    assert kappa.value == kappa.high == 1


@pytest.mark.parametrize(
    ("table", "statistic", "reason"),
    [
        ([[1], [2]], "alpha_nominal", "only one annotator"),
        ([[1], [2]], "icc_2_1", "only one annotator"),
        ([[1, NAN], [NAN, 2]], "observed_agreement", NO_OVERLAP),
        ([[2, 2], [2, 2], [1, NAN]], "cohen_kappa", SAME_LABEL),
        ([[2, 2], [2, 2]], "fleiss_kappa", SAME_LABEL),
        ([[2, 2], [2, 2]], "alpha_interval", SAME_LABEL),
        ([[2, 2], [2, 2]], "icc_2_1", SAME_LABEL),
        ([[1, 2, 1], [2, 2, 2]], "cohen_kappa", "two annotators, and there are 3"),
        ([[1, 2, NAN], [NAN, 2, 2]], "icc_2_1", "labelled by every annotator"),
    ],
)
def test_an_undefined_statistic_says_why(table, statistic, reason):
    found = every_statistic(ratings_of(table, SCALE))[statistic]
    assert found[:3] == (None, None, None)
    assert reason in found.reason


def test_unordered_options_have_no_weighted_statistics():
    found = every_statistic(ratings_of(random_table(1, raters=2)[0], SCALE, ordered=False))
    defined = {name for name, each in found.items() if each.reason != NO_ORDER}
    assert defined == {
        "observed_agreement",
        "cohen_kappa",
        "fleiss_kappa",
        "alpha_nominal",
        "gwet_ac1",
        "pabak",
    }


def test_one_paper_gives_a_value_and_no_interval():
    kappa = agreement(ratings_of([[1, 1], [2, 2], [1, 2]], SCALE, [0, 0, 0]), FEW)["cohen_kappa"]
    assert (kappa.value, kappa.low) == (pytest.approx(0.4), None)
    assert "one paper" in kappa.reason
