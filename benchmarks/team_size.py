"""The team's commands for a team and for one ten times its size: none should cost more than ten times as much.

    python -m benchmarks.team_size [--people 200] [--papers 2000] [--runs 3]

The study is the same for both, with three outputs a paper. Times are processor seconds in this process, so
start-up is left out, and the best of the interleaved runs.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.team import build_study
from sciread.records.labels import Label
from sciread.store import labels, team
from sciread.workflows.reporting.report import build_report
from sciread.workflows.study import connect
from sciread.workflows.team.assign import assign
from sciread.workflows.team.pack import pack
from sciread.workflows.team.status import status


def _answer_half(study: Path) -> None:
    """Have everyone label those of their outputs that are in one half of the study."""
    rng = random.Random(0)
    with connect(study) as store:
        work = team.assignments(store)
        keys = sorted({key for own in work.values() for key in own})
        half = set(keys[::2])
        labels.restore(
            store,
            (
                Label(key, claim, name, "support", rng.choice(["Supported", "Unsupported"]), kind=own[key])
                for name, own in work.items()
                for key in own.keys() & half
                for claim in range(1, 6)
            ),
        )


def _steps(folder: Path, people: int, papers: int) -> Iterator[tuple[str, Callable[[], object]]]:
    study, checks = folder / "study.db", folder / "checks.csv"
    build_study(study, papers)
    checks.write_text("output,claim,value\n" + "".join(f"p{n}-a,1,Supported\n" for n in range(10)))
    names = [f"a{number}" for number in range(people)]
    changed_team = names[people // 10 :] + [f"b{number}" for number in range(people // 10)]
    yield "assign", lambda: assign(study, {"annotators": names})
    yield "  --overlap 3", lambda: assign(study, {"overlap": 3})
    yield "  --overlap 5", lambda: assign(study, {"overlap": 5})
    yield "  --overlap 3 --share 10%", lambda: assign(study, {"overlap": 3, "share": 0.1})
    yield "  --stratify venue", lambda: assign(study, {"overlap": 2, "share": 1.0, "stratify": "venue"})
    yield "  --checks", lambda: assign(study, {}, items={"checks": checks})
    _answer_half(study)
    yield "  a tenth of the team new", lambda: assign(study, {"annotators": changed_team})
    yield "status", lambda: status(study)
    yield "pack", lambda: pack(study, names[-1], folder / "pack.db")
    yield "report", lambda: build_report(study)


def _measure(people: int, papers: int) -> dict[str, float]:
    seconds = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, step in _steps(Path(folder), people, papers):
            start = time.process_time()
            step()
            seconds[name] = time.process_time() - start
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=200, help="of the larger team")
    parser.add_argument("--papers", type=int, default=2000)
    parser.add_argument("--runs", type=int, default=3)
    given = parser.parse_args()
    sizes = given.people // 10, given.people
    runs = [[_measure(people, given.papers) for people in sizes] for _ in range(given.runs)]
    small, large = (
        {name: min(run[name] for run in same) for name in same[0]} for same in zip(*runs, strict=True)
    )
    print(f"{'People':26}{sizes[0]:>9,}{sizes[1]:>9,}   growth (target: at most 10)")
    for name in large:
        print(f"{name:26}{small[name]:8.2f}s{large[name]:8.2f}s{large[name] / small[name]:9.1f}")


if __name__ == "__main__":
    main()
