"""What the outputs leave out: for each key point, the share of outputs that miss it."""

from collections.abc import Iterator, Sequence

import numpy as np

from sciread.records.units import Unit, UnitKind
from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.quoting import excerpt
from sciread.reports.rows import cell, format_share, join_sentences, join_words, row
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.wording import more_rows_note, system_name
from sciread.stats.estimate import ONE_PAPER, Estimate
from sciread.stats.means import mean
from sciread.text.display import count
from sciread.text.markup.parsing import parse_source

MAX_SHOWN, MAX_SHOWN_IN_BRIEF = 50, 5
POINT_CHARS = 400
_Omission = tuple[ReportRow, Sequence[Unit]]
"""A row of `omissions`, and its point in each output that anyone found to miss it."""


def _omissions(answers: Answers, task: str) -> Iterator[_Omission]:
    """Each labelled point of a task. Where annotators differ, an output misses it by their share."""
    data, (output, point, shares) = answers.data, answers.unit_shares
    missed, paper = shares[:, answers.worst], data.outputs.paper[output]
    in_task = np.flatnonzero(data.outputs.task[output] == data.tasks.index(task))
    order = in_task[np.lexsort((point[in_task], paper[in_task]))]
    starts = np.flatnonzero(np.diff(paper[order]) | np.diff(point[order])) + 1
    for own in np.split(order, starts) if len(order) else ():
        points, number, by_most = data.points_of(output[own[0]]), int(point[own[0]]), own[missed[own] > 0.5]
        share = Estimate(float(missed[own].mean()), n=len(own), reason=ONE_PAPER)
        result = row(share, task=task, question=answers.name, paper=points.paper, point=number)
        systems = [data.systems[each] for each in np.unique(data.outputs.system[output[by_most]])]
        by_any = own[missed[own] > 0]
        units = data.units(output[by_any], point[by_any], UnitKind.POINT)
        yield result | {"text": points.text(number), "missed_by": systems}, units


def _finding(analysis: Analysis, answers: Answers, task: str, found: Sequence[_Omission]) -> str:
    output, _, shares = answers.unit_shares
    own = analysis.in_task(task)[output]
    missed = row(mean(shares[own, answers.worst], analysis.data.outputs.paper[output[own]], (0, 1)))
    by_all = sum(result["value"] == 1 and result["n"] > 1 for result, _ in found)
    return join_sentences(
        f"On {answers.name}{analysis.task_suffix(task)}, a key point was looked for in an output"
        f" {count(missed['n'], 'time')}, and judged {answers.options[answers.worst]} in {format_share(missed)}.",
        f"Every output that was judged misses {by_all:,} of the {count(len(found), 'point')}." * bool(by_all),
    )


def _table(analysis: Analysis, answers: Answers, task: str, missed: Sequence[_Omission]) -> Table:
    limit = MAX_SHOWN_IN_BRIEF if analysis.is_brief else MAX_SHOWN
    body = []
    for result, units in missed[:limit]:
        share = f"{cell(result, 'percent', 0).text} of {count(result['n'], 'output')}"
        systems = join_words([system_name(name) for name in result["missed_by"]])
        name = Cell(f"{result['paper']}, point {result['point']}", units=units, question=answers.name)
        words = excerpt(parse_source(result["text"]).render(), POINT_CHARS)
        body.append([name, words, Cell(f"{share}: {systems}" if systems else share)])
    hidden = len(missed) - limit
    text = join_sentences(
        f"An output misses a point that is judged {answers.options[answers.worst]}.",
        "Where annotators differ it counts by their share, and its system is named if most say so."
        * answers.has_overlap,
        more_rows_note(hidden, "point", "omissions")
        if analysis.is_brief
        else "JSON and CSV have all." * (hidden > 0),
    )
    title = f"Key points that are most often missed on {answers.name}{analysis.task_suffix(task)}"
    return Table(
        f"omissions-{task}-{answers.name}", title, ["Point", "Text", "Missed by"], body, text, prose=True
    )


def section(analysis: Analysis) -> SectionContent:
    content = SectionContent()
    asked = [
        each for each in analysis.asked if each.question.unit is UnitKind.POINT and each.question.ordered
    ]
    if asked:
        content.lists["omissions"] = []
    for task in analysis.tasks:
        for answers in asked:
            if not (found := list(_omissions(answers, task))):
                continue
            content.lists["omissions"] += [result for result, _ in found]
            content.add_finding(_finding(analysis, answers, task, found))
            # By the number of outputs, so that a point which only one was judged on does not lead.
            missed = sorted(
                (each for each in found if each[1]),
                key=lambda each: -round(each[0]["value"] * each[0]["n"], 6),
            )
            content.blocks += [_table(analysis, answers, task, missed)] if missed else []
    if not content.blocks and "omissions" in analysis.options.sections:
        content.add_paragraph(
            "Nobody has found a key point missing from an output."
            if asked
            else "No question here asks whether an output covers a key point. See: sciread protocol"
        )
    return content
