"""The units that divide the annotators most."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest

import numpy as np

from sciread.records.labels import FIRST, SECOND
from sciread.records.outputs import Output
from sciread.records.units import Place, Unit, UnitKind
from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.quoting import excerpt, joined, read_unit
from sciread.reports.rows import join_sentences, join_words, row
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.cited_passages import cited_cell, cited_passages
from sciread.reports.study.basis.data import answer_text
from sciread.reports.study.basis.unit_cells import RowWithUnit, source_cells, unit_fields, votes_text
from sciread.reports.study.basis.wording import system_name
from sciread.stats.estimate import Estimate, Floats, ratio
from sciread.text.display import count
from sciread.text.markup.parsing import parse_source

MAX_LISTED_UNITS = 100
"""How many units of each question get a row."""
MAX_SHOWN_UNITS = 15
"""How many the table shows, unless there are more questions than that."""


def _gaps(answers: Answers) -> Floats:
    """Each unit's disagreement: the mean gap between two of its labels, as a share of the scale or options."""
    counts, question = answers.ratings.counts, answers.question
    scale = answers.scale[: counts.shape[1]]
    option_gaps = np.abs(np.subtract.outer(scale, scale))
    if question.multiple:
        chosen = answers.chosen[1][:, : len(question.options)]
        option_gaps = (chosen @ (1 - chosen).T + (1 - chosen) @ chosen.T) / len(question.options)
    elif (question.ordered or question.unit is UnitKind.PAIR) and option_gaps.any():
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
        output, other, (unit,) = (
            labels.output[own][0],
            labels.other[own][0],
            answers.units(ratings.unit[own][:1]),
        )
        verdict = adjudicated_code.get(int(ratings.unit[own][0]))
        yield RowWithUnit(
            row(
                Estimate(gap[unit_index], n=size[unit_index]),
                question=answers.name,
                **unit_fields(data, unit, output, other),
                annotators=[data.annotators[person] for person in labels.annotator[own]],
                labels=[answers.options[code] for code in labels.code[own]],
                adjudicated=None if verdict is None else answer_text(answers.options, verdict),
            ),
            unit,
        )


def _votes(result: ReportRow) -> str:
    text = votes_text(result["annotators"], result["labels"])
    return text if result["adjudicated"] is None else f"{text}; adjudicated {result['adjudicated']}"


def _spread(by_question: Sequence[Sequence[RowWithUnit]]) -> list[RowWithUnit]:
    """The rows to show: each question's widest, then each one's second, and so on."""
    in_turn = [each for turn in zip_longest(*by_question) for each in turn if each]
    return in_turn[: max(MAX_SHOWN_UNITS, sum(map(bool, by_question)))]


def _text_cell(result: ReportRow, unit: Unit, outputs: Mapping[str, Output]) -> Cell:
    """What was judged: a claim, an output, a key point, or a pair's two texts as its labels name them."""
    if unit.point:
        return excerpt(parse_source(result["point_text"]).render())
    texts = [excerpt(read_unit(unit, outputs[key])) if key in outputs else Cell("") for key in unit.outputs]
    if not unit.other:
        return texts[0]
    first, second = (system_name(result[key]) for key in ("system", "other_system"))
    return joined(f"{FIRST} ({first}): “", texts[0], f"” {SECOND} ({second}): “", texts[1], "”")


def _disagreement_table(analysis: Analysis, shown: Sequence[RowWithUnit], totals: dict[str, int]) -> Table:
    outputs = analysis.data.read_outputs([key for _, unit in shown for key in unit.outputs])
    review, all_cited = analysis.data.review, cited_passages(analysis.data.remarks)
    places = [Place(unit, result["question"]) for result, unit in shown]
    cited = {
        place: cited_cell(review, place.unit, passages)
        for place in places
        if (passages := all_cited.get(place.either_way))
    }
    uncited = [place.unit for place in places if place not in cited]
    sources = source_cells(review, uncited) | {
        unit: excerpt(read_unit(unit, outputs[unit.output]))
        for unit in uncited
        if unit.point and unit.output in outputs
    }
    body = [
        [
            RowWithUnit(result, unit).cell,
            Cell(result["question"]),
            Cell(_votes(result)),
            _text_cell(result, unit, outputs),
            cited.get(Place(unit, result["question"])) or sources.get(unit, Cell("")),
        ]
        for result, unit in shown
    ]
    counts = [f"{total:,} on {name}" for name, total in totals.items() if total]
    text = join_sentences(
        f"{len(shown):,} of {count(sum(totals.values()), 'disagreement')}, widest gap between labels first.",
        "These are each annotator's latest answers, second tries among them." * analysis.data.has_rounds,
        f"The questions take turns; in all there are {join_words(counts, 12)}." if len(counts) > 1 else "",
        f"A claim's source is the closest passage, found automatically{', unless someone cited one' * bool(cited)}."
        if any(unit.claim for unit in uncited)
        else "",
        "A key point's source is the output in which it was looked for."
        * any(unit.point for unit in uncited),
        "A and B are as in the text here, whichever way round an annotator saw them."
        * any(unit.other for _, unit in shown),
    )
    columns = ["Unit", "Question", "Labels", "Text", "Source"]
    return Table("disagreements", "The units with most disagreement", columns, body, text, prose=True)


def section(analysis: Analysis) -> SectionContent:
    """The section that lists the units on which annotators differ most."""
    by_question, totals = [], {}
    for answers in analysis.answers:
        if answers.tries.has_rounds:  # What divides them now, whether or not it is evidence of reliability.
            answers = answers.comparing(answers.tries.after_second_tries(analysis.data.round))
        gaps = _gaps(answers)
        by_question.append(list(_disagreement_rows(analysis, answers, gaps)))
        totals[answers.name] = int(np.count_nonzero(gaps))
    content = SectionContent({"disagreements": [result for found in by_question for result, _ in found]})
    if shown := _spread(by_question):
        content.blocks.append(_disagreement_table(analysis, shown, totals))
        content.add_paragraph("To read each beside its source, and settle it: sciread review --disagreements")
    return content
