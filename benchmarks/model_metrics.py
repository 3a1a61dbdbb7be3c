"""The coverage, faithfulness and semantic families beside one library call per output.

Both sides have their models loaded before the clock starts. The outputs are scitldr's, four a paper.
Small models stand in by default; --large takes the papers' RoBERTa and BART models.
"""

import argparse
import time

from benchmarks import metric_baselines as usual
from benchmarks.metric_data import output_of, rows
from sciread.metrics import choices, jobs, registry
from sciread.metrics.base import MetricInput, MetricSettings
from sciread.models.embedder import MINILM
from sciread.records.papers import Paper

SMALL = {
    "bertscore": "distilbert/distilroberta-base:5",
    "scibertscore": "distilbert/distilbert-base-uncased:5",
    "bleurt": "cross-encoder/ms-marco-MiniLM-L6-v2",
    "bartscore": "google-t5/t5-small",
    "embedding_similarity": MINILM,
    "contextual_relevance": "distilbert/distilroberta-base",
    "summac": "cross-encoder/nli-MiniLM2-L6-H768",
}
BATCH = 32


def items(papers):
    found = {
        row["id"]: Paper(row["id"], title=row["title"], abstract=row["abstract"], tldr=row["tldr"])
        for row in rows("scitldr/papers.jsonl")
    }
    return [
        MetricInput(found[row["paper"]], output_of(found[row["paper"]], row["output"], row["system"], "tldr"))
        for row in rows("scitldr/outputs.jsonl")[: 4 * papers]
    ]


def baseline(choice):
    """A function from an item to its values by metric."""
    key, model = choice.key, choice.settings.model
    if key == "coverage_reference":
        score = usual.keyphrases(model)
        return lambda item: score(item.text, item.paper.tldr, f"{item.paper.title} {item.paper.abstract}")
    if key in ("summac", "contextual_relevance"):
        score = getattr(usual, key)(model)
        return lambda item: {key: score(item.text, [item.paper.title, item.paper.abstract])}
    if key == "bartscore":
        score = usual.bartscore(model)
        return lambda item: {key: score(item.paper.tldr, item.text)}
    score = (
        usual.bertscore(model, choice.settings.layer) if "bertscore" in key else getattr(usual, key)(model)
    )
    return lambda item: {key: score(item.text, item.paper.tldr)}


def measure(group, batches, warm_up):
    def run(batch):
        job = {c.key: [jobs.MissingScore(item, c.signature("tldr"), "") for item in batch] for c in group}
        return {(s.output, s.metric.partition("@")[0]): s.value for s in jobs.run(group, job)}

    score = baseline(group[0])
    run([warm_up])
    score(warm_up)
    ours = theirs = error = 0.0
    for batch in batches:
        start = time.process_time()
        found = run(batch)
        middle = time.process_time()
        expected = {(item.output.key, key): value for item in batch for key, value in score(item).items()}
        ours, theirs = ours + middle - start, theirs + time.process_time() - middle
        error = max(error, *(abs(found[key] - expected[key]) for key in found))
    return ours, theirs, error


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--papers", type=int, default=20)
    parser.add_argument("--large", action="store_true")
    arguments = parser.parse_args()
    usual.torch.set_num_threads(1)
    usual.hf.utils.logging.set_verbosity_error()
    usual.hf.utils.logging.disable_progress_bar()
    own = ("bertscore", "bartscore", "summac") if arguments.large else ()
    models = [(name, model) for name, model in SMALL.items() if name not in own]
    chosen = choices.choose(
        registry.select(["coverage", "faithfulness", "semantic"]), MetricSettings(), models
    )
    phrases = [choice for choice in chosen if choice.key not in SMALL]
    every = items(arguments.papers + 1)
    timed = every[:-4]
    batches = [timed[start : start + BATCH] for start in range(0, len(timed), BATCH)]
    print(f"{len(timed)} outputs, CPU seconds on one thread")
    print(f"{'':52} sciread  per output  ratio  largest difference")
    results = []
    for group in (phrases, *([choice] for choice in chosen if choice.key in SMALL)):
        results.append(measure(group, batches, every[-1]))
        report("the four keyphrase metrics" if group is phrases else group[0].name, *results[-1])
    ours, theirs, errors = zip(*results, strict=True)
    report("together (target: 2x, and 1e-04)", sum(ours), sum(theirs), max(errors))


def report(name, ours, theirs, error):
    print(f"{name:52} {ours:7.1f}  {theirs:10.1f}  {theirs / ours:4.1f}x  {error:.0e}", flush=True)


if __name__ == "__main__":
    main()
