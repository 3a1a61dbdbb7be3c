"""What the paper browser reads: a line for every paper, and one whole paper at a time."""

from pathlib import Path
from typing import NamedTuple

from sciread.records import EVERYTHING, Paper, SciReadError, Scope
from sciread.store import papers
from sciread.workflows.study import connect


class Entry(NamedTuple):
    key: str
    id: str
    title: str
    doubts: tuple[str, ...]


def list_papers(study: Path, scope: Scope = EVERYTHING) -> list[Entry]:
    with connect(study) as store:
        entries = [
            Entry(p.key, p.id, p.title, p.doubts) for p in papers.stream(store, scope, ("title", "doubts"))
        ]
    if not entries:
        raise SciReadError(
            "No paper matches --where."
            if scope.where
            else f"{study} has no papers. Add some: sciread import papers {study} FOLDER"
        )
    return entries


def read_paper(study: Path, key: str) -> Paper:
    with connect(study) as store:
        paper = papers.get_many(store, [key]).get(key)
    if paper is None:
        raise SciReadError("This paper has been removed from the study.")
    return paper
