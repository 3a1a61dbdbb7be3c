"""How well evidence and risk agree with people's labels, beside simple baselines.

The checks are run on every claim. Models get a seeded sample of the three sets of claims, and all of WiCE and
SummEval. Intervals are of 95%, with documents as the units.

python -m benchmarks.flag_accuracy                          # no model: a few seconds
python -m benchmarks.flag_accuracy --models --cache FILE    # under ten minutes a set, once
"""

import argparse
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks import model_cache
from benchmarks.flag_data import DATA, MOST_FOR_MODELS, PAPER_SETS, claims_of, labelled_claims, summeval, wice
from benchmarks.plain_bm25 import PlainBM25, content_words, tokens
from sciread.flags import nli
from sciread.flags.checks import OutputClaims, examine_all
from sciread.flags.risk import make_flag
from sciread.models.embedder import MINILM
from sciread.stats.detection import auc
from sciread.stats.means import mean
from sciread.stats.resampling import Resampling
from sciread.text.sentences import split_sentences
from sciread.text.sources import SourcePart

METHODS = ("baseline", "checks", "nli")


class Results:
    """Observations by figure and method: (document, value) for a share, and (document, value, truth) for an AUC."""

    def __init__(self) -> None:
        self.seen = defaultdict(lambda: defaultdict(list))

    def add(self, figure: str, method: str, *observation) -> None:
        self.seen[figure][method].append(observation)

    def add_risk(self, title: str, method: str, document: int, risk: float, flagged, is_bad: bool) -> None:
        self.add(f"{title}: AUC", method, document, risk, is_bad)
        if flagged is not None:
            self.add(f"{title}: {'faulty' if is_bad else 'sound'} claims flagged", method, document, flagged)

    def cell(self, figure: str, method: str) -> str:
        if not (observations := self.seen[figure].get(method)):
            return ""
        documents, values, *truth = (np.array(each) for each in zip(*observations, strict=True))
        if truth:
            found = auc(values, 1.0 * truth[0], 1.0 - truth[0], documents, Resampling())
        else:
            found = mean(1.0 * values, documents, (0, 1))
        return f"{found.value:.3f} ({found.low:.2f}–{found.high:.2f}) {len(values):5}"

    def show(self) -> None:
        print(f"{'value (interval) n':52}" + "".join(f"{method:28}" for method in METHODS))
        for figure in sorted(self.seen):
            print(f"{figure:52}" + "".join(f"{self.cell(figure, method):28}" for method in METHODS))


def flagger(embed=None, classify=None, weights=None):
    def flag(parts, claims):
        (examined,) = examine_all([OutputClaims(claims, tuple(parts))], embed)
        if classify:
            nli.weigh_entailment(examined, classify, weights)
        return [make_flag(each) for each in examined]

    return flag


def risk_of(flag) -> float:
    """A claim that could not be checked counts as a toss-up, so that every method has the same claims."""
    return 0.5 if flag.risk is None else flag.risk


def missing_words(claim: str, sentences: list[str], index: PlainBM25) -> tuple[list[int], float]:
    """The baseline: the three best sentences by BM25, and the share of the claim's words that they lack."""
    ranked = index.rank(claim, 3)
    held = {word for place in ranked for word in tokens(sentences[place])}
    return ranked, fmean([word not in held for word in content_words(claim)] or [0.5])


def measure_claims(results: Results, method: str, flag, title: str, documents: list) -> None:
    """One of the sets of claims. Without `flag`, it is the baseline that is measured."""
    for number, document in enumerate(documents):
        if flag:
            flags = flag(document.parts, [claim.read for claim in document.claims])
            found = [([(p.start, p.end) for p in f.evidence[:3]], risk_of(f), f.flagged) for f in flags]
        else:
            spans = split_sentences(document.source)
            sentences = [document.source[start:end] for start, end in spans]
            index = PlainBM25(sentences)
            ranked = (missing_words(claim.text, sentences, index) for claim in document.claims)
            found = [([spans[place] for place in places], risk, None) for places, risk in ranked]
        for claim, (passages, risk, flagged) in zip(document.claims, found, strict=True):
            results.add_risk(title, method, number, risk, flagged, claim.is_bad)
            if claim.evidence:
                is_hit = any(a < end and start < b for a, b in claim.evidence for start, end in passages)
                results.add(f"{title}: evidence in the top 3", method, number, is_hit)


def measure_wice(results: Results, method: str, flag, claims: list) -> None:
    for claim in claims:
        if flag:
            (result,) = flag(claim.parts, [claim.text])
            ranked, risk = [*map(claim.sentence_of, result.evidence[:3])], risk_of(result)
        else:
            ranked, risk = missing_words(claim.text, claim.sentences, PlainBM25(claim.sentences))
        results.add_risk("WiCE", method, claim.document, risk, flag and result.flagged, not claim.supported)
        if sets := claim.supporting:
            is_hit = any(each.intersection(ranked[:1]) for each in sets)
            recall = max(len(each.intersection(ranked)) / len(each) for each in sets)
            results.add("WiCE: top passage supports", method, claim.document, is_hit)
            results.add("WiCE: recall in the top 3", method, claim.document, recall)


def measure_summeval(results: Results, method: str, flag, articles: list) -> None:
    """People rated whole summaries. The baseline is the share of word pairs that the article lacks."""
    for number, article in enumerate(articles):
        if not flag:
            known = set(pairwise(tokens(article.source)))
            for summary, rating in zip(article.summaries, article.consistency, strict=True):
                novelty = fmean(pair not in known for pair in pairwise(tokens(summary)))
                results.add("SummEval: AUC of mean risk", method, number, novelty, rating < 4)
            continue
        split = [claims_of(summary) for summary in article.summaries]
        flags = iter(
            flag([SourcePart("source", article.source)], [claim for each in split for claim in each])
        )
        for claims, rating in zip(split, article.consistency, strict=True):
            own = [next(flags) for _ in claims]
            risks = [each.risk for each in own if each.risk is not None] or [0.5]
            results.add("SummEval: AUC of mean risk", method, number, fmean(risks), rating < 4)
            results.add("SummEval: AUC of worst risk", method, number, max(risks), rating < 4)
            for each in own if rating == 5 else ():
                results.add("SummEval: claims of 5/5 summaries flagged", method, number, each.flagged)
            if rating < 4:
                has_flag = any(each.flagged for each in own)
                results.add("SummEval: summaries under 4 with a flag", method, number, has_flag)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--models", action="store_true", help="also measure --using nli")
    parser.add_argument("--nli-model", default="standard")
    parser.add_argument(
        "--most", type=int, default=MOST_FOR_MODELS, help="sound claims a set, and faulty ones"
    )
    parser.add_argument("--claims-only", action="store_true", help="leave out WiCE and SummEval")
    parser.add_argument("--cache", type=Path, help="a file that keeps the models' raw outputs between runs")
    options = parser.parse_args()
    methods = {"baseline": None, "checks": flagger()}
    if options.models:
        model = nli.MODELS.get(options.nli_model, options.nli_model)
        embed, classify = model_cache.embed(options.cache, MINILM), model_cache.classify(options.cache, model)
        methods["nli"] = flagger(embed, classify, nli.weights_of(model))
    results = Results()
    for method, flag in methods.items():
        for name, title in PAPER_SETS.items():
            documents = labelled_claims(name, options.data, options.most if method == "nli" else None)
            measure_claims(results, method, flag, title, documents)
        if not options.claims_only:
            measure_wice(results, method, flag, wice(options.data))
            measure_summeval(results, method, flag, summeval(options.data))
    results.show()


if __name__ == "__main__":
    main()
