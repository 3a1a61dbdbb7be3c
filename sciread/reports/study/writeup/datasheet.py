"""What a Human Evaluation Datasheet asks for: the facts that a study holds, and those that only its authors know."""

import numpy as np

from sciread.reports.document import Cell, Table
from sciread.reports.rows import format_estimate, format_range, join_sentences, join_words, row
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.people.agreement import (
    STATISTIC_HEADINGS,
    all_agreement_rows,
    alpha_name,
    kappa_name,
    overall_rows,
)
from sciread.reports.study.writeup.facts import Facts
from sciread.reports.study.writeup.methods import NOT_A_FIGURE
from sciread.text.display import count

NOT_RECORDED = "Not recorded: fill this in."
_ONLY_AUTHORS_KNOW = (
    "Languages of inputs and outputs",
    "Statistical power of the sample (see sciread plan)",
    "Annotators' expertise, pay and relation to the authors",
    "Recruitment",
    "Training given",
    "Conditions of work",
    "Preregistration",
    "Ethics review and personal data",
)


def _criterion(facts: Facts, answers: Answers) -> str:
    question = answers.question
    kind = "ordered from worst to best" if question.ordered else "unordered"
    anchors = " ".join(f"{option}: {text.rstrip('.')}." for option, text in question.anchors.items())
    return join_sentences(
        f"{facts.question(answers)}.",
        f"Each {question.unit} is rated on its own, by choosing one of {len(question.options)} options, {kind}.",
        "It could be passed by." if question.optional else "",
        f"Anchors: {anchors}" if anchors else "",
    )


def _agreement(analysis: Analysis) -> str:
    sentences = []
    for answers in analysis.answers:
        result, kappa = overall_rows(analysis.once(all_agreement_rows), answers.name), kappa_name(answers)
        alpha = alpha_name(answers)
        values = [
            f"{STATISTIC_HEADINGS[name]} {format_estimate(result[name], 'coefficient')}"
            for name in (kappa, alpha)
            if result[name]["value"] is not None
        ]
        sentences.append(
            f"{answers.name}: {join_words(values) or 'undefined (' + result[kappa]['reason'] + ')'}."
        )
    return join_sentences(*sentences)


def _workload(facts: Facts) -> str:
    label_counts = np.bincount(facts.labels.annotator)[facts.people]
    if not len(label_counts):
        return ""
    each = " each" if len(label_counts) > 1 else ""
    return f"{count(len(label_counts), 'annotator')}, with {format_range(label_counts)} labels{each}."


def section(analysis: Analysis) -> SectionContent:
    facts, data = analysis.once(Facts), analysis.data
    comments = sum(bool(label.note.strip()) for label in data.remarks if label.kind != "model")
    only_where_true = {"Reference lists": facts.entries(), "Text that was not judged": facts.unjudged()}
    items = {
        "Sample": facts.design(),
        "Systems (outputs judged)": facts.systems(),
        "How the outputs were chosen": facts.sampling(),
        "Source shown": facts.sources(),
        "Annotators": _workload(facts),
        "Labels for each unit": facts.overlap(),
        "Instrument": facts.interface(),
        "Instructions": data.protocol.guidelines.strip(),
        "Blinding": facts.blinding(),
        **{f"Criterion: {answers.name}": _criterion(facts, answers) for answers in analysis.answers},
        **{item: text for item, text in only_where_true.items() if text},
        "Quality checks": facts.checks(),
        "Review of claims": facts.review() or "None.",
        "Dates": facts.dates(),
        "Time taken": facts.time(),
        "Exclusions": facts.exclusions() or "None.",
        "Free-text feedback": f"{count(comments, 'comment')}.",
        "Aggregation": facts.aggregation(),
        "Agreement between annotators": _agreement(analysis),
        "Effect sizes and tests": facts.statistics(),
        "Automatic scores": facts.metrics() or "None.",
        **dict.fromkeys(_ONLY_AUTHORS_KNOW, ""),
    }
    rows = [row(NOT_A_FIGURE, item=item, text=text or NOT_RECORDED) for item, text in items.items()]
    body = [[Cell(each["item"]), Cell(each["text"])] for each in rows]
    return SectionContent(
        {"datasheet": rows},
        [Table("datasheet", "The evaluation in facts", ["Item", "Answer"], body, prose=True)],
    )
