"""Looking through a study's papers: their number, a line for each, and one whole paper at a time."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from sciread.errors import SciReadError
from sciread.platform import shell
from sciread.records.papers import Paper
from sciread.records.scope import EVERYTHING, Scope
from sciread.store import papers
from sciread.store.connection import Store
from sciread.workflows.study import connect

_MENDABLE = ("title", "abstract", "introduction")
"""Once the user has given such a part, its absence from the parse is no doubt any more."""


class PaperListing(NamedTuple):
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
        else f"{store.path} has no papers. Add some: sciread import papers {shell.quote(store.path)} FOLDER"
    )


def list_papers(study: Path, scope: Scope = EVERYTHING) -> list[PaperListing]:
    with connect(study) as store:
        count_papers(store, scope)
        given = {f"no {name} found": papers.having(store, name) for name in _MENDABLE}
        return [
            PaperListing(
                p.key, p.id, p.title, tuple(doubt for doubt in p.doubts if p.key not in given.get(doubt, ()))
            )
            for p in papers.stream(store, scope, ("title", "doubts"))
        ]


def read_paper(study: Path, key: str) -> Paper:
    with connect(study) as store:
        paper = papers.get_many(store, [key]).get(key)
    if paper is None:
        raise SciReadError("This paper has been removed from the study.")
    mended = [f"no {name} found" for name in _MENDABLE if getattr(paper, name)]
    return replace(paper, doubts=tuple(doubt for doubt in paper.doubts if doubt not in mended))
