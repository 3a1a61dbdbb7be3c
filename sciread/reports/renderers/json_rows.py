"""JSON: an object of lists, one row a line."""

import json
from collections.abc import Iterator
from typing import Any

from sciread.reports.document import Report, ReportRow
from sciread.reports.renderers import RenderOptions
from sciread.reports.rows import row
from sciread.stats.estimate import undefined


def all_lists(report: Report) -> Iterator[tuple[str, list[ReportRow]]]:
    """The report's lists, led by its notices if it has any."""
    if report.notices:
        yield "notices", [row(undefined("text, not a figure"), text=notice) for notice in report.notices]
    yield from report.lists.items()


def _from_numpy(value: Any) -> Any:
    return value.tolist()


# Escaping all but ASCII keeps control characters out of a terminal, and loses nothing.
_encode = json.JSONEncoder(allow_nan=False, default=_from_numpy).encode


def render(report: Report, options: RenderOptions) -> str:
    lists = []
    for name, rows in all_lists(report):
        body = ",\n".join(f"  {_encode(each)}" for each in rows)
        lists.append(f" {_encode(name)}: " + (f"[\n{body}\n ]" if rows else "[]"))
    return "{\n" + ",\n".join(lists) + "\n}\n"
