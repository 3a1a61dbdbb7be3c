"""Run every benchmark, one after another, or only those named: python -m benchmarks [NAME ...]

Leave the machine idle meanwhile. A benchmark that fails does not stop the others.
"""

import argparse
import subprocess
import sys

RUNS = (
    "screen",
    "screen --load",
    "peer",
    "rouge",
    "intervals",
    "report",
    "files",
    "release",
    "team",
    "team_size",
    "load",
    "papers",
    "parser_growth",
    "claim_sample --size 0",
    "corpus",
    "corpus --full-text",
    "corpus --coherence",
    "lexical_scale --outputs 100000",
    "model_metrics",
    "flag_speed --models",
    "scale",
    "planted_errors",
    "flag_accuracy --models",
    "flag_weights",
    "flag_markup",
    "metric_accuracy --whole",
    "metric_accuracy",
    "sample",
    "coverage",
    "bleu_coverage",
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    known = list(dict.fromkeys(run.split()[0] for run in RUNS))
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    names = parser.parse_args().names or known
    if unknown := [name for name in names if name not in known]:
        parser.error(f"no benchmark is called {', '.join(unknown)}")
    failed = []
    for run in RUNS:
        if run.split()[0] in names:
            print(f"\n$ python -m benchmarks.{run}", flush=True)
            if subprocess.run([sys.executable, "-m", *f"benchmarks.{run}".split()]).returncode:
                failed.append(run)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
