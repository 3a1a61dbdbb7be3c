"""`import` and `export` on a study and on one ten times its size, beside `sqlite-utils insert`.

    python -m benchmarks.files [--papers 3000]

A paper has 12,000 words and three outputs of 150, each with five labels and two scores. Each command is a
process of its own. Times are its processor seconds, start-up included, and memory is its peak resident size.
The baseline puts the same rows into one table and reads them out again, with no checks, claims or indexes.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

KINDS = ("papers", "outputs", "labels", "scores")
TARGET_MB = 500


def write_files(folder, size):
    chance = random.Random(0)
    words = ["".join(chance.choices("etaoinshrdlucmfw", k=chance.randint(2, 9))) for _ in range(5000)]
    sentences = [f"We {' '.join(chance.choices(words, k=12))} by {n / 10}±0.1." for n in range(5000)]

    def text(length):
        return " ".join(chance.choices(sentences, k=length // 15))

    outputs = [(f"p{n}-{system}", f"p{n}", system) for n in range(size) for system in "abc"]
    rows = {
        "papers": (
            {"id": f"p{n}", "title": text(15), "abstract": text(180), "source": text(12_000), "year": 2024}
            for n in range(size)
        ),
        "outputs": ({"id": i, "paper": p, "system": s, "output": text(150)} for i, p, s in outputs),
        "labels": (
            {"output": i, "claim": claim, "annotator": "ana", "question": "support", "value": "Partial"}
            for i, _, _ in outputs
            for claim in range(1, 6)
        ),
        "scores": ({"output": i, "metric": m, "value": chance.random()} for i, _, _ in outputs for m in "xy"),
    }
    for kind in KINDS:
        with (folder / f"{kind}.jsonl").open("w") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows[kind])


def run(folder, *command):
    """Processor seconds and megabytes."""
    with tempfile.TemporaryFile() as told:
        process = subprocess.Popen(
            [sys.executable, "-m", *command], cwd=folder, stdout=subprocess.DEVNULL, stderr=told
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            told.seek(0)
            sys.exit(told.read().decode())
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def measure(size, baseline):
    ours, theirs = {}, {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_files(folder, size)
        for kind in KINDS:
            file = f"{kind}.jsonl"
            ours[f"import {kind}"] = run(folder, "sciread", "import", kind, "study.db", file)
            ours[f"export {kind}"] = run(folder, "sciread", "export", kind, "study.db")
            if baseline:
                theirs[f"import {kind}"] = run(
                    folder, "sqlite_utils", "insert", "plain.db", kind, file, "--nl"
                )
                theirs[f"export {kind}"] = run(folder, "sqlite_utils", "rows", "plain.db", kind, "--nl")
                (folder / "plain.db").unlink()
    return ours, theirs


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--papers", type=int, default=3000, help="of the larger study; 45000 needs 12 GB of disk"
    )
    size = parser.parse_args().papers
    small, _ = measure(size // 10, baseline=False)
    large, baseline = measure(size, baseline=True)
    print(f"{'Papers':15}{size // 10:>16,}{size:>16,}  growth    sqlite-utils   ratio")
    for step, (seconds, megabytes) in large.items():
        print(
            f"{step:15}{small[step][0]:7.1f} s{small[step][1]:4.0f} MB{seconds:7.1f} s{megabytes:4.0f} MB"
            f"{seconds / small[step][0]:7.1f}x{baseline[step][0]:7.1f} s{baseline[step][1]:4.0f} MB"
            f"{seconds / baseline[step][0]:7.1f}x"
        )
    peak = max(megabytes for step, (_, megabytes) in large.items() if step.startswith("import"))
    print(f"Targets: growth of about 10x at most, and an import under {TARGET_MB} MB (peak: {peak:.0f} MB).")


if __name__ == "__main__":
    main()
