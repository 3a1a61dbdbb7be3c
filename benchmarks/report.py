"""How the report's time and memory grow, each study beside one a tenth of its size.

Every run is a new process that reads a study file, computes the report and renders it. Imports are not timed.
"""

import argparse
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.simulated import SYSTEMS, as_study, draw
from sciread.reports.renderers import render
from sciread.workflows.reporting.report import ALL_SECTIONS, ReportOptions, build_report

METRICS, FEW_LABELLED = 8, 200
REPORTS = {
    "default": (ReportOptions(), "markdown"),
    "everything": (ReportOptions(ALL_SECTIONS), "json"),
    "baseline": (ReportOptions(("baseline",), baseline=SYSTEMS[0], paper_rows=False), "markdown"),
}
"""The last is what the results screen computes first when it is given a baseline."""


def write(path, outputs, labelled):
    drawn = draw(np.random.default_rng(0), outputs // len(SYSTEMS), 0.9, metrics=METRICS)
    as_study(path, drawn, labelled)
    return drawn.codes[drawn.output < labelled].size


def measure(path, options, format):
    start = time.process_time()
    render(build_report(path, options), format)
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--labelled", type=int, default=22_000, help="outputs of the study that is all labelled"
    )
    parser.add_argument("--scored", type=int, default=135_000, help="outputs of the study with few labels")
    arguments = parser.parse_args()
    cases = [
        [(size, size) for size in (arguments.labelled // 10, arguments.labelled)],
        [(size, FEW_LABELLED) for size in (arguments.scored // 10, arguments.scored)],
    ]
    print(f"{METRICS} scores an output. Target: at most 12x the time for ten times the size, under 1,000 MB.")
    print("outputs   labels  report       CPU s     MB  ratio")
    with (
        TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh,
    ):
        for case in cases:
            smaller = {}
            for outputs, labelled in case:
                path = Path(folder, f"{outputs}-{labelled}.db")
                labels = fresh.submit(write, path, outputs, labelled).result()
                for name, report in REPORTS.items():
                    seconds, megabytes = fresh.submit(measure, path, *report).result()
                    ratio = f"{seconds / smaller[name]:5.1f}x" if name in smaller else ""
                    print(
                        f"{outputs:7,} {labels:8,}  {name:10} {seconds:7.2f} {megabytes:6.0f} {ratio}",
                        flush=True,
                    )
                    smaller[name] = seconds


if __name__ == "__main__":
    main()
