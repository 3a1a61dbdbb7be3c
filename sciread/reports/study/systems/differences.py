"""Paired tests between systems and, with `--by`, between the groups of one system."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.rows import cell, decimals, distinct, note, p_value, reasons, row, select
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.wording import number, some_of, system_name
from sciread.reports.study.systems.rows import (
    MOST_COMPARED,
    MeasureColumn,
    columns,
    compare,
    describe,
    difference_rows,
    verdicts,
)
from sciread.stats.differences import Difference
from sciread.stats.means import unpaired_difference

ONE_TABLE_UP_TO, ALL_PAIRS_UP_TO, MOST_GROUPS, MOST_METRICS, MOST_ROWS = 3, 5, 8, 3, 120
HOLM = "p is adjusted by Holm's method; the 95% interval is not, so it can exclude 0 where the test cannot."


def _system_rows(analysis: Analysis) -> list[ReportRow]:
    return [each for column in analysis.once(columns) for each in difference_rows(analysis, column)]


def _group_rows(analysis: Analysis, column: MeasureColumn, system: int) -> list[ReportRow]:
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


def _lines(rows: Sequence[ReportRow], keys: Sequence[str]) -> list[list[Cell]]:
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


def _chosen(analysis: Analysis, rows: Sequence[ReportRow]) -> list[ReportRow]:
    """The questions, and the metrics that were asked for or else the first few."""
    metrics = list(dict.fromkeys(each["measure"] for each in rows if each["kind"] == "metric"))
    hidden = set(() if analysis.options.metrics else metrics[MOST_METRICS:])
    return [each for each in rows if each["kind"] == "question" or each["measure"] not in hidden]


def _system_tables(analysis: Analysis, task: str, rows: Sequence[ReportRow]) -> Iterator[Table]:
    """One table for a few systems, and otherwise one for each measure."""
    systems, shown = {each[key] for each in rows for key in ("system", "other")}, _chosen(analysis, rows)
    if len(systems) > ALL_PAIRS_UP_TO:
        best = {(each.get("group"), each["measure"]): each["system"] for each in reversed(shown)}
        shown = [each for each in shown if best[each.get("group"), each["measure"]] == each["system"]]
    for measure in distinct(shown, "measure") if len(systems) > ONE_TABLE_UP_TO else [""]:
        own = select(shown, measure=measure) if measure else shown
        keys = {"group": analysis.options.by} if analysis.groups else {}
        keys |= ({} if measure else {"measure": "Measure"}) | {"system": "System", "other": "Against"}
        text = note(
            "The first system less the second, on the n papers that both have, with a permutation test.",
            f"Over all pairs of systems for a measure, {HOLM}",
            f"Only the {MOST_COMPARED} best systems are compared." * (len(systems) >= MOST_COMPARED),
            reasons(own[:MOST_ROWS]),
            some_of(MOST_ROWS, len(own), "pair"),
        )
        title = f"Differences between systems{' on ' * bool(measure)}{measure}{analysis.within(task)}"
        heads, body = [*keys.values(), "n", "Difference", "p", "Verdict"], _lines(own[:MOST_ROWS], list(keys))
        yield Table(f"differences-{task}-{measure}".removesuffix("-"), title, heads, body, text, len(keys))


def _group_table(analysis: Analysis, task: str, rows: Sequence[ReportRow]) -> Table:
    by, chosen = analysis.options.by, _chosen(analysis, rows)
    shown = chosen[:MOST_ROWS]
    text = note(
        f"The first {by} less the second.",
        "Groups that share papers are paired, and n counts those." * any(each["paired"] for each in shown),
        "Groups with different papers get Welch's test on n outputs, which cannot tell the group from its papers."
        * any(not each["paired"] for each in shown),
        f"Over all pairs of groups for a system and measure, {HOLM}",
        reasons(shown),
        some_of(MOST_ROWS, len(chosen), "pair"),
    )
    heads = ["Measure", "System", by, "Against", "n", "Difference", "p", "Verdict"]
    body = _lines(shown, ["measure", "system", "group", "other"])
    return Table(
        f"group-differences-{task}", f"Differences by {by}{analysis.within(task)}", heads, body, text, 4
    )


def section(analysis: Analysis) -> SectionContent:
    grouped = [{"group": name, **each} for name, group in analysis.groups for each in _system_rows(group)]
    part = SectionContent({"differences": grouped if analysis.groups else _system_rows(analysis)})
    if analysis.groups:
        part.lists["group_differences"] = [
            each
            for column in analysis.once(columns)
            for system in column.ranking[:MOST_COMPARED]
            for each in _group_rows(analysis, column, system)
        ]
    for task in analysis.tasks:
        if rows := select(part.lists["differences"], task=task):
            part.blocks += _system_tables(analysis, task, rows)
        if rows := select(part.lists.get("group_differences", ()), task=task):
            part.blocks.append(_group_table(analysis, task, rows))
    if sum(len(each.rows) for each in part.blocks if isinstance(each, Table)) < sum(
        map(len, part.lists.values())
    ):
        part.say("For other pairs and measures: --systems A,B or --metrics NAME. JSON and CSV have them all.")
    return part
