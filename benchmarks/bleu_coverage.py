"""How often corpus BLEU's 95% interval holds the truth.

Usage: python -m benchmarks.bleu_coverage

A real system's outputs stand for its population, whose BLEU against the first reference is sacrebleu's. Each trial
draws a study's papers from them.
"""

from collections import defaultdict

import numpy as np
import sacrebleu

from benchmarks.metric_data import rows
from sciread.metrics import registry
from sciread.metrics.base import MetricInput, MetricSettings
from sciread.records.bleu_counts import counts_in
from sciread.records.outputs import Output
from sciread.records.papers import Paper
from sciread.stats.corpus_bleu import corpus_bleu
from sciread.stats.resampling import Resampling

TRIALS = 1600


def populations(folder, field):
    """Each system's counts, and its true BLEU."""
    references = {paper["id"]: np.ravel(paper[field])[0].item() for paper in rows(f"{folder}/papers.jsonl")}
    pairs = defaultdict(list)
    for output in rows(f"{folder}/outputs.jsonl"):
        pairs[output["system"]].append((output["output"], references[output["paper"]]))
    for own in pairs.values():
        items = [MetricInput(Paper("p", reference=(ref,)), Output("o", "", text, ())) for text, ref in own]
        results = registry.find("bleu_corpus").score(items, MetricSettings())
        texts, targets = zip(*own, strict=True)
        truth = sacrebleu.corpus_bleu(texts, [targets], smooth_method="none", force=True).score / 100
        yield np.array([counts_in(result.note) for result in results], float), truth


def main():
    for folder, field in (("summeval", "reference"), ("scitldr", "tldr")):
        systems, draw = list(populations(folder, field)), np.random.default_rng(0)
        for papers in (20, 50, 100):
            held = []
            for counts, truth in systems:
                for _ in range(TRIALS // len(systems)):
                    study = counts[draw.integers(len(counts), size=papers)]
                    found = corpus_bleu(study, np.arange(papers), Resampling())
                    held.append(found.low is not None and found.low <= truth <= found.high)
            print(f"{folder}, {papers} papers: {np.mean(held):.1%}")


if __name__ == "__main__":
    main()
