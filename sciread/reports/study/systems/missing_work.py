"""What each system lacks: outputs that nobody judged or finished, and answers of can't tell."""

from collections.abc import Iterator, Sequence

import numpy as np

from sciread.records.labels import CANT_TELL, NOTHING_TO_CHECK
from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.rows import cell, distinct, index_by, join_sentences, join_words, row, select
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.data import ABSTENTION_CODES
from sciread.reports.study.basis.design import Design, half_labelled_outputs, half_labelled_units
from sciread.reports.study.basis.wording import INTERVALS_NOTE, count_cell, cut_short_note, system_name
from sciread.reports.study.systems.standings import Standing
from sciread.stats.estimate import Estimate
from sciread.stats.means import means
from sciread.text.display import count

MAX_BRIEF_ROWS, MAX_ROWS = 8, 120


def _missing_rows(analysis: Analysis, design: Design, task: str) -> Iterator[ReportRow]:
    """For each system, how many of the papers that anyone began it has no output with a value for, and why."""
    outputs, names = analysis.data.outputs, analysis.data.systems
    in_task = analysis.in_task(task)
    papers = np.unique(outputs.paper[in_task & design.begun])
    in_play = in_task & np.isin(outputs.paper, papers)
    cells = np.unique((outputs.paper * len(names) + outputs.system)[in_play & ~np.isnan(design.values)])
    judged = np.bincount(cells % len(names), minlength=len(names))
    counts = {
        name: np.bincount(outputs.system[in_play & chosen], minlength=len(names))
        for name, chosen in (("not_begun", ~design.begun), ("half_labelled", design.half_labelled))
    }
    for system in np.unique(outputs.system[in_play]).tolist():
        lacking = Estimate(len(papers) - judged[system], n=len(papers))
        keys = {"task": task, "question": design.answers.name, "system": names[system]}
        yield row(lacking, **keys) | {name: int(each[system]) for name, each in counts.items()}


def _abstention_rows(analysis: Analysis, design: Design, task: str) -> Iterator[ReportRow]:
    outputs, names = analysis.data.outputs, analysis.data.systems
    labels = design.answers.given
    labels = labels.take(analysis.in_task(task)[labels.output])
    system, given = outputs.system[labels.output], labels.code[:, None] == list(ABSTENTION_CODES.values())
    shares = means(given, outputs.paper[labels.output], system, len(names), (0, 1))
    for own in np.flatnonzero(shares.n).tolist():
        for index, label in enumerate(ABSTENTION_CODES):
            keys = {"task": task, "question": design.answers.name, "system": names[own], "label": label}
            yield row(shares.at(own, index), **keys) | {
                "count": round(shares.value[own, index] * shares.n[own])
            }


def missing_work_lists(analysis: Analysis) -> dict[str, list[ReportRow]]:
    """The lists `missing_work` and `abstentions_by_system`."""
    cases = [
        (analysis.design(answers), task) for task in analysis.tasks for answers in analysis.on_single_outputs
    ]
    return {
        "missing_work": [each for case in cases for each in _missing_rows(analysis, *case)],
        "abstentions_by_system": [each for case in cases for each in _abstention_rows(analysis, *case)],
    }


def _table(analysis: Analysis, task: str, lists: dict[str, list[ReportRow]]) -> Table | None:
    """A line for each system on each question where any system lacks something."""
    missing = [{"group": "", **each} for each in select(lists["missing_work"], task=task)]
    shares = ({"group": "", **each} for each in select(lists["abstentions_by_system"], task=task))
    abstentions, lines = index_by(shares, "group", "question", "system", "label"), []
    for each in missing:
        keys = each["group"], each["question"], each["system"]
        own = [abstentions.get((*keys, label)) for label in (CANT_TELL, NOTHING_TO_CHECK)]
        lacks = each["value"] + each["half_labelled"] + sum(share["count"] for share in own if share)
        lines.append((keys, each, own, lacks))
    uneven = {keys[:2] for keys, _, _, lacks in lines if lacks}
    lines = [line for line in lines if line[0][:2] in uneven]
    if not lines or len(distinct(missing, "system")) < 2:
        return None
    limit = MAX_BRIEF_ROWS if analysis.is_brief else MAX_ROWS
    least = sorted(range(len(lines)), key=lambda index: -lines[index][3])[limit:]
    body = [
        [
            *([Cell(group)] if analysis.groups else []),
            Cell(question),
            Cell(system_name(system)),
            *(count_cell(int(each[key])) for key in ("n", "value", "half_labelled")),
            *(cell(share, "percent") for share in own),
        ]
        for index, ((group, question, system), each, own, _) in enumerate(lines)
        if index not in set(least)
    ]
    designs = map(analysis.design, analysis.on_single_outputs)
    has_unrated = any(
        (each.counted & np.isnan(each.values))[analysis.in_task(task)].any() for each in designs
    )
    unrated = " with an answer other than can't tell or nothing to check" * has_unrated
    text = join_sentences(
        "Papers counts those with any label, and Lacks those on which the system does not count, because it has no"
        f" output there, or none that was judged to the end{unrated}. Half counts its half-labelled outputs. The last"
        " two are shares of its answers.",
        INTERVALS_NOTE,
        cut_short_note(len(body), len(lines), "row"),
    )
    keys_shown = [*([analysis.options.by] if analysis.groups else []), "Question", "System"]
    columns = [*keys_shown, "Papers", "Lacks", "Half", "Can't tell", "Nothing to check"]
    title = f"Missing work and abstentions{analysis.task_suffix(task)}"
    return Table(f"missing-{task}", title, columns, body, text, len(keys_shown))


def _lacking(standing: Standing) -> list[tuple[int, int, str]]:
    """For each system that lacks some of a measure's papers: how many, of how many, and its name. Most first."""
    column, data = standing.column, standing.column.analysis.data
    begun = column.scope & column.design.begun if column.design else ~np.isnan(column.measure.values)
    papers = len(np.unique(data.outputs.paper[begun]))
    own = [
        (papers - each.papers, papers, data.systems[system])
        for system, each in column.estimates.items()
        if each.papers
    ]
    return sorted((each for each in own if each[0]), key=lambda each: -each[0])


def _add_lacking_caution(content: SectionContent, standings: Sequence[Standing]) -> None:
    """Says which systems lack papers, on the measure where one lacks most. No estimator mends that."""
    gaps = [
        (lacking, each.title) for each in standings if each.first is not None and (lacking := _lacking(each))
    ]
    if not gaps:
        return
    ((missing, papers, name), *others), title = max(gaps, key=lambda each: each[0][0][0])
    more = f", and {count(len(others), 'other system')} some" if others else ""
    content.add_warning(
        f"Not every system counts on every paper: on {title}, {system_name(name)} is missing {missing:,} of"
        f" {papers:,}{more}. Ranks and tests use shared papers, but a system whose poor outputs were skipped looks"
        " better than it is, and no test can tell."
    )


def _add_half_labelled_caution(content: SectionContent, analysis: Analysis) -> None:
    designs = [analysis.design(answers) for answers in analysis.answers if answers.question.ordered]
    for is_counted, text in (
        (False, "Half-labelled outputs are left out of means, tests and correlations: {}."),
        (True, "Most outputs are only partly labelled, so their means are over the {units} that were: {}."),
    ):
        chosen = half_labelled_outputs(designs, is_counted)
        if chosen.any():
            sizes = np.bincount(analysis.data.outputs.system[chosen])
            counts = [
                f"{sizes[system]:,} of {system_name(analysis.data.systems[system])}"
                for system in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
            ]
            units = half_labelled_units(designs, is_counted)
            content.add_warning(text.format(join_words(counts, 4), units=units))


def add_missing_work(content: SectionContent, analysis: Analysis, standings: Sequence[Standing]) -> None:
    """Adds a table for each task in which work is missing, and the cautions. The lists must be there."""
    content.blocks += filter(None, (_table(analysis, task, content.lists) for task in analysis.tasks))
    _add_lacking_caution(content, standings)
    _add_half_labelled_caution(content, analysis)
