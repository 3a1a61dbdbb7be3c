"""Which system is better? A table of systems by measure for each task."""

from collections.abc import Sequence

import numpy as np

from sciread.reports.document import Cell, Forest, Table
from sciread.reports.rows import Rank, cell, note, ranks, row, span
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.wording import (
    INTERVALS,
    directions,
    heading,
    partly_read,
    some_of,
    system_name,
    unscored,
)
from sciread.reports.study.systems.rows import MeasureColumn, columns, system_rows
from sciread.reports.study.systems.standings import add_findings

BRIEF_CELLS, BRIEF_SYSTEMS, MOST_PLOTS = 48, 20, 4


def _column_cells(column: MeasureColumn, systems: Sequence[int], places: int) -> list[Cell]:
    estimates, measure = column.estimates, column.measure
    marks: dict[int, Rank] = {}
    if measure.direction != "neither":
        turned = [None if each.value is None else measure.sign * each.value for each in estimates.values()]
        marks = dict(zip(estimates, ranks(turned), strict=True))
    return [
        cell(row(estimates[system]) if system in estimates else None, places=places, rank=marks.get(system))
        for system in systems
    ]


def _sizes(found: Sequence[MeasureColumn], system: int) -> Cell:
    return Cell(span(column.estimates[system].n for column in found if system in column.estimates))


def _table(analysis: Analysis, task: str, human: bool) -> Table | None:
    """People's ratings or the metrics. With `--by`, the groups follow each other, each with its own marks."""
    groups = analysis.groups or [("", analysis)]
    every = [c for c in analysis.once(columns) if c.measure.task == task and c.human == human]
    cut = analysis.brief and not human and not analysis.options.metrics
    most = min(max(BRIEF_CELLS // max((len(c.estimates) for c in every), default=1), 3), 6)
    shown = sorted(every, key=lambda c: c.measure.direction == "neither")[:most] if cut else every
    if not shown:
        return None
    body, hidden = [], 0
    for name, group in groups:
        own = {c.measure.name: c for c in group.once(columns) if c.measure.task == task and c.human == human}
        present = [own[c.measure.name] for c in shown if c.measure.name in own]
        systems = list(dict.fromkeys(system for column in present for system in column.ranking))
        if analysis.brief and not analysis.options.systems:
            systems, hidden = systems[:BRIEF_SYSTEMS], max(hidden, len(systems) - BRIEF_SYSTEMS)
        cells = [
            _column_cells(own.get(c.measure.name, MeasureColumn(c.measure, human, {})), systems, c.places)
            for c in shown
        ]
        for system, line in zip(systems, zip(*cells, strict=True), strict=True):
            keys = [*([name] if analysis.groups else []), system_name(analysis.data.systems[system])]
            body.append([*map(Cell, keys), _sizes(present, system), *line])
    measures = [column.measure for column in shown]
    text = note(
        "Means over n outputs.",
        _scales(analysis, task) if human else "",
        directions(measures),
        INTERVALS,
        "Marked means need not differ significantly."
        if any(each.rank for line in body for each in line)
        else "",
        partly_read(measures),
        unscored(measures),
        some_of(len(shown), len(every), "metric"),
        some_of(BRIEF_SYSTEMS, BRIEF_SYSTEMS + hidden, "system"),
    )
    keys = [*([analysis.options.by] if analysis.groups else []), "System"]
    title = f"Systems by {'human rating' if human else 'metric'}{analysis.within(task)}"
    name = f"systems-{task}-{'human' if human else 'metrics'}"
    return Table(name, title, [*keys, "n", *map(heading, measures)], body, text, len(keys))


def _scales(analysis: Analysis, task: str) -> str:
    """Says what the options count as, where they are words."""
    scales = {
        ", ".join(
            f"{option} {value:g}" for option, value in zip(each.question.options, each.scale, strict=True)
        )
        for each, _ in analysis.human_measures(task)
        if each.question.options[0] != f"{each.scale[0]:g}"
    }
    return f"Options count as {'; '.join(sorted(scales))}." if scales else ""


def _forest(analysis: Analysis, column: MeasureColumn) -> Forest:
    measure = column.measure
    estimates = [
        (system_name(analysis.data.systems[system]) + suffix, each.value, each.low, each.high)
        for system in column.ranking[: BRIEF_SYSTEMS * 2]
        for suffix, group in [(f" ({name})", group) for name, group in analysis.groups] or [("", analysis)]
        for own in group.once(columns)
        if (own.measure.task, own.measure.name, own.human) == (measure.task, measure.name, column.human)
        and (each := own.estimates.get(system))
        and each.value is not None
    ]
    title = f"Systems on {measure.name}{analysis.within(measure.task)}"
    return Forest(f"forest-{measure.task}-{measure.name}", title, f"Mean {heading(measure)}", estimates)


def section(analysis: Analysis) -> SectionContent:
    grouped = [{"group": name, **each} for name, group in analysis.groups for each in system_rows(group)]
    part = SectionContent({"systems": grouped if analysis.groups else system_rows(analysis)})
    for task in analysis.tasks:
        part.blocks += filter(None, (_table(analysis, task, human) for human in (True, False)))
        found = [c for c in analysis.once(columns) if c.measure.task == task and len(c.estimates) > 1]
        most = int(np.ceil(MOST_PLOTS / len(analysis.tasks)))
        part.blocks += [_forest(analysis, column) for column in found[:most]]
    add_findings(part, analysis)
    if analysis.brief and part.blocks and len(analysis.data.systems) > 1:
        part.say("Every system and metric, and a test of each pair: --sections systems,differences")
    return part
