"""The annotation screen beside an empty Textual app, both in a 200×50 pseudo-terminal.

Each time runs from the start of the process, or the write of a key, to the arrival of the frame's text.
The empty app shows one line, which a key changes. Usage: python -m benchmarks.screen [--load]

With --baseline FOLDER, the screen is set beside that of another checkout instead, on plain prose and on chat text.
With --units, a key on a pair and on a key point is set beside one on a claim.
"""

import argparse
import compileall
import random
import re
import shutil
import sqlite3
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from pathlib import Path

import sciread.screens
from benchmarks.resources import resources_of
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
CHECKOUT = Path(__file__).resolve().parents[1]
CLAIMS = 10
KEYS = 150


def prose(rng, vocabulary, words):
    sentences = [" ".join(rng.choices(vocabulary, k=20)).capitalize() + "." for _ in range(words // 20)]
    return "\n\n".join(" ".join(sentences[start : start + 6]) for start in range(0, len(sentences), 6))


def chat_text(rng, vocabulary, words):
    """Markdown with headings, labels, emphasis, links, formulas, lists and tables, and a list of references."""

    def some(count):
        return " ".join(rng.choices(vocabulary, k=count))

    def sentence():
        marked = rng.choice(
            [
                f"**{some(2)}**",
                f"*{some(2)}*",
                f"[{some(2)}](https://example.org/{some(1)})",
                f"$\\alpha_{rng.randrange(99)} \\le \\frac{{x}}{{{rng.randrange(99)}}}$",
            ]
        )
        return f"The {some(6)} is {marked} {some(8)} [{rng.randint(1, 3)}]."

    def section():
        return [
            f"## {some(2).title()}",
            f"**{some(1).title()}:** {sentence()} {sentence()} {sentence()}",
            f"We {some(2)} by:",
            f"- {some(12)} [2];\n- {some(12)}.",
            "| Method | Score |\n|---|---|\n"
            + "\n".join(f"| {some(2)} | {rng.random():.2f} |" for _ in range(2)),
        ]

    entries = [f"[{number}] {some(8).title()} (2020)." for number in (1, 2, 3)]
    return "\n\n".join(
        [*(part for _ in range(words // 100) for part in section()), "## References", *entries]
    )


def build(path, count, source_words, per_paper, write=prose, output_words=20 * CLAIMS, protocol="support"):
    """A study of invented text, with eight scores an output."""
    rng = random.Random(0)
    vocabulary = ["".join(rng.choices("abcdefghilmnoprstu", k=rng.randint(3, 9))) for _ in range(4000)]
    sources = [write(rng, vocabulary, source_words) for _ in range(8)]
    texts = [write(rng, vocabulary, output_words) for _ in range(50)]
    claims = list(map(split_claims, texts))
    assert write is not prose or {len(each) for each in claims} == {CLAIMS}
    with schema.create(path, read_protocol(protocol)) as store, store.write():
        for number in range(count // per_paper):
            paper = Paper(f"p{number}", source=f"Paper {number} begins.\n\n{sources[number % 8]}")
            if (
                protocol == "coverage"
            ):  # Sentences of other outputs, so that some have a passage and some do not.
                some = [(texts[n % 50], claims[n % 50][n % CLAIMS]) for n in range(number, number + CLAIMS)]
                paper = replace(paper, points=tuple(text[slice(*span)] for text, span in some))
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


def annotate(study, name, checkout=CHECKOUT):
    command = [sys.executable, "-P", "-m", "sciread", "annotate", study, "--as", name]
    return Terminal(command, environment={"PYTHONPATH": str(checkout)})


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


def in_turn(study, checkouts, count):
    """For each checkout, the times of its first frames, of its answers and of its moves. They take turns."""
    copies = [shutil.copy(study, study.with_suffix(f".{number}.db")) for number in range(len(checkouts))]
    times = [{"First frame": [], "Key to paint": [], "Move to the next output": []} for _ in checkouts]
    for _ in range(5):
        for copy, checkout, found in zip(copies, checkouts, times, strict=True):
            with annotate(copy, "ana", checkout) as terminal:
                found["First frame"].append(terminal.wait_for("claim 1 of") - terminal.started)
    with ExitStack() as stack:
        terminals = [
            stack.enter_context(annotate(c, "ana", at)) for c, at in zip(copies, checkouts, strict=True)
        ]
        for terminal in terminals:
            terminal.wait_for("evidence 1 of")
        time.sleep(5)
        for number in range(2, count + 1):
            for terminal, found in zip(terminals, times, strict=True):
                sent = terminal.press("n")
                found["Move to the next output"].append(terminal.wait_for(f"{number} of {count}") - sent)
                for claim in range(2, CLAIMS + 1):  # The first of these come while it reads ahead.
                    terminal.settle(0.08)
                    sent = terminal.press("s")
                    found["Key to paint"].append(terminal.wait_for(f"claim {claim} of") - sent)
                terminal.settle(0.1)
        print(
            f"Peak memory: {terminals[0].peak_megabytes:.0f} MB beside {terminals[1].peak_megabytes:.0f} MB"
        )
    return times


def in_format_of(checkout, study):
    """The same rows in a study that another checkout has written, and so can open. This one migrates its copy."""
    older = study.with_stem(f"{study.stem}-older")
    for kind in ("papers", "outputs", "scores"):
        resources_of(study.parent, ["export", kind, study, "-o", f"{study.stem}-{kind}.jsonl"])
        protocol = ["--protocol", "support"] if kind == "outputs" else []
        resources_of(study.parent, ["import", kind, older, f"{study.stem}-{kind}.jsonl", *protocol], checkout)
    return older


def beside_baseline(folder, baseline, count):
    compileall.compile_dir(baseline, quiet=2, rx=re.compile(r"\.venv"))
    for kind, write, words in (("plain prose", prose, 20 * CLAIMS), ("chat text", chat_text, 600)):
        study = build(folder / f"{write.__name__}.db", count, 14_000, 1, write, words)
        ours, theirs = in_turn(in_format_of(baseline, study), [CHECKOUT, baseline], count)
        for what in ours:
            is_start = what == "First frame"
            for name, statistic in [("median", statistics.median), *[("p95", p95)] * (not is_start)]:
                target = "none" if is_start else "1.25×"
                compare(f"{what}, {kind}, {name}", statistic(ours[what]), statistic(theirs[what]), target)


def beside_claims(folder):
    """Answers in a study of each kind, in turn. Every key on a pair also shows two new texts."""
    # The key of an answer, and what the frame after so many answers has.
    studies = {
        "support": ("s", lambda done: f"claim {done + 1} of"),
        "coverage": ("3", lambda done: f"point {done % CLAIMS + 1} of"),
        "preference": ("1", lambda done: f" {done + 1} of "),
    }
    for kind, write, words in (("plain prose", prose, 20 * CLAIMS), ("chat text", chat_text, 600)):
        times = {name: [] for name in studies}
        with ExitStack() as stack:
            terminals = {}
            for name in studies:
                study = build(folder / f"{name}-{write.__name__}.db", 200, 4000, 4, write, words, name)
                terminals[name] = stack.enter_context(annotate(study, "ana"))
                terminals[name].wait_for("? Help")
            time.sleep(5)
            for done in range(1, KEYS + 1):
                for name, (key, frame) in studies.items():
                    terminals[name].settle(0.08)
                    is_move = name == "support" and not done % CLAIMS  # So all three change outputs as often.
                    sent = terminals[name].press("n" if is_move else key)
                    wanted = frame(done % CLAIMS if name == "support" else done)
                    times[name].append(terminals[name].wait_for(wanted) - sent)
        for name in ("coverage", "preference"):
            for title, statistic in (("median", statistics.median), ("p95", p95)):
                compare(
                    f"Key to paint, {name}, {kind}, {title}",
                    statistic(times[name]),
                    statistic(times["support"]),
                    "1.25×",
                )


def compare(what, ours, baseline, target):
    print(
        f"{what:<46}{ours * 1000:7.1f} ms  beside {baseline * 1000:6.1f} ms  {ours / baseline:5.2f}×  (target {target})"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--outputs", type=int, default=100_000, help="the size of the large study")
    parser.add_argument(
        "--load", action="store_true", help="also answer while others write, import and report"
    )
    parser.add_argument("--baseline", type=Path, help="a checkout to set beside this one")
    parser.add_argument("--moves", type=int, default=60, help="how many outputs to go through beside it")
    parser.add_argument("--units", action="store_true", help="set pairs and key points beside claims")
    options = parser.parse_args()
    compile_package()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if options.units:
            beside_claims(folder)
            return
        if options.baseline:
            beside_baseline(folder, options.baseline.resolve(), options.moves + 1)
            return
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
