"""The annotation screen beside an empty Textual app, both in a 200×50 pseudo-terminal.

Each time runs from the start of the process, or the write of a key, to the arrival of the frame's text.
The empty app shows one line, which a key changes. Usage: python -m benchmarks.screen [--load]
"""

import argparse
import compileall
import random
import sqlite3
import statistics
import sys
import tempfile
import time
from contextlib import nullcontext
from pathlib import Path

import sciread.screens
from benchmarks.terminal import Terminal
from sciread.readers.protocol import read_protocol
from sciread.records.outputs import Output
from sciread.records.papers import Paper
from sciread.records.scores import Score
from sciread.store import outputs, papers, schema, scores
from sciread.text.claims import split_claims

EMPTY_APP = """
from textual.app import App
from textual.widgets import Static

class Empty(App):
    keys = 0

    def compose(self):
        yield Static("key 0.")

    def on_key(self):
        self.keys += 1
        self.query_one(Static).update(f"key {self.keys}.")

Empty().run()
"""
CLAIMS = 10
KEYS = 150


def prose(rng, vocabulary, words):
    sentences = [" ".join(rng.choices(vocabulary, k=20)).capitalize() + "." for _ in range(words // 20)]
    return "\n\n".join(" ".join(sentences[start : start + 6]) for start in range(0, len(sentences), 6))


def build(path, count, source_words, per_paper):
    """A study of invented text, with eight scores an output."""
    rng = random.Random(0)
    vocabulary = ["".join(rng.choices("abcdefghilmnoprstu", k=rng.randint(3, 9))) for _ in range(4000)]
    sources = [prose(rng, vocabulary, source_words) for _ in range(8)]
    texts = [prose(rng, vocabulary, 20 * CLAIMS) for _ in range(50)]
    claims = list(map(split_claims, texts))
    assert {len(each) for each in claims} == {CLAIMS}
    with schema.create(path, read_protocol("support")) as store, store.write():
        for number in range(count // per_paper):
            paper = Paper(f"p{number}", source=f"Paper {number} begins. {sources[number % 8]}")
            written = [
                Output(
                    f"{number}-{n}", paper.key, texts[(number + n) % 50], claims[(number + n) % 50], f"s{n}"
                )
                for n in range(per_paper)
            ]
            papers.add(store, [paper])
            outputs.add(store, written)
            scores.put(store, (Score(o.key, f"metric{m}", rng.random()) for o in written for m in range(8)))
    return path


def compile_package():
    """pip compiles what it installs, Textual included. An editable checkout may never have been."""
    for package in (sciread, sciread.screens, sciread.store):
        compileall.compile_dir(package.__path__[0], quiet=1)


def annotate(study, name):
    return Terminal([sys.executable, "-m", "sciread", "annotate", study, "--as", name])


def empty():
    return Terminal([sys.executable, "-c", EMPTY_APP])


def p95(times):
    return statistics.quantiles(times, n=20)[-1]


def first_frames(small, large):
    times = {"empty": [], small: [], large: []}
    for _ in range(7):
        for which, found in times.items():
            with empty() if which == "empty" else annotate(which, "first") as terminal:
                found.append(
                    terminal.wait_for("key 0." if which == "empty" else "claim 1 of") - terminal.started
                )
    return [statistics.median(found) for found in times.values()]


def bare_commit(connection):
    start = time.perf_counter()
    connection.execute("INSERT INTO t VALUES (1)")
    return time.perf_counter() - start


def answering(study, name, folder):
    """p95 of the empty app's paint, of ours, of our tick, and of one bare commit; and our peak memory."""
    connection = sqlite3.connect(folder / f"bare-{name}.db", isolation_level=None)
    connection.executescript("PRAGMA synchronous = EXTRA; CREATE TABLE t (x)")
    base, paint, tick, commit = [], [], [], []
    with empty() as baseline, annotate(study, name) as ours:
        baseline.wait_for("key 0.")
        ours.wait_for("claim 1 of")
        ours.settle(0.5)
        for number in range(1, KEYS + 1):
            sent = baseline.press("s")
            base.append(baseline.wait_for(f"key {number}.") - sent)
            commit.append(bare_commit(connection))
            sent = ours.press("s")
            paint.append(ours.wait_for(f"claim {number % CLAIMS + 1} of") - sent)
            if number % CLAIMS:  # The last claim's tick is on an output that has left the screen.
                tick.append(ours.wait_for(f"✓{number % CLAIMS:>3}") - sent)
            ours.settle(0.08)
        return p95(base), p95(paint), p95(tick), p95(commit), ours.peak_megabytes


def moving(study, count):
    base, move = [], []
    with empty() as baseline, annotate(study, "mover") as ours:
        baseline.wait_for("key 0.")
        ours.wait_for("claim 1 of")
        for number in range(1, count):
            ours.settle(0.2)
            sent = baseline.press("n")
            base.append(baseline.wait_for(f"key {number}.") - sent)
            sent = ours.press("n")
            move.append(ours.wait_for(f"{number + 1} of {count}") - sent)
        return p95(base), p95(move), ours.peak_megabytes


def compare(what, ours, baseline, target):
    print(
        f"{what:<44}{ours * 1000:7.1f} ms  beside {baseline * 1000:6.1f} ms  {ours / baseline:4.1f}×  (target {target})"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--outputs", type=int, default=100_000, help="the size of the large study")
    parser.add_argument(
        "--load", action="store_true", help="also answer while others write, import and report"
    )
    options = parser.parse_args()
    compile_package()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        small, large = (
            build(folder / "small.db", 100, 400, 4),
            build(folder / "large.db", options.outputs, 400, 4),
        )
        base, few, many = first_frames(small, large)
        compare("First frame, 100 outputs", few, base, "2.5×")
        compare(f"First frame, {options.outputs:,} outputs", many, base, "2.5×")
        base, paint, tick, commit, memory = answering(large, "idle", folder)
        compare("Key to paint, p95", paint, base, "3×")
        compare("Key to tick, p95, beside paint + bare commit", tick, paint + commit, "1×")
        base, move, most = moving(build(folder / "long.db", 60, 14_000, 1), 60)
        compare("Move to a 14,000-word source, p95", move, base, "5×")
        print(f"Peak memory: {max(memory, most):.0f} MB (target 200)")
        if options.load:
            from benchmarks.load import busy_study

            for title, crowd in (("idle", nullcontext()), ("busy", busy_study(small, nice=19))):
                with crowd:
                    before, paint = paint, answering(small, f"team-{title}", folder)[1]
            compare("Key to paint under load, p95, beside idle", paint, before, "3×")


if __name__ == "__main__":
    main()
