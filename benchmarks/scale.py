"""Each step of a study the size of SciZoom's, beside the same on a tenth of it.

45,000 invented papers of 12,000 words have an abstract, contributions and a TL;DR each. Every step is the
real command in a process of its own. The full size needs 12 GB of disk.
"""

import argparse
import json
import random
import tempfile
import time
from itertools import accumulate
from pathlib import Path

from benchmarks.resources import resources_of
from benchmarks.screen import annotate, compile_package

CLAIMS = {"abstract": 8, "contributions": 3, "tldr": 1}
LABELLED = 0.01
"""The share of papers that two people label."""


def write_files(folder, count):
    rng = random.Random(0)
    words = ["".join(rng.choices("etaoinshrdlucmfp", k=rng.randint(2, 9))) for _ in range(20_000)]
    zipf = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))

    def sentence():
        chosen = rng.choices(words, cum_weights=zipf, k=20)
        if rng.random() < 0.2:
            chosen[rng.randrange(1, 19)] = f"{rng.uniform(0, 100):.1f}"
        return " ".join(chosen).capitalize() + "."

    def reworded(sentences, number):
        chosen = [text.split() for text in rng.sample(sentences, number)]
        return [
            " ".join([*text[:8], *rng.choices(words, cum_weights=zipf, k=4), *text[12:]]) for text in chosen
        ]

    pool = [sentence() for _ in range(30_000)]
    files = {kind: (folder / f"{kind}.jsonl").open("w") for kind in ("papers", "outputs", "labels")}

    def put(kind, **row):
        print(json.dumps(row), file=files[kind])

    for number in range(count):
        body, paper = rng.sample(pool, 600), f"p{number}"
        source = "\n\n".join(" ".join(body[start : start + 6]) for start in range(0, 600, 6))
        abstract, tldr = " ".join(reworded(body, 8)), reworded(body, 1)[0]
        put(
            "papers", id=paper, title=f"Paper ({number})", abstract=abstract, tldr=tldr,
            contributions=reworded(body, 3), source=source,
        )  # fmt: skip
        for task, claims in CLAIMS.items():
            name, system = f"{paper}-{task}", f"s{number % 3}"
            put("outputs", id=name, paper=paper, task=task, system=system, output=reworded(body, claims))
            for claim in range(1, claims + 1) if number < count * LABELLED else ():
                for annotator in ("first", "second"):
                    value = rng.choices(["Supported", "Partial", "Unsupported"], [8, 1, 1])[0]
                    put(
                        "labels",
                        output=name,
                        claim=claim,
                        annotator=annotator,
                        question="support",
                        value=value,
                    )
    for file in files.values():
        file.close()


def command(folder, line, checkout=None):
    """The seconds that a command takes, and the peak megabytes of its largest process."""
    start = time.perf_counter()
    usage = resources_of(folder, line.split(), checkout)
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def on_screen(study, count):
    with annotate(study, "reader") as app:
        yield "annotate: first frame", (app.wait_for("claim 1 of") - app.started, app.peak_megabytes)
        for title, opening, keys, sign in (
            ("annotate: search the source", "/", "e", "match 1 of"),
            ("annotate: search all outputs", "\ro", f"({count - 1})", " 3 shown"),
        ):
            app.settle(0.5)
            app.press(opening)
            app.settle(0.5)
            sent = app.press(keys)
            yield title, (app.wait_for(sign) - sent, app.peak_megabytes)


def steps(folder, count):
    def run(title, line):
        return title, command(folder, line)

    yield run("import papers", "import papers s.db papers.jsonl")
    (folder / "papers.jsonl").unlink()
    yield run("import outputs", "import outputs s.db outputs.jsonl --protocol support")
    yield run("import labels", "import labels s.db labels.jsonl")
    yield run("score", "score s.db")
    yield run("flag", "flag s.db")
    yield from on_screen(folder / "s.db", count)
    yield run("status", "status s.db")
    yield run("report", "report s.db")
    yield run("assign 2% of papers", f"assign s.db --annotators first,second --sample {count // 50}")
    yield run("pack", "pack s.db --for first -o pack.db")
    for kind in ("papers", "outputs", "scores", "flags"):
        yield run(f"export {kind}", f"export {kind} s.db -o out.jsonl")
        (folder / "out.jsonl").unlink()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--papers", type=int, default=45_000)
    size = parser.parse_args().papers
    compile_package()
    tenth = {}
    for count in (size // 10, size):
        print(f"\n{count:,} papers, {count * len(CLAIMS):,} outputs")
        with tempfile.TemporaryDirectory() as name:
            write_files(Path(name), count)
            for title, (seconds, megabytes) in steps(Path(name), count):
                line = f"{title:<30}{seconds:9.2f} s{megabytes:7.0f} MB"
                if title in tenth:
                    longer, larger = seconds / tenth[title][0], megabytes / tenth[title][1]
                    line += f"   time {longer:4.1f}×, memory {larger:3.1f}× the tenth's"
                tenth[title] = seconds, megabytes
                print(line, flush=True)


if __name__ == "__main__":
    main()
