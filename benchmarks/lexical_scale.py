"""`sciread score --metrics lexical` on a study and on one ten times as large: time per output, and memory.

Each paper has its own reference of 150 words and four outputs, all made of real sentences.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.metric_data import rows
from sciread.readers.protocol import read_protocol
from sciread.records.outputs import Output
from sciread.records.papers import Paper
from sciread.store import outputs, papers, schema


def build(path, size):
    sentences = [s + "." for row in rows("acl/papers.jsonl") for s in row["abstract"].split(". ")]
    draw = random.Random(0)
    with schema.create(path, read_protocol("support")) as store:
        for start in range(0, size // 4, 500):
            with store.write():
                for number in range(start, min(start + 500, size // 4)):
                    own = draw.sample(sentences, 7)
                    paper = Paper(f"p{number}", reference=(" ".join(own),))
                    texts = [" ".join(draw.sample(own, 3) + draw.sample(sentences, 4)) for _ in range(4)]
                    papers.add(store, [paper])
                    outputs.add(
                        store,
                        [
                            Output(f"{number}-{n}", paper.key, text, (), f"s{n}")
                            for n, text in enumerate(texts)
                        ],
                    )


def score(path, workers):
    """CPU seconds of all the processes, and the megabytes of the largest."""
    command = [
        sys.executable,
        "-m",
        "sciread",
        "score",
        path,
        "--metrics",
        "lexical",
        "--workers",
        str(workers),
    ]
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, "sciread score failed"
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--outputs", type=int, default=20_000, help="the target is stated for 100,000")
    parser.add_argument("--workers", type=int, default=1)
    arguments = parser.parse_args()
    print("outputs  CPU seconds  ms an output  peak MB   (target: no more ms when larger; under 500 MB)")
    with tempfile.TemporaryDirectory() as folder:
        for size in (arguments.outputs // 10, arguments.outputs):
            path = Path(folder, f"{size}.db")
            build(path, size)
            seconds, megabytes = score(path, arguments.workers)
            print(f"{size:7,}  {seconds:11.1f}  {1e3 * seconds / size:12.2f}  {megabytes:7.0f}", flush=True)


if __name__ == "__main__":
    main()
