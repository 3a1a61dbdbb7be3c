"""What a Human Evaluation Datasheet asks for: the facts that a study holds, and those that only its authors know."""

import numpy as np

from sciread.reports.document import Cell, Table
from sciread.reports.rows import listing, note, phrase, row, span
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.people.agreement import HEADINGS, all_rows, kappa_name, overall
from sciread.reports.study.writeup.facts import Facts
from sciread.reports.study.writeup.methods import NOT_A_FIGURE
from sciread.text.display import count

YOURS = "Not recorded: fill this in."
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
    return note(
        f"{facts.question(answers)}.",
        f"Each {question.unit} is rated on its own, by choosing one of {len(question.options)} options, {kind}.",
        "It could be passed by." * question.optional,
        f"Anchors: {anchors}" * bool(anchors),
    )


def _agreement(analysis: Analysis) -> str:
    said = []
    for answers in analysis.answers:
        result, kappa = overall(analysis.once(all_rows), answers.name), kappa_name(answers)
        alpha = "alpha_ordinal" if answers.question.ordered else "alpha_nominal"
        values = [
            f"{HEADINGS[name]} {phrase(result[name], 'coefficient')}"
            for name in (kappa, alpha)
            if result[name]["value"] is not None
        ]
        said.append(f"{answers.name}: {listing(values) or 'undefined (' + result[kappa]['reason'] + ')'}.")
    return note(*said)


def _workload(facts: Facts) -> str:
    each = np.bincount(facts.labels.annotator)[facts.people]
    return f"{count(len(each), 'annotator')}, with {span(each)} labels{' each' * (len(each) > 1)}." * bool(
        len(each)
    )


def section(analysis: Analysis) -> SectionContent:
    facts, data = analysis.once(Facts), analysis.data
    comments = sum(bool(label.note.strip()) for label in data.remarks if label.kind != "model")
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
    rows = [row(NOT_A_FIGURE, item=item, text=text or YOURS) for item, text in items.items()]
    body = [[Cell(each["item"]), Cell(each["text"])] for each in rows]
    return SectionContent(
        {"datasheet": rows},
        [Table("datasheet", "The evaluation in facts", ["Item", "Answer"], body, prose=True)],
    )
