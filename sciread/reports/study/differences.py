"""Paired tests between systems and, with `--by`, between the groups of one system."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from sciread.reports.document import Cell, Row, Table
from sciread.reports.rows import cell, decimals, note, p_value, reasons, row
from sciread.reports.study.analysis import Analysis, Part
from sciread.reports.study.system_rows import (
    MOST_COMPARED,
    Column,
    columns,
    compare,
    describe,
    difference_rows,
    verdicts,
)
from sciread.reports.study.wording import number, system_name
from sciread.stats.differences import Difference
from sciread.stats.means import unpaired_difference

ALL_PAIRS_UP_TO, MOST_GROUPS, MOST_METRICS, MOST_ROWS = 5, 8, 3, 120
HOLM = "p is adjusted by Holm's method; the 95% interval is not, so it can exclude 0 where the test cannot."


def _system_rows(analysis: Analysis) -> list[Row]:
    return [each for column in analysis.once(columns) for each in difference_rows(analysis, column)]


def _group_rows(analysis: Analysis, column: Column, system: int) -> list[Row]:
    """Paired where two groups have papers in common, as prompt strategies do; unpaired for eras or venues."""
    data = analysis.data
    outputs = data.outputs
    measure = replace(
        column.measure, values=np.where(outputs.system == system, column.measure.values, np.nan)
    )
    has = ~np.isnan(measure.values)
    groups = np.unique(outputs.group[has]).tolist()
    if not 2 <= len(groups) <= MOST_GROUPS:
        return []
    results, pairing = [], []
    for one, other, result, _ in compare(analysis, measure, outputs.group, groups):
        pairing.append(result.estimate.n > 0)
        if not result.estimate.n:
            both = has & np.isin(outputs.group, (one, other))
            found, p = unpaired_difference(
                measure.values[both], outputs.paper[both], outputs.group[both] == one
            )
            result = Difference(found, p)
        results.append(result)
    tests = verdicts(results, None if measure.direction == "neither" else measure.sign)
    keys = {"task": measure.task, "measure": measure.name, "system": data.systems[system]}
    return [
        row(result.estimate, **keys, group=data.groups[one], other=data.groups[other])
        | test
        | {"paired": paired}
        | describe(column)
        for (one, other), result, test, paired in zip(
            combinations(groups, 2), results, tests, pairing, strict=True
        )
    ]


def _lines(rows: Sequence[Row], keys: Sequence[str]) -> list[list[Cell]]:
    sizes: dict[str, list[float]] = {}
    for each in rows:
        sizes.setdefault(each["measure"], []).extend(abs(each[key] or 0) for key in ("value", "low", "high"))
    places = {measure: decimals(values) for measure, values in sizes.items()}
    return [
        [
            *(Cell(system_name(each[key])) for key in keys),
            number(each["n"]),
            cell(each, places=places[each["measure"]]),
            Cell(p_value(each["p_holm"])),
            Cell(each["verdict"]),
        ]
        for each in rows
    ]


def _chosen(analysis: Analysis, rows: Sequence[Row]) -> list[Row]:
    """The questions, and the metrics that were asked for or else the first few."""
    metrics = list(dict.fromkeys(each["measure"] for each in rows if each["kind"] == "metric"))
    hidden = set(() if analysis.options.metrics else metrics[MOST_METRICS:])
    return [each for each in rows if each["kind"] == "question" or each["measure"] not in hidden]


def _system_table(analysis: Analysis, task: str, rows: Sequence[Row]) -> Table:
    systems = {each[key] for each in rows for key in ("system", "other")}
    shown = _chosen(analysis, rows)
    if len(systems) > ALL_PAIRS_UP_TO:
        best = {(each.get("group"), each["measure"]): each["system"] for each in reversed(shown)}
        shown = [each for each in shown if best[each.get("group"), each["measure"]] == each["system"]]
    keys = [*["group"] * bool(analysis.groups), "measure", "system", "other"]
    text = note(
        "The first system less the second, on the n papers that both have, with a permutation test.",
        f"Over all pairs of systems for a measure, {HOLM}",
        f"Only the {MOST_COMPARED} best systems are compared." if len(systems) >= MOST_COMPARED else "",
        reasons(shown),
        _rest(len(rows) - len(shown[:MOST_ROWS])),
    )
    heads = [*[analysis.options.by] * bool(analysis.groups), "Measure", "System", "Against"]
    title = f"Differences between systems{analysis.within(task)}"
    body = _lines(shown[:MOST_ROWS], keys)
    return Table(
        f"differences-{task}", title, [*heads, "n", "Difference", "p", "Verdict"], body, text, len(keys)
    )


def _rest(hidden: int) -> str:
    return f"JSON and CSV have {hidden:,} more; --systems and --metrics choose them." if hidden else ""


def _group_table(analysis: Analysis, task: str, rows: Sequence[Row]) -> Table:
    by, shown = analysis.options.by, _chosen(analysis, rows)[:MOST_ROWS]
    text = note(
        f"The first {by} less the second.",
        "Groups that share papers are paired, and n counts those." * any(each["paired"] for each in shown),
        "Groups with different papers get Welch's test on n outputs, which cannot tell the group from its papers."
        * any(not each["paired"] for each in shown),
        f"Over all pairs of groups for a system and measure, {HOLM}",
        reasons(shown),
        _rest(len(rows) - len(shown)),
    )
    heads = ["Measure", "System", by, "Against", "n", "Difference", "p", "Verdict"]
    body = _lines(shown, ["measure", "system", "group", "other"])
    return Table(
        f"group-differences-{task}", f"Differences by {by}{analysis.within(task)}", heads, body, text, 4
    )


def section(analysis: Analysis) -> Part:
    grouped = [{"group": name, **each} for name, group in analysis.groups for each in _system_rows(group)]
    part = Part({"differences": grouped if analysis.groups else _system_rows(analysis)})
    if analysis.groups:
        part.lists["group_differences"] = [
            each
            for column in analysis.once(columns)
            for system in column.ranking[:MOST_COMPARED]
            for each in _group_rows(analysis, column, system)
        ]
    for name, table in (("differences", _system_table), ("group_differences", _group_table)):
        for task in analysis.tasks:
            if rows := [each for each in part.lists.get(name, ()) if each["task"] == task]:
                part.blocks.append(table(analysis, task, rows))
    return part
