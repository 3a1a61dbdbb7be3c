"""The time and memory of `release`, beside the HTML report alone, for two shapes of study at two sizes.

One has many labels on short texts, and the other long papers with few. Every run is the real command in a process
of its own.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks import report, scale

COMMANDS = {
    "report": "report study.db -o report.html",
    "release": "release study.db out",
    "--no-sources": "release study.db bare --no-sources",
}


def many_labels(folder, size):
    return f"{size:,} outputs, {report.write(folder / 'study.db', size, size):,} labels"


def long_papers(folder, size):
    scale.write_files(folder, size)
    for kind in ("papers", "outputs", "labels"):
        protocol = " --protocol support" * (kind == "outputs")
        scale.command(folder, f"import {kind} study.db {kind}.jsonl{protocol}")
    return f"{size:,} papers of 12,000 words"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--outputs", type=int, default=8_000, help="of the study that is all labelled")
    parser.add_argument("--papers", type=int, default=1_500, help="of the study of long papers")
    arguments = parser.parse_args()
    print(f"{'Seconds and peak MB':36}" + "".join(f"{name:>16}" for name in COMMANDS))
    for make, largest in ((many_labels, arguments.outputs), (long_papers, arguments.papers)):
        for size in (largest // 10, largest):
            with tempfile.TemporaryDirectory() as folder:
                title = make(Path(folder), size)
                results = (scale.command(Path(folder), line) for line in COMMANDS.values())
                print(f"{title:36}" + "".join(f"{s:8.1f} s {mb:5.0f}" for s, mb in results), flush=True)


if __name__ == "__main__":
    main()
