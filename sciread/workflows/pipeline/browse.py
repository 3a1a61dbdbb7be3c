"""Looking through a study's papers: their number, a line for each, and one whole paper at a time."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from sciread.errors import SciReadError
from sciread.platform import shell
from sciread.records.papers import Paper
from sciread.records.parse_doubts import ParseDoubt
from sciread.records.scope import EVERYTHING, Scope
from sciread.records.units import UnitKind
from sciread.store import outputs, papers, points, protocols
from sciread.store.connection import Store
from sciread.workflows.study import connect

_MENDABLE = (ParseDoubt.NO_TITLE, ParseDoubt.NO_ABSTRACT, ParseDoubt.NO_INTRODUCTION)
"""Doubts that end once the paper has the part, wherever it came from."""


class PaperListing(NamedTuple):
    """A paper's line in the list of papers."""

    key: str
    id: str
    title: str
    doubts: tuple[str, ...]


class TaskPoints(NamedTuple):
    """The key points that a paper's outputs of one task are asked about."""

    task: str
    texts: tuple[str, ...]
    is_fixed: bool


def require_papers(store: Store, scope: Scope) -> int:
    """The number of papers in scope. Raises SciReadError if there is none."""
    if total := papers.count(store, scope):
        return total
    raise SciReadError(
        "No paper matches --where."
        if scope.where
        else f"{store.path} has no papers. Add some: sciread import papers {shell.quote(store.path)} FOLDER"
    )


def list_papers(study: Path, scope: Scope = EVERYTHING) -> list[PaperListing]:
    """A line for each paper in scope, without the doubts that the user has mended."""
    with connect(study) as store:
        require_papers(store, scope)
        mended_keys = {kind.say(): papers.keys_with_field(store, kind.field) for kind in _MENDABLE}
        listings = []
        for paper in papers.stream(store, scope, ("title", "doubts")):
            doubts = tuple(doubt for doubt in paper.doubts if paper.key not in mended_keys.get(doubt, ()))
            listings.append(PaperListing(paper.key, paper.id, paper.title, doubts))
        return listings


def read_paper(study: Path, key: str) -> Paper:
    """One whole paper, without the doubts that the user has mended."""
    with connect(study) as store:
        paper = papers.get_many(store, [key]).get(key)
    if paper is None:
        raise SciReadError("This paper has been removed from the study.")
    mended = [kind.say() for kind in _MENDABLE if getattr(paper, kind.field)]
    return replace(paper, doubts=tuple(doubt for doubt in paper.doubts if doubt not in mended))


def read_points(study: Path, paper: Paper) -> list[TaskPoints]:
    """A paper's key points by task, if the protocol asks about points or the paper lists its own."""
    with connect(study) as store:
        protocol = protocols.current(store)
        if not (paper.points or (protocol and protocol.questions_on(UnitKind.POINT))):
            return []
        owners = [points.PaperTask(paper.key, output.task) for output in outputs.of_paper(store, paper.key)]
        found, fixed = points.of_tasks(store, owners), points.fixed(store, owners)
    by_task = [TaskPoints(owner.task, texts, owner in fixed) for owner, texts in found.items()]
    return by_task or [TaskPoints("", paper.points or paper.contributions, False)]
