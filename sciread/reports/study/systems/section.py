"""Which system is better? A table of systems by measure for each task."""

from collections.abc import Sequence
from math import ceil

from sciread.reports.document import Cell, Forest, Paragraph, ReportRow, Table
from sciread.reports.rows import Rank, format_range, join_sentences, ranks, row, undefined_note
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.display import Display
from sciread.reports.study.basis.wording import (
    INTERVALS_NOTE,
    MAX_BRIEF_SENTENCES,
    PICKED_NOTE,
    cut_short_note,
    directions_note,
    metric_heading,
    partly_read_note,
    system_name,
    unscored_note,
)
from sciread.reports.study.systems.answer import add_answer
from sciread.reports.study.systems.by_annotator import add_by_annotator
from sciread.reports.study.systems.columns import CorpusBleuColumn, MeasureColumn, shown_columns, system_rows
from sciread.reports.study.systems.missing_work import add_missing_work, missing_work_lists
from sciread.reports.study.systems.standings import Standing, standings
from sciread.reports.study.systems.verdicts import all_pair_rows, is_withheld

MAX_BRIEF_SYSTEMS = 20
BRIEF_CELLS = 48
"""About how many cells the short report's table of metrics has, within the next two limits."""
MIN_BRIEF_METRICS, MAX_BRIEF_METRICS = 3, 6
MAX_PLOTS = 4
MAX_PLOTTED_SYSTEMS = 40


def _column_cells(column: MeasureColumn | None, systems: Sequence[int], display: Display) -> list[Cell]:
    """The systems' means. The best on shared papers is marked, unless its verdict against the next is withheld."""
    if column is None:
        return [display.cell(None)] * len(systems)
    estimates, measure, merits = column.estimates, column.measure, column.on_shared_papers
    marks: dict[int, Rank] = {}
    is_barred = column.is_human and any(map(is_withheld, all_pair_rows(column)[:1]))
    if measure.direction != "neither" and not is_barred:
        marks = dict(zip(merits, ranks([measure.sign * merit for merit in merits.values()]), strict=True))
    return [
        display.cell(row(estimates[system]) if system in estimates else None, marks.get(system))
        for system in systems
    ]


def _size_cell(present: Sequence[MeasureColumn], system: int) -> Cell:
    return Cell(format_range(column.estimates[system].n for column in present if system in column.estimates))


def _fitting_brief_report(metrics: Sequence[MeasureColumn]) -> list[MeasureColumn]:
    """The first few metrics, those with a direction before the others, and corpus BLEU, which no other table has."""
    systems = max((len(column.estimates) for column in metrics), default=1)
    limit = min(max(BRIEF_CELLS // systems, MIN_BRIEF_METRICS), MAX_BRIEF_METRICS)
    ordered = sorted(metrics, key=lambda column: column.measure.direction == "neither")
    return ordered[:limit] + [column for column in ordered[limit:] if isinstance(column, CorpusBleuColumn)]


def _corpus_note(columns: Sequence[MeasureColumn]) -> str:
    pooled = [column for column in columns if isinstance(column, CorpusBleuColumn)]
    if not pooled:
        return ""
    is_unmarked = not all(column.on_shared_papers for column in pooled)
    return (
        f"{pooled[0].measure.name} is no mean, but one figure from 0 to 1 for a system, and is in no test"
        + ". It has no marks where systems had different papers" * is_unmarked
        + "."
    )


def _design_note(columns: Sequence[MeasureColumn]) -> str:
    """Sentences on why the means cannot be read as a ranking, since a table is often printed alone."""
    rows = [each for column in columns if column.is_human for each in all_pair_rows(column)]
    reasons = dict.fromkeys(each["reason"] for each in rows if is_withheld(each) and each["n"] > 1)
    return join_sentences(
        ""
        if all(column.follows_plain_means for column in columns)
        else "Systems had different papers, so order and marks go by those that they share, not by these means.",
        f"Some pairs have no verdict: {'; '.join(reasons)}." if reasons else "",
    )


def _table(analysis: Analysis, task: str, human: bool) -> Table | None:
    """The systems by people's ratings or by metrics. The groups of `--by` follow each other, each ranked apart."""
    available = [column for column in shown_columns(analysis, task) if column.is_human == human]
    is_cut = analysis.is_brief and not human and not analysis.options.metrics
    shown = _fitting_brief_report(available) if is_cut else available
    if not shown:
        return None
    body, hidden, every_column = [], 0, []
    for name, group in analysis.groups_or_whole:
        own = {
            column.measure.name: column for column in shown_columns(group, task) if column.is_human == human
        }
        present = [own[column.measure.name] for column in shown if column.measure.name in own]
        every_column += present
        systems = list(dict.fromkeys(system for column in present for system in column.ranking))
        if analysis.is_brief and not analysis.options.systems:
            systems, hidden = systems[:MAX_BRIEF_SYSTEMS], max(hidden, len(systems) - MAX_BRIEF_SYSTEMS)
        cells = [_column_cells(own.get(column.measure.name), systems, column.display) for column in shown]
        group_cells = [Cell(name)] if analysis.groups else []
        for system, line in zip(systems, zip(*cells, strict=True), strict=True):
            system_cell = Cell(system_name(analysis.data.systems[system]))
            body.append([*group_cells, system_cell, _size_cell(present, system), *line])
    measures = [column.measure for column in shown]
    text = join_sentences(
        "Means over n outputs.",
        _corpus_note(every_column),
        *dict.fromkeys(column.display.note for column in shown),
        directions_note(measures),
        INTERVALS_NOTE,
        "Marked means need not differ significantly."
        if any(each.rank for line in body for each in line)
        else "",
        _design_note(every_column),
        undefined_note(row(each) for column in every_column for each in column.estimates.values()),
        partly_read_note(measures),
        unscored_note(measures),
        cut_short_note(len(shown), len(available), "metric"),
        cut_short_note(MAX_BRIEF_SYSTEMS, MAX_BRIEF_SYSTEMS + hidden, "system"),
    )
    keys = [analysis.options.by, "System"] if analysis.groups else ["System"]
    title = f"Systems by {'human rating' if human else 'metric'}{analysis.task_suffix(task)}"
    name = f"systems-{task}-{'human' if human else 'metrics'}"
    return Table(
        name, title, [*keys, "n", *map(metric_heading, measures)], body, text, len(keys), paper_role="systems"
    )


def _forest(analysis: Analysis, column: MeasureColumn) -> Forest:
    measure, display = column.measure, column.display
    by_group = [
        (f" ({name})" if analysis.groups else "", own)
        for name, group in analysis.groups_or_whole
        for own in shown_columns(group, measure.task)
        if own.measure.name == measure.name and own.is_human == column.is_human
    ]
    estimates = []
    for system in column.ranking[:MAX_PLOTTED_SYSTEMS]:
        for suffix, own in by_group:
            mean = own.estimates.get(system)
            if mean is not None and mean.value is not None:
                name = system_name(analysis.data.systems[system]) + suffix
                low, high = (end and display.plotted(end) for end in (mean.low, mean.high))
                estimates.append((name, display.plotted(mean.value), low, high))
    title = f"Systems on {measure.name}{analysis.task_suffix(measure.task)}"
    axis = display.axis("Mean " * (measure.counts is None) + metric_heading(measure))
    return Forest(f"forest-{measure.task}-{measure.name}", title, axis, estimates)


def _own_lists(analysis: Analysis) -> dict[str, list[ReportRow]]:
    return {"systems": system_rows(analysis), **missing_work_lists(analysis)}


def _add_sentences(content: SectionContent, analysis: Analysis, found: Sequence[Standing]) -> None:
    if len(found) > 1:
        for standing in found[: MAX_BRIEF_SENTENCES if analysis.is_brief else None]:
            content.blocks.append(Paragraph(f"On {standing.title}, {standing.sentence()}", "finding"))
    if any(standing.first for standing in found) and (len(found) > 1 or not analysis.rests_on_preferences):
        content.add_paragraph(PICKED_NOTE)


def section(analysis: Analysis) -> SectionContent:
    if analysis.rests_on_preferences and analysis.is_brief:
        return SectionContent()
    content, found = SectionContent(), list(standings(analysis))
    for name, group in analysis.groups_or_whole:
        for key, rows in _own_lists(group).items():
            content.lists.setdefault(key, []).extend(
                {"group": name, **each} if analysis.groups else each for each in rows
            )
    gives_verdicts = not analysis.options.baseline  # With one, its own section gives them all.
    if gives_verdicts:
        _add_sentences(content, analysis, found)
    tables = [_table(analysis, task, human) for task in analysis.tasks for human in (True, False)]
    content.blocks += filter(None, tables)
    # Where it rests on preferences, people have said which is better, and a score must not.
    if gives_verdicts and not analysis.rests_on_preferences:
        by_scores = bool(found) and not any(each.column.is_human for each in found)
        cited = [*tables[by_scores::2], *tables]
        add_answer(content, analysis, found, next((table.name for table in cited if table), ""))
    add_by_annotator(content, analysis, found)
    add_missing_work(content, analysis, found)
    for task in analysis.tasks:
        contested = [column for column in shown_columns(analysis, task) if len(column.estimates) > 1]
        plots_per_task = ceil(MAX_PLOTS / len(analysis.tasks))
        content.blocks += [_forest(analysis, column) for column in contested[:plots_per_task]]
    if gives_verdicts and analysis.is_brief and content.blocks and len(analysis.data.systems) > 1:
        content.add_paragraph(
            "Every system and metric, and a test of each pair: --sections systems,differences"
        )
    return content
