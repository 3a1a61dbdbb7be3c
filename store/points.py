"""Key points, which all outputs of one paper and task share.

They follow the paper's fields until they are fixed. A label names a point by its number, so whatever adds one to
the log must `fix` its points in the same transaction, or in the last one of its import.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sciread.store import outputs, papers
from sciread.store.connection import Store, to_json
from sciread.text.points import POINT_FIELDS, key_points
from sciread.text.sources import REFERENCE_FIELDS

Points = tuple[str, ...]

HAS_POINTS = (
    "(EXISTS (SELECT 1 FROM fixed_points WHERE paper = o.paper AND task = o.task)"
    " OR EXISTS (SELECT 1 FROM fields WHERE paper = o.paper AND name IN"
    f"  ('points', 'contributions', iif(o.task IN {REFERENCE_FIELDS!r}, o.task, 'reference'))"
    "  AND value NOT IN ('\"\"', '[]', 'null') AND (name != 'points' OR json_type(value, '$[0]') = 'text'))"
    " OR EXISTS (SELECT 1 FROM outputs WHERE paper = o.paper AND task = o.task AND reference != '[]'))"
)
"""The SQL condition that the output `o` has any point."""
POINT_COUNT = (
    "coalesce((SELECT json_array_length(texts) FROM fixed_points WHERE paper = o.paper AND task = o.task),"
    f" {HAS_POINTS})"
)
"""The SQL for how many points it has. Until they are fixed none has an answer, and it is only 1 or 0."""
_WANTED = (
    "json_each(?) wanted CROSS JOIN {}"
    " ON paper = json_extract(wanted.value, '$[0]') AND task = json_extract(wanted.value, '$[1]')"
)


class PaperTask(NamedTuple):
    """What has one list of points. `paper` is a key."""

    paper: str
    task: str


def of_task(store: Store, paper: str, task: str) -> Points:
    return of_tasks(store, [PaperTask(paper, task)])[PaperTask(paper, task)]


def of_tasks(store: Store, wanted: Iterable[PaperTask]) -> dict[PaperTask, Points]:
    """The points in force for some papers and tasks, in one read. A few hundred at a time is a good number."""
    found: dict[PaperTask, Points] = dict.fromkeys(wanted, ())
    with store.read():
        known = fixed(store, found)
        return found | from_fields(store, found.keys() - known.keys()) | known


def from_fields(store: Store, wanted: Iterable[PaperTask]) -> dict[PaperTask, Points]:
    """The points that papers' fields give now. A reference is that of the first output which brought its own."""
    rows = store.rows(
        f"SELECT o.* FROM {_WANTED.format('outputs o')} ORDER BY o.reference != '[]', o.position DESC",
        [to_json(list(wanted))],
    )
    first = {PaperTask(row["paper"], row["task"]): row for row in rows}
    found = papers.get_many(store, {each.paper for each in first}, POINT_FIELDS)
    return {each: key_points(found[each.paper], outputs.from_row(row)) for each, row in first.items()}


def fixed(store: Store, wanted: Iterable[PaperTask] | None = None) -> dict[PaperTask, Points]:
    """Those of some papers and tasks, or of all, that are fixed."""
    if wanted is None:
        rows = store.rows("SELECT paper, task, texts FROM fixed_points")
    else:
        sql = f"SELECT paper, task, texts FROM {_WANTED.format('fixed_points')}"
        rows = store.rows(sql, [to_json(list(wanted))])
    return {PaperTask(paper, task): tuple(json.loads(texts)) for paper, task, texts in rows}


def fix(store: Store, points: Mapping[PaperTask, Sequence[str]]) -> None:
    """Fix some points for good. Where others are fixed already, those stay."""
    rows = ({**each._asdict(), "texts": to_json(list(texts))} for each, texts in points.items() if texts)
    store.insert("fixed_points", rows, "IGNORE")
