"""What to read next: the units that divide the annotators most, and their comments."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from sciread.records.units import Place, Unit
from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.quoting import excerpt, quotation, read_comment, read_unit
from sciread.reports.rows import join_sentences, join_words, row
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.cited_passages import cited_cell, cited_passages
from sciread.reports.study.basis.data import answer_text
from sciread.reports.study.basis.unit_cells import source_cells, votes_text
from sciread.reports.study.basis.wording import cut_short_note, system_name
from sciread.stats.estimate import Estimate, Floats, ratio, undefined
from sciread.text.display import count

MAX_LISTED_UNITS = 100
"""How many units of each question get a row."""
MAX_SHOWN_UNITS = 15
"""How many the table shows, unless there are more questions than that."""
MAX_SHOWN_COMMENTS = 20
"""How many comments each system's table shows."""
MAX_COMMENT_TABLES = 20


class RowWithUnit(NamedTuple):
    """A row of the report, and the unit that its cell opens."""

    result: ReportRow
    unit: Unit


def _gaps(answers: Answers) -> Floats:
    """Each unit's disagreement: the mean gap between two of its labels, as a share of the scale."""
    counts = answers.ratings.counts
    option_gaps = np.abs(np.subtract.outer(answers.scale, answers.scale))
    if answers.question.ordered and option_gaps.any():
        option_gaps = option_gaps / option_gaps.max()
    else:
        option_gaps = 1 - np.eye(len(option_gaps))
    size = counts.sum(1)
    summed_gaps = ((counts @ option_gaps) * counts).sum(1)
    return np.round(np.nan_to_num(ratio(summed_gaps, size * (size - 1))), 9)


def _disagreement_rows(analysis: Analysis, answers: Answers, gap: Floats) -> Iterator[RowWithUnit]:
    """The units with the widest gaps."""
    data, ratings, labels = answers.data, answers.ratings, answers.rated
    size = ratings.counts.sum(1)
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
    text = votes_text(result["annotators"], result["labels"])
    return text if result["adjudicated"] is None else f"{text}; adjudicated {result['adjudicated']}"


def _spread(by_question: Sequence[Sequence[RowWithUnit]]) -> list[RowWithUnit]:
    """The rows to show: each question's widest, then each one's second, and so on."""
    in_turn = [each for turn in zip_longest(*by_question) for each in turn if each]
    return in_turn[: max(MAX_SHOWN_UNITS, sum(map(bool, by_question)))]


def _disagreement_table(analysis: Analysis, shown: Sequence[RowWithUnit], totals: dict[str, int]) -> Table:
    outputs = analysis.data.read_outputs([unit.output for _, unit in shown])
    review, all_cited = analysis.data.review, cited_passages(analysis.data.remarks)
    places = [Place(unit, result["question"]) for result, unit in shown]
    cited = {
        place: cited_cell(review, place.unit, all_cited[place]) for place in places if place in all_cited
    }
    uncited = [place.unit for place in places if place not in cited]
    sources = source_cells(review, uncited)
    body = [
        [
            Cell(unit.name(result["output"]), units=[unit], question=result["question"]),
            Cell(result["question"]),
            Cell(_votes(result)),
            excerpt(read_unit(unit, outputs[unit.output])) if unit.output in outputs else Cell(""),
            cited.get(Place(unit, result["question"])) or sources.get(unit, Cell("")),
        ]
        for result, unit in shown
    ]
    counts = [f"{total:,} on {name}" for name, total in totals.items() if total]
    text = join_sentences(
        f"{len(shown):,} of {count(sum(totals.values()), 'disagreement')}, widest gap between labels first.",
        f"The questions take turns; in all there are {join_words(counts, 12)}." if len(counts) > 1 else "",
        f"A claim's source is the closest passage, found automatically{', unless someone cited one' * bool(cited)}."
        if any(unit.kind.is_numbered for unit in uncited)
        else "",
    )
    columns = ["Unit", "Question", "Labels", "Text", "Source"]
    return Table("disagreements", "The units with most disagreement", columns, body, text, prose=True)


def disagreements(analysis: Analysis) -> SectionContent:
    """The section that lists the units on which annotators differ most."""
    by_question, totals = [], {}
    for answers in analysis.answers:
        gaps = _gaps(answers)
        by_question.append(list(_disagreement_rows(analysis, answers, gaps)))
        totals[answers.name] = int(np.count_nonzero(gaps))
    content = SectionContent({"disagreements": [result for found in by_question for result, _ in found]})
    if shown := _spread(by_question):
        content.blocks.append(_disagreement_table(analysis, shown, totals))
        content.add_paragraph("To read each beside its source, and settle it: sciread review --disagreements")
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
