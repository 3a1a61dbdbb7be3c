"""CSV: every row of every list in one sheet, whose first column names the list."""

import csv
import io
import json
from typing import Any

from sciread.reports.document import Report
from sciread.reports.renderers import RenderOptions
from sciread.reports.renderers.json_rows import all_lists
from sciread.text.display import printable
from sciread.text.formulas import escape_formula

_LAST_COLUMNS = ("value", "low", "high", "n", "papers", "method", "reason")


def _cell(value: Any) -> object:
    if isinstance(value, list | tuple | dict | bool):
        value = json.dumps(value, ensure_ascii=False)
    return escape_formula(printable(value)) if isinstance(value, str) else value


def render(report: Report, options: RenderOptions) -> str:
    lists = list(all_lists(report))
    keys = dict.fromkeys(key for _, rows in lists for row in rows for key in row)
    columns = [
        *(key for key in keys if key not in _LAST_COLUMNS),
        *(key for key in _LAST_COLUMNS if key in keys),
    ]
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(["list", *map(_cell, columns)])
    for name, rows in lists:
        writer.writerows([name, *(_cell(row.get(key)) for key in columns)] for row in rows)
    return out.getvalue()
