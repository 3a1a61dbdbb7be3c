"""The public data on which evidence and flags are measured."""

import csv
import json
import random
import re
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from sciread.readers.mapping.listed_outputs import join_claims
from sciread.readers.papers.documents import read_documents
from sciread.records.flags import Passage
from sciread.records.outputs import Output
from sciread.records.papers import Paper
from sciread.text.claims import split_claims
from sciread.text.sources import SourcePart
from sciread.text.statements import Statement, read_statements

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
MOST_FOR_MODELS = 500
"""How many sound claims of a set a model is given, and how many faulty ones."""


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
    document: int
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
            documents.setdefault(tuple(row["evidence"]), len(documents)),
            row["claim"],
            row["evidence"],
            [set(each) for each in row["supporting_sentences"] if each],
            row["label"] == "supported",
        )
        for row in rows(data / "wice" / "claim_test.jsonl")
    ]


@dataclass
class Article:
    source: str
    summaries: list[str]
    consistency: list[float]
    """The mean of three experts' ratings of each summary, from 1 to 5."""


PAPER_SETS = {
    "trials": "Trial findings",
    "citations": "Citing sentences",
    "ragtruth": "Chat models' summaries",
}
"""The folders of `claims/`, with their titles."""


class LabelledClaim(NamedTuple):
    """A claim as it is read, with what people said of it."""

    read: str | Statement
    is_bad: bool
    evidence: list[tuple[int, int]]
    """The stretches of the source that they gave as its evidence, if any."""

    @property
    def text(self) -> str:
        return self.read if isinstance(self.read, str) else self.read.text


class Document(NamedTuple):
    source: str
    claims: list[LabelledClaim]

    @property
    def parts(self) -> list[SourcePart]:
        return [SourcePart("source", self.source)]


def labelled_claims(name: str, data: Path = DATA, most: int | None = None) -> list[Document]:
    """One of `PAPER_SETS`, with a seeded sample of at `most` so many sound claims, and as many faulty ones."""
    sources = {row["id"]: row["source"] for row in rows(data / "claims" / name / "papers.jsonl")}
    claims = []
    for row in rows(data / "claims" / name / "outputs.jsonl"):
        read = read_statements(Output("", "", *join_claims(row["output"])))
        quotations = row.get("evidence") or [[]] * len(read)
        for claim, is_bad, own in zip(read, row["bad"], quotations, strict=True):
            source = sources[row["paper"]]
            claims.append((source, LabelledClaim(claim, bool(is_bad), _places(own, source))))
    return _sample(claims, most)


def wice_claims(data: Path = DATA, most: int | None = None) -> list[Document]:
    """WiCE, in the form of `labelled_claims`."""
    claims = [(each.parts[0].text, LabelledClaim(each.text, not each.supported, [])) for each in wice(data)]
    return _sample(claims, most)


def _sample(claims: list[tuple[str, LabelledClaim]], most: int | None) -> list[Document]:
    """Some of these claims, each given after its source, by document."""
    kept = set()
    for is_bad in (False, True):
        places = [place for place, (_, claim) in enumerate(claims) if claim.is_bad == is_bad]
        kept.update(random.Random(0).sample(places, min(most or len(places), len(places))))
    documents = {}
    for source, claim in (claims[place] for place in sorted(kept)):
        documents.setdefault(source, Document(source, [])).claims.append(claim)
    return list(documents.values())


def _places(quotations: list[str], source: str) -> list[tuple[int, int]]:
    patterns = [r"\s+".join(map(re.escape, each.split())) for each in quotations if each.strip()]
    return [match.span() for pattern in patterns for match in re.finditer(pattern, source)]


def summeval(data: Path = DATA) -> list[Article]:
    ratings = defaultdict(list)
    with (data / "summeval" / "labels.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            if row["question"] == "consistency":
                ratings[row["output"]].append(float(row["value"]))
    papers = rows(data / "summeval" / "papers.jsonl")
    articles = {row["id"]: Article(row["source"], [], []) for row in papers}
    for row in rows(data / "summeval" / "outputs.jsonl"):
        articles[row["paper"]].summaries.append(row["output"])
        articles[row["paper"]].consistency.append(mean(ratings[row["id"]]))
    return list(articles.values())
