"""How well evidence and risk agree with people's labels on WiCE and SummEval, beside simple baselines.

python -m benchmarks.flag_accuracy                          # no model: a few seconds
python -m benchmarks.flag_accuracy --models --cache FILE    # about 35 minutes of one core, once
"""

import argparse
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from statistics import fmean

from sklearn.metrics import roc_auc_score

from benchmarks import model_cache
from benchmarks.flag_data import DATA, claims_of, summeval, wice
from benchmarks.plain_bm25 import PlainBM25, content_words, tokens
from sciread.flags import nli
from sciread.flags.checks import OutputClaims, examine_all
from sciread.flags.risk import make_flag
from sciread.models.embedder import MINILM
from sciread.text.sources import SourcePart

TOP = "WiCE: top passage supports"
RECALL = "WiCE: recall in the top 3"
WICE_AUC = "WiCE: AUC of risk"
MEAN_AUC = "SummEval: AUC of mean risk"
MAX_AUC = "SummEval: AUC of worst risk"
TARGETS = {
    TOP: {"checks": "0.80", "nli": "0.85"},
    RECALL: {"checks": "0.74", "nli": "0.78"},
    WICE_AUC: {"checks": "0.75", "nli": "0.82"},
    MEAN_AUC: {"checks": "0.88", "nli": "0.93"},
}


class Results:
    """Observations by figure and method: (half, value) for a share, and (half, value, truth) for an AUC."""

    def __init__(self) -> None:
        self.seen = defaultdict(lambda: defaultdict(list))

    def add(self, figure: str, method: str, *observation) -> None:
        self.seen[figure][method].append(observation)

    def value(self, figure: str, method: str, halves=(0, 1)) -> float:
        _, values, *truth = zip(
            *(each for each in self.seen[figure][method] if each[0] in halves), strict=True
        )
        return roc_auc_score(truth[0], values) if truth else fmean(values)

    def show(self) -> None:
        print(f"{'':54}{'tuning':>8}{'held out':>10}{'all':>7}{'n':>7}  target")
        for figure, methods in self.seen.items():
            for place, method in enumerate(methods):
                first, second, both = (self.value(figure, method, halves) for halves in ((0,), (1,), (0, 1)))
                print(
                    f"{'' if place else figure:44}{method:10}{first:8.3f}{second:10.3f}{both:7.3f}"
                    f"{len(methods[method]):7}  {TARGETS.get(figure, {}).get(method, '')}"
                )


def flagger(embed=None, classify=None, premises=nli.premises):
    def flag(parts, claims):
        (examined,) = examine_all([OutputClaims(claims, tuple(parts))], embed)
        if classify:
            nli.weigh_entailment(examined, classify, premises)
        return [make_flag(each) for each in examined]

    return flag


def risk_of(flag) -> float:
    """A claim that could not be checked counts as a toss-up, so that every method has the same claims."""
    return 0.5 if flag.risk is None else flag.risk


def measure_wice(results: Results, methods: dict, claims: list) -> None:
    for claim in claims:
        ranked = PlainBM25(claim.sentences).rank(claim.text, 3)
        held = {word for index in ranked for word in tokens(claim.sentences[index])}
        found = {"baseline": (ranked, fmean(word not in held for word in content_words(claim.text)), None)}
        for method, flag in methods.items():
            (result,) = flag(claim.parts, [claim.text])
            found[method] = ([*map(claim.sentence_of, result.evidence[:3])], risk_of(result), result.flagged)
        for method, (ranked, risk, flagged) in found.items():
            if sets := claim.supporting:
                results.add(TOP, method, claim.half, any(each.intersection(ranked[:1]) for each in sets))
                results.add(
                    RECALL, method, claim.half, max(len(s.intersection(ranked)) / len(s) for s in sets)
                )
            results.add(WICE_AUC, method, claim.half, risk, not claim.supported)
            if flagged is not None:
                figure = f"WiCE: {'supported' if claim.supported else 'other'} claims flagged"
                results.add(figure, method, claim.half, flagged)


def measure_summeval(results: Results, methods: dict, articles: list) -> None:
    for article in articles:
        known = set(pairwise(tokens(article.source)))
        split = [claims_of(summary) for summary in article.summaries]
        for summary, rating in zip(article.summaries, article.consistency, strict=True):
            novelty = fmean(pair not in known for pair in pairwise(tokens(summary)))
            results.add(MEAN_AUC, "baseline", article.half, novelty, rating < 4)
        for method, flag in methods.items():
            flags = iter(
                flag([SourcePart("source", article.source)], [claim for each in split for claim in each])
            )
            for claims, rating in zip(split, article.consistency, strict=True):
                own = [next(flags) for _ in claims]
                risks = [each.risk for each in own if each.risk is not None] or [0.5]
                results.add(MEAN_AUC, method, article.half, fmean(risks), rating < 4)
                results.add(MAX_AUC, method, article.half, max(risks), rating < 4)
                if rating == 5:
                    for each in own:
                        results.add(
                            "SummEval: claims of 5/5 summaries flagged", method, article.half, each.flagged
                        )
                elif rating < 4:
                    flagged = any(each.flagged for each in own)
                    results.add("SummEval: summaries under 4 with a flag", method, article.half, flagged)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--models", action="store_true", help="also measure --using nli")
    parser.add_argument("--nli-model", default=nli.DEFAULT_MODEL)
    parser.add_argument("--cache", type=Path, help="a file that keeps the models' raw outputs between runs")
    options = parser.parse_args()
    methods = {"checks": flagger()}
    if options.models:
        embed = model_cache.embed(options.cache, MINILM)
        methods["nli"] = flagger(embed, model_cache.classify(options.cache, options.nli_model))
    results = Results()
    measure_wice(results, methods, wice(options.data))
    measure_summeval(results, methods, summeval(options.data))
    results.show()


if __name__ == "__main__":
    main()
