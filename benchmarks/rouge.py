"""ROUGE-1, -2, -L and -Lsum beside rouge-score, on pairs of real abstracts cut to one length.

Every text is used once, and the stem cache starts empty for each row.
"""

import argparse
import time

from rouge_score.rouge_scorer import RougeScorer

from benchmarks.metric_data import rows
from sciread.metrics import registry, rouge, words
from sciread.metrics.base import MetricInput, MetricSettings
from sciread.records.outputs import Output
from sciread.records.papers import Paper

METRICS = registry.select(["rouge"])
NAMES = [metric.name for metric in METRICS]


def texts(size, count, lines):
    stream = [word for paper in rows("acl/papers.jsonl")[:1500] for word in paper["abstract"].split()]
    found = [" ".join(stream[n * size : (n + 1) * size]) for n in range(count)]
    return [text.replace(". ", ".\n") for text in found] if lines else found


def measure(size, pairs, lines):
    peer = RougeScorer(NAMES, use_stemmer=True)
    found = texts(size, 2 * pairs, lines)
    for cached in (rouge._results, rouge._prepared, rouge._tokens, words.stem):
        cached.cache_clear()
    ours = theirs = 0.0
    for output, reference in zip(found[::2], found[1::2], strict=True):
        item = MetricInput(Paper("p", reference=(reference,)), Output("o", "p", output, ()))
        start = time.process_time()
        values = [metric.score([item], MetricSettings())[0].value for metric in METRICS]
        middle = time.process_time()
        expected = peer.score(words.normalised(reference), words.normalised(output))
        ours, theirs = ours + middle - start, theirs + time.process_time() - middle
        assert values == [expected[name].fmeasure for name in NAMES]
    return ours / pairs, theirs / pairs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=100, help="at 200 words; half as many at 700")
    pairs = parser.parse_args().pairs
    print("words  layout             sciread  rouge-score  ratio  target   (CPU ms a pair; values are equal)")
    for lines in (False, True):
        for size, count, target in ((200, pairs, 15), (700, max(1, pairs // 2), 50)):
            ours, theirs = measure(size, count, lines)
            layout = "a sentence a line" if lines else "one paragraph"
            print(
                f"{size:5}  {layout:17}  {ours * 1e3:7.2f}  {theirs * 1e3:11.1f}  "
                f"{theirs / ours:4.0f}x  {target:5}x"
            )


if __name__ == "__main__":
    main()
