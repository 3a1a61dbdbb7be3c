"""A study under a team's load, and how long a read and a save take in it.

    python -m benchmarks.load [--writers 7] [--outputs 20000]

`busy_study` is the load itself, for other benchmarks to measure under.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

from sciread.records.labels import Label
from sciread.store import labels, outputs, papers, settings
from sciread.workflows.annotating.saver import LabelSaver
from sciread.workflows.study import connect, protocol_of

SCIREAD = (sys.executable, "-m", "sciread")
_PROSE = "sparse experts route each token and pruning half of them costs little accuracy on three benchmarks"
_WORDS = _PROSE.split()
_SECONDS_BETWEEN_ANSWERS = 0.25
"""Far faster than a person, who takes several seconds."""


def write_outputs(path: Path, count: int, prefix: str) -> Path:
    """A file to import: four outputs of five sentences for each paper."""
    rng = random.Random(prefix)

    def text(sentences: int) -> str:
        return " ".join(" ".join(rng.choices(_WORDS, k=14)).capitalize() + "." for _ in range(sentences))

    with path.open("w", encoding="utf-8") as file:
        for number in range(count):
            paper = f"{prefix}{number // 4}"
            if number % 4 == 0:
                abstract = text(10)
            row = {"paper": paper, "system": f"s{number % 4}", "abstract": abstract, "output": text(5)}
            print(json.dumps(row), file=file)
    return path


@contextmanager
def busy_study(
    study: Path, writers: int = 7, import_outputs: int = 20_000, report: bool = True, nice: int = 19
) -> Iterator[None]:
    """While the block runs, other processes save answers, import one file after another and make reports.

    They run at priority `nice`, so that what is measured waits for their locks and not for the processor.
    The load is under way when the block starts. It leaves outputs and labels in the study.
    """
    done, guard = threading.Event(), threading.Lock()
    children: list[subprocess.Popen[bytes]] = []
    failures: list[str] = []

    def start(*command: object, stdout: int = subprocess.DEVNULL) -> subprocess.Popen[bytes]:
        words = ["nice", "-n", str(nice), *map(str, command)]
        children.append(
            subprocess.Popen(words, stdout=stdout, stderr=subprocess.PIPE, cwd=Path(__file__).parents[1])
        )
        return children[-1]

    def repeat(commands: Iterator[Sequence[object]]) -> None:
        for command in commands:
            with guard:
                if done.is_set():
                    return
                child = start(*SCIREAD, *command)
            complaint = child.communicate()[1]
            if child.returncode and not done.is_set():
                failures.append(complaint.decode())
                return

    def imports(folder: Path, first: Path) -> Iterator[Sequence[object]]:
        yield "import", "outputs", study, first
        while True:
            yield (
                "import",
                "outputs",
                study,
                write_outputs(folder / "more.jsonl", import_outputs, os.urandom(4).hex()),
            )

    study = study.absolute()
    with tempfile.TemporaryDirectory() as name:
        jobs = [cycle([("report", study, "--format", "json")])] if report else []
        if import_outputs:
            first = write_outputs(Path(name) / "first.jsonl", import_outputs, os.urandom(4).hex())
            jobs.append(imports(Path(name), first))
        threads = [threading.Thread(target=repeat, args=[job]) for job in jobs]
        try:
            command = (sys.executable, "-m", "benchmarks.load", "--answer", study, "--as")
            people = [start(*command, f"writer{number}", stdout=subprocess.PIPE) for number in range(writers)]
            for person in people:
                assert person.stdout and person.stdout.readline(), person.communicate()[1].decode()
            for thread in threads:
                thread.start()
            with connect(study) as store:
                while (
                    import_outputs
                    and not failures
                    and not store.row("SELECT 1 FROM batches WHERE state = 'open'")
                ):
                    time.sleep(0.02)
            yield
            failures += [person.communicate()[1].decode() for person in people if person.poll() is not None]
        finally:
            with guard:
                done.set()
                for child in children:
                    child.kill()
            for thread in threads:
                if thread.is_alive():
                    thread.join()
            for child in children:
                child.wait()
    if failures:
        raise RuntimeError(f"Part of the load failed: {failures[0]}")


def _answers(study: Path, name: str) -> Iterator[tuple[float, float]]:
    """Answer for ever, as the screen does. Yields the seconds that the read and the save each took."""
    with connect(study) as store:
        question = protocol_of(store).questions[0]
        keys = [heading.key for heading in islice(outputs.headers(store), 200) if heading.claim_count]
        saver, changed = LabelSaver(study, settings.get(store, "key"), name), threading.Event()
        saver.on_change = changed.set
        try:
            for key in cycle(keys):
                start = time.perf_counter()
                output = outputs.get_many(store, [key])[key]
                papers.get(store, output.paper)
                labels.of_outputs(store, [key], name)
                read = time.perf_counter()
                changed.clear()
                saver.save(
                    Label(
                        key,
                        int(question.unit == "claim"),
                        name,
                        question.name,
                        random.choice(question.options),
                    )
                )
                changed.wait()
                if saver.problem:
                    raise RuntimeError(saver.problem)
                yield read - start, time.perf_counter() - read
        finally:
            saver.close()


def _measure(study: Path, seconds: float) -> list[tuple[float, float]]:
    found, end = [], time.monotonic() + seconds
    for times in _answers(study, "measured"):
        found.append(times)
        if time.monotonic() > end:
            break
        time.sleep(random.uniform(0.01, 0.05))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--writers", type=int, default=7)
    parser.add_argument("--outputs", type=int, default=20_000)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--nice", type=int, default=19)
    parser.add_argument("--answer", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--as", dest="name", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.answer:
        parent = os.getppid()
        for number, _ in enumerate(_answers(given.answer, given.name)):
            if os.getppid() != parent:  # The benchmark was killed.
                return
            if number == 0:
                print("ready", flush=True)
            time.sleep(random.expovariate(1 / _SECONDS_BETWEEN_ANSWERS))
    with tempfile.TemporaryDirectory() as name:
        study, file = Path(name) / "study.db", write_outputs(Path(name) / "outputs.jsonl", 400, "p")
        subprocess.run([*SCIREAD, "import", "outputs", study, file], check=True, capture_output=True)
        results = {"idle": _measure(study, given.seconds / 4)}
        with busy_study(study, given.writers, given.outputs, nice=given.nice):
            results["under load"] = _measure(study, given.seconds)
    print(
        f"Load: {given.writers} writers at 4 answers a second, imports of {given.outputs:,} outputs, and reports."
    )
    print("Milliseconds in the store. For key to paint, run benchmarks.screen.")
    print(f"{'':34}{'median':>8}{'p95':>8}{'worst':>8}{'n':>6}")
    for index, what in enumerate(["read an output", "save an answer"]):
        for state, found in results.items():
            times = [1000 * pair[index] for pair in found]
            p95 = statistics.quantiles(times, n=20, method="inclusive")[-1]
            print(
                f"{what + ', ' + state:34}{statistics.median(times):8.1f}{p95:8.1f}{max(times):8.1f}{len(times):6}"
            )


if __name__ == "__main__":
    main()
