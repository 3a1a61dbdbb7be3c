"""Fit the weights of `sciread.flags.nli.WEIGHTS`, and try them on a set that they were not fitted on.

A logistic regression gives the three slopes. Each set counts the same, as do its sound and its faulty claims,
and has an intercept of its own. The bias is then the highest at which no set has over a quarter of its sound claims
flagged.

python -m benchmarks.flag_weights --cache FILE [--nli-model thorough --most 100]
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from benchmarks import model_cache
from benchmarks.flag_data import DATA, MOST_FOR_MODELS, PAPER_SETS, labelled_claims, wice_claims
from sciread.flags import nli
from sciread.flags.checks import OutputClaims, examine_all
from sciread.flags.risk import FLAG_THRESHOLD, risk_of
from sciread.models.embedder import MINILM

MOST_SOUND_FLAGGED = 0.25


class Rows(NamedTuple):
    """The claims of one set."""

    features: np.ndarray
    is_bad: np.ndarray
    other_risk: np.ndarray
    """From the doubts that no model outweighs."""

    def risks(self, weights: nli.Weights) -> np.ndarray:
        return 1 - (1 - expit(list(map(weights.log_odds, self.features)))) * (1 - self.other_risk)

    def flagged(self, weights: nli.Weights, is_bad: bool) -> float:
        return np.mean(self.risks(weights)[self.is_bad == is_bad] >= FLAG_THRESHOLD)


def rows_of(documents: list, embed, classify) -> Rows:
    rows = []
    for document in documents:
        text = OutputClaims([claim.read for claim in document.claims], tuple(document.parts))
        both = zip(examine_all([text], embed)[0], document.claims, strict=True)
        labelled = [(examined, claim.is_bad) for examined, claim in both if examined.can_be_weighed]
        claims = [examined for examined, _ in labelled]
        features = list(map(nli.features, claims, nli.answers(claims, classify)))
        nli.weigh_entailment(claims, classify, nli.weights_of(nli.DEFAULT_MODEL))
        for each in claims:
            each.log_odds = None  # What is left is the doubts that the model did not weigh.
        rows += [(own, is_bad, risk_of(each)) for own, (each, is_bad) in zip(features, labelled, strict=True)]
    return Rows(*map(np.array, zip(*rows, strict=True)))


def fit(sets: list[Rows]) -> nli.Weights:
    intercepts = np.repeat(np.eye(len(sets)), [len(each.is_bad) for each in sets], axis=0)
    shares = [1 / np.where(each.is_bad, each.is_bad.sum(), (~each.is_bad).sum()) for each in sets]
    model = LogisticRegression(C=1e6, fit_intercept=False, max_iter=1000).fit(
        np.hstack([np.vstack([each.features for each in sets]), intercepts]),
        np.concatenate([each.is_bad for each in sets]),
        np.concatenate(shares),
    )
    slopes = [max(0.01, round(float(each), 2)) for each in model.coef_[0][:3]]

    def excess(bias: float) -> float:
        return max(each.flagged(nli.Weights(*slopes, bias), False) for each in sets) - MOST_SOUND_FLAGGED

    return nli.Weights(*slopes, round(brentq(excess, -20, 20), 2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--nli-model", default="standard")
    parser.add_argument(
        "--most", type=int, default=MOST_FOR_MODELS, help="sound claims a set, and faulty ones"
    )
    parser.add_argument("--cache", type=Path, help="a file that keeps the models' raw outputs between runs")
    options = parser.parse_args()
    model = nli.MODELS.get(options.nli_model, options.nli_model)
    embed, classify = model_cache.embed(options.cache, MINILM), model_cache.classify(options.cache, model)
    documents = {
        title: labelled_claims(name, options.data, options.most) for name, title in PAPER_SETS.items()
    }
    documents["WiCE"] = wice_claims(options.data, options.most)
    sets = {title: rows_of(each, embed, classify) for title, each in documents.items()}
    print(
        f"{'Left out':26}{'n':>5}{'AUC':>7}{'sound flagged':>15}{'faulty flagged':>16}  fitted on the others"
    )
    for title, rows in sets.items():
        weights = fit([other for other in sets.values() if other is not rows])
        print(
            f"{title:26}{len(rows.is_bad):5}{roc_auc_score(rows.is_bad, rows.risks(weights)):7.3f}"
            f"{rows.flagged(weights, False):15.1%}{rows.flagged(weights, True):16.1%}  {tuple(weights)}"
        )
    print(f"Fitted on all: {fit(list(sets.values()))}\nIn use:        {nli.weights_of(model)}")


if __name__ == "__main__":
    main()
