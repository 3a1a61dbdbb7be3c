"""Parsing PDFs: accuracy on the public papers, and cost beside PyMuPDF's own structured extraction.

python -m benchmarks.papers [--pdfs FOLDER] [--rounds N] [--layouts N]
"""

import argparse
import json
import os
import resource
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from rapidfuzz import fuzz

from sciread.readers.papers.documents import read_documents
from sciread.readers.papers.pdf.workers import parse_pdfs
from sciread.readers.papers.xml_tree import read_xml, text_of
from sciread.records.papers import Paper
from sciread.records.parse_doubts import ParseDoubt
from sciread.text.cited import link_citations

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
# The first and last words of each introduction, as printed.
INTRODUCTIONS = {
    "2020.acl-main.207": ("As the pace of", "associated code base."),
    "2020.acl-main.447": ("Academic papers are", "text corpora (§7)."),
    "2021.eacl-main.310": ("Contextualised word", "in Section 5."),
    "2023.acl-tutorials.1": ("Tutorial Description", "(3 hours)"),
    "2023.eacl-main.121": ("Human judgments", "for future research."),
    "N18-3011": ("The goal of", "the literature graph."),
    "pmlr-v199-garbacea22a": ("Large-scale language", "domain adaptation."),
    "pmlr-v199-kim22a": ("Continual learning", "OOD detection."),
    "pmlr-v199-lechner22a": ("Automated decision", "in Section 3.1."),
    "pmlr-v221-alberti23a": ("The introduction of", "(Chen et al., 2022)."),
    "pmlr-v221-heidari23a": ("Graph Neural networks", "graph-level tasks."),
    "pmlr-v221-laenen23a": ("Deep neural networks", "in Section 6."),
    "pmlr-v224-shchur23a": ("Time series (TS)", "series forecasting."),
    "pmlr-v224-xiang23a": ("The goal of", "zero-cost proxy."),
    "pmlr-v231-faber24a": ("Graph Neural Networks", "GPU acceleration."),
    "pmlr-v231-hayhoe24a": ("Machine learning on", "apply our results."),
}


def alike(text: str, other: str) -> float:
    return fuzz.ratio(" ".join(text.lower().split()), " ".join(other.lower().split())) / 100


def leaks(paper: Paper) -> list[str]:
    """The openings of the abstract and of bibliography entries that stand in the body."""
    openings = [paper.abstract[:150], *(work.raw[:60] for work in paper.bibliography)]
    return [text for text in openings if text and text in paper.source]


def grobid_cited(tei: Path) -> list[str]:
    """The titles of the entries that GROBID links from its first section."""
    with tei.open("rb") as file:
        root = read_xml(file)
    titles = {
        "#" + entry.attrib["xml:id"]: text_of(entry.find(".//title"))
        for entry in root.iterfind("text//listBibl/biblStruct")
    }
    targets = (ref.get("target") for ref in root.iterfind("text/body/div[1]//ref[@type='bibr']"))
    return [titles[target] for target in dict.fromkeys(targets) if target]


def beside_grobid(paper: Paper, tei: Path) -> tuple[float, int, int]:
    """The similarity of the two introductions, and how many of GROBID's cited entries are found, of how many."""
    [theirs] = read_documents([tei])
    assert isinstance(theirs, Paper)
    links = link_citations(paper.introduction, paper.bibliography)
    ours = [paper.bibliography[link.entry].title for link in links if link.entry is not None]
    wanted = grobid_cited(tei)
    found = sum(any(alike(title, own) >= 0.85 for own in ours) for title in wanted)
    return alike(paper.introduction, theirs.introduction), found, len(wanted)


def wrong_parts(paper: Paper, gold: dict[str, Any]) -> list[str]:
    """The parts of a journal's paper that differ from its labels."""
    right = {
        "title": paper.title == gold["title"],
        "abstract": paper.abstract.startswith(gold["abstract_first"]) and paper.abstract.endswith("."),
        "introduction": paper.introduction.startswith(gold["intro_first"])
        and paper.introduction.endswith(gold["intro_last"]),
        "bibliography": len(paper.bibliography) == gold["references"],
    }
    return [name for name, is_right in right.items() if not is_right]


def tally(name: str, parses: Iterable[tuple[Paper, list[str]]]) -> None:
    """Print how many parses are right, and how many of the right and of the wrong ones are doubted.

    That an introduction without a heading is a guess is always said, and is counted apart.
    """
    guesses = {ParseDoubt.UNHEADED_INTRODUCTION, ParseDoubt.OPENING_TAKEN}
    right: list[set[ParseDoubt | None]] = []
    wrong: list[set[ParseDoubt | None]] = []
    for paper, parts in parses:
        (wrong if parts else right).append(set(map(ParseDoubt.of, paper.doubts)))
    print(
        f"{name}: {len(right)} of {len(right) + len(wrong)} right (target: 90%); "
        f"{sum(map(bool, wrong))} of {len(wrong)} wrong ones doubted (target: all); "
        f"{sum(bool(kinds - guesses) for kinds in right)} right ones doubted, "
        f"and {sum(bool(kinds & guesses) for kinds in right)} called a guess"
    )


def journal_papers() -> Iterator[tuple[Paper, list[str]]]:
    from sciread.readers.papers.pdf.parse import parse_pdf

    folder = DATA / "pdfs_journals"
    for gold in map(json.loads, (folder / "gold.jsonl").read_text().splitlines()):
        paper = parse_pdf(folder / f"{gold['id']}.pdf")
        yield paper, wrong_parts(paper, gold)


def drawn_papers(seeds: range) -> Iterator[tuple[Paper, list[str]]]:
    from sciread.readers.papers.pdf.parse import parse_pdf
    from tests.readers.papers import journals

    with TemporaryDirectory() as folder:
        for layout in map(journals.random_layout, seeds):
            journals.draw(layout).save(path := Path(folder) / "drawn.pdf")
            paper = parse_pdf(path)
            yield paper, journals.wrong_parts(paper, layout)


def accuracy() -> None:
    gold = [json.loads(line) for line in (DATA / "pdfs" / "gold.jsonl").read_text().splitlines()]
    papers = [p for p in parse_pdfs([DATA / "pdfs" / row["file"] for row in gold]) if isinstance(p, Paper)]
    pairs = list(zip(papers, gold, strict=True))
    titles = sum(alike(paper.title, row["title"]) == 1 for paper, row in pairs)
    abstracts = {paper.id: alike(paper.abstract, row["abstract"]) for paper, row in pairs}
    short = ", ".join(f"{name} {value:.2f}" for name, value in abstracts.items() if value < 0.95)
    links = [link for paper in papers for link in link_citations(paper.introduction, paper.bibliography)]
    print(f"titles equal but for case: {titles} of {len(gold)} (target: all)")
    print(
        f"abstracts at 0.95 or more: {sum(v >= 0.95 for v in abstracts.values())} (target: 14); not {short}"
    )
    bounded = sum(
        paper.introduction.startswith(start) and paper.introduction.endswith(end)
        for paper in papers
        for start, end in [INTRODUCTIONS[paper.id]]
    )
    print(f"introductions with the right start and end: {bounded} of {len(gold)} (target: all)")
    print(f"bodies with an abstract or bibliography entry: {sum(bool(leaks(p)) for p in papers)} (target: 0)")
    print(f"doubted: {[paper.id for paper in papers if paper.doubts]}")
    print(f"citations matched to an entry: {sum(link.entry is not None for link in links)} of {len(links)}")
    for paper in papers:
        if (tei := DATA / "services" / "grobid_s2orc" / f"{paper.id}.tei.xml").exists():
            similarity, found, wanted = beside_grobid(paper, tei)
            print(
                f"{paper.id} beside GROBID: introduction {similarity:.3f} (target: 0.9), "
                f"cited entries {found} of {wanted} (target: 90%)"
            )


def _cost(work: Callable[[], object]) -> tuple[float, float]:
    """Processor seconds, those of child processes included, and seconds on the clock."""
    before, start = time.process_time() + sum(os.times()[2:4]), time.perf_counter()
    work()
    return time.process_time() + sum(os.times()[2:4]) - before, time.perf_counter() - start


def speed(files: list[Path], rounds: int) -> None:
    import pymupdf

    from sciread.readers.papers.pdf.parse import parse_pdf

    def extract(flags: int, file: Path) -> None:
        with pymupdf.open(file) as document:
            for page in document:
                page.get_text("dict", flags=flags)

    in_process: dict[str, Callable[[Path], object]] = {
        'get_text("dict") without images (baseline)': partial(extract, pymupdf.TEXTFLAGS_TEXT),
        'get_text("dict") as it comes': partial(extract, pymupdf.TEXTFLAGS_DICT),
        "sciread in one process": parse_pdf,
    }
    sides = [*in_process, "sciread on all cores, starting them included"]

    def one_round() -> list[tuple[float, float]]:
        """The sides take turns at each file, so that a change in the machine's load meets them all."""
        by_file = [[_cost(partial(work, file)) for work in in_process.values()] for file in files]
        totals = [(sum(a for a, _ in side), sum(b for _, b in side)) for side in zip(*by_file, strict=True)]
        return [*totals, _cost(lambda: sum(1 for _ in parse_pdfs(files)))]

    runs = [one_round() for _ in range(rounds)]
    costs = [[median(run[side][kind] for run in runs) for kind in (0, 1)] for side in range(len(sides))]
    print(
        f"{len(files)} PDFs, median of {rounds} interleaved rounds, {os.cpu_count()} cores (target: 3× at most)"
    )
    for name, (processor, clock) in zip(sides, costs, strict=True):
        print(
            f"  {name:46} {processor:6.2f} s of processor ({processor / costs[0][0]:.2f}×)"
            f" {clock:6.2f} s on the clock ({clock / costs[0][1]:.2f}×)"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pdfs", type=Path, help="time these and skip the accuracy figures")
    parser.add_argument("--rounds", type=int, default=3, help="0 for accuracy alone")
    parser.add_argument("--layouts", type=int, default=200, help="how many to draw by chance")
    arguments = parser.parse_args()
    files = sorted((arguments.pdfs or DATA / "pdfs").rglob("*.pdf"))
    if not files:
        sys.exit("No PDFs: the public data is absent. Give a folder with --pdfs.")
    if not arguments.pdfs:
        accuracy()
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (
            2**20 if sys.platform == "darwin" else 2**10
        )
        print(f"peak memory of a worker: {peak:.0f} MB")
        tally("journals' papers", journal_papers())
        tally("layouts drawn by chance", drawn_papers(range(1000, 1000 + arguments.layouts)))
    if arguments.rounds:
        speed(files, arguments.rounds)


if __name__ == "__main__":
    main()
