"""What the checks cost beside plain BM25 ranking of the same claims, and `sciread flag` beside an earlier commit.

Each side starts from the source's text. Times are CPU time, the best of several interleaved runs, or of
one for `nli`.

    python -m benchmarks.flag_speed [--models]
"""

import argparse
import compileall
import json
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import bm25s

from benchmarks.flag_data import (
    DATA,
    PAPER_SETS,
    claims_of,
    full_papers,
    labelled_claims,
    rows,
    summeval,
    wice,
)
from benchmarks.plain_bm25 import PlainBM25, sentences
from benchmarks.resources import resources_of
from benchmarks.screen import compile_package
from sciread.flags.checks import OutputClaims, examine_all
from sciread.flags.risk import make_flag
from sciread.text.sources import SourcePart

ROOT = Path(__file__).resolve().parents[1]


def checks(source: str, claims: list[str]) -> None:
    for examined in examine_all([OutputClaims(claims, (SourcePart("source", source),))])[0]:
        make_flag(examined)


def plain(source: str, claims: list[str]) -> None:
    index = PlainBM25(sentences(source))
    for claim in claims:
        index.rank(claim)


def library(source: str, claims: list[str]) -> None:
    texts, index = sentences(source), bm25s.BM25()
    index.index(bm25s.tokenize(texts, show_progress=False), show_progress=False)
    index.retrieve(bm25s.tokenize(claims, show_progress=False), k=min(5, len(texts)), show_progress=False)


def best_times(sides, work: list[tuple[str, list[str]]], rounds: int = 3) -> list[float]:
    times = [[] for _ in sides]
    for _ in range(rounds):
        for own, side in zip(times, sides, strict=True):
            start = time.process_time()
            for source, claims in work:
                side(source, claims)
            own.append(time.process_time() - start)
    return [min(own) for own in times]


def measure_checks(data: Path) -> None:
    papers = full_papers(data)
    workloads = {
        "papers, their abstracts' claims": [
            (paper.source, claims_of(paper.abstract)) for paper in papers if paper.abstract
        ],
        "WiCE, one claim a source": [(each.parts[0].text, [each.text]) for each in wice(data)],
        "SummEval, 50 claims an article": [
            (each.source, [claim for text in each.summaries for claim in claims_of(text)])
            for each in summeval(data)
        ],
    }
    print(f"{'ms a source':34}{'checks':>8}{'plain BM25':>12}{'ratio':>7}{'bm25s':>8}{'ratio':>7}  target: 3")
    for name, work in workloads.items():
        ours, simple, fast = (1000 * each / len(work) for each in best_times((checks, plain, library), work))
        print(f"{name:34}{ours:8.1f}{simple:12.1f}{ours / simple:7.1f}{fast:8.1f}{ours / fast:7.1f}")
    text = "\n\n".join(paper.source for paper in papers)
    claims = [claim for paper in papers[:4] for claim in claims_of(paper.abstract)]
    print(f"\n{len(claims)} claims against a source of   ms   ms per 1,000 words (target: no growth)")
    for share in (16, 8, 4, 2, 1):
        source = text[: len(text) // share]
        (seconds,), size = best_times((checks,), [(source, claims)]), len(source.split())
        print(f"{size:24,} words{1000 * seconds:8.0f}{1e6 * seconds / size:8.2f}")


def run(checkout: Path, folder: Path, *arguments) -> tuple[float, float]:
    """The processor seconds and the peak gigabytes of a command of the sciread in a checkout."""
    usage = resources_of(folder, arguments, checkout)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20


def measure_command(title: str, files: Path, using: str, baseline: Path, rounds: int) -> None:
    """`sciread flag` from start to end, here and in another checkout, each on a study that it made itself."""
    measured = {ROOT: [], baseline: []}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for number, checkout in enumerate(measured):
            for kind in ("papers", "outputs"):
                run(checkout, folder, "import", kind, f"{number}.db", files / f"{kind}.jsonl")
        for turn in range(rounds):
            for number, (checkout, own) in enumerate(measured.items()):
                study = shutil.copy(folder / f"{number}.db", folder / f"{number}-{turn}.db")
                own.append(run(checkout, folder, "flag", study, "--using", using, "--workers", "1"))
    (ours, memory), (theirs, their_memory) = map(min, measured.values())
    claims = sum(len(row["output"]) for row in rows(files / "outputs.jsonl"))
    print(
        f"{title:34}{claims:7}{ours:8.2f}{theirs:10.2f}{ours / theirs:7.2f}{memory:7.1f}{their_memory:10.1f}"
    )


def write_sample(folder: Path, data: Path, most: int) -> None:
    documents = list(enumerate(each for key in PAPER_SETS for each in labelled_claims(key, data, most)))
    files = {
        "papers": [{"id": f"p{n}", "source": each.source} for n, each in documents],
        "outputs": [
            {"paper": f"p{n}", "output": [claim.text for claim in each.claims]} for n, each in documents
        ],
    }
    for kind, lines in files.items():
        (folder / f"{kind}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))


def measure_beside(commit: str, data: Path, most_for_nli: int) -> None:
    with tempfile.TemporaryDirectory() as baseline, tempfile.TemporaryDirectory() as sample:
        archive = subprocess.run(["git", "archive", commit], cwd=ROOT, check=True, stdout=subprocess.PIPE)
        subprocess.run(["tar", "-x", "-C", baseline], input=archive.stdout, check=True)
        compileall.compile_dir(baseline, quiet=1)
        compile_package()
        print(f"\n{'sciread flag':34}{'claims':>7}{'s':>8}{commit:>10}{'ratio':>7}{'GB':>7}{commit:>10}")
        for key, title in PAPER_SETS.items():
            measure_command(f"checks: {title}", data / "claims" / key, "checks", Path(baseline), 7)
        if most_for_nli:
            write_sample(Path(sample), data, most_for_nli)
            measure_command("nli: a sample of the three", Path(sample), "nli", Path(baseline), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--baseline", default="d83eb42", metavar="COMMIT")
    parser.add_argument("--models", action="store_true", help="also measure nli")
    parser.add_argument("--most", type=int, default=30, help="for nli: sound claims a set, and faulty ones")
    options = parser.parse_args()
    measure_checks(options.data)
    measure_beside(options.baseline, options.data, options.most * options.models)


if __name__ == "__main__":
    main()
