"""What to read next: the units that divide the annotators most, and their comments."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sciread.records.units import Unit
from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.quoting import excerpt, quotation, read_comment, read_unit
from sciread.reports.rows import join_words, row
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.data import answer_text
from sciread.reports.study.basis.wording import cut_short_note, system_name
from sciread.stats.estimate import Estimate, ratio, undefined
from sciread.text.display import count

MAX_LISTED_UNITS = 100
"""How many units of each question get a row."""
MAX_SHOWN_UNITS = 15
MAX_SHOWN_COMMENTS = 20
"""How many comments each system's table shows."""
MAX_COMMENT_TABLES = 20
MAX_NAMED_VOTES = 5
EXCERPT_CHARS = 160


class RowWithUnit(NamedTuple):
    """A row of the report, and the unit that its cell opens."""

    result: ReportRow
    unit: Unit


def _disagreement_rows(analysis: Analysis, answers: Answers) -> Iterator[RowWithUnit]:
    """The units with most disagreement: the widest mean gap between two labels, as a share of the scale."""
    data, ratings, labels = answers.data, answers.ratings, answers.rated
    option_gaps = np.abs(np.subtract.outer(answers.scale, answers.scale))
    if answers.question.ordered and option_gaps.any():
        option_gaps = option_gaps / option_gaps.max()
    else:
        option_gaps = 1 - np.eye(len(option_gaps))
    size = ratings.counts.sum(1)
    summed_gaps = ((ratings.counts @ option_gaps) * ratings.counts).sum(1)
    gap = np.round(np.nan_to_num(ratio(summed_gaps, size * (size - 1))), 9)
    adjudicated_code = dict(
        zip(answers.unit_ids(answers.adjudicated).tolist(), answers.adjudicated.code.tolist(), strict=True)
    )
    tie_break = analysis.resampling.generator(6).random(len(gap))  # Or the first paper would win every tie.
    for unit_index in np.lexsort((tie_break, -gap))[: min(MAX_LISTED_UNITS, np.count_nonzero(gap))]:
        own = slice(*np.searchsorted(ratings.rows, [unit_index, unit_index + 1]))
        output, claim = int(labels.output[own][0]), int(labels.claim[own][0])
        verdict = adjudicated_code.get(int(ratings.unit[own][0]))
        yield RowWithUnit(
            row(
                Estimate(gap[unit_index], n=size[unit_index]),
                question=answers.name,
                output=data.outputs.id[output],
                claim=claim or None,
                system=data.systems[data.outputs.system[output]],
                annotators=[data.annotators[person] for person in labels.annotator[own]],
                labels=[answers.question.options[code] for code in labels.code[own]],
                adjudicated=None if verdict is None else answer_text(answers.question, verdict),
            ),
            Unit(data.outputs.key[output], claim),
        )


def _votes(result: ReportRow) -> str:
    if result["n"] <= MAX_NAMED_VOTES:
        text = ", ".join(
            f"{name}: {label}" for name, label in zip(result["annotators"], result["labels"], strict=True)
        )
    else:
        votes: Counter[str] = Counter(result["labels"])
        text = ", ".join(f"{label} ×{times}" for label, times in votes.most_common())
    return text if result["adjudicated"] is None else f"{text}; adjudicated {result['adjudicated']}"


def disagreements(analysis: Analysis) -> SectionContent:
    """The section that lists the units on which annotators differ most."""
    found = [each for answers in analysis.answers for each in _disagreement_rows(analysis, answers)]
    content = SectionContent({"disagreements": [result for result, _ in found]})
    shown = sorted(found, key=lambda each: -each.result["value"])[:MAX_SHOWN_UNITS]
    outputs = analysis.data.read_outputs([unit.output for _, unit in shown])
    body = []
    for result, unit in shown:
        output = outputs.get(unit.output)
        words = excerpt(read_unit(unit, output), EXCERPT_CHARS) if output else Cell("")
        name = Cell(unit.name(result["output"]), units=[unit], question=result["question"])
        body.append([name, Cell(result["question"]), Cell(_votes(result)), words])
    if body:
        text = "Widest gap between labels first."
        columns = ["Unit", "Question", "Labels", "Text"]
        content.blocks.append(
            Table("disagreements", "The units with most disagreement", columns, body, text, prose=True)
        )
        content.add_paragraph("To settle them: sciread review --disagreements")
    return content


def _comment_table(system: str, found: Sequence[RowWithUnit]) -> Table:
    body = [
        [
            Cell(unit.name(result["output"]), units=[unit], question=result["question"]),
            Cell(result["annotator"]),
            Cell(result["question"] + (f": {result['label']}" if result["label"] else "")),
            quotation(read_comment(result["note"])),
        ]
        for result, unit in found[:MAX_SHOWN_COMMENTS]
    ]
    text = cut_short_note(len(body), len(found), "comment")
    columns = ["Unit", "Annotator", "Answer", "Comment"]
    return Table(f"comments-{system}", f"Comments on {system}", columns, body, text, prose=True)


def comments(analysis: Analysis) -> SectionContent:
    """The section that lists people's comments, by system."""
    data, chosen = analysis.data, analysis.options.questions
    output_index = {key: number for number, key in enumerate(data.outputs.key)} if data.remarks else {}
    by_system: dict[str, list[RowWithUnit]] = {}
    for label in data.remarks:
        if label.note.strip() and label.kind != "model" and (not chosen or label.question in chosen):
            output = output_index[label.output]
            system = data.systems[data.outputs.system[output]]
            result = row(
                undefined("a comment, not a figure", 1),
                system=system,
                output=data.outputs.id[output],
                claim=label.claim or None,
                annotator=label.annotator,
                kind=label.kind,
                question=label.question,
                label=label.value,
                note=label.note,
            )
            by_system.setdefault(system, []).append(RowWithUnit(result, label.unit))
    systems = sorted(by_system)
    content = SectionContent({"comments": [result for system in systems for result, _ in by_system[system]]})
    if len(systems) > 1:
        counts = [f"{len(by_system[system]):,} on {system_name(system)}" for system in systems]
        content.add_paragraph(
            f"{count(len(content.lists['comments']), 'comment')}: {join_words(counts, 12)}."
        )
    content.blocks += [
        _comment_table(system_name(system), by_system[system]) for system in systems[:MAX_COMMENT_TABLES]
    ]
    return content
