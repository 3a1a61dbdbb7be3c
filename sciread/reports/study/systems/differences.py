"""Paired tests between systems and, with `--by`, between the groups of one system."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.rows import (
    cell,
    decimals,
    distinct,
    format_p_value,
    join_sentences,
    row,
    select,
    undefined_note,
)
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.wording import count_cell, cut_short_note, system_name
from sciread.reports.study.systems.rows import (
    MAX_COMPARED_SYSTEMS,
    MeasureColumn,
    better_sign,
    column_fields,
    compare_pairs,
    difference_rows,
    holm_verdicts,
    measure_columns,
)
from sciread.stats.differences import Difference
from sciread.stats.means import unpaired_difference

ONE_TABLE_UP_TO = 3
"""With more systems, each measure gets its own table."""
ALL_PAIRS_UP_TO = 5
"""With more systems, tables show only the best against the others."""
MAX_GROUPS = 8
MAX_METRICS = 3
MAX_ROWS = 120
HOLM_NOTE = (
    "p is adjusted by Holm's method; the 95% interval is not, so it can exclude 0 where the test cannot."
)


def _system_rows(analysis: Analysis) -> list[ReportRow]:
    return [each for column in analysis.once(measure_columns) for each in difference_rows(analysis, column)]


def _group_rows(analysis: Analysis, column: MeasureColumn, system: int) -> list[ReportRow]:
    """One system's differences between the groups of `--by`.

    They are paired where two groups have papers in common, as prompt strategies do; unpaired for eras or
    venues.
    """
    data = analysis.data
    outputs = data.outputs
    measure = replace(
        column.measure, values=np.where(outputs.system == system, column.measure.values, np.nan)
    )
    scored = ~np.isnan(measure.values)
    groups = np.unique(outputs.group[scored]).tolist()
    if not 2 <= len(groups) <= MAX_GROUPS:
        return []
    results, pairing = [], []
    for one, other, result, _ in compare_pairs(analysis, measure, outputs.group, groups):
        pairing.append(result.estimate.n > 0)
        if not result.estimate.n:
            both = scored & np.isin(outputs.group, (one, other))
            estimate, p = unpaired_difference(
                measure.values[both], outputs.paper[both], outputs.group[both] == one
            )
            result = Difference(estimate, p)
        results.append(result)
    tests = holm_verdicts(results, better_sign(measure))
    keys = {"task": measure.task, "measure": measure.name, "system": data.systems[system]}
    return [
        row(result.estimate, **keys, group=data.groups[one], other=data.groups[other])
        | test
        | {"paired": paired}
        | column_fields(column)
        for (one, other), result, test, paired in zip(
            combinations(groups, 2), results, tests, pairing, strict=True
        )
    ]


def _table_body(rows: Sequence[ReportRow], keys: Sequence[str]) -> list[list[Cell]]:
    sizes: dict[str, list[float]] = {}
    for each in rows:
        sizes.setdefault(each["measure"], []).extend(abs(each[key] or 0) for key in ("value", "low", "high"))
    places = {measure: decimals(values) for measure, values in sizes.items()}
    return [
        [
            *(Cell(system_name(each[key])) for key in keys),
            count_cell(each["n"]),
            cell(each, places=places[each["measure"]]),
            Cell(format_p_value(each["p_holm"])),
            Cell(each["verdict"]),
        ]
        for each in rows
    ]


def _shown_measures(analysis: Analysis, rows: Sequence[ReportRow]) -> list[ReportRow]:
    """The rows of the questions, and of the metrics that were asked for or else the first few."""
    metrics = list(dict.fromkeys(each["measure"] for each in rows if each["kind"] == "metric"))
    hidden = set(() if analysis.options.metrics else metrics[MAX_METRICS:])
    return [each for each in rows if each["kind"] == "question" or each["measure"] not in hidden]


def _system_tables(analysis: Analysis, task: str, rows: Sequence[ReportRow]) -> Iterator[Table]:
    """One table for a few systems, and otherwise one for each measure."""
    systems, shown = (
        {each[key] for each in rows for key in ("system", "other")},
        _shown_measures(analysis, rows),
    )
    if len(systems) > ALL_PAIRS_UP_TO:
        best = {(each.get("group"), each["measure"]): each["system"] for each in reversed(shown)}
        shown = [each for each in shown if best[each.get("group"), each["measure"]] == each["system"]]
    measures = distinct(shown, "measure") if len(systems) > ONE_TABLE_UP_TO else [None]
    for measure in measures:
        own = select(shown, measure=measure) if measure else shown
        keys = {"group": analysis.options.by} if analysis.groups else {}
        if not measure:
            keys["measure"] = "Measure"
        keys |= {"system": "System", "other": "Against"}
        text = join_sentences(
            "The first system less the second, on the n papers that both have, with a permutation test.",
            f"Over all pairs of systems for a measure, {HOLM_NOTE}",
            f"Only the {MAX_COMPARED_SYSTEMS} best systems are compared."
            if len(systems) >= MAX_COMPARED_SYSTEMS
            else "",
            undefined_note(own[:MAX_ROWS]),
            cut_short_note(MAX_ROWS, len(own), "pair"),
        )
        subject = f" on {measure}" if measure else ""
        name = f"differences-{task}-{measure or ''}".removesuffix("-")
        title = f"Differences between systems{subject}{analysis.task_suffix(task)}"
        headings, body = (
            [*keys.values(), "n", "Difference", "p", "Verdict"],
            _table_body(own[:MAX_ROWS], list(keys)),
        )
        yield Table(name, title, headings, body, text, len(keys))


def _group_table(analysis: Analysis, task: str, rows: Sequence[ReportRow]) -> Table:
    by, chosen = analysis.options.by, _shown_measures(analysis, rows)
    shown = chosen[:MAX_ROWS]
    text = join_sentences(
        f"The first {by} less the second.",
        "Groups that share papers are paired, and n counts those."
        if any(each["paired"] for each in shown)
        else "",
        "Groups with different papers get Welch's test on n outputs, which cannot tell the group from its papers."
        if not all(each["paired"] for each in shown)
        else "",
        f"Over all pairs of groups for a system and measure, {HOLM_NOTE}",
        undefined_note(shown),
        cut_short_note(MAX_ROWS, len(chosen), "pair"),
    )
    headings = ["Measure", "System", by, "Against", "n", "Difference", "p", "Verdict"]
    body = _table_body(shown, ["measure", "system", "group", "other"])
    return Table(
        f"group-differences-{task}",
        f"Differences by {by}{analysis.task_suffix(task)}",
        headings,
        body,
        text,
        4,
    )


def section(analysis: Analysis) -> SectionContent:
    grouped = [{"group": name, **each} for name, group in analysis.groups for each in _system_rows(group)]
    content = SectionContent({"differences": grouped if analysis.groups else _system_rows(analysis)})
    if analysis.groups:
        content.lists["group_differences"] = [
            each
            for column in analysis.once(measure_columns)
            for system in column.ranking[:MAX_COMPARED_SYSTEMS]
            for each in _group_rows(analysis, column, system)
        ]
    for task in analysis.tasks:
        if rows := select(content.lists["differences"], task=task):
            content.blocks += _system_tables(analysis, task, rows)
        if rows := select(content.lists.get("group_differences", ()), task=task):
            content.blocks.append(_group_table(analysis, task, rows))
    shown_rows = sum(len(block.rows) for block in content.blocks if isinstance(block, Table))
    if shown_rows < sum(map(len, content.lists.values())):
        content.add_paragraph(
            "For other pairs and measures: --systems A,B or --metrics NAME. JSON and CSV have them all."
        )
    return content
