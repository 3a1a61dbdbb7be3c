"""The team's commands on a study and on one ten times its size: none should cost more than ten times as much.

    python -m benchmarks.team [--papers 15000]

Times are processor seconds in this process, so start-up is left out, and the best of three interleaved runs.
`backup`, a plain copy, is the baseline.
"""

import argparse
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from sciread.readers.protocol import read_protocol
from sciread.records.labels import Label
from sciread.records.outputs import Output, Span
from sciread.records.papers import Paper
from sciread.records.scores import Score
from sciread.store import labels, outputs, papers, schema, scores
from sciread.workflows.check import back_up, check
from sciread.workflows.study import connect
from sciread.workflows.team.assign import assign
from sciread.workflows.team.merge import merge
from sciread.workflows.team.pack import pack
from sciread.workflows.team.status import status

_SENTENCE = "Removing half of the experts costs little accuracy on three benchmarks. "
_CLAIMS = tuple(Span(n * len(_SENTENCE), (n + 1) * len(_SENTENCE) - 1) for n in range(5))
_TEAM = ["ana", "ben", "cat", "dev", "eli"]


def build_study(path: Path, size: int) -> None:
    with schema.create(path, read_protocol("support")) as store, store.write():
        for number in range(size):
            paper = Paper(f"p{number}", abstract=f"{number} " + _SENTENCE * 15, venue=f"v{number % 4}")
            own = [
                Output(f"p{number}-{system}", paper.key, _SENTENCE * 5, _CLAIMS, system) for system in "abc"
            ]
            papers.add(store, [paper])
            outputs.add(store, own)
            scores.put(
                store, [Score(output.key, metric, 0.5) for output in own for metric in ("rouge1", "bleu")]
            )


def _answer(path: Path, name: str) -> None:
    """Label one output in five."""
    with connect(path) as store:
        keys = [heading.key for heading in outputs.headers(store)][::5]
        labels.restore(
            store, (Label(key, n, name, "support", "Supported") for key in keys for n in range(1, 6))
        )


def _steps(folder: Path, size: int) -> Iterator[tuple[str, Callable[[], object]]]:
    study, packed = folder / "study.db", folder / "ana.db"
    build_study(study, size)
    yield "backup (baseline)", lambda: back_up(study)
    yield "assign", lambda: assign(study, {"annotators": _TEAM, "stratify": "venue"})
    yield "pack", lambda: pack(study, "ana", packed)
    _answer(packed, "ana")
    yield "merge a pack", lambda: merge(study, [packed])
    copy = Path(shutil.copy(study, folder / "copy.db"))
    _answer(copy, "ben")
    yield "merge a full copy", lambda: merge(study, [copy])
    yield "assign a newcomer", lambda: assign(study, {"annotators": [*_TEAM, "fay"]})
    yield "status", lambda: status(study)
    yield "check", lambda: check(study)


def _measure(size: int) -> dict[str, float]:
    seconds = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, step in _steps(Path(folder), size):
            start = time.process_time()
            step()
            seconds[name] = time.process_time() - start
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--papers", type=int, default=15_000, help="of the larger study, with three outputs each"
    )
    size = parser.parse_args().papers
    runs = [(_measure(size // 10), _measure(size)) for _ in range(3)]
    small, large = (
        {name: min(run[name] for run in same) for name in same[0]} for same in zip(*runs, strict=True)
    )
    print(f"{'Outputs':20}{3 * (size // 10):>9,}{3 * size:>9,}   growth (target: about 10)")
    for name in large:
        print(f"{name:20}{small[name]:8.2f}s{large[name]:8.2f}s{large[name] / small[name]:9.1f}")


if __name__ == "__main__":
    main()
