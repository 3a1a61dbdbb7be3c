"""Paired tests between systems and, with `--by`, between the groups of one system."""

from collections.abc import Iterator, Sequence

import numpy as np

from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.rows import (
    decimals,
    distinct,
    format_p_value,
    join_sentences,
    select,
    undefined_note,
)
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.design import RETESTED
from sciread.reports.study.basis.display import Display
from sciread.reports.study.basis.wording import count_cell, cut_short_note, system_name
from sciread.reports.study.systems.columns import MeasureColumn, measure_columns
from sciread.reports.study.systems.verdicts import (
    MAX_COMPARED_SYSTEMS,
    compare_pairs,
    difference_rows,
    verdict_rows,
)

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


def system_differences(analysis: Analysis) -> list[ReportRow]:
    return [each for column in analysis.once(measure_columns) for each in difference_rows(column)]


def _group_rows(analysis: Analysis, column: MeasureColumn, system: int) -> list[ReportRow]:
    """One system's differences between the groups of `--by`.

    They are paired where two groups have papers in common, as prompt strategies do; unpaired for eras or
    venues.
    """
    data, own = analysis.data, column.of_system(system)
    groups = np.unique(data.outputs.group[~np.isnan(own.measure.values)]).tolist()
    if not 2 <= len(groups) <= MAX_GROUPS:
        return []
    pairs = compare_pairs(own, data.outputs.group, groups, or_unpaired=True)
    keys = {"task": column.measure.task, "measure": column.measure.name, "system": data.systems[system]}
    return [
        keys
        | {"group": data.groups[pair.one], "other": data.groups[pair.other]}
        | result
        | {"paired": pair.is_paired}
        | column.fields
        for pair, result in zip(pairs, verdict_rows(own, data.outputs.group, pairs), strict=True)
    ]


def _displays(analysis: Analysis, rows: Sequence[ReportRow]) -> dict[tuple[str, str], Display]:
    """How each measure's differences are shown, by its kind and name."""
    sizes: dict[tuple[str, str], list[float]] = {}
    for each in rows:
        own = sizes.setdefault((each["kind"], each["measure"]), [])
        own.extend(abs(each[key] or 0) for key in ("value", "low", "high"))
    questions = {("question", answers.name): answers.question for answers in analysis.answers}
    return {key: Display(questions.get(key), decimals(values)) for key, values in sizes.items()}


def verdict_cell(result: ReportRow) -> Cell:
    """It is marked as a quotation, so that "better" is not taken for the name of a question."""
    return Cell("withheld" if result.get("reason") in RETESTED else result["verdict"], is_quotation=True)


def _table_body(analysis: Analysis, rows: Sequence[ReportRow], keys: Sequence[str]) -> list[list[Cell]]:
    displays = _displays(analysis, rows)
    return [
        [
            *(Cell(system_name(each[key])) for key in keys),
            count_cell(each["n"]),
            displays[each["kind"], each["measure"]].cell(each),
            Cell(format_p_value(each["p_holm"])),
            verdict_cell(each),
        ]
        for each in rows
    ]


def caveats_note(rows: Sequence[ReportRow]) -> str:
    """Sentences on withheld verdicts, and on those that carry a warning."""
    reasons = dict.fromkeys(each["reason"] for each in rows if each.get("reason") in RETESTED)
    warnings = list(dict.fromkeys(each["warning"] for each in rows if "warning" in each))
    return join_sentences(
        f"Withheld: {'; '.join(reasons)}." if reasons else "",
        f"Beware: {'; '.join(warnings[:3])}." if warnings else "",
    )


def _verdicts_note(analysis: Analysis, rows: Sequence[ReportRow]) -> str:
    """Sentences on the scales, on undefined differences and on the verdicts."""
    return join_sentences(
        *(display.note for display in _displays(analysis, rows).values() if display.is_share),
        undefined_note(rows),
        caveats_note(rows),
    )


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
            _verdicts_note(analysis, own[:MAX_ROWS]),
            cut_short_note(MAX_ROWS, len(own), "pair"),
        )
        subject = f" on {measure}" if measure else ""
        name = f"differences-{task}-{measure or ''}".removesuffix("-")
        title = f"Differences between systems{subject}{analysis.task_suffix(task)}"
        headings, body = (
            [*keys.values(), "n", "Difference", "p", "Verdict"],
            _table_body(analysis, own[:MAX_ROWS], list(keys)),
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
        _verdicts_note(analysis, shown),
        cut_short_note(MAX_ROWS, len(chosen), "pair"),
    )
    headings = ["Measure", "System", by, "Against", "n", "Difference", "p", "Verdict"]
    body = _table_body(analysis, shown, ["measure", "system", "group", "other"])
    return Table(
        f"group-differences-{task}",
        f"Differences by {by}{analysis.task_suffix(task)}",
        headings,
        body,
        text,
        4,
    )


def section(analysis: Analysis) -> SectionContent:
    grouped = [
        {"group": name, **each} for name, group in analysis.groups for each in system_differences(group)
    ]
    content = SectionContent({"differences": grouped if analysis.groups else system_differences(analysis)})
    if analysis.groups:
        content.lists["group_differences"] = [
            each
            for column in analysis.once(measure_columns)
            for system in column.ranking[:MAX_COMPARED_SYSTEMS]
            for each in _group_rows(analysis, column, system)
        ]
    # The section on the baseline has the tables of its differences.
    tabled: dict[str, list[ReportRow]] = content.lists | (
        {"differences": []} if analysis.options.baseline else {}
    )
    for task in analysis.tasks:
        if rows := select(tabled["differences"], task=task):
            content.blocks += _system_tables(analysis, task, rows)
        if rows := select(content.lists.get("group_differences", ()), task=task):
            content.blocks.append(_group_table(analysis, task, rows))
    shown_rows = sum(len(block.rows) for block in content.blocks if isinstance(block, Table))
    if shown_rows < sum(map(len, tabled.values())):
        content.add_paragraph(
            "For other pairs and measures: --systems A,B or --metrics NAME. JSON and CSV have them all."
        )
    return content
