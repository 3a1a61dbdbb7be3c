"""Every published value for a statistic that sciread reports."""

import json
import re

import numpy as np
import pytest

from sciread.stats.agreement import specific_agreement
from sciread.stats.alt_test import alt_test
from sciread.stats.differences import correlation_between_metrics, williams_test
from sciread.stats.ppi import prediction_powered_mean
from tests.stats.tables import correlate, every_statistic, ratings_of

NOT_REPORTED = re.compile(
    # Standard errors and limits for independent units: our intervals resample papers.
    r".*_se\b.*|.*_se_from_raw_ratings|(icc|cohen|gwet).*_ci95_.*"
    # Coefficients and weights that the report does not offer.
    r"|conger_kappa.*|kappa_max_given_margins|mcnemar_exact_p|alpha (ratio|ordinal weights)"
    r"|(fleiss_kappa|brennan_prediger) quadratic weights|gwet_ac2 (linear|ordinal) weights"
    r"|cohen_kappa disagreement_weights weights"
)
OUR_NAMES = {
    "pa": "observed_agreement",
    "raw_agreement": "observed_agreement",
    "scott_pi": "fleiss_kappa",
    "brennan_prediger": "pabak",
    "alpha": "alpha_nominal",
    "alpha nominal": "alpha_nominal",
    "alpha ordinal": "alpha_ordinal",
    "alpha interval": "alpha_interval",
    "alpha quadratic weights": "alpha_interval",
    "gwet_ac2 quadratic weights": "gwet_ac2",
    "cohen_kappa linear weights": "cohen_kappa_linear",
    "cohen_kappa quadratic weights": "cohen_kappa_quadratic",
}
AGREEMENT_LAYOUTS = ("coders_by_units", "units_by_raters", "contingency", "units_by_category_counts")


@pytest.fixture(scope="module")
def examples(shared):
    found = json.loads((shared / "facts" / "worked_examples.json").read_text())["examples"]
    return {example["id"]: example for example in found}


def holds(value, check):
    published = check["published"] is None or abs(value - check["published"]) <= check["tol"]
    return published and abs(value - check["recomputed"]) <= 1e-6


def ratings_in(example, categories=None):
    data, layout = np.array(example["data"], float), example["layout"]
    if layout in ("coders_by_units", "units_by_raters"):
        table = data.T if layout == "coders_by_units" else data
        return ratings_of(table, range(1, int(np.nanmax(table)) + 1))
    counts = data.astype(int)
    if layout == "contingency":
        table = np.repeat(list(np.ndindex(counts.shape)), counts.ravel(), 0)
    else:
        table = [np.repeat(range(len(unit)), unit) for unit in counts]
    return ratings_of(table, range(categories or counts.shape[1]))


def agreement_values(ratings):
    found = {name: each.value for name, each in every_statistic(ratings).items()}
    for name, statistic in (("pe", "fleiss_kappa"), ("gwet_ac1_pe", "gwet_ac1")):
        found[name] = (found["observed_agreement"] - found[statistic]) / (1 - found[statistic])
    for code, label in enumerate(("supported", "partial")):
        found[f"specific_agreement_{label}"] = specific_agreement(ratings, code).value
    return found


def test_agreement(examples):
    checked = 0
    for example in (each for each in examples.values() if each["layout"] in AGREEMENT_LAYOUTS):
        for check in example["checks"]:
            weights = check.get("weights", "identity")
            name = (
                f"{check['stat']} {check.get('level', '' if weights == 'identity' else weights + ' weights')}"
            )
            if not NOT_REPORTED.fullmatch(name := name.strip()):
                value = agreement_values(ratings_in(example, check.get("categories")))[
                    OUR_NAMES.get(name, name)
                ]
                assert holds(value, check), (example["id"], check, value)
                checked += 1
    assert checked >= 60


def test_correlations_and_williams(examples):
    example = examples["correlation_levels"]
    human, x, y = (np.array(example["data"][name]) for name in ("human", "metric_x", "metric_y"))
    systems, papers = np.indices(human.shape).reshape(2, -1)
    first, second = (correlate(human.ravel(), metric.ravel(), papers, systems) for metric in (x, y))
    between = correlation_between_metrics(first, second, (1, 1), ranked=False)
    t, p = williams_test(first.pooled["pearson"][0], second.pooled["pearson"][0], between, human.size)
    levels = {"global": "pooled", "input": "paper", "system": "system"}
    for check in example["checks"]:
        if "level" in check:
            value = first.estimate(levels[check["level"]], check["stat"].partition("_")[0]).value
        else:
            value = {"williams_t_global_pearson": t, "williams_p_two_sided": p}[check["stat"]]
        assert holds(value, check), check
    assert first.estimate("paper", "kendall").n == 4


def test_prediction_powered_mean(examples):
    example = examples["ppi_mean"]
    result, weight = prediction_powered_mean(*(np.array(values) for values in example["data"].values()))
    found = {"lambda": weight, "estimate": result.value, "ci95_low": result.low, "ci95_high": result.high}
    for check in example["checks"]:
        assert holds(found[check["stat"]], check), check


def test_alt_test(examples):
    example = examples["alt_test"]
    humans, judge = np.array(example["data"]["humans"], float), np.array(example["data"]["judge"], float)
    rater, unit = np.indices(humans.shape).reshape(2, -1)
    result = alt_test(unit, rater, humans.ravel(), judge, True, example["data"]["epsilon"])
    for check in example["checks"]:
        value = result.p[check["annotator"]] if "annotator" in check else getattr(result, check["stat"])
        assert holds(value, check), check
