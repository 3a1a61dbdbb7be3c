"""Reads the key points that a report's labels are about, and finds the fields that they came from."""

from collections.abc import Iterable
from itertools import islice

from sciread.reports.study.basis.data import KeyPoints, PointOrigin
from sciread.store import papers, points
from sciread.store.connection import Store
from sciread.store.points import PaperTask
from sciread.text.points import POINT_FIELDS

_PAPERS_PER_READ = 200


def read_key_points(store: Store, wanted: Iterable[PaperTask]) -> dict[PaperTask, KeyPoints]:
    found, remaining = {}, iter(set(wanted))
    while page := list(islice(remaining, _PAPERS_PER_READ)):
        fixed, today = points.fixed(store, page), points.from_fields(store, page)
        its_papers = papers.get_many(store, {each.paper for each in page}, POINT_FIELDS)
        for each, texts in today.items():
            paper, in_force = its_papers[each.paper], fixed.get(each, texts)
            origin: PointOrigin = (
                "points" if paper.points else "contributions" if paper.contributions else "reference"
            )
            found[each] = KeyPoints(paper.id, in_force, origin if in_force == texts else "unknown")
    return found
