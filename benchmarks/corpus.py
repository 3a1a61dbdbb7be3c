"""`sciread corpus` against scikit-learn's CountVectorizer, and its memory with full texts and embeddings.

    python -m benchmarks.corpus [--papers 45000] [--full-text | --coherence]

The abstracts are made of the real ones in ../shared/data/acl: a random walk over their word pairs, which has
more different trigrams than repeating them would. Each side runs in a process of its own.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, pairwise
from pathlib import Path
from random import Random

from sciread.records.papers import Paper

ACL = Path(__file__).resolve().parents[2] / "shared/data/acl/papers.jsonl"
VENUES = ("NeurIPS", "ICLR", "ICML", "EMNLP")
ABSTRACT_WORDS, SOURCE_WORDS, TLDR_WORDS = 177, 12_000, 20  # SciZoom's means.
REALLY_EMBEDDED = 200

BASELINE = """
import json, sys, time
from sklearn.feature_extraction.text import CountVectorizer
texts = [json.loads(line) for line in open(sys.argv[1])]
start = time.process_time()
counts = CountVectorizer(ngram_range=(3, 3), binary=True, min_df=10, token_pattern=r"\\w+").fit_transform(texts)
counts.sum(axis=0)
print(time.process_time() - start)
"""


def invented(size: int) -> Iterator[Paper]:
    following: dict[str, defaultdict[str, list[str]]] = {}
    for line in ACL.read_text("utf-8").splitlines():
        paper = json.loads(line)
        pairs = following.setdefault(paper["era"], defaultdict(list))
        for word, after in pairwise(["", *paper["abstract"].split(), ""]):
            pairs[word].append(after)
    random = Random(0)
    for number in range(size):
        year = random.randint(2020, 2025)
        pairs, word, words = following["pre-llm" if year < 2023 else "post-llm"], "", list[str]()
        while len(words) < ABSTRACT_WORDS:
            word = random.choice(pairs[word])
            words += [word] * bool(word)
        title, venue = " ".join(words[:8]), random.choice(VENUES)
        yield Paper(f"p{number}", title=title, abstract=" ".join(words), venue=venue, year=year)


def random_vectors(texts: list[str], seed: int) -> dict[str, bytes]:
    """Cache entries that stand in for hours of embedding. They cost the search as much as real ones."""
    import numpy as np

    from sciread.workflows.reporting.embedding import digest_of

    vectors = np.random.default_rng(seed).standard_normal((len(texts), 384))
    rows = np.column_stack([vectors / np.linalg.norm(vectors, axis=1)[:, None], np.ones(len(texts))])
    return {digest_of(text): row.tobytes() for text, row in zip(texts, rows.astype("<f4"), strict=True)}


def prepare(folder: Path, given: argparse.Namespace) -> None:
    from sciread.models.embedder import MINILM
    from sciread.store import embeddings, papers, schema

    remaining, done = invented(given.papers), 0
    with schema.create(folder / "study.db", None) as store, (folder / "texts.jsonl").open("w") as texts:
        while page := list(islice(remaining, 1000)):
            texts.writelines(json.dumps(paper.abstract) + "\n" for paper in page)
            if given.full_text:
                abstracts, random = [paper.abstract for paper in page], Random(done)
                parts = round(SOURCE_WORDS / ABSTRACT_WORDS)
                page = [replace(p, source="\n\n".join(random.choices(abstracts, k=parts))) for p in page]
            if given.coherence:
                page = [replace(p, tldr=" ".join(p.abstract.split()[-TLDR_WORDS:])) for p in page]
                cached = [text for paper in page for text in (paper.abstract, paper.tldr)]
                embeddings.put(store, MINILM, random_vectors(cached[0 if done else REALLY_EMBEDDED :], done))
            papers.add(store, page)
            done += len(page)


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


def measure(folder: Path, given: argparse.Namespace) -> None:
    study, more = folder / "study.db", ["--coherence"] * given.coherence
    ours, memory, report = run("-m", "sciread", "corpus", study, "--format", "json", *more)
    lists, limit = json.loads(report), 2000 if given.coherence else 1000
    print(
        f"{given.papers:,} papers in {study.stat().st_size / 2**20:,.0f} MB: "
        f"{len(lists['emerging_phrases']):,} emerging trigrams, {len(lists['retrieval']) // 4} searches"
    )
    print(
        f"sciread corpus, the whole command {ours:6.1f} CPU s {memory:6,.0f} MB (target: under {limit:,} MB)"
    )
    if given.coherence:
        print(f"One matrix of all similarities would take {4 * given.papers**2 / 2**20:,.0f} MB")
    elif not given.full_text:
        _, memory, seconds = run("-c", BASELINE, folder / "texts.jsonl")
        print(f"CountVectorizer, the count alone  {float(seconds):6.1f} CPU s {memory:6,.0f} MB")
        print(f"{float(seconds) / ours:.1f}x as fast (target: at least 1x)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--papers", type=int, default=45_000)
    parser.add_argument("--full-text", action="store_true", help="give each paper 12,000 words: 4 GB of disk")
    parser.add_argument("--coherence", action="store_true", help="give each a TL;DR, load MiniLM and search")
    parser.add_argument("--prepare", type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.prepare:
        prepare(given.prepare, given)
        return
    with tempfile.TemporaryDirectory() as name:
        # In a child, because a process's peak memory starts at its parent's.
        run("-m", "benchmarks.corpus", *sys.argv[1:], "--prepare", name)
        measure(Path(name), given)


if __name__ == "__main__":
    main()
