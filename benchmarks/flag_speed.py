"""What the checks cost beside plain BM25 ranking of the same claims, and `nli` beside a transformers loop.

Each side starts from the source's text. Times are CPU time, the best of several interleaved runs.

    python -m benchmarks.flag_speed [--models]
"""

import argparse
import resource
import time
from pathlib import Path

import bm25s

from benchmarks.flag_data import DATA, claims_of, full_papers, summeval, wice
from benchmarks.plain_bm25 import PlainBM25, sentences
from sciread.flags import nli
from sciread.flags.checks import OutputClaims, examine_all
from sciread.flags.risk import make_flag
from sciread.text.sources import SourcePart


def checks(source: str, claims: list[str]) -> None:
    for examined in examine_all([OutputClaims(claims, (SourcePart("source", source),))])[0]:
        make_flag(examined)


def plain(source: str, claims: list[str]) -> None:
    index = PlainBM25(sentences(source))
    for claim in claims:
        index.rank(claim)


def library(source: str, claims: list[str]) -> None:
    texts, index = sentences(source), bm25s.BM25()
    index.index(bm25s.tokenize(texts, show_progress=False), show_progress=False)
    index.retrieve(bm25s.tokenize(claims, show_progress=False), k=min(5, len(texts)), show_progress=False)


def best_times(sides, work: list[tuple[str, list[str]]], rounds: int = 3) -> list[float]:
    times = [[] for _ in sides]
    for _ in range(rounds):
        for own, side in zip(times, sides, strict=True):
            start = time.process_time()
            for source, claims in work:
                side(source, claims)
            own.append(time.process_time() - start)
    return [min(own) for own in times]


def measure_checks(data: Path) -> None:
    papers = full_papers(data)
    workloads = {
        "papers, their abstracts' claims": [
            (paper.source, claims_of(paper.abstract)) for paper in papers if paper.abstract
        ],
        "WiCE, one claim a source": [(each.parts[0].text, [each.text]) for each in wice(data)],
        "SummEval, 50 claims an article": [
            (each.source, [claim for text in each.summaries for claim in claims_of(text)])
            for each in summeval(data)
        ],
    }
    print(f"{'ms a source':34}{'checks':>8}{'plain BM25':>12}{'ratio':>7}{'bm25s':>8}{'ratio':>7}  target: 3")
    for name, work in workloads.items():
        ours, simple, fast = (1000 * each / len(work) for each in best_times((checks, plain, library), work))
        print(f"{name:34}{ours:8.1f}{simple:12.1f}{ours / simple:7.1f}{fast:8.1f}{ours / fast:7.1f}")
    text = "\n\n".join(paper.source for paper in papers)
    claims = [claim for paper in papers[:4] for claim in claims_of(paper.abstract)]
    print(f"\n{len(claims)} claims against a source of   ms   ms per 1,000 words (target: no growth)")
    for share in (16, 8, 4, 2, 1):
        source = text[: len(text) // share]
        (seconds,), size = best_times((checks,), [(source, claims)]), len(source.split())
        print(f"{size:24,} words{1000 * seconds:8.0f}{1e6 * seconds / size:8.2f}")


def measure_nli(data: Path, count: int) -> None:
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    from sciread.models.embedder import embedder
    from sciread.models.nli import classifier

    texts = [OutputClaims([each.text], tuple(each.parts)) for each in wice(data)[:count]]
    examined = [each for (each,) in examine_all(texts, embedder().embed)]
    pairs = [(premise, each.statement) for each in examined for premise in nli.premises(each)][:count]
    ours = classifier(nli.DEFAULT_MODEL)
    ours.classify(pairs[:1])
    start = time.process_time()
    ours.classify(pairs)
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    tokenizer = AutoTokenizer.from_pretrained(nli.DEFAULT_MODEL)
    model = AutoModelForSequenceClassification.from_pretrained(nli.DEFAULT_MODEL, dtype=torch.float32).eval()

    def loop(some) -> None:
        for first in range(0, len(some), 8):
            batch = tokenizer(
                some[first : first + 8], padding=True, truncation=True, max_length=512, return_tensors="pt"
            )
            with torch.inference_mode():
                model(**batch).logits.softmax(-1)

    loop(pairs[:1])
    start = time.process_time()
    loop(pairs)
    baseline = time.process_time() - start
    print(
        f"\nnli: {len(pairs) / seconds:.2f} pairs a CPU second; a transformers loop in batches of 8: "
        f"{len(pairs) / baseline:.2f}; ratio {baseline / seconds:.1f} (target: 1)\n"
        f"peak memory with both models: {peak:.2f} GB (target: under 3)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--models", action="store_true", help="also measure nli")
    parser.add_argument("--pairs", type=int, default=24)
    options = parser.parse_args()
    measure_checks(options.data)
    if options.models:
        measure_nli(options.data, options.pairs)


if __name__ == "__main__":
    main()
