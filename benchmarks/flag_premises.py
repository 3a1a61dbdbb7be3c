"""Which entailment model, and which shape of premise, gives the best risk: on the tuning halves only.

With several premises for a claim, the one that entails it most counts.
Usage: python -m benchmarks.flag_premises [--cache FILE]. It takes about an hour of one core, once.
"""

import argparse
from pathlib import Path

from benchmarks import model_cache
from benchmarks.flag_accuracy import MEAN_AUC, WICE_AUC, Results, flagger, measure_summeval, measure_wice
from benchmarks.flag_data import summeval, wice
from sciread.flags import nli
from sciread.flags.case import MAX_CLOSEST_PASSAGES
from sciread.models.embedder import MINILM

MODELS = ("cross-encoder/nli-MiniLM2-L6-H768", nli.DEFAULT_MODEL)


def sentences(examined):
    return [nli.join_passages([passage]) for passage in examined.evidence[:MAX_CLOSEST_PASSAGES]]


def windows(examined):
    """Each of the two best passages, with the one before and after."""
    known = sorted({*examined.evidence, *examined.context}, key=lambda each: (each.field, each.start))
    places = map(known.index, examined.evidence[:2])
    return [
        nli.join_passages([known[at], *known[max(0, at - 1) : at], *known[at + 1 : at + 2]]) for at in places
    ]


SHAPES = {
    "joined": lambda examined: [nli.join_passages(examined.evidence)],
    "sentences": sentences,
    "windows": windows,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cache", type=Path, help="a file that keeps the models' raw outputs between runs")
    options = parser.parse_args()
    claims = [each for each in wice() if not each.half]
    articles = [each for each in summeval() if not each.half]
    embed = model_cache.embed(options.cache, MINILM)
    print(f"{'AUC of risk':58}{'WiCE':>6}{'SummEval':>10}")
    for model in MODELS:
        for shape, premises in SHAPES.items():
            methods = {shape: flagger(embed, model_cache.classify(options.cache, model), premises)}
            results = Results()
            measure_wice(results, methods, claims)
            measure_summeval(results, methods, articles)
            print(
                f"{model:48}{shape:10}{results.value(WICE_AUC, shape):6.3f}{results.value(MEAN_AUC, shape):10.3f}"
            )


if __name__ == "__main__":
    main()
