"""What to read next: the units that divide the annotators most, and their comments."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from sciread.records.units import Unit
from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.rows import listing, row
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.data import answer_text
from sciread.reports.study.basis.wording import some_of, system_name
from sciread.stats.estimate import Estimate, ratio, undefined
from sciread.text.display import count, one_line

LISTED, SHOWN, COMMENTS_SHOWN, EXCERPT = 100, 15, 20, 160
RowWithUnit = tuple[ReportRow, Unit]


def _divided(analysis: Analysis, answers: Answers) -> Iterator[RowWithUnit]:
    """The mean gap between two labels of a unit, as a share of the scale; widest first."""
    data, ratings, labels = answers.data, answers.ratings, answers.rated
    gaps = np.abs(np.subtract.outer(answers.scale, answers.scale))
    gaps = gaps / gaps.max() if answers.question.ordered and gaps.any() else 1 - np.eye(len(gaps))
    size = ratings.counts.sum(1)
    gap = np.round(
        np.nan_to_num(ratio(((ratings.counts @ gaps) * ratings.counts).sum(1), size * (size - 1))), 9
    )
    settled = dict(
        zip(answers.unit(answers.adjudicated).tolist(), answers.adjudicated.code.tolist(), strict=True)
    )
    lots = analysis.resampling.generator(6).random(len(gap))  # Or the first paper would win every tie.
    for place in np.lexsort((lots, -gap))[: min(LISTED, np.count_nonzero(gap))]:
        own = slice(*np.searchsorted(ratings.rows, [place, place + 1]))
        output, claim = int(labels.output[own][0]), int(labels.claim[own][0])
        verdict = settled.get(int(ratings.unit[own][0]))
        yield (
            row(
                Estimate(gap[place], n=size[place]),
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
    if result["n"] <= 5:
        text = ", ".join(
            f"{name}: {label}" for name, label in zip(result["annotators"], result["labels"], strict=True)
        )
    else:
        votes: Counter[str] = Counter(result["labels"])
        text = ", ".join(f"{label} ×{times}" for label, times in votes.most_common())
    return text if result["adjudicated"] is None else f"{text}; adjudicated {result['adjudicated']}"


def disagreements(analysis: Analysis) -> SectionContent:
    found = [each for answers in analysis.answers for each in _divided(analysis, answers)]
    part = SectionContent({"disagreements": [result for result, _ in found]})
    shown = sorted(found, key=lambda each: -each[0]["value"])[:SHOWN]
    outputs = analysis.data.read_outputs([unit.output for _, unit in shown])
    body = []
    for result, unit in shown:
        text = unit.text(outputs[unit.output]) if unit.output in outputs else ""
        name = Cell(unit.name(result["output"]), units=[unit], question=result["question"])
        body.append([name, Cell(result["question"]), Cell(_votes(result)), Cell(one_line(text, EXCERPT))])
    if body:
        text = "Widest gap between labels first."
        columns = ["Unit", "Question", "Labels", "Text"]
        part.blocks.append(
            Table("disagreements", "The units with most disagreement", columns, body, text, prose=True)
        )
        part.say("To settle them: sciread review --disagreements")
    return part


def _comment_table(system: str, found: Sequence[RowWithUnit]) -> Table:
    body = [
        [
            Cell(unit.name(result["output"]), units=[unit], question=result["question"]),
            Cell(result["annotator"]),
            Cell(result["question"] + (f": {result['label']}" if result["label"] else "")),
            Cell(result["note"]),
        ]
        for result, unit in found[:COMMENTS_SHOWN]
    ]
    text = some_of(len(body), len(found), "comment")
    columns = ["Unit", "Annotator", "Answer", "Comment"]
    return Table(f"comments-{system}", f"Comments on {system}", columns, body, text, prose=True)


def comments(analysis: Analysis) -> SectionContent:
    data, chosen = analysis.data, analysis.options.questions
    place = {key: number for number, key in enumerate(data.outputs.key)} if data.remarks else {}
    by_system: dict[str, list[RowWithUnit]] = {}
    for label in data.remarks:
        if label.note.strip() and label.kind != "model" and (not chosen or label.question in chosen):
            output = place[label.output]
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
            by_system.setdefault(system, []).append((result, label.unit))
    systems = sorted(by_system)
    part = SectionContent({"comments": [result for system in systems for result, _ in by_system[system]]})
    if len(systems) > 1:
        counts = [f"{len(by_system[system]):,} on {system_name(system)}" for system in systems]
        part.say(f"{count(len(part.lists['comments']), 'comment')}: {listing(counts, 12)}.")
    part.blocks += [
        _comment_table(system_name(system), by_system[system]) for system in systems[:COMMENTS_SHOWN]
    ]
    return part
