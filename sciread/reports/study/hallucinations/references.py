"""Whether the entries of the outputs' reference lists exist: figures that are kept apart from those of support."""

from collections.abc import Iterator, Sequence

import numpy as np

from sciread.records.protocol import Support
from sciread.reports.document import Cell, ReportRow, Table
from sciread.reports.rows import cell, distinct, format_share, join_sentences, row, select
from sciread.reports.study.basis.analysis import Analysis, SectionContent
from sciread.reports.study.basis.answers import Answers
from sciread.reports.study.basis.wording import INTERVALS_NOTE, count_cell, system_name
from sciread.reports.study.hallucinations.confirmed import Listing, add_listing
from sciread.reports.study.hallucinations.faults import faulty_verdicts, scopes_of
from sciread.stats.means import mean
from sciread.text.display import count

OUTCOMES = {
    "exists": (Support.SUPPORTED, Support.PARTIAL),
    "as cited": (Support.SUPPORTED,),
    "wrong details": (Support.PARTIAL,),
    "not found": (Support.UNSUPPORTED,),
}
"""What can be said of an entry, with the answers to the support question that say it."""
_MISSING = Listing(
    "missing_references", "missing-references", "References that were not found", "references", True
)


def section(analysis: Analysis) -> SectionContent:
    """The section on reference entries. It is empty, and has no lists, where nobody has judged one."""
    content, support, chosen = SectionContent(), analysis.data.protocol.support, analysis.options.questions
    if support is None or (chosen and support.name not in chosen):
        return content
    answers = Answers(analysis.data.of_entries(), support)
    if not len(answers.deciding(with_reviews=True)):
        if "references" in analysis.options.sections:
            content.add_paragraph("Nobody has judged an entry of a reference list.")
        return content
    rates = content.lists["reference_rates"] = list(_rate_rows(answers))
    for task in distinct(rates, "task"):
        content.blocks.append(_rate_table(analysis, answers, task, select(rates, task=task)))
        total = {each["outcome"]: each for each in select(rates, task=task, system=None)}
        content.add_finding(
            f"Of {count(total['exists']['n'], 'entry', 'entries')} in reference lists{analysis.task_suffix(task)},"
            f" {format_share(total['exists'])} were judged to exist, and {format_share(total['as cited'])} to exist"
            " as cited. They count in no rate of support."
        )
    verdicts = faulty_verdicts(answers, Support.UNSUPPORTED)
    add_listing(content, analysis, answers, verdicts, _MISSING)
    return content


def _rate_rows(answers: Answers) -> Iterator[ReportRow]:
    entries = answers.unit_shares
    papers = answers.data.outputs.paper[entries.output]
    for keys, own in scopes_of(answers.data, entries.output):
        for outcome, degrees in OUTCOMES.items():
            shares = entries.shares[own][:, np.isin(answers.question.meanings, degrees)].sum(1)
            yield row(mean(shares, papers[own], (0, 1)), **keys, outcome=outcome)


def _rate_table(analysis: Analysis, answers: Answers, task: str, rows: Sequence[ReportRow]) -> Table:
    data, systems = answers.data, distinct(rows, "system")
    body = []
    for system in systems if len(systems) > 2 else systems[:1]:  # The total of one system would repeat it.
        rates = select(rows, system=system)
        name = Cell("All" if system is None else system_name(system))
        body.append([name, count_cell(rates[0]["n"]), *(cell(rate, "percent") for rate in rates)])
    given = answers.given
    abstained = int((given.is_abstention & (data.outputs.task[given.output] == data.tasks.index(task))).sum())
    text = join_sentences(
        "An entry exists as cited (Supported), exists with wrong details (Partial) or was not found (Unsupported).",
        "Reviews are not counted.",
        f"Left out as can't tell or nothing to check: {count(abstained, 'answer')}." if abstained else "",
        INTERVALS_NOTE,
    )
    title, columns = f"Entries of reference lists{analysis.task_suffix(task)}", map(str.capitalize, OUTCOMES)
    return Table(f"references-{task}", title, ["System", "n", *columns], body, text)
