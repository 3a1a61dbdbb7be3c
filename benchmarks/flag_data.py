"""The public data on which evidence and flags are measured. Each set is split in two by document."""

import csv
import json
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from statistics import mean

from sciread.readers.papers.documents import read_documents
from sciread.records.flags import Passage
from sciread.records.papers import Paper
from sciread.text.claims import split_claims
from sciread.text.sources import SourcePart

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
HALVES = ("tuning half", "held-out half")


def rows(path: Path) -> list[dict]:
    with path.open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def full_papers(data: Path = DATA) -> list[Paper]:
    papers = list(read_documents(sorted((data / "pdfs").glob("*.pdf"))))
    assert all(isinstance(paper, Paper) for paper in papers), papers
    return papers


def claims_of(text: str) -> list[str]:
    return [text[start:end] for start, end in split_claims(text)]


@dataclass
class WiceClaim:
    half: int
    text: str
    sentences: list[str]
    supporting: list[set[int]]
    supported: bool

    @property
    def parts(self) -> list[SourcePart]:
        return [SourcePart("source", "\n".join(self.sentences))]

    def sentence_of(self, passage: Passage) -> int:
        """Which of WiCE's own sentences holds the most of a passage."""
        starts = [0, *accumulate(len(sentence) + 1 for sentence in self.sentences)]
        touched = range(bisect_right(starts, passage.start) - 1, bisect_right(starts, passage.end - 1))
        return max(touched, key=lambda i: min(passage.end, starts[i + 1]) - max(passage.start, starts[i]))


def wice(data: Path = DATA) -> list[WiceClaim]:
    documents: dict[tuple, int] = {}
    return [
        WiceClaim(
            documents.setdefault(tuple(row["evidence"]), len(documents)) % 2,
            row["claim"],
            row["evidence"],
            [set(each) for each in row["supporting_sentences"] if each],
            row["label"] == "supported",
        )
        for row in rows(data / "wice" / "claim_test.jsonl")
    ]


@dataclass
class Article:
    half: int
    source: str
    summaries: list[str]
    consistency: list[float]
    """The mean of three experts' ratings of each summary, from 1 to 5."""


def summeval(data: Path = DATA) -> list[Article]:
    ratings = defaultdict(list)
    with (data / "summeval" / "labels.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            if row["question"] == "consistency":
                ratings[row["output"]].append(float(row["value"]))
    papers = rows(data / "summeval" / "papers.jsonl")
    articles = {row["id"]: Article(index % 2, row["source"], [], []) for index, row in enumerate(papers)}
    for row in rows(data / "summeval" / "outputs.jsonl"):
        articles[row["paper"]].summaries.append(row["output"])
        articles[row["paper"]].consistency.append(mean(ratings[row["id"]]))
    return list(articles.values())
