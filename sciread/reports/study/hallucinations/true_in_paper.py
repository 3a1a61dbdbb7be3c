"""The faulty claims that people noted as true in the paper, though not in what the system was given.

The note is no answer, so it changes no rate and no agreement.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from sciread.records.units import Unit
from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.rows import distinct, index_by, join_sentences, row, select
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.review_data import FAULTS
from sciread.reports.study.basis.wording import count_cell, system_name
from sciread.reports.study.hallucinations.faults import Decision, faulty_verdicts, scopes_of
from sciread.stats.estimate import Estimate
from sciread.text.display import count

NOTE_WORDS = "true in the paper, but not in the input"


def noted_claims(answers: Answers, decisions: Mapping[Unit, Decision]) -> set[Unit] | None:
    """The claims with the note on one of the faulty answers that decided them. None if no faulty answer has it."""
    question = answers.question
    noted = {
        (label.unit, label.kind, label.annotator)
        for label in answers.data.remarks
        if label.true_in_paper
        and label.kind != "model"
        and label.question == question.name
        and question.is_fault(label.value)
    }
    if not noted:
        return None
    return {
        unit
        for unit, (verdict, annotators, _) in decisions.items()
        if any((unit, verdict.kind, name) in noted for name in annotators)
    }


def _rows(answers: Answers) -> Iterator[ReportRow]:
    """For each task and system that has a decided claim, and each sense of faulty: the noted claims among those."""
    data = answers.data
    output_index = {key: index for index, key in enumerate(data.outputs.key)}
    judged = np.unique(answers.deciding(with_reviews=True).output)
    sizes = {}
    for fault, up_to in FAULTS.items():
        faulty = faulty_verdicts(answers, up_to).confirmed
        sizes[fault] = [
            np.bincount(
                np.array([output_index[unit.output] for unit in units], int), minlength=len(output_index)
            )
            for units in (noted_claims(answers, faulty) or (), faulty)
        ]
    for keys, own in scopes_of(data, judged):
        for fault, by_output in sizes.items():
            noted, total = (int(each[judged[own]].sum()) for each in by_output)
            yield row(Estimate(noted, n=total), **keys, fault=fault)


def _table(analysis: Analysis, task: str, rows: list[ReportRow]) -> Table:
    by_key, systems = index_by(rows, "system", "fault"), distinct(rows, "system")
    shown = systems[:1] if len(systems) <= 2 else systems  # The total of one system would repeat it.
    body = [
        [
            Cell("All" if system is None else system_name(system)),
            *(count_cell(int(by_key[system, fault][name])) for fault in FAULTS for name in ("n", "value")),
        ]
        for system in shown
    ]
    text = join_sentences(
        f"Claims that people judged less than Supported, and how many of them were noted as {NOTE_WORDS}.",
        "An adjudication decides, else a review, else most annotators, and the note of one of those is enough.",
        "The note is optional, so each count is a lower bound. It changes no rate.",
    )
    title = f"True in the paper, but not in the input{analysis.task_suffix(task)}"
    columns = ["System", *(["Claims", "Noted"] * len(FAULTS))]
    return Table(f"true-in-paper-{task}", title, columns, body, text, groups=[(fault, 2) for fault in FAULTS])


def add_true_in_paper(content: SectionContent, analysis: Analysis, answers: Answers) -> None:
    """Adds the list, a table for each task and a finding, if anyone has used the note."""
    if noted_claims(answers, {}) is None:
        return
    rows = content.lists["true_in_paper"] = list(_rows(answers))
    content.blocks += [_table(analysis, task, select(rows, task=task)) for task in distinct(rows, "task")]
    totals = select(rows, system=None, fault="Unsupported or Partial")
    if noted := int(sum(each["value"] for each in totals)):
        content.add_finding(
            f"Of {count(sum(each['n'] for each in totals), 'claim')} judged less than Supported, people noted"
            f" {noted:,} as {NOTE_WORDS}. The note is optional, so there may be more."
        )
