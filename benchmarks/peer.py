"""sciread beside Potato 2.12.1 on the same 20,000 items, each of six claims and three rating questions.

Potato is timed by ../shared/tools/potato_bench.py in its tuned set-up (a quota of items for each annotator,
no search index), over HTTP on loopback with no browser. sciread is timed in a 200×50 pseudo-terminal, up to
the arrival of the frame. Potato is installed into .tools/potato unless --python names an environment with it.

The import is also timed on a tenth of the items and, with --baseline, in turn with another checkout of sciread.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path

from benchmarks.scale import command
from benchmarks.screen import annotate, compile_package

ROOT = Path(__file__).resolve().parents[1]
CYCLES, RUNS = 50, 3
RUBRIC = ("coherence", "relevance", "fluency")


def potato_python():
    folder = ROOT / ".tools" / "potato"
    if not (folder / "bin" / "potato").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([folder / "bin" / "pip", "install", "-q", "potato-annotation==2.12.1"], check=True)
    return folder / "bin" / "python"


def potato(python, folder, items):
    """Medians over the runs: seconds to the first item, seconds to save and get the next, and megabytes."""
    options = f"--items {items} --runs {RUNS} --cycles {CYCLES} --quota 200 --no-search".split()
    script = ROOT.parent / "shared" / "tools" / "potato_bench.py"
    printed = subprocess.run(
        [python, script, *options], cwd=folder, check=True, stdout=subprocess.PIPE
    ).stdout
    runs = [json.loads(line) for line in printed.splitlines()]
    return medians((r["first_item_s"], r["save_next_ms"]["median"] / 1000, r["peak_rss_mb"]) for r in runs)


def medians(runs):
    return [statistics.median(column) for column in zip(*runs, strict=True)]


def ours(study, name, items):
    """The last answer brings the next item before its own tick, so saving is timed on the answer before it."""
    shown, saved = [], []
    with annotate(study, name) as app:
        first = app.wait_for("claim 1 of") - app.started
        for number in range(1, CYCLES + 1):
            for key in "spuspu3":
                app.settle(0.03)
                app.press(key)
            app.settle(0.05)
            sent = app.press("4")
            saved.append(app.wait_for("4 ✓") - sent)
            app.settle(0.05)
            sent = app.press("5")
            shown.append(app.wait_for(f"{number + 1} of {items:,}") - sent)
        return first, statistics.median(shown), statistics.median(saved), app.peak_megabytes


def import_times(folder, items, count, baseline):
    """By title, the median seconds and megabytes of an import. The last one leaves s.db."""
    with (folder / items).open() as file, (folder / "tenth.jsonl").open("w") as tenth:
        tenth.writelines(islice(file, count // 10))
    imports = {"the baseline": (items, baseline)} if baseline else {}
    imports |= {"a tenth": ("tenth.jsonl", None), "all items": (items, None)}
    runs = {title: [] for title in imports}
    for _ in range(RUNS):
        for title, (file, checkout) in imports.items():
            (folder / "s.db").unlink(missing_ok=True)
            line = f"import outputs s.db {file} --map output=summary --protocol p.yaml"
            runs[title].append(command(folder, line, checkout))
    return {title: medians(measured) for title, measured in runs.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=20_000)
    parser.add_argument("--python", help="the python of an environment that has Potato")
    parser.add_argument("--baseline", type=Path, help="a checkout of sciread whose import is timed too")
    options = parser.parse_args()
    compile_package()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        its_first, its_next, its_memory = potato(options.python or potato_python(), folder, options.items)
        support = {"name": "support", "unit": "claim", "options": ["Unsupported", "Partial", "Supported"]}
        questions = [
            support,
            *({"name": each, "unit": "output", "options": [1, 2, 3, 4, 5]} for each in RUBRIC),
        ]
        (folder / "p.yaml").write_text(
            json.dumps({"questions": [{**q, "prompt": q["name"]} for q in questions]})
        )
        items = f"bench_work/{options.items}/items.jsonl"
        imports = import_times(folder, items, options.items, options.baseline and options.baseline.resolve())
        importing, _ = imports["all items"]
        first, shown, saved, memory = medians(
            ours(folder / "s.db", f"a{n}", options.items) for n in range(RUNS)
        )
    for title, mine, theirs, unit, target in (
        ("First item, existing study", first, its_first, "s", 10),
        ("First item, with the import", first + importing, its_first, "s", 10),
        ("Show the next item", shown * 1000, its_next * 1000, "ms", 5),
        ("Save: key to tick", saved * 1000, its_next * 1000, "ms", 5),
        ("Peak memory", memory, its_memory, "MB", 4),
    ):
        both = f"{mine:8.2f} {unit:<2} beside {theirs:8.2f} {unit:<2}"
        print(f"{title:<30}{both} {theirs / mine:5.1f}×  (target {target}×)")
    for title, (seconds, megabytes) in imports.items():
        print(f"Import, {title:<22}{seconds:8.2f} s, {megabytes:4.0f} MB   {seconds / importing:5.2f}×")


if __name__ == "__main__":
    main()
