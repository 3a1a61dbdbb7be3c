"""What a Human Evaluation Datasheet asks for: the facts that a study holds, and those that only its authors know."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sciread.reports.document import Cell, Table
from sciread.reports.rows import format_estimate, join_sentences, join_words, row
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.round_notes import rounds_note
from sciread.reports.study.people.agreement import (
    STATISTIC_HEADINGS,
    all_agreement_rows,
    alpha_name,
    kappa_name,
    overall_rows,
)
from sciread.reports.study.writeup import (
    conditions,
    facts,
    material,
    pairs,
    questions,
    rounds,
    sources,
    workload,
)
from sciread.reports.study.writeup.methods import NOT_A_FIGURE, Statement
from sciread.reports.study.writeup.record import Record

NOT_RECORDED = "Not recorded: fill this in."
NONE_RECORDED = "None recorded."
"""The study cannot know of what was done before an import, or outside it."""
CRITERION = "Criterion"
"""The item that stands for a row on each question."""
ONLY_AUTHORS_KNOW = (
    "Languages of inputs and outputs",
    "Statistical power of the sample (see sciread plan)",
    "Annotators' expertise, pay and relation to the authors",
    "Recruitment",
    "Training given",
    "Conditions of work",
    "Preregistration",
    "Ethics review and personal data",
)


class Item(NamedTuple):
    """What a row of the datasheet says."""

    statements: Sequence[Statement]
    otherwise: str = NOT_RECORDED
    """Its text where they say nothing. If that is empty, there is no row."""


def agreement_figures(record: Record) -> str:
    """Each question's κ and α."""
    sentences, analysis = [], record.analysis
    for answers in analysis.parts:
        result, kappa = overall_rows(analysis.once(all_agreement_rows), answers), kappa_name(answers)
        alpha = alpha_name(answers)
        values = [
            f"{STATISTIC_HEADINGS[name]} {format_estimate(result[name], 'coefficient')}"
            for name in (kappa, alpha)
            if result[name]["value"] is not None
        ]
        sentences.append(
            f"{answers.title}: {join_words(values) or 'undefined (' + result[kappa]['reason'] + ')'}."
        )
    return join_sentences(*sentences, rounds_note(analysis.answers), record.after_others)


ITEMS = {
    "Sample": Item([material.scope, material.design]),
    "Systems (outputs judged)": Item([material.systems]),
    "How the outputs were chosen": Item([material.sampling]),
    "Source shown": Item(
        [sources.sources, sources.paper_at_hand, sources.whole_paper, sources.related, sources.held_sources]
    ),
    "Annotators": Item([workload.annotators, material.numbered_annotators, material.models]),
    "Rounds": Item([rounds.rounds], ""),
    "Labels for each unit": Item([workload.overlap]),
    "Instrument": Item([conditions.interface, conditions.aids, rounds.repeats]),
    "Instructions": Item([questions.instructions]),
    "Blinding": Item([conditions.blinding, conditions.others_seen]),
    CRITERION: Item([]),
    "Pairs of outputs": Item([pairs.assignment, pairs.sides, pairs.votes], ""),
    "Key points": Item([material.key_points], ""),
    "Reference lists": Item([material.entries], ""),
    "Text that was not judged": Item([material.unjudged], ""),
    "Quality checks": Item([conditions.checks]),
    "Review of claims": Item([workload.review, workload.adjudication], NONE_RECORDED),
    "Dates": Item([conditions.dates]),
    "Time taken": Item([conditions.time]),
    "Exclusions": Item([material.exclusions], NONE_RECORDED),
    "Free-text feedback": Item([workload.comments, workload.free_text]),
    "Aggregation": Item([facts.aggregation, pairs.ranking]),
    "Agreement between annotators": Item([agreement_figures]),
    "Effect sizes and tests": Item([facts.tests, pairs.picks, facts.correlations, facts.intervals]),
    "Automatic scores": Item([facts.metrics], "None for these outputs."),
    **dict.fromkeys(ONLY_AUTHORS_KNOW, Item([])),
}


def _answers(record: Record) -> Iterator[tuple[str, str]]:
    for name, item in ITEMS.items():
        if name == CRITERION:
            yield from (
                (f"{name}: {each.name}", questions.criterion(record, each)) for each in record.questions
            )
        elif text := join_sentences(*(statement(record) for statement in item.statements)) or item.otherwise:
            yield name, text


def section(analysis: Analysis) -> SectionContent:
    rows = [row(NOT_A_FIGURE, item=item, text=text) for item, text in _answers(analysis.once(Record))]
    body = [[Cell(each["item"]), Cell(each["text"])] for each in rows]
    return SectionContent(
        {"datasheet": rows},
        [Table("datasheet", "The evaluation in facts", ["Item", "Answer"], body, prose=True)],
    )
