"""`sciread corpus` against scikit-learn's CountVectorizer, and the memory of the search between levels.

    python -m benchmarks.corpus [--papers 45000] [--search]

The abstracts are made of the real ones in ../shared/data/acl: a random walk over their word pairs, which has
more different trigrams than repeating them would. Each side runs in a process of its own.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from random import Random

ACL = Path(__file__).resolve().parents[2] / "shared/data/acl/papers.jsonl"
VENUES = ("NeurIPS", "ICLR", "ICML", "EMNLP")

BASELINE = """
import json, sys, time
from sklearn.feature_extraction.text import CountVectorizer
texts = json.load(open(sys.argv[1]))
start = time.process_time()
counts = CountVectorizer(ngram_range=(3, 3), binary=True, min_df=10, token_pattern=r"\\w+").fit_transform(texts)
counts.sum(axis=0)
print(time.process_time() - start)
"""
SEARCH = """
import sys, numpy as np
from sciread.stats.retrieval import places
n = int(sys.argv[1])
queries, candidates = np.random.default_rng(0).standard_normal((2, n, 384), dtype=np.float32)
places(queries, np.arange(n), candidates, np.ones(n, int), np.arange(n))
"""


def prepare(folder: Path, size: int) -> None:
    from sciread.records import Paper
    from sciread.store import papers, schema

    following: dict[str, defaultdict[str, list[str]]] = {}
    for line in ACL.read_text("utf-8").splitlines():
        paper = json.loads(line)
        words = ["", *paper["abstract"].split(), ""]
        pairs = following.setdefault(paper["era"], defaultdict(list))
        for word, after in pairwise(words):
            pairs[word].append(after)
    random, made = Random(0), []
    for number in range(size):
        year = random.randint(2020, 2025)
        pairs, word, words = following["pre-llm" if year < 2023 else "post-llm"], "", []
        while len(words) < 177:  # SciZoom's mean.
            word = random.choice(pairs[word])
            words += [word] * bool(word)
        title, venue = " ".join(words[:8]), random.choice(VENUES)
        made.append(Paper(f"p{number}", title=title, abstract=" ".join(words), venue=venue, year=year))
    with schema.create(folder / "study.db", None) as store:
        papers.add(store, made)
    (folder / "texts.json").write_text(json.dumps([paper.abstract for paper in made]))


def run(*arguments: object) -> tuple[float, float, str]:
    """The CPU seconds, peak megabytes and output of a Python process."""
    with tempfile.TemporaryFile("w+") as out:
        child = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=out)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            sys.exit(child.returncode)
        out.seek(0)
        return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, out.read()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--papers", type=int, default=45_000)
    parser.add_argument("--search", action="store_true", help="also one search among that many vectors")
    parser.add_argument("--prepare", type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.prepare:
        prepare(given.prepare, given.papers)
        return
    began = time.perf_counter()
    with tempfile.TemporaryDirectory() as name:
        # In a child, because a process's peak memory starts at its parent's.
        run("-m", "benchmarks.corpus", "--papers", given.papers, "--prepare", name)
        ours, our_memory, report = run("-m", "sciread", "corpus", Path(name, "study.db"), "--format", "json")
        _, their_memory, printed = run("-c", BASELINE, Path(name, "texts.json"))
    theirs = float(printed)
    print(f"{given.papers:,} abstracts, {len(json.loads(report)['emerging_phrases']):,} emerging trigrams")
    print(
        f"sciread corpus, the whole command  {ours:6.1f} CPU s  {our_memory:6,.0f} MB  (target: under 1,000 MB)"
    )
    print(f"CountVectorizer, the count alone   {theirs:6.1f} CPU s  {their_memory:6,.0f} MB")
    print(f"{theirs / ours:.1f}x as fast (target: at least 1x)")
    if given.search:
        seconds, memory, _ = run("-c", SEARCH, given.papers)
        whole = 4 * given.papers**2 / 2**20
        print(
            f"One search, 384 dimensions         {seconds:6.1f} CPU s  {memory:6,.0f} MB  (target: under 2,000 MB)"
        )
        print(f"The matrix of all similarities would take {whole:,.0f} MB")
    print(f"Run time: {time.perf_counter() - began:.0f} s")


if __name__ == "__main__":
    main()
