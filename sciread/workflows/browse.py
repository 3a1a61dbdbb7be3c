"""Looking through a study's papers: their number, a line for each, and one whole paper at a time."""

from pathlib import Path
from typing import NamedTuple

from sciread.records import EVERYTHING, Paper, SciReadError, Scope
from sciread.store import papers
from sciread.store.connection import Store
from sciread.workflows.study import connect


class Entry(NamedTuple):
    key: str
    id: str
    title: str
    doubts: tuple[str, ...]


def count_papers(store: Store, scope: Scope) -> int:
    """Refuses a scope without any."""
    if total := papers.count(store, scope):
        return total
    raise SciReadError(
        "No paper matches --where."
        if scope.where
        else f"{store.path} has no papers. Add some: sciread import papers {store.path} FOLDER"
    )


def list_papers(study: Path, scope: Scope = EVERYTHING) -> list[Entry]:
    with connect(study) as store:
        count_papers(store, scope)
        return [
            Entry(p.key, p.id, p.title, p.doubts) for p in papers.stream(store, scope, ("title", "doubts"))
        ]


def read_paper(study: Path, key: str) -> Paper:
    with connect(study) as store:
        paper = papers.get_many(store, [key]).get(key)
    if paper is None:
        raise SciReadError("This paper has been removed from the study.")
    return paper
